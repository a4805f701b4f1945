"""Studies in which several nested or crossed columns tie rows together."""

from typing import Any

import numpy as np

from benchmarks.error_rates.ordinary import Draw
from benchmarks.error_rates.scenario import Answer, Columns, Scenario, negative_binomial
from engine.analyses.repeated.analysis import stages
from engine.data.dataset import Dataset
from engine.jobs import Job


def nested(clinics: int, patients: int, given: str, clinic_sd: float = 0.4) -> Draw:
    """About so many patients a clinic, with three rows each. `given` says how the treatment was allotted."""

    def draw(random: np.random.Generator, ratio: float) -> Columns:
        sizes = random.integers(patients // 2, 3 * patients // 2 + 1, clinics)
        clinic = np.repeat(np.arange(clinics), np.full(clinics, patients) if given == "blocks" else sizes)
        turns = np.arange(len(clinic)) % 2
        chances = {"clinic": clinic % 2, "patient": 0 * turns + 0.5, "leaning": 0.2 + clinic % 2 * 0.6, "blocks": turns}
        treated = random.random(len(clinic)) < chances[given]
        level = random.normal(0, clinic_sd, clinics)[clinic] + random.normal(0, 0.5, len(clinic))
        patient = np.repeat(np.arange(len(clinic)), 3)
        y = negative_binomial(random, (3 * ratio**treated * np.exp(level))[patient], 0.3)
        return {"arm": np.where(treated, "b", "a")[patient], "first": patient, "second": clinic[patient], "y": y}

    return draw


def crossed(sites: int, species: int, given: str, varying: float = 0.0, seen: float = 1.0) -> Draw:
    """The treatment is `given` to sites, species or rows, and its effect has the SD `varying` among the others."""

    def draw(random: np.random.Generator, ratio: float) -> Columns:
        site, kind = np.indices((sites, species)).reshape(2, -1)[:, random.random(sites * species) < seen]
        treated = {"site": site % 2, "species": kind % 2, "row": random.integers(0, 2, len(site))}[given]
        level = random.normal(0, 0.5, sites)[site] + random.normal(0, 0.5, species)[kind]
        if given != "site":
            level += (treated - 0.5) * random.normal(0, varying, sites)[site]
        if given != "species":
            level += (treated - 0.5) * random.normal(0, varying, species)[kind]
        y = negative_binomial(random, 3 * ratio**treated * np.exp(level), 0.3)
        return {"arm": np.where(treated, "b", "a"), "first": site, "second": kind, "y": y}

    return draw


def answer(dataset: Dataset, spec: Any) -> Answer:
    headline = next(stages(dataset, spec, Job())).headline
    assert headline.comparison is not None
    return headline.overall_p, headline.comparison.effects[0].log_ratio


def finding(dataset: Dataset, spec: Any) -> Answer:
    first = next(stages(dataset, spec, Job())).findings[0]
    return first.p, next(iter(first.log_ratios.values()))


def mixed_coefficient(dataset: Dataset, spec: Any) -> Answer:
    *_, finished = stages(dataset, spec, Job())
    model = finished.fitted.get("mixed_nb")
    estimate = model.robust_coefficients(Job())[1].estimate if model else None
    return estimate.p if estimate else None, estimate


_TIED = {"kind": "repeated", "subject": "first", "clusters": ["second"], "models": ["mixed_nb"]}
_ARMS, _NO_GROUP = {**_TIED, "group": "arm"}, {**_TIED, "predictors": ["arm"]}
_STUDIES = {
    "Nested: 12 clinics of 10 patients, allotted by clinic": nested(12, 10, "clinic"),
    "Nested: 6 clinics of 10, allotted by clinic": nested(6, 10, "clinic"),
    "Nested: 4 clinics of 25, allotted by patient": nested(4, 25, "patient"),
    "Nested: 12 clinics of 10, 20% or 80% treated in each": nested(12, 10, "leaning"),
    "Nested: 8 blocks of 2 plots, block SD 1": nested(8, 2, "blocks", 1),
    "Crossed: 24 sites by 7 species, allotted by site": crossed(24, 7, "site"),
    "Crossed: the same, and the effect varies by species": crossed(24, 7, "site", 0.5),
    "Crossed: 40 by 20, half seen, and the effect varies by species": crossed(40, 20, "site", 0.5, 0.5),
    "Crossed: 40 by 10, allotted by species": crossed(40, 10, "species", 0.3),
    "Crossed: 30 by 16, allotted by row, and the effect varies by both": crossed(30, 16, "row", 0.4),
}
SCENARIOS = [
    *(Scenario(name, draw, _ARMS, answer) for name, draw in _STUDIES.items()),
    Scenario("Nested: no group; a predictor of 12 clinics", nested(12, 10, "clinic"), _NO_GROUP, finding),
    Scenario("Crossed: no group; a predictor of 10 species", crossed(40, 10, "species"), _NO_GROUP, finding),
    Scenario("Nested: mixed NB's coefficient for 12 clinics", nested(12, 10, "clinic"), _NO_GROUP, mixed_coefficient),
    Scenario(
        "Crossed: mixed NB's coefficient for 10 species", crossed(40, 10, "species"), _NO_GROUP, mixed_coefficient
    ),
]
