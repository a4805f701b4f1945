import json
import tracemalloc

import pytest
from scipy import stats

from engine.analyses.registry import parse_spec, run_analysis
from engine.analyses.simulation.horton import HORTON
from engine.analyses.simulation.run import run
from engine.batch import run_file
from engine.jobs import CancelledError, Job
from engine.messages import UserError
from engine.project import Analysis, Project
from engine.project.archive import save_project
from engine.project.stored_runs import preview, recall, run_and_keep

# Percent rejected in 100,000 replicates of Horton's design, from a separate program that was checked against R.
METHODS = ("poisson", "poisson_robust", "nb", "zip_sandwich", "zip", "zinb", "welch", "wilcoxon")
REPRODUCED = (
    (5.1, 5.3, 4.7, 5.3, 5.0, 4.7, 5.1, 5.0),
    (22.8, 5.3, 5.3, 5.3, 20.9, 5.5, 5.0, 4.9),
    (48.6, 5.6, 5.3, 5.8, 44.5, 5.8, 5.0, 4.9),
    (59.9, 5.9, 5.3, 6.1, 55.6, 6.1, 4.7, 4.9),
    (16.5, 5.0, 2.5, 5.2, 5.0, 4.6, 5.0, 4.9),
)


def spec_of(**keys):
    return parse_spec({"kind": "simulation", **keys})


def rates(**keys):
    return {each["method"]: each for each in run_analysis(None, spec_of(**keys), Job()).values["rates"]}


def test_hortons_rates_are_reproduced():
    replicates = 10_000
    found = run(None, HORTON.changed({"methods": METHODS, "replicates": replicates}), Job()).values["rates"]
    assert len(found) == 40
    for each in found:
        expected = REPRODUCED[each["truth"]][METHODS.index(each["method"])] / 100
        allowance = 4 * (expected * (1 - expected) * (1 / replicates + 1 / 100_000)) ** 0.5
        assert each["rate"] == pytest.approx(expected, abs=allowance), each
        assert each["failed"] == 0
        assert (each["published"] is not None) == (each["method"] in HORTON.methods)


def test_results_follow_from_the_seed_alone():
    spec = spec_of(n_per_group=[10, 30], replicates=600, methods=["permutation", "nb"])
    once = run(None, spec, Job(), workers=1).values
    assert run(None, spec, Job(), workers=3).values == once
    assert run(None, spec.changed({"methods": ["nb"]}), Job()).values["rates"] == once["rates"][1::2]
    assert run(None, spec.changed({"seed": 1}), Job()).values != once


def test_memory_does_not_grow_with_replicates():
    peaks = []
    for replicates in (10_000, 60_000):
        tracemalloc.start()
        run(None, spec_of(truths=[{"mean": 2}], replicates=replicates, methods=["poisson"]), Job(), workers=1)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.2 * peaks[0]


def test_groups_with_equal_means_but_different_spread():
    truth = {"mean": 5, "variance": 13.3, "second": {"mean": 5, "variance": 70}}
    found = rates(truths=[truth], methods=["headline", "wilcoxon", "aic"])
    assert [each["rate"] for each in found.values()] == pytest.approx([0.058, 0.95, 0.094], abs=0.02)
    assert found["wilcoxon"]["false_positives"] == "too_many"
    assert found["wilcoxon"]["without_effect"] is None


def test_power_comes_with_the_rate_without_the_effect():
    found = rates(ratio=0.7, methods=["headline", "poisson"])
    assert found["headline"]["rate"] == pytest.approx(0.50, abs=0.04)
    assert found["poisson"]["without_effect"]["rate"] == pytest.approx(0.486, abs=0.04)
    assert [each["false_positives"] for each in found.values()] == ["holds", "too_many"]


def test_failures_are_counted_and_stay_in_the_total():
    spec = spec_of(truths=[{"mean": 0.1}], n_per_group=[10], methods=["nb"], replicates=2000)
    values = run_analysis(None, spec, Job()).values
    (nb,) = values["rates"]
    assert nb["failed"] / 2000 == pytest.approx(1 - (1 - stats.poisson.pmf(0, 1)) ** 2, abs=0.04)
    assert nb["replicates"] == 2000
    interval = stats.binomtest(nb["rejected"], 2000).proportion_ci(0.99)
    assert (nb["ci_low"], nb["ci_high"]) == pytest.approx(interval)
    assert [notice["code"] for notice in values["notices"]] == ["failed_replicates"]


