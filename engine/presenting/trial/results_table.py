"""The one table of results: each group's own figures, and its comparison with the reference."""

from collections.abc import Sequence

import numpy as np

from engine.inference.effects import Effect
from engine.inference.inference import Prediction
from engine.inference.pairs import Pair
from engine.modelling.regression import Regression
from engine.presenting.group_answer import (
    GroupAnswer,
    difference_figures,
    headline_method,
    rate_scale,
)
from engine.presenting.nouns import cluster_word, row_word
from engine.presenting.wording import (
    P_HEADER,
    contrast_cells,
    count_style,
    estimate_header,
    ratio_figures,
    ratio_headers,
    ratio_name,
)
from engine.report.formats import Format, every, format_value, listed, p_phrase, sentence_case
from engine.report.precision import level_text
from engine.report.tree import Cell, Figures, Header, Row, Table

_MOST_IN_A_NOTE = 4


def results_table(groups: GroupAnswer) -> Table:
    regression, totals = groups.regression, groups.totals
    counted: dict[Header, list[float]] = {}
    if regression.sample.clusters is not None:
        counted[Header(sentence_case(cluster_word(regression)), Format.WHOLE)] = totals.units.tolist()
    if not regression.sample.sampling.are_totals:
        counted[Header(sentence_case(row_word(regression)) if counted else "n", Format.WHOLE)] = totals.n.tolist()
    hidden = np.where(groups.is_one_alone, np.nan, 1)
    counted[Header("Events", count_style(regression))] = (hidden * totals.events).tolist()
    if regression.exposure:
        times = time_at_risk(groups)
        counted[Header(_time_title(regression), time_style(times))] = (hidden * times).tolist()
    headers = (
        Header(groups.group.title),
        *counted,
        estimate_header(groups.noun, "headline"),
        estimate_header(sentence_case(ratio_name(regression)), "ratio"),
        estimate_header("Difference", "difference"),
        P_HEADER,
    )
    levels = [None if alone else _level(level) for level, alone in zip(groups.levels, groups.is_one_alone, strict=True)]
    rows = (
        Row((level, *(column[place] for column in counted.values()), levels[place], *compared))
        for place, (level, compared) in enumerate(zip(groups.group.levels, _comparisons(groups), strict=True))
    )
    title = f"{'Rate of' if regression.exposure else 'Mean'} {regression.counted} by {groups.group.title}"
    return Table("headline", title, headers, tuple(rows), _notes(groups))


def time_at_risk(groups: GroupAnswer) -> list[float]:
    """By group, in the unit in which rates are told."""
    scale = groups.regression.time_scale
    times: list[float] = (groups.totals.exposure * (scale.factor if scale else 1)).tolist()
    return times


def time_style(times: Sequence[float]) -> Format:
    if min(times) >= 1000 or np.allclose(times, np.rint(times), rtol=0):
        return Format.WHOLE
    return Format.AMOUNT if min(times) >= 10 else Format.ESTIMATE


def _time_title(regression: Regression) -> str:
    scale = regression.time_scale
    if scale and regression.sample.sampling.are_totals:
        return f"Person-{scale.reported}"
    return f"{scale.reported.capitalize()} at risk" if scale else f"Total {regression.exposure}"


def _level(level: Prediction) -> Cell:
    return Figures.of(level[:1] if np.isnan(level.low) else level, Format.RATIO)


def _comparisons(groups: GroupAnswer) -> list[tuple[Cell, ...]]:
    lines: list[tuple[Cell, ...]] = [("Reference", "", "")]
    for effect in groups.comparison.effects:
        difference = None if effect.level in groups.headline.no_events else effect.difference
        ratio = ratio_figures(effect.log_ratio)
        lines.append((ratio, difference_figures(groups.regression, difference), effect.p))
    return lines


def _notes(groups: GroupAnswer) -> tuple[str, ...]:
    regression, names, unit = groups.regression, groups.group.levels, groups.unit
    said = [f"Rates and differences are in events {unit}."] if unit else []
    said.append(headline_method(groups.headline))
    said += ["Estimates are weighted; the counts beside them are not."] * bool(regression.sample.survey)
    if regression.adjusted_for:
        said.append(f"Adjusted for {every(regression.adjusted_for)}.")
    if regression.imputes_outcome:
        said.append("Events include imputed ones.")
    elif groups.are_adjusted and len(names) <= _MOST_IN_A_NOTE:
        observed = (
            format_value(mean, Format.RATIO) for mean in rate_scale(regression)[0] * groups.totals.observed_means
        )
        said.append(f"The observed {'rates' if unit else 'means'} were {every(list(observed))}.")
    if joint := groups.comparison.joint:
        said.append(f"All groups together: {p_phrase(joint.p)}.")
    said += [
        f"The ratio of {none.empty} to {none.other} is at most {format_value(none.limit, Format.RATIO)} (one-sided "
        f"{level_text()} limit); its p is exact, and neither is adjusted."
        for none in groups.headline.no_events.values()
    ]
    return (" ".join(said),)


def pairs_table(regression: Regression, pairs: Sequence[Pair]) -> Table:
    assert regression.group is not None
    levels, unit = regression.group.levels, rate_scale(regression)[1]
    headers = (
        Header("Comparison"),
        estimate_header(sentence_case(ratio_name(regression)), "ratio"),
        estimate_header("Difference", "difference"),
        P_HEADER,
        Header("Holm p", Format.P, term="holm"),
    )
    rows = (
        Row(
            (
                f"{levels[pair.later]} vs {levels[pair.earlier]}",
                ratio_figures(pair.log_ratio),
                difference_figures(regression, pair.difference),
                pair.log_ratio.p if pair.log_ratio else None,
                pair.adjusted_p,
            )
        )
        for pair in pairs
    )
    tested = sum(pair.adjusted_p is not None for pair in pairs)
    note = f"Holm's p allows for all {tested:,} comparisons; the intervals do not." * (tested > 1)
    note += f" Differences are in events {unit}." * bool(unit)
    return Table("pairs", "Every pair of groups", headers, tuple(rows), tuple(filter(None, [note.strip()])))


def crude_table(regression: Regression, crude: Sequence[Effect], adjusted: Sequence[Effect]) -> Table:
    assert regression.group is not None
    rows = []
    for before, after in zip(crude, adjusted, strict=True):
        rows.append(Row((f"{before.level} vs {regression.group.levels[0]}",), "heading"))
        rows += [
            Row(("Crude", *contrast_cells(before)), term="crude"),
            Row(("Adjusted", *contrast_cells(after)), term="headline"),
        ]
    note = (
        f"Both use the answer's method and the same rows. Adjusted for {listed(regression.adjusted_for)}. "
        "A large gap between them means that the groups differ in something that matters for the count."
    )
    return Table("crude", "Crude and adjusted effects", (Header("Effect"), *ratio_headers()), tuple(rows), (note,))
