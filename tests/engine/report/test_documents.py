import shutil
import subprocess
from dataclasses import replace

import docx
import numpy as np
import pytest
from docx.enum.section import WD_ORIENT
from lxml import html
from matplotlib import font_manager
from PIL import Image

from engine.analyses.registry import parse_spec
from engine.data.construct import dataset_from
from engine.data.steps.registry import parse_step
from engine.jobs import Job
from engine.messages import Notice, UserError
from engine.project import Analysis, Project
from engine.project.drafts import Chapter, Draft, analysis_draft
from engine.report.drawing import lettering
from engine.report.export.pdf import pages_of
from engine.report.export.report import MARGIN, Look
from engine.report.export.selection import Ticks
from engine.report.formats import Format
from engine.report.plot import Axis, Bars, Plot, Series
from engine.report.tree import Deferred, Header, Layout, Result, Row, Section, Table, Text, walk
from tests.sample_result import FOREST, PEOPLE, RESIDUALS, sample_result

NAMES = ("=1+1", "<b>x</b>", "a_b & 50%", "$x$", 'it\'s "x"', "飲酒", "مشروبات", "\\input{x}", "[a]--b")
DOCUMENTS = ("docx", "pdf", "html", "xlsx", "csv", "tex")
NAMED = Plot("named", "$y$", Axis("<i>x</i>"), Axis("y"), tuple(Bars(Series(n), np.ones(1), np.ones(1)) for n in NAMES))


def of(*nodes):
    return Result((), (Section("page", "Page", nodes),), {})


def figure(plot, *warnings):
    return Draft(Section("item", plot.title, (plot, *warnings)), "figure")


def big_table(rows, columns):
    headers = (Header("Term"), *(Header(f"Column {n}", Format.ESTIMATE, f"Model {n // 3}") for n in range(columns)))
    lines = (Row((f"Term {row} " + "long" * 9 * (row == 2), *(-1000.5 - row,) * columns)) for row in range(rows))
    return Table("big", "Big", headers, tuple(lines), ("A note. " * 40,))


@pytest.mark.parametrize("name", DOCUMENTS)
def test_every_caution_is_kept_though_its_section_and_rows_are_not(draft_of, write, text_of, name):
    hidden = Section("more", "More", (Notice("code", "Mind this.", "caution"), big_table(1, 1)), Layout.FOLDED)
    draft = draft_of(sample_result(later=lambda job: (RESIDUALS, PEOPLE, hidden)))
    text = text_of(write(draft, name))
    assert all(words in text for words in ("Mind this.", "Try the other link.", "fewer drinks", "Advice"))
    assert ("Term 0" in text) == (name in ("xlsx", "csv")) and "private" not in text
    text = text_of(write(draft, name, everything=True, row_level=True))
    assert "Term 0" in text and "private" in text


@pytest.mark.parametrize("name", ["docx", "pdf", "html", "xlsx"])
def test_awkward_names_stay_text(draft_of, write, text_of, name):
    rows = tuple(Row((each,)) for each in (*NAMES, "bell\x07"))
    path = write(draft_of(of(Table("names", "<b>x</b>", (Header("Name"),), rows), NAMED), "$x$\x01"), name)
    assert [each for each in NAMES if each not in text_of(path)] == []
    if name == "html":
        assert not html.fromstring(path.read_bytes()).xpath("//td//b | //caption/b | //script | //link")


@pytest.mark.parametrize("name", ["svg", "pdf"])
def test_a_drawing_has_real_text_and_the_projects_warning(write, text_of, name):
    text = text_of(write(figure(NAMED, Notice("steps", "A step failed.", "problem")), name))
    assert [each for each in (*NAMES, "$y$", "<i>x</i>", "A step failed.") if each not in text] == []


def test_latex_escapes_every_name_and_compiles(draft_of, write, tmp_path):
    path = write(
        draft_of(of(Table("t", "T", (Header("#"),), tuple(Row((n,)) for n in NAMES)), big_table(3, 14))), "tex"
    )
    source = path.read_text(encoding="utf-8")
    assert all(
        each in source for each in (r"a\_b \& 50\%", r"\$x\$", r"\textbackslash{}input\{x\}", "飲酒", "{[}a{]}-{}-b")
    )
    if shutil.which("xelatex"):
        subprocess.run(["xelatex", "-halt-on-error", path], cwd=tmp_path, check=True, capture_output=True, timeout=120)


