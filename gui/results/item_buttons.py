"""Copy and Export, beside the title of a table, a plot or a grid of plots."""

from collections.abc import Callable, Iterable

from PySide6.QtWidgets import QWidget

from engine.report.plot import Plot
from engine.report.tree import Place
from gui.layouts import row
from gui.results.context import Context
from gui.results.legend import is_shown
from gui.widgets import button


class ItemButtons(QWidget):
    def __init__(self, context: Context, copy: Callable[[], object], export: Callable[[], object]) -> None:
        super().__init__()
        self.copy, self.export = (
            button("Copy", copy, "quiet", "ph.copy"),
            button("Export", export, "quiet", "ph.export"),
        )
        self.setLayout(row(self.copy, self.export, spacing=2))
        context.exportable_changed.connect(self.setEnabled)
        self.setEnabled(context.exportable)

    def drop_labels(self) -> None:
        """Where room is short, the icons must do."""
        for control in (self.copy, self.export):
            control.setToolTip(control.text())
            control.setText("")

    def name(self, item: str) -> None:
        self.copy.setAccessibleName(f"Copy {item}")
        self.export.setAccessibleName(f"Export {item}")


class FigureButtons(ItemButtons):
    def __init__(self, context: Context, place: Place) -> None:
        super().__init__(
            context,
            lambda: context.copy_requested.emit(place, self._shown()),
            lambda: context.export_requested.emit(place, self._shown()),
        )
        self._context, self._place = context, place
        self._plots: list[Plot] = []

    def show_plots(self, title: str, plots: Iterable[Plot]) -> None:
        self._plots = list(plots)
        self.setVisible(bool(self._plots))
        self.name(f"the figure {title}")

    def _shown(self) -> dict[str, bool]:
        named = (mark.series for plot in self._plots for mark in plot.marks if mark.series.label)
        return {series.label: is_shown(self._context, self._place, series) for series in named}
