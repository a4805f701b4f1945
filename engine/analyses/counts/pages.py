"""The pages of a `counts` result."""

from collections.abc import Sequence
from dataclasses import replace

from engine.analyses.counts import comparison_tables as tables
from engine.analyses.counts.analysis import CountsAnalysis
from engine.analyses.counts.choice import ranked
from engine.analyses.counts.reasons import recommendation, xia_procedure
from engine.fitting.variables import level_name
from engine.modelling.fitted import Failed, Fitted
from engine.presenting.estimate_tables import estimate_nodes
from engine.presenting.frequency_plots import distribution_plot, fit_plot, gap_plot
from engine.presenting.missing.regression import complete_rows_note
from engine.presenting.predictions.page import predictions_page
from engine.presenting.predictions.setting import Predicting
from engine.presenting.strata import strata_of
from engine.report.plot import Plot, Series
from engine.report.tree import Layout, Node, Section, Text


def best_fit_plot(analysis: CountsAnalysis) -> Plot:
    """Poisson and the best model, or the best so far. The others can be switched on."""
    leading = [analysis.recommended] if analysis.recommended else ranked(analysis.fitted)[:1]
    used = [*leading, *analysis.distributions[:1], analysis.fitted.get(analysis.spec.protocol_model or "")]
    families = [fitted.fit.requested for fitted in used if fitted]
    lines = {
        Series(fitted.model.short, fitted.model.style, fitted.fit.requested in families): fitted.bars.sum(axis=0)
        for fitted in analysis.distributions
    }
    outcome, observed = analysis.regression.outcome, analysis.observed.sum(axis=0)
    return fit_plot("observed", "Observed and fitted", outcome, analysis.bins, observed, lines, is_small=True)


def models_page(analysis: CountsAnalysis, about_models: Sequence[Node] = ()) -> Section:
    compared: tuple[Node | None, ...] = (
        tables.side_by_side(analysis),
        tables.zeros_table(analysis),
        tables.tests_table(analysis),
        xia_procedure(analysis.xia) if analysis.xia else None,
    )
    title = "Side by side" if analysis.survey else "Side by side, and tests between the models"
    parts: tuple[tuple[str, str, tuple[Node, ...]], ...] = (
        ("compare", title, tuple(filter(None, compared))),
        ("estimates", "Each model's estimates", _estimates(analysis)),
        ("fit", "Observed and fitted, in detail", _fit_nodes(analysis)),
    )
    folds = (Section(key, title, nodes, Layout.FOLDED, reported=True) for key, title, nodes in parts if nodes)
    opening: tuple[Node | None, ...] = (
        *complete_rows_note(analysis.regression),
        *recommendation(analysis),
        tables.ranking_table(analysis),
        tables.effects_table(analysis),
    )
    return Section("models", "Models", (*filter(None, opening), *folds, *about_models))


def predictions(analysis: CountsAnalysis) -> Section:
    spec, best = analysis.spec, analysis.recommended
    best = best and analysis.fitted.get(spec.protocol_model or "", best)
    if best is None or spec.outcome is None:
        text = "There is no model to predict from." if analysis.finished else "Waiting for the models…"
        return Section("predictions", "Predictions", (Text(text, "note"),), reported=False)
    sources = sorted(analysis.fitted.values(), key=lambda fitted: fitted is not best)
    setting, observed = Predicting(analysis.regression, spec, sources), analysis.observed.sum(axis=0)
    page = predictions_page(setting, analysis.dataset, spec.outcome, spec.exposure, analysis.bins, observed)
    return replace(page, children=(*complete_rows_note(analysis.regression), *page.children), reported=False)


def _fit_nodes(analysis: CountsAnalysis) -> tuple[Node, ...]:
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
        nodes = (Section("rows", "Show", (Section("everyone", "All", nodes), *by_group), Layout.CHOICE),)
    distribution = distribution_plot(
        "distribution", f"Distribution of {outcome}", outcome, bins, analysis.observed, names
    )
    return (*nodes, distribution)


def _estimates(analysis: CountsAnalysis) -> tuple[Node, ...]:
    order = sorted(analysis.models.values(), key=lambda fitted: fitted is not analysis.recommended)
    choices = tuple(_model_section(analysis, fitted) for fitted in order)
    return (Section("model", "Model", choices, Layout.CHOICE),) if analysis.finished else ()


def _model_section(analysis: CountsAnalysis, fitted: Fitted | Failed) -> Section:
    if isinstance(fitted, Failed):
        return Section(fitted.key, fitted.model.label, analysis.notices_of(fitted))
    estimates = estimate_nodes(fitted, analysis.regression.exposure, strata_of(analysis.regression))
    title = fitted.model.label + (" (recommended)" if fitted is analysis.recommended else "")
    return Section(fitted.key, title, (Text(fitted.model.guidance, "note"), *analysis.notices_of(fitted), *estimates))
