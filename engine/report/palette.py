"""The colour and marker of each Series.style, the same on the screen and in exports.

The first colours follow Okabe and Ito's set for colour-blind readers, and the rest Paul Tol's. No two styles share a
marker, so that colour is never the only difference.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Style:
    """`marker` and `symbol` are one shape, as matplotlib and as pyqtgraph spell it."""

    light: str
    dark: str
    marker: str
    symbol: str

    def colour(self, dark: bool = False) -> str:
        return self.dark if dark else self.light


NEUTRAL = Style("#7d8796", "#9aa4b3", "o", "o")
# The style of the answer's own figures, which belong to none of the models.
ANSWER = -1
_INK = Style("#1c2430", "#e5e9ef", "o", "o")
STYLES = (
    Style("#d55e00", "#ff8a47", "o", "o"),
    Style("#0072b2", "#4aa8ec", "s", "s"),
    Style("#e69f00", "#f5c04a", "^", "t1"),
    Style("#009e73", "#35cfa2", "D", "d"),
    Style("#cc79a7", "#f0a6cf", "v", "t"),
    Style("#332288", "#b3a8f7", "P", "+"),
    Style("#882255", "#d9628f", "p", "p"),
    Style("#8a8a1f", "#c9c95a", "X", "x"),
    Style("#3fa3dc", "#9bd8f7", "*", "star"),
    Style("#117733", "#7fcf7a", "<", "t3"),
    Style("#aa4499", "#d58ae0", ">", "t2"),
    Style("#6b4a2b", "#c9a27c", "h", "h"),
)


def style_of(style: int | None) -> Style:
    return NEUTRAL if style is None else _INK if style == ANSWER else STYLES[style % len(STYLES)]
