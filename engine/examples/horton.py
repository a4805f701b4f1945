"""A trial simulated from the figures that Horton and colleagues (2007) give for theirs. No real person is in it."""

import numpy as np

from engine.analyses.two_groups.spec import TwoGroupsSpec
from engine.data.construct import dataset_from
from engine.data.dataset import Dataset
from engine.project import Analysis, Project

ARMS = {"Usual care": 169, "Brief advice": 172}
MEAN, VARIANCE = 4.98, 71.7
LABELS = {"id": "Participant", "drinks": "Drinks per day", "arm": "Trial arm", "age": "Age", "sex": "Sex"}

SPEC = TwoGroupsSpec(
    outcome="drinks",
    group="arm",
    reference={"arm": "Usual care"},
    randomised=True,
    unit="participants",
    baseline_variables=("age", "sex"),
)


def simulate_trial(random: np.random.Generator) -> Dataset:
    """Both arms share one negative binomial distribution, so any difference between them is chance."""
    n = sum(ARMS.values())
    columns = {
        "id": np.arange(1, n + 1),
        "drinks": random.negative_binomial(MEAN**2 / (VARIANCE - MEAN), MEAN / VARIANCE, n),
        "arm": random.permutation(np.repeat(list(ARMS), list(ARMS.values()))),
        "age": np.clip(random.normal(44.3, 10.7, n).round(), 18, None),
        "sex": np.where(random.random(n) < 0.29, "Female", "Male"),
    }
    return dataset_from(columns, LABELS)


def project() -> Project:
    trial = Project.from_dataset(simulate_trial(np.random.default_rng(2007)), "Drinks per day (simulated)")
    return trial.with_analysis(Analysis(SPEC, "Drinks at 3 months (simulated)"))
