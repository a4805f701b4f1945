"""Help > About Countwise."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QDialog, QLabel, QListWidget, QPlainTextEdit, QTabWidget, QWidget

from engine import CITATION, VERSION
from engine.licences import Licence, licences
from gui import theme
from gui.labels import Label
from gui.layouts import boxed, column, row
from gui.widgets import as_list, button

_PRIVACY = "Countwise opens no network connection: your data stay on this computer."
_CREDIT = (
    "Countwise is built on Qt and PySide6, which it uses under the GNU Lesser General Public License, version 3, "
    "and on Python, NumPy, SciPy and other open-source work. Their terms are under Licences."
)


class AboutDialog(QDialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("About Countwise")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(780, 470)
        self._licences: list[Licence] = []
        logo = QLabel()
        logo.setPixmap(theme.logo().pixmap(56))
        name = column(Label("Countwise", "title"), Label(f"Version {VERSION}", "muted"), spacing=0)
        self.tabs = QTabWidget()
        self.tabs.addTab(self._about_page(), "About")
        self.tabs.addTab(self._licence_page(), "Licences")
        self.tabs.currentChanged.connect(self._list_licences)
        close = button("Close", self.close)
        self.setLayout(column(row(logo, name, None, spacing=14), self.tabs, row(None, close), spacing=12, margins=20))
        close.setDefault(True)
        close.setFocus()

    def _about_page(self) -> QWidget:
        citation = Label(CITATION)
        citation.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.copy_button = button("Copy citation", self._copy_citation, icon="ph.copy")
        parts = (
            column(Label("Analyse count outcomes without programming", "strong"), Label(_PRIVACY), spacing=4),
            column(
                Label("How to cite", "strong"), citation, row(self.copy_button, None, margins=(0, 4, 0, 0)), spacing=4
            ),
            column(Label("Other people's work", "strong"), Label(_CREDIT), spacing=4),
        )
        return boxed(column(*parts, None, spacing=20, margins=(0, 16, 0, 0)))

    def _licence_page(self) -> QWidget:
        self.licence_list, self.licence_text = as_list(QListWidget(), "Libraries"), QPlainTextEdit(readOnly=True)
        self.licence_list.setFixedWidth(200)
        self.licence_list.currentRowChanged.connect(self._show_licence)
        self.licence_text.setAccessibleName("Licence")
        return boxed(row(self.licence_list, self.licence_text, spacing=10, margins=(0, 12, 0, 0)))

    def _copy_citation(self) -> None:
        QGuiApplication.clipboard().setText(CITATION)
        self.copy_button.setText("Copied")

    def _list_licences(self) -> None:
        """Only when asked for, since it reads a file of every package."""
        if not self._licences:
            self._licences = licences()
            self.licence_list.addItems([licence.title for licence in self._licences])
            self.licence_list.setCurrentRow(0)

    def _show_licence(self, position: int) -> None:
        self.licence_text.setPlainText(self._licences[position].read())
