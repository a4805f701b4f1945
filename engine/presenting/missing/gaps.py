"""What is missing, and what filled it in. These suit any kind of analysis."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from engine.arrays import Floats, Integers
from engine.data.dataset import Dataset
from engine.fitting.forms import Banded, quantile_cuts
from engine.inference.estimates import Estimate
from engine.inference.pooling import PooledEstimate
from engine.messages import ChangeSpec
from engine.modelling.missing.gaps import Gaps
from engine.modelling.missing.imputation import COMPLETE_ONLY, Imputation
from engine.modelling.rows import show_rows
from engine.presenting.values import Values
from engine.presenting.wording import P_HEADER, interval_headers
from engine.report.formats import Format, counted, every, format_value
from engine.report.plot import Axis, Bars, Plot, Series
from engine.report.tree import Cell, Formatted, Header, Layout, Node, Row, Section, Table, Text

MOST_PATTERNS, MOST_PLOTS, MOST_BARS = 10, 8, 8
FILL_IN = ChangeSpec("Fill in the gaps", {"missing": "impute"})
# A title, the pooled log ratio, and that of the complete rows.
Beside = tuple[str, Estimate | None, Estimate | None]


def missing_page(nodes: Sequence[Node]) -> Section:
    return Section("missing", "Missing", tuple(nodes), heading="Missing values")


def opening(gaps: Gaps, imputation: Imputation | None, can_impute: bool) -> Text:
    lost, total = float(gaps.weights @ gaps.incomplete), float(gaps.weights.sum())
    said = f"{lost:,.0f} of {total:,.0f} ({format_value(gaps.share, Format.PERCENT)}) lack{'s' * (lost == 1)} a value."
    shown = show_rows(gaps.rows[gaps.incomplete])
    if imputation is None:
        text = f"{said} The answer leaves them out, which is fair if they are like the rest, given the predictors."
        return Text(text, actions=(shown, *[FILL_IN] * can_impute))
    helpers = [f'"{imputation.table[name].title}"' for name in imputation.auxiliary]
    text = (
        f"{said} The gaps were filled in {imputation.count} times from the other columns of the analysis"
        f"{f' and {every(helpers)}' if helpers else ''}, and the answers pooled. That is fair if those columns explain "
        "who has gaps (missing at random)."
    )
    return Text(text, actions=(shown, COMPLETE_ONLY))


def gap_tables(gaps: Gaps, dataset: Dataset, described: Sequence[str], is_imputed: bool) -> Iterator[Table]:
    yield _pattern_table(gaps)
    rows = []
    for found in gaps.contrasted([dataset[name] for name in dict.fromkeys(described) if name in dataset]):
        style = Format.PERCENT if found.is_share else Format.STATISTIC
        rows.append(Row((found.title, Formatted(found.complete, style), Formatted(found.incomplete, style), found.gap)))
    sides = ("Complete", "With gaps") if is_imputed else ("Kept", "Left out")
    headers = (Header(""), *(Header(side, Format.STATISTIC) for side in (*sides, "Standardised difference")))
    note = (
        "Among those who have each value. A standardised difference beyond about 0.2 either way suggests that the "
        "gaps did not fall by chance alone."
    )
    title = "Those with gaps, beside the rest" if is_imputed else "Those left out, beside those kept"
    yield from [Table("left_out", title, headers, tuple(rows), (note,))] if rows else []


def _pattern_table(gaps: Gaps) -> Table:
    patterns, total, titles = gaps.patterns(), float(gaps.weights.sum()), {c.name: c.title for c in gaps.columns}
    lines = [(every([titles[name] for name in lacking]) or "Nothing", size) for lacking, size in patterns]
    if rare := lines[MOST_PATTERNS:]:
        lines[MOST_PATTERNS:] = [(counted(len(rare), "rarer pattern"), sum(size for _, size in rare))]
    rows = [Row((name, size, size / total)) for name, size in lines]
    if len(gaps.by_column) > 1:
        rows.append(Row(("By column, with or without others",), "heading"))
        rows += [Row((column.title, size, size / total)) for column, size in gaps.by_column.items()]
    headers = (Header("Missing"), Header("n", Format.WHOLE), Header("Share", Format.PERCENT))
    return Table("pattern", "What is missing", headers, tuple(rows))


def beside_table(key: str, title: str, measure: str, lines: Sequence[Beside], imputation: Imputation) -> Table:
    def cells(found: Estimate | None) -> tuple[Cell, ...]:
        return (*found.exponentiated, found.p) if found else (None,) * 4

    def headers(group: str) -> Iterator[Header]:
        return (replace(own, group=group) for own in (*interval_headers(measure, Format.RATIO, "ratio"), P_HEADER))

    rows = tuple(
        Row((name, *cells(pooled), pooled.missing_share if isinstance(pooled, PooledEstimate) else None, *cells(alone)))
        for name, pooled, alone in lines
    )
    filled = f"Filled in (n = {len(imputation.rows):,})"
    of_filled = (*headers(filled), Header("Due to gaps", Format.PERCENT, filled))
    of_complete = headers(f"Complete rows (n = {imputation.complete.n:,})")
    note = "Due to gaps: the share of the estimate's variance that comes from not knowing the missing values."
    return Table(key, title, (Header(""), *of_filled, *of_complete), rows, (note,))


def imputed_plots(imputation: Imputation) -> Section:
    plots = tuple(_imputed_plot(imputation, name) for name in imputation.filled[:MOST_PLOTS])
    text = (
        "Filled-in values are copied from rows that are alike. They need not match the observed ones, since those with "
        "gaps may differ, but any shift should be one that you can explain."
    )
    grid = Section("plots", "", plots, Layout.GRID)
    return Section("imputed", "Filled-in values beside observed ones", (grid, Text(text, "note")))


def _imputed_plot(imputation: Imputation, name: str) -> Plot:
    source, title = imputation.problem.sources[name], imputation.table[name].title
    both: list[Floats] = [source.values[~source.gaps], imputation.drawn[name].ravel()]
    if labels := source.levels:
        codes: list[Integers] = [values.astype(np.intp) for values in both]
    else:
        bands = Banded(name, title, both[0], _round_cuts(both[0]))
        codes, labels = [bands.band_of(values) for values in both], _band_labels(bands)
    shares = np.array([np.bincount(own, minlength=len(labels)) / len(own) for own in codes])
    used = np.flatnonzero(shares.any(axis=0))
    x = np.arange(len(used), dtype=float)
    return Plot(
        f"imputed_{name}",
        f"{title}, observed and filled in",
        Axis(title, ticks=tuple(enumerate(labels[place] for place in used))),
        Axis("Share", Format.PERCENT),
        (
            Bars(Series("Observed"), x - 0.2, shares[0, used], width=0.38),
            Bars(Series("Filled in", 1), x + 0.2, shares[1, used], width=0.38),
        ),
    )


def _round_cuts(values: Floats) -> tuple[float, ...]:
    lowest, *others = quantile_cuts(values, np.ones(len(values)), MOST_BARS)
    return (lowest, *(cut for cut in dict.fromkeys(float(f"{cut:.4g}") for cut in others) if cut > lowest))


def _band_labels(bands: Banded) -> tuple[str, ...]:
    """Short ones, which do not tell the lowest value."""
    cuts, is_whole = bands.cuts, not (bands.values % 1).any()
    labels = [
        f"{low:,g}" + ("" if is_whole and high - low == 1 else f"–{high - 1:,g}" if is_whole else "–")
        for low, high in pairwise(cuts)
    ]
    if labels and not (is_whole and cuts[0] == 0):
        labels[0] = f"<{cuts[1]:,g}"
    return (*labels, f"{cuts[-1]:,g}+")


def gap_values(gaps: Gaps, imputation: Imputation | None) -> Values:
    values: Values = {
        "method": "impute" if imputation else "complete",
        "columns": {column.name: size for column, size in gaps.by_column.items()},
        "patterns": [{"missing": list(lacking), "n": size} for lacking, size in gaps.patterns()[:MOST_PATTERNS]],
    }
    if imputation:
        values |= {
            "imputations": imputation.count,
            "auxiliary": imputation.auxiliary,
            "n_complete": imputation.complete.n,
        }
    return values
