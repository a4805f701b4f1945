"""Every preparation step, told for a report: with the rows that it removed, and with no single person's values."""

from collections.abc import Iterable, Iterator

from pydantic import ValidationError

from engine.data.reading.options import ReadOptions
from engine.data.steps.base import Step, StepTable, quoted
from engine.data.steps.cells import holding
from engine.data.steps.collapse import Collapse
from engine.data.steps.columns import DeclareMissing, OrderLevels, RenameLevels
from engine.data.steps.other_tables import CountEvents, OtherTableStep
from engine.data.steps.registry import replay
from engine.data.steps.rows import Condition, CorrectCell, FilterRows
from engine.jobs import Job
from engine.messages import Notice
from engine.project.project import Project, Source
from engine.report.formats import counted
from engine.report.tree import Node, Text

# A value that fewer rows than this hold may point to a person.
FEWEST_HOLDERS = 5
_WITHHELD = "(value withheld)"


def history(project: Project, job: Job) -> list[Node]:
    if project.source is None:
        return []
    table = project.table_as_read
    told: list[Node] = []
    for number, step in enumerate(project.steps, 1):
        before = table
        table, (outcome,) = replay(before, [step], job.quiet())
        whose = " (this analysis only)" if project.shared is not None and number > project.shared else ""
        text = f"Step {number}{whose}. {_sentence(step, before)}{_effect(step, before, table)}."
        if outcome is None or outcome.level == "info":
            told.append(Text(f"{text} {outcome.text}" if outcome else text, "bullet"))
        elif outcome.level == "problem":
            told.append(Notice("step_not_applied", f"{text} It could not be applied.", "problem"))
        elif isinstance(step, Collapse | OtherTableStep):
            told.append(outcome.prefixed(f"{text} "))
        else:
            told.append(Notice("step_remark", f"{text} It may not have done what was meant: see Data.", "caution"))
    chosen = _chosen_on_import(project.source)
    read = " ".join([*chosen, f"The data as read had {counted(len(project.source.dataset), 'row')}."])
    imported = (*project.source.notices, *project.notices_of_others)
    if not told:
        return [*imported, Text(f"{read} After import, no row was excluded and no value was edited in Countwise.")]
    return [*imported, Text(f"{read} The steps below, in order, left {counted(len(table.data), 'row')}."), *told]


def _chosen_on_import(source: Source) -> Iterator[str]:
    """The analyst's choices that removed data. The values are gone, so may have been rare, and are not quoted."""
    try:
        options = ReadOptions.model_validate(source.options or {})
    except ValidationError:
        yield "The choices made on import are not known."
        return
    if options.skip_last:
        yield f"On import, the analyst left {counted(options.skip_last, 'row')} off the end."
    if options.missing:
        yield f"On import, the analyst set {counted(len(options.missing), 'mark')} to mean missing in any column."
    for name, choices in options.columns.items():
        if choices.missing:
            values = counted(len(choices.missing), "value")
            yield f'On import, the analyst chose to treat {values} of "{name}" as missing, in every row concerned.'


def _effect(step: Step, before: StepTable, after: StepTable) -> str:
    if isinstance(step, Collapse) and after is not before:
        return f" ({counted(len(before.data), 'row')} became {len(after.data):,})"
    change = len(after.data) - len(before.data)
    return f" ({counted(abs(change), 'row')} {'added' if change > 0 else 'removed'})" if change else ""


def _sentence(step: Step, table: StepTable) -> str:
    match step:
        case CorrectCell():
            return f'Correct "{step.column}" in {step.place}' + ("" if step.value else ", making it missing")
        case FilterRows():
            return discreet_filter(step, table).sentence
        case CountEvents() if step.key in table.others:
            events = StepTable(table.others[step.key])
            return step.model_copy(update={"where": [_discreet(rule, events) for rule in step.where]}).sentence
        case Collapse():
            totals = [
                total.model_copy(update={"value": _WITHHELD})
                if total.of and total.value and not _common(table, total.of, [total.value])
                else total
                for total in step.columns
            ]
            return step.model_copy(update={"columns": totals}).sentence
        case DeclareMissing():
            common = _common(table, step.column, step.values)
            rare = len(step.values) - len(common)
            values = [*([quoted(common)] if common else []), *([counted(rare, "rare value")] if rare else [])]
            return f'Treat {" and ".join(values)} in "{step.column}" as missing'
        case RenameLevels() if len(_common(table, step.column, step.names)) < len(step.names):
            return f'In "{step.column}", rename or merge {counted(len(step.names), "level")}'
        case OrderLevels() if len(_common(table, step.column, step.levels)) < len(step.levels):
            return f'Change the order of the levels of "{step.column}"'
    return step.sentence


def discreet_filter(step: FilterRows, table: StepTable) -> FilterRows:
    return step.model_copy(update={"conditions": [_discreet(condition, table) for condition in step.conditions]})


def _discreet(condition: Condition, table: StepTable) -> Condition:
    """A limit is the analyst's rule, but a value to match comes from a cell."""
    is_match = condition.test in ("is", "is_not")
    if is_match and not _common(table, condition.column, [condition.value]):
        return condition.model_copy(update={"value": _WITHHELD})
    return condition


def _common(table: StepTable, name: str, values: Iterable[str]) -> list[str]:
    """Those that many rows hold. In a column of identifiers, with its many values, none counts as common."""
    if name not in table.data:
        return []
    column = table.data[name]
    fewest = max(FEWEST_HOLDERS, len(table.data) // 20) if len(column.levels) > 20 else FEWEST_HOLDERS
    return [value for value in values if holding(column, [value]).sum() >= fewest]
