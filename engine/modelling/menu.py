"""The models that an analyst can choose. A new family needs its file and a line here."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple

from engine.families.base import Family
from engine.families.beta_binomial import BetaBinomial
from engine.families.binomial import Binomial
from engine.families.conway_maxwell import ConwayMaxwellPoisson
from engine.families.generalised_poisson import GeneralisedPoisson
from engine.families.linear_negative_binomial import LinearNegativeBinomial
from engine.families.links import LINKS, Link
from engine.families.marginalised import Marginalised
from engine.families.negative_binomial import NegativeBinomial
from engine.families.poisson import Poisson
from engine.families.truncated import Truncated
from engine.families.two_part import Hurdle, Inflated
from engine.inference.estimates import Estimate
from engine.report.formats import sentence_case
from engine.report.references import Citations, Reference

Call = Literal["no_zeros", "underdispersion", "ceiling"]


@dataclass(frozen=True)
class Description:
    """Words for the Methods. `{source}` in them cites the source, and the analysis fills any other field."""

    template: str
    source: Reference | None = None

    def written(self, cite: Citations, **fields: str) -> str:
        return self.template.format(source=self.source and cite(self.source), **fields)


@dataclass(frozen=True)
class RCall:
    """The script fills in `{count}`, `{zero}`, `{link}`, `{working}` and `{dispersion}`, which is a further argument.

    A call that cannot take that argument names another for when the `dispersion_varies`.
    """

    template: str
    takes_fractions: bool = False
    has_probit: bool = True
    dispersion_varies: "RCall | None" = None


class Dispersion(NamedTuple):
    """On the scale that is reported."""

    value: float
    low: float
    high: float
    se: float


def glmm_tmb(family: str, has_zero_part: bool = False, counted: str = "y") -> RCall:
    zero = ", ziformula = ~ {zero}" * has_zero_part
    return RCall(
        f"glmmTMB::glmmTMB({counted} ~ {{count}}, d, {family}{zero}{{dispersion}})",
        has_probit=not has_zero_part,
    )


def _glm(family: str) -> RCall:
    return RCall(f"glm(y ~ {{count}}, {family}, d, control = exact)", takes_fractions=True)


def _pscl(function: str, dist: str, tmb_family: str = "") -> RCall:
    return RCall(
        f'pscl::{function}(y ~ {{count}} | {{zero}}, d, dist = "{dist}", link = "{{link}}", reltol = 1e-14)',
        dispersion_varies=glmm_tmb(tmb_family, has_zero_part=True) if tmb_family else None,
    )


def _marginalised(dist: str) -> RCall:
    return RCall(f'marginalised(y ~ {{count}}, ~ {{zero}}, d, "{dist}", "{{link}}"{{dispersion}})')


_QUADRATIC = Description("The negative binomial variance was mean + alpha × mean² ({source}).", Reference.CAMERON)
_INFLATED = Description("being an always-zero in zero-inflated models ({source})", Reference.LAMBERT)
_HURDLE = Description("having no event in hurdle models ({source})", Reference.MULLAHY)
_OVERALL = Description(
    "being an always-zero in marginalised models, whose other coefficients describe the overall mean ({source})",
    Reference.LONG,
)
_BETA = Description(
    "In the beta-binomial the share varied between observations by a beta distribution, with a correlation of "
    "alpha/(1 + alpha) within each ({source}).",
    Reference.WILLIAMS,
)
# The response of a model in R whose counts have a ceiling.
OUT_OF = "cbind(y, most - y)"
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
    listed_as: str = ""  # where its phrase would not do

    @property
    def label(self) -> str:
        return self.listed_as or sentence_case(self.phrase)

    @property
    def has_likelihood(self) -> bool:
        return self.errors == "likelihood"

    @property
    def is_basic(self) -> bool:
        """Whether it is one of Xia's four: Poisson, with or without extra spread and always-zeros."""
        family = self.family(LINKS["logit"])
        base = family.base if type(family) is Inflated else family
        return self.has_likelihood and type(base) in (Poisson, NegativeBinomial)

    def dispersion(self, family: Family, log_alpha: Estimate) -> Dispersion:
        """Alpha, from the logarithm of its distance above the least that the fitted family allows."""
        above, low, high = log_alpha.exponentiated
        least = family.least_alpha
        return Dispersion(least + above, least + low, least + high, above * log_alpha.se)


