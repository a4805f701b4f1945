import datetime
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from engine.data.dataset import Kind, LabelledAmountsError
from engine.data.reading.data_file import DataFile
from engine.data.reading.formats import labelled
from engine.data.steps.base import StepTable
from engine.data.steps.registry import parse_step, replay
from engine.jobs import Job
from engine.messages import UserError

FRAME = pd.DataFrame(
    {
        "arm": [2.0, 1, 10, 1, 2, 1],
        "drinks": [0.0, 3, 99, 7, 1, 2],
        "note": ["NA", "", "None", "x", "x", "x"],
        "day": [datetime.date(2024, 1, 2)] * 6,
    }
)


@pytest.fixture
def written(tmp_path):
    def written(write, **about):
        write(FRAME, str(tmp_path / "written"), **about)
        return (tmp_path / "written").read_bytes()

    return written


def test_spss_labels_and_missing_codes(read, cells, written):
    content = written(
        pyreadstat.write_sav,
        column_labels={"drinks": "Drinks in a week"},
        variable_value_labels={"arm": {1: "Usual", 2: "Advice", 10: "App"}, "drinks": {0: "None", 99: "Refused"}},
        missing_ranges={"drinks": [99]},
    )
    reading = read(content, "a.SAV")
    assert reading.dataset["arm"].levels == ("Usual", "Advice", "App")
    assert (reading.dataset["drinks"].kind, reading.dataset["drinks"].title) == (Kind.NUMBER, "Drinks in a week")
    assert cells(reading)["drinks"] == ["0", "3", "", "7", "1", "2"]
    assert cells(reading)["note"][:3] == ["NA", "", "None"]
    assert cells(reading)["day"][0] == "2024-01-02"


def test_lettered_missing_values_are_not_empty_cells(read, tmp_path):
    frame = pd.DataFrame({"drinks": [2.0, "a", np.nan, 0.5, "b"], "refused": ["a"] * 5, "note": [*"abcde"]})
    letters = {"drinks": ["a", "b"], "refused": ["a"]}
    labels = {"drinks": {"a": "Refused"}}
    pyreadstat.write_dta(frame, tmp_path / "a", missing_user_values=letters, variable_value_labels=labels)
    dataset = read((tmp_path / "a").read_bytes(), "a.dta").dataset
    np.testing.assert_array_equal(dataset["drinks"].values, [2, np.nan, np.nan, 0.5, np.nan])
    assert dataset["drinks"].empty.tolist() == [False, False, True, False, False]
    assert dataset["refused"].unknown.all()
    assert dataset["note"].levels == (*"abcde",)


def test_shared_labels_are_told_apart(read, written):
    content = written(
        pyreadstat.write_dta,
        column_labels={"arm": "Week 1", "drinks": "Week 1"},
        variable_value_labels={"arm": {1: "Other", 2: "Other", 10: "App"}},
    )
    arm = read(content, "a.dta").dataset["arm"]
    assert (arm.title, arm.levels) == ("Week 1 (arm)", ("Other (1)", "Other (2)", "App"))


def test_a_code_without_a_label_is_pointed_out(read, written):
    reading = read(written(pyreadstat.write_dta, variable_value_labels={"arm": {1: "Usual", 2: "Advice"}}), "a.dta")
    assert [notice.code for notice in reading.notices] == ["labels_read", "partly_labelled"]


def test_transport_zeros_are_exact_and_codes_can_be_declared(read, cells, written):
    reading = read(written(pyreadstat.write_xport), "a.xpt", columns={"drinks": {"missing": ["99"]}})
    assert cells(reading)["drinks"] == ["0", "3", "", "7", "1", "2"]


@pytest.mark.parametrize(
    ("write", "name", "lost"),
    [
        (pyreadstat.write_xport, "a.xpt", 80),
        (pyreadstat.write_xport, "a.xpt", 50),
        (pyreadstat.write_sav, "a.sav", 50),
        (pyreadstat.write_dta, "a.dta", 150),
    ],
)
def test_a_cut_off_file(read, written, write, name, lost):
    with pytest.raises(UserError) as refusal:
        read(written(write)[:-lost], name)
    assert refusal.value.code == "damaged_file"


