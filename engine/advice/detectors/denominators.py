"""What the count grows in proportion to: time, a population, an area or effort."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import reduce
from itertools import permutations
from typing import Any

import numpy as np

from engine.advice import names
from engine.advice.column_profile import profile
from engine.advice.detectors.ceilings import could_bound, may_have_ceiling, out_of_reply
from engine.advice.inspection import Inspection
from engine.advice.likeness import Partition
from engine.advice.question import Question, Reply
from engine.advice.quick_fit import MATTERING_SHIFT, QuickFit
from engine.arrays import Floats, all_whole, totals_by
from engine.data.dataset import Column, Kind, unused_name
from engine.data.steps.derived import UndoLog
from engine.report.formats import listed

_MOST_CANDIDATES, _MOST_REFITS, _MOST_DATES = 60, 4, 4
_LARGEST_LOGARITHM = 25
_MOST_CELLS = 1_000
# A larger table gets much the same answer either way.
_MOST_CELLS_HELD = 30
_WHAT = "the time, population, area or effort"


@dataclass(frozen=True, eq=False)
class _Candidate:
    """A column, or one that `step` would make. `hint` is 2 if its name says denominator, and 1 if it says a span.

    One that `sizes_strata` has a value for each cell of a grid, not all of whose columns are in the model yet.
    """

    name: str
    called: str
    values: Floats
    hint: int
    step: Mapping[str, Any] | None = None
    sizes_strata: bool = False


def unused_exposure(table: Inspection) -> Iterator[Question]:
    fit = table.fit
    if fit is None or table.binary or table.key("exposure") or table.key("out_of") or not table.takes("exposure"):
        return
    screened = []
    for candidate in _candidates(table, fit):
        table.job.check()
        slope, error = fit.slope_of(_logs(candidate.values[fit.rows]))
        if candidate.hint or slope > 2 * error:
            # Of "pop" and "pop1517", the plainer name is likelier the whole.
            screened.append(((0, len(candidate.name)) if candidate.hint == 2 else (1, -slope / error), candidate))
    best = sorted(screened, key=lambda entry: entry[0])[:_MOST_REFITS]
    questions = filter(None, (_about_candidate(table, fit, candidate) for _, candidate in best))
    yield from sorted(questions, key=lambda question: not question.holds)[:1]


def _logs(values: Floats) -> Floats:
    """Rows that lack a value are given the usual one."""
    known = values > 0
    logs = np.log(values, where=known, out=np.zeros(len(values)))
    return np.where(known, logs - (logs[known].mean() if known.any() else 0), 0)


def _candidates(table: Inspection, fit: QuickFit) -> Iterator[_Candidate]:
    def is_possible(values: Floats) -> bool:
        some = values[fit.rows]
        known, events = (some >= 0).mean() >= 0.9 and (some > 0).mean() >= 0.7, fit.outcome[fit.rows] > 0
        # A rate that was worked out from the count is 0 just where the count is.
        derived = (~events).sum() >= 5 and not (some[~events] > 0).any()
        return bool(known and not derived and not (some[events] <= 0).any())

    numbers = [c for c in table.spare if c.kind is Kind.NUMBER and profile(c).lowest >= 0 and profile(c).highest < 1e15]
    for column in sorted(numbers, key=lambda column: -_hint(column))[:_MOST_CANDIDATES]:
        facts, hint = profile(column), _hint(column)
        numbered = facts.whole and facts.highest - facts.lowest + 1 == facts.present
        is_other = names.is_unit(column) or (not hint and (numbered or names.EARLIER.names(column)))
        if not is_other and is_possible(values := table.values(column)):
            grid = _grid(table, column) if _is_like_populations(values, fit) else []
            grid *= all(len(table.partition(side)) < len(values) for side in grid)
            sizes_strata = len(grid) > len(table.modelled)
            yield _Candidate(column.name, f'"{column.title}"', values, 2 if grid else hint, None, sizes_strata)
    dates = [column for column in table.spare if column.kind is Kind.DATE][:_MOST_DATES]
    for first, second in permutations(dates, 2):
        if is_possible(days := np.floor(table.values(second)) - np.floor(table.values(first))):
            name = unused_name(f"days from {first.name} to {second.name}", table.dataset)
            step = {"step": "days_between", "name": name, "first": first.name, "second": second.name}
            yield _Candidate(name, f'the time from "{first.title}" to "{second.title}"', days, 0, step)


def _is_like_populations(values: Floats, fit: QuickFit) -> bool:
    """Large and very unequal, and never below the count."""
    return bool((values >= fit.outcome).all() and np.median(values) >= 100 and _logs(values).std() > 0.6)


def _grid(table: Inspection, sizes: Column) -> list[Column]:
    """The columns whose combinations have one row each, if there are such: the model's, and perhaps more strata."""
    rows, columns = len(table.rows), list(table.modelled)
    if not columns or rows > _MOST_CELLS:
        return []
    cells = reduce(Partition.crossed, map(table.partition, columns))
    # Only so small a table is taken for one of rates on the strength of columns that were not chosen.
    for column in table.spare[:_MOST_CANDIDATES] if rows <= _MOST_CELLS_HELD else ():
        strata = table.partition(column)
        finer = cells.crossed(strata)
        if column is not sizes and 1 < len(strata) < rows and len(finer) == len(cells) * len(strata):
            cells, columns = finer, [*columns, column]
    return columns if len(cells) == rows else []


