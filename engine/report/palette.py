"""The colour and marker of each Series.style, the same on the screen and in exports.

The first colours follow Okabe and Ito's set for colour-blind readers, and the rest Paul Tol's. No two styles share a
marker, so that colour is never the only difference.
"""

from dataclasses import dataclass
from typing import Literal

Marker = Literal[
    "circle",
    "square",
    "triangle_up",
    "diamond",
    "triangle_down",
    "plus",
    "pentagon",
    "cross",
    "star",
    "triangle_left",
    "triangle_right",
    "hexagon",
]


@dataclass(frozen=True)
class Style:
    light: str
    dark: str
    marker: Marker

    def colour(self, dark: bool = False) -> str:
        return self.dark if dark else self.light


NEUTRAL = Style("#7d8796", "#9aa4b3", "circle")
# The style of the answer's own figures, which belong to none of the models.
ANSWER = -1
_INK = Style("#1c2430", "#e5e9ef", "circle")
STYLES = (
    Style("#d55e00", "#ff8a47", "circle"),
    Style("#0072b2", "#4aa8ec", "square"),
    Style("#e69f00", "#f5c04a", "triangle_up"),
    Style("#009e73", "#35cfa2", "diamond"),
    Style("#cc79a7", "#f0a6cf", "triangle_down"),
    Style("#332288", "#b3a8f7", "plus"),
    Style("#882255", "#d9628f", "pentagon"),
    Style("#8a8a1f", "#c9c95a", "cross"),
    Style("#3fa3dc", "#9bd8f7", "star"),
    Style("#117733", "#7fcf7a", "triangle_left"),
    Style("#aa4499", "#d58ae0", "triangle_right"),
    Style("#6b4a2b", "#c9a27c", "hexagon"),
)


def style_of(style: int | None) -> Style:
    return NEUTRAL if style is None else _INK if style == ANSWER else STYLES[style % len(STYLES)]
