"""Where F1 leads from each screen, wizard step and result tab."""

from collections.abc import Mapping
from dataclasses import dataclass, field

START, IMPORT, DATA = "index.md", "importing.md", "preparing.md"
TUTORIAL, GLOSSARY = "tutorial.md", "glossary.md"

# By a step's title and by a tab's key. These mean the same in every kind that does not say otherwise.
_STEPS = {
    "The table": "questions.md#the-table",
    "The count": "questions.md#outcome",
    "Compare": "questions.md#groups",
    "Adjust for": "questions.md#predictors",
    "Zeros": "questions.md#zeros",
    "Trial": "questions.md#trial",
    "Who is analysed": "preparing.md#who-is-analysed",
    "Models": "questions.md#review",
}
_TABS = {
    "summary": "results.md",
    "models": "results.md#compare-models",
    "fit": "results.md#fit",
    "estimates": "results.md#estimates",
    "checks": "checks.md",
    "predictions": "predictions.md#predictions",
    "interaction": "interactions.md#two-predictors-at-once",
    "sets": "interactions.md#sets-of-predictors",
    "balance": "results.md#groups",
    "strata": "rates.md#reading-the-answer",
    "standardised": "rates.md#reading-the-answer",
    "subgroups": "results.md#subgroups",
    "missing": "missing.md",
    "notes": "results.md#notes",
    "report": "reports.md#the-manuscript",
}


@dataclass(frozen=True)
class Topics:
    """Where a kind's own steps and tabs are explained. `steps` and `tabs` name exceptions."""

    setup: str
    results: str
    steps: Mapping[str, str] = field(default_factory=dict)
    tabs: Mapping[str, str] = field(default_factory=dict)


_STUDY, _RATES = "more-results.md#a-whole-study", "more-results.md#rates-of-false-positives"
_RISK_SETUP, _RISK = "risk-curves.md#using-it", "more-results.md#risk-curves"
_EPIDEMIC = "more-results.md#an-epidemic"
_SERIES = "series.md#setting-it-up"
TOPICS = {
    "counts": Topics("questions.md", "results.md"),
    "two_groups": Topics("trials.md#do-two-groups-differ", "more-results.md#two-groups-by-every-method"),
    "study": Topics("trials.md#several-outcomes-or-visits", _STUDY, tabs={"fit": _STUDY}),
    "repeated": Topics(
        "repeated.md#setting-it-up",
        "more-results.md#over-time",
        {"The count": "repeated.md#setting-it-up", "Models": "repeated.md#which-question-each-model-answers"},
        {"subjects": "more-results.md#subjects"},
    ),
    "series": Topics(
        _SERIES,
        "series.md#reading-the-answer",
        {"The count": _SERIES, "Adjust for": _SERIES},
        {"summary": "series.md#reading-the-answer", "checks": "series.md#checks"},
    ),
    "exposure_response": Topics(
        _RISK_SETUP, _RISK, {"The count": _RISK_SETUP, "Adjust for": _RISK_SETUP}, {"models": _RISK, "estimates": _RISK}
    ),
    "simulation": Topics("simulation.md#can-i-trust-this-test", _RATES),
    "own_data": Topics("simulation.md#test-on-my-data", _RATES),
    "power": Topics("simulation.md#how-many-people-do-i-need", "more-results.md#power-curves"),
    "epidemic": Topics("epidemic.md#using-it", _EPIDEMIC, tabs={"models": _EPIDEMIC}),
}


def of_step(kind: str, title: str) -> str:
    return {**_STEPS, **TOPICS[kind].steps}.get(title, TOPICS[kind].setup)


def of_tab(kind: str, key: str) -> str:
    return {**_TABS, **TOPICS[kind].tabs}.get(key, TOPICS[kind].results)


def every_target() -> set[str]:
    found = {START, IMPORT, DATA, TUTORIAL, GLOSSARY, *_STEPS.values(), *_TABS.values()}
    for topics in TOPICS.values():
        found |= {topics.setup, topics.results, *topics.steps.values(), *topics.tabs.values()}
    return found
