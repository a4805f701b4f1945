"""Model 1, 2 and 3 side by side: one table, its sentences and its values."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass

from engine.fitting.variables import term_title
from engine.inference.estimates import JointTest
from engine.modelling.fitted import Fitted
from engine.modelling.headline import Headline
from engine.modelling.predictor_sets import NestedModel
from engine.modelling.terms import term_key
from engine.presenting.manuscript.prose import Sentences
from engine.presenting.values import Values, tested_ratio_values
from engine.presenting.wording import interval_name, ratio_figures
from engine.report.formats import Format, every, p_phrase
from engine.report.precision import clear_below
from engine.report.tree import Cell, Formatted, Header, Row, Table


@dataclass(frozen=True, eq=False)
class PredictorSets:
    """The likelihoods are those of the `best` model, if there is one."""

    stages: Sequence[NestedModel]
    headline: Headline
    best: Fitted | None

    @property
    def table(self) -> Table:
        stages = self.stages
        names = (f"Model {number}" for number in range(1, len(stages) + 1))
        headers = [
            Header("Predictor"),
            *(Header(name, Format.RATIO, f"Ratio ({interval_name()})", "ratio") for name in names),
        ]
        titles = dict.fromkeys(title for stage in stages for title in stage.log_ratios)
        rows = [Row((title, *(_ratio_cell(stage, title) for stage in stages))) for title in titles]

        def summary(title: str, term: str, cell: Callable[[NestedModel], Cell]) -> Row:
            return Row((title, *map(cell, stages)), term=term)

        def p(stage: NestedModel, test: JointTest | None) -> Cell:
            return "" if stage is stages[0] else Formatted(test.p if test else None, Format.P)

        rows += [
            Row(("The models compared",), "heading"),
            summary("n", "", lambda _: Formatted(self.headline.fit.sample.n, Format.WHOLE)),
            summary("p for the added predictors", "joint_test", lambda stage: p(stage, stage.test)),
        ]
        notes = [f"All models have the same observations. Ratios and tests are by {self.headline.method.phrase}."]
        if self.best:
            rows.append(
                summary("AIC", "aic", lambda stage: Formatted(stage.fit.aic if stage.fit else None, Format.STATISTIC))
            )
            notes.append(f"Likelihoods are those of the {self.best.model.phrase} model, and a lower AIC is better.")
        if any(stage.by_likelihood for stage in stages):
            rows.append(summary("p by likelihood ratio", "lr", lambda stage: p(stage, stage.by_likelihood)))
            notes.append("The likelihood ratio is a check, which holds only if that model fits.")
        return Table("predictor_sets", "Sets of predictors compared", tuple(headers), tuple(rows), tuple(notes))

    @property
    def methods(self) -> Sentences:
        first, *later = map(_added, self.stages)
        steps = [f"Model 1 had {first}", *(f"Model {number} added {added}" for number, added in enumerate(later, 2))]
        yield f"Predictors were entered in turn, on the same observations: {'; '.join(steps)}."

    @property
    def results(self) -> Sentences:
        for number, stage in enumerate(self.stages[1:], 2):
            if stage.test:
                verb = "improved" if stage.test.p < clear_below() else "did not clearly improve"
                added = f"Adding {_added(stage)} (Model {number})"
                yield f"{added} {verb} on Model {number - 1} ({p_phrase(stage.test.p)})."

    @property
    def values(self) -> list[Values]:
        return [
            {
                "added": [term_key(term) for term in stage.added],
                "n": self.headline.fit.sample.n,
                "ratios": {title: tested_ratio_values(ratio) for title, ratio in stage.log_ratios.items()},
                "test": stage.test and asdict(stage.test),
                "model": self.best and self.best.key,
                "loglik": stage.fit and stage.fit.loglik,
                "aic": stage.fit and stage.fit.aic,
                "lr": stage.by_likelihood and asdict(stage.by_likelihood),
            }
            for stage in self.stages
        ]


def _added(stage: NestedModel) -> str:
    return every([term_title(term) for term in stage.added]) or "no predictors"


def _ratio_cell(stage: NestedModel, title: str) -> Cell:
    return ratio_figures(stage.log_ratios[title]) if title in stage.log_ratios else ""
