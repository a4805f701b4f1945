"""The RAND Health Insurance Experiment: the public-domain extract that statsmodels ships."""

from statsmodels.datasets import randhie

from engine.advice.detectors.ties import NO_TIE
from engine.analyses.counts.spec import CountsSpec
from engine.data.construct import dataset_from
from engine.data.dataset import Dataset
from engine.project import Analysis, Project

LABELS = {
    "mdvis": "Doctor visits",
    "lncoins": "Coinsurance (log)",
    "idp": "Individual deductible plan",
    "lpi": "Incentive payment (log)",
    "fmde": "Maximum expenditure (log)",
    "physlm": "Physical limitation",
    "disea": "Chronic diseases",
    "hlthg": "Good health",
    "hlthf": "Fair health",
    "hlthp": "Poor health",
}

# Each person is there for up to five years, but the extract has no ID.
SPEC = CountsSpec(outcome="mdvis", predictors=tuple(LABELS)[1:], row="member", unit="person-years", dismissed=(NO_TIE,))


def doctor_visits() -> Dataset:
    table = randhie.load_pandas().data
    return dataset_from({name: table[name].to_numpy() for name in LABELS}, LABELS)


def project() -> Project:
    return Project.from_dataset(doctor_visits(), "RAND doctor visits").with_analysis(Analysis(SPEC, "Doctor visits"))
