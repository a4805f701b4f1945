"""An analysis's rows with their gaps filled in many times, or a plain refusal."""

from collections.abc import Callable, Container, Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from engine.arrays import Flags, Floats, Integers
from engine.data.dataset import Column, Dataset, Kind
from engine.fitting.sample import Sample
from engine.inference.estimates import Estimate
from engine.inference.pooling import PooledEstimate
from engine.jobs import Job
from engine.messages import ChangeSpec, Notice, UserError
from engine.modelling.limits import LARGEST_PREDICTOR, MOST_LEVELS
from engine.modelling.missing.chained import BATCH, Problem, SourceColumn, impute
from engine.modelling.rows import Selection, refuse_values, show_rows, weight_values
from engine.modelling.spec import ImputingSpec
from engine.report.formats import counted, listed, whole_percent

FEWEST_SEEN, LEAST_SHARE_SEEN = 10, 0.2
# With more of a column missing than this, the answer rests largely on the imputation.
MUCH_MISSING = 0.5
MOST_CHOSEN = 100
# Imputations times rows times predictors, all of which are held at once.
MOST_CELLS = 60_000_000
COMPLETE_ONLY = ChangeSpec("Use the complete rows", {"missing": "complete"})


def unsupported(design: str) -> UserError:
    text = f"Countwise cannot impute missing values {design}. Use the complete rows, or impute in another program."
    return UserError("imputation_unsupported", text, COMPLETE_ONLY)


def too_little(cause: str) -> UserError:
    return UserError("too_little_observed", f"Too little was observed to fill in the gaps. {cause}", COMPLETE_ONLY)


@dataclass(frozen=True, eq=False)
class Imputation:
    """`table` has one row for each observation, and its gaps; `rows` are their places in the analysis's Dataset.

    `drawn` has what fills each incomplete column's gaps, shape (imputations, gaps). `complete` selects the rows that
    needed none, and `layout` is a regression's sample of the whole table without its designs.
    """

    table: Dataset
    rows: Integers
    problem: Problem
    modelled: tuple[str, ...]
    complete: Selection
    notices: tuple[Notice, ...]
    drawn: dict[str, Floats] = field(default_factory=dict)
    layout: Sample | None = None

    @property
    def count(self) -> int:
        return max(map(len, self.drawn.values()), default=0)

    @property
    def auxiliary(self) -> list[str]:
        return [name for name in self.problem.sources if name not in self.modelled]

    @property
    def filled(self) -> list[str]:
        """The columns of the analysis itself that had gaps."""
        return [name for name in self.modelled if name in self.drawn]

    def values(self, name: str, number: int) -> Floats:
        source = self.problem.sources[name]
        values = source.values.copy()
        if name in self.drawn:
            values[source.gaps] = self.drawn[name][number]
        return values

    def completed(self, number: int) -> Dataset:
        def whole(column: Column) -> Column:
            if column.name not in self.drawn:
                return column
            return replace(column, values=self.values(column.name, number).astype(column.values.dtype))

        return replace(self.table, columns=tuple(map(whole, self.table.columns)))

    def extended(self, count: int, seed: int, job: Job) -> "Imputation":
        """With so many imputations in all."""
        if count <= self.count:
            return self
        more = impute(self.problem, seed, self.count, count - self.count, job)
        drawn = {name: np.concatenate([self.drawn[name], new]) if self.drawn else new for name, new in more.items()}
        return replace(self, drawn=drawn)

    @property
    def everyone(self) -> Selection:
        complete, used = self.complete, np.unique(self.rows)
        left = complete.n + complete.n_dropped - len(self.rows)
        dropped = np.setdiff1d(complete.dropped, used)
        return replace(complete, used=used, dropped=dropped, n=len(self.rows), n_dropped=left, notices=self.notices)

    def restated(self, notices: Iterable[Notice]) -> tuple[Notice, ...]:
        """An analysis's notices, with those of the imputation in place of the count of rows left out."""
        return (*(notice for notice in notices if notice not in self.complete.notices), *self.notices)


@dataclass(frozen=True)
class Roles:
    """`modelled` columns can be imputed. A row is left out if it lacks one of `needed`, such as whose it is."""

    modelled: Sequence[str]
    needed: Sequence[str]
    categories: Container[str]
    weights: str | None


