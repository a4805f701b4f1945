from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy import nan
from numpy.testing import assert_allclose, assert_array_equal

from engine.data.construct import dataset_from
from engine.data.dataset import Kind
from engine.data.steps.base import StepTable
from engine.data.steps.registry import STEPS, parse_step
from engine.data.steps.reshape import measure_and_time
from engine.messages import UserError

DATA = dataset_from(
    {
        "a": [0, 3, 99, nan, -1],
        "b": [2, 0, 1, 4, nan],
        "arm": ["x", "y", "z", None, "x"],
        "typed": ["1", "10+", "2.5", None, "−9"],
        "start": ["2024-02-27", "2023-12-31", None, "2020-01-01", "2020-01-01"],
        "end": ["2024-03-01", "2023-12-30", "2024-01-01", "2021-01-01", "2020-01-01"],
    }
)
DATES = [{"step": "set_type", "column": name, "kind": "date"} for name in ("start", "end")]
NUMBERS = {"step": "set_type", "column": "typed", "kind": "number"}


def run(*forms, data=DATA):
    table = StepTable(data)
    for form in forms:
        step = parse_step(form)
        assert parse_step(step.model_dump(mode="json")) == step
        assert step.sentence
        table = step.apply(table)
    return table


def texts(table, name):
    return [table.data[name].text(row) for row in range(len(table.data))]


def where(column, test, value="", **more):
    return {"step": "filter_rows", "conditions": [{"column": column, "test": test, "value": value}], **more}


@pytest.mark.parametrize(
    ("form", "expected"),
    [
        ({"step": "sum", "columns": ["a", "b"]}, [2, 3, 100, nan, nan]),
        ({"step": "sum", "columns": ["a", "b"], "skip_missing": True}, [2, 3, 100, 4, -1]),
        ({"step": "sum", "columns": ["a"], "skip_missing": True}, [0, 3, 99, nan, -1]),
        ({"step": "difference", "first": "a", "second": "b"}, [-2, 3, 98, nan, nan]),
        ({"step": "ratio", "first": "a", "second": "b"}, [0, nan, 99, nan, nan]),
        ({"step": "log_plus_one", "column": "a"}, [0, np.log(4), np.log(100), nan, nan]),
        ({"step": "rescale", "column": "b", "centre": 1, "unit": 2}, [0.5, -0.5, 0, 1.5, nan]),
        ({"step": "rescale", "column": "b", "unit": "sd"}, np.array([0.25, -1.75, -0.75, 2.25, nan]) / 1.7078251),
        ({"step": "days_between", "first": "start", "second": "end"}, [3, -1, nan, 366, 0]),
    ],
)
def test_new_numbers(form, expected):
    assert_allclose(run(*DATES, {**form, "name": "new"}).data["new"].values, expected, rtol=1e-7)


def test_new_categories():
    bands = run({"step": "bands", "name": "new", "column": "a", "cuts": [3, 0]})
    assert texts(bands, "new") == ["0 to under 3", "3 or more", "3 or more", "", "Under 0"]
    threshold = run({"step": "threshold", "name": "new", "column": "a", "test": "above", "value": 0})
    assert texts(threshold, "new") == ["No", "Yes", "Yes", "", "No"]


def test_only_values_that_cannot_be_worked_out_are_remarked_on():
    assert run({"step": "ratio", "name": "new", "first": "a", "second": "b"}).remark
    assert not run({"step": "difference", "name": "new", "first": "a", "second": "b"}).remark


def test_what_looks_equal_is_equal_but_long_ids_are_not():
    data = dataset_from({"x": [0.1 + 0.2, 0.4], "id": [900719925474099, 900719925474098]})
    assert len(run(where("x", "at_most", "0.3"), data=data).data) == 1
    assert len(run(where("id", "is", "900719925474099"), data=data).data) == 1


def test_changing_type_loses_no_cell():
    numbers = run(NUMBERS).data["typed"]
    assert_array_equal(numbers.values, [1, nan, 2.5, nan, -9])
    assert numbers.strays == {1: "10+"}
    back = run(NUMBERS, {**NUMBERS, "kind": "category"})
    assert texts(back, "typed") == ["1", "10+", "2.5", "", "-9"]


def test_missing_codes_may_be_strays_numbers_dates_or_levels():
    def declare(column, *values):
        return {"step": "declare_missing", "column": column, "values": values}

    table = run(NUMBERS, *DATES, declare("typed", "10+", "-9.0"), declare("arm", "y"), declare("end", "2020-01-01"))
    assert_array_equal(table.data.numbers("typed"), [1, nan, 2.5, nan, nan])
    assert table.data["arm"].levels == ("x", "z")
    assert texts(table, "arm") == ["x", "", "z", "", "x"]
    assert texts(table, "end")[-1] == ""
    assert run(declare("a", 99)).data["a"].missing.sum() == 2


