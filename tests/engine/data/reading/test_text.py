import csv
import io
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.data import limits
from engine.data.reading.formats import records, text
from engine.data.reading.options import ReadOptions
from engine.data.reading.read import read_pasted, read_table
from engine.jobs import CancelledError, Job
from engine.messages import UserError

HEADER = "id,arm,site,age,drinks\n"
BODY = """1,Advice,Málaga,46.8,3
2,Usual,Leeds,43.3,17
3,Usual,Zürich,37.5,0
4,Advice,Leeds,66,0
5,Usual,Málaga,30.9,2
6,Advice,Zürich,40,5
"""
CLEAN = HEADER + BODY


def european(content):
    return content.replace(",", ";").replace(".", ",")


SPELLINGS = {
    "byte order mark": (CLEAN.encode("utf-8-sig"), None),
    "utf-16": (CLEAN.replace(",", "\t").encode("utf-16"), None),
    "european": (european(CLEAN).encode("cp1252"), "encoding_guessed"),
    "old mac line ends": (CLEAN.replace("\n", "\r"), None),
    "windows line ends": (CLEAN.replace("\n", "\r\n").rstrip(), None),
    "bars": (CLEAN.replace(",", "|"), None),
    "aligned with spaces": (CLEAN.replace(",", "   "), None),
    "separator line": ("sep=;\n" + CLEAN.replace(",", ";"), None),
    "decomposed accents": (CLEAN.replace("á", "a\u0301", 1), None),
    "title": ("Trial\nExported 3 June, by Ann\n\n" + CLEAN, "set_aside_title"),
    "padded title": ("Trial,,,,\nRows:,6,,,\n" + CLEAN, "set_aside_title"),
    "group headings": (",Design,,Measures,\n" + CLEAN, "set_aside_title"),
    "units": (HEADER + ",,,years,per week\n" + BODY, "set_aside_second_header"),
    "empty rows": (CLEAN.replace("\n4,", "\n\n,,,,\n4,") + "  \n", "set_aside_empty"),
    "total": (CLEAN + "Total,,,,27\n", "set_aside_totals"),
    "total in another language": (CLEAN + "Yhteensä,,,264.5,27\n", "set_aside_totals"),
    "total without a label": (CLEAN + ",,,,27\n", "set_aside_totals"),
    "subtotals": (CLEAN.replace("\n4,", "\n,Subtotal,,,20\n4,") + ",Subtotal,,,7\n,Total,,,27\n", "set_aside_totals"),
    "summaries": (CLEAN + ",Mean,,44.1,4.5\n,SD,,12,6.4\n,N,,6,6\n", "set_aside_totals"),
    "footnote": (CLEAN + "\nSource: the trial office\n", "set_aside_note"),
    "comment": (CLEAN.replace("\n4,", "\n# second batch\n4,"), "set_aside_note"),
    "header again": (CLEAN.replace("\n4,", "\n" + HEADER + "4,"), "set_aside_repeated_header"),
    "trailing commas": (HEADER + BODY.replace("\n", ",\n"), None),
    "trailing comma on the header": (HEADER.replace("\n", ",\n") + BODY, None),
    "spaces": (CLEAN.replace(",", " , ").replace("Leeds", "Leeds\u00a0"), "spaces_removed"),
    "case": (CLEAN.replace("3,Usual", "3,USUAL"), "levels_merged"),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_other_spellings_give_the_clean_table(read, cells, spelling):
    content, code = SPELLINGS[spelling]
    reading = read(content)
    assert cells(reading) == cells(read(CLEAN))
    assert code is None or code in {notice.code for notice in reading.notices}
    assert not any(question.is_open for question in reading.questions)


def test_a_clean_file_raises_nothing(read):
    reading = read(CLEAN)
    assert (reading.notices, reading.questions) == ((), ())
    assert reading.dataset["age"].values.tolist() == [46.8, 43.3, 37.5, 66, 30.9, 40]
    assert reading.dataset["site"].levels == ("Leeds", "Málaga", "Zürich")


def test_lines_are_numbered_as_an_editor_does(read):
    reading = read('Title\n\nid,note,n\n1,"two\nlines",3\n\n2,x,4\n')
    assert reading.dataset.lines.tolist() == [4, 7]
    assert reading.understood.header_row == 3


@pytest.mark.parametrize(
    ("content", "code", "mention"),
    [
        (CLEAN.replace("Leeds,66", "Leeds, UK,66"), "surplus_cells", "line 5"),
        (CLEAN.replace("Leeds,66,0", "Leeds, UK,66,"), "uneven_row", "line 5"),
        (CLEAN.replace("Leeds,66", "66"), "uneven_row", "line 5"),
        (CLEAN + "7,Usu", "uneven_row", "line 8"),
        (CLEAN + "7", "uneven_row", "line 8"),
        (CLEAN.replace("2,Usual", '2,"Usual'), "stray_quote", "line 3"),
        (HEADER, "no_rows", "trial.csv"),
        ("", "no_rows", "trial.csv"),
        ("\n\n", "no_rows", "trial.csv"),
        ("<html><table></table></html>", "not_a_table", "trial.csv"),
    ],
)
def test_refusals_name_the_place(read, content, code, mention):
    with pytest.raises(UserError, match=mention) as refusal:
        read(content)
    assert refusal.value.code == code


def test_uneven_rows_can_be_allowed(read, cells):
    assert cells(read(CLEAN.replace("66,0", "66"), allow_uneven_rows=True))["drinks"][3] == ""


def test_a_wrong_encoding_names_the_line(read):
    with pytest.raises(UserError, match="line 2") as refusal:
        read(CLEAN.encode("cp1252"), encoding="utf-8")
    assert refusal.value.code == "wrong_encoding"


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8"])
def test_a_late_accent_is_not_garbled(read, encoding):
    content = "site,n\n" + "Leeds,1\n" * 40_000 + "Orléans,2\n"
    assert read(content.encode(encoding)).dataset["site"].levels == ("Leeds", "Orléans")


@pytest.mark.parametrize("title", ["", "x", "xx"])
def test_a_sample_that_ends_inside_a_letter_is_still_utf_8(read, title):
    assert read(f"{title}site,n\n" + "東京大学,1\n" * 20_000).dataset.columns[0].levels == ("東京大学",)


def test_a_file_without_a_header_keeps_its_first_row(read, cells):
    reading = read(BODY)
    assert cells(reading)["Column 5"] == cells(read(CLEAN))["drinks"]
    assert "no_header" in {notice.code for notice in reading.notices}


def test_names_may_be_numbers(read, cells):
    assert list(cells(read("site,2019,2020\nLeeds,1,2\nYork,3,4\nHull,0,1\n"))) == ["site", "2019", "2020"]


def test_the_analyst_can_overrule_the_layout(read):
    assert len(read(CLEAN, header_row=0).dataset) == 7
    assert read(CLEAN, header_row=2).dataset.lines[0] == 3
    assert len(read(CLEAN + "Total,,,,27\n", keep_rows=["totals"]).dataset) == 7
    assert len(read(CLEAN + "\n", skip_last=2).dataset) == 4


@pytest.mark.parametrize(
    "content",
    [
        "surgery,falls\nTotal,1\nPartial,1\nTotal,1\nPartial,0\nTotal,2\n",
        "state,falls\nAL,4\nAK,1\nNY,2\nND,0\nSD,3\n",
        "name,falls\nAnn,4\nBo,1\nCy,2\nDi,0\nMax,3\n",
        "id,arm,drinks\nP1,a,10+\nP2,b,1\nP3,a,2\nP4,b,0\nP5,a,3\n",
        "id,age,drinks\nP1,NA,NA\nP2,30,1\nP3,40,2\nP4,50,0\nP5,,\n",
        "id,drinks\nP1,refused\nP2,1\nP3,2\nP4,0\nP5,3\n",
        "name,colour\nAnn,red\nBo,blue\nCy,red\nDi,green\nEd,\n",
    ],
)
def test_observations_are_not_set_aside(read, content):
    assert len(read(content).dataset) == 5


def test_semicolons_outrank_the_commas_in_names_and_numbers(read, cells):
    assert cells(read("Weight, kg;Height, m\n70,5;1,8\n")) == {"Weight, kg": ["70.5"], "Height, m": ["1.8"]}


@pytest.mark.parametrize("above", ["Study:,ABC\nRows:,3\n", "Trial, 2024\n"])
def test_a_title_as_wide_as_the_table(read, cells, above):
    assert cells(read(above + "arm,n\na,1\nb,2\na,0\n")) == {"arm": ["a", "b", "a"], "n": ["1", "2", "0"]}


def test_one_column_with_decimal_commas(read):
    assert read("weight\n1,5\n2,25\n3\n").dataset["weight"].values.tolist() == [1.5, 2.25, 3]


def test_row_names_from_r_do_not_shift_the_columns(read, cells):
    assert cells(read('"arm"\t"n"\n"1"\t"a"\t3\n"2"\t"b"\t0\n', "r.txt"))["n"] == ["3", "0"]


def test_qualtrics_questions_become_labels(read):
    reading = read(
        'Status,ResponseId,Q1\nType,Response ID,How many?\n"{""ImportId"":""s""}","{""ImportId"":""r""}",'
        '"{""ImportId"":""QID1""}"\nSurvey Preview,R_a,3\nIP Address,R_b,0\n'
    )
    assert (reading.dataset["Q1"].title, reading.dataset["Q1"].values.tolist()) == ("How many?", [0])
    assert "Set aside line 4 as survey previews, tests or spam." in [notice.text for notice in reading.notices]


@pytest.mark.parametrize(
    "content",
    [
        "x1,y\nSurvey Preview,asdf\nIP Address,3\nSpam,60\nIP Address,0\n",
        "Status,ResponseId,y\n1,R_a,asdf\n0,R_b,3\n8,R_c,60\n16,R_d,0\n",
        "x1,y\nResponse Type,Drinks\n1,9\n0,3\n8,60\n0,0\n",
        "DistributionChannel,ResponseId,y\npreview,R_a,9\nemail,R_b,3\ntest,R_c,60\nqr,R_d,0\n",
    ],
)
def test_survey_previews_are_set_aside_unless_kept(read, content):
    assert read(content).dataset.numbers("y").tolist() == [3, 0]
    assert len(read(content, keep_rows=["preview"]).dataset) == 4


def test_a_status_of_ones_own_is_no_preview(read):
    assert len(read("Status,folder,y\n1,Spam,3\n2,Inbox,0\n8,Inbox,1\n").dataset) == 3


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("cp1250", ["Zwykła opieka", "Ćwiczenia żywieniowe"]),
        ("cp1251", ["Обычный уход", "Лечение"]),
        ("cp1252", ["Contrôle", "Thérapie brève"]),
        ("cp1253", ["Συνήθης φροντίδα", "Θεραπεία"]),
        ("cp1254", ["Alışılmış bakım", "Eğitim programı"]),
        ("cp1255", ["טיפול רגיל", "התערבות"]),
        ("gbk", ["对照组", "治疗组"]),
        ("big5", ["對照組", "治療組"]),
        ("cp949", ["대조군", "치료군"]),
    ],
)
def test_code_pages(read, encoding, words):
    reading = read(("arm,n\n" + "".join(f"{words[n % 2]},{n}\n" for n in range(30))).encode(encoding))
    assert set(reading.dataset["arm"].levels) == set(words)
    assert reading.understood.accented.split(", ")[0] in words[0]


