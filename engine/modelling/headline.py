"""The headline: each group's overall mean against the reference's, by the answer's method, or why there is none."""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from scipy import special

from engine.arrays import Flags, Floats, Integers, totals_by
from engine.fitting.fit import Fit
from engine.fitting.sample import Sample
from engine.fitting.variables import Categorical, level_name, term_title
from engine.inference.effects import Effect, GroupEffects, group_effects
from engine.inference.inference import Inference
from engine.inference.totals import exact_log_ratio
from engine.jobs import Job
from engine.messages import Notice
from engine.modelling.answer_method import AnswerMethod, default_method
from engine.modelling.missing.completing import completions, pooled_method
from engine.modelling.regression import Regression
from engine.report.formats import counted, listed
from engine.report.precision import precision
from engine.report.unit_words import units

# In simulations the test rejects about 6% or more of true nulls once a group's effective events fall below this.
FEW_EFFECTIVE_EVENTS = 15
UNEVEN = 0.4
FEW_CLUSTERS = 12


@dataclass(frozen=True)
class NoEvents:
    """One of two groups had no events. `limit` is a one-sided limit on its rate over the other's, and `p` is exact."""

    empty: str
    other: str
    limit: float
    p: float


@dataclass(frozen=True, eq=False)
class GroupTotals:
    """By level. A unit is an observation or, with clusters, a cluster's rows in that group.

    A row of totals stands for countless units, and each of its events for one that had any.
    """

    n: Floats
    events: Floats
    exposure: Floats
    units: Floats
    units_with_events: Floats
    effective_events: Floats
    weighted_means: Floats | None = None

    @classmethod
    def mean_of(cls, tables: list["GroupTotals"]) -> "GroupTotals":
        names = [name for name, figures in vars(tables[0]).items() if figures is not None]
        return cls(**{name: np.mean([getattr(table, name) for table in tables], axis=0) for name in names})

    @property
    def concentrated(self) -> Flags:
        """Whether a level's events come mostly from a few units. Even counts have as many effective events as units."""
        return self.effective_events < np.minimum(FEW_EFFECTIVE_EVENTS, UNEVEN * self.units)

    def are_of_one(self, sample: Sample) -> Flags:
        """Whether a level's figures would be a single person's."""
        return (self.units < 2) & (not sample.sampling.are_totals)

    @property
    def observed_means(self) -> Floats:
        """Each level's events, for the time at risk of the average observation. A survey's are weighted."""
        if self.weighted_means is not None:
            return self.weighted_means
        return self.events / self.exposure * self.exposure.sum() / self.n.sum()


@dataclass(frozen=True, eq=False)
class Headline:
    """Without a group only `method` and `inference` are set. `no_events` is by level compared with the reference."""

    method: AnswerMethod
    inference: Inference
    comparison: GroupEffects | None
    totals: GroupTotals | None
    no_events: dict[str, NoEvents]
    notices: tuple[Notice, ...]
    of_complete_rows: "Headline | None" = None

    @property
    def as_observed(self) -> "Headline":
        """Without any imputation. The checks, which point at real rows, are of this."""
        return self.of_complete_rows or self

    @property
    def fit(self) -> Fit:
        return self.inference.fit

    @property
    def effects(self) -> tuple[Effect, ...]:
        return self.comparison.effects if self.comparison else ()

    @property
    def overall_p(self) -> float | None:
        return self.comparison.overall_p if self.comparison else None


def headline_of(regression: Regression, job: Job, method: AnswerMethod | None = None) -> Headline:
    if regression.imputed is None:
        return _headline(regression, method or default_method(regression), [regression], job)
    tables = completions(regression, job)
    if method and method.imputes:
        return _headline(regression, method, tables, job)
    pooled = _headline(regression, pooled_method(method or default_method(tables[0]), regression.imputed), tables, job)
    return replace(pooled, of_complete_rows=headline_of(replace(regression, imputed=None), job, method))


def crude_headline(regression: Regression, method: AnswerMethod, job: Job) -> Headline:
    """With the group, and any time, as the only predictors, on the same rows, exposures and clusters."""
    kept = (term for term in regression.sample.count_design.terms if set(term) <= {regression.group, regression.time})
    return headline_of(regression.with_terms(tuple(kept), job), job, method)


