"""Likely slips in the answers to the wizard. Each becomes a question with a remedy; nothing is changed unasked."""

import math
import re
from collections.abc import Iterator, Mapping

import numpy as np

from engine.advice.column_profile import number_column, present_values, profile
from engine.advice.dismissing import still_open
from engine.advice.roles import Advice, describe_counts
from engine.data.dataset import Column, Dataset, Kind
from engine.data.suspicious import suspicious_codes
from engine.jobs import Job
from engine.messages import ChangeSpec, Notice, ShowRows
from engine.modelling.spec import AdjustedSpec, RegressionSpec, split_term
from engine.report.formats import counted, listed

_ID_WORDS = {"id", "pid", "subjid", "usubjid", "patid", "mrn"}
_UNIT_WORDS = {"subject", "participant", "patient", "person", "respondent", "household", "cluster", "clinic", "record"}
_NUMBER_WORDS = {"no", "nr", "num", "number", "code"}
_SPAN_WORDS = {"time", "days", "weeks", "months", "years", "hours", "nights", "duration"}
_WATCH_WORDS = {
    "follow",
    "followed",
    "observed",
    "observation",
    "risk",
    "person",
    "study",
    "enrolled",
    "watched",
    "trap",
}
_EXPOSURE_WORDS = {"exposure", "followup", "fu", "futime", "pyears", "pyrs", "personyears", "persontime", "effort"}
_LENGTH_WORDS = {"followed", "observed", "watched", "risk"}
_ROWS_FOR_A_TERM = 10
_MOST_CANDIDATES = 20
_MANY_EMPTY = 0.05


def advice(dataset: Dataset, spec: RegressionSpec, job: Job) -> Advice:
    """For any regression of counts."""
    outcome, names = number_column(dataset, spec.outcome_name), spec.predictor_columns(dataset)
    predictors = [dataset[name] for name in names if name in dataset and name != spec.group]
    taken = {*names, spec.group, spec.exposure, spec.weights, spec.subject, outcome.name if outcome else None}
    spare = [column for column in dataset.columns if column.name not in taken]
    about_predictors: list[Notice] = []
    for column in predictors:
        job.check()
        about_predictors += about_predictor(dataset, spec, column)
    notices = {
        "outcome": still_open(_about_outcome(outcome), spec) if outcome else (),
        "exposure": () if spec.exposure else still_open(_follow_up(spare), spec)[:1],
        "subject": () if spec.subject else still_open(repeating_id(spare, job), spec)[:1],
        "predictors": still_open((*about_predictors, *_too_many_terms(dataset, spec, outcome)), spec),
    }
    summaries = {"outcome": describe_counts(outcome, number_column(dataset, spec.weights))} if outcome else {}
    return Advice(summaries=summaries, notices=notices)


