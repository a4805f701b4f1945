"""Which rows an analysis uses, with a message for any value that cannot be what its role needs."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from engine.arrays import Flags, Floats, Integers
from engine.data.dataset import Dataset
from engine.messages import AddStep, Notice, ShowRows, UserError
from engine.modelling.limits import LARGEST_COUNT
from engine.report.formats import counted, listed, whole_percent


@dataclass(frozen=True, eq=False)
class Selection:
    """`used` and `dropped` are positions in the Dataset. `n` and `n_dropped` count what the rows stand for.

    Rows `at_baseline` are neither used nor dropped: they serve only as a predictor of the later ones.
    """

    used: Integers
    dropped: Integers
    n: int
    n_dropped: int
    weighted: bool
    notices: tuple[Notice, ...]
    at_baseline: Integers = field(default_factory=lambda: np.empty(0, int))

    @property
    def unit(self) -> str:
        return "observation" if self.weighted else "row"


def show_rows(rows: Integers, column: str | None = None) -> ShowRows:
    return ShowRows("Show", tuple(rows.tolist()), column)


def refuse_values(dataset: Dataset, name: str, bad: Flags, code: str, rule: str) -> None:
    """Stop at the first bad value, naming its column and line."""
    if bad.any():
        column, rows = dataset[name], np.flatnonzero(bad)
        value = column.text(rows[0])
        more = f" ({counted(len(rows), 'such value')} in all)" if len(rows) > 1 else ""
        raise UserError(
            code,
            f'"{column.title}" has {value} on {dataset.place(rows[0])}{more}, but {rule}. '
            "Correct it or, if it is a code for a missing answer, treat it as missing.",
            show_rows(rows, name),
            AddStep(f"Treat {value} as missing", {"step": "declare_missing", "column": name, "values": [value]}),
        )


def count_values(dataset: Dataset, name: str) -> Floats:
    values = dataset.numbers(name)
    refuse_values(dataset, name, values < 0, "negative_count", "a count cannot be negative")
    refuse_values(dataset, name, values > LARGEST_COUNT, "count_too_large", "counts can be at most a million million")
    return values


def weight_values(dataset: Dataset, name: str | None) -> Floats:
    if name is None:
        return np.ones(len(dataset))
    values = dataset.numbers(name)
    bad = (values < 0) | (values > LARGEST_COUNT) | (np.abs(values - np.rint(values)) > 1e-9)
    if bad.any():
        rows = np.flatnonzero(bad)
        raise UserError(
            "bad_weight",
            f'"{dataset[name].title}" has {dataset[name].text(rows[0])} on {dataset.place(rows[0])}. A weight says how '
            "many people a row stands for, so it must be a whole number, 0 or more. Correct it or, if it is a sampling "
            "weight, say that a row is a respondent in a weighted survey.",
            show_rows(rows, name),
        )
    return np.rint(values)


def select_rows(
    dataset: Dataset,
    names: Iterable[str],
    weights: str | None = None,
    uninformative: Flags | None = None,
    among: Flags | None = None,
) -> Selection:
    """The rows with a value in every named column. `uninformative` rows are dropped too; the caller says why.

    Rows not `among` those of interest count neither as used nor as dropped.
    """
    frequencies = weight_values(dataset, weights)
    stands_for = np.nan_to_num(frequencies, nan=1) * (1 if among is None else among)
    incomplete, gaps = np.zeros(len(dataset), bool), {}
    for name in dict.fromkeys([*names, *([weights] if weights else [])]):
        missing = dataset.usable(name).missing & (stands_for > 0)
        if missing.any():
            incomplete |= missing
            gaps[name] = stands_for[missing].sum()
    dropped = incomplete if uninformative is None else incomplete | (uninformative & (stands_for > 0))
    used = ~dropped & (stands_for > 0)
    by_column = listed(
        [f'"{dataset[name].title}" ({gaps[name]:,.0f})' for name in sorted(gaps, key=lambda n: -gaps[n])]
    )
    if not used.any():
        cause = f"Values are missing in {by_column}. Leave out the emptiest column." if gaps else "Check the data."
        raise UserError("no_rows", f"No rows are left to analyse. {cause}")
    notices = []
    if gaps:
        lost = stands_for[incomplete].sum()
        notices.append(
            Notice(
                "rows_dropped",
                f"{counted(lost, 'observation' if weights else 'row')} {'was' if lost == 1 else 'were'} left out "
                f"for lack of a value in {by_column}.",
                "caution" if lost > 0.1 * stands_for.sum() else "info",
                (show_rows(np.flatnonzero(incomplete)),),
                limitation=f"Data were incomplete for {whole_percent(lost / stands_for.sum())} of the observations, "
                "whose exclusion would bias the estimates if they differed from the rest.",
            )
        )
    totals = int(stands_for[used].sum()), int(stands_for[dropped].sum())
    return Selection(np.flatnonzero(used), np.flatnonzero(dropped), *totals, weights is not None, tuple(notices))
