"""A count at baseline is entered as log(x + 1): the log of the later mean rises far more nearly in line with that.

Only the wizard does this, by setting `forms`, so an analysis file means what it says.
"""

from collections.abc import Iterable, Iterator

import numpy as np

from engine.advice.column_profile import number_column, profile
from engine.data.dataset import Column, Dataset
from engine.messages import ChangeSpec, Notice
from engine.modelling.spec import Form, RegressionSpec
from engine.report.formats import listed

# The judgement is made as a box is ticked, so on about this many rows.
_MOST_ROWS = 20_000
_FEWEST_VALUES = 4
_LEAST_SKEWNESS, _LEAST_CORRELATION = 0.5, 0.2
# A baseline may have been counted over a longer or a shorter time.
_MOST_TIMES = 15


def could_be_logged(column: Column | None) -> bool:
    return column is not None and profile(column).lowest >= 0 and len(profile(column).levels) not in (1, 2)


def is_earlier_count(column: Column | None, outcome: Column | None) -> bool:
    """Whole numbers that start low and have a long tail, are of the outcome's size, and rise with it."""
    if column is None or outcome is None or not could_be_logged(column) or not profile(column).whole:
        return False
    both = np.array([column.values, outcome.values])[:, :: 1 + len(column.values) // _MOST_ROWS]
    x, y = both[:, np.isfinite(both).all(axis=0)]
    if len(np.unique(x)) < _FEWEST_VALUES or y.min() < 0 or not np.ptp(y):
        return False
    # Codes such as 1 to 5 have neither zeros nor a tail.
    starts_low = x.min() == 0 or (2 * x.min() <= np.median(x) and x.max() > 10)
    is_skewed = ((x - x.mean()) ** 3).mean() > _LEAST_SKEWNESS * x.std() ** 3
    is_alike = y.mean() / _MOST_TIMES < x.mean() < y.mean() * _MOST_TIMES
    return bool(starts_low and is_skewed and is_alike and np.corrcoef(np.log1p([x, y]))[0, 1] > _LEAST_CORRELATION)


def forms_with(dataset: Dataset, spec: RegressionSpec, baselines: Iterable[str | None]) -> dict[str, Form]:
    """With these columns logged, unless the analysis has them already, in a form that the analyst may have chosen."""
    settled = {*spec.adjustments(), *spec.reference}
    new = (name for name in baselines if name and name not in settled)
    return {**{name: "log1p" for name in new if could_be_logged(number_column(dataset, name))}, **spec.forms}


def forms_on_adding(dataset: Dataset, spec: RegressionSpec, name: str) -> dict[str, Form]:
    is_baseline = is_earlier_count(number_column(dataset, name), number_column(dataset, spec.outcome_name))
    return forms_with(dataset, spec, [name] if is_baseline else [])


def logged_notices(dataset: Dataset, spec: RegressionSpec, baselines: Iterable[str | None]) -> Iterator[Notice]:
    logged = [name for name in dict.fromkeys(baselines) if name and name in dataset and spec.forms.get(name) == "log1p"]
    if logged:
        titles = listed([f'"{dataset[name].title}"' for name in logged], 3)
        taken = "is taken as a count, and enters" if len(logged) == 1 else "are taken as counts, and enter"
        straight = {name: form for name, form in spec.forms.items() if name not in logged}
        text = f"{titles} {taken} as log(x + 1), which usually gives more power than a straight line."
        yield Notice("baseline_logged", text, "info", (ChangeSpec("Use a straight line", {"forms": straight}),))
