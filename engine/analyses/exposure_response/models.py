"""Fits the shapes to a cohort, and tests whether the log-odds follow a straight line."""

from dataclasses import dataclass, replace
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np

from engine.analyses.exposure_response.clustered import count_test, subject_errors
from engine.analyses.exposure_response.cohort import Cohort
from engine.analyses.exposure_response.risks import Risks, averaged_risks
from engine.analyses.exposure_response.shapes import shaped, spline_for
from engine.analyses.exposure_response.spec import FIRTH, SHAPES, USUAL_MODELS, ExposureResponseSpec, Shape
from engine.arrays import Floats, all_whole
from engine.fitting.fit import Fit
from engine.fitting.fitter import FitError
from engine.fitting.forms import Banded, Spline, SteppedSpline
from engine.fitting.logistic import firth_fit, logistic_fit, with_corrected_intercept
from engine.fitting.stratified import site_inflation
from engine.fitting.variables import Variable
from engine.inference.coefficients import Coefficient, coefficients
from engine.inference.comparison import nested_test
from engine.inference.covariance import Covariance
from engine.inference.estimates import JointTest
from engine.inference.inference import Inference
from engine.inference.pooling import PooledInference
from engine.inference.validation import Validation, cross_validate, deal_folds
from engine.jobs import Job
from engine.messages import Notice, UserError
from engine.modelling.terms import alias_notices

_CURVE_POINTS = 50
_NOTHING_LEFT = 1e-4
# That of sites of 21 people.
_MOST_INFLATION = 1.05


@dataclass(frozen=True, eq=False)
class Estimation:
    """A shape fitted by one method, under its `key` in results.json."""

    key: str
    inference: Inference
    curve: Risks

    @classmethod
    def of(cls, key: str, inference: Inference, count: Variable, x: Floats, job: Job) -> "Estimation":
        return cls(key, inference, averaged_risks(inference, count, x, job))

    @property
    def fit(self) -> Fit:
        return self.inference.fit

    @property
    def as_observed(self) -> Inference:
        """Without any imputation."""
        return Inference(self.fit, self.inference.covariance)

    @property
    def is_firth(self) -> bool:
        return self.key.endswith(FIRTH)

    @cached_property
    def coefficients(self) -> list[Coefficient]:
        return coefficients(self.inference)


@dataclass(frozen=True, eq=False)
class RiskModel:
    """`plain` is the fit by maximum likelihood. `shown` is Firth's if that is unsound, or was not asked for."""

    key: str
    count: Variable
    plain: Estimation
    firth: Estimation | None
    shown: Estimation
    notices: tuple[Notice, ...]

    @property
    def shape(self) -> Shape:
        return SHAPES[self.key]

    @property
    def label(self) -> str:
        return self.shape.label + (" (Firth)" if self.shown.is_firth else "")

    @property
    def separated(self) -> bool:
        return not self.plain.fit.information.is_regular

    @property
    def is_corrected(self) -> bool:
        """Whether Firth's fit is shown, with its intercept corrected."""
        return self.shown.is_firth and _has_sparse_covariate(self.plain.fit)

    @property
    def aic(self) -> float:
        return self.plain.fit.aic

    @property
    def n_params(self) -> int:
        return self.plain.fit.n_params


@dataclass(frozen=True)
class Tests:
    """Likelihood ratios or, with subjects or imputations, Wald tests. Each is None if it cannot be made.

    `linearity` is by the shape that assumes a straight line.
    The outcome is `foretold` if the covariates alone give it for everyone, which leaves nothing to test.
    Likelihood ratios have been divided by `inflation`, which is above 1 where there are many sites.
    """

    association: JointTest | None
    linearity: dict[str, JointTest | None]
    foretold: bool = False
    inflation: float = 1.0


