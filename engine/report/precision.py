"""The confidence level, the decimals and the word for the units of the analysis that is being worked out.

They are keys of its spec. Every interval and number depends on them, so they travel in a context variable, as the
standard library's decimal context does, and not through every call.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Literal, TypeVar

from engine.jobs import Job

Value = TypeVar("Value")
Decimals = Literal["auto", 1, 2, 3, 4, 5, 6]

# What the window offers.
LEVELS = (0.8, 0.9, 0.95, 0.975, 0.99)
DECIMALS: tuple[tuple[str | int, str], ...] = (
    ("auto", "Automatic"),
    *((number, str(number)) for number in range(1, 7)),
)


@dataclass(frozen=True)
class Precision:
    """`decimals` are those of estimates, ratios and statistics. `unit` and `member` are read through `unit_words`."""

    level: float = 0.95
    decimals: Decimals = "auto"
    unit: str = ""
    member: str = ""


_USUAL = Precision()
_current = ContextVar("precision", default=_USUAL)


def precision() -> Precision:
    return _current.get()


@contextmanager
def using(chosen: Precision) -> Iterator[None]:
    token = _current.set(chosen)
    try:
        yield
    finally:
        _current.reset(token)


def keeping_precision(work: Callable[[Job], Value]) -> Callable[[Job], Value]:
    """Work that follows the present precision, whenever and on whichever thread it is done."""
    chosen = precision()

    def kept(job: Job) -> Value:
        with using(chosen):
            return work(job)

    return kept


def level_text() -> str:
    """Such as "95%" or "97.5%"."""
    return f"{precision().level * 100:.6g}%"


def clear_below() -> float:
    """The p below which an effect is called clear, so that the words agree with its interval."""
    return round(1 - precision().level, 12)
