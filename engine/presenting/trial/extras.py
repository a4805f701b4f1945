"""Everything that an analysis with groups adds to its headline, as numbers, pages and values.

A kind of analysis whose spec is a TrialSpec calls `extras_of`, and shows `aside`, `notices`, `pages` and `values`.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TypeVar

import numpy as np

from engine.data.dataset import Dataset
from engine.fitting.fitter import FitError
from engine.inference.effects import Effect
from engine.inference.pairs import Pair
from engine.inference.permutation import Permuted
from engine.jobs import Job
from engine.messages import ChangeSpec, Notice, Statement, UserError
from engine.modelling.headline import FEW_EFFECTIVE_EVENTS, Headline, crude_headline
from engine.modelling.missing.completing import completions
from engine.modelling.missing.subgroups import pooled_subgroups, pooled_totals
from engine.modelling.regression import Regression
from engine.modelling.spec import TrialSpec
from engine.modelling.trial.baseline import Allocation, allocation_of, characteristics
from engine.modelling.trial.pairs import group_pairs
from engine.modelling.trial.screen import screens_of
from engine.modelling.trial.subgroups import Subgroup, subgroups_of
from engine.modelling.units import permutation_tests_of, units_of
from engine.presenting.strata import strata_of
from engine.presenting.trial import baseline, screen
from engine.presenting.trial.margin import margin_values
from engine.presenting.trial.results_table import crude_table
from engine.presenting.trial.subgroups import SubgroupResults, subgroup_values
from engine.presenting.values import Values, headline_values, pair_values
from engine.report.formats import p_phrase
from engine.report.tree import Node, Section, Table, Text

# In simulations the headline's test is a little liberal in groups with fewer people than this.
SMALL_GROUP = 50
_NEEDS_GROUP = {"protocol_model": None, "subgroup": None, "margin": None, "baseline_variables": None, "screen": False}

Found = TypeVar("Found")


@dataclass(eq=False)
class Extras:
    """It holds nothing as long as the data, so that a study can keep one for each cell."""

    aside: list[Statement] = field(default_factory=list)
    notices: list[Notice] = field(default_factory=list)
    analysed: Table | None = None
    about_groups: list[Node] = field(default_factory=list)
    subgroup_pages: list[Section] = field(default_factory=list)
    values: Values = field(default_factory=dict)
    crude: tuple[Effect, ...] = ()
    baseline: Table | None = None
    unprinted: Sequence[str] = ()
    pairs: Sequence[Pair] = ()
    subgroups: SubgroupResults | None = None

    def groups_page(self, first: Table | None) -> Section:
        return Section("balance", "Groups", (*filter(None, [first]), *self.about_groups))

    @property
    def pages(self) -> list[Section]:
        return [self.groups_page(self.analysed), *self.subgroup_pages] if self.analysed else []

    def attempt(self, what: str, work: Callable[[], Found]) -> Found | None:
        """A part that cannot be done says why, and leaves the answer standing."""
        said = f"The planned {what} could not be given in full."
        try:
            return work()
        except UserError as error:
            if error.code == "unknown_column":
                raise
            self.notices.append(replace(error.reported, level="problem", limitation=said).prefixed(f"No {what}. "))
        except (FitError, np.linalg.LinAlgError):
            self.notices.append(
                Notice("not_fitted", f"No {what}: no stable estimates were found.", "problem", limitation=said)
            )
        return None


def extras_of(
    dataset: Dataset,
    spec: TrialSpec,
    regression: Regression,
    headline: Headline,
    job: Job,
    permuted: tuple[Permuted, Permuted] | None = None,
    characterised_by: Sequence[str] | None = None,
) -> Extras:
    """Give `permuted` if the permutation tests have been run already.

    The baseline table has the columns `characterised_by`, or else those of the spec.
    """
    if regression.group is None:
        return Extras(notices=without_group(spec))
    extras, groups = Extras(), allocation_of(dataset, spec, regression.group.levels)
    used, due = regression.selection.used, groups.after(regression.selection.at_baseline)
    extras.values["numbers"] = [
        {"level": level, "analysed": int(analysed), "missing": int(everyone - analysed)}
        for level, everyone, analysed in zip(groups.levels, due.totals(), groups.totals(used), strict=True)
    ]
    complete = regression.imputed.complete.used if regression.imputed else None
    extras.analysed, nodes = baseline.analysed_table(due, used, complete), extras.about_groups
    if regression.adjusted_for:
        if crude := extras.attempt("crude effect", lambda: crude_headline(regression, headline.method, job)):
            extras.crude, extras.values["crude"] = crude.effects, headline_values(crude)
            nodes.append(crude_table(regression, extras.crude, headline.effects))
    elif len(groups.levels) == 2 and is_thin(headline) and not regression.imputed:
        _add_permutation(extras, permuted or permutation_tests_of(units_of(regression), spec.seed, job))
    extras.unprinted = unprinted(spec, regression)
    described = groups.by_finest(dataset, regression.sample.random.groupings) if regression.sample.random else groups
    names = spec.described(dataset) if characterised_by is None else characterised_by
    nodes += describe_baseline(extras, dataset, names, spec, described, job)
    if pairs := group_pairs(regression, headline):
        extras.pairs, levels = pairs, groups.levels
        extras.values["pairs"] = [
            {"level": levels[p.later], "against": levels[p.earlier], **pair_values(p)} for p in pairs
        ]
    if spec.margin:
        extras.values["non_inferiority"] = margin_values(headline.effects, spec.margin)
    _add_subgroups(extras, dataset, spec, regression, headline, job)
    return extras


def _add_subgroups(
    extras: Extras, dataset: Dataset, spec: TrialSpec, regression: Regression, headline: Headline, job: Job
) -> None:
    of = pooled_subgroups if regression.imputed else partial(subgroups_of, dataset)
    work = (partial(of, spec, name, regression, headline.method, job) for name in spec.subgroups)
    if variables := list(filter(None, (extras.attempt("subgroups", within) for within in work))):
        tables = completions(regression, job) or [regression]
        whole = pooled_totals([Subgroup.among("All", table, True, headline.effects) for table in tables])
        extras.subgroups = SubgroupResults(variables, whole, spec.margin)
        extras.values["subgroups"] = subgroup_values(variables)
        extras.subgroup_pages.append(Section("subgroups", "Subgroups", extras.subgroups.nodes()))


def unprinted(spec: TrialSpec, regression: Regression) -> list[str]:
    """The names of the sites and strata, which a baseline table has only if they were asked for."""
    return [stratum.name for stratum in strata_of(regression) if spec.baseline_variables is None]


def without_group(spec: TrialSpec) -> list[Notice]:
    text = "A protocol model, a margin, subgroups and a baseline table need groups to compare, so they are not used."
    if all(getattr(spec, key) in (unset, ()) for key, unset in _NEEDS_GROUP.items()):
        return []
    return [Notice("needs_group", text, "caution", (ChangeSpec("Remove them", _NEEDS_GROUP),), limitation="")]


def is_thin(headline: Headline) -> bool:
    """Whether some group is small, or its events come mostly from a few people."""
    totals = headline.totals
    return bool(totals and (totals.units.min() < SMALL_GROUP or totals.effective_events.min() < FEW_EFFECTIVE_EVENTS))


def permutation_values(test: Permuted) -> Values:
    return {"p": test.p, "exact": test.shuffles is None, "shuffles": test.shuffles}


def _add_permutation(extras: Extras, tests: tuple[Permuted, Permuted] | None) -> None:
    if tests is None:
        return
    plain, studentised = tests
    extras.values["permutation"] = permutation_values(plain) | {"p_studentised": studentised.p}
    apart = abs(studentised.p - plain.p) > 0.2 * plain.p + 0.002
    also = f" ({p_phrase(studentised.p)} when studentised, which allows for unequal spread)" if apart else ""
    test, p = f"{'' if plain.shuffles else 'exact '}permutation test", p_phrase(plain.p) + also
    brief = f"With small or sparse groups, see also the {test}: {p}."
    extras.aside.append(Statement(f"The {test} gave {p}.", brief=brief, on_card=True))


def describe_baseline(
    extras: Extras,
    dataset: Dataset,
    names: Sequence[str],
    spec: TrialSpec,
    groups: Allocation,
    job: Job,
) -> list[Node]:
    """The baseline table and the screen. Their values and any trouble go to `extras`."""
    nodes: list[Node] = []
    if not names:
        nodes.append(Text("For a baseline table, choose its variables in the Trial step.", "note"))
    elif found := extras.attempt("baseline table", lambda: characteristics(dataset, names, spec, groups, job)):
        extras.values["baseline"] = baseline.baseline_values(found)
        if printed := [trait for trait in found if trait.name not in extras.unprinted]:
            extras.baseline = baseline.baseline_table(printed, groups)
            nodes.append(extras.baseline)
        if not (spec.screen or spec.survey):
            run = ChangeSpec("Run the covariate screen", {"screen": True})
            nodes.append(Text("An exploratory screen asks which of these predict the group.", "note", (run,)))
    if (
        spec.screen
        and not spec.survey
        and (screens := extras.attempt("screen", lambda: screens_of(dataset, names, spec, groups, job)))
    ):
        extras.values["screen"] = screen.screen_values(screens)
        nodes.append(Section("screen", "Covariate screen", tuple(screen.screen_nodes(screens, groups.levels[0]))))
    return nodes
