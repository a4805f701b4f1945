"""One model's estimates: as ratios, with the raw coefficients a click away."""

from collections.abc import Sequence

from engine.families.base import COUNT, ZERO, Family
from engine.families.links import Logit
from engine.families.two_part import TwoPart
from engine.inference.coefficients import Coefficient
from engine.modelling.menu import Dispersion
from engine.presenting.wording import P_HEADER, interval_cells, interval_headers, ratio_cells, ratio_headers
from engine.report.formats import Format
from engine.report.tree import Cell, Header, Layout, Node, Row, Section, Table


def estimate_nodes(
    key: str,
    label: str,
    family: Family,
    coefficients: Sequence[Coefficient],
    exposure: str,
    extras: Sequence[tuple[str, Dispersion]] = (),
) -> list[Node]:
    """`extras` are the parameters of spread, such as alpha."""
    count, zero = ([coefficient for coefficient in coefficients if coefficient.part is part] for part in (COUNT, ZERO))
    among = f", {family.count_meaning}" if isinstance(family, TwoPart) else ""
    baseline = f'rate per 1 of "{exposure}"' if exposure else "mean"
    note = (
        f"The intercept is the {baseline} with numeric predictors at 0 and categories at their reference level. "
        "A numeric predictor's ratio is for a rise of 1."
    )
    if not family.allows_zeros:
        note += (
            " These describe the underlying counts, before their zeros were cut away. The means that are seen are "
            "higher and differ less; the answer and Predictions give those."
        )
    nodes: list[Node] = [
        _ratios(f"{key}_count", f"{label}: rate ratios{among}", "Rate ratio", "rate_ratio", count, note)
    ]
    raw = [Row(("Count part",), "heading", term="count_part"), *map(_raw_row, count)]
    if isinstance(family, TwoPart):
        raw += [Row((f"Zero part: {family.zero_meaning}",), "heading", term="zero_part"), *map(_raw_row, zero)]
        if isinstance(family.link, Logit):
            note = f"Above 1 means higher odds of {family.zero_meaning}. The intercept is the odds themselves."
            nodes.append(
                _ratios(
                    f"{key}_zero", f"{label}: odds of {family.zero_meaning}", "Odds ratio", "odds_ratio", zero, note
                )
            )
        else:
            title = f"{label}: chance of {family.zero_meaning} (probit coefficients)"
            nodes.append(Table(f"{key}_zero", title, _raw_headers(), tuple(map(_raw_row, zero))))
    if extras:
        raw.append(Row(("Spread",), "heading", term="alpha"))
    raw += [Row((title, *spread, "", "")) for title, spread in extras]
    table = Table(f"{key}_coefficients", f"{label}: coefficients", _raw_headers(), tuple(raw))
    return [*nodes, Section("coefficients", "Raw coefficients", (table,), Layout.FOLDED, reported=True)]


def _title(coefficient: Coefficient) -> str:
    return f"{coefficient.name.title} (left out)" if coefficient.aliased else coefficient.name.title


def _ratios(key: str, title: str, measure: str, term: str, coefficients: Sequence[Coefficient], note: str) -> Table:
    rows = []
    for coefficient in coefficients:
        cells = ratio_cells(coefficient.estimate)
        rows.append(Row((_title(coefficient), *(cells if coefficient.term else (*cells[:3], "", "")))))
    return Table(key, title, (Header("Term"), *ratio_headers(measure, term)), tuple(rows), (note,))


def _raw_row(coefficient: Coefficient) -> Row:
    estimate = coefficient.estimate
    tests: tuple[Cell, ...] = (estimate.se, estimate.statistic, estimate.p) if estimate else (None,) * 3
    return Row((_title(coefficient), *interval_cells(estimate), *tests))


def _raw_headers() -> tuple[Header, ...]:
    return (
        Header("Term"),
        *interval_headers("Coefficient", Format.ESTIMATE, "coefficient"),
        Header("Standard error", Format.ESTIMATE, term="standard_error"),
        Header("Statistic", Format.STATISTIC),
        P_HEADER,
    )