@pytest.mark.parametrize(
    ("name", "spelt", "needs_font"), [("5 μg, ρ", r"5 $\mu$g, $\rho$", False), ("Ομάδα", "Ομάδα", True)]
)
def test_latex_sets_lone_greek_letters_as_symbols_and_words_as_text(draft_of, write, text_of, name, spelt, needs_font):
    source = text_of(write(draft_of(of(Table("t", "T", (Header("Name"),), (Row((name,)),)))), "tex"))
    assert spelt in source and ("xelatex" in source) == needs_font


def test_a_font_installed_after_the_first_export_is_found(monkeypatch, tmp_path):
    listed = font_manager.fontManager.ttflist
    new = next(entry for entry in listed if entry.name == "STIXGeneral" and entry.style == "normal")
    (broken := tmp_path / "broken.ttf").write_bytes(b"not a font")
    monkeypatch.setattr(font_manager.fontManager, "ttflist", [entry for entry in listed if entry.name != new.name])
    monkeypatch.setattr(font_manager, "findSystemFonts", lambda: [new.fname, str(broken)])
    assert new.name in {face.family for face in lettering._installed_now.__wrapped__(False)}


def test_word_has_styles_captions_repeating_headers_and_turns_wide_tables(draft_of, write):
    document = docx.Document(write(draft_of(of(big_table(2, 2), big_table(2, 10), FOREST)), "docx"))
    portrait, landscape = WD_ORIENT.PORTRAIT, WD_ORIENT.LANDSCAPE
    assert [section.orientation for section in document.sections] == [portrait, landscape, portrait]
    captions = [each._p for each in document.paragraphs if each.style.name == "Caption"]
    assert ["".join(each.xpath(".//w:t/text()")) for each in captions] == [
        "Table 1. Big",
        "Table 2. Big",
        ("Figure 1. Ratios"),
    ]
    assert [len(table._tbl.xpath(".//w:tblHeader")) for table in document.tables] == [2, 2]
    assert document.tables[0].cell(2, 1).text == "−1,000.500" and len(document.inline_shapes) == 1


@pytest.mark.parametrize(("rows", "columns"), [(120, 2), (45, 10), (4, 40)])
def test_a_table_of_any_size_stays_within_the_pages_and_loses_no_cell(draft_of, rows, columns):
    pages = pages_of(draft_of(of(FOREST, big_table(rows, columns))).report(Look()), Job())
    for page in pages:
        for words in page.words:
            assert MARGIN - 1 < words.x <= page.width - MARGIN + 1 - words.run.width * words.type.size
            assert words.y < page.height - MARGIN + 1 or words.y > page.height - MARGIN * 0.6
        texts = [words.run.text for words in page.words]
        assert ("Term" in texts) == any(text.endswith(".500") for text in texts)
    assert sum(words.run.text.endswith(".500") for page in pages for words in page.words) == rows * columns


def test_a_table_that_nearly_fills_a_page_is_not_split(draft_of):
    pages = pages_of(draft_of(of(FOREST, big_table(42, 2))).report(Look()), Job())
    assert sum(any(words.run.text.endswith(".500") for words in page.words) for page in pages) == 1


def test_a_figure_without_a_title_names_its_panels(draft_of, write, text_of):
    panels = tuple(replace(FOREST, key=title, title=title) for title in ("Risk at 10%", "Risk at 20%", "Cases"))
    grid = Section("grid", "", panels, Layout.GRID)
    assert "Risk at 10%; Risk at 20%; Cases" in text_of(write(draft_of(of(grid)), "docx"))


