"""Weighted surveys. Those with high counts in one group are oversampled, so that an unweighted answer is wrong."""

from dataclasses import dataclass

import numpy as np

from benchmarks.error_rates.scenario import Columns, Scenario, negative_binomial


@dataclass(frozen=True)
class SimulatedSurvey:
    """Each of the `strata` has `clusters` of about `size` respondents, and `share` of them are in group B.

    With `whole_clusters` a cluster is all in one group. Each spread is an SD on the log scale.
    """

    strata: int
    clusters: int
    size: int
    share: float = 0.5
    whole_clusters: bool = False
    weight_spread: float = 0.5
    cluster_spread: float = 0.3

    def __call__(self, random: np.random.Generator, ratio: float) -> Columns:
        count = self.strata * self.clusters
        sizes = np.ceil(self.size * random.lognormal(-0.125, 0.5, count)).astype(int) if self.size > 1 else 1
        cluster = np.repeat(np.arange(count), sizes)
        n, stratum = len(cluster), cluster // self.clusters
        chosen = random.permutation(count) < self.share * count
        in_b = chosen[cluster] if self.whole_clusters else random.random(n) < self.share
        # A third of the population have twice the mean. In group B they are sampled at twice the others' rate.
        is_high = random.random(n) < np.where(in_b, 1 / 2, 1 / 3)
        oversampling = np.where(in_b, np.where(is_high, 2 / 3, 4 / 3), 1)
        place = random.normal(0, self.cluster_spread, count)[cluster] * (self.size > 1) + 0.3 * np.sin(stratum)
        age = random.normal(size=n)
        mean = 2 * (1 + is_high) * ratio**in_b * np.exp(place + 0.2 * age)
        return {
            "y": negative_binomial(random, mean, 1),
            "arm": np.where(in_b, "B", "A"),
            "age": age,
            "w": 1000 * oversampling * random.lognormal(0, self.weight_spread, n),
            "stratum": stratum,
            "psu": cluster % self.clusters,
        }


def _scenario(name: str, draw: SimulatedSurvey) -> Scenario:
    survey = {"weights": "w", "strata": "stratum", **({"clusters": "psu"} if draw.size > 1 else {})}
    return Scenario(f"Survey: {name}", draw, {"group": "arm", "predictors": ["age"], "survey": survey})


SCENARIOS = [
    _scenario("15 strata of 2 clusters of 20", SimulatedSurvey(15, 2, 20)),
    _scenario("the same, comparing whole clusters", SimulatedSurvey(15, 2, 20, whole_clusters=True)),
    _scenario("15 clusters of 12, compared whole", SimulatedSurvey(1, 15, 12, whole_clusters=True)),
    _scenario("24 + 6 clusters of 10, compared whole", SimulatedSurvey(1, 30, 10, 0.2, whole_clusters=True)),
    _scenario("4 strata of 75, very unequal weights", SimulatedSurvey(4, 75, 1, weight_spread=0.8)),
    _scenario("4 strata of 100, with a tenth in one group", SimulatedSurvey(4, 100, 1, 0.1)),
]
