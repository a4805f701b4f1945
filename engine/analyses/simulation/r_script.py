"""R code that repeats the lab's simulations with R's own random numbers, for the methods that are quick there."""

from collections.abc import Iterable

from engine.analyses.simulation.spec import SimulationSpec
from engine.analyses.simulation.truth import TrueDistribution
from engine.jobs import Job
from engine.modelling.spec import Spec
from engine.presenting.r.syntax import comment, number, numbers, string, vector
from engine.presenting.values import Values

# Those that `p_values` in the script's helpers gives.
_QUICK = ("headline", "poisson", "poisson_robust", "welch", "wilcoxon")
REPLICATES = 500


def write(spec: SimulationSpec, values: Values, job: Job) -> str:
    parts = []
    for position, truth in enumerate(spec.truths):
        for n in spec.first_sizes:
            entries = (entry for entry in values["rates"] if (entry["truth"], entry["n_per_group"]) == (position, n))
            study = study_code(truth.groups(spec.ratio), spec.sizes(n))
            parts.append(rates_code(f"Truth {position + 1}, n = {n}", study, spec.level, entries))
    return joined(spec, parts)


def groups_code(groups: Iterable[TrueDistribution], sizes: Iterable[int]) -> str:
    columns = zip(*((group.mean, group.dispersion, group.zero_share) for group in groups), strict=True)
    mean, alpha, zeros = map(numbers, columns)
    return f"{numbers(sizes)}, mean = {mean}, alpha = {alpha}, zeros = {zeros}"


def study_code(groups: Iterable[TrueDistribution], sizes: Iterable[int]) -> str:
    return f'two_groups({groups_code(groups, sizes)}), y ~ group, "group"'


def rates_code(name: str, study: str, level: float, entries: Iterable[Values]) -> str:
    quick = [entry for entry in entries if entry["method"] in _QUICK]
    if not quick:
        return ""
    own = vector(f"{entry['method']} = {number(entry['rate'], 6)}" for entry in quick)
    return (
        f"compare_rates({string(name)},\n  replicate({REPLICATES}, p_values({study})),\n"
        f"  level = {number(level)}, rate = {own}, replicates = {quick[0]['replicates']})"
    )


def joined(spec: Spec, parts: Iterable[str]) -> str:
    note = comment(
        "R's random numbers are not Countwise's, so rates agree only to within simulation error. Only these methods "
        f"are repeated, and only if they were chosen: {', '.join(_QUICK)}."
    )
    return "\n\n".join([note, f"set.seed({spec.seed % 2**31})", *filter(None, parts)])
