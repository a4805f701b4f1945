"""The first page: drop or open a file, go back to a project, or try an example."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QGridLayout, QHBoxLayout, QLabel, QWidget

from engine.analyses.registry import KINDS
from engine.examples import EXAMPLES
from gui import theme
from gui.labels import IconLabel, Label, tooltip
from gui.layouts import Grow, boxed, clear, column, frame, row, scrolling
from gui.menus import Menus
from gui.widgets import Tile, button

_MOST_RECENT = 6
_EXAMPLES_ACROSS = 5


class StartPage(QWidget):
    kind_chosen = Signal(str)  # one that needs no data
    recent_chosen = Signal(object)  # a Path
    example_chosen = Signal(object)  # an Example

    def __init__(self, menus: Menus) -> None:
        super().__init__()
        self.open_button = button("Open a file…", menus.open.trigger, "primary")
        self._paste_button = button("Paste cells", menus.paste.trigger)
        self.example_tiles = [Tile(example.title, example.description) for example in EXAMPLES]
        self._recent = column(spacing=2)
        recent = frame("card", column(Label("Recent", "heading"), self._recent, None, margins=(18, 16, 18, 12)))
        recent.setFixedWidth(281)
        tutorial = button("New here? Take the ten-minute tutorial", menus.tutorial.trigger, "link")
        heading = row(Label("Or try an example", "heading", wrap=False), None, tutorial)
        starts = column(row(self._drop_zone(), recent, spacing=12), self._without_data(), spacing=10)
        sheet = boxed(column(_masthead(), starts, column(heading, self._examples(), spacing=10), spacing=20))
        sheet.setMaximumWidth(1160)
        centred = row(None, Grow(sheet, 1000), None)
        self.setLayout(column(scrolling(column(None, centred, None, margins=(24, 8, 24, 8)))))

    def _drop_zone(self) -> QWidget:
        heading, hint = (
            Label("Drop your data here", "title"),
            Label("CSV, Excel, SPSS, Stata, SAS or a project", "muted"),
        )
        for label in (heading, hint):
            label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        picture = row(None, IconLabel("ph.file-arrow-up-light", "accent", 48), None)
        buttons = row(None, self.open_button, self._paste_button, None, margins=(0, 8, 0, 0))
        zone = frame("drop", column(None, picture, heading, hint, buttons, None, spacing=6, margins=20))
        zone.setMinimumHeight(216)
        return zone

    def _without_data(self) -> QHBoxLayout:
        links = [
            button(about.question, partial(self.kind_chosen.emit, kind), "link")
            for kind, about in KINDS.items()
            if not about.needs_data
        ]
        return row("Or simulate, with no data:", *links, None, spacing=12)

    def show_recent(self, paths: Sequence[Path]) -> None:
        clear(self._recent)
        for path in paths[:_MOST_RECENT]:
            name = self.fontMetrics().elidedText(path.name, Qt.TextElideMode.ElideMiddle, 210)
            link = button(name, partial(self.recent_chosen.emit, path), "link", "ph.file")
            link.setToolTip(tooltip(str(path)))
            self._recent.addWidget(link)
        if not paths:
            self._recent.addWidget(Label("Files that you open will be listed here.", "muted"))

    def _examples(self) -> QGridLayout:
        grid = QGridLayout()
        grid.setSpacing(12)
        for position, (tile, example) in enumerate(zip(self.example_tiles, EXAMPLES, strict=True)):
            tile.clicked.connect(lambda _=False, example=example: self.example_chosen.emit(example))
            grid.addWidget(tile, *divmod(position, _EXAMPLES_ACROSS))
            grid.setColumnStretch(position % _EXAMPLES_ACROSS, 1)
        return grid


def _masthead() -> QHBoxLayout:
    logo = QLabel()
    logo.setPixmap(theme.logo().pixmap(56, 56))
    slogan = Label("From a file of counts to an answer that you can defend. Your data stay on this computer.", "muted")
    return row(logo, Grow(column(Label("Countwise", "display"), slogan, spacing=0)), spacing=16)