def test_levels_are_swapped_merged_and_ordered():
    swapped = run({"step": "rename_levels", "column": "arm", "names": {"x": "y", "y": "x"}})
    assert texts(swapped, "arm") == ["y", "x", "z", "", "y"]
    merged = run(
        {"step": "rename_levels", "column": "arm", "names": {"y": "x"}},
        {"step": "order_levels", "column": "arm", "levels": ["z"]},
    )
    assert merged.data["arm"].levels == ("z", "x")
    assert texts(merged, "arm") == ["x", "x", "z", "", "x"]


@pytest.mark.parametrize(
    ("form", "lines"),
    [
        (where("a", "at_least", "3"), [3, 4]),
        (where("a", "at_least", "3", action="drop"), [2, 5, 6]),
        (where("a", "is_not", "3"), [2, 4, 6]),
        (where("arm", "is_not", "x"), [3, 4]),
        (where("arm", "missing"), [5]),
        (where("end", "below", "2021-01-01"), [6]),
        (
            {
                "step": "filter_rows",
                "match": "any",
                "conditions": [
                    {"column": "a", "test": "below", "value": 0},
                    {"column": "arm", "test": "is", "value": "y"},
                ],
            },
            [3, 6],
        ),
        ({"step": "exclude_row", "line": 4}, [2, 3, 5, 6]),
    ],
)
def test_rows_that_remain(form, lines):
    assert run(*DATES, form).data.lines.tolist() == lines


def test_a_correction_settles_a_stray_and_leaves_the_source_alone():
    fix = {"step": "correct_cell", "line": 3, "column": "typed", "old": "10+", "value": "10"}
    assert run(NUMBERS, where("b", "below", "2"), fix).data.numbers("typed").tolist() == [10, 2.5]
    run({"step": "correct_cell", "line": 3, "column": "a", "old": "3", "value": ""})
    assert DATA["a"].values[1] == 3


def test_reshaping_agrees_with_pandas():
    random = np.random.default_rng(1)
    wide = {"id": np.arange(9), **{f"y{time}": random.poisson(3, 9) for time in (0, 3, 6)}}
    wide |= {"mood0": random.choice(["low", "ok"], 9), "mood6": random.choice(["high", "ok"], 9)}
    measures = [{"name": "y", "columns": ["y0", "y3", "y6"]}, {"name": "mood", "columns": ["mood0", None, "mood6"]}]
    form = {"step": "reshape_long", "time": "t", "times": [0, 3, 6], "measures": measures, "subject": "person"}
    table = run(form, data=dataset_from(wide))
    expected = pd.wide_to_long(pd.DataFrame(wide), ["y", "mood"], "id", "t").sort_index().reset_index().fillna("")
    for name in expected:
        assert texts(table, name) == expected[name].astype(str).tolist()
    assert_array_equal(table.data["person"].values, expected["id"] + 1)
    assert [table.occasion(row) for row in range(4)] == ["0", "3", "6", "0"]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("drinks_3m", ("drinks", "3m")),
        ("drinks12", ("drinks", "12")),
        ("heavy_days_baseline", ("heavy_days", "baseline")),
        ("t2_drinks", ("drinks", "t2")),
        ("Drinks week 4", ("Drinks", "week 4")),
        ("spring", ("value", "spring")),
    ],
)
def test_guesses_from_wide_names(name, expected):
    assert measure_and_time(name) == expected


@pytest.mark.parametrize(
    ("form", "code"),
    [
        ({"step": "rename_column", "column": "a", "name": "b"}, "name_taken"),
        ({"step": "rename_column", "column": "a", "name": " "}, "bad_step"),
        ({"step": "label_column", "column": "gone", "label": "x"}, "unknown_column"),
        ({"step": "set_type", "column": "arm", "kind": "number"}, "wrong_type"),
        ({"step": "order_levels", "column": "a", "levels": ["0"]}, "wrong_type"),
        ({"step": "sum", "name": "new", "columns": ["a", "typed"]}, "stray_text"),
        ({"step": "sum", "name": "new", "columns": ["a", "arm"]}, "not_numeric"),
        ({"step": "days_between", "name": "new", "first": "a", "second": "b"}, "wrong_type"),
        ({"step": "correct_cell", "line": 3, "column": "a", "old": "3", "value": "1,500"}, "bad_value"),
        ({"step": "correct_cell", "line": 3, "column": "a", "old": "4", "value": "5"}, "cell_changed"),
        ({"step": "exclude_row", "line": 80}, "row_not_found"),
        (where("a", "above", "1000"), "no_rows_left"),
        (where("typed", "above", "1"), "stray_text"),
        ({"step": "explode"}, "bad_step"),
    ],
)
def test_refusals(form, code):
    with pytest.raises(UserError) as refusal:
        run(NUMBERS, form)
    assert refusal.value.code == code


def test_a_doubt_survives_a_change_of_type():
    data = replace(DATA, columns=(replace(DATA["a"], doubt="Which decimal mark?"),))
    assert run({"step": "set_type", "column": "a", "kind": Kind.CATEGORY}, data=data).data["a"].doubt


def test_every_step_declares_fields_that_it_has():
    for kind in STEPS.values():
        assert {*kind.column_fields, *kind.level_fields} <= set(kind.model_fields)
