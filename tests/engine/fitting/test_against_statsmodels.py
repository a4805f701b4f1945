import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats
from statsmodels.discrete.truncated_model import TruncatedLFNegativeBinomialP, TruncatedLFPoisson
from statsmodels.tools.numdiff import approx_fprime, approx_hess

pytestmark = pytest.mark.filterwarnings("ignore:::statsmodels")
KEYS = {"group": "arm", "predictors": ["age"], "exposure": "days"}


@pytest.fixture
def design(trial):
    return np.column_stack([np.ones(len(trial["y"])), trial["arm"] == "B", trial["age"]])


def column(model, name, part="count"):
    return np.array([each[name] for each in model["coefficients"] if each["part"] == part])


def glm(trial, design, rows=slice(None)):
    return sm.GLM(trial["y"][rows], design[rows], sm.families.Poisson(), exposure=trial["days"][rows])


def test_poisson_and_its_robust_and_scaled_errors(trial, design, results):
    models, n = results(trial, **KEYS)["models"], len(design)
    plain = glm(trial, design).fit(tol=1e-13)
    assert models["poisson"]["loglik"] == pytest.approx(plain.llf)
    assert models["poisson"]["aic"] == pytest.approx(plain.aic)
    assert models["poisson"]["bic"] == pytest.approx(plain.bic_llf)
    assert models["poisson"]["mse"] == pytest.approx(np.mean(plain.resid_response**2))
    for name, expected in {
        "estimate": plain.params,
        "se": plain.bse,
        "p": plain.pvalues,
        "ci_low": plain.conf_int()[:, 0],
    }.items():
        np.testing.assert_allclose(column(models["poisson"], name), expected, 1e-4)
    robust = glm(trial, design).fit(cov_type="HC0").bse * np.sqrt(n / (n - 1))
    np.testing.assert_allclose(column(models["poisson_robust"], "se"), robust, 1e-5)
    np.testing.assert_allclose(column(models["quasipoisson"], "se"), glm(trial, design).fit(scale="X2").bse, 1e-5)


def test_negative_binomial(trial, design, results):
    model = results(trial, **KEYS)["models"]["nb"]
    peer = sm.NegativeBinomial(trial["y"], design, exposure=trial["days"]).fit(method="newton", disp=0)
    assert model["loglik"] == pytest.approx(peer.llf)
    np.testing.assert_allclose([*column(model, "estimate"), model["alpha"]], peer.params, 1e-5)
    np.testing.assert_allclose([*column(model, "se"), model["alpha_se"]], peer.bse, 1e-5)


@pytest.mark.parametrize("link", ["logit", "probit"])
@pytest.mark.parametrize(
    ("key", "peer_type"), [("zip", sm.ZeroInflatedPoisson), ("zinb", sm.ZeroInflatedNegativeBinomialP)]
)
def test_inflated_fits_are_peaks_of_the_statsmodels_likelihood(trial, design, results, key, peer_type, link):
    model = results(trial, **KEYS, zero_link=link)["models"][key]
    peer = peer_type(trial["y"], design, design, exposure=trial["days"], inflation=link)
    has_alpha = key == "zinb"
    point = np.array([*column(model, "estimate", "zero"), *column(model, "estimate"), *[model["alpha"]] * has_alpha])
    errors = np.array([*column(model, "se", "zero"), *column(model, "se"), *[model.get("alpha_se")] * has_alpha])
    assert model["loglik"] == pytest.approx(peer.loglike(point))
    assert np.abs(approx_fprime(point, peer.loglike, centered=True) * errors).max() < 1e-4
    covariance = np.linalg.inv(-approx_hess(point, peer.loglike, epsilon=errors / 300))
    np.testing.assert_allclose(errors, np.sqrt(np.diag(covariance)), 1e-3)

    def means(parameters):
        arms = [np.column_stack([design[:, 0], np.full(len(design), arm), design[:, 2]]) for arm in (0, 1)]
        return np.array([peer.predict(parameters, x, x, exposure=trial["days"]).mean() for x in arms])

    gradient = approx_fprime(point, lambda at: np.diff(np.log(means(at)))[0], centered=True)
    assert model["effect"]["difference"] == pytest.approx(np.diff(means(point))[0])
    assert model["effect"]["ratio_se_log"] == pytest.approx(np.sqrt(gradient @ covariance @ gradient), 1e-3)