def _headline(regression: Regression, method: AnswerMethod, tables: list[Regression], job: Job) -> Headline:
    """The totals are the mean of those in the `tables`."""
    sample, group = tables[0].sample, regression.group
    inference = method.infer(regression, job)
    notices = _few_clusters(sample)
    if group is None:
        return Headline(method, inference, None, None, {}, tuple(notices))

    totals = GroupTotals.mean_of([group_totals(table.sample, table.group) for table in tables if table.group])
    comparison = group_effects(inference, group, job)
    effects, no_events = [], {}
    for position, effect in enumerate(comparison.effects, 1):
        pair = [0, position]
        is_finite = inference.determines(comparison.means[position].log() - comparison.means[0].log())
        if obstacle := _obstacle(regression, group, totals, pair, effect, is_finite):
            notices.append(obstacle)
            effect = replace(effect, log_ratio=None, difference=None)
        elif totals.events[pair].min() == 0:
            no_events[effect.level] = _no_events(group, totals, pair, bool(regression.exposure))
            empty, effect = no_events[effect.level].empty, replace(effect, exact_p=no_events[effect.level].p)
            text = (
                f"{empty} had no events at all, so no model gives a finite ratio. The limit and the exact p count "
                "only whether there was any event, and are not adjusted for other predictors."
            )
            limitation = f"No events occurred with {empty}, so that comparison could not be adjusted for covariates."
            notices.append(
                Notice("group_all_zero", text, "caution", limitation=limitation * bool(regression.adjusted_for))
            )
        # A truncated model at its limit knows ratios of rates, but not their level.
        effects.append(replace(effect, difference=None) if inference.fit.lost_intercepts else effect)
    complete = all(effect.log_ratio for effect in effects)
    comparison = replace(comparison, effects=tuple(effects), joint=comparison.joint if complete else None)
    if any(effect.log_ratio for effect in effects) and not notices:
        notices += _sparse(group, totals, units("observations" if sample.clusters is None else "clusters"))
    return Headline(method, inference, comparison, totals, no_events, tuple(dict.fromkeys(notices)))


def group_totals(sample: Sample, group: Categorical) -> GroupTotals:
    levels, events, copies = group.values, sample.outcome, sample.copies
    n, exposure = totals_by(levels, copies), totals_by(levels, copies * np.exp(sample.offset))
    if sample.sampling.are_totals and sample.clusters is None:
        total, countless = totals_by(levels, copies * events), np.where(n > 0, np.inf, 0)
        return GroupTotals(n, total, exposure, countless, np.ceil(total), countless)
    if sample.clusters is not None:
        cells, members = np.unique(sample.clusters * len(n) + levels, return_inverse=True)
        levels, events, copies = cells % len(n), totals_by(members, copies * events), np.ones(len(cells))
    total, squares = totals_by(levels, copies * events), totals_by(levels, copies * events**2)
    effective = total**2 / np.where(squares > 0, squares, 1)
    units, with_events = totals_by(levels, copies), totals_by(levels, copies * (events > 0))
    means = _weighted_means(sample, levels) if sample.survey else None
    return GroupTotals(n, total, exposure, units, with_events, effective, means)


def _weighted_means(sample: Sample, levels: Integers) -> Floats:
    events, times = (totals_by(levels, sample.weights * by) for by in (sample.outcome, np.exp(sample.offset)))
    return events / np.where(times > 0, times, np.nan) * times.sum() / sample.n


