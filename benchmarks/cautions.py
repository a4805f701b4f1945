"""How often a caution stands beside the answer of an innocent study: `python -m benchmarks.cautions [REPLICATES]`.

Every study is simulated from the terms that are fitted, and loses 5% of its outcomes at random.
"""

import sys
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy import special
from threadpoolctl import threadpool_limits

from engine.analyses.registry import KINDS, parse_spec
from engine.data.construct import dataset_from
from engine.jobs import Job

CODES = {
    "check_curvature": "Curve",
    "check_exposure": "Exposure",
    "check_influence": "Dominant row",
    "unequal_loss": "Unequal loss",
    "much_loss": "Much loss",
    "models_disagree": "Models differ",
}
ADJUSTED = {"group": "arm", "predictors": ["age", "score"], "exposure": "years"}


@dataclass(frozen=True)
class InnocentStudy:
    n: int
    alpha: float = 0.7
    mean: float = 4
    always_zero: float = 0
    visits: int = 1
    keys: dict[str, Any] = field(default_factory=lambda: ADJUSTED)


STUDIES = {
    "Poisson, 200": InnocentStudy(200, alpha=1e-6),
    "NB, 60": InnocentStudy(60),
    "NB, 200": InnocentStudy(200),
    "NB, 1,000": InnocentStudy(1000),
    "Very skewed NB, 200": InnocentStudy(200, alpha=3),
    "Rare events, 400": InnocentStudy(400, mean=0.3),
    "ZINB, 300": InnocentStudy(300, always_zero=0.3),
    "No group, 200": InnocentStudy(200, keys={**ADJUSTED, "group": None, "predictors": ["arm", "age", "score"]}),
    "Two groups, 100": InnocentStudy(100, keys={"kind": "two_groups", "group": "arm", "exposure": "years"}),
    "Three visits of 100": InnocentStudy(
        100,
        visits=3,
        keys={**ADJUSTED, "kind": "repeated", "subject": "id", "time": "visit", "models": ["mixed_poisson"]},
    ),
    "Risk curve, 500": InnocentStudy(
        500, keys={"kind": "exposure_response", "outcome": "ill", "count": "y", "predictors": ["age", "score"]}
    ),
}


def simulate(study: InnocentStudy, random: np.random.Generator) -> dict[str, np.ndarray]:
    n, person = study.n, np.arange(study.n * study.visits) // study.visits
    arm, age, score = person % 2, random.normal(size=n)[person], random.uniform(-1, 1, n)[person]
    years, frailty = random.uniform(0.5, 1.5, len(person)), random.gamma(1 / study.alpha, study.alpha, n)[person]
    y = random.poisson(study.mean * years * frailty * np.exp(0.3 * (age + score - arm)))
    y *= random.random(len(y)) >= study.always_zero
    ill = random.random(len(y)) < special.expit(0.8 * np.log1p(y) + 0.3 * age - 2)
    columns = {"arm": np.array(["A", "B"])[arm], "age": age, "score": score, "years": years, "ill": ill.astype(int)}
    visit = np.array(["Month 3", "Month 6", "Month 9"])[np.arange(len(y)) % study.visits]
    return {"y": np.where(random.random(len(y)) < 0.05, np.nan, y), "id": person, "visit": visit, **columns}


def caution_rates(study: InnocentStudy, replicates: int) -> dict[str, float]:
    """By code, and for "any" of them."""
    raised: Counter[str] = Counter()
    spec = parse_spec({"outcome": "y", **study.keys})
    for replicate in range(replicates):
        dataset = dataset_from(simulate(study, np.random.default_rng([9, replicate])))
        notices = KINDS[spec.kind].work().run(dataset, spec, Job()).values["notices"]
        codes = {notice["code"] for notice in notices} & CODES.keys()
        raised.update([*codes, *["any"] * bool(codes)])
    return {code: raised[code] / replicates for code in [*CODES, "any"]}


def main() -> None:
    print("| Cautions, % |", " | ".join([*CODES.values(), "Any"]), "|\n" + "| --- " * (len(CODES) + 2) + "|")
    with threadpool_limits(1):
        for name, study in STUDIES.items():
            rates = caution_rates(study, int(sys.argv[1]) if sys.argv[1:] else 200)
            print(f"| {name} |", " | ".join(f"{100 * rate:.1f}" for rate in rates.values()), "|", flush=True)


if __name__ == "__main__":
    main()
