"""The manuscript that leads a report, and the supplement behind it. The data are simulated."""

import re
import zipfile

import docx
import numpy as np
import openpyxl
import pytest

from engine.analyses.registry import parse_spec
from engine.data.construct import dataset_from
from engine.jobs import Job
from engine.messages import Notice
from engine.project import Analysis, Project
from engine.project.drafts import chapter_of, project_draft
from engine.report.export.report import Look
from engine.report.export.selection import Ticks
from engine.report.tree import Section, Table, Text, walk

TRIAL = {
    "outcome": "attacks",
    "group": "Arm",
    "exposure": "Days followed",
    "predictors": ["Site", "Age", "Sex", "Prior attacks"],
    "randomised": True,
    "protocol_model": "nb",
    "models": ["poisson", "nb"],
    "unit": "patients",
}
NOT_AN_AUTHORS = re.compile(
    r'"|\brows?\b|alarm|[Cc]aution|\banswer\b|\byou|\b(?:Check|Report|Choose|See|Use) |and \d+ more'
)


def columns(arms=("Placebo", "Drug"), rows=480):
    random = np.random.default_rng(5)
    arm, site, days = np.arange(rows) % len(arms), random.integers(0, 30, rows), random.integers(200, 366, rows)
    rate = 1.8 * 0.7**arm * random.lognormal(0, 0.2, 30)[site] * random.gamma(2, 0.5, rows)
    return {
        "attacks": random.poisson(days / 365 * rate).astype(float),
        "Arm": np.take(arms, arm),
        "Site": [f"S{number:02}" for number in site],
        "Age": random.normal(60, 9, rows).round(),
        "Sex": random.choice(["Female", "Male"], rows),
        "Prior attacks": random.negative_binomial(1, 0.3, rows),
        "Days followed": days,
    }


def manuscript_text(report):
    nodes = list(walk(report.tree.children[0]))
    tables = [node for node in nodes if isinstance(node, Table)]
    said = [node.text for node in nodes if isinstance(node, Text | Notice)]
    said += [text for table in tables for text in (table.title, *table.notes)]
    said += [
        table.text(*cell)
        for table in tables
        for row in table.rows
        for cell in zip(row.cells, table.headers, strict=False)
    ]
    return " ".join(said)


@pytest.mark.parametrize(
    ("arms", "keys"),
    [(("Placebo", "Drug"), {}), (("Placebo", "Low", "High"), {"subgroup": ["Sex", "Age"], "margin": 1.25})],
)
def test_a_trial_with_thirty_sites_and_a_protocol_model_is_short(draft_of, write, arms, keys):
    draft = draft_of(dataset_from(columns(arms)), **TRIAL, **keys)
    before = []
    for element in docx.Document(write(draft, "docx")).element.body:
        if "".join(element.xpath(".//w:t/text()")) == "Supplement":
            break
        before.append(element)
    else:
        pytest.fail("There is no Supplement.")
    paragraphs = [paragraph for element in before for paragraph in element.xpath("descendant-or-self::w:p")]
    words = " ".join("".join(paragraph.xpath(".//w:t/text()")) for paragraph in paragraphs).split()
    assert 2 <= sum(element.tag.endswith("}tbl") for element in before) <= 3
    assert 1 <= sum(len(element.xpath(".//w:drawing")) for element in before) <= 2
    assert 300 < len(words) <= 900 and "S07" not in words
    methods = " ".join(node.text for node in draft.tree.children[0].children[0].children)
    assert 100 < len(methods.split()) < 240
    assert NOT_AN_AUTHORS.findall(manuscript_text(draft.report(Look()))) == []


