"""The group's effect within each level of another variable, from one Poisson model with their interaction."""

from dataclasses import asdict

from engine.modelling.trial.contrasts import Contrast
from engine.modelling.trial.subgroups import Subgroups
from engine.presenting.forest_plot import Branch, forest_plot
from engine.presenting.trial.contrasts import contrast_cells, contrast_values
from engine.presenting.values import Values
from engine.presenting.wording import ratio_headers
from engine.report.formats import Format, counted, listed, p_phrase
from engine.report.plot import Series
from engine.report.precision import clear_below
from engine.report.tree import Header, Node, Row, Table, Text


def subgroup_nodes(
    found: Subgroups, overall: tuple[Contrast, ...], key: str = "subgroups", outcome: str = ""
) -> tuple[Node, ...]:
    """`outcome` goes into the titles, where there are several."""
    rows, branches = [], []
    for position, whole in enumerate(overall):
        pair = f"{whole.level} vs {found.reference}"
        if len(overall) > 1:
            rows.append(Row((pair,), "heading"))
            branches.append(Branch(pair))
        for subgroup in found.levels:
            rows.append(Row((subgroup.level, subgroup.n, *contrast_cells(subgroup.contrasts[position]))))
            branches.append(Branch(f"{found.title}: {subgroup.level}", subgroup.contrasts[position].log_ratio))
        rows.append(
            Row(
                ("Everyone", sum(subgroup.n for subgroup in found.levels) + found.missing, *contrast_cells(whole)),
                "strong",
            )
        )
        branches.append(Branch("Everyone", whole.log_ratio, Series()))
    title = f"Effect within levels of {found.title}" + (f": {outcome}" if outcome else "")
    ratio = f"Ratio of {overall[0].level if len(overall) == 1 else 'each group'} to {found.reference}"
    headers = (Header(found.title), Header("n", Format.WHOLE), *ratio_headers())
    nodes = (
        Text(_verdict(found), "strong"),
        forest_plot(f"{key}_forest", title, ratio, branches),
        Table(key, title, headers, tuple(rows), _notes(found)),
    )
    return tuple(filter(None, nodes))


def _verdict(found: Subgroups) -> str:
    if found.interaction is None:
        return f"Too few levels of {found.title} have events in every group to test whether the effect depends on it."
    verb = "depends" if found.interaction.p < clear_below() else "does not clearly depend"
    return f"The effect {verb} on {found.title} (interaction test, {p_phrase(found.interaction.p)})."


def _notes(found: Subgroups) -> tuple[str, ...]:
    notes = [
        "By the answer's method, with the same adjustment. Judge by the interaction test, not by which levels have "
        "a small p. Unless the protocol named this variable, the finding is exploratory."
    ]
    if lost := [subgroup.level for subgroup in found.levels if not all(c.log_ratio for c in subgroup.contrasts)]:
        notes.append(f"No ratio, and not in the test, as a group has too few people or events there: {listed(lost)}.")
    if thin := [subgroup.level for subgroup in found.levels if subgroup.sparse and subgroup.level not in lost]:
        notes.append(f"Events come mostly from a few people, so intervals may be too narrow: {listed(thin)}.")
    if found.missing:
        notes.append(f'{counted(found.missing, "observation")} with no "{found.title}" count only under Everyone.')
    return tuple(notes)


def subgroup_values(found: Subgroups) -> Values:
    return {
        "levels": [
            {
                "subgroup": subgroup.level,
                "n": subgroup.n,
                **contrast_values(contrast),
            }
            for subgroup in found.levels
            for contrast in subgroup.contrasts
        ],
        "interaction": found.interaction and asdict(found.interaction),
    }
