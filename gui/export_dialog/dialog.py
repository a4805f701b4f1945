"""Choices on the left, and the report that they give on the right."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import QSettings, Qt, QTimer, Signal
from PySide6.QtWidgets import QCheckBox, QDialog, QWidget

from engine.analyses.registry import KINDS
from engine.jobs import Job
from engine.messages import UserError
from engine.project.drafts import Draft
from engine.project.report_page import level_options
from engine.report.export.registry import EXPORTERS, Exporter, formats_for
from engine.report.export.report import PAPERS, Look, Report
from engine.report.export.selection import Ticks, has_rows, outline
from engine.report.formats import counted
from engine.report.plot import Plot
from engine.report.precision import DECIMALS
from engine.report.tree import Section
from gui.document import Document
from gui.export_dialog.preview import Preview, previewed
from gui.export_dialog.settings import FigureFields, Labelled, SectionList, remember_look, remembered_look
from gui.export_dialog.subject import Scope, Subject
from gui.job_bridge import JobBridge
from gui.labels import Label
from gui.layouts import Grow, boxed, column, frame, row
from gui.widgets import ValueCombo, button

_LANE = "export preview"
_SCOPES: dict[Scope, str] = {"item": "This item", "analysis": "This analysis", "project": "Every analysis"}
_NEEDS_ROWS = (
    'The script holds the rows that were analysed, with only the columns used.\nTick "Include row-level '
    'data" to export it.'
)


class ExportDialog(QDialog):
    """The confidence level, the decimals and a figure's words are changes to the project, so they can be undone."""

    export_requested = Signal(object, str)  # the Report, and its format
    copy_requested = Signal(object)  # the Report of a figure

    def __init__(self, subject: Subject, document: Document, bridge: JobBridge, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Export")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._subject, self._document, self._bridge = subject, document, bridge
        self._draft: Draft | None = None
        self.report: Report | None = None
        self._typing = QTimer(self, singleShot=True, interval=150)
        self._make_fields(remembered_look())
        self._lay_out()
        self._connect()
        self.resize(min(1080, parent.width() - 60), min(780, parent.height() - 50))
        self._redraft()

    def _make_fields(self, look: Look) -> None:
        self.scope, self.format = ValueCombo("Export", self._change_scope), ValueCombo("Format", self._change_format)
        self.confidence = ValueCombo("Confidence", self._change_precision)
        self.decimals, self.paper = ValueCombo("Decimals", self._change_precision), ValueCombo("Paper", self._compose)
        spec, scopes = self._subject.analysis.spec, list(_SCOPES.items())[0 if self._subject.place else 1 :]
        self.scope.offer_values(dict(scopes), scopes[0][0])
        self.confidence.offer_values(dict(level_options(spec)), spec.confidence)
        self.decimals.offer_values(dict(DECIMALS), spec.decimals)
        self.paper.offer_values({paper: paper for paper in PAPERS}, look.paper)
        self.sections, self.figure = SectionList(), FigureFields(look)
        self.titled = QCheckBox("Title above the figure")
        self.greyscale = QCheckBox("Figures in greyscale")
        self.titled.setChecked(look.titled)
        self.greyscale.setChecked(look.greyscale)
        self.row_level = QCheckBox("Include row-level data")
        self.row_level.setToolTip("Tables and points that show single rows. Anyone who has the file can read them.")
        self.preview, self.summary = Preview(self._bridge), Label(role="muted")
        self.copy_button = button("Copy", lambda: self.copy_requested.emit(self.report), icon="ph.copy")
        self.stop_button = button("Stop")
        self.confirm = button("Export…", lambda: self.export_requested.emit(self.report, self.format.value), "primary")
        self.confirm.setDefault(True)

    def _lay_out(self) -> None:
        self._sections, self._paper = Labelled("Sections", self.sections), Labelled("Paper", self.paper)
        self._confidence, self._decimals = Labelled("Confidence", self.confidence), Labelled("Decimals", self.decimals)
        fields = column(
            Labelled("Export", self.scope),
            Labelled("Format", self.format),
            Grow(self._sections, 1000),
            self.figure,
            row(self._confidence, self._decimals, self._paper),
            column(self.titled, self.greyscale, self.row_level, spacing=4),
            None,
            spacing=10,
        )
        side = boxed(fields)
        side.setFixedWidth(330)
        for later in (self._sections, self.figure, self.titled, self.copy_button, self.stop_button):
            later.hide()
        foot = row(Grow(self.summary), self.stop_button, self.copy_button, button("Close", self.reject), self.confirm)
        body = row(side, frame("card", column(self.preview, margins=1)), spacing=16)
        self.setLayout(column(body, foot, spacing=12, margins=16))

    def _connect(self) -> None:
        self.figure.changed.connect(self._wait_for_typing)
        for signal in (self._typing.timeout, self.sections.changed):
            signal.connect(self._compose)
        for box in (self.titled, self.greyscale, self.row_level):
            box.toggled.connect(self._compose)

    def done(self, outcome: int) -> None:
        self._typing.stop()
        self._bridge.drop(_LANE)
        self.preview.show_message("")
        self._set("change of a figure's words", "analysis", {"figure_text": self._wording()})
        remember_look(self._look())
        super().done(outcome)

    def show_writing(self, name: str = "") -> None:
        """With no name, nothing is being written. The window's own Cancel is out of reach behind this dialog."""
        self.summary.setText(name and f'Writing "{name}"…')
        self.stop_button.setVisible(bool(name))

    def _set(self, label: str, scope: Scope, changes: Mapping[str, Any]) -> None:
        project = self._document.project
        for analysis in self._subject.analyses(project, scope):
            project = project.with_analysis(replace(analysis, spec=analysis.spec.changed(changes)))
        if project.analyses != self._document.project.analyses:
            self._document.apply(label, project)

    def _change_scope(self, *_: object) -> None:
        self._set("change of a figure's words", "analysis", {"figure_text": self._wording()})
        self.row_level.setChecked(False)
        self.sections.choices.clear()
        self._redraft()

    def _change_precision(self, *_: object) -> None:
        changes = {"confidence": self.confidence.value, "decimals": self.decimals.value}
        self._set("change of the confidence level or decimals", self.scope.value, changes)
        self._redraft()

    def _redraft(self) -> None:
        self._draft = None
        self._work_out(partial(self._subject.draft, self._document.project, self.scope.value), self._drafted)

    def _work_out(self, work: Callable[[Job], Draft], then: Callable[[Draft], None]) -> None:
        self._refuse_for_now("Working this out…")
        self._bridge.start(_LANE, work, then, self._refuse, None, self.reject)

    def _drafted(self, draft: Draft) -> None:
        formats = {name: exporter.label for name, exporter in formats_for(draft.content).items()}
        last = QSettings().value(f"export_format_{draft.content}")
        self.format.offer_values(formats, last if last in list(formats) else next(iter(formats)))
        if draft.content == "figure" and isinstance(figure := draft.tree.children[0], Plot | Section):
            self.figure.show_figure(figure, self._wording())
        self._show_draft(draft)

    def _show_draft(self, draft: Draft) -> None:
        self._draft = draft
        self._change_format()

    def _change_format(self, *_: object) -> None:
        if (draft := self._draft) is None:
            return
        exporter, is_figure = self._exporter, draft.content == "figure"
        if not exporter.needs_rows:
            QSettings().setValue(f"export_format_{draft.content}", self.format.value)
        is_drawn = exporter.suffix not in (".xlsx", ".csv", ".tex") and not exporter.source
        self.sections.show_entries(outline(draft.tree), self._ticks)
        self._sections.setVisible(draft.content in ("analysis", "project") and not exporter.source)
        for part in (self.figure, self.titled, self.copy_button):
            part.setVisible(is_figure and is_drawn)
        self.figure.resolution.setEnabled(exporter.pixels)
        is_simulation = KINDS[self._subject.analysis.spec.kind].waits and draft.content != "project"
        self._confidence.setVisible(not exporter.source and not is_simulation)
        self._decimals.setVisible(not exporter.source and not is_figure)
        self._paper.setVisible(exporter.document and not is_figure)
        self.greyscale.setVisible(is_drawn and draft.content != "table")
        self.row_level.setVisible(exporter.needs_rows or (has_rows(draft.tree) and not exporter.source))
        self._compose()

    @property
    def _exporter(self) -> Exporter:
        return EXPORTERS[self.format.value]

    @property
    def _ticks(self) -> Ticks:
        return Ticks(self._exporter.has_everything, dict(self.sections.choices))

    def _look(self) -> Look:
        flags = {"greyscale": self.greyscale.isChecked(), "titled": self.titled.isChecked()}
        return Look(self.paper.value, **flags, **self.figure.sizes)

    def _wording(self) -> dict[str, str]:
        (analysis,) = self._subject.analyses(self._document.project, "analysis")
        return self.figure.wording(analysis.spec.figure_text)

    def _wait_for_typing(self) -> None:
        self._compose(show=False)
        self._typing.start()

    def _compose(self, *_: object, show: bool = True) -> None:
        if (draft := self._draft) is None:
            return
        if self._ticks.awaited(draft.tree):
            self._work_out(partial(draft.worked_out, self._ticks), self._show_draft)
            return
        if self._exporter.needs_rows and not self.row_level.isChecked():
            self._refuse_for_now(_NEEDS_ROWS)
            return
        try:
            draft = draft.worded(self._wording()) if draft.content == "figure" else draft
            self._offer(draft.report(self._look(), self._ticks, self.row_level.isChecked()))
        except UserError as error:
            self._refuse(error)
        if show and self.report:
            self._bridge.start(_LANE, partial(previewed, self.report, self.format.value), self._show, self._refuse)

    def _offer(self, report: Report | None) -> None:
        self.report = report
        self.confirm.setEnabled(report is not None)
        self.copy_button.setEnabled(report is not None)

    def _show(self, contents: Any) -> None:
        self.preview.show_contents(contents)
        exporter, look = self._exporter, self._look()
        if exporter.source:
            text = "Keep the analysis file beside the data that it names." if not exporter.needs_rows else ""
        elif exporter.pixels:
            sides = (round(side * look.dpi / 72) for side in (contents[0].width, contents[0].height))
            text = "{:,} × {:,} pixels.".format(*sides)
        elif exporter.suffix in (".xlsx", ".csv"):
            text = "It will hold every digit of these tables, and the numbers behind each plot."
        else:
            text = f"About {counted(len(contents), 'page')}." if self._paper.isVisible() else ""
            text += " Figures are left out." if exporter.suffix == ".tex" else ""
        self.summary.setText(text + (" Cautions about the conclusion always stay." * self._sections.isVisible()))

    def _refuse(self, error: UserError) -> None:
        self._refuse_for_now(error.notice.in_full)

    def _refuse_for_now(self, text: str) -> None:
        self._bridge.drop(_LANE)
        self._offer(None)
        self.summary.clear()
        self.preview.show_message(text)