def test_sites_stay_out_of_the_baseline_table_where_rows_are_tied_too(draft_of):
    random, brood = np.random.default_rng(0), np.arange(300) // 3
    table = {"y": random.poisson(3, 300), "arm": np.where(brood % 2, "B", "A"), "brood": brood, "age": brood % 7}
    table["site"] = np.char.add("Place ", (brood // 8).astype(str))
    keys = {"kind": "repeated", "outcome": "y", "group": "arm", "subject": "brood", "predictors": ["age", "site"]}
    text = manuscript_text(draft_of(dataset_from(table), **keys, models=["mixed_poisson"]).report(Look()))
    assert "age, me" in text and "Place 3" not in text


@pytest.fixture(scope="module")
def troubled():
    """With a missed curve, one patient who weighs much, and more missing in one arm."""
    table = columns()
    table["attacks"] *= 1 + ((table["Age"] - 60) // 8) ** 2
    table["attacks"][1], table["attacks"][2:200:2] = 412, np.nan
    return dataset_from(table)


@pytest.mark.parametrize(
    "keys",
    [
        {"protocol_model": None},
        {"protocol_model": "poisson"},
        {"kind": "two_groups", "models": None, "protocol_model": "wilcoxon"},
        {"group": None, "protocol_model": None},
    ],
)
def test_cautions_become_limitations_in_an_authors_words(draft_of, troubled, keys):
    draft = draft_of(troubled, **{**TRIAL, "predictors": ["Age"], **keys})
    report = draft.report(Look(), Ticks(choices={("supplement",): False}))
    (manuscript,) = report.tree.children
    assert [part.title for part in manuscript.children][:3] == ["Methods", "Results", "Limitations"]
    text = manuscript_text(report)
    assert "differed from the rest" in text and "One of the patients accounted" in text
    assert NOT_AN_AUTHORS.findall(text) == [] and "412" not in text


def test_the_supplement_numbers_its_own_tables_and_repeats_none(draft_of, write, text_of):
    draft = draft_of(dataset_from(columns()), **TRIAL | {"predictors": ["Age"]})
    for name in ("docx", "pdf", "html"):
        text = text_of(write(draft, name))
        places = [text.index(words) for words in ("Table 2. Rate of attacks", "Figure 1. ", "Table S1. ")]
        assert places == sorted(places) and text.count("Adjusted rate (95% CI)") == 1
    latex = text_of(write(draft, "tex"))
    assert latex.index("Figure 1. ") < latex.index(r"\renewcommand{\thetable}{S") < latex.index("Methods in full")


def test_a_spreadsheet_has_the_numbers_of_an_interval_apart(draft_of, write):
    draft = draft_of(dataset_from(columns()), **TRIAL | {"predictors": []})
    rows = list(openpyxl.load_workbook(write(draft, "xlsx"))["Rate of attacks by Arm"].values)
    drug = next(row for row in rows if row[0] == "Drug")
    table = next(node for node in walk(draft.tree) if isinstance(node, Table) and node.key == "headline")
    assert drug[7:10] == pytest.approx([part.value for part in table.rows[1].cells[5].parts])


def test_a_project_sets_its_analyses_side_by_side():
    project, base = Project(dataset_from(columns())), TRIAL | {"predictors": []}
    specs = {
        "Adjusted": base | {"predictors": ["Age"]},
        "Intention to treat": base | {"planned": "beforehand"},
        "Earlier attacks": base | {"outcome": "Prior attacks", "exposure": None},
    }
    parts = [chapter_of(project, Analysis(parse_spec(keys)), name, Job()) for name, keys in specs.items()]
    draft = project_draft(project, "Trial", parts, Job()).worked_out(Ticks(), Job())

    def side_by_side(left_out):
        manuscript = draft.report(Look(), Ticks(choices=dict.fromkeys(left_out, False))).tree.children[0]
        return [node for node in walk(manuscript) if isinstance(node, Table)][-1].rows

    rows = side_by_side(())
    assert [row.cells[0].partition(":")[0] for row in rows] == [
        *("Primary analysis", "Intention to treat", "Sensitivity analyses", "Adjusted"),
        *("Other analyses", "Earlier attacks"),
    ]
    for row, part in ((rows[1], parts[1]), (rows[3], parts[0])):
        assert row.cells[3].parts[0].value == pytest.approx(part.outcome.values["protocol"]["ratio"])
    assert len(side_by_side({("supplement", parts[0].analysis.id)})) == 4
    supplement = draft.tree.children[-1]
    assert [node.title for node in supplement.children if isinstance(node, Section)] == list(specs)


def test_word_files_are_current_and_british_and_polish_needs_no_xelatex(draft_of, write, text_of):
    draft = draft_of(dataset_from(columns(("Placebo", "Zażółć gęślą"))), **TRIAL | {"predictors": []})
    with zipfile.ZipFile(write(draft, "docx")) as archive:
        settings, styles = (archive.read(f"word/{name}.xml").decode() for name in ("settings", "styles"))
    assert re.findall(r'"compatibilityMode"[^>]*w:val="(\d+)"', settings) == ["15"]
    assert "en-US" not in settings + styles and 'w:val="en-GB"' in styles
    latex = text_of(write(draft, "tex"))
    assert "Zażółć gęślą" in latex and "xelatex" not in latex and "fontspec" not in latex
