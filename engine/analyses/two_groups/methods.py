"""The ways of testing whether two groups differ. Every p-value is two-sided."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Method:
    """`phrase` names it inside a sentence, `tests` says what it compares, and `style` is its place in the palette.

    `model` is a key of MODELS, tested by Wald's z. With a `shared` zero part (an intercept alone) the test is of the
    group's coefficient; with one `by_group` it is of the log ratio of overall means. The field `by_group` names
    the method that frees a shared zero part.
    """

    label: str
    phrase: str
    short: str
    tests: str
    style: int
    term: str
    model: str | None = None
    zero_part: Literal["shared", "by_group"] = "shared"
    by_group: str = ""


# Horton's eight, in his order, and then the others.
METHODS = {
    "poisson": Method("Poisson", "Poisson", "Poisson", "Means", 0, "poisson", "poisson"),
    "poisson_robust": Method(
        "Robust Poisson", "robust Poisson", "Robust", "Means", 6, "robust_errors", "poisson_robust"
    ),
    "nb": Method("Negative binomial", "negative binomial", "NB", "Means", 1, "negative_binomial", "nb"),
    "zip": Method(
        "ZIP, shared inflation",
        "ZIP (shared inflation)",
        "ZIP",
        "At-risk means",
        2,
        "shared_inflation",
        "zip",
        by_group="zip_by_group",
    ),
    "zinb": Method(
        "ZINB, shared inflation",
        "ZINB (shared inflation)",
        "ZINB",
        "At-risk means",
        3,
        "shared_inflation",
        "zinb",
        by_group="zinb_by_group",
    ),
    "welch": Method("Welch's t", "Welch's t", "Welch", "Means", 4, "welch"),
    "wilcoxon": Method("Wilcoxon", "Wilcoxon", "Wilcoxon", "Ranks", 5, "wilcoxon"),
    "permutation": Method("Permutation", "permutation", "Permutation", "Any difference", 7, "permutation"),
    "linear": Method("Linear model", "linear model", "Linear", "Means", 8, "linear_model"),
    "zip_by_group": Method(
        "ZIP, inflation by group",
        "ZIP (inflation by group)",
        "ZIP by group",
        "Means",
        9,
        "zero_inflated",
        "zip",
        "by_group",
    ),
    "zinb_by_group": Method(
        "ZINB, inflation by group",
        "ZINB (inflation by group)",
        "ZINB by group",
        "Means",
        10,
        "zero_inflated",
        "zinb",
        "by_group",
    ),
    "permutation_studentised": Method(
        "Studentised permutation", "studentised permutation", "Studentised", "Means", 11, "studentised"
    ),
}
HORTONS = tuple(METHODS)[:8]
