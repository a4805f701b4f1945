"""A whole trial simulated to resemble that of Xia and colleagues (2012). No real person is in it.

The layout and the sample size follow the paper. The means, spreads and effects are plausible values of our own.
"""

import numpy as np
from scipy.special import expit

from engine.analyses.study.grid import suggest_outcomes
from engine.analyses.study.spec import StudySpec
from engine.data.construct import dataset_from
from engine.data.dataset import Dataset
from engine.examples import xia
from engine.project import Analysis, Project

RANDOMISED = 639
COVARIATES = xia.COVARIATES[:-1]
# By column: its label, the mean among those at risk, the log odds of an always-zero, and the intervention's log ratio.
MEASURES = {
    "episodes": ("All episodes", 15.0, -2.0, -0.2),
    "steady": ("Unprotected with steady partner", 8.0, -0.8, -0.35),
    "other": ("Unprotected with others", 1.2, 0.8, -0.2),
    "unprotected": ("Any unprotected", 8.5, -1.0, -0.35),
}
# By month: the share of people seen, and how much of the effect remains.
VISITS = {3: (0.84, 1.0), 6: (0.85, 0.9), 12: (0.75, 0.6)}


def simulate_study(n: int, random: np.random.Generator) -> Dataset:
    people = xia.participants(n, random)
    treated, labels = people["arm"], dict(xia.LABELS)
    columns = {"id": np.arange(1, n + 1), "arm": np.where(treated, "Intervention", "Control")}
    columns |= {name: people[name] for name in COVARIATES}
    seen = {month: random.random(n) < share for month, (share, _) in VISITS.items()}
    background = np.exp(0.05 * (people["age"] - 17) + 0.2 * people["poverty"] - 0.15)
    for name, (label, mean, zero_odds, effect) in MEASURES.items():
        habit = background * random.gamma(4, 1 / 4, n)
        for month, (_, remaining) in {0: (1.0, 0.0), **VISITS}.items():
            at_risk = random.random(n) > expit(zero_odds + 0.3 * remaining * treated)
            counts = at_risk * random.poisson(
                mean * habit * np.exp(effect * remaining * treated) * random.gamma(2, 1 / 2, n)
            )
            column = f"{name}_{month}m" if month else f"{name}_baseline"
            columns[column] = np.where(seen.get(month, True), counts, np.nan)
            labels[column] = f"{label} at {month} months" if month else f"{label} at baseline"
    return dataset_from(columns, labels)


def study_spec(dataset: Dataset) -> StudySpec:
    return StudySpec(
        outcomes=suggest_outcomes(dataset), group="arm", predictors=COVARIATES, randomised=True, unit="participants"
    )


def project() -> Project:
    dataset = simulate_study(RANDOMISED, np.random.default_rng(2012))
    trial = Project.from_dataset(dataset, "Whole trial (simulated)")
    return trial.with_analysis(Analysis(study_spec(dataset), "Four measures at three visits (simulated)"))
