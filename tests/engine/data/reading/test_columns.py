import numpy as np
import pytest

from engine.data.dataset import Kind
from engine.data.reading.interpreting import centuries
from engine.data.reading.options import ReadOptions
from engine.messages import UserError


@pytest.fixture
def read_column(read):
    def read_column(texts, beside="1", **options):
        rows = [f"{row}\t{text}\t{beside}\n" for row, text in enumerate(texts)]
        return read("id\tx\tother\n" + "".join(rows), "table.tsv", **options)

    return read_column


@pytest.mark.parametrize(
    ("texts", "values"),
    [
        (["1,234", "12.5"], [1234, 12.5]),
        (["1,234", "12,5"], [1.234, 12.5]),
        (["1.234,5", "2.000"], [1234.5, 2000]),
        (["1,234,567", "2,000"], [1234567, 2000]),
        (["1 234", "2'000"], [1234, 2000]),
        (["1.234", "2.345"], [1.234, 2.345]),
        (["−3", "１２", "1e3", ".5", "+2"], [-3, 12, 1000, 0.5, 2]),
        (["12%", "7.5%"], [12, 7.5]),
        (["1", "NA", "n/a", ".", "#DIV/0!", ".a"], [1, *[np.nan] * 5]),
    ],
)
def test_numbers(read_column, texts, values):
    np.testing.assert_array_equal(read_column(texts).dataset.numbers("x"), values)


@pytest.mark.parametrize(
    "text",
    ["2024-03-14", "2024/3/14", "14/03/2024", "3/14/2024", "14.03.24", "14-Mar-24", "14MAR2024", "March 14, 2024"],
)
@pytest.mark.parametrize("time", ["", " 23:30", " 11:30:05 PM"])
def test_dates(read_column, text, time):
    column = read_column([text + time] * 2).dataset.usable("x")
    assert (column.kind, column.text(0)) == (Kind.DATE, "2024-03-14")


@pytest.mark.parametrize(
    ("texts", "code", "outcomes"),
    [
        (["1,234", "840"], "decimal", [["1234", "840"], ["1.234", "840"]]),
        (["1.234", "840"], "decimal", [["1.234", "840"], ["1234", "840"]]),
        (["01/02/2024"] * 2, "date_order", [["2024-02-01"] * 2, ["2024-01-02"] * 2]),
        (["AA", "AA", "Aa", "aa"], "spellings", [["AA", "AA", "Aa", "aa"], ["AA"] * 4]),
        (["Málaga", "Málaga", "Malaga"], "spellings", [["Málaga", "Málaga", "Malaga"], ["Málaga"] * 3]),
        (["EU", "NA", "AS"], "na", [["EU", "", "AS"], ["EU", "NA", "AS"]]),
        (["1", "10+", "2"], "stray_text", [["1", "", "2"], ["1", "10+", "2"]]),
    ],
)
def test_a_question_holds_up_its_column_alone_until_answered(read_column, cells, texts, code, outcomes):
    reading = read_column(texts)
    (question,) = reading.questions
    assert (question.code, question.is_open) == (code, True)
    reading.dataset.usable("other")
    with pytest.raises(UserError) as refusal:
        reading.dataset.usable("x")
    assert "line " in refusal.value.notice.in_full and not any(
        text in str(refusal.value) for text in texts if len(text) > 2
    )
    for answer, outcome in zip(question.answers, outcomes, strict=True):
        stored = question.apply(answer, ReadOptions()).model_dump_json()
        settled = read_column(texts, **ReadOptions.model_validate_json(stored).model_dump())
        settled.dataset.usable("x")
        assert cells(settled)["x"] == outcome
        assert not any(question.is_open for question in settled.questions)


def test_other_columns_settle_an_ambiguous_one(read_column):
    assert read_column(["1,234"] * 2, beside="2.5").dataset.numbers("x")[0] == 1234
    assert read_column(["1,234"] * 2, beside="2,5").dataset.numbers("x")[0] == 1.234
    assert read_column(["01/02/2024"] * 2, beside="12/31/2024").dataset.usable("x").text(0) == "2024-01-02"


@pytest.mark.parametrize("stray", ["10+", "-", "inf", "2,5", "1e999", "1_000"])
def test_a_stray_leaves_the_column_a_number(read_column, stray):
    column = read_column(["1.5", stray, "2.5"]).dataset["x"]
    assert (column.kind, column.strays) == (Kind.NUMBER, {1: stray})


@pytest.mark.parametrize(
    ("texts", "levels"),
    [
        (["None", "NA", "Some", "Na"], ("Na", "None", "Some")),
        (["week 10", "Week 2", "week 1"], ("week 1", "Week 2", "week 10")),
        (["M", "m", "F", "M"], ("F", "M")),
        (["MALE", "Male", "male"], ("Male",)),
        (["5 mg", "10 mg"], ("5 mg", "10 mg")),
        (["12345678901234567", "12345678901234568"], ("12345678901234567", "12345678901234568")),
    ],
)
def test_levels(read_column, texts, levels):
    assert read_column(texts).dataset.usable("x").levels == levels


def test_many_identifiers_are_in_natural_order(read_column):
    names = [f"P{number}" for number in range(21_000)]
    assert read_column(names[::-1]).dataset["x"].levels == tuple(names)


def test_chosen_marks_replace_the_customary_ones(read_column):
    column = read_column(["1", "-99.0", "NA", "2"], missing=["-99"]).dataset["x"]
    assert (column.missing.tolist(), column.strays) == ([False, True, True, False], {2: "NA"})


