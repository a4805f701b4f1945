"""Runs a `two_groups` analysis."""

from dataclasses import asdict, replace
from functools import partial

from engine.analyses.two_groups import manuscript, r_script
from engine.analyses.two_groups.analysis import TwoGroups, analyse
from engine.analyses.two_groups.answer import answer_of, card_of
from engine.analyses.two_groups.methods import METHODS
from engine.analyses.two_groups.pages import answer_page, fit_page, methods_page, summary_table
from engine.analyses.two_groups.spec import TwoGroupsSpec
from engine.analyses.two_groups.verdicts import poisson_notices, verdict_of
from engine.data.dataset import Dataset
from engine.jobs import Job
from engine.messages import ChangeSpec, Notice, OpenAnalysis
from engine.presenting.checks.cautions import joined
from engine.presenting.missing.regression import MissingValues
from engine.presenting.nouns import own_row_word
from engine.presenting.trial.extras import permutation_values
from engine.presenting.values import Values, effect_values, headline_values, notice_values, row_values, term_values
from engine.presenting.wording import notes_pages, rows_used, texts
from engine.report.formats import listed
from engine.report.tree import ROW_LEVEL, Result

_HEAPS = {2: "even numbers", 5: "multiples of 5", 7: "multiples of 7", 10: "multiples of 10"}


def run(dataset: Dataset, spec: TwoGroupsSpec, job: Job) -> Result:
    analysis = analyse(dataset, spec, job)
    statements, of_protocol = answer_of(analysis)
    notices = [*of_protocol, *joined(_notices(analysis), analysis.cautions)]
    urgent = [notice for notice in notices if notice.level != "info"]
    groups = analysis.extras.groups_page(summary_table(analysis))
    notes = notes_pages([notice for notice in notices if notice not in urgent])
    missing = MissingValues(dataset, spec, analysis.regression, analysis.headline)
    return Result(
        (*texts([*statements, *analysis.extras.aside]), *urgent),
        (
            answer_page(analysis),
            methods_page(analysis),
            fit_page(analysis),
            groups,
            *filter(None, [missing.page]),
            *analysis.extras.subgroup_pages,
            *notes,
        ),
        _values(analysis, notices),
        rows_used(analysis.regression.selection, own_row_word(analysis.regression)),
        slow_values=missing.values,
        manuscript=partial(manuscript.write, dataset, analysis, urgent),
        script=partial(r_script.write, analysis),
        card=card_of(analysis, [*statements, *analysis.extras.aside], job),
    )


def _notices(analysis: TwoGroups) -> list[Notice]:
    spec, regression = analysis.spec, analysis.regression
    # The permutation p stands beside the headline for this very reason, and says so.
    of_headline = [
        replace(notice, level="info") if notice.code == "sparse_sample" and analysis.extras.aside else notice
        for notice in analysis.headline.notices
    ]
    notices = [
        *of_headline,
        *poisson_notices(analysis),
        *regression.notices,
        *analysis.extras.notices,
    ]
    if analysis.heaps:
        text = (
            f"The counts heap at {listed([_HEAPS[base] for base in analysis.heaps])}, as when they are rounded for "
            "reporting. No model fits such heaps; the comparison of means holds if both groups round alike."
        )
        notices.append(Notice("digit_preference", text, "caution"))
    if not regression.sample.whole:
        text = (
            f'"{regression.outcome}" has fractions. Every method takes them as they are; only the plots round them up.'
        )
        notices.append(Notice("non_integer", text))
    if spec.models is not None or spec.zero_predictors is not None:
        text = "This comparison has its own list of methods, so the choice of models and zero predictors is not used."
        actions = (
            ChangeSpec("Remove that choice", {"models": None, "zero_predictors": None}),
            OpenAnalysis("Use it in a regression", "", spec.as_regression().model_dump(mode="json")),
        )
        notices.append(Notice("setting_unused", text, "caution", actions))
    return notices


def _values(analysis: TwoGroups, notices: list[Notice]) -> Values:
    comparisons = {key: _method_values(analysis, key) for key in METHODS}
    protocol = analysis.spec.protocol_model
    return {
        **row_values(analysis.regression.selection),
        "groups": [
            {
                "level": level,
                "missing": missing,
                **asdict(summary),
                "maximum": None,
                ROW_LEVEL: {"maximum": summary.maximum},
            }
            for level, missing, summary in zip(analysis.group.levels, analysis.missing, analysis.summaries, strict=True)
        ],
        "headline": headline_values(analysis.usual),
        "terms": term_values(analysis.regression, analysis.headline, analysis.findings),
        **({"protocol": {"model": protocol, **comparisons[protocol]}} if protocol else {}),
        "comparisons": comparisons,
        "digit_preference": analysis.heaps,
        **analysis.extras.values,
        "notices": notice_values(notices),
    }


def _method_values(analysis: TwoGroups, key: str) -> Values:
    tested, verdict = analysis.tested[key], verdict_of(analysis, key)
    values: Values = {"status": "failed" if tested.p is None else "ok", "p": tested.p, "statistic": tested.statistic}
    if tested.log_ratio and tested.fitted and tested.fitted.comparison:
        values |= {"status": tested.fitted.status, **effect_values(tested.fitted.comparison)}
    elif tested.difference:
        values |= {
            "difference": tested.difference.value,
            "difference_se": tested.difference.se,
            "df": tested.difference.df,
        }
    elif tested.permuted:
        values |= permutation_values(tested.permuted)
    values["false_alarm_rate"] = tested.false_alarms
    return values | {"trust": verdict.trust, "trust_code": verdict.code, "message": verdict.reason}
