"""Simulations in the setting of Ren and colleagues (2014). No real person is in them."""

import numpy as np
from scipy.special import expit

from engine.analyses.epidemic.spec import EpidemicSpec
from engine.analyses.exposure_response.spec import ExposureResponseSpec
from engine.data.construct import dataset_from
from engine.data.dataset import Dataset
from engine.project import Analysis, Project

PEOPLE = 1_072
LABELS = {"hiv": "HIV", "partners": "Partners in six months", "age": "Age", "condoms": "Condom use"}

SPEC = ExposureResponseSpec(
    outcome="hiv", event="Positive", count="partners", unit="participants", predictors=("age", "condoms")
)


def simulate_survey(random: np.random.Generator) -> Dataset:
    """The size and the prevalence, near 8%, are the paper's. The effects are invented, and straight in ln(x + 1)."""
    partners = random.negative_binomial(0.8, 0.8 / (0.8 + 7), PEOPLE)
    age, careful = np.clip(random.normal(31, 8, PEOPLE).round(), 18, None), random.random(PEOPLE) < 0.45
    risk = expit(-4.1 + 0.95 * np.log1p(partners) + 0.02 * (age - 31) - 0.6 * careful)
    columns = {
        "hiv": np.where(random.random(PEOPLE) < risk, "Positive", "Negative"),
        "partners": partners,
        "age": age,
        "condoms": np.where(careful, "Always", "Not always"),
    }
    return dataset_from(columns, LABELS)


def survey_project() -> Project:
    survey = Project.from_dataset(simulate_survey(np.random.default_rng(2014)), "Partners and HIV (simulated)")
    return survey.with_analysis(Analysis(SPEC, "Risk of HIV (simulated)"))


def epidemic_project() -> Project:
    return Project(analyses=(Analysis(EpidemicSpec(), "Simulated epidemic of HIV"),))
