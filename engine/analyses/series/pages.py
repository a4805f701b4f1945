"""The pages of a `series` result."""

from collections.abc import Sequence

from engine.analyses.series import answer, plots
from engine.analyses.series.analysis import SeriesAnalysis
from engine.analyses.series.checks import SeriesChecks
from engine.analyses.series.season import weekly_pattern, yearly_pattern
from engine.presenting.checks.verdicts import ALARM, Verdict, verdict_table
from engine.presenting.first_tab import first_tab
from engine.report.tree import Layout, Node, Section, Text


def answer_page(analysis: SeriesAnalysis) -> Section:
    control = plots.control_plot(analysis, analysis.control) if analysis.control else None
    return first_tab(plots.series_plot(analysis), None, [answer.effects_table(analysis), control])


def season_pages(analysis: SeriesAnalysis) -> list[Section]:
    nodes: list[Node] = []
    against = answer.against_phrase(analysis)
    patterns = {
        "season": ("Through the year", yearly_pattern(analysis)),
        "weekly cycle": ("Through the week", weekly_pattern(analysis)),
    }
    for cycle, (title, pattern) in patterns.items():
        if pattern:
            plot = plots.pattern_plot(cycle.replace(" ", "_"), title + against, pattern)
            nodes += [Text(answer.season_sentence(analysis, pattern, cycle)), plot]
    return [Section("season", "Season", tuple(nodes))] if nodes else []


def checks_page(analysis: SeriesAnalysis, checks: SeriesChecks, verdicts: Sequence[Verdict]) -> Section:
    note = f"An alarm needs p of {ALARM:g} or less and a misfit large enough to matter."
    pictures = (
        plots.residual_plot(analysis, checks.left_over),
        plots.correlation_plot(analysis.periods.timeline.unit, checks.left_over),
    )
    nodes: tuple[Node, ...] = (
        *(verdict.notice for verdict in verdicts),
        Section("left_over", "", pictures, Layout.GRID),
        verdict_table("Checks of the series", verdicts, [note]),
    )
    return Section("checks", "Checks", nodes)
