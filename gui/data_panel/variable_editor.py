"""The strip above the table in which the chosen variable is renamed, labelled and given a type."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame, QGridLayout

from engine.data.browsing import Glance
from engine.data.dataset import Column, Kind, number_text
from engine.data.steps.columns import KIND_NAMES, LabelColumn, RenameColumn, SetType
from engine.report.formats import Format, format_value, listed
from gui.data_panel.fields import Choice
from gui.labels import ElidedLabel, Label
from gui.layouts import Grow, row
from gui.widgets import button, text_box, when_typed


def _declared(variable: Column) -> str:
    if variable.unit:
        return f"in {variable.unit}" if variable.kind is Kind.NUMBER else ""
    return listed([f"{number_text(code)} = {label}" for code, label in sorted(variable.code_labels.items())])


class VariableEditor(QFrame):
    step_made = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self.variable: Column | None = None
        self.name = text_box("Name")
        self.label = text_box("Label", prompt="What tables and plots should call it")
        self.kind = Choice("Type", [(kind, name.capitalize()) for kind, name in KIND_NAMES.items()])
        self.levels = button("Levels...")
        self.missing_codes = button("Missing codes...")
        self.summary = ElidedLabel(role="muted")
        self.show_missing = button("", role="link")
        when_typed(self.name, lambda name: self._rename(name.strip()))
        when_typed(self.label, lambda label: self._relabel(label.strip()))
        self.kind.activated.connect(self._retype)
        grid = QGridLayout(self)
        grid.setContentsMargins(12, 8, 12, 6)
        grid.setVerticalSpacing(3)
        for position, (field, stretch) in enumerate(((self.name, 2), (self.label, 4), (self.kind, 0))):
            grid.addWidget(Label(field.accessibleName(), "note", wrap=False), 0, position)
            grid.addWidget(field, 1, position)
            grid.setColumnStretch(position, stretch)
        grid.addWidget(self.levels, 1, 3)
        grid.addWidget(self.missing_codes, 1, 4)
        grid.addLayout(row(Grow(self.summary), self.show_missing), 2, 0, 1, 5)

    def show_variable(self, variable: Column, seen: Glance | None) -> None:
        same = self.variable is not None and self.variable.name == variable.name
        self.variable = variable
        for box, text in ((self.name, variable.name), (self.label, variable.label)):
            # What is being typed is left alone when work elsewhere finishes.
            if not (same and box.isModified()):
                box.setText(text)
                box.setCursorPosition(0)
        self.kind.choose(variable.kind)
        self.levels.setEnabled(variable.kind is Kind.CATEGORY)
        self.levels.setToolTip("" if self.levels.isEnabled() else "To name codes, first set the type to Categories.")
        self.summary.setText(" · ".join(filter(None, [seen.text if seen else "", _declared(variable)])))
        missing = seen.missing if seen else 0
        share = format_value(missing / max(len(variable.values), 1), Format.PERCENT)
        self.show_missing.setText(f"Show {missing:,} missing ({share})" if missing else "None missing" * bool(seen))
        self.show_missing.setEnabled(bool(missing))

    def _rename(self, name: str) -> None:
        if self.variable and not name:
            self.name.setText(self.variable.name)
        elif self.variable and name != self.variable.name:
            self.step_made.emit(RenameColumn(column=self.variable.name, name=name))

    def _relabel(self, label: str) -> None:
        if self.variable and label != self.variable.label:
            self.step_made.emit(LabelColumn(column=self.variable.name, label=label))

    def _retype(self) -> None:
        if self.variable and self.kind.key() != self.variable.kind:
            self.step_made.emit(SetType(column=self.variable.name, kind=self.kind.key()))
