import numpy as np
import pytest
import statsmodels.api as sm

from engine.analyses.counts.analysis import analyse
from engine.analyses.power import pages
from engine.analyses.power.plan import plan_of
from engine.analyses.power.spec import RATE_METHODS
from engine.analyses.registry import parse_spec, run_analysis
from engine.analyses.simulation.table_tests import p_values
from engine.data.construct import dataset_from
from engine.jobs import Job
from engine.messages import UserError

CONTROL = {"mean": 1.2, "alpha": 0.4}


def spec_of(**keys):
    return parse_spec({"kind": "power", "replicates": 1000, "methods": [], "control": CONTROL, **keys})


def planned(**keys):
    return run_analysis(None, spec_of(**keys), Job()).values


def z_scores(counts, times, margin=1):
    """Of the log ratio of rates, with sandwich errors. Arrays are (2, studies, units)."""
    rates = counts.sum(axis=2, keepdims=True) / times.sum(axis=2, keepdims=True)
    variances = ((counts - rates * times) ** 2).sum(axis=2) / counts.sum(axis=2) ** 2
    return np.log(rates[1, :, 0] / rates[0, :, 0] / margin) / np.sqrt(variances.sum(axis=0))


def drawn(random, ratio, times):
    return random.poisson(random.gamma(2.5, 0.4, times.shape) * 1.2 * times * np.reshape([1, ratio], (2, 1, 1)))


def test_dropouts_count_for_the_time_that_they_stay():
    values = planned(ratio=0.7, dropout=0.3, shortest_follow_up=0.5)
    n, random = values["size"]["enrolled"][0], np.random.default_rng(1)
    times = random.uniform(0.5, 1, (2, 3000, n))
    times *= np.where(random.random(times.shape) < 0.3, random.random(times.shape), 1)
    assert np.mean(z_scores(drawn(random, 0.7, times), times) < -1.96) == pytest.approx(0.8, abs=0.03)
    assert values["mean_follow_up"] == pytest.approx(0.75 * 0.85)
    assert values["size"]["analysed"] == values["size"]["enrolled"]
    assert values["protocol"].count("power") == 1


def test_a_margin_is_tested_on_one_side():
    values = planned(ratio=1, margin=1.4)
    times = np.ones((2, 3000, values["size"]["enrolled"][0]))
    z = z_scores(drawn(np.random.default_rng(2), 1, times), times, 1.4)
    assert np.mean(z < -1.96) == pytest.approx(0.8, abs=0.03)
    null = next(entry for entry in values["by_effect"] if entry["effect"] == 0)
    assert null["overall_ratio"] == pytest.approx(1.4) and null["ci_low"] < 0.025 < null["ci_high"]
    assert "non-inferiority at a margin of 1.4" in values["protocol"]
    assert "one-sided significance level of 2.5%" in values["protocol"]


def test_clusters_cost_their_design_effect():
    alone, values = plan_of(None, spec_of(), Job()).formula, planned(cluster_size=11, icc=0.1)
    assert values["size"]["enrolled"] == [11 * count for count in values["size"]["clusters"]]
    assert values["formula"]["enrolled"][0] == 11 * np.ceil(alone * (1 + 10 * 0.1) / 11)
    assert 1 <= values["size"]["total"] / values["formula"]["total"] < 1.15


@pytest.mark.parametrize(("figure", "kind"), [(0.8, "k"), (1.25, "theta")])
def test_a_published_dispersion_replaces_the_spread(figure, kind):
    control = plan_of(None, spec_of(dispersion=figure, dispersion_is=kind, follow_up=2), Job()).control
    assert control.count_variance == pytest.approx(2.4 + 0.8 * 2.4**2)


def test_the_batched_tests_are_those_of_an_analysis():
    random = np.random.default_rng(3)
    tables = plan_of(None, spec_of(dropout=0.4), Job()).scenario(60).draw(2, random)
    found = dict(zip(RATE_METHODS, p_values(tables, RATE_METHODS, 0.05, random, Job())[:, 1], strict=True))
    group, column = np.repeat(np.nonzero(tables.counts[1]), tables.counts[1][tables.counts[1] > 0].astype(int), axis=1)
    y, time = tables.values[1, column], tables.by_column(tables.times)[group, column]
    keys = {"outcome": "y", "group": "arm", "exposure": "time", "models": ["poisson", "poisson_robust"]}
    analysis = analyse(dataset_from({"y": y, "arm": group, "time": time}), parse_spec(keys), Job())
    assert found["headline"] == pytest.approx(analysis.headline.overall_p, rel=1e-4)
    for key, fitted in analysis.fitted.items():
        assert found[key] == pytest.approx(fitted.comparison.effects[0].log_ratio.p, rel=1e-4)
    nb = sm.NegativeBinomial(y, sm.add_constant(group), exposure=time).fit(disp=0, method="newton")
    assert found["nb"] == pytest.approx(nb.pvalues[1], rel=1e-4)


def test_a_run_that_left_dropouts_out_is_still_shown_so():
    kept = planned(dropout=0.2, dropouts_give="nothing")
    assert pages.present(None, spec_of(dropout=0.2), kept, Job()).values["protocol"] == kept["protocol"]


@pytest.mark.parametrize(
    ("keys", "code"),
    [
        ({"margin": 1.2, "ratio": 1.3}, "bad_ratio"),
        ({"margin": 1}, "bad_margin"),
        ({"margin": 1.2, "method": "wilcoxon"}, "bad_method"),
        ({"shortest_follow_up": 2}, "bad_shortest_follow_up"),
        ({"cluster_size": 10, "icc": 1}, "bad_icc"),
    ],
)
def test_impossible_designs_are_refused(keys, code):
    with pytest.raises(UserError) as refusal:
        planned(**keys)
    assert refusal.value.code == code
