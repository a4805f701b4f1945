"""What bears on the answer, and so stands beside it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from engine.data.dataset import Dataset
from engine.families.base import DISPERSION, SUBJECT, ZERO
from engine.fitting.fit import Fit
from engine.fitting.fitter import BREAKDOWNS
from engine.fitting.variables import level_name
from engine.inference.estimates import Estimate
from engine.jobs import Job
from engine.messages import Notice, Statement
from engine.modelling.checks.curves import Bends, bends_of
from engine.modelling.checks.influence import Influence, answer_estimates, influence_on, unit_rows
from engine.modelling.checks.loss import loss_of
from engine.modelling.fitted import Fitted
from engine.modelling.headline import Headline, headline_of
from engine.modelling.regression import Regression
from engine.modelling.rows import Selection, show_rows
from engine.modelling.spec import RegressionSpec
from engine.modelling.trial.baseline import Allocation, allocation_of
from engine.presenting.checks.influence import dominance, dominant_move
from engine.presenting.checks.term_verdicts import bend_verdicts
from engine.presenting.checks.verdicts import ALARM
from engine.presenting.wording import interval_phrase, ratio_phrase
from engine.report.formats import Format, format_value, listed, whole_percent
from engine.report.unit_words import members, units

# Shares of the rows, and of the visits, for which a subject's other visits partly make up.
MUCH_LOSS, MUCH_LOSS_OF_VISITS, UNEQUAL_LOSS = 0.1, 0.2, 0.05
MOST_GROUPS_NAMED = 4
# Two models' ratios clearly differ once they are this factor, and this many of the smaller standard error, apart.
APART, APART_IN_ERRORS = 1.15, 1.5
# By a part that the best-fitting model has and the answer's lacks.
_WEIGHING = {
    SUBJECT: "It compares each subject at their own rate, while the answer gives those with more events more weight",
    DISPERSION: "It gives those with high counts less weight than the answer does",
    ZERO: "It takes the zeros apart from the other counts, while the answer pools them",
}
_CAUSES = {
    "check_curvature": "a missed curve",
    "check_influence": "the influence of one of them",
    "check_exposure": "counts out of proportion to the time at risk",
}


def loss_notices(
    allocation: Allocation, names: Sequence[str], selection: Selection, visits: int = 0
) -> Iterator[Notice]:
    """Each of the groups' `names` follows "with"."""
    if (loss := loss_of(allocation, selection, visits)) is None:
        return
    is_unequal = loss.p <= ALARM and np.ptp(loss.shares) >= UNEQUAL_LOSS
    if is_unequal or loss.overall > (MUCH_LOSS_OF_VISITS if visits else MUCH_LOSS):
        order = np.argsort(-loss.shares, kind="stable")
        named = order if len(order) <= MOST_GROUPS_NAMED else order[[0, -1]]
        what = "visits" if visits else units("observations") if allocation.clusters is None else members()
        opening = f"The groups lost {what} unequally" if is_unequal else f"Many {what} were lost"
        shares = listed([f"{whole_percent(loss.shares[group])} with {names[group]}" for group in named])
        yield Statement(
            f"{opening}: {shares} could not be analysed.",
            "That biases the answer if they differ from the rest in ways that the data do not show.",
            limitation=f"Of the {what}, {shares} could not be analysed, which would bias the estimate if they "
            "differed from the rest.",
        ).notice(
            "unequal_loss" if is_unequal else "much_loss",
            "caution",
            (show_rows(selection.dropped),) * bool(selection.n_dropped),
        )


def joined(notices: Iterable[Notice], cautions: Sequence[Notice]) -> list[Notice]:
    """With the loss told by group, its count by column is only a note."""
    by_group = any(caution.code in ("unequal_loss", "much_loss") for caution in cautions)
    return [
        *(
            replace(notice, level="info") if by_group and notice.code == "rows_dropped" else notice
            for notice in notices
        ),
        *cautions,
    ]


def clearly_differ(answer: Estimate, other: Estimate) -> bool:
    return abs(answer.value - other.value) > max(np.log(APART), APART_IN_ERRORS * min(answer.se, other.se))


