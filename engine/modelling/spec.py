"""What the analyst asks for. The wizard produces only a spec; its JSON form is the analysis file."""

from collections.abc import Container, Mapping
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, NamedTuple, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

from engine.data.steps.registry import AnyStep
from engine.data.time_units import TimeUnit
from engine.modelling.limits import LARGEST_COUNT
from engine.report.precision import Decimals, Precision

if TYPE_CHECKING:
    from engine.modelling.menu import Model

DEFAULT_SEED = 2012
LONGEST_UNIT = 40
MOST_IMPUTATIONS = 500
# The topic of the reply that leaves out the rows with gaps.
COMPLETE_ROWS = "complete rows only"

# How a numeric predictor enters, if not as a straight line.
Form = Literal["log1p", "bands", "spline"]
# Each completes "entered ...".
FORM_PHRASES: dict[Form, str] = {"log1p": "as log(x + 1)", "bands": "in bands", "spline": "as a spline"}

Plan = Literal["unsaid", "beforehand", "exploratory"]
PLANS: dict[Plan, str] = {"unsaid": "Not stated", "beforehand": "Fixed beforehand", "exploratory": "Exploratory"}
# These change how results are told, and none of the numbers that a simulation keeps.
REPORTING_KEYS = (
    "confidence",
    "decimals",
    "planned",
    "figure_text",
    "exposure_unit",
    "exposure_recorded_in",
    "dismissed",
    "unit",
)
# What one row of the table is. engine/advice/row_meaning.py explains each.
Row = Literal["person", "member", "event", "total", "tally", "period", "respondent"]


class Ties(NamedTuple):
    """The columns that tie rows together, the subject first; those whose effect differs by subject; and any time."""

    columns: tuple[str, ...]
    slopes: tuple[str, ...] = ()
    time: str | None = None


class Survey(BaseModel):
    """The columns of a survey's design. Clusters are nested in strata."""

    model_config = ConfigDict(defer_build=True, frozen=True, extra="forbid", coerce_numbers_to_str=True)
    column_fields: ClassVar[tuple[str, ...]] = ("weights", "strata", "clusters")

    weights: str
    strata: str | None = None
    clusters: str | None = None

    @property
    def columns(self) -> list[str]:
        return list(filter(None, (self.weights, self.strata, self.clusters)))

    @property
    def drawn_unit(self) -> str:
        return "cluster" if self.clusters else "respondent"

    def changed(self, **columns: str | None) -> dict[str, Any]:
        """As changes to a spec."""
        return {"survey": {key: name for key, name in (self.model_dump() | columns).items() if name}}


class Spec(BaseModel):
    """A spec may be incomplete or name columns that are gone; running it says so."""

    model_config = ConfigDict(
        defer_build=True, frozen=True, extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True
    )

    # Fields that name columns: alone, in a list of terms, as the keys of a mapping, or inside nested specs.
    column_fields: ClassVar[tuple[str, ...]] = ()

    # Fields whose values mean nothing to another kind, and are not carried to or from this one.
    own_keys: ClassVar[tuple[str, ...]] = ()

    kind: str
    # Preparation for this analysis alone. Project.rows_for applies it, so kinds are given the rows that it leaves.
    steps: tuple[AnyStep, ...] = ()
    seed: int = Field(DEFAULT_SEED, ge=0)
    confidence: float = Field(0.95, ge=0.5, le=0.9999)
    decimals: Decimals = "auto"
    planned: Plan = "unsaid"
    # The analyst's own words for any title or axis label of an exported figure, by its usual words.
    figure_text: dict[str, str] = Field(default_factory=dict)
    row: Row | None = None
    # Every kind keeps it, so that one that cannot weight refuses instead of answering for the wrong people.
    survey: Survey | None = None
    # What was studied, in the plural: "patients", "nests".
    unit: str = Field("", max_length=LONGEST_UNIT)
    # The topics of the replies that left the table and the other keys as they were.
    dismissed: tuple[str, ...] = ()

    @property
    def precision(self) -> Precision:
        return Precision(self.confidence, self.decimals, self.unit.strip())

    @property
    def outcome_name(self) -> str | None:
        """The column that is the outcome, if this kind has one and it has been chosen."""
        name: str | None = dict(self).get("outcome")
        return name

    @property
    def document(self) -> dict[str, Any]:
        """As in an analysis file, with only the keys that say something."""
        return {"kind": self.kind, **self.model_dump(mode="json", exclude_defaults=True), "seed": self.seed}

    def changed(self, changes: Mapping[str, Any]) -> Self:
        """A validated copy with some keys set."""
        return self.model_validate({**self.model_dump(), **changes})

    def problems(self) -> dict[str, str]:
        """By key, what keeps this from being run. The wizard shows each at its field, so it must be quick."""
        return {}


class AdjustedSpec(Spec):
    """What every kind that has predictors asks about them."""

    predictors: tuple[str, ...] = ()
    reference: dict[str, str] = Field(default_factory=dict)

    @property
    def terms_by_key(self) -> dict[str, tuple[str, ...]]:
        """Each list of predictors that is set."""
        return {"predictors": self.predictors}

    def predictor_columns(self, columns: Container[str]) -> tuple[str, ...]:
        """The columns in any of those lists, given the names of the data's `columns`."""
        terms = (term for terms in self.terms_by_key.values() for term in terms)
        return tuple(dict.fromkeys(name for term in terms for name in split_term(term, columns)))


