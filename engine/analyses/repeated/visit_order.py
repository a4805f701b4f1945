"""Named visits are put in order of time: "Baseline", "6 weeks", "1 year", which spelling alone would reverse."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile

import numpy as np
from natsort import natsorted, ns

from engine.data.dataset import Column

_NUMBER = re.compile(r"(?:(?<!\S)-)?\d+(?:\.\d+)?")
_DAYS = {
    r"h|hrs?|hours?": 1 / 24,
    r"d|days?": 1,
    r"w|wks?|weeks?": 7,
    r"m|mos?|mths?|months?": 30.4,
    r"y|yrs?|years?": 365,
}
_BEFORE, _START, _DURING, _AFTER, _FOLLOWING, _LAST = range(6)
_STAGES = {
    r"screen(ing)?": _BEFORE,
    r"base(line)?|bl|pre(test|treatment|op)?|before|start|initial": _START,
    r"ausgang\w*|basis\w*|vorher|prä|beginn|nulmeting|voormeting|baslinje|före|før|utgangs\w*|inclusion|avant": _START,
    r"pré|basal\w*|inicial|inicio|início|antes|iniziale|wyjściow\w+|przed|başlangıç|önce|исходн\w+|до": _START,
    r"基线\w*|基線\w*|治疗前|治療前|介入前|ベースライン|기저\w*|베이스라인": _START,
    r"mid|during": _DURING,
    r"post(test|treatment|op)?|after": _AFTER,
    r"follow(up)?|fu": _FOLLOWING,
    r"end(line)?|final|last|exit": _LAST,
}
_SERIES = (
    "first second third fourth fifth sixth",
    "january february march april may june july august september october november december",
    "jan feb mar apr may jun jul aug sep oct nov dec",
)


def in_time_order(names: Sequence[str]) -> list[str] | None:
    """None unless the names leave no doubt."""
    if not names:
        return []
    lowered = [name.casefold() for name in names]
    for series in map(str.split, _SERIES):
        if set(lowered) <= set(series):
            at = sorted(map(series.index, lowered))
            # November and January are more likely one winter than one year.
            spans_new_year = np.diff(at).max(initial=0) > 12 + at[0] - at[-1]
            return None if spans_new_year else sorted(names, key=lambda name: series.index(name.casefold()))
    moments = {name: moment for name in names if (moment := _moment(name.casefold()))}
    if len(set(moments.values())) < len(names):
        # Such as "2024 Q1" and "2024 Q2".
        is_numbered = len({re.sub(r"\d+", "", name) for name in lowered}) == 1
        return natsorted(names) if is_numbered and all(re.match(r"\D*\d{4}", name) for name in names) else None
    scales = {(stage, scale) for stage, amount, scale in moments.values() if amount}
    if len(scales) > len({stage for stage, _ in scales}):
        return None
    # "Post" may come before "6 months" or after it.
    stages = {stage for stage, _, _ in moments.values()}
    if (_DURING, "days") in scales and stages & {_AFTER, _FOLLOWING}:
        return None
    return sorted(names, key=moments.__getitem__)


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", name)


def _stage_of(word: str) -> int | None:
    return next((stage for pattern, stage in _STAGES.items() if re.fullmatch(pattern, word)), None)


def _moment(name: str) -> tuple[int, float, str] | None:
    """The stage of the study, how far into it, and what that is counted in."""
    numbers, words = _NUMBER.findall(name), _words(name)
    stage = next((at for at in map(_stage_of, words) if at is not None), None)
    if len(numbers) != 1:
        return None if numbers or stage is None else (stage, 0, "")
    amount = float(numbers[0])
    days = next((days for word in words for pattern, days in _DAYS.items() if re.fullmatch(pattern, word)), None)
    if days is None:
        counts_in = " ".join(words)
        return (_DURING if amount > 0 else _START, amount, counts_in) if stage is None else (stage, amount, counts_in)
    if {"pre", "before"} & set(words):
        amount = -abs(amount)
    if stage is None or stage in (_BEFORE, _START):
        stage = _DURING if amount > 0 else _START
    return stage, amount * days, "days"


def is_as_spelled(levels: Sequence[str]) -> bool:
    """Whether the levels are as reading a file leaves them. Any other order is the analyst's own, and stands."""
    return list(levels) == natsorted(sorted(levels), alg=ns.IGNORECASE)


def visit_levels(levels: Sequence[str]) -> tuple[str, ...]:
    """Where the names do not give the whole order, one that means the start still comes first."""
    if not is_as_spelled(levels):
        return tuple(levels)
    return tuple(in_time_order(levels) or sorted(levels, key=lambda name: not is_baseline(name)))


def is_baseline(name: str) -> bool:
    moment = _moment(name.casefold())
    return moment is not None and moment[0] <= _START


def says_baseline(name: str) -> bool:
    """In words, where a 0 might only be where the numbering starts."""
    return is_baseline(name) and any(_stage_of(word) in (_BEFORE, _START) for word in _words(name.casefold()))


def is_after_start(name: str) -> bool:
    """Such as "3 months", "Post" or a plain 6. "V2" and "Day 1" leave doubt, and so does a year."""
    stage, amount, scale = _moment(name.casefold()) or (_START, 0, "")
    return stage > _DURING or (stage == _DURING and amount > 1 and (scale == "days" or (not scale and amount < 1000)))


def first_visits(levels: Sequence[str], may_be_misordered: bool) -> list[tuple[str, ...]]:
    """The sets of visits that could be those before treatment, the likeliest first. Some visit is always left."""
    leading = tuple(takewhile(is_baseline, levels))
    if leading and len(leading) < len(levels):
        return [leading]
    if not may_be_misordered or in_time_order(levels):
        return [(levels[0],)]
    # In an unknown language, the one name without a number is likely the start or the end.
    unnumbered = [level for level in levels if not _NUMBER.search(level)]
    return [(level,) for level in dict.fromkeys([*unnumbered, levels[0]])]


def as_visits(column: Column, first: str | None = None) -> Column:
    """The column as categories in order of time. A named visit may be put `first`."""
    if not column.levels:
        return column.as_category()
    present = [column.levels[code] for code in np.unique(column.values[~column.missing])]
    levels = tuple(sorted(visit_levels(present), key=lambda level: level != first))
    codes = np.array([*(levels.index(level) if level in levels else -1 for level in column.levels), -1], np.int32)
    return replace(column, values=codes[column.values], levels=levels)


def visit_name(title: str, label: str) -> str:
    """One that can stand alone in a sentence, given the title of the column of visits."""
    return f"{title} {label}" if re.fullmatch(r"[-\d.,]+|.", label) else label
