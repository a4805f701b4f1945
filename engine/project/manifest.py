"""The JSON parts of a project file. docs/project-format.md describes them."""

from collections.abc import Mapping
from typing import Any, Literal, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, JsonValue, model_validator

from engine.analyses.registry import parse_spec
from engine.data.dataset import Column, Kind
from engine.data.steps.base import TableKey
from engine.data.steps.registry import parse_step
from engine.project.project import Analysis, Project, Source

FORMAT = "countwise-project"


class _Entry(BaseModel):
    model_config = ConfigDict(defer_build=True, extra="forbid", allow_inf_nan=False)


class ColumnEntry(_Entry):
    name: str
    kind: Kind
    label: str
    levels: tuple[str, ...]
    strays: dict[int, str]
    doubt: str
    code_labels: list[tuple[float, str]]
    unit: str
    is_weight: bool
    unsaved_lines: tuple[int, ...]

    @classmethod
    def of(cls, column: Column) -> Self:
        described = {name: getattr(column, name) for name in cls.model_fields}
        return cls(**described | {"code_labels": list(column.code_labels.items())})

    def column(self, values: np.ndarray) -> Column:
        return Column(values=values, code_labels=dict(self.code_labels), **self.model_dump(exclude={"code_labels"}))


class NoticeEntry(_Entry):
    code: str
    text: str
    level: Literal["good", "info", "caution", "problem"]
    quoting: str | None


class SourceEntry(_Entry):
    name: str
    path: str | None
    options: dict[str, JsonValue] | None
    rows: int = Field(ge=0)
    line_word: str
    hidden_lines: tuple[int, ...]
    columns: list[ColumnEntry]
    notices: list[NoticeEntry]

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if len({column.name for column in self.columns}) < len(self.columns):
            raise ValueError("two columns share a name")
        if any(not 0 <= row < self.rows for column in self.columns for row in column.strays):
            raise ValueError("a stray cell lies outside the table")
        return self


class OtherEntry(_Entry):
    """Another table, with the `data` and `sheet` by which steps name it."""

    data: str
    sheet: str | None
    source: SourceEntry


class AnalysisEntry(_Entry):
    id: str
    name: str
    spec: dict[str, JsonValue]
    results: dict[str, JsonValue] | None


class SavedWork(_Entry):
    """Everything but the data: small enough to write after every change."""

    steps: list[dict[str, Any]]
    analyses: list[AnalysisEntry]
    starting_steps: list[dict[str, Any]] = []

    @classmethod
    def of(cls, project: Project) -> Self:
        analyses = [AnalysisEntry(**vars(own) | {"spec": own.spec.model_dump(mode="json")}) for own in project.analyses]
        steps, starting = (
            [step.model_dump(mode="json") for step in group] for group in (project.steps, project.starting_steps)
        )
        return cls(steps=steps, analyses=analyses, starting_steps=starting)

    def project(self, source: Source | None, others: Mapping[TableKey, Source]) -> Project:
        """The project, with its steps still to be replayed."""
        analyses = tuple(Analysis(parse_spec(each.spec), each.name, each.id, each.results) for each in self.analyses)
        steps = tuple(map(parse_step, self.steps)) if source else ()
        starting = tuple(map(parse_step, self.starting_steps))
        return Project(analyses=analyses, source=source, steps=steps, others=others, starting_steps=starting)


class Preamble(BaseModel):
    """What every version of the format begins with."""

    format: str
    version: int = Field(ge=1)
    written_by: str


class Manifest(Preamble, _Entry):
    source: SourceEntry | None
    others: list[OtherEntry]
    work: SavedWork
