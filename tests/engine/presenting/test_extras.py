import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats

from engine.messages import UserError
from tests.notices import codes


def poisson_with_hc3(formula, table):
    """statsmodels has HC3 for least squares only, so Poisson's last reweighted step is refitted as that."""
    mean = smf.poisson(formula, table, exposure=table.days).fit(disp=False).predict()
    working = table.assign(y=np.log(mean / table.days) + (table.y - mean) / mean)
    return smf.wls(formula, working, weights=mean).fit(cov_type="HC3", use_t=True)


def test_baseline_describes_everyone_and_counts_the_missing(results, trial):
    trial["y"] = np.where(np.arange(400) < 30, np.nan, trial["y"])
    trial["age"][40:44] = np.nan
    found, table = (
        results(trial, group="arm", baseline_variables=["age", "site"], models=["poisson"]),
        pd.DataFrame(trial),
    )
    age, east = found["baseline"][:2]
    ages, shares = table.groupby("arm").age, (table.site == "east").groupby(table.arm).mean()
    assert age["mean"] == pytest.approx(ages.mean().tolist()) and age["sd"] == pytest.approx(ages.std().tolist())
    assert age["standardised_difference"] == pytest.approx([ages.mean().diff().B / np.sqrt(ages.var().mean())])
    assert east["standardised_difference"] == pytest.approx([shares.diff().B / np.sqrt((shares * (1 - shares)).mean())])
    assert sum(age["missing"]) == 4 and found["n"] == 370
    assert [each["missing"] for each in found["numbers"]] == table.y.isna().groupby(table.arm).sum().tolist()


def test_weights_and_repeated_rows_describe_the_same_people(results, trial):
    keys = {"group": "arm", "predictors": ["age", "site"], "screen": True, "models": ["poisson"], "subgroup": "age"}
    copies = 1 + np.arange(400) % 3
    longer = {name: np.repeat(values, copies) for name, values in {**trial, "person": np.arange(400)}.items()}

    def figures(values):
        first = values["screen"][0]["steps"][0]
        return [*values["baseline"][0]["sd"], *values["baseline"][1]["mean"], *(test["p"] for test in first)]

    weighted, expanded = results({**trial, "w": copies}, weights="w", **keys), results(longer, **keys)
    assert figures(weighted) == pytest.approx(figures(expanded))
    assert weighted["subgroups"]["interaction"] == pytest.approx(expanded["subgroups"]["interaction"])
    assert figures(results(longer, subject="person", **keys)) == pytest.approx(figures(results(trial, **keys)))


def test_the_crude_effect_uses_the_same_rows_and_exposure(results, trial):
    trial["age"][:25] = np.nan
    found = results(trial, group="arm", predictors=["age"], exposure="days", models=["poisson"])
    crude = poisson_with_hc3("y ~ arm", pd.DataFrame(trial).dropna())
    assert found["crude"]["ratio"] == pytest.approx(np.exp(crude.params.iloc[1]))
    assert found["crude"]["ratio_se_log"] == pytest.approx(crude.bse.iloc[1])


@pytest.mark.parametrize("predictors", [["age"], ["age", "site"], ["age", "arm:site"]])
def test_subgroups_match_a_model_with_the_interaction(results, trial, predictors):
    keys = {"group": "arm", "exposure": "days", "subgroup": "site", "models": ["poisson"]}
    found, table = results(trial, predictors=predictors, **keys)["subgroups"], pd.DataFrame(trial)
    within = poisson_with_hc3("y ~ site + site:arm + age", table)
    for each in found["levels"]:
        term = f"site[{each['subgroup']}]:arm[T.B]"
        assert [np.log(each["ratio"]), each["ratio_se_log"]] == pytest.approx(
            [within.params[term], within.bse[term]], rel=1e-5
        )
    tests = poisson_with_hc3("y ~ site * arm + age", table).wald_test_terms(scalar=True).table
    assert found["interaction"]["statistic"] == pytest.approx(2 * tests.statistic["site:arm"], rel=1e-5)


def test_a_subgroup_without_events_is_left_out_of_the_test(results, trial):
    trial["y"][(trial["site"] == "east") & (trial["arm"] == "B")] = 0
    keys = {"predictors": ["site"], "reference": {"site": "east"}, "models": ["poisson"]}
    found = results(trial, group="arm", subgroup="site", **keys)["subgroups"]
    assert [each["p"] is None for each in found["levels"]] == [True, False, False] and found["interaction"]["df"] == 1


