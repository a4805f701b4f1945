"""NB1, the generalised Poisson and the zero-truncated models."""

import numpy as np
import pytest
from scipy import stats
from statsmodels.discrete.discrete_model import GeneralizedPoisson, NegativeBinomialP
from statsmodels.discrete.truncated_model import TruncatedLFNegativeBinomialP, TruncatedLFPoisson

from engine.families.base import COUNT, DISPERSION, Counts
from engine.families.generalised_poisson import GeneralisedPoisson
from engine.families.links import Logit
from engine.modelling.menu import MODELS
from tests.notices import codes

USUAL = [key for key, model in MODELS.items() if model.default]
PEERS = {
    "nb1": lambda *data, **more: NegativeBinomialP(*data, p=1, **more),
    "generalized_poisson": lambda *data, **more: GeneralizedPoisson(*data, p=1, **more),
    "truncated_poisson": TruncatedLFPoisson,
    "truncated_nb": TruncatedLFNegativeBinomialP,
}


def simulated(key, dispersion, level=1.6):
    random = np.random.default_rng(3)
    x, arm, days = random.normal(size=500), np.arange(500) % 2, random.uniform(20, 40, 500)
    linear = {COUNT: level + 0.2 * x - 0.3 * arm + np.log(days / 30), DISPERSION: np.log([dispersion])}
    return {"y": MODELS[key].family(Logit()).sample(random, linear), "x": x, "arm": arm, "days": days}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("key", "dispersion"),
    [
        ("nb1", 2),
        ("generalized_poisson", 3),
        ("generalized_poisson", 0.5),
        ("truncated_poisson", 1),
        ("truncated_nb", 0.7),
    ],
)
def test_fits_match_statsmodels(results, key, dispersion):
    data = simulated(key, dispersion)
    ours = results(data, predictors=["x", "arm"], exposure="days", models=[key])["models"][key]
    model = PEERS[key](data["y"], np.column_stack([np.ones(500), data["x"], data["arm"]]), offset=np.log(data["days"]))
    start = [-1.8, 0, 0, 0.3][: ours["n_params"]]
    peer = model.fit(model.fit(start, method="nm", maxiter=3000, disp=0).params, method="newton", disp=0)
    assert ours["status"] == "ok" and ours["loglik"] == pytest.approx(peer.llf, abs=1e-6)
    assert [each["estimate"] for each in ours["coefficients"]] == pytest.approx(peer.params[:3], abs=1e-5)
    assert [each["se"] for each in ours["coefficients"]] == pytest.approx(peer.bse[:3], rel=1e-3)
    if key == "generalized_poisson":
        assert ours["alpha"] == pytest.approx((1 + peer.params[3]) ** 2 - 1, abs=1e-5)
        assert ours["alpha_ci_low"] < dispersion - 1 < ours["alpha_ci_high"]
    elif key != "truncated_poisson":
        assert ours["alpha"] == pytest.approx(peer.params[3], rel=1e-4)


@pytest.mark.parametrize("ratio", [0.05, 0.5, 1, 4, 300])
@pytest.mark.parametrize("mean", [6, 70, 400, 1e6])
def test_the_generalised_cumulative_equals_the_sum_at_any_size(mean, ratio):
    family, linear = GeneralisedPoisson(), {COUNT: np.log([mean]), DISPERSION: np.log([ratio])}
    spread = np.sqrt(mean * ratio)
    values = np.arange(max(0, int(mean - 12 * spread)), mean + 12 * spread + 60 * ratio)
    sums = np.exp(family.log_probability(values, linear)).cumsum()
    some = np.unique(np.searchsorted(sums / sums[-1], [0, 1e-4, 0.02, 0.3, 0.5, 0.8, 0.99, 0.99999]))
    assert family.cumulative(values[some], linear) == pytest.approx(sums[some] / sums[-1], abs=1e-6)


@pytest.mark.parametrize("mean", [0.7, 3, 500])
def test_narrow_samples_follow_the_probabilities_and_stay_in_the_support(mean):
    family, linear = GeneralisedPoisson(), {COUNT: np.log(np.full(20_000, mean)), DISPERSION: np.log([0.4])}
    drawn = family.sample(np.random.default_rng(4), linear)
    values, tallies = np.unique(drawn, return_counts=True)
    expected = family.cumulative(values, {**linear, COUNT: np.log([mean])})
    assert tallies.cumsum() / 20_000 == pytest.approx(expected, abs=0.016)
    assert np.isfinite(family.derivatives(Counts(drawn), linear).value).all()


def test_poisson_is_inside_the_generalised_poisson_and_on_the_edge_of_nb1(results):
    values = results(simulated("nb1", 0.1), models=["poisson", "nb1", "generalized_poisson"], predictors=["x", "arm"])
    tests = {test["models"][0]: test for test in values["tests"] if test["test"] == "lr"}
    for key, share in (("generalized_poisson", 1), ("nb1", 0.5)):
        assert tests[key]["p"] == pytest.approx(share * stats.chi2.sf(tests[key]["statistic"], 1))
    narrow = results(simulated("generalized_poisson", 0.3), models=["nb1", "generalized_poisson"])["models"]
    assert (narrow["nb1"]["status"], narrow["generalized_poisson"]["status"]) == ("boundary", "ok")


def test_clear_underdispersion_brings_the_generalised_poisson_and_ordinary_data_do_not(results, trial):
    values = results(simulated("generalized_poisson", 0.5), predictors=["x", "arm"], exposure="days")
    assert list(values["models"]) == [*USUAL, "generalized_poisson", "com_poisson"]
    assert values["recommended"] in ("generalized_poisson", "com_poisson")
    assert list(results(trial)["models"]) == list(results(simulated("poisson", 1))["models"]) == USUAL


def test_a_fit_whose_probabilities_do_not_add_up_is_refused(results):
    values = results({"y": [0, 0, 1] * 60}, models=["poisson", "generalized_poisson"])
    assert values["models"]["generalized_poisson"]["status"] == "failed" and values["recommended"] == "poisson"


def test_counts_without_zeros_raise_the_question_and_the_answer_brings_the_truncated_models(results, trial):
    data = simulated("truncated_nb", 0.7, level=0.5)
    unasked, told = results(data, group="arm"), results(data, group="arm", zeros_impossible=True)
    assert "no_zeros" in codes(unasked) - codes(told) and list(unasked["models"]) == USUAL[:4]
    assert "underdispersed" not in codes(results(simulated("truncated_poisson", 1, level=0), zeros_impossible=True))
    assert told["recommended"] == "truncated_nb" and told["headline"] == unasked["headline"]
    assert told["models"]["truncated_nb"]["effect"]["ratio"] == pytest.approx(told["headline"]["ratio"])
    mistaken = results(trial, zeros_impossible=True)
    assert "zeros_present" in codes(mistaken) and mistaken["models"]["truncated_nb"]["status"] == "failed"


@pytest.mark.parametrize("key", PEERS)
def test_the_unit_of_exposure_changes_nothing(results, key):
    data = simulated(key, 0.7)
    days, years = (
        results({**data, "days": data["days"] / unit}, group="arm", predictors=["x"], exposure="days", models=[key])
        for unit in (1, 365.25)
    )
    assert days["models"][key]["loglik"] == pytest.approx(years["models"][key]["loglik"], abs=1e-7)
    for figure in ("ratio", "ratio_se_log", "difference"):
        assert days["models"][key]["effect"][figure] == pytest.approx(years["models"][key]["effect"][figure], rel=1e-5)
