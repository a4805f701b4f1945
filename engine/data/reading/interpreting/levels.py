"""A column of labels becomes a category: spellings of one level are merged, and the levels are put in order."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable

import numpy as np

from engine.data.dataset import Column, Kind, number_text
from engine.data.reading.interpreting.cells import Cells, batches
from engine.data.reading.interpreting.findings import ColumnFindings
from engine.data.reading.interpreting.level_order import level_order
from engine.data.reading.wording import quoted, quoted_list
from engine.jobs import Job
from engine.messages import Notice
from engine.report.formats import listed

_IDENTIFIERS = 100
_STRAIGHT = str.maketrans("‘’“”–—", "''\"\"--")
_ACCENTS = re.compile("[\u0300-\u036f]")
_GENOTYPE = re.compile(r"(?:([a-z])[/|]?\1[ ;]?)+|[a-z]")
_INITIALS = (set("mfwdxuo"), set("ynu"), set("jn"), set("tf"), set("lr"))


def as_category(cells: Cells, findings: ColumnFindings, job: Job) -> Column:
    cells = _merge_spellings(_all_as_text(cells, job), findings, job)
    order = level_order(cells.texts, job)
    rank = np.empty(len(order), np.int32)
    rank[order] = np.arange(len(order))
    return Column(findings.name, Kind.CATEGORY, cells.spread(rank, -1), tuple(cells.texts[order].tolist()))


def _all_as_text(cells: Cells, job: Job) -> Cells:
    if cells.numbers is None:
        return cells
    rows = np.flatnonzero(~np.isnan(cells.numbers))
    distinct, positions = np.unique(cells.numbers[rows], return_inverse=True)
    # Some cells of a value may have been kept as "1.50" and others as the number.
    texts = [number_text(float(text)) if re.fullmatch(r"-?\d+\.\d+", text) else text for text in cells.texts]
    codes = cells.codes.astype(np.int32)
    codes[rows] = positions + len(texts)
    return Cells.joined([Cells(codes, np.array([*texts, *map(number_text, distinct)], object))], job)


def _caseless(text: str) -> str:
    return text.lower() if text.isascii() else unicodedata.normalize("NFKC", text).translate(_STRAIGHT).casefold()


def _bare(text: str) -> str:
    plain = text.lower() if text.isascii() else _ACCENTS.sub("", unicodedata.normalize("NFD", _caseless(text)))
    return plain.rstrip(".")


def _alike(texts: np.ndarray, positions: Iterable[int], key: Callable[[str], str]) -> list[list[int]]:
    groups = defaultdict(list)
    for position in positions:
        groups[key(texts[position])].append(position)
    return [group for group in groups.values() if len(group) > 1]


def _clashing(texts: np.ndarray, job: Job) -> list[int]:
    """The texts that may be spellings of another. Comparing hashes keeps this quick for a million identifiers."""
    if len(texts) < 2:
        return []
    wholes = ["\n".join(batch) for batch in batches(texts, job)]
    if all(whole.isascii() and ".\n" not in whole + "\n" for whole in wholes) and any(
        all(spell(whole) == whole for whole in wholes) for spell in (str.lower, str.upper)
    ):
        return []
    hashes = np.concatenate([[hash(_bare(text)) for text in batch] for batch in batches(texts, job)])
    ordered = np.sort(hashes)
    return np.flatnonzero(np.isin(hashes, ordered[1:][ordered[1:] == ordered[:-1]])).tolist()


def _case_may_matter(texts: np.ndarray, groups: list[list[int]]) -> bool:
    if len(texts) - sum(len(group) - 1 for group in groups) > _IDENTIFIERS:
        return True
    keys = {_caseless(text) for text in texts}
    if any(keys <= initials for initials in _INITIALS):
        return False
    return any(_GENOTYPE.fullmatch(_caseless(texts[group[0]])) for group in groups)


def _merge_spellings(cells: Cells, findings: ColumnFindings, job: Job) -> Cells:
    texts = cells.texts
    clashing = _clashing(texts, job)
    groups = _alike(texts, clashing, _bare)
    if not groups:
        return cells
    groups = [sorted(group, key=lambda at: (-cells.counts[at], *_untidiness(texts[at]))) for group in groups]
    respelled = [group for group in groups if len({_caseless(texts[at]) for at in group}) > 1]
    is_doubtful = bool(respelled) or _case_may_matter(texts, groups)
    example = (respelled or groups)[0]
    answer = findings.choices.spellings
    if is_doubtful or answer == "keep":
        others = quoted_list(texts[example[:-1]].tolist())
        text = (
            f"{findings.cite(texts[example[-1]], cells.first_row(example[-1]))}, and elsewhere {others}. "
            "Do levels that are spelled so alike mean the same?"
        )
        if findings.ask("spellings", text, {"keep": "They are different", "merge": "They are the same"}) != "merge":
            return cells
    else:
        merges = [f"{quoted_list(texts[group[1:]].tolist())} as {quoted(texts[group[0]])}" for group in groups]
        lead = f"{quoted(findings.name)} has levels that differ only in case or typeface."
        text = f"{lead} Read {listed(merges)}."
        findings.notices.append(Notice("levels_merged", f"{lead} They were merged.", quoting=text))
        findings.offer("spellings", "keep", "Keep them apart", text)
    target = np.arange(len(texts), dtype=np.int32)
    for group in groups:
        target[group] = group[0]
    return Cells(cells.spread(target, -1), texts).without_texts(target != np.arange(len(texts)))


def _untidiness(text: str) -> tuple[bool, bool, str]:
    """Between equally common spellings, "Male" is preferred to "male", and that to "MALE"."""
    return text.isupper(), text.islower(), text
