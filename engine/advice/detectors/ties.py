"""Rows that belong together: the same person again, or members of one clinic, nest or plot."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from engine.advice import names
from engine.advice.column_profile import profile
from engine.advice.inspection import Inspection
from engine.advice.likeness import Partition, likeness, widening
from engine.advice.question import Question, Reply
from engine.advice.quick_fit import MATTERING_WIDTH, QuickFit
from engine.advice.row_meaning import for_members
from engine.arrays import Floats, totals_by
from engine.data.dataset import Column, Kind, unused_name
from engine.report.formats import counted

NO_TIE = "no column ties the rows"
_MOST_CANDIDATES = 40
_FEWEST_SETS, _FEWEST_UNNAMED_SETS = 4, 10
# More rows than this are more likely the members of a place than one person's visits.
_MOST_VISITS = 12
_SWEEPS = 4
_TOO_NARROW = "which the analysis does not allow for. The intervals are too narrow and the p-values too small"


@dataclass(frozen=True, eq=False)
class _Units:
    """What the analysis takes to be independent: its rows or, if it ties them already, its `subjects`."""

    residuals: Floats
    fit: QuickFit
    subjects: Partition | None = None

    @classmethod
    def of(cls, table: Inspection, fit: QuickFit) -> "_Units":
        if (subject := table.role("subject")) is None:
            return cls(fit.residuals, fit)
        subjects = table.partition(subject)
        return cls(totals_by(subjects.codes, fit.residuals) / subjects.sizes, fit, subjects)

    def pulls(self) -> list[Floats]:
        return [totals_by(self.subjects.codes, pull) if self.subjects else pull for pull in self.fit.pulls]

    def pick(self, values: np.ndarray) -> np.ndarray:
        return values[self.subjects.members] if self.subjects else values


@dataclass(frozen=True)
class _Tie:
    column: Column
    sets: int
    widening: float
    whole_groups: bool = False
    alike: bool = True
    restarts: bool = False


def could_name_units(column: Column) -> bool:
    return column.kind is not Kind.DATE and profile(column).whole and not column.strays


def is_named_unit(column: Column, sets: Partition) -> bool:
    """A column called "hospital" may also count stays, and one called "school" years."""
    amount = column.kind is Kind.NUMBER and (sets.is_shaped or (profile(column).lowest == 0 and not sets.is_even))
    return names.is_id(column) or (names.is_unit(column) and not amount)


def shared_values(table: Inspection) -> Iterator[Question]:
    if table.fit is None or table.role("weights") or (table.spec.survey and table.spec.survey.clusters):
        return
    units = _Units.of(table, table.fit)
    candidates = sorted(filter(could_name_units, table.spare), key=lambda column: not names.is_unit(column))
    ties = filter(None, (_tie(table, units, column) for column in candidates[:_MOST_CANDIDATES]))
    # Of columns that divide the rows in the same way, one is asked about.
    distinct: dict[tuple[int, float], _Tie] = {}
    for tie in ties:
        distinct.setdefault((tie.sets, round(tie.widening, 6)), tie)
    ranked = sorted(distinct.values(), key=lambda tie: (not _is_named_and_matters(tie), -tie.widening))
    asked = [*ranked[:1], *filter(_is_named_and_matters, ranked[1:2])]
    yield from (_question(table, tie) for tie in asked)


def _is_named_and_matters(tie: _Tie) -> bool:
    return tie.widening >= MATTERING_WIDTH and names.is_unit(tie.column)


def _tie(table: Inspection, units: _Units, column: Column) -> _Tie | None:
    values, group = table.values(column), table.role("group")
    if column.missing[table.rows].mean() > 0.02 or (units.subjects and not units.subjects.fixes(values)):
        return None
    sets = Partition.by(units.pick(values)) if units.subjects else table.partition(column)
    if not _FEWEST_SETS <= len(sets) < len(sets.codes):
        return None
    named, groups = is_named_unit(column, sets), table.partition(group) if group else None
    # With few repeats, rows could stay in their groups by chance.
    whole_groups = groups is not None and len(sets.codes) - len(sets) >= 10 and sets.fixes(units.pick(groups.codes))
    if not (named or whole_groups or len(sets) >= _FEWEST_UNNAMED_SETS) or (units.subjects and not whole_groups):
        return None
    numbering = not whole_groups and (named or sets.is_even)
    if groups and numbering and (restarted := _restarted(column, units, sets, groups)):
        return restarted
    found = likeness(units.residuals, sets, len(groups) if groups and whole_groups else 1)
    if found.p > (0.2 if named and whole_groups else 0.05 if named or whole_groups else 1e-4):
        return _Tie(column, len(sets), 1, alike=False) if names.is_id(column) else None
    if not named and not _looks_like_labels(table, units, column, sets, whole_groups):
        return None
    factor = widening(units.pulls(), sets, found.correlation)
    # Until something is compared, only a named unit or a person's own rows are worth stopping for.
    if not table.modelled and not (named or sets.sizes.mean() <= _MOST_VISITS):
        factor = 1
    matters = factor >= MATTERING_WIDTH or names.is_id(column)
    return _Tie(column, len(sets), factor, whole_groups) if matters else None


def _looks_like_labels(table: Inspection, units: _Units, column: Column, sets: Partition, whole_groups: bool) -> bool:
    """Rows are also alike if they share an amount that bears on the count, or something worked out from the count."""
    if not units.subjects and sets.fixes(table.values(table.outcome)) and not table.binary:
        return False
    if column.kind is Kind.CATEGORY or (sets.is_in_runs and len(sets) >= _FEWEST_UNNAMED_SETS):
        return True
    if len(sets) < _FEWEST_UNNAMED_SETS:
        return whole_groups and sets.is_even
    if sets.sizes.max() > len(sets.codes) / 2:
        # Another count, which is mostly 0.
        return False
    rough = likeness(units.residuals, sets, degree=3)
    return rough.share > 0.5 and rough.p < (0.05 if whole_groups else 1e-4)


def _restarted(column: Column, units: _Units, sets: Partition, groups: Partition) -> _Tie | None:
    cells = sets.crossed(groups)
    if len(cells) < 1.5 * len(sets) or not _unlike_across(units.residuals, sets, cells, groups):
        return None
    correlation = likeness(units.residuals, cells, len(groups)).correlation
    return _Tie(column, len(cells), widening(units.pulls(), cells, correlation), restarts=True)


def _unlike_across(residuals: Floats, sets: Partition, cells: Partition, groups: Partition) -> bool:
    """Rows with the same number are alike within a group, and not across groups."""
    # Where the groups are spread unevenly over the sets, taking out the sets' means brings back a group difference.
    apart = residuals
    for by in (sets, groups) * _SWEEPS:
        apart = apart - (totals_by(by.codes, apart) / by.sizes)[by.codes]
    within = likeness(apart, cells, len(sets) + len(groups) - 1)
    across = likeness(totals_by(cells.codes, residuals) / cells.sizes, Partition.by(sets.codes[cells.members]))
    return len(sets) >= _FEWEST_SETS and within.p < 1e-4 and within.correlation > 0.1 and across.p > 0.02


def _question(table: Inspection, tie: _Tie) -> Question:
    column, group = tie.column, table.role("group")
    evidence = f"It has {counted(tie.sets, 'value')} in {counted(len(table.rows), 'row')}"
    if tie.restarts and group:
        evidence = f'Its numbering seems to start again in each "{group.title}"'
    evidence += ", and rows that share one have similar counts." if tie.alike else "."
    if tie.whole_groups and group:
        evidence += f' They also share their "{group.title}".'
    apart = Reply(
        "No, each row stands alone",
        topic=f"{column.name} repeats",
        methods=f"Observations with the same {column.title} were treated as independent.",
    )
    together = [_together(table, column)]
    if tie.restarts and group and table.takes("subject"):
        together = [_joined_to(table, column, group), _together(table, column, "Yes, across the groups too")]
    elif tie.alike and tie.sets < _FEWEST_UNNAMED_SETS and _can_adjust_for(table, column, group):
        # A handful of regions, each with every group, would leave the answer almost no degrees of freedom.
        adjust = Reply("Adjust for it", {"predictors": [*table.key("predictors"), column.name]})
        together = [adjust, *together] if group else [*together, adjust]
    return Question(
        "id_repeats",
        "row",
        f'Do rows with the same "{column.title}" belong together?',
        f"{evidence} Rows from one person, place or batch are not separate evidence.",
        (*together, apart),
        tie.widening >= MATTERING_WIDTH,
    )


def _can_adjust_for(table: Inspection, column: Column, group: Column | None) -> bool:
    sets, groups = table.partition(column), table.partition(group) if group else None
    is_crossed = groups is None or len(sets.crossed(groups)) == len(sets) * len(groups)
    return is_crossed and column.kind is Kind.CATEGORY and table.takes("predictors") and not names.is_id(column)


def _together(table: Inspection, column: Column, label: str = "Yes, they belong together") -> Reply:
    if table.spec.survey:
        return Reply(label, table.spec.survey.changed(clusters=column.name))
    if table.takes("clusters") and table.key("subject"):
        return Reply(label, {"clusters": [*table.key("clusters"), column.name]})
    if table.takes("subject"):
        shared = {"shared_visits": True} if table.key("time") and table.key("subject") else {}
        return Reply(label, {"subject": column.name, **_row(table, column), **shared})
    caveat = f"Observations with the same {column.title} belong together, {_TOO_NARROW}."
    return Reply(label, topic=f"{column.name} ties the rows", caveat=caveat)


def _row(table: Inspection, subject: Column) -> dict[str, str]:
    """The totals of one area in several years are still totals."""
    return {} if table.spec.row == "total" else {"row": "member", **for_members(table.spec, subject)}


def _joined_to(table: Inspection, column: Column, parent: Column, label: str = "Yes, within a group") -> Reply:
    name = unused_name(f"{column.name} in {parent.name}", table.dataset)
    step = {"step": "combine", "name": name, "first": parent.name, "second": column.name}
    survey = table.spec.survey
    return Reply(label, survey.changed(clusters=name) if survey else {"subject": name, **_row(table, column)}, step)


def restarting_ids(table: Inspection) -> Iterator[Question]:
    """Person 1 of one group taken for person 1 of another. A crossover, or a site with both arms, is left alone."""
    subject = table.role("subject")
    if table.fit is None or subject is None:
        return
    sets, time, group = table.partition(subject), table.role("time"), table.role("group")
    visits = sets.crossed(table.partition(time)) if time and not table.key("shared_visits") else None
    twice = visits is not None and len(visits) < 0.75 * len(table.rows)
    places = [column for column in (*table.predictors, *table.spare) if names.PLACE.is_all_of(column)]
    others = [column for column in table.spare if profile(column).levels][:_MOST_CANDIDATES] if twice else []
    for parent in dict.fromkeys([*filter(None, [group]), *table.clusters, *places * names.is_id(subject), *others]):
        parents = table.partition(parent)
        cells = sets.crossed(parents)
        if len(cells) < 1.5 * len(sets) or len(parents) > len(sets):
            continue
        if visits and twice and len(visits.crossed(parents)) == len(table.rows) and len(cells) < len(table.rows):
            sign = "each has one row for each visit"
        elif len(cells) < len(table.rows) and (trait := _trait_of(table, sets, cells, parents)):
            sign = f'each has a "{trait.title}" of its own'
        elif _unlike_across(table.fit.residuals, sets, cells, parents) and not _keeps_a_trait(table, sets):
            sign = "their counts are no more alike than any others"
        else:
            continue
        yield Question(
            "id_restarts",
            "row",
            f'Does the numbering of "{subject.title}" start again in each "{parent.title}"?',
            f'The same values occur under more than one "{parent.title}", and {sign}.',
            (
                _joined_to(table, subject, parent, "Yes, those are different ones"),
                Reply("No, they are the same ones", topic=f"{subject.name} restarts in {parent.name}"),
            ),
        )
        return


def _trait_of(table: Inspection, sets: Partition, cells: Partition, parents: Partition) -> Column | None:
    """Something like age: fixed for a number within a group, but not across groups."""
    for column in (*table.predictors, *table.spare)[:_MOST_CANDIDATES]:
        values = table.values(column)
        if cells.fixes(values) and not sets.fixes(values) and len(table.partition(column)) > 2 * len(parents):
            return column
    return None


def _keeps_a_trait(table: Inspection, sets: Partition) -> bool:
    """A stream that is mined for every species is one stream. With few sets, the number may just stand for the arm."""
    traits = (column for column in table.modelled if 1 < len(table.partition(column)) < len(sets) / 4)
    return any(sets.fixes(table.values(column)) for column in traits)


def untied_members(table: Inspection) -> Iterator[Question]:
    """The analyst has said that rows belong together, but not which."""
    if table.spec.row != "member" or table.role("subject"):
        return
    candidates = [column for column in table.spare if could_name_units(column) and names.is_unit(column)]
    repeating = [column for column in candidates if len(table.partition(column)) < len(table.rows)]
    offered = repeating[:3] if table.takes("subject") else []
    nothing = Reply(
        "No column does" if table.takes("subject") else "Go on all the same",
        topic=NO_TIE,
        caveat=f"Several observations come from the same person or place, {_TOO_NARROW}.{_from_neighbours(table)}",
    )
    yield Question(
        "rows_untied",
        "row",
        "Which column ties the rows together?" if table.takes("subject") else "Go on as if each row stood alone?",
        "You said that several rows come from one person or place. "
        + ("Choose the column that says which, under The table." if table.takes("subject") else _CANNOT_TIE),
        (
            *(Reply(f'"{column.title}"', {"subject": column.name, **_row(table, column)}) for column in offered),
            nothing,
            Reply("Each row stands alone", {"row": "person"}),
        ),
    )


_CANNOT_TIE = "This kind of analysis cannot allow for that."


def _from_neighbours(table: Inspection) -> str:
    """Neighbouring rows that agree in every predictor stand in for the missing ID."""
    if table.fit is None or len(table.modelled) < 3:
        return ""
    changes = np.logical_or.reduce([np.diff(table.values(column)) != 0 for column in table.modelled])
    runs = Partition.by(np.append(0, np.cumsum(changes)))
    factor = widening(table.fit.pulls, runs, likeness(table.fit.residuals, runs).correlation)
    if factor < MATTERING_WIDTH or runs.sizes.mean() > _MOST_VISITS:
        return ""
    return f" Judged by neighbouring records that agree in every predictor, some should be {factor:.1f} times as wide."
