"""Xia's covariate screen: logistic regression of the group on baseline variables, with backward elimination."""

from collections.abc import Sequence

from engine.messages import Notice
from engine.modelling.trial.screen import (
    MOST_VARIABLES,
    STAYS_BELOW,
    Screen,
)
from engine.presenting.values import Values
from engine.presenting.wording import P_HEADER
from engine.report.formats import Format, counted, listed
from engine.report.tree import Header, Node, Row, Table, Text


def screen_nodes(screens: Sequence[Screen], reference: str) -> list[Node]:
    text = (
        "Exploratory. The screen shows what differs between the groups, not what affects the count. Choose what to "
        "adjust for beforehand, from what is known to predict the outcome."
    )
    nodes: list[Node] = [Notice("screen_exploratory", text)]
    headers = (
        Header("Variable"),
        Header("Chi-square", Format.STATISTIC, term="lr"),
        Header("df", Format.WHOLE),
        P_HEADER,
        Header("Decision", term="covariate_screen"),
    )
    for position, screen in enumerate(screens):
        rows = []
        for number, step in enumerate(screen.steps, 1):
            rows.append(Row((f"Step {number}",), "heading"))
            for test in step:
                decision = "Kept" if step is screen.kept else "Removed" if test is step[0] else ""
                rows.append(Row((test.title, test.statistic, test.df, test.p, decision)))
        pair, kept = f"{screen.level} vs {reference}", listed([test.title for test in screen.kept], MOST_VARIABLES)
        note = (
            f"Logistic regression of the group on {counted(screen.n, 'complete case')}. Each step removes the variable "
            f"with the largest likelihood-ratio p, until all are below {STAYS_BELOW:.2f}."
        )
        nodes.append(Text(f"{pair}: the screen keeps {kept or 'no variable'}.", "strong"))
        nodes.append(
            Table(f"screen_{position}", f"Covariate screen (exploratory): {pair}", headers, tuple(rows), (note,))
        )
    return nodes


def screen_values(screens: Sequence[Screen]) -> list[Values]:
    return [
        {
            "level": screen.level,
            "n": screen.n,
            "kept": [test.name for test in screen.kept],
            "steps": [
                [{"variable": test.name, "statistic": test.statistic, "df": test.df, "p": test.p} for test in step]
                for step in screen.steps
            ],
        }
        for screen in screens
    ]
