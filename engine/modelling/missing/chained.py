"""Chained equations: each incomplete column is drawn in turn, given all the others. docs/missing.md has the method."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.arrays import Flags, Floats, Integers, totals_by
from engine.jobs import Job
from engine.modelling.missing.matching import matched, matched_category, matched_count

CYCLES = 8
# A group gets a regression of its own if every group has so many observed rows, and so many for each predictor.
FEWEST_IN_ARM, ROWS_A_PREDICTOR = 25, 4
# So many imputations are drawn together, or fewer if their predictors would take more than so many numbers.
BATCH, BATCH_CELLS = 20, 4_000_000
SKEWED = 1.0


@dataclass(frozen=True, eq=False)
class SourceColumn:
    """A column, with NaN where it is missing. With `levels`, its values are positions in them.

    `form` gives any further predictors that the analysis makes of it, such as a spline's. It `is_line` if the analysis
    takes it as it is.
    """

    values: Floats
    levels: tuple[str, ...] = ()
    form: Callable[[Floats], Floats] | None = None
    is_line: bool = False

    @cached_property
    def gaps(self) -> Flags:
        return np.isnan(self.values)

    @cached_property
    def is_skewed(self) -> bool:
        seen = self.values[~self.gaps]
        centred = seen - seen.mean()
        has_tail = (centred**3).mean() > SKEWED * centred.std() ** 3
        return bool(not self.levels and seen.min() >= 0 and has_tail and len(np.unique(seen)) > 2)

    @cached_property
    def _shift(self) -> float:
        seen = self.values[~self.gaps]
        return 0.0 if seen.min() > 0 else float(np.quantile(seen[seen > 0], 0.1)) if seen.any() else 1.0

    def logged(self, values: Floats) -> Floats:
        return np.log(values + self._shift)

    def plain(self, values: Floats) -> Floats:
        """As predictors, from shape (imputations, rows) to (imputations, predictors, rows)."""
        values = values[:, np.newaxis]
        return (values == np.arange(1, len(self.levels))[:, np.newaxis]).astype(float) if self.levels else values

    def encoded(self, values: Floats) -> Floats:
        parts = [self.plain(values)]
        if self.is_skewed:
            # A long tail in a log-linear model runs away beyond the donors. A power of it, bent near 0, does not.
            logged, middle = self.logged(parts[0]), np.nanmedian(self.values) + self._shift
            parts = [parts[0], logged] if self.is_line else [logged, 1 / (parts[0] + middle)]
        if self.form:
            parts.append(self.form(values.ravel()).reshape(-1, *values.shape).swapaxes(0, 1))
        return np.concatenate(parts, axis=1)


@dataclass(frozen=True, eq=False)
class Problem:
    """What is to be imputed, by column name. The `outcome` is a count unless it has levels.

    `size` is the exposure or the ceiling. `periods` numbers a subject's visits from 0.
    """

    sources: Mapping[str, SourceColumn]
    outcome: str
    size: str | None = None
    group: str | None = None
    interactions: Sequence[tuple[str, ...]] = ()
    clusters: Integers | None = None
    periods: Integers | None = None
    least: float = 0.0
    most: float | Floats = np.inf

    @property
    def rows(self) -> int:
        return len(self.sources[self.outcome].values)

    @cached_property
    def incomplete(self) -> list[str]:
        """The fullest first."""
        sizes = {name: int(source.gaps.sum()) for name, source in self.sources.items()}
        return sorted(filter(sizes.get, sizes), key=sizes.__getitem__)

    @cached_property
    def width(self) -> int:
        """Roughly how many predictors each regression has."""
        return sum(max(len(source.levels) - 1, 1) + source.is_skewed for source in self.sources.values()) + 2

    @cached_property
    def of_clusters(self) -> dict[str, Floats]:
        """For each column that never varies within a cluster, the value of each cluster."""
        found = {}
        for name, source in self.sources.items():
            if self.clusters is not None and name != self.outcome:
                own, members = np.full(self.clusters.max() + 1, np.nan), self.clusters[~source.gaps]
                own[members] = source.values[~source.gaps]
                if (own[members] == source.values[~source.gaps]).all() and len(members) > np.isfinite(own).sum():
                    found[name] = own
        return found


def impute(problem: Problem, seed: int, done: int, count: int, job: Job) -> dict[str, Floats]:
    """The next `count` imputations of each incomplete column's gaps, shape (count, gaps)."""
    step = int(np.clip(BATCH_CELLS // (problem.rows * problem.width), 1, BATCH))
    batches = []
    for first in range(done, done + count, step):
        job.progress("Filling in the missing values", first, done + count)
        random = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(first,)))
        batches.append(_Chain(problem, min(step, done + count - first), random, job).run())
    return {name: np.concatenate([batch[name] for batch in batches]) for name in problem.incomplete}


