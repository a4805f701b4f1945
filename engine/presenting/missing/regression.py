"""All that a regression of counts says about its missing values."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial

from engine.data.dataset import Dataset
from engine.families.base import COUNT, ZERO
from engine.fitting.fitter import BREAKDOWNS
from engine.fitting.variables import Categorical, level_name
from engine.inference.coefficients import Coefficient, coefficients
from engine.inference.effects import GroupEffects, group_effects
from engine.inference.inference import Inference
from engine.inference.robust import robust_covariance
from engine.jobs import Job
from engine.messages import Statement, UserError
from engine.modelling.findings import findings_of, log_ratios_of
from engine.modelling.fitted import Fitted
from engine.modelling.headline import Headline
from engine.modelling.missing.completing import pooled_inference
from engine.modelling.missing.gaps import Gaps
from engine.modelling.missing.imputing import obstacle_to
from engine.modelling.missing.leavers import has_absent_visits, has_leavers, sensitivity_of
from engine.modelling.regression import Regression
from engine.modelling.spec import TrialSpec
from engine.presenting.missing.gaps import (
    Beside,
    beside_table,
    gap_tables,
    gap_values,
    imputed_plots,
    missing_page,
    opening,
)
from engine.presenting.missing.leavers import MOST_TOLD, Leavers
from engine.presenting.values import Values, coefficient_values, effect_values, headline_values
from engine.presenting.wording import ratio_interval
from engine.report.formats import every
from engine.report.references import Citations
from engine.report.tree import Deferred, Layout, Node, Section, Text


def complete_rows_note(regression: Regression) -> tuple[Text, ...]:
    """For a page whose models are not pooled."""
    if regression.imputed is None:
        return ()
    text = f"This page uses only the {regression.imputed.complete.n:,} complete rows. Pooled results are under Missing."
    return (Text(text, "note"),)


def beside_answer(regression: Regression, headline: Headline) -> list[Statement]:
    """The complete rows' own result."""
    imputed, group, alone = regression.imputed, regression.group, headline.as_observed.comparison
    if imputed is None:
        return []
    effects = alone.effects if alone and len(alone.effects) <= MOST_TOLD else ()
    ratios = [
        ratio_interval(effect.log_ratio) + f" for {level_name(group, effect.level)}" * (len(effects) > 1)
        for effect in effects
        if effect.log_ratio and group
    ]
    n = f"{imputed.complete.n:,}"
    if not ratios:
        return [Statement("", brief=f"The result of the {n} complete rows alone is under Missing.", on_card=True)]
    finding = f"Among the {n} with complete data the ratio was {every(ratios)}."
    return [Statement(finding, brief=f"The {n} complete rows alone give {every(ratios)}.", on_card=True)]


