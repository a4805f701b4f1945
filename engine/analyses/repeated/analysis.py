"""All the numbers of a `repeated` analysis. It is a `counts` analysis with other models, and with visits."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np

from engine.analyses.counts.analysis import CountsAnalysis, with_headline
from engine.analyses.counts.choice import recommend
from engine.analyses.counts.models import check_models, suits_counts
from engine.analyses.repeated.layout import Panel, lay_out
from engine.analyses.repeated.models import CORRECTED_GEE, FEW_FOR_GEE, GEE, REPEATED_MODELS
from engine.analyses.repeated.over_time import OverTime, over_time, with_likelihood_tests, with_score_test
from engine.analyses.repeated.spec import RepeatedSpec
from engine.data.dataset import Dataset
from engine.families.mixed import given_subject
from engine.fitting.fitter import BREAKDOWNS
from engine.inference.comparison import Evidence, likelihood_ratio
from engine.inference.inference import Inference
from engine.jobs import Job
from engine.messages import ChangeSpec, Notice, UserError
from engine.modelling.answer_method import ROBUST_POISSON, AnswerMethod, protocol_method
from engine.modelling.findings import Finding
from engine.modelling.fitted import Failed, Fitted, described, fit_model, model_method
from engine.modelling.menu import models_for
from engine.modelling.regression import Regression
from engine.modelling.trial.protocol import check_protocol
from engine.presenting.checks.cautions import joined
from engine.presenting.trial.extras import Extras, extras_of
from engine.report.formats import counted

# The key under which the answer's own results stand beside the models'.
HEADLINE = "headline"


@dataclass(frozen=True, eq=False, kw_only=True)
class RepeatedAnalysis(CountsAnalysis):
    """`courses` has the results over time by model, and `correlation` is the GEE's.

    Where a baseline is adjusted for, `unadjusted` has the answer's model of every visit, to describe the course.
    """

    spec: RepeatedSpec
    layout: Panel
    courses: dict[str, OverTime] = field(default_factory=dict)
    correlation: float | None = None
    unadjusted: "RepeatedAnalysis | None" = None

    @property
    def as_modelled(self) -> tuple[Dataset, RepeatedSpec]:
        return self.layout.dataset, self.layout.spec

    @property
    def visits_due(self) -> int:
        visits = self.layout.visits
        if self.spec.shared_visits or (visits and visits.is_trend):
            return 0
        return len(visits.labels) if visits else int(self.layout.baseline is not None)

    @cached_property
    def mixed(self) -> list[Fitted]:
        return [fitted for fitted in self.fitted.values() if fitted.model.has_likelihood]

    @cached_property
    def distributions(self) -> list[Fitted]:
        """A GEE says nothing about the distribution, so it stands in only where there is no other."""
        return self.mixed or list(self.fitted.values())[:1]

    @cached_property
    def recommended(self) -> Fitted | None:
        if not self.finished:
            return None
        if any(fitted.is_ranked for fitted in self.mixed):
            return self.fitted[recommend(self.fitted, self.spec.always_zeros) or ""]
        without_likelihood = (fitted for fitted in self.fitted.values() if fitted not in self.mixed)
        return self.fitted.get(GEE) or next(without_likelihood, None)

    @cached_property
    def described_by(self) -> Fitted | None:
        """The mixed model that plots of subjects and zeros draw on."""
        return self.recommended if self.recommended in self.mixed else None

    @property
    def modifiers(self) -> list[Finding]:
        """Group by time has a test and a sentence of its own."""
        time = self.layout.visits and self.layout.visits.variable
        return [finding for finding in super().modifiers if set(finding.term) != {self.regression.group, time}]

    def variance_test(self, fitted: Fitted) -> Evidence | None:
        """Against the same family without random terms, which was fitted on the way."""
        if not fitted.is_ranked:
            return None
        return likelihood_ratio(fitted.fit, self.regression.fitter.fit(given_subject(fitted.fit.requested), Job()))

    @cached_property
    def notices(self) -> list[Notice]:
        notices = [*self.trial_notices, *self.headline.notices, *self.layout.notices]
        notices += self.regression.notices
        if not self.regression.sample.whole:
            text = (
                f'"{self.regression.outcome}" has fractions. The answer and the GEE hold, but likelihoods do not, so '
                "the mixed models are only rough, and are not ranked. Plots round the values up."
            )
            notices.append(Notice("non_integer", text))
        return joined(notices, self.cautions)


def chosen_models(spec: RepeatedSpec, layout: Panel) -> list[str]:
    sample = layout.regression.sample
    called = models_for("no_zeros", REPEATED_MODELS) if spec.zeros_impossible else []
    called += models_for("ceiling", REPEATED_MODELS)
    usual = [
        key
        for key, model in REPEATED_MODELS.items()
        if (model.default or key in called) and suits_counts(key, spec, sample) and (key != GEE or not spec.clusters)
    ]
    usual = usual if sample.whole or not spec.out_of else ["mixed_binomial"]
    asked = usual if spec.models is None else spec.models
    check_models(asked, REPEATED_MODELS, "a model for repeated rows")
    check_protocol(spec.protocol_model, REPEATED_MODELS)
    asked = [*asked, *filter(None, [spec.protocol_model])]
    _check_independent_clusters(asked, spec, layout)
    stands_in = not sample.whole and not spec.clusters and not spec.out_of
    wanted = {*asked, *([GEE] if CORRECTED_GEE in asked or stands_in else [])}
    if GEE in wanted and sample.cluster_count < FEW_FOR_GEE:
        wanted.add(CORRECTED_GEE)
    return [key for key in REPEATED_MODELS if key in wanted]


def _check_independent_clusters(keys: Sequence[str], spec: RepeatedSpec, layout: Panel) -> None:
    """A model without a likelihood has sandwich errors for the clusters alone."""
    sample = layout.regression.sample
    is_too_wide = spec.correlation == "ar1" and sample.cluster_level is not sample.subjects
    for model in (REPEATED_MODELS[key] for key in keys):
        if not model.has_likelihood and (sample.wider_levels or is_too_wide):
            raise UserError(
                "model_needs_one_level",
                f"The {model.phrase} allows for one column that ties rows together, and these rows need several. Use "
                "the mixed models, or name only the widest column.",
                ChangeSpec("Use the usual models", {"models": None, "protocol_model": None}),
            )


def stages(dataset: Dataset, spec: RepeatedSpec, job: Job) -> Iterator[RepeatedAnalysis]:
    """The analysis with its headline alone, and then with one more model each time."""
    job.progress("Preparing the data", 0, 0)
    analysis = _with_headline(dataset, spec, job)
    yield analysis
    analysis = replace(analysis, extras=_extras(analysis, job), unadjusted=_unadjusted(analysis, job))
    keys = [key for key in analysis.keys if key != CORRECTED_GEE]
    for done, key in enumerate(keys):
        job.progress(f"Fitting {done + 1} of {len(keys)}", done, len(keys))
        if key == GEE:
            analysis = _with_gee(analysis, job)
        else:
            work = partial(fit_model, key, spec, analysis.regression, analysis.bins, job)
            analysis = _with_model(analysis, analysis.regression.remember((key, spec.zero_link), work), job)
        yield _with_every_test(analysis, job) if analysis.finished else analysis


def _with_headline(dataset: Dataset, spec: RepeatedSpec, job: Job) -> RepeatedAnalysis:
    layout = lay_out(dataset, spec, job)
    keys = chosen_models(spec, layout)
    start = with_headline(dataset, spec, layout.regression, keys, job, _protocol_method(spec, layout))
    courses = _course(HEADLINE, start.headline.inference, layout, job)
    if (visits := layout.visits) and start.headline.method is ROBUST_POISSON:
        work = partial(with_score_test, courses[HEADLINE], start.headline.fit, layout, visits, job)
        courses[HEADLINE] = layout.regression.remember((HEADLINE, visits.key), work)
    return RepeatedAnalysis(**vars(start), layout=layout, courses=courses)


def _protocol_method(spec: RepeatedSpec, layout: Panel) -> AnswerMethod | None:
    key = spec.protocol_model
    if key not in (GEE, CORRECTED_GEE):
        return model_method(key, spec) if key else None
    rows = layout.regression.sample.rows
    clock = np.zeros(len(layout.dataset))
    clock[rows] = layout.visits.clock if layout.visits else 0

    def infer(regression: Regression, job: Job) -> Inference:
        from engine.inference.gee import fit_gee  # statsmodels is slow to import

        sample = regression.sample
        assert sample.clusters is not None
        with np.errstate(divide="raise", invalid="raise"):
            gee = fit_gee(regression.poisson(job), sample.clusters, clock[sample.rows], spec.correlation, job)
            return Inference(gee.fit, gee.sandwich if key == GEE else gee.corrected(job))

    return protocol_method(key, REPEATED_MODELS[key].phrase, infer)


def _unadjusted(analysis: RepeatedAnalysis, job: Job) -> RepeatedAnalysis | None:
    if (baseline := analysis.layout.baseline) is None:
        return None
    spec = analysis.spec
    first = {spec.time: baseline.visits[0]} if spec.time and analysis.dataset[spec.time].levels else {}
    changes = {"baseline_visits": (), "reference": {**spec.reference, **first}, "shared_visits": True}
    try:
        return _with_headline(analysis.dataset, spec.changed({**changes, "correlation": "independent"}), job)
    except UserError:
        # Such as a baseline at which nothing was counted. The answer does not rest on this.
        return None


def _extras(analysis: RepeatedAnalysis, job: Job) -> Extras:
    """Subgroups are adjusted for time like the answer, but time is no baseline variable."""
    dataset, spec = analysis.as_modelled
    baseline = analysis.layout.baseline if spec.baseline_variables is None else None
    names = (*analysis.spec.described(dataset), *([baseline.counts.name] if baseline and baseline.terms else []))
    return extras_of(dataset, spec, analysis.regression, analysis.headline, job, characterised_by=names)


def _with_model(analysis: RepeatedAnalysis, fitted: Fitted | Failed, job: Job) -> RepeatedAnalysis:
    courses = analysis.courses
    if isinstance(fitted, Fitted):
        courses = courses | _course(fitted.key, fitted.inference, analysis.layout, job)
    return replace(analysis, models={**analysis.models, fitted.key: fitted}, courses=courses)


def _course(key: str, inference: Inference, layout: Panel, job: Job) -> dict[str, OverTime]:
    if (visits := layout.visits) is None:
        return {}
    work = partial(over_time, inference, layout, visits, job)
    return {key: layout.regression.remember((inference, visits.key), work)}


def _with_gee(analysis: RepeatedAnalysis, job: Job) -> RepeatedAnalysis:
    spec, visits, correct = analysis.spec, analysis.layout.visits, CORRECTED_GEE in analysis.keys
    work = partial(_fit_gee, analysis, correct, job)
    models, correlation = analysis.regression.remember((GEE, spec.correlation, visits and visits.key, correct), work)
    for fitted in models:
        analysis = _with_model(analysis, fitted, job)
    return replace(analysis, correlation=correlation)


def _fit_gee(analysis: RepeatedAnalysis, correct: bool, job: Job) -> tuple[Sequence[Fitted | Failed], float | None]:
    """The GEE and perhaps its corrected twin, and the working correlation."""
    from engine.inference.gee import fit_gee  # statsmodels is slow to import

    layout, regression, keys = analysis.layout, analysis.regression, [GEE, CORRECTED_GEE][: 1 + correct]
    clock = layout.visits.clock if layout.visits else np.zeros(len(layout.subjects))
    try:
        with np.errstate(divide="raise", invalid="raise"):
            gee = fit_gee(
                regression.poisson(job), np.asarray(regression.sample.clusters), clock, analysis.spec.correlation, job
            )
            covariances = [gee.sandwich, *([gee.corrected(job)] if correct else [])]
    except BREAKDOWNS as error:
        return [Failed.of(key, REPEATED_MODELS[key], error) for key in keys], None
    models = [
        described(
            key, REPEATED_MODELS[key], Inference(gee.fit, covariance), gee.leave_one_out, regression, analysis.bins, job
        )
        for key, covariance in zip(keys, covariances, strict=True)
    ]
    if regression.sample.cluster_count < FEW_FOR_GEE:
        text = (
            f"With only {counted(regression.sample.cluster_count, 'subject')}, the GEE's plain errors are too small. "
            "Report those of the corrected GEE."
        )
        models[0] = replace(models[0], notices=(*models[0].notices, Notice("gee_few_subjects", text, "caution")))
    return models, gee.correlation


def _with_every_test(analysis: RepeatedAnalysis, job: Job) -> RepeatedAnalysis:
    best, layout = analysis.described_by, analysis.layout
    if best is None or layout.visits is None:
        return analysis
    work = partial(with_likelihood_tests, analysis.courses[best.key], best.fit, layout, layout.visits, job)
    tested = analysis.regression.remember((best, layout.visits.key), work)
    return replace(analysis, courses={**analysis.courses, best.key: tested})
