"""Makes specs and steps follow a column or level that is renamed, by way of the fields that they declare.

`column_fields` may hold a name, a tuple of terms, a mapping from names (to levels, if its values are text), or nested
models. `level_fields` hold levels of the model's own `column`, or of the field that `level_column` names.
"""

from collections.abc import Callable, Container, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

from pydantic import BaseModel

from engine.modelling.spec import Spec, split_term

Model = TypeVar("Model", bound=BaseModel)


@dataclass(frozen=True)
class _Rewriter:
    """`names` are the columns before the change, which tell an interaction from a name with a colon in it."""

    names: Container[str]
    column: Callable[[str], str]
    level: Callable[[str, str], str]

    def model(self, model: Model) -> Model:
        changes = {name: self._columns(getattr(model, name)) for name in getattr(model, "column_fields", ())}
        for name in getattr(model, "level_fields", ()):
            changes[name] = self._levels(dict(model)[getattr(model, "level_column", "column")], getattr(model, name))
        changed = {name: value for name, value in changes.items() if value != getattr(model, name)}
        return model.model_copy(update=changed) if changed else model

    def _columns(self, value: Any) -> Any:
        if isinstance(value, str):
            return self.column(value)
        if isinstance(value, BaseModel):
            return self.model(value)
        if isinstance(value, Mapping):
            return {self.column(name): self._levels(name, entry) for name, entry in value.items()}
        if isinstance(value, tuple):
            return tuple(self._term(item) if isinstance(item, str) else self._columns(item) for item in value)
        return value

    def _term(self, term: str) -> str:
        return ":".join(map(self.column, split_term(term, self.names)))

    def _levels(self, column: str, value: Any) -> Any:
        if isinstance(value, str):
            return self.level(column, value)
        if isinstance(value, Mapping):
            return {self.level(column, level): entry for level, entry in value.items()}
        if isinstance(value, tuple):
            return tuple(self._levels(column, level) for level in value)
        return value


class _EveryName:
    """Steps have no interactions: each of their terms is a whole name."""

    def __contains__(self, name: object) -> bool:
        return True


def following_column(model: Model, old: str, new: str, names: Container[str] | None = None) -> Model:
    """Give `names`, the columns before the change, if the model's terms may be interactions."""
    known = _EveryName() if names is None else names
    rewriter = _Rewriter(known, lambda name: new if name == old else name, lambda _, level: level)
    if not isinstance(model, Spec) or not model.steps:
        return rewriter.model(model)
    steps = list(model.steps)
    for position, step in enumerate(steps):
        steps[position] = following_column(step, old, new)
        if old in step.creates:
            # From here on, the name means the analysis's own column.
            return model.model_copy(update={"steps": tuple(steps)})
    return rewriter.model(model.model_copy(update={"steps": tuple(steps)}))


def following_levels(model: Model, column: str, renamed: Mapping[str, str]) -> Model:
    def follow(name: str, level: str) -> str:
        return renamed.get(level, level) if name == column else level

    rewriter = _Rewriter(_EveryName(), lambda name: name, follow)
    if isinstance(model, Spec) and model.steps:
        model = model.model_copy(update={"steps": tuple(map(rewriter.model, model.steps))})
    return rewriter.model(model)


def columns_named(spec: BaseModel, names: Container[str]) -> list[str]:
    """Every column that a step names, or an analysis outside its steps."""
    found: dict[str, str] = {}
    _Rewriter(names, lambda name: found.setdefault(name, name), lambda _, level: level).model(spec)
    return list(found)
