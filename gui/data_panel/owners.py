"""Whose table the Data page shows, and the question of whom a change to the rows is for."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMessageBox, QWidget

from engine.data.steps.base import quoted
from engine.project import Project
from engine.project.own_steps import begun_analyses
from engine.project.project import NEW_ANALYSES
from gui.labels import ElidedLabel, Label
from gui.layouts import Grow, row
from gui.sidebar import title_of
from gui.widgets import ValueCombo


class OwnerBar(QWidget):
    """It is in sight only if some analysis has steps of its own. The owner "" stands for all analyses."""

    def __init__(self, on_choice: Callable[[str], None]) -> None:
        super().__init__()
        self.list, self._meaning = ValueCombo("Whose table", on_choice), ElidedLabel(role="note")
        self.list.setMinimumContentsLength(20)
        self.setLayout(row(Label("Table of", wrap=False), self.list, Grow(self._meaning)))

    def show_owners(self, project: Project, owner: str) -> None:
        titles = {NEW_ANALYSES: "New analyses"} | {one.id: title_of(one, project) for one in project.analyses}
        titles = {"": "All analyses"} | {key: title for key, title in titles.items() if project.own_steps(key)}
        self.list.offer_values(titles, owner)
        own = "Corrections to the file's variables are for all analyses; other steps are not."
        self._meaning.setText(own if owner else "Some analyses go on to steps of their own.")
        self.setVisible(len(titles) > 1)


def ask_whom(parent: QWidget, project: Project, what: str, proceed: Callable[[str], None]) -> None:
    """Before the shared rows change. `proceed` is given the owner, unless the analyst cancels."""
    titles = [title_of(analysis, project) for analysis in begun_analyses(project)]
    if not titles:
        proceed("")
        return
    their = "its answer" if len(titles) == 1 else "their answers"
    text = f"This changes the rows of {quoted(titles, 12)}, and so {their}.\n\n{what}."
    box = QMessageBox(QMessageBox.Icon.NoIcon, "Change existing analyses?", text, parent=parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    for label, owner in (("Apply to all", ""), ("Only to new analyses", NEW_ANALYSES)):
        box.addButton(label, QMessageBox.ButtonRole.AcceptRole).clicked.connect(lambda _=False, to=owner: proceed(to))
    box.setEscapeButton(box.addButton("Cancel", QMessageBox.ButtonRole.RejectRole))
    box.open()
