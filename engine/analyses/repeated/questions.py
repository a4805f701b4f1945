"""What the wizard asks about subjects and visits."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from engine.advice import names, summaries
from engine.advice.asking import questions_in
from engine.advice.column_profile import profile
from engine.advice.inspection import Inspection
from engine.advice.levels import changes_within, levels_in, restart_notices, within_subjects
from engine.advice.question import Question, Reply
from engine.advice.roles import Advice
from engine.analyses.repeated.baseline import BaselineGuess, baseline_visits, read_baseline
from engine.analyses.repeated.spec import RepeatedSpec
from engine.analyses.repeated.visit_order import in_time_order, is_as_spelled, visit_levels, visit_name
from engine.data.dataset import Column, Dataset, Kind
from engine.jobs import Job
from engine.messages import ChangeSpec, Notice, UserError
from engine.modelling.spec import RegressionSpec, Spec
from engine.presenting.ties import structure
from engine.report.formats import listed

_MOST_SUGGESTED_VISITS = 12
_MOST_CANDIDATES = 20


def advice(dataset: Dataset, spec: RepeatedSpec, job: Job) -> Advice:
    found = _with_levels(summaries.advice(dataset, spec, job), dataset, spec)
    if not spec.time:
        return found.with_notices("time", _time_column(dataset, spec) if spec.subject else ())
    with suppress(UserError):  # Running the analysis says what is wrong.
        found = replace(found, baseline_visits=baseline_visits(dataset, spec))
    if spec.time not in dataset or dataset[spec.time].kind is not Kind.CATEGORY:
        return found
    facts = profile(dataset[spec.time])
    found = replace(found, profiles={spec.time: replace(facts, levels=visit_levels(facts.levels))})
    return found.with_notices("time", _unknown_order(dataset[spec.time]))


def _with_levels(found: Advice, dataset: Dataset, spec: RepeatedSpec) -> Advice:
    found = replace(found, within_subjects=within_subjects(dataset, spec))
    if len(levels := levels_in(dataset, spec.ties.columns)) < 2:
        return found
    found = replace(found, summaries={**found.summaries, "clusters": f"{structure(levels)}."})
    return found.with_notices("clusters", restart_notices(dataset, levels))


def ask(dataset: Dataset, spec: Spec, job: Job) -> tuple[Question, ...]:
    """For a repeated analysis, and for its simulation."""
    name = spec.outcome_name
    if not name or name not in dataset:
        return ()
    return questions_in([Inspection(dataset, spec, dataset[name], job)], [_unused_visits, _baseline])


def _reading(table: Inspection, time: Column) -> BaselineGuess:
    keys = table.spec.model_dump(include={*RegressionSpec.column_fields, "outcome", "randomised"})
    return read_baseline(table.dataset, RepeatedSpec(**keys | {"time": time.name}))


def _unused_visits(table: Inspection) -> Iterator[Question]:
    """Without a time, a visit before treatment would count towards the effect, and dilute it."""
    subject = table.role("subject")
    if table.key("time") or not (subject and table.role("group")) or table.fit is None:
        return
    subjects = table.partition(subject)
    few = (column for column in table.spare if 1 < len(profile(column).levels) <= _MOST_SUGGESTED_VISITS)
    for column in sorted(few, key=lambda column: not names.VISIT.is_all_of(column))[:_MOST_CANDIDATES]:
        once_each = len(subjects) < len(subjects.crossed(table.partition(column))) == len(table.rows)
        if not once_each or column.strays:
            continue
        reading = _reading(table, column)
        if reading.taken or reading.in_doubt:
            first = listed([visit_name(column.title, visit) for visit in reading.visits])
            yield Question(
                "unused_visits",
                "time",
                f'Does "{column.title}" say which visit a row is?',
                f'Each "{subject.title}" has each of its values once at most. If {first} came before treatment, it '
                "must not count towards the effect.",
                (
                    Reply("Yes, use it as time", {"time": column.name}),
                    Reply("No, every row counts alike", topic=f"{column.name} as time"),
                ),
            )
        return


def _baseline(table: Inspection) -> Iterator[Question]:
    time, group = table.role("time"), table.role("group")
    if not (time and group and table.role("subject")) or table.key("baseline_visits") is not None or table.fit is None:
        return
    reading = _reading(table, time)
    if reading.in_doubt:
        name = listed([visit_name(time.title, visit) for visit in reading.visits])
        seen = (
            "start about level there, and draw apart later" if reading.starts_level else "seem to differ there already"
        )
        yield Question(
            "baseline_visit",
            "baseline_visits",
            f'Did {name} come before the groups of "{group.title}" were treated differently?',
            f"The groups {seen}. If it did, they are compared over the later visits, adjusted for it. If not, or if "
            "they are kinds of subject rather than treatments, every visit counts.",
            (
                Reply("Yes, it is a baseline", {"baseline_visits": list(reading.visits)}),
                Reply("No, every visit counts", {"baseline_visits": []}),
            ),
        )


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
        named = names.VISIT.is_all_of(column) and changes_within(dataset, spec.subject or "", column.name)
        if named and column.name not in taken and 1 < len(levels := profile(column).levels) <= _MOST_SUGGESTED_VISITS:
            text = f'"{column.title}" has {listed(visit_levels(levels), 4)}. Are these the visits?'
            yield Notice("looks_like_time", text, "info", (ChangeSpec("Yes, use it as time", {"time": column.name}),))
            return
