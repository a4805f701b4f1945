"""Totals, joins, counts and appends, on simulated data, against pandas and plain loops."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy import nan
from numpy.testing import assert_allclose, assert_array_equal

from engine.advice.tables import suggested_total
from engine.data.construct import dataset_from
from engine.data.dataset import Kind
from engine.data.identifiers import identifier
from engine.data.steps.base import StepTable
from engine.data.steps.registry import parse_step, step_form
from engine.messages import UserError

OTHER = {"data": "other.csv"}


def table_of(columns, labels=None):
    """Columns whose names begin with "date" hold days since 1970."""
    data = dataset_from(columns, labels)
    return replace(
        data, columns=tuple(replace(c, kind=Kind.DATE) if c.name.startswith("date") else c for c in data.columns)
    )


def day(text):
    return np.datetime64(text, "D").astype(float) if text else nan


def run(form, here, there=None, labels=None):
    step = parse_step(form)
    assert parse_step(step_form(step)) == step and step.sentence
    return step.apply(StepTable(table_of(here, labels), others={("other.csv", None): there and table_of(there)}))


def texts(table, name):
    return [table.data[name].text(row) for row in range(len(table.data))]


def total(*columns, by=("id",), **more):
    columns = [{"name": name, "of": of, "how": how} for name, of, how in columns]
    return {"step": "collapse", "by": by, "columns": columns, **more}


@pytest.mark.parametrize("seed", range(5))
def test_totals_agree_with_pandas(seed):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame({"id": random.integers(0, 25, 150), "site": random.choice(["a", "b"], 150)})
    frame["x"] = np.where(random.random(150) < 0.2, nan, random.normal(size=150))
    hows = ["count", "mean", "min", "max", "first", "last"]
    form = total(*((how, "x", how) for how in [*hows, "sum"]), ("rows", None, "count"), by=["site", "id"])
    result = run(form, {name: frame[name].tolist() for name in frame})
    groups = frame.groupby(["site", "id"]).x
    for how in hows:
        assert_allclose(result.data[how].values, groups.agg(how))
    assert_allclose(result.data["sum"].values, groups.sum(skipna=False))
    assert_array_equal(result.data["rows"].values, groups.size())
    assert f'"sum" is missing for {groups.sum(skipna=False).isna().sum()} of the {len(groups)}' in result.remark


def test_constant_columns_come_along_and_the_others_are_named():
    rows = {
        "id": ["b", "a", "b", None],
        "age": [nan, 50, 61, 9],
        "dose": [1, 2, 3, 4],
        "days": [90, 90, 90, 90],
        "n": [1, 0, 2, 7],
    }
    result = run(total(("n", "n", "sum"), ("time", "days", "sum")), rows, labels={"n": "Falls", "age": "Age"})
    assert {c.title: texts(result, c.name) for c in result.data.columns} == {
        "id": ["a", "b"],
        "Age": ["50", "61"],
        "Falls": ["0", "3"],
        "time": ["90", "180"],
    }
    assert result.note == 'Left behind, as they vary within "id": "dose".'
    assert result.remark == 'Left out, for lack of a value in "id": 1 row (see line 5).'


@pytest.mark.parametrize("seed", range(5))
def test_time_at_risk_is_the_time_that_intervals_cover(seed):
    random = np.random.default_rng(seed)
    person, start = random.integers(0, 12, 40), random.integers(0, 60, 40)
    stop = start + random.integers(0, 25, 40)
    form = total(intervals={"name": "time", "start": "start", "stop": "stop"})
    result = run(form, {"id": person, "start": start, "stop": stop})
    covered = [
        len({moment for row in np.flatnonzero(person == one) for moment in range(start[row], stop[row])})
        for one in np.unique(person)
    ]
    assert_array_equal(result.data["time"].values, covered)
    assert "overlap" in result.remark
    with pytest.raises(UserError, match='"stop" is before "start" on line 3'):
        run(form, {"id": [1, 1], "start": [0, 5], "stop": [5, 4]})
    gap = run(form, {"id": [1, 1, 2, 2], "start": [0, 5, 0, 7], "stop": [5, nan, 7, 9]})
    assert texts(gap, "time") == ["", "9"] and "overlap" not in gap.remark


@pytest.mark.parametrize(("unit", "frequency"), [("week", "W-SUN"), ("month", "M"), ("year", "Y")])
def test_dated_events_give_every_period_with_empty_ones_as_zero(unit, frequency):
    random = np.random.default_rng(1)
    days, ward = random.integers(-900, 2500, 12) + 0.75, random.choice(["East", "West"], 12)
    form = total(("n", None, "count"), by=["ward"], periods={"name": "start", "column": "date", "unit": unit})
    result = run(form, {"ward": ward, "beds": np.where(ward == "East", 20, 30), "date": days})
    periods = pd.to_datetime(days, unit="D").to_period(frequency)
    every = pd.period_range(periods.min(), periods.max())
    expected = [((ward == name) & (periods == period)).sum() for name in ("East", "West") for period in every]
    assert_array_equal(result.data["n"].values, expected)
    assert texts(result, "start") == [str(period.start_time.date()) for period in every] * 2
    assert texts(result, "beds") == ["20"] * len(every) + ["30"] * len(every) and 0 in expected


def test_variables_from_a_date():
    dates = {"date": [day("2024-02-29") + 0.9, day("1969-12-28"), nan]}
    for part, expected in {
        "year": ["2024", "1969"],
        "month": ["February", "December"],
        "weekday": ["Thursday", "Sunday"],
    }.items():
        assert texts(run({"step": "date_part", "name": "x", "column": "date", "part": part}, dates), "x") == [
            *expected,
            "",
        ]
    since = {"step": "time_since", "name": "x", "column": "date", "date": "2020-02-29", "unit": "years"}
    assert_allclose(run(since, dates).data["x"].values[[0, 2]], [4, nan])


JOIN = {"step": "join", **OTHER, "on": {"id": "code"}}


@pytest.mark.parametrize(
    ("here", "there"),
    [
        ([7, 8, 9, nan], ["8", " 007", "x", None]),
        (["7.0", "8", "9", None], [8, 7, 1, nan]),
        (["AB 1", "ab-2", "c", None], ["ＡB-2", "ab1 ", "d", None]),
        ([7.5, 8, 9, nan], [8, 7.5, 1, nan]),
    ],
)
def test_keys_match_whatever_their_spaces_case_and_type_and_empty_ones_never(here, there):
    result = run(JOIN, {"id": here}, {"code": there, "age": [80, 70, 10, 0]})
    assert texts(result, "age") == ["70", "80", "", ""]
    assert result.note == "Matched: 2 of 4 rows here, and 2 of 4 there."
    assert result.quoting.count("With no match") == 2 and "(empty)" not in result.outcome.text


def test_a_join_never_multiplies_rows_or_replaces_a_column():
    with pytest.raises(UserError, match=r"see line 2 and line 4") as refusal:
        run(JOIN, {"id": ["p17", "p2"]}, {"code": ["P17", "p2", "p 17"], "age": [1, 2, 3]})
    assert '"P17"' in refusal.value.notice.in_full and "P17" not in refusal.value.notice.text
    with pytest.raises(UserError, match='No "id" here matches any "code"'):
        run(JOIN, {"id": [1]}, {"code": [2], "age": [1]})
    visits = {"id": [1, 1, 2], "visit": ["a", "b", "a"], "age": [0, 0, 0]}
    result = run(
        JOIN | {"on": {"id": "id", "visit": "v"}}, visits, {"id": [2, 1, 1], "v": ["A", "B", "A"], "age": [5, 6, 7]}
    )
    assert (texts(result, "age"), texts(result, "age_2")) == (["0"] * 3, ["7", "6", "5"])


COUNT = {"step": "count_events", **OTHER, "on": {"id": "who"}, "name": "n"}


def test_a_person_with_no_events_gets_zero_and_stays():
    events = {"who": ["2", "2", "1", "99", None], "kind": ["fall", "fall", "faint", "fall", "fall"]}
    result = run(COUNT, {"id": [1, 2, 3, nan]}, events)
    assert texts(result, "n") == ["1", "2", "0", ""]
    assert "match nobody here: 2 rows" in result.remark and '"99"' in result.quoting
    falls = run(COUNT | {"where": [{"column": "kind", "test": "is", "value": "fall"}]}, {"id": [1, 2, 3]}, events)
    assert texts(falls, "n") == ["0", "2", "0"]
    assert "more than once" in run(COUNT, {"id": [2, 2]}, events).remark


@pytest.mark.parametrize("seed", range(5))
def test_events_are_counted_between_each_persons_dates(seed):
    random = np.random.default_rng(seed)
    start = random.integers(0, 10, 30).astype(float)
    stop, who, when = start + random.integers(0, 10, 30), random.integers(0, 35, 400), random.integers(0, 20, 400) + 0.5
    stop[0], when[:9] = nan, nan
    form = COUNT | {"between": {"date": "date", "start": "date_in", "stop": "date_out"}}
    result = run(form, {"id": np.arange(30), "date_in": start, "date_out": stop}, {"who": who, "date": when})
    expected = [((who == row) & (when >= start[row]) & (when < stop[row] + 1)).sum() for row in range(1, 30)]
    assert_array_equal(result.data["n"].values, [nan, *expected])
    assert f"Counted: {sum(expected)} of 400" in result.note and "more than once" not in result.remark


def test_an_event_on_the_day_that_two_intervals_share_is_counted_once():
    form = COUNT | {"between": {"date": "t", "start": "a", "stop": "b"}}
    result = run(form, {"id": [1, 1], "a": [0, 5], "b": [5, 9]}, {"who": [1] * 4, "t": [0, 5, 6, 9]})
    assert texts(result, "n") == ["2", "2"] and not result.remark


def test_appending_lines_up_columns_and_loses_no_cell():
    here = {"id": [1, 2], "Arm": ["b", "a"], "y": [3, 4], "old": [1, 1]}
    there = {"y": ["5", "10+"], "arm ": ["c", "a"], "id": [3, 4], "new": ["x", None]}
    result = run({"step": "append", **OTHER, "origin": "site", "here": "Leeds", "there": "York"}, here, there)
    assert {column.name: texts(result, column.name) for column in result.data.columns} == {
        "id": ["1", "2", "3", "4"],
        "Arm": ["b", "a", "c", "a"],
        "y": ["3", "4", "5", "10+"],
        "old": ["1", "1", "", ""],
        "new": ["", "", "x", ""],
        "site": ["Leeds", "Leeds", "York", "York"],
    }
    assert all(f'"{name}"' in result.remark for name in ("old", "new", "y")) and result.data["y"].strays == {3: "10+"}
    excluded = parse_step({"step": "exclude_row", "line": 2, "origin": '"other.csv"'}).apply(result)
    assert texts(excluded, "id") == ["1", "2", "4"]


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        (("Drinks at baseline", "Drinks at 3 months"), "Drinks"),
        (("Week 2: seizures per day", "Week 4: seizures per day"), "Seizures per day"),
        (("Stürze nach 3 Monaten", "Stürze nach 6 Monaten"), "Stürze"),
        (("Falls", "Falls"), "Falls"),
        (("Falls in past month (visit 1)", "Falls in past month (visit 2)"), "Falls in past month"),
        (("Baseline", "Follow-up"), ""),
    ],
)
def test_reshaping_keeps_what_the_labels_share(labels, expected):
    form = {"step": "reshape_long", "time": "t", "times": [0, 1], "measures": [{"name": "y", "columns": ["a", "b"]}]}
    assert run(form, {"a": [1], "b": [2]}, labels=dict(zip("ab", labels, strict=True))).data["y"].label == expected


def test_the_identifier_is_found_by_its_cells_and_then_its_name():
    columns = {"weight": [61.5, 70.2, 80.1], "arm": ["a", "b", "a"], "Nr": [4, 9, 2]}
    assert identifier(table_of(columns)) == "Nr"
    assert identifier(table_of(columns | {"patient_id": ["x", "y", "z"]})) == "patient_id"
    assert identifier(table_of(columns), other_than=["Nr"]) is None


@pytest.mark.parametrize("ending", [[1, 0, 1, 1, 0], ["Ja", "Nein", "Ja", "Ja", "Nein"], [1, 2, 1, 1, 0]])
def test_intervals_are_recognised_and_their_events_counted_however_they_are_coded(ending):
    rows = {
        "Nr": [7, 7, 9, 9, 9],
        "Arm": list("aabbb"),
        "bis": [5, 9, 2, 4, 20],
        "von": [0, 5, 0, 2, 4],
        "Status": ending,
    }
    moved = {name: np.add(rows[name], 31).tolist() for name in ("Nr", "von", "bis")}
    rows = {name: cells + moved.get(name, cells) for name, cells in rows.items()}
    result = run(step_form(guess := suggested_total(table_of(rows))), rows)
    assert [texts(result, name) for name in guess.creates] == [["1", "2"] * 2, ["9", "20"] * 2]


def test_a_total_of_a_list_of_events_says_that_it_has_no_zeros():
    result = run(total(("n", None, "count")), {"id": [1, 1, 2]})
    assert texts(result, "n") == ["2", "1"] and "Anyone with no event" in result.remark


@pytest.mark.parametrize(
    ("form", "columns"),
    [
        ({"step": "declare_missing", "column": "a", "values": ["9"]}, ()),
        ({"step": "correct_cell", "line": 2, "column": "a", "old": "1", "value": "2"}, ()),
        ({"step": "ratio", "name": "new", "first": "a", "second": "b"}, ("a", "b")),
        ({"step": "filter_rows", "conditions": [{"column": "a", "test": "missing"}]}, ("a",)),
        ({"step": "join", "on": {"a": "there"}, "columns": ["brought"], **OTHER}, ("a",)),
        ({"step": "collapse", "by": ["a"], "columns": [{"name": "new", "of": "b", "how": "sum"}]}, ("a", "b")),
    ],
)
def test_a_step_draws_on_the_columns_here_that_it_makes_something_from(form, columns):
    assert parse_step(form).draws_on == columns
