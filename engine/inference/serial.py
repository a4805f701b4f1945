"""Regression of one series, with errors that allow for serial correlation: REML, averaged over a grid.

A share s of the variance is AR(1) with correlation rho, and the rest is independent. Each (rho, s) gives a t
distribution for a contrast, and these are mixed in proportion to their restricted likelihoods, since a short series
cannot tell them apart. A Kalman filter whitens the series, so time grows with its length and gaps need no filling.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import special

from engine.arrays import Floats, Integers
from engine.fitting.design import blocks
from engine.inference.estimates import Estimate, JointTest
from engine.jobs import Job
from engine.report.precision import precision

METHOD = "averaged_reml"
CORRELATIONS, SHARES = 14, 8
LOWEST_CORRELATION, HIGHEST_CORRELATION = -0.4, 0.99
# A long series can put all the weight on a point or two. The grid then closes in on those within this of the best.
LIKELY_WITHIN = 7.0
MOST_GRIDS = 4
_BLOCK = 256


@dataclass(frozen=True, eq=False)
class WorkingSeries:
    """In order of time, and times the root of each period's weight: `basis` (parameters, n) and `response` (n,).

    `places` number the periods, and skip any that are missing.
    """

    basis: Floats
    response: Floats
    places: Integers

    @property
    def df(self) -> int:
        return len(self.response) - len(self.basis)


@dataclass(frozen=True, eq=False)
class AveragedReml:
    """Every array has a leading axis for the points of the grid, whose `weights` add up to 1."""

    series: WorkingSeries
    correlations: Floats
    shares: Floats
    weights: Floats
    coefficients: Floats
    covariances: Floats
    variances: Floats

    @property
    def parameters(self) -> Floats:
        return self.weights @ self.coefficients

    @property
    def neighbour_correlation(self) -> float:
        """Of one period's departure from the fit with the next one's."""
        return float(self.weights @ (self.correlations * self.shares))

    @property
    def dispersion(self) -> float:
        """The variance, as a multiple of Poisson's."""
        return float(self.weights @ self.variances)

    def estimate(self, gradient: Floats) -> Estimate:
        """Of a linear combination: the mixture's mean and spread, with its quantiles as limits."""
        centres, errors = self.coefficients @ gradient, np.sqrt(self.covariances @ gradient @ gradient)
        value, df, tail = float(self.weights @ centres), self.series.df, (1 - precision().level) / 2
        se = float(self.weights @ (errors**2 + (centres - value) ** 2)) ** 0.5
        below, above = (float(self.weights @ special.stdtr(df, sign * centres / errors)) for sign in (-1, 1))
        limits = self._quantile(centres, errors, tail), -self._quantile(-centres, errors, tail)
        return Estimate(value, se, limits, min(2 * min(below, above), 1.0), df, METHOD)

    def _quantile(self, centres: Floats, errors: Floats, share: float) -> float:
        """It lies among those of the mixture's parts."""
        from scipy.optimize import brentq  # slow to import

        own = centres + errors * special.stdtrit(self.series.df, share)
        room = 1e-6 * errors.min()

        def excess(value: float) -> float:
            return float(self.weights @ special.stdtr(self.series.df, (value - centres) / errors)) - share

        return float(brentq(excess, own.min() - room, own.max() + room, xtol=1e-3 * room))

    def test(self, gradients: Floats) -> JointTest:
        """That several combinations, shape (k, parameters), are all 0: the F tests' p, averaged."""
        k, values = len(gradients), self.coefficients @ gradients.T
        solved = np.linalg.solve(gradients @ self.covariances @ gradients.T, values[..., np.newaxis])[..., 0]
        statistics = (values * solved).sum(axis=1)
        p = self.weights @ special.fdtrc(k, self.series.df, statistics / k)
        return JointTest(float(self.weights @ statistics), k, float(p))

    def innovations(self, job: Job) -> WorkingSeries:
        """At the likeliest point of the grid: what the past does not predict, in standard deviations, on its basis."""
        best, series = [int(self.weights.argmax())], self.series
        residuals = (series.response - self.coefficients[best[0]] @ series.basis) / np.sqrt(self.variances[best[0]])
        columns = np.vstack([series.basis, residuals]).T
        parts = _whitened(columns, series.places, self.correlations[best], self.shares[best], job)
        whitened = np.concatenate([part[0] for part, _ in parts]).T
        return WorkingSeries(whitened[:-1], whitened[-1], series.places)