@pytest.mark.parametrize(
    ("key", "peer_type"), [("hurdle_poisson", TruncatedLFPoisson), ("hurdle_nb", TruncatedLFNegativeBinomialP)]
)
def test_hurdles_are_a_logistic_and_a_truncated_fit(trial, design, results, key, peer_type):
    model, positive = results(trial, group="arm", predictors=["age"])["models"][key], trial["y"] > 0
    zeros = sm.Logit(~positive, design).fit(disp=0)
    counts = peer_type(trial["y"][positive], design[positive]).fit(
        method="nm", maxiter=5000, xtol=1e-8, ftol=1e-12, disp=0
    )
    assert model["loglik"] == pytest.approx(zeros.llf + counts.llf)
    np.testing.assert_allclose(column(model, "estimate", "zero"), zeros.params, 1e-5)
    np.testing.assert_allclose(column(model, "estimate"), counts.params[:3], 1e-4)
    np.testing.assert_allclose(column(model, "se"), counts.bse[:3], 1e-3)


def test_headline_is_hc3_with_t(trial, design, results):
    headline, peer = results(trial, **KEYS)["headline"], glm(trial, design).fit(tol=1e-13)
    shifts = design @ peer.cov_params() * (peer.resid_response / (1 - peer.get_hat_matrix_diag()))[:, None]
    error = np.sqrt((shifts[:, 1] ** 2).sum())
    assert headline["ratio"] == pytest.approx(np.exp(peer.params[1]))
    assert headline["ratio_se_log"] == pytest.approx(error, 1e-5)
    assert headline["p"] == pytest.approx(2 * stats.t(headline["df"]).sf(abs(peer.params[1]) / error), 1e-4)


@pytest.mark.parametrize("clusters", [25, 250])
def test_cluster_errors(trial, design, results, clusters):
    trial["clinic"] = np.random.default_rng(0).integers(0, clusters, len(design))
    values, ids = results(trial, **KEYS, subject="clinic"), np.unique(trial["clinic"])
    peer = glm(trial, design).fit(
        tol=1e-13, cov_type="cluster", cov_kwds={"groups": trial["clinic"], "use_correction": False}
    )
    np.testing.assert_allclose(
        column(values["models"]["poisson"], "se"), peer.bse * np.sqrt(len(ids) / (len(ids) - 1)), 1e-5
    )
    without = [glm(trial, design, trial["clinic"] != each) for each in ids]
    steps = np.array([np.linalg.solve(-rest.hessian(peer.params), rest.score(peer.params)) for rest in without])
    assert values["headline"]["ratio_se_log"] == pytest.approx(np.sqrt((steps[:, 1] ** 2).sum()), 1e-5)
    assert values["headline"]["df"] <= len(ids) - 1
    assert values["tests"] == []


def test_tests_between_models(trial, design, results):
    values, y = results(trial, **KEYS), trial["y"]
    tests, models = {(each["test"], *each["models"]): each for each in values["tests"]}, values["models"]
    mean = glm(trial, design).fit(tol=1e-13).fittedvalues
    assert tests["lm", "poisson"]["statistic"] == pytest.approx(
        (((y - mean) ** 2).sum() - y.sum()) ** 2 / (2 * mean @ mean)
    )
    statistic = 2 * (models["zinb"]["loglik"] - models["zip"]["loglik"])
    assert tests["lr", "zinb", "zip"]["p"] == pytest.approx(stats.chi2(1).sf(statistic) / 2, abs=0)
    point = [*column(models["zip"], "estimate", "zero"), *column(models["zip"], "estimate")]
    gaps = sm.ZeroInflatedPoisson(y, design, design, exposure=trial["days"]).loglikeobs(
        np.array(point)
    ) - stats.poisson(mean).logpmf(y)
    for name, penalty in {"vuong": 0, "vuong_aic": 3, "vuong_bic": 1.5 * np.log(400)}.items():
        assert tests[name, "zip", "poisson"]["statistic"] == pytest.approx(
            (gaps.sum() - penalty) / (20 * gaps.std(ddof=1))
        )
    assert values["xia_procedure"] == "zinb"


def test_three_groups_have_each_level_and_a_joint_test(trial, results):
    effect = results(trial, group="site", reference={"site": "north"})["models"]["poisson"]["effect"]
    design = np.column_stack([np.ones(400), trial["site"] == "east", trial["site"] == "west"])
    peer = sm.Poisson(trial["y"], design).fit(disp=0)
    assert [each["level"] for each in effect["levels"]] == ["east", "west"]
    np.testing.assert_allclose([each["ratio"] for each in effect["levels"]], np.exp(peer.params[1:]))
    assert effect["joint"]["p"] == pytest.approx(peer.wald_test(np.eye(3)[1:], scalar=True).pvalue, 1e-4)
