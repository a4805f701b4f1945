"""The first tab of a result: the effect as a picture beside observed against fitted, and then the results."""

from collections.abc import Iterable

from engine.report.plot import Plot
from engine.report.tree import Layout, Node, Section

FIRST_TAB = "summary"


def first_tab(effect: Plot | None, fit: Plot | None, results: Iterable[Node | None]) -> Section:
    pictures = Section("pictures", "", tuple(filter(None, (effect, fit))), Layout.PAIR)
    return Section(FIRST_TAB, "Answer", (pictures, *filter(None, results)), heading="The effect")
