"""Influence in words, a table and a plot. Only the table and the plot's points show single rows."""

import math
from dataclasses import dataclass, replace

import numpy as np

from engine.data.dataset import Dataset
from engine.inference.estimates import Estimate
from engine.jobs import Job
from engine.messages import Action, ChangeSpec, Notice, Statement, UserError
from engine.modelling.checks.influence import Influence, answer_estimates, answer_without, unit_rows
from engine.modelling.checks.spec import CheckedSpec
from engine.modelling.headline import Headline
from engine.modelling.regression import Regression
from engine.modelling.rows import show_rows
from engine.modelling.spec import RegressionSpec
from engine.presenting.checks.plots import influence_plot
from engine.presenting.checks.verdicts import Verdict
from engine.presenting.wording import P_HEADER
from engine.report.formats import Format, whole_percent
from engine.report.plot import Plot
from engine.report.tree import Cell, Header, Node, Row, Table, Text
from engine.report.unit_words import units

# A unit's squared move is its share of an estimate's variance. In simulations from the right model the largest share
# passes these in about 4% of data sets; predictors with long tails give single rows more pull than groups do.
DOMINANT_SHARE = 0.55
DOMINANT_SHARE_OF_PREDICTOR = 0.75
LISTED = 8
KEEP_IT = "Check that it is right; if it is, keep it, and report the answer with and without it."


def dominant_move(regression: Regression) -> float:
    of_predictors = regression.group is None and regression.sample.count_design.terms
    return math.sqrt(DOMINANT_SHARE_OF_PREDICTOR if of_predictors else DOMINANT_SHARE)


def _has_clusters(spec: RegressionSpec) -> bool:
    return bool(spec.subject or (spec.survey and spec.survey.clusters))


def _unit_of(spec: RegressionSpec) -> str:
    return "cluster" if _has_clusters(spec) else "observation" if spec.weights else "row"


def _target(influence: Influence) -> str:
    return f'"{influence.titles[influence.targets[0]]}"' if len(influence.titles) > 1 else "the answer"


def dominance(influence: Influence, spec: RegressionSpec) -> Statement:
    share = influence.moves[0] ** 2
    among = units("clusters" if spec.subject else "observations")
    among = "clusters" if spec.survey and spec.survey.clusters else among
    which = f" for {influence.titles[influence.targets[0]]}" * (len(influence.titles) > 1)
    return Statement(
        f"One {_unit_of(spec)} causes {whole_percent(share)} of the uncertainty in {_target(influence)}.",
        KEEP_IT,
        limitation=f"One of the {among} accounted for {whole_percent(share)} of the variance of the estimate{which}.",
    )


