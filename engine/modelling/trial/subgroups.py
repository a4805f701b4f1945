"""The group's effect within each level of another variable, from one model with their interaction."""

from dataclasses import dataclass, field, replace

import numpy as np

from engine.arrays import Flags, Floats, Integers, totals_by, weighted_quantiles
from engine.data.dataset import Column, Dataset, Kind, number_text, unused_name
from engine.fitting.variables import Categorical
from engine.inference.effects import Effect, group_means
from engine.inference.estimates import Estimate, JointTest
from engine.inference.pooling import Tested
from engine.jobs import Job
from engine.messages import UserError
from engine.modelling.answer_method import AnswerMethod
from engine.modelling.headline import group_totals
from engine.modelling.regression import Regression, prepare_regression
from engine.modelling.spec import TrialSpec
from engine.modelling.terms import term_key
from engine.report.formats import counted

MOST_SUBGROUPS = 30
# A number with more values than this is cut at its median.
MOST_CODES = 6


@dataclass(frozen=True)
class Subgroup:
    """`sparse` means that some group's events in it come mostly from a few. `sizes` and `events` are by group."""

    level: str
    sizes: tuple[float, ...]
    events: tuple[float, ...]
    contrasts: tuple[Effect, ...]
    sparse: bool = False

    @property
    def n(self) -> float:
        return sum(self.sizes)

    @classmethod
    def among(
        cls,
        level: str,
        regression: Regression,
        rows: Flags | bool,
        contrasts: tuple[Effect, ...],
        sparse: bool = False,
    ) -> "Subgroup":
        sample, group = regression.sample, regression.group
        assert group is not None
        sizes, events = (
            totals_by(group.values, sample.copies * rows * tallied, len(group.levels))
            for tallied in (1, sample.outcome)
        )
        # The events of one would be that person's count.
        events[(sizes == 1) & (not sample.sampling.are_totals)] = np.nan
        return cls(level, tuple(sizes.tolist()), tuple(events.tolist()), contrasts, sparse)


@dataclass(frozen=True)
class Subgroups:
    """`missing` counts the observations analysed that have no value of the variable."""

    name: str
    title: str
    reference: str
    levels: tuple[Subgroup, ...]
    interaction: JointTest | None
    missing: float
    # What the test of interaction is of, for pooling over imputations.
    differences: Tested | None = field(default=None, compare=False)


def subgroups_of(
    dataset: Dataset, spec: TrialSpec, name: str, regression: Regression, method: AnswerMethod, job: Job
) -> Subgroups:
    sample, group = regression.sample, regression.group
    assert group is not None
    outcome = spec.outcome_name or ""
    if name in (spec.group, outcome, spec.weights):
        text = f'"{dataset[name].title}" has another role here, so it cannot define subgroups. Choose another.'
        raise UserError("role_clash", text)
    column = _banded(dataset.usable(name).take(sample.rows), sample.weights, name in spec.reference)
    sizes = totals_by(column.values + 1, sample.copies, len(column.levels) + 1)
    codes = np.flatnonzero(sizes[1:]).tolist()
    if not 2 <= len(codes) <= MOST_SUBGROUPS:
        text = (
            f'"{column.title}" has {counted(len(codes), "value")} in the rows used, and subgroups need from 2 to '
            f"{MOST_SUBGROUPS}. Choose another variable, or merge some categories."
        )
        raise UserError("bad_subgroup", text)
    usable, sparse = _support(regression, group, column.values)
    effects: dict[int, list[Estimate | None]] = {}
    interaction = differences = None
    if usable.any():
        strata = np.full(len(dataset), -1, np.int32)
        strata[sample.rows] = np.where(np.append(usable, False)[column.values], column.values, -1)
        terms = [term_key(term) for term in sample.count_design.terms]
        modelled = spec.changed({"predictors": terms})
        effects, interaction, differences = _fit_within(
            dataset, outcome, modelled, replace(column, values=strata), method, job
        )
    levels = []
    for code in codes:
        contrasts = tuple(map(Effect, group.levels[1:], effects.get(code, [None] * (len(group.levels) - 1))))
        levels.append(
            Subgroup.among(column.levels[code], regression, column.values == code, contrasts, bool(sparse[code]))
        )
    return Subgroups(name, column.title, group.levels[0], tuple(levels), interaction, float(sizes[0]), differences)


