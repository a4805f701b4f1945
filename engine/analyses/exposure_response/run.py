"""Runs an `exposure_response` analysis, and lays out its pages."""

from dataclasses import replace
from functools import partial

from engine.analyses.exposure_response import answer, manuscript, missing, plots, r_script, tables
from engine.analyses.exposure_response.analysis import RiskAnalysis, stages
from engine.analyses.exposure_response.cautions import cautions_of
from engine.analyses.exposure_response.models import RiskModel
from engine.analyses.exposure_response.spec import ExposureResponseSpec
from engine.analyses.exposure_response.values import risk_values
from engine.arrays import all_whole
from engine.data.dataset import Dataset
from engine.jobs import Job, Pacer
from engine.messages import Notice
from engine.presenting.checks.cautions import joined
from engine.presenting.wording import notes_pages, rows_used, texts
from engine.report.controls import Controls, Dial
from engine.report.precision import precision
from engine.report.tree import Layout, Node, Result, Section, Text
from engine.report.unit_words import units

# Fits that took longer than this many seconds are shown while they are cross-validated.
SHOW_EARLY_AFTER = 0.15


def run(dataset: Dataset, spec: ExposureResponseSpec, job: Job) -> Result:
    pacer = Pacer(job, SHOW_EARLY_AFTER)
    for analysis in stages(dataset, spec, job):
        if not analysis.validations:
            pacer.publish(partial(present, dataset, analysis, job))
    return present(dataset, replace(analysis, cautions=cautions_of(dataset, analysis, job)), job)


def present(dataset: Dataset, analysis: RiskAnalysis, job: Job) -> Result:
    cohort, notices = analysis.cohort, joined(answer.notices_of(analysis), analysis.cautions)
    separations = {
        key: answer.separation_text(answer.separation_cause(cohort, model), [model])
        for key, model in analysis.models.items()
        if model.separated
    }
    urgent = [notice for notice in notices if notice.level != "info"]
    notes = tuple(notice for notice in notices if notice.level == "info")
    pages = [
        _risk_page(analysis, notes),
        _models_page(analysis),
        _estimates_page(analysis, separations),
        _linearity_page(analysis, job),
        Section("count", "The count", plots.distribution_nodes(cohort, job)),
    ]
    pages += [*missing.pages(dataset, analysis), *notes_pages(notes)]
    statements = [*answer.statements_of(analysis), *missing.beside_answer(analysis)]
    return Result(
        (*texts(statements), *urgent),
        tuple(pages),
        risk_values(analysis, notices, separations) | missing.values(dataset, analysis),
        rows_used(cohort.analysed, precision().member if cohort.subject else units("")),
        manuscript=partial(manuscript.write, analysis),
        script=partial(r_script.write, analysis),
        card=answer.risk_card(analysis, statements),
    )


def _risk_page(analysis: RiskAnalysis, notes: tuple[Notice, ...]) -> Section:
    about_curves = [notice for notice in notes if notice.code in ("separation", "too_few_counts", "bands_merged")]
    nodes = (plots.risk_plot(analysis), *about_curves, tables.bands_table(analysis))
    return Section("risk", "Answer", tuple(filter(None, nodes)), heading="Risk")


def _linearity_page(analysis: RiskAnalysis, job: Job) -> Section:
    linearity = analysis.tests.linearity
    verdicts = [Text(answer.linearity_verdict(key, test), "bullet") for key, test in linearity.items()]
    pair = Section(
        "log_odds", "", tuple(plots.log_odds_plot(analysis.cohort, key, job) for key in linearity), Layout.GRID
    )
    caption = (
        "Model A needs the points on the left to follow a straight line, and model C those on the right. Rare counts "
        "are pooled, and a half is added to each point's events and non-events."
    )
    if analysis.cohort.covariates:
        caption += " The tests allow for the covariates; the plots do not."
    return Section("linearity", "Linearity", (*verdicts, pair, Text(caption, "note"), tables.tests_table(analysis)))


def _models_page(analysis: RiskAnalysis) -> Section:
    nodes: list[Node] = [answer.recommendation(analysis), tables.ranking_table(analysis)]
    if analysis.validations:
        grid = tuple(
            plots.calibration_plot(analysis.models[key], validation, analysis.cohort.design_effect)
            for key, validation in analysis.validations.items()
        )
        caption = (
            "Observations are grouped by the risk that a fit without them predicts. A model is well calibrated where "
            "the points lie on the dashed line."
        )
        nodes += [Section("calibration", "", grid, Layout.GRID), Text(caption, "note")]
    return Section("models", "Models", tuple(nodes))


def _estimates_page(analysis: RiskAnalysis, separations: dict[str, str]) -> Section:
    counts = analysis.cohort.tally.counts
    top, decimals = max(float(counts[-1]), analysis.target, analysis.versus), 0 if all_whole(counts) else 2
    dials = (
        Dial("target", "Compare a count of", analysis.target, 0, top, decimals, slider=False),
        Dial("versus", "Against a count of", analysis.versus, 0, top, decimals, slider=False),
    )

    def section(model: RiskModel) -> Section:
        separation = [Notice("separation", separations[model.key])] if model.separated else []
        raw = Section("raw", "Coefficients", (tables.coefficient_table(model),), Layout.FOLDED, reported=True)
        nodes: tuple[Node, ...] = (
            Text(model.shape.guidance, "note"),
            *separation,
            tables.contrast_table(analysis, model),
            raw,
        )
        roles = ["in the answer"] * (model is analysis.answering) + ["recommended"] * (model is analysis.recommended)
        return Section(model.key, ", ".join([model.label, *roles]), nodes)

    order = sorted(analysis.models.values(), key=lambda model: model is not analysis.answering)
    choice = Section("model", "Model", tuple(map(section, order)), Layout.CHOICE)
    return Section("estimates", "Estimates", (Controls("compared", dials), choice))
