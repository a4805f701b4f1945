"""The tables and figures of a manuscript: at most three and two."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from engine.data.dataset import Kind
from engine.jobs import Job
from engine.modelling.rows import weight_values
from engine.modelling.trial.baseline import Allocation, characteristics
from engine.presenting.manuscript.modelled import Modelled
from engine.presenting.predictor_answer import predictor_table
from engine.presenting.trial.baseline import baseline_table
from engine.presenting.trial.extras import unprinted
from engine.presenting.trial.results_table import pairs_table, results_table
from engine.report.plot import Plot
from engine.report.tree import Table

# More are left to the supplement.
MOST_PAIRS, MOST_TABLES, MOST_FIGURES = 10, 3, 2


@dataclass(frozen=True)
class Exhibits:
    tables: tuple[Table, ...]
    figures: tuple[Plot, ...]

    @classmethod
    def of(cls, tables: Sequence[Table | None], figures: Sequence[Plot | None]) -> "Exhibits":
        return cls(tuple(filter(None, tables)), tuple(filter(None, figures)))

    def label(self, key: str) -> str:
        """Such as "Table 2"; empty if there is no such item."""
        kinds: dict[str, Sequence[Table | Plot]] = {"Table": self.tables, "Figure": self.figures}
        numbered = ((kind, *entry) for kind, items in kinds.items() for entry in enumerate(items, 1))
        return next((f"{kind} {number}" for kind, number, item in numbered if item.key == key), "")


def exhibits_of(modelled: Modelled, picture: Plot | None, job: Job) -> Exhibits:
    usual, further = _usual(modelled, picture, job), [item for item, _ in modelled.further]
    tables = (*usual.tables, *(item for item in further if isinstance(item, Table)))
    figures = (*usual.figures, *(item for item in further if isinstance(item, Plot)))
    return Exhibits(tables[:MOST_TABLES], figures[:MOST_FIGURES])


def _usual(modelled: Modelled, picture: Plot | None, job: Job) -> Exhibits:
    regression, extras = modelled.regression, modelled.extras
    if groups := modelled.groups:
        pairs = pairs_table(regression, extras.pairs) if 0 < len(extras.pairs) <= MOST_PAIRS else None
        forest = extras.subgroups.forest() if extras.subgroups else None
        described = extras.baseline
        if described and not modelled.spec.randomised:
            described = replace(described, title="Characteristics of the groups")
        return Exhibits.of([described, results_table(groups), pairs], [picture, forest])
    if not modelled.findings:
        return Exhibits.of([], [picture])
    ratios = predictor_table(regression, modelled.headline, modelled.findings)
    described = None if modelled.spec.has_totals else _described(modelled, job)
    return Exhibits.of([described, ratios], [picture])


def _described(modelled: Modelled, job: Job) -> Table | None:
    """With no groups, the characteristics of all who were analysed."""
    dataset, spec, regression = modelled.dataset, modelled.spec, modelled.regression
    groups, clusters = np.full(len(dataset), -1), None
    groups[regression.sample.rows] = 0
    if regression.sample.clusters is not None:
        clusters = np.full(len(dataset), np.nan)
        clusters[regression.sample.rows] = regression.sample.clusters
    everyone = Allocation("", ("All",), groups, np.nan_to_num(weight_values(dataset, spec.weights)), clusters)
    hidden = unprinted(spec, regression)
    names = [
        name
        for name in spec.predictor_columns(dataset)
        if name in regression.variables and name not in hidden and dataset[name].kind is not Kind.DATE
    ]
    return baseline_table(characteristics(dataset, names, spec, everyone, job), everyone) if names else None
