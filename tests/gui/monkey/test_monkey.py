"""2,000 random actions through the real widgets. Set MONKEY_SEED for other runs; a failure prints what was done."""

import csv
import gc
import os
import sys
import threading
from collections import Counter
from dataclasses import replace
from itertools import product
from pathlib import Path
from random import Random

import numpy as np
import pytest
from pydantic_core import to_json
from PySide6.QtCore import QObject
from PySide6.QtWidgets import (
    QAbstractButton,
    QApplication,
    QDialog,
    QFileDialog,
    QLabel,
    QMenu,
    QMessageBox,
    QPushButton,
)

from engine.advice.question import HeldError
from engine.analyses.registry import KINDS, run_analysis
from engine.data.construct import dataset_from
from engine.data.dataset import Dataset
from engine.jobs import Job
from engine.modelling import cache
from engine.project import Project
from engine.project.archive import save_project
from engine.report.tree import Result, Table, Text, walk
from gui.data_panel.dialogs.base import StepDialog
from gui.results.context import NodeView
from gui.results.sections import DeferredView
from gui.results.table_view import TableView
from gui.sidebar import DATA
from gui.wizard.form import Field
from tests.gui.driving import press, spec_in, visible
from tests.gui.driving import step as go_to_step
from tests.gui.every_kind import columns, project_starting_with
from tests.gui.monkey.hands import within_reach
from tests.gui.monkey.pace import Pace, deliver

pytestmark = pytest.mark.random_actions

ACTIONS, DETOUR = 2000, 35
SEED = os.environ.get("MONKEY_SEED", "1")
# The checks of its job after which long work is cancelled.
PATIENCE = 500
# What the window may keep however long it is used: the last preview of a file, and its lists of recent files.
KEPT = {"tables": 3, "widgets": 20, "Qt objects": 40}


