"""How a file was understood, with a control to change each item."""

import re
from collections.abc import Mapping

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QCheckBox, QComboBox, QFormLayout, QLineEdit, QSpinBox, QWidget

from engine.data.reading.options import OptionalReason, ReadOptions
from engine.data.reading.reading import Understood
from gui.labels import Label, tooltip
from gui.widgets import when_typed

_ENCODINGS = {
    "utf-8": "UTF-8",
    "utf-16": "UTF-16",
    "cp1252": "Western European",
    "mac-roman": "Western (old Mac)",
    "cp1250": "Central European",
    "cp1257": "Baltic",
    "cp1251": "Cyrillic",
    "cp1253": "Greek",
    "cp1254": "Turkish",
    "cp1255": "Hebrew",
    "cp1256": "Arabic",
    "cp932": "Japanese (Shift-JIS)",
    "gb18030": "Chinese (simplified)",
    "big5hkscs": "Chinese (traditional)",
    "cp949": "Korean",
}
_SEPARATORS = {",": "Comma", ";": "Semicolon", "\t": "Tab", "|": "Vertical bar", " ": "Spaces"}
_DECIMALS = {".": "Point (1.5)", ",": "Comma (1,5)"}
_ROW_KINDS: dict[OptionalReason, str] = {
    "second_header": "Set aside further header rows",
    "totals": "Set aside totals",
    "note": "Set aside notes",
    "preview": "Set aside survey previews and spam",
}


class ImportSettings(QWidget):
    changed = Signal(object)  # the new ReadOptions

    def __init__(self) -> None:
        super().__init__()
        self._options = ReadOptions()
        self._form = QFormLayout(self)
        self._form.setContentsMargins(0, 0, 0, 0)
        self._form.setSpacing(8)
        self._form.setLabelAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        self._form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        self.sheet = self._choice("Sheet", "sheet")
        self.encoding = self._choice("Encoding", "encoding")
        self.accented = Label(role="note")
        self._add("Reads as", self.accented)
        self.separator = self._choice("Separator", "separator")
        self.decimal = self._choice("Decimal mark", "decimal")
        self.header_row = self._number("Header row", "header_row", "No header")
        self.missing = QLineEdit(placeholderText="Empty cells only")
        self.missing.setToolTip(tooltip("What else stands for a missing value, with semicolons between: NA; -99"))
        when_typed(self.missing, self._change_marks)
        self._add("Missing marks", self.missing)
        self.skip_last = self._number("Leave off the end", "skip_last", "No rows")
        self.row_kinds = {reason: self._row_kind(reason, text) for reason, text in _ROW_KINDS.items()}

    def show_settings(self, understood: Understood, options: ReadOptions) -> None:
        self._options = options
        _fill(self.sheet, {name: name for name in understood.sheets}, understood.sheet)
        _fill(self.encoding, _with_automatic(_ENCODINGS, understood.encoding, options.encoding), options.encoding)
        _fill(self.separator, _with_automatic(_SEPARATORS, understood.separator, options.separator), options.separator)
        _fill(self.decimal, _with_automatic(_DECIMALS, understood.decimal, options.decimal), options.decimal)
        header_row = next((row for row in (options.header_row, understood.header_row) if row is not None), 1)
        for box, value in ((self.header_row, header_row), (self.skip_last, options.skip_last)):
            with QSignalBlocker(box):
                box.setValue(value)
        self.missing.setText("; ".join((understood.missing or ()) if options.missing is None else options.missing))
        is_grid = bool(understood.separator or understood.sheet)
        self._form.setRowVisible(self.sheet, bool(understood.sheets))
        self._form.setRowVisible(self.encoding, bool(understood.encoding))
        self.accented.setText(understood.accented)
        self._form.setRowVisible(self.accented, bool(understood.accented))
        self._form.setRowVisible(self.missing, is_grid or understood.missing is not None)
        self._form.setRowVisible(self.separator, bool(understood.separator))
        for control in (self.decimal, self.header_row, self.skip_last):
            self._form.setRowVisible(control, is_grid)
        found = {rows.reason for rows in understood.set_aside}
        for reason, check in self.row_kinds.items():
            check.setChecked(reason not in options.keep_rows)
            self._form.setRowVisible(check, reason in found or reason in options.keep_rows)

    def _add(self, title: str, control: QWidget) -> None:
        control.setAccessibleName(title)
        self._form.addRow(Label(title, "muted", wrap=False), control)

    def _choice(self, title: str, key: str) -> QComboBox:
        box = QComboBox()
        box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        box.activated.connect(lambda: self._change(key, box.currentData()))
        self._add(title, box)
        return box

    def _number(self, title: str, key: str, zero: str) -> QSpinBox:
        box = QSpinBox()
        box.setRange(0, 9999)
        box.setSpecialValueText(zero)
        box.setKeyboardTracking(False)
        box.valueChanged.connect(lambda value: self._change(key, value))
        self._add(title, box)
        return box

    def _row_kind(self, reason: OptionalReason, text: str) -> QCheckBox:
        check = QCheckBox(text)
        check.clicked.connect(lambda: self._change("keep_rows", sorted(set(self._options.keep_rows) ^ {reason})))
        self._form.addRow(check)
        return check

    def _change_marks(self, typed: str) -> None:
        marks = (mark.strip() for mark in re.split(r";|, |(?<!\d),|,(?!\d)", typed))
        self._change("missing", [mark for mark in marks if mark])

    def _change(self, key: str, value: object) -> None:
        # What was settled for one sheet says nothing about another.
        self._options = (ReadOptions() if key == "sheet" else self._options).changed(**{key: value})
        self.changed.emit(self._options)


def _with_automatic(names: Mapping[str, str], found: str | None, chosen: str | None) -> dict[str | None, str]:
    automatic = f"{names.get(found, found.upper())}, detected" if found and not chosen else "Automatic"
    entries: dict[str | None, str] = {None: automatic}
    entries.update(names.items())
    if chosen:
        entries.setdefault(chosen, chosen)
    return entries


def _fill(box: QComboBox, entries: Mapping[str | None, str], current: str | None) -> None:
    box.clear()
    for value, text in entries.items():
        box.addItem(text, value)
    box.setCurrentIndex(list(entries).index(current) if current in entries else -1)
