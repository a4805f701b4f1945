"""The main window: which page is showing, and the commands that reach across pages."""

import importlib
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QByteArray, QMimeData, QSettings, QSize, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QGuiApplication
from PySide6.QtWidgets import QFileDialog, QMainWindow, QStackedWidget

from engine.analyses.own_data.spec import on_my_data
from engine.analyses.registry import KINDS, changed_spec, parse_spec, reads_data
from engine.data.construct import dataset_from
from engine.data.reading.formats.registry import FORMATS, SUFFIXES
from engine.examples import Example
from engine.messages import Action, AddStep, BuildStep, CopyText, OfferStep, OpenAnalysis, OpenData, ShowRows, UserError
from engine.project import Analysis, Project
from engine.project.archive import SUFFIX
from engine.project.project import NEW_ANALYSES
from gui.crash import CrashReporter
from gui.document import Document
from gui.exporting import Exporting
from gui.job_bridge import JobBridge
from gui.labels import tell
from gui.layouts import boxed, row
from gui.manual import targets
from gui.menus import Menus
from gui.project_files import ProjectFiles
from gui.sidebar import DATA, Sidebar, title_of
from gui.start_page import StartPage
from gui.status_bar import StatusBar
from gui.tab_order import TabOrder

if TYPE_CHECKING:
    from engine.data.reading.reading import Reading
    from gui.analysis_page import AnalysisPage
    from gui.data_panel.import_panel import ImportPanel
    from gui.data_panel.panel import DataPanel
    from gui.export_dialog.subject import Subject

_USUAL_SIZE = QSize(1360, 860)


