"""R code that repeats the answer and the rates of a table of totals."""

from collections.abc import Iterator, Mapping

from engine.inference.coefficients import coefficients
from engine.inference.estimates import Estimate
from engine.inference.totals import EXACT
from engine.modelling.rates import stratifiers
from engine.presenting.r.frame import RFrame, in_r_order
from engine.presenting.r.models import DIGITS, ours
from engine.presenting.r.syntax import number, numbers, string
from engine.presenting.rates.table import RateTable
from engine.report.precision import precision

# By an estimate's method: the function in helpers.R that gives its errors.
_ERRORS = {
    "likelihood": "poisson_errors",
    EXACT: "poisson_errors",
    "scaled": "own_errors",
    "leave_one_out": "midway_errors",
}


def table_code(frame: RFrame, table: RateTable) -> Iterator[str]:
    regression, headline = table.regression, table.headline
    group, exposure = regression.group, "d$exposure" if regression.exposure else "rep(1, nrow(d))"
    yield f"fit <- glm(y ~ {frame.formula(regression.sample.count_design)}, quasipoisson, d, control = exact)"
    if table.misfit:
        statistic = number(table.misfit.statistic, DIGITS)
        yield f'compare_figures("Test of fit", sum(residuals(fit, "pearson")^2), {statistic})'
    if group is None:
        found = in_r_order(regression.sample.count_design, coefficients(headline.inference))
        yield from _compared(table, {coefficient.name.title: coefficient.estimate for coefficient in found})
        return
    # A protocol's model follows with the others.
    name, effects = frame.names[group.name], () if headline.method.is_protocol else headline.effects
    log_ratios = {f"{effect.level} vs {group.levels[0]}": effect.log_ratio for effect in effects}
    yield from _compared(table, log_ratios, string(name))
    if regression.sample.whole:
        cells = table.cells(group)
        rates = numbers((limit for at in range(len(group.levels)) for limit in cells.rate(at) or ()), DIGITS)
        exact = f"exact_rates(d$y, {exposure}, d${name}, {precision().level})"
        yield f'compare_figures("Rates with exact limits",\n  {exact},\n  {rates})'
    if standard := table.standardisation:
        strata = ", ".join(frame.expression(variable) for variable in stratifiers(regression))
        rows = "TRUE" if standard.standard is None else f"d${name} == {string(standard.standard)}"
        limits = [*(own.rate for own in standard.groups), *(own.ratio for own in standard.groups)]
        figures = [own[0] if own else None for own in limits]
        theirs = f"with(d, standardised(y, {exposure}, {name}, interaction({strata}), {rows}))"
        yield f'compare_figures("Standardised rates and ratios",\n  {theirs},\n  {numbers(figures, DIGITS)})'


def _compared(table: RateTable, estimates: Mapping[str, Estimate | None], group: str = "") -> Iterator[str]:
    """The coefficients or, given its name, the group's overall effects: once for each kind of errors that they have."""
    for method in dict.fromkeys(estimate.method for estimate in estimates.values() if estimate):
        own = ours(list(estimates), [one if one and one.method == method else None for one in estimates.values()])
        errors = _ERRORS.get(method, "leave_one_out")
        if errors == "midway_errors" and table.regression.sample.clusters is not None:
            errors = "leave_one_out"
        theirs = f"overall_effect(fit, d, {group}, {errors})" if group else f"fit, errors = {errors}"
        yield f'compare("Headline, with {errors}",\n  {theirs},\n{own})'
