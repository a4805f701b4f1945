"""Phrases, headers and cells that the analyses share."""

from collections.abc import Iterable, Sequence
from functools import partial

from engine.inference.effects import Effect
from engine.inference.estimates import Estimate, exponentiated
from engine.inference.pairs import Pair
from engine.messages import Notice, Statement
from engine.modelling.regression import Regression
from engine.modelling.rows import Selection, show_rows
from engine.report.formats import Format, counted, format_value, p_phrase
from engine.report.precision import level_text
from engine.report.tree import Cell, Figures, Header, RowsUsed, Section, Text


def texts(statements: Iterable[Statement]) -> list[Text]:
    """An answer as the screen gives it."""
    return [Text(statement.text, statement.style) for statement in statements]


def interval_name() -> str:
    return f"{level_text()} CI"


def change_phrase(ratio: float, against: str = "", joined_by: str = "with ") -> str:
    """Such as "17% lower", or with something to set it `against`, "2.4 times as high as with Control"."""
    if 1.995 <= ratio < 1e6:
        return f"{ratio:,.1f} times as high" + (against and f" as {joined_by}{against}")
    percent = abs(ratio - 1) * 100
    amount = "far" if ratio >= 1e6 else f"{percent:.{0 if 0.95 <= percent < 99.5 else 1}f}%"
    return f"{amount} {'higher' if ratio > 1 else 'lower'}" + (against and f" than {joined_by}{against}")


def interval_phrase(value: float, low: float, high: float, style: Format) -> str:
    """Such as "0.83 (95% CI 0.71 to 0.97)"."""
    return f"{format_value(value, style)} ({interval_name()} {format_value(low, style)} to {format_value(high, style)})"


def no_clear(what: str, ending: str = "") -> Statement:
    """The lead of an answer that finds nothing clear. A manuscript's sentence goes on with `ending`."""
    return Statement(f"There was no clear {what}{ending}.", brief=f"No clear {what}", style="answer")


def lead(text: str, ending: str = "") -> Statement:
    return Statement(f"{text}{ending}.", brief=text, style="answer")


def bullet(text: str) -> Statement:
    return Statement(f"{text}.", brief=text, style="bullet")


def ratio_interval(log_ratio: Estimate) -> str:
    return interval_phrase(*log_ratio.exponentiated, Format.RATIO)


def ratio_phrase(log_ratio: Estimate) -> str:
    return f"ratio {ratio_interval(log_ratio)}, {p_phrase(log_ratio.p)}"


def interval_headers(title: str, style: Format, term: str) -> tuple[Header, ...]:
    return (
        Header(title, style, term=term),
        Header("Lower", style, interval_name(), "interval"),
        Header("Upper", style, interval_name(), "interval"),
    )


def estimate_header(title: str, term: str) -> Header:
    """For cells that read "0.70 (0.58 to 0.85)"."""
    return Header(f"{title} ({interval_name()})", Format.RATIO, term=term, parts=("Estimate", "Lower", "Upper"))


def ratio_figures(log_ratio: Estimate | None) -> Figures | None:
    return Figures.of(log_ratio.exponentiated, Format.RATIO) if log_ratio else None


def count_style(regression: Regression) -> Format:
    return Format.WHOLE if regression.sample.whole else Format.STATISTIC


def ratio_name(regression: Regression) -> str:
    return "rate ratio" if regression.exposure else "ratio of means"


P_HEADER = Header("p", Format.P, term="p")


def ratio_headers(title: str = "Ratio", term: str = "ratio") -> tuple[Header, ...]:
    return (
        *interval_headers(title, Format.RATIO, term),
        Header("Change", Format.CHANGE, term="percent_change"),
        P_HEADER,
    )


def ratio_cells(log_ratio: Estimate | None) -> tuple[Cell, ...]:
    """The cells under `ratio_headers`."""
    if log_ratio is None:
        return (None,) * 5
    ratio, low, high = log_ratio.exponentiated
    return ratio, low, high, ratio - 1, log_ratio.p


def interval_cells(estimate: Estimate | None) -> tuple[Cell, ...]:
    return (None,) * 3 if estimate is None else (estimate.value, *estimate.interval)


def pair_cells(pair: Pair, scale: float | None) -> tuple[Cell, ...]:
    """The ratio, any difference on that `scale`, and Holm's p."""
    difference = interval_cells(pair.difference and pair.difference.scaled(scale)) if scale else ()
    return *exponentiated(pair.log_ratio), *difference, pair.adjusted_p


def notes_pages(notices: Sequence[Notice]) -> list[Section]:
    """The last page of a result, if there is anything to note."""
    return [Section("notes", "Notes", tuple(notices))] if notices else []


def rows_used(selection: Selection, word: str = "") -> Text:
    """`word` is the analyst's own for the rows."""
    n, dropped = selection.n, selection.n_dropped
    everyone = counted(n + dropped, selection.unit, word)
    rows = partial(RowsUsed, used=selection.used, at_baseline=selection.at_baseline, word=word)
    later = " after baseline" if len(selection.at_baseline) else ""
    if not dropped:
        return rows(f"All {everyone}{later} used", "note")
    text = f"{n:,} of {everyone}{later} used ({dropped:,} left out)"
    return rows(text, "note", (show_rows(selection.dropped),))


def contrast_cells(contrast: Effect) -> tuple[Cell, ...]:
    """Those under `ratio_headers`."""
    return (*ratio_cells(contrast.log_ratio)[:-1], contrast.p)
