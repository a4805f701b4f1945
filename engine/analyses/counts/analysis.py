"""All the numbers of a `counts` analysis, worked out a model at a time."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

from engine.analyses.counts.choice import Comparison, XiaChoice, compare, recommend, xia_choice
from engine.analyses.counts.extra_models import dispersion_of, special_notices, with_called_for
from engine.analyses.counts.models import chosen_models
from engine.analyses.counts.spec import CountsSpec
from engine.arrays import Floats
from engine.data.dataset import Dataset
from engine.fitting.frequencies import Bins, choose_bins, observed_frequencies
from engine.jobs import Job
from engine.messages import Notice
from engine.modelling.answer_method import AnswerMethod
from engine.modelling.cache import cached_regression
from engine.modelling.findings import Finding, findings_of
from engine.modelling.fitted import Failed, Fitted, fit_model, group_numbers, model_method
from engine.modelling.headline import Headline, headline_of
from engine.modelling.missing.imputing import with_imputations
from engine.modelling.prediction_spec import PREDICTION_KEYS
from engine.modelling.predictor_sets import stray_notices
from engine.modelling.regression import Regression
from engine.modelling.trial.protocol import Protocol, follow_protocol
from engine.presenting.checks.cautions import AnswerChecks, joined
from engine.presenting.missing.regression import MissingValues
from engine.presenting.strata import lacks_only_sites
from engine.presenting.survey import SurveyFacts
from engine.presenting.trial.extras import Extras, extras_of
from engine.presenting.trial.protocol import protocol_notices


@dataclass(frozen=True, eq=False)
class CountsAnalysis:
    """`keys` are the models to fit and `models` those done so far. `observed` has the plot's bars, by group.

    `cautions` are about the answer, and come last of all.
    """

    dataset: Dataset
    spec: CountsSpec
    regression: Regression
    headline: Headline
    bins: Bins
    observed: Floats
    dispersion: float
    keys: list[str]
    findings: list[Finding]
    models: dict[str, Fitted | Failed] = field(default_factory=dict)
    extras: Extras = field(default_factory=Extras)
    protocol: Protocol | None = None
    cautions: tuple[Notice, ...] = ()

    @property
    def finished(self) -> bool:
        return len(self.models) == len(self.keys)

    @property
    def as_modelled(self) -> tuple[Dataset, CountsSpec]:
        """The data and the spec from which `regression` can be prepared again."""
        return self.dataset, self.spec

    @property
    def answer_checks(self) -> AnswerChecks:
        return AnswerChecks(*self.as_modelled, self.regression, self.headline.as_observed)

    @property
    def missing(self) -> MissingValues:
        return MissingValues(*self.as_modelled, self.regression, self.headline, self.recommended)

    @property
    def survey(self) -> SurveyFacts | None:
        return SurveyFacts.of(self.dataset, self.spec, self.regression.sample)

    @property
    def visits_due(self) -> int:
        """How many rows each subject should have, where the design says."""
        return 0

    def notices_of(self, fitted: Fitted | Failed) -> tuple[Notice, ...]:
        """Trouble in a model that is neither recommended nor the protocol's is only a note."""
        is_used = fitted is self.recommended or fitted.key == self.spec.protocol_model
        is_routine = isinstance(fitted, Fitted) and lacks_only_sites(self.regression, fitted.coefficients)
        return tuple(
            notice if is_used and not (is_routine and notice.code == "separation") else replace(notice, level="info")
            for notice in fitted.notices
        )

    @cached_property
    def fitted(self) -> dict[str, Fitted]:
        return {key: fitted for key, fitted in self.models.items() if isinstance(fitted, Fitted)}

    @cached_property
    def distributions(self) -> list[Fitted]:
        """One model for each fitted distribution: the first of those that share a fit."""
        by_family = {fitted.fit.requested: fitted for fitted in reversed(self.fitted.values())}
        return [fitted for fitted in self.fitted.values() if by_family[fitted.fit.requested] is fitted]

    @cached_property
    def recommended(self) -> Fitted | None:
        """None until every model is in."""
        return self.fitted.get(recommend(self.fitted, self.spec.always_zeros) or "") if self.finished else None

    @cached_property
    def comparisons(self) -> list[Comparison]:
        return compare(self.fitted) if self.finished else []

    @cached_property
    def xia(self) -> XiaChoice | None:
        return xia_choice(self.fitted, self.comparisons)

    @property
    def usual(self) -> Headline:
        """By the default method. `headline` is by the protocol's, if that leads."""
        return self.protocol.usual if self.protocol else self.headline

    @property
    def modifiers(self) -> list[Finding]:
        """The interactions with the group that the answer speaks of."""
        return [finding for finding in self.findings if self.regression.group in finding.term]

    @property
    def trial_notices(self) -> list[Notice]:
        return [*(protocol_notices(self.protocol) if self.protocol else ()), *self.extras.notices]

    @cached_property
    def notices(self) -> list[Notice]:
        """Those about the analysis as a whole; each model has its own."""
        sample, outcome = self.regression.sample, self.regression.outcome
        notices = [*self.trial_notices, *self.headline.notices, *self.regression.notices]
        if not sample.whole:
            text = (
                f'"{outcome}" has fractions. The estimates hold, but likelihoods do not, so the models are not ranked '
                "or tested against each other, and hurdle models are not offered. Plots round the values up."
            )
            notices.append(Notice("non_integer", text))
        if sample.clusters is not None:
            text = (
                f"Every standard error allows for the {sample.cluster_count:,} clusters. Tests between models assume "
                "independent rows and are withheld; AIC assumes that too, so take the ranking as a description."
            )
            notices.append(Notice("clustered", text))
        notices += self.survey.notices if self.survey else []
        return [
            *joined(notices, self.cautions),
            *stray_notices(self.regression, self.spec.predictor_sets),
            *special_notices(self.keys, self.spec, self.regression, self.regression.simplest(Job()), self.dispersion),
        ]


