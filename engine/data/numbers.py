"""Numbers as people write them, in a file or in a field. A text is read with a decimal point and a decimal comma."""

import math
import re
from collections import Counter
from typing import Literal

DecimalMark = Literal[".", ","]
_PLAIN = str.maketrans("０１２３４５６７８９．，＋－−–’", "0123456789.,+---'")
_UNGROUP = {".": str.maketrans("", "", ", '"), ",": str.maketrans(",", ".", ". '")}
_WHOLE = re.compile(r"-?[0-9]{1,15}")
_WITH_UNIT = re.compile(r"([$£€¥]?) ?([-+−]?[0-9](?:[0-9., ']*[0-9])?) ?([%$£€¥]|°?[^\W\d_][^\d]{0,11})?")
# In such a column the spelling of a number matters: 1.1 need not be 1.10.
NAMES_AN_IDENTIFIER = re.compile(
    r"(?<![a-z])(?:id|code|plot|subject|participant|patient|person|nest|site)(?![a-z])|(?-i:[a-z]I[Dd])$", re.IGNORECASE
)
NEITHER = (math.nan, math.nan)


def _pattern(decimal: str, group: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}(?:[{group} ']\d{{3}})+|[1-9]\d?(?:[{group}]\d\d)+[{group}]\d{{3}}"
    # More than 15 digits make an identifier: as numbers, two that differ could come out equal.
    return re.compile(
        rf"[+-]?(?:(?:\d{{1,15}}|{grouped})(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][+-]?\d+)?", re.ASCII
    )


_PATTERNS = {".": _pattern(".", ","), ",": _pattern(",", ".")}


def read_number(text: str) -> tuple[float, float]:
    """The value if the decimal mark is a point, and if it is a comma; NaN where the text is no such number."""
    if _WHOLE.fullmatch(text):
        value = float(text)
        return value, value
    if not text.isascii():
        text = text.translate(_PLAIN)
    return _read_with(text, "."), _read_with(text, ",")


def _read_with(text: str, decimal: DecimalMark) -> float:
    if not _PATTERNS[decimal].fullmatch(text):
        return math.nan
    value = float(text.translate(_UNGROUP[decimal]))
    return value if math.isfinite(value) else math.nan


def lone_number(text: str) -> float:
    """For a text with no others to settle its decimal mark. NaN for "2,500"; "2.500" is as Countwise writes it."""
    point, comma = read_number(text.strip())
    if math.isnan(point):
        return comma
    return point if math.isnan(comma) or "," not in text else math.nan


def why_no_number(text: str) -> str:
    """What to tell someone whose text `lone_number` could not read."""
    point, comma = read_number(text := text.strip())
    if math.isnan(point):
        return f'"{text}" is not a number. Type it in digits, like 1234.5.' if text else "Type a number here."
    return f'"{text}" could be {point:.15g} or {comma:.15g}. Type the one that you mean.'


def is_number(text: str) -> bool:
    return not all(map(math.isnan, read_number(text)))


def split_unit(text: str) -> tuple[str, str]:
    """Such as ("12.5", "kg"). The unit is empty if there is none."""
    match = _WITH_UNIT.fullmatch(text)
    return (match[2], match[1] + (match[3] or "")) if match else (text, "")


def shared_unit(texts: list[str]) -> str:
    """The unit that most of these texts carry, if they are measurements and not labels such as doses."""
    unit, count = Counter(split_unit(text)[1] for text in texts).most_common(1)[0]
    is_measurement = unit in tuple("%$£€¥") or count > 10
    return unit if is_measurement and count > 0.8 * len(texts) else ""
