"""The spec of an `exposure_response` analysis, and the shapes that a risk curve can be given."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import ClassVar, Literal

from pydantic import Field

from engine.modelling.limits import LARGEST_COUNT
from engine.modelling.spec import AdjustedSpec, ImputingSpec

PAPER_CUTS = (0, 3, 6, 11, 16, 21, 26, 31, 36, 41)
MOST_BANDS = 30
MOST_POINTS = 200
FIRTH = "_firth"


@dataclass(frozen=True)
class Shape:
    """`phrase` names it inside a sentence. `style` is its place in the palette."""

    label: str
    phrase: str
    guidance: str
    style: int


SHAPES = {
    "raw": Shape("A: raw count", "the raw count (A)", "Each extra one multiplies the odds by the same amount.", 0),
    "categories": Shape("B: bands", "bands (B)", "The risk is level within each band, and jumps between them.", 2),
    "log1p": Shape(
        "C: ln(x + 1)", "the logged count (C)", "Each doubling multiplies the odds by about the same amount.", 3
    ),
    "spline": Shape("Spline", "the spline", "A smooth curve in ln(x + 1) that bends where the data do.", 1),
}
USUAL_MODELS = (*SHAPES, "categories" + FIRTH)
MODEL_KEYS = (*SHAPES, *(key + FIRTH for key in SHAPES))

_EVENTS = {"yes", "y", "true", "positive", "pos", "+", "case", "infected", "dead", "died", "present", "event", "ill"}
_NON_EVENTS = {"no", "n", "not", "non", "none", "never", "false", "negative", "neg", "-", "control", "absent"}
_NON_EVENTS |= {"uninfected", "alive", "survived", "healthy", "normal", "well", "0"}


class ExposureResponseSpec(AdjustedSpec, ImputingSpec):
    column_fields = ("outcome", "count", "predictors", "reference", "weights", "subject", "auxiliary")
    own_keys = ("outcome", "models")
    level_fields: ClassVar[tuple[str, ...]] = ("event",)
    level_column: ClassVar[str] = "outcome"

    kind: Literal["exposure_response"] = "exposure_response"
    outcome: str | None = None
    event: str | None = None
    count: str | None = None
    weights: str | None = None
    subject: str | None = None
    models: tuple[str, ...] | None = None
    # `cuts`, if given, take the place of `bands`.
    bands: Literal["quantile", "paper"] = "quantile"
    cuts: tuple[float, ...] | None = None
    zero_step: bool = False
    at: tuple[float, ...] = ()
    # The answer compares a count of `target` with one of `versus`.
    target: float | None = Field(None, ge=0, le=LARGEST_COUNT)
    versus: float | None = Field(None, ge=0, le=LARGEST_COUNT)

    def problems(self) -> dict[str, str]:
        found = {}
        if self.cuts is not None and (problem := _cuts_problem(self.cuts)):
            found["cuts"] = problem
        if len(self.at) > MOST_POINTS or not all(0 <= value <= LARGEST_COUNT for value in self.at):
            found["at"] = f"Give at most {MOST_POINTS} counts to predict at, each from 0 to a million million."
        if self.models is not None and (not self.models or not set(self.models) <= set(MODEL_KEYS)):
            found["models"] = f"The models of a risk curve must be among: {', '.join(MODEL_KEYS)}."
        return found

    def event_among(self, levels: Sequence[str]) -> str:
        """The event when none is named: the level that is not the reference, or sounds like one, or else the later."""
        first, second = levels
        if self.outcome in self.reference and self.reference[self.outcome] in levels:
            return first if self.reference[self.outcome] == second else second
        return first if sounds_like_event(first) > sounds_like_event(second) else second


def sounds_like_event(level: str) -> int:
    """1 for such as "Yes" or "HIV positive", -1 for such as "0" or "Not infected", and otherwise 0."""
    text = level.casefold()
    words = {*text.replace("-", " ").replace("_", " ").split(), text[-1:] if text.endswith(("+", "-")) else text}
    return -1 if words & _NON_EVENTS else int(bool(words & _EVENTS))


def _cuts_problem(cuts: tuple[float, ...]) -> str:
    if not 2 <= len(cuts) <= MOST_BANDS:
        return f"The cuts must make from 2 to {MOST_BANDS} bands. Give the lowest count of each, such as 0, 1, 3, 6."
    for low, high in pairwise(cuts):
        if high <= low:
            return f"The cuts of the bands must be in rising order, but {high:g} follows {low:g}. Sort them, once each."
    if cuts[0] < 0 or cuts[-1] > LARGEST_COUNT:
        return "The cuts of the bands are counts, so each must be from 0 to a million million."
    return ""
