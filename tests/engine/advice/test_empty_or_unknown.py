"""Counting empty cells as 0 must not turn a count that was given as missing into a zero."""

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from engine.data.dataset import Column, Kind
from engine.data.reading.options import ReadOptions
from engine.data.reading.read import read_table
from engine.data.steps.columns import DeclareMissing, FillEmpty
from engine.jobs import Job

FILLED = [1, 0, np.nan, 2, 0]


def read(path, **options):
    return read_table(path, ReadOptions(**options), Job()).dataset


def filled(column):
    return FillEmpty(column="y").alter(column).values


def text_file(tmp_path, cells):
    path = tmp_path / "falls.csv"
    path.write_text("id,y\n" + "".join(f"{row},{cell}\n" for row, cell in enumerate(cells)))
    return path


def test_a_code_treated_as_missing_stays_missing_wherever_its_row_goes():
    column = Column("y", Kind.NUMBER, np.array([1, np.nan, 999, 2, np.nan]))
    declared = DeclareMissing(column="y", values=("999",)).alter(column)
    np.testing.assert_array_equal(filled(declared), FILLED)
    np.testing.assert_array_equal(filled(declared.take(np.array([2, 1]))), [np.nan, 0])
    assert declared.fingerprint == Column("y", Kind.NUMBER, np.array([1, np.nan, np.nan, 2, np.nan])).fingerprint


@pytest.mark.parametrize(("mark", "options"), [("NA", {}), ("999", {"missing": ("999",)}), ("?", {"missing": ("?",)})])
def test_a_mark_in_the_file_stays_missing(tmp_path, mark, options):
    np.testing.assert_array_equal(filled(read(text_file(tmp_path, [1, "", mark, 2, ""]), **options)["y"]), FILLED)


def test_na_is_an_empty_cell_where_no_other_is(tmp_path):
    np.testing.assert_array_equal(filled(read(text_file(tmp_path, [1, "NA", 3, 2]))["y"]), [1, 0, 3, 2])


@pytest.mark.parametrize("declared", [99, {"lo": 90, "hi": 100}])
def test_a_code_that_spss_declares_stays_missing(tmp_path, declared):
    frame = pd.DataFrame({"y": [1, None, 99, 2, None], "arm": ["a", "b", "x", "a", "b"]})
    pyreadstat.write_sav(frame, tmp_path / "falls.sav", missing_ranges={"y": [declared], "arm": ["x"]})
    data = read(tmp_path / "falls.sav")
    np.testing.assert_array_equal(filled(data["y"]), FILLED)
    assert data["arm"].levels == ("a", "b")
