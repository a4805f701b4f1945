import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats

from engine.analyses.two_groups.methods import METHODS
from engine.messages import OpenAnalysis, UserError
from engine.modelling.describing import heaps_in
from tests.notices import codes


@pytest.fixture
def compare(results):
    return lambda columns, **keys: results(columns, **{"kind": "two_groups", "group": "arm", **keys})


def arms(first, second):
    return {"y": np.concatenate([first, second]), "arm": np.repeat(["A", "B"], [len(first), len(second)])}


def p_values(values):
    return {key: each["p"] for key, each in values["comparisons"].items()}


def test_summaries_and_tests_match_other_software(compare, results, trial):
    trial["y"] = np.where(np.arange(400) < 7, np.nan, trial["y"])
    found, table = compare(trial), pd.DataFrame(trial)
    first, second = (table.y[table.arm == level] for level in "AB")
    for group, y in zip(found["groups"], (first, second), strict=True):
        expected = [y.count(), y.isna().sum(), y.sum(), y.mean(), y.var(), *y.quantile([0.25, 0.5, 0.75])]
        keys = ["n", "missing", "events", "mean", "variance", "lower_quartile", "median", "upper_quartile"]
        assert [group[key] for key in keys] == pytest.approx(expected)
        assert (group["maximum"], group["row_level"]) == (None, {"maximum": y.max()})
        assert group["zero_share"] == pytest.approx((y.dropna() == 0).mean())
    p, table = p_values(found), table.dropna()
    assert p["poisson"] == pytest.approx(smf.poisson("y ~ arm", table).fit(disp=False).pvalues.iloc[1], rel=1e-4)
    assert p["nb"] == pytest.approx(smf.negativebinomial("y ~ arm", table).fit(disp=False).pvalues.iloc[1], rel=0.01)
    assert p["linear"] == pytest.approx(smf.ols("y ~ arm", table).fit().pvalues.iloc[1])
    assert p["wilcoxon"] == pytest.approx(stats.mannwhitneyu(first.dropna(), second.dropna()).pvalue)
    by_group, shared = results(trial, group="arm"), results(trial, group="arm", zero_predictors=[])
    assert found["headline"] == pytest.approx(by_group["headline"])
    for key in ("zip", "zinb"):
        assert p[f"{key}_by_group"] == pytest.approx(by_group["models"][key]["effect"]["p"], rel=1e-4)
        assert p[key] == pytest.approx(shared["models"][key]["coefficients"][1]["p"], rel=1e-4)


@pytest.mark.parametrize("keys", [{}, {"exposure": "days"}, {"subject": "person"}, {"predictors": ["age"]}])
def test_weights_equal_the_expanded_table(compare, trial, keys):
    some = {name: values[:70] for name, values in trial.items()}
    some["person"] = np.char.add(some["arm"], some["clinic"].astype(str))
    copies = np.arange(70) % 4
    weighted = compare({**some, "w": copies}, weights="w", **keys)
    expanded = compare({name: np.repeat(values, copies) for name, values in some.items()}, **keys)
    assert None not in p_values(weighted).values()
    assert p_values(weighted) == pytest.approx(p_values(expanded), rel=1e-4)
    for one, other in zip(weighted["groups"], expanded["groups"], strict=True):
        assert one.pop("row_level") == other.pop("row_level") and one == pytest.approx(other)


def test_the_unit_of_exposure_and_the_reference_change_no_p(compare, trial):
    some = {name: values[:120] for name, values in trial.items()}
    days = compare(some, exposure="days")
    years = compare({**some, "days": some["days"] / 365.25}, exposure="days", reference={"arm": "B"})
    assert p_values(years) == pytest.approx(p_values(days), rel=1e-4)
    rates = [(some["y"] / some["days"])[some["arm"] == level] for level in "AB"]
    assert p_values(days)["welch"] == pytest.approx(stats.ttest_ind(*rates, equal_var=False).pvalue)
    assert p_values(days)["wilcoxon"] == pytest.approx(stats.mannwhitneyu(*rates).pvalue)


def test_longer_watching_is_not_a_difference(compare):
    days = np.repeat([10, 40], 80)
    columns = {**arms(*np.split(np.random.default_rng(2).poisson(0.2 * days), 2)), "days": days}
    assert max(p_values(compare(columns)).values()) < 0.001
    assert min(p_values(compare(columns, exposure="days")).values()) > 0.05


def test_repeating_each_person_adds_no_evidence(compare, trial):
    once = {"y": trial["y"][:60], "arm": trial["arm"][:60], "person": np.arange(60)}
    thrice = compare({name: np.tile(values, 3) for name, values in once.items()}, subject="person")
    for key in ("poisson_robust", "welch", "wilcoxon", "linear"):
        assert p_values(thrice)[key] == pytest.approx(p_values(compare(once))[key])
    assert p_values(thrice)["permutation"] == pytest.approx(p_values(compare(once))["permutation"], abs=0.015)


def test_clusters_in_both_groups_withhold_the_tests_that_need_separate_groups(compare, trial):
    found = p_values(compare(trial, subject="clinic"))
    assert {key for key, p in found.items() if p is None} == {key for key, each in METHODS.items() if not each.model}


