"""Putting sentences together into a Manuscript."""

from collections.abc import Iterable, Sequence

from engine import VERSION
from engine.messages import Notice, Statement
from engine.modelling.spec import Spec
from engine.report.formats import listed
from engine.report.manuscript import Manuscript
from engine.report.precision import level_text
from engine.report.references import Citations

Sentences = Iterable[str]
_PLANS = {
    "unsaid": "",
    "beforehand": "This analysis was fixed before the data were seen.",
    "exploratory": "This analysis was exploratory: it was not fixed before the data were seen.",
}


def assembled(methods: Iterable[Sentences], results: Iterable[Sentences], cite: Citations) -> Manuscript:
    """Each paragraph is given as its sentences, any of which may be empty."""
    said, found = (
        tuple(filter(None, (" ".join(filter(None, sentences)) for sentences in part))) for part in (methods, results)
    )
    return Manuscript(said, found, cite.entries)


def every(items: Sequence[str]) -> str:
    """A Methods section leaves nothing out of a list."""
    return listed(items, len(items))


def quoted(items: Iterable[str]) -> str:
    return every([f'"{item}"' for item in items])


def were(count: float) -> str:
    return "was" if count == 1 else "were"


def plan(spec: Spec, protocol: str = "") -> Sentences:
    """What was fixed beforehand. `protocol` names the model that a protocol fixed, if one did."""
    yield _PLANS[spec.planned]
    if protocol:
        yield f"The protocol fixed {protocol} for the main comparison; any other is a sensitivity analysis."
    elif spec.planned == "unsaid":
        yield "It was not recorded whether this analysis was fixed beforehand, so it should be read as exploratory."


def inference() -> str:
    return f"Tests of effects are two-sided, and confidence intervals (CI) are at the {level_text()} level."


def software(spec: Spec) -> str:
    return f"The analysis was done in Countwise {VERSION}, with seed {spec.seed} for anything random."


def findings(statements: Iterable[Statement]) -> Sentences:
    return (statement.finding for statement in statements)


def limitations(notices: Iterable[Notice]) -> tuple[str, ...]:
    """Of the notices that stand beside an answer."""
    cautions = (notice for notice in notices if notice.level in ("caution", "problem"))
    said = (notice.finding or notice.text if notice.limitation is None else notice.limitation for notice in cautions)
    return tuple(filter(None, dict.fromkeys(said)))
