"""The Over time page."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from engine.analyses.repeated.analysis import HEADLINE, RepeatedAnalysis
from engine.analyses.repeated.layout import Visits, baseline_name
from engine.analyses.repeated.models import CORRECTED_GEE, GEE
from engine.analyses.repeated.over_time import Cell, Contrasts, Scale
from engine.arrays import Floats, totals_by
from engine.families.links import Logit
from engine.families.two_part import TwoPart
from engine.fitting.design import blocks
from engine.fitting.variables import level_name
from engine.inference.estimates import Estimate
from engine.jobs import Job
from engine.modelling.fitted import Fitted
from engine.presenting.group_answer import rate_scale
from engine.presenting.wording import P_HEADER, interval_cells, interval_headers, ratio_cells, ratio_headers
from engine.report.formats import Format
from engine.report.plot import Axis, Band, Line, Mark, Plot, Points, Series
from engine.report.precision import level_text
from engine.report.tree import Header, Layout, Node, Row, Section, Table

_METHODS = {"wald": "Wald", "lr": "Likelihood ratio", "score": "Robust score"}
_PARTS = {"count": "Count part", "zero": "Zero part", "both": "Both parts"}


def time_axis(visits: Visits) -> Axis:
    ticks = () if visits.is_trend else tuple(zip(visits.positions.tolist(), visits.labels, strict=True))
    return Axis(visits.variable.title, ticks=ticks)


def course_picture(analysis: RepeatedAnalysis) -> Plot | None:
    """It stands for the effect, unless there is a margin to show."""
    visits = analysis.layout.visits
    return TimePage(analysis, visits).means_plot(HEADLINE, "") if visits and not analysis.spec.margin else None


def time_page(analysis: RepeatedAnalysis, job: Job) -> Section | None:
    if visits := analysis.layout.visits:
        return TimePage(analysis, visits).section(job)
    whole = analysis.unadjusted
    return TimePage(whole, whole.layout.visits).description() if whole and whole.layout.visits else None


@dataclass(frozen=True)
class TimePage:
    analysis: RepeatedAnalysis
    visits: Visits

    def section(self, job: Job) -> Section:
        analysis = self.analysis
        order = sorted(analysis.fitted.values(), key=lambda fitted: fitted is not analysis.recommended)
        models = Section("model", "Model", tuple(map(self._model_section, order)), Layout.CHOICE)
        # A model that fits badly would only mislead here; its tests are with its other results.
        gees = [key for key in (CORRECTED_GEE, GEE) if key in analysis.fitted]
        trusted = [*([analysis.described_by.key] if analysis.described_by else []), *gees[:1]]
        effects, changes = self._tables(HEADLINE, "", analysis.courses[HEADLINE].scales["overall"])
        course, picture = self, self.means_plot(HEADLINE, "")
        if (whole := analysis.unadjusted) and whole.layout.visits:
            course = TimePage(whole, whole.layout.visits)
            changes = course.changes_table()
            # A key of its own, or a report would take it for the manuscript's figure of the later visits.
            picture = replace(course.means_plot(HEADLINE, ", from the baseline"), key="whole_course")
            effects = effects and replace(effects, notes=(f"Adjusted for {baseline_name(analysis.layout)}.",))
        nodes = (
            picture,
            effects,
            changes,
            self._tests_table("", [HEADLINE, *trusted]),
            self._zeros_plot(job),
            course._observed_table(),
            Section("models", "In each model, part by part", (models,), Layout.FOLDED) if order else None,
        )
        return Section("over_time", "Over time", tuple(filter(None, nodes)))

    def changes_table(self) -> Table | None:
        """From a baseline that the answer adjusts for."""
        changes = self._tables(HEADLINE, "", self.analysis.courses[HEADLINE].scales["overall"])[1]
        note = "These describe the course. The answer adjusts for the baseline instead, which is more precise."
        return changes and replace(changes, notes=(note,))

    def description(self) -> Section:
        """The page where only one visit follows the baseline."""
        nodes = self.means_plot(HEADLINE, ""), self.changes_table(), self._observed_table()
        return Section("over_time", "Over time", tuple(filter(None, nodes)))

    @property
    def _groups(self) -> list[str]:
        group = self.analysis.regression.group
        return [level_name(group, level) for level in group.levels] if group else ["All"]

    def _totals(self, values: Floats | float) -> Floats:
        """Shape (groups, visits)."""
        shape, weights = (len(self._groups), len(self.visits.labels)), self.analysis.regression.sample.weights
        return totals_by(self.analysis.layout.cells(self.visits), weights * values, shape[0] * shape[1]).reshape(shape)

    def _averages(self, values: Floats, per: Floats | float = 1.0) -> Floats:
        below = self._totals(per)
        return self._totals(values) / np.where(below > 0, below, np.nan)

    @property
    def _observed_means(self) -> Floats:
        regression = self.analysis.regression
        exposure = np.exp(regression.sample.offset)
        typical = np.average(exposure, weights=regression.sample.weights)
        return rate_scale(regression)[0] * self._averages(regression.sample.outcome, exposure / typical)

    @property
    def _observed_zeros(self) -> Floats:
        return self._averages((self.analysis.regression.sample.outcome == 0).astype(float))

    def means_plot(self, key: str, suffix: str) -> Plot:
        regression, x = self.analysis.regression, self.visits.positions
        scale, unit = rate_scale(regression)
        levels, observed = self.analysis.courses[key].scales["overall"].levels, self._observed_means
        marks: list[Mark] = []
        for level, name in enumerate(self._groups):
            estimates = (levels[level, visit] for visit in range(len(x)))
            mean, low, high = (
                scale * np.array([estimate.exponentiated if estimate else [np.nan] * 3 for estimate in estimates]).T
            )
            series = Series(name, level)
            marks += [Band(series, x, low, high), Line(series, x, mean), Points(series, x, observed[level])]
        y = Axis(f"{regression.outcome} {unit}" if unit else f"Mean of {regression.outcome}", Format.ESTIMATE)
        caption = (
            "Points are observed. Lines are fitted for the same mix of subjects throughout, "
            f"with {level_text()} intervals."
        )
        return Plot(f"{key}_means", f"Means over time{suffix}", time_axis(self.visits), y, tuple(marks), caption)

    def _zeros_plot(self, job: Job) -> Plot:
        best, x, caption = self.analysis.described_by, self.visits.positions, "Points are observed."
        series = [Series(name, level) for level, name in enumerate(self._groups)]
        marks: list[Mark] = [
            Points(entry, x, shares) for entry, shares in zip(series, self._observed_zeros, strict=True)
        ]
        if best:
            chances = np.empty(len(best.fit.sample))
            for block in blocks(len(chances)):
                job.check()
                chances[block] = np.exp(best.fit.family.log_probability(0.0, best.fit.linear(block)))
            marks += [Line(entry, x, shares) for entry, shares in zip(series, self._averages(chances), strict=True)]
            caption += f" Lines are what the {best.model.phrase} model expects of the same rows."
        y = Axis(
            "Share of zeros", Format.PERCENT, limits=(0, min(1.04, 0.05 + 1.3 * float(np.nanmax(self._observed_zeros))))
        )
        return Plot("zeros_over_time", "Zeros over time", time_axis(self.visits), y, tuple(marks), caption)

    def _observed_table(self) -> Table:
        unit = rate_scale(self.analysis.regression)[1]
        columns = self.analysis.layout.subjects_by_cell(self.visits), self._observed_means, self._observed_zeros
        rows = []
        for level, name in enumerate(self._groups):
            rows.append(Row((name,), "heading"))
            for visit, label in enumerate(self.visits.labels):
                rows.append(Row((label, *(float(column[level, visit]) for column in columns))))
        headers = (
            Header(self.visits.variable.title),
            Header("Subjects", Format.WHOLE, term="subject"),
            Header(f"Rate {unit}" if unit else "Mean", Format.ESTIMATE),
            Header("Zeros", Format.PERCENT),
        )
        return Table("observed_by_visit", "Observed at each visit", headers, tuple(rows))

    def _tables(self, key: str, suffix: str, contrasts: Contrasts, measure: str = "Ratio") -> list[Table | None]:
        """The effects and the changes. Without a `measure` they are no log ratios, and are shown as they are."""
        names, first = self._groups, self.visits.name(self.visits.first)

        def rows(estimates: Mapping[Cell, Estimate | None], heading: str) -> list[Row]:
            found = []
            for level in dict.fromkeys(level for level, _ in estimates) if any(estimates.values()) else ():
                found.append(Row((heading.format(names[level], names[0]),), "heading"))
                for (_, visit), estimate in (item for item in estimates.items() if item[0][0] == level):
                    cells = (
                        ratio_cells(estimate)
                        if measure
                        else (*interval_cells(estimate), estimate.p if estimate else None)
                    )
                    found.append(Row((self.visits.labels[visit], *cells)))
            return found

        shifts = (*interval_headers("Probit shift", Format.ESTIMATE, "coefficient"), P_HEADER)
        term = measure.lower().replace(" ", "_")
        headers = (Header(self.visits.variable.title), *(ratio_headers(measure, term) if measure else shifts))
        changes = rows(contrasts.changes, "{}") + rows(contrasts.relative_changes, "The change with {} against {}")
        effects = rows(contrasts.effects, "{} against {}")
        tables = ("by_visit", "Effect at each visit", effects), ("changes", f"Change from {first}", changes)
        return [
            Table(f"{key}_{name}", title + suffix, headers, tuple(own)) if own else None for name, title, own in tables
        ]

    def _model_section(self, fitted: Fitted) -> Section:
        family, short = fitted.fit.family, fitted.model.short
        scales: dict[Scale, tuple[str, str]] = {"overall": ("overall mean", "Ratio")}
        if isinstance(family, TwoPart):
            odds = "Odds ratio" if isinstance(family.link, Logit) else ""
            scales |= {"count": ("count part", "Rate ratio"), "zero": (family.zero_meaning, odds)}
        nodes: list[Node] = [self.means_plot(fitted.key, f": {short}")]
        for scale, (meaning, measure) in scales.items():
            contrasts = self.analysis.courses[fitted.key].scales[scale]
            nodes += filter(None, self._tables(f"{fitted.key}_{scale}", f": {short}, {meaning}", contrasts, measure))
        return Section(
            fitted.key, fitted.model.label, (*nodes, *filter(None, [self._tests_table(short, [fitted.key])]))
        )

    def _tests_table(self, model: str, keys: list[str]) -> Table | None:
        analysis, rows = self.analysis, []
        for key in keys:
            course, fitted = analysis.courses[key], analysis.fitted.get(key)
            df = (fitted or analysis.headline).inference.covariance.df
            for name, test in course.tests.items():
                method = _METHODS[course.methods.get(name, "wald")] + ("" if np.isinf(df) else " F")
                part = _PARTS[name] if fitted and isinstance(fitted.fit.family, TwoPart) else "Mean"
                figures = (
                    (test.statistic / (test.df if np.isfinite(df) else 1), test.df, test.p) if test else (None,) * 3
                )
                label = fitted.model.short if fitted else "The answer"
                rows.append(Row((label, part, method, *figures), "body" if fitted else "strong"))
        headers = (
            Header("Model"),
            Header("In"),
            Header("Test", term="group_by_time"),
            Header("Statistic", Format.STATISTIC),
            Header("df", Format.WHOLE),
            P_HEADER,
        )
        note = "Each tests group by time at all visits together. A mixed model's holds only if that model fits."
        if any(row.cells[-1] is None for row in rows):
            note += " A dash marks a test with an infinite coefficient, or too few subjects."
        title = "Does the effect differ between visits?" + (f" ({model})" if model else "")
        return Table(f"{keys[0]}_group_by_time", title, headers, tuple(rows), (note,)) if rows else None
