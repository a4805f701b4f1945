"""Controls among the results. Their widgets outlive each new result, and so keep the focus and any drag."""

import math

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtGui import QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QSlider, QWidget

from engine.messages import Adjust
from engine.report.controls import Control, Controls, Dial, Picker
from engine.report.tree import Place
from gui.labels import ElidedLabel, tooltip
from gui.layouts import Grid, column, row
from gui.results.context import DRAGS, Context, NodeView
from gui.widgets import QuietSpinner, ValueCombo

_NARROWEST = 210
_MOST_NOTCHES = 1000


class _Slider(QSlider):
    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()


class ControlView(QWidget):
    moved = Signal(object)  # the new value

    def __init__(self) -> None:
        super().__init__()
        self.control: Control
        self._label = ElidedLabel(role="note")
        # Counts the drags, so that each is undone in one step. 0 while there is none.
        self.drag = 0

    def show_control(self, control: Control) -> None:
        self.control = control
        self._label.setText(control.label)
        self._label.setToolTip(tooltip(control.label))


class PickerView(ControlView):
    control: Picker

    def __init__(self) -> None:
        super().__init__()
        self.list = ValueCombo("", self.moved.emit)
        self.setLayout(column(self._label, self.list, spacing=2))

    def show_control(self, control: Control) -> None:
        super().show_control(control)
        self.list.setAccessibleName(control.label)
        self.list.offer_values(dict(self.control.options), control.value)


class DialView(ControlView):
    control: Dial

    def __init__(self) -> None:
        super().__init__()
        self.slider, self.box = _Slider(Qt.Orientation.Horizontal), QuietSpinner()
        self.slider.valueChanged.connect(self._slide)
        self.slider.sliderPressed.connect(self._grab)
        self.slider.sliderReleased.connect(lambda: setattr(self, "drag", 0))
        self.box.valueChanged.connect(self._type)
        self.box.setMinimumWidth(92)
        self.setLayout(column(self._label, row(self.slider, self.box), spacing=2))

    def show_control(self, control: Control) -> None:
        is_new = control != getattr(self, "control", None) or control.value != self.box.value()
        super().show_control(control)
        if self.slider.isSliderDown() or not is_new:
            return
        dial = self.control
        with QSignalBlocker(self.box):
            self.box.setDecimals(dial.decimals)
            self.box.setRange(dial.low, dial.high)
            self.box.setSingleStep(10.0**-dial.decimals)
            self.box.setValue(dial.value)
        self._place_slider(dial.value)
        self.slider.setVisible(dial.slider)
        self.box.setAccessibleName(dial.label)
        self.slider.setAccessibleName(dial.label)

    def _place_slider(self, value: float) -> None:
        span = self.control.high - self.control.low
        notches = min(_MOST_NOTCHES, math.ceil(span * 10**self.control.decimals))
        with QSignalBlocker(self.slider):
            self.slider.setRange(0, notches)
            self.slider.setPageStep(max(1, notches // 10))
            self.slider.setValue(round((value - self.control.low) / span * notches) if span else 0)

    def _grab(self) -> None:
        self.drag = next(DRAGS)

    def _slide(self, notch: int) -> None:
        with QSignalBlocker(self.box):
            self.box.setValue(self.control.low + (self.control.high - self.control.low) * notch / self.slider.maximum())
        self.moved.emit(self.box.value())

    def _type(self, value: float) -> None:
        self._place_slider(value)
        self.moved.emit(value)


class ControlsView(NodeView):
    """A change waits while a result is on its way, so that a drag redraws as often as the analysis can."""

    def __init__(self, context: Context, place: Place) -> None:
        super().__init__(context, place)
        self._views: dict[tuple[type, str, str | None], ControlView] = {}
        self._waiting: dict[ControlView, Adjust] = {}
        self._grid = Grid(self, spacing=6)
        self.setMinimumWidth(1)
        context.exportable_changed.connect(self._send, Qt.ConnectionType.QueuedConnection)

    def show_node(self, node: Controls) -> None:
        views = {}
        for control in node.controls:
            identity = (type(control), control.key, control.entry)
            view = views[identity] = self._views.get(identity) or self._new_view(control)
            if view not in self._waiting:
                view.show_control(control)
        self._views = views
        self._waiting = {view: change for view, change in self._waiting.items() if view in views.values()}
        self._arrange()

    def _new_view(self, control: Control) -> ControlView:
        view = PickerView() if isinstance(control, Picker) else DialView()
        view.moved.connect(self._move)
        return view

    def _move(self, value: str | float) -> None:
        view = self.sender()
        if isinstance(view, ControlView):
            control = view.control
            self._waiting[view] = Adjust(control.label, control.key, value, control.entry, view.drag)
            self._send()

    def _send(self) -> None:
        # A view that has been discarded may belong to another analysis than the one now shown.
        if self.context.exportable and self.isVisible():
            waiting, self._waiting = self._waiting, {}
            for change in waiting.values():
                self.context.triggered.emit(change)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange()

    def _arrange(self) -> None:
        self._grid.arrange(self._views.values(), max(1, self.width() // _NARROWEST))