class MainWindow(QMainWindow):
    """Pages with slow imports are built when first needed, so that the window shows at once."""

    def __init__(self) -> None:
        super().__init__()
        self.document, self.bridge, self.crashes = Document(self), JobBridge(self), CrashReporter(self)
        self.files = ProjectFiles(self.document, self.bridge, self)
        self.exporting = Exporting(self.document, self.bridge, self)
        self.sidebar, self.status = Sidebar(self.document), StatusBar(self.bridge)
        self.menus = Menus(self.files, self.document.history, self.sidebar)
        self.start_page = StartPage(self.menus)
        self.pages = QStackedWidget()
        self.pages.addWidget(self.start_page)
        self.setMenuWidget(self.menus)
        self.setCentralWidget(boxed(row(self.sidebar, self.pages, spacing=0)))
        self.setStatusBar(self.status)
        # Otherwise the first toolbar button starts with a focus ring.
        self.pages.setFocus()
        TabOrder(self)
        self.setAcceptDrops(True)
        self.setMinimumSize(980, 560)
        self._project = self.document.project
        self._current = DATA
        self._importing = False
        self._analysis_page: AnalysisPage | None = None
        self._connect()
        self._list_recent()
        self._refresh()

    def _connect(self) -> None:
        self.bridge.crashed.connect(self.crashes.report)
        self.document.replaced.connect(self._start_afresh)
        self.document.changed.connect(self._follow_document)
        self.files.recent_changed.connect(self._list_recent)
        self.files.title_changed.connect(self._show_title)
        self.exporting.announced.connect(self.status.announce)
        self.menus.open.triggered.connect(self.choose_file)
        self.menus.recent_chosen.connect(self.open_path)
        self.menus.export.triggered.connect(lambda: self.export_results())
        self.menus.close_project.triggered.connect(self.close_project)
        self.menus.quit.triggered.connect(self.close)
        self.menus.paste.triggered.connect(self.paste_data)
        self.menus.on_my_data.triggered.connect(self.simulate_on_my_data)
        self.menus.simulator_chosen.connect(self.add_simulator)
        self.menus.help.triggered.connect(lambda: self.menus.open_manual(self.help_target()))
        self.sidebar.chosen.connect(self._choose)
        self.status.triggered.connect(self.perform)
        self.start_page.kind_chosen.connect(self.start_without_data)
        self.start_page.recent_chosen.connect(self.open_path)
        self.start_page.example_chosen.connect(self.open_example)

    def show_as_last_time(self) -> None:
        """The first time, a small screen is filled: the title bar would push the status bar off its edge."""
        geometry, room = QSettings().value("geometry"), self.screen().availableSize()
        if not (isinstance(geometry, QByteArray) and self.restoreGeometry(geometry)):
            self.resize(_USUAL_SIZE.boundedTo(room - QSize(40, 60)))
            if self.size() != _USUAL_SIZE:
                self.setWindowState(Qt.WindowState.WindowMaximized)
        self.show()

    def preload(self) -> None:
        """Load the plotting library while there is nothing else to do."""
        importlib.import_module("gui.results.view")

    @property
    def analysis_page(self) -> "AnalysisPage":
        if self._analysis_page is None:
            from gui.analysis_page import AnalysisPage

            page = self._analysis_page = AnalysisPage(self.document, self.bridge)
            page.triggered.connect(self.perform)
            page.rows_changed.connect(self.status.show_rows)
            page.results.context.export_requested.connect(self.export_results)
            page.results.context.copy_requested.connect(self._copy_figure)
            page.results.context.exportable_changed.connect(self.menus.export.setEnabled)
            self.pages.addWidget(page)
        return self._analysis_page

    @cached_property
    def data_panel(self) -> "DataPanel":
        from gui.data_panel.panel import DataPanel

        panel = DataPanel(self.document, self.bridge, self)
        panel.wanted.connect(lambda: self.go_to(DATA))
        self.pages.addWidget(panel)
        return panel

    @cached_property
    def import_panel(self) -> "ImportPanel":
        from gui.data_panel.import_panel import ImportPanel

        panel = ImportPanel(self.bridge, self)
        panel.accepted.connect(self._use_reading)
        panel.cancelled.connect(lambda: self._set_importing(False))
        self.pages.addWidget(panel)
        return panel

    def choose_file(self) -> None:
        kinds = [("Data and projects", (*SUFFIXES, SUFFIX)), ("Countwise projects", (SUFFIX,))]
        kinds += [(each.label, each.suffixes) for each in FORMATS]
        filters = [f"{label} ({' '.join('*' + suffix for suffix in suffixes)})" for label, suffixes in kinds]
        folder = next((path.parent for path in self.files.recent()), Path.home())
        name, _ = QFileDialog.getOpenFileName(self, "Open", str(folder), ";;".join([*filters, "All files (*)"]))
        if name:
            self.open_path(Path(name))

    def open_path(self, path: Path) -> None:
        """Data are only previewed here: the current work stays until the preview is accepted."""
        if path.suffix.lower() != SUFFIX:
            self._set_importing(True)
            self.import_panel.open_file(path)
        elif self.files.confirm_discard():
            self.files.open(path)

    def paste_data(self) -> None:
        contents = QGuiApplication.clipboard().mimeData()
        if contents and (path := _file_in(contents)):
            self.open_path(path)
        elif contents and contents.text().strip():
            self._set_importing(True)
            self.import_panel.open_pasted(contents.text())
        else:
            tell(self, "Nothing to paste", "Copy the cells in your spreadsheet first, with their row of names.")

    def open_example(self, example: Example) -> None:
        if self.files.confirm_discard():
            self.bridge.start("open_project", lambda _: example.project(), self._show_example, self._refuse)

    def _show_example(self, project: Project) -> None:
        self.document.reset(project)
        if KINDS[project.analyses[0].spec.kind].waits:
            self.analysis_page.wizard.go_past_table()
            self.analysis_page.start_run()

    def start_without_data(self, kind: str) -> None:
        self.document.reset(Project(analyses=(Analysis(parse_spec({"kind": kind})),)))

    def add_simulator(self, kind: str) -> None:
        """A plan takes the comparison in view as its pilot."""
        current, spec = self._analysis(), parse_spec({"kind": kind})
        if kind == "power" and current and current.spec.kind in ("counts", "two_groups") and current.spec.outcome_name:
            spec = changed_spec(current.spec, {"kind": kind})
        self.document.apply("new analysis", self.document.project.with_analysis(Analysis(spec)))

    def close_project(self) -> None:
        if self.files.confirm_discard():
            self.document.reset(Project())

    def export_results(self, place: tuple[str, ...] = (), shown: Mapping[str, bool] | None = None) -> None:
        if subject := self._subject(place, shown or {}):
            self.exporting.ask(subject)

    def _copy_figure(self, place: tuple[str, ...], shown: Mapping[str, bool]) -> None:
        if subject := self._subject(place, shown):
            self.exporting.copy_figure(subject)

    def _subject(self, place: tuple[str, ...], shown: Mapping[str, bool]) -> "Subject | None":
        from gui.export_dialog.subject import Subject

        analysis, result = self._analysis(), self.analysis_page.results.result
        return (
            Subject(analysis, result, self.files.title, self.files.path, place, shown) if analysis and result else None
        )

    def simulate_on_my_data(self) -> None:
        if offer := self._simulation_of(self._analysis()):
            self.perform(offer)

    def _simulation_of(self, analysis: Analysis | None) -> OpenAnalysis | None:
        return on_my_data(analysis.spec, title_of(analysis, self.document.project)) if analysis else None

    def go_to(self, entry: str) -> None:
        """Show DATA, or the analysis with this id."""
        self._current = entry
        self._refresh()

    def _choose(self, entry: str) -> None:
        if entry == DATA:
            self.data_panel.show_table_of("")
        self.go_to(entry)

    def _go_to_its_table(self) -> None:
        self.data_panel.show_table_of(self._current)
        self.go_to(DATA)

    def help_target(self) -> str:
        if self._importing:
            return targets.IMPORT
        if self._analysis():
            return self.analysis_page.help_target()
        return targets.START if self.start_page.isVisible() else targets.DATA

    def perform(self, action: Action) -> None:
        if isinstance(action, ShowRows):
            self._go_to_its_table()
            self.data_panel.show_rows(action)
        elif isinstance(action, CopyText):
            QGuiApplication.clipboard().setText(action.text)
            self.status.announce("Copied the text")
        elif isinstance(action, AddStep):
            self.data_panel.add_step(action, self._current)
        elif isinstance(action, OfferStep):
            self.data_panel.offer_step(action, self._current)
        elif isinstance(action, BuildStep):
            self._go_to_its_table()
            self.data_panel.build_step(action)
        elif isinstance(action, OpenAnalysis):
            spec, project = parse_spec(action.spec), self.document.project
            if reads_data(spec):
                # What an analysis offers is about its own rows.
                spec = spec.changed({"steps": project.own_steps(self._current)})
            analysis = Analysis(spec, action.name)
            if same := next((each for each in project.analyses if each.spec == analysis.spec), None):
                self.go_to(same.id)
            else:
                self.document.apply("new analysis", project.with_analysis(analysis))
            if KINDS[analysis.spec.kind].waits:
                self.analysis_page.wizard.go_past_table()
            if action.run and not (same and same.results):
                self.analysis_page.start_run()
        elif isinstance(action, OpenData):
            self._open_data(action)

    def _open_data(self, action: OpenData) -> None:
        """Analyses that need no data come along. A project has one table, so any that is open gives way."""
        project, analysis = self.document.project, Analysis(parse_spec(action.spec))
        if project.source is not None and not self.files.confirm_discard():
            return
        data = dataset_from(action.columns, repeats=action.repeats)
        kept = [each for each in project.analyses if project.source is None or not reads_data(each.spec)]
        opened = replace(Project.from_dataset(data, action.name), analyses=(*kept, analysis))
        if project.source is None:
            self.document.apply(f'"{action.label}"', opened)
        else:
            self.document.reset(opened)
        self.go_to(analysis.id)

    def _refuse(self, error: UserError) -> None:
        tell(self, "Countwise", error.notice.in_full)

    def _use_reading(self, reading: "Reading") -> None:
        if self.files.confirm_discard():
            self.document.reset(Project.from_reading(reading).with_analysis(Analysis(parse_spec({}))))
            if reading.path:
                self.files.remember(reading.path)

    def _set_importing(self, importing: bool) -> None:
        self._importing = importing
        self._refresh()

    def _analysis(self) -> Analysis | None:
        return self.document.project.analysis(self._current)

    def _start_afresh(self) -> None:
        self._project, self._importing = self.document.project, False
        self._current = next((analysis.id for analysis in self._project.analyses), DATA)

    def _follow_document(self) -> None:
        """Go to the analysis that was added or changed, so that no undo happens out of sight."""
        before, after = self._project, self.document.project
        self._project = after
        # A run that ends must not pull the analyst away from other work.
        unchanged = [replace(analysis, results=None) for analysis in before.analyses]
        changed = [analysis.id for analysis in after.analyses if replace(analysis, results=None) not in unchanged]
        # The Data page shows a change to an analysis's own steps.
        restepped = [one for one in changed if before.analysis(one) and before.own_steps(one) != after.own_steps(one)]
        in_sight = self._current == DATA and restepped and self.data_panel.owner in (*restepped, NEW_ANALYSES)
        if changed and after.data is before.data and not in_sight:
            self._current = changed[0]
        elif self._current != DATA and self._analysis() is None:
            self._current = after.analyses[-1].id if after.analyses else DATA
        self._refresh()

    def _refresh(self) -> None:
        project = self.document.project
        has_work = project.data is not None or bool(project.analyses)
        at_work = has_work and not self._importing
        analysis = self._analysis() if at_work else None
        self.sidebar.setVisible(at_work)
        self.sidebar.show_project(self._current if at_work else "")
        if self._importing:
            self.pages.setCurrentWidget(self.import_panel)
        else:
            self.pages.setCurrentWidget(
                self.analysis_page if analysis else self.data_panel if has_work else self.start_page
            )
        if self._analysis_page:
            self._analysis_page.show_analysis(analysis)
        for action in (self.sidebar.add_action, self.menus.simulate):
            action.setEnabled(not self._importing)
        for action in (self.menus.save, self.menus.save_as, self.menus.close_project):
            action.setEnabled(has_work)
        self.menus.on_my_data.setEnabled(self._simulation_of(analysis) is not None)
        if analysis is None:
            self.menus.export.setEnabled(False)
        self._show_title()

    def _show_title(self) -> None:
        title = self.files.title.replace("[*]", "[*][*]")
        self.setWindowTitle(f"{title}[*] – Countwise" if title else "Countwise[*]")
        self.setWindowModified(self.files.modified)

    def _list_recent(self) -> None:
        self.start_page.show_recent(self.files.recent())

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if _file_in(event.mimeData()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        if path := _file_in(event.mimeData()):
            event.setDropAction(Qt.DropAction.CopyAction)
            event.accept()
            # Later, so that a question about unsaved work does not hold up the program that the file came from.
            QTimer.singleShot(0, self, lambda: self.open_path(path))

    def closeEvent(self, event: QCloseEvent) -> None:
        if not (self.exporting.finish() and self.files.confirm_discard()):
            event.ignore()
            return
        QSettings().setValue("geometry", self.saveGeometry())
        self.bridge.shut_down()
        self.files.close()
        self.menus.close_manual()


def _file_in(contents: QMimeData) -> Path | None:
    return next((Path(url.toLocalFile()) for url in contents.urls() if url.isLocalFile()), None)