class Modeller:
    """Keeps the latest fit of each shape, so that moving a cut refits model B alone."""

    def __init__(self, cohort: Cohort, seed: int) -> None:
        self.cohort, self._seed = cohort, seed
        self._models: dict[str, tuple[object, RiskModel]] = {}
        self._validations: WeakKeyDictionary[RiskModel, Validation] = WeakKeyDictionary()
        self._tests: dict[bool, Tests] = {}

    def model(self, key: str, spec: ExposureResponseSpec, job: Job) -> RiskModel:
        """Raises UserError if it cannot be fitted."""
        asked = spec.models or USUAL_MODELS
        choices = {"categories": (spec.bands, spec.cuts), "spline": spec.zero_step}.get(key)
        settings = (choices, key in asked, key + FIRTH in asked)
        kept = self._models.get(key)
        if kept is None or kept[0] != settings:
            try:
                kept = self._models[key] = settings, self._fit(key, spec, asked, job)
            except FitError as error:
                raise UserError("fit_failed", f'"{SHAPES[key].label}" could not be fitted. {error}') from error
        return kept[1]

    def _fit(self, key: str, spec: ExposureResponseSpec, asked: tuple[str, ...], job: Job) -> RiskModel:
        count, notices = shaped(key, self.cohort, spec)
        fit, x = self._plain_fit(count, job), _curve_counts(self.cohort, count)
        plain, firth = Estimation.of(key, self._pooled(fit, False, job), count, x, job), None
        needs_firth = not fit.information.is_regular or _has_small_sites(fit)
        if key + FIRTH in asked or needs_firth:
            firth = Estimation.of(key + FIRTH, self._pooled(fit, True, job), count, x, job)
        shown = plain if firth is None or (key in asked and not needs_firth) else firth
        return RiskModel(key, count, plain, firth, shown, (*notices, *alias_notices(fit.sample.count_design)))

    def _pooled(self, fit: Fit, by_firth: bool, job: Job) -> Inference:
        """Over any completed tables, with the count's knots or bands as in this fit to the complete rows."""
        count, members = fit.sample.count_design.variables[0], []
        for table in self.cohort.tables:
            own = Modeller(table, self._seed)
            members.append(
                own._inference(own._plain_fit(replace(count, values=table.count.values), job), by_firth, job)
            )
        complete = self._inference(fit, by_firth, job)
        return PooledInference.of(complete, members) if members else complete

    def _inference(self, plain: Fit, by_firth: bool, job: Job) -> Inference:
        peak = firth_fit(plain, job) if by_firth else plain
        fit = with_corrected_intercept(peak, job) if by_firth and _has_sparse_covariate(plain) else peak
        if not self.cohort.subject:
            return Inference(fit, Covariance(fit.covariance))
        separated = by_firth and not plain.information.is_regular
        # Leaving a subject out is one Newton step, which must start from the peak.
        return Inference(fit, subject_errors(peak, separated, self.cohort.design_effect, job))

    def _plain_fit(self, count: Variable | None, job: Job) -> Fit:
        return logistic_fit(self.cohort.sample(count, job), job)

    def validation(self, model: RiskModel, job: Job) -> Validation:
        if model not in self._validations:
            folds = deal_folds(self.cohort.weights, self._seed, self.cohort.subjects)
            self._validations[model] = cross_validate(model.shown.fit, folds, model.shown.is_firth, job)
        return self._validations[model]

    def tests(self, spec: ExposureResponseSpec, job: Job) -> Tests:
        """They do not depend on which models are compared or which wins, so their p-values owe nothing to a search."""
        if spec.zero_step not in self._tests:
            self._tests[spec.zero_step] = self._test(spec, job)
        return self._tests[spec.zero_step]

    def _test(self, spec: ExposureResponseSpec, job: Job) -> Tests:
        def of_shape(key: str) -> Fit | None:
            try:
                return self.model(key, spec, job).plain.fit
            except UserError:
                return None

        def of_count(count: Variable | None) -> Fit | None:
            try:
                return self._plain_fit(count, job)
            except (UserError, FitError):
                return None

        without = of_count(None)
        if without is not None and without.loglik > -_NOTHING_LEFT:
            return Tests(None, dict.fromkeys(("raw", "log1p")), foretold=True)
        straight, logged, spline = map(of_shape, ("raw", "log1p", "spline"))
        bent = None
        if len(self.cohort.tally.counts) > 2:
            stepped = spline is not None and isinstance(spline.sample.count_design.variables[0], SteppedSpline)
            spline = spline or of_count(spline_for(self.cohort, logged=True))
            bent = of_count(spline_for(self.cohort, logged=False, step=stepped))
        has_ratios = not (self.cohort.subject or self.cohort.tables)
        inflation = site_inflation(without.sample) if has_ratios and without else 1.0
        linearity = {
            "raw": self._nested_test(bent, straight, inflation, job, beyond_line=True),
            "log1p": self._nested_test(spline, logged, inflation, job, beyond_line=True),
        }
        association = self._nested_test(spline or logged, without, inflation, job, beyond_line=False)
        return Tests(association, linearity, inflation=inflation)

    def _nested_test(
        self, larger: Fit | None, smaller: Fit | None, inflation: float, job: Job, beyond_line: bool
    ) -> JointTest | None:
        if larger is None or smaller is None or larger.n_params <= smaller.n_params:
            return None
        if not (self.cohort.subject or self.cohort.tables):
            test = nested_test(larger, smaller)
            return JointTest.chi_square(test.statistic / inflation, test.df)
        try:
            inference = self._pooled(larger, not larger.information.is_regular, job)
        except FitError:
            return None
        return count_test(inference, beyond_line)


def _has_sparse_covariate(plain: Fit) -> bool:
    """As where sites are small, or some have no event. The count is the first term."""
    design = plain.sample.count_design
    of_covariates = [term in design.terms[1:] for term in design.term_of]
    return not plain.information.determines(design.to_coefficients[of_covariates]).all() or _has_small_sites(plain)


def _has_small_sites(plain: Fit) -> bool:
    """Their intercepts exaggerate an ordinary fit's log odds ratios, which in matched pairs are doubled."""
    return site_inflation(plain.sample) > _MOST_INFLATION


def _curve_counts(cohort: Cohort, count: Variable) -> Floats:
    """Counts from the lowest seen to the highest, closest together where most people are, and on both sides of cuts."""
    seen, usual = cohort.tally.counts, cohort.tally.usual_top
    spread = np.geomspace(seen[0] + 1, seen[-1] + 1, _CURVE_POINTS // 2) - 1
    x = np.concatenate([np.linspace(seen[0], usual, _CURVE_POINTS), spread])
    whole = all_whole(seen)
    edges = [seen[:2], seen[-1:]]
    if isinstance(count, Banded):
        inner = np.array(count.cuts[1:])
        edges += [np.ceil(inner), np.ceil(inner) - 1] if whole else [inner, seen[np.searchsorted(seen, inner) - 1]]
    if isinstance(count, Spline):
        edges.append(np.array(count.knots))
    return np.unique(np.concatenate([np.clip(x.round() if whole else x, seen[0], seen[-1]), *edges]))
