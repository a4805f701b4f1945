"""The spec of a `series` analysis."""

from typing import Literal

from pydantic import Field

from engine.data.time_units import Every, TimeUnit
from engine.modelling.spec import AdjustedSpec, Form

Change = Literal["level", "slope", "both"]
CHANGES: dict[Change, str] = {"level": "A step in level", "slope": "A change in slope", "both": "Both"}
Trend = Literal["straight", "curved", "none"]
TRENDS: dict[Trend, str] = {"straight": "A steady trend", "curved": "A curved trend", "none": "No trend"}
Season = Literal["usual", "detailed", "none"]
SEASONS: dict[Season, str] = {"usual": "A season, where the dates allow", "detailed": "A finer season", "none": "None"}


class SeriesSpec(AdjustedSpec):
    """A control series is a second count in the same rows, or the `reference` level of the column `series_by`."""

    column_fields = (
        "outcome",
        "time",
        "time_part",
        "exposure",
        "predictors",
        "reference",
        "forms",
        "control",
        "control_exposure",
        "series_by",
    )

    own_keys = ("row",)

    kind: Literal["series"] = "series"
    outcome: str | None = None
    time: str | None = None
    time_part: str | None = None  # the month, quarter or week, where `time` has only the year
    every: Every | None = None  # the length of periods that are only numbered
    exposure: str | None = None
    exposure_unit: Literal["", TimeUnit] = ""
    exposure_recorded_in: Literal["", "other", TimeUnit] = ""
    forms: dict[str, Form] = Field(default_factory=dict)
    change_at: str | None = None
    change: Change = "level"
    transition: int = Field(0, ge=0)  # periods to leave out, from `change_at`
    ratio_at: str | None = None  # the last period, unless said
    trend: Trend = "straight"
    season: Season = "usual"
    control: str | None = None
    control_exposure: str | None = None
    series_by: str | None = None

    def problems(self) -> dict[str, str]:
        if self.control and self.series_by:
            return {"control": "Give the control series as a column of its own or as rows of its own, but not both."}
        if self.control and self.control == self.outcome:
            return {"control": "The control series cannot be the outcome itself. Choose another column."}
        return {}
