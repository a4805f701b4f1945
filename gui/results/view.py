"""A whole Result: the answer's card, which stays in view, above one row of tabs."""

from functools import partial
from typing import Any

from PySide6.QtCore import QEvent, QObject, Qt, QTimer, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QFrame, QGridLayout

from engine.advice.question import HeldError
from engine.jobs import Job
from engine.messages import Action, ChangeSpec, Notice
from engine.report.card import Card
from engine.report.tree import Deferred, Node, Place, Result, Section, cautions_in, walk
from gui.job_bridge import JobBridge
from gui.labels import IconLabel, Label
from gui.layouts import boxed, column, frame, row, scrolling
from gui.notices import NoticeList
from gui.results.answer_card import SIDE, AnswerCard
from gui.results.context import Context
from gui.results.drawer import Drawer, Veil
from gui.results.question_card import QuestionCard
from gui.results.sections import NodeList, untitled
from gui.results.tabs import Tabs
from gui.widgets import button

_MARKING = "marks"  # the lane in which the tabs' cautions are counted
_IN_FULL, _CAUTIONS = "The answer in full", "What bears on this answer"
# Quicker refits replace the result before the eye could see it dim.
_DIM_AFTER_MS = 120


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
        self._build_answer()
        self.tabs = Tabs()
        self.tabs.setAccessibleName("Results")
        self.tabs.currentChanged.connect(self._choose)
        self._page = NodeList(self.context, ())
        self._page_area = scrolling(column(self._page, None, spacing=0, margins=(SIDE, 10, SIDE, 16)))
        self._page_area.installEventFilter(self)
        self._page_area.verticalScrollBar().actionTriggered.connect(self._remember_scroll)
        self._page_area.verticalScrollBar().rangeChanged.connect(self._restore_scroll)
        bar, below = row(self.tabs, margins=(SIDE, 0, SIDE, 0)), QGridLayout()
        self._tabbed = boxed(column(bar, frame("rule"), self._page_area, spacing=0))
        for layer in (self._tabbed, self.drawer):
            below.addWidget(layer, 0, 0)
        self._body = boxed(column(self.answer, below, spacing=0))
        self._refusal = NoticeList()
        self._refusal.triggered.connect(self.context.triggered)
        self._refused = scrolling(column(self._refusal, None, margins=SIDE))
        self._build_prompt()
        self.card = QuestionCard()
        self.card.triggered.connect(self.context.triggered)
        self.setLayout(column(self._body, self._refused, self._prompt, self.card, spacing=0))
        self.veil = Veil(self)
        self._dimmer = QTimer(self, singleShot=True, interval=_DIM_AFTER_MS)
        self._dimmer.timeout.connect(self.veil.show)
        self.show_prompt("")

    def _build_answer(self) -> None:
        self.answer, self.drawer = AnswerCard(), Drawer(self.context, self)
        self._in_full: tuple[Node, ...] = ()
        self._opened = ""
        self.answer.triggered.connect(self.context.triggered)
        self.answer.full_button.clicked.connect(lambda: self._toggle(_IN_FULL))
        for count in self.answer.counts.values():
            count.clicked.connect(lambda: self._toggle(_CAUTIONS))
        self.drawer.dismissed.connect(self._close_drawer)

    def _build_prompt(self) -> None:
        self.prompt = Label(role="muted")
        self.prompt.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.retry_button = button("Run again", self.retry_requested.emit)
        picture = row(None, IconLabel("ph.chart-bar-light", "outline", 72), None)
        parts = (None, picture, self.prompt, row(None, self.retry_button, None), None)
        self._prompt = boxed(column(*parts, spacing=12, margins=(80, 0, 80, 60)))

    @property
    def is_empty(self) -> bool:
        return self._body.isHidden() and self._refused.isHidden()

    def switch_to(self, memory: dict[tuple[str, Place], Any]) -> None:
        """Clear the view for another analysis, which has a place of its own."""
        self.show_prompt("")
        self.context.memory = memory

    def show_result(self, result: Result, finished: bool = True) -> None:
        self.context.bridge.make_way()
        self._settle(result if finished else None, has_body=True)
        self.answer.show_card(result.glance)
        self._in_full = result.answer
        self._open(self._opened)
        self._show_pages(result.pages)
        self._mark_tabs(result.pages, finished)

    def show_notice(self, notice: Notice) -> None:
        self.show_prompt("")
        self._prompt.hide()
        self._refusal.show_notices([notice])
        self._refused.show()

    def show_prompt(self, text: str, can_retry: bool = False) -> None:
        self._settle(None, has_body=False)
        self.answer.show_card(Card(""))
        self._open("")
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
        self.context.bridge.drop(_MARKING)
        self.context.set_exportable(False)
        if self.is_empty:
            self.show_prompt("Working…")
        elif not self._dimmer.isActive():
            self._dimmer.start()

    def _settle(self, result: Result | None, has_body: bool) -> None:
        self.result = result
        self.context.set_exportable(result is not None)
        self.context.bridge.drop(_MARKING)
        self._refusal.show_notices(())
        self._refused.hide()
        self._dimmer.stop()
        self.veil.hide()
        self.card.show_question(None)
        self._prompt.setVisible(not has_body)
        self._body.setVisible(has_body)

    def _toggle(self, title: str) -> None:
        self._open("" if title == self._opened else title)
        if self._opened and self.answer.isAncestorOf(self.window().focusWidget()):
            self.drawer.close_button.setFocus()

    def _close_drawer(self) -> None:
        if self.drawer.isAncestorOf(self.window().focusWidget()):
            self.answer.full_button.setFocus()
        self._open("")

    def _open(self, title: str) -> None:
        nodes = {_IN_FULL: self._in_full, _CAUTIONS: self.answer.card.cautions}.get(title, ())
        self._opened = title if nodes else ""
        self.drawer.show_nodes(title, nodes)

    def _mark_tabs(self, pages: tuple[Section, ...], finished: bool) -> None:
        self.tabs.mark(_count_cautions(pages))
        if finished and any(isinstance(node, Deferred) and node.watched for page in pages for node in walk(page)):
            # If they cannot be worked out, the page itself says why.
            self.context.bridge.start(_MARKING, partial(_count_cautions, pages), self.tabs.mark, lambda _: None)
            self.context.bridge.make_way()

    def open_on(self, key: str) -> None:
        """The next result opens on this tab or, if it has none such, on its first."""
        self.context.memory["page", ()] = key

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
        self._open("")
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

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self.context.set_room(self._page_area.height())
        return False

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.veil.setGeometry(self.rect())


def _count_cautions(pages: tuple[Section, ...], job: Job | None = None) -> list[int]:
    return [len(cautions_in(page, job and job.quiet())) for page in pages]
