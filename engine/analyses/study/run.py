"""Runs a study, showing the cells as they finish."""

from collections import Counter
from dataclasses import replace
from functools import partial

from engine.analyses.counts import run as counts
from engine.analyses.study import manuscript, r_script
from engine.analyses.study.cells import Cell, Study, fit_cell, waiting_cell
from engine.analyses.study.grid import lay_out
from engine.analyses.study.pages import study_pages
from engine.analyses.study.spec import StudySpec
from engine.data.dataset import Dataset
from engine.jobs import Job
from engine.messages import IncompleteError, Notice, UserError
from engine.modelling.limits import MOST_GROUPS
from engine.modelling.menu import MODELS
from engine.modelling.rows import select_rows
from engine.modelling.terms import categorical_of
from engine.modelling.trial.baseline import allocation_of
from engine.presenting.trial.contrasts import contrast_values
from engine.presenting.trial.extras import Extras, describe_baseline, without_group
from engine.presenting.values import Values, notice_values
from engine.presenting.wording import change_phrase, notes_pages, ratio_phrase
from engine.report.formats import counted, p_phrase, ranged
from engine.report.precision import clear_below
from engine.report.tree import Node, Result, Section, Text

# More cells than this are shown a few at a time, so that drawing never outweighs fitting.
MOST_REDRAWS = 24
# Nearly every study has these cautions, so they stay under Notes.
_ROUTINE = ("rows_dropped", "sparse_sample")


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
        raise UserError(first.code, first.text, *first.actions)
    finished = study(_whole(dataset, spec, cells, job))
    result = replace(present(finished), slow_values=partial(_with_slow_values, dataset, finished))
    return replace(
        result,
        manuscript=partial(manuscript.write, dataset, finished, result.answer),
        script=partial(r_script.write, dataset, finished),
    )


def _with_slow_values(dataset: Dataset, study: Study, job: Job) -> Values:
    """Each cell with all that it gives when run alone, its checks too. The window shows those once a cell is opened."""
    return {
        "analyses": [
            counts.run(dataset, study.spec.alone(cell.outcome), job.quiet()).all_values(job.quiet())
            if cell.findings
            else cell.values
            for cell in study.cells
        ]
    }


def _whole(dataset: Dataset, spec: StudySpec, cells: list[Cell], job: Job) -> Extras:
    if spec.group is None:
        return Extras(notices=without_group(spec))
    grouped = select_rows(dataset, [spec.group], spec.weights).used
    groups = allocation_of(
        dataset, spec, categorical_of(dataset, spec.group, grouped, spec.reference, MOST_GROUPS).levels
    )
    # A cell whose baseline column cannot be used has said so, and must not take the table with it.
    names = spec.changed({"outcomes": [cell.outcome for cell in cells if cell.findings]}).described(dataset)
    whole = Extras()
    whole.pages.append(Section("balance", "Groups", tuple(describe_baseline(whole, dataset, names, spec, groups, job))))
    return whole


def present(study: Study) -> Result:
    notices = _notices(study)
    problems = [notice for notice in notices if notice.level != "info" and notice.code not in _ROUTINE]
    pages = [*study_pages(study), *notes_pages(notices)]
    if len(problems) > 1:
        text = f"{len(problems)} matters need your attention before you report this: see Notes."
        problems = [Notice("several_problems", text, problems[0].level)]
    sizes = [int(found.summary.n) for _, found in study.fitted]
    span = ranged(sizes) if sizes else "No"
    rows = Text(f"{span} {'observations' if study.spec.weights else 'rows'} used for each outcome", "note")
    return Result((*_sentences(study), *problems), tuple(pages), _values(study, notices), rows)


def _sentences(study: Study) -> list[Node]:
    total = counted(len(study.cells), "outcome")
    if not study.finished:
        return [Text(f"Analysing {total}…", "answer"), Text("The table fills in as each one finishes.")]
    best = Counter(found.recommended for _, found in study.fitted if found.recommended)
    usual = [f"{MODELS[key].phrase}, for {n} of {total}" for key, n in best.items() if 2 * n > best.total()]
    models = Text(f"Best description: {usual[0] if usual else 'it varies with the outcome'}.", "strong")
    if not study.levels:
        return [Text(f"{total} described", "answer"), Text("Choose the groups to compare them in each."), models]
    tested = [
        (holm, each.p, cell, each) for cell, each, holm in study.leads() if holm is not None and each.p is not None
    ]
    who = " and ".join(reversed(study.levels)) if len(study.levels) == 2 else "the groups"
    if not tested:
        return [Text(f"No comparison of {who} could be made", "answer"), models]
    clear = {cell for holm, _, cell, _ in tested if holm < clear_below()}
    among = counted(len({cell for _, _, cell, _ in tested}), "outcome")
    lead = f"No clear difference between {who} in {among}"
    if clear:
        lead = f"{who if len(study.levels) == 2 else 'The groups'} differed in {len(clear)} of {among}"
        if not study.spec.randomised:
            link = f"{study.levels[1]} is" if len(study.levels) == 2 else "The groups are"
            lead = f"{link} associated with a difference in {len(clear)} of {among}"
    plain = sum(p < clear_below() for _, p, _, _ in tested)
    basis = (
        f"That allows for {counted(len(tested), 'comparison')} (Holm); taken one at a time, {plain} had p "
        f"below {clear_below():g}."
    )
    if key := study.spec.protocol_model:
        basis += f" From the protocol's model: {MODELS[key].phrase}."
    holm, p, cell, first = min(tested, key=lambda each: each[1])
    figures = f"a group had no events; exact {p_phrase(p)}"
    if first.log_ratio:
        figures = (
            f"{change_phrase(first.log_ratio.exponentiated[0])} with {first.level}; {ratio_phrase(first.log_ratio)}"
        )
    which = "The clearest" if clear else "The closest to a difference"
    clearest = f"{which} is {cell.title}: {figures}; Holm {p_phrase(holm)}."
    return [Text(lead, "answer"), Text(basis), Text(clearest), models]


def _notices(study: Study) -> list[Notice]:
    """What several cells say in the same words is said once. The numbers analysed have their own table."""
    cells_by_notice: dict[tuple[str, str], tuple[Notice, list[Cell]]] = {}
    for cell in study.cells:
        for notice in cell.notices:
            if notice.code not in ("rows_dropped", "needs_group"):
                cells_by_notice.setdefault((notice.code, notice.text), (notice, []))[1].append(cell)
    notices = []
    for notice, cells in cells_by_notice.values():
        where = "Every outcome" if len(cells) == len(study.cells) > 1 else "; ".join(cell.title for cell in cells)
        notices.append(
            replace(notice, text=f"{where}{' could not be analysed.' if cells[0].trouble else ':'} {notice.text}")
        )
    if lost := [
        cell.values["n_dropped"] / (cell.values["n_dropped"] + found.summary.n)
        for cell, found in study.fitted
        if cell.values["n_dropped"]
    ]:
        text = f"Each outcome uses the rows that have every value that it needs; up to {max(lost):.1%} are left out."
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