class Monkey:
    def __init__(self, window, kind, folder, monkeypatch):
        self.window, self.random, self.folder = window, Random(f"{SEED} {kind}"), folder
        self.project_file, self.data_file = folder / "start.countwise", folder / "trial.csv"
        self._project = project_starting_with(kind)
        with self.data_file.open("w", newline="") as file:
            csv.writer(file).writerows([columns(), *zip(*columns().values(), strict=True)])
        self.pace = Pace(window, monkeypatch)
        self.compared = self.replied = 0
        self._monkeypatch, self._last_compared, self._saves = monkeypatch, None, 0
        monkeypatch.setattr(sys, "excepthook", lambda _type, error, _trace: window.crashed.append(error))
        monkeypatch.setattr(cache, "_recent", {})
        monkeypatch.setattr(QMessageBox, "exec", lambda box: self.random.choice(box.buttons()).click())
        monkeypatch.setattr(QFileDialog, "getOpenFileName", self._file_to_open)
        monkeypatch.setattr(QFileDialog, "getSaveFileName", self._file_to_save)

    def _file_to_open(self, *_):
        files = [self.data_file, self.project_file, *sorted(self.folder.glob("saved*.*")), self.folder / "gone.csv"]
        return str(self.random.choice(files)), ""

    def _file_to_save(self, _parent, _title, suggestion, *_):
        self._saves += 1
        return self.random.choice(["", *[str(self.folder / f"saved {self._saves}{Path(suggestion).suffix}")] * 4]), ""

    def scope(self):
        """The pop-up, dialog or window that is in front."""
        others = [each for each in (*self.window.findChildren(QDialog), self.window.menus.manual) if each]
        front = [self.window, *(each for each in others if each.isVisible())][-1]
        return QApplication.activePopupWidget() or QApplication.activeModalWidget() or front

    def roam(self, actions):
        self.settle()
        for _ in range(actions):
            self._act()

    def _act(self):
        scope, chance = self.scope(), self.random.random()
        if scope is not self.window and chance < 0.07:
            print("escape from", type(scope).__name__)
            scope.close()
        elif scope is self.window and chance < 0.1:
            self._command([self.window.menus.undo] * 2 + [self.window.menus.redo])
        elif scope is self.window and chance < 0.13:
            menus = self.window.menus.bar.findChildren(QMenu)
            self._command([each for menu in menus for each in menu.actions() if each is not self.window.menus.quit])
        elif scope is self.window and chance < 0.5 and (replies := self._replies()):
            self._reply(self.random.choice(replies))
        else:
            self._use_widget(scope)
        deliver()
        self._let_time_pass()

    def _replies(self):
        return visible(self.window.analysis_page.results.card, QPushButton)

    def _reply(self, button):
        print("reply", button.text())
        self.replied += 1
        button.click()

    def _command(self, actions):
        action = self.random.choice([action for action in actions if action.text()])
        print("command", action.text())
        action.trigger()

    def _use_widget(self, scope):
        reach = within_reach(scope)
        # The toolbar and sidebar are always there, and would leave no time for the page.
        aside = (self.window.menus, self.window.sidebar)
        weights = [weight / (4 if any(part.isAncestorOf(each) for part in aside) else 1) for each, _, weight in reach]
        ((widget, hand, _),) = self.random.choices(reach, weights)
        print(hand.__name__, type(widget).__name__, widget.accessibleName() or widget.property("text"))
        hand(widget, self.random)

    def _let_time_pass(self):
        chance = self.random.random()
        if chance < 0.25:
            self.settle()
        elif chance < 0.45:
            self.pace.advance(self.random.choice((2, 10, 40)))
        self.check()

    def settle(self, patience=PATIENCE):
        while not self.pace.settle(patience):
            print("cancel")
            self.window.status.cancel_button.click()

    def check(self):
        if self.window.crashed:
            raise self.window.crashed.pop(0)
        assert self.window.crashes.dialog is None
        page = self.window.analysis_page
        result = page.results.result
        assert self.window.menus.export.isEnabled() == (result is not None)
        if held := page.results.card.held:
            self._check_question(held)
        if result is None:
            return
        project = self.window.document.project
        (analysis,) = (each for each in project.analyses if each.id == self.window.sidebar._current)
        inputs = (result.values, analysis.spec, project.data)
        if self._last_compared is None or any(a is not b for a, b in zip(inputs, self._last_compared, strict=True)):
            with self._monkeypatch.context() as patch:
                patch.setattr(cache, "_recent", {})
                fresh = run_analysis(
                    replace(project.replayed(Job()), others=dict(project.others)).rows_for(analysis.spec, Job()),
                    analysis.spec,
                    Job(),
                )
            assert _contents(result) == _contents(fresh)
            self._last_compared, self.compared = inputs, self.compared + 1
        _assert_on_screen(page.results, result)

    def _check_question(self, held):
        project = self.window.document.project.replayed(Job())
        spec = project.analysis(self.window.sidebar._current).spec
        with pytest.raises(HeldError) as fresh:
            run_analysis(project.rows_for(spec, Job()), spec, Job())
        assert held.notice == fresh.value.notice and self.window.analysis_page.results.result is None

    def meet_questions(self):
        """The first project again, with codes and empty cells in its counts."""
        doubtful = columns()
        for name in ("drinks", "partners"):
            doubtful[name] = np.where(doubtful[name] == 0, np.nan, doubtful[name])
            doubtful[name][[7, 12]] = 999
        self.window.document.reset(Project(dataset_from(doubtful), self._project.analyses))

    def open_afresh(self):
        """Leave every dialog, and open the first project with its first analysis finished."""
        while (scope := self.scope()) is not self.window:
            scope.close()
            deliver()
        self.settle()
        save_project(self._project, self.project_file, Job())
        self.window.files.open(self.project_file)
        self.settle(10**6)
        while replies := [button for button in self._replies() if button.text().startswith("No")]:
            replies[0].click()
            self.settle(10**6)
        if self.window.analysis_page.run_bar.run_button.isVisible():
            self.window.analysis_page.run_bar.run_button.click()
            self.settle(10**6)

    def try_example(self):
        self.window.close_project()
        self.random.choice(self.window.start_page.example_tiles).click()

    def census(self):
        """What is alive with no project open."""
        # The wizard keeps each page that it has built.
        for step in self.window.analysis_page.wizard.step_list.buttons:
            step.click()
        self.window.document.reset(Project())
        self.window.menus.close_manual()
        self.settle()
        self._last_compared = None
        cache._recent.clear()
        gc.collect()
        deliver()
        alive = Counter(map(type, gc.get_objects()))
        return {
            "tables": alive[Dataset],
            "results": alive[Result],
            "threads": threading.active_count(),
            "widgets": len(QApplication.allWidgets()),
            "Qt objects": len(self.window.findChildren(QObject)),
            "views": sum(count for kind, count in alive.items() if issubclass(kind, NodeView | Field | QDialog)),
        }


def _nodes(result):
    return list(walk(result.section("")))


def _contents(result):
    """Every word and number, but for the Report page, which the window adds."""
    pages = tuple(page for page in result.pages if page.key != "report")
    nodes = _nodes(Result(result.answer, pages, {}, result.rows))
    cells = [(node.key, [row.cells for row in node.rows]) for node in nodes if isinstance(node, Table)]
    texts = [node.text for node in nodes if isinstance(node, Text)]
    return texts, repr(cells), to_json(result.values, inf_nan_mode="null")