@pytest.mark.parametrize("name", ["png", "tiff"])
def test_an_image_has_the_chosen_size_and_can_be_grey(write, name):
    with Image.open(write(figure(FOREST), name, width=101.6, height=50.8, dpi=600)) as image:
        assert (image.size, image.mode, round(image.info["dpi"][0])) == ((2400, 1200), "RGB", 600)
        assert np.ptp(np.asarray(image), axis=2).max() > 100
    assert Image.open(write(figure(FOREST), name, greyscale=True)).mode == "L"
    with pytest.raises(UserError, match="pixels"):
        write(figure(FOREST), name, width=400, height=600, dpi=1200)


def test_greyscale_leaves_no_colour_on_any_page(draft_of):
    report = draft_of(sample_result()).report(Look(greyscale=True))
    assert all(np.ptp(np.asarray(page.image(40)), axis=2).max() == 0 for page in pages_of(report, Job()))


def test_points_and_items_of_single_rows_need_a_request():
    assert len(figure(RESIDUALS).report(Look()).item.marks) == 2
    assert len(figure(RESIDUALS).report(Look(), row_level=True).item.marks) == 3
    for item in (PEOPLE, replace(FOREST, row_level=True)):
        with pytest.raises(UserError) as refusal:
            figure(item).report(Look())
        assert refusal.value.code == "row_level"


def test_every_step_is_listed_with_no_single_persons_values(draft_of, write, text_of):
    people = [f"Person{number}" for number in range(40)]
    data = dataset_from({"y": [7731, *range(39)], "who": people, "site": ["North", "South", "East", "West"] * 10})
    steps = [
        {"step": "correct_cell", "line": 2, "column": "y", "old": "7731", "value": "37.25"},
        {"step": "exclude_row", "line": 5},
        {"step": "filter_rows", "action": "drop", "conditions": [{"column": "who", "test": "is", "value": "Person9"}]},
        {"step": "filter_rows", "conditions": [{"column": "site", "test": "is_not", "value": "East"}]},
        {"step": "declare_missing", "column": "who", "values": ["Person11"]},
        {"step": "rename_levels", "column": "who", "names": {"Person12": "Person13"}},
        {"step": "correct_cell", "line": 3, "column": "who", "old": "Person30", "value": "Person31"},
    ]
    project = replace(Project(data), steps=tuple(map(parse_step, steps))).replayed(Job())
    text = text_of(write(draft_of(project, outcome="y", models=["poisson"]), "html"))
    assert all(f"Step {number}." in text for number in range(1, 8))
    assert all(each in text for each in ("row 5 (1 row removed)", "East (10 rows removed)", project.warnings[0].text))
    assert not any(each in text for each in ("Person", "7731", "37.25"))


def test_a_character_that_no_font_has_does_not_stop_a_report(draft_of, write, text_of):
    rows = (Row(("before \U0002f9f4\U00030000 after",)),)
    text = text_of(write(draft_of(of(Table("names", "Names", (Header("Name"),), rows))), "pdf"))
    assert "before" in text and "after" in text


def test_a_part_that_is_left_out_is_worked_out_only_if_it_may_warn():
    asked = []

    def fold(key, node, may_warn):
        later = Deferred("later", lambda _: asked.append(key) or (node,), may_warn=may_warn)
        return Section(key, key, (later,), Layout.FOLDED)

    folds = fold("Plain", FOREST, False), fold("Risky", Notice("odd", "Something is odd.", "caution"), True)
    result = Result((Text("An answer."),), (Section("page", "Page", (Text("Words."), *folds)),), {})
    spec = parse_spec({"figure_text": {FOREST.title: "Own words"}})
    draft, usual = analysis_draft(Project(), Chapter("Report", Analysis(spec), result), Job()), Ticks(everything=False)
    draft = draft.worked_out(usual, Job())
    assert asked == ["Risky"]
    cautions = [node.text for node in walk(draft.report(Look(), usual).tree) if isinstance(node, Notice)]
    assert cautions == ["Something is odd. (Page, Risky)"]
    ticked = Ticks(False, {("page", "Plain"): True})
    tree = draft.worked_out(ticked, Job()).report(Look(), ticked).tree
    assert asked == ["Risky", "Plain"]
    assert [node.title for node in walk(tree) if isinstance(node, Plot)] == ["Own words"]
