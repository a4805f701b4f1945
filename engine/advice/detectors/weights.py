"""Three things that are all called a weight: how many people had this count, a population, and a survey's weight."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import reduce

import numpy as np

from engine.advice import names
from engine.advice.column_profile import profile
from engine.advice.detectors.denominators import is_proportional
from engine.advice.inspection import Inspection
from engine.advice.likeness import Partition
from engine.advice.question import Question, Reply
from engine.advice.quick_fit import MATTERING_WIDTH, QuickFit
from engine.data.dataset import Column, Kind
from engine.modelling.spec import Survey
from engine.report.formats import counted

_MOST_TALLY_COLUMNS, _MOST_TALLY_ROWS = 8, 20_000


def as_survey(table: Inspection, column: Column, label: str = "It is a survey's sampling weight") -> Reply:
    """A column that tied rows together becomes the survey's cluster."""
    survey = Survey(weights=column.name, clusters=table.key("subject") if table.spec.kind == "counts" else None)
    untied = {key: None for key in ("weights", "subject") if table.key(key)}
    return Reply(label, {"row": "respondent", **untied, **survey.changed()})


def doubtful_frequencies(table: Inspection) -> Iterator[Question]:
    column = table.role("weights")
    if column is None or table.fit is None:
        return
    weights, whole = table.values(column), profile(column).whole
    if _is_denominator(table, table.fit, column):
        evidence = "The count grows in proportion to it, as cases do with a population."
    elif weights.mean() < MATTERING_WIDTH**2 or not whole:
        # The analysis itself refuses fractions.
        return
    elif names.SURVEY_WEIGHT.names(column):
        evidence = "Its name is that of a survey's weight."
    elif len(weights) >= 30 and (weights == 1).mean() < 0.25 and not _is_tally_shaped(table, column):
        evidence = "The rows look like single people, where a tally would have one row for each kind."
    else:
        return
    population = Reply("It is the population at risk", {"row": "total", "exposure": column.name, "weights": None})
    yield Question(
        "weights_in_doubt",
        "row",
        f'What is "{column.title}"?',
        f"{evidence} As it stands, {counted(len(weights), 'row')} would be taken for {weights.sum():,.0f} people, each "
        "of whom had the whole value in their row.",
        (
            *[population] * table.takes("exposure"),
            as_survey(table, column),
            Reply("So many people each had this value", topic=f"{column.name} as frequencies"),
        ),
    )


def _is_denominator(table: Inspection, fit: QuickFit, column: Column) -> bool:
    if table.binary or table.key("exposure"):
        return False
    slope, error = replace(fit, weights=np.ones(len(table.rows))).fitted_slope(np.log(fit.weights))
    # In a tally, the larger counts are the rarer ones.
    rising = slope > max(2 * error, 0.4) and (names.DENOMINATOR.names(column) or slope > 5 * error)
    return rising or is_proportional(slope, error)


def _is_tally_shaped(table: Inspection, weights: Column) -> bool:
    """No two rows are of one kind, and a fair share of the possible kinds occur."""
    rows = len(table.rows)
    others = [column for column in (*table.used, *table.spare) if column is not weights][: 4 * _MOST_TALLY_COLUMNS]
    kinds = [table.partition(column) for column in others if column in table.used or profile(column).levels]
    kinds = [sets for sets in kinds if len(sets) < rows] or kinds
    return len(reduce(Partition.crossed, kinds)) == rows and rows >= 0.05 * _possible(kinds)


def _possible(partitions: Sequence[Partition]) -> float:
    """How many combinations there could be. A column that follows from the others adds none."""
    sizes, so_far = [len(partitions[0])], partitions[0]
    for sets in partitions[1:]:
        if len(sets.crossed(so_far)) > len(so_far) or len(so_far) == len(so_far.codes):
            sizes.append(len(sets))
        so_far = so_far.crossed(sets)
    return math.prod(sizes)


def tally_column(columns: Sequence[Column], count: Column) -> Column | None:
    """The column of frequencies, if `count` runs 0, 1, 2 ... just once for each combination of the other columns."""
    facts, rows = profile(count), len(count.values)
    if len(columns) > _MOST_TALLY_COLUMNS or not 5 <= rows <= _MOST_TALLY_ROWS or not _is_count(count):
        return None
    if facts.lowest > 1 or not len(facts.levels) >= 4 or len(facts.levels) < 0.4 * facts.highest:
        return None
    counts = Partition.by(count.values)
    if counts.sizes[0] < counts.sizes.max() or (facts.lowest == 1 and counts.sizes.min() == counts.sizes.max()):
        return None
    for column in columns:
        if column is count or not _is_count(column) or profile(column).highest < 10:
            continue
        others = [Partition.by(other.values) for other in columns if other not in (column, count)]
        others = [sets for sets in others if len(sets) <= rows / 4]
        distinct = len(reduce(Partition.crossed, others, counts)) == rows
        means = np.bincount(counts.codes, column.values) / counts.sizes
        if distinct and rows >= 0.4 * _possible([counts, *others]) and means[-1] < 0.2 * means.max():
            return column
    return None


def _is_count(column: Column) -> bool:
    facts = profile(column)
    return column.kind is Kind.NUMBER and facts.whole and facts.lowest >= 0 and facts.present == len(column.values)


def unused_tally(table: Inspection) -> Iterator[Question]:
    count = table.role("count") or table.outcome
    if table.key("weights") or not table.takes("weights"):
        return
    column = tally_column(table.dataset.columns, count)
    if column is not None and column in table.spare and not column.is_weight:
        yield Question(
            "looks_like_tally",
            "row",
            f'Does "{column.title}" say how many people each row stands for?',
            f'Each value of "{count.title}" is listed once for each kind of row, as in a tally.',
            (
                Reply("Yes, it is a tally", {"row": "tally", "weights": column.name}),
                Reply("No, each row is one", topic=f"{column.name} as a tally"),
            ),
        )
    elif table.spec.row == "tally":
        yield Question(
            "frequencies_needed",
            "row",
            "Which column says how many people each row stands for?",
            "You said that the table is a tally. Choose the column under The table.",
            (Reply("Each row is one person", {"row": "person"}),),
        )


def is_survey_weight(column: Column) -> bool:
    facts = profile(column)
    varies = column.kind is Kind.NUMBER and 0 <= facts.lowest < facts.highest < math.inf
    return varies and names.SURVEY_WEIGHT.names(column)


def unused_survey_weight(table: Inspection) -> Iterator[Question]:
    column = next(filter(is_survey_weight, table.spare), None)
    if column is None or column.is_weight or table.fit is None or table.role("weights"):
        return
    weights = np.nan_to_num(table.values(column))
    if not weights.any():
        return
    weights = weights / weights.mean()
    # Unequal weights widen an interval by Kish's factor.
    matters = np.sqrt((weights**2).mean()) >= MATTERING_WIDTH
    unweighted = Reply(
        "No, or leave it out",
        topic=f"{column.name} as a survey weight",
        methods=f"The analysis was not weighted by {column.title}.",
    )
    yield Question(
        "looks_like_survey",
        "row",
        f'Is "{column.title}" a survey\'s sampling weight?',
        "Its name says so. Without it, the results describe those who were asked, and not the population.",
        (as_survey(table, column, "Yes, it is"), unweighted),
        bool(matters or table.fit.differs_from(replace(table.fit, weights=weights))),
    )
