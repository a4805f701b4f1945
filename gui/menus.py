"""The menus and the toolbar, which share one line to leave the height to the results."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QSettings, Qt, Signal
from PySide6.QtGui import QAction, QActionGroup, QKeySequence, QUndoStack
from PySide6.QtWidgets import QApplication, QFrame, QMenu, QMenuBar, QToolButton

from engine.analyses.registry import KINDS
from gui import theme
from gui.labels import literal
from gui.layouts import row
from gui.manual import targets
from gui.project_files import ProjectFiles
from gui.sidebar import Sidebar
from gui.widgets import tool_button

if TYPE_CHECKING:
    from gui.manual.window import Manual

_Key = QKeySequence.StandardKey


class Menus(QFrame):
    """The window connects the commands that reach across its pages."""

    recent_chosen = Signal(object)  # a Path
    simulator_chosen = Signal(str)  # a kind that needs no data

    def __init__(self, files: ProjectFiles, history: QUndoStack, sidebar: Sidebar) -> None:
        super().__init__()
        self.setProperty("role", "header")
        self._files = files
        self.manual: Manual | None = None
        self.bar = QMenuBar()
        self._add_file_menu()
        self._add_edit_menu(history)
        menu = self.bar.addMenu("&Analyse")
        menu.addActions([sidebar.add_action, *sidebar.analysis_actions])
        menu.addSeparator()
        simulations = self._add_simulations(menu)
        self.simulate = QAction(theme.icon("ph.flask"), "Simulate", self)
        self.simulate.enabledChanged.connect(simulations.setEnabled)
        self._add_view_menu()
        self._add_help_menu()
        # On macOS the bar is the system's, and these two move to the menu named Countwise.
        self.about.setMenuRole(QAction.MenuRole.AboutRole)
        self.quit.setMenuRole(QAction.MenuRole.QuitRole)
        line = row(spacing=2, margins=(4, 3, 10, 4))
        line.addWidget(self.bar, 1, Qt.AlignmentFlag.AlignVCenter)
        line.addStretch()
        self.tools = {action: tool_button(action) for action in (self.undo, self.redo)}
        for action in (self.open, self.save, sidebar.add_action, self.simulate, self.export):
            self.tools[action] = tool_button(action, with_text=True)
        self.tools[self.simulate].setMenu(simulations)
        self.tools[self.simulate].setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        for tool in self.tools.values():
            line.addWidget(tool)
        self.setLayout(line)

    def _add_simulations(self, analyse: QMenu) -> QMenu:
        menu = analyse.addMenu(theme.icon("ph.flask"), "&Simulate")
        menu.setToolTipsVisible(True)
        self.on_my_data = _add(menu, "&Test on my data")
        self.on_my_data.setToolTip("On data like yours, how often would each test find an effect that is not there?")
        menu.addSeparator()
        self.simulators = {}
        for kind, about in KINDS.items():
            if not about.needs_data:
                self.simulators[kind] = _add(menu, about.question, partial(self.simulator_chosen.emit, kind))
                self.simulators[kind].setToolTip(about.help)
        return menu

    def _add_file_menu(self) -> None:
        menu = self.bar.addMenu("&File")
        self.open = _add(menu, "&Open data or project…", keys=_Key.Open, icon="ph.folder-open")
        self.open.setIconText("Open")
        self._recent = menu.addMenu(theme.icon("ph.clock"), "Open &recent")
        self._recent.aboutToShow.connect(self._list_recent)
        menu.addSeparator()
        self.save = _add(menu, "&Save project", self._files.save, _Key.Save, "ph.floppy-disk")
        self.save.setIconText("Save")
        self.save_as = _add(menu, "Save project &as…", self._files.save_as, "Ctrl+Shift+S")
        self.export = _add(menu, "&Export results…", keys="Ctrl+E", icon="ph.export")
        self.export.setIconText("Export")
        menu.addSeparator()
        self.close_project = _add(menu, "&Close project", keys="Ctrl+W")
        self.quit = _add(menu, "&Quit", keys="Ctrl+Q")

    def _add_edit_menu(self, history: QUndoStack) -> None:
        menu = self.bar.addMenu("&Edit")
        self.undo, self.redo = history.createUndoAction(self, "&Undo"), history.createRedoAction(self, "&Redo")
        for action, keys, icon in ((self.undo, _Key.Undo, "left"), (self.redo, _Key.Redo, "right")):
            action.setShortcuts(keys)
            action.setIcon(theme.icon(f"ph.arrow-u-up-{icon}"))
            # Left alone, the tooltip would follow the text, which may quote the analyst and be taken for markup.
            action.setToolTip(action.iconText())
            menu.addAction(action)
        menu.addSeparator()
        self.paste = _add(menu, "&Paste data", keys=_Key.Paste, icon="ph.clipboard-text")

    def _add_view_menu(self) -> None:
        menu, group = self.bar.addMenu("&View"), QActionGroup(self)
        self.appearances = {}
        for appearance, label in theme.APPEARANCES.items():
            action = self.appearances[appearance] = _add(menu, label, partial(_choose_appearance, appearance))
            action.setCheckable(True)
            action.setChecked(appearance == QSettings().value("appearance", "system"))
            group.addAction(action)

    def _add_help_menu(self) -> None:
        menu = self.bar.addMenu("&Help")
        self.help = _add(menu, "&Help with this screen", keys="F1", icon="ph.question")
        _add(menu, "&Manual", partial(self.open_manual, targets.START), icon="ph.book-open")
        self.tutorial = _add(menu, "Ten-minute &tutorial", partial(self.open_manual, targets.TUTORIAL))
        self.glossary = _add(menu, "&Glossary", partial(self.open_manual, targets.GLOSSARY))
        menu.addSeparator()
        self.about = _add(menu, "&About Countwise", self._show_about)

    def open_manual(self, target: str) -> None:
        # Imported late, as the About box is.
        from gui.manual.window import Manual

        self.manual = self.manual or Manual()
        self.manual.open_at(target)

    def close_manual(self) -> None:
        if self.manual:
            self.manual.deleteLater()
            self.manual = None

    def _show_about(self) -> None:
        # Imported late: what reads the licences would slow the launch.
        from gui.about_dialog import AboutDialog

        AboutDialog(self.window()).show()

    def _list_recent(self) -> None:
        self._recent.clear()
        for path in self._files.recent():
            _add(self._recent, literal(path.name), partial(self.recent_chosen.emit, path))
        if self._recent.isEmpty():
            self._recent.addAction("Nothing yet").setEnabled(False)


def _add(
    menu: QMenu, text: str, slot: Callable[[], object] = lambda: None, keys: _Key | str = "", icon: str = ""
) -> QAction:
    action = menu.addAction(text)
    # Otherwise macOS guesses from the text, and would take a file called "settings" for the app's own.
    action.setMenuRole(QAction.MenuRole.NoRole)
    action.setShortcut(QKeySequence(keys))
    action.triggered.connect(lambda: slot())
    if icon:
        action.setIcon(theme.icon(icon))
    return action


def _choose_appearance(appearance: str) -> None:
    QSettings().setValue("appearance", appearance)
    if isinstance(application := QApplication.instance(), QApplication):
        theme.apply(application, appearance)
