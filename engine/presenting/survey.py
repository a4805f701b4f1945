"""A survey's design, in words and values."""

from dataclasses import dataclass

import numpy as np

from engine.data.dataset import Dataset
from engine.fitting.sample import Sample
from engine.fitting.survey import SurveyDesign
from engine.messages import Notice
from engine.modelling.spec import Spec, Survey
from engine.presenting.manuscript.prose import Sentences
from engine.presenting.values import Values
from engine.report.formats import counted, every
from engine.report.references import Citations, Reference

LINEARISED_NOTE = "Estimates are weighted. Intervals and p-values are linearised, and allow for the survey's design."


@dataclass(frozen=True, eq=False)
class SurveyFacts:
    dataset: Dataset
    survey: Survey
    design: SurveyDesign
    sample: Sample

    @classmethod
    def of(cls, dataset: Dataset, spec: Spec, sample: Sample) -> "SurveyFacts | None":
        return cls(dataset, spec.survey, sample.survey, sample) if spec.survey and sample.survey else None

    @property
    def _strata(self) -> int:
        return int(np.count_nonzero(self.design.present))

    @property
    def _is_subpopulation(self) -> bool:
        return self.dataset.unfiltered is not None or len(self.sample) < len(self.dataset)

    @property
    def _effective_n(self) -> float:
        """Kish's: so many equally weighted respondents would give a mean as precisely."""
        return float(self.sample.n**2 / (self.sample.weights @ self.sample.weights))

    def _parts(self, quote: str = "") -> str:
        def titled(name: str | None) -> str:
            return f"({quote}{self.dataset[name].title}{quote})" if name else ""

        survey = self.survey
        return every(
            [
                f"sampling weights {titled(survey.weights)}",
                *[f"{counted(self._strata, 'stratum', 'strata')} {titled(survey.strata)}"] * bool(survey.strata),
                *[f"{counted(len(self.design.strata), 'cluster')} {titled(survey.clusters)}"] * bool(survey.clusters),
            ]
        )

    @property
    def values(self) -> Values:
        return {
            "strata": self._strata if self.survey.strata else None,
            "clusters": len(self.design.strata) if self.survey.clusters else None,
            "df": self.design.df,
            "lone_strata": self.design.lone_strata,
            "population": float(self.dataset.numbers(self.survey.weights)[self.sample.rows].sum()),
            "effective_n": self._effective_n,
        }

    @property
    def notices(self) -> list[Notice]:
        parts = self._parts('"')
        design = (
            f"Estimates and errors allow for the survey's {parts}. The design has {counted(self.design.df, 'degree')} "
            "of freedom; an estimate that rests on a few clusters or heavy weights has fewer. Numbers of "
            "respondents and of events are not weighted."
        )
        if round(self._effective_n) < len(self.sample):
            design += f" Unequal weights make the {len(self.sample):,} worth about {self._effective_n:,.0f}."
        withheld = (
            "These have no valid weighted form, and are withheld: BIC, tests between models, permutation and exact "
            "tests, cross-validation, the check of the largest count and the covariate screen."
        )
        kept = " Those who were not analysed still count in the design." * self._is_subpopulation
        return [Notice("survey", design + kept), Notice("survey_withheld", withheld)]

    def methods(self) -> Sentences:
        yield (
            f"The analysis allowed for the survey's {self._parts()}, with at most "
            f"{counted(self.design.df, 'degree')} of freedom."
        )
        yield "Means, rates and percentages are weighted; numbers of respondents and events are not."
        if self._is_subpopulation:
            yield "Those analysed were treated as a subpopulation of the whole design."
        if weightless := np.count_nonzero(self.dataset.numbers(self.survey.weights) == 0):
            yield f"We did not analyse the {weightless:,} with a weight of 0."
        if lone := self.design.lone_strata:
            unit = self.survey.drawn_unit
            yield f"In {counted(lone, 'stratum', 'strata')} with a single {unit}, it was centred at the overall mean."

    def methods_in_full(self) -> Sentences:
        yield from self.methods()
        unit = f"{self.survey.drawn_unit}s"
        yield (
            f"The {unit} were taken as drawn with replacement, with no finite population correction. The design's "
            f"degrees of freedom were the {unit} minus the strata among those analysed; a contrast whose variance lay "
            f"mostly in a few {unit} had fewer, by a variant of Satterthwaite's approximation."
        )

    def model_methods(self, cite: Citations) -> Sentences:
        yield (
            "Each maximised the likelihood weighted by the sampling weights, scaled to a mean of 1, and had linearised "
            f"standard errors. AIC was the design-based form ({cite(Reference.LUMLEY)}); BIC and likelihood-ratio "
            "tests were not used."
        )
