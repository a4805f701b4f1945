"""R runs the generated scripts. Without R these skip, unless COUNTWISE_REQUIRE_R=1."""

import csv
import os
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pytest

from benchmarks.error_rates import rates, surveys, tied, visits
from engine.data.construct import dataset_from
from engine.examples import horton, public_health, rand, xia, xia_visits
from engine.jobs import Job
from tests.engine.families.test_bounded import days_of

NAMES = ("=1+1", 'it\'s "x"\nstop()', "飲酒", "a_b & 50%", "if", "مشروبات", "`\\")


@pytest.fixture
def in_r(tmp_path):
    """Runs a draft's script, and gives its table of agreement by model."""
    if not shutil.which("Rscript"):
        (pytest.fail if os.environ.get("COUNTWISE_REQUIRE_R") == "1" else pytest.skip)("Rscript is not installed")

    def run(draft):
        ending = '\nwrite.csv(agreement, "agreement.csv")\n'
        (tmp_path / "report.R").write_text(draft.script(Job()) + ending, encoding="utf-8")
        done = subprocess.run(["Rscript", "report.R"], cwd=tmp_path, capture_output=True, timeout=600)
        assert done.returncode == 0, done.stderr.decode(errors="replace")
        with (tmp_path / "agreement.csv").open(encoding="utf-8") as stream:
            return {row["model"]: row for row in csv.DictReader(stream)}

    return run


def check(models, count):
    """glm.nb's clustered errors follow another convention, and pscl's come from a numerical Hessian."""
    assert len(models) == count and {row["verdict"] for row in models.values()} == {"agrees"}
    for name, row in models.items():
        assert row["loglik_gap"] == "NA" or abs(float(row["loglik_gap"])) < 1e-4
        assert row["se_gap"] == "NA" or name == "Negative binomial" or float(row["se_gap"]) < 0.01


@pytest.mark.parametrize("example", [xia, horton, rand], ids=lambda module: module.__name__)
def test_r_reaches_our_estimates_of_the_counts_examples(example, draft_of, in_r):
    project = example.project()
    keys = project.analyses[0].spec.model_dump(include={"outcome", "group", "predictors", "reference", "exposure"})
    check(in_r(draft_of(project, **keys)), 9 + 2 * bool(keys["group"]))


@pytest.fixture
def awkward():
    random, rows = np.random.default_rng(5), 360
    arm, site, age = random.integers(0, 3, rows), random.integers(0, 3, rows), random.uniform(0, 50, rows)
    time, dose = random.uniform(1, 3, rows), random.integers(0, 30, rows)
    y = random.negative_binomial(3, 3 / (3 + time * np.exp(0.8 + 0.2 * arm + 0.01 * age))) * (
        random.random(rows) > 0.25
    )
    columns = (y, np.array(NAMES)[arm], np.array(NAMES)[site + 3], age, dose, 2 * age, time)
    extra = {"w": random.integers(1, 3, rows), "id": [f"Secret{n // 4}" for n in range(rows)], "ill": y > 3}
    return dataset_from({**dict(zip(NAMES, columns, strict=True)), **extra, "two": arm > 0, "unused": 98765 + arm})


Y, ARM, SITE, AGE, DOSE, COPY, TIME = NAMES


@pytest.mark.parametrize(
    "keys",
    [
        {"predictors": [SITE, f"{SITE}:{ARM}", AGE], "forms": {AGE: "spline"}, "weights": "w", "zero_link": "probit"},
        {"predictors": [AGE, COPY, DOSE, f"{ARM}:{AGE}"], "forms": {DOSE: "bands"}, "subject": "id"},
    ],
)
def test_r_agrees_whatever_the_names_terms_weights_and_clusters(awkward, draft_of, in_r, keys):
    draft = draft_of(awkward, outcome=Y, group=ARM, exposure=TIME, zero_predictors=[ARM], **keys)
    assert not any(each in draft.script(Job()) for each in ("Secret", "98765"))
    check(in_r(draft), 12)