MODELS = {
    "poisson": Model(
        "Poisson",
        "Poisson",
        "The simplest model. It assumes that the variance equals the mean, which real counts seldom do.",
        0,
        lambda _: Poisson(),
        _glm("poisson"),
    ),
    "poisson_robust": Model(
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
        "negative binomial",
        "NB",
        "Lets individuals differ in their rates, so that counts can vary more than Poisson expects.",
        1,
        lambda _: NegativeBinomial(),
        RCall(
            "MASS::glm.nb(y ~ {count}, d, control = exact)",
            takes_fractions=True,
            dispersion_varies=glmm_tmb("glmmTMB::nbinom2"),
        ),
        definition=_QUADRATIC,
    ),
    "zip": Model(
        "zero-inflated Poisson",
        "ZIP",
        "Some never have the event; the rest have Poisson counts, which may be zero by chance.",
        2,
        lambda link: Inflated(Poisson(), link),
        _pscl("zeroinfl", "poisson"),
        twin="hurdle_poisson",
        zero_part=_INFLATED,
    ),
    "zinb": Model(
        "zero-inflated negative binomial",
        "ZINB",
        "Some never have the event; the rest have widely spread counts, which may be zero by chance.",
        3,
        lambda link: Inflated(NegativeBinomial(), link),
        _pscl("zeroinfl", "negbin", "glmmTMB::nbinom2"),
        twin="hurdle_nb",
        definition=_QUADRATIC,
        zero_part=_INFLATED,
    ),
    "hurdle_poisson": Model(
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
        "hurdle negative binomial",
        "Hurdle NB",
        "Two questions in turn: any events at all, and if so how many, allowing a wide spread.",
        5,
        lambda link: Hurdle(Truncated(NegativeBinomial()), link),
        _pscl("hurdle", "negbin", "glmmTMB::truncated_nbinom2"),
        twin="zinb",
        definition=_QUADRATIC,
        zero_part=_HURDLE,
    ),
    "nb1": Model(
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
    "com_poisson": Model(
        "Conway-Maxwell-Poisson",
        "COM-Poisson",
        "For counts that vary less than Poisson expects, or more. The variance is roughly mean + alpha × mean. It too "
        "joins the usual models when the counts clearly vary less.",
        11,
        lambda _: ConwayMaxwellPoisson(),
        glmm_tmb("glmmTMB::compois"),
        default=False,
        called_by="underdispersion",
        definition=Description(
            "The Conway-Maxwell-Poisson was parametrised by its mean, with alpha = 1/ν − 1 ({source}).", Reference.HUANG
        ),
    ),
    "marginal_zip": Model(
        "marginalised zero-inflated Poisson",
        "Marginal ZIP",
        "A zero-inflated Poisson whose ratios are of overall means, zeros included.",
        6,
        lambda link: Marginalised(Poisson(), link),
        _marginalised("poisson"),
        default=False,
        zero_part=_OVERALL,
    ),
    "marginal_zinb": Model(
        "marginalised zero-inflated negative binomial",
        "Marginal ZINB",
        "A zero-inflated negative binomial whose ratios are of overall means, zeros included.",
        7,
        lambda link: Marginalised(NegativeBinomial(), link),
        _marginalised("negbin"),
        default=False,
        definition=_QUADRATIC,
        zero_part=_OVERALL,
    ),
    # Weighted as Poisson's moments suggest, its two estimating equations are the ZIP's score equations.
    "distribution_free_zip": Model(
        "distribution-free ZIP",
        "Free ZIP",
        "The two parts of a zero-inflated Poisson, with errors that hold however the counts above zero vary. It rests "
        "on one thing: among those who could have the event, zeros are as common as Poisson expects. If they are "
        "commoner, it finds too many always-zeros.",
        2,
        lambda link: Inflated(Poisson(), link),
        _pscl("zeroinfl", "poisson"),
        errors="sandwich",
        default=False,
        zero_part=_INFLATED,
        estimation=Description(
            "The distribution-free ZIP assumed only that the probability of a zero was ω + (1 − ω)exp(−μ) and the mean "
            "(1 − ω)μ, solved the two estimating equations for these, and had sandwich standard errors."
        ),
    ),
    "binomial": Model(
        "binomial",
        "Binomial",
        "For counts out of a maximum. It assumes that those with the same predictors have the same chance each time.",
        8,
        lambda _: Binomial(),
        RCall(f"glm({OUT_OF} ~ {{count}}, binomial, d, control = exact)"),
        default=False,
        called_by="ceiling",
        definition=Description("Models for counts out of a maximum were linear in the logit of the share."),
    ),
    "beta_binomial": Model(
        "beta-binomial",
        "Beta-binomial",
        "For counts out of a maximum. Individuals differ in their chances, so counts can pile up at both ends.",
        9,
        lambda _: BetaBinomial(),
        glmm_tmb("glmmTMB::betabinomial", counted=OUT_OF),
        default=False,
        called_by="ceiling",
        definition=_BETA,
    ),
    "zi_beta_binomial": Model(
        "zero-inflated beta-binomial",
        "ZI beta-binomial",
        "Some never have the event; the rest have beta-binomial counts, which may be zero by chance.",
        10,
        lambda link: Inflated(BetaBinomial(), link),
        glmm_tmb("glmmTMB::betabinomial", has_zero_part=True, counted=OUT_OF),
        default=False,
        called_by="ceiling",
        definition=_BETA,
        zero_part=_INFLATED,
    ),
    "truncated_poisson": Model(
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


def key_of(family: Family) -> str:
    """Of the first model that has it."""
    return next(key for key, model in MODELS.items() if family in map(model.family, LINKS.values()))
