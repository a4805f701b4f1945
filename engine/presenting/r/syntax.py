"""The whole R script, and how values are spelt in it. The analyst's text is only ever a string or a comment."""

import json
import math
import textwrap
from collections.abc import Iterable, Sequence

from engine import VERSION
from engine.modelling.spec import Spec
from resources import FOLDER

_WIDTH, _MOST_LINES = 110, 100


def whole_script(analyses: Sequence[tuple[str, Spec, str]]) -> str:
    """Each analysis has its title, its spec and its code."""
    parts = [
        comment(
            f"Written by Countwise {VERSION}. It may hold row-level data: share it only with those who may see them."
        ),
        (FOLDER / "r" / "helpers.R").read_text(encoding="utf-8").strip(),
    ]
    for title, spec, code in analyses:
        parts += [
            comment(
                f"{'=' * _WIDTH}\nThe analysis file, without its data:\n{json.dumps(spec.document, ensure_ascii=False)}"
            ),
            f"begin({string(title)})",
            code or comment("This analysis gave no estimates."),
        ]
    return "\n\n".join([*parts, "finish()\n"])


def string(text: str) -> str:
    def spelt(character: str) -> str:
        if character in '"\\':
            return "\\" + character
        is_lost = character == "\0" or "\ud800" <= character <= "\udfff"
        return character if character.isprintable() else "?" if is_lost else f"\\U{{{ord(character):x}}}"

    return '"' + "".join(map(spelt, text)) + '"'


def comment(text: str) -> str:
    lines = ("".join(character if character.isprintable() else " " for character in line) for line in text.split("\n"))
    return "\n".join(f"# {part}" for line in lines for part in textwrap.wrap(line, _WIDTH, break_long_words=False))


def number(value: float | None, digits: int | None = None) -> str:
    """Exactly, unless so many `digits` are enough."""
    if value is None or not math.isfinite(value):
        return "NA"
    return f"{value:.{digits}g}" if digits else repr(float(value)).removesuffix(".0")


def vector(items: Iterable[str]) -> str:
    """Rscript parses a statement again at each of its lines, so a long vector is not wrapped."""
    spelt = list(items)
    step = max(1, (_WIDTH - 20) * len(spelt) // max(sum(len(item) + 2 for item in spelt), 1))
    step = step if len(spelt) <= step * _MOST_LINES else len(spelt)
    return "c(" + ",\n    ".join(", ".join(spelt[at : at + step]) for at in range(0, len(spelt), step)) + ")"


def numbers(values: Iterable[float | None], digits: int | None = None) -> str:
    return vector(number(value, digits) for value in values)
