"""Tables that set the models beside each other."""

from collections.abc import Callable, Sequence
from functools import partial

from engine.analyses.counts.analysis import CountsAnalysis
from engine.analyses.counts.choice import Comparison, ranked
from engine.families.base import COUNT, DISPERSION, ZERO, Boundary, Part
from engine.inference.coefficients import Coefficient
from engine.inference.comparison import SIGNIFICANT
from engine.inference.estimates import Estimate
from engine.jobs import Job
from engine.modelling.fitted import Fitted
from engine.presenting.strata import is_of_strata, strata_note, strata_of
from engine.presenting.survey import LINEARISED_NOTE
from engine.presenting.ties import component_title
from engine.presenting.wording import P_HEADER, ratio_cells, ratio_headers
from engine.report.formats import Format, sentence_case
from engine.report.tree import Cell, Deferred, Formatted, Header, Layout, Row, Section, Table

# Each one's title, and its entry in the glossary.
_TESTS = {
    "lr": ("Likelihood ratio", "lr"),
    "lm": ("Lagrange multiplier", "lm"),
    "vuong": ("Vuong", "vuong"),
    "vuong_aic": ("Vuong, AIC-corrected", "vuong"),
    "vuong_bic": ("Vuong, BIC-corrected", "vuong"),
}


def _row(analysis: CountsAnalysis, fitted: Fitted, *cells: Cell) -> Row:
    return Row((fitted.model.label, *cells), "strong" if fitted is analysis.recommended else "body")


def ranking_table(analysis: CountsAnalysis) -> Table | None:
    order = ranked(analysis.fitted)
    if not order:
        return None
    has_bic, rows = not analysis.survey, []
    headers = (
        Header("Model"),
        Header("Parameters", Format.WHOLE, term="parameters"),
        Header("AIC", Format.STATISTIC, term="aic"),
        Header("Above best", Format.STATISTIC, term="aic"),
        *[Header("BIC", Format.STATISTIC, term="bic")] * has_bic,
        Header("Fit", term="boundary"),
    )
    for fitted in order:
        fit, state = fitted.fit, "At a boundary" if fitted.fit.at_boundary else "Regular"
        criteria = fit.aic, fit.aic - order[0].fit.aic, *[fit.bic] * has_bic
        rows.append(_row(analysis, fitted, fit.n_params, *criteria, state))
    note = "Lower is better. All models use the same rows."
    if analysis.regression.selection.n_dropped:
        note = (
            f"Lower is better, but only among these models, which share {analysis.regression.sample.n:,.0f} rows. "
            "Losing rows lowers AIC by itself. To judge a predictor, compare sets of predictors."
        )
    if analysis.survey:
        note += " AIC is the design-based form, which allows for the survey. BIC has no such form."

    return Table("ranking", "Models from best to worst", headers, tuple(rows), (note,))


def zeros_table(analysis: CountsAnalysis) -> Table:
    """Xia's Table 3."""
    sample = analysis.regression.sample
    headers = (
        Header("Model"),
        Header("Number", Format.STATISTIC, "Zeros", "zeros"),
        Header("Share", Format.PERCENT, "Zeros", "zeros"),
        Header("Observed minus expected", Format.STATISTIC),
    )
    rows = [Row(("Observed", sample.zero_share * sample.n, sample.zero_share, ""))]
    for fitted in analysis.distributions:
        share = fitted.zero_share
        rows.append(_row(analysis, fitted, share * sample.n, share, (sample.zero_share - share) * sample.n))
    note = "Hurdle models match the zeros by construction, and matching them does not show that a model fits."
    note += " Numbers are weighted, and scaled to the number of respondents." * bool(sample.survey)
    return Table("zeros", "Zeros captured", headers, tuple(rows), (note,))


def tests_table(analysis: CountsAnalysis) -> Table | None:
    if not analysis.comparisons:
        return None
    rows: list[Row] = []
    for boundary, question in (
        (
            Boundary.NO_OVERDISPERSION,
            f"Is the spread other than {'the binomial' if analysis.regression.ceiling else 'Poisson'}'s?",
        ),
        (Boundary.NO_EXCESS_ZEROS, "Are there extra zeros?"),
    ):
        found = [
            _test_row(analysis, comparison) for comparison in analysis.comparisons if comparison.boundary is boundary
        ]
        rows += [Row((question,), "heading"), *found] if found else []
    headers = (Header("Test"), Header("Models"), Header("Statistic", Format.STATISTIC), P_HEADER, Header("Favours"))
    notes = (
        "Likelihood-ratio p-values allow for the simpler model lying on a boundary, where it does. For extra zeros "
        "they are approximate when the zero part has predictors.",
        "Vuong's p is one-sided. The test was not made for nested models like these; it is given because "
        "papers report it.",
    )
    has_vuong = any(comparison.test == "vuong" for comparison in analysis.comparisons)
    return Table("tests", "Tests between models", headers, tuple(rows), notes if has_vuong else notes[:1])


def _test_row(analysis: CountsAnalysis, comparison: Comparison) -> Row:
    names, evidence = [analysis.fitted[key].model.short for key in comparison.models], comparison.evidence
    title, term = _TESTS[comparison.test]
    if evidence.p >= SIGNIFICANT:
        favours = "Neither clearly"
    else:
        favours = "Not Poisson" if len(names) == 1 else names[evidence.statistic < 0]
    return Row(
        (title, " vs ".join(names), evidence.statistic, evidence.p, favours),
        term=term,
    )


