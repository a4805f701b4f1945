"""A made-up Result with every kind of node, layout, mark and action, for testing what draws or exports trees."""

import numpy as np

from engine.messages import ChangeSpec, Notice, OpenAnalysis, ShowRows
from engine.report.formats import Format
from engine.report.plot import Axis, Band, Bars, Intervals, Line, Plot, Points, Rule, Series
from engine.report.tree import Deferred, Formatted, Header, Layout, Result, Row, Section, Table, Text

AWKWARD = ("=1+1", "<b>x</b>", "a_b & 50%", 'it\'s "x"', "@SUM(A1)", "飲酒", "{=A1}", "http://example.invalid")
OPEN = OpenAnalysis("Open", "Opened", {"outcome": "drinks"})
COUNTS = np.arange(13.0)


def distribution(key, scale=1.0):
    observed = scale * 0.3 * 0.7**COUNTS
    ticks = (*((float(count), f"{count:.0f}") for count in COUNTS[:-1]), (12.0, "12+"))
    marks = (
        Bars(Series("Observed"), COUNTS, observed),
        Line(Series("Poisson", 0), COUNTS, 0.22 * np.exp(-((COUNTS - 3) ** 2) / 6), markers=True),
        Line(Series("Negative binomial", 1), COUNTS, observed * 1.04, markers=True),
        Line(Series("Hurdle", 4, shown=False), COUNTS, observed * 0.9, dashed=True),
    )
    return Plot(key, "Observed and fitted", Axis("Drinks", Format.WHOLE, ticks), Axis("Share", Format.PERCENT), marks)


FOREST = Plot(
    "forest",
    "Ratios",
    Axis("Rate ratio", Format.RATIO, log=True),
    Axis("", ticks=((0, "Advice"), (1, "Age"), (2, "Site"))),
    (
        Rule(1, vertical=True),
        Intervals(
            Series("", 1),
            np.arange(3.0),
            np.array([0.8, 1.1, 2.0]),
            np.array([0.6, 0.9, 0.0]),
            np.array([0.95, 1.4, np.inf]),
            horizontal=True,
        ),
    ),
)
RESIDUALS = Plot(
    "residuals",
    "Residuals",
    Axis("Fitted"),
    Axis("Residual", limits=(-3, 3)),
    (
        Band(Series("Expected", 1), COUNTS, -1 - COUNTS / 10, 1 + COUNTS / 10),
        Rule(0),
        Points(Series("Rows"), COUNTS, 2 * np.sin(COUNTS), rows=np.arange(13) + 100),
    ),
    "A click on a point shows its row.",
)
ESTIMATES = Table(
    "estimates",
    "Estimates",
    (
        Header("Term"),
        Header("Estimate", Format.ESTIMATE, "Poisson", "coefficient"),
        Header("p", Format.P, "Poisson", "p"),
        Header("Change", Format.CHANGE),
    ),
    (
        Row(("Count part",), "heading", term="count_part"),
        Row(("Advice", -0.19123456, 0.00002, -0.174), action=OPEN),
        Row(("Age", 1234.5, 0.25, None)),
        Row(("Site", np.inf, np.nan, "")),
        Row(("AIC", Formatted(3125.981, Format.STATISTIC), "", ""), "strong", term="aic"),
    ),
    ("Errors are model-based.",),
)
NAMES = Table(
    "names",
    "=Names: a/b",
    (Header("=Name", group="=Group"), Header("n", Format.WHOLE, "=Group")),
    tuple(Row((name, 1)) for name in AWKWARD),
    ("=Note",),
)
PEOPLE = Table("people", "People", (Header("Person"),), (Row(("private",)),), row_level=True)


def sample_result(scale=1.0, later=lambda job: (RESIDUALS, PEOPLE)):
    groups = tuple(Section(key, key.title(), (distribution(key, scale),)) for key in ("everyone", "advice"))
    tabs = (Section("ratios", "Ratios", (FOREST,)), Section("names", "Names", (NAMES,)))
    answer = (
        Text("Advice: 17% fewer drinks", "answer"),
        Text("ratio 0.83 (95% CI 0.71 to 0.97), p = 0.02"),
        Section("why", "Why?", (Text("It has the lowest AIC.", "bullet"),), Layout.FOLDED),
        Notice("probit", "Try the other link.", "caution", (ChangeSpec("Use probit", {"zero_link": "probit"}),)),
    )
    pages = (
        Section(
            "fit",
            "Fit",
            (
                Section("who", "Show", groups, Layout.CHOICE),
                Section("grid", "Each group", (distribution("a"), distribution("b")), Layout.GRID),
            ),
        ),
        Section("tables", "Tables", (ESTIMATES, Section("more", "Show", tabs, Layout.CHOICE))),
        Section("checks", "Checks", (Deferred("checks", later),)),
    )
    return Result(answer, pages, {}, Text("479 of 481 rows used", actions=(ShowRows("Show", (3, 4)),)))
