"""Keeps recent samples with their fits, so that a change that leaves the sample alone refits nothing."""

import threading
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from engine.data.dataset import Dataset
from engine.jobs import Job
from engine.modelling.regression import Regression, prepare_regression
from engine.modelling.spec import RegressionSpec

# A study's outcomes are visited again for its checks. Beyond these rows in all, they are fitted a second time.
MOST_ENTRIES = 256
MOST_ROWS = 200_000

_lock = threading.Lock()
# Each value with the number of rows that it was made from.
_recent: dict[Hashable, tuple[Any, int]] = {}
Value = TypeVar("Value")


def cached(dataset: Dataset, asked: Hashable, prepare: Callable[[], Value]) -> Value:
    key = (dataset.fingerprint, dataset.line_word, asked)
    with _lock:
        kept = _recent.pop(key, None)
        # Room is made first, so that a large sample is let go before the next is made.
        while _recent and (
            len(_recent) >= MOST_ENTRIES or len(dataset) + sum(n for _, n in _recent.values()) > MOST_ROWS
        ):
            del _recent[next(iter(_recent))]
    value: Value = kept[0] if kept else prepare()
    with _lock:
        _recent[key] = value, len(dataset)
    return value


def cached_regression(dataset: Dataset, outcome: str | None, spec: RegressionSpec, job: Job) -> Regression:
    roles = spec.model_dump_json(
        include={*RegressionSpec.column_fields, "row", "zeros_impossible", "exposure_unit", "exposure_recorded_in"}
    )
    asked = (outcome, roles, repr(spec.visit_roles), spec.ties, dataset.unfiltered and dataset.unfiltered.fingerprint)
    return cached(dataset, asked, lambda: prepare_regression(dataset, outcome, spec, job))
