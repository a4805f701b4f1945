"""The Markdown of docs/ as HTML, contents and search results. A target is spelt as a link there: "page.md#heading"."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

from markdown_it import MarkdownIt
from markdown_it.token import Token

import resources
from engine.report.glossary import TERMS

# A wheel or bundle keeps the pages among its resources, so as to claim no name as common as "docs".
_INSTALLED = resources.FOLDER / "manual"
FOLDER = _INSTALLED if _INSTALLED.is_dir() else resources.FOLDER.parent / "docs"
INDEX, GLOSSARY = "index.md", "glossary.md"
_FOR_DEVELOPERS = "architecture.md"
# Raw HTML stays text, so that a page cannot hold what this module does not see.
_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable("table")
_TERMS_LINE = re.compile(r"^.*\(\.\./engine/report/glossary\.py\).*$", re.MULTILINE)


@dataclass(frozen=True)
class Passage:
    """A heading, and the plain text up to the next."""

    target: str
    page_title: str
    heading: str
    text: str


@dataclass(frozen=True)
class Page:
    """`links` are those of its text and pictures, as they are written."""

    html: str
    passages: tuple[Passage, ...]
    links: tuple[str, ...]

    @property
    def title(self) -> str:
        return self.passages[0].heading


def names() -> list[str]:
    return sorted(path.name for path in FOLDER.glob("*.md") if path.name != _FOR_DEVELOPERS)


@cache
def page(name: str) -> Page:
    tokens = _tokens(name)
    passages = tuple(_passages(name, tokens))
    inline = [child for token in tokens for child in token.children or ()]
    links = tuple(str(each.attrs[key]) for each in inline for key in ("href", "src") if key in each.attrs)
    _point_inwards(name, inline)
    html = _MARKDOWN.renderer.render(tokens, _MARKDOWN.options, {})
    # Qt takes these only as attributes, and would draw a code block's last line break.
    html = html.replace("<table>", '<table width="100%" cellspacing="0">').replace("\n</code></pre>", "</code></pre>")
    return Page(html.replace("<p><img", '<p class="picture"><img'), passages, links)


def contents() -> dict[str, dict[str, str]]:
    """Under each heading of the index, the pages and what it calls them. Any that it omits come last."""
    groups, heading, unlisted = {"": {INDEX: "Overview"}}, "", set(names()) - {INDEX}
    for before, token in pairwise(_tokens(INDEX)):
        if before.type == "heading_open":
            heading = _plain(token)
        for link, label in pairwise(token.children or ()):
            if (name := str(link.attrs.get("href"))) in unlisted:
                groups.setdefault(heading, {})[name] = label.content
                unlisted.remove(name)
    return groups | ({"More": {name: page(name).title for name in sorted(unlisted)}} if unlisted else {})


def search(words: Sequence[str]) -> list[Passage]:
    """Passages that hold every word: first those with them in the heading, and otherwise in the contents' order."""
    patterns = [re.compile(word_pattern(word), re.IGNORECASE) for word in words]
    passages = (each for group in contents().values() for name in group for each in page(name).passages)
    found = [each for each in passages if all(word.search(f"{each.heading} {each.text}") for word in patterns)]
    return sorted(found, key=lambda each: -sum(bool(word.search(each.heading)) for word in patterns))


def word_pattern(word: str) -> str:
    """A word is found at the start of another, but not inside it: "rate" is not in "separate"."""
    return r"(?<![^\W_])" + re.escape(word)


def _tokens(name: str) -> list[Token]:
    text = (FOLDER / name).read_text(encoding="utf-8")
    if name == GLOSSARY:
        terms = sorted(TERMS.values(), key=lambda term: term.title.casefold())
        text = _TERMS_LINE.sub(lambda _: "\n\n".join(f"### {term.title}\n\n{term.meaning}" for term in terms), text)
    return _MARKDOWN.parse(text)


def _passages(name: str, tokens: Sequence[Token]) -> Iterator[Passage]:
    """Also gives each heading the anchor that GitHub would, so that one link serves in both places."""
    starts = [position for position, token in enumerate(tokens) if token.type == "heading_open"]
    seen: Counter[str] = Counter()
    for start, end in pairwise([*starts, len(tokens)]):
        heading = _plain(tokens[start + 1])
        slug = re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-")
        anchor = f"{slug}-{seen[slug]}" if seen[slug] else slug
        seen[slug] += 1
        tokens[start].attrSet("id", anchor)
        text = " ".join(filter(None, map(_plain, tokens[start + 2 : end])))
        yield Passage(f"{name}#{anchor}", _plain(tokens[starts[0] + 1]), heading, text)


def _plain(token: Token) -> str:
    return " " if token.type == "softbreak" else "".join(map(_plain, token.children or ())) or token.content


def _point_inwards(name: str, inline: Sequence[Token]) -> None:
    """A link to anything but a page of the manual becomes plain text."""
    for token in inline:
        if token.type == "link_open":
            target, _, anchor = str(token.attrs.pop("href")).partition("#")
            if (target or name) in names():
                token.attrSet("href", address(f"{target or name}#{anchor}"))


def address(target: str) -> str:
    """Qt would read an address that ends in .md as Markdown."""
    name, _, anchor = target.partition("#")
    return f"manual:/{name.removesuffix('.md')}" + (f"#{anchor}" if anchor else "")