@dataclass(frozen=True, eq=False)
class InfluenceNodes:
    dataset: Dataset
    outcome: str | None
    spec: CheckedSpec
    regression: Regression
    headline: Headline

    def _leave_out(self, position: int) -> ChangeSpec:
        line = int(self.dataset.lines[self.regression.sample.rows[position]])
        return ChangeSpec(f"Without this {_unit_of(self.spec)}", {"without_line": line}, shows_at_top=True)

    def _offers(self, row: int) -> tuple[Action, ...]:
        position = int(np.argmax(self.regression.sample.rows == row))
        what = "this cluster" if _has_clusters(self.spec) else self.dataset.place(row)
        show = replace(show_rows(unit_rows(self.regression, position)), label=f"Show {what} in the data")
        return show, self._leave_out(position)

    def clickable(self, plot: Plot) -> Plot:
        """A click on any point offers its row, and the answer without it."""
        return replace(plot, row_actions=self._offers)

    def verdict(self, influence: Influence) -> Verdict:
        move, position = float(influence.moves[0]), int(influence.positions[0])
        actions = (self._leave_out(position), show_rows(unit_rows(self.regression, position)))
        if abs(move) < dominant_move(self.regression):
            text = (
                f"The {_unit_of(self.spec)} with most pull moves {_target(influence)} by about {abs(move):.2f} of its "
                "standard error, which is not unusual."
            )
            return Verdict("influence", "good", Statement(text), None, actions)
        return Verdict("influence", "caution", dominance(influence, self.spec), None, actions)

    def details(self, influence: Influence) -> tuple[Node, ...]:
        sample, several = self.regression.sample, len(influence.titles) > 1
        level = self.regression.sample.cluster_level
        rows = []
        for rank, position in enumerate(influence.positions[:LISTED].tolist()):
            row = sample.rows[position]
            name = self.dataset[level.name].text(row) if level else self.dataset.place(row)
            name = f"the cluster on {name}" if sample.survey and _has_clusters(self.spec) else name
            figures = (float(figure[rank]) for figure in (influence.observed, influence.expected, influence.moves))
            target = [influence.titles[influence.targets[rank]]] if several else []
            rows.append(Row((f"Without {name}", *figures, *target), action=self._leave_out(position)))
        headers = (
            Header(level.title if level else _unit_of(self.spec).capitalize()),
            Header("Observed", Format.WHOLE if sample.whole else Format.STATISTIC),
            Header("Expected", Format.STATISTIC),
            Header("Change (SE)", Format.STATISTIC, term="check_influence"),
            *([Header("In")] if several else []),
        )
        note = "Changes are approximate."
        table = Table("influential", "What moves the answer most", headers, tuple(rows), (note,), row_level=True)
        outcome = self.regression.outcome + (", total of the cluster" if _has_clusters(self.spec) else "")
        plot = influence_plot(influence, sample.rows[influence.positions], outcome, dominant_move(self.regression))
        hint = "Click a line or a point for the exact answer without it; your data stay as they are."
        return table, Text(hint, "note", screen_only=True), self.clickable(plot)

    def comparison(self, job: Job) -> tuple[Node, ...]:
        """The answer without the line that the spec names, beside the original."""
        place = f"{self.dataset.line_word} {self.spec.without_line}"
        close = ChangeSpec("Close this comparison", {"without_line": None})
        found = np.flatnonzero(self.dataset.lines[self.regression.sample.rows] == self.spec.without_line)
        if not len(found):
            return (
                Notice(
                    "line_not_used", f"The analysis does not use {place}, so it cannot be left out.", "info", (close,)
                ),
            )
        rows = np.concatenate([unit_rows(self.regression, position) for position in found.tolist()])
        name = (
            f"the cluster on {place}"
            if _has_clusters(self.spec)
            else f"one observation on {place}"
            if self.spec.weights
            else place
        )
        try:
            after = answer_without(self.dataset, self.outcome, self.spec, rows, self.headline.method, job)
        except UserError as error:
            return (
                replace(error.reported, code="cannot_leave_out", level="caution", actions=(close,)).prefixed(
                    f"There is no answer without {name}. "
                ),
            )
        before = answer_estimates(self.regression, self.headline, job)
        is_ratio = bool(self.regression.sample.count_design.terms)
        measure = "Ratio" if is_ratio else "Rate" if self.spec.exposure else "Mean"

        def headers(group: str) -> list[Header]:
            titles = [
                Header(title, Format.RATIO, group, "interval" if title != measure else "")
                for title in (measure, "Lower", "Upper")
            ]
            return [*titles, *([Header("p", Format.P, group, P_HEADER.term)] if is_ratio else [])]

        def cells(estimate: Estimate | None) -> tuple[Cell, ...]:
            return ((*estimate.exponentiated, estimate.p) if estimate else (None,) * 4)[: 3 + is_ratio]

        table = Table(
            "without",
            f"The answer without {name}",
            (Header(""), *headers("With it"), *headers("Without it")),
            tuple(Row((title, *cells(before.get(title)), *cells(after.get(title)))) for title in before | after),
        )
        note = f"By {self.headline.method.phrase}. Your data, and every other result, still include it."
        return table, Text(note, "note", (show_rows(np.sort(rows)), close))
