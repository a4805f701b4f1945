"""The kinds of step, their JSON form, and replaying a list of them. A new module of steps needs its name here."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from inspect import isabstract, isclass
from typing import Annotated, Any

from pydantic import PlainSerializer, PlainValidator, ValidationError

from engine.data.steps import collapse, columns, dates, derived, other_tables, reshape, rows, saved
from engine.data.steps.base import Step, StepTable
from engine.jobs import Job
from engine.messages import Notice, UserError

STEPS: dict[str, type[Step]] = {
    kind.model_fields["step"].default: kind
    for module in (columns, rows, derived, dates, reshape, collapse, other_tables, saved)
    for kind in vars(module).values()
    if isclass(kind) and issubclass(kind, Step) and not isabstract(kind)
}


def parse_step(document: Mapping[str, Any]) -> Step:
    """A step from its JSON form."""
    kind = document.get("step")
    if not isinstance(kind, str) or kind not in STEPS:
        raise UserError("bad_step", f'"{kind}" is not a kind of step. Use one of: {", ".join(STEPS)}.')
    try:
        return STEPS[kind].model_validate(document)
    except ValidationError as error:
        first = error.errors()[0]
        if first["type"] == "value_error":
            raise UserError("bad_step", first["msg"].removeprefix("Value error, ") + ".") from error
        key = ".".join(map(str, first["loc"]))
        raise UserError("bad_step", f'"{key}" cannot be used. {first["msg"].replace("Tuple", "The list")}.') from error


def step_form(step: Step) -> dict[str, Any]:
    """Its JSON form, with only the keys that say something."""
    return {"step": step.step, **step.model_dump(mode="json", exclude_defaults=True)}


def _as_step(value: object) -> Step:
    if isinstance(value, Step):
        return value
    if not isinstance(value, Mapping):
        raise ValueError('Each step is an object in braces, with the key "step"')
    try:
        return parse_step(value)
    except UserError as error:
        raise ValueError(str(error)) from error


# For a field that holds any kind of step.
AnyStep = Annotated[Step, PlainValidator(_as_step), PlainSerializer(step_form)]


def replay(table: StepTable, steps: Sequence[Step], job: Job) -> tuple[StepTable, tuple[Notice | None, ...]]:
    """The table after the steps, and each step's notice: a problem if it was passed over, a caution for a remark."""
    outcomes: list[Notice | None] = []
    for done, step in enumerate(steps):
        job.progress("Preparing the data", done, len(steps))
        try:
            table = step.apply(table)
        except UserError as error:
            outcomes.append(error.notice)
        else:
            outcomes.append(table.outcome)
            table = replace(table, note="", remark="", quoting="")
    return table, tuple(outcomes)


def passed_over(outcome: Notice | None) -> bool:
    return outcome is not None and outcome.level == "problem"
