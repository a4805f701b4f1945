import datetime
import io
import zipfile
from pathlib import Path

import openpyxl
import pytest
import xlsxwriter

from engine.data import limits
from engine.messages import UserError

ROWS = [["id", "site", "n"], [1, "Leeds", 3], [2, "York", 0], [3, "York", 5], [4, "Hull", 1]]


def workbook(prepare=lambda book: None, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    prepare(book)
    stream = io.BytesIO()
    book.save(stream)
    return stream.getvalue()


def test_the_first_visible_table_is_read(read):
    def hide(book):
        book["Old"].sheet_state = "hidden"

    content = workbook(hide, About=[["Read me"]], Codes=[["name", "meaning"], ["n", "falls"]], Old=ROWS, Data=ROWS)
    assert read(content, "a.xlsx").understood.sheet == "Data"
    assert read(content, "a.xlsx", sheet="old").understood.sheet == "Old"
    with pytest.raises(UserError, match="Data") as refusal:
        read(content, "a.xlsx", sheet="Main")
    assert refusal.value.code == "no_such_sheet"


@pytest.mark.parametrize("options", [{}, {"header_row": 5}])
def test_rows_are_numbered_as_the_sheet_has_them(read, cells, options):
    rows = [[], [], [None, None, "Title"], [], *([None, None, *row] for row in ROWS), [None, None, "Total", None, 9]]
    reading = read(workbook(Data=rows), "a.xlsx", **options)
    assert cells(reading) == cells(read(workbook(Data=ROWS), "a.xlsx"))
    assert reading.dataset.place(0) == "row 6"


def test_kinds_of_cell(read, cells):
    day = datetime.date(2024, 1, 2)
    rows = [["n", "day", "ok", "code"], ["3", day, True, 1], ["#DIV/0!", "2024-01-03", False, "a"], [2, day, True, "b"]]
    assert cells(read(workbook(Data=rows), "a.xlsx")) == {
        "n": ["3", "", "2"],
        "day": ["2024-01-02", "2024-01-03", "2024-01-02"],
        "ok": ["TRUE", "FALSE", "TRUE"],
        "code": ["1", "a", "b"],
    }


def test_merged_labels_fill_down_and_merged_numbers_are_asked_about(read, cells):
    content = workbook(lambda book: [book["Data"].merge_cells(span) for span in ("B3:B4", "C2:C3")], Data=ROWS)
    reading = read(content, "a.xlsx")
    assert cells(reading)["site"] == ["Leeds", "York", "York", "Hull"]
    assert [question.code for question in reading.questions] == ["merged_cells"]
    assert cells(read(content, "a.xlsx", columns={"n": {"merged_cells": "first"}}))["n"] == ["3", "", "5", "1"]


def test_content_outranks_the_suffix(read):
    assert len(read(workbook(Data=ROWS), "really a workbook.csv").dataset) == 4
    assert len(read("id\tn\n1\t2\n", "really text.XLS").dataset) == 1


def test_a_cut_off_workbook(read):
    with pytest.raises(UserError, match=r"a\.xlsx") as refusal:
        read(workbook(Data=ROWS)[:2000], "a.xlsx")
    assert refusal.value.code == "damaged_file"


@pytest.mark.parametrize("rows", [[], ROWS[:1]])
def test_a_sheet_without_data(read, rows):
    with pytest.raises(UserError) as refusal:
        read(workbook(Data=rows), "a.xlsx")
    assert refusal.value.code == "no_rows"


@pytest.mark.parametrize("name", ["CQ1048576", "XFD1048576", "XFD2", "B90000"])
def test_a_far_off_cell_is_left_out_and_named(read, cells, name):
    def slip(book):
        book["Data"][name] = "x"

    reading = read(workbook(slip, Data=ROWS), "a.xlsx")
    assert cells(reading) == cells(read(workbook(Data=ROWS), "a.xlsx"))
    assert [notice.text for notice in reading.notices] == [f"Left out what stands far from the table, in {name}."]


def test_a_sprawling_sheet_is_refused_only_if_it_is_read(read):
    def sprawl(book):
        for step in range(50):
            book["Scratch"].cell(1_048_576 - step, 16_384, 1)

    content = workbook(sprawl, Data=ROWS, Scratch=ROWS)
    assert len(read(content, "a.xlsx").dataset) == 4
    with pytest.raises(UserError) as refusal:
        read(content, "a.xlsx", sheet="Scratch")
    assert refusal.value.code == "too_many_cells"


def test_hidden_rows_and_unsaved_formulas_are_declared(read):
    def prepare(book):
        book["Data"].row_dimensions[4].hidden = book["Other"].row_dimensions[2].hidden = True
        book["Data"]["D5"] = "=1+1"

    data = read(workbook(prepare, Other=[["About"]], Data=[[None, *row] for row in ROWS]), "a.xlsx").dataset
    assert data.declared.hidden_rows.tolist() == [2]
    assert {name: rows.tolist() for name, rows in data.declared.unsaved_formulas.items()} == {"n": [3]}


@pytest.mark.parametrize(("values", "shown"), [((0, 0), ["", ""]), ((0, 4), ["0", "4"])])
def test_zeros_that_stand_in_for_every_formula_are_not_values(read, cells, values, shown):
    stream = io.BytesIO()
    with xlsxwriter.Workbook(stream) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["id", "n"])
        for row, value in enumerate(values, 1):
            sheet.write(row, 0, row)
            sheet.write_formula(row, 1, f"=A{row + 1}*4-4", None, value)
    reading = read(stream.getvalue(), "a.xlsx")
    assert cells(reading)["n"] == shown
    assert ("n" in reading.dataset.declared.unsaved_formulas) == (not any(shown))


