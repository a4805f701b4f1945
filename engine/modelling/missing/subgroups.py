"""Subgroups in each completed table, pooled."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from engine.data.dataset import unused_name
from engine.inference.effects import Effect
from engine.inference.pooling import pool, pool_tested
from engine.jobs import Job
from engine.modelling.answer_method import AnswerMethod
from engine.modelling.missing.completing import completions
from engine.modelling.regression import Regression
from engine.modelling.spec import TrialSpec
from engine.modelling.trial.subgroups import Subgroup, Subgroups, median_cut, split, subgroups_of


def pooled_subgroups(spec: TrialSpec, name: str, regression: Regression, method: AnswerMethod, job: Job) -> Subgroups:
    """An amount is cut once, at the median of its observed values."""
    imputation, found = regression.imputed, []
    assert imputation
    cut, own_name = None, name
    if name not in (spec.group, spec.outcome_name, spec.weights):
        cut = median_cut(imputation.table.usable(name), np.ones(len(imputation.table)), name in spec.reference)
    for number, own in enumerate(completions(regression, job)):
        job.progress("Fitting the subgroups", number, imputation.count)
        table = imputation.completed(number)
        if cut is not None:
            own_name = unused_name(name, table)
            halves = replace(split(table[name], cut), name=own_name, label=table[name].title)
            table = replace(table, columns=(*table.columns, halves))
        found.append(subgroups_of(table, spec, own_name, own, method, job))
    levels = tuple(map(_pooled, zip(*(subgroups.levels for subgroups in found), strict=True)))
    interaction = pool_tested([subgroups.differences for subgroups in found])
    return replace(found[0], name=name, levels=levels, interaction=interaction, differences=None)


def pooled_totals(tables: Sequence[Subgroup]) -> Subgroup:
    """With the mean sizes and events."""
    sizes, events = np.mean([(own.sizes, own.events) for own in tables], axis=0).tolist()
    return replace(tables[0], sizes=tuple(sizes), events=tuple(events))


def _pooled(tables: Sequence[Subgroup]) -> Subgroup:
    alike = zip(*(own.contrasts for own in tables), strict=True)
    contrasts = (Effect(effects[0].level, pool([effect.log_ratio for effect in effects])) for effects in alike)
    return replace(pooled_totals(tables), contrasts=tuple(contrasts), sparse=any(own.sparse for own in tables))
