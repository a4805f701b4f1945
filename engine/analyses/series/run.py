"""Runs a `series` analysis."""

from functools import partial

from engine.analyses.series import answer, manuscript, pages, r_script
from engine.analyses.series.analysis import analyse
from engine.analyses.series.checks import checks_of
from engine.analyses.series.spec import SeriesSpec
from engine.analyses.series.values import series_values
from engine.analyses.series.verdicts import notices_of, verdicts_of
from engine.data.dataset import Dataset
from engine.jobs import Job
from engine.presenting.wording import notes_pages, rows_used, texts
from engine.report.tree import Result


def run(dataset: Dataset, spec: SeriesSpec, job: Job) -> Result:
    analysis = analyse(dataset, spec, job)
    checks = checks_of(analysis, job)
    verdicts = verdicts_of(analysis, checks)
    notices = [*(verdict.notice for verdict in verdicts if verdict.level != "good"), *notices_of(analysis)]
    cautions = [notice for notice in notices if notice.level != "info"]
    return Result(
        (*texts([answer.finding(analysis), *answer.details(analysis)]), *cautions),
        (
            pages.answer_page(analysis),
            pages.checks_page(analysis, checks, verdicts),
            *pages.season_pages(analysis),
            *notes_pages([notice for notice in notices if notice not in cautions]),
        ),
        series_values(analysis, verdicts, notices),
        rows_used(analysis.selection),
        manuscript=partial(manuscript.write, analysis, verdicts, cautions),
        script=partial(r_script.write, analysis),
        card=answer.card(analysis),
    )
