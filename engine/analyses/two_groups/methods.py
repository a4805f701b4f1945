"""The ways of testing whether two groups differ. Every p-value is two-sided."""

from dataclasses import dataclass
from typing import Literal

ZeroPart = Literal["shared", "by_group"]


@dataclass(frozen=True)
class Method:
    """`phrase` names it inside a sentence, `tests` says what it compares, and `style` is its place in the palette.

    `model` is a key of MODELS, tested by Wald's z. With a `shared` zero part (an intercept alone) the test is of the
    group's coefficient; with one `by_group` it is of the log ratio of overall means. One that `is_robust` has
    sandwich errors.
    """

    label: str
    phrase: str
    short: str
    tests: str
    style: int
    term: str
    model: str | None = None
    zero_part: ZeroPart = "shared"
    is_robust: bool = False


def _inflated(model: str, style: int, zero_part: ZeroPart) -> Method:
    name, is_shared = model.upper(), zero_part == "shared"
    inflation, short = ("shared inflation", name) if is_shared else ("inflation by group", f"{name} by group")
    tests, term = ("At-risk means", "shared_inflation") if is_shared else ("Means", "zero_inflated")
    return Method(f"{name}, {inflation}", f"{name} ({inflation})", short, tests, style, term, model, zero_part)


# Horton's eight, in his order, and then the others. A key that ends in "_by_group" frees another's shared zero part.
METHODS = {
    "poisson": Method("Poisson", "Poisson", "Poisson", "Means", 0, "poisson", "poisson"),
    "poisson_robust": Method(
        "Robust Poisson", "robust Poisson", "Robust", "Means", 6, "robust_errors", "poisson_robust", is_robust=True
    ),
    "nb": Method("Negative binomial", "negative binomial", "NB", "Means", 1, "negative_binomial", "nb"),
    "zip": _inflated("zip", 2, "shared"),
    "zinb": _inflated("zinb", 3, "shared"),
    "welch": Method("Welch's t", "Welch's t", "Welch", "Means", 4, "welch"),
    "wilcoxon": Method("Wilcoxon", "Wilcoxon", "Wilcoxon", "Ranks", 5, "wilcoxon"),
    "permutation": Method("Permutation", "permutation", "Permutation", "Any difference", 7, "permutation"),
    "linear": Method("Linear model", "linear model", "Linear", "Means", 8, "linear_model"),
    "zip_by_group": _inflated("zip", 9, "by_group"),
    "zinb_by_group": _inflated("zinb", 10, "by_group"),
    "permutation_studentised": Method(
        "Studentised permutation", "studentised permutation", "Studentised", "Means", 11, "studentised"
    ),
}
HORTONS = tuple(METHODS)[:8]
