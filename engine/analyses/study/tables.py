"""The tables of a study: one row for each cell, under its measure. A click on a row opens that cell."""

from collections.abc import Callable, Iterable

from engine.analyses.study.cells import Cell, CellFindings, Study
from engine.families.base import COUNT, ZERO, Part
from engine.families.links import LINKS
from engine.families.two_part import TwoPart
from engine.inference.effects import Effect
from engine.modelling.menu import MODELS
from engine.presenting.wording import P_HEADER, contrast_cells, interval_headers, ratio_cells, ratio_headers
from engine.report import tree
from engine.report.formats import Format, listed
from engine.report.precision import clear_below, level_text
from engine.report.tree import Header, Layout, Row, Section, Table

HOLM_HEADER = Header("Holm p", Format.P, term="holm")
Line = tuple[tree.Cell, ...]


def cell_table(
    study: Study,
    key: str,
    title: str,
    headers: Iterable[Header],
    lines: Callable[[Cell, CellFindings], Iterable[Line]],
    *notes: str,
) -> Table:
    """`lines` gives what follows the visit, in one row or several. A study of one visit lists its measures plainly."""
    by_visit = any(sum(cell is not None for cell in row) > 1 for row in study.rows)
    headers = (Header("Visit" if by_visit else "Outcome"), *headers)
    rows = []
    for row in study.rows:
        cells = [cell for cell in row if cell]
        if by_visit:
            rows.append(Row((cells[0].measure,), "heading"))
        for cell in cells:
            label = cell.outcome.visit or cell.measure if by_visit else cell.title
            blank = ((None if cell.trouble else "",) * (len(headers) - 1),)
            found = lines(cell, cell.findings) if cell.findings else blank
            rows += [Row((label, *line), action=cell.opening) for line in found]
    return Table(key, title, headers, tuple(rows), notes)


def _level_headers(study: Study) -> list[Header]:
    return [Header("Group")] if len(study.levels) > 2 else []


def _level(study: Study, findings: CellFindings, level: str) -> Line:
    return (f"{level} vs {findings.levels[0]}",) if len(study.levels) > 2 else ()


def _best(findings: CellFindings) -> str:
    return MODELS[findings.recommended].short if findings.recommended else "None"


def overview_table(study: Study) -> Table:
    first = [Header("n", Format.WHOLE), Header("Best model", term="aic")]
    if not study.spec.group:
        return cell_table(study, "overview", "The outcomes", first, lambda _, found: [(found.summary.n, _best(found))])
    adjusted = {(cell, contrast.level): p for cell, contrast, p in study.leads()}

    def lines(cell: Cell, found: CellFindings) -> Iterable[Line]:
        for contrast in found.lead:
            holm = adjusted.get((cell, contrast.level), "")
            yield found.n, _best(found), *_level(study, found, contrast.level), *contrast_cells(contrast), holm

    protocol = study.spec.protocol_model
    usual = listed(list(dict.fromkeys(found.method.phrase for _, found in study.fitted)))
    source = f"the protocol's model, {MODELS[protocol].phrase}" if protocol else usual
    tests = sum(contrast.p is not None for _, contrast, _ in study.leads())
    baselines = [cell.outcome.baseline for cell in study.cells]
    adjusted_for = ["the predictors"] if study.spec.predictors else []
    if any(baselines):
        adjusted_for.append("each measure's baseline" + ("" if all(baselines) else ", where it has one"))
    adjustment = f"adjusted for {listed(adjusted_for)}" if adjusted_for else "not adjusted"
    notes = [f"Ratios of overall means, from {source}, {adjustment}. Holm's p allows for all {tests} comparisons."]
    if lost := [cell.title for cell in study.cells if any(notice.code == "protocol_failed" for notice in cell.notices)]:
        notes.append(f"The protocol's model gives no estimate for {'; '.join(lost)}, so the usual headline is shown.")
    notes += [f"{cell.title} could not be analysed. {cell.trouble}" for cell in study.cells if cell.trouble]
    headers = (*first, *_level_headers(study), *ratio_headers(), HOLM_HEADER)
    title = " vs ".join(reversed(study.levels)) if len(study.levels) == 2 else "The effect"
    return cell_table(study, "overview", f"{title} in each outcome", headers, lines, *notes)


def contrasts_table(
    study: Study, key: str, title: str, sides: dict[str, Callable[[CellFindings], tuple[Effect, ...]]], note: str
) -> Table:
    """Two ways of estimating each effect, side by side."""

    def lines(_: Cell, found: CellFindings) -> Iterable[Line]:
        for pair in zip(*(side(found) for side in sides.values()), strict=True):
            figures = (figure for contrast in pair for figure in (*contrast_cells(contrast)[:3], contrast.p))
            yield *_level(study, found, pair[0].level), *figures

    headers = [
        Header(header.title, header.format, name, header.term)
        for name in sides
        for header in (*interval_headers("Ratio", Format.RATIO, "ratio"), P_HEADER)
    ]
    return cell_table(
        study, key, title, (*_level_headers(study), *headers), lines, f"With {level_text()} intervals. {note}"
    )


