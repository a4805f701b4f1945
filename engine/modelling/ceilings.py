"""The most that each count could have been, with a message for any count that does not keep to it."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats, Integers
from engine.data.dataset import Dataset
from engine.messages import ChangeSpec, Notice, UserError
from engine.modelling.limits import LARGEST_COUNT
from engine.modelling.rows import refuse_values, show_rows
from engine.modelling.spec import RegressionSpec
from engine.report.formats import counted


@dataclass(frozen=True, eq=False)
class Ceiling:
    """`values` has one for each row of the Dataset. `column` and `title` are empty where a number was given."""

    values: Floats
    column: str = ""
    title: str = ""

    @property
    def phrase(self) -> str:
        """Completes "out of ..."."""
        return f'"{self.title}"' if self.column else f"{self.values[0]:,.0f}"

    def empty_notices(self, empty: Integers) -> list[Notice]:
        text = f"{counted(len(empty), 'row')} left out because {self.phrase} is 0: none out of none is no share."
        return [Notice("zero_exposure", text, "info", (show_rows(empty, self.column),))] if len(empty) else []


def ceiling_of(dataset: Dataset, outcome: str, counts: Floats, spec: RegressionSpec) -> Ceiling | None:
    if spec.out_of is None:
        return None
    if spec.exposure:
        raise UserError(
            "role_clash",
            f'"{dataset[outcome].title}" cannot be both a share of a maximum and a rate over time. Keep one of them.',
            ChangeSpec("Keep the maximum", {"exposure": None}),
            ChangeSpec("Keep the time at risk", {"out_of": None}),
        )
    if isinstance(spec.out_of, str):
        values = dataset.numbers(spec.out_of)
        bad = (values < 0) | (values > LARGEST_COUNT) | (np.abs(values - np.rint(values)) > 1e-9)
        refuse_values(dataset, spec.out_of, bad, "bad_maximum", "a maximum must be a whole number, 0 or more")
        ceiling = Ceiling(np.rint(values), spec.out_of, dataset[spec.out_of].title)
    else:
        ceiling = Ceiling(np.full(len(dataset), float(spec.out_of)))
    rule = f"it is out of {ceiling.phrase}" + (", which is less than that there" if ceiling.column else "")
    refuse_values(dataset, outcome, counts > ceiling.values + 1e-9, "above_maximum", rule)
    return ceiling


def check_room(title: str, counts: Floats, most: Floats) -> None:
    if (counts >= most).all():
        text = f'"{title}" is at its maximum in every row used, so there is nothing to explain. Check the maximum.'
        raise UserError("constant_outcome", text)
