"""What the file itself declares. None of it is a guess, so it always holds the answer."""

import re
from collections.abc import Iterator, Mapping

import numpy as np

from engine.advice import names
from engine.advice.column_profile import present_values, profile
from engine.advice.detectors.values import code_replies, top_code
from engine.advice.detectors.weights import as_survey
from engine.advice.inspection import Inspection, show
from engine.advice.question import Question, Reply
from engine.data.dataset import Column, Kind, number_text
from engine.data.steps.cells import holding
from engine.data.suspicious import codes_apart
from engine.report.formats import counted


def hidden_rows(table: Inspection) -> Iterator[Question]:
    hidden = table.dataset.declared.hidden_rows
    if len(hidden):
        yield Question(
            "hidden_rows",
            "row",
            "Should the rows that are hidden in the sheet be analysed?",
            f"{len(hidden):,} of {counted(len(table.dataset), 'row')} {'is' if len(hidden) == 1 else 'are'} hidden or "
            "filtered out, so you do not see them in your spreadsheet.",
            (
                Reply("Leave them out", step={"step": "drop_hidden"}),
                Reply(
                    "Analyse them too",
                    topic="hidden rows",
                    methods="Records that were hidden in the spreadsheet were analysed with the rest.",
                ),
            ),
            aids=show(np.isin(np.arange(len(table.dataset)), hidden)),
        )


def unsaved_formulas(table: Inspection) -> Iterator[Question]:
    for column in table.used:
        if (rows := table.dataset.declared.unsaved_formulas.get(column.name)) is not None:
            missing = Reply(
                "Treat them as missing",
                topic=f"formulas in {column.name}",
                methods=f"In {column.title}, {counted(len(rows), 'formula')} without a value counted as missing.",
            )
            yield Question(
                "unsaved_formulas",
                table.key_of(column),
                f'What should become of the formulas in "{column.title}"?',
                f"It has {counted(len(rows), 'formula')} whose value was never saved. To get the values, open the file "
                "in Excel or LibreOffice, save it, and reload it here.",
                (missing,),
                aids=show(np.isin(np.arange(len(table.dataset)), rows), column),
            )


def weight_switched_on(table: Inspection) -> Iterator[Question]:
    name = table.dataset.declared.weight
    if name is None or not table.takes("weights") or table.key("weights") or table.dataset[name] in table.used:
        return
    column = table.dataset[name]
    tally = Reply("It says how many people a row stands for", {"row": "tally", "weights": name})
    ignored = Reply(
        "Do not weight", topic=f"weighting by {name}", methods=f"The analysis was not weighted by {column.title}."
    )
    called = f'"{name}"' + (f" ({column.label})" if column.label else "")
    yield Question(
        "weight_cases",
        "row",
        f"What is the weight {called}?",
        'The file was saved with "Weight cases" switched on, so SPSS uses it in every analysis.',
        (*[tally] * profile(column).whole, as_survey(table, column), ignored),
    )


def labelled_codes(table: Inspection) -> Iterator[Question]:
    for column in table.used:
        if column.kind is Kind.CATEGORY and column.code_labels:
            levels = (level for level in profile(column).levels if names.NO_ANSWER.is_in(level))
            yield from (
                _code_question(table, column, level, f'"{level}"', "It is taken as a category.") for level in levels
            )
        labels = table.dataset.declared.code_labels.get(column.name, {})
        for code, label in labels.items():
            value = number_text(code)
            if names.NO_ANSWER.is_in(label) or (not table.is_categorical(column) and _is_apart(column, code, labels)):
                evidence = "The file labels it so, but does not declare it missing, and it is taken at face value."
                yield _code_question(table, column, value, f'{value} ("{label}")', evidence)
            elif column is (table.role("count") or table.outcome) and _is_open_ended(column, code, labels):
                ask = f'Does {value} in "{column.title}" stand for all larger counts too?'
                yield top_code(table, column, value, ask, f'The file labels it "{label}".')


def _code_question(table: Inspection, column: Column, value: str, called: str, evidence: str) -> Question:
    return Question(
        "labelled_code",
        table.key_of(column),
        f'Does {called} in "{column.title}" stand for a missing answer?',
        evidence,
        code_replies(column, value, called),
        aids=show(holding(column, [value]), column),
    )


def _is_apart(column: Column, code: float, labels: Mapping[float, str]) -> bool:
    """A label on 0, or on the end of a scale, only explains the amount. One that repeats its number does too."""
    if code == 0 or number_text(code) in re.findall(r"\d+", labels[code]) or names.OR_MORE.is_in(labels[code]):
        return False
    values = present_values(column)
    plain = values[~np.isin(values, list(labels))]
    if len(plain):
        return bool(code < min(plain.min(), 0) or code > plain.max() + 1)
    return code < 0 or number_text(code) in codes_apart(column)


def _is_open_ended(column: Column, code: float, labels: Mapping[float, str]) -> bool:
    """Such as "3+", or a top label that repeats its number in other words than the rest, in any language."""
    label = labels[code]
    if names.OR_MORE.is_in(label) or re.search(r"[+>≥]", label):
        return True
    alike = [other for other in labels.values() if names.words_of(other) == names.words_of(label)]
    worded = len(names.words_of(label)) >= 2 and len(alike) == 1
    return code == profile(column).highest and worded and number_text(code) in re.findall(r"\d+", label)