def _standardised(predictors: Floats) -> Floats:
    centred = predictors - predictors.mean(axis=(0, 2), keepdims=True)
    return np.asarray(centred / np.maximum(np.sqrt((centred**2).mean(axis=(0, 2), keepdims=True)), 1e-100))


def _means_by(members: Integers, values: Floats) -> Floats:
    """Along the last axis."""
    flat = [totals_by(members, row) for row in values.reshape(-1, len(members))]
    return np.asarray(np.reshape(flat, (*values.shape[:-1], -1)) / np.bincount(members))


class _Chain:
    def __init__(self, problem: Problem, tables: int, random: np.random.Generator, job: Job) -> None:
        self._problem, self._random, self._job = problem, random, job
        self._values: dict[str, Floats] = {}
        self._predictors: dict[str, Floats] = {}
        for name, source in problem.sources.items():
            values = self._values[name] = np.tile(source.values, (tables, 1))
            values[:, source.gaps] = random.choice(source.values[~source.gaps], (tables, source.gaps.sum()))
        for name in problem.sources:
            self._encode(name)

    def run(self) -> dict[str, Floats]:
        problem = self._problem
        for _ in range(CYCLES if len(problem.incomplete) > 1 else 1):
            for name in problem.incomplete:
                if name in problem.of_clusters:
                    self._draw_for_clusters(name)
                elif name == problem.outcome and problem.periods is not None:
                    self._draw_visits()
                else:
                    gaps = problem.sources[name].gaps
                    self._draw(name, self._others(name), ~gaps, gaps)
                self._encode(name)
        return {name: self._values[name][:, problem.sources[name].gaps] for name in problem.incomplete}

    @property
    def _sizes(self) -> Floats:
        """Over the usual one."""
        problem = self._problem
        if problem.size is None:
            return np.ones_like(self._values[problem.outcome])
        return np.asarray(self._values[problem.size] / np.nanmean(problem.sources[problem.size].values))

    def _log_rates(self, counts: Floats, sizes: Floats) -> Floats:
        """Half an event, or its like for fractions, draws a short watch towards a low rate rather than to none."""
        seen = self._problem.sources[self._problem.outcome].values
        half = min(float(np.nanmin(np.where(seen > 0, seen, np.inf))), 1) / 2
        return np.log((counts + half) / (sizes + half / max(float(np.nanmean(seen)), 1e-9)))

    def _encode(self, name: str) -> None:
        problem, values = self._problem, self._values[name]
        source = problem.sources[name]
        if name == problem.outcome and not source.levels:
            encoded = np.stack([self._log_rates(values, self._sizes), np.sqrt(values)], axis=1)
        elif name == problem.size:
            encoded = np.log(values)[:, np.newaxis]
        else:
            encoded = source.encoded(values)
        self._predictors[name] = _standardised(encoded)
        if name == problem.size:
            self._encode(problem.outcome)

    def _others(self, name: str) -> Floats:
        """The predictors of a column. An interaction that holds it has the outcome in its place."""
        problem, own = self._problem, dict(self._predictors)
        outcome = problem.outcome
        if name == problem.size:
            # A rate would give the exposure away.
            own[outcome] = _standardised(np.log1p(self._values[outcome])[:, np.newaxis])
        parts = [np.ones_like(self._values[name])[:, np.newaxis], *(own[other] for other in own if other != name)]
        for term in problem.interactions:
            if name == outcome or name in term:
                product = parts[0]
                for other in term:
                    factor = own[outcome][:, :1] if other == name else self._interacting(other)
                    product = (product[:, :, np.newaxis] * factor[:, np.newaxis]).reshape(len(factor), -1, problem.rows)
                parts.append(_standardised(product))
        if problem.clusters is not None and name != outcome and name not in problem.of_clusters:
            parts += [self._of_fellows(own[name]), self._of_fellows(own[outcome])]
        return np.concatenate(parts, axis=1)

    def _interacting(self, name: str) -> Floats:
        source, predictors = self._problem.sources[name], self._predictors[name]
        return predictors if source.levels or source.form else predictors[:, :1]

    def _of_fellows(self, predictors: Floats) -> Floats:
        """The mean over the other rows of each row's cluster."""
        clusters = self._problem.clusters
        assert clusters is not None
        sizes = np.bincount(clusters)[clusters]
        return np.asarray(
            (_means_by(clusters, predictors)[..., clusters] * sizes - predictors) / np.maximum(sizes - 1, 1)
        )

    def _arms(
        self, name: str, groups: Floats | None, seen: Flags, unseen: Flags, width: int
    ) -> Iterator[tuple[Flags, Flags]]:
        """Which rows are fitted, and which are drawn from that fit. A row without a group draws on all."""
        if groups is not None and name != self._problem.group:
            arms = [groups == arm for arm in np.unique(groups[~np.isnan(groups)])]
            if all((seen & arm).sum() >= max(FEWEST_IN_ARM, ROWS_A_PREDICTOR * width) for arm in arms):
                yield from ((seen & arm, unseen & arm) for arm in arms)
                unseen = unseen & np.isnan(groups)
        yield seen, unseen

    def _draw(self, name: str, x: Floats, seen: Flags, unseen: Flags) -> None:
        problem, source = self._problem, self._problem.sources[name]
        groups = problem.sources[problem.group].values if problem.group else None
        for fitted, drawn in self._arms(name, groups, seen, unseen, x.shape[1]):
            if drawn.any():
                draw = self._counts if name == problem.outcome and not source.levels else self._copies
                self._job.check()
                self._values[name][:, drawn] = draw(name, source.values[fitted], x, fitted, drawn)

    def _copies(self, name: str, values: Floats, x: Floats, fitted: Flags, drawn: Flags) -> Floats:
        source, seen, unseen = self._problem.sources[name], x[..., fitted], x[..., drawn]
        if source.levels:
            return matched_category(seen, unseen, values.astype(np.intp), self._random).astype(float)
        target = source.logged(values) if source.is_skewed else values
        return values[matched(seen, unseen, (target - target.mean()) / (target.std() or 1), self._random)]

    def _counts(self, name: str, values: Floats, x: Floats, fitted: Flags, drawn: Flags) -> Floats:
        problem, offsets = self._problem, np.log(self._sizes)
        clusters = problem.clusters if problem.periods is None else None
        counts = matched_count(
            x[..., fitted],
            x[..., drawn],
            values - problem.least,
            (offsets[:, fitted], offsets[:, drawn]),
            None if clusters is None else (clusters[fitted], clusters[drawn]),
            self._random,
        )
        return np.minimum(counts + problem.least, np.broadcast_to(problem.most, problem.rows)[drawn])

    def _draw_for_clusters(self, name: str) -> None:
        """Once for each cluster that has no value, from the means of its rows."""
        problem, own = self._problem, self._problem.of_clusters[name]
        assert problem.clusters is not None
        x, gaps = _means_by(problem.clusters, self._others(name)), np.isnan(own)
        values = np.tile(own, (len(x), 1))
        for fitted, drawn in self._arms(name, problem.of_clusters.get(problem.group or ""), ~gaps, gaps, x.shape[1]):
            if drawn.any():
                self._job.check()
                values[:, drawn] = self._copies(name, own[fitted], x, fitted, drawn)
        self._values[name] = values[:, problem.clusters]

    def _draw_visits(self) -> None:
        """In order of time, from the subject's earlier counts, and for one who came back from the later ones too."""
        problem, name = self._problem, self._problem.outcome
        subjects, periods, gaps = problem.clusters, problem.periods, problem.sources[name].gaps
        assert subjects is not None and periods is not None
        others = self._others(name)
        for period in np.unique(periods[gaps]):
            now, (later, returns) = periods == period, self._history((periods > period) & ~gaps)
            earlier = [self._history(periods == period - 1)[0]] if period else []
            earlier += [self._history(periods < period - 1)[0]] if period > 1 else []
            seen, has_later = now & ~gaps, (now & ~gaps & returns).sum() >= FEWEST_IN_ARM
            self._draw(name, np.concatenate([others, *earlier], axis=1), seen, now & gaps & ~(returns & has_later))
            if has_later:
                self._draw(
                    name, np.concatenate([others, *earlier, later], axis=1), seen & returns, now & gaps & returns
                )

    def _history(self, visits: Flags) -> tuple[Floats, Flags]:
        """For each row, its subject's log rate over these visits as a predictor, and whether it has any of them."""
        subjects = self._problem.clusters
        assert subjects is not None
        events, sizes = (
            (_means_by(subjects, values * visits) * np.bincount(subjects))[:, subjects]
            for values in (self._values[self._problem.outcome], self._sizes)
        )
        return _standardised(self._log_rates(events, sizes)[:, np.newaxis]), sizes[0] > 0