def with_headline(
    dataset: Dataset, spec: CountsSpec, regression: Regression, keys: list[str], job: Job, named: AnswerMethod | None
) -> CountsAnalysis:
    """The analysis before any of its models. `named` is the protocol's method."""
    sample, protocol = regression.sample, None
    with regression.refusing():
        headline = regression.remember("headline", partial(headline_of, regression, job))
        if named and regression.group:
            key = ("protocol", spec.model_dump_json(include={"protocol_model", "zero_link", "correlation"}))
            protocol = regression.remember(key, partial(follow_protocol, named, regression, headline, job))
            headline = protocol.led or headline
        findings = findings_of(regression, headline, job)
    most = float(regression.ceiling.values[sample.rows].max()) if regression.ceiling else math.inf
    bins = regression.remember("bins", partial(choose_bins, sample.outcome, sample.weights, most))
    observed = observed_frequencies(sample, bins, group_numbers(regression))
    dispersion = regression.remember("dispersion", partial(dispersion_of, regression.simplest(job)))
    return CountsAnalysis(
        dataset, spec, regression, headline, bins, observed, dispersion, keys, findings, protocol=protocol
    )


def stages(dataset: Dataset, spec: CountsSpec, job: Job) -> Iterator[CountsAnalysis]:
    """The analysis with its headline alone, and then with one more model each time."""
    job.progress("Preparing the data", 0, 0)
    regression = with_imputations(dataset, spec, cached_regression(dataset, spec.outcome, spec, job), job)
    keys = chosen_models(spec, regression)
    named = model_method(spec.protocol_model, spec) if spec.protocol_model else None
    analysis = with_headline(dataset, spec, regression, keys, job, named)
    headline, bins = analysis.headline, analysis.bins
    keys = with_called_for(analysis.keys, spec, regression.simplest(job), analysis.dispersion)
    analysis = replace(analysis, keys=keys)
    yield analysis
    # The controls of the Predictions page rerun the analysis at every move, and bear on nothing else.
    asked = spec.model_dump_json(exclude=PREDICTION_KEYS)
    extras = regression.remember(("extras", asked), partial(extras_of, dataset, spec, regression, headline, job))
    analysis = replace(analysis, extras=extras)
    if not keys:
        yield analysis
    for done, key in enumerate(keys):
        job.progress(f"Fitting {done + 1} of {len(keys)}", done, len(keys))
        fitted = regression.remember((key, spec.zero_link), partial(fit_model, key, spec, regression, bins, job))
        analysis = replace(analysis, models={**analysis.models, key: fitted})
        yield analysis


def analyse(dataset: Dataset, spec: CountsSpec, job: Job) -> CountsAnalysis:
    *_, finished = stages(dataset, spec, job)
    return finished
