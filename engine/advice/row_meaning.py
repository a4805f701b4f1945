"""The answers to "What is one row?". A new one needs its value in `Row`, and a line here."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from engine.advice.names import may_stay_the_unit
from engine.data.dataset import Column
from engine.messages import ChangeSpec, IncompleteError, OfferStep, UserError
from engine.modelling.spec import Row, Spec


@dataclass(frozen=True)
class RowMeaning:
    """`needs` is the key that says the rest."""

    label: str
    brief: str
    needs: str = ""


ROWS: dict[Row, RowMeaning] = {
    "person": RowMeaning("One person or thing, once", "One row each"),
    "member": RowMeaning("A visit, or a member of a clinic or plot", "Visits or members", "subject"),
    "event": RowMeaning("One event, or one interval", "Events or intervals"),
    "total": RowMeaning("The cases in a group of people", "Cases in groups", "exposure"),
    "tally": RowMeaning("A tally: so many people had this count", "A tally", "weights"),
    "period": RowMeaning("One month or week in a series", "A series"),
    "respondent": RowMeaning("A respondent in a weighted survey", "A weighted survey", "survey"),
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
        return "respondent" if spec.survey else "period"
    if spec.survey:
        return "respondent"
    implied: tuple[tuple[Row, str], ...] = (("member", "subject"), ("tally", "weights"))
    return spec.row or next((row for row, key in implied if getattr(spec, key, None)), None)


def changes_for(row: Row, spec: Spec) -> dict[str, Any]:
    """The new answer, without the column that only the old one needed."""
    if row == "respondent":
        kind = {"kind": "counts"} if spec.kind in ("series", "repeated", "two_groups") else {}
        return {"row": row, **kind, **{key: None for key in ("weights", "subject") if getattr(spec, key, None)}}
    unweighted = {"survey": None} if spec.survey else {}
    if (row == "period") != (spec.kind == "series"):
        return {"row": row, "kind": "series" if row == "period" else "counts", **unweighted}
    old = row_of(spec)
    needed = ROWS[old].needs if old and old != row else ""
    # An exposure suits any row, and a repeated analysis cannot do without its subject.
    stale = needed == "weights" or (needed == "subject" and row != "event" and spec.kind != "repeated")
    return {"row": row, **unweighted, **({needed: None} if stale and needed in type(spec).model_fields else {})}


def for_members(spec: Spec, subject: Column | None) -> dict[str, str]:
    """Saying what ties rows together is all that it takes to get the models for such rows.

    They would take the place of a model that the protocol fixed, so that one stays, with errors by cluster.
    """
    changes = {"kind": "repeated"} if spec.kind == "counts" and not getattr(spec, "protocol_model", None) else {}
    if spec.unit and subject and not getattr(spec, "subject", None) and not may_stay_the_unit(spec.unit, subject):
        changes["unit"] = ""
    return changes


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
    if row_of(spec) == "respondent":
        _refuse_unweighted(spec)


def _refuse_unweighted(spec: Spec) -> None:
    """Whatever would answer for those who were asked, and not for the population."""
    alone = {key: None for key in ("weights", "subject") if getattr(spec, key, None)}
    not_one = ChangeSpec("It is not a survey", {"row": "person", "survey": None})
    if spec.kind != "counts":
        text = (
            "This kind of analysis cannot allow for a survey's design. A survey can be analysed for one count at a "
            "time, with any groups and predictors. The comparison by every usual method, several outcomes, visits, "
            "a series, a yes-or-no outcome and the simulations do not take one."
        )
        one_count = ChangeSpec("Analyse one count", {"kind": "counts", **alone})
        raise UserError("unanswerable_respondent", text, one_count, not_one)
    if spec.survey is None:
        raise IncompleteError('Choose the survey\'s sampling weight, under "The table".')
    if alone:
        text = (
            "A survey's own weights and clusters say how many a row stands for and which rows belong together, so "
            '"weights" and "subject" cannot be given as well.'
        )
        raise UserError("role_clash", text, ChangeSpec("Use the survey's alone", alone), not_one)