def test_too_many_cells_are_refused_before_the_rows_are_split(read, monkeypatch):
    monkeypatch.setattr(limits, "MAX_CELLS", 5000)
    assert len(read("a,b\n" + '1,"x\n\ny"\n' * 2000).dataset) == 2000
    monkeypatch.setattr(records.Body, "read_rest", None)
    with pytest.raises(UserError) as refusal:
        read("a,b,c\n" + "1,2,3\n" * 2000)
    assert refusal.value.code == "too_many_cells"


def test_redcap_events_are_pointed_out(read):
    reading = read("record_id,redcap_event_name,drinks\n1,base_arm_1,3\n1,end_arm_1,0\n")
    assert {notice.code for notice in reading.notices} == {"redcap_codes", "redcap_events"}


def test_pasted_cells(read, cells):
    reading = read_pasted(CLEAN.replace(",", "\t"), ReadOptions(), Job())
    assert reading.path is None
    assert cells(reading) == cells(read(CLEAN))


ODD_CELLS = [
    "",
    "NA",
    "n/a",
    "10+",
    "1,234",
    "1.234",
    "007",
    " 5",
    "inf",
    "TRUE",
    'a "b"',
    "x\ny",
    "é",
    "1e3",
    "9" * 17,
]


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    st.lists(st.tuples(st.integers(20, 79), st.integers(0, 3), st.sampled_from(ODD_CELLS)), max_size=5),
    st.sampled_from(",;\t"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.booleans(),
)
def test_the_fast_path_reads_what_the_careful_one_does(edits, separator, quoting, trailing):
    rows = [[str(row), "ab"[row % 2], f"{row / 4}", str(row % 7)] + [""] * trailing for row in range(80)]
    for row, column, cell in edits:
        rows[row][column] = cell
    stream = io.StringIO()
    csv.writer(stream, delimiter=separator, quoting=quoting).writerows([["id", "arm", "age", "n"], *rows])
    options = ReadOptions(separator=separator)
    careful = read_pasted(stream.getvalue(), options, Job())
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(text, "_HEAD_ROWS", 15)
        patch.setattr(records, "BLOCK_CHARACTERS", 150)
        patch.setattr(records, "_CHARACTERS_PER_COLUMN", 1)
        fast = read_pasted(stream.getvalue(), options, Job())
    assert fast.dataset.fingerprint == careful.dataset.fingerprint


