"""The Predictions page of a `counts` analysis."""

from dataclasses import replace

from engine.analyses.counts.analysis import CountsAnalysis
from engine.presenting.missing.regression import complete_rows_note
from engine.presenting.predictions.page import predictions_page
from engine.presenting.predictions.setting import Predicting
from engine.report.tree import Section, Text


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