def averaged_reml(series: WorkingSeries, job: Job) -> AveragedReml:
    """The basis has full rank, and does not give the response exactly."""
    # In a long series a level can wander for hundreds of periods.
    highest = max(HIGHEST_CORRELATION, 1 - 1 / float(np.ptp(series.places)))
    axes: list[Floats] = [
        np.linspace(np.arcsin(LOWEST_CORRELATION), np.arcsin(highest), CORRELATIONS),
        np.linspace(0, 1, SHARES),
    ]
    for _ in range(MOST_GRIDS):
        angles, shares = (points.ravel() for points in np.meshgrid(*axes, indexing="ij"))
        fit, logliks = _on_grid(series, np.sin(angles), shares, job)
        likely = logliks.reshape(CORRELATIONS, SHARES) > logliks.max() - LIKELY_WITHIN
        closer = [_closed_in(axis, likely.any(axis=other)) for axis, other in zip(axes, (1, 0), strict=True)]
        if all(new is old for new, old in zip(closer, axes, strict=True)):
            break
        axes = closer
    return fit


def _closed_in(axis: Floats, likely: np.ndarray) -> Floats:
    """The same axis, unless the likely values and their neighbours take up at most half of it."""
    held = np.flatnonzero(likely)
    low, high = max(held[0] - 1, 0), min(held[-1] + 1, len(axis) - 1)
    return axis if high - low > len(axis) // 2 else np.linspace(axis[low], axis[high], len(axis))


def _on_grid(series: WorkingSeries, correlations: Floats, shares: Floats, job: Job) -> tuple[AveragedReml, Floats]:
    """The fits, and their restricted log-likelihoods with the variance profiled out."""
    # Taking out the least-squares fit first keeps the residual sum of squares from cancelling.
    start = np.linalg.lstsq(series.basis.T, series.response)[0]
    columns = np.vstack([series.basis, series.response - start @ series.basis]).T
    products, log_determinants = np.zeros((len(shares), len(start) + 1, len(start) + 1)), np.zeros(len(shares))
    for whitened, log_variances in _whitened(columns, series.places, correlations, shares, job):
        products += whitened.swapaxes(1, 2) @ whitened
        log_determinants += log_variances
    information, scores = products[:, :-1, :-1], products[:, :-1, -1]
    inverses = np.linalg.inv(information)
    steps = np.einsum("gij,gj->gi", inverses, scores)
    variances = (products[:, -1, -1] - (steps * scores).sum(axis=1)) / series.df
    logliks = -(log_determinants + np.linalg.slogdet(information)[1] + series.df * np.log(variances)) / 2
    covariances = inverses * variances[:, np.newaxis, np.newaxis]
    # Counts seldom alternate. In simulations this lean cuts false positives by half a point, for a point of power.
    weights = special.softmax(logliks + np.log1p(correlations))
    return AveragedReml(series, correlations, shares, weights, start + steps, covariances, variances), logliks


def _whitened(
    columns: Floats, places: Integers, correlations: Floats, shares: Floats, job: Job
) -> Iterator[tuple[Floats, Floats]]:
    """For blocks of the (n, k) columns: standardised innovations (grid, periods, k), and their log variances' sum."""
    gaps = np.diff(places, prepend=places[0])
    correlation, share = correlations[:, np.newaxis], shares[:, np.newaxis]
    state, uncertainty, independent = np.zeros((len(shares), columns.shape[1])), share, 1 - share
    for block in blocks(len(columns), _BLOCK):
        job.check()
        decays = correlation ** gaps[block, np.newaxis, np.newaxis]
        innovations, variances = np.empty((len(decays), *state.shape)), np.empty(decays.shape)
        for period, (decay, observed) in enumerate(zip(decays, columns[block], strict=True)):
            state *= decay
            uncertainty = share + decay * decay * (uncertainty - share)
            variances[period] = uncertainty + independent
            innovations[period] = observed - state
            gain = uncertainty / variances[period]
            state += gain * innovations[period]
            uncertainty = gain * independent
        yield (innovations / np.sqrt(variances)).swapaxes(0, 1), np.log(variances).sum(axis=0)[:, 0]


def autocorrelations(residuals: WorkingSeries, lags: int) -> tuple[Floats, Floats]:
    """At lags from 1, with the standard error that each would have by chance, which grows with the gaps.

    Fitting leaves correlations of its own, as of -1 / years between the same months, and these are taken off.
    """
    values, places, df = residuals.response, residuals.places, residuals.df
    orthonormal, found, pairs = np.linalg.qr(residuals.basis.T)[0], [], []
    for lag in range(1, lags + 1):
        later = np.minimum(np.searchsorted(places, places + lag), len(places) - 1)
        paired = places[later] == places + lag
        from_fitting = -(orthonormal[paired] * orthonormal[later[paired]]).sum() / df
        found.append(values[paired] @ values[later[paired]] / (values @ values) - from_fitting)
        pairs.append(paired.sum())
    return np.array(found), np.sqrt(np.array(pairs) / (len(values) * (df + 2.0)))


def ljung_box(correlations: Floats, errors: Floats) -> JointTest | None:
    """Of the innovations' autocorrelations, less one degree of freedom for the correlation that was fitted."""
    known = errors > 0
    return JointTest.chi_square(float(((correlations[known] / errors[known]) ** 2).sum()), int(known.sum()) - 1)
