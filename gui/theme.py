"""The look: light and dark colours, the style sheet and icons.

Plain Qt widgets need nothing. For a variant, set the `role` property (the shared widgets do so):
QLabel: display, title, answer, heading, strong, muted, note, warning, problem.
QPushButton: primary, small, link, quiet, caution, trouble.
QFrame: surface, panel, card, rule.
"""

from dataclasses import asdict, dataclass
from functools import cache
from string import Template

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QColor, QFont, QIcon, QPalette
from PySide6.QtWidgets import QApplication

import resources
from gui.glyphs import Glyph


@dataclass(frozen=True)
class Colours:
    """`accent` is for text and lines; `fill` is the accent behind white text."""

    dark: bool
    window: str
    panel: str
    surface: str
    hover: str
    selected: str
    border: str
    outline: str
    text: str
    muted: str
    faint: str
    accent: str
    accent_tint: str
    fill: str
    fill_hover: str
    good: str
    good_tint: str
    caution: str
    caution_tint: str
    problem: str
    problem_tint: str


LIGHT = Colours(
    dark=False,
    window="#f3f5f8",
    panel="#fafbfc",
    surface="#ffffff",
    hover="#eceff4",
    selected="#dde6f9",
    border="#e2e6ec",
    outline="#cbd2dc",
    text="#1c2430",
    muted="#5b6676",
    faint="#939cab",
    accent="#2a5bd0",
    accent_tint="#ebf1fd",
    fill="#2f62d9",
    fill_hover="#2652b8",
    good="#1b7a48",
    good_tint="#e8f6ee",
    caution="#a36200",
    caution_tint="#fdf4e0",
    problem="#c0332b",
    problem_tint="#fdecea",
)
DARK = Colours(
    dark=True,
    window="#16191f",
    panel="#1b1f26",
    surface="#20252d",
    hover="#2b313b",
    selected="#283753",
    border="#2f3641",
    outline="#434c5a",
    text="#e5e9ef",
    muted="#a1abba",
    faint="#6f7988",
    accent="#85abff",
    accent_tint="#25324a",
    fill="#3a6be0",
    fill_hover="#4d7cee",
    good="#5fcb8f",
    good_tint="#1e352b",
    caution="#f0b752",
    caution_tint="#38301f",
    problem="#ff8c84",
    problem_tint="#3e2628",
)
APPEARANCES = {"system": "Follow the system", "light": "Light", "dark": "Dark"}


class _Theme(QObject):
    changed = Signal()
    colours = LIGHT


_theme = _Theme()
# For widgets that keep colours of their own.
changed = _theme.changed


def colours() -> Colours:
    return _theme.colours


@cache
def icon(name: str, tone: str = "muted") -> QIcon:
    """A Phosphor icon, such as "ph.table", in one of the `Colours`. It follows changes of theme."""
    return QIcon(Glyph(name, lambda mode: getattr(colours(), "faint" if mode == QIcon.Mode.Disabled else tone)))


def font(size: int, weight: QFont.Weight = QFont.Weight.Normal) -> QFont:
    """The window's font at a size in pixels, for text that is painted."""
    sized = QApplication.font()
    sized.setPixelSize(size)
    sized.setWeight(weight)
    return sized


def logo() -> QIcon:
    return QIcon(str(resources.FOLDER / "icons" / "countwise.svg"))


def apply(application: QApplication, appearance: str = "system") -> None:
    """Dress the application in one of the APPEARANCES."""
    system_is_dark = application.styleHints().colorScheme() == Qt.ColorScheme.Dark
    chosen = DARK if appearance == "dark" or (appearance == "system" and system_is_dark) else LIGHT
    if is_first := not application.styleSheet():
        application.setStyle("Fusion")
    elif chosen is colours():
        return
    _theme.colours = chosen
    application.setPalette(_palette(chosen))
    sheet = Template((resources.FOLDER / "themes" / "style.qss").read_text(encoding="utf-8"))
    application.setStyleSheet(sheet.substitute(asdict(chosen), icons=(resources.FOLDER / "icons").as_posix()))
    if is_first:
        # Last, because the first style sheet brings back the system's own fonts for menus, lists and tooltips.
        usual = application.font()
        usual.setFamilies([".AppleSystemUIFont", "Segoe UI", "Inter", usual.family()])
        usual.setPixelSize(13)
        application.setFont(usual)
    changed.emit()


def _palette(chosen: Colours) -> QPalette:
    role = QPalette.ColorRole
    palette = QPalette(QColor(chosen.surface), QColor(chosen.window))
    for colour, roles in (
        (chosen.text, (role.WindowText, role.Text, role.ButtonText, role.ToolTipText, role.HighlightedText)),
        (chosen.surface, (role.Base, role.Button, role.ToolTipBase)),
        (chosen.panel, (role.AlternateBase,)),
        (chosen.selected, (role.Highlight,)),
        (chosen.accent, (role.Link, role.Accent)),
        (chosen.faint, (role.PlaceholderText,)),
        (chosen.border, (role.Mid,)),
    ):
        for each in roles:
            palette.setColor(each, QColor(colour))
    for each in (role.WindowText, role.Text, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, each, QColor(chosen.faint))
    return palette