def effects_table(analysis: CountsAnalysis) -> Table | None:
    group = analysis.regression.group
    if group is None:
        return None
    rows = []
    for position, level in enumerate(group.levels[1:]):
        rows.append(Row((f"{level} vs {group.levels[0]}",), "heading"))
        for fitted in analysis.fitted.values():
            if fitted.comparison:
                effect = fitted.comparison.effects[position]
                difference = effect.difference.value if effect.difference else None
                rows.append(_row(analysis, fitted, *ratio_cells(effect.log_ratio), difference))
    headers = (Header("Model"), *ratio_headers(), Header("Difference in means", Format.ESTIMATE, term="difference"))
    note = "Each model's ratio of overall means, zeros included. "
    note += LINEARISED_NOTE if analysis.survey else "Its classical interval holds only if it fits."
    return Table("effects", "Overall effect in each model", headers, tuple(rows), (note,))


def side_by_side(analysis: CountsAnalysis) -> Section:
    """Xia's Table 2, on several scales."""

    def ratio(estimate: Estimate, part: Part) -> Cell:
        if part is ZERO and analysis.spec.zero_link == "probit":
            return Formatted(estimate.value, Format.ESTIMATE)
        return Formatted(estimate.exponentiated[0], Format.RATIO)

    errors: dict[str, Callable[[Estimate, Part], Cell]] = {
        "standard errors": lambda estimate, _: estimate.se,
        "p-values": lambda estimate, _: Formatted(estimate.p, Format.P),
    }

    def choice(title: str, cell: Callable[[Estimate, Part], Cell], is_robust: bool = False) -> Section:
        def table(job: Job) -> tuple[Table]:
            models = analysis.fitted.values()
            coefficients = [fitted.robust_coefficients(job) if is_robust else fitted.coefficients for fitted in models]
            return (_side_by_side(analysis, coefficients, title, cell),)

        return Section(title.lower(), title, (Deferred("table", table, may_warn=False),))

    kinds = ("Linearised",) if analysis.survey else ("Robust", "Classical")
    choices = (
        choice("Ratios", ratio),
        choice("Coefficients", lambda estimate, _: estimate.value),
        *(choice(f"{kind} {name}", cell, kind == "Robust") for kind in kinds for name, cell in errors.items()),
    )
    return Section("side_by_side", "Show", choices, Layout.CHOICE)


def _side_by_side(
    analysis: CountsAnalysis, coefficients: list[list[Coefficient]], scale: str, cell: Callable[[Estimate, Part], Cell]
) -> Table:
    models = list(analysis.fitted.values())
    strata = strata_of(analysis.regression)
    lookups = [{(c.part, c.name): c.estimate for c in own if not is_of_strata(c.term, strata)} for own in coefficients]
    zero_heading = "Zero part" + (" (probit coefficients)" if analysis.spec.zero_link == "probit" else "")
    rows = []
    parts = (COUNT, "Count part", "count_part"), (ZERO, zero_heading, "zero_part"), (DISPERSION, "Spread", "alpha")
    for part, heading, term in parts:
        keys = [key for key in dict.fromkeys(key for lookup in lookups for key in lookup) if key[0] is part]
        rows += [Row((heading,), "heading", term=term)] if keys else []
        for key in keys:
            cells = (
                cell(found, part) if (found := lookup.get(key)) else None if key in lookup else "" for lookup in lookups
            )
            rows.append(Row((key[1].title, *cells)))
    rows.append(Row(("Fit",), "heading"))
    summaries: dict[tuple[str, str], Callable[[Fitted], Cell]] = {
        ("Alpha", "alpha"): _alpha,
        **{(title, "subject_sd"): partial(_component, place) for place, title in enumerate(_component_titles(models))},
        ("Log-likelihood", "loglik"): lambda fitted: _statistic(fitted.fit.loglik, fitted.model.has_likelihood),
        ("Parameters", "parameters"): lambda fitted: Formatted(fitted.fit.n_params, Format.WHOLE),
        ("AIC", "aic"): lambda fitted: _statistic(fitted.fit.aic, fitted.is_ranked),
        ("BIC", "bic"): lambda fitted: _statistic(fitted.fit.bic, fitted.is_ranked),
        ("Mean squared error", "mse"): lambda fitted: _statistic(fitted.mse, True),
    }
    if analysis.survey:
        del summaries["BIC", "bic"]
    rows += [Row((title, *map(summary, models)), term=term) for (title, term), summary in summaries.items()]
    headers = (Header("Term"), *(Header(fitted.model.short, Format.ESTIMATE) for fitted in models))
    note = "The zero part always models the chance of a zero. A dash marks a term with no finite estimate."
    if any(fitted.fit.requested.has_ceiling for fitted in models):
        note += " The ratios of the binomial models are odds ratios."
    note = f"{note} {strata_note(strata)}".strip()
    return Table(
        f"side_by_side_{scale.lower()}", f"Models side by side: {scale.lower()}", headers, tuple(rows), (note,)
    )


def _alpha(fitted: Fitted) -> Cell:
    is_one_number = DISPERSION in fitted.fit.requested.parts and DISPERSION not in fitted.fit.sample.designs
    return fitted.alpha if is_one_number else ""


def _component_titles(models: Sequence[Fitted]) -> list[str]:
    components = max((fitted.components for fitted in models), key=len, default=[])
    return ["Subject SD"] if len(components) == 1 else [sentence_case(component_title(found)) for found in components]


def _component(place: int, fitted: Fitted) -> Cell:
    return components[place].value if (components := fitted.components) else ""


def _statistic(value: float | None, exists: bool) -> Cell:
    return Formatted(value, Format.STATISTIC) if exists else ""
