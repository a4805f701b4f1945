"""A series and a table of rates, simulated from plausible values of our own. No real place or person is in them."""

from dataclasses import replace

import numpy as np

from engine.analyses.counts.spec import CountsSpec
from engine.analyses.series.spec import SeriesSpec
from engine.data.construct import dataset_from
from engine.data.dataset import Column, Dataset, Kind
from engine.project import Analysis, Project

SERIES = SeriesSpec(outcome="admissions", time="month", exposure="population", change_at="2018-07-01")
BAN_RATIO, YEARLY_TREND, NOISE_SD, NOISE_CORRELATION = 0.85, 0.985, 0.04, 0.5

TABLE = CountsSpec(
    row="total",
    outcome="deaths",
    group="district",
    predictors=("age",),
    exposure="years",
    reference={"district": "Inland"},
)
AGES = ("Under 45", "45 to 54", "55 to 64", "65 to 74", "75 and over")
# The coast is the older district, so its crude rate is the higher although its rate at every age is the lower.
PERSON_YEARS = {"Inland": (310_000, 74_000, 58_000, 36_000, 19_000), "Coast": (150_000, 55_000, 62_000, 60_000, 47_000)}
INLAND_RATES, COAST_RATIO = np.array([6, 55, 170, 480, 1600]) / 100_000, 0.8


def simulate_admissions(random: np.random.Generator) -> Dataset:
    months = np.arange("2014-01", "2022-01", dtype="M8[M]")
    years, noise = np.arange(len(months)) / 12, [random.normal(0, NOISE_SD)]
    for _ in months[1:]:
        noise.append(NOISE_CORRELATION * noise[-1] + random.normal(0, NOISE_SD * (1 - NOISE_CORRELATION**2) ** 0.5))
    population = (1_200_000 * 1.008**years).round(-2)
    rate = 25e-5 * YEARLY_TREND**years * np.exp(0.15 * np.cos(2 * np.pi * years) + noise)
    admissions = random.poisson(population * rate * BAN_RATIO ** (months >= np.datetime64(SERIES.change_at)))
    counts = dataset_from({"admissions": admissions, "population": population}, {"admissions": "Asthma admissions"})
    month = Column("month", Kind.DATE, months.astype("M8[D]").astype(float))
    return replace(counts, columns=(month, *counts.columns))


def simulate_deaths(random: np.random.Generator) -> Dataset:
    years = np.concatenate(list(PERSON_YEARS.values()))
    deaths = random.poisson(years * np.concatenate([INLAND_RATES, COAST_RATIO * INLAND_RATES]))
    labels = {"deaths": "Deaths from stroke", "years": "Person-years", "district": "District"}
    table = dataset_from(
        {"district": np.repeat(list(PERSON_YEARS), len(AGES)), "deaths": deaths, "years": years}, labels
    )
    age = Column("age", Kind.CATEGORY, np.tile(np.arange(len(AGES), dtype=np.int32), 2), AGES, "Age")
    return replace(table, columns=(table.columns[0], age, *table.columns[1:]))


def series_project() -> Project:
    data = simulate_admissions(np.random.default_rng(SERIES.seed))
    project = Project.from_dataset(data, "Admissions around a smoking ban (simulated)")
    return project.with_analysis(Analysis(SERIES, "Asthma admissions after the ban (simulated)"))


def table_project() -> Project:
    data = simulate_deaths(np.random.default_rng(TABLE.seed))
    project = Project.from_dataset(data, "Deaths by district and age (simulated)")
    return project.with_analysis(Analysis(TABLE, "Deaths from stroke by district (simulated)"))
