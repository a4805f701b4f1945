"""The group's line in a model's own table of coefficients, with robust and with classical errors."""

from collections.abc import Callable, Iterator
from typing import Any

from benchmarks.error_rates.ordinary import ARMS, Draw, clusters, groups, lognormal, nb
from benchmarks.error_rates.scenario import Answer, Scenario
from engine.analyses.counts import analysis as counts
from engine.analyses.repeated import analysis as repeated
from engine.data.dataset import Dataset
from engine.jobs import Job


def coefficient(is_robust: bool) -> Callable[[Dataset, Any], Answer]:
    def answer(dataset: Dataset, spec: Any) -> Answer:
        *_, analysis = (repeated if spec.kind == "repeated" else counts).stages(dataset, spec, Job())
        if (model := analysis.fitted.get(spec.models[0])) is None:
            return None, None
        estimate = (model.robust_coefficients(Job()) if is_robust else model.coefficients)[1].estimate
        return estimate.p if estimate else None, estimate

    return answer


def _both(name: str, draw: Draw, model: str, **keys: str) -> Iterator[Scenario]:
    for errors in ("robust", "classical"):
        spec = {**ARMS, "models": [model], **keys}
        yield Scenario(f"Coefficient of {name}: {errors}", draw, spec, coefficient(errors == "robust"))


_CLINICS = {"kind": "repeated", "subject": "clinic"}
_PAIRS = [
    _both("NB, 15 + 15, alpha 1", groups((15, 15), nb(1)), "nb"),
    _both("NB, 50 + 50, lognormal, SD 1.4", groups((50, 50), lognormal(1.4)), "nb"),
    _both("hurdle NB, 50 + 50, lognormal, SD 1.4", groups((50, 50), lognormal(1.4)), "hurdle_nb"),
    _both("NB, 6 + 6 clusters", clusters((6, 6)), "nb", subject="clinic"),
    _both("mixed NB, 6 + 6 clusters", clusters((6, 6)), "mixed_nb", **_CLINICS),
    _both("GEE, 6 + 6 clusters", clusters((6, 6)), "gee_poisson", **_CLINICS),
]
SCENARIOS, CLASSICAL = map(list, zip(*_PAIRS, strict=True))