def _assert_on_screen(view, result):
    assert view.veil.isHidden()
    labels, card = {label.text() for label in visible(view, QLabel)}, result.glance
    assert card.sentence in labels and repr(view.answer.card) == repr(card)
    assert view.answer.cautions_button.isVisible() == bool(card.cautions)
    if "The answer in full" in labels:
        assert all(node.text in labels for node in result.answer if isinstance(node, Text) and node.text)
    nodes, later = _nodes(result), visible(view, DeferredView)
    for table in visible(view, TableView):
        assert any(each.isAncestorOf(table) for each in later) or any(table.table is node for node in nodes)


@pytest.mark.no_qt_log
@pytest.mark.parametrize("kind", KINDS)
def test_random_actions_leave_no_crash_hang_stale_result_or_leak(window, kind, tmp_path, monkeypatch):
    monkey = Monkey(window, kind, tmp_path, monkeypatch)
    # These are built once, when first needed.
    assert window.data_panel and window.import_panel
    monkey.open_afresh()
    monkey.check()
    assert monkey.compared == 1
    before = monkey.census()
    monkey.open_afresh()
    share = -(-ACTIONS // len(KINDS))
    monkey.roam(share - 3 * DETOUR)
    monkey.open_afresh()
    monkey.meet_questions()
    monkey.roam(DETOUR)
    print(monkey.replied, "replies")
    # Chance alone would seldom lead away from the analyses.
    monkey.open_afresh()
    window.go_to(DATA)
    monkey.roam(DETOUR)
    monkey.open_afresh()
    detours = (window.menus.export.trigger, lambda: window.open_path(monkey.data_file), monkey.try_example)
    detours[list(KINDS).index(kind) % len(detours)]()
    monkey.roam(DETOUR)
    monkey.open_afresh()
    growth = {name: count - before[name] for name, count in monkey.census().items()}
    print(monkey.compared, "results compared; growth:", growth)
    assert all(count <= KEPT.get(name, 0) for name, count in growth.items()), growth

    window.files.open(monkey.project_file)
    monkey.pace.advance(10**6)
    monkey.pace.advance(10**6)
    monkey.pace.advance(3)
    assert window.close()
    assert not monkey.pace.waiting()


@pytest.mark.no_qt_log
@pytest.mark.parametrize(
    ("step", "own"),
    [
        *product(("Total", "Count events", "Join"), (False, True)),
        ("Append", False),
        ("Only some", True),
    ],
)
def test_random_actions_in_and_after_the_steps_that_total_and_join(window, step, own, tmp_path, monkeypatch, qtbot):
    monkey = Monkey(window, "counts", tmp_path, monkeypatch)
    monkey.random.seed(f"{SEED} {step} {own}")
    other = tmp_path / "saved people.csv"
    other.write_text("person,score\n" + "".join(f"{number},{number % 5}\n" for number in range(102, 165)))

    def open_dialog():
        monkey.open_afresh()
        if own:
            go_to_step(window, "Who is analysed")
        else:
            window.go_to(DATA)
        page = window.pages.currentWidget()
        offers = [*visible(page, QAbstractButton), *(a for menu in page.findChildren(QMenu) for a in menu.actions())]
        offer = next(offer for offer in offers if offer.text().startswith(step))
        offer.click() if isinstance(offer, QAbstractButton) else offer.trigger()
        (dialog,) = visible(window, StepDialog)
        if step == "Only some":
            dialog.conditions.lines[0].value.setCurrentText("2")
            dialog.action.choose("drop")
        elif step != "Total":
            with monkeypatch.context() as patch:
                patch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(other), ""))
                dialog.chooser.browse.click()
        qtbot.waitUntil(lambda: monkey.settle() or dialog.confirm.isEnabled(), timeout=30_000)
        return dialog

    assert window.data_panel and window.import_panel
    monkey.open_afresh()
    before = monkey.census()
    open_dialog()
    monkey.roam(DETOUR)
    open_dialog().confirm.click()
    if visible(window, QMessageBox):
        press(window, "Apply to all")
    monkey.settle()
    assert len(spec_in(window).steps if own else window.document.project.steps) == 1
    monkey.roam(DETOUR)
    monkey.open_afresh()
    growth = {name: count - before[name] for name, count in monkey.census().items()}
    assert all(count <= KEPT.get(name, 0) for name, count in growth.items()), growth
