"""The models that an analyst can choose. A new family needs its file and a line here."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple

from engine.families.base import Family
from engine.families.generalised_poisson import GeneralisedPoisson
from engine.families.linear_negative_binomial import LinearNegativeBinomial
from engine.families.links import Link
from engine.families.negative_binomial import NegativeBinomial
from engine.families.poisson import Poisson
from engine.families.truncated import Truncated
from engine.families.two_part import Hurdle, Inflated
from engine.inference.estimates import Estimate
from engine.report.references import Citations, Reference

Call = Literal["no_zeros", "underdispersion"]


@dataclass(frozen=True)
class Description:
    """Words for the Methods. `{source}` in them cites the source, and the analysis fills any other field."""

    template: str
    source: Reference | None = None

    def written(self, cite: Citations, **fields: str) -> str:
        return self.template.format(source=self.source and cite(self.source), **fields)


@dataclass(frozen=True)
class RCall:
    """The script fills in `{count}`, `{zero}`, `{link}` and `{working}`."""

    template: str
    takes_fractions: bool = False
    has_probit: bool = True


class Dispersion(NamedTuple):
    """On the scale that is reported."""

    value: float
    low: float
    high: float
    se: float


def glmm_tmb(family: str, random: str = "", has_zero_part: bool = False) -> RCall:
    zero = ", ziformula = ~ {zero}" * has_zero_part
    return RCall(f"glmmTMB::glmmTMB(y ~ {{count}}{random}, d, {family}{zero})", has_probit=not has_zero_part)


def _glm(family: str) -> RCall:
    return RCall(f"glm(y ~ {{count}}, {family}, d, control = exact)", takes_fractions=True)


def _pscl(function: str, dist: str) -> RCall:
    return RCall(f'pscl::{function}(y ~ {{count}} | {{zero}}, d, dist = "{dist}", link = "{{link}}", reltol = 1e-14)')


_QUADRATIC = Description("The negative binomial variance was mean + alpha × mean² ({source}).", Reference.CAMERON)
_INFLATED = Description("being an always-zero in zero-inflated models ({source})", Reference.LAMBERT)
_HURDLE = Description("having no event in hurdle models ({source})", Reference.MULLAHY)
_OBSERVED_INFORMATION = Description(
    "Models with a likelihood took standard errors from the observed information of all their parameters."
)


@dataclass(frozen=True)
class Model:
    """A family with a way of getting standard errors.

    `phrase` names it inside a sentence, and `short` in a narrow column. `style` is its place in the palette.
    `twin` is the model that differs only in where its zeros come from. One that is not a `default` joins a
    comparison when it is chosen, or `called_by` the data or the analyst's answers.

    In the Methods, `definition` says what the model is, `zero_part` what that part gives the probability of, and
    `estimation` how it was fitted. What several models share is said once.
    """

    label: str
    phrase: str
    short: str
    guidance: str
    style: int
    family: Callable[[Link], Family]
    r_call: RCall | None
    errors: Literal["likelihood", "sandwich", "scaled"] = "likelihood"
    default: bool = True
    twin: str | None = None
    called_by: Call | None = None
    definition: Description | None = None
    zero_part: Description | None = None
    estimation: Description = _OBSERVED_INFORMATION

    @property
    def has_likelihood(self) -> bool:
        return self.errors == "likelihood"

    def dispersion(self, family: Family, log_alpha: Estimate) -> Dispersion:
        """Alpha, from the logarithm of its distance above the least that the fitted family allows."""
        above, low, high = log_alpha.exponentiated
        least = family.least_alpha
        return Dispersion(least + above, least + low, least + high, above * log_alpha.se)


MODELS = {
    "poisson": Model(
        "Poisson",
        "Poisson",
        "Poisson",
        "The simplest model. It assumes that the variance equals the mean, which real counts seldom do.",
        0,
        lambda _: Poisson(),
        _glm("poisson"),
    ),
    "poisson_robust": Model(
        "Robust Poisson",
        "robust Poisson",
        "Robust",
        "Poisson's estimates, with standard errors that hold however widely the counts vary.",
        6,
        lambda _: Poisson(),
        _glm("poisson"),
        errors="sandwich",
        estimation=Description("Robust Poisson used the sandwich estimate times n/(n − 1)."),
    ),
    "quasipoisson": Model(
        "Quasi-Poisson",
        "quasi-Poisson",
        "Quasi",
        "Poisson's estimates, with every standard error scaled to the spread that is seen.",
        7,
        lambda _: Poisson(),
        _glm("quasipoisson"),
        errors="scaled",
        estimation=Description(
            "Quasi-Poisson scaled its errors by Pearson's dispersion ({source}).", Reference.WEDDERBURN
        ),
    ),
    "nb": Model(
        "Negative binomial",
        "negative binomial",
        "NB",
        "Lets people differ in their rates, so that counts can vary more than Poisson expects.",
        1,
        lambda _: NegativeBinomial(),
        RCall("MASS::glm.nb(y ~ {count}, d, control = exact)", takes_fractions=True),
        definition=_QUADRATIC,
    ),
    "zip": Model(
        "Zero-inflated Poisson",
        "zero-inflated Poisson",
        "ZIP",
        "Some people never have the event; the rest have Poisson counts, which may be zero by chance.",
        2,
        lambda link: Inflated(Poisson(), link),
        _pscl("zeroinfl", "poisson"),
        twin="hurdle_poisson",
        zero_part=_INFLATED,
    ),
    "zinb": Model(
        "Zero-inflated negative binomial",
        "zero-inflated negative binomial",
        "ZINB",
        "Some people never have the event; the rest have widely spread counts, which may be zero by chance.",
        3,
        lambda link: Inflated(NegativeBinomial(), link),
        _pscl("zeroinfl", "negbin"),
        twin="hurdle_nb",
        definition=_QUADRATIC,
        zero_part=_INFLATED,
    ),
    "hurdle_poisson": Model(
        "Hurdle Poisson",
        "hurdle Poisson",
        "Hurdle Poisson",
        "Two questions in turn: any events at all, and if so how many, with Poisson's spread.",
        4,
        lambda link: Hurdle(Truncated(Poisson()), link),
        _pscl("hurdle", "poisson"),
        twin="zip",
        zero_part=_HURDLE,
    ),
    "hurdle_nb": Model(
        "Hurdle negative binomial",
        "hurdle negative binomial",
        "Hurdle NB",
        "Two questions in turn: any events at all, and if so how many, allowing a wide spread.",
        5,
        lambda link: Hurdle(Truncated(NegativeBinomial()), link),
        _pscl("hurdle", "negbin"),
        twin="zinb",
        definition=_QUADRATIC,
        zero_part=_HURDLE,
    ),
    "nb1": Model(
        "Linear negative binomial",
        "linear negative binomial",
        "NB1",
        "A negative binomial whose variance is a fixed multiple of the mean: mean + alpha × mean.",
        8,
        lambda _: LinearNegativeBinomial(),
        glmm_tmb("glmmTMB::nbinom1"),
        default=False,
        definition=Description("The variance of the linear negative binomial was mean + alpha × mean."),
    ),
    "generalized_poisson": Model(
        "Generalised Poisson",
        "generalised Poisson",
        "Gen. Poisson",
        "The variance is mean + alpha × mean, and alpha may be negative. It joins the usual models by itself when "
        "the counts clearly vary less than Poisson expects.",
        9,
        lambda _: GeneralisedPoisson(),
        glmm_tmb("glmmTMB::genpois"),
        default=False,
        called_by="underdispersion",
        definition=Description(
            "The variance of the generalised Poisson was mean + alpha × mean ({source}).", Reference.CONSUL
        ),
    ),
    "truncated_poisson": Model(
        "Zero-truncated Poisson",
        "zero-truncated Poisson",
        "Trunc. Poisson",
        "For counts that cannot be zero, with Poisson's spread.",
        10,
        lambda _: Truncated(Poisson()),
        glmm_tmb("glmmTMB::truncated_poisson"),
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
        glmm_tmb("glmmTMB::truncated_nbinom2"),
        default=False,
        called_by="no_zeros",
        definition=_QUADRATIC,
    ),
}


def models_for(call: Call, menu: Mapping[str, Model] = MODELS) -> list[str]:
    return [key for key, model in menu.items() if model.called_by == call]
