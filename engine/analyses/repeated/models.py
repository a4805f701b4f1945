"""The models of a `repeated` analysis. Each mixed one keeps the colour of its counterpart in `counts`."""

from dataclasses import replace

from engine.families.base import Family
from engine.families.links import Link
from engine.families.mixed import with_random_intercept
from engine.modelling.menu import MODELS, OUT_OF, Description, Model, RCall, glmm_tmb
from engine.report.references import Reference

GEE, CORRECTED_GEE = "gee_poisson", "gee_corrected"
# Below this many subjects the plain sandwich is noticeably too small.
FEW_FOR_GEE = 40
_QUADRATURE = Description(
    'Mixed models had a normal random intercept in the count part for each "{subject}", and were fitted by maximum '
    "likelihood with adaptive Gauss–Hermite quadrature ({source}). Their coefficients are subject-specific, with "
    "standard errors from the observed information.",
    Reference.PINHEIRO,
)


# Takes the place of the other where there are several random terms.
LAPLACE = Description(
    "Mixed models had, in the count part, {random}, and were fitted by maximum likelihood with Laplace's approximation "
    "({source}). Their coefficients are conditional on those effects.",
    Reference.PINHEIRO,
)


def _mixed(key: str, r_family: str, guidance: str) -> Model:
    plain = MODELS[key]

    def family(link: Link) -> Family:
        return with_random_intercept(plain.family(link))

    return replace(
        plain,
        phrase=f"mixed {plain.phrase}",
        short=f"Mixed {plain.short}",
        guidance=guidance,
        family=family,
        r_call=glmm_tmb(r_family, plain.zero_part is not None, OUT_OF if plain.called_by == "ceiling" else "y"),
        estimation=_QUADRATURE,
        default=plain.is_basic,
        twin=plain.twin and f"mixed_{plain.twin}",
    )


_GEE = replace(
    MODELS["poisson_robust"],
    phrase="Poisson GEE",
    short="GEE",
    guidance="Compares whole populations, with errors that hold however the counts vary and are correlated.",
    r_call=RCall("geepack::geeglm(y ~ {count}, poisson, d, id = cluster, {working}, control = settled)", True),
    estimation=Description(
        "The generalised estimating equations (GEE; {source}) had {working} working correlation and sandwich standard "
        "errors.",
        Reference.LIANG,
    ),
)
REPEATED_MODELS = {
    "mixed_poisson": _mixed(
        "poisson", "poisson", "Each subject has its own rate, around which its counts vary as Poisson's."
    ),
    "mixed_nb": _mixed("nb", "glmmTMB::nbinom2", "Each subject has its own rate, around which its counts vary widely."),
    "mixed_zip": _mixed("zip", "poisson", "As mixed Poisson, but on some occasions the event cannot happen."),
    "mixed_zinb": _mixed(
        "zinb", "glmmTMB::nbinom2", "As mixed negative binomial, but on some occasions the event cannot happen."
    ),
    "mixed_hurdle_poisson": _mixed(
        "hurdle_poisson",
        "glmmTMB::truncated_poisson",
        "Any events at all; and if so how many, each subject at its own rate.",
    ),
    "mixed_hurdle_nb": _mixed(
        "hurdle_nb", "glmmTMB::truncated_nbinom2", "As mixed hurdle Poisson, allowing a wide spread."
    ),
    "mixed_nb1": _mixed(
        "nb1", "glmmTMB::nbinom1", "As mixed negative binomial, with a variance that is a fixed multiple of the mean."
    ),
    "mixed_binomial": _mixed(
        "binomial", "binomial", "For counts out of a maximum. Each subject has its own chance, the same each time."
    ),
    "mixed_beta_binomial": _mixed(
        "beta_binomial", "glmmTMB::betabinomial", "As mixed binomial, but the chance also varies between occasions."
    ),
    "mixed_zi_beta_binomial": _mixed(
        "zi_beta_binomial",
        "glmmTMB::betabinomial",
        "As mixed beta-binomial, but on some occasions the event cannot happen.",
    ),
    "mixed_truncated_poisson": _mixed(
        "truncated_poisson", "glmmTMB::truncated_poisson", "As mixed Poisson, for counts that cannot be zero."
    ),
    "mixed_truncated_nb": _mixed(
        "truncated_nb", "glmmTMB::truncated_nbinom2", "As mixed negative binomial, for counts that cannot be zero."
    ),
    "distribution_free_zip": replace(
        MODELS["distribution_free_zip"],
        guidance=f"{MODELS['distribution_free_zip'].guidance} A subject's rows may be correlated in any way.",
    ),
    # Last, because statsmodels is slow to import.
    GEE: _GEE,
    CORRECTED_GEE: replace(
        _GEE,
        listed_as="Poisson GEE, corrected",
        phrase="corrected GEE",
        short="GEE, corrected",
        guidance=f"The GEE with errors widened for few subjects. It is added by itself below {FEW_FOR_GEE}.",
        default=False,
        r_call=None,
        estimation=Description("The corrected GEE widened those errors for few subjects ({source}).", Reference.MANCL),
    ),
}
