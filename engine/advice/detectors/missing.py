"""Gaps that cost many rows, and the columns that could help to fill them in."""

from collections.abc import Iterator

import numpy as np

from engine.advice.column_profile import profile
from engine.advice.inspection import Inspection
from engine.advice.question import Question, Reply
from engine.arrays import Floats, totals_by
from engine.data.dataset import Column, Kind
from engine.data.identifiers import named_like_id
from engine.modelling.missing.imputation import FEWEST_SEEN, LEAST_SHARE_SEEN
from engine.modelling.missing.imputing import obstacle_to
from engine.modelling.spec import COMPLETE_ROWS, TrialSpec
from engine.report.formats import every, listed, whole_percent

WORTH_ASKING = 0.05
MOST_SUGGESTED, _MOST_LEVELS, _MOST_ROWS = 5, 12, 5000
# A column helps if it goes this closely with an incomplete one, or less closely but with its gaps as well.
_CLOSE, _LOOSE, _BEYOND_CHANCE = 0.3, 0.1, 3


def many_gaps(table: Inspection) -> Iterator[Question]:
    """It never holds the answer, which from the complete rows is the usual one."""
    if (
        not table.takes("missing")
        or table.fit is None
        or (isinstance(table.spec, TrialSpec) and obstacle_to(table.spec))
    ):
        return
    fixed = [table.role(key) for key in ("subject", "time", "weights", "out_of")]
    fixed += [table.role("group")] if table.key("randomised") else []
    incomplete = [column for column in table.used if column not in fixed and column.missing.any()]
    if not incomplete:
        return
    weights = np.nan_to_num(column.values) if (column := table.role("weights")) else np.ones(len(table.dataset))
    least = max(FEWEST_SEEN, LEAST_SHARE_SEEN * weights.sum())
    share = np.average(np.any([column.missing for column in incomplete], axis=0), weights=weights)
    is_imputing, chosen = table.key("missing") == "impute", table.key("auxiliary")
    if not is_imputing and (share <= WORTH_ASKING or any(weights @ ~column.missing < least for column in incomplete)):
        return
    helpers = [column for column in suggested_helpers(table, incomplete) if column.name not in chosen]
    named, changes = every([f'"{c.title}"' for c in helpers]), {"auxiliary": [*chosen, *(c.name for c in helpers)]}
    if not is_imputing:
        lacking = listed([f'"{column.title}"' for column in incomplete], 3)
        evidence = (
            f"{whole_percent(share)} of the rows have a gap, in {lacking}. "
            "Leaving them out loses precision, and can bias the answer. Multiple imputation keeps everyone"
            f"{named and f', with the help of {named}'}."
        )
        replies = (
            Reply("Fill them in (recommended)", {"missing": "impute", **(changes if helpers else {})}),
            Reply("Leave those rows out", topic=COMPLETE_ROWS),
        )
        yield Question("many_gaps", "gaps", "Fill in the missing values?", evidence, replies, holds=False)
    elif helpers:
        replies = (Reply("Use " + ("them" if helpers[1:] else "it"), changes), Reply("No", topic="no more auxiliaries"))
        evidence = "What goes with the missing values makes the filling more exact, and less biased."
        yield Question("auxiliary_suggested", "auxiliary", f"Let {named} help?", evidence, replies, holds=False)


def suggested_helpers(table: Inspection, incomplete: list[Column]) -> list[Column]:
    """The closest first. One must have values for at least half of the rows that it would help."""
    some = slice(None, None, 1 + len(table.dataset) // _MOST_ROWS)
    scores: dict[Column, float] = {}
    targets = [(_ranks(column, some), column.missing[some]) for column in incomplete if _is_usable(column)]
    for column in filter(_is_usable, table.spare):
        table.job.check()
        known, ranks = ~column.missing[some], _ranks(column, some)
        for theirs, gaps in targets:
            if 2 * (known & gaps).sum() >= max(gaps.sum(), 1) and (both := known & ~gaps).sum() >= FEWEST_SEEN:
                closeness = _closeness(column, ranks[both], theirs[both])
                with_gaps = _closeness(column, ranks[known], 1.0 * gaps[known])
                if closeness >= _CLOSE or min(closeness, with_gaps) >= _LOOSE:
                    scores[column] = max(scores.get(column, 0.0), closeness)
    return sorted(scores, key=lambda column: -scores[column])[:MOST_SUGGESTED]


def _is_usable(column: Column) -> bool:
    has_few = column.kind is Kind.CATEGORY and len(profile(column).levels) <= _MOST_LEVELS
    return (has_few or column.kind is Kind.NUMBER) and not column.strays and not named_like_id(column)


def _ranks(column: Column, some: slice) -> Floats:
    _, places, sizes = np.unique(column.values[some], return_inverse=True, return_counts=True)
    return np.asarray((sizes.cumsum() - sizes / 2)[places])


def _closeness(column: Column, own: Floats, theirs: Floats) -> float:
    """The correlation, or for categories the correlation ratio. 0 if chance could give as much."""
    free = 1
    if column.kind is Kind.CATEGORY:
        members = np.unique(own, return_inverse=True)[1]
        own, free = (totals_by(members, theirs) / np.bincount(members))[members], max(members.max(), 1)
    if not (own.std() and theirs.std()):
        return 0.0
    correlation = abs(float(np.corrcoef(own, theirs)[0, 1]))
    return correlation if correlation * len(own) ** 0.5 > _BEYOND_CHANCE - 1 + free**0.5 else 0.0
