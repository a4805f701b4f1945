"""The tables of an interaction, and the section that holds them with its plot."""

import math
from collections.abc import Callable, Sequence

from engine.inference.pairs import Pair
from engine.modelling.headline import Headline
from engine.modelling.interactions import MOST_CELLS_IN_PAIRS, CellMeans, Interaction, Slopes
from engine.modelling.regression import Regression
from engine.presenting.group_answer import headline_method, rate_scale
from engine.presenting.interactions.plots import interaction_plot, mean_noun
from engine.presenting.interactions.sentences import outer_of, verdict
from engine.presenting.wording import P_HEADER, interval_headers, pair_cells, ratio_cells, ratio_headers
from engine.report.formats import Format
from engine.report.plot import Plot
from engine.report.tree import Header, Layout, Node, Row, Section, Table, Text

_LETTERS = Header("Letters", term="letters")
_DASH = "A dash marks what the data cannot estimate, as where there were no events or no observations."


def interaction_nodes(regression: Regression, headline: Headline, found: Interaction) -> tuple[Node, ...]:
    opening = (
        Text(verdict(found), "strong"),
        interaction_plot(regression, found),
        main_table(regression, headline, found),
    )
    if isinstance(found, Slopes):
        labels, title = found.inner.labels, f"Slopes compared between each pair of {found.inner.variable.title}"
        pairs = _pairs("pairs", title, found.pairs, lambda pair: (f"{labels[pair.later]} vs {labels[pair.earlier]}",))
        return (*opening, pairs) if len(labels) > 2 else opening

    def both(pair: Pair) -> tuple[str, ...]:
        return (" vs ".join(", ".join(found.labels(cell)) for cell in (pair.later, pair.earlier)),)

    tables = [within_table(regression, found), within_table(regression, found, swapped=True)]
    tables += [_pairs("pairs", "All pairs", found.pairs, both, regression)] if found.pairs else []
    choices = tuple(Section(table.key, table.title, (table,), reported=True) for table in tables)
    return (*opening, Section("comparisons", "Compare", choices, Layout.CHOICE))


def interaction_exhibits(
    regression: Regression, headline: Headline, found: Interaction
) -> list[tuple[Table | Plot, str]]:
    """For a manuscript, each with what it shows."""
    both = f"{outer_of(found).title} and {found.inner.variable.title}"
    listing = (
        f"the {mean_noun(regression).lower()} of each combination" if isinstance(found, CellMeans) else "each slope"
    )
    return [
        (interaction_plot(regression, found), f"{regression.outcome} by {both}"),
        (main_table(regression, headline, found), listing),
    ]


def main_table(regression: Regression, headline: Headline, found: Interaction) -> Table:
    """The mean of each combination, or the slope in each group."""
    notes, (scale, unit) = [headline_method(headline)], rate_scale(regression)
    if found.letters:
        adjusted = f", allowing for all {len(found.pairs)} pairs" * (len(found.pairs) > 1)
        notes.append(f"Those that share a letter do not clearly differ{adjusted}.")
    else:
        notes.append(f"With more than {MOST_CELLS_IN_PAIRS} of them, not every pair is compared.")
    if isinstance(found, Slopes):
        marks = found.letters or [""] * len(found.inner)
        rows = (
            Row((label, *ratio_cells(slope), mark))
            for label, slope, mark in zip(found.inner.labels, found.log_ratios, marks, strict=True)
        )
        headers = (Header(found.inner.variable.title), *ratio_headers(), _LETTERS)
        title = f"Slopes by {found.inner.variable.title}: {found.step}"
        return Table("slopes", title, headers, tuple(rows), (*notes, *[_DASH] * (not all(found.log_ratios))))
    if len(regression.sample.count_design.variables) > 2:
        notes.append("Each is averaged over the other predictors, as they are in the whole sample.")
    notes += [f"Rates are events {unit}."] * bool(unit) + [_DASH] * any(math.isnan(mean.low) for mean in found.means)
    marks, noun = found.letters or [""] * len(found.means), mean_noun(regression)
    rows = (
        Row((*found.labels(cell), float(found.sizes[cell]), *(scale * figure for figure in mean), marks[cell]))
        for cell, mean in enumerate(found.means)
    )
    outer, inner = found.outer.variable.title, found.inner.variable.title
    headers = (
        Header(outer),
        Header(inner),
        Header("n", Format.WHOLE),
        *interval_headers(noun, Format.RATIO, "average_prediction"),
        _LETTERS,
    )
    return Table("means", f"{noun}s by {outer} and {inner}", headers, tuple(rows), tuple(notes))


def within_table(regression: Regression, cells: CellMeans, swapped: bool = False) -> Table:
    """The levels of the inner factor against each other within each of the outer, or the other way round."""
    fixed, moved = (1, 0) if swapped else (0, 1)
    titles = cells.outer.variable.title, cells.inner.variable.title

    def named(pair: Pair) -> tuple[str, ...]:
        later, earlier = cells.labels(pair.later), cells.labels(pair.earlier)
        return later[fixed], f"{later[moved]} vs {earlier[moved]}"

    pairs = cells.outer_within_inner if swapped else cells.inner_within_outer
    title = f"{titles[moved]} within each {titles[fixed]}"
    return _pairs(f"within_{fixed}", title, pairs, named, regression, (titles[fixed], titles[moved]))


def _pairs(
    key: str,
    title: str,
    pairs: Sequence[Pair],
    named: Callable[[Pair], tuple[str, ...]],
    of_means: Regression | None = None,
    leading: Sequence[str] = ("Pair",),
) -> Table:
    """Means have differences too, in the units of their regression; slopes have only ratios."""
    scale = rate_scale(of_means)[0] if of_means else None
    rows = [Row((*named(pair), *pair_cells(pair, scale))) for pair in pairs]
    made = sum(bool(pair.log_ratio) for pair in pairs)
    headers = (
        *map(Header, leading),
        *interval_headers("Ratio", Format.RATIO, "ratio"),
        *(interval_headers("Difference", Format.RATIO, "difference") if scale else ()),
        Header("p (Holm)", Format.P, term="holm") if made > 1 else P_HEADER,
    )
    note = f"p is for the ratio, and allows for the {made} comparisons in this table; the intervals do not."
    return Table(key, title, headers, tuple(rows), (*[note] * (made > 1), *[_DASH] * (made < len(pairs))))