@dataclass(frozen=True, eq=False)
class MissingValues:
    """`dataset` and `spec` are as modelled. `best` is the recommended model."""

    dataset: Dataset
    spec: TrialSpec
    regression: Regression
    headline: Headline
    best: Fitted | None = None

    @cached_property
    def _modelled(self) -> list[str]:
        ceiling = self.regression.ceiling
        sizes = filter(None, [self.spec.exposure, ceiling.column if ceiling else None])
        return [self.spec.outcome_name or "", *self.regression.variables, *sizes]

    @cached_property
    def gaps(self) -> Gaps | None:
        imputed = self.regression.imputed
        selection = imputed.complete if imputed else self.regression.selection
        names = [*self._modelled, *self.spec.ties.columns]
        return Gaps.of(self.dataset, names, self.spec.weights, selection) if selection.n_dropped else None

    @property
    def page(self) -> Section | None:
        nodes: list[Node] = []
        imputed = self.regression.imputed
        if self.gaps:
            nodes.append(opening(self.gaps, imputed, not obstacle_to(self.spec)))
        if imputed:
            nodes.append(Deferred("beside", self._beside_nodes))
        if has_leavers(self.spec, self.regression):
            nodes.append(Section("leavers", "What if those who left did worse?", (Deferred("tipping", self._tipping),)))
        if self.gaps:
            nodes.append(Deferred("gaps", self._gap_nodes))
        if imputed and self.best:
            title = f"{self.best.model.label}, pooled"
            nodes.append(
                Section("model", title, (Deferred("pooled", self._model_nodes),), Layout.FOLDED, reported=True)
            )
        return missing_page(nodes) if nodes else None

    def _gap_nodes(self, job: Job) -> tuple[Node, ...]:
        assert self.gaps
        imputed, dataset = self.regression.imputed, self.dataset
        as_modelled = (
            column.as_category() if isinstance(self.regression.variables.get(column.name), Categorical) else column
            for column in dataset.columns
        )
        described = [*self._modelled, *self.spec.described(dataset), *(imputed.auxiliary if imputed else ())]
        tables = gap_tables(self.gaps, replace(dataset, columns=tuple(as_modelled)), described, bool(imputed))
        return (*tables, *([imputed_plots(imputed)] if imputed else []))

    def _groups_beside(self, pooled: GroupEffects | None, alone: GroupEffects | None) -> Iterator[Beside]:
        if pooled and alone and (group := self.regression.group):
            for effect, own in zip(pooled.effects, alone.effects, strict=True):
                yield f"{effect.level} vs {group.levels[0]}", effect.log_ratio, own.log_ratio

    def _beside_nodes(self, job: Job) -> tuple[Node, ...]:
        assert self.regression.imputed
        pooled = log_ratios_of(findings_of(self.regression, self.headline, job))
        alone = log_ratios_of(findings_of(replace(self.regression, imputed=None), self.headline.as_observed, job))
        lines = [*self._groups_beside(self.headline.comparison, self.headline.as_observed.comparison)]
        lines += [(title, ratio, alone.get(title)) for title, ratio in pooled.items()]
        title = "The answer, beside that of the complete rows"
        return (beside_table("beside", title, "Ratio", lines, self.regression.imputed),) if lines else ()

    def leavers(self, job: Job) -> Leavers | None:
        regression, spec = self.regression, self.spec
        if not (regression.group and has_leavers(spec, regression)) or has_absent_visits(regression, job):
            return None
        key = ("leavers", self.headline, spec.seed, spec.planned_follow_up, spec.randomised, spec.margin)
        try:
            found = regression.remember(
                key, partial(sensitivity_of, self.dataset, spec, regression, self.headline, job)
            )
        except (*BREAKDOWNS, UserError):
            return None
        return Leavers(found, regression.group, regression, spec.planned_follow_up is not None)

    def _tipping(self, job: Job) -> tuple[Node, ...]:
        if leavers := self.leavers(job):
            return tuple(leavers.nodes())
        if has_absent_visits(self.regression, job):
            return (Text("This needs a row for every missed visit, with its count left empty. Some have none."),)
        return (Text("This could not be worked out: there are too many rows, or no stable estimates were found."),)

    def _pooled_model(self, job: Job) -> tuple[list[Coefficient], GroupEffects | None] | None:
        """Chosen on the complete rows, and then fitted to each completed table with robust errors."""
        regression, best = self.regression, self.best
        if best is None or regression.imputed is None or not best.model.has_likelihood:
            return None

        def infer(table: Regression, job: Job) -> Inference:
            fit = table.fitter.fit(best.fit.requested, job)
            return Inference(fit, robust_covariance(fit, job), best.inference.mean)

        def work_out() -> tuple[list[Coefficient], GroupEffects | None] | None:
            try:
                inference = pooled_inference(infer, regression, job)
            except BREAKDOWNS:
                return None
            group = regression.group
            return coefficients(inference), group_effects(inference, group, job) if group else None

        return regression.remember(("pooled", best), work_out)

    def _model_nodes(self, job: Job) -> tuple[Node, ...]:
        if not (found := self._pooled_model(job)):
            return (Text("This model could not be fitted to every completed table, so it is not pooled."),)
        assert self.best and self.regression.imputed
        pooled, effects = found
        alone = Inference(self.best.fit, self.best.robust_covariance(job), self.best.inference.mean)
        group = self.regression.group
        overall = self._groups_beside(effects, group_effects(alone, group, job) if group else None)
        lines = [(f"Overall: {title}", own, other) for title, own, other in overall]
        parts = {COUNT: "", **({ZERO: "Odds of a zero: "} if self.spec.zero_link == "logit" else {})}
        lines += [
            (parts[own.part] + own.name.title, own.estimate, other.estimate)
            for own, other in zip(pooled, self.best.robust_coefficients(job), strict=True)
            if own.part in parts and own.term
        ]
        title = f"{self.best.model.label}: ratios with robust errors"
        return (beside_table("pooled_model", title, "Ratio", lines, self.regression.imputed),)

    def values(self, job: Job) -> Values:
        values = gap_values(self.gaps, self.regression.imputed) if self.gaps else {}
        if self.regression.imputed:
            values["complete_cases"] = headline_values(self.headline.as_observed)
        if self.best and (found := self._pooled_model(job)):
            has_odds = self.spec.zero_link == "logit"
            values["model"] = {
                "key": self.best.key,
                "coefficients": [coefficient_values(own, own.part is COUNT or has_odds) for own in found[0]],
                "effect": found[1] and effect_values(found[1]),
            }
        if leavers := self.leavers(job):
            values["sensitivity"] = leavers.values
        return {"missing": values} if values else {}

    def methods(self, cite: Citations, job: Job) -> list[str]:
        """Those of the imputation itself come with the answer's method."""
        leavers = self.leavers(job)
        return [leavers.methods(cite)] if leavers and leavers.found.groups else []

    def results(self, job: Job) -> list[str]:
        leavers = self.leavers(job)
        totals = ["Numbers of events include imputed values."] * bool(
            self.regression.imputes_outcome and self.spec.exposure
        )
        return [*totals, *(leavers.results() if leavers else ())]
