"""The spec of a simulation, and the limits that the lab's three kinds share."""

from collections.abc import Container, Iterable
from typing import ClassVar, Literal

from engine.analyses.simulation.methods import SHUFFLING_METHODS, TWO_GROUP_METHODS, USUAL_METHODS
from engine.analyses.simulation.truth import Truth
from engine.modelling.spec import Spec

FEWEST_PER_GROUP, MOST_PER_GROUP = 2, 100_000
MOST_SHUFFLED = 20_000
MOST_TRUTHS = MOST_SIZES = 12
MOST_REPLICATES = 1_000_000
MOST_STUDIES = 20_000_000


def outside(name: str, value: float, low: float, high: float) -> str:
    return "" if low <= value <= high else f"{name} must be from {low:,} to {high:,}. Give a number in that range."


def share_outside(name: str, share: float, low: float, high: float) -> str:
    text = f"{name} must be from {100 * low:g}% to {100 * high:g}% ({low} to {high}). Give a share in that range."
    return "" if low <= share <= high else text


def methods_problem(methods: Iterable[str], known: Iterable[str]) -> str:
    chosen, offered = list(methods), list(known)
    unknown = [key for key in chosen if key not in offered]
    if unknown:
        return f'"{unknown[0]}" is not a method. Use any of: {", ".join(offered)}.'
    return "" if chosen else "Choose at least one method."


def shuffling_problem(methods: Container[str], people: int) -> str:
    if people <= MOST_SHUFFLED or not any(key in methods for key in SHUFFLING_METHODS):
        return ""
    return f"Permutation tests are simulated for up to {MOST_SHUFFLED:,} people in all. Leave them out of the methods."


def found(problems: dict[str, str]) -> dict[str, str]:
    return {key: text for key, text in problems.items() if text}


def level_problem(level: float) -> str:
    return share_outside("The significance level", level, 0.001, 0.5)


class TwoGroupStudies(Spec):
    """`ratio` multiplies the second group's count mean. That group has `allocation` people for each in the first."""

    own_keys: ClassVar[tuple[str, ...]] = ("truths", "methods", "replicates", "ratio")

    ratio: float = 1.0
    allocation: float = 1.0
    level: float = 0.05

    def sizes(self, first: int) -> tuple[int, int]:
        return first, max(FEWEST_PER_GROUP, round(first * self.allocation))

    def problems(self) -> dict[str, str]:
        return found(
            {
                "ratio": outside("The ratio", self.ratio, 0.01, 100),
                "allocation": outside("The size of the second group over the first", self.allocation, 0.1, 10),
                "level": level_problem(self.level),
            }
        )


class SimulationSpec(TwoGroupStudies):
    kind: Literal["simulation"] = "simulation"
    truths: tuple[Truth, ...] = (Truth(mean=5, variance=40),)
    n_per_group: tuple[int, ...] = (100,)
    replicates: int = 2500
    methods: tuple[str, ...] | None = None

    @property
    def first_sizes(self) -> tuple[int, ...]:
        return tuple(dict.fromkeys(self.n_per_group))

    @property
    def chosen_methods(self) -> tuple[str, ...]:
        if self.methods is not None:
            return tuple(dict.fromkeys(self.methods))
        return tuple(key for key in USUAL_METHODS if not shuffling_problem([key], self._most_people))

    @property
    def _most_people(self) -> int:
        return sum(self.sizes(max(self.n_per_group)))

    def problems(self) -> dict[str, str]:
        basic = super().problems() | found({"truths": self._truths_problem(), "n_per_group": self._sizes_problem()})
        sized = not basic.keys() & {"n_per_group", "allocation"}
        methods = USUAL_METHODS if self.methods is None else self.methods
        return basic | found(
            {
                "replicates": self._replicates_problem(),
                "methods": methods_problem(methods, TWO_GROUP_METHODS)
                or shuffling_problem(self.methods or (), self._most_people if sized else 0),
            }
        )

    def _truths_problem(self) -> str:
        if not 1 <= len(self.truths) <= MOST_TRUTHS:
            return f"Give from 1 to {MOST_TRUTHS} true distributions."
        problems = (
            f"Truth {number}. {text}" for number, truth in enumerate(self.truths, 1) if (text := truth.problem())
        )
        return next(problems, "")

    def _sizes_problem(self) -> str:
        if not 1 <= len(self.n_per_group) <= MOST_SIZES:
            return f"Give from 1 to {MOST_SIZES} group sizes."
        return max(outside("A group's size", n, FEWEST_PER_GROUP, MOST_PER_GROUP) for n in self.n_per_group)

    def _replicates_problem(self) -> str:
        if problem := outside("The number of replicates", self.replicates, 1, MOST_REPLICATES):
            return problem
        studies = self.replicates * len(self.truths) * len(self.first_sizes)
        text = (
            f"With every truth and size that makes {studies:,} studies, and a run can have {MOST_STUDIES:,}. "
            "Ask for fewer replicates."
        )
        return text if studies > MOST_STUDIES else ""
