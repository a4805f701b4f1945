"""Fonts, and the measuring and wrapping of plain text. Lengths are in points."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import groupby
from typing import Any

from matplotlib import font_manager
from matplotlib.ft2font import LoadFlags

from engine.report.characters import directed, printable

# In order of preference. DejaVu Sans comes with matplotlib, so one is always there.
_TEXT_FAMILIES = ("Arial", "Liberation Sans", "Noto Sans", "DejaVu Sans")
_OTHER_FAMILIES = ("DejaVu Sans", "Yu Gothic", "Meiryo", "MS Gothic", "Hiragino Sans", "Noto Sans CJK JP")
# Without kerning and ligatures, a word is as wide as its letters, and is found by a search of the file.
FEATURES: Any = ("-kern", "-liga")
_UNIT = 100
# Japanese and Chinese may be broken after any character.
_WORD = re.compile(r"[\u2e80-\u9fff\uff00-\uffef] *|[^ \u2e80-\u9fff\uff00-\uffef]+ *| +")
# "p < 0.001" and "n = 12" stay on one line.
_BOUND = re.compile(r"(?<=\b[pn]) ([<=]) (?=\d)")


@dataclass(frozen=True)
class Face:
    family: str
    file: font_manager.FontPath
    bold: bool


@dataclass(frozen=True)
class Run:
    """Text in one font and one direction. `width` is for a size of 1."""

    text: str
    face: Face
    width: float


@dataclass(frozen=True)
class Type:
    size: float
    bold: bool = False
    colour: str = "#000000"

    @property
    def leading(self) -> float:
        return 1.32 * self.size

    def width(self, text: str) -> float:
        return self.size * sum(run.width for run in runs(text, self.bold))

    def wrap(self, text: str, room: float) -> list[str]:
        """Lines that fit. A word that is too long for a line of its own is broken."""
        lines = []
        for paragraph in printable(text).split("\n"):
            line, used = "", 0.0
            for piece in self._pieces(paragraph, room):
                if line and used + self.width(piece.rstrip()) > room + 0.01:
                    lines.append(line.rstrip())
                    line, used = "", 0.0
                line, used = line + piece, used + self.width(piece)
            lines.append(line.rstrip())
        return lines

    def longest_word(self, text: str) -> float:
        return max((self.width(word.rstrip()) for word in _WORD.findall(text)), default=0)

    def _pieces(self, text: str, room: float) -> Iterator[str]:
        for bound in _WORD.findall(_BOUND.sub("\0\\1\0", text)):
            word = bound.replace("\0", " ")
            yield from word if self.width(word.rstrip()) > room + 0.01 else (word,)


@lru_cache(maxsize=50_000)
def runs(text: str, bold: bool = False) -> tuple[Run, ...]:
    """From left to right. Words of a right-to-left script are one run, so that they leave the figures in order."""
    found = []
    for part, backwards in directed(printable(text).replace("\n", " ")):
        if backwards:
            face = _drawn_in(part[0], bold)
            found.append(Run(part, face, _shaped_width(part, face)))
            continue
        for face, characters in groupby(part, lambda character: _drawn_in(character, bold)):
            piece = "".join(characters)
            is_plain = face == _preferred(bold)[0]
            width = sum(_advance(each, face) for each in piece) if is_plain else _shaped_width(piece, face)
            found.append(Run(piece, face, width))
    return tuple(found)


@cache
def face_for(character: str, bold: bool = False) -> Face:
    """The first font that has the character; failing the usual ones, any on this computer."""
    for faces in (_preferred, _installed, _installed_now):
        for face in faces(bold):
            if _has(face, character):
                return face
    return _preferred(bold)[0]


@cache
def _drawn_in(character: str, bold: bool) -> Face:
    """matplotlib's own font of placeholders has every character, so the text can still be searched and copied."""
    if _has(face := face_for(character, bold), character):
        return face
    last = next(each for each in font_manager.fontManager.ttflist if "Last Resort" in each.name)
    return Face(last.name, font_manager.FontPath(last.fname, last.index), False)


def _has(face: Face, character: str) -> bool:
    try:
        return bool(font_manager.get_font(face.file).get_char_index(ord(character)))
    except (OSError, RuntimeError):
        # The font was removed after matplotlib listed it.
        return False


@cache
def _installed_now(bold: bool) -> tuple[Face, ...]:
    """matplotlib keeps the list of fonts that it made at its first use, and so would miss any installed since."""
    for path in set(font_manager.findSystemFonts()) - {entry.fname for entry in font_manager.fontManager.ttflist}:
        with suppress(Exception):  # as matplotlib does, since a damaged font can fail in any way
            font_manager.fontManager.addfont(path)
    return _installed.__wrapped__(bold)


@cache
def _installed(bold: bool) -> tuple[Face, ...]:
    """The upright face of each family that is nearest in weight; sans-serif families first."""
    weight = 700 if bold else 400
    entries = sorted(
        (
            each
            for each in font_manager.fontManager.ttflist
            if each.style == "normal" and "Last Resort" not in each.name
        ),
        key=lambda each: (each.stretch != "normal", abs(int(each.weight) - weight), each.fname),
    )
    faces = {each.name: Face(each.name, font_manager.FontPath(each.fname, each.index), bold) for each in entries[::-1]}
    return tuple(sorted(faces.values(), key=lambda face: ("Sans" not in face.family, face.family)))


@cache
def _preferred(bold: bool) -> tuple[Face, ...]:
    faces = {face.family: face for face in _installed(bold)}
    main = next(name for name in _TEXT_FAMILIES if name in faces and _has(faces[name], "a"))
    return tuple(faces[name] for name in (main, *_OTHER_FAMILIES) if name in faces)


@cache
def _advance(character: str, face: Face) -> float:
    font = font_manager.get_font(face.file)
    font.set_size(_UNIT, 72)
    return font.load_char(ord(character), LoadFlags.NO_HINTING).linearHoriAdvance / 65536 / _UNIT


def _shaped_width(text: str, face: Face) -> float:
    font = font_manager.get_font(face.file)
    font.set_size(_UNIT, 72)
    # The room between two bars includes the text's side bearings, which its ink does not.
    widths = []
    for sample in (f"|{text}|", "||"):
        font.set_text(sample, 0, LoadFlags.NO_HINTING, features=FEATURES)
        widths.append(font.get_width_height()[0])
    return (widths[0] - widths[1]) / 64 / _UNIT