def test_r_agrees_on_risk_curves_and_tests_of_two_groups(awkward, draft_of, in_r):
    risk = draft_of(awkward, kind="exposure_response", outcome="ill", count=DOSE, predictors=[SITE], zero_step=True)
    check(in_r(risk), 4)
    check(in_r(draft_of(awkward, kind="two_groups", outcome=Y, group="two", exposure=TIME)), 13)


@pytest.mark.parametrize("keys", [{}, {"subject": "id"}])
def test_r_repeats_an_answer_that_allows_for_truncation(awkward, draft_of, in_r, keys):
    seen = awkward.take(np.flatnonzero(awkward.numbers(Y) > 0))
    keys = {"group": ARM, "exposure": TIME, "zeros_impossible": True, "models": ["poisson"], **keys}
    check(in_r(draft_of(seen, outcome=Y, **keys)), 2)


def test_r_agrees_on_a_risk_curve_with_subjects(awkward, draft_of, in_r):
    keys = {"outcome": "ill", "count": DOSE, "predictors": [SITE], "subject": "id", "weights": "w"}
    check(in_r(draft_of(awkward, kind="exposure_response", **keys)), 4)


@pytest.mark.parametrize("design", ["named", "trend", "crossover"])
def test_r_agrees_on_a_baseline_and_missed_visits(draft_of, in_r, design):
    random = np.random.default_rng(1)
    columns = visits.trial(60, visits.after_high_counts, baseline=True)(random, 0.6)
    rows = len(columns["y"])
    columns |= {"days": random.uniform(20, 30, rows), "age": random.normal(size=60)[columns["id"]]}
    if design == "trend":
        columns["visit"] = columns["visit"] * random.uniform(0.8, 1.2, rows)
    if design == "crossover":
        columns["arm"] = np.array(["a", "b"])[(columns["id"] + columns["visit"]) % 2]
    keys = {**visits.KEYS, "exposure": "days", "predictors": ["age"], "baseline_visits": [0]}
    models = in_r(draft_of(dataset_from(columns), outcome="y", **keys))
    check({name: row for name, row in models.items() if name.startswith("Headline")}, 3)


def test_r_repeats_an_analysis_of_visits(draft_of, in_r):
    visits = xia_visits.simulate_visits(80, 3, np.random.default_rng(1))
    keys = {"outcome": "episodes", "group": "arm", "subject": "id", "time": "month"}
    models = in_r(draft_of(visits, kind="repeated", models=["mixed_poisson", "gee_poisson"], **keys))
    mixed = models.pop("Mixed Poisson")
    check(models, 4)
    # glmmTMB uses Laplace's approximation.
    assert mixed["verdict"].startswith(("agrees", "close"))


def test_r_notices_standard_errors_that_are_wrong(draft_of, in_r):
    project = horton.project()
    keys = project.analyses[0].spec.model_dump(include={"outcome", "group", "reference"})
    draft = draft_of(project, **keys, models=["nb"])
    script = draft.script(Job()).replace("  se = c(", "  se = 0.1 * c(")
    rows = in_r(replace(draft, script=lambda _: script)).values()
    assert [row["verdict"] for row in rows if row["gap"] != "NA"] == ["STANDARD ERRORS DIFFER"] * 3


@pytest.mark.parametrize("keys", [{"dispersion_predictors": ["arm"]}, {"subject": "clinic", "models": ["binomial"]}])
def test_r_agrees_on_counts_out_of_a_maximum(draft_of, in_r, keys):
    data = days_of(np.random.default_rng(1).integers(10, 60, 300)) | {"clinic": np.arange(300) % 30}
    models = in_r(draft_of(dataset_from(data), outcome="y", group="arm", predictors=["age"], out_of="most", **keys))
    check(models, 4 if "models" in keys else 6)


@pytest.mark.parametrize("keys", [{"dispersion_predictors": ["arm"]}, {"subject": "clinic", "zero_link": "probit"}])
def test_r_agrees_on_the_marginalised_and_distribution_free_models(trial, draft_of, in_r, keys):
    models = ["marginal_zip", "marginal_zinb", "distribution_free_zip"]
    models += [] if "subject" in keys else ["nb", "zinb", "hurdle_nb"]
    roles = {"outcome": "y", "group": "arm", "predictors": ["age"], "exposure": "days"}
    check(in_r(draft_of(dataset_from(trial), models=models, **roles, **keys)), 3 + len(models))