def _banded(column: Column, weights: Floats, as_codes: bool) -> Column:
    cut = median_cut(column, weights, as_codes)
    return column.as_category() if cut is None else split(column, cut)


def median_cut(column: Column, weights: Floats, as_codes: bool) -> float | None:
    """None for categories, or a few codes."""
    present = ~column.missing
    if column.kind is not Kind.NUMBER or as_codes or len(np.unique(column.values[present])) <= MOST_CODES:
        return None
    values = column.values[present]
    median = float(weighted_quantiles(values, weights[present], 0.5))
    return min(median, float(values[values < values.max()].max()))


def split(column: Column, cut: float) -> Column:
    codes = np.where(column.missing, -1, column.values > cut).astype(np.int32)
    levels = (f"{number_text(cut)} or less", f"over {number_text(cut)}")
    return replace(column, kind=Kind.CATEGORY, values=codes, levels=levels)


def _support(regression: Regression, group: Categorical, codes: Integers) -> tuple[np.ndarray, np.ndarray]:
    """By level: whether every group has two units and an event in it, and whether a few hold most of some group's."""
    size = len(group.levels)
    totals = group_totals(regression.sample, replace(group, values=(codes + 1) * size + group.values))

    def least(by_cell: Floats) -> Floats:
        fewest: Floats = np.pad(by_cell, (0, -len(by_cell) % size)).reshape(-1, size)[1:].min(axis=1)
        return fewest

    return (least(totals.units) >= 2) & (least(totals.events) > 0), least(1.0 - totals.concentrated) == 0


def _fit_within(
    dataset: Dataset, outcome: str, spec: TrialSpec, strata: Column, method: AnswerMethod, job: Job
) -> tuple[dict[int, list[Estimate | None]], JointTest | None, Tested | None]:
    """Each other group's log ratio by stratum, and the test that the strata share them."""
    name = unused_name("stratum", dataset)
    # The strata come first, so that a predictor that only repeats them is the one left out.
    terms = (name, f"{spec.group}:{name}", *spec.predictors)
    # Only the group's reference level matters here, and the strata may lack another's.
    columns = (each.as_category() if each.name in spec.reference else each for each in dataset.columns)
    reference = {column: level for column, level in spec.reference.items() if column == spec.group}
    zero = spec.zero_predictors if method.is_protocol else ()
    within = spec.changed({"predictors": terms, "zero_predictors": zero, "reference": reference})
    regression = prepare_regression(
        replace(dataset, columns=(*columns, replace(strata, name=name))), outcome, within, job
    )
    sample, group = regression.sample, regression.group
    assert group is not None
    settings = [{group.name: position} for position in range(len(group.levels))]
    if any(sample.count_design.confounded(setting) for setting in settings):
        text = f'Within the levels of "{strata.title}", the group cannot be told apart from the predictors.'
        raise UserError("group_confounded", f"{text} Adjust for fewer things, or choose another variable.")
    inference, codes = method.infer(regression, job), strata.values[sample.rows]
    effects, usable = {}, []
    for code in np.unique(codes).tolist():
        base, *means = group_means(inference, group, job, codes == code)
        log_ratios = [mean.log() - base.log() for mean in means]
        effects[code] = inference.estimates(log_ratios)
        usable += [log_ratios] if all(effects[code]) else []
    differences = [own - first for later in usable[1:] for own, first in zip(later, usable[0], strict=True)]
    return effects, inference.test(differences), Tested.of(inference, differences)
