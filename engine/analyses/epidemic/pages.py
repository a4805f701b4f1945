"""An epidemic's result, from its values alone, so that a saved one can be shown again."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from engine.analyses.epidemic import manuscript, r_script
from engine.analyses.epidemic.plots import predicted_plot, spread_plots
from engine.analyses.epidemic.spec import PAPER_DESIGN, EpidemicSpec
from engine.analyses.epidemic.spread import percent
from engine.analyses.exposure_response.spec import SHAPES
from engine.jobs import Job
from engine.messages import Notice, OpenData, Statement
from engine.presenting.values import Values
from engine.presenting.wording import texts
from engine.report.formats import Format, counted, listed, ranged, sentence_case, whole_percent
from engine.report.tree import Header, Layout, Node, Result, Row, Section, Table, Text

_LABELS = {key: shape.label for key, shape in SHAPES.items()} | {"categories_firth": "B: bands (Firth)"}


def present(_dataset: None, spec: EpidemicSpec, values: Values | None, _job: Job) -> Result:
    if values is None:
        intro = Text("Simulate an epidemic, then see which model finds its true risks.", "answer")
        return Result((intro,), (Section("design", "Design", _design(spec)),), {})
    snapshots = values["snapshots"]
    notices = (Notice(notice["code"], notice["text"], notice["level"]) for notice in values["notices"])
    pages = (
        _epidemic_page(values["history"], snapshots),
        Section("models", "Models", (_error_table(snapshots), *_predictions(snapshots))),
        _coefficients_page(snapshots),
        Section("design", "Design", _design(spec)),
    )
    rows = Text(f"{counted(spec.population, 'simulated person', 'simulated people')}", "note")
    offer = Text("Each snapshot can be opened as a dataset.", "note", tuple(map(_as_data, snapshots)))
    answer = _answer(spec, snapshots)
    return Result(
        (*texts(answer), offer, *notices),
        pages,
        values,
        rows,
        manuscript=partial(manuscript.write, spec, values, answer),
        script=partial(r_script.write, spec, values),
    )


def running(history: Sequence[float], snapshots: Sequence[Values], now: Values | None = None) -> Result:
    state = f"Generation {len(history) - 1:,}: {percent(history[-1])} are infected."
    page = Section("epidemic", "Epidemic", (spread_plots(history, snapshots, now),))
    return Result((Text(state, "answer"),), (page,), {})


def _design(spec: EpidemicSpec) -> tuple[Node, ...]:
    rule = f"After {counted(spec.threshold, 'contact')} in all with infected people"
    if spec.rule == "chance":
        rule = f"A {percent(spec.chance)} chance at each contact with an infected person"
    settings = {
        "Population": f"{spec.population:,} simulated people; no one joins, leaves or recovers",
        "Infected at the start": percent(spec.starting_prevalence),
        "Number of partners": f"Negative binomial with mean {spec.partner_mean:g} and alpha {spec.partner_alpha:g}",
        "Pairing": "Afresh in each generation" if spec.partners == "redrawn" else "Once, for good",
        "Infection": rule,
        "Snapshots": f"At a prevalence of {listed(list(map(percent, spec.prevalences)), 10)}",
        "Samples": f"{spec.samples:,} from each snapshot, of {spec.sample_size:,} people each",
        "Models": "The raw count (A), Ren's bands (B), ln(x + 1) (C) and a spline",
    }
    seed = f"Random seed {spec.seed}."
    source = Text(f"This is the design of Ren and colleagues (2014), as Countwise reads it. {seed}", "note")
    return (
        Table("design", "The design", (Header("Setting"), Header("Value")), tuple(map(Row, settings.items()))),
        source if spec.is_paper_design else Text(seed, "note", (PAPER_DESIGN,)),
    )


def _answer(spec: EpidemicSpec, snapshots: Sequence[Values]) -> list[Statement]:
    errors = {key: [snapshot["rmse"][key] for snapshot in snapshots] for key in SHAPES if key in snapshots[0]["rmse"]}
    best, *others = sorted(errors, key=lambda key: np.mean(errors[key]))
    always = all(errors[best][place] <= rival[place] for rival in errors.values() for place in range(len(snapshots)))
    where = "" if len(snapshots) == 1 else " at every prevalence" if always else " on average"
    points = "{:.1f}".format
    rest = listed([f"{ranged(errors[key], points)} for {SHAPES[key].phrase}" for key in others])
    separated = ranged([snapshot["models"]["categories"]["separated"] for snapshot in snapshots], whole_percent)
    return [
        Statement(f"{sentence_case(SHAPES[best].phrase)} came closest to the true risk{where}.", style="answer"),
        Statement(
            f"Its typical error was {ranged(errors[best], points)} percentage points, against {rest}. Model B was "
            f"separated in {separated} of the {spec.samples:,} simulated samples of {spec.sample_size:,} people."
        ),
    ]


def _epidemic_page(history: Sequence[float], snapshots: Sequence[Values]) -> Section:
    caption = (
        "Models A and C assume that the log-odds follow a straight line. Counts at which no one or everyone is "
        "infected have no log-odds, and the rarest counts are not drawn."
    )
    nodes = (spread_plots(history, snapshots), Text(caption, "note"))
    return Section(
        "epidemic", "Epidemic", (*nodes, Section("risks", "True risks", (_risks(snapshots),), Layout.FOLDED))
    )


def _as_data(snapshot: Values) -> OpenData:
    people, cases, at = snapshot["people"], snapshot["cases"], percent(snapshot["prevalence"])
    return OpenData(
        f"Open the data at {at}",
        f"Epidemic at {at} (simulated)",
        {
            "Partners": tuple(x for x in range(len(people)) for _ in range(2)),
            "Infected": ("No", "Yes") * len(people),
        },
        tuple(size for everyone, ill in zip(people, cases, strict=True) for size in (everyone - ill, ill)),
        {"kind": "exposure_response", "outcome": "Infected", "event": "Yes", "count": "Partners", "bands": "paper"},
    )


def _by_snapshot(snapshots: Sequence[Values], style: Format, group: str, term: str = "") -> list[Header]:
    return [Header(percent(snapshot["prevalence"]), style, group, term) for snapshot in snapshots]


def _risks(snapshots: Sequence[Values]) -> Table:
    headers = (
        Header("Partners", Format.WHOLE),
        Header("People", Format.WHOLE),
        *_by_snapshot(snapshots, Format.PERCENT, "Share infected at a prevalence of"),
    )
    rows = (
        Row((x, n, *(snapshot["risk"][x] for snapshot in snapshots))) for x, n in enumerate(snapshots[0]["people"]) if n
    )
    note = f"Taken in generation {listed([str(snapshot['generation']) for snapshot in snapshots], 10)}."
    return Table("true_risks", "True risk by number of partners", headers, tuple(rows), (note,))


def _error_table(snapshots: Sequence[Values]) -> Table:
    headers = (
        Header("Model"),
        *_by_snapshot(snapshots, Format.STATISTIC, "Error at a prevalence of", "risk_rmse"),
        *_by_snapshot(snapshots, Format.PERCENT, "Samples separated", "separation"),
    )
    rows = []
    for key in sorted(snapshots[0]["rmse"], key=lambda key: _LABELS[key]):
        separated = (
            "" if key == "categories_firth" else snapshot["models"][key]["separated"] for snapshot in snapshots
        )
        rows.append(Row((_LABELS[key], *(snapshot["rmse"][key] for snapshot in snapshots), *separated)))
    note = "The error is the root mean square gap from the true risk, over all people, in percentage points."
    return Table("errors", "How far each model is from the truth", headers, tuple(rows), (note,))


def _predictions(snapshots: Sequence[Values]) -> tuple[Node, ...]:
    plots = tuple(predicted_plot(snapshot, position) for position, snapshot in enumerate(snapshots))
    caption = "Each line is the mean prediction over the samples, and its shading holds 95% of them."
    return Section("predicted", "", plots, Layout.GRID, min(2, len(plots))), Text(caption, "note")


def _coefficients_page(snapshots: Sequence[Values]) -> Section:
    headers = (
        Header("Term"),
        Header("Mean", Format.ESTIMATE, term="coefficient"),
        Header("SD", Format.ESTIMATE),
        Header("CV", Format.PERCENT, term="cv"),
        Header("Separated", Format.PERCENT, term="separation"),
    )
    notes = (
        "Model B is given by Firth's fit, since a separated band has no ordinary estimate. In the other models "
        "separated samples are left out.",
        "A CV is large whenever a mean is near zero, so it cannot rank the models. Compare their errors instead.",
    )
    sections = []
    for position, snapshot in enumerate(snapshots):
        rows, at = [], percent(snapshot["prevalence"])
        for key in sorted(snapshot["models"].keys() - {"categories"}, key=lambda key: _LABELS[key]):
            rows.append(Row((_LABELS[key],), "heading"))
            for coefficient in snapshot["models"][key]["coefficients"]:
                rows.append(Row(tuple(coefficient[cell] for cell in ("title", "mean", "sd", "cv", "separated"))))
        knots = listed([f"{knot:g}" for knot in snapshot["knots"]])
        all_notes = (*notes, f"The spline's knots are at {knots} partners.") if knots else notes
        table = Table(f"coefficients_{position}", f"Coefficients at {at}", headers, tuple(rows), all_notes)
        sections.append(Section(f"at_{position}", at, (table,)))
    return Section("coefficients", "Coefficients", (Section("at", "Prevalence", tuple(sections), Layout.CHOICE),))
