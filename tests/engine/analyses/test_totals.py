"""Tables of totals: exact limits, the choice of method, strata and standardised rates."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy import stats
from statsmodels.stats import rates

from benchmarks.error_rates import rates as simulated
from engine.analyses.registry import parse_spec, run_analysis
from engine.data.construct import dataset_from
from engine.jobs import Job
from engine.messages import UserError

# Made up.
TABLE = {
    "arm": np.repeat(["a", "b"], 3),
    "age": np.tile([40, 50, 60], 2),
    "y": np.array([9, 41, 77, 20, 52, 160]),
    "years": np.array([6100, 3900, 1800, 7000, 3300, 2900]),
}


def run(columns, as_written=False, **keys):
    usual = {"outcome": "y", "row": "total", "exposure": "years", "group": "arm"}
    keys = {**usual, "predictors": ["age"] * ("age" in columns), **keys}
    result = run_analysis(dataset_from(columns), parse_spec(keys), Job(), as_written)
    assert result.manuscript(Job()).results and "compare" in result.script(Job())
    return result


def limits(values, name="ratio"):
    return values[f"{name}_ci_low"], values[f"{name}_ci_high"]


def exact(events, other, years, other_years):
    share = np.array(stats.binomtest(events, events + other).proportion_ci())
    with np.errstate(divide="ignore"):
        return tuple(share / (1 - share) * other_years / years)


def poisson(columns, formula="y ~ arm + C(age)", **options):
    table = pd.DataFrame(columns)
    return smf.glm(formula, table, family=sm.families.Poisson(), exposure=table.years).fit(**options)


def test_two_rows_are_answered_exactly():
    result = run({"arm": ["a", "b"], "y": [31, 9], "years": [12_000, 10_000]})
    values, effect = result.values, result.values["headline"]
    assert limits(effect) == pytest.approx(exact(9, 31, 10_000, 12_000))
    assert effect["p"] == pytest.approx(2 * stats.binom.cdf(9, 40, 10 / 22))
    assert values["crude_rates"]["per"] == "per 100,000 person-years" and "65% lower" in result.glance.sentence
    own = values["crude_rates"]["groups"][1]
    assert (own["rate"], *limits(own, "rate")) == pytest.approx((90, *rates.confint_poisson(9, 0.1, "exact-c")))
    theirs = rates.confint_poisson_2indep(9, 1e4, 31, 1.2e4, "mover", "diff", method_mover="exact-c")
    assert limits(effect, "difference") == pytest.approx(11_000 * np.array(theirs))
    assert [group.size for group in result.glance.groups] == ["31 events", "9 events"]


def test_a_group_without_events_has_a_limit_from_the_others_events():
    effect = run({"arm": ["a", "b"], "y": [12, 0], "years": [1000, 2000]}).values["headline"]
    assert effect["ratio"] == 0 and effect["ratio_ci_high"] == pytest.approx((0.05 ** (-1 / 12) - 1) / 2)
    assert effect["p"] == pytest.approx(2 / 3**12)


def test_a_small_table_that_fits_has_poissons_interval_and_its_bands_are_strata():
    result, fit = run(TABLE), poisson(TABLE)
    values = result.values
    assert limits(values["headline"]) == pytest.approx(np.exp(fit.conf_int().loc["arm[T.b]"]).tolist())
    assert values["table_fit"]["statistic"] == pytest.approx(fit.pearson_chi2) and values["method"] == "poisson"
    assert limits(values["crude"]) == pytest.approx(exact(232, 127, 13_200, 11_800))
    assert not values["models"] and not result.glance.cautions
    assert [page.title for page in result.pages][:4] == ["Answer", "Checks", "By stratum", "Standardised"]


def test_each_stratum_has_its_exact_ratio_even_with_an_empty_cell_and_they_are_tested():
    columns = TABLE | {"y": np.array([0, 41, 77, 20, 52, 130])}
    result = run(columns)
    strata = result.values["strata"]["age"]
    young, middle, _ = (level["groups"][1] for level in strata["levels"])
    assert limits(middle) == pytest.approx(exact(52, 41, 3300, 3900))
    assert (young["ratio"], young["ratio_ci_low"]) == (None, pytest.approx(exact(20, 0, 7000, 6100)[0]))
    assert strata["differ"]["p"] == pytest.approx(stats.chi2.sf(poisson(columns).pearson_chi2, 2))
    assert "from 1.05 at 60 to 1.50 at 50" in result.glance.cautions[0].text


def test_a_clear_misfit_widens_the_interval_and_says_why():
    columns = TABLE | {"y": np.array([9, 90, 77, 40, 30, 160])}
    result, fit = run(columns), poisson(columns, scale="X2", use_t=True)
    assert limits(result.values["headline"]) == pytest.approx(np.exp(fit.conf_int().loc["arm[T.b]"]).tolist())
    assert any("so the interval was widened" in notice.text for notice in result.glance.cautions)
    assert "widened" in result.glance.method


def test_a_straight_line_through_bands_is_offered_categories():
    columns = TABLE | {"y": np.array([9, 140, 77, 12, 125, 130])}
    caution = run(columns, True, group=None).glance.cautions[0]
    assert not run(columns, group=None, **caution.actions[0].changes).glance.cautions


@pytest.mark.parametrize("alpha", [None, 0.3])
def test_a_large_table_is_robust_but_never_narrower_than_poisson(alpha):
    random, age = np.random.default_rng(1), np.tile(np.arange(15), 2)
    means = (20 + 5.0 * age) * np.repeat([1, 1.3], 15) * (random.gamma(1 / alpha, alpha, 30) if alpha else 1)
    columns = {"arm": np.repeat(["a", "b"], 15), "age": age, "y": means.round(), "years": np.full(30, 1000)}
    result, fit = run(columns), poisson(columns)
    leverage, reach = fit.get_hat_matrix_diag(), fit.model.exog @ fit.cov_params()["arm[T.b]"]
    midway = np.sqrt(((reach * fit.resid_response) ** 2 / (1 - leverage) ** 1.5).sum())
    assert result.values["headline"]["ratio_se_log"] == pytest.approx(midway if alpha else fit.bse["arm[T.b]"], 1e-5)
    assert (midway > fit.bse["arm[T.b]"]) == bool(alpha) and "nb" in result.values["models"]


@pytest.mark.parametrize("standard", [None, "a"])
def test_standardised_rates_and_ratios(standard):
    y, years = TABLE["y"].reshape(2, 3), TABLE["years"].reshape(2, 3)
    cases, people = (y[0], years[0]) if standard else (y.sum(axis=0), years.sum(axis=0))
    first, second = run(TABLE, standard=standard).values["standardised"]["groups"]
    weights = 1000 * people / people.sum() / years
    direct, variance, most = (weights * y).sum(axis=1), weights[1] ** 2 @ y[1], weights[1].max()
    low = variance / (2 * direct[1]) * stats.chi2.ppf(0.025, 2 * direct[1] ** 2 / variance)
    mean, spread = direct[1] + most, variance + most**2
    high = spread / (2 * mean) * stats.chi2.ppf(0.975, 2 * mean**2 / spread)
    assert (first["rate"], second["rate"], *limits(second, "rate")) == pytest.approx((*direct, low, high))
    expected = years[1] @ (cases / people)
    assert (second["ratio"], second["smr"]) == pytest.approx((direct[1] / direct[0], 232 / expected))
    assert limits(second, "smr") == pytest.approx(rates.confint_poisson(232, expected, "exact-c"))
    with pytest.raises(UserError, match="a and b"):
        run(TABLE, standard="c")


def test_six_rows_hold_their_level_with_poissons_power():
    table = simulated.table(6, 300, ratio=0.6)
    plain = replace(table, answer=simulated.plain_poisson)
    assert table.shares(1, 100)[0] <= plain.shares(1, 100)[0] and table.shares(0.6, 60)[0] > 0.85


@pytest.mark.parametrize("seed", range(40))
def test_any_small_table_gets_an_answer_or_a_message(seed):
    random = np.random.default_rng(seed)
    groups, bands = random.integers(2, 4), random.integers(1, 5)
    arm, age = np.divmod(np.flatnonzero(random.random(groups * bands) < 0.92), bands)
    columns = {"arm": np.array(list("abc"))[arm], "age": age.astype(str), "years": random.integers(100, 900, len(arm))}
    columns["y"] = random.poisson(random.choice([0.7, 4, 60]), len(arm))
    options = [
        {},
        {"predictors": ["arm:age"]},
        {"subgroup": "age"},
        {"group": None},
        {"models": ["quasipoisson", "nb"]},
    ]
    options += [
        {"protocol_model": "quasipoisson", "predictors": ["arm:age"]},
        {"protocol_model": "nb"},
        {"standard": "b"},
    ]
    try:
        values = run(columns, True, **options[seed % 8]).all_values(Job())
    except UserError as refusal:
        assert refusal.code in ("one_group", "all_zero_outcome", "too_few_rows", "unknown_level")
    else:
        assert values["crude_rates"]["all"]["events"] == columns["y"].sum()


@pytest.mark.parametrize("rows", [[0, 3], range(6)])
def test_a_table_that_is_not_said_to_be_totals_is_asked_about(rows):
    columns = {name: values[list(rows)] for name, values in TABLE.items() if name != "age" or len(rows) > 2}
    with pytest.raises(UserError, match="cases in a whole group") as question:
        run(columns, row=None)
    assert run(columns, **question.value.notice.actions[0].changes).values["method"] == "poisson"
