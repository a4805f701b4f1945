import pytest
from PySide6.QtGui import QFont
from PySide6.QtWidgets import QApplication, QLabel, QListWidget, QMenu, QMenuBar, QMessageBox, QStatusBar, QToolTip

from gui import theme


@pytest.fixture
def like_windows(qapp, monkeypatch):
    """Qt on Windows gives these classes the system's fonts again whenever the style changes, as a first sheet does."""

    def restore_fonts():
        for name in ("QMenu", "QMenuBar", "QAbstractItemView", "QMessageBox", "QStatusBar", "QTipLabel"):
            qapp.setFont(QFont("MS Shell Dlg", 8), name)

    def set_style_sheet(sheet):
        is_first = not qapp.styleSheet()
        QApplication.setStyleSheet(qapp, sheet)
        if is_first:
            restore_fonts()

    font = qapp.font()
    qapp.setStyleSheet("")
    restore_fonts()
    monkeypatch.setattr(qapp, "setStyleSheet", set_style_sheet)
    yield qapp
    qapp.setFont(font)


def test_menus_lists_and_tooltips_have_the_font_of_the_rest(like_windows):
    for appearance in ("light", "dark"):
        theme.apply(like_windows, appearance)
        fonts = [QToolTip.font()]
        for kind in (QLabel, QMenu, QMenuBar, QListWidget, QMessageBox, QStatusBar):
            widget = kind()
            widget.ensurePolished()
            fonts.append(QFont(widget.font()))
        assert all("Segoe UI" in font.families() and font.pixelSize() == 13 for font in fonts)
