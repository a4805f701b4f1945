"""What one row is: intervals, visits, members of a site, totals and the periods of a series."""

import numpy as np
import pytest

from engine.advice.proposing import propose
from engine.analyses.registry import questions_of
from engine.data.construct import dataset_from
from engine.messages import OfferStep
from tests.engine.advice.asking import ARMS, JOB, ROWS, held, random, replied, run, spec_of, trial


def intervals():
    person, start = np.arange(ROWS) // 4, np.arange(ROWS) % 4 * 30
    columns = {"y": random().integers(0, 2, ROWS), "arm": np.where(person % 2, "B", "A")}
    return columns | {"id": person, "from": start, "to": start + 30}


def _intervals():
    """Each person is followed for 300 days, which every event cuts in two."""
    rows, rng = [], random()
    for person in range(80):
        days = np.sort(rng.choice(np.arange(1, 300), rng.poisson(3 - 2 * (person % 2)), replace=False))
        spans = zip([0, *days], [*days, 300], strict=True)
        rows += [(person, person % 2, start, stop, int(stop < 300)) for start, stop in spans]
    return dict(zip(("id", "arm", "start", "stop", "y"), np.array(rows).T, strict=True))


def test_a_crossover_and_a_site_with_both_arms_are_left_alone():
    person = np.arange(ROWS) // 6
    columns = {"y": random().poisson(4 * random().lognormal(0, 0.6, 40)[person]), "arm": ARMS, "x": person}
    for keys in ({}, {"subject": "x"}):
        assert run(dataset_from(columns), spec_of(**keys)).values["n"] == ROWS


def test_people_who_are_tied_may_still_share_a_randomised_clinic():
    person, clinic = np.arange(480) // 2, np.arange(480) // 40
    outcome = random().poisson(4 * random().lognormal(0, 0.5, 12)[clinic])
    data = dataset_from({"y": outcome, "arm": np.where(clinic % 2, "B", "A"), "p": person, "c": clinic})
    assert held(data, spec_of(subject="p")).replies[0].changes["subject"] == "c"


