"""Keeps recent samples with their fits, so that a change that leaves the sample alone refits nothing."""

import threading

from engine.data.dataset import Dataset
from engine.jobs import Job
from engine.modelling.regression import Regression, prepare_regression
from engine.modelling.spec import RegressionSpec

MOST_ENTRIES = 32
MOST_ROWS = 200_000

_lock = threading.Lock()
_recent: dict[tuple[object, ...], Regression] = {}


def cached_regression(dataset: Dataset, outcome: str | None, spec: RegressionSpec, job: Job) -> Regression:
    roles = spec.model_dump_json(
        include={*RegressionSpec.column_fields, "zeros_impossible", "exposure_unit", "exposure_recorded_in"}
    )
    key = (dataset.fingerprint, dataset.line_word, outcome, roles, repr(spec.visit_roles), spec.ties)
    with _lock:
        regression = _recent.pop(key, None)
        # Room is made first, so that two large samples are never held at once.
        while _recent and (
            len(_recent) >= MOST_ENTRIES or len(dataset) + sum(len(r.sample) for r in _recent.values()) > MOST_ROWS
        ):
            del _recent[next(iter(_recent))]
    regression = regression or prepare_regression(dataset, outcome, spec, job)
    with _lock:
        _recent[key] = regression
    return regression
