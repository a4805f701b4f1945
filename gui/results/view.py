"""A whole Result: the answer, which stays in view, above tabs of detail."""

from typing import Any

from PySide6.QtCore import QEvent, QObject, Qt, QTimer, Signal
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QFrame, QWidget

from engine.advice.question import HeldError
from engine.messages import Action, ChangeSpec, Notice
from engine.report.tree import Result, Section
from gui import theme
from gui.job_bridge import JobBridge
from gui.results.context import Context, Place
from gui.results.question_card import QuestionCard
from gui.results.sections import NodeList, untitled
from gui.results.tabs import Tabs
from gui.widgets import Fold, IconLabel, Label, button, column, frame, row, scrolling

_SIDE = 24
_ANSWER_SHARE = 0.4
# Quicker refits replace the result before the eye could see it dim.
_DIM_AFTER_MS = 120


class _Veil(QWidget):
    """Dims what lies below it, and takes its clicks."""

    def paintEvent(self, event: QPaintEvent) -> None:
        colour = QColor(theme.colours().surface)
        colour.setAlphaF(0.65)
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), colour)


class ResultsView(QFrame):
    """`result` is the finished, current Result; it is None whenever what is shown may not be exported."""

    retry_requested = Signal()

    def __init__(self, bridge: JobBridge) -> None:
        super().__init__()
        self.setProperty("role", "surface")
        self.context = Context(bridge, self)
        self.context.triggered.connect(self._follow)
        self.result: Result | None = None
        self._pages: tuple[Section, ...] = ()
        self.page_key = ""
        self._answer = NodeList(self.context, ("answer",), spacing=5)
        self._answer_area = scrolling(column(self._answer, None, spacing=0, margins=(_SIDE, 14, _SIDE, 4)))
        self._answer.installEventFilter(self)
        self.tabs = Tabs()
        self.tabs.setAccessibleName("Results")
        self.tabs.currentChanged.connect(self._choose)
        self._page = NodeList(self.context, ())
        self._page_area = scrolling(column(self._page, None, spacing=0, margins=(_SIDE, 10, _SIDE, 16)))
        self._page_area.installEventFilter(self)
        self._page_area.verticalScrollBar().actionTriggered.connect(self._remember_scroll)
        self._page_area.verticalScrollBar().rangeChanged.connect(self._restore_scroll)
        self._body = QWidget()
        tabs = row(self.tabs, margins=(_SIDE, 0, _SIDE, 0))
        self._body.setLayout(column(self._answer_area, tabs, frame("rule"), self._page_area, spacing=0))
        self._build_prompt()
        self.card = QuestionCard()
        self.card.triggered.connect(self.context.triggered)
        self.setLayout(column(self._body, self._prompt, self.card, spacing=0))
        self._veil = _Veil(self)
        self._dimmer = QTimer(self, singleShot=True, interval=_DIM_AFTER_MS)
        self._dimmer.timeout.connect(self._veil.show)
        self.show_prompt("")

    def _build_prompt(self) -> None:
        self.prompt = Label(role="muted")
        self.prompt.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.retry_button = button("Run again", self.retry_requested.emit)
        self._prompt = QWidget()
        picture = row(None, IconLabel("ph.chart-bar-light", "outline", 72), None)
        parts = (None, picture, self.prompt, row(None, self.retry_button, None), None)
        self._prompt.setLayout(column(*parts, spacing=12, margins=(80, 0, 80, 60)))

    @property
    def is_empty(self) -> bool:
        return self._body.isHidden()

    @property
    def is_dimmed(self) -> bool:
        return not self._veil.isHidden()

    def switch_to(self, memory: dict[tuple[str, Place], Any]) -> None:
        """Clear the view for another analysis, which has a place of its own."""
        self.show_prompt("")
        self.context.memory = memory

    def show_result(self, result: Result, finished: bool = True) -> None:
        self.context.bridge.make_way()
        self._settle(result if finished else None, has_body=True)
        self._answer.show_nodes(result.answer)
        self._show_pages(result.pages)
        self._fit_answer()

    def show_notice(self, notice: Notice) -> None:
        self.show_result(Result((notice,), (), {}), finished=False)

    def show_prompt(self, text: str, can_retry: bool = False) -> None:
        self._settle(None, has_body=False)
        self._answer.show_nodes(())
        self._show_pages(())
        self.prompt.setText(text)
        self.retry_button.setVisible(can_retry)

    def show_question(self, held: HeldError) -> None:
        self.show_prompt("")
        self._prompt.hide()
        self.card.show_question(held)

    def mark_stale(self) -> None:
        """What is shown is being replaced."""
        self.result = None
        self.context.set_exportable(False)
        if self.is_empty:
            self.show_prompt("Working…")
        elif not self._dimmer.isActive():
            self._dimmer.start()

    def _settle(self, result: Result | None, has_body: bool) -> None:
        self.result = result
        self.context.set_exportable(result is not None)
        self._dimmer.stop()
        self._veil.hide()
        self.card.show_question(None)
        self._prompt.setVisible(not has_body)
        self._body.setVisible(has_body)

    def _show_pages(self, pages: tuple[Section, ...]) -> None:
        self._pages = pages
        keys = [page.key for page in pages]
        wanted = self.context.memory.get(("page", ()))
        chosen = keys.index(wanted) if wanted in keys else 0
        self.tabs.offer([page.title for page in pages], chosen)
        self.page_key = keys[chosen] if keys else ""
        self.tabs.setVisible(bool(pages))
        self._page.show_nodes([untitled(page) for page in pages[chosen : chosen + 1]])
        self._restore_scroll()

    def _choose(self, index: int) -> None:
        self.context.bridge.make_way()
        self.context.memory["page", ()] = self._pages[index].key
        self._show_pages(self._pages)

    def _follow(self, action: Action) -> None:
        if isinstance(action, ChangeSpec) and action.shows_at_top:
            self.context.memory["scroll", (self.page_key,)] = 0
            self._restore_scroll()

    def _remember_scroll(self) -> None:
        self.context.memory["scroll", (self.page_key,)] = self._page_area.verticalScrollBar().sliderPosition()

    def _restore_scroll(self) -> None:
        self._page_area.verticalScrollBar().setValue(self.context.memory.get(("scroll", (self.page_key,)), 0))

    def _fit_answer(self) -> None:
        """The answer takes the room that it needs, but leaves most to the page below unless it is unfolded."""
        needed = max(self._answer.heightForWidth(self.width() - 2 * _SIDE), 0) + 18
        unfolded = any(fold.toggle.isChecked() for fold in self._answer.findChildren(Fold))
        share = 0.9 if not self._pages else 0.65 if unfolded else _ANSWER_SHARE
        most = int(self.height() * share)
        # A passing scroll bar would narrow the text, add a line, and so keep itself needed.
        policy = Qt.ScrollBarPolicy.ScrollBarAlwaysOff if needed <= most else Qt.ScrollBarPolicy.ScrollBarAsNeeded
        self._answer_area.setVerticalScrollBarPolicy(policy)
        self._answer_area.setFixedHeight(min(needed, most))

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if watched is self._answer and event.type() in (QEvent.Type.LayoutRequest, QEvent.Type.Resize):
            self._fit_answer()
        elif watched is not self._answer and event.type() == QEvent.Type.Resize:
            self.context.set_room(self._page_area.height())
        return False

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._veil.setGeometry(self.rect())
        self._fit_answer()
