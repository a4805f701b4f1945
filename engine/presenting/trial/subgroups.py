"""The group's effect within the levels of other variables, each from one model with their interaction."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass

from engine.inference.effects import Effect
from engine.modelling.trial.subgroups import Subgroup, Subgroups
from engine.presenting.forest_plot import Branch, forest_plot
from engine.presenting.values import Values, contrast_values
from engine.presenting.wording import P_HEADER, estimate_header, interval_name, ratio_figures
from engine.report.formats import Format, counted, every, format_value, p_phrase
from engine.report.palette import ANSWER
from engine.report.plot import Plot, Series
from engine.report.precision import clear_below
from engine.report.tree import Figures, Header, Node, Row, Table, Text


@dataclass(frozen=True)
class SubgroupResults:
    """`whole` is everyone analysed, as if they were one subgroup. `outcome` is named where there are several."""

    variables: Sequence[Subgroups]
    whole: Subgroup
    margin: float | None = None
    outcome: str = ""

    @property
    def _reference(self) -> str:
        return self.variables[0].reference

    @property
    def _title(self) -> str:
        return "The effect in subgroups" + (f": {self.outcome}" if self.outcome else "")

    def nodes(self, key: str = "subgroups") -> tuple[Node, ...]:
        verdict = Text(" ".join(map(_verdict, self.variables)), "strong")
        return tuple(filter(None, (verdict, self.forest(key), self._table(key))))

    def _lines(self) -> Iterator[tuple[int, str, Subgroups | None, Subgroup | None]]:
        """Each comparison's place and a label, with a subgroup, or a variable to head its subgroups, or neither."""
        for place, contrast in enumerate(self.whole.contrasts):
            if len(self.whole.contrasts) > 1:
                yield place, f"{contrast.level} vs {self._reference}", None, None
            yield place, self.whole.level, None, self.whole
            for variable in self.variables:
                yield place, variable.title, variable, None
                yield from ((place, subgroup.level, None, subgroup) for subgroup in variable.levels)

    def forest(self, key: str = "subgroups") -> Plot | None:
        contrasts = self.whole.contrasts
        compared = contrasts[0].level if len(contrasts) == 1 else "Group"
        branches = [
            Branch("", printed=(compared, self._reference, "Ratio", "p for")),
            Branch("", printed=("events/n", "events/n", f"({interval_name()})", "interaction")),
        ]
        for place, label, variable, subgroup in self._lines():
            if subgroup is None:
                p = format_value(_interaction_p(variable) if variable else "", Format.P)
                branches.append(Branch(label, printed=("", "", "", p)))
                continue
            log_ratio = subgroup.contrasts[place].log_ratio
            tallies = (
                f"{format_value(subgroup.events[at], Format.WHOLE)}/{subgroup.sizes[at]:,.0f}" for at in (place + 1, 0)
            )
            ratio = ratio_figures(log_ratio) or Figures.of([None], Format.RATIO)
            series = Series(style=None if subgroup is self.whole else ANSWER)
            branches.append(Branch(label, log_ratio, series, (*tallies, ratio.text(), "")))
        caption = "Each test of interaction is of all the groups together." * (len(contrasts) > 1)
        axis = f"Ratio of {compared if len(contrasts) == 1 else 'each group'} to {self._reference}"
        return forest_plot(f"{key}_forest", self._title, axis, branches, caption, self.margin)

    def _table(self, key: str) -> Table:
        contrasts = self.whole.contrasts
        sides = contrasts[0].level if len(contrasts) == 1 else "Group", self._reference
        headers = (
            Header("Subgroup"),
            *(Header(title, Format.WHOLE, side) for side in sides for title in ("n", "Events")),
            estimate_header("Ratio", "ratio"),
            P_HEADER,
            Header("Interaction p", Format.P, term="interaction"),
        )
        rows = []
        for place, label, variable, subgroup in self._lines():
            if subgroup:
                tallies = (tally[at] for at in (place + 1, 0) for tally in (subgroup.sizes, subgroup.events))
                contrast = subgroup.contrasts[place]
                cells = label, *tallies, ratio_figures(contrast.log_ratio), contrast.p, ""
                rows.append(Row(cells, "strong" if subgroup is self.whole else "body"))
            elif variable:
                rows.append(Row((label, *[""] * 6, _interaction_p(variable)), "strong"))
            else:
                rows.append(Row((label,), "heading"))
        return Table(key, self._title, headers, tuple(rows), _notes(self.variables))


def _interaction_p(found: Subgroups) -> float | None:
    return found.interaction.p if found.interaction else None


def _verdict(found: Subgroups) -> str:
    if found.interaction is None:
        return f"Too few levels of {found.title} have events in every group to test whether the effect depends on it."
    verb = "depends" if found.interaction.p < clear_below() else "does not clearly depend"
    return f"The effect {verb} on {found.title} (interaction test, {p_phrase(found.interaction.p)})."


def _notes(variables: Sequence[Subgroups]) -> tuple[str, ...]:
    notes = [
        "By the answer's method, with the same adjustment. Judge by the interaction test, not by which levels have "
        "a small p. Unless the protocol named a variable, its finding is exploratory."
        + f" The {len(variables)} tests are not adjusted for their number."
        * (len(variables) > 1)
    ]
    named = [(f"{found.title}: {subgroup.level}", subgroup) for found in variables for subgroup in found.levels]
    if lost := [name for name, subgroup in named if not all(c.log_ratio for c in subgroup.contrasts)]:
        notes.append(f"No ratio, and not in the test, as a group is too small or has no events there: {every(lost)}.")
    if thin := [name for name, subgroup in named if subgroup.sparse and name not in lost]:
        notes.append(f"A few account for most of the events, so intervals may be too narrow: {every(thin)}.")
    notes += [
        f'{counted(found.missing, "observation")} with no "{found.title}" count only under All.'
        for found in variables
        if found.missing
    ]
    return tuple(notes)


def subgroup_values(variables: Sequence[Subgroups]) -> Values:
    """The first variable's, and with several, each one's under `variables`."""

    def of_level(subgroup: Subgroup, place: int, contrast: Effect) -> Values:
        own = {"group_n": subgroup.sizes[place], "group_events": subgroup.events[place]}
        against = {"reference_n": subgroup.sizes[0], "reference_events": subgroup.events[0]}
        return {"subgroup": subgroup.level, "n": subgroup.n, **contrast_values(contrast), **own, **against}

    values = [
        {
            "variable": found.name,
            "levels": [
                of_level(subgroup, place, contrast)
                for subgroup in found.levels
                for place, contrast in enumerate(subgroup.contrasts, 1)
            ],
            "interaction": found.interaction and asdict(found.interaction),
        }
        for found in variables
    ]
    return values[0] | ({"variables": values} if len(values) > 1 else {})