def test_r_agrees_on_conway_maxwell(draft_of, in_r):
    random = np.random.default_rng(2)
    data = {"y": random.binomial(np.repeat([6, 20], 30), np.repeat([0.7, 0.3], 30)), "arm": np.repeat(["A", "B"], 30)}
    keys = {"outcome": "y", "group": "arm", "models": ["com_poisson"], "dispersion_predictors": ["arm"]}
    check(in_r(draft_of(dataset_from(data), **keys)), 4)


@pytest.mark.parametrize(
    ("draw", "keys"),
    [
        (tied.crossed(24, 8, "site", 0.8), {"slopes": ["x"]}),
        (tied.nested(16, 2, "blocks", 1), {"models": ["mixed_nb1"]}),
        (tied.nested(8, 8, "leaning"), {"time": "visit", "baseline_visits": []}),
    ],
    ids=["crossed", "blocks", "missed visits"],
)
def test_r_reaches_our_nested_and_crossed_fits_and_errors(draw, keys, draft_of, in_r):
    random = np.random.default_rng(2)
    columns = draw(random, 0.6)
    rows = len(columns["y"])
    columns |= {"x": random.normal(5, 1, rows), "visit": np.arange(rows) % 3 + 1}
    kept = (columns["visit"] < 3) | (random.random(rows) < 0.7) | ("time" not in keys)
    ties = {"kind": "repeated", "subject": "first", "clusters": ["second"], "models": ["mixed_nb"], **keys}
    dataset = dataset_from({name: values[kept] for name, values in columns.items()})
    check(in_r(draft_of(dataset, outcome="y", group="arm", **ties)), 4)


@pytest.mark.parametrize("keys", [{}, {"change": "both", "transition": 2, "control": "other", "predictors": ["if"]}])
def test_r_repeats_a_series(draft_of, in_r, keys):
    data, random = public_health.series_project().data, np.random.default_rng(1)
    more = dataset_from({"other": random.poisson(90, len(data)), "if": random.normal(size=len(data))})
    data = replace(data, columns=(*data.columns, *more.columns))
    check(in_r(draft_of(data, **{**public_health.SERIES.document, **keys})), 2)


@pytest.mark.parametrize(("rows", "alpha", "standard"), [(2, 0, None), (8, 0, "a"), (8, 1, None), (30, 0.3, None)])
def test_r_repeats_a_table_of_totals(draft_of, in_r, rows, alpha, standard):
    table = rates.table(rows, 900, alpha)
    data = dataset_from(table.draw(np.random.default_rng(1), 0.7))
    draft = draft_of(data, outcome="y", **table.keys, models=["poisson"], standard=standard)
    check(in_r(draft), 2 if rows == 2 else 5)


@pytest.mark.parametrize(
    "keys",
    [{"exposure": "days"}, {"out_of": 100, "models": ["binomial"]}],
    ids=["rates", "shares"],
)
def test_r_reaches_our_estimates_of_a_survey(keys, draft_of, in_r):
    """Some clusters have nobody with a count, and one stratum has one cluster."""
    random = np.random.default_rng(3)
    columns = surveys.SimulatedSurvey(8, 3, 25)(random, 0.7)
    stratum, psu, n = columns["stratum"], columns["psu"], len(columns["y"])
    counts = columns["y"] + random.poisson(4, n)
    columns["y"] = np.where((stratum < 3) & (psu == 0), np.nan, counts * (random.random(n) > 0.35))
    data = dataset_from(columns | {"psu": psu * (stratum < 7), "days": random.uniform(1, 2, n)})
    survey = {"weights": "w", "strata": "stratum", "clusters": "psu"}
    models = in_r(draft_of(data, outcome="y", group="arm", predictors=["age"], survey=survey, **keys))
    check(models, 4 if "out_of" in keys else 9)
