"""Xia's trial simulated at 3, 6 and 12 months, with dropout. No real person is in it.

The predictors' effects are those of the paper's ZINB at 12 months. The course over time, the differences between
people and the dropout are plausible values of our own.
"""

import numpy as np

from engine.analyses.repeated.spec import RepeatedSpec
from engine.data.construct import dataset_from
from engine.data.dataset import Dataset
from engine.examples.xia import COVARIATES, LABELS, ZINB_COUNT, ZINB_ZERO, participants
from engine.families.base import COUNT, DISPERSION, ZERO
from engine.families.links import Logit
from engine.families.negative_binomial import NegativeBinomial
from engine.families.two_part import Inflated
from engine.project import Analysis, Project

RANDOMISED = 639
# By visit: its month, the shift in everyone's log mean, and the intervention's log ratio.
MONTHS, DRIFT, EFFECT = np.array([[3, 6, 12, 18], [-0.3, -0.2, -0.1, -0.1], [-0.35, -0.28, -0.19, -0.1]])
SUBJECT_SD, ALPHA = 0.6, 0.4
# The chance of leaving before each later visit, which keeps about three in four to the third, as in the paper.
DROPOUT = 0.134

SPEC = RepeatedSpec(
    outcome="episodes",
    group="arm",
    subject="id",
    time="month",
    predictors=COVARIATES,
    randomised=True,
    unit="participants",
)


def simulate_visits(people: int, visits: int, random: np.random.Generator, dropout: float = DROPOUT) -> Dataset:
    traits = participants(people, random)
    person, visit = np.nonzero((random.random((people, visits)) >= dropout * (np.arange(visits) > 0)).cumprod(axis=1))
    design, treated = np.array([np.ones(people), *traits.values()])[:, person], traits.pop("arm")[person]
    own = SUBJECT_SD * random.standard_normal(people)[person]
    linear = {
        COUNT: np.array(ZINB_COUNT[:-1]) @ design[:-1] + DRIFT[visit] + EFFECT[visit] * treated + own,
        DISPERSION: np.log([ALPHA]),
        ZERO: np.array(ZINB_ZERO) @ design,
    }
    columns = {
        "id": person + 1,
        "month": MONTHS[visit],
        "episodes": Inflated(NegativeBinomial(), Logit()).sample(random, linear),
        "arm": np.where(treated, "Intervention", "Control"),
        **{name: values[person] for name, values in traits.items()},
    }
    return dataset_from(columns, {**LABELS, "episodes": "Sex episodes", "month": "Month"})


def project() -> Project:
    visits = simulate_visits(RANDOMISED, 3, np.random.default_rng(SPEC.seed))
    trial = Project.from_dataset(visits, "HIV prevention trial over a year (simulated)")
    return trial.with_analysis(Analysis(SPEC, "Episodes at 3, 6 and 12 months (simulated)"))
