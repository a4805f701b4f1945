"""The checks of a `counts` analysis. Each is worked out when first wanted, and kept for as long as the sample is."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from typing import TypeVar

from engine.analyses.counts.analysis import CountsAnalysis
from engine.analyses.counts.choice import ranked
from engine.analyses.counts.models import suits_counts
from engine.families.two_part import Inflated
from engine.fitting.fitter import FitError
from engine.jobs import Job
from engine.messages import ChangeSpec
from engine.modelling.checks import refitting
from engine.modelling.checks.collinearity import Overlap, overlaps
from engine.modelling.checks.curves import Bends
from engine.modelling.checks.group_spread import group_spread
from engine.modelling.checks.influence import Influence
from engine.modelling.checks.largest import Largest, largest_count
from engine.modelling.checks.observations import Observations
from engine.modelling.checks.residuals import Residuals, check_residuals
from engine.modelling.checks.simulated import Simulated, simulate_checks
from engine.modelling.fitted import Fitted, family_of
from engine.presenting.checks.influence import InfluenceNodes
from engine.presenting.checks.term_verdicts import (
    bend_verdicts,
    collinearity_verdict,
    events_verdict,
)
from engine.presenting.checks.verdicts import Verdict, distribution_verdicts, group_spread_verdict, worst_level
from engine.presenting.values import Values
from engine.report.tree import Node

Value = TypeVar("Value")
Staged = TypeVar("Staged", bound=CountsAnalysis)


@dataclass(frozen=True, eq=False)
class Checker:
    """Checks one `model` of a finished analysis. Making one costs nothing."""

    analysis: CountsAnalysis
    model: Fitted

    def _once(self, what: Hashable, compute: Callable[[], Value], of_model: bool = True) -> Value:
        """By the fit and not its family, which a GEE shares with Poisson."""
        key = ("checks", what, self.analysis.spec.seed, self.model.fit if of_model else None)
        return self.analysis.regression.remember(key, compute)

    @property
    def has_distribution(self) -> bool:
        """Whether the model gives each count a probability. Fractions and robust errors leave only a mean."""
        return self.model.is_ranked

    def single(self) -> Observations:
        return self._once("single", lambda: Observations.of(self.model.fit).singly(self.analysis.spec.seed))

    def simulated(self, job: Job) -> Simulated:
        return self._once("simulated", lambda: simulate_checks(self.single(), self.analysis.spec.seed, job))

    def largest(self, job: Job) -> Largest | None:
        """None in a survey, where it depends on who was oversampled."""
        if self.model.fit.sample.survey:
            return None
        return self._once("largest", lambda: largest_count(Observations.of(self.model.fit), job))

    def residuals(self, job: Job) -> Residuals:
        return self._once("residuals", lambda: check_residuals(self.single(), self.analysis.spec.seed, job))

    def bends(self, job: Job) -> Bends:
        return self.analysis.answer_checks.bends(self.model, job)

    def overlaps(self, job: Job) -> list[Overlap]:
        return self._once("overlaps", lambda: overlaps(self.analysis.regression.sample, job), of_model=False)

    def influence(self, job: Job) -> Influence | None:
        return self.analysis.answer_checks.influence(job)

    @property
    def influence_nodes(self) -> InfluenceNodes:
        dataset, spec = self.analysis.as_modelled
        return InfluenceNodes(dataset, spec.outcome, spec, self.analysis.regression, self.analysis.headline.as_observed)

    def comparison(self, job: Job) -> tuple[Node, ...]:
        """The answer without the line that the spec names, if it names one."""
        line, nodes = self.analysis.spec.without_line, self.influence_nodes
        return () if line is None else self._once(("without", line), lambda: nodes.comparison(job), of_model=False)

    def distribution_verdicts(self, job: Job) -> list[Verdict]:
        if not self.has_distribution:
            return []
        found = self.simulated(job), self.largest(job), self.residuals(job)
        return [*distribution_verdicts(*found, self.model.fit.sample.n), *self._group_verdicts(job)]

    def _group_verdicts(self, job: Job) -> list[Verdict]:
        analysis, spec = self.analysis, self.analysis.spec
        variables, residuals = list(analysis.regression.variables.values()), self.residuals(job).values
        spread = self._once("group spread", lambda: group_spread(self.single(), residuals, variables, job))
        if spread is None:
            return []
        changes: dict[str, object] = {"dispersion_predictors": [*spec.dispersion_predictors, spread.variable.name]}
        # Conway-Maxwell alone can be narrower than Poisson in one group and wider in another.
        missing = "com_poisson" in spec.menu and "com_poisson" not in analysis.keys
        if missing and suits_counts("com_poisson", spec, analysis.regression.sample):
            changes["models"] = [*analysis.keys, "com_poisson"]
        remedy = ChangeSpec(f'Let the spread differ with "{spread.variable.title}"', changes)
        return [group_spread_verdict(spread, (remedy,) * (spread.variable.name not in spec.dispersion_predictors))]

    def term_verdicts(self, job: Job) -> list[Verdict]:
        spec, found = self.analysis.spec, self.overlaps(job)
        return [
            *bend_verdicts(self.bends(job), spec.forms, self.analysis.regression.exposure),
            *([collinearity_verdict(found, spec, self.analysis.dataset)] if found else []),
            events_verdict(self.model.fit),
        ]

    def verdicts(self, job: Job) -> list[Verdict]:
        """One for each check that applies, apart from those made on request."""
        found = [*self.distribution_verdicts(job), *self.term_verdicts(job)]
        job.progress("Looking for influential rows", 0, 0)
        influence = self.influence(job)
        return [*found, *([self.influence_nodes.verdict(influence)] if influence else [])]

    @property
    def inflated_key(self) -> str | None:
        """The zero-inflated model that is, or extends, or is the twin of the checked one."""
        for key in self.analysis.spec.menu:
            family = family_of(key, self.analysis.spec)
            related = key in (self.model.key, self.model.model.twin)
            if isinstance(family, Inflated) and (related or family.base == self.model.fit.requested):
                return key
        return None

    @property
    def excess_zeros_obstacle(self) -> str:
        """Why the bootstrap test cannot be made; empty if it can."""
        sample = self.model.fit.sample
        if not self.has_distribution or self.inflated_key is None:
            return "It needs whole counts and a model with a zero-inflated form."
        if sample.survey:
            return "It has no form for a weighted survey."
        if not sample.zero_rows:
            return "There are no zeros."
        if sample.clusters is not None:
            return "It assumes independent rows, and these come in clusters."
        if sample.n > refitting.LARGEST_BOOTSTRAP_SAMPLE:
            return f"It is for at most {refitting.LARGEST_BOOTSTRAP_SAMPLE:,} observations; with more, go by AIC."
        return ""

    def excess_zeros(self, job: Job) -> refitting.Bootstrap | None:
        spec, key = self.analysis.spec, self.inflated_key
        family = family_of(key, spec) if key else None
        if "excess_zeros" not in spec.extra_checks or self.excess_zeros_obstacle or not isinstance(family, Inflated):
            return None

        def compute() -> refitting.Bootstrap | None:
            try:
                return refitting.bootstrap_excess_zeros(self.analysis.regression.fitter, family, spec.seed, job)
            except FitError:
                return None

        return self._once(("excess_zeros", family), compute, of_model=False)

    def scores(self, job: Job) -> dict[str, refitting.Score] | None:
        analysis = self.analysis
        families = {fitted.key: fitted.fit.requested for fitted in ranked(analysis.fitted)}
        if "cross_validation" not in analysis.spec.extra_checks or not families or analysis.spec.survey:
            return None
        return self._once(
            ("scores", *families.items()),
            lambda: refitting.cross_validate(analysis.regression.sample, families, analysis.spec.seed, job),
            of_model=False,
        )

    def values(self, job: Job) -> Values:
        """The `checks` of results.json."""
        verdicts = self.verdicts(job)
        values: Values = {
            "model": self.model.key,
            "level": worst_level(verdicts),
            "observations": len(self.single()),
            "verdicts": [verdict.values for verdict in verdicts],
        }
        if test := self.excess_zeros(job):
            values["excess_zeros"] = {"model": self.inflated_key, **vars(test)}
        if scores := self.scores(job):
            values["cross_validation"] = {key: vars(score) for key, score in scores.items()}
        return values


def usual_model(analysis: CountsAnalysis) -> Fitted | None:
    """The protocol's model or else the recommended one. None until the analysis is finished, or if all failed."""
    named = analysis.fitted.get(analysis.spec.protocol_model or "")
    return named if named and named.is_ranked and analysis.finished else analysis.recommended


def with_cautions(analysis: Staged, job: Job) -> Staged:
    """Of a finished analysis."""
    found = analysis.answer_checks.cautions(usual_model(analysis), analysis.recommended, job, analysis.visits_due)
    return replace(analysis, cautions=found)


def chosen_checker(analysis: CountsAnalysis) -> Checker | None:
    usual, chosen = usual_model(analysis), analysis.fitted.get(analysis.spec.checked_model)
    return Checker(analysis, chosen if chosen and chosen.is_ranked else usual) if usual else None