def _hint(column: Column) -> int:
    if names.LOGARITHM.names(column):
        return 0
    # A handful of values under a name such as "weeks" is more likely the number of a visit.
    return 2 if names.DENOMINATOR.names(column) else int(names.SPAN.is_all_of(column) and not _is_visit(column))


def _is_visit(column: Column) -> bool:
    return 0 < len(profile(column).levels) <= 4


def is_proportional(slope: float, error: float) -> bool:
    """For the coefficient of a logarithm: clearly above 0, and about 1."""
    return slope > 3.3 * error and abs(slope - 1) <= min(max(2.5 * error, 0.2), 0.5)


def _about_candidate(table: Inspection, fit: QuickFit, candidate: _Candidate) -> Question | None:
    logs, fit = _logs(candidate.values), replace(fit, weights=fit.weights * (candidate.values > 0))
    slope, error = fit.fitted_slope(logs)
    proportional, spread = is_proportional(slope, error), _spread_by_target(fit, logs)
    # Groups that were not randomised differ a little in most things.
    uneven = spread > (0 if candidate.hint else 0.09)
    if candidate.sizes_strata:
        # The slope shows nothing yet: the old are few, and have most of the deaths.
        plausible = believed = True
    elif candidate.hint:
        plausible = slope + 2.5 * error >= 0.7 if candidate.hint == 2 else slope > 2 * error and 0.5 < slope < 1.6
        believed = plausible and (uneven or slope > 2 * error or logs.std() > 0.6)
    else:
        # Age, weight or an earlier count may rise with the count too, but seldom span a factor of ten.
        wide = logs.std() > 0.6 and slope > 6 * error
        plausible = believed = proportional and (uneven or wide) and not _is_another_count(fit, candidate, uneven)
    if not plausible:
        return None
    rated = replace(fit, offset=logs)
    matters = fit.differs_from(rated) if proportional else fit.shift_to(rated) >= MATTERING_SHIFT
    facts = ["The count grows in proportion to it." if proportional else "It is not the same in every row."]
    if uneven and (group := table.role("group")):
        facts.append(f'It differs between the groups of "{group.title}".')
    is_reached = (fit.outcome == candidate.values)[fit.outcome > 0].any()
    bounds = (
        is_reached and not candidate.step and may_have_ceiling(table) and could_bound(candidate.values, fit.outcome)
    )
    bounded = [out_of_reply("It is the most that the count could be", candidate.name)] if bounds else []
    return Question(
        "looks_like_exposure",
        "exposure",
        f"Is {candidate.called} {_WHAT} behind each count?",
        " ".join([*facts, "If so, counts can be compared only as rates."]),
        (
            Reply("Yes, compare rates", {"exposure": candidate.name}, candidate.step),
            *bounded,
            Reply("No, compare counts", topic=f"{candidate.name} as exposure"),
        ),
        believed and matters and bool(table.modelled),
    )


def _is_another_count(fit: QuickFit, candidate: _Candidate, uneven: bool) -> bool:
    """Such as the same count at baseline, a person's total of it, or the outcome in another form."""
    if (
        fit.clusters is not None
        and (totals_by(fit.clusters, fit.outcome)[fit.clusters] == candidate.values).mean() > 0.5
    ):
        return True
    values, outcome = candidate.values[fit.rows], fit.outcome[fit.rows]
    known = values > 0
    if np.ptp(outcome[known]) == 0 or np.corrcoef(values[known], outcome[known])[0, 1] > 0.9999:
        return True
    return not uneven and all_whole(values[known]) and 0.2 < values[known].mean() / outcome.mean() < 5


def _spread_by_target(fit: QuickFit, logs: Floats) -> float:
    """The standard deviation of the part that goes with what is compared; 0 if chance could explain it."""
    values, spread = logs[fit.rows] - logs[fit.rows].mean(), 0.0
    for term in (term for term in fit.terms if term.name in fit.targets):
        own = term.values[fit.rows]
        if term.levels:
            explained = (totals_by(own, values) ** 2 / np.maximum(np.bincount(own), 1)).sum()
        else:
            explained = (own @ values) ** 2 / (own @ own or 1)
        if len(values) * explained > (values @ values) * (term.width + 7 * np.sqrt(2 * term.width)):
            spread = max(spread, float(np.sqrt(explained / len(values))))
    return spread


