"""The numbers of an `exposure_response` analysis."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from engine.analyses.exposure_response.cohort import Cohort, prepare_cohort
from engine.analyses.exposure_response.imputing import gathered, with_tables
from engine.analyses.exposure_response.models import Estimation, Modeller, RiskModel, Tests
from engine.analyses.exposure_response.risks import RiskContrast, Risks, averaged_risks
from engine.analyses.exposure_response.shapes import FEWEST_COUNTS_FOR_SPLINE
from engine.analyses.exposure_response.spec import FIRTH, SHAPES, USUAL_MODELS, ExposureResponseSpec
from engine.data.dataset import Dataset
from engine.inference.comparison import CLOSE
from engine.inference.estimates import Estimate
from engine.inference.validation import Validation
from engine.jobs import Job
from engine.messages import Notice, UserError
from engine.modelling.cache import cached
from engine.modelling.missing.imputation import Imputation, drawn_enough
from engine.parallel import in_parallel

# The paper gives no number for a large sample, and names 30% as a prevalence that is too high.
PAPER_LARGE_SAMPLE = 1_000
PAPER_HIGH_PREVALENCE = 0.3


@dataclass(frozen=True, eq=False)
class RiskAnalysis:
    """`chosen` has each estimation's risks at `at`, which holds `target` and `versus`. The last two arrive late."""

    spec: ExposureResponseSpec
    cohort: Cohort
    models: Mapping[str, RiskModel]
    failures: Mapping[str, UserError]
    tests: Tests
    at: tuple[float, ...]
    target: float
    versus: float
    chosen: Mapping[Estimation, Risks]
    validations: Mapping[str, Validation] = field(default_factory=dict)
    cautions: tuple[Notice, ...] = ()

    @property
    def lowest(self) -> RiskModel:
        return min(self.models.values(), key=lambda model: model.aic)

    @property
    def close(self) -> list[RiskModel]:
        """The models within CLOSE of the lowest AIC, the simplest first."""
        close = [model for model in self.models.values() if model.aic < self.lowest.aic + CLOSE]
        return sorted(close, key=lambda model: (model.n_params, round(model.aic, 6)))

    @property
    def recommended(self) -> RiskModel:
        return self.close[0]

    @property
    def answering(self) -> RiskModel:
        """The shape that assumes least gives the answer: intervals from the winner of a choice are too narrow."""
        fallback = self.models.get("categories") if len(self.cohort.tally.counts) < FEWEST_COUNTS_FOR_SPLINE else None
        return self.models.get("spline") or fallback or self.recommended

    def contrast(self, model: RiskModel | None = None) -> RiskContrast:
        """`target` against `versus`, in the answer's model unless another is given."""
        return self.chosen[(model or self.answering).shown].contrast(self.target, self.versus)

    @property
    def prevalence(self) -> float:
        return self.cohort.events / self.cohort.n

    @property
    def paper_choice(self) -> str:
        suits_bands = self.cohort.n >= PAPER_LARGE_SAMPLE and self.prevalence < PAPER_HIGH_PREVALENCE
        return "categories" if suits_bands else "log1p"


def stages(dataset: Dataset, spec: ExposureResponseSpec, job: Job) -> Iterator[RiskAnalysis]:
    """The analysis without its cross-validation, and then complete."""
    modeller = _modeller(dataset, spec, job)
    keys = [key for key in SHAPES if {key, key + FIRTH} & set(spec.models or USUAL_MODELS)]
    steps = 2 * len(keys) + 1
    models, failures = {}, {}
    for done, key in enumerate(keys):
        job.progress("Fitting the curves", done, steps)
        try:
            models[key] = modeller.model(key, spec, job)
        except UserError as error:
            failures[key] = error
    if not models:
        raise failures[keys[0]]
    job.progress("Testing the shapes", len(keys), steps)
    at, target, versus = _counts_compared(modeller.cohort, spec)
    chosen = {
        estimation: averaged_risks(estimation.inference, model.count, np.array(at), job)
        for model in models.values()
        for estimation in filter(None, (model.plain, model.firth))
    }
    analysis = RiskAnalysis(
        spec, modeller.cohort, models, failures, modeller.tests(spec, job), at, target, versus, chosen
    )
    yield analysis
    validations = {}
    job.progress("Cross-validating", len(keys) + 1, steps)
    found = in_parallel(partial(modeller.validation, job=job), models.values(), job)
    for key, validation in zip(models, found, strict=True):
        validations[key] = validation
        job.progress("Cross-validating", len(keys) + 1 + len(validations), steps)
    yield replace(analysis, validations=validations)


def _modeller(dataset: Dataset, spec: ExposureResponseSpec, job: Job) -> Modeller:
    asked = spec.model_dump_json(
        include={*spec.column_fields, "event", "missing", "imputations", "seed", "confidence", "decimals"}
    )
    return cached(dataset, asked, lambda: Modeller(_cohort(dataset, spec, job), spec.seed))


def _cohort(dataset: Dataset, spec: ExposureResponseSpec, job: Job) -> Cohort:
    cohort = prepare_cohort(dataset, spec, job)
    if (start := gathered(dataset, spec, cohort)) is None:
        return cohort

    def slope(imputation: Imputation) -> list[Estimate | None]:
        """That of the logged count, which any cohort can give, and which no choice of counts moves."""
        try:
            model = Modeller(with_tables(cohort, imputation, spec.subject), spec.seed).model("log1p", spec, job)
        except UserError:
            return []
        return [model.shown.coefficients[1].estimate]

    return with_tables(cohort, drawn_enough(start, spec, slope, job), spec.subject)


def _counts_compared(cohort: Cohort, spec: ExposureResponseSpec) -> tuple[tuple[float, ...], float, float]:
    """By default the answer compares the 90th centile with the 2nd, which for most counts is 0."""
    tally = cohort.tally
    versus = tally.quantile(0.02) if spec.versus is None else spec.versus
    target = spec.target
    if target is None:
        others = tally.counts[tally.counts != versus]
        target = float(others[np.abs(others - tally.quantile(0.9)).argmin()])
    round_numbers = [0, *(step * 10.0**power for power in range(13) for step in (1, 2, 5))]
    usual = [value for value in round_numbers if tally.counts[0] <= value <= tally.quantile(0.995)][-8:]
    return tuple(sorted({*map(float, spec.at or usual), target, versus})), target, versus
