"""Poisson regression in which each missed visit counts as what the subject's earlier counts predict.

A visit's count departs from its mean by a share that is linear in the subject's earlier departures: the last one, and
those before it pooled. The slopes are fitted to the visits that were seen, and carried forward over those that were
not. Means and slopes are solved together, so the errors allow for the imputing. docs/repeated.md has the evidence.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import linalg

from engine.arrays import Flags, Floats, Integers, totals_by
from engine.fitting.fit import Fit
from engine.fitting.fitter import FitError
from engine.fitting.sample import Sample
from engine.fitting.variables import Categorical, Variable
from engine.inference.by_design import by_design
from engine.inference.inference import Inference
from engine.inference.leave_one_out import LeaveOneOut, Vectors, cluster_deletions
from engine.jobs import Job

# Where the times of a trend would make more than so many cells for each row, subjects share no schedule. Each one's
# visits are then numbered in turn, and merged if there are more than so many.
MOST_CELLS, MOST_PERIODS = 3, 30
# Slopes differ after one earlier visit, after two, and after more: the last departure has three, and the pooled two.
SLOPES = 5
# Each slope is drawn towards 0 by this share of a visit's events, and more firmly if the equations do not settle.
PENALTIES = (0.25, 25, 2500)


@dataclass(frozen=True, eq=False)
class Attendance:
    """`periods` numbers each row's visit from 0, in order of time. Tables have shape (periods, subjects)."""

    sample: Sample
    subjects: Integers
    periods: Integers

    @classmethod
    def of(cls, sample: Sample, time: Variable) -> "Attendance":
        times, subjects = sample.sampling.times, sample.subjects.levels
        assert times is not None
        distinct, periods = np.unique(times, return_inverse=True)
        if not isinstance(time, Categorical) and len(distinct) * sample.subjects.count > MOST_CELLS * len(sample):
            pairs, of_row = np.unique(subjects.astype(np.int64) * len(distinct) + periods, return_inverse=True)
            owners = pairs // len(distinct)
            turns = (np.arange(len(pairs)) - np.searchsorted(owners, owners))[of_row]
            periods = turns * min(MOST_PERIODS, turns.max() + 1) // (turns.max() + 1)
        return cls(sample, subjects, periods)

    @cached_property
    def cells(self) -> Integers:
        return self.periods * self.sample.subjects.count + self.subjects

    @cached_property
    def shape(self) -> tuple[int, int]:
        return int(self.periods.max()) + 1, self.sample.subjects.count

    def table(self, values: Floats, cells: Integers | None = None) -> Floats:
        periods, subjects = self.shape
        return totals_by(self.cells if cells is None else cells, values, periods * subjects).reshape(self.shape)

    @cached_property
    def seen(self) -> Flags:
        return self.table(self.sample.weights) > 0

    @cached_property
    def missed(self) -> Flags:
        """Only after a subject's first visit, since before it nothing was seen that could predict a count."""
        return np.logical_or.accumulate(self.seen) & ~self.seen


@dataclass(frozen=True, eq=False)
class _StandIns:
    """Rows for the missed visits. `log_sizes` is the log of exposure times frequency."""

    cells: Integers
    basis: Floats
    log_sizes: Floats


def _stand_ins(attendance: Attendance, time: Variable, group: Categorical | None) -> _StandIns:
    """Copies of the subject's latest rows, moved to the missed visit, with the exposure usual for both."""
    sample, subjects, periods = attendance.sample, attendance.subjects, attendance.periods

    def mean_by(labels: Integers, values: Floats) -> Floats:
        return totals_by(labels, sample.weights * values) / totals_by(labels, sample.weights)

    of_period, settings = mean_by(periods, sample.offset), mean_by(periods, time.values)
    of_subject = mean_by(subjects, sample.offset - of_period[periods])
    settings = settings.round() if isinstance(time, Categorical) else settings
    latest, pieces = np.full(attendance.shape[1], -1), []
    for period, (seen, missed) in enumerate(zip(attendance.seen, attendance.missed, strict=True)):
        copied = np.flatnonzero(missed[subjects] & (periods == latest[subjects]))
        for rows, level in _by_next_group(attendance, group, copied, period):
            basis = sample.count_design.basis_at(rows, {time.name: settings[period], **level})
            log_sizes = of_period[period] + of_subject[subjects[rows]] + np.log(sample.weights[rows])
            pieces.append((period * len(latest) + subjects[rows], basis, log_sizes))
        latest[seen] = period
    return _StandIns(*(np.concatenate(arrays, axis=-1) for arrays in zip(*pieces, strict=True)))


def _by_next_group(
    attendance: Attendance, group: Categorical | None, rows: Integers, period: int
) -> Iterator[tuple[Integers, dict[str, float]]]:
    """In a crossover, a subject would have had the group that most of those like it went on to."""
    if group is None:
        yield from [(rows, {})] if len(rows) else []
        return
    subjects, size = attendance.subjects, len(group.levels)
    places = attendance.periods * size + group.values
    now = np.full(attendance.shape[1], -1)
    here = attendance.periods == period
    np.maximum.at(now, subjects[here], group.values[here])
    for place in np.unique(places[rows]):
        votes = np.bincount(now[subjects[places == place]] + 1, minlength=size + 1)[1:]
        level = votes.argmax() if votes.max() > votes[place % size] else place % size
        yield rows[places[rows] == place], {group.name: float(level)}


