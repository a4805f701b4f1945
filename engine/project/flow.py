"""What became of everyone: in the file, excluded and why, missing, and analysed, by group."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from itertools import groupby
from typing import Literal

import numpy as np

from engine.analyses.registry import reads_data
from engine.arrays import Flags
from engine.data.dataset import Kind
from engine.data.steps.base import ColumnStep, Step, StepTable
from engine.data.steps.collapse import Collapse
from engine.data.steps.keys import cell_codes
from engine.data.steps.other_tables import Append, Join
from engine.data.steps.registry import passed_over, replay
from engine.data.steps.reshape import ReshapeLong
from engine.data.steps.rows import CorrectCell, DropHidden, FilterRows
from engine.fitting.variables import level_in_words
from engine.jobs import Job
from engine.modelling.limits import MOST_GROUPS
from engine.modelling.spec import Spec
from engine.project.history import discreet_filter
from engine.project.project import Project
from engine.report.formats import Format, counted, every, listed
from engine.report.tree import Header, Result, Row, RowsUsed, Table, Text

What = Literal["read", "added", "excluded", "regrouped", "baseline", "missing", "analysed", "left", "subjects"]
_CHANGES = ("added", "excluded", "regrouped")
_MOST_GROUPS_TOLD, _MOST_RULES_TOLD = 4, 3


@dataclass(frozen=True)
class Stage:
    """`by_group` is None if the groups cannot be told at this stage. Its key "" counts those with no group.

    `grounds` completes "were excluded" in a manuscript.
    """

    what: What
    title: str
    n: int
    by_group: Counter[str] | None
    grounds: str = ""


@dataclass(frozen=True)
class _Counter:
    """Counts the rows of a table part of the way through the steps, by the names that the columns end up with."""

    group: str | None
    weights: str | None
    subject: str | None
    job: Job

    def stage(
        self, what: What, title: str, table: StepTable, later: Sequence[Step], rows: Flags | None = None
    ) -> Stage:
        data = self._finished(table, later).data
        counts = np.ones(len(data)) if rows is None else rows.astype(float)
        if self.weights and self.weights in data and data[self.weights].kind is Kind.NUMBER:
            counts *= np.nan_to_num(data[self.weights].values, nan=1)
        groups = data[self.group].as_category() if self.group and self.group in data else None
        if groups is None or len(groups.levels) > MOST_GROUPS:
            return Stage(what, title, int(counts.sum()), None)
        sums = np.bincount(groups.values + 1, counts).astype(int).tolist()
        return Stage(what, title, int(counts.sum()), +Counter(dict(zip(("", *groups.levels), sums, strict=False))))

    def subjects(self, lead: str, table: StepTable, later: Sequence[Step], rows: Flags | None = None) -> list[Stage]:
        data = self._finished(table, later).data
        if self.subject is None or self.subject not in data:
            return []
        codes = np.where(True if rows is None else rows, cell_codes(data[self.subject]), -1)

        def firsts(keys: np.ndarray) -> Flags:
            return np.isin(np.arange(len(keys)), np.unique(keys, return_index=True)[1]) & (codes >= 0)

        # A clinic with patients in two groups counts in each, and once in all.
        within = (
            codes * (len(codes) + 1) + cell_codes(data[self.group]) + 1 if self.group and self.group in data else codes
        )
        title = f'{lead}: distinct values of "{data[self.subject].title}"'
        stage = replace(self, weights=None).stage("subjects", title, table, later, firsts(within))
        return [replace(stage, n=int(firsts(codes).sum()))]

    def _finished(self, table: StepTable, later: Sequence[Step]) -> StepTable:
        """With the later steps that make, mend or rename the columns counted by, so that the excluded have them too."""
        needed, steps = {self.group, self.weights, self.subject}, []
        for step in reversed(later):
            alters = isinstance(step, ColumnStep | CorrectCell) and step.column in needed
            if step.row_effect == "none" and (alters or isinstance(step, Join) or needed.intersection(step.creates)):
                steps.append(step)
                needed |= {*step.draws_on, getattr(step, "column", None)}
        return replay(table, steps[::-1], self.job)[0]


def flow(view: Project, spec: Spec, result: Result, job: Job) -> list[Stage]:
    """`view` is the project as the analysis sees it."""
    roles = dict(spec)
    count = _Counter(roles.get("group"), roles.get("weights"), roles.get("subject"), job.quiet())
    steps = [step for step, outcome in zip(view.steps, view.outcomes, strict=True) if not passed_over(outcome)]
    table = view.table_as_read
    stages = [count.stage("read", "In the file", table, steps), *count.subjects("In the file", table, steps)]
    last = max((position for position, step in enumerate(steps) if step.row_effect != "none"), default=-1)
    for position, step in enumerate(steps[: last + 1]):
        before, later = table, steps[position + 1 :]
        table, _ = replay(before, [step], job.quiet())
        if table.excluded > before.excluded:
            title, grounds = _exclusion(step, before)
            stage = replace(count.stage("excluded", title, before, later, ~step.kept(before)), grounds=grounds)
            stages.append(_merged(stages.pop(), stage) if stage.title == stages[-1].title else stage)
        if isinstance(step, Append):
            new = np.arange(len(table.data)) >= len(before.data)
            stages.append(count.stage("added", f"Appended from {step.title}", table, later, new))
        elif isinstance(step, Collapse):
            stages.append(count.stage("regrouped", f"Totalled to one row for each {step.unit}", table, later))
        elif isinstance(step, ReshapeLong):
            stages.append(count.stage("regrouped", f'Reshaped to one row for each "{step.time}"', table, later))
    table = view.table
    if not isinstance(result.rows, RowsUsed):
        return [*stages, count.stage("left", "Left for analysis", table, ())]
    used = np.isin(np.arange(len(table.data)), result.rows.used)
    at_baseline = np.isin(np.arange(len(table.data)), result.rows.at_baseline)
    if at_baseline.any():
        stages.append(count.stage("baseline", "Before treatment, and adjusted for", table, (), at_baseline))
    return [
        *stages,
        count.stage("missing", "Left out for a missing or unusable value", table, (), ~used & ~at_baseline),
        count.stage("analysed", "Analysed", table, (), used),
        *count.subjects("Analysed", table, (), used),
    ]


def _merged(first: Stage, second: Stage) -> Stage:
    by_group = None if first.by_group is None or second.by_group is None else first.by_group + second.by_group
    return replace(first, n=first.n + second.n, by_group=by_group)


def _exclusion(step: Step, table: StepTable) -> tuple[str, str]:
    """A stage's title and its grounds. A population that has a name is told by that."""
    if isinstance(step, FilterRows):
        rule, keeps = discreet_filter(step, table), step.action == "keep"
        grounds = f" {'to keep only those where' if keeps else 'because'} {rule.rule_in_print}" * (not step.name)
        return f"Excluded (kept only if {rule.rule})" if keeps else f"Excluded, as {rule.rule}", grounds
    if isinstance(step, DropHidden):
        return "Excluded, as hidden in the spreadsheet", ""
    return f"Excluded, with no {step.unit}" if isinstance(step, Collapse) else "Excluded one by one", ""


