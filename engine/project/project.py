"""The analyst's work as one immutable value: the data as read, the steps that prepare them, and the analyses."""

import uuid
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

from engine.analyses.registry import reads_data
from engine.data.dataset import Dataset, unused_name
from engine.data.steps.base import Step, StepTable, TableKey, table_title
from engine.data.steps.other_tables import OtherTableStep
from engine.data.steps.registry import passed_over, replay
from engine.jobs import Job
from engine.messages import Notice, ShowRows, UserError
from engine.modelling.spec import Spec
from engine.report.formats import counted

if TYPE_CHECKING:
    from engine.data.reading.reading import Reading


# Stands for the analyses that are yet to be made, where steps need an owner.
NEW_ANALYSES = "new"

_subpopulations: WeakKeyDictionary[Dataset, Dataset] = WeakKeyDictionary()


@dataclass(frozen=True)
class Analysis:
    """An empty `name` means that the analyst has given none. `results` is strict JSON that was slow to work out."""

    spec: Spec
    name: str = ""
    id: str = field(default_factory=lambda: uuid.uuid4().hex)
    results: Mapping[str, Any] | None = None


@dataclass(frozen=True, eq=False)
class Source:
    """The table as it was read. `options` is the JSON form of its import settings, if it was imported.

    `notices` say what the import set aside or put right.
    """

    dataset: Dataset
    name: str
    path: Path | None = None
    options: Mapping[str, Any] | None = None
    notices: tuple[Notice, ...] = ()

    @property
    def key(self) -> TableKey:
        """What steps call it, unless another table of the project has that name."""
        return self.name, (self.options or {}).get("sheet")

    @classmethod
    def from_reading(cls, reading: "Reading") -> "Source":
        options = reading.options.model_dump(mode="json")
        if reading.path is None:
            return cls(reading.dataset, "Pasted data", None, options, reading.notices)
        return cls(reading.dataset, reading.path.name, reading.path.absolute(), options, reading.notices)


@dataclass(frozen=True, eq=False)
class _OwnTable:
    steps: tuple[Step, ...]
    table: StepTable
    outcomes: tuple[Notice | None, ...]


@dataclass(eq=False)
class _OwnTables:
    """What analyses' own steps have lately made of one prepared table. Versions of a project that have it share it."""

    data: Dataset | None
    others: Mapping[TableKey, Source]
    latest: tuple[_OwnTable, ...] = ()


