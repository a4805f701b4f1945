"""The tables and prose of a report as a LaTeX document, from which any table can be copied."""

import re
import unicodedata
from itertools import groupby

from engine.jobs import Job
from engine.report.characters import directed, printable
from engine.report.drawing.lettering import face_for
from engine.report.export.contents import Figure, Heading, Paragraph, Tabled, blocks_of, captioned
from engine.report.export.journal import PADDING, JournalRow, Typesetting, settings_of
from engine.report.export.report import MARGIN, Report
from engine.report.formats import Format
from engine.report.manuscript import MANUSCRIPT

_SPELLINGS = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    **{character: f"{{{character}}}" for character in "[]*"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\textquotedbl{}",
    "`": r"\textasciigrave{}",
    "\n": " ",
    "\u00a0": "~",
    "–": "--",
    "—": "---",
    "…": r"\dots{}",
    "−": "$-$",
    "×": r"$\times$",
    "∞": r"$\infty$",
    "≤": r"$\leq$",
    "≥": r"$\geq$",
    "≈": r"$\approx$",
    "√": r"$\surd$",
    "→": r"$\rightarrow$",
}
# Alone these are symbols, which any LaTeX can set. In a Greek word they are letters.
_GREEK_SYMBOLS = {"α": "alpha", "μ": "mu", "ν": "nu", "ρ": "rho", "χ": "chi", "ω": "omega", "Δ": "Delta"}
_GREEK_SYMBOL = re.compile(f"(?<![Ά-ώ])([{''.join(_GREEK_SYMBOLS)}])(?![Ά-ώ])")
_SECTIONS = ("section*", "subsection*", "subsubsection*")
_SUPPLEMENT = r"\clearpage\setcounter{table}{0}\renewcommand{\thetable}{S\arabic{table}}"
# The letters of Latin Extended that pdfLaTeX cannot set in the T1 encoding.
_BEYOND_T1 = "ĦħĸĿŀŉŦŧſ"
_PARAGRAPHS = {
    "answer": r"{\large\bfseries %s\par}",
    "strong": r"\textbf{%s}",
    "note": r"{\footnotesize %s\par}",
    "bullet": r"\textbullet\ %s",
}


def contents(report: Report, job: Job) -> bytes:
    speller, body = _Speller(), []
    in_manuscript = any(getattr(node, "key", "") == MANUSCRIPT for node in report.tree.children)
    for block in blocks_of(report):
        job.check()
        match block:
            case Heading(opens_page=True):
                body += [_SUPPLEMENT, rf"\section*{{\LARGE {speller.spell(block.text)}}}"]
                in_manuscript = False
            case Figure() if in_manuscript:
                # A journal takes figures as files of their own, and their legends in the text.
                title, legend = speller.spell(captioned(block.label, block.title)), speller.spell(block.caption)
                body.append(rf"\textbf{{{title}.}} {legend}")
            case Heading() if block.depth:
                body.append(f"\\{_SECTIONS[min(block.depth, 3) - 1]}{{{speller.spell(block.text)}}}")
            case Heading():
                body.append(rf"{{\LARGE\bfseries {speller.spell(block.text)}\par}}")
            case Paragraph():
                body.append(_PARAGRAPHS.get(block.style, "%s") % speller.spell(block.text))
            case Tabled():
                body += [_table(each, block.label, speller) for each in settings_of(block, report.look.paper)]
    preamble = [
        *(["% !TeX program = xelatex"] if speller.fonts else []),
        rf"\documentclass[{report.look.paper.lower()}paper]{{article}}",
        *speller.preamble(),
        rf"\usepackage[margin={MARGIN - 8:g}bp]{{geometry}}",
        r"\usepackage{array,booktabs,longtable,pdflscape,parskip}",
        r"\newcolumntype{L}[1]{>{\raggedright\arraybackslash}p{#1}}",
        r"\newcolumntype{R}[1]{>{\raggedleft\arraybackslash}p{#1}}",
        r"\newcolumntype{C}[1]{>{\centering\arraybackslash}p{#1}}",
        rf"\setlength{{\tabcolsep}}{{{PADDING:g}bp}}",
        r"\setlength{\LTpost}{2pt}",
        r"\setlength{\LTcapwidth}{\textwidth}",
        r"\setlength{\emergencystretch}{3em}",
    ]
    text = "\n\n".join(["\n".join(preamble), r"\begin{document}", *body, "\\end{document}\n"])
    return text.encode()


