"""One series: its numbers against dense algebra and a known truth, its calendars, its refusals and its words."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.diagnostic import acorr_ljungbox

from benchmarks.error_rates import series as simulated
from engine.analyses.registry import changed_spec, parse_spec, run_analysis
from engine.data.construct import dataset_from
from engine.data.dataset import Column, Kind
from engine.inference.serial import WorkingSeries, autocorrelations, averaged_reml, ljung_box
from engine.jobs import Job
from engine.messages import UserError
from engine.modelling.timeline import timeline_of

MONTHS = np.arange("2015-01", "2021-01", dtype="M8[M]")
AFTER = np.arange(len(MONTHS)) >= 48
YEARS = np.arange(len(MONTHS)) / 12
CHANGE = "2019-01-01"


def dated(dates, **columns):
    data = dataset_from(columns)
    return replace(data, columns=(Column("date", Kind.DATE, dates.astype("M8[D]").astype(float)), *data.columns))


def counts(effect=1.0, mean=2000, seed=1):
    """Simulated: down 3% a year, with a peak in January."""
    return np.random.default_rng(seed).poisson(mean * 0.97**YEARS * np.exp(0.2 * np.cos(2 * np.pi * YEARS)) * effect)


def run(data, **keys):
    return run_analysis(data, parse_spec({"kind": "series", "outcome": "y", "time": "date", **keys}), Job())


def holds(values, truth):
    """Within three standard errors, which are small."""
    return abs(np.log(values["ratio"] / truth)) < 3 * values["ratio_se_log"] < 0.09


def test_the_filter_gives_what_dense_matrices_do_with_gaps():
    random = np.random.default_rng(2)
    places = np.sort(random.choice(400, 300, replace=False))
    x = np.array([np.ones(300), places / 400, places > 200])
    y = simulated.wandering(random, 400, 1, 0.7)[places] + random.normal(0, 0.5, 300)
    fit, gradient = averaged_reml(WorkingSeries(x, y, places), Job()), np.array([0, 0, 1.0])
    parts = []
    for rho, share in zip(fit.correlations, fit.shares, strict=True):
        v = share * rho ** np.abs(places[:, None] - places) + (1 - share) * np.eye(300)
        weighted = np.linalg.solve(v, np.vstack([x, y]).T)
        information = x @ weighted[:, :3]
        b = np.linalg.solve(information, x @ weighted[:, 3])
        variance = (y - b @ x) @ weighted[:, 3] / 297
        loglik = -(np.linalg.slogdet(v)[1] + np.linalg.slogdet(information)[1] + 297 * np.log(variance)) / 2
        parts.append((loglik + np.log1p(rho), b[2], (variance * np.linalg.inv(information)[2, 2]) ** 0.5))
    logs, centres, errors = np.array(parts).T
    weights = np.exp(logs - logs.max()) / np.exp(logs - logs.max()).sum()
    found = fit.estimate(gradient)
    below = [weights @ stats.t.cdf(value, 297, centres, errors) for value in (*found.interval, 0)]
    assert fit.weights == pytest.approx(weights, abs=1e-9) and found.value == pytest.approx(weights @ centres)
    assert below[:2] == pytest.approx([0.025, 0.975]) and found.p == pytest.approx(2 * min(below[2], 1 - below[2]))
    assert fit.test(gradient[None]).p == pytest.approx(weights @ (2 * stats.t.sf(np.abs(centres / errors), 297)))


def test_a_long_series_finds_a_correlation_that_lies_between_the_first_grids_points():
    random, n = np.random.default_rng(3), 3000
    y = simulated.wandering(random, n, 1, 0.95) + random.normal(0, 0.5, n)
    fit = averaged_reml(WorkingSeries(np.ones((1, n)), y, np.arange(n)), Job())
    assert fit.weights.max() < 0.5 and fit.weights @ fit.correlations == pytest.approx(0.95, abs=0.012)
    assert fit.innovations(Job()).response.std() == pytest.approx(1, abs=0.01)


def test_the_test_of_left_over_correlation_is_ljung_and_boxs():
    values = np.random.default_rng(1).normal(size=60)
    theirs = acorr_ljungbox(values, [12], model_df=1).iloc[0]
    ours = ljung_box(*autocorrelations(WorkingSeries(np.empty((0, 60)), values - values.mean(), np.arange(60)), 12))
    assert (ours.statistic, ours.p) == pytest.approx((theirs.lb_stat, theirs.lb_pvalue))


def test_false_positives_stay_low_where_independence_would_give_a_quarter():
    assert simulated.series(48, 400, 0.15, 0.6).shares(1, 150)[0] < 0.13


@pytest.mark.parametrize(("truth", "word", "events"), [(0.8, "lower", "fewer"), (1.3, "higher", "more")])
def test_a_step_its_events_and_its_words(truth, word, events):
    y = counts(truth**AFTER)
    result = run(dated(MONTHS, y=y), change_at=CHANGE)
    values, averted = result.values, result.values["averted"]
    assert holds(values["headline"], truth) and holds(values["trend"], 0.97)
    assert (values["n_before"], values["n_after"], values["season"]["peak"]) == (48, 24, "January")
    assert averted["events"] == pytest.approx(y[AFTER].sum() * (1 / values["headline"]["ratio"] - 1))
    assert averted["ci_low"] == pytest.approx(y[AFTER].sum() * (1 / values["headline"]["ratio_ci_high"] - 1))
    percent = abs(values["headline"]["ratio"] - 1) * 100
    assert result.glance.sentence == f"From January 2019, y was {percent:.0f}% {word} than expected"
    assert f"{abs(averted['events']):,.0f} {events} than expected" in result.glance.remark
    (plot,) = result.manuscript(Job()).figures
    fitted, expected = (
        [mark for mark in plot.marks if getattr(mark, "series", None) and mark.series.label.startswith(label)][-1]
        for label in ("Fitted", "Expected")
    )
    assert fitted.y / expected.y == pytest.approx(values["headline"]["ratio"])


def test_a_slope_a_step_with_it_a_transition_and_the_ratio_at_a_chosen_time():
    elapsed = np.maximum(YEARS - 4, 0)
    result = run(dated(MONTHS, y=counts(0.8**elapsed)), change_at=CHANGE, change="slope", ratio_at="2020-01")
    values = result.values
    assert holds(values["headline"], 0.8) and holds(values["trend_after"], 0.8 * 0.97)
    assert values["ratio_at"]["ratio"] == pytest.approx(values["headline"]["ratio"])
    assert result.glance.sentence == "From January 2019, the trend in y turned downward"
    y = counts(np.where(AFTER, 0.7 * 1.1 ** (elapsed - 0.25), 1))
    y[48:51] *= 5
    values = run(dated(MONTHS, y=y), change_at=CHANGE, change="both", transition=3).values
    assert holds(values["headline"], 0.7) and holds(values["slope_change"], 1.1) and values["n_dropped"] == 3
    assert values["ratio_at"]["time"] == "2020-12-01" and holds(values["ratio_at"], 0.7 * 1.1 ** (20 / 12))


def test_a_population_a_predictor_gaps_and_the_order_of_rows():
    random = np.random.default_rng(4)
    people, heat = 1000 * 1.5**AFTER, random.normal(0, 1, 72)
    columns = {"y": counts(0.8**AFTER * people / 1000 * 1.1**heat), "people": people, "heat": heat}
    kept, keys = random.permutation(72)[:62], {"change_at": CHANGE, "exposure": "people", "predictors": ["heat"]}
    data = dated(MONTHS, **columns)
    shuffled, ordered = (run(data.take(rows), **keys).values for rows in (kept, np.sort(kept)))
    assert holds(shuffled["headline"], 0.8) and shuffled["headline"] == pytest.approx(ordered["headline"])
    assert holds(shuffled["terms"]["heat"]["ratios"][0], 1.1)
    assert "series_gaps" in [notice["code"] for notice in shuffled["notices"]]


def test_a_control_takes_out_what_both_share_in_either_layout():
    shared = 0.7**AFTER * np.exp(simulated.wandering(np.random.default_rng(5), 72, 0.3, 0.6))
    own, other = counts(shared * 0.8**AFTER), counts(shared, seed=2)
    wide = run(dated(MONTHS, y=own, other=other), change_at=CHANGE, control="other")
    assert holds(wide.values["headline"], 0.8) and wide.glance.sentence.endswith("relative to other")
    stacked = dated(np.tile(MONTHS, 2), y=np.concatenate([own, other]), town=np.repeat(["Ash", "Elm"], 72))
    with pytest.raises(UserError, match="line 2 and line 74") as refusal:
        run(stacked, change_at=CHANGE)
    ash, elm, *_ = refusal.value.notice.actions
    assert (ash.label, elm.label) == ('"Ash" is a control series', '"Elm" is a control series')
    long = run(stacked, change_at=CHANGE, **elm.changes)
    assert long.values["headline"] == pytest.approx(wide.values["headline"]) and long.values["n"] == 144
    assert "y in Ash was" in long.glance.sentence and long.glance.sentence.endswith("relative to Elm")


def test_without_a_change_the_answer_is_the_yearly_trend_and_the_season():
    result = run(dated(MONTHS, y=counts()))
    assert result.values["headline"]["of"] == "trend" and holds(result.values["headline"], 0.97)
    assert result.glance.sentence.startswith("Y went down") and "peaked in January" in result.glance.remark
    assert holds(result.values["season"]["parts"][0], np.exp(0.2))


def test_daily_counts_have_a_weekly_cycle_and_survive_a_day_that_is_always_closed():
    days = np.arange("2020-01-06", "2022-01-03", dtype="M8[D]")
    by_day = np.resize([1.5, 1, 1, 1, 1, 1, 0], len(days))
    y = np.random.default_rng(1).poisson(200 * by_day * 0.8 ** (days >= np.datetime64("2021-03-01")))
    values = run(dated(days, y=y), change_at="2021-03-01").values
    assert holds(values["headline"], 0.8) and values["weekdays"]["peak"] == "Monday" and values["n_dropped"] == 104


_NUMBERED = MONTHS.astype(int)
_YEAR, _MONTH = _NUMBERED // 12 + 1970, _NUMBERED % 12 + 1
_NAMES = np.array("Jan Feb Mär Apr Mai Jun Jul Aug Sep Okt Nov Dez".split())[_MONTH - 1]  # noqa: SIM905


@pytest.mark.parametrize(
    ("columns", "keys"),
    [
        ({"t": MONTHS.astype(str)}, {"change_at": "2019-01"}),
        ({"t": [f"{name} {year}" for name, year in zip(_NAMES, _YEAR, strict=True)]}, {"change_at": CHANGE}),
        ({"t": [f"{month}/{year}" for month, year in zip(_MONTH, _YEAR, strict=True)]}, {"change_at": "1/2019"}),
        ({"t": 100 * _YEAR + _MONTH}, {"change_at": 201901}),
        ({"t": 10_000 * _YEAR + 100 * _MONTH + 15}, {"change_at": 20190115}),
        ({"t": (2015 + YEARS).round(3)}, {"change_at": 2019}),
        ({"t": _YEAR, "m": _MONTH}, {"change_at": "2019-01", "time_part": "m"}),
        ({"t": _YEAR, "m": _NAMES}, {"change_at": CHANGE, "time_part": "m"}),
        ({"t": np.arange(1, 73)}, {"change_at": 49, "every": "month"}),
    ],
)
def test_every_way_of_writing_the_months_gives_the_same_answer(columns, keys):
    y = counts(0.9**AFTER, 50)
    expected = run(dated(MONTHS, y=y), change_at=CHANGE).values["headline"]
    assert run(dataset_from({**columns, "y": y}), time="t", **keys).values["headline"] == pytest.approx(expected)
    last_days = (MONTHS + 1).astype("M8[D]") - 1
    assert run(dated(last_days, y=y), change_at=CHANGE).values["headline"] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("times", "unit", "places", "last"),
    [
        (np.array(["2019-12-30", "2020-01-06", "2020-01-20"], "M8[D]"), "week", [0, 1, 3], "20 January 2020"),
        (np.array(["2019-10-01", "2020-01-01", "2020-07-01"], "M8[D]"), "quarter", [0, 1, 3], "Q3 2020"),
        (np.array(["2018-07-01", "2019-07-01", "2021-07-01"], "M8[D]"), "year", [0, 1, 3], "2021"),
        (np.array(["2020-01-03", "2020-01-31", "2020-03-27"], "M8[D]"), "period", [0, 1, 3], "27 March 2020"),
        (["2020-W52", "2020-W53", "2021-W02"], "week", [0, 1, 3], "week 2 of 2021"),
        (["2019 Q4", "2020 Q1", "2020 Q3"], "quarter", [0, 1, 3], "Q3 2020"),
        (["2009-10", "2010-11", "2012-13"], "year", [0, 1, 3], "2012"),
        ([1990, 1991, 1993], "year", [0, 1, 3], "1993"),
    ],
)
def test_periods_and_their_gaps(times, unit, places, last):
    data = dated(times, y=[1, 2, 3]) if isinstance(times, np.ndarray) else dataset_from({"date": times})
    timeline = timeline_of(data, "date")
    assert (timeline.unit, (timeline.places - timeline.places[0]).tolist(), timeline.label(2)) == (unit, places, last)
    assert [timeline.first_from(timeline.key(at)) for at in range(3)] == [0, 1, 2]


@pytest.mark.parametrize(
    ("y", "keys", "words"),
    [
        (counts(), {"change_at": "2015-04-01"}, "3 months with usable counts before the change"),
        (counts(), {"change_at": "2020-11-01"}, "2 months with usable counts after the change"),
        (counts(), {"change_at": "2020-01-01", "transition": 9}, "3 months with usable counts after"),
        (counts(), {"change_at": "2030-01-01"}, "after the series ends in December 2020"),
        (counts(), {"change_at": "spring"}, "Write it like 2017-12-01"),
        (counts(), {"change_at": CHANGE, "change": "slope", "ratio_at": "2016"}, "before the change"),
        (counts(1 - AFTER), {"change_at": CHANGE}, "is 0 in all 24 months after"),
        (np.where(AFTER, 5, 9), {"change_at": CHANGE}, "every count exactly"),
        (np.where(YEARS < 0.5, counts(), np.nan), {}, "needs at least 8"),
    ],
)
def test_plain_refusals(y, keys, words):
    with pytest.raises(UserError, match=words):
        run(dated(MONTHS, y=y), **keys)


@pytest.mark.parametrize(
    ("effect", "keys", "check"),
    [
        (np.exp(0.05 * (YEARS - 3) ** 2), {}, "trend"),
        (1.0, {"season": "none", "change_at": "2020-05-01"}, "season"),
        (np.exp(0.2 * np.sin(np.arange(72) * 2 * np.pi / 5)), {}, "correlation"),
    ],
)
def test_each_check_finds_its_fault_and_a_remedy_cures_it(effect, keys, check):
    def alarms(**more):
        result = run(dated(MONTHS, y=counts(effect, 200)), **{"change_at": CHANGE, **keys, **more})
        return {notice.code: notice for notice in result.glance.cautions}

    for remedy in alarms()[f"check_{check}"].actions:
        assert not alarms(**remedy.changes)
    assert not run(dated(MONTHS, y=counts(0.8**AFTER)), change_at=CHANGE).glance.cautions


def test_before_and_after_is_asked_about_and_the_reply_is_this_analysis():
    data = dated(MONTHS, y=counts(0.8**AFTER), law=AFTER)
    spec = parse_spec({"outcome": "y", "group": "law"})
    with pytest.raises(UserError, match="one period in a series") as question:
        run_analysis(data, spec, Job())
    replied = run_analysis(data, changed_spec(spec, question.value.notice.actions[0].changes), Job())
    assert replied.values["headline"] == run(data, change_at=CHANGE).values["headline"]


@pytest.mark.parametrize(
    "keys",
    [
        {},
        {"group": "arm", "predictors": ["date", "arm:date"]},
        {"kind": "two_groups", "group": "arm"},
        {"kind": "repeated", "group": "arm", "subject": "site", "models": ["mixed_poisson"]},
        {"kind": "exposure_response", "outcome": "ill", "count": "y"},
        {"forms": {"date": "spline"}},
    ],
)
def test_in_any_regression_a_date_is_a_predictor_in_years(keys):
    random = np.random.default_rng(1)
    days = random.integers(16_000, 18_000, 300)
    columns = {"y": random.poisson(5 * 1.2 ** ((days - 17_000) / 365.25)), "arm": random.choice(["a", "b"], 300)}
    columns |= {"site": random.integers(0, 20, 300), "ill": random.integers(0, 2, 300)}
    spec = parse_spec({"outcome": "y", "predictors": ["date"], **keys})
    by_date, by_number = (
        run_analysis(data, spec, Job(), as_written=True)
        for data in (dated(days, **columns), dataset_from({"date": 1970 + days / 365.25, **columns}))
    )
    for key in ("headline", "terms"):
        assert by_date.all_values(Job()).get(key) == by_number.values.get(key)
    assert {"headline", "terms"} & set(by_date.values) and by_date.manuscript(Job()).methods
    assert not [notice for notice in by_date.values["notices"] if notice["level"] == "problem"]
    if not keys:
        (estimate,) = by_date.glance.estimates
        assert estimate.label == "date, per year later" and estimate.low < 1.2 < estimate.high


@pytest.mark.parametrize("seed", range(60))
def test_any_short_or_sparse_series_gets_a_whole_result_or_a_message(seed):
    random = np.random.default_rng(seed)
    step, n = random.choice([1, 7, 30, 91, 365]), random.choice([9, 14, 26, 40, 110])
    days = (16_000 + step * 1.0145 ** (step == 30) * np.arange(n)).round()[random.random(n) < 0.9]
    mean, n = random.choice([0.2, 1, 30]), len(days)
    columns = {"y": random.poisson(mean, n), "c": random.poisson(mean, n), "people": random.integers(100, 200, n)}
    columns |= {"x": random.normal(size=n), "shift": random.choice(["p", "q", "r"], n)}
    options = {
        "change_at": [None, str(np.datetime64(int(days[n // 2]), "D"))],
        "change": ["level", "slope", "both"],
        "transition": [0, 0, 1],
        "trend": ["straight", "curved", "none"],
        "season": ["usual", "detailed", "none"],
        "exposure": [None, "people"],
        "control": [None, None, "c"],
        "predictors": [[], ["x"], ["shift", "date"], ["x:shift"]],
    }
    spec = parse_spec(
        {"kind": "series", "outcome": "y", "time": "date"} | {k: v[random.integers(len(v))] for k, v in options.items()}
    )
    try:
        result = run_analysis(dated(days.astype(int), **columns), spec, Job(), as_written=True)
    except UserError as refusal:
        assert refusal.code in (
            "too_few_periods",
            "too_few_rows",
            "no_events_on_a_side",
            "all_zero_outcome",
            "exact_fit",
        )
    else:
        assert result.manuscript(Job()).results and result.script(Job()) and "nan" not in result.glance.remark
        assert all(estimate.low < estimate.value < estimate.high for estimate in result.glance.estimates)
