import json
import re

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from engine.analyses.registry import KINDS, parse_spec
from engine.analyses.repeated.models import REPEATED_MODELS
from engine.data.reading.options import ReadOptions
from engine.data.steps.registry import STEPS
from engine.examples import xia
from engine.modelling.menu import MODELS
from engine.report.glossary import TERMS
from engine.self_test import SAMPLES
from gui import theme
from gui.export_dialog.dialog import ExportDialog
from gui.labels import Label
from gui.manual import pages, targets
from gui.sidebar import DATA
from gui.wizard.column_list import ColumnList
from gui.wizard.registry import steps_of
from tests.gui.driving import click, click_index, click_tab, field, pick, press, step, tick, visible


def exists(target, within=""):
    name, _, anchor = target.partition("#")
    name = name or within
    if anchor and name in pages.names():
        return f"{name}#{anchor}" in [passage.target for passage in pages.page(name).passages]
    return (pages.FOLDER / name).exists()


def place(window):
    source = window.menus.manual.reader.source()
    return window.menus.manual.reader.page_name + (f"#{source.fragment()}" if source.fragment() else "")


@pytest.fixture
def f1(qtbot, window):
    def press_f1():
        window.activateWindow()
        qtbot.waitUntil(window.isActiveWindow)
        QTest.keyClick(window, Qt.Key.Key_F1)
        return place(window)

    return press_f1


@pytest.fixture
def manual(window):
    window.menus.open_manual(targets.START)
    return window.menus.manual


def test_every_link_and_picture_exists():
    links = [(name, link) for name in pages.names() for link in pages.page(name).links if "://" not in link]
    assert len(links) > 50 and "architecture.md" not in pages.names()
    assert [(name, link) for name, link in links if not exists(link, name)] == []
    assert not exists("results.md#no-such-heading") and not exists("no-such-page.md")


def test_every_picture_is_used():
    used = {link for name in pages.names() for link in pages.page(name).links}
    assert {f"images/{path.name}" for path in (pages.FOLDER / "images").iterdir()} <= used


def test_f1_has_somewhere_to_go_in_every_kind():
    assert set(targets.TOPICS) == set(KINDS)
    assert [target for target in targets.every_target() if not exists(target)] == []
    for kind, topics in targets.TOPICS.items():
        assert set(topics.steps) <= {each.title for each in steps_of(kind)}


def source(name):
    return (pages.FOLDER / name).read_text(encoding="utf-8")


def keys_of(model):
    """Its own keys, and those of the objects within it."""
    schema = model.model_json_schema()
    return {key for part in (schema, *schema.get("$defs", {}).values()) for key in part.get("properties", ())}


def test_one_page_has_every_key():
    models = (*(kind.spec_type for kind in KINDS.values()), ReadOptions, *STEPS.values())
    keys = {key for model in models for key in keys_of(model)}
    assert {"outcome", "zero_share", "strata", "date_order", "conditions"} <= keys
    quoted = re.findall(r'[`"](\w+)(?=[`"])', source("analysis-files.md"))
    assert {*keys, *KINDS, *STEPS, *MODELS, *REPEATED_MODELS} - set(quoted) == set()


def test_the_examples_of_analysis_files_are_valid():
    examples = re.findall(r"^    \{.*?\}\n\n", source("analysis-files.md"), re.DOTALL | re.MULTILINE)
    specs = [parse_spec({key: value for key, value in json.loads(text).items() if key != "data"}) for text in examples]
    assert {spec.kind for spec in specs} >= {"counts", "series", "exposure_response", "simulation"}


def test_the_links_of_the_readme_and_changelog_exist():
    text = source("../README.md") + source("../CHANGELOG.md")
    links = re.findall(r"\]\(docs/(.*?)\)", text)
    assert len(links) > 20 and [link for link in links if not exists(link)] == []


@pytest.mark.parametrize("name", ["tutorial.md", "questions.md", "results.md"])
def test_what_is_in_bold_is_the_name_of_something_on_the_screen(name):
    files = (path for package in ("gui", "engine") for path in (pages.FOLDER.parent / package).rglob("*.py"))
    code = "".join(path.read_text(encoding="utf-8") for path in files).replace("&", "")
    bold = [" ".join(words.split()) for words in re.findall(r"\*\*(.+?)\*\*", source(name), re.DOTALL)]
    names = [part for words in bold if words[0].isupper() and words[-1] != "." for part in words.split(" > ")]
    assert len(names) > 10 and [part for part in names if f'"{part}' not in code] == []


