import numpy as np
import pytest

from engine.analyses.own_data.batch import BATCHED_METHODS, BatchedTests
from engine.analyses.own_data.makers import ModelDrawer, Shuffler
from engine.analyses.own_data.methods import OWN_METHODS, p_value
from engine.analyses.own_data.run import p_values, run
from engine.analyses.own_data.spec import on_my_data
from engine.analyses.own_data.study import study_of
from engine.analyses.registry import parse_spec, run_analysis
from engine.data.construct import dataset_from
from engine.data.steps.registry import parse_step
from engine.jobs import Job
from engine.project import Analysis, Project
from engine.project.changes import add_steps
from engine.project.stored_runs import recall, run_and_keep

UNCLUSTERED = [key for key in OWN_METHODS if not key.startswith(("mixed", "gee"))]


@pytest.fixture(scope="module")
def trial():
    """Simulated, with a strong true effect that the made-up data must lose."""
    random, n = np.random.default_rng(11), 240
    treated, age, days = np.arange(n) % 2, random.normal(0, 1, n), random.uniform(1, 3, n)
    mean = days * np.exp(1.2 - treated + 0.4 * age)
    columns = {"y": random.negative_binomial(1, 1 / (1 + mean)), "arm": np.where(treated, "B", "A"), "age": age}
    return columns | {"days": days, "people": random.integers(1, 4, n), "site": random.choice(["x", "y", "z"], n)}


def spec_of(**keys):
    return parse_spec({"kind": "own_data", "outcome": "y", "group": "arm", **keys})


def test_poisson_is_caught_out_and_the_headline_holds(trial):
    spec = spec_of(predictors=["age"], exposure="days", replicates=300, methods=["headline", "poisson"])
    values = run_analysis(dataset_from(trial), spec, Job()).values
    assert values["truths"]["fitted"]["model"] == "nb"
    assert len(values["rates"]) == 4
    for each in values["rates"]:
        assert each["rate"] > 0.35 if each["method"] == "poisson" else each["ci_low"] < 0.05 < each["ci_high"]


def test_made_up_data_keep_the_people_and_are_tested_as_an_analysis_would(trial):
    roles = {"predictors": ["age", "site", "arm:age"], "exposure": "days"}
    spec, data = spec_of(**roles), dataset_from(trial)
    study = study_of(data, spec, Job())
    for maker, kept in ((ModelDrawer(study, spec, Job()), "arm"), (Shuffler(study), "y")):
        made = study.with_rows(*maker.make(np.random.default_rng(1), Job()), Job())
        order = np.argsort(made.sample.rows)
        columns = trial | {"y": made.sample.outcome[order], "arm": np.array(["A", "B"])[made.group.values[order]]}
        assert (columns[kept] == trial[kept]).all()
        counts = parse_spec({"outcome": "y", "group": "arm", **roles})
        expected = run_analysis(dataset_from(columns), counts, Job()).values
        found = {key: p_value(key, made, spec, Job()) for key in UNCLUSTERED}
        assert found["headline"] == pytest.approx(expected["headline"]["p"])
        assert found["aic"] == found[expected["recommended"]]
        for key, model in expected["models"].items():
            assert found[key] == pytest.approx(model["effect"]["p"], rel=1e-4)


@pytest.mark.parametrize(
    ("keys", "outcome"),
    [
        ({"predictors": ["age", "site", "arm:age"], "exposure": "days"}, lambda y: y),
        ({"group": "site", "predictors": ["age"]}, lambda y: y % 3),
        ({"predictors": ["site", "arm:site"]}, lambda y: y > 12),
        ({}, lambda y: y * 1000.5),
    ],
)
def test_batched_regressions_agree_with_the_general_engine(trial, keys, outcome):
    spec, random = spec_of(**keys), np.random.default_rng(3)
    study = study_of(dataset_from(trial | {"y": outcome(trial["y"]) * 1.0}), spec, Job())
    made = [maker.make(random, Job()) for maker in (ModelDrawer(study, spec, Job()), Shuffler(study)) for _ in range(8)]
    with np.errstate(all="ignore"):
        batch = BatchedTests(study, *map(np.array, zip(*made, strict=True)), Job())
        assert np.isfinite(batch.p("nb")).any()
        found = p_values(study, made, BATCHED_METHODS, spec, Job())
    singles = [study.with_rows(*each, Job()) for each in made]
    expected = [[p_value(key, single, spec, Job()) for single in singles] for key in BATCHED_METHODS]
    np.testing.assert_allclose(found, expected, rtol=1e-3, atol=1e-12)


