"""What the wizard offers for a series, and what may hold its answer."""

from engine.advice.asking import questions_in
from engine.advice.inspection import Inspection
from engine.advice.question import Question
from engine.advice.roles import Advice
from engine.analyses.series.spec import SeriesSpec
from engine.data.dataset import Dataset
from engine.jobs import Job
from engine.messages import UserError
from engine.modelling.timeline import timeline_of
from engine.report.formats import counted, sentence_case

MOST_LISTED = 1000


def advice(dataset: Dataset, spec: SeriesSpec, job: Job) -> Advice:
    if spec.time is None:
        return Advice()
    try:
        timeline = timeline_of(dataset, spec.time, spec.time_part, spec.every)
    except UserError:  # the answer's place shows it
        return Advice()
    count, texts = len(timeline.places), {"change_at": spec.change_at, "ratio_at": spec.ratio_at}
    positions = {key: timeline.first_from(text) for key, text in texts.items() if text}
    return Advice(
        summaries={"time": f"{counted(count, timeline.unit)}, from {timeline.label(0)} to {timeline.label(-1)}."},
        periods={timeline.key(at): sentence_case(timeline.label(at)) for at in range(count * (count <= MOST_LISTED))},
        chosen_periods={key: timeline.key(at) for key, at in positions.items() if at is not None and at < count},
        period_unit=timeline.unit,
    )


def ask(dataset: Dataset, spec: SeriesSpec, job: Job) -> tuple[Question, ...]:
    """Only about what its cells mean, since the design is known."""
    names = [name for name in (spec.outcome, spec.control) if name and name in dataset]
    return questions_in([Inspection(dataset, spec, dataset[name], job) for name in names], design=())
