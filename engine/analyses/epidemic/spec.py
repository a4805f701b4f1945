"""The spec of an `epidemic`. Its defaults are the design of Ren and colleagues (2014)."""

from typing import Literal

from pydantic import field_validator

from engine.messages import ChangeSpec
from engine.modelling.spec import Spec

MOST_PEOPLE = 1_000_000
MOST_SLOTS = 10_000_000
MOST_TARGETS = 10
MOST_SAMPLES = 20_000
FEWEST_IN_SAMPLE = 20


class EpidemicSpec(Spec):
    kind: Literal["epidemic"] = "epidemic"
    population: int = 100_000
    starting_prevalence: float = 0.01
    partner_mean: float = 9
    partner_alpha: float = 1
    partners: Literal["redrawn", "fixed"] = "redrawn"
    rule: Literal["threshold", "chance"] = "threshold"
    threshold: int = 50
    chance: float = 0.02
    prevalences: tuple[float, ...] = (0.1, 0.2, 0.3, 0.4)
    samples: int = 3_000
    sample_share: float = 0.1

    @field_validator("prevalences")
    @classmethod
    def _ascending(cls, targets: tuple[float, ...]) -> tuple[float, ...]:
        return tuple(sorted(set(targets)))

    def cases_at(self, prevalence: float) -> int:
        return round(prevalence * self.population)

    @property
    def sample_size(self) -> int:
        return round(self.sample_share * self.population)

    @property
    def is_paper_design(self) -> bool:
        return self == self.changed(PAPER_DESIGN.changes)

    def problems(self) -> dict[str, str]:
        ranges = {
            "population": (200, MOST_PEOPLE, "The population must be from 200 to 1,000,000 people."),
            "starting_prevalence": (0, 0.99, "The starting prevalence must be a share from 0 to 0.99, such as 1%."),
            "partner_mean": (0.1, 100, "The mean number of partners must be from 0.1 to 100."),
            "partner_alpha": (0, 10, "The spread of partners (alpha) must be from 0 to 10."),
            "threshold": (1, 10_000, "The contacts needed for infection must be from 1 to 10,000."),
            "chance": (1e-6, 1, "The chance of infection must be a share from 0.000001 to 1, such as 2%."),
            "samples": (2, MOST_SAMPLES, f"The number of samples must be from 2 to {MOST_SAMPLES:,}."),
            "sample_share": (0, 1, "The share of people in a sample must be from 0 to 1, such as 10%."),
        }
        unused = "chance" if self.rule == "threshold" else "threshold"
        found = {
            key: text
            for key, (low, high, text) in ranges.items()
            if key != unused and not low <= getattr(self, key) <= high
        }
        if not 0 < len(self.prevalences) <= MOST_TARGETS or not all(
            0 < prevalence < 1 for prevalence in self.prevalences
        ):
            found["prevalences"] = f"Give 1 to {MOST_TARGETS} target prevalences, each between 0 and 1, such as 10%."
        return found or self._clashes()

    def _clashes(self) -> dict[str, str]:
        found, first_cases = {}, self.cases_at(self.starting_prevalence)
        if not first_cases:
            found["starting_prevalence"] = "No one would be infected at the start. Raise the starting prevalence."
        if self.cases_at(self.prevalences[0]) <= first_cases:
            found["prevalences"] = "Each target prevalence must be above the starting one. Raise the lowest target."
        if self.population * self.partner_mean > MOST_SLOTS:
            found["partner_mean"] = f"People times mean partners can be at most {MOST_SLOTS:,}. Lower one of them."
        if self.sample_size < FEWEST_IN_SAMPLE:
            found["sample_share"] = f"A sample needs at least {FEWEST_IN_SAMPLE} people. Raise the share sampled."
        return found


PAPER_DESIGN = ChangeSpec("Use the design of Ren 2014", EpidemicSpec().model_dump(exclude=set(Spec.model_fields)))
