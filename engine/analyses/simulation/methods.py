"""The tests that can be simulated: those of the two-group analysis, those of a regression, and three more."""

from dataclasses import replace

from engine.analyses.two_groups.methods import HORTONS, METHODS, Method

HEADLINE = Method("Headline test", "the headline test", "Headline", "Means", 11, "headline")
PICKED = Method("Pick by AIC, then test", "picking by AIC", "By AIC", "Means", 10, "pick_by_aic")
_ZIP_SANDWICH = replace(
    METHODS["zip"],
    label="ZIP, sandwich errors",
    phrase="ZIP (sandwich errors)",
    short="ZIP robust",
    style=9,
    is_robust=True,
)
TWO_GROUP_METHODS = {
    "headline": HEADLINE,
    **{key: METHODS[key] for key in HORTONS[:4]},
    "zip_sandwich": _ZIP_SANDWICH,
    **METHODS,
    "aic": PICKED,
}
USUAL_METHODS = tuple(key for key in TWO_GROUP_METHODS if key in HORTONS or key not in METHODS)
SHUFFLING_METHODS = ("permutation", "permutation_studentised")
