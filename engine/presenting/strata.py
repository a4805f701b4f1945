"""Sites and strata, which are adjusted for but are of no interest one by one."""

from collections.abc import Collection, Iterable

from engine.advice.names import PLACE, STRATUM
from engine.fitting.variables import Categorical, Term, Variable
from engine.inference.coefficients import Coefficient
from engine.modelling.regression import Regression
from engine.report.formats import every

# Beside a group, any category with more levels than this is taken for a stratum.
MOST_LEVELS_PRINTED = 10
# Without a group, a few regions may well be what the study is about.
FEW_PLACES = 6


def strata_of(regression: Regression) -> list[Categorical]:
    variables = regression.sample.count_design.variables

    def is_stratum(variable: Categorical) -> bool:
        is_named = any(words.is_in(text) for words in (PLACE, STRATUM) for text in (variable.name, variable.title))
        if regression.group:
            return len(variable.levels) > (2 if is_named else MOST_LEVELS_PRINTED)
        return is_named and len(variable.levels) > FEW_PLACES and len(variables) > 1

    others = (variable for variable in variables if variable not in (regression.group, regression.time))
    return [variable for variable in others if isinstance(variable, Categorical) and is_stratum(variable)]


def is_of_strata(term: Term | None, strata: Collection[Variable]) -> bool:
    """An interaction was asked for, so it is printed."""
    return bool(term and len(term) == 1 and term[0] in strata)


def lacks_only_sites(regression: Regression, coefficients: Iterable[Coefficient]) -> bool:
    """Among many sites, one without events is usual. It has no estimate, and changes none that is printed."""
    many = [stratum for stratum in strata_of(regression) if len(stratum.levels) > MOST_LEVELS_PRINTED]
    lost = [found.term for found in coefficients if found.term and found.estimate is None and not found.aliased]
    return bool(lost) and all(is_of_strata(term, many) for term in lost)


def strata_note(strata: Collection[Categorical]) -> str:
    named = every([f"{variable.title} ({len(variable.levels)} levels)" for variable in strata])
    return named and f"Also adjusted for {named}, whose coefficients are not shown."