def test_damage_that_crashes_the_library_gets_a_message(read, written):
    content = written(pyreadstat.write_sav, variable_value_labels={"arm": {1: "Usual", 2: "Advice"}})
    # The record that ties the value labels to variable 1 is made to name variable 0.
    tie = b"\4\0\0\0\1\0\0\0\1\0\0\0"
    assert tie in content
    with pytest.raises(UserError) as refusal:
        read(content.replace(tie, tie[:8] + bytes(4)), "a.sav")
    assert refusal.value.code == "damaged_file"


@pytest.fixture
def read_frame(read, tmp_path):
    def read_frame(write, name, columns, options=None, **about):
        write(pd.DataFrame(columns), str(tmp_path / "frame"), **about)
        return read((tmp_path / "frame").read_bytes(), name, **options or {})

    return read_frame


def after(data, *steps):
    table, outcomes = replay(StepTable(data), [parse_step(step) for step in steps], Job())
    assert not any(outcomes)
    return table.data


def test_a_labelled_column_can_be_either_and_back_again(read_frame):
    labels = {"y": {0: "None", 1: "Once", 3: "3 or more", 9: "Refused"}}
    data = read_frame(pyreadstat.write_sav, "a.sav", {"y": [3, 0, 1, None]}, variable_value_labels=labels).dataset
    assert data["y"].levels == ("None", "Once", "3 or more")
    counts = after(
        data,
        {"step": "rename_levels", "column": "y", "names": {"None": "Never"}},
        {"step": "order_levels", "column": "y", "levels": ["Once"]},
        {"step": "set_type", "column": "y", "kind": "number"},
        {"step": "rename_column", "column": "y", "name": "falls"},
        {"step": "exclude_row", "line": 3},
    )
    np.testing.assert_array_equal(counts.numbers("falls"), [3, 0, np.nan])
    assert counts.declared.code_labels == {"falls": {0: "Never", 3: "3 or more"}}
    again = after(counts, {"step": "set_type", "column": "falls", "kind": "category"})
    assert again["falls"].levels == ("Never", "3 or more")


def test_merged_levels_have_no_one_code(read_frame):
    labels = {"y": {0: "a", 1: "b", 2: "c"}}
    data = read_frame(pyreadstat.write_sav, "a.sav", {"y": [0, 1, 2]}, variable_value_labels=labels).dataset
    merge = {"step": "rename_levels", "column": "y", "names": {"c": "b"}}
    assert after(data, merge, {"step": "set_type", "column": "y", "kind": "number"})["y"].strays == {1: "b", 2: "b"}


@pytest.mark.parametrize(
    ("labels", "are_amounts"),
    [
        ({0: "Keine", 1: "Eins", 2: "Zwei"}, True),
        ({1: "1 visit", 2: "2 visits"}, True),
        ({0: "None", 1: "1-2", 2: "3-5"}, False),
        ({1: "Never", 2: "Often"}, False),
    ],
)
def test_codes_are_not_taken_for_amounts_if_their_labels_say_otherwise(read_frame, labels, are_amounts):
    data = read_frame(pyreadstat.write_dta, "a.dta", {"y": [*labels]}, variable_value_labels={"y": labels}).dataset
    with pytest.raises(UserError) as refusal:
        data.numbers("y")
    assert isinstance(refusal.value, LabelledAmountsError) == are_amounts
    assert after(data, refusal.value.notice.actions[0].step).numbers("y").tolist() == [*labels]


@pytest.mark.parametrize(("write", "name"), [(pyreadstat.write_sav, "a.sav"), (pyreadstat.write_xport, "a.xpt")])
def test_missing_marks_apply_to_numbers_and_text(read, cells, written, write, name):
    shown = cells(read(written(write), name, missing=["99", "NA"]))
    assert (shown["drinks"][2], shown["note"][0], shown["note"][2]) == ("", "", "None")


def test_the_weight_variable_is_found_past_long_texts(read, tmp_path):
    frame = pd.DataFrame({"note": ["x" * 20], "y": [1.0], "people": [4.0], "z": [1.0]})
    pyreadstat.write_sav(frame, str(tmp_path / "w"), column_labels={"note": "A note"}, missing_ranges={"y": [9]})
    content = (tmp_path / "w").read_bytes()
    assert read(content, "a.sav").dataset.declared.weight is None
    # The text takes three slots, so the header calls "people" the fifth.
    data = read(content[:76] + bytes([5]) + content[77:], "a.sav").dataset
    assert after(data, {"step": "rename_column", "column": "people", "name": "n"}).declared.weight == "n"