def test_columns_that_share_a_name(read, cells):
    assert cells(read("n,n,m\n1,1,2\n3,3,4\n")) == {"n": ["1", "3"], "m": ["2", "4"]}
    with pytest.raises(UserError) as refusal:
        read("n,n\n1,2\n3,4\n").dataset.usable("n")
    assert refusal.value.code == "column_in_doubt"
    chosen = read("n,n\n1,2\n3,4\n", columns={"n": {"duplicate": "last"}})
    assert cells(chosen) == {"n (2)": ["1", "3"], "n": ["2", "4"]}


def test_dates_that_lost_their_format(read, cells):
    content = "date,n\n45296,1\n45305,2\n"
    assert [notice.code for notice in read(content).notices] == ["serial_dates"]
    assert cells(read(content, columns={"date": {"kind": "date"}}))["date"] == ["2024-01-05", "2024-01-14"]


def test_identifiers_that_are_equal_as_numbers_are_asked_about(read):
    content = "plot,height\n1.1,1.5\n1.10,1.50\n1.2,2\n"
    assert [question.column for question in read(content).questions] == ["plot"]
    assert read(content, columns={"plot": {"kind": "category"}}).dataset.usable("plot").levels == ("1.1", "1.2", "1.10")
    assert read(content, columns={"plot": {"kind": "number"}}).dataset.numbers("plot").tolist() == [1.1, 1.1, 1.2]


@pytest.mark.parametrize(
    "levels",
    [
        ["<25", "25-29", "30-35", ">35", "Unknown"],
        ["Under 25", "25 to 34", "35 or over"],
        ["alle 25", "25–34", "yli 34"],
        ["< 65", "≥ 65"],
        ["Under 65", "65+"],
        ["None", "1-2", "3-9", "10+"],
        ["(-10,-5]", "(-5,0]", "(0,5]", "(5,10]"],
        ["0.25 mg", "0.5 mg", "1 mg", "10 mg"],
        ["<$10,000", "$10,000-$49,999", "$50,000-$99,999", "$100,000+"],
        ["Jan", "Feb", "Apr", "Aug", "Sept", "Dec", "Unknown"],
        ["Januar", "März", "Mai", "Dezember"],
        ["enero", "abril", "agosto"],
        ["Nov-23", "Dec-23", "Jan-24"],
        ["Mon", "Tue", "Fri", "Sun"],
        ["Augusta", "Janet", "May"],
        ["A2", "A10", "B1"],
        ["Control", "Drug 5", "Drug 10"],
        ["10 mg", "Control"],
        ["Arm A 1-2", "Arm A 3-4", "Arm B 1-2"],
    ],
)
def test_levels_come_in_the_order_that_people_give_them(read_column, levels):
    assert read_column(levels[::-1]).dataset["x"].levels == tuple(levels)


@pytest.mark.parametrize(
    ("texts", "hours"),
    [
        (["0:30:00", "36:15:00", "100:00:36"], [0.5, 36.25, 100.01]),
        (["1:30", "25:45", "-0:30"], [1.5, 25.75, -0.5]),
        (["2 days 01:30:00", "0 days 00:45:00", "NA"], [49.5, 0.75, np.nan]),
        (["PT1H30M", "P1DT12H"], [1.5, 36]),
    ],
)
def test_durations_are_hours(read_column, texts, hours):
    column = read_column(texts).dataset.usable("x")
    np.testing.assert_allclose(column.values, hours, rtol=1e-15)
    assert column.unit == "hours"


def test_a_few_times_of_day_are_levels_with_hours_under_them(read_column):
    column = read_column(["14:00", "8:30", "14:00"]).dataset["x"]
    assert (column.levels, column.codes) == (("8:30", "14:00"), {"8:30": 8.5, "14:00": 14})
    assert not read_column(["1:10", "1:20", "1:40", "1:80"]).dataset["x"].unit
    assert read_column(["1900-01-01 00:00:00", "2020-03-04 10:00:00"]).dataset["x"].kind is Kind.DATE


@pytest.mark.parametrize(
    ("years", "choice"),
    [
        ([1922, 1928, 1935, 1951], None),
        ([1928, 1950, 1975, 1999, 2020], None),
        ([1941, 1968, 1990, 2004], None),
        ([1998, 2010, 2027], None),
        ([2021, 2025], None),
        ([1921, 1928], "past"),
        ([2025, 2028], "excel"),
    ],
)
def test_two_digit_years(read_column, monkeypatch, years, choice):
    monkeypatch.setattr(centuries, "today", lambda: 20_600)  # in May 2026
    texts = [f"25/03/{year % 100:02}" for year in years]
    assert bool(read_column(texts).dataset["x"].doubt) == bool(choice)
    column = read_column(texts, columns={"x": {"short_years": choice}}).dataset.usable("x")
    assert [column.text(row) for row in range(len(years))] == [f"{year}-03-25" for year in years]


@pytest.mark.parametrize(
    ("rows", "outcome"),
    [
        ('"EMEA",1|"NA",2|"APAC",NA', "level"),
        ("EMEA,1|NA,2|APAC,3", "asked"),
        ('"EMEA","1"|"NA","2"|"APAC","3"', "asked"),
        ('"EMEA",1|"NA",2|NA,3', "asked"),
        ('"CBT",1|NA,2|"TAU",3', "missing"),
        ('"Male",1|"NA",2|"Female",3', "missing"),
    ],
)
def test_na_beside_other_codes(read, rows, outcome):
    column = read("x,n\n" + rows.replace("|", "\n")).dataset["x"]
    assert outcome == ("asked" if column.doubt else "level" if "NA" in column.levels else "missing")
