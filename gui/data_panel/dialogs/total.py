"""The dialog that totals rows by person, or by week, month or year."""

from collections.abc import Sequence

from PySide6.QtWidgets import QCheckBox, QWidget

from engine.advice.tables import suggested_total
from engine.data.dataset import Dataset, Kind, unused_name
from engine.data.steps.base import Step
from engine.data.steps.collapse import HOW_NAMES, Collapse, Total
from gui.data_panel.dialogs.base import StepContext, StepDialog, StepForm
from gui.data_panel.fields import Checklist, Choice, Lines, described
from gui.labels import Label
from gui.layouts import Grow, boxed, column, row, scrolling
from gui.widgets import text_box

_MOST_VALUES = 19
_TIMING = (
    ("", "Not used"),
    ("intervals", "Add up the time at risk"),
    *((unit, f"A row for each {unit}") for unit in ("week", "month", "year")),
)


class TotalLine(QWidget):
    def __init__(self, data: Dataset, total: Total) -> None:
        super().__init__()
        self._data = data
        self.how = Choice("Kind of total", [(how, f"{name.capitalize()} of") for how, name in HOW_NAMES.items()])
        self.of, self.name = Choice("Variable to total"), text_box("Name of the total")
        self.value = Choice("Value to count")
        self.of.currentTextChanged.connect(self._offer_values)
        self.setLayout(row(self.how, self.of, self.value, "as", self.name, spacing=6))
        self.how.choose(total.how)
        self._offer()
        self.of.choose(total.of)
        self.value.choose(total.value)
        self.how.currentTextChanged.connect(self._offer)

    def form(self, taken: set[str]) -> StepForm:
        """A sum takes the place of its column, and so keeps its name and label."""
        how, of = self.how.key(), self.of.key()
        value = self.value.key() if self.value.count() else None
        stem = "events" if of is None or value else f"{of}_{HOW_NAMES[how]}"
        usual = (
            of
            if how == "sum" and of not in taken
            else unused_name(stem, {*taken, *(c.name for c in self._data.columns)})
        )
        self.name.setPlaceholderText(usual)
        taken.add(name := self.name.text().strip() or usual)
        return {"name": name, "of": of, "how": how, "value": value}

    def _offer_values(self) -> None:
        name = self.of.key()
        levels = self._data[name].as_category().levels if self.how.key() == "count" and name in self._data else ()
        is_offered = 0 < len(levels) <= _MOST_VALUES
        self.value.set_options(
            [(None, "any value"), *((level, f"= {level}") for level in levels)] if is_offered else []
        )
        self.value.setVisible(is_offered)

    def _offer(self) -> None:
        how, chosen = self.how.key(), self.of.key()
        fitting = described(c for c in self._data.columns if c.kind is Kind.NUMBER or how not in ("sum", "mean"))
        self.of.set_options([(None, "rows"), *fitting] if how == "count" else fitting)
        self.of.choose(None if how == "count" else chosen)


class TotalDialog(StepDialog):
    def __init__(self, context: StepContext) -> None:
        help_text = (
            "Turn a row for each event, interval or visit into one for each person. "
            "Columns that stay the same for a person come along."
        )
        super().__init__(context, "Total by", help_text, "Total")
        data, roles = self.data, dict(context.spec or ())
        guess = suggested_total(data, roles.get("subject"), roles.get("outcome"), roles.get("exposure"))
        self.by = Checklist("One row for each", described(data.columns))
        self.by.tick(guess.by if guess else ())
        self.totals = Lines(lambda: TotalLine(data, Total(name="n", how="count")), "total", fewest=0)
        for total in guess.columns if guess else (Total(name="n", how="count"),):
            self.totals.append(TotalLine(data, total))
        self.skip_missing = QCheckBox("Where a value is missing, add up the others")
        timed = described(c for c in data.columns if c.kind is not Kind.CATEGORY)
        self.timing, self.start, self.stop = Choice("Time", _TIMING), Choice("Start", timed), Choice("Stop", timed)
        self.date = Choice("Date", described(c for c in data.columns if c.kind is Kind.DATE))
        if not self.date.count():
            self.timing.set_options(_TIMING[:2])
        self.order = Choice("Order", [(None, "the rows"), *described(data.columns)])
        if guess and guess.intervals:
            self.timing.choose("intervals")
            self.start.choose(guess.intervals.start)
            self.stop.choose(guess.intervals.stop)
        self._interval_line = _line("from", self.start, "to", self.stop)
        self._date_line, self._order_line = _line("of", self.date), _line("First and last in the order of", self.order)
        self.timing.setMinimumContentsLength(17)
        time = column(Label("Time", "strong"), row(self.timing, None), self._interval_line, self._date_line, spacing=6)
        made = column(Label("Work out", "strong"), self.totals, self.skip_missing, self._order_line, spacing=6)
        by = column(Label("One row for each", "strong"), self.by, spacing=6)
        body = row(Grow(by), Grow(scrolling(column(made, time, None, spacing=14)), 2), spacing=18)
        self.lay_out(body, 900, 620, preview=True)

    def forms(self) -> list[StepForm]:
        by, timing = self.by.ticked(), self.timing.key()
        taken = set(by)
        totals = [line.form(taken) for line in self.totals.lines]
        sums = [total for total in totals if total["how"] == "sum"]
        has_gaps = any(total["of"] in self.data and self.data[total["of"]].missing.any() for total in sums)
        is_ordered = not timing and any(total["how"] in ("first", "last") for total in totals)
        self.skip_missing.setVisible(has_gaps)
        self._order_line.setVisible(is_ordered)
        self._interval_line.setVisible(timing == "intervals")
        self._date_line.setVisible(timing not in ("", "intervals"))
        for total in sums:
            total["skip_missing"] = has_gaps and self.skip_missing.isChecked()
        form = {"step": "collapse", "by": by, "columns": totals, "order": self.order.key() if is_ordered else None}
        taken.update(c.name for c in self.data.columns)
        if timing == "intervals":
            start, stop = self.start.key(), self.stop.key()
            is_dated = start in self.data and self.data[start].kind is Kind.DATE
            name = unused_name("days_at_risk" if is_dated else "time_at_risk", taken)
            form["intervals"] = {"name": name, "start": start, "stop": stop}
        elif timing:
            form["periods"] = {"name": unused_name(timing, taken), "column": self.date.key(), "unit": timing}
        return [form]

    def previewed(self, step: Step, result: Dataset) -> Sequence[str]:
        assert isinstance(step, Collapse)
        return (*step.by, *step.creates, *(c.name for c in result.columns[:30]))


def _line(*parts: str | QWidget) -> QWidget:
    line = boxed(row(*parts, None))
    line.hide()
    return line
