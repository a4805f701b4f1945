"""Trials simulated from Table 2 of Xia and colleagues (2012). No real person is in them.

The paper gives the coefficients but not the covariates' distributions, which are plausible values of our own.
"""

from typing import Literal

import numpy as np

from engine.analyses.counts.spec import CountsSpec
from engine.data.construct import dataset_from
from engine.data.dataset import Dataset
from engine.families.base import COUNT, DISPERSION, ZERO, Family
from engine.families.links import Logit
from engine.families.negative_binomial import NegativeBinomial
from engine.families.two_part import Inflated
from engine.project import Analysis, Project

COVARIATES = ("age", "white", "multiracial", "other_race", "hispanic", "poverty", "baseline")
LABELS = {
    "id": "Participant",
    "episodes": "Sex episodes at 12 months",
    "arm": "Trial arm",
    "age": "Age",
    "white": "White",
    "multiracial": "Multiracial",
    "other_race": "Other race",
    "hispanic": "Hispanic",
    "poverty": "Poverty",
    "baseline": "Episodes at baseline",
}
# The intercept, the covariates in order, and the intervention.
NB_COUNT = (1.7947, 0.0290, 0.1914, 0.3576, -0.0222, -0.1882, 0.2899, 0.0181, -0.2062)
ZINB_COUNT = (2.0630, 0.0252, 0.1863, 0.2679, 0.0388, -0.1406, 0.2232, 0.0159, -0.1911)
ZINB_ZERO = (-0.1824, -0.0781, 0.0773, -1.0362, 0.3403, 0.4350, -0.4106, -0.0227, 0.0813)
NB_ALPHA, ZINB_ALPHA = 1.3873, 0.8370
# Three months hold at most about this many episodes; the log-linear model would run away beyond it.
LARGEST_BASELINE = 90

SPEC = CountsSpec(outcome="episodes", group="arm", predictors=COVARIATES, randomised=True, unit="participants")


def participants(n: int, random: np.random.Generator) -> dict[str, np.ndarray]:
    """The covariates, and then whether each person was given the intervention."""
    race = random.choice(4, n, p=[0.69, 0.10, 0.11, 0.10])
    return {
        "age": random.integers(15, 20, n),
        "white": race == 1,
        "multiracial": race == 2,
        "other_race": race == 3,
        "hispanic": random.random(n) < 0.17,
        "poverty": random.random(n) < 0.69,
        "baseline": np.minimum(random.negative_binomial(1, 1 / 14, n), LARGEST_BASELINE),
        "arm": random.permutation(n) % 2 == 1,
    }


def simulate_trial(truth: Literal["nb", "zinb"], n: int, random: np.random.Generator) -> Dataset:
    people = participants(n, random)
    design = np.array([np.ones(n), *people.values()])
    family: Family = NegativeBinomial()
    linear = {COUNT: np.array(NB_COUNT) @ design, DISPERSION: np.log([NB_ALPHA])}
    if truth == "zinb":
        family = Inflated(family, Logit())
        linear = {
            COUNT: np.array(ZINB_COUNT) @ design,
            DISPERSION: np.log([ZINB_ALPHA]),
            ZERO: np.array(ZINB_ZERO) @ design,
        }
    arm = np.where(people.pop("arm"), "Intervention", "Control")
    columns = {"id": np.arange(1, n + 1), "episodes": family.sample(random, linear), "arm": arm, **people}
    return dataset_from(columns, LABELS)


def project() -> Project:
    trial = Project.from_dataset(
        simulate_trial("zinb", 479, np.random.default_rng(SPEC.seed)), "HIV prevention trial (simulated)"
    )
    return trial.with_analysis(Analysis(SPEC, "Episodes at 12 months (simulated)"))
