"""From the predictors that a spec names to the terms of a design."""

import itertools
import math
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress

import numpy as np

from engine.arrays import Integers
from engine.data.dataset import Dataset, Kind, number_text
from engine.data.time_units import years_of
from engine.fitting.design import Design
from engine.fitting.variables import Categorical, Dated, Numeric, Term, Variable, term_title
from engine.messages import ChangeSpec, Notice, UserError
from engine.modelling.limits import LARGEST_PREDICTOR, MOST_COEFFICIENTS, MOST_DESIGN_CELLS, MOST_LEVELS, MOST_STRATA
from engine.modelling.rows import refuse_values
from engine.modelling.spec import split_term
from engine.report.formats import counted, listed

MOST_IN_INTERACTION = 5
# A zero part does not inherit a predictor with more categories than this, unless each has so many zeros on average.
MANY_CATEGORIES, AMPLE_ZEROS = 30, 10
Names = tuple[str, ...]


def term_key(term: Term) -> str:
    """As an analysis file spells it."""
    return ":".join(variable.name for variable in term)


def expand_terms(dataset: Dataset, terms: Iterable[str]) -> tuple[list[Names], list[Notice]]:
    """The columns of each term, main effects first.

    An interaction brings the terms that it contains; without them its meaning would depend on reference levels.
    """
    asked = [tuple(dict.fromkeys(split_term(term, dataset))) for term in terms]
    found: dict[frozenset[str], Names] = {}
    for names in asked:
        if len(names) > MOST_IN_INTERACTION:
            raise UserError("too_many_terms", f"An interaction can join at most {MOST_IN_INTERACTION} columns.")
        found.setdefault(frozenset(names), names)
    added = []
    for names in asked:
        for size in range(1, len(names)):
            for inner in itertools.combinations(names, size):
                if frozenset(inner) not in found:
                    found[frozenset(inner)] = inner
                    added.append('"' + " × ".join(dataset[name].title for name in inner) + '"')
    notices = [Notice("main_effects_added", f"The model also has {listed(added)}, which an interaction needs.")]
    return sorted(found.values(), key=len), notices if added else []


def check_reference(dataset: Dataset, reference: Mapping[str, str]) -> None:
    for name in reference:
        if name not in dataset:
            raise UserError(
                "unknown_column",
                f'A reference level is set for "{name}", but the data have no such column. Correct or remove it.',
                ChangeSpec("Remove it", {"reference": {k: v for k, v in reference.items() if k != name}}),
            )


def variable_of(dataset: Dataset, name: str, rows: Integers, reference: Mapping[str, str]) -> Variable:
    if name in reference or dataset.usable(name).kind is Kind.CATEGORY:
        return categorical_of(dataset, name, rows, reference)
    if dataset[name].kind is Kind.DATE:
        dated = Dated(name, dataset[name].title, years_of(dataset[name].values[rows]))
        return categorical_of(dataset, name, rows, reference) if dated.is_categorical else dated
    values = dataset.numbers(name)
    refuse_values(dataset, name, np.abs(values) > LARGEST_PREDICTOR, "value_too_large", "that is too large to be real")
    return Numeric(name, dataset[name].title, values[rows])


def categorical_of(
    dataset: Dataset, name: str, rows: Integers, reference: Mapping[str, str], most: int = MOST_LEVELS
) -> Categorical:
    """The column as categories: the reference level first, and only the levels that these rows have."""
    column = dataset.usable(name).take(rows)
    distinct = len(np.unique(column.values))
    if distinct > most:
        raise UserError(
            "too_many_levels",
            f'"{column.title}" has {distinct:,} different values, and at most {most} can be compared as categories. '
            "Merge some, or leave it out. If it identifies people or clinics, give it as the column that ties rows "
            "together.",
        )
    column = column.as_category()
    order = np.flatnonzero(np.bincount(column.values)).tolist()
    levels = [column.levels[code] for code in order]
    if name in reference:
        first = position_of(reference[name], levels)
        if first is None:
            raise UserError(
                "unknown_level",
                f'None of the rows used has "{reference[name]}" in "{column.title}". Choose another reference level: '
                f"it has {listed(levels)}.",
                ChangeSpec(f"Use {levels[0]}", {"reference": {**reference, name: levels[0]}}),
            )
        order.insert(0, order.pop(first))
    positions = np.zeros(len(column.levels), np.int32)
    positions[order] = np.arange(len(order))
    return Categorical(name, column.title, positions[column.values], tuple(column.levels[code] for code in order))


