"""What the wizard says about a risk curve's answers, and what may hold the curve."""

from collections.abc import Iterator

import numpy as np

from engine.advice.asking import questions_in
from engine.advice.column_profile import number_column, profile
from engine.advice.inspection import Inspection
from engine.advice.question import Question, Reply
from engine.advice.roles import Advice, describe_counts
from engine.analyses.exposure_response.spec import ExposureResponseSpec, sounds_like_event
from engine.data.dataset import Dataset
from engine.fitting.forms import quantile_cuts
from engine.jobs import Job


def advice(dataset: Dataset, spec: ExposureResponseSpec, job: Job) -> Advice:
    if (count := number_column(dataset, spec.count)) is None:
        return Advice()
    values = count.values[np.isfinite(count.values)]
    return Advice(
        summaries={"count": describe_counts(count, number_column(dataset, spec.weights))},
        cuts=quantile_cuts(values, np.ones(len(values))) if len(values) else (),
    )


def ask(dataset: Dataset, spec: ExposureResponseSpec, job: Job) -> tuple[Question, ...]:
    if spec.outcome is None or spec.outcome not in dataset or spec.count not in dataset:
        return ()
    return questions_in([Inspection(dataset, spec, dataset[spec.outcome], job, binary=True)], [_which_is_event])


def _which_is_event(table: Inspection) -> Iterator[Question]:
    column, levels = table.outcome, profile(table.outcome).levels
    unsaid = table.key("event") is None and column.name not in table.key("reference")
    if unsaid and len(levels) == 2 and sounds_like_event(levels[0]) == sounds_like_event(levels[1]):
        yield Question(
            "event_guessed",
            "event",
            f'Which value of "{column.title}" is the event?',
            f"It holds {levels[0]} and {levels[1]}, and either could mean yes. The other would turn the curve over.",
            tuple(Reply(f"{level} is the event", {"event": level}) for level in levels),
        )
