"""The card and the picture of the effect."""

import numpy as np
import pytest

from engine.analyses.counts.analysis import analyse
from engine.analyses.registry import parse_spec, run_analysis
from engine.data.construct import dataset_from
from engine.jobs import Job
from engine.messages import Notice
from engine.presenting.effect_picture import MOST_BRANCHES, effect_picture
from engine.report.plot import Bars, Intervals, Line
from engine.report.tree import Deferred, Result, Section, Text, cautions_in


def spec_of(keys):
    return parse_spec({"outcome": "y", "models": ["poisson", "nb"], **keys})


def result_of(columns, **keys):
    return run_analysis(dataset_from(columns), spec_of(keys), Job(), as_written=True)


def picture_of(columns, margin=None, **keys):
    analysis = analyse(dataset_from(columns), spec_of(keys), Job())
    return effect_picture(analysis.regression, analysis.headline, analysis.findings, margin)


def mark_of(plot, kind):
    return next(mark for mark in plot.marks if isinstance(mark, kind))


def test_the_card_has_the_answers_own_figures(trial):
    result = result_of(trial, group="arm", reference={"arm": "A"})
    card, means = result.glance, [trial["y"][trial["arm"] == arm].mean() for arm in "AB"]
    (estimate,) = card.estimates
    assert card.sentence == result.answer[0].text
    assert estimate.value == pytest.approx(means[1] / means[0])
    assert estimate.p == result.values["headline"]["p"]
    assert [group.value for group in card.groups] == [f"{mean:.2f}" for mean in means]
    assert card.groups[0].size == f"n = {(trial['arm'] == 'A').sum()}"
    assert card.measure == "Mean"


def test_adjusted_rates_have_the_ratio_of_the_answer(trial):
    keys = {"group": "arm", "reference": {"arm": "A"}, "predictors": ["arm", "age"], "exposure": "days"}
    card, points = result_of(trial, **keys).glance, mark_of(picture_of(trial, **keys), Intervals)
    assert points.estimate[1] / points.estimate[0] == pytest.approx(card.estimates[0].value)
    assert [group.value for group in card.groups] == [f"{value:.2f}" for value in points.estimate]
    assert card.measure.startswith("Adjusted rate")
    assert card.method.endswith("adjusted for age")


def test_an_unclear_answer_says_what_is_plausible(trial):
    card = result_of({"y": np.repeat(trial["y"], 2), "arm": np.tile(["A", "B"], 400)}, group="arm").glance
    low, high = card.estimates[0].low, card.estimates[0].high
    assert card.remark == f"Anything from {1 - low:.0%} lower to {high - 1:.0%} higher is plausible."


def test_a_protocols_test_without_a_ratio_puts_none_on_the_card(trial):
    card = result_of(trial, kind="two_groups", group="arm", protocol_model="wilcoxon", models=None).glance
    assert not card.estimates and card.method.startswith("Wilcoxon") and "gives no ratio" in card.remark


def test_a_bar_is_as_wide_as_its_share_of_the_group():
    counts = np.tile([0, 0, 0, 1, 1, 2, 2, 2, 2, 3, 3, 40, 0, 1, 1, 1, 2, 2, 3, 3, 3, 3, 4, 4], 5)
    plot = picture_of({"y": counts, "arm": np.tile(np.repeat(["A", "B"], 12), 5)}, group="arm", reference={"arm": "A"})
    bars = mark_of(plot, Bars)
    first = bars.x == 0
    assert (bars.width[first] / bars.width[first].sum() * 12).tolist() == pytest.approx([3, 2, 4, 2, 1])
    assert ((bars.top + bars.bottom) / 2)[first][:4].tolist() == pytest.approx([0, 1, 2, 3])
    assert plot.y.ticks[-1][1].endswith("+") and plot.y.limits[1] < 40


def test_the_margin_is_drawn_against_the_reference(trial):
    plot = picture_of(trial, 1.25, group="arm", reference={"arm": "A"})
    line = mark_of(plot, Line)
    assert line.y[0] == pytest.approx(1.25 * mark_of(plot, Intervals).estimate[0])
    assert line.y[0] < plot.y.limits[1]


