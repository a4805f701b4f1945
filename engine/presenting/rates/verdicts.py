"""Whether a table of totals varies as chance alone would have it, and whether its strata share a ratio."""

from collections.abc import Iterator

import numpy as np

from engine.data.dataset import number_text
from engine.fitting.variables import Numeric
from engine.messages import ChangeSpec, Notice, Statement
from engine.modelling.answer_method import CLEAR_MISFIT, POISSON_TOTALS, ROBUST_FROM_DF
from engine.modelling.limits import MOST_STRATA
from engine.modelling.rates import StratumRatios
from engine.presenting.checks.verdicts import BORDERLINE, Verdict
from engine.presenting.rates.table import RateTable
from engine.report.formats import Format, counted, format_value, p_phrase
from engine.report.precision import clear_below


def differing(table: RateTable) -> list[StratumRatios]:
    return [strata for strata in table.strata if strata.differ and strata.differ.p < clear_below()]


def fit_verdict(table: RateTable) -> Verdict | None:
    """None if the model has a coefficient for every row."""
    if (test := table.misfit) is None:
        return None
    figures = f"Pearson's χ² {format_value(test.statistic, Format.STATISTIC)} on {test.df:,} df, {p_phrase(test.p)}"
    if test.p >= BORDERLINE:
        return Verdict(
            "table_fit", "good", Statement(f"The totals varied no more than chance allows ({figures})."), test.p
        )
    varied = f"The totals varied {test.statistic / test.df:,.1f} times as much as chance allows ({figures})"
    advice = "" if differing(table) else "Adjust for whatever else tells the rows apart."
    if test.df >= ROBUST_FROM_DF or table.regression.sample.clusters is not None:
        return Verdict("table_fit", "good", Statement(f"{varied}, which the answer's interval allows for."), test.p)
    if test.p <= CLEAR_MISFIT:
        said = Statement(f"{varied}, so the interval was widened.", advice)
        return Verdict("table_fit", "caution", said, test.p, tuple(_as_strata(table)))
    finding = f"{varied}. That is no clear failure, so the interval is Poisson's, and it may be too narrow."
    return Verdict("table_fit", "caution", Statement(finding, advice), test.p, tuple(_as_strata(table)))


def _as_strata(table: RateTable) -> Iterator[ChangeSpec]:
    """A straight line through bands of age is the commonest cause of a poor fit."""
    for variable in table.regression.sample.count_design.variables:
        values = np.unique(variable.values)
        if type(variable) is Numeric and 2 < len(values) <= min(MOST_STRATA, len(variable.values) // 2):
            reference = {**table.spec.reference, variable.name: number_text(values[0])}
            yield ChangeSpec(f'Take "{variable.title}" as categories', {"reference": reference})


def strata_sentence(strata: StratumRatios) -> str:
    if strata.differ is None:
        return ""
    title, p = strata.variable.title, p_phrase(strata.differ.p)
    if strata.differ.p >= clear_below():
        return f"The ratio did not clearly differ by {title} ({p})."
    first = (log_ratios[0] for log_ratios in strata.log_ratios)
    finite = {
        level: own for level, own in zip(strata.variable.levels, first, strict=True) if own and np.isfinite(own.value)
    }
    ends = ""
    if len(finite) > 1 and len(strata.log_ratios[0]) == 1:
        ordered = sorted(finite, key=lambda level: finite[level].value)
        low, high = (
            f"{format_value(finite[at].exponentiated[0], Format.RATIO)} at {at}" for at in (ordered[0], ordered[-1])
        )
        ends = f", from {low} to {high}"
    return f"The ratio differed by {title} ({p}){ends}, so the overall ratio is an average."


def notices_of(table: RateTable) -> Iterator[Notice]:
    """One cause gets one caution: a ratio that differs is what a borderline misfit usually is."""
    for strata in differing(table):
        yield Statement(strata_sentence(strata), "Report it by stratum.", limitation="").notice(
            "ratios_differ", "caution"
        )
    verdict, is_poisson = fit_verdict(table), table.headline.method is POISSON_TOTALS
    if verdict and verdict.level != "good" and not (is_poisson and differing(table)):
        yield verdict.notice
    if verdict is None and is_poisson:
        finding = (
            f"With {counted(len(table.regression.sample), 'row')} the fit cannot be tested, so events are taken to be "
            "independent. If they come in outbreaks, or several to a person, the interval is too narrow."
        )
        yield Statement(finding).notice("fit_untested")
    if not table.regression.sample.whole:
        finding = f'"{table.regression.outcome}" has fractions. The intervals hold only if it is a number of events.'
        yield Statement(finding, "Choose the cases, not a rate.").notice("totals_with_fractions", "caution")