def test_f1_follows_what_was_last_clicked(window, start, idle, f1):
    assert f1() == "index.md"
    start(outcome="drinks", group="arm", models=["poisson", "nb"])
    step(window, "Zeros")
    assert f1() == "questions.md#zeros"
    tabs, found = window.analysis_page.results.tabs, []
    for title in ("Answer", "Models", "Groups"):
        click_tab(tabs, title)
        found.append(f1())
    assert found == ["results.md", "results.md#models", "results.md#groups"]
    reader = window.menus.manual.reader
    top = reader.cursorForPosition(reader.viewport().rect().topLeft()).block()
    assert "Groups" in (top.text(), top.next().text())
    click(window.analysis_page.wizard.next_button)
    assert f1() == "questions.md#models"
    window.go_to(DATA)
    idle()
    assert f1() == "preparing.md"


def test_f1_in_another_kind_and_in_the_preview(window, idle, f1):
    press(window.start_page, KINDS["power"].question)
    idle()
    assert f1() == "simulation.md#how-many-people-do-i-need"
    click(window.analysis_page.results.tabs)
    assert f1() == "simulation.md#how-many-people-do-i-need"
    window.open_path(SAMPLES / "simulated.csv")
    idle()
    assert f1() == "importing.md"


def test_contents_links_and_back(window, manual):
    listed = [manual.list.item(row).text() for row in range(manual.list.count())]
    assert sorted(name for group in pages.contents().values() for name in group) == pages.names()
    click_index(manual.list, manual.list.model().index(listed.index("Choosing a model"), 0))
    link = manual.reader.document().find("AIC")
    link.setPosition(link.position() - 1)
    QTest.mouseClick(manual.reader.viewport(), Qt.MouseButton.LeftButton, pos=manual.reader.cursorRect(link).center())
    assert place(window) == "glossary.md#aic" and manual.list.currentItem().text() == "Glossary"
    assert all(term.meaning in manual.reader.toPlainText() for term in TERMS.values())
    click(manual.back)
    assert place(window) == "choosing.md" and manual.list.currentItem().text() == "Choosing a model"


def test_search(window, manual):
    QTest.keyClicks(manual.search, "VUONG test")
    QTest.keyClick(manual.search, Qt.Key.Key_Return)
    assert place(window) == "glossary.md#vuong-test"
    assert "Vuong" in [mark.cursor.selectedText() for mark in manual.reader.extraSelections()]
    QTest.keyClicks(manual.search, " (zzz[")
    QTest.keyClick(manual.search, Qt.Key.Key_Return)
    assert manual.list.count() == 1 and place(window) == "glossary.md#vuong-test"


def test_no_link_leaves_the_manual(tmp_path, monkeypatch):
    (tmp_path / "outward.md").write_text("# Out\n\n[web](https://example.org) [code](../main.py) [top](#out)")
    monkeypatch.setattr(pages, "FOLDER", tmp_path)
    assert re.findall(r'href="(.*?)"', pages.page("outward.md").html) == ["manual:/outward#out"]


def test_the_tutorial_opens_from_the_start_page_and_follows_the_theme(window):
    press(window.start_page, "New here? Take the ten-minute tutorial")
    assert place(window) == "tutorial.md"
    reader = window.menus.manual.reader
    window.menus.appearances["dark"].trigger()
    link = reader.document().find("Choosing a model")
    assert link.charFormat().foreground().color().name() == theme.DARK.accent


def test_following_the_tutorial_gives_its_numbers(window, idle):
    click(window.start_page.example_tiles[0])
    idle()
    click(window.menus.tools[window.sidebar.add_action])
    wizard = window.analysis_page.wizard
    click(wizard.next_button)
    pick(field(window, "outcome").picker, "episodes")
    click(wizard.next_button)
    pick(field(window, "group").picker, "arm")
    press(wizard, "The groups were randomised")
    click(wizard.next_button)
    for name in xia.COVARIATES:
        tick(field(window, "predictors").findChild(ColumnList), name)
    idle()
    results = window.analysis_page.results
    click_tab(results.tabs, "Models")
    press(results, "In full")
    answer = " ".join(label.text() for label in visible(results, Label))
    tutorial = " ".join(passage.text for passage in pages.page(targets.TUTORIAL).passages)
    for words in ("0.83", "0.69 to 1.009", "31%", "zero-inflated negative binomial"):
        assert words in answer and words in tutorial
    press(results, "Close")
    press(wizard, "Export the report…")
    idle()
    (dialog,) = visible(window, ExportDialog)
    assert all(name in tutorial for name in (dialog.format.currentText(), dialog.confirm.text()))
    dialog.reject()
