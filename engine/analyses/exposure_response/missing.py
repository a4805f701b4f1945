"""What a risk curve says about its missing values."""

from collections.abc import Iterator

from engine.analyses.exposure_response.analysis import RiskAnalysis
from engine.analyses.exposure_response.answer import compared
from engine.analyses.exposure_response.risks import RiskContrast, averaged_risks
from engine.data.dataset import Dataset
from engine.jobs import Job
from engine.messages import Statement
from engine.modelling.missing.gaps import Gaps
from engine.presenting.missing.gaps import beside_table, gap_tables, gap_values, imputed_plots, missing_page, opening
from engine.presenting.values import Values, difference_values, ratio_values
from engine.presenting.wording import interval_phrase
from engine.report.formats import Format
from engine.report.tree import Node, Section


def _modelled(analysis: RiskAnalysis) -> list[str]:
    cohort = analysis.cohort
    return [analysis.spec.outcome or "", cohort.count.name, *(own.name for term in cohort.covariates for own in term)]


def gaps_of(dataset: Dataset, analysis: RiskAnalysis) -> Gaps | None:
    spec = analysis.spec
    names = [*_modelled(analysis), *filter(None, [spec.subject])]
    return Gaps.of(dataset, names, spec.weights, analysis.cohort.selection)


def _of_complete_rows(analysis: RiskAnalysis) -> RiskContrast:
    model = analysis.answering
    risks = averaged_risks(model.shown.as_observed, model.count, analysis.chosen[model.shown].x, Job())
    return risks.contrast(analysis.target, analysis.versus)


def beside_answer(analysis: RiskAnalysis) -> Iterator[Statement]:
    if analysis.cohort.imputed and (odds := _of_complete_rows(analysis).log_odds_ratio):
        figures, n = interval_phrase(*odds.exponentiated, Format.RATIO), analysis.cohort.n
        finding = f"Among the {n:,} with complete data the odds ratio was {figures}."
        yield Statement(finding, brief=f"The {n:,} complete rows alone give {figures}.", on_card=True)


def pages(dataset: Dataset, analysis: RiskAnalysis) -> list[Section]:
    if (gaps := gaps_of(dataset, analysis)) is None:
        return []
    imputed = analysis.cohort.imputed
    nodes: list[Node] = [opening(gaps, imputed, True)]
    if imputed:
        line = (compared(analysis), analysis.contrast().log_odds_ratio, _of_complete_rows(analysis).log_odds_ratio)
        nodes.append(
            beside_table("beside", "The answer, beside that of the complete rows", "Odds ratio", [line], imputed)
        )
    nodes += gap_tables(gaps, dataset, [*_modelled(analysis), *(imputed.auxiliary if imputed else ())], bool(imputed))
    return [missing_page([*nodes, *([imputed_plots(imputed)] if imputed else [])])]


def values(dataset: Dataset, analysis: RiskAnalysis) -> Values:
    if (gaps := gaps_of(dataset, analysis)) is None:
        return {}
    found = gap_values(gaps, analysis.cohort.imputed)
    if analysis.cohort.imputed:
        alone = _of_complete_rows(analysis)
        found["complete_cases"] = ratio_values(alone.log_odds_ratio, "odds_ratio") | difference_values(alone.difference)
    return {"missing": found}