def test_a_two_group_analysis_keeps_its_pair(trial):
    pair = parse_spec({"kind": "two_groups", "outcome": "y", "group": "site", "compared": {"site": "z"}})
    spec = parse_spec(on_my_data(pair, "Pair").spec).changed({"replicates": 5})
    values = run_analysis(dataset_from(trial), spec, Job()).values
    assert values["n"] == (trial["site"] != "y").sum()
    assert "wilcoxon" in [each["method"] for each in values["rates"]]


@pytest.fixture(scope="module")
def clinics():
    random, clinic = np.random.default_rng(12), np.repeat(np.arange(40), 6)
    counts = random.poisson(np.exp(1 + random.normal(0, 0.8, 40))[clinic])
    return dataset_from({"y": counts, "clinic": clinic, "arm": clinic % 2, "visit": np.arange(240) % 3})


@pytest.mark.parametrize(("group", "unit"), [("arm", "clusters"), ("visit", "within_clusters")])
def test_labels_are_shuffled_as_they_could_have_fallen(clinics, group, unit):
    study = study_of(clinics, spec_of(group=group, subject="clinic"), Job())
    shuffler = Shuffler(study)
    made = study.with_rows(*shuffler.make(np.random.default_rng(2), Job()), Job())
    assert shuffler.unit == unit
    assert (made.group.values != study.group.values).any()
    before, after = (
        sorted(sorted(each.group.values[each.sample.clusters == k]) for k in range(40)) for each in (study, made)
    )
    assert before == after


def test_the_fitted_truth_keeps_the_likeness_within_clusters(clinics):
    spec = spec_of(subject="clinic", truths=["fitted"], methods=["headline", "welch"], replicates=200)
    values = run_analysis(clinics, spec, Job()).values
    headline, welch = values["rates"]
    assert values["truths"]["fitted"]["correlation"] > 0.5
    assert headline["ci_low"] < 0.05 and welch["rate"] > 0.2


def test_a_repeated_analysis_is_tested_with_its_own_visits_and_models(clinics):
    roles = {"outcome": "y", "group": "arm", "subject": "clinic", "time": "visit", "shared_visits": True}
    repeated = parse_spec({"kind": "repeated", "models": ["gee_poisson", "mixed_poisson", "mixed_nb"], **roles})
    expected = run_analysis(clinics, repeated, Job()).values
    spec = parse_spec(on_my_data(repeated, "Visits").spec)
    study = study_of(clinics, spec, Job())
    same = study.with_rows(study.sample.outcome, study.group.values, Job())
    for key in spec.methods:
        effect = expected["headline"] if key == "headline" else expected["models"][key]["effect"]
        assert p_value(key, same, spec, Job()) == pytest.approx(effect["p"], rel=1e-4)
    rates = run_analysis(clinics, spec.changed({"replicates": 2}), Job()).values["rates"]
    assert [each["failed"] for each in rates] == [0] * 8


def test_weights_stand_for_people_and_workers_change_nothing(trial):
    spec, data = spec_of(weights="people", group="site", replicates=25, level=0.5), dataset_from(trial)
    expanded = data.take(np.repeat(np.arange(len(data)), trial["people"]))
    weighted = run(data, spec, Job(), workers=1).values
    assert weighted == run(expanded, spec.changed({"weights": None}), Job(), workers=3).values
    assert weighted["n"] == len(expanded)


def test_sparse_and_fractional_counts_run_and_failures_are_shown():
    arms = np.repeat(["A", "B"], 10)
    for outcome in (np.eye(20)[[12, 15]].sum(axis=0), np.arange(20) % 7 / 3):
        spec = spec_of(replicates=12, methods=UNCLUSTERED)
        values = run_analysis(dataset_from({"y": outcome, "arm": arms}), spec, Job()).values
        assert all(each["replicates"] == 12 for each in values["rates"])
        assert "failed_replicates" in [notice["code"] for notice in values["notices"]]


def test_renames_follow_and_changed_data_outdate_the_results(trial):
    spec, data = spec_of(predictors=["age"], replicates=2), dataset_from(trial)
    kept = run_and_keep(data, spec, Job())
    assert recall(data, spec, kept, Job()) is not None
    assert recall(data.take(np.arange(200)), spec, kept, Job()) is None
    steps = [
        parse_step({"step": "rename_column", "column": name, "name": name.upper()}) for name in ("y", "arm", "age")
    ]
    followed = (
        add_steps(Project.from_dataset(data, "Trial").with_analysis(Analysis(spec)), steps, Job()).analyses[0].spec
    )
    assert (followed.outcome, followed.group, followed.predictors) == ("Y", "ARM", ("AGE",))
