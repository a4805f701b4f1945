"""What the wizard asks about subjects and visits."""

from collections.abc import Iterator
from dataclasses import replace

from engine.advice import names, summaries
from engine.advice.column_profile import profile
from engine.advice.roles import Advice
from engine.analyses.repeated.spec import RepeatedSpec
from engine.analyses.repeated.visit_order import in_time_order, is_as_spelled, visit_levels
from engine.data.dataset import Column, Dataset, Kind
from engine.jobs import Job
from engine.messages import ChangeSpec, Notice
from engine.report.formats import listed

_MOST_SUGGESTED_VISITS = 12


def advice(dataset: Dataset, spec: RepeatedSpec, job: Job) -> Advice:
    found = summaries.advice(dataset, spec, job)
    if not spec.time:
        return found.with_notices("time", _time_column(dataset, spec) if spec.subject else ())
    if spec.time not in dataset or dataset[spec.time].kind is not Kind.CATEGORY:
        return found
    facts = profile(dataset[spec.time])
    found = replace(found, profiles={spec.time: replace(facts, levels=visit_levels(facts.levels))})
    return found.with_notices("time", _unknown_order(dataset[spec.time]))


def _unknown_order(time: Column) -> Iterator[Notice]:
    levels = profile(time).levels
    if 2 < len(levels) <= _MOST_SUGGESTED_VISITS and is_as_spelled(levels) and not in_time_order(levels):
        text = (
            f"The visits are taken in this order: {listed(visit_levels(levels), len(levels))}. If that is wrong, "
            f'choose "{time.title}" on the Data page, and put them right under Levels.'
        )
        yield Notice("visit_order", text, "caution")


def _time_column(dataset: Dataset, spec: RepeatedSpec) -> Iterator[Notice]:
    taken = {spec.outcome, spec.subject, spec.group, spec.exposure, spec.weights}
    for column in dataset.columns:
        named = names.VISIT.is_all_of(column)
        if named and column.name not in taken and 1 < len(levels := profile(column).levels) <= _MOST_SUGGESTED_VISITS:
            text = f'"{column.title}" has {listed(visit_levels(levels), 4)}. Are these the visits?'
            yield Notice("looks_like_time", text, "info", (ChangeSpec("Yes, use it as time", {"time": column.name}),))
            return