def _maximum(given: object) -> int | str | None:
    if given is None or isinstance(given, str):
        return given
    if isinstance(given, int | float) and not isinstance(given, bool) and 1 <= given <= LARGEST_COUNT and not given % 1:
        return int(given)
    raise ValueError("Give a column's name, or a whole number from 1 to a million million")


class ImputingSpec(Spec):
    """What is done about missing values. `auxiliary` columns help to fill them in, and are not in the model."""

    missing: Literal["complete", "impute"] = "complete"
    auxiliary: tuple[str, ...] = ()
    # None leaves their number to the share of information that is missing.
    imputations: int | None = Field(None, ge=5, le=MOST_IMPUTATIONS)


class RegressionSpec(AdjustedSpec):
    """The roles that columns play in any regression of counts."""

    column_fields: ClassVar[tuple[str, ...]] = (
        "predictors",
        "zero_predictors",
        "dispersion_predictors",
        "out_of",
        "reference",
        "forms",
        "exposure",
        "weights",
        "survey",
        "group",
        "subject",
    )

    zero_predictors: tuple[str, ...] | None = None
    dispersion_predictors: tuple[str, ...] = ()
    # The most that the count could be: a number, or the column that holds it.
    out_of: Annotated[int | str | None, BeforeValidator(_maximum)] = None
    forms: dict[str, Form] = Field(default_factory=dict)
    exposure: str | None = None
    exposure_unit: Literal["", TimeUnit] = ""  # in which rates are told
    exposure_recorded_in: Literal["", "other", TimeUnit] = ""
    weights: str | None = None
    zeros_impossible: bool = False
    zero_link: Literal["logit", "probit"] = "logit"
    group: str | None = None
    subject: str | None = None
    models: tuple[str, ...] | None = None
    randomised: bool = False
    # Could some people never have the event? It decides between an inflated model and its hurdle twin.
    always_zeros: Literal["unsure", "yes", "no"] = "unsure"

    @property
    def terms_by_key(self) -> dict[str, tuple[str, ...]]:
        own = {"zero_predictors": self.zero_predictors, "dispersion_predictors": self.dispersion_predictors}
        return super().terms_by_key | {key: terms for key, terms in own.items() if terms}

    @property
    def has_totals(self) -> bool:
        """Whether a row's events are those of a population, and so at least Poisson. Out of a maximum they are not."""
        return self.row == "total" and self.out_of is None and self.survey is None

    @property
    def count_terms(self) -> tuple[str, ...]:
        """Every term of the count part."""
        return (*filter(None, [self.group]), *self.predictors)

    @property
    def ties(self) -> Ties:
        return Ties((self.subject,) if self.subject else ())

    @property
    def menu(self) -> Mapping[str, "Model"]:
        """The models that `models` chooses from. They bring SciPy, which the window opens without."""
        from engine.modelling.menu import MODELS

        return MODELS

    @property
    def visit_roles(self) -> tuple[str | None, tuple[str, ...]]:
        """The column of visits, if this kind has one, and those of them that are no outcome but only a baseline."""
        return None, ()

    def adjustments(self) -> tuple[str, ...]:
        """Every term that a model of this analysis may hold, apart from the group."""
        return (*self.predictors, *(self.zero_predictors or ()), *self.dispersion_predictors)


def _not_one(margin: float) -> float:
    if margin == 1:
        raise ValueError("a margin is a ratio above 1, such as 1.25, or below 1 if fewer events are worse")
    return margin


class TrialSpec(RegressionSpec, ImputingSpec):
    """What any comparison of groups can ask for besides. The baseline table describes the predictors by default."""

    column_fields: ClassVar[tuple[str, ...]] = (
        *RegressionSpec.column_fields,
        "baseline_variables",
        "auxiliary",
        "subgroup",
    )

    baseline_variables: tuple[str, ...] | None = None
    screen: bool = False
    # One column, or several.
    subgroup: str | tuple[str, ...] | None = None
    # For non-inferiority, as a ratio to the reference. Above 1, more events are worse; below 1, fewer are.
    margin: Annotated[float, Field(gt=0), AfterValidator(_not_one)] | None = None
    protocol_model: str | None = None
    # How long everyone was meant to be followed, in the unit of the exposure's column.
    planned_follow_up: float | None = Field(None, gt=0)

    @property
    def subgroups(self) -> tuple[str, ...]:
        named = (self.subgroup,) if isinstance(self.subgroup, str) else self.subgroup or ()
        return tuple(filter(None, dict.fromkeys(named)))

    def described(self, columns: Container[str]) -> tuple[str, ...]:
        """What the baseline table describes, given the names of the data's `columns`."""
        names = self.baseline_variables
        if names is None:
            # The rows of a table of totals are not people to describe.
            terms = () if self.has_totals else self.adjustments()
            names = tuple(name for term in terms for name in split_term(term, columns))
        return tuple(name for name in dict.fromkeys(names) if name != self.group)


def split_term(term: str, names: Container[str]) -> tuple[str, ...]:
    """The columns in a term: "a:b" is an interaction, unless a column has that very name."""
    if term in names:
        return (term,)
    for position, character in enumerate(term):
        if character == ":" and term[:position] in names:
            rest = split_term(term[position + 1 :], names)
            if all(name in names for name in rest):
                return (term[:position], *rest)
    return tuple(term.split(":"))
