"""The order in which people would list a category's levels. The first is the reference, unless another is chosen."""

import math
import re
from collections.abc import Sequence

import numpy as np
from natsort import index_natsorted, ns

from engine.arrays import Integers
from engine.data.numbers import is_number, read_number
from engine.data.reading.interpreting.cells import batches
from engine.jobs import Job

_NATURALLY_SORTED = 20_000
_MOST_ON_A_SCALE = 400
_CALENDARS = [
    names.split()
    for names in (
        "january february march april may june july august september october november december",
        "januar februar märz april mai juni juli august september oktober november dezember",
        "janvier février mars avril mai juin juillet août septembre octobre novembre décembre",
        "enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre",
        "janeiro fevereiro março abril maio junho julho agosto setembro outubro novembro dezembro",
        "gennaio febbraio marzo aprile maggio giugno luglio agosto settembre ottobre novembre dicembre",
        "januari februari maart april mei juni juli augustus september oktober november december",
        "januari februari mars april maj juni juli augusti september oktober november december",
        "styczeń luty marzec kwiecień maj czerwiec lipiec sierpień wrzesień październik listopad grudzień",
        "ocak şubat mart nisan mayıs haziran temmuz ağustos eylül ekim kasım aralık",
        "январь февраль март апрель май июнь июль август сентябрь октябрь ноябрь декабрь",
        "monday tuesday wednesday thursday friday saturday sunday",
        "montag dienstag mittwoch donnerstag freitag samstag sonntag",
        "lundi mardi mercredi jeudi vendredi samedi dimanche",
        "lunes martes miércoles jueves viernes sábado domingo",
    )
]
_IRREGULAR = {"mrz": "mär", "mrt": "maa"}
_NAME_AND_YEAR = re.compile(r"(?:(\d{4})[- /])?([^\W\d_]{3,})\.?(?:[- /']*(\d{4}|\d\d))?")
_NUMBER = re.compile(r"(?:(?<![^\s(\[<>≤≥=,])[-−])?\d+(?:[.,]\d+)*")
_BELOW = re.compile(r"[<≤]|\b(?:under|below|less|fewer|younger|up to|unter|bis zu|moins|menos|meno|onder)\b", re.I)
_ABOVE = re.compile(r"[>≥+]|\b(?:over|above|more|older|plus|über|ab|mehr|más|mais|oltre|boven)\b", re.I)
_RANGE = re.compile(r"\d ?(?:[-–~]|to|bis|à|a) ?[<≤$£€−-]*\d|[(\[]-?[\d.]+, ?-?[\d.]+[)\]]")


def level_order(texts: np.ndarray, job: Job) -> Integers:
    """Months, weekdays and bands come in their own order. Otherwise it is alphabetical, with 2 before 10."""
    if len(texts) > _NATURALLY_SORTED:
        # For identifiers such as P9 and P10, length and then spelling give the same order in a fraction of the time.
        keys = np.concatenate([np.array(batch, f"U{min(max(map(len, batch)), 24)}") for batch in batches(texts, job)])
        plain = np.argsort(keys, kind="stable")
        return plain[np.argsort(np.strings.str_len(keys).astype(np.uint8)[plain], kind="stable")]
    plain = np.argsort(texts)
    order: Integers = plain[index_natsorted(texts[plain].tolist(), alg=ns.IGNORECASE)]
    levels = texts[order].tolist()
    places = len(levels) <= _MOST_ON_A_SCALE and (_in_the_calendar(levels) or _on_a_scale(levels))
    return order[sorted(range(len(levels)), key=places.__getitem__)] if places else order


def months_named(texts: Sequence[str]) -> list[tuple[float, float]]:
    """Each text's year and month from 1, if all name a month in one language. Short years count from 1900."""
    parts = [_NAME_AND_YEAR.fullmatch(text.lower()) for text in texts]
    for names in (names for names in _CALENDARS if len(names) == 12):
        places = [_calendar_place(part, names) for part in parts]
        if (math.inf, 0) not in places:
            return [(year, number + 1) for year, number in places]
    return []


def _in_the_calendar(levels: Sequence[str]) -> list[tuple[float, float]]:
    """Each level's year and month, or weekday. One other level, such as "Unknown", may come last."""
    parts = [_NAME_AND_YEAR.fullmatch(level.lower()) for level in levels]
    best: list[tuple[float, float]] = []
    fewest_others = 2 if len(levels) > 4 else 1
    for names in _CALENDARS:
        places = [_calendar_place(part, names) for part in parts]
        if (others := places.count((math.inf, 0))) < fewest_others:
            best, fewest_others = places, others
    return best


def _calendar_place(part: re.Match[str] | None, names: Sequence[str]) -> tuple[float, float]:
    for number, name in enumerate(names):
        if part and name.startswith(_IRREGULAR.get(part[2], part[2])):
            year = int(part[1] or part[3] or 0)
            return year + 100 * (year < 50), number
    return math.inf, 0


def _on_a_scale(levels: Sequence[str]) -> list[tuple[float, float]]:
    """Each band's first number, and its side of that number. Levels without one, such as "Unknown", come last."""
    found = {level: match for level in levels if (match := _NUMBER.search(level))}
    # What stands before the number may say "less than" in any language, but in ranges it must be the same throughout.
    leads = {level[: match.start()].strip("([<>≤≥= ") for level, match in found.items() if _RANGE.search(level)}
    are_bounded = all(
        not match.start() or _BELOW.search(level) or _ABOVE.search(level) for level, match in found.items()
    )
    others = sum(not _RANGE.search(level) for level in found)
    if len(found) < 2 or not (are_bounded or (len(leads) == 1 and others <= 3)):
        return []
    places = []
    for level in levels:
        if level not in found:
            # "None" or "Never" may be the bottom of the scale.
            places.append((-math.inf if level.lower() in ("none", "never", "zero") else math.inf, 0.0))
            continue
        point, comma = read_number(found[level][0])
        number = comma if math.isnan(point) else point
        if math.isnan(number):
            return []
        side = 1 if _RANGE.search(level) else -1 if _BELOW.search(level) else 2 if _ABOVE.search(level) else 0
        places.append((number, side))
    # Plots 1.1 and 1.10 are no decimals.
    return [] if len(set(places)) < len(places) and all(map(is_number, levels)) else places
