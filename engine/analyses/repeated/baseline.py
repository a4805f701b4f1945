"""Visits before treatment: which they are, and the count that the later visits are adjusted for."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from engine.analyses.repeated.spec import RepeatedSpec
from engine.analyses.repeated.visit_order import as_visits, first_visits, is_after_start, says_baseline
from engine.arrays import Flags, Floats, Integers, totals_by
from engine.data.dataset import Column, Dataset, Kind, number_text, unused_name
from engine.messages import ChangeSpec, UserError
from engine.modelling.limits import MOST_GROUPS
from engine.modelling.rows import count_values, weight_values
from engine.report.formats import listed

# A numeric time with more values than this is a trend.
MOST_NUMBERED_VISITS = 12
MOST_VISITS = 30
# With fewer subjects than this who lack a baseline, a term of their own would only fit their noise.
FEWEST_FOR_INDICATOR = 5
# In standard errors: the groups clearly differ at a visit, or their ratio has grown since.
CLEARLY_DIFFER, HAS_GROWN = 2.58, 1.64


@dataclass(frozen=True)
class BaselineGuess:
    """`visits` may have come before treatment. Unless the analyst says, they are `taken` to have, or not."""

    visits: tuple[str, ...] = ()
    taken: bool = False
    in_doubt: bool = False
    starts_level: bool = False


@dataclass(frozen=True, eq=False)
class Baseline:
    """`counts` gives each row its subject's count at `visits`, if there is one. `terms` are what the models get.

    `lacking` subjects have later visits and no baseline, and `only` subjects have nothing else.
    """

    visits: tuple[str, ...]
    counts: Column
    terms: tuple[Column, ...]
    lacking: int
    only: int


class _SeenRows(NamedTuple):
    """Those with a subject, a time and a count. Events and exposures are times the frequency weights."""

    positions: Integers
    subjects: Integers
    events: Floats
    exposures: Floats


def _subject_numbers(dataset: Dataset, spec: RepeatedSpec) -> Integers:
    return np.unique(dataset.usable(spec.subject or "").values, return_inverse=True)[1]


def _counted_rows(dataset: Dataset, spec: RepeatedSpec) -> _SeenRows:
    counts, weights = count_values(dataset, spec.outcome or ""), weight_values(dataset, spec.weights)
    size = spec.exposure or spec.out_of
    exposures = weights * (dataset.numbers(size) if isinstance(size, str) else 1)
    known = ~(np.isnan(counts) | dataset[spec.subject or ""].missing | dataset.usable(spec.time or "").missing)
    rows = np.flatnonzero(known & (exposures > 0) & np.isfinite(exposures))
    return _SeenRows(rows, _subject_numbers(dataset, spec)[rows], (weights * counts)[rows], exposures[rows])


def baseline_visits(dataset: Dataset, spec: RepeatedSpec) -> tuple[str, ...]:
    """Without groups there is no effect to dilute, and the change from the first visit is itself the question."""
    if not (spec.time and spec.group and spec.outcome and spec.subject):
        return ()
    if spec.baseline_visits is None:
        reading = read_baseline(dataset, spec)
        return reading.visits if reading.taken else ()
    time, undo = dataset.usable(spec.time), ChangeSpec("Use every visit", {"baseline_visits": []})
    for visit in spec.baseline_visits:
        if not time.holds([visit]).any():
            text = f'"{visit}" is given as a visit before treatment, but "{time.title}" has no such value.'
            raise UserError("unknown_level", f"{text} Choose another, or check for filters.", undo)
    if spec.baseline_visits and (time.holds(spec.baseline_visits) | time.missing).all():
        text = f"With {listed(spec.baseline_visits)} before treatment, no visit is left to compare the groups at."
        raise UserError("no_later_visit", f"{text} Choose fewer, or check for filters.", undo)
    return spec.baseline_visits


def read_baseline(dataset: Dataset, spec: RepeatedSpec) -> BaselineGuess:
    """By the names first. Where they leave doubt, by whether the groups start alike and then draw apart."""
    time, rows = dataset.usable(spec.time or ""), _counted_rows(dataset, spec)
    groups = np.where(dataset.usable(spec.group or "").missing, np.nan, dataset[spec.group or ""].values)
    if len(np.unique(groups)) > MOST_GROUPS + 1:
        return BaselineGuess()
    readings, is_parallel = [], len(rows.positions) > 0 and _keep_their_group(rows, groups[rows.positions])
    for visits in _candidates(time, spec, rows):
        before = time.holds(visits)[rows.positions]
        differ, grows, steady = _evidence(rows, groups[rows.positions], before)
        # In a crossover, the first period is treated like any other.
        grows = grows and is_parallel
        if all(map(says_baseline, visits)):
            return BaselineGuess(visits, True, differ and not spec.randomised)
        if _is_zero(visits[-1]):
            if spec.randomised and is_parallel:
                return BaselineGuess(visits, not (differ or steady), differ or steady)
            return BaselineGuess(visits, grows, grows, grows)
        readings.append(BaselineGuess(visits, False, grows and not is_after_start(visits[0]), grows))
    return max(readings, key=lambda reading: reading.in_doubt, default=BaselineGuess())


def _is_zero(visit: str) -> bool:
    return {character for character in visit if character.isdigit()} == {"0"}


def _candidates(time: Column, spec: RepeatedSpec, rows: _SeenRows) -> list[tuple[str, ...]]:
    values = time.values[rows.positions]
    distinct = np.unique(values)
    if len(distinct) < 2 or (time.kind is not Kind.NUMBER and len(distinct) > MOST_VISITS):
        return []
    if time.kind is Kind.NUMBER and len(distinct) > MOST_NUMBERED_VISITS:
        is_shared = 2 * len(np.unique(rows.subjects[values == distinct[0]])) > len(np.unique(rows.subjects))
        return [(number_text(distinct[0]),)] if is_shared else []
    first = spec.reference.get(time.name) if time.kind is Kind.CATEGORY else None
    return first_visits(as_visits(time.take(rows.positions), first).levels, time.kind is Kind.CATEGORY and not first)


def _keep_their_group(rows: _SeenRows, groups: Floats) -> bool:
    known = ~np.isnan(groups)
    one = np.zeros(rows.subjects.max() + 1)
    one[rows.subjects[known]] = groups[known]
    return bool((one[rows.subjects] == groups)[known].all())


def _evidence(rows: _SeenRows, groups: Floats, before: Flags) -> tuple[bool, bool, bool]:
    """Whether some group differs from the first: clearly at those visits; mainly later; or about as much throughout."""

    def log_rate(among: Flags) -> tuple[float, Floats]:
        """With each subject's pull on it."""
        events, exposure = rows.events[among].sum(), rows.exposures[among].sum()
        residuals = among * (rows.events / events - rows.exposures / exposure)
        return float(np.log(events / exposure)), totals_by(rows.subjects, residuals)

    def log_ratio(level: float, among: Flags) -> tuple[float, Floats]:
        (own, own_pulls), (other, pulls) = (log_rate(among & (groups == which)) for which in (level, levels[0]))
        return own - other, own_pulls - pulls

    levels, differ, grows, steady = np.unique(groups[~np.isnan(groups)]), False, False, False
    # A group without events at some visit gives NaN, which is evidence of nothing.
    with np.errstate(all="ignore"):
        for level in levels[1:]:
            (first, first_pulls), (later, pulls) = log_ratio(level, before), log_ratio(level, ~before)
            is_apart = abs(first) > CLEARLY_DIFFER * np.linalg.norm(first_pulls)
            has_grown = abs(later - first) > HAS_GROWN * np.linalg.norm(pulls - first_pulls) and abs(later) > abs(first)
            differ |= bool(is_apart)
            grows |= bool(has_grown and not (is_apart and first / later > 0.5))
            steady |= bool(abs(later) > 2 * np.linalg.norm(pulls) and first / later > 0.5 and not has_grown)
    return differ, grows, steady


