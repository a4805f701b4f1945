"""Overall effects: the mean with every row put in one group, against every row put in another."""

from dataclasses import dataclass

from engine.arrays import Flags
from engine.fitting.variables import Categorical
from engine.inference.estimates import Estimate, JointTest
from engine.inference.inference import Inference
from engine.inference.quantity import Quantity
from engine.jobs import Job


@dataclass(frozen=True)
class Effect:
    """`level` against the reference. An estimate is None where the data do not give a finite one.

    Where one of the two had no events, there is still an `exact_p`.
    """

    level: str
    log_ratio: Estimate | None
    difference: Estimate | None = None
    exact_p: float | None = None

    @property
    def p(self) -> float | None:
        return self.log_ratio.p if self.log_ratio and self.exact_p is None else self.exact_p


@dataclass(frozen=True)
class GroupEffects:
    """`means` has the overall mean for every level, the reference first; `effects` has each of the others."""

    means: tuple[Quantity, ...]
    effects: tuple[Effect, ...]
    joint: JointTest | None

    @property
    def overall_p(self) -> float | None:
        """That no group differs from another."""
        test = self.joint if len(self.effects) > 1 else self.effects[0]
        return test.p if test else None


def group_means(inference: Inference, group: Categorical, job: Job, among: Flags | None = None) -> list[Quantity]:
    return [inference.average({group.name: level}, job, among=among) for level in range(len(group.levels))]


def group_effects(inference: Inference, group: Categorical, job: Job) -> GroupEffects:
    means = group_means(inference, group, job)
    contrasts = inference.contrasts([(mean, means[0]) for mean in means[1:]])
    effects = (Effect(level, c.log_ratio, c.difference) for level, c in zip(group.levels[1:], contrasts, strict=True))
    return GroupEffects(tuple(means), tuple(effects), inference.all_equal(means) if len(means) > 2 else None)