def bands_as_strata(
    dataset: Dataset, variables: dict[str, Variable], names: Iterable[str], group: Categorical, rows: Integers
) -> list[Notice]:
    """In a table of totals, numbers such as 40, 50 and 60 that the groups share name its bands. Replaces those."""
    notices = []
    for name in (name for name in names if not variables[name].is_categorical):
        values, codes = np.unique(variables[name].values, return_inverse=True)
        cells = np.unique(codes * len(group.levels) + group.values)
        if len(values) <= MOST_STRATA and np.bincount(cells // len(group.levels)).min() > 1:
            variables[name] = categorical_of(dataset, name, rows, {})
            text = f'Each value of "{dataset[name].title}" is taken as a stratum, with a rate of its own.'
            notices.append(Notice("numbers_as_strata", text))
    return notices


def position_of(level: str, levels: Sequence[str]) -> int | None:
    spellings = [level]
    with suppress(ValueError):
        spellings.append(number_text(float(level)))
    for spelling in spellings:
        if spelling in levels:
            return levels.index(spelling)
    alike = [position for position, other in enumerate(levels) if other.casefold() == level.strip().casefold()]
    return alike[0] if len(alike) == 1 else None


def check_size(terms: Sequence[Term], rows: int) -> None:
    width = 1 + sum(math.prod(len(variable.names) for variable in term) for term in terms)
    most = min(MOST_COEFFICIENTS, MOST_DESIGN_CELLS // rows)
    if width > most:
        raise UserError(
            "too_many_terms",
            f"These predictors need {width:,} coefficients, and with {counted(rows, 'row')} the limit is {most}. "
            "Remove some predictors or interactions, or merge some categories.",
        )


def alias_notices(design: Design) -> list[Notice]:
    """One for each term that lost columns."""
    notices = [
        Notice(
            "constant_predictor",
            f'"{term_title(term)}" is the same in every row used, so it was left out.',
            "caution",
            limitation=f"As {term_title(term)} did not vary, it was dropped from the model.",
        )
        for term in design.terms
        if len(term) == 1 and not term[0].names
    ]
    for term, found in itertools.groupby(design.aliases, lambda alias: design.term_of[alias.column]):
        aliases = list(found)
        whole = len(aliases) == design.term_of.count(term)
        lost = listed([f'"{term_title(term)}"'] if whole else [f'"{design.names[a.column].title}"' for a in aliases])
        sources = dict.fromkeys(design.term_of[source] for alias in aliases for source in alias.sources)
        others = [f'"{term_title(source)}"' for source in sources if source != term]
        they = "it was" if whole or len(aliases) == 1 else "they were"
        if len(term) > 1 and all(set(source) <= set(term) for source in sources):
            code, text = "empty_cell", f"Some combinations never occur, so {lost} cannot be estimated; {they} left out."
        elif others:
            code, text = "aliased", f"{lost} can be worked out from {listed(others)}, so {they} left out."
        else:
            code, text = "constant_predictor", f"{lost} is the same in every row used, so {they} left out."
        overlap = listed([term_title(source) for source in sources if source != term])
        why = f"could not be separated from {overlap}" if code == "aliased" else "the data could not identify"
        limitation = f"The model omitted {'' if whole else 'part of '}{term_title(term)}, which {why}."
        notices.append(Notice(code, text, "caution", limitation=limitation))
    return notices


def too_fine_for_zeros(variables: Iterable[Variable], zeros: float) -> list[Categorical]:
    """A coefficient for each of many small sites would fence off their zeros, and cost every model with a zero part
    its chance in the comparison. `zeros` counts the zeros, or the other rows if those are fewer.
    """
    return [
        variable
        for variable in variables
        if isinstance(variable, Categorical) and len(variable.levels) > max(MANY_CATEGORIES, zeros / AMPLE_ZEROS)
    ]