@dataclass(frozen=True, eq=False)
class Project:
    """`data` is the table after the `steps` that all analyses share. An analysis reads it through `rows_for`.

    It, the rest of the `prepared` table and each step's entry in `outcomes` follow from `source`, `others` and `steps`.
    New analyses begin with `starting_steps` as their own. In a view (see `seen_with`), `shared` counts the project's
    steps, and an analysis's own follow them.
    """

    data: Dataset | None = None
    analyses: tuple[Analysis, ...] = ()
    source: Source | None = None
    steps: tuple[Step, ...] = ()
    outcomes: tuple[Notice | None, ...] = ()
    prepared: StepTable | None = None
    others: Mapping[TableKey, Source] = field(default_factory=dict)
    starting_steps: tuple[Step, ...] = ()
    shared: int | None = None
    _own: _OwnTables = field(default_factory=lambda: _OwnTables(None, {}), repr=False)

    def __post_init__(self) -> None:
        if self.source is None and self.data is not None:
            object.__setattr__(self, "source", Source(self.data, "Data"))
        if self._own.data is not self.data or self._own.others is not self.others:
            object.__setattr__(self, "_own", _OwnTables(self.data, self.others))

    @classmethod
    def from_reading(cls, reading: "Reading") -> "Project":
        return cls(reading.dataset, source=Source.from_reading(reading))

    @classmethod
    def from_dataset(cls, dataset: Dataset, name: str) -> "Project":
        """For data that have no file of their own, such as examples."""
        return cls(dataset, source=Source(dataset, name))

    @property
    def notices(self) -> tuple[Notice, ...]:
        """One for each step that does not apply, so that analyses read data that it has not prepared."""
        return tuple(
            replace(
                outcome.prefixed(f"Not applied: {step.sentence}. "),
                code="step_not_applied",
                # Rows to show would be positions in the table at that step, not in the prepared one.
                actions=tuple(action for action in outcome.actions if not isinstance(action, ShowRows)),
            )
            for step, outcome in zip(self.steps, self.outcomes, strict=True)
            if outcome and passed_over(outcome)
        )

    @property
    def warnings(self) -> tuple[Notice, ...]:
        """`notices` in one line, to stand beside any result."""
        if not self.notices:
            return ()
        steps = counted(len(self.notices), "preparation step")
        text = f"{steps} could not be applied, so these data may not be as you meant. See the steps under Data."
        return (Notice("steps_not_applied", text, "problem"),)

    def replayed(self, job: Job) -> "Project":
        """This project with its prepared table worked out afresh."""
        if self.source is None:
            return self
        table, outcomes = replay(self.table_as_read, self.steps, job)
        return replace(self, data=table.data, prepared=table, outcomes=outcomes)

    @property
    def table_as_read(self) -> StepTable:
        assert self.source is not None
        return StepTable(self.source.dataset, others={key: other.dataset for key, other in self.others.items()})

    @property
    def table(self) -> StepTable:
        """What a further step would be given."""
        if self.data is None:
            raise UserError("no_data", "There are no data to prepare. Open a data file first.")
        return replace(self.prepared or self.table_as_read, data=self.data, others=self.table_as_read.others)

    @property
    def others_in_use(self) -> dict[TableKey, Source]:
        """The rest are not saved."""
        own = (step for analysis in self.analyses for step in analysis.spec.steps)
        keys = {step.key for step in (*self.steps, *self.starting_steps, *own) if isinstance(step, OtherTableStep)}
        return {key: other for key, other in self.others.items() if key in keys}

    @property
    def notices_of_others(self) -> list[Notice]:
        """What the import did to the other tables that these steps draw on."""
        keys = dict.fromkeys(step.key for step in self.steps if isinstance(step, OtherTableStep))
        sources = ((key, self.others[key]) for key in keys if key in self.others)
        return [notice.prefixed(f"In {table_title(key)}: ") for key, other in sources for notice in other.notices]

    def key_for(self, other: Source) -> TableKey:
        """Its own key, numbered if the steps already use that for a different table."""
        name, sheet = other.key
        taken = {
            key[0]
            for key, known in self.others_in_use.items()
            if key[1] == sheet and (known.path, known.dataset.fingerprint) != (other.path, other.dataset.fingerprint)
        }
        return unused_name(name, taken), sheet

    def with_others(self, others: Mapping[TableKey, Source]) -> "Project":
        return replace(self, others={**self.others_in_use, **others}) if others else self

    def own_steps(self, owner: str) -> tuple[Step, ...]:
        """`owner` is an analysis's id or NEW_ANALYSES. Anything else has none."""
        analysis = self.analysis(owner)
        return analysis.spec.steps if analysis else self.starting_steps if owner == NEW_ANALYSES else ()

    def seen_with(self, steps: tuple[Step, ...], job: Job) -> "Project":
        """A view of the project with an analysis's own steps after the shared ones. The latest are remembered."""
        if view := self.seen_already(steps):
            return view
        table, outcomes = replay(self.table, steps, job)
        return self._view(self.remember(steps, table, outcomes))

    def seen_already(self, steps: tuple[Step, ...]) -> "Project | None":
        """That view, if it takes no work."""
        if not steps or self.data is None or self.shared is not None:
            return self
        return next((self._view(own) for own in self._own.latest if own.steps == steps), None)

    def remember(self, steps: tuple[Step, ...], table: StepTable, outcomes: tuple[Notice | None, ...]) -> _OwnTable:
        """Tables are kept while an analysis uses them, and the last other one for undo."""
        in_use = [self.starting_steps, *(analysis.spec.steps for analysis in self.analyses)]
        latest = self._own.latest
        if known := next((own for own in latest if own.steps == steps), None):
            return known
        made = _OwnTable(steps, table, outcomes)
        self._own.latest = (made, *latest[:1], *(own for own in latest[1:] if own.steps in in_use))
        return made

    def _view(self, own: _OwnTable) -> "Project":
        steps, outcomes = (*self.steps, *own.steps), (*self.outcomes, *own.outcomes)
        return replace(
            self, data=own.table.data, prepared=own.table, steps=steps, outcomes=outcomes, shared=len(self.steps)
        )

    @property
    def own_outcomes(self) -> list[tuple[Step, Notice | None]]:
        """In a view, the analysis's own steps with what came of each."""
        return [] if self.shared is None else list(zip(self.steps, self.outcomes, strict=True))[self.shared :]

    def rows_for(self, spec: Spec, job: Job) -> Dataset | None:
        """The table that an analysis reads. If a step of its own does not apply, it would be of the wrong people."""
        view = self.seen_with(spec.steps if reads_data(spec) else (), job)
        for number, (step, outcome) in enumerate(view.own_outcomes, 1):
            if outcome and passed_over(outcome):
                raise UserError(
                    outcome.code,
                    f"Step {number} of this analysis cannot be applied. Open the analysis to see why.",
                    *(action for action in outcome.actions if not isinstance(action, ShowRows)),
                    quoting=f"A step of this analysis cannot be applied: {step.sentence}. {outcome.in_full}",
                )
        return view._as_subpopulation(job) if spec.survey and view.data and view.table.excluded else view.data

    def _as_subpopulation(self, job: Job) -> Dataset:
        """A survey's errors depend on the clusters of those who were excluded too."""
        assert self.data is not None
        if self.data not in _subpopulations:
            keeping = [step for step in self.steps if step.row_effect != "excludes"]
            _subpopulations[self.data] = replace(self.data, unfiltered=replay(self.table_as_read, keeping, job)[0].data)
        return _subpopulations[self.data]

    def analysis(self, analysis_id: str | None) -> Analysis | None:
        return next((each for each in self.analyses if each.id == analysis_id), None)

    def with_analysis(self, analysis: Analysis) -> "Project":
        """Replace the analysis that has this id, or add it."""
        if self.analysis(analysis.id):
            return replace(self, analyses=tuple(analysis if a.id == analysis.id else a for a in self.analyses))
        return replace(self, analyses=(*self.analyses, analysis))

    def without_analysis(self, analysis_id: str) -> "Project":
        return replace(self, analyses=tuple(a for a in self.analyses if a.id != analysis_id))
