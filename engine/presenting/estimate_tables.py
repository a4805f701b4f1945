"""One model's estimates: as ratios with robust intervals, with the raw coefficients and classical ones a click away."""

from collections.abc import Sequence

from engine.families.base import COUNT, DISPERSION, ZERO
from engine.families.links import Logit
from engine.families.two_part import TwoPart
from engine.fitting.variables import Categorical
from engine.inference.coefficients import Coefficient
from engine.jobs import Job
from engine.modelling.fitted import Fitted
from engine.modelling.menu import Dispersion
from engine.presenting.strata import is_of_strata, strata_note
from engine.presenting.survey import LINEARISED_NOTE
from engine.presenting.ties import component_title
from engine.presenting.wording import P_HEADER, interval_cells, interval_headers, ratio_cells, ratio_headers
from engine.report.formats import Format, sentence_case
from engine.report.tree import Cell, Deferred, Header, Layout, Node, Row, Section, Table

ROBUST_NOTE = "Intervals and p-values are robust (leave-one-out): they do not assume that the model's spread is right."
CLASSICAL_NOTE = "Intervals and p-values are the model's own, as other software prints them, and are often too narrow."


def estimate_nodes(fitted: Fitted, exposure: str, strata: Sequence[Categorical] = ()) -> list[Node]:
    """The coefficients of `strata` are only among the classical ones. A survey has just its linearised ones."""
    is_survey = fitted.fit.sample.survey is not None
    errors, strata = (LINEARISED_NOTE, ()) if is_survey else (ROBUST_NOTE, strata)

    def robust(job: Job) -> tuple[Node, ...]:
        printed = [found for found in fitted.robust_coefficients(job) if not is_of_strata(found.term, strata)]
        *ratios, raw = _tables(fitted, fitted.key, printed, exposure, f"{errors} {strata_note(strata)}".strip())
        return (*ratios, Section("coefficients", "Raw coefficients", (raw,), Layout.FOLDED, reported=True))

    def classical(_: Job) -> tuple[Node, ...]:
        key = f"{fitted.key}_classical"
        return tuple(_tables(fitted, key, fitted.coefficients, exposure, CLASSICAL_NOTE, " (classical)"))

    own, usual = Deferred("tables", classical, may_warn=False), Deferred("robust", robust, may_warn=False)
    fold = Section("classical", "Classical intervals", (own,), Layout.FOLDED, reported=False)
    return [usual] if is_survey else [usual, fold]


def _spreads(fitted: Fitted) -> list[tuple[str, Dispersion]]:
    spreads = [("Alpha", fitted.dispersion)] if fitted.dispersion else []
    components = fitted.components
    for found in components:
        if found.value and found.low is not None and found.high is not None and found.se:
            title = sentence_case(component_title(found)) if len(components) > 1 else "Subject SD"
            spreads.append((title, Dispersion(found.value, found.low, found.high, found.se)))
    return spreads


def _tables(
    fitted: Fitted, key: str, coefficients: Sequence[Coefficient], exposure: str, errors: str, suffix: str = ""
) -> list[Table]:
    """The ratios of each part, and then the raw coefficients. `errors` says which intervals they have."""
    family, label, spreads = fitted.fit.requested, fitted.model.label + suffix, _spreads(fitted)
    count, zero, dispersion = ([c for c in coefficients if c.part is part] for part in (COUNT, ZERO, DISPERSION))
    among = f", {family.count_meaning}" if isinstance(family, TwoPart) else ""
    baseline = f'rate per 1 of "{exposure}"' if exposure else "odds on each occasion" if family.has_ceiling else "mean"
    note = (
        f"The intercept is the {baseline} with numeric predictors at 0 and categories at their reference level. "
        "A numeric predictor's ratio is for a rise of 1."
    )
    if not family.allows_zeros:
        note += (
            " These describe the underlying counts, before their zeros were cut away. The means that are seen are "
            "higher and differ less; the answer and Predictions give those."
        )
    measure, term = ("Odds ratio", "odds_ratio") if family.has_ceiling else ("Rate ratio", "rate_ratio")
    if family.has_ceiling:
        note += " An odds ratio lies further from 1 than the ratio of shares in the answer."
    nodes = [_ratios(f"{key}_count", f"{label}: {measure.lower()}s{among}", measure, term, count, note, errors)]
    raw = [Row(("Count part",), "heading", term="count_part"), *map(_raw_row, count)]
    if isinstance(family, TwoPart):
        raw += [Row((f"Zero part: {family.zero_meaning}",), "heading", term="zero_part"), *map(_raw_row, zero)]
        if isinstance(family.link, Logit):
            note = f"Above 1 means higher odds of {family.zero_meaning}. The intercept is the odds themselves."
            title = f"{label}: odds of {family.zero_meaning}"
            nodes.append(_ratios(f"{key}_zero", title, "Odds ratio", "odds_ratio", zero, note, errors))
        else:
            title = f"{label}: chance of {family.zero_meaning} (probit coefficients)"
            nodes.append(Table(f"{key}_zero", title, _raw_headers(), tuple(map(_raw_row, zero)), (errors,)))
    if dispersion:
        scale = "1 + alpha" if family.least_alpha else "alpha"
        note = f"Above 1 means a wider spread at the same mean. The intercept is {scale} itself."
        nodes.append(
            _ratios(f"{key}_dispersion", f"{label}: spread", f"Ratio of {scale}", "alpha", dispersion, note, errors)
        )
        raw += [Row((f"Spread: log({scale})",), "heading", term="alpha"), *map(_raw_row, dispersion)]
    if spreads:
        limits = "" if fitted.fit.sample.survey else ", with model-based limits"
        raw.append(Row((f"Spread{limits}",), "heading", term="alpha"))
    raw += [Row((title, *spread, "", "")) for title, spread in spreads]
    return [*nodes, Table(f"{key}_coefficients", f"{label}: coefficients", _raw_headers(), tuple(raw), (errors,))]


def _title(coefficient: Coefficient) -> str:
    return f"{coefficient.name.title} (left out)" if coefficient.aliased else coefficient.name.title


def _ratios(key: str, title: str, measure: str, term: str, coefficients: Sequence[Coefficient], *notes: str) -> Table:
    rows = []
    for coefficient in coefficients:
        cells = ratio_cells(coefficient.estimate)
        rows.append(Row((_title(coefficient), *(cells if coefficient.term else (*cells[:3], "", "")))))
    return Table(key, title, (Header("Term"), *ratio_headers(measure, term)), tuple(rows), notes)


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
