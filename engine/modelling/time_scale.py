"""The unit of time in which rates are told. The offset stays in the unit of its column."""

import re
from dataclasses import dataclass
from typing import Literal

from engine.data.dataset import Column
from engine.data.time_units import DAYS_IN, TimeUnit, stated_unit
from engine.messages import UserError

# Rates for "patient days" or "trap nights" are by custom per 1,000 of them.
_POOLED_TIME = re.compile(r"patient|person|bed|line|catheter|device|trap|resident|pfleg|beleg", re.IGNORECASE)


@dataclass(frozen=True)
class TimeScale:
    recorded: TimeUnit
    reported: TimeUnit

    @property
    def factor(self) -> float:
        """What turns a recorded time into a reported one."""
        return DAYS_IN[self.recorded] / DAYS_IN[self.reported]


def recorded_unit(
    column: Column, said: Literal["", "other", TimeUnit], wanted: Literal["", TimeUnit]
) -> Literal["", TimeUnit]:
    """As the analyst `said`, or else as the column's name says, or else the unit that is `wanted`."""
    return "" if said == "other" else said or stated_unit(column) or wanted


def time_scale(
    column: Column,
    said: Literal["", "other", TimeUnit],
    wanted: Literal["", TimeUnit],
    mean_time: float,
    mean_count: float,
) -> TimeScale | None:
    """Unless a unit is `wanted`, events that are rare in months or years of follow-up are told by the year."""
    if not (recorded := recorded_unit(column, said, wanted)):
        if wanted:
            text = (
                f'Rates cannot be given in {wanted} unless "{column.title}" is in a unit of time. Say which it is in.'
            )
            raise UserError("bad_exposure_unit", text)
        return None
    is_follow_up = 28 <= mean_time * DAYS_IN[recorded] <= 36_525 and not _POOLED_TIME.search(column.title)
    by_the_year = is_follow_up and mean_count / mean_time < 0.1
    return TimeScale(recorded, wanted or ("years" if by_the_year else recorded))
