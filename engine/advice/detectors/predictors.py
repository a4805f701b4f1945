"""Predictors that are not what the model would take them for: codes as an amount, an ID, or too many of them."""

import math
from collections.abc import Iterator, Mapping

import numpy as np

from engine.advice import names
from engine.advice.column_profile import profile
from engine.advice.detectors.series import clock_in
from engine.advice.detectors.ties import is_named_unit
from engine.advice.inspection import Inspection
from engine.advice.likeness import Partition, likeness
from engine.advice.question import Question, Reply
from engine.advice.quick_fit import MATTERING_SHIFT, QuickFit
from engine.data.dataset import Column, Kind, number_text
from engine.modelling.limits import MOST_LEVELS
from engine.modelling.spec import AdjustedSpec, split_term
from engine.report.formats import counted, listed

_ROWS_FOR_A_TERM = 10
_FEW_CODES = 6


def codes_as_amounts(table: Inspection) -> Iterator[Question]:
    """A table of totals takes the numbers that its groups share as strata anyway."""
    if table.fit is None or (table.key("has_totals") and table.key("group")):
        return
    for column in table.predictors:
        facts = profile(column)
        shaped = column.name in (table.key("forms") or ()) or column.name == table.baseline
        if column.kind is not Kind.NUMBER or table.is_categorical(column) or shaped or not facts.whole:
            continue
        sets = table.partition(column)
        if not 3 <= len(sets) <= min(MOST_LEVELS, len(table.rows) / 2):
            continue
        evidence = _evidence_of_codes(table, table.fit, column, sets)
        few = len(sets) <= _FEW_CODES and facts.highest - facts.lowest + 1 == len(sets)
        coded = facts.lowest == 1 or (sets.is_even and not names.AGE.is_all_of(column))
        if evidence or is_named_unit(column, sets) or (few and coded):
            lowest = number_text(table.values(column).min())
            has = f"only {listed(facts.levels)}" if few else f"{len(sets)} different whole numbers"
            yield Question(
                "codes_as_number",
                "predictors",
                f'Are the numbers in "{column.title}" codes for categories?',
                f"It has {has}, and is treated as an amount with one steady effect.{evidence}",
                (
                    Reply("Treat as categories", {"reference": {**table.key("reference"), column.name: lowest}}),
                    Reply("It is an amount", topic=f"{column.name} as categories"),
                ),
                bool(evidence),
            )


def _evidence_of_codes(table: Inspection, fit: QuickFit, column: Column, sets: Partition) -> str:
    """Empty unless the question is worth holding the answer for."""
    residuals, units = fit.residuals, sets
    if subject := table.role("subject"):
        # One row each, or a value would seem to matter only because it picks out a subject.
        members = table.partition(subject).members
        residuals, units = residuals[members], Partition.by(sets.codes[members])
    is_place, is_year = is_named_unit(column, sets), names.YEAR.is_all_of(column) and len(sets) <= 2 * _FEW_CODES
    off_line = likeness(residuals, units, fitted=2)
    if len(sets) > _FEW_CODES and not is_place:
        rough = likeness(residuals, units, fitted=2, degree=3)
        if not sets.is_shaped and rough.p < 1e-4 and rough.share > 0.5 and rough.correlation > 0.03:
            return " The counts jump about from one number to the next."
        if not is_year:
            return ""
    if off_line.p < 0.01 and is_place:
        return " The counts jump about from one number to the next."
    # An amount such as a number of children starts at 0 and grows rarer.
    coded = profile(column).lowest >= 1 or sets.is_even
    if not (is_place or (coded and off_line.p < (0.05 if is_year else 0.001))):
        return ""
    # Its own effect is reported too, and would be wrong.
    matters = (is_place and column.name in fit.targets) or (off_line.p < 0.001 and off_line.correlation > 0.05)
    if not matters and column.name not in fit.targets:
        matters = fit.shift_to(fit.minus(column.name).plus(table.as_categories(column))) >= MATTERING_SHIFT
    return (" Its name is that of a place." if is_place else " The counts do not follow it steadily.") * matters


def id_as_predictor(table: Inspection) -> Iterator[Question]:
    for column in table.predictors:
        if not _is_id(table, column) or column.name == table.baseline:
            continue
        # The periods of a series are numbered too, and their trend must stay.
        if column.kind is Kind.NUMBER and not names.is_id(column) and _may_be_trend(table, column):
            continue
        yield Question(
            "id_as_predictor",
            "predictors",
            f'Leave out "{column.title}"?',
            "It looks like an ID, which names a row but says nothing about it.",
            (Reply("Leave it out", _without(table, column.name)), Reply("Keep it", topic=f"{column.name} as an ID")),
            holds=False,
        )


def _is_id(table: Inspection, column: Column) -> bool:
    facts = profile(column)
    if facts.present < 10 or not len(table.rows):
        return False
    if column.kind is Kind.CATEGORY:
        return len(facts.levels) > max(facts.present * (0.1 if names.is_id(column) else 0.9), 9)
    numbered = facts.whole and facts.highest - facts.lowest + 1 == facts.present
    if not (numbered or (facts.whole and names.is_id(column))):
        return False
    return len(table.partition(column)) > 9 if names.is_id(column) else len(table.partition(column)) == len(table.rows)


def _may_be_trend(table: Inspection, column: Column) -> bool:
    if (clock := clock_in(table)) and clock.certain:
        return True
    if table.fit is None:
        return False
    slope, error = table.fit.minus(column.name).fitted_slope(table.values(column) / len(table.rows))
    return abs(slope) > 2 * error


def _without(table: Inspection, name: str) -> Mapping[str, object]:
    def kept(terms: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(term for term in terms if name not in split_term(term, table.dataset))

    assert isinstance(table.spec, AdjustedSpec)
    return {
        **{key: kept(terms) for key, terms in table.spec.terms_by_key.items() if terms},
        "reference": {column: level for column, level in table.spec.reference.items() if column != name},
    }


def too_many_terms(table: Inspection) -> Iterator[Question]:
    def width(name: str) -> int:
        if name not in table.dataset:
            return 0
        return max(len(profile(table.dataset[name]).levels) - 1, 1) if table.is_categorical(table.dataset[name]) else 1

    if table.binary or table.outcome.kind is not Kind.NUMBER or table.spec.row == "total":
        return
    terms = {*(table.key("predictors") or ()), *filter(None, [table.key("group")])}
    estimates = sum(math.prod(map(width, split_term(term, table.dataset))) for term in terms)
    events, weights = table.outcome.values > 0, table.role("weights")
    rows = float(np.nansum(weights.values[events]) if weights else events.sum())
    if estimates >= 2 and rows < _ROWS_FOR_A_TERM * estimates:
        yield Question(
            "too_many_terms",
            "predictors",
            "Could some predictors be left out?",
            f"They need {counted(estimates, 'estimate')}, from {counted(rows, 'row')} with a count above zero. About "
            f"{_ROWS_FOR_A_TERM} such rows for each is a usual minimum.",
            (Reply("Keep them", topic=f"{estimates} estimates"),),
            holds=False,
        )