def test_predictors_adjust_the_models_and_the_rest_say_that_they_are_not(compare, results, trial):
    found = compare(trial, predictors=["age"], models=["nb"])
    assert found["headline"] == results(trial, group="arm", predictors=["age"])["headline"]
    assert found["comparisons"]["welch"]["trust_code"] == "unadjusted"
    assert "setting_unused" in codes(found) and "permutation" not in found


def test_a_group_without_events_has_no_wald_test(compare):
    found = compare(arms(np.zeros(10), [1, 0, 2, 3, 1, 0, 2, 4, 1, 2]))
    assert all(found["comparisons"][key]["p"] is None for key, each in METHODS.items() if each.model)
    assert found["permutation"]["exact"] and found["permutation"]["p"] == pytest.approx(2 * 45 / 125_970)
    assert "group_all_zero" in codes(found)


def test_verdicts_follow_the_data(compare):
    random = np.random.default_rng(3)
    plain = compare(arms(*random.poisson(5, (2, 400))))
    assert plain["comparisons"]["poisson"]["trust"] == "yes" and "permutation" not in plain
    wide = random.negative_binomial(0.4, 0.07, 150)
    found = compare(arms(wide, np.rint(wide * 1.25)))
    assert {"poisson_alone"} <= codes(found)
    assert [found["comparisons"][key]["trust"] for key in ("poisson", "zip", "permutation")] == ["no", "no", "yes"]
    abstainers = compare(arms(*random.poisson(6, (2, 200)) * (random.random((2, 200)) > [[0.1], [0.5]])))
    assert abstainers["comparisons"]["zip"]["trust_code"] == "inflation_differs"
    assert abstainers["comparisons"]["zip_by_group"]["trust"] == "yes"


@pytest.mark.parametrize(("variance", "published"), [(5.001, 0.053), (13.3, 0.225), (40, 0.467), (70, 0.584)])
def test_poissons_false_alarm_rate_is_that_of_hortons_simulation(compare, variance, published):
    counts = np.arange(400)
    people = np.rint(1e6 * stats.nbinom.pmf(counts, 25 / (variance - 5), 5 / variance))
    found = compare({**arms(counts, counts), "w": np.tile(people, 2)}, weights="w")["comparisons"]
    assert abs(found["poisson"]["false_alarm_rate"] - published) < 3 * np.sqrt(published * (1 - published) / 2500)
    assert found["nb"]["trust"] == "yes"


def test_fractions_work_in_every_method(compare, trial):
    found = compare({**trial, "y": trial["y"] * 7 / 30})
    assert None not in p_values(found).values() and "non_integer" in codes(found)
    for key in ("poisson_robust", "welch", "wilcoxon"):
        assert p_values(found)[key] == pytest.approx(p_values(compare(trial))[key])


def test_a_pair_is_picked_from_more_groups(compare, trial):
    with pytest.raises(UserError) as refused:
        compare(trial, group="site")
    assert refused.value.code == "many_groups" and isinstance(refused.value.notice.actions[-1], OpenAnalysis)
    found = compare(trial, group="site", compared={"site": "west"}, subgroup="arm")
    alone = compare(
        {name: each[trial["site"] != "north"] for name, each in trial.items()}, group="site", subgroup="arm"
    )
    assert found == alone


@pytest.mark.parametrize(
    ("columns", "keys", "code"),
    [
        ({"y": [1, 2, 3], "arm": ["A"] * 3}, {}, "one_group"),
        (arms([1, 2, 3], [np.nan] * 2), {}, "empty_group"),
        (arms([1, 2, 3], [4]), {}, "group_of_one"),
        (arms([1, 2, 3], [4, 5]), {"compared": {"arm": "C"}}, "unknown_level"),
        (arms([1, 2, 3], [4, 5]), {"protocol_model": "anova"}, "unknown_model"),
        (arms([1, 2, 3], [4, 5]), {"group": None}, "incomplete"),
    ],
)
def test_bad_input_gets_a_message(compare, columns, keys, code):
    with pytest.raises(UserError) as refused:
        compare(columns, **keys)
    assert refused.value.code == code


@pytest.mark.parametrize("key", ["poisson", "wilcoxon"])
def test_any_method_can_be_the_protocols(compare, trial, key):
    found = compare(trial, protocol_model=key)
    assert found["protocol"]["p"] == found["comparisons"][key]["p"]
    assert ("protocol_unsafe" in codes(found)) == (key == "poisson")


@pytest.mark.parametrize("base", [2, 5, 7, 10])
def test_heaps_are_found_where_people_round(base):
    random = np.random.default_rng(base)
    true = random.negative_binomial(2, 0.12, 900)
    assert heaps_in(np.where(random.random(900) < 0.45, base * np.rint(true / base), true), np.ones(900)) == [base]


def test_smooth_counts_have_no_heaps():
    random = np.random.default_rng(1)
    for mean in (0.5, 2, 4, 5, 7, 10, 40):
        for n in (60, 600, 60_000):
            for counts in (
                random.poisson(mean, n),
                random.geometric(1 / (1 + mean), n),
                random.binomial(2 * mean + 1, 0.6, n),
            ):
                assert not heaps_in(counts.astype(float), np.ones(n))
