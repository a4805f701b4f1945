"""One HTML file that needs nothing else: no script, and its figures within it."""

import base64
from collections.abc import Iterator
from dataclasses import replace
from html import escape

from engine.jobs import Job
from engine.report.characters import directed, printable
from engine.report.export.contents import Block, Figure, Heading, Paragraph, Tabled, blocks_of, captioned
from engine.report.export.images import pictures
from engine.report.export.journal import JournalRow, JournalTable
from engine.report.export.report import Report
from engine.report.formats import Format

_FIGURE_WIDTH, _TALLEST_FIGURE, _DPI = 470, 4000, 220
_STYLE = """
body { font: 15px/1.5 system-ui, Arial, sans-serif; color: #111; background: #fff; max-width: 52rem;
  margin: 2rem auto; padding: 0 1rem; overflow-wrap: break-word }
h1, h2, h3, h4 { line-height: 1.25; margin: 1.6em 0 .4em; break-after: avoid }
p { margin: .5em 0 }
nav a { color: #1857b8; margin-right: 1em; display: inline-block }
.answer { font-size: 1.25em; font-weight: 600 }
.strong, .heading, caption, figcaption b { font-weight: 600 }
.note { font-size: .85em; color: #444; margin: .2em 0 }
.bullet { display: list-item; margin: .2em 0 .2em 1.4em }
.caution { border-left: 3px solid #c77700; padding-left: .7em }
.table { overflow-x: auto; margin: 1.2em 0 }
table { border-collapse: collapse; font-size: .9em; font-variant-numeric: tabular-nums; min-width: 60%;
  border-bottom: 1.5px solid; margin-bottom: .3em }
caption { text-align: left; padding-bottom: .3em }
thead { border-top: 1.5px solid; border-bottom: 1px solid }
th, td { padding: .2em .6em; text-align: right; vertical-align: top }
th { vertical-align: bottom }
td { white-space: nowrap }
.text { text-align: left; white-space: normal; min-width: 7em }
.span { text-align: center; border-bottom: 1px solid }
tr, figure { break-inside: avoid }
figure { margin: 1.4em 0 }
img { width: 100%; max-width: 46rem }
"""


def contents(report: Report, job: Job) -> bytes:
    blocks, body = blocks_of(report), []
    images = pictures(blocks, _FIGURE_WIDTH, _TALLEST_FIGURE, replace(report.look, dpi=_DPI), job)
    for number, block in enumerate(blocks):
        job.check()
        body.append(_block(block, number, images))
    links = [
        f'<a href="#part-{number}">{_text(block.text)}</a>'
        for number, block in enumerate(blocks)
        if isinstance(block, Heading) and block.depth == 1
    ]
    if len(links) > 1:
        body.insert(1, f"<nav>{' '.join(links)}</nav>")
    head = (
        '<meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>{escape(printable(report.tree.title))}</title><style>{_STYLE}</style>"
    )
    page = "\n".join(["<!DOCTYPE html>", f'<html lang="en-GB"><head>{head}</head><body>', *body, "</body></html>\n"])
    return page.encode()


def _text(text: str) -> str:
    parts = directed(printable(text))
    return "".join(f"<bdi>{escape(part)}</bdi>" if backwards else escape(part) for part, backwards in parts)


def _block(block: Block, number: int, images: Iterator[bytes]) -> str:
    match block:
        case Heading():
            tag = f"h{min(block.depth, 3) + 1}"
            return f'<{tag} id="part-{number}">{_text(block.text)}</{tag}>'
        case Paragraph():
            return f'<p class="{block.style}">{_text(block.text)}</p>'
        case Tabled():
            return _table(JournalTable.of(block))
        case Figure():
            image = base64.b64encode(next(images)).decode()
            return (
                f'<figure><img alt="{escape(printable(block.title))}" src="data:image/png;base64,{image}">'
                f"<figcaption><b>{_text(captioned(block.label, block.title))}</b>"
                f'<p class="note">{_text(block.caption)}</p></figcaption></figure>'
            )


def _table(grid: JournalTable) -> str:
    groups = "".join(
        f'<th colspan="{span}" class="{"span" if title else ""}">{_text(title)}</th>' for title, _, span in grid.groups
    )
    titles = "".join(
        f'<th scope="col" class="{"text" if header.format is Format.TEXT else ""}">{_text(header.title)}</th>'
        for header in grid.headers
    )
    head = "".join(f"<tr>{cells}</tr>" for cells in (groups, titles) if cells)
    rows = "\n".join(f'<tr class="{line.style}">{_cells(line, len(grid.headers))}</tr>' for line in grid.lines)
    notes = "".join(f'<p class="note">{_text(note)}</p>' for note in grid.notes)
    return (
        f'<div class="table"><table><caption>{_text(grid.caption)}</caption><thead>{head}</thead>\n'
        f"<tbody>{rows}</tbody></table>{notes}</div>"
    )


def _cells(line: JournalRow, width: int) -> str:
    cells = []
    for entry in line.entries:
        attributes = f' colspan="{width}"' if line.style == "heading" else ""
        attributes += ' class="text"' if entry.is_text else ""
        attributes += f' style="padding-right:calc(.6em + {entry.after:g}ch)"' if entry.after else ""
        cells.append(f"<td{attributes}>{_text(entry.text)}</td>")
    return " ".join(cells)