def flow_table(stages: Sequence[Stage]) -> Table:
    named = dict.fromkeys(level for stage in stages for level in stage.by_group or ())
    levels = sorted(named, key=lambda level: not level)
    headers = (
        Header(""),
        *(Header(level or "No group", Format.WHOLE) for level in levels),
        Header("All", Format.WHOLE),
    )
    rows = tuple(
        Row(
            (stage.title, *(None if stage.by_group is None else stage.by_group[level] for level in levels), stage.n),
            "strong" if stage.what in ("analysed", "left") else "body",
        )
        for stage in stages
    )
    return Table("flow", "From the file to the analysis", headers, rows)


def flow_values(stages: Sequence[Stage]) -> list[dict[str, object]]:
    return [
        {"stage": stage.what, "text": stage.title, "n": stage.n, "by_group": stage.by_group and dict(stage.by_group)}
        for stage in stages
    ]


def population(steps: Sequence[Step]) -> str:
    """What the analyst calls those who are analysed; empty if nothing."""
    return next((step.name for step in reversed(steps) if isinstance(step, FilterRows) and step.name), "")


def flow_sentences(view: Project, stages: Sequence[Stage]) -> Iterator[str]:
    """To open the Results, if the rows that the analysis was given are not those of the file."""
    if not (changes := [stage for stage in stages if stage.what in _CHANGES]):
        return

    def told(stage: Stage) -> str:
        groups = [f"{n:,} in {level}" if level else f"{n:,} in no group" for level, n in (stage.by_group or {}).items()]
        return f"{stage.n:,} ({listed(groups, MOST_GROUPS)})" if groups else f"{stage.n:,}"

    yield f"The number of records in the file was {told(stages[0])}."
    yield from (f"{stage.title}: {told(stage)}." for stage in changes)
    if name := population(view.steps):
        yield f'Those who remained are the "{name}" population.'


def flow_summary(view: Project, spec: Spec, stages: Sequence[Stage]) -> Iterator[str]:
    """The same for a manuscript. It says whom the results describe, but leaves many rules to its supplement."""
    if not (changes := [stage for stage in stages if stage.what in _CHANGES]):
        return
    if sum(bool(stage.grounds) for stage in changes) > _MOST_RULES_TOLD:
        changes = [replace(stage, grounds="") for stage in changes]
    clauses, group = [], dict(spec).get("group") or ""
    title = view.data[group].title if view.data and group in view.data else ""
    for (what, grounds), alike in groupby(changes, lambda stage: (stage.what, stage.grounds)):
        run = list(alike)
        stage = run[-1] if what == "regrouped" else reduce(_merged, run)
        groups = [
            f"{n:,} with {level_in_words(title, level)}" if level else f"{n:,} in no group"
            for level, n in (stage.by_group or {}).items()
        ]
        where = f" ({every(groups)})" if 0 < len(groups) <= _MOST_GROUPS_TOLD else ""
        verb = "was" if stage.n == 1 else "were"
        told = f"{stage.n:,} {verb} {what}{where}{grounds}"
        clauses.append(f"they were regrouped into {stage.n:,}" if what == "regrouped" else told)
    left = f", leaving the {name} population" if (name := population(view.steps)) else ""
    yield f"The data held {counted(stages[0].n, 'record')}; {', then '.join(clauses)}{left}."


def rows_line(view: Project, spec: Spec, result: Result) -> Text | None:
    """The result's own line knows nothing of the rows that steps excluded."""
    rows = result.rows
    if rows is None or view.data is None or not reads_data(spec) or not (excluded := view.table.excluded):
        return rows
    if (
        isinstance(rows, RowsUsed)
        and not dict(spec).get("weights")
        and all(s.row_effect != "regroups" for s in view.steps)
    ):
        left_out = len(view.data) - len(rows.used) - len(rows.at_baseline)
        causes = f"{excluded:,} excluded" + (f", {left_out:,} left out" if left_out else "")
        causes += f", {len(rows.at_baseline):,} at baseline" if len(rows.at_baseline) else ""
        text = f"{len(rows.used):,} of {counted(len(view.data) + excluded, 'row', rows.word)} used ({causes})"
    else:
        text = f"{rows.text}, after excluding {counted(excluded, 'row')}"
    return replace(rows, text=f"{name}: {text}" if (name := population(view.steps)) else text)
