"""The tables and plots of a `two_groups` result."""

from dataclasses import replace

from engine.analyses.two_groups.analysis import TwoGroups
from engine.analyses.two_groups.methods import HORTONS, METHODS
from engine.analyses.two_groups.verdicts import verdict_of
from engine.inference.estimates import exponentiated
from engine.presenting.effect_picture import effect_picture
from engine.presenting.first_tab import first_tab
from engine.presenting.forest_plot import Branch, forest_plot
from engine.presenting.frequency_plots import distribution_plot, fit_plot, gap_plot
from engine.presenting.group_answer import rate_scale
from engine.presenting.missing.regression import complete_rows_note
from engine.presenting.trial.extras import is_thin
from engine.presenting.trial.results_table import results_table
from engine.presenting.wording import (
    P_HEADER,
    count_style,
    interval_cells,
    interval_headers,
    ratio_cells,
)
from engine.report.formats import Format, listed
from engine.report.plot import Series
from engine.report.tree import Formatted, Header, Layout, Row, Section, Table

_THIN = "With care. With small or sparse groups its p may be a little too small."


def answer_page(analysis: TwoGroups) -> Section:

    models = {
        key: model for key, tested in analysis.tested.items() if (model := tested.fitted) and model.model.has_likelihood
    }
    best = min(models, key=lambda key: models[key].fit.aic, default="")
    lines = {
        Series(METHODS[key].short, METHODS[key].style, key in ("poisson", best)): model.bars.sum(axis=0)
        for key, model in models.items()
    }
    outcome, observed = analysis.regression.outcome, analysis.observed.sum(axis=0)
    fit = fit_plot("observed", "Observed and fitted", outcome, analysis.bins, observed, lines, is_small=True)
    effect = effect_picture(analysis.regression, analysis.headline, analysis.findings, analysis.spec.margin)
    return first_tab(effect, fit, [results_table(analysis.groups)])


def methods_page(analysis: TwoGroups) -> Section:
    (headline,) = analysis.usual.effects
    branches = [Branch("Headline", headline.log_ratio, Series())] + [
        Branch(method.label, analysis.tested[key].log_ratio, Series(style=method.style))
        for key, method in METHODS.items()
        if method.model
    ]
    reference, other = analysis.group.levels
    caption = "The tests without a model give no ratio."
    forest = forest_plot("forest", "The ratio by each model", f"Ratio of {other} to {reference}", branches, caption)
    nodes = (*complete_rows_note(analysis.regression), _methods_table(analysis), forest, _differences_table(analysis))
    return Section("methods", "Every method", tuple(filter(None, nodes)), heading="The methods compared")


def _methods_table(analysis: TwoGroups) -> Table:
    protocol = analysis.spec.protocol_model

    def row(key: str) -> Row:
        method, tested = METHODS[key], analysis.tested[key]
        ratio = ratio_cells(tested.log_ratio)[:3] if method.model else ("",) * 3
        cells = (method.label, method.tests, *ratio, tested.p, verdict_of(analysis, key).text)
        return Row(cells, "strong" if key == protocol else "body", term=method.term)

    (headline,) = analysis.usual.effects
    if headline.log_ratio is None:
        trust = "Yes" if headline.p is not None else "Not available."
    else:
        trust = _THIN if is_thin(analysis.usual) else "Yes"
    tests = "Any event" if analysis.usual.no_events else "Means"
    usual = ("Headline", tests, *exponentiated(headline.log_ratio), headline.p, trust)
    rows = []
    if protocol:
        rows += [Row(("Fixed by the protocol",), "heading"), row(protocol), Row(("Sensitivity analyses",), "heading")]
    rows.append(Row(usual, "body" if protocol else "strong", term="headline"))
    for heading, keys in (("Usual methods", HORTONS), ("Other methods", tuple(METHODS)[len(HORTONS) :])):
        rows += [Row((heading,), "heading"), *(row(key) for key in keys if key != protocol)]
    headers = (
        Header("Method"),
        Header("Tests"),
        *interval_headers("Ratio", Format.RATIO, "ratio"),
        P_HEADER,
        Header("Can it be trusted here?", term="false_alarm"),
    )
    return Table("methods", "The comparison by every method", headers, tuple(rows), _method_notes(analysis))


