"""One row for each event or interval, which must be totalled before there is a count to analyse."""

from collections.abc import Iterator

from engine.advice.column_profile import profile
from engine.advice.inspection import Inspection
from engine.advice.question import Question, Reply
from engine.advice.row_meaning import TOTAL_BY_PERSON
from engine.advice.tables import suggested_total
from engine.data.dataset import Dataset, Kind
from engine.data.steps.collapse import Collapse
from engine.data.steps.registry import step_form

NOT_TOTALLED = "not_totalled"


def chained_intervals(dataset: Dataset, outcome: str | None = None) -> Collapse | None:
    """The total by person, if each of a person's rows starts where the one before it stopped."""
    total = suggested_total(dataset, outcome=outcome)
    return total if total and total.intervals else None


def not_totalled(table: Inspection) -> Iterator[Question]:
    facts = profile(table.outcome)
    if table.spec.row == "event":
        total = suggested_total(table.dataset, table.key("subject"), table.outcome.name, table.key("exposure"))
        ask, evidence = "Total the rows by person?", "You said that each row is one event, or one interval."
        other = Reply("Each row is one person", {"row": "person"})
    else:
        yes_or_no = table.outcome.kind is Kind.NUMBER and facts.levels == ("0", "1") and not table.binary
        # Tying a person's intervals together is not enough: the ratio would be of intervals that end in an event.
        unsaid = yes_or_no and not table.key("exposure") and not table.key("time")
        if not unsaid or (total := chained_intervals(table.dataset, table.outcome.name)) is None:
            return
        ask = "Is each row one interval of a person's follow-up?"
        evidence = f'Rows with the same "{table.dataset[total.by[0]].title}" each start where the one before stopped.'
        other = Reply("No, leave the rows as they are", topic=f"{total.by[0]} in intervals")
    yield Question(
        NOT_TOTALLED,
        "row",
        ask,
        f"{evidence} Countwise analyses a count for each person, so those rows must be added up.",
        (_totalling(table, total), other),
    )


def _totalling(table: Inspection, total: Collapse | None) -> Reply:
    keys: dict[str, str | None] = {"row": "person"}
    if total and total.intervals and table.takes("exposure"):
        keys["exposure"] = total.intervals.name
    if table.key("subject"):
        keys["subject"] = None
    if table.spec.kind == "repeated":
        keys["kind"] = "counts"
    step = step_form(total) if total else {"step": "collapse"}
    return Reply(TOTAL_BY_PERSON.label, keys, step, dialog=TOTAL_BY_PERSON)
