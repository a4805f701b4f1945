"""How often each verdict raises an alarm, in seeded simulations: `python -m benchmarks.checks [REPLICATES] [WORDS]`.

Only the scenarios whose names hold one of the words are run. Every data set is simulated: 479 people with the
covariates and coefficients of the HIV prevention example, unless a scenario says otherwise.
"""

import sys
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy import special, stats
from threadpoolctl import threadpool_limits

from engine.analyses.counts.analysis import analyse
from engine.analyses.counts.checker import Checker
from engine.analyses.counts.further_checks import cross_validation_nodes, excess_zeros_nodes
from engine.analyses.counts.spec import CountsSpec
from engine.data.construct import dataset_from
from engine.examples import xia
from engine.families.base import CEILING, COUNT, DISPERSION, ZERO
from engine.families.links import Logit
from engine.jobs import Job
from engine.messages import Notice
from engine.modelling.menu import MODELS, Model
from engine.presenting.checks.verdicts import CHECKS

SEED = 5
CLUSTER_SIZE = 12
CEILING_DAYS = 30


@dataclass(frozen=True)
class Scenario:
    """Counts come from `truth` and `model` is checked. `shift` is added to the log mean."""

    truth: str
    model: str
    n: int = 479
    shift: float = 0.0
    log_baseline: bool = False
    keys: dict[str, Any] = field(default_factory=dict)


def _ceiling(model: Model) -> dict[str, Any]:
    return {"out_of": CEILING_DAYS} if model.family(Logit()).has_ceiling else {}


SCENARIOS = {
    **{
        f"Right: {model.short}": Scenario(
            key, key, shift=-1.5 * (key != "poisson" and "poisson" in key), keys=_ceiling(model)
        )
        for key, model in MODELS.items()
        if model.has_likelihood
    },
    "Right: sparse NB": Scenario("nb", "nb", shift=-3.8),
    "Right: NB, 60 rows": Scenario("nb", "nb", n=60, keys={"predictors": ["age", "baseline"]}),
    "Right: NB, no group": Scenario("nb", "nb", keys={"group": None, "predictors": [*xia.COVARIATES, "arm"]}),
    "Right: NB, exposure": Scenario("nb", "nb", keys={"exposure": "days"}),
    "Right: NB, 40 clusters": Scenario("nb", "nb", keys={"subject": "clinic"}),
    "Wrong: Poisson on NB": Scenario("nb", "poisson"),
    "Wrong: ZIP on ZINB": Scenario("zinb", "zip"),
    "Wrong: NB on ZINB": Scenario("zinb", "nb"),
    "Wrong: line on log(baseline + 1)": Scenario("nb", "nb", log_baseline=True),
}


def simulate(scenario: Scenario, random: np.random.Generator) -> dict[str, np.ndarray]:
    n, family = scenario.n, MODELS[scenario.truth].family(Logit())
    people = xia.participants(n, random)
    design, two_part = np.array([np.ones(n), *people.values()]), ZERO in family.parts
    days, clinic = random.integers(30, 180, n), np.arange(n) // CLUSTER_SIZE
    log_mean = np.array(xia.ZINB_COUNT if two_part else xia.NB_COUNT) @ design + scenario.shift
    if scenario.log_baseline:
        log_mean += 0.5 * (np.log1p(people["baseline"]) - 2) - xia.NB_COUNT[7] * people["baseline"]
    if "exposure" in scenario.keys:
        log_mean += np.log(days / 90)
    alpha = xia.ZINB_ALPHA if two_part else xia.NB_ALPHA
    every = {COUNT: log_mean, DISPERSION: np.log([alpha]), ZERO: np.array(xia.ZINB_ZERO) @ design}
    linear = {part: every[part] for part in family.parts}
    if family.has_ceiling:
        linear |= {COUNT: log_mean - log_mean.mean(), CEILING: np.full(n, CEILING_DAYS)}
    counts = family.sample(random, linear)
    if "subject" in scenario.keys:
        # A normal copula makes a clinic's people alike, and leaves each count's own distribution as it was.
        shared = 0.3**0.5 * random.normal(size=n)[clinic] + 0.7**0.5 * random.normal(size=n)
        counts = stats.nbinom.ppf(special.ndtr(shared), 1 / alpha, 1 / (1 + alpha * np.exp(log_mean)))
    return {"episodes": counts, "days": days, "clinic": clinic, **people}


def alarm_rates(scenario: Scenario, replicates: int) -> dict[str, float]:
    """By check, with "fit" for any check of the distribution and "any" for any check at all."""
    alarms: Counter[str] = Counter()
    for replicate in range(replicates):
        dataset = dataset_from(simulate(scenario, np.random.default_rng([SEED, replicate])))
        spec: CountsSpec = xia.SPEC.changed({"models": [scenario.model], "seed": replicate, **scenario.keys})
        analysis = analyse(dataset, spec, Job())
        checker = Checker(analysis, analysis.fitted[scenario.model])
        raised = {each.check: each.level != "good" for each in checker.verdicts(Job())}
        raised |= {"any": any(raised.values())}
        raised["fit"] = any(each.level != "good" for each in checker.distribution_verdicts(Job()))
        for check, is_raised in raised.items():
            alarms[check] += is_raised
    return {check: count / replicates for check, count in alarms.items()}


def requested_rates(replicates: int) -> Counter[str]:
    """Alarms of the checks made on request, on negative binomial data. A small model keeps the refits affordable."""
    alarms: Counter[str] = Counter()
    keys = {"predictors": ["baseline"], "zero_predictors": [], "extra_checks": ["excess_zeros", "cross_validation"]}
    for replicate in range(replicates):
        random = np.random.default_rng([SEED, replicate])
        people = xia.participants(479, random)
        mean = np.exp(2 + 0.016 * people["baseline"] - 0.2 * people["arm"])
        counts = random.negative_binomial(1.2, 1.2 / (1.2 + mean))
        spec = xia.SPEC.changed({**keys, "models": ["poisson", "nb", "zinb"], "seed": replicate})
        analysis = analyse(dataset_from({"episodes": counts, **people}), spec, Job())
        checker = Checker(analysis, analysis.fitted["nb"])
        for node in (*excess_zeros_nodes(checker, Job()), *cross_validation_nodes(checker, Job())):
            if isinstance(node, Notice):
                alarms[node.code] += node.level == "caution"
    return alarms


def main() -> None:
    replicates, words = int(sys.argv[1]) if sys.argv[1:] else 100, sys.argv[2:] or [""]
    titles = {key: title for key, (title, _) in CHECKS.items()} | {"fit": "Fit as a whole", "any": "Any"}
    print("| Alarms, % |", " | ".join(titles.values()), "|\n" + "| --- " * (len(titles) + 1) + "|")
    with threadpool_limits(1):
        for name, scenario in SCENARIOS.items():
            if any(word in name for word in words):
                rates = alarm_rates(scenario, replicates)
                cells = (f"{100 * rates[check]:.0f}" if check in rates else "" for check in titles)
                print(f"| {name} |", " | ".join(cells), "|", flush=True)
        if any(word in "On request" for word in words):
            print(f"On request, false alarms in {replicates}:", dict(requested_rates(replicates)))


if __name__ == "__main__":
    main()
