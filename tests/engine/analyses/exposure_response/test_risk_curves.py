"""Risk curves, against statsmodels and known truths."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy.optimize import approx_fprime
from scipy.special import expit
from statsmodels.discrete.conditional_models import ConditionalLogit

from engine.analyses.exposure_response.spec import ExposureResponseSpec
from engine.analyses.registry import run_analysis
from engine.data.construct import dataset_from
from engine.jobs import Job
from engine.messages import UserError
from engine.project.renaming import following_column, following_levels
from tests.notices import codes


@pytest.fixture
def survey():
    random, n = np.random.default_rng(4), 900
    x, age, site = random.negative_binomial(1, 0.15, n), random.integers(20, 60, n), random.choice(["a", "b", "c"], n)
    y = random.random(n) < expit(-3 + 0.9 * np.log1p(x) + 0.03 * (age - 40) + 0.4 * (site == "b"))
    return pd.DataFrame({"y": y.astype(int), "x": x, "age": age, "site": site})


@pytest.fixture
def curves(results):
    return lambda table, **keys: results(dict(table), **{"kind": "exposure_response", "count": "x", **keys})


def point(model, x, key="p"):
    return model["curve"][key][model["curve"]["x"].index(x)]


def natural_spline(knots, logged=True):
    scale = np.log1p if logged else np.asarray
    low, *inner, high = scale(knots).tolist()
    x = "np.log1p(x)" if logged else "x"
    return f"cr({x}, knots={inner}, lower_bound={low}, upper_bound={high}, constraints='center')"


@pytest.mark.parametrize("key", ["raw", "categories", "log1p", "spline"])
@pytest.mark.parametrize("step", [False, True])
def test_fits_curves_and_contrasts_match_statsmodels(survey, curves, key, step):
    values = curves(survey, predictors=["age", "site"], cuts=[0, 2, 7], at=[12], versus=1, zero_step=step)
    model = values["models"][key]
    count = {"raw": "x", "log1p": "np.log1p(x)", "categories": "I(x >= 2) + I(x >= 7)"}.get(key)
    count = count or natural_spline(model["knots"]) + " + I(x > 0)" * step
    peer = smf.logit(f"y ~ {count} + age + site", survey).fit(disp=False)
    assert [model["loglik"], model["aic"]] == pytest.approx([peer.llf, peer.aic], abs=1e-6)

    for x in (1, 12):
        average = peer.get_prediction(survey.assign(x=x), which="mean", average=True)
        assert point(model, x) == pytest.approx(average.predicted, rel=1e-6)
        risk = point(model, x)
        margin = np.log(point(model, x, "high") / (1 - point(model, x, "high")) * (1 - risk) / risk)
        assert margin / 1.959964 * risk * (1 - risk) == pytest.approx(average.se, rel=1e-4)
    contrast = next(each for each in model["contrasts"] if each["x"] == 12)
    log_odds = [peer.predict(survey.assign(x=x), which="linear")[0] for x in (1, 12)]
    assert contrast["odds_ratio"] == pytest.approx(np.exp(log_odds[1] - log_odds[0]), rel=1e-6)

    def difference(beta):
        high, low = (peer.model.predict(beta, peer._transform_predict_exog(survey.assign(x=x))[0]) for x in (12, 1))
        return np.mean(high - low)

    gradient = approx_fprime(peer.params.to_numpy(), difference, 1e-8)
    assert contrast["difference_se"] == pytest.approx(np.sqrt(gradient @ peer.cov_params() @ gradient), rel=1e-4)
    if key == "raw":
        assert contrast["odds_ratio_se_log"] == pytest.approx(11 * peer.bse["x"], rel=1e-6)


def test_linearity_tests_and_the_recommendation(survey, curves):
    values = curves(survey)
    knots = values["models"]["spline"]["knots"]
    for key, line in (("raw", "x"), ("log1p", "np.log1p(x)")):
        bent, straight = (
            smf.logit(f"y ~ {each}", survey).fit(disp=False) for each in (natural_spline(knots, key == "log1p"), line)
        )
        assert values["linearity"][key]["statistic"] == pytest.approx(2 * (bent.llf - straight.llf), abs=1e-5)
    assert values["linearity"]["raw"]["p"] < 0.05 < values["linearity"]["log1p"]["p"]
    assert (values["recommended"], values["paper_choice"], values["headline"]["model"]) == ("log1p", "log1p", "spline")
    assert set(values["models"]) == {"raw", "categories", "log1p", "categories_firth", "spline"}
    assert curves(pd.concat([survey, survey]))["paper_choice"] == "categories"


def test_the_answer_names_the_dip_of_a_u_shaped_curve():
    x = np.repeat(np.arange(11), 200)
    y = np.random.default_rng(1).random(len(x)) < expit((np.log1p(x) - np.log(4)) ** 2 * 2 - 2)
    result = run_analysis(dataset_from({"x": x, "y": y}), ExposureResponseSpec(outcome="y", count="x"), Job())
    assert f"{point(result.values['models']['spline'], 3):.1%} at 3" in result.answer[0].text


def test_weights_equal_the_expanded_and_shuffled_table(survey, curves):
    weighted = survey.assign(w=np.arange(len(survey)) % 4)
    expanded = weighted.loc[weighted.index.repeat(weighted.w)].sample(frac=1, random_state=1)
    assert curves(weighted, weights="w", predictors=["site"]) == curves(expanded, predictors=["site"])


def test_a_separated_band_gets_firths_fit(survey, curves):
    table = survey.assign(y=np.where(survey.x >= 20, 1, survey.y))
    values, top = curves(table, cuts=[0, 5, 20], at=[20]), (table.x >= 20).sum()
    plain, firth = values["models"]["categories"], values["models"]["categories_firth"]
    assert (plain["status"], firth["status"]) == ("boundary", "ok") and "separation" in codes(values)
    assert plain["coefficients"][2]["estimate"] is None and point(plain, 20, "low") is None
    assert [point(plain, 20), point(firth, 20)] == pytest.approx([1, (top + 0.5) / (top + 1)])


@pytest.mark.parametrize("sites", [15, 200])
def test_sites_without_events_leave_the_risks_at_their_true_level(curves, sites):
    random, site = np.random.default_rng(1), np.arange(900) % sites
    x = random.negative_binomial(1, 0.25, 900)
    y = (random.random(900) < expit(-3 + 0.15 * x)) & (site > 0)
    values = curves({"y": 1 * y, "x": x, "site": np.char.add("s", site.astype(str))}, predictors=["site"], at=range(40))
    for key in ("raw_firth", "spline_firth"):
        model = values["models"][key]
        assert all(point(model, at, "low") < expit(-3 + 0.15 * at) < point(model, at, "high") for at in (0, 3, 8))
        assert np.mean([point(model, at) for at in x]) == pytest.approx(y.mean(), rel=0.1)
        assert model["brier"] < 1.12 * y.var()


def test_matched_pairs_get_the_test_of_conditional_logistic_regression(curves):
    random, pair, y = np.random.default_rng(2), np.arange(160) // 2, np.arange(160) % 2
    x = np.minimum(random.poisson(0.7 + 0.4 * y), 2)
    values = curves({"y": y, "x": x, "pair": np.char.add("p", pair.astype(str))}, predictors=["pair"])
    peer = ConditionalLogit(y, np.eye(3)[x][:, 1:], groups=pair)
    statistic = 2 * (peer.fit(disp=False, gtol=1e-9).llf - peer.loglike(np.zeros(2)))
    assert values["association"]["statistic"] == pytest.approx(statistic, rel=1e-5)


def test_matched_pairs_do_not_double_the_log_odds_ratio(curves):
    random, pair, y = np.random.default_rng(2), np.arange(380) // 2, np.arange(380) % 2
    x = random.poisson(3 + 0.8 * y)
    values = curves({"y": y, "x": x, "pair": np.char.add("p", pair.astype(str))}, predictors=["pair"], models=["raw"])
    peer, models = ConditionalLogit(y, x[:, np.newaxis], groups=pair).fit(disp=False), values["models"]
    assert values["headline"]["model"] == "raw_firth" and "small_sites" in codes(values)
    assert models["raw"]["slope"]["estimate"] == pytest.approx(2 * peer.params[0], rel=1e-3)
    assert models["raw_firth"]["slope"]["estimate"] == pytest.approx(peer.params[0], abs=peer.bse[0])


def test_gaps_in_matched_sets_are_not_imputed(curves):
    random, pair = np.random.default_rng(2), np.char.add("p", (np.arange(240) // 3).astype(str))
    x = np.where(random.random(240) < 0.2, np.nan, random.poisson(3, 240))
    with pytest.raises(UserError, match='as small as those of "pair"'):
        curves({"y": 1 * (np.arange(240) % 3 == 0), "x": x, "pair": pair}, predictors=["pair"], missing="impute")


def test_separation_among_the_complete_rows_is_named_when_gaps_are_imputed(survey, curves):
    lost = ((survey.site == "c") & (survey.y == 1)) | (survey.index % 10 == 0)
    values = curves(survey.assign(x=survey.x.mask(lost)), predictors=["site"], missing="impute", imputations=5)
    (separation,) = (notice["text"] for notice in values["notices"] if notice["code"] == "separation")
    assert separation.startswith('None has the event where "site" is c')


@pytest.mark.parametrize("cause", ["count", "covariate"])
def test_complete_separation_still_gives_an_answer(survey, curves, cause):
    table = survey.assign(y=survey.x > 6 if cause == "count" else survey.age > 40)
    values = curves(table, predictors=["age"], at=[6.5])
    assert values["models"]["raw"]["slope"] == {"estimate": None, "se": None}
    assert values["models"]["raw_firth"]["slope"]["se"] > 0 and values["headline"]["model"] == "spline_firth"
    assert cause != "count" or point(values["models"]["raw"], 6.5) is None


@pytest.mark.parametrize(
    ("no", "yes"), [("No", "Yes"), ("control", "case"), ("Not infected", "Infected"), ("HIV-", "HIV+"), (0, 1)]
)
def test_the_event_is_recognised_and_can_be_turned(survey, curves, no, yes):
    table = survey.assign(y=np.where(survey.y, yes, no))
    values, turned = curves(table, models=["raw"]), curves(table, models=["raw"], event=no)
    assert values["event"] == str(yes) and "event_guessed" not in codes(values)
    assert turned["models"]["raw"]["slope"]["estimate"] == pytest.approx(-values["models"]["raw"]["slope"]["estimate"])
    assert curves(table, models=["raw"], reference={"y": yes})["event"] == str(no)


def test_an_unclear_event_is_asked_about_and_follows_renaming(survey, curves):
    assert "event_guessed" in codes(curves(survey.assign(y=survey.y + 1)))
    spec = following_column(ExposureResponseSpec(outcome="y", count="x", event="2"), "y", "ill")
    assert following_levels(spec, "ill", {"2": "Yes"}).event == "Yes"


@pytest.mark.parametrize(
    ("columns", "keys", "code"),
    [
        ({"y": 1}, {}, "constant_outcome"),
        ({"y": np.arange(900) % 3}, {}, "outcome_not_binary"),
        ({"x": 2}, {}, "constant_count"),
        ({"x": np.arange(900) - 1}, {}, "negative_count"),
        ({}, {"event": "maybe"}, "unknown_level"),
        ({}, {"cuts": [0, 5, 3]}, "bad_cuts"),
        ({}, {"cuts": [0, 3, 3]}, "bad_cuts"),
        ({}, {"cuts": []}, "bad_cuts"),
        ({}, {"at": [-1]}, "bad_at"),
        ({}, {"models": ["zip"]}, "bad_models"),
        ({}, {"predictors": ["age:x"]}, "role_clash"),
        ({}, {"cuts": [0, 500], "models": ["categories"]}, "empty_band"),
        ({"x": np.arange(900) % 3}, {"models": ["spline"]}, "too_few_counts"),
    ],
)
def test_bad_input_is_refused(survey, curves, columns, keys, code):
    with pytest.raises(UserError) as refusal:
        curves(survey.assign(**columns), **keys)
    assert refusal.value.code == code


@pytest.mark.parametrize(
    ("most", "keys", "code", "failed"),
    [
        (99, {"cuts": [0, 2, 500]}, "empty_band", {"categories", "categories_firth"}),
        (99, {"cuts": [1, 4]}, "below_first_band", {"categories", "categories_firth"}),
        (2, {}, "too_few_counts", {"spline"}),
        (1, {}, "too_few_counts", {"spline"}),
        (12, {"bands": "paper"}, "bands_merged", set()),
        (3, {"zero_step": True}, "no_zero_step", set()),
    ],
)
def test_a_shape_that_does_not_suit_leaves_the_others(survey, curves, most, keys, code, failed):
    values = curves(survey.assign(x=np.minimum(survey.x, most)), **keys)
    assert code in codes(values) and values["headline"]["odds_ratio"] > 1
    assert {key for key, model in values["models"].items() if model["status"] == "failed"} == failed


def test_one_enormous_count_is_not_separation(curves, survey):
    def with_count(count):
        survey.loc[0, ["x", "y"]] = count, 1
        return curves(survey)

    rest = smf.logit("y ~ x", survey[1:]).fit(disp=0)
    large, enormous = with_count(12_345), with_count(12_345_678)
    assert "separation" not in codes(enormous)
    assert enormous["models"]["raw"]["slope"] == pytest.approx({"estimate": rest.params.x, "se": rest.bse.x}, rel=1e-4)
    assert enormous["models"]["raw"]["brier"] == pytest.approx(large["models"]["raw"]["brier"])


@pytest.mark.parametrize(("column", "code"), [("x", 999), ("x", 9_999_999), ("age", 9999)])
def test_a_likely_code_for_missing_is_pointed_out_with_the_answer(curves, survey, column, code):
    survey.loc[3, column] = code
    assert "suspicious_code" in codes(curves(survey, predictors=["age"]))


def test_a_covariate_that_repeats_the_outcome_is_not_read_as_no_link(curves, survey):
    survey["status"] = np.where(survey.y == 1, "case", "control")
    assert curves(survey, predictors=["age", "status"])["association"] is None
