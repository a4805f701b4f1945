"""A small simulated project with an analysis of every kind, for tests that go over the whole product."""

import numpy as np

from engine.analyses.registry import KINDS, parse_spec
from engine.data.construct import dataset_from
from engine.project import Analysis, Project

_TRIAL = {"outcome": "drinks", "group": "arm"}
_FEW_MODELS = {"models": ["poisson", "nb"]}
# A kind that is not listed starts from its defaults.
_ANSWERS = {
    "counts": {**_TRIAL, "predictors": ["arm", "age"], "models": ["poisson", "nb", "zip"]},
    "two_groups": {**_TRIAL, **_FEW_MODELS},
    "study": {"group": "arm", "outcomes": [{"outcome": "drinks"}, {"outcome": "partners"}], **_FEW_MODELS},
    "repeated": {**_TRIAL, "predictors": ["arm"], "subject": "person", "time": "visit"},
    "series": {"outcome": "drinks", "time": "week", "every": "week", "change_at": 70},
    "exposure_response": {"outcome": "infected", "count": "partners"},
    "simulation": {"replicates": 40, "n_per_group": [20]},
    "own_data": {**_TRIAL, "predictors": ["arm"], "replicates": 20, **_FEW_MODELS},
    "power": {"replicates": 500, "ratio": 0.4, "methods": ["poisson"]},
    "epidemic": {"population": 2000, "samples": 10, "prevalences": [0.2]},
}


def columns():
    random, rows = np.random.default_rng(11), 120
    person = np.arange(rows) // 2
    treated, partners = person % 2, random.negative_binomial(1, 0.15, rows)
    mean = np.exp(1.2 - 0.4 * treated + random.normal(0, 0.4, rows // 2)[person])
    age = random.integers(18, 70, rows // 2)[person].astype(float)
    age[:4] = np.nan
    return {
        "drinks": random.negative_binomial(2, 2 / (2 + mean)),
        "partners": partners,
        "infected": np.where(random.random(rows) < 1 - 0.9 ** (partners + 1), "Yes", "No"),
        "arm": np.where(treated, "Advice & <b>care", "Control"),
        "age": age,
        "site": person % 3 + 1,
        "days_followed": random.integers(60, 120, rows),
        "person": person + 100,
        "week": np.arange(rows) + 1,
        "visit": np.where(np.arange(rows) % 2, "Month 6", "Month 3"),
    }


def project_starting_with(first):
    kinds = sorted(KINDS, key=lambda kind: kind != first)
    analyses = tuple(Analysis(parse_spec({"kind": kind, **_ANSWERS.get(kind, {})})) for kind in kinds)
    data = dataset_from(columns())
    return Project(data, analyses)