def test_a_ragged_row_far_down_is_found(read):
    with pytest.raises(UserError, match="line 3002"):
        read("a,b\n" + "1,2\n" * 3000 + "1,2,3\n1\n" + "1,2\n" * 10)


def test_two_thousand_columns(read):
    values = np.random.default_rng(1).integers(0, 9, (5, 2000))
    lines = [",".join(f"v{index}" for index in range(2000)), *(",".join(map(str, row)) for row in values)]
    dataset = read("\n".join(lines)).dataset
    assert np.array_equal(np.column_stack([column.values for column in dataset.columns]), values)


@pytest.mark.parametrize(
    ("limit", "code"),
    [
        ("MAX_ROWS", "too_many_rows"),
        ("MAX_COLUMNS", "too_many_columns"),
        ("MAX_CELLS", "too_many_cells"),
        ("MAX_BYTES", "too_large"),
    ],
)
def test_limits(read, monkeypatch, limit, code):
    monkeypatch.setattr(limits, limit, 4)
    with pytest.raises(UserError) as refusal:
        read(CLEAN)
    assert refusal.value.code == code


def test_reading_can_be_cancelled(tmp_path):
    path = tmp_path / "long.csv"
    path.write_text("a,b\n" + "1,2\n" * 3000)
    job = Job(lambda progress: progress.done and job.cancel())
    with pytest.raises(CancelledError):
        read_table(path, ReadOptions(), job)


def test_a_missing_file(tmp_path):
    with pytest.raises(UserError, match=r"gone\.csv"):
        read_table(tmp_path / "gone.csv", ReadOptions(), Job())


def test_the_types_that_the_window_needs_load_without_pandas(pytestconfig):
    code = "import sys, engine.data.reading.read; sys.exit('pandas' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], cwd=pytestconfig.rootpath).returncode == 0


@pytest.mark.parametrize("size", [1, 63, 64, 65, 1000])
def test_separators_are_counted_exactly(size):
    flags = np.random.default_rng(size).random(size) < 0.4
    assert records._count_before(flags, np.arange(size)).tolist() == (np.cumsum(flags) - flags).tolist()