def _words(text: str) -> set[str]:
    return {word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", text)}


def _named_like_id(column: Column) -> bool:
    for words in (_words(column.name), _words(column.label)):
        if words & _ID_WORDS or (words & _UNIT_WORDS and words <= _UNIT_WORDS | _NUMBER_WORDS):
            return column.kind is not Kind.DATE and profile(column).whole
    return False


def _named_like_exposure(column: Column) -> bool:
    words = _words(f"{column.name} {column.label}")
    return bool(words & _EXPOSURE_WORDS or (words & _SPAN_WORDS and (words & _WATCH_WORDS or words <= _SPAN_WORDS)))


def _distinct(column: Column) -> int:
    return len(profile(column).levels) or len(np.unique(present_values(column)))


def repeating_id(columns: list[Column], job: Job, can_be_tied: bool = True) -> Iterator[Notice]:
    for column in [column for column in columns if _named_like_id(column)][:_MOST_CANDIDATES]:
        job.check()
        distinct, rows = _distinct(column), profile(column).present
        if 2 < distinct < rows:
            remedy = "intervals are too narrow until you say so" if can_be_tied else "intervals here are too narrow"
            yield Notice(
                "id_repeats",
                f'"{column.title}" has {counted(distinct, "value")} in {counted(rows, "row")}. Do rows with the same '
                f"value belong together? If so, {remedy}.",
                "caution",
                (ChangeSpec("Yes, they belong together", {"subject": column.name}),) if can_be_tied else (),
                f"{column.name} repeats",
            )


def _about_outcome(outcome: Column) -> Iterator[Notice]:
    if _is_id(outcome) and _distinct(outcome) == profile(outcome).present:
        text = f'"{outcome.title}" looks like an ID, with a different number in every row. Is it what you counted?'
        yield Notice("id_as_outcome", text, "caution", (), f"{outcome.name} as the outcome")
    yield from suspicious_codes(outcome)
    yield from _empty_for_zero(outcome)


def _empty_for_zero(outcome: Column) -> Iterator[Notice]:
    """Tally sheets often leave a cell empty where there was nothing to count."""
    facts, rows = profile(outcome), np.flatnonzero(outcome.missing)
    if facts.whole and facts.lowest == 1 and len(rows) - len(outcome.strays) >= _MANY_EMPTY * len(outcome.values):
        yield Notice(
            "empty_for_zero",
            f'"{outcome.title}" is never 0, but is missing in {counted(len(rows), "row")}. If an empty cell means '
            '"none", enter 0 there: leaving those rows out makes every mean too high.',
            "caution",
            (ShowRows("Show", tuple(rows.tolist()), outcome.name),),
            f"empty cells in {outcome.name}",
        )


def _follow_up(columns: list[Column]) -> Iterator[Notice]:
    for column in columns:
        if column.kind is Kind.NUMBER and _named_like_exposure(column):
            facts = profile(column)
            # A handful of values is more likely the number of a visit, or a dose, unless the name says otherwise.
            most_codes = 1 if _words(f"{column.name} {column.label}") & _LENGTH_WORDS else 4
            if facts.present and facts.negatives == 0 and not 0 < len(facts.levels) <= most_codes:
                yield Notice(
                    "looks_like_exposure",
                    f'"{column.title}" runs from {facts.lowest:,.6g} to {facts.highest:,.6g}. Is it how long each '
                    "row was watched?",
                    "info",
                    (ChangeSpec("Yes, compare rates", {"exposure": column.name}),),
                    f"{column.name} as exposure",
                )


def about_predictor(dataset: Dataset, spec: AdjustedSpec, column: Column) -> Iterator[Notice]:
    facts = profile(column)
    if _is_id(column):
        yield Notice(
            "id_as_predictor",
            f'"{column.title}" looks like an ID, which names a row but says nothing about it. Leave it out?',
            "caution",
            (ChangeSpec("Leave it out", _without_column(dataset, spec, column.name)),),
            f"{column.name} as an ID",
        )
    elif column.kind is Kind.NUMBER and column.name not in spec.reference:
        consecutive = facts.whole and facts.highest - facts.lowest + 1 == len(facts.levels)
        if consecutive and facts.lowest in (0, 1) and 3 <= len(facts.levels) <= 6:
            yield Notice(
                "codes_as_number",
                f'"{column.title}" has only {listed(facts.levels)}, and is treated as an amount. Are these codes '
                "for categories?",
                "info",
                (ChangeSpec("Treat as categories", {"reference": {**spec.reference, column.name: facts.levels[0]}}),),
                f"{column.name} as categories",
            )
    yield from suspicious_codes(column)


def _is_id(column: Column) -> bool:
    facts = profile(column)
    if facts.present < 10:
        return False
    if column.kind is Kind.CATEGORY:
        return len(facts.levels) > facts.present * (0.1 if _named_like_id(column) else 0.9) and len(facts.levels) > 9
    numbered = facts.whole and facts.highest - facts.lowest + 1 == facts.present
    return (_named_like_id(column) and _distinct(column) > 9) or (numbered and _distinct(column) == facts.present)


def _without_column(dataset: Dataset, spec: AdjustedSpec, name: str) -> Mapping[str, object]:
    def kept(terms: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(term for term in terms if name not in split_term(term, dataset))

    return {
        **{key: kept(terms) for key, terms in spec.terms_by_key.items() if terms},
        "reference": {column: level for column, level in spec.reference.items() if column != name},
    }


def _too_many_terms(dataset: Dataset, spec: RegressionSpec, outcome: Column | None) -> Iterator[Notice]:
    def width(name: str) -> int:
        if name not in dataset:
            return 0
        is_category = dataset[name].kind is Kind.CATEGORY or name in spec.reference or name == spec.group
        return max(len(profile(dataset[name]).levels) - 1, 1) if is_category else 1

    terms = {*spec.predictors, *([spec.group] if spec.group else [])}
    estimates = sum(math.prod(map(width, split_term(term, dataset))) for term in terms)
    if outcome is None or estimates < 2:
        return
    events = outcome.values > 0
    weights = number_column(dataset, spec.weights)
    rows = float(np.nansum(weights.values[events]) if weights else events.sum())
    if rows < _ROWS_FOR_A_TERM * estimates:
        yield Notice(
            "too_many_terms",
            f"These predictors need {counted(estimates, 'estimate')}, from {counted(rows, 'row')} with a count above "
            f"zero. About {_ROWS_FOR_A_TERM} such rows for each is a usual minimum. Could some be left out?",
            "caution",
            topic=f"{estimates} estimates",
        )