@pytest.mark.parametrize("times", [1985 + np.arange(24), 201501 + np.arange(24) // 12 * 100 + np.arange(24) % 12])
def test_years_and_months_written_as_numbers_are_a_series_but_ids_sorted_by_arm_are_not(times):
    columns = {"y": random().poisson(30, 24), "arm": np.repeat(["A", "B"], 12)}
    assert held(dataset_from(columns | {"x": times}), spec_of()).code == "one_series"
    assert run(dataset_from(columns | {"x": 2001 + np.arange(24)}), spec_of()).answer


def test_intervals_lead_to_a_total_by_person():
    data, spec = dataset_from(intervals()), spec_of()
    reply = held(data, spec).replies[0]
    assert reply.action(spec) == OfferStep("Total it by person...", "collapse", {"row": "person"})
    totalled = spec.changed({"steps": [reply.step], **reply.changes})
    assert run(data, totalled).values["n"] == 60 and totalled.exposure


@pytest.mark.parametrize(
    ("row", "code"),
    [
        ("member", "rows_untied"),
        ("event", "not_totalled"),
        ("total", "population_needed"),
        ("tally", "frequencies_needed"),
    ],
)
def test_an_answer_about_the_rows_is_held_for_the_column_that_it_needs(row, code):
    assert held(dataset_from(trial()), spec_of(row=row)).code == code


@pytest.mark.parametrize(
    ("columns", "row", "keys"),
    [
        (trial(patient_id=np.arange(ROWS)), "person", {}),
        (trial(Teilnehmer=np.arange(ROWS) // 3), "member", {"subject": "Teilnehmer"}),
        (trial(x=np.arange(ROWS) // 4, z=random().integers(20, 80, 60).repeat(4)), "member", {"subject": "x"}),
        (intervals(), "event", {}),
        (trial(población=random().integers(900, 90_000, ROWS)), "total", {"exposure": "población"}),
        ({"a": np.arange(6), "b": [40, 25, 12, 6, 3, 1]}, "tally", {"weights": "b"}),
        (
            trial(year=2000 + np.arange(ROWS) // 12, m=np.arange(ROWS) % 12 + 1),
            "period",
            {"time": "year", "time_part": "m"},
        ),
        (trial(WTMEC2YR=random().uniform(900, 90_000, ROWS)), "respondent", {"survey": {"weights": "WTMEC2YR"}}),
    ],
)
def test_what_a_row_is_is_proposed(columns, row, keys):
    proposal = propose(dataset_from(columns), JOB)
    assert (proposal.row, proposal.keys) == (row, keys)


@pytest.mark.parametrize("keys", [{}, {"row": "event"}, {"subject": "id"}, {"subject": "id", "kind": "repeated"}])
def test_intervals_are_totalled_before_anything_else_is_asked_even_if_they_are_tied(keys):
    data, spec = dataset_from(_intervals()), spec_of(**keys)
    assert held(data, spec).code == "not_totalled"
    assert [question.code for question in questions_of(data, spec, JOB)] == ["not_totalled"]


@pytest.mark.parametrize("visits", [("Baseline", "Week 4", "Week 8"), (0, 1, 2)])
def test_a_visit_before_treatment_is_not_pooled_for_want_of_a_time(visits):
    person, visit = np.divmod(np.arange(600), 3)
    means = 6 * random().lognormal(0, 0.4, 200)[person] * np.where((person % 2 == 1) & (visit > 0), 0.6, 1)
    columns = {"y": random().poisson(means), "arm": ARMS[person], "p": person, "x": np.array(visits)[visit]}
    data, spec = dataset_from(columns), spec_of(kind="repeated", subject="p")
    question = held(data, spec)
    assert (question.code, question.replies[0].changes) == ("unused_visits", {"time": "x"})
    later = dataset_from({name: values[visit > 0] for name, values in columns.items()})
    assert not [question for question in questions_of(later, spec, JOB) if question.holds]


@pytest.mark.parametrize(("changing", "level"), [(2, "caution"), (40, "info")])
def test_a_group_that_changes_within_subjects_is_a_caution_only_where_it_looks_like_a_slip(changing, level):
    person = np.arange(ROWS) // 6
    data = dataset_from(trial(p=person, arm=np.where(person < changing, ARMS, ARMS[person])))
    notices = run(data, spec_of(kind="repeated", subject="p"), as_written=True).values["notices"]
    assert [notice["level"] for notice in notices if notice["code"] == "group_changes"] == [level]


def test_the_average_over_subjects_calls_them_by_the_analysts_word():
    data = dataset_from(trial(p=np.arange(ROWS) // 6))
    result = run(data, spec_of(kind="repeated", subject="p", unit="nests"), as_written=True)
    assert "average over 40 nests" in result.glance.remark


def test_rows_that_belong_together_get_the_mixed_models_unless_the_protocol_fixed_one():
    site = np.arange(ROWS) // 10
    counts = random().poisson(4 * random().lognormal(0, 0.7, 24)[site])
    data = dataset_from({"y": counts, "arm": np.where(site % 2, "B", "A"), "site": site})
    spec = replied(spec_of(), held(data, spec_of()).replies[0])
    result = run(data, spec)
    assert "mixed_nb" in result.values["models"] and "from 24 sites" in result.manuscript(JOB).results[0]
    fixed = spec_of(protocol_model="nb")
    fixed = replied(fixed, held(data, fixed).replies[0])
    assert (fixed.kind, fixed.protocol_model, fixed.subject) == ("counts", "nb", "site")


def test_a_mean_alone_waits_for_the_sites_too():
    site = np.arange(ROWS) // 20
    counts = random().poisson(4 * random().lognormal(0, 0.7, 12)[site])
    data, alone = dataset_from({"y": counts, "site": site}), spec_of(group=None)
    question = held(data, alone)
    assert question.code == "id_repeats"
    mean = run(data, replied(alone, question.replies[0])).card.estimates[0]
    between_sites = counts.reshape(12, 20).mean(axis=1).std(ddof=1) / np.sqrt(12)
    assert np.log(mean.high / mean.low) == pytest.approx(2 * 2.2 * between_sites / counts.mean(), rel=0.1)


def test_a_table_of_rates_is_recognised_before_its_strata_are_adjusted_for():
    """The young are many and seldom die, so the counts fall as the populations rise."""
    band, exposed = np.tile(np.arange(5), 2), np.repeat([0, 1], 5)
    size = np.rint(20_000 * 0.5**band * (1 + 3 * exposed))
    deaths = random().poisson(size * 0.0003 * 3.2**band * 1.4**exposed)
    data, spec = dataset_from({"y": deaths, "arm": exposed, "u": 40 + 10 * band, "v": size}), spec_of()
    for code in ("looks_like_exposure", "looks_like_totals"):
        question = held(data, spec)
        assert question.code == code
        spec = replied(spec, question.replies[0])
    assert (spec.exposure, spec.row) == ("v", "total")
    adjusting, leaving = held(data, spec).replies
    assert replied(spec, adjusting).predictors == ("u",) and run(data, replied(spec, adjusting))
    spec = replied(spec, leaving)
    crude = deaths[5:].sum() / size[5:].sum() / (deaths[:5].sum() / size[:5].sum())
    assert run(data, spec).values["headline"]["ratio"] == pytest.approx(crude)


def test_a_few_patients_numbered_within_their_arms_are_not_a_table_of_rates():
    days = random().integers(300, 366, 10)
    columns = {"y": random().poisson(3, 10), "arm": np.repeat(["A", "B"], 5), "u": np.tile(np.arange(5), 2), "v": days}
    for keys in ({}, {"exposure": "v"}):
        assert run(dataset_from(columns), spec_of(**keys)).values["n"] == 10


def test_before_and_after_in_two_stacked_series_is_held_and_becomes_a_controlled_series():
    year, town = np.tile(np.arange(1981, 2011), 2), np.repeat(["Ash", "Elm"], 30)
    counts = random().poisson(200 * 0.97 ** (year - 1981))
    data = dataset_from({"y": counts, "arm": np.where(year < 2000, "before", "after"), "x": year, "town": town})
    spec = spec_of(predictors=["town"])
    spec = replied(spec, held(data, spec).replies[0])
    assert (spec.kind, spec.time, spec.change_at, spec.predictors) == ("series", "x", "2000", ())
    assert run(data, spec.changed({"series_by": "town"})).values["headline"]["p"] > 0.05
    assert run(data, spec_of(group="town"))


def test_sites_that_are_crossed_with_species_are_not_taken_to_be_numbered_afresh():
    site, species = np.divmod(np.arange(24 * 7 * 4) // 4, 7)
    counts = random().poisson(3 * random().lognormal(0, 0.8, 24 * 7)[site * 7 + species])
    data = dataset_from({"y": counts, "arm": np.where(site < 12, "A", "B"), "s": site, "k": species})
    spec = spec_of(kind="repeated", subject="s", clusters=["k"])
    assert "id_restarts" not in [question.code for question in questions_of(data, spec, JOB)]
