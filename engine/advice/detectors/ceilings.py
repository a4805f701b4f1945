"""Counts that cannot pass a maximum, such as days out of 30, or the dead of a litter."""

from collections.abc import Iterator

import numpy as np

from engine.advice.column_profile import profile
from engine.advice.inspection import Inspection
from engine.advice.question import Question, Reply
from engine.arrays import Floats, all_whole
from engine.data.dataset import Kind
from engine.modelling.spec import TrialSpec
from engine.report.formats import counted

# A count of days piles up at the length of a week, a month or a quarter, and is exact all the same.
NATURAL_LIMITS = (7, 14, 28, 30, 31, 90)
_PILE_SHARE, _FEWEST_IN_PILE, _LOWEST_CEILING = 0.03, 4, 5
_WHY = "If so, Countwise uses models that keep below it."


def may_have_ceiling(table: Inspection) -> bool:
    """Of the kinds that take a maximum, the simulation alone cannot use it."""
    return (
        isinstance(table.spec, TrialSpec) and table.key("out_of") is None and not table.binary and table.fit is not None
    )


def could_bound(most: Floats, counts: Floats) -> bool:
    known = ~np.isnan(most)
    return bool(known.any() and all_whole(most[known]) and (counts <= most)[known].all() and (counts < most).any())


def out_of_reply(label: str, most: int | str) -> Reply:
    return Reply(label, {"out_of": most, "exposure": None, "models": None})


def piled_at_ceiling(table: Inspection) -> Iterator[Question]:
    """It never holds the answer, since a ratio of means is much the same with a ceiling or without."""
    if table.fit is None or not may_have_ceiling(table):
        return
    counts, weights, exposure = table.fit.outcome, table.fit.weights, table.role("exposure")
    least = max(_PILE_SHARE * weights.sum(), _FEWEST_IN_PILE)
    for column in [exposure] if exposure else table.spare:
        if column.kind is Kind.NUMBER and could_bound(most := table.values(column), counts):
            # A total of this count and another is 0 or 1 just where this one is, and is no maximum.
            full = weights @ ((counts == most) & (most >= 3))
            if full >= max(least, weights @ ((counts == most - 1) & (most >= 3)) / 2):
                evidence = f"The count never passes it, and reaches it in {counted(full, 'row')}."
                yield _question(table, f'"{column.title}"', column.name, evidence)
                return
    top = profile(table.outcome).highest
    full = weights @ (counts == top)
    if top not in NATURAL_LIMITS:
        # An ordinary tail falls away, so any other number needs a heavier pile, and is no top code.
        is_capped = f"{table.outcome.name} is capped" in table.spec.dismissed
        least = np.inf if top < _LOWEST_CEILING or is_capped else 2.5 * least
    if not exposure and profile(table.outcome).whole and full >= max(least, weights @ (counts == top - 1)):
        evidence = f"The counts pile up there, with {counted(full, 'row')} at {top:g} and none above."
        yield _question(table, f"{top:g}", int(top), evidence)


def _question(table: Inspection, called: str, most: int | str, evidence: str) -> Question:
    replies = (
        out_of_reply(f"Yes, out of {called}", most),
        Reply("No, it could be more", topic=f"{table.outcome.name} has no maximum"),
    )
    ask = f'Is {called} the most that "{table.outcome.title}" could be?'
    return Question("looks_like_ceiling", "out_of", ask, f"{evidence} {_WHY}", replies, holds=False)
