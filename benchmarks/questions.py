"""How often questions are asked, needlessly and when due, and how long looking takes: `python -m benchmarks.questions`.

All the tables are simulated. No peer asks such questions, so the time stands beside that of the analysis itself.
"""

from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator
from threadpoolctl import threadpool_limits

from benchmarks.measuring import cpu_seconds
from engine.analyses.registry import parse_spec, questions_of, run_analysis
from engine.data.construct import dataset_from
from engine.data.dataset import Column, Dataset, Kind
from engine.jobs import Job

Study = tuple[dict[str, Any], dict[str, Any]]
INNOCENT_STUDIES, STUDIES_OF_EACH_FAULT = 500, 100


def counts(random: Generator, means: np.ndarray, shape: float = 2.0) -> np.ndarray:
    return random.poisson(means * random.gamma(shape, 1 / shape, len(means)))


def innocent(random: Generator, rows: int) -> Study:
    """A trial or a cohort, one row a person, with 20 spare columns. Site, age and the earlier count matter."""
    sites = int(random.integers(3, 25))
    site, age, frailty = random.integers(sites, size=rows), random.normal(50, 12, rows), random.gamma(2, 0.5, rows)
    randomised, mean = random.random() < 0.7, random.choice([0.5, 2, 8, 30])
    treated = random.random(rows) < (0.5 if randomised else 1 / (1 + np.exp(-(age - 50) / 25)))
    days = np.minimum(365, random.integers(340, 420, rows))
    stage, schooling = random.integers(1, 5, rows), random.binomial(20, 0.6, rows)
    effects = random.normal(0, 0.3, sites)[site] + 0.15 * (stage - 2.5) + 0.015 * (age - 50) - 0.3 * treated
    outcome = random.poisson(mean * frailty * np.exp(effects) * days / 365)
    height, weight = random.normal(170, 9, rows), random.normal(78, 13, rows)
    columns = {
        "y": outcome * (random.random(rows) > random.choice([0, 0.3])),
        "arm": np.where(treated, "Treated", "Control"),
        "sex": random.choice(["F", "M"], rows),
        "stage": stage,
        "schooling": schooling,
        "id": np.arange(rows) + 1001,
        "site": site + 1,
        "age": np.rint(age),
        "baseline": random.poisson(mean * frailty),
        "days_followed": days,
        "height": np.rint(height),
        "weight": np.round(weight, 1),
        "bmi": weight / (height / 100) ** 2,
        "children": random.poisson(1.3, rows),
        "education": random.integers(1, 6, rows),
        "income": np.round(random.lognormal(10, 0.7, rows), -2),
        "smoker": random.integers(1, 3, rows),
        "region": random.choice(list("ABCDEFGHIJKL"), rows),
        "nurse": random.integers(1, 16, rows),
        "pressure": np.round(random.normal(130, 15, rows), -1),
        "score": random.binomial(27, 0.3, rows),
        "years_since_diagnosis": np.round(random.exponential(5, rows), 1),
        "creatinine": np.where(random.random(rows) < 0.1, np.nan, random.lognormal(4.3, 0.3, rows)),
        "born": np.rint(2020 - age),
        "enrolled": np.sort(random.integers(18_000, 19_000, rows)),
    }
    order = np.argsort(columns[random.choice(["id", "arm", "site"])], kind="stable")
    columns = {name: values if name == "id" else values[order] for name, values in columns.items()}
    return columns, {"predictors": ["sex", "stage", "schooling"]}


def _arms(rows: int, size: int = 1) -> tuple[np.ndarray, np.ndarray]:
    """Each row's unit, and whether that was treated."""
    unit = np.arange(rows) // size
    return unit, unit % 2 == 1


def _study(outcome: np.ndarray, treated: np.ndarray, column: np.ndarray, **keys: Any) -> Study:
    return {"y": outcome, "arm": np.where(treated, "Treated", "Control"), "x": column}, keys


def repeated_people(random: Generator) -> Study:
    unit, treated = _arms(200, 4)
    return _study(counts(random, 3 * random.lognormal(0, 0.6, 50)[unit], 5), treated, unit + 100)