class _Equations:
    """Their unknowns are the steps from the plain Poisson fit along its `free` directions, and then the slopes."""

    def __init__(self, poisson: Fit, attendance: Attendance, stand_ins: _StandIns, job: Job) -> None:
        self.poisson, self.attendance, self.stand_ins, self.job = poisson, attendance, stand_ins, job
        self.free = linalg.null_space(poisson.information.flat.T)
        self.events = attendance.table(poisson.sample.weights * poisson.sample.outcome)
        self.earlier = np.cumsum(attendance.seen | attendance.missed, axis=0) - 1

    def parameters(self, unknowns: Floats) -> Floats:
        return self.poisson.parameters + self.free @ unknowns[:-SLOPES]

    def _terms(self, unknowns: Floats) -> tuple[Floats, Floats, Floats]:
        """The residuals of the rows and of the stand-ins, and the slopes' scores, shape (SLOPES, subjects)."""
        self.job.check()
        sample, attendance, stand_ins = self.poisson.sample, self.attendance, self.stand_ins
        parameters, slopes = self.parameters(unknowns), unknowns[-SLOPES:]
        means = sample.weights * np.exp(parameters @ sample.count_design.basis + sample.offset)
        unseen = np.exp(parameters @ stand_ins.basis + stand_ins.log_sizes)
        expected = attendance.table(means) + attendance.table(unseen, stand_ins.cells)
        shares, scores = np.zeros(attendance.shape), np.zeros((SLOPES, attendance.shape[1]))
        # Each holds events beyond those expected, and those expected.
        last, pooled = np.zeros((2, 2, attendance.shape[1]))
        for period, (due, earlier) in enumerate(zip(expected, self.earlier, strict=True)):
            recent, before = _departure(last), _departure(pooled)
            history = np.array([*(recent * is_so for is_so in (earlier == 1, earlier == 2, earlier > 2)),
                                *(before * is_so for is_so in (earlier == 2, earlier > 2))])  # fmt: skip
            shares[period] = slopes @ history
            surprise = attendance.seen[period] * (self.events[period] - due * (1 + shares[period]))
            pooled += last
            # Those with high counts vary more, and so weigh less.
            scores += history * surprise / (2 + np.maximum(_departure(pooled), -1))
            last = np.array([due * shares[period] + surprise, due])
        return sample.weights * sample.outcome - means, unseen * shares.ravel()[stand_ins.cells], scores

    def totals(self, unknowns: Floats, penalty: float) -> Floats:
        seen, unseen, scores = self._terms(unknowns)
        of_means = self.poisson.sample.count_design.basis @ seen + self.stand_ins.basis @ unseen
        of_slopes = scores.sum(axis=1) - penalty * self.events[self.attendance.seen].mean() * unknowns[-SLOPES:]
        return np.concatenate([of_means @ self.free, of_slopes]) / self.events.sum()

    def by_subject(self, unknowns: Floats) -> Floats:
        seen, unseen, scores = self._terms(unknowns)
        count = self.attendance.shape[1]
        of_means = [
            np.bincount(self.attendance.subjects, own * seen)
            + np.bincount(self.stand_ins.cells % count, copy * unseen, count)
            for own, copy in zip(self.poisson.sample.count_design.basis, self.stand_ins.basis, strict=True)
        ]
        return np.vstack([self.free.T @ of_means, scores]) / self.events.sum()

    def solve(self) -> tuple[Floats, Floats]:
        """The parameters, and each subject's first-order pull on them, shape (parameters, subjects)."""
        from scipy import optimize  # slow to import

        for penalty in PENALTIES:
            with np.errstate(all="ignore"):
                root = optimize.root(self.totals, np.zeros(self.free.shape[1] + SLOPES), penalty, tol=1e-10).x
                if np.abs(self.totals(root, penalty)).max() < 1e-8:
                    jacobian = optimize.approx_fprime(root, self.totals, 1e-7, penalty)
                    pulls = np.linalg.solve(-jacobian, self.by_subject(root))
                    return self.parameters(root), self.free @ pulls[:-SLOPES]
        raise FitError("The missed visits could not be allowed for. Try fewer predictors, or merge thin visits.")


def _departure(totals: Floats) -> Floats:
    """As a share of the events expected. The 1 keeps a single event among few from counting for too much."""
    return np.asarray(totals[0] / (totals[1] + 1))


def with_missed_visits(poisson: Fit, time: Variable, group: Categorical | None, job: Job) -> Inference:
    """The fit has the rows that were seen, and estimates that allow for the others. Leverages are those rows'."""
    sample, attendance = poisson.sample, Attendance.of(poisson.sample, time)
    equations = _Equations(poisson, attendance, _stand_ins(attendance, time, group), job)
    parameters, pulls = equations.solve()
    fit, basis, free = replace(poisson, parameters=parameters), sample.count_design.basis, equations.free
    curves = sample.weights * fit.means()
    information = (basis * curves) @ basis.T
    inverse = free @ np.linalg.inv(free.T @ information @ free) @ free.T
    # What a subject's pull has beyond its rows' own scores is shared among them, for levels that cut across subjects.
    subjects, scores = attendance.subjects, basis * (sample.weights * sample.outcome - curves)
    rest = information @ pulls - [totals_by(subjects, row) for row in scores]
    scores += (rest / np.bincount(subjects))[:, subjects]

    def errors_by(clusters: Integers, job: Job) -> LeaveOneOut:
        whitened, noise = (
            Vectors(slice(None), basis, np.sqrt(by), clusters)
            for by in (curves, sample.weights * sample.outcome * sample.whole)
        )
        totals = np.array([totals_by(clusters, row) for row in scores])
        deletions = cluster_deletions(whitened, inverse, totals, noise, job)
        return LeaveOneOut.of(inverse, [deletions], np.ones(clusters.max() + 1), int(clusters.max()))

    return Inference(fit, by_design(fit, errors_by, job))
