"""The answers to "What is one row?". A new one needs its value in `Row`, and a line here."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from engine.messages import ChangeSpec, OfferStep, UserError
from engine.modelling.spec import Row, Spec


@dataclass(frozen=True)
class RowMeaning:
    """`needs` is the key that says the rest. `refusal` is why no valid answer can be given, if none can."""

    label: str
    brief: str
    needs: str = ""
    refusal: str = ""


ROWS: dict[Row, RowMeaning] = {
    "person": RowMeaning("One person or thing, once", "One row each"),
    "member": RowMeaning("A visit, or a member of a clinic or plot", "Visits or members", "subject"),
    "event": RowMeaning("One event, or one interval", "Events or intervals"),
    "total": RowMeaning("The cases in a group of people", "Cases in groups", "exposure"),
    "tally": RowMeaning("A tally: so many people had this count", "A tally", "weights"),
    "period": RowMeaning("One month or week in a series", "A series"),
    "respondent": RowMeaning(
        "A respondent in a weighted survey",
        "A weighted survey",
        refusal="Countwise cannot give a valid answer for a weighted survey. Without the weights it would describe "
        "only those who were asked, and with them as numbers of people its intervals would be far too narrow. This "
        "needs software for survey designs.",
    ),
}

# Once they are totalled, the analysis's rows are one a person.
TOTAL_BY_PERSON = OfferStep("Total it by person...", "collapse", {"row": "person"})


@dataclass(frozen=True)
class Proposal:
    """What the table's structure suggests, before any column has a role. `keys` go with it once it is confirmed.

    `evidence` completes "Proposed because ...".
    """

    row: Row = "person"
    evidence: str = ""
    keys: Mapping[str, Any] = field(default_factory=dict)
    unit: str = ""


def row_of(spec: Spec) -> Row | None:
    """As said or, failing that, as the other keys imply."""
    if spec.kind == "series":
        return "period"
    implied: tuple[tuple[Row, str], ...] = (("member", "subject"), ("tally", "weights"))
    return spec.row or next((row for row, key in implied if getattr(spec, key, None)), None)


def changes_for(row: Row, spec: Spec) -> dict[str, Any]:
    """The new answer, without the column that only the old one needed."""
    if (row == "period") != (spec.kind == "series"):
        return {"row": row, "kind": "series" if row == "period" else "counts"}
    old = row_of(spec)
    needed = ROWS[old].needs if old and old != row else ""
    # An exposure suits any row, and a repeated analysis cannot do without its subject.
    stale = needed == "weights" or (needed == "subject" and row != "event" and spec.kind != "repeated")
    return {"row": row, **({needed: None} if stale and needed in type(spec).model_fields else {})}


def refuse_unanswerable(spec: Spec) -> None:
    if spec.row == "period" and spec.kind != "series":
        text = (
            "The periods of a series are not independent, as this kind of analysis takes its rows to be, so a trend or "
            "a run of high months would pass for an effect. Analyse it as a series."
        )
        replies = (
            ChangeSpec("Analyse it as a series", {"kind": "series"}),
            ChangeSpec("It is not one", {"row": "person"}),
        )
        raise UserError("unanswerable_period", text, *replies)
    if spec.row and (refusal := ROWS[spec.row].refusal):
        raise UserError(f"unanswerable_{spec.row}", refusal, ChangeSpec("A row is something else", {"row": "person"}))