# These and the locked files below hold made-up data, saved by LibreOffice.
@pytest.mark.parametrize("name", ["shifts.xlsx", "shifts.xls", "shifts.ods"])
def test_durations_merged_cells_and_hidden_rows_in_each_kind_of_workbook(read, cells, name):
    """Made-up data saved by LibreOffice: the same days as [h]:mm, h:mm and mm:ss; A2:A3 merged; row 4 hidden."""
    reading = read((Path(__file__).parent / name).read_bytes(), name)
    for column in "abc":
        assert reading.dataset.numbers(column).tolist() == [6, 33, 60, 0, 1692]
        assert reading.dataset[column].unit == "hours"
    assert cells(reading)["site"] == ["x0", "x0", "x2", "x3", "x4"]
    assert reading.dataset.declared.hidden_rows.tolist() == [2]
    assert not reading.dataset.declared.unsaved_formulas


@pytest.mark.parametrize("name", ["locked.xlsx", "locked.xls", "locked.ods"])
def test_a_password_is_named_as_the_cause(read, name):
    """One cell, saved with a password by LibreOffice (the xlsx file by msoffcrypto-tool)."""
    with pytest.raises(UserError, match="password"):
        read((Path(__file__).parent / name).read_bytes(), name)


def test_far_off_formatting_does_no_harm(read):
    def format_far_cell(book):
        book["Data"].cell(1_048_576, 16_384).number_format = "0.0"

    assert len(read(workbook(format_far_cell, Data=ROWS), "a.xlsx").dataset) == 4


def test_unpacked_size_is_limited(read, monkeypatch):
    stream = io.BytesIO(workbook(Data=ROWS))
    with zipfile.ZipFile(stream, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("padding.xml", " " * 200_000)
    monkeypatch.setattr(limits, "MAX_BYTES", 100_000)
    with pytest.raises(UserError, match="unpacks") as refusal:
        read(stream.getvalue(), "a.xlsx")
    assert refusal.value.code == "too_large"


@pytest.mark.parametrize("name", ["falls.xls", "falls.ods"])
def test_other_kinds_of_workbook(read, cells, name):
    """Made-up data saved by LibreOffice: a sheet of notes, then a title, a table and a row of totals by formula."""
    content = (Path(__file__).parent / name).read_bytes()
    reading = read(content, name)
    assert reading.understood.sheet == "Data" and reading.dataset.place(0) == "row 4"
    assert cells(reading) == {
        "site": ["Zürich", "York", "York", "Hull"],
        "seen": ["2024-01-02", "2024-01-03", "2024-01-04", "2024-01-05"],
        "falls": ["3", "0", "", "1"],
        "years": ["0.5", "1.25", "2", "1"],
    }
    with pytest.raises(UserError):
        read(content[: len(content) // 3], name)