def _method_notes(analysis: TwoGroups) -> tuple[str, ...]:
    notes = ["Report the headline, or the method that you fixed beforehand; never pick one for its p."]
    for key in ("permutation", "permutation_studentised"):
        if test := analysis.tested[key].permuted:
            how = f"{test.shuffles:,} shuffles, seed {analysis.spec.seed}" if test.shuffles else "exact"
            notes[0] += f" {METHODS[key].label}: {how}{', with close values pooled' if test.pooled else ''}."
    if analysis.regression.exposure:
        notes.append(
            "The models compare rates. Welch, Wilcoxon and the linear model use each one's own rate; the "
            "permutation tests shuffle events above those expected at the common rate."
        )
    if analysis.regression.sample.clusters is not None:
        notes.append("The models' errors allow for the clusters; the other tests take one value from each cluster.")
    if adjusted := analysis.regression.adjusted_for:
        notes.append(f"The headline and the models are adjusted for {listed(adjusted)}.")
    return tuple(notes)


def _differences_table(analysis: TwoGroups) -> Table:

    scale, unit = rate_scale(analysis.regression)
    found = {"Headline": None if analysis.usual.no_events else analysis.usual.effects[0].difference}
    found |= {METHODS[key].label: analysis.tested[key].difference for key in ("welch", "linear")}
    rows = tuple(
        Row((label, *interval_cells(difference and difference.scaled(scale)))) for label, difference in found.items()
    )
    headers = (Header("Method"), *interval_headers("Difference", Format.ESTIMATE, "difference"))
    title = "Difference in means: " + " minus ".join(reversed(analysis.group.levels))
    return Table("differences", title, headers, rows, (f"In events {unit}.",) if unit else ())


def summary_table(analysis: TwoGroups) -> Table:
    amount = count_style(analysis.regression)

    def row(title: str, field: str, style: Format = Format.STATISTIC) -> Row:
        return Row((title, *(Formatted(getattr(summary, field), style) for summary in analysis.summaries)))

    rows = [
        row("n with no gap" if analysis.regression.imputed else "n analysed", "n", Format.WHOLE),
        Row(("Missing", *(Formatted(count, Format.WHOLE) for count in analysis.missing))),
        row("Events", "events", amount),
        row("Mean", "mean"),
        row("Variance", "variance"),
        row("Lower quartile", "lower_quartile"),
        row("Median", "median"),
        row("Upper quartile", "upper_quartile"),
        replace(row("Maximum", "maximum", amount), row_level=True),
        row("Zeros", "zero_share", Format.PERCENT),
    ]
    scale, unit = rate_scale(analysis.regression)
    if unit and (totals := analysis.usual.totals):
        rates = scale * totals.observed_means
        rows.append(Row((f"Rate {unit}", *rates.tolist())))
    headers = (
        Header(analysis.regression.outcome),
        *(Header(level, Format.STATISTIC) for level in analysis.group.levels),
    )
    return Table("summary", "Each group's counts", headers, tuple(rows))


def fit_page(analysis: TwoGroups) -> Section:
    outcome, bins = analysis.regression.outcome, analysis.bins
    names, fits, gaps = analysis.groups.names, [], []
    for position, (name, observed) in enumerate(zip(names, analysis.observed, strict=True)):
        fitted = {
            Series(METHODS[key].short, METHODS[key].style, key in HORTONS): model.bars[position]
            for key, tested in analysis.tested.items()
            if (model := tested.fitted) and model.model.has_likelihood
        }
        fits.append(fit_plot(f"fit_{position}", f"Observed and fitted: {name}", outcome, bins, observed, fitted))
        gaps.append(gap_plot(f"gap_{position}", f"Observed minus expected: {name}", outcome, bins, observed, fitted))
    both = distribution_plot("distribution", f"Distribution of {outcome}", outcome, bins, analysis.observed, names)
    return Section("fit", "Fit", (Section("by_group", "", (*fits, *gaps), Layout.GRID), both))
