"""The count as each shape of curve enters it."""

import numpy as np

from engine.analyses.exposure_response.cohort import Cohort
from engine.analyses.exposure_response.spec import PAPER_CUTS, ExposureResponseSpec
from engine.arrays import Floats
from engine.fitting.forms import Banded, Logged, Spline, SteppedSpline, quantile_cuts, quantile_knots
from engine.fitting.variables import Variable
from engine.messages import ChangeSpec, Notice, UserError
from engine.report.formats import counted, listed

# With three, the smallest spline would pass through every one of them.
FEWEST_COUNTS_FOR_SPLINE = 4


def shaped(key: str, cohort: Cohort, spec: ExposureResponseSpec) -> tuple[Variable, list[Notice]]:
    """Raises UserError if these counts cannot take that shape."""
    count = cohort.count
    if key == "categories":
        return _banded(cohort, spec)
    if key == "spline":
        return _spline(cohort, spec)
    return count if key == "raw" else Logged(count.name, count.title, count.values), []


def occupied_cuts(cuts: tuple[float, ...], counts: Floats) -> tuple[float, ...]:
    """The cuts that are left once each band with none of these counts has joined a neighbour."""
    bands = np.unique(np.searchsorted(cuts[1:], counts, side="right"))
    return (min(float(cuts[0]), float(counts.min())), *(float(cuts[band]) for band in bands[1:]))


def _banded(cohort: Cohort, spec: ExposureResponseSpec) -> tuple[Banded, list[Notice]]:
    count, tally = cohort.count, cohort.tally

    def with_cuts(cuts: tuple[float, ...]) -> Banded:
        return Banded(count.name, count.title, count.values, cuts)

    if spec.cuts is None and spec.bands == "quantile":
        return with_cuts(quantile_cuts(tally.counts, tally.people, 5 if cohort.rarer >= 100 else 4)), []
    asked = with_cuts(spec.cuts or PAPER_CUTS)
    kept = occupied_cuts(asked.cuts, tally.counts)
    start_again = ChangeSpec("Use bands of equal size", {"cuts": None, "bands": "quantile"})
    if tally.counts[0] < asked.cuts[0]:
        raise UserError(
            "below_first_band",
            f'The first band starts at {asked.cuts[0]:g}, but "{count.title}" goes down to {tally.counts[0]:g}, so '
            "model B was not fitted. Add a band for the lowest counts.",
            ChangeSpec("Add a band", {"cuts": (float(tally.counts[0]), *asked.cuts)}),
        )
    if len(kept) == len(asked.cuts):
        return asked, []
    occupied = set(asked.band_of(tally.counts).tolist())
    empty = listed([f'"{level}"' for band, level in enumerate(asked.levels) if band not in occupied], 4)
    cause = f'No one has "{count.title}" in {empty}'
    if spec.cuts is None and len(kept) > 1:
        return with_cuts(kept), [Notice("bands_merged", f"{cause}, so each empty band has joined its neighbour.")]
    raise UserError(
        "empty_band",
        f"{cause}. A band cannot be empty, so model B was not fitted. Merge the bands, or move the cuts.",
        ChangeSpec("Merge empty bands", {"cuts": kept}) if len(kept) > 1 else start_again,
    )


def _spline(cohort: Cohort, spec: ExposureResponseSpec) -> tuple[Spline, list[Notice]]:
    counts, title = cohort.tally.counts, cohort.count.title
    if len(counts) < FEWEST_COUNTS_FOR_SPLINE:
        raise UserError(
            "too_few_counts",
            f'"{title}" has only {counted(len(counts), "different value")}, and a spline needs at least '
            f"{FEWEST_COUNTS_FOR_SPLINE}, so none was fitted. Bands can give each value its own risk.",
        )
    step = spec.zero_step and counts[0] == 0 and len(counts) > FEWEST_COUNTS_FOR_SPLINE
    notices = []
    if spec.zero_step and not step:
        text = (
            f'A step at zero needs zeros and at least {FEWEST_COUNTS_FOR_SPLINE} other values in "{title}", so the '
            "spline has none."
        )
        notices.append(Notice("no_zero_step", text, "caution"))
    return spline_for(cohort, logged=True, step=bool(step)), notices


def spline_for(cohort: Cohort, logged: bool, step: bool = False) -> Spline:
    """More events allow more knots. It needs three distinct counts, besides any zero that has a step."""
    counts, people = cohort.tally.counts[int(step) :], cohort.tally.people[int(step) :]
    wanted = 3 if cohort.rarer < 40 else 4 if cohort.rarer < 200 else 5
    knots = quantile_knots(counts, people, max(3, min(wanted, len(counts) - 1)))
    return (SteppedSpline if step else Spline)(
        cohort.count.name, cohort.count.title, cohort.count.values, knots, logged
    )
