"""The analyst's work as one immutable value: the data as read, the steps that prepare them, and the analyses."""

import uuid
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from engine.data.dataset import Column, Dataset
from engine.data.steps.base import Step, StepTable
from engine.data.steps.registry import passed_over, replay
from engine.jobs import Job
from engine.messages import Notice, ShowRows
from engine.modelling.spec import Spec
from engine.report.formats import counted

if TYPE_CHECKING:
    from engine.data.reading.reading import Reading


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

    @classmethod
    def from_reading(cls, reading: "Reading") -> "Source":
        options = reading.options.model_dump(mode="json")
        if reading.path is None:
            return cls(reading.dataset, "Pasted data", None, options, reading.notices)
        return cls(reading.dataset, reading.path.name, reading.path.absolute(), options, reading.notices)


@dataclass(frozen=True, eq=False)
class Project:
    """`data` is the prepared table, which analyses read.

    It, its `occasions` (see StepTable) and each step's entry in `outcomes` follow from `source` and `steps`.
    """

    data: Dataset | None = None
    analyses: tuple[Analysis, ...] = ()
    source: Source | None = None
    steps: tuple[Step, ...] = ()
    outcomes: tuple[Notice | None, ...] = ()
    occasions: Column | None = None

    def __post_init__(self) -> None:
        if self.source is None and self.data is not None:
            object.__setattr__(self, "source", Source(self.data, "Data"))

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
        table, outcomes = replay(StepTable(self.source.dataset), self.steps, job)
        return replace(self, data=table.data, occasions=table.occasions, outcomes=outcomes)

    def analysis(self, analysis_id: str | None) -> Analysis | None:
        return next((each for each in self.analyses if each.id == analysis_id), None)

    def with_analysis(self, analysis: Analysis) -> "Project":
        """Replace the analysis that has this id, or add it."""
        if self.analysis(analysis.id):
            return replace(self, analyses=tuple(analysis if a.id == analysis.id else a for a in self.analyses))
        return replace(self, analyses=(*self.analyses, analysis))

    def without_analysis(self, analysis_id: str) -> "Project":
        return replace(self, analyses=tuple(a for a in self.analyses if a.id != analysis_id))
