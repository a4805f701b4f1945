"""Every example's reports are read back and set beside its results.json."""

import re

import numpy as np
import openpyxl
import pytest

from engine.analyses.registry import parse_spec
from engine.examples import EXAMPLES
from engine.jobs import Job
from engine.messages import Notice
from engine.project import Analysis
from engine.project.drafts import analysis_draft, chapter_of, project_draft
from engine.report.tree import walk

_NUMBER = re.compile(r"-?\d+(?:\.\d+)?")


def key_numbers(values):
    """Those that a reader would look for; shares are in per cent too."""
    for each in values.get("analyses", []):
        yield from (each["n"], each["headline"]["ratio"], each["headline"]["ratio_ci_low"])
    headline = values.get("headline") or {}
    yield from (headline.get(key) for key in ("ratio", "ratio_ci_low", "ratio_ci_high", "odds_ratio"))
    yield values.get("n")
    yield from (values.get("trend", {}).get(key) for key in ("ratio", "ratio_ci_low", "ratio_ci_high"))
    yield from (group["rate"] for group in values.get("standardised", {}).get("groups", []))
    models = values.get("models", {})
    yield from (model.get("aic") for key, model in models.items() if not key.endswith("firth"))
    shown = headline.get("model", values.get("recommended"))
    for coefficient in values.get("robust_coefficients", {}).get(shown, models.get(shown, {}).get("coefficients", [])):
        yield from (coefficient["estimate"], coefficient["se"])
    yield from (each["p"] for each in values.get("comparisons", {}).values() if each["p"] >= 0.001)
    yield from (error for snapshot in values.get("snapshots", []) for error in snapshot["rmse"].values())
    yield from (each["rate"] for each in values.get("rates", []))


def is_printed(number, printed):
    """To the digits printed, of which a fraction has at least two."""
    return any(abs(each * scale - number) <= 0.5001 * scale * 10.0**-digits for each, digits, scale in printed)


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example.builder.removeprefix("engine.examples."))
def test_reports_hold_the_numbers_and_cautions_of_the_results(example, write, text_of):
    project = example.project()
    part = chapter_of(project, project.analyses[0], "Example", Job(), may_run=True)
    draft = analysis_draft(project, part, Job())
    wanted = [each for each in key_numbers(part.outcome.all_values(Job())) if each is not None]
    on_screen = walk(part.outcome.section(""), Job())
    cautions = {node.text for node in on_screen if isinstance(node, Notice) and node.level in ("caution", "problem")}
    assert len(wanted) > 5
    for name in ("docx", "html"):
        text = text_of(write(draft, name))
        assert all(each in text for each in (*cautions, "Methods", "References", "seed"))
        figures = re.findall(rf"({_NUMBER.pattern})(%?)", text.replace("−", "-").replace(",", ""))
        printed = {(float(n), len(n.partition(".")[2]), 0.01 if share else 1) for n, share in figures}
        fractions = {each for each in printed if each[1] >= 2 or (each[1] and each[2] < 1)}
        assert [n for n in wanted if not is_printed(n, printed if n == round(n) else fractions)] == []
    assert "xelatex" not in text_of(write(draft, "tex"))
    cells = (cell for sheet in openpyxl.load_workbook(write(draft, "xlsx")) for row in sheet.values for cell in row)
    numbers = np.array([cell for cell in cells if isinstance(cell, int | float)])
    assert [n for n in wanted if n != round(n) and not np.isclose(numbers, n, rtol=1e-12, atol=0).any()] == []


def test_a_projects_report_leaves_out_an_analysis_that_was_never_answered():
    project = EXAMPLES[0].project().with_analysis(Analysis(parse_spec({})))
    parts = [chapter_of(project, each, each.name, Job()) for each in project.analyses]
    sections = project_draft(project, "Results", parts, Job()).tree.children[-1].children
    assert [section.key for section in sections] == [project.analyses[0].id]