def counts_table(study: Study) -> Table:
    """Xia's Table 1."""
    headers = (
        Header("n", Format.WHOLE),
        Header("Zeros", Format.PERCENT),
        Header("Mean", Format.STATISTIC),
        Header("Variance", Format.STATISTIC),
        Header("Variance over mean", Format.STATISTIC, term="poisson"),
    )

    def lines(_: Cell, found: CellFindings) -> Iterable[Line]:
        summary = found.summary
        yield summary.n, summary.zero_share, summary.mean, summary.variance, summary.variance / summary.mean

    note = "Of the rows analysed. Poisson counts have a variance equal to their mean."
    return cell_table(study, "counts", "Zeros, mean and variance", headers, lines, note)


def model_keys(study: Study) -> list[str]:
    return [key for key in MODELS if any(key in found.models for _, found in study.fitted)]


def zeros_table(study: Study) -> Table:
    """Xia's Table 3."""
    keys = model_keys(study)
    headers = [Header(MODELS[key].short, Format.PERCENT, "Expected by each model", "zeros") for key in keys]

    def lines(_: Cell, found: CellFindings) -> Iterable[Line]:
        yield found.summary.zero_share, *(found.models[key].zero_share if key in found.models else None for key in keys)

    note = "Hurdle models match the zeros by construction, and matching them does not show that a model fits."
    return cell_table(study, "zeros", "Zeros captured", (Header("Observed", Format.PERCENT), *headers), lines, note)


def parts_section(study: Study) -> Section | None:
    """Xia's Table 4, for each model with a zero part. The protocol's comes first, or else the most often best."""
    best = [found.recommended for _, found in study.fitted]
    choices = []
    for key in sorted(
        model_keys(study), key=lambda key: (key != study.spec.protocol_model, -best.count(key), key != "zinb")
    ):
        family = MODELS[key].family(LINKS[study.spec.zero_link])
        if isinstance(family, TwoPart):
            tables = tuple(_part_table(study, key, family, part) for part in (COUNT, ZERO))
            choices.append(Section(key, MODELS[key].label, tables))
    return Section("model", "Model", tuple(choices), Layout.CHOICE) if choices else None


def _part_table(study: Study, key: str, family: TwoPart, part: Part) -> Table:
    estimates = {
        (cell, level): found.models[key].effects.get((part, level)) if key in found.models else None
        for cell, found in study.fitted
        for level in found.levels[1:]
    }
    adjusted = study.adjusted({place: estimate.p if estimate else None for place, estimate in estimates.items()})
    if part is COUNT:
        title, ratios = f"count part, {family.count_meaning}", ratio_headers("Rate ratio", "rate_ratio")[:4]
        notes = ["A change of −14% is a reduction of 14%."]
    else:
        title, ratios = f"zero part, {family.zero_meaning}", interval_headers("Odds ratio", Format.RATIO, "odds_ratio")
        ratios = ratios if study.spec.zero_link == "logit" else ()
        notes = [f"A coefficient above 0 means a greater chance of {family.zero_meaning}. A dash: no finite estimate."]
    notes[0] += " Errors are robust (leave-one-out), and Holm's p allows for this table's rows."
    if any(":" in term and (study.spec.group or "") in term.split(":") for term in study.spec.predictors):
        notes.append(
            "The group is in an interaction, so this is its effect where the other term is 0 or the reference."
        )

    def lines(cell: Cell, found: CellFindings) -> Iterable[Line]:
        for level in found.levels[1:]:
            estimate = estimates[cell, level]
            raw, p = ((estimate.value, estimate.se), estimate.p) if estimate else ((None, None), None)
            yield (
                *_level(study, found, level),
                *raw,
                *ratio_cells(estimate)[: len(ratios)],
                p,
                adjusted.get((cell, level), ""),
            )

    headers = (
        *_level_headers(study),
        Header("Coefficient", Format.ESTIMATE, term="coefficient"),
        Header("SE", Format.ESTIMATE, term="standard_error"),
        *ratios,
        P_HEADER,
        HOLM_HEADER,
    )
    return cell_table(study, f"{key}_{part.name.lower()}", f"{MODELS[key].short}: {title}", headers, lines, *notes)


def analysed_table(study: Study) -> Table:
    headers = [Header(title, Format.WHOLE, level) for level in study.levels for title in ("Analysed", "Missing")]

    def lines(_: Cell, found: CellFindings) -> Iterable[Line]:
        numbers = {
            numbers["level"]: (numbers["analysed"], numbers["missing"]) for numbers in found.extras.values["numbers"]
        }
        yield tuple(count for level in study.levels for count in numbers.get(level, (0, None)))

    return cell_table(study, "analysed", "Numbers analysed", headers, lines)


def interactions_table(study: Study, name: str, title: str) -> Table:
    def p_of(found: CellFindings) -> float | None:
        variables = found.extras.subgroups.variables if found.extras.subgroups else ()
        return next((own.interaction.p for own in variables if own.name == name and own.interaction), None)

    tests = {(cell, ""): p_of(found) for cell, found in study.fitted}
    adjusted = study.adjusted(tests)
    note = f"A p below {clear_below():g} suggests that the effect differs between its levels."
    return cell_table(
        study,
        f"interactions_{study.spec.subgroups.index(name)}",
        f"Does the effect depend on {title}?",
        (Header("Interaction p", Format.P, term="interaction"), HOLM_HEADER),
        lambda cell, _: [(tests[cell, ""], adjusted.get((cell, ""), ""))],
        note,
    )