def treated_tanks(random: Generator) -> Study:
    unit, treated = _arms(192, 16)
    return _study(counts(random, 5 * random.lognormal(0, 0.4, 12)[unit], 5), treated, unit)


def unequal_follow_up(random: Generator) -> Study:
    treated = _arms(200)[1]
    days = random.uniform(0.4, 1.6, 200) * np.where(treated, 150, 300)
    return _study(counts(random, days / 50), treated, days)


def missing_code(random: Generator) -> Study:
    outcome = counts(random, np.full(120, 2.0))
    outcome[random.choice(120, 2, replace=False)] = 999
    return _study(outcome, _arms(120)[1], np.arange(120))


def population_as_weight(random: Generator) -> Study:
    people = np.rint(random.lognormal(5, 1, 32)) + 1
    return _study(counts(random, 0.15 * people, 20), _arms(32)[1], people, weights="x")


def survey_weight(random: Generator) -> Study:
    return _study(counts(random, np.full(200, 3.0)), _arms(200)[1], random.integers(500, 4000, 200), weights="x")


def logged_population(random: Generator) -> Study:
    logs = random.normal(10, 0.8, 60)
    return _study(counts(random, np.exp(logs - 7), 20), _arms(60)[1], logs, exposure="x")


def site_codes(random: Generator) -> Study:
    site = random.integers(40, size=480)
    return _study(counts(random, 4 * random.lognormal(0, 0.5, 40)[site], 5), _arms(480)[1], site + 1, predictors=["x"])


def numbered_months(random: Generator) -> Study:
    month = np.arange(96)
    means = 80 * np.exp(-0.004 * month + 0.15 * np.cos(month * np.pi / 6))
    return _study(random.poisson(means), month >= 60, month + 1)


FAULTS: dict[Callable[[Generator], Study], str] = {
    repeated_people: "id_repeats",
    treated_tanks: "id_repeats",
    unequal_follow_up: "looks_like_exposure",
    missing_code: "suspicious_code",
    population_as_weight: "weights_in_doubt",
    survey_weight: "weights_in_doubt",
    logged_population: "logged_exposure",
    site_codes: "codes_as_number",
    numbered_months: "one_series",
}


def prepared(study: Study, nameless: bool = False) -> tuple[Dataset, Any]:
    columns, keys = study
    data, spec = dataset_from(columns), parse_spec({"outcome": "y", "group": "arm", **keys})
    renamed = (
        Column(
            f"x{number}" if nameless and number > 4 else column.name,
            Kind.DATE if column.name == "enrolled" else column.kind,
            column.values,
            column.levels,
        )
        for number, column in enumerate(data.columns)
    )
    return Dataset(tuple(renamed), data.lines), spec


def holding(study: Study, nameless: bool = False) -> list[str]:
    return [question.code for question in questions_of(*prepared(study, nameless), Job()) if question.holds]


def main() -> None:
    random = np.random.default_rng(15)
    studies = [innocent(random, int(random.choice([40, 100, 300, 1000, 3000]))) for _ in range(INNOCENT_STUDIES)]
    for nameless in (False, True):
        found = [holding(study, nameless) for study in studies]
        reasons = dict(Counter(code for codes in found for code in codes))
        print(f"Innocent{', without names' * nameless}: {sum(map(bool, found))} of {len(found)} held {reasons}")
    for fault, code in FAULTS.items():
        asked = sum(code in holding(fault(random)) for _ in range(STUDIES_OF_EACH_FAULT))
        print(f"{fault.__name__}, without names: {asked} of {STUDIES_OF_EACH_FAULT} held")
    for rows in (1_000, 1_000_000):
        data, spec = prepared(innocent(random, rows))
        looking = cpu_seconds(partial(questions_of, data, spec, Job()))
        analysing = cpu_seconds(partial(run_analysis, data, spec, Job(), as_written=True))
        print(f"{rows:,} rows: looking takes {looking:.3f} s, and the analysis {analysing:.2f} s")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
