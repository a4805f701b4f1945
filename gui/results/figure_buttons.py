"""Copy and Export, beside the title of a plot or of a grid of plots."""

from collections.abc import Iterable

from PySide6.QtWidgets import QWidget

from engine.report.plot import Plot
from gui.results.context import Context, Place
from gui.results.legend import is_shown
from gui.widgets import button, row


class FigureButtons(QWidget):
    def __init__(self, context: Context, place: Place) -> None:
        super().__init__()
        self._context, self._place = context, place
        self._plots: list[Plot] = []
        self.copy = button("Copy", lambda: context.copy_requested.emit(place, self._shown()), "quiet", "ph.copy")
        self.export = button(
            "Export", lambda: context.export_requested.emit(place, self._shown()), "quiet", "ph.export"
        )
        self.setLayout(row(self.copy, self.export, spacing=2))
        context.exportable_changed.connect(self.setEnabled)
        self.setEnabled(context.exportable)

    def drop_labels(self) -> None:
        """Where room is short, the icons must do."""
        for control in (self.copy, self.export):
            control.setToolTip(control.text())
            control.setText("")

    def show_plots(self, title: str, plots: Iterable[Plot]) -> None:
        self._plots = list(plots)
        self.setVisible(bool(self._plots))
        self.copy.setAccessibleName(f"Copy the figure {title}")
        self.export.setAccessibleName(f"Export the figure {title}")

    def _shown(self) -> dict[str, bool]:
        named = (mark.series for plot in self._plots for mark in plot.marks if mark.series.label)
        return {series.label: is_shown(self._context, self._place, series) for series in named}
