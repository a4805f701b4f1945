"""Where F1 leads from each screen, wizard step and result tab."""

from collections.abc import Mapping
from dataclasses import dataclass, field

START, IMPORT, DATA = "index.md", "importing.md", "preparing.md"
TUTORIAL, GLOSSARY = "tutorial.md", "glossary.md"

# By a step's title and by a tab's key. These mean the same in every kind that does not say otherwise.
_STEPS = {
    "The table": "questions.md#the-table",
    "The count": "questions.md#the-count",
    "Compare": "questions.md#compare",
    "Adjust for": "questions.md#adjust-for",
    "Who is analysed": "preparing.md#who-is-analysed",
    "Trial": "trials.md#the-trial-step",
    "Zeros": "questions.md#zeros",
    "Models": "questions.md#models",
}
_TABS = {
    "models": "results.md#models",
    "checks": "checks.md",
    "predictions": "predictions.md",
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


_TWO_GROUPS, _STUDY = "trials.md#two-groups-by-every-method", "trials.md#several-outcomes-or-visits"
_VISITS, _SERIES = "repeated.md#setting-it-up", "series.md#setting-it-up"
_RISK_SETUP, _RISK = "risk-curves.md#using-it", "risk-curves.md#reading-the-results"
_TRUST, _POWER = "simulation.md#can-i-trust-this-test", "simulation.md#how-many-people-do-i-need"
_EPIDEMIC = "epidemic.md#using-it"
TOPICS = {
    "counts": Topics("questions.md", "results.md"),
    "two_groups": Topics(_TWO_GROUPS, _TWO_GROUPS, tabs={"summary": "results.md"}),
    "study": Topics(_STUDY, _STUDY),
    "repeated": Topics(
        _VISITS,
        "repeated.md#reading-the-results",
        {"The count": _VISITS, "Models": "repeated.md#which-question-each-model-answers"},
        {"over_time": "repeated.md#over-time", "subjects": "repeated.md#subjects"},
    ),
    "series": Topics(
        _SERIES,
        "series.md#reading-the-answer",
        {"The count": _SERIES, "Adjust for": _SERIES},
        {"checks": "series.md#checks"},
    ),
    "exposure_response": Topics(
        _RISK_SETUP, _RISK, {"The count": _RISK_SETUP, "Adjust for": _RISK_SETUP}, {"models": _RISK}
    ),
    "simulation": Topics(_TRUST, _TRUST),
    "own_data": Topics("simulation.md#test-on-my-data", _TRUST),
    "power": Topics(_POWER, _POWER),
    "epidemic": Topics(_EPIDEMIC, _EPIDEMIC, tabs={"models": _EPIDEMIC}),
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