def _obstacle(
    regression: Regression, group: Categorical, totals: GroupTotals, pair: list[int], effect: Effect, is_finite: bool
) -> Notice | None:
    """Why two levels cannot be compared, if they cannot."""
    sample, design = regression.sample, regression.sample.count_design
    names = [level_name(group, group.levels[position]) for position in pair]
    for position, name in zip(pair, names, strict=True):
        is_in_one = sample.survey is not None and not np.ptp(sample.survey.clusters[group.values == position])
        if totals.units[position] < 2 or is_in_one:
            unit = "row" if sample.clusters is None and totals.units[position] < 2 else "cluster"
            text = (
                f"{name} has only one {unit}, so chance variation in it cannot be judged. Merge it with another "
                "group, or filter it out."
            )
            return Notice("group_of_one", text, "problem")
    if aliases := [alias for position in pair for alias in design.confounded({group.name: position})]:
        terms = listed(list(dict.fromkeys(f'"{term_title(design.term_of[alias.column])}"' for alias in aliases)))
        text = (
            f'The effect of "{group.title}" cannot be told apart from {terms}, because some of those values occur in '
            "one group only. Remove that predictor; if it names sites or people, give it as the column that ties "
            "rows together."
        )
        return Notice("group_confounded", text, "problem")
    if totals.events[pair].max() == 0:
        return Notice("group_all_zero", f"Neither {names[0]} nor {names[1]} had any events to compare.", "problem")
    if totals.events[pair].min() == 0 and sample.survey:
        text = (
            f"{names[totals.events[pair].argmin()]} had no events at all, so there is no finite ratio, and the exact "
            "test has no form for a survey. Merge it with another group."
        )
        return Notice("group_all_zero", text, "problem")
    if totals.events[pair].min() > 0 and not is_finite:
        text = (
            f"{names[1]} and {names[0]} have too few events among comparable rows to give a finite ratio. "
            "Adjust for fewer predictors, or merge small categories."
        )
        return Notice("group_separated", text, "problem")
    if is_finite and effect.log_ratio is None:
        text = (
            "The predictors give the counts that matter exactly, so there is no chance variation to judge a "
            "difference by. Check the outcome, or adjust for fewer predictors."
        )
        return Notice("exact_fit", text, "problem")
    return None


def _no_events(group: Categorical, totals: GroupTotals, pair: list[int], has_exposure: bool) -> NoEvents:
    """Each unit with events counts once, so that neither the limit nor p leans on the Poisson variance."""
    empty, other = sorted(pair, key=lambda position: totals.events[position])
    cases = int(totals.units_with_events[other])
    odds = totals.exposure[other] / totals.exposure[empty]
    limit = odds * special.expm1(-np.log(1 - precision().level) / cases)
    if np.isinf(totals.units[empty]):
        p = exact_log_ratio(0, cases, 1 / odds).p
    else:
        p = no_events_p(int(totals.units[empty]), int(totals.units[other]), cases, odds if has_exposure else None)
    names = (level_name(group, group.levels[position]) for position in (empty, other))
    return NoEvents(next(names), next(names), float(limit), float(p))


@lru_cache(maxsize=4096)
def no_events_p(empty: int, other: int, cases: int, exposure_odds: float | None = None) -> float:
    """None of `empty` units had events, and `cases` of `other` units did, in `exposure_odds` times the time at risk."""
    from scipy import stats  # slow to import, and seldom needed

    if exposure_odds is None:
        return float(stats.fisher_exact([[0, empty], [cases, other - cases]]).pvalue)
    return float(stats.binomtest(0, cases, 1 / (1 + exposure_odds)).pvalue)


def _sparse(group: Categorical, totals: GroupTotals, who: str) -> list[Notice]:
    thin = [level_name(group, group.levels[position]) for position in np.flatnonzero(totals.concentrated)]
    text = (
        f"The events in {listed(thin)} come mostly from a few {who}, so the p-value may be a little too small "
        "and the interval a little too narrow."
    )
    limitation = (
        f"A few {who} accounted for most events with {listed(thin)}, so the interval may be slightly too narrow."
    )
    return [Notice("sparse_sample", text, "caution", limitation=limitation)] if thin else []


def _few_clusters(sample: Sample) -> list[Notice]:
    text = (
        f"With only {counted(sample.cluster_count, 'cluster')}, the errors are themselves uncertain. The answer "
        "above allows for that; the intervals of the single models do not, and are too narrow."
    )
    limitation = (
        f"There were only {sample.cluster_count} {units('clusters')}, so the standard errors are themselves imprecise."
    )
    are_few = 0 < sample.cluster_count < FEW_CLUSTERS
    return [Notice("few_clusters", text, "caution", limitation=limitation)] if are_few else []
