"""Values that may not mean what they say: codes for a missing answer, empty cells, and a top code."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from engine.advice.column_profile import present_values, profile
from engine.advice.detectors.ceilings import NATURAL_LIMITS, may_have_ceiling, out_of_reply
from engine.advice.inspection import Inspection, show
from engine.advice.question import Question, Reply
from engine.arrays import Flags
from engine.data.dataset import Column, Kind, number_text
from engine.data.steps.cells import holding
from engine.data.suspicious import codes_apart
from engine.report.formats import counted

_MANY_EMPTY = 0.05
_MANY_ONES = 10
_RARER_CODES = ("77", "88", "97", "98")


def missing_codes(table: Inspection) -> Iterator[Question]:
    for column in table.used:
        if column in (table.role("subject"), table.role("time"), table.role("weights")):
            continue
        table.job.check()
        labelled = set(map(number_text, table.dataset.declared.code_labels.get(column.name, ())))
        for code in (code for code in codes_apart(column) if code not in labelled):
            # The analysis itself refuses a negative count or exposure, and offers the remedy.
            if code.startswith("-") and (column is table.role("count") or column not in table.modelled):
                continue
            rows = holding(column, [code])
            yield Question(
                "suspicious_code",
                table.key_of(column),
                f'Does {code} in "{column.title}" stand for a missing answer?',
                f"It is a usual code for one, is far from the other values, and is in {counted(rows.sum(), 'row')}.",
                code_replies(column, code, "an extreme value"),
                _is_likely(table, column, code, rows) and _matters_without(table, column, rows[table.rows]),
                show(rows, column),
                f'Does "{column.title}" hold a code for a missing answer? A usual one is far from the other values.',
            )


def code_replies(column: Column, value: str, called: str) -> tuple[Reply, Reply]:
    return (
        Reply("Treat it as missing", step={"step": "declare_missing", "column": column.name, "values": [value]}),
        Reply(
            "It is a real value",
            topic=f"{value} in {column.name}",
            methods=f"In {column.title}, {called} was confirmed as real and kept.",
        ),
    )


def _is_likely(table: Inspection, column: Column, code: str, rows: Flags) -> bool:
    """A lone 88 is as likely to be real as any large value, and so is a large count from a large population."""
    if code in _RARER_CODES and rows.sum() == 1 and len(codes_apart(column)) == 1:
        return False
    if column is not table.outcome or not table.role("exposure") or table.fit is None:
        return True
    rates, coded = table.fit.outcome / np.exp(table.fit.offset), rows[table.rows]
    return bool(rates[coded].max(initial=0) > 1.25 * rates[~coded].max(initial=0))


def _matters_without(table: Inspection, column: Column, coded: Flags) -> bool:
    if table.fit is None or coded.all() or (table.binary and column is table.outcome):
        return True
    if not coded.any():
        return False
    if table.is_categorical(column):
        return column is table.role("group")
    # A predictor's own effect is reported too.
    fit = replace(table.fit, rare=coded)
    fits = [fit, replace(fit, targets=(column.name,))] if column in table.modelled else [fit]
    return any(whole.differs_from(replace(whole, weights=whole.weights * ~coded)) for whole in fits)


def empty_for_zero(table: Inspection) -> Iterator[Question]:
    """Tally sheets often leave a cell empty where there was nothing to count."""
    column = table.role("count") if table.binary else table.outcome
    if column is None or column.kind is not Kind.NUMBER or column.strays or table.key("zeros_impossible"):
        return
    if column.name in table.dataset.declared.unsaved_formulas:
        return
    facts, empty = profile(column), column.empty
    if facts.present and facts.whole and facts.lowest == 1 and empty.sum() >= max(_MANY_EMPTY * len(empty), 2):
        ones = np.count_nonzero(column.values == 1)
        yield Question(
            "empty_for_zero",
            table.key_of(column),
            f'Does an empty cell in "{column.title}" mean none?',
            f"It is never 0, but is 1 in {counted(int(ones), 'row')} and empty in {empty.sum():,}.",
            (
                Reply("Yes, count them as 0", step={"step": "fill_empty", "column": column.name}),
                Reply(
                    "No, they are unknown",
                    topic=f"empty cells in {column.name}",
                    methods=f"Empty values of {column.title} were taken as unknown, and not as zero.",
                ),
            ),
            # Where 1 is rare, nobody would expect a 0.
            bool(ones >= 0.03 * facts.present),
            show(empty, column),
        )


def impossible_zeros(table: Inspection) -> Iterator[Question]:
    """Cutting the zeros away raises a rate most where the exposure is least, which can pass for an effect."""
    fit, column = table.fit, table.outcome
    if fit is None or table.binary or table.key("zeros_impossible") or table.key("out_of") or not np.ptp(fit.offset):
        return
    ones = float(fit.weights @ (fit.outcome == 1))
    if fit.outcome.min() == 1 and ones >= _MANY_ONES and profile(column).whole and table.takes("zeros_impossible"):
        yield Question(
            "zeros_impossible",
            table.key_of(column),
            f'Could "{column.title}" have been 0?',
            f"It is never 0, yet it is 1 in {counted(ones, 'row')}.",
            (
                Reply("No, a zero is impossible", {"zeros_impossible": True}),
                Reply(
                    "Yes, but none occurred",
                    topic=f"no zeros in {column.name}",
                    methods=f"{column.title} could have been zero, though it never was.",
                ),
            ),
            # Counting each 1 as 0 gives the underlying rate of a truncated Poisson without bias.
            fit.differs_from(replace(fit, outcome=fit.outcome * (fit.outcome > 1))),
        )


def piled_at_top(table: Inspection) -> Iterator[Question]:
    """A tail that falls away, and then jumps at the last value."""
    column, facts = table.outcome, profile(table.outcome)
    if table.binary or table.fit is None or not facts.whole or not 3 <= facts.highest <= 100:
        return
    if facts.highest in column.code_labels or table.key("out_of"):
        return
    sizes = np.bincount(table.fit.outcome.astype(np.intp), table.fit.weights, int(facts.highest) + 1)
    top, below = sizes[-1], sizes[-3:-1]
    piled = top >= 0.04 * sizes.sum() and top - below[1] > 3.5 * np.sqrt(top + below[1]) and top > 1.5 * below[1]
    if piled and below.all() and sizes[:-2].max() > below[1] and facts.highest not in NATURAL_LIMITS:
        value = f"{facts.highest:g}"
        evidence = f"It is the largest value, and occurs {top:,.0f} times, where the one below occurs {below[1]:,.0f}."
        asked = top_code(table, column, value, f'Does {value} in "{column.title}" mean "{value} or more"?', evidence)
        bounded = [out_of_reply(f"No, it is out of {value}", int(facts.highest))] * may_have_ceiling(table)
        yield replace(asked, replies=(*asked.replies, *bounded))


def top_code(table: Inspection, column: Column, value: str, ask: str, evidence: str) -> Question:
    capped = Reply(
        f"Yes, and analyse it as {value}",
        topic=f"{column.name} is capped",
        methods=f"{column.title} was recorded only up to {value} or more, which was analysed as {value}.",
        caveat=f"{column.title} was capped at {value}, so the results describe the capped count. Means of the full "
        "count are higher, and ratios of them may be further from 1.",
    )
    exact = Reply(f"No, exactly {value}", topic=f"{column.name} is not capped")
    return Question("top_code", table.key_of(column), ask, evidence, (capped, exact))


def id_as_outcome(table: Inspection) -> Iterator[Question]:
    column, facts = table.outcome, profile(table.outcome)
    numbered = facts.whole and facts.highest - facts.lowest + 1 == facts.present >= 10
    if not numbered or not table.takes("outcome") or table.role("weights"):
        return
    if len(np.unique(present_values(column))) == facts.present:
        yield Question(
            "id_as_outcome",
            "outcome",
            f'Is "{column.title}" what you counted?',
            "It numbers the rows, as an ID or the first column of a tally does.",
            (
                Reply("No, choose another", {"outcome": None}),
                Reply("Yes, it is a count", topic=f"{column.name} as the outcome"),
            ),
        )
