"""Runs a study, showing the cells as they finish."""

from dataclasses import replace
from functools import partial

from engine.analyses.study import manuscript, r_script
from engine.analyses.study.answer import card_of, statements_of
from engine.analyses.study.cells import Cell, Study, fit_cell, waiting_cell
from engine.analyses.study.checks import StudyChecks
from engine.analyses.study.grid import lay_out
from engine.analyses.study.pages import study_pages
from engine.analyses.study.spec import StudySpec
from engine.data.dataset import Dataset
from engine.jobs import Job
from engine.messages import IncompleteError, Notice, UserError
from engine.modelling.limits import MOST_GROUPS
from engine.modelling.rows import select_rows
from engine.modelling.terms import categorical_of
from engine.modelling.trial.baseline import allocation_of
from engine.presenting.trial.extras import Extras, describe_baseline, without_group
from engine.presenting.values import Values, contrast_values, notice_values
from engine.presenting.wording import notes_pages, texts
from engine.report.formats import Format, counted, format_value, ranged
from engine.report.precision import precision
from engine.report.tree import Node, Result, Text
from engine.report.unit_words import units

# More cells than this are shown a few at a time, so that drawing never outweighs fitting.
MOST_REDRAWS = 24
MOST_CAUTIONS = 3


def run(dataset: Dataset, spec: StudySpec, job: Job) -> Result:
    if not spec.outcomes:
        raise IncompleteError("Lay out the outcomes: which column holds each measure at each visit.")
    cells = [waiting_cell(dataset, spec, outcome) for outcome in spec.outcomes]
    measures, visits = lay_out(spec.outcomes, dataset)

    def study(whole: Extras) -> Study:
        rows = (tuple(cells[row.cells[v]] if v in row.cells else None for v in visits) for row in measures)
        return Study(spec, tuple(cells), tuple(rows), whole)

    for done, cell in enumerate(cells):
        job.progress(f"Fitting {done + 1} of {len(cells)} outcomes", done, len(cells))
        if done and done % (1 + len(cells) // MOST_REDRAWS) == 0:
            job.publish(partial(present, study(Extras())))
        cells[done] = fit_cell(dataset, spec, cell, job.quiet())
    if not any(cell.findings for cell in cells):
        first = cells[0].notices[0]
        raise UserError(first.code, first.text, *first.actions, quoting=first.quoting)
    finished = study(_whole(dataset, spec, cells, job))
    checks = StudyChecks(dataset, finished)
    return replace(
        present(finished),
        slow_values=checks.values,
        manuscript=partial(manuscript.write, dataset, finished, checks),
        script=partial(r_script.write, dataset, finished),
    )


def _whole(dataset: Dataset, spec: StudySpec, cells: list[Cell], job: Job) -> Extras:
    if spec.group is None:
        return Extras(notices=without_group(spec))
    grouped = select_rows(dataset, [spec.group], spec.weights).used
    groups = allocation_of(
        dataset, spec, categorical_of(dataset, spec.group, grouped, spec.reference, MOST_GROUPS).levels
    )
    # A cell whose baseline column cannot be used has said so, and must not take the table with it.
    names = spec.changed({"outcomes": [cell.outcome for cell in cells if cell.findings]}).described(dataset)
    whole = Extras(unprinted=[name for cell in cells if cell.findings for name in cell.findings.extras.unprinted])
    whole.about_groups = describe_baseline(whole, dataset, names, spec, groups, job)
    return whole


def present(study: Study) -> Result:
    notices = _notices(study)
    pages = [*study_pages(study), *notes_pages(notices)]
    sizes = [found.n for _, found in study.fitted]
    span = ranged(sizes) if sizes else "No"
    filled = ", with gaps filled in" * bool(study.imputations)
    word = precision().member if study.spec.subject else units("")
    rows = Text(
        f"{span} {word or ('observations' if study.spec.weights else 'rows')} used for each outcome{filled}", "note"
    )
    statements = statements_of(study)
    answer: tuple[Node, ...] = (*texts(statements), *_beside_answer(notices))
    return Result(answer, tuple(pages), _values(study, notices), rows, card=card_of(study, statements))


def _beside_answer(notices: list[Notice]) -> list[Notice]:
    """The first caution of each kind, gravest first. Nearly every study has some sparse outcome."""
    cautions = [notice for notice in notices if notice.level != "info" and notice.code != "sparse_sample"]
    firsts = [
        next(notice for notice in cautions if notice.code == code) for code in dict.fromkeys(n.code for n in cautions)
    ]
    shown = cautions if len(cautions) <= MOST_CAUTIONS else firsts
    rest = Notice("more_cautions", f"Notes has {counted(len(cautions) - len(shown), 'more caution')} of these kinds.")
    return [*shown, *[rest] * (len(shown) < len(cautions))]


def _notices(study: Study) -> list[Notice]:
    """What several cells say in the same words is said once. The numbers analysed have their own table."""
    cells_by_notice: dict[tuple[str, str], tuple[Notice, list[Cell]]] = {}
    for cell in study.cells:
        for notice in cell.notices:
            if notice.code not in ("rows_dropped", "much_loss", "needs_group"):
                cells_by_notice.setdefault((notice.code, notice.in_full), (notice, []))[1].append(cell)
    notices = []
    for notice, cells in cells_by_notice.values():
        where = "Every outcome" if len(cells) == len(study.cells) > 1 else "; ".join(cell.title for cell in cells)
        notices.append(notice.prefixed(f"{where}{' could not be analysed.' if cells[0].trouble else ':'} "))
    if study.imputations:
        text = (
            f"Gaps were filled in {ranged(study.imputations)} times, and each effect is pooled. Descriptions and "
            "single models use the complete rows. Open an outcome to see the complete rows' own result."
        )
        notices.append(Notice("imputed", text))
    if lost := [
        cell.values["n_dropped"] / (cell.values["n_dropped"] + found.n)
        for cell, found in study.fitted
        if cell.values["n_dropped"]
    ]:
        most = format_value(max(lost), Format.PERCENT)
        text = f"Each outcome uses the rows that have every value that it needs; up to {most} are left out."
        notices.append(Notice("rows_dropped", text, "caution" if max(lost) > 0.1 else "info"))
    return sorted([*notices, *study.whole.notices], key=lambda notice: notice.level != "problem")


def _values(study: Study, notices: list[Notice]) -> Values:
    return {
        "outcomes": [cell.outcome.model_dump() for cell in study.cells],
        "analyses": [cell.values for cell in study.cells],
        "effects": [
            {"index": study.cells.index(cell), **cell.outcome.model_dump(), **contrast_values(contrast), "p_holm": holm}
            for cell, contrast, holm in study.leads()
        ],
        **study.whole.values,
        "notices": notice_values(notices),
    }
