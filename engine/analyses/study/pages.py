"""The pages of a study."""

from collections.abc import Callable
from dataclasses import replace

from engine.analyses.study import tables
from engine.analyses.study.cells import Cell, CellFindings, Study
from engine.modelling.menu import MODELS
from engine.presenting.forest_plot import Branch, forest_plot
from engine.presenting.frequency_plots import distribution_plot, fit_plot
from engine.report.plot import Plot, Series
from engine.report.tree import Layout, Node, Section, Text

MOST_ACROSS = 3
# The models of Xia's Figure 2. The others can be switched on.
_SHOWN = [key for key, model in MODELS.items() if model.is_basic]


def study_pages(study: Study) -> list[Section]:
    pages = [
        replace(
            _page("overview", "Answer", tables.overview_table(study), effect_forest(study), _sensitivity(study)),
            heading="Overview",
        ),
        _page(
            "counts",
            "Counts",
            tables.counts_table(study),
            _multiples(study, "distribution", "Distributions", _distribution),
        ),
        _page("fit", "Fit", tables.zeros_table(study), _multiples(study, "fit", "Observed and fitted", _fit)),
    ]
    if study.levels:
        pages += [
            _page("parts", "Count and zero parts", tables.parts_section(study)),
            _page(
                "balance",
                "Groups",
                *study.whole.about_groups,
                tables.analysed_table(study),
                _crude(study),
            ),
            _page("subgroups", "Subgroups", *_subgroups(study)),
        ]
    return [page for page in pages if page.children]


def _page(key: str, title: str, *nodes: Node | None) -> Section:
    return Section(key, title, tuple(filter(None, nodes)))


def effect_forest(study: Study) -> Plot | None:
    branches = []
    for style, row in enumerate(study.rows):
        cells = [cell for cell in row if cell]
        if len(cells) > 1:
            branches.append(Branch(cells[0].measure))
        for cell in cells:
            label = cell.outcome.visit or cell.measure if len(cells) > 1 else cell.title
            if cell.findings is None:
                branches.append(Branch(label))
                continue
            for contrast in cell.findings.lead:
                pair = f": {contrast.level} vs {cell.findings.levels[0]}" if len(study.levels) > 2 else ""
                branches.append(Branch(label + pair, contrast.log_ratio, Series(style=style)))
    if not study.levels:
        return None
    ratio = f"Ratio of {study.levels[1]} to {study.levels[0]}" if len(study.levels) == 2 else "Ratio"
    return forest_plot(
        "forest",
        "The effect over the visits" if len(study.rows[0]) > 1 else "The effect on each outcome",
        ratio,
        branches,
        "The intervals are not Holm-adjusted.",
        study.spec.margin,
    )


def _sensitivity(study: Study) -> Node | None:
    if not (study.spec.protocol_model and study.levels):
        return None
    note = "The headline comes from Poisson regression with robust errors."
    title = "Sensitivity analysis"
    return tables.contrasts_table(
        study, "sensitivity", title, {"Protocol": lambda f: f.lead, "Headline": lambda f: f.headline}, note
    )


def _crude(study: Study) -> Node | None:
    if not any(found.extras.crude for _, found in study.fitted):
        return None
    return tables.contrasts_table(
        study,
        "crude",
        "Crude and adjusted effects",
        {"Crude": lambda found: found.extras.crude or found.headline, "Adjusted": lambda found: found.headline},
        "Both use the headline's method and the same rows.",
    )


def _subgroups(study: Study) -> list[Node]:
    found = [(cell, findings.extras.subgroups) for cell, findings in study.fitted if findings.extras.subgroups]
    if not found:
        return []
    choices = tuple(
        Section(str(number), cell.title, replace(results, outcome=cell.title).nodes(f"subgroups_{number}"))
        for number, (cell, results) in enumerate(found)
    )
    titles = {variable.name: variable.title for _, results in found for variable in results.variables}
    tests = (tables.interactions_table(study, name, title) for name, title in titles.items())
    return [Section("outcome", "Outcome", choices, Layout.CHOICE), *tests]


def _multiples(study: Study, key: str, title: str, draw: Callable[[str, Cell, CellFindings], Plot]) -> Section:
    """Measures down and visits across, where that fits."""
    visits = len(study.rows[0])
    aligned = 1 < visits <= MOST_ACROSS
    nodes: list[Node] = []
    for number, cell in enumerate(cell for row in study.rows for cell in row if cell or aligned):
        if cell and cell.findings:
            nodes.append(draw(f"{key}_{number}", cell, cell.findings))
        else:
            nodes.append(Text(f"{cell.title}: {'not analysed' if cell.trouble else 'waiting'}" if cell else "", "note"))
    return Section(key, title, tuple(nodes), Layout.GRID, visits if aligned else min(MOST_ACROSS, len(nodes)))


def _distribution(key: str, cell: Cell, found: CellFindings) -> Plot:
    return distribution_plot(key, cell.title, cell.measure, found.bins, found.observed, found.levels)


def _fit(key: str, cell: Cell, found: CellFindings) -> Plot:
    usual = any(name in _SHOWN for name in found.models)
    fitted = {
        Series(MODELS[name].short, MODELS[name].style, name in _SHOWN or not usual): gist.bars
        for name, gist in found.models.items()
    }
    return fit_plot(key, cell.title, cell.measure, found.bins, found.observed.sum(axis=0), fitted, is_small=True)
