"""Putting sentences together into a Manuscript."""

from collections.abc import Iterable

from engine import VERSION
from engine.messages import Statement
from engine.modelling.spec import Spec
from engine.report.formats import every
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


def software(spec: Spec) -> str:
    return f"The analysis was done in Countwise {VERSION}, with seed {spec.seed} for anything random."


def closing_in_full(spec: Spec) -> Sentences:
    yield f"Tests of effects are two-sided, and confidence intervals (CI) are at the {level_text()} level."
    yield software(spec)


def findings(statements: Iterable[Statement]) -> Sentences:
    return (statement.finding for statement in statements)


def closing(spec: Spec) -> Sentences:
    """The last sentences of the short Methods."""
    yield {"beforehand": "The analysis was prespecified.", "exploratory": "The analysis was exploratory."}.get(
        spec.planned, ""
    )
    yield (
        f"Estimates are followed by {level_text()} confidence intervals (CI) in parentheses, and p-values are "
        "two-sided unless stated."
    )
    yield f"We used Countwise {VERSION}; the Supplement has the full methods, alternative models and model checks."


def pointing(sentence: str, *labels: str) -> str:
    """The sentence, which ends in a full stop, with any tables and figures that bear it out."""
    named = ", ".join(filter(None, labels))
    return f"{sentence[:-1]} ({named})." if named else sentence


def remarks(statements: Iterable[Statement]) -> Sentences:
    """Those that bear on how the estimate is read."""
    return findings(statement for statement in statements if statement.on_card)
