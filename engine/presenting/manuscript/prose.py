"""Putting sentences together into an Account."""

import re
from collections.abc import Iterable, Sequence

from engine import VERSION
from engine.modelling.spec import Spec
from engine.presenting.manuscript.references import WORKS
from engine.report.formats import listed
from engine.report.manuscript import Manuscript
from engine.report.precision import level_text
from engine.report.tree import Node, Text

Sentences = Iterable[str]
_PLANS = {
    "unsaid": "",
    "beforehand": "This analysis was fixed before the data were seen.",
    "exploratory": "This analysis was exploratory: it was not fixed before the data were seen.",
}
# Words that point to a page of the window.
_POINTER = re.compile(r"[:;] see [A-Z][a-z]+(?: [a-z]+)?(?=\.$)| The other \w+ are under [A-Z][a-z]+\.$| Choose .*")
_WHOLE = {"No clear ": "There was no clear ", "A population average": "That is a population average"}
_FRAGMENT = re.compile(rf"(^|\. )({'|'.join(_WHOLE)})")
_CUT_SHORT = re.compile(r"adjusted for .* and \d+ more$")


def assembled(methods: Iterable[Sentences], results: Iterable[Sentences]) -> Manuscript:
    """Each paragraph is given as its sentences, any of which may be empty."""
    said, found = (tuple(filter(None, (" ".join(filter(None, each)) for each in part))) for part in (methods, results))
    text = " ".join(said + found)
    return Manuscript(said, found, tuple(work for name, work in WORKS.items() if name in text))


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
        yield (
            f"The protocol fixed {protocol} for the main comparison, and the main result is from it wherever it gave "
            "an estimate. The other models, and the robust Poisson estimate described next, are sensitivity analyses."
        )
    elif spec.planned == "unsaid":
        yield "It was not recorded whether this analysis was fixed beforehand, so it should be read as exploratory."


def inference() -> str:
    return f"Tests of effects are two-sided, and confidence intervals (CI) are at the {level_text()} level."


def software(spec: Spec) -> str:
    return f"The analysis was done in Countwise {VERSION}, with seed {spec.seed} for anything random."


def answer_sentences(answer: Iterable[Node], with_choice: bool = False) -> Sentences:
    """The answer as the screen gives it, in whole sentences. The choice of model is left out unless asked for."""
    styles = ("answer", "body", "bullet", *(["strong"] if with_choice else []))
    texts = [node for node in answer if isinstance(node, Text) and node.style in styles and node.text]
    lines = [_POINTER.sub("", each.text).rstrip(".:") for each in texts]
    if len(lines) > 1 and lines[1].startswith("Ratio "):
        lines[:2] = [f"{lines[0]}{';' if ': ' in lines[0] else ':'} r{lines[1][1:]}"]
    lines = [_CUT_SHORT.sub("adjusted as described", line) for line in lines]
    return [_FRAGMENT.sub(lambda found: found[1] + _WHOLE[found[2]], line) + "." for line in lines]
