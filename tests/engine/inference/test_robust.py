"""The robust errors of each model's own coefficients."""

import numpy as np
import pytest

from benchmarks.error_rates import coefficients
from engine.analyses.counts import analysis as counts
from engine.analyses.registry import parse_spec, run_analysis
from engine.analyses.repeated import analysis as repeated
from engine.data.construct import dataset_from
from engine.jobs import Job
from engine.modelling import fitted
from engine.report.tree import Section, Table, walk


def model_of(columns, key, **keys):
    spec = parse_spec({"outcome": "y", "group": "arm", "predictors": ["age"], "models": [key], **keys})
    *_, finished = (repeated if spec.kind == "repeated" else counts).stages(dataset_from(columns), spec, Job())
    return finished.fitted[key]


@pytest.mark.parametrize("key", ["nb", "zinb", "hurdle_nb", "mixed_poisson", "mixed_nb", "mixed_zip", "gee_poisson"])
def test_errors_are_those_of_refitting_without_each_cluster(trial, key):
    random = np.random.default_rng(1)
    trial["y"] = random.poisson(trial["y"] * random.gamma(4, 0.25, 25)[trial["clinic"]])
    trial["arm"] = np.where(trial["clinic"] % 2, "B", "A")
    keys = {"subject": "clinic", "kind": "repeated" if key.startswith(("mixed", "gee")) else "counts"}
    whole = model_of(trial, key, **keys).robust_coefficients(Job())
    refits = (
        model_of({name: values[trial["clinic"] != clinic] for name, values in trial.items()}, key, **keys)
        for clinic in range(25)
    )
    shifts = [[c.estimate.value - w.estimate.value for c, w in zip(m.coefficients, whole, strict=True)] for m in refits]
    assert [c.estimate.se for c in whole] == pytest.approx(np.linalg.norm(shifts, axis=0), rel=0.08)


def test_tables_are_robust_and_cost_nothing_until_shown(trial, monkeypatch):
    calls, real = [], fitted.robust_covariance
    monkeypatch.setattr(fitted, "robust_covariance", lambda fit, job: calls.append(fit) or real(fit, job))
    spec = parse_spec({"outcome": "y", "group": "arm", "models": ["poisson"], "seed": 1, "exposure": "days"})
    result = run_analysis(dataset_from(trial), spec, Job())
    page = Section("", "", tuple(page for page in result.pages if page.key == "models"))
    assert not calls
    tables = {node.key: node for node in walk(page, Job()) if isinstance(node, Table)}
    values = result.all_values(Job())
    assert len(calls) == 1
    robust, classical = values["robust_coefficients"]["poisson"][1], values["models"]["poisson"]["coefficients"][1]
    assert robust["se"] == pytest.approx(values["headline"]["ratio_se_log"]) and robust["se"] > 1.5 * classical["se"]
    assert tables["poisson_count"].rows[1].cells[2] == robust["ratio_ci_low"]
    assert tables["poisson_classical_count"].rows[1].cells[2] == classical["ratio_ci_low"]


def test_twelve_clusters_hold_the_level_with_robust_errors_only():
    robust, classical = (found[3].shares(1, 400)[0] for found in (coefficients.SCENARIOS, coefficients.CLASSICAL))
    assert robust < 0.07 and classical > 0.1
