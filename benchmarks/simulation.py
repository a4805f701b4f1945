"""Times Horton's study beside a statsmodels loop, then "on my data" and a plan, and watches memory."""

import subprocess
import sys
import warnings
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.measuring import peak_megabytes, timed
from engine.analyses.own_data.spec import OwnDataSpec
from engine.analyses.power.spec import PowerSpec
from engine.analyses.registry import run_analysis
from engine.analyses.simulation.horton import HORTON
from engine.analyses.simulation.run import run
from engine.analyses.simulation.tables import family_at
from engine.examples import xia
from engine.jobs import Job

# The loop is timed on this many replicates of each truth, and scaled up.
PEER_REPLICATES = 40


def report(name: str, times: tuple[float, float]) -> None:
    print(f"{name:66} {times[0]:7.2f} s  ({times[1]:.2f} s of processor time)", flush=True)


def statsmodels_loop() -> None:
    import statsmodels.api as sm

    random, design = np.random.default_rng(0), sm.add_constant(np.repeat([0.0, 1.0], 100))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for truth in HORTON.truths:
            family, linear = family_at(truth, (PEER_REPLICATES, 200))
            for outcome in family.sample(random, linear):
                for errors in ("nonrobust", "HC0"):
                    sm.Poisson(outcome, design).fit(disp=0, cov_type=errors).pvalues.sum()
                for model in (sm.NegativeBinomial(outcome, design), sm.ZeroInflatedPoisson(outcome, design)):
                    model.fit(disp=0).pvalues.sum()


def hortons_study() -> None:
    import statsmodels.api  # noqa: F401  (so that its import is not timed)

    ours = timed(partial(run, None, HORTON, Job()), 7)
    clock, processor = (each * HORTON.replicates / PEER_REPLICATES for each in timed(statsmodels_loop))
    report("Horton's study", ours)
    report("  on one worker", timed(partial(run, None, HORTON, Job(), workers=1), 7))
    report(f"  a statsmodels loop, scaled up from {PEER_REPLICATES} replicates", (clock, processor))
    print(f"  {clock / ours[0]:.0f} times as fast by the clock, {processor / ours[1]:.0f} by processor time")
    report("  with the usual eleven methods", timed(partial(run, None, HORTON.changed({"methods": None}), Job())))


def own_data() -> None:
    trial = xia.simulate_trial("zinb", 479, np.random.default_rng(0))
    roles = xia.SPEC.model_dump(include={"outcome", "group", "predictors"})
    for truth in ("fitted", "shuffled"):
        spec = OwnDataSpec.model_validate({**roles, "methods": ["headline", "poisson", "nb"], "truths": [truth]})
        name = f"On my data, {truth}: 479 rows, 8 covariates, 1,000 replicates"
        report(name, timed(partial(run_analysis, trial, spec, Job())))


def peak_memory(replicates: int) -> None:
    """Run in a process of its own, so that the peak is this run's."""
    run(None, HORTON.changed({"replicates": replicates}), Job())
    peak = peak_megabytes()
    print(f"Horton's study with {replicates:>7,} replicates: peak {peak:.0f} MB")


def main() -> None:
    threadpool_limits(1)
    if len(sys.argv) > 1:
        peak_memory(int(sys.argv[1]))
        return
    for replicates in (2_500, 25_000, 100_000):
        subprocess.run([sys.executable, "-m", "benchmarks.simulation", str(replicates)], check=True)
    hortons_study()
    own_data()
    report("A plan with the usual settings", timed(partial(run_analysis, None, PowerSpec(), Job())))


if __name__ == "__main__":
    main()