def gather(
    dataset: Dataset, spec: ImputingSpec, roles: Roles, complete: Selection, usable: Flags, helpers: Sequence[str] = ()
) -> Imputation | None:
    """With a Problem that knows only its columns, the first of which is the outcome. None if nothing can be filled."""
    rows = np.union1d(complete.used, complete.dropped)
    rows, lacking = rows[usable[rows]], []
    for name in [*roles.needed, *filter(None, [roles.weights])]:
        lacking += [name] * bool(dataset[name].missing[rows].any())
        rows = rows[~dataset[name].missing[rows]]
    if len(rows) == len(complete.used) and complete.n_dropped:
        return None
    others = dict.fromkeys([*spec.auxiliary, *helpers])
    taken = {*roles.modelled, *roles.needed, roles.weights}
    names = [*roles.modelled, *(name for name in others if name not in taken)]
    # So that nothing drawn depends on the order of the file.
    rows = rows[np.lexsort([dataset.usable(name).values[rows] for name in [*names, *roles.needed]])]
    copies = weight_values(dataset, roles.weights)[rows]
    check_room(copies.sum(), len(names), BATCH)
    rows = np.repeat(rows, copies.astype(np.intp))

    def prepared(column: Column) -> Column:
        if column.name == roles.weights:
            return replace(column, values=np.ones(len(rows)))
        return column.as_category() if column.name in roles.categories else column

    table = dataset.take(rows)
    table = replace(table, columns=tuple(map(prepared, table.columns)))
    sources, notices = {}, list(_notices(dataset, table, rows, roles.modelled, complete, lacking))
    for name in names:
        source = _source(dataset, table[name])
        seen = int((~source.gaps).sum())
        if source.gaps.any() and seen < max(FEWEST_SEEN, LEAST_SHARE_SEEN * len(rows)):
            cause = f'"{table[name].title}" has only {counted(seen, "value")} in {counted(len(rows), "row")}'
            if name in roles.modelled:
                least = f"at least {FEWEST_SEEN}, and {LEAST_SHARE_SEEN:.0%} of the rows, are needed"
                raise too_little(f"{cause}, and {least}. Leave it out, or use the complete rows.")
            notices.append(Notice("auxiliary_unused", f"{cause}, so it was not used to fill in the gaps."))
        else:
            sources[name] = source
    return Imputation(table, rows, Problem(sources, names[0]), tuple(roles.modelled), complete, tuple(notices))


def _source(dataset: Dataset, column: Column) -> SourceColumn:
    if column.kind is not Kind.CATEGORY:
        is_huge = np.abs(dataset[column.name].values) > LARGEST_PREDICTOR
        refuse_values(dataset, column.name, is_huge, "value_too_large", "that is too large to be real")
        return SourceColumn(column.values)
    if len(np.unique(column.values)) > MOST_LEVELS + 1:
        text = f'"{column.title}" has more than {MOST_LEVELS} categories, which is too many to fill in gaps with.'
        raise UserError("too_many_levels", f"{text} Merge some, or leave it out.")
    return SourceColumn(np.where(column.missing, np.nan, column.values), column.levels)


def _notices(
    dataset: Dataset, table: Dataset, rows: Integers, names: Sequence[str], complete: Selection, lacking: list[str]
) -> Iterable[Notice]:
    shares = {table[name].title: table[name].missing.mean() for name in names}
    if emptiest := [f"{whole_percent(share)} of {title}" for title, share in shares.items() if share > MUCH_MISSING]:
        yield Notice(
            "much_imputed",
            f"The answer rests heavily on filled-in values: {listed(emptiest)}. Report the complete rows' result too.",
            "caution",
            limitation=f"Much was imputed ({listed(emptiest)}), so the result rests heavily on the imputation model.",
        )
    if lacking:
        titles = listed([f'"{dataset[name].title}"' for name in lacking])
        left = np.setdiff1d(complete.dropped, rows)
        text = f"Rows with no value of {titles} were left out, since that cannot be filled in."
        yield Notice("rows_dropped", text, "caution" if len(left) > 0.1 * len(rows) else "info", (show_rows(left),))


def check_room(rows: float, width: int, count: int) -> None:
    if rows * width * count > MOST_CELLS:
        text = (
            f"{count} imputations of {rows:,.0f} observations with these columns would take too much memory. Use "
            "fewer columns or imputations, or use the complete rows."
        )
        raise UserError("too_much_to_impute", text, COMPLETE_ONLY)


def drawn_enough(
    start: Imputation, spec: ImputingSpec, answer: Callable[[Imputation], Iterable[Estimate | None]], job: Job
) -> Imputation:
    """One imputation for each 1% of information that is missing (White, Royston and Wood 2011), in whole batches.

    A first batch gives that share for the `answer`, and is kept.
    """
    rows, width = start.problem.rows, start.problem.width
    check_room(rows, width, spec.imputations or BATCH)
    first = start.extended(spec.imputations or BATCH, spec.seed, job)
    if spec.imputations:
        return first
    shares = [found.missing_share for found in answer(first) if isinstance(found, PooledEstimate)]
    room = min(MOST_CHOSEN, MOST_CELLS // (rows * width))
    return first.extended(
        BATCH * int(min(np.ceil(100 * max(shares, default=0) / BATCH), room // BATCH)), spec.seed, job
    )