def baseline_of(dataset: Dataset, spec: RepeatedSpec, visits: tuple[str, ...]) -> Baseline:
    """A subject's count is scaled to the usual exposure at baseline, lest a long watch pass for a high rate.

    One that is lacking is filled with the mean on the log scale, and marked (White and Thompson 2005).
    """
    rows, subjects = _counted_rows(dataset, spec), _subject_numbers(dataset, spec)
    before, size = dataset[spec.time or ""].holds(visits)[rows.positions], subjects.max() + 1
    events, exposures, later = (
        totals_by(rows.subjects, by, size) for by in (before * rows.events, before * rows.exposures, 1.0 * ~before)
    )
    has, stays, counts = exposures > 0, later > 0, np.full(size, np.nan)
    if has.any():
        counts[has] = events[has] * (np.median(exposures[has]) / exposures[has])
    outcome = dataset[spec.outcome or ""]
    name = unused_name(f"{outcome.name}_baseline", dataset)
    column, terms = Column(name, Kind.NUMBER, counts[subjects], label=f"{outcome.title} at baseline"), []
    known, lacking = counts[has & stays], int((stays & ~has).sum())
    if len(known) and np.ptp(known) > 0 and not _is_predictor(column, dataset, spec):
        terms.append(replace(column, values=np.nan_to_num(column.values, nan=np.expm1(np.log1p(known).mean()))))
        if lacking >= FEWEST_FOR_INDICATOR:
            marks = 1.0 * ~has[subjects]
            terms.append(Column(unused_name(f"{name}_missing", dataset), Kind.NUMBER, marks, label="No baseline count"))
    as_seen = replace(column, name=unused_name(f"{name}_seen", dataset))
    return Baseline(visits, as_seen, tuple(terms), lacking, int((has & ~stays).sum()))


def _is_predictor(counts: Column, dataset: Dataset, spec: RepeatedSpec) -> bool:
    """Whether the analyst has entered these very counts as log(x + 1) already."""
    logged = (name for name in spec.predictor_columns(dataset) if spec.forms.get(name) == "log1p")
    known = ~counts.missing
    return any(np.allclose(dataset[name].values[known], counts.values[known]) for name in logged)