def test_a_subgroup_that_cannot_be_used_leaves_the_answer(results, trial):
    found = results({**trial, "same": np.ones(400)}, group="arm", subgroup="same", models=["poisson"])
    assert "bad_subgroup" in codes(found) and found["headline"]["p"]
    assert "needs_group" in codes(results(trial, subgroup="site", models=["poisson"]))
    with pytest.raises(UserError):
        results(trial, group="arm", subgroup="absent")


def test_the_screen_shows_every_step_and_keeps_what_is_unbalanced(results, trial):
    trial["age"] = trial["age"] + 6 * (trial["arm"] == "B")
    names = ["age", "site", "days"]
    (screen,) = results(trial, group="arm", baseline_variables=names, screen=True, models=["poisson"])["screen"]
    table = pd.DataFrame(trial).assign(treated=(trial["arm"] == "B") * 1)

    def fit(some):
        return smf.logit(" + ".join(["treated ~ 1", *some]), table).fit(disp=False)

    for step in screen["steps"]:
        assert {test["variable"] for test in step} == set(names)
        for test in step:
            larger, smaller = fit(names), fit([name for name in names if name != test["variable"]])
            p = stats.chi2.sf(2 * (larger.llf - smaller.llf), larger.df_model - smaller.df_model)
            assert test["p"] == pytest.approx(p, rel=1e-5)
        names.remove(step[0]["variable"])
    assert [step[0]["p"] < 0.1 for step in screen["steps"]] == [False, True] and "age" in screen["kept"]


def test_the_screen_keeps_a_variable_that_separates_the_groups(results, trial):
    columns = {**trial, "score": trial["age"] + 100 * (trial["arm"] == "B")}
    found = results(columns, group="arm", baseline_variables=["score", "site"], screen=True, models=["poisson"])
    assert found["screen"][0]["kept"] == ["score"]


def test_the_protocols_model_is_fitted_and_judged(results, trial):
    found = results(trial, group="arm", protocol_model="zinb", models=["poisson"])
    assert found["protocol"]["p"] == found["models"]["zinb"]["effect"]["p"] != found["headline"]["p"]
    assert "protocol_unsafe" not in codes(found)
    assert "protocol_unsafe" in codes(results(trial, group="arm", protocol_model="poisson", models=["poisson"]))
    failed = results({**trial, "y": trial["y"] / 3}, group="arm", protocol_model="hurdle_nb", models=["poisson"])
    assert failed["protocol"]["status"] == "failed" and "protocol_failed" in codes(failed)


def test_small_unadjusted_groups_get_the_permutation_p(results, trial):
    small = {name: values[:40] for name, values in trial.items()}
    every_way = results(small, kind="two_groups", group="arm")["comparisons"]
    assert results(small, group="arm", models=["poisson"])["permutation"]["p"] == every_way["permutation"]["p"]
    assert "permutation" not in results(small, group="arm", predictors=["age"], models=["poisson"])
    assert "permutation" not in results(trial, group="arm", models=["poisson"])


def test_repeated_visits_have_the_same_extras(results, trial):
    person = {name: np.repeat(trial[name][:200], 2) for name in ("arm", "age", "site")}
    columns = {**person, "y": trial["y"], "id": np.arange(400) // 2, "visit": np.arange(400) % 2}
    keys = {"group": "arm", "predictors": ["age"], "subject": "id", "subgroup": "site", "screen": True}
    found = results(
        columns, kind="repeated", time="visit", models=["gee_poisson"], protocol_model="mixed_poisson", **keys
    )
    assert found["protocol"]["p"] == found["models"]["mixed_poisson"]["effect"]["p"]
    assert sum(found["baseline"][0]["n"]) == found["screen"][0]["n"] == 200
    found = results(columns, kind="repeated", time="visit", models=["gee_poisson"], **keys)
    keys |= {"predictors": ["age", "visit", "arm:visit"], "models": ["poisson"]}
    assert found["subgroups"]["interaction"] == pytest.approx(results(columns, **keys)["subgroups"]["interaction"])
