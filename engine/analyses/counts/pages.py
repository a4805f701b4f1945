"""The pages of a `counts` result."""

from collections.abc import Sequence

from engine.analyses.counts import comparison_tables as tables
from engine.analyses.counts.analysis import CountsAnalysis
from engine.analyses.counts.reasons import xia_procedure
from engine.fitting.variables import level_name
from engine.modelling.fitted import Failed, Fitted
from engine.presenting.estimate_tables import estimate_nodes
from engine.presenting.frequency_plots import distribution_plot, fit_plot, gap_plot
from engine.report.plot import Series
from engine.report.tree import Layout, Node, Section, Text


def fit_page(analysis: CountsAnalysis) -> Section:
    outcome, group, bins = analysis.regression.outcome, analysis.regression.group, analysis.bins

    def plots(key: str, suffix: str, groups: slice) -> tuple[Node, ...]:
        observed = analysis.observed[groups].sum(axis=0)
        fitted = {
            Series(fitted.model.short, fitted.model.style): fitted.bars[groups].sum(axis=0)
            for fitted in analysis.distributions
        }
        return (
            fit_plot(f"fit{key}", f"Observed and fitted{suffix}", outcome, bins, observed, fitted),
            gap_plot(f"gap{key}", f"Observed minus expected{suffix}", outcome, bins, observed, fitted),
        )

    nodes = plots("", "", slice(None))
    names = [level_name(group, level) for level in group.levels] if group else []
    if names:
        by_group = (
            Section(f"group_{name}", name, plots(f"_{position}", f": {name}", slice(position, position + 1)))
            for position, name in enumerate(names)
        )
        nodes = (Section("rows", "Show", (Section("everyone", "Everyone", nodes), *by_group), Layout.CHOICE),)
    distribution = distribution_plot(
        "distribution", f"Distribution of {outcome}", outcome, bins, analysis.observed, names
    )
    return Section("fit", "Fit", (*nodes, distribution))


def compare_page(analysis: CountsAnalysis, title: str = "Compare models") -> Section:
    nodes = (
        tables.ranking_table(analysis),
        tables.effects_table(analysis),
        tables.side_by_side(analysis),
        tables.zeros_table(analysis),
        tables.tests_table(analysis),
        xia_procedure(analysis.xia) if analysis.xia else None,
    )
    return Section("compare", title, tuple(filter(None, nodes)))


def estimates_page(analysis: CountsAnalysis, overall: Sequence[Node]) -> Section:
    """`overall` leads the page, and has the tables behind the answer."""
    order = sorted(analysis.models.values(), key=lambda fitted: fitted is not analysis.recommended)
    choices = tuple(_model_section(analysis, fitted) for fitted in order)
    by_model = [Section("model", "Model", choices, Layout.CHOICE)] if analysis.finished else []
    return Section("estimates", "Estimates", (*overall, *by_model))


def _model_section(analysis: CountsAnalysis, fitted: Fitted | Failed) -> Section:
    if isinstance(fitted, Failed):
        return Section(fitted.key, fitted.model.label, analysis.notices_of(fitted))
    estimates = estimate_nodes(fitted, analysis.regression.exposure)
    title = fitted.model.label + (" (recommended)" if fitted is analysis.recommended else "")
    return Section(fitted.key, title, (Text(fitted.model.guidance, "note"), *analysis.notices_of(fitted), *estimates))
