from PySide6.QtCore import Qt
from PySide6.QtGui import QAction

from engine import VERSION
from gui.about_dialog import AboutDialog


def test_the_citation_is_copied_with_the_version(window, qtbot, qapp):
    window.menus.about.trigger()
    qtbot.mouseClick(window.findChild(AboutDialog).copy_button, Qt.MouseButton.LeftButton)
    assert VERSION in qapp.clipboard().text()


def test_licences_are_shown_in_full_with_qt_first(window):
    window.menus.about.trigger()
    about = window.findChild(AboutDialog)
    about.tabs.setCurrentIndex(1)
    assert "GNU LESSER GENERAL PUBLIC LICENSE" in about.licence_text.toPlainText()
    assert "END OF TERMS AND CONDITIONS" in about.licence_text.toPlainText()
    for name in ("numpy", "scipy", "pandas", "pyqtgraph", "pyreadstat", "statsmodels", "Python", "Phosphor"):
        about.licence_list.setCurrentItem(about.licence_list.findItems(name, Qt.MatchFlag.MatchStartsWith)[-1])
        assert "copyright" in about.licence_text.toPlainText().lower()
    about.licence_list.setCurrentItem(about.licence_list.findItems("calamine", Qt.MatchFlag.MatchContains)[0])
    assert "encoding_rs" in about.licence_text.toPlainText()


def test_only_about_and_quit_move_to_the_macos_application_menu(window):
    roles = {action: action.menuRole() for action in window.menus.findChildren(QAction)}
    assert roles.pop(window.menus.about) == QAction.MenuRole.AboutRole
    assert roles.pop(window.menus.quit) == QAction.MenuRole.QuitRole
    assert set(roles.values()) <= {QAction.MenuRole.NoRole, QAction.MenuRole.TextHeuristicRole}