class _Speller:
    """Spells text for LaTeX, and notes the `fonts` that scripts other than Latin need; those call for XeLaTeX."""

    def __init__(self) -> None:
        self.fonts: dict[tuple[str, str], str] = {}

    def spell(self, text: str) -> str:
        parts = enumerate(_GREEK_SYMBOL.split(text))
        return "".join(f"$\\{_GREEK_SYMBOLS[part]}$" if place % 2 else self._words(part) for place, part in parts)

    def _words(self, text: str) -> str:
        spelt = []
        for part, backwards in directed(printable(text)):
            if backwards:
                script = "Hebrew" if "HEBREW" in unicodedata.name(part[0], "") else "Arabic"
                spelt.append(rf"\leavevmode\beginR{self._in_font(part, script)}\endR{{}}")
                continue
            for family, characters in groupby(part, _family_for):
                piece = "".join(characters)
                spelt.append(self._in_font(piece, "Default") if family else _escaped(piece))
        return "".join(spelt)

    def _in_font(self, text: str, script: str) -> str:
        letters = "".join(chr(ord("A") + int(digit)) for digit in str(len(self.fonts)))
        command = self.fonts.setdefault((face_for(text[0]).family, script), rf"\otherfont{letters}")
        return f"{{{command} {_escaped(text)}}}"

    def preamble(self) -> list[str]:
        if not self.fonts:
            return [r"\usepackage[T1]{fontenc}", r"\usepackage{lmodern}"]
        families = [rf"\newfontfamily{name}{{{font}}}[Script={script}]" for (font, script), name in self.fonts.items()]
        return [r"\usepackage{fontspec}", *families, r"\TeXXeTstate=1", r'\XeTeXlinebreaklocale "ja"']


def _family_for(character: str) -> str:
    """Empty for what any LaTeX can set."""
    is_latin = (character <= "ſ" and character not in _BEYOND_T1) or character in "ȘșȚț‘’“”„‚€"
    return "" if is_latin or character in _SPELLINGS else face_for(character).family


def _escaped(text: str) -> str:
    """Two hyphens would join into a dash."""
    return "{}".join("".join(_SPELLINGS.get(each, each) for each in part) for part in re.split("(?<=-)(?=-)", text))


def _table(setting: Typesetting, label: str, speller: _Speller) -> str:
    grid, spell = setting.grid, speller.spell

    def across(kind: str, first: int, span: int, text: str) -> str:
        width = sum(setting.widths[first : first + span]) - 2 * PADDING
        return rf"\multicolumn{{{span}}}{{{kind}{{{width:.0f}bp}}}}{{\textbf{{{spell(text)}}}}}"

    def row(line: JournalRow) -> str:
        if line.style == "heading":
            return across("L", 0, len(grid.headers), line.entries[0].text) + r" \\*"
        cells = (
            spell(each.text) + (rf"\hspace*{{{each.after / 2:g}em}}" if each.after else "") for each in line.entries
        )
        return " & ".join(cell if line.style == "body" else rf"\textbf{{{cell}}}" for cell in cells) + r" \\"

    columns = "".join(
        f"{'L' if header.format is Format.TEXT else 'R'}{{{width - 2 * PADDING:.0f}bp}}"
        for header, width in zip(grid.headers, setting.widths, strict=True)
    )
    head = [r"\toprule"]
    if grid.groups:
        head.append(" & ".join(across("C", first, span, title) for title, first, span in grid.groups) + r" \\")
        head.append("".join(rf"\cmidrule(lr){{{a + 1}-{a + span}}}" for title, a, span in grid.groups if title))
    head += [" & ".join(rf"\textbf{{{spell(header.title)}}}" for header in grid.headers) + r" \\", r"\midrule"]
    lines = [
        rf"\begingroup\fontsize{{{setting.size:g}}}{{{1.25 * setting.size:g}}}\selectfont",
        *([r"\addtocounter{table}{-1}"] if setting.continues else []),
        rf"\begin{{longtable}}[l]{{{columns}}}",
        rf"\caption{{{spell(grid.title)}}} \\",
        *(*head, r"\endfirsthead", *head, r"\endhead", r"\bottomrule", r"\endfoot"),
        *map(row, grid.lines),
        r"\end{longtable}",
        *(rf"{{\footnotesize {spell(note)}\par}}" for note in grid.notes),
        r"\endgroup",
    ]
    return "\n".join([r"\begin{landscape}", *lines, r"\end{landscape}"] if setting.landscape else lines)
