"""The models that an analyst can choose. A new family needs its file and a line here."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Literal

from engine.families.base import Family
from engine.families.generalised_poisson import GeneralisedPoisson
from engine.families.linear_negative_binomial import LinearNegativeBinomial
from engine.families.links import Link
from engine.families.negative_binomial import NegativeBinomial
from engine.families.poisson import Poisson
from engine.families.truncated import Truncated
from engine.families.two_part import Hurdle, Inflated

Call = Literal["no_zeros", "underdispersion"]


@dataclass(frozen=True)
class Model:
    """A family with a way of getting standard errors.

    `phrase` names it inside a sentence, and `short` in a narrow column. `style` is its place in the palette.
    `twin` is the model that differs only in where its zeros come from. One that is not a `default` joins a
    comparison when it is chosen, or `called_by` the data or the analyst's answers.
    """

    label: str
    phrase: str
    short: str
    guidance: str
    style: int
    family: Callable[[Link], Family]
    errors: Literal["likelihood", "sandwich", "scaled"] = "likelihood"
    default: bool = True
    twin: str | None = None
    called_by: Call | None = None

    @property
    def has_likelihood(self) -> bool:
        return self.errors == "likelihood"


MODELS = {
    "poisson": Model(
        "Poisson",
        "Poisson",
        "Poisson",
        "The simplest model. It assumes that the variance equals the mean, which real counts seldom do.",
        0,
        lambda _: Poisson(),
    ),
    "poisson_robust": Model(
        "Robust Poisson",
        "robust Poisson",
        "Robust",
        "Poisson's estimates, with standard errors that hold however widely the counts vary.",
        6,
        lambda _: Poisson(),
        errors="sandwich",
    ),
    "quasipoisson": Model(
        "Quasi-Poisson",
        "quasi-Poisson",
        "Quasi",
        "Poisson's estimates, with every standard error scaled to the spread that is seen.",
        7,
        lambda _: Poisson(),
        errors="scaled",
    ),
    "nb": Model(
        "Negative binomial",
        "negative binomial",
        "NB",
        "Lets people differ in their rates, so that counts can vary more than Poisson expects.",
        1,
        lambda _: NegativeBinomial(),
    ),
    "zip": Model(
        "Zero-inflated Poisson",
        "zero-inflated Poisson",
        "ZIP",
        "Some people never have the event; the rest have Poisson counts, which may be zero by chance.",
        2,
        lambda link: Inflated(Poisson(), link),
        twin="hurdle_poisson",
    ),
    "zinb": Model(
        "Zero-inflated negative binomial",
        "zero-inflated negative binomial",
        "ZINB",
        "Some people never have the event; the rest have widely spread counts, which may be zero by chance.",
        3,
        lambda link: Inflated(NegativeBinomial(), link),
        twin="hurdle_nb",
    ),
    "hurdle_poisson": Model(
        "Hurdle Poisson",
        "hurdle Poisson",
        "Hurdle Poisson",
        "Two questions in turn: any events at all, and if so how many, with Poisson's spread.",
        4,
        lambda link: Hurdle(Truncated(Poisson()), link),
        twin="zip",
    ),
    "hurdle_nb": Model(
        "Hurdle negative binomial",
        "hurdle negative binomial",
        "Hurdle NB",
        "Two questions in turn: any events at all, and if so how many, allowing a wide spread.",
        5,
        lambda link: Hurdle(Truncated(NegativeBinomial()), link),
        twin="zinb",
    ),
    "nb1": Model(
        "Linear negative binomial",
        "linear negative binomial",
        "NB1",
        "A negative binomial whose variance is a fixed multiple of the mean: mean + alpha × mean.",
        8,
        lambda _: LinearNegativeBinomial(),
        default=False,
    ),
    "generalized_poisson": Model(
        "Generalised Poisson",
        "generalised Poisson",
        "Gen. Poisson",
        "The variance is mean + alpha × mean, and alpha may be negative. It joins the usual models by itself when "
        "the counts clearly vary less than Poisson expects.",
        9,
        lambda _: GeneralisedPoisson(),
        default=False,
        called_by="underdispersion",
    ),
    "truncated_poisson": Model(
        "Zero-truncated Poisson",
        "zero-truncated Poisson",
        "Trunc. Poisson",
        "For counts that cannot be zero, with Poisson's spread.",
        10,
        lambda _: Truncated(Poisson()),
        default=False,
        called_by="no_zeros",
    ),
    "truncated_nb": Model(
        "Zero-truncated negative binomial",
        "zero-truncated negative binomial",
        "Trunc. NB",
        "For counts that cannot be zero, allowing a wide spread.",
        11,
        lambda _: Truncated(NegativeBinomial()),
        default=False,
        called_by="no_zeros",
    ),
}


def models_for(call: Call, menu: Mapping[str, Model] = MODELS) -> list[str]:
    return [key for key, model in menu.items() if model.called_by == call]
