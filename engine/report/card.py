"""The answer at a glance, as a plain value. The window draws it at one height, whatever it holds."""

from dataclasses import dataclass, field

from engine.messages import Action, Notice
from engine.report.formats import Format, format_value, p_phrase
from engine.report.precision import Decimals, level_text, precision

MOST_ESTIMATES = 3


@dataclass(frozen=True)
class CardEstimate:
    """`label` is such as "Rate ratio". `null` is the value of no effect, and `margin` that of non-inferiority.

    A ratio is drawn on a log scale. Limits that do not exist are NaN.
    """

    label: str
    value: float
    low: float
    high: float
    p: float | None = None
    null: float | None = 1.0
    margin: float | None = None
    format: Format = Format.RATIO
    log: bool = True
    level: str = field(default_factory=level_text)
    decimals: Decimals = field(default_factory=lambda: precision().decimals)

    def spelt(self, number: float) -> str:
        return format_value(number, self.format, self.decimals)

    @property
    def limits(self) -> str:
        return f"{self.spelt(self.low)} to {self.spelt(self.high)}"

    @property
    def p_text(self) -> str:
        return "" if self.p is None else p_phrase(self.p)

    @property
    def text(self) -> str:
        margin = "" if self.margin is None else f"margin {self.spelt(self.margin)}"
        figures = f"{self.label} {self.spelt(self.value)} ({self.level} CI {self.limits})"
        return ", ".join(filter(None, [figures, self.p_text, margin]))


@dataclass(frozen=True)
class GroupFigure:
    """Such as "Placebo", "1.82" and "200 patients"."""

    name: str
    value: str
    size: str = ""

    @property
    def text(self) -> str:
        # "Dose = 1" would run into its figure.
        colon = ":" * (self.name[-1:].isdigit() or "=" in self.name)
        return f"{self.name}{colon} {self.value}" + (self.size and f" ({self.size})")


@dataclass(frozen=True)
class Card:
    """At most MOST_ESTIMATES `estimates` share one scale. `measure` says what the `groups`' figures are.

    A `remark` bears on how the estimate is read. Kinds leave `cautions` and `actions` to `Result.glance`, which takes
    them from the answer in full, so that the two cannot differ.
    """

    sentence: str
    estimates: tuple[CardEstimate, ...] = ()
    measure: str = ""
    groups: tuple[GroupFigure, ...] = ()
    remark: str = ""
    method: str = ""
    cautions: tuple[Notice, ...] = ()
    actions: tuple[Action, ...] = ()

    @property
    def figures(self) -> str:
        return ": ".join(filter(None, [self.measure, ", ".join(group.text for group in self.groups)]))
