import numpy as np
import pytest
from scipy import special, stats

from engine.analyses.power.curve import size_for
from engine.analyses.power.plan import plan_of
from engine.analyses.registry import parse_spec, run_analysis
from engine.analyses.simulation.rates import Rate
from engine.data.construct import dataset_from
from engine.jobs import Job
from engine.messages import UserError
from engine.report.tree import Table, walk


def spec_of(**keys):
    return parse_spec({"kind": "power", "replicates": 2000, "methods": [], **keys})


def plan(data=None, **keys):
    return run_analysis(data, spec_of(**keys), Job()).values


def test_the_size_agrees_with_the_formula_where_that_holds():
    values = plan(
        control={"mean": 1.4, "alpha": 0.7},
        ratio=0.8,
        follow_up=2,
        allocation=2,
        dropout=0.2,
        power=0.9,
        dropouts_give="nothing",
    )
    variance = (1 / 2.8 + 0.7) + (1 / 2.24 + 0.7) / 2
    controls = np.ceil((1.959964 + 1.281552) ** 2 * variance / np.log(0.8) ** 2)
    assert values["formula"]["enrolled"] == [np.ceil(controls / 0.8), np.ceil(2 * controls / 0.8)]
    size = values["size"]
    assert size["total"] == pytest.approx(values["formula"]["total"], rel=0.05)
    assert size["ci_low"] < size["total"] < size["ci_high"]
    assert size["analysed"][1] == 2 * size["analysed"][0]
    assert f"{size['total']:,}" in values["protocol"]


def test_a_trial_of_the_planned_size_has_the_planned_power():
    control = {"mean": 4, "alpha": 0.5, "zero_share": 0.2}
    n = plan(control=control, ratio=0.9, treated_zero_share=0.45, method="welch")["size"]["analysed"][0]
    random = np.random.default_rng(5)
    first, second = (
        random.negative_binomial(2, 2 / (2 + mean), (4000, n)) * (random.random((4000, n)) > zeros)
        for mean, zeros in ((4, 0.2), (3.6, 0.45))
    )
    assert (stats.ttest_ind(first, second, axis=1, equal_var=False).pvalue < 0.05).mean() == pytest.approx(
        0.8, abs=0.03
    )


def test_the_simulation_error_covers_the_true_size():
    random, sizes = np.random.default_rng(6), np.array([35, 55, 75, 90, 110, 130, 160])
    powers = special.ndtr((1.96 + 0.8416) * np.sqrt(sizes / 99.5) - 1.96)
    curves = (
        dict(zip(sizes.tolist(), (Rate(2000, k) for k in random.binomial(2000, powers)), strict=True))
        for _ in range(300)
    )
    found = [size_for(0.8, curve) for curve in curves]
    assert np.mean([each.low <= 100 <= each.high for each in found]) > 0.97
    assert max(each.high - each.low for each in found) < 10


def test_a_method_that_does_not_hold_its_level_is_marked():
    values = plan(method="poisson", methods=["nb"], replicates=1000)
    assert values["false_positives"] == {"poisson": "too_many", "nb": "holds"}
    assert [notice["code"] for notice in values["notices"]] == ["level_not_held"]


def test_the_curves_are_exported_as_figures():
    result = run_analysis(None, spec_of(replicates=500, methods=["nb"]), Job())
    tables = {node.key: node for node in walk(result.section("Plan")) if isinstance(node, Table)}
    for key in ("by_size", "by_effect"):
        assert [cell for row in tables[key].rows for cell in row.cells[1:]] == [
            each["rate"] for each in result.values[key]
        ]


def test_a_huge_effect_needs_the_smallest_study():
    assert plan(control={"mean": 500}, ratio=0.1, replicates=500)["size"]["total"] == 6


def test_a_pilot_gives_the_control_groups_rate_and_spread():
    random = np.random.default_rng(7)
    months, treated = random.uniform(1, 6, 6000), np.arange(6000) % 2
    counts = random.poisson(months * np.where(treated, 9, 2) * random.gamma(2, 0.5, 6000)) * (random.random(6000) > 0.3)
    data = dataset_from({"y": counts, "arm": np.where(treated, "A", "B"), "months": months})
    spec = spec_of(outcome="y", group="arm", reference={"arm": "B"}, exposure="months", follow_up=3)
    control = plan_of(data, spec, Job()).control
    assert (control.mean, control.dispersion, control.zero_share) == pytest.approx((6, 0.5, 0.3), rel=0.1)


@pytest.mark.parametrize(
    ("keys", "code"),
    [
        ({"ratio": 1}, "bad_ratio"),
        ({"ratio": 0.9999}, "power_out_of_reach"),
        ({"dropout": 1}, "bad_dropout"),
        ({"treated_zero_share": -0.1}, "bad_treated_zero_share"),
        ({"control": {"mean": 3, "variance": 2}}, "bad_control"),
        ({"power": 80}, "bad_power"),
        ({"follow_up": 100_000}, "bad_follow_up"),
        ({"outcome": "y"}, "no_data"),
    ],
)
def test_a_plan_that_cannot_work_says_why(keys, code):
    with pytest.raises(UserError) as refusal:
        plan(**keys)
    assert refusal.value.code == code