@pytest.mark.parametrize(
    ("write", "name", "display", "stored", "shown"),
    [
        (pyreadstat.write_sav, "a.sav", "EDATE10", 13_929_753_600, "2024-03-14"),
        (pyreadstat.write_sav, "a.sav", "TIME8", 111_600, "31"),
        (pyreadstat.write_sav, "a.sav", "DTIME11", 5400, "1.5"),
        (pyreadstat.write_dta, "a.dta", "%tdDD/NN/CCYY", 23_449, "2024-03-14"),
        (pyreadstat.write_dta, "a.dta", "%tcCCYY-NN-DD_HH:MM", 2_025_993_600_000, "2024-03-14"),
        (pyreadstat.write_dta, "a.dta", "%tcHH:MM:SS", 5_400_000, "1.5"),
        (pyreadstat.write_dta, "a.dta", "%tm", 770, "2024-03-01"),
        (pyreadstat.write_dta, "a.dta", "%tq", -1, "1959-10-01"),
        (pyreadstat.write_dta, "a.dta", "%tw", 3329, "2024-01-08"),
        (pyreadstat.write_dta, "a.dta", "%ty", 2024, "2024"),
        (pyreadstat.write_xport, "a.xpt", "DDMMYYP10", 23_449, "2024-03-14"),
        (pyreadstat.write_xport, "a.xpt", "DATETIME20", 2_025_993_600, "2024-03-14"),
        (pyreadstat.write_xport, "a.xpt", "HHMM8", 111_600, "31"),
    ],
)
def test_dates_and_durations_by_their_display_format(read_frame, cells, write, name, display, stored, shown):
    reading = read_frame(write, name, {"x": [stored, None], "n": [1, 2]}, variable_format={"x": display})
    assert cells(reading)["x"] == [shown, ""]
    assert (reading.dataset["x"].unit == "hours") == (shown in ("31", "1.5"))


def test_one_impossible_date_holds_up_only_its_column(read_frame):
    columns = {"x": [13_929_753_600, 9e14], "n": [1, 2]}
    data = read_frame(pyreadstat.write_sav, "a.sav", columns, variable_format={"x": "DATE11"}).dataset
    assert (data["x"].text(0), [*data["x"].strays], data.numbers("n").tolist()) == ("2024-03-14", [1], [1, 2])


def test_single_precision_gives_the_decimals_that_were_typed(read, tmp_path):
    pd.DataFrame({"x": np.array([0.7, 12.35, 123_456_792, np.nan], "f4")}).to_stata(tmp_path / "f", write_index=False)
    np.testing.assert_array_equal(
        read((tmp_path / "f").read_bytes(), "a.dta").dataset["x"].values, [0.7, 12.35, 123_456_792, np.nan]
    )


def test_a_portable_file(read_frame, cells):
    reading = read_frame(pyreadstat.write_por, "a.por", {"ARM": ["a", "b"], "Y": [0.5, 3]})
    assert cells(reading) == {"ARM": ["a", "b"], "Y": ["0.5", "3"]}


def test_an_encrypted_file(read):
    with pytest.raises(UserError, match="password"):
        read(b"\x1c\0\0\0\0\0\0\0ENCRYPTEDSAV\x15" + bytes(200), "a.sav")


def test_previews_in_a_survey_saved_for_spss(read_frame):
    columns = {"Status": [1, 0, 8, 0], "ResponseId": list("abcd"), "y": [60, 1, 60, 2]}
    data = read_frame(pyreadstat.write_sav, "a.sav", columns).dataset
    assert (data.numbers("y").tolist(), data.lines.tolist()) == ([1, 2], [2, 4])


@pytest.mark.parametrize("key", ["$A", "$A.", "$a5."])
def test_a_catalogue_is_matched_however_it_spells_the_format(tmp_path, monkeypatch, key):
    (tmp_path / "formats.sas7bcat").touch()
    catalogue = SimpleNamespace(value_labels={key: {"f": "Female"}})
    monkeypatch.setattr(pyreadstat, "read_sas7bcat", lambda *_, **__: ({}, catalogue))
    about = SimpleNamespace(variable_to_label={"sex": "$A.", "age": "BEST12."})
    assert labelled._catalogue_labels(DataFile(tmp_path / "a.sas7bdat"), about) == {"sex": {"f": "Female"}, "age": {}}