@dataclass(frozen=True, eq=False)
class AnswerChecks:
    """Of a regression of counts. Each is worked out once for the sample, and shared with the Checks page."""

    dataset: Dataset
    spec: RegressionSpec
    regression: Regression
    headline: Headline

    def bends(self, model: Fitted | None, job: Job) -> Bends:
        """The clearer of what the answer's own fit and the `model` show, since a zero part can absorb a curve."""

        def of(fit: Fit) -> Bends:
            return self.regression.remember(("bends", fit, self.spec.seed), partial(bends_of, fit, self.spec.seed, job))

        own = of(self.headline.fit)
        return own.or_clearer(of(model.fit)) if model and model.fit is not self.headline.fit else own

    def influence(self, job: Job) -> Influence | None:
        work = partial(influence_on, self.regression, self.headline, job)
        return self.regression.remember(("influence", self.headline.inference), work)

    def cautions(self, usual: Fitted | None, best: Fitted | None, job: Job, visits: int = 0) -> tuple[Notice, ...]:
        """`usual` is the model that is checked by default, and `best` the one that fits best."""
        regression, group = self.regression, self.regression.group
        job.progress("Checking the answer", 0, 0)
        verdicts = bend_verdicts(self.bends(usual, job), self.spec.forms, regression.exposure)
        found = [verdict.notice for verdict in verdicts if verdict.level != "good"]
        found += regression.remember(("dominance", self.headline.inference), lambda: list(self._dominance(job)))
        if best:
            work = partial(self._disagreement, best, {notice.code for notice in found}, job)
            found += regression.remember(("disagreement", self.headline.inference, best), lambda: list(work()))
        if group and (regression.selection.n_dropped or visits):
            names = [level_name(group, level) for level in group.levels]
            found += loss_notices(
                allocation_of(self.dataset, self.spec, group.levels), names, regression.selection, visits
            )
        return tuple(found)

    def _dominance(self, job: Job) -> Iterator[Notice]:
        regression, influence = self.regression, self.influence(job)
        if influence is None or abs(influence.moves[0]) < dominant_move(regression):
            return
        rows = unit_rows(regression, int(influence.positions[0]))
        said, without = dominance(influence, self.spec), self._without(influence, job)
        if without and regression.sample.count_design.terms:
            said = replace(said, finding=f"{said.finding} Without it: {ratio_phrase(without)}.")
            ratio = interval_phrase(*without.exponentiated, Format.RATIO)
            said = replace(said, limitation=f"{said.limitation} With that one left out, the ratio was {ratio}.")
        yield said.notice("check_influence", "caution", (show_rows(rows),))

    def _without(self, influence: Influence, job: Job) -> Estimate | None:
        """The estimate that the strongest unit moves most, refitted without it."""
        sample, position = self.regression.sample, influence.positions[0]
        weights = sample.weights - (np.arange(len(sample)) == position)
        if (units := sample.drawn_together) is not None:
            weights = sample.weights * (units != units[position])
        kept, group = np.flatnonzero(weights), self.regression.group
        if not sample.outcome[kept].any() or (group and len(np.unique(group.values[kept])) < len(group.levels)):
            return None
        try:
            rest = self.regression.on(sample.take(kept, sample.outcome[kept], weights[kept], job))
            estimates = answer_estimates(rest, headline_of(rest, job, self.headline.method), job)
        except BREAKDOWNS:
            return None
        return estimates.get(influence.titles[influence.targets[0]])

    def _disagreement(self, best: Fitted, raised: set[str], job: Job) -> Iterator[Notice]:
        """Only overall means can be set side by side, and without a group only one-part models give their ratios."""
        headline, family = self.headline, best.fit.requested
        if not best.is_ranked or best.fit is headline.fit or not headline.fit.family.allows_zeros:
            return
        if not self.regression.group and (ZERO in family.parts or not family.allows_zeros):
            return
        ours, theirs = (
            answer_estimates(self.regression, side, job)
            for side in (headline, replace(headline, inference=best.inference, comparison=best.comparison))
        )
        pairs = [(title, own, other) for title, own in ours.items() if own and (other := theirs.get(title))]
        apart = [pair for pair in pairs if clearly_differ(*pair[1:])]
        if not (apart and self.regression.sample.count_design.terms):
            return
        title, own, other = max(apart, key=lambda pair: abs(pair[1].value - pair[2].value) / pair[1].se)
        first, second = (format_value(estimate.exponentiated[0], Format.RATIO) for estimate in (other, own))
        which = f' for "{title}"' * (len(ours) > 1)
        yield Statement(
            f"The best-fitting model, {best.model.phrase}, gives a ratio of {first}{which} where the answer has "
            f"{second}. {self._reason(best, raised)}",
            "Report both.",
            limitation=f"The estimate depended on the model: the best-fitting one ({best.model.phrase}) gave a "
            f"ratio of {first} rather than {second}{f' for {title}' * (len(ours) > 1)}.",
        ).notice("models_disagree", "caution")

    def _reason(self, best: Fitted, raised: set[str]) -> str:
        added = set(best.fit.family.parts) - set(self.headline.fit.family.parts)
        why = next((why for part, why in _WEIGHING.items() if part in added), "The two weigh the rows differently")
        likely = listed([cause for code, cause in _CAUSES.items() if code in raised])
        return f"{why}, which matters {f'given {likely}' if likely else 'if the effect is not the same for all'}."