def test_without_a_group_the_picture_is_a_forest_of_the_clearest(trial):
    plot = picture_of(trial, predictors=["age", "site"])
    assert plot.is_forest and len(plot.y.ticks) == 3
    trial["clinic"] = np.char.add("c", trial["clinic"].astype(str))
    crowded = picture_of(trial, predictors=["age", "clinic"])
    assert len(crowded.y.ticks) == MOST_BRANCHES and "of 25" in crowded.title
    assert picture_of(trial) is None


def test_a_group_without_events_has_no_ratio_on_the_card():
    columns = {"y": np.r_[np.arange(30) % 4, np.zeros(30)], "arm": np.repeat(["A", "B"], 30)}
    card = result_of(columns, group="arm", reference={"arm": "A"}).glance
    assert not card.estimates and "had no events" in card.remark
    assert [group.value for group in card.groups] == ["1.43", "0.00"]
    assert "group_all_zero" in [notice.code for notice in card.cautions]
    assert mark_of(picture_of(columns, group="arm", reference={"arm": "A"}), Intervals).estimate[1] < 1e-9


def test_a_result_without_a_card_gives_its_paragraphs_and_cautions():
    caution, problem = Notice("a", "A.", "caution"), Notice("b", "B.", "problem")
    card = Result((Text("First", "answer"), Text("Second"), caution, Notice("c", "C."), problem), (), {}).glance
    assert (card.sentence, card.remark, card.cautions) == ("First", "Second.", (problem, caution))


def test_only_watched_work_is_done_to_mark_a_tab():
    seen, later = Notice("a", "A.", "caution"), Notice("b", "B.", "problem")
    page = Section(
        "p", "P", (seen, Deferred("w", lambda _: (later, seen), watched=True), Deferred("u", lambda _: 1 / 0))
    )
    assert cautions_in(page) == [seen]
    assert cautions_in(page, Job()) == [seen, later]


def test_a_predictor_that_is_clear_only_as_a_whole_shows_that_test():
    # The small reference level lies between the others, which differ only from each other.
    level = np.repeat(["a", "b", "c"], [12, 120, 120])
    counts = np.concatenate([np.tile([4, 16], 6), np.tile([6, 12], 60), np.tile([8, 14], 60)])
    result = result_of({"y": counts, "form": level}, predictors=["form"], reference={"form": "a"})
    assert result.glance.sentence == "y is associated with form"
    assert all(estimate.p > 0.05 for estimate in result.glance.estimates)
    assert "The test of form as a whole gave p < 0.001." in result.glance.remark
    assert " ".join(result.manuscript(Job()).results).count("as a whole") == 1


@pytest.mark.parametrize("most", [7, 28, 30])
def test_no_picture_goes_past_a_ceiling(most):
    random = np.random.default_rng(2)
    columns = {"y": random.binomial(most, random.beta(0.8, 0.5, 300)), "arm": np.tile(["A", "B"], 150)}
    analysis = analyse(dataset_from(columns), spec_of({"group": "arm", "out_of": most, "models": None}), Job())
    plot = effect_picture(analysis.regression, analysis.headline, analysis.findings)
    assert plot.y.ticks[-1] == (most, str(most)) and plot.y.limits[1] <= most + 0.5 and "higher" not in plot.caption
    assert analysis.bins.labels[-1] == str(most) and analysis.observed[:, -1].sum() == (columns["y"] == most).sum()


def test_a_rate_a_little_under_one_stays_by_the_year():
    columns = {"y": np.tile([1, 0, 0, 1, 1, 0, 0, 0], 10), "arm": np.tile(["A", "B"], 40), "years": np.full(80, 1.0)}
    card = result_of(columns, group="arm", exposure="years").glance
    assert card.measure == "Rate a year" and [group.value for group in card.groups] == ["0.50", "0.25"]


@pytest.mark.parametrize(
    ("outcome", "amount"),
    [("visits", "a lower number of visits"), ("seizure count", "a lower seizure count"), ("use", "lower use")],
)
def test_an_association_reads_as_english_whatever_the_outcome_is_called(outcome, amount):
    arm = np.arange(200) % 2
    columns = {outcome: np.random.default_rng(0).poisson(6 - 3 * arm), "arm": np.where(arm, "Brief", "Advice")}
    spec = parse_spec({"outcome": outcome, "group": "arm"})
    result = run_analysis(dataset_from(columns), spec, Job(), as_written=True)
    assert result.glance.sentence.startswith(f"Brief is associated with {amount}: ")
