"""The Monte Carlo study: many samples from a snapshot, each fitted by every shape.

A sample is only its people and cases at each number of partners, so a thousand are fitted in one array.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from engine.analyses.epidemic.spread import Snapshot
from engine.analyses.exposure_response.shapes import occupied_cuts
from engine.analyses.exposure_response.spec import PAPER_CUTS
from engine.arrays import Flags, Floats
from engine.fitting.design import Design, blocks
from engine.fitting.forms import Banded, Logged, Spline, quantile_knots
from engine.fitting.logistic import Tallies
from engine.fitting.variables import Name, Numeric, Variable
from engine.jobs import Job
from engine.presenting.values import Values

KNOTS = 5
# Samples times distinct counts in one batch.
_CELLS = 50_000
_MOST_CURVE_POINTS = 80
# The share of people whose counts the curves cover.
_COVERED = 0.995
_PARTNERS = ("partners", "Partners")


@dataclass(frozen=True, eq=False)
class SampleFits:
    """A row for each sample. `lost` marks the coefficients, which are NaN if unknown, that separation made infinite."""

    risks: Floats
    coefficients: Floats
    lost: Flags
    separated: Flags


class Curved:
    """A logistic model that has to be climbed. Each sample starts from the fit to the whole population."""

    def __init__(self, count: Variable, people: Floats, cases: Floats, job: Job) -> None:
        self._design = Design(((count,),), people, job)
        self.names = self._design.names
        whole = Tallies(self._design.basis, cases[np.newaxis], people[np.newaxis])
        optimum = whole.maximise(job)
        self._start = None if whole.separated(optimum)[0] else optimum.points[0]

    def fit(self, people: Floats, cases: Floats, job: Job) -> SampleFits:
        tallies = Tallies(self._design.basis, cases, people)
        optima = tallies.maximise(job, self._start)
        separated = tallies.separated(optima)
        coefficients = optima.points @ self._design.to_coefficients.T
        coefficients[separated] = np.nan
        return SampleFits(expit(optima.points @ self._design.basis), coefficients, np.isnan(coefficients), separated)


class Stepped:
    """Bands need no climb: the fit is each band's share, and Firth's adds half a case and half a non-case to it."""

    def __init__(self, count: Banded, firth: bool) -> None:
        self._bands, self._added = count.band_of(count.values), 0.5 * firth
        self._members = (self._bands[:, np.newaxis] == np.arange(len(count.cuts))).astype(float)
        self.names = [Name("Intercept", "Intercept"), *count.names]

    def fit(self, people: Floats, cases: Floats, job: Job) -> SampleFits:
        people, cases = people @ self._members, cases @ self._members
        occupied = people > 0
        one_sided = occupied & ((cases == 0) | (cases == people))
        risks = np.where(occupied, (cases + self._added) / np.maximum(people + 2 * self._added, 1), np.nan)
        coefficients = logit(risks)
        coefficients[np.isinf(coefficients)] = np.nan
        coefficients[:, 1:] -= coefficients[:, :1]
        # A band that a sample lacks takes the risk of the one below, or else the first above, as if they were merged.
        below = np.maximum.accumulate(np.where(occupied, np.arange(people.shape[1]), -1), axis=1)
        nearest = np.where(below < 0, occupied.argmax(axis=1, keepdims=True), below)
        risks = np.take_along_axis(risks, nearest, axis=1)
        return SampleFits(risks[:, self._bands], coefficients, one_sided, one_sided.any(axis=1))


def shown_reach(people: np.ndarray) -> int:
    """The largest count worth drawing, given the people at each count from 0."""
    return max(1, int(np.searchsorted(people.cumsum(), _COVERED * people.sum())))


def study(
    snapshot: Snapshot, samples: int, size: int, random: np.random.Generator, advance: Callable[[float], None], job: Job
) -> Values:
    """Samples of `size` people are drawn without replacement. `advance` is told what share of them is done."""
    x = np.flatnonzero(snapshot.people)
    people, cases = snapshot.people[x], snapshot.cases[x]
    models, knots = _models(x.astype(float), people.astype(float), cases.astype(float), job)
    within = int(np.searchsorted(x, shown_reach(snapshot.people), side="right"))
    drawn = np.unique(np.linspace(0, within - 1, _MOST_CURVE_POINTS).round().astype(int))
    found: dict[str, list[SampleFits]] = {key: [] for key in models}
    errors = {key: np.empty(samples) for key in models}
    for batch in blocks(samples, max(1, _CELLS // len(x))):
        advance(batch.start / samples)
        cells = random.multivariate_hypergeometric(np.append(cases, people - cases), size, batch.stop - batch.start)
        infected, others = np.split(cells.astype(float), 2, axis=1)
        for key, model in models.items():
            fits = model.fit(infected + others, infected, job)
            errors[key][batch] = 100 * np.sqrt((fits.risks - cases / people) ** 2 @ people / people.sum())
            found[key].append(SampleFits(fits.risks[:, drawn], fits.coefficients, fits.lost, fits.separated))
    rivals = [key for key in models if key != "categories_firth"]
    winners = np.argmin([errors[key] for key in rivals], axis=0)
    return {
        "rmse": {key: float(misses.mean()) for key, misses in errors.items()},
        "rmse_sd": {key: float(misses.std(ddof=1)) for key, misses in errors.items()},
        "closest": {key: float((winners == place).mean()) for place, key in enumerate(rivals)},
        "knots": knots,
        "models": {key: _summary(model.names, found[key], x[drawn].tolist(), job) for key, model in models.items()},
    }


def _models(x: Floats, people: Floats, cases: Floats, job: Job) -> tuple[dict[str, Curved | Stepped], list[float]]:
    """The knots and the bands are fixed for all samples, so that their coefficients can be averaged."""
    bands = Banded(*_PARTNERS, x, occupied_cuts(PAPER_CUTS, x))
    models: dict[str, Curved | Stepped] = {
        "raw": Curved(Numeric(*_PARTNERS, x), people, cases, job),
        "categories": Stepped(bands, firth=False),
        "log1p": Curved(Logged(*_PARTNERS, x), people, cases, job),
        "categories_firth": Stepped(bands, firth=True),
    }
    if len(x) <= 3:
        return models, []
    knots = quantile_knots(x, people, min(KNOTS, len(x) - 1))
    return models | {"spline": Curved(Spline(*_PARTNERS, x, knots, logged=True), people, cases, job)}, list(knots)


def _summary(names: list[Name], batches: list[SampleFits], x: list[int], job: Job) -> Values:
    job.check()
    risks, coefficients, lost, separated = (
        np.concatenate([getattr(fits, name) for fits in batches])
        for name in ("risks", "coefficients", "lost", "separated")
    )
    low, high = np.quantile(risks, [0.025, 0.975], axis=0).tolist()
    return {
        "separated": float(separated.mean()),
        "curve": {"x": x, "p": risks.mean(axis=0).tolist(), "low": low, "high": high},
        "coefficients": [
            {"term": name.key, "title": name.title, **_spread(values), "separated": float(flags.mean())}
            for name, values, flags in zip(names, coefficients.T, lost.T, strict=True)
        ],
    }


def _spread(values: Floats) -> Values:
    known = values[~np.isnan(values)]
    if len(known) < 2:
        return {"mean": None, "sd": None, "cv": None}
    mean, sd = float(known.mean()), float(known.std(ddof=1))
    return {"mean": mean, "sd": sd, "cv": sd / abs(mean) if mean else None}
