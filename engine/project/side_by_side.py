"""A project's manuscript: that of its primary analysis, with the others set beside it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from engine.modelling.spec import Spec
from engine.presenting.wording import P_HEADER, estimate_header
from engine.report.formats import Format, every, sentence_case
from engine.report.manuscript import Manuscript
from engine.report.precision import using
from engine.report.tree import Figures, Header, Row, Table

_PRIMARY, _SENSITIVITY, _OTHER = "Primary analysis", "Sensitivity analyses", "Other analyses"


@dataclass(frozen=True)
class Written:
    """An analysis of the project, by its id."""

    id: str
    title: str
    spec: Spec
    manuscript: Manuscript


def primary_of(analyses: Sequence[Written]) -> Written:
    """The first that was fixed beforehand or, failing that, the first."""
    return next((written for written in analyses if written.spec.planned == "beforehand"), analyses[0])


def project_manuscript(analyses: Sequence[Written]) -> Manuscript:
    primary = primary_of(analyses)
    main, others = primary.manuscript, [written for written in analyses if written is not primary]
    if not others:
        return main
    asked = {(estimate.outcome, estimate.comparison) for estimate in main.estimates}
    roles: dict[str, list[Written]] = {_PRIMARY: [primary], _SENSITIVITY: [], _OTHER: []}
    for written in others:
        repeats = any((estimate.outcome, estimate.comparison) in asked for estimate in written.manuscript.estimates)
        roles[_SENSITIVITY if repeats else _OTHER].append(written)
    named = [
        f"{kind} {'analyses' if roles[role][1:] else 'analysis'} ({every([w.title for w in roles[role]])})"
        for kind, role in (("sensitivity", _SENSITIVITY), ("other", _OTHER))
        if roles[role]
    ]
    method = f"The primary analysis ({primary.title}) is described above, and the {every(named)} in the Supplement."
    result = f"Table {len(main.tables) + 1} sets the analyses side by side."
    theirs = (
        f"{written.title}: {limitation}"
        for written in others
        for limitation in written.manuscript.limitations
        if limitation not in main.limitations
    )
    with using(primary.spec.precision):
        table = _table(roles, primary.spec.confidence)
    return replace(
        main,
        methods=(*main.methods, method),
        results=(*main.results, result),
        tables=(*main.tables, table),
        limitations=(*main.limitations, *theirs),
    )


def _table(roles: dict[str, list[Written]], level: float) -> Table:
    analyses = [written for members in roles.values() for written in members]
    estimates = [estimate for written in analyses for estimate in written.manuscript.estimates]
    outcomes, comparisons, measures = (
        list(dict.fromkeys(getattr(estimate, key) for estimate in estimates))
        for key in ("outcome", "comparison", "measure")
    )
    rows = []
    for role, members in roles.items():
        rows += [Row((role,), "heading")] * bool(members)
        for written in members:
            for estimate in written.manuscript.estimates:
                label = [
                    written.title,
                    estimate.outcome * (len(outcomes) > 1),
                    estimate.comparison * (len(comparisons) > 1),
                ]
                method = estimate.method + f" ({estimate.measure})" * (len(measures) > 1)
                ratio = Figures.of(estimate.limits, Format.RATIO) if estimate.limits else None
                rows.append(Row((": ".join(dict.fromkeys(filter(None, label))), method, estimate.n, ratio, estimate.p)))
            if not written.manuscript.estimates:
                rows.append(Row((written.title, "See the Supplement", "", "", "")))
    ratio_title = sentence_case(measures[0]) if len(measures) == 1 else "Ratio"
    headers = (
        Header("Analysis"),
        Header("Method"),
        Header("n", Format.WHOLE),
        estimate_header(ratio_title, "ratio"),
        P_HEADER,
    )
    notes = tuple(
        f"The intervals of {written.title} are at the {written.spec.confidence * 100:.6g}% level."
        for written in analyses
        if written.spec.confidence != level
    )
    title = "The analyses side by side" + (f": {comparisons[0]}" if len(comparisons) == 1 else "")
    return Table("side_by_side_analyses", title, headers, tuple(rows), notes)
