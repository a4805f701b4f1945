"""What to call the rows of a regression, and what ties them together."""

import re

from engine.modelling.regression import Regression
from engine.presenting.ties import plural_of, several_in_print
from engine.report.formats import counted
from engine.report.precision import precision
from engine.report.unit_words import members, units

_SAYS_COUNT = re.compile(r"\b(count|number|total)\b", re.IGNORECASE)


def row_word(regression: Regression) -> str:
    """In the plural."""
    if regression.sample.survey:
        return units("respondents")
    return units("observations") if regression.sample.clusters is None else members()


def own_row_word(regression: Regression) -> str:
    """The analyst's word, if it is for the rows and not for what they add up or belong to."""
    sample = regression.sample
    if sample.sampling.are_totals:
        return ""
    return units("") if sample.survey or sample.clusters is None else precision().member


def cluster_word(regression: Regression, otherwise: str = "") -> str:
    """In the plural. With several levels, the clusters are those that were given the treatment."""
    sample = regression.sample
    if sample.random and len(sample.random.groupings) > 1 and (level := sample.cluster_level):
        return several_in_print(level)
    if regression.time or len(regression.selection.at_baseline):
        return units(otherwise or "subjects")
    return units((sample.cluster_level and plural_of(sample.cluster_level)) or otherwise or "clusters")


def count_phrase(regression: Regression) -> str:
    """Follows "the" or "the mean": "number of visits", or "seizure count". Empty if the title suits neither."""
    title = regression.outcome
    if _SAYS_COUNT.search(title):
        return regression.counted
    return f"number of {regression.counted}" if title.endswith("s") and " " not in title else ""


def size_phrase(regression: Regression) -> str:
    """Such as "n = 200". The rows of a table of totals say nothing of its size, so it gives its events."""
    sample = regression.sample
    if sample.sampling.are_totals:
        return counted(float(sample.weights @ sample.outcome), "event")
    return f"n = {regression.selection.n:,}"


def among_complete(regression: Regression) -> str:
    """Descriptions are of the complete rows, even where the answer is imputed."""
    return ", among those with complete data" * bool(regression.imputed)
