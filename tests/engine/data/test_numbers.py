import math

import pytest

from engine.data.construct import dataset_from
from engine.data.dataset import Column, Kind
from engine.data.numbers import lone_number
from engine.data.steps.cells import holding, required_value
from engine.data.steps.columns import SetType
from engine.messages import UserError


@pytest.mark.parametrize(
    ("text", "value"),
    [("2.500", 2.5), ("2,5", 2.5), (" 2 500", 2500), ("2,500.5", 2500.5), ("2.500,5", 2500.5), ("1,000,000", 1e6)],
)
def test_a_text_with_one_meaning(text, value):
    assert lone_number(text) == required_value(text, Kind.NUMBER) == value


def test_a_text_with_two_meanings_is_never_guessed():
    assert math.isnan(lone_number("2,500"))
    with pytest.raises(UserError, match=r"could be 2500 or 2\.5"):
        required_value("2,500", Kind.NUMBER)


@pytest.mark.parametrize(
    ("other", "shown"), [("1,5", ["2.5", "1.5"]), ("1.5", ["2500", "1.5"]), ("15", ["2,500", "15"])]
)
def test_the_rest_of_a_column_settles_its_decimal_mark(other, shown):
    column = SetType(column="x", kind=Kind.NUMBER).alter(dataset_from({"x": ["2,500", other]})["x"])
    assert [column.text(0), column.text(1)] == shown


def test_a_stray_with_a_comma_is_not_the_number_that_it_resembles():
    column = Column("x", Kind.NUMBER, dataset_from({"x": [1.5, math.nan]})["x"].values, strays={1: "1,5"})
    assert holding(column, ["1,5"]).tolist() == [False, True]