def logged_exposure(table: Inspection) -> Iterator[Question]:
    """An exposure's logarithm is the offset, so one that is a logarithm already would be logged twice."""
    column = table.role("exposure")
    if column is None or column.kind is not Kind.NUMBER or column.strays:
        return
    # What a reply has transformed back still has "log" in its name.
    if any(isinstance(step, UndoLog) and step.name == column.name for step in table.spec.steps):
        return
    facts, named = profile(column), names.LOGARITHM.names(column)
    if facts.whole or max(facts.highest, -facts.lowest) > _LARGEST_LOGARITHM:
        return
    evidence = "Its name says so." if named else ""
    if facts.negatives > 3 and not 0 < len(facts.levels) <= 4:
        evidence = "It has negative values, which a time, population or area cannot have."
    elif table.fit is not None:
        plain, values = replace(table.fit, offset=np.zeros(len(table.rows))), table.values(column)
        (power, error), (slope, slope_error) = plain.fitted_slope(_logs(values)), plain.fitted_slope(values)
        steep = power > max(1.8, 1 + 3.3 * error)
        if steep and any(abs(slope / scale - 1) <= max(3 * slope_error / scale, 0.3) for scale in (1, np.log(10))):
            evidence = "The count grows far faster than in proportion to it, as it would with a logarithm."
    if evidence:
        yield Question(
            "logged_exposure",
            "exposure",
            f'Is "{column.title}" a logarithm?',
            f"{evidence} Countwise needs {_WHAT} itself.",
            (
                _unlogged(table, column, "Yes, a natural logarithm", "e"),
                _unlogged(table, column, "Yes, to base 10", "10"),
                Reply("No, use it as it is", topic=f"{column.name} as a logarithm"),
            ),
        )


def _unlogged(table: Inspection, column: Column, label: str, base: str) -> Reply:
    name = unused_name(f"{column.name} unlogged", table.dataset)
    return Reply(label, {"exposure": name}, {"step": "undo_log", "name": name, "column": column.name, "base": base})


def unsaid_totals(table: Inspection) -> Iterator[Question]:
    """One row for each combination, with a large denominator. Taken as people, a few such rows show next to nothing."""
    exposure = table.role("exposure")
    is_ordinary = table.spec.kind == "counts" and not any(map(table.key, ("row", "subject", "weights", "out_of")))
    if not is_ordinary or exposure is None or not table.modelled or not 2 <= len(table.rows) <= _MOST_CELLS:
        return
    if exposure.kind is not Kind.NUMBER or table.outcome.kind is not Kind.NUMBER:
        return
    sizes, grid = table.values(exposure), _grid(table, exposure)
    sets = [table.partition(column) for column in grid]
    is_grid = bool(grid) and math.prod(map(len, sets)) <= 1.5 * len(sizes)
    # Ten patients may be numbered 1 to 5 in each arm, and each be followed for about a year.
    if len(grid) > len(table.modelled) and _logs(sizes).std() <= 0.6:
        return
    if not is_grid or np.median(sizes) < 100 or (sizes < table.values(table.outcome)).any():
        return
    if len(sets) == 1 and not table.is_categorical(table.modelled[0]):
        return
    titles = listed([f'"{column.title}"' for column in grid])
    yield Question(
        "looks_like_totals",
        "row",
        "Does each row hold the cases in a whole group of people?",
        f'Each {"combination" if sets[1:] else "value"} of {titles} has one row, and "{exposure.title}" is large.',
        (
            Reply("Yes, it is a table of rates", {"row": "total"}),
            Reply("No, a row is one person or thing", {"row": "person"}),
        ),
        len(sizes) <= _MOST_CELLS_HELD,
    )


def unused_strata(table: Inspection) -> Iterator[Question]:
    """Left out, a table's strata confound the comparison, and their differences pass for noise."""
    exposure = table.role("exposure")
    if table.spec.row != "total" or table.spec.kind != "counts" or not table.role("group") or exposure is None:
        return
    if table.fit is None or not (strata := _grid(table, exposure)[len(table.modelled) :]):
        return
    changes = {"predictors": [*table.key("predictors"), *(column.name for column in strata)]}
    adjusted = replace(table.afresh(), spec=table.spec.changed(changes)).fit
    titles = listed([f'"{column.title}"' for column in strata])
    yield Question(
        "strata_unused",
        "predictors",
        f"Should the comparison allow for {titles}?",
        "The table is divided that way too, and the groups may differ in their mix.",
        (
            Reply("Yes, compare like with like", changes),
            Reply(
                "No, leave it out",
                topic=f"{', '.join(column.name for column in strata)} as strata",
                methods=f"The comparison was not adjusted for {listed([column.title for column in strata])}.",
            ),
        ),
        adjusted is not None and table.fit.differs_from(adjusted),
    )


def total_without_population(table: Inspection) -> Iterator[Question]:
    if table.spec.row == "total" and table.takes("exposure") and not (table.key("exposure") or table.key("out_of")):
        offered = [column for column in table.spare if column.kind is Kind.NUMBER and _hint(column) == 2][:3]
        same = Reply(
            "They are all the same size",
            topic="populations of one size",
            methods="The populations were taken to be of equal size.",
        )
        yield Question(
            "population_needed",
            "row",
            "Which column is the population or person-time?",
            "You said that a row holds the cases in a group of people. Choose the column under The table.",
            (*(Reply(f'"{column.title}"', {"exposure": column.name}) for column in offered), same),
        )