@pytest.mark.parametrize(
    "truth",
    [{"mean": 0.001}, {"mean": 100_000}, {"mean": 100_000, "alpha": 1000}, {"mean": 3, "zero_share": 0.999}],
)
def test_every_method_copes_at_the_limits(truth):
    found = rates(truths=[truth], n_per_group=[2, 40], replicates=20, allocation=0.1)
    assert all(0 <= each["ci_low"] <= each["rate"] <= each["ci_high"] <= 1 for each in found.values())


@pytest.mark.parametrize(
    ("keys", "field"),
    [
        ({"truths": [{"mean": 5, "variance": 4}]}, "truths"),
        ({"truths": [{"mean": 5, "alpha": -1}]}, "truths"),
        ({"truths": [{"mean": 5, "zero_share": 20}]}, "truths"),
        ({"truths": [{"mean": 5, "second": {"mean": 0}}]}, "truths"),
        ({"truths": []}, "truths"),
        ({"n_per_group": [50, 1]}, "n_per_group"),
        ({"n_per_group": [10**400]}, "n_per_group"),
        ({"replicates": 10**9}, "replicates"),
        ({"replicates": 10**6, "n_per_group": list(range(5, 16)), "truths": [{"mean": 1}] * 2}, "replicates"),
        ({"level": 5}, "level"),
        ({"ratio": 0}, "ratio"),
        ({"methods": ["anova"]}, "methods"),
        ({"methods": ["permutation"], "n_per_group": [50_000]}, "methods"),
    ],
)
def test_bad_input_is_named_at_its_field(keys, field):
    assert list(spec_of(**keys).problems()) == [field]
    with pytest.raises(UserError) as refusal:
        run_analysis(None, spec_of(**keys), Job())
    assert refusal.value.code == f"bad_{field}"


def test_rates_fill_in_and_a_run_can_be_cancelled():
    seen = []
    job = Job(on_partial=lambda result: (seen.append(result), job.cancel()))
    with pytest.raises(CancelledError):
        run(None, HORTON.changed({"replicates": 1_000_000}), job)
    assert 0 < seen[0].values["rates"][0]["replicates"] < 1_000_000


def test_kept_results_are_recalled_only_while_current():
    spec = spec_of(replicates=50, methods=["nb"])
    kept = json.loads(json.dumps(run_and_keep(None, spec, Job())))
    assert recall(None, spec, kept, Job()).answer == run_analysis(None, spec, Job()).answer
    assert recall(None, spec.changed({"level": 0.01}), kept, Job()) is None
    kept["values"]["rates"][0]["rejected"] += 1
    assert recall(None, spec, kept, Job()) is None
    assert not preview(None, spec, Job()).values


def test_the_command_line_needs_no_data_and_reuses_a_projects_results(tmp_path, monkeypatch):
    keys = {
        "truths": [{"mean": 5, "alpha": 1.4}],
        "n_per_group": [20],
        "replicates": 100,
        "methods": ["zip"],
        "seed": 3,
    }
    (tmp_path / "lab.json").write_text(json.dumps({"kind": "simulation", **keys}))
    run_file(tmp_path / "lab.json", tmp_path, ["xlsx"])
    written = json.loads((tmp_path / "results.json").read_text())["rates"]
    assert written[0].keys() >= {"truth", "n_per_group", "method", "rate", "ci_low", "ci_high", "failed"}

    analysis = Analysis(spec_of(**keys), results=run_and_keep(None, spec_of(**keys), Job()))
    save_project(Project(analyses=(analysis,)), tmp_path / "lab.countwise", Job())
    monkeypatch.setattr("engine.analyses.simulation.run.run", None)
    run_file(tmp_path / "lab.countwise", tmp_path, [])
    assert json.loads((tmp_path / "results.json").read_text())["analyses"][0]["rates"] == written
