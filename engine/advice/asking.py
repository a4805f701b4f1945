"""Puts a table and an analysis before every detector. A new question needs its function and a line here."""

from collections.abc import Callable, Iterable, Sequence
from weakref import WeakKeyDictionary

import numpy as np

from engine.advice.detectors import (
    ceilings,
    declared,
    denominators,
    events,
    missing,
    predictors,
    series,
    surveys,
    ties,
    values,
    weights,
)
from engine.advice.inspection import Inspection
from engine.advice.question import Question
from engine.data.dataset import Dataset
from engine.jobs import Job
from engine.modelling.spec import REPORTING_KEYS, Spec

Detector = Callable[[Inspection], Iterable[Question]]

# In the order of asking. What the cells mean comes first, since the evidence on the design rests on it.
OF_VALUES: tuple[Detector, ...] = (
    declared.hidden_rows,
    declared.unsaved_formulas,
    declared.weight_switched_on,
    declared.labelled_codes,
    values.missing_codes,
    values.empty_for_zero,
    values.piled_at_top,
)
OF_DESIGN: tuple[Detector, ...] = (
    events.not_totalled,
    weights.doubtful_frequencies,
    weights.unused_tally,
    values.id_as_outcome,
    denominators.total_without_population,
    denominators.logged_exposure,
    denominators.unsaid_totals,
    surveys.unused_design,
    ties.untied_members,
    ties.restarting_ids,
    ties.shared_values,
    series.one_series,
    series.stacked_series,
    denominators.unused_strata,
    denominators.unused_exposure,
    values.impossible_zeros,
    ceilings.piled_at_ceiling,
    weights.unused_survey_weight,
    predictors.codes_as_amounts,
    predictors.id_as_predictor,
    predictors.too_many_terms,
    missing.many_gaps,
)
# These ask whether a row is something else, which a survey has settled.
_NOT_OF_SURVEYS = (
    declared.weight_switched_on,
    events.not_totalled,
    weights.unused_tally,
    denominators.total_without_population,
    denominators.unsaid_totals,
    ties.untied_members,
    series.one_series,
    series.stacked_series,
    weights.unused_survey_weight,
)
# A study's outcomes share one design, which shows in the first few.
_OUTCOMES_FOR_DESIGN = 4


_latest: WeakKeyDictionary[Dataset, tuple[Spec, tuple[Question, ...]]] = WeakKeyDictionary()


def questions_in(
    tables: Sequence[Inspection], own: Sequence[Detector] = (), design: Sequence[Detector] = OF_DESIGN
) -> tuple[Question, ...]:
    """Open or not, about the outcomes of one analysis. `own` are its kind's detectors, which come after the values."""
    if not tables:
        return ()
    dataset, spec = tables[0].dataset, tables[0].spec
    asked = spec.model_copy(update=dict.fromkeys(REPORTING_KEYS))
    last_asked, questions = _latest.get(dataset, (None, ()))
    if last_asked != asked:
        questions = _detect(tables, own, design)
        _latest[dataset] = asked, questions
    return questions


def _detect(tables: Sequence[Inspection], own: Sequence[Detector], design: Sequence[Detector]) -> tuple[Question, ...]:
    of_values: list[Question] = []
    of_design: list[Question] = []
    for position, shared in enumerate(tables):
        # A copy, so that what is worked out for one outcome is freed before the next.
        table = shared.afresh()
        of_values += _run((*OF_VALUES, *own), table)
        of_design += _run(design if position < _OUTCOMES_FOR_DESIGN else (), table)
    # The design is that of the totals, and a reply about the rows before them would only lead past the totalling.
    untotalled = [q for q in of_design if q.code == events.NOT_TOTALLED and q.reply_in(tables[0].spec) is None]
    of_design = untotalled or of_design
    distinct: dict[str, Question] = {}
    for question in (*of_values, *of_design):
        if question.ask not in distinct or (question.holds and not distinct[question.ask].holds):
            distinct[question.ask] = question
    return tuple(distinct.values())


def _run(detectors: Iterable[Detector], table: Inspection) -> Iterable[Question]:
    for detector in detectors:
        table.job.check()
        if table.spec.survey and detector in _NOT_OF_SURVEYS:
            continue
        # A degenerate table gives NaN, which is evidence of nothing.
        with np.errstate(all="ignore"):
            found = list(detector(table))
        yield from found


def questions_about(dataset: Dataset, spec: Spec, job: Job) -> tuple[Question, ...]:
    """For any analysis of one count."""
    name = spec.outcome_name
    return questions_in([Inspection(dataset, spec, dataset[name], job)] if name and name in dataset else [])
