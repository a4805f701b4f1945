"""The written paragraphs, the confidence level and the decimals follow what was run."""

import re

import numpy as np
import pytest
from scipy import stats

from engine import VERSION
from engine.analyses.registry import KINDS, parse_spec, run_analysis
from engine.data.construct import dataset_from
from engine.jobs import Job
from engine.project import Analysis, Project
from engine.project.drafts import chapter_of, project_draft
from engine.report.export.report import Look
from engine.report.export.selection import Ticks
from engine.report.plot import Band, Plot
from engine.report.tree import Figures, Table, walk


@pytest.fixture(scope="module")
def data():
    random, rows = np.random.default_rng(3), 240
    arm, days = np.arange(rows) // 2 % 2, random.integers(50, 90, rows)
    y = random.negative_binomial(2, 2 / (2 + days / 20 * 0.7**arm)).astype(float)
    columns = {"arm": np.where(arm, "Advice", "Control"), "days": days, "age": random.normal(40, 9, rows)}
    columns |= {"ill": (random.random(rows) < (y + 1) / (y + 6)).astype(int), "other": random.poisson(2, rows)}
    columns["month"] = np.arange(rows)
    y[[0, 1, 2]] = np.nan
    return dataset_from({"y": y, "person": np.arange(rows) // 2, "visit": ["a", "b"] * (rows // 2), **columns})


GROUPS = {"group": "arm", "reference": {"arm": "Control"}}
SPECS = {
    "counts": {"outcome": "y", **GROUPS, "predictors": ["age"], "models": ["poisson", "nb"], "subgroup": "visit"},
    "two_groups": {"outcome": "y", **GROUPS},
    "study": {"outcomes": [{"outcome": "y"}, {"outcome": "other"}], **GROUPS, "models": ["poisson", "nb"]},
    "repeated": {"outcome": "y", **GROUPS, "subject": "person", "time": "visit", "models": ["mixed_poisson"]},
    "series": {"outcome": "y", "time": "month", "every": "month", "change_at": 150, "change": "both"},
    "exposure_response": {"outcome": "ill", "count": "y", "predictors": ["age"]},
    "epidemic": {"population": 2000, "samples": 20, "prevalences": [0.2]},
    "simulation": {"replicates": 50, "methods": ["headline", "poisson"]},
    "power": {"replicates": 500, "methods": ["headline"]},
    "own_data": {"outcome": "y", **GROUPS, "replicates": 10},
}


def run(data, kind, **keys):
    return run_analysis(data, parse_spec({"kind": kind, **SPECS[kind], **keys}), Job())


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_has_methods_results_references_and_a_script(data, kind):
    result = run(data, kind, seed=77)
    account = result.manuscript(Job())
    assert (account.supplement is None) == KINDS[kind].waits
    parts = [account, *filter(None, [account.supplement])]
    methods = [" ".join(part.methods) for part in parts]
    assert VERSION in methods[0] and "seed 77" in " ".join(methods)
    assert account.results and "compare" in result.script(Job())
    for part, text in zip(parts, methods, strict=True):
        cited = set(re.findall(r"([A-Z]\w+)(?: et al\.| and \w+)? (?:19|20)\d\d", text))
        assert cited == {reference.split()[0] for reference in part.references}


def test_the_paragraphs_say_what_was_run_and_nothing_else(data):
    def told(**keys):
        account = run(data, "counts", **keys).manuscript(Job()).supplement
        return " ".join(account.methods + account.results)

    plain = told()
    assert all(each in plain for each in ("118 with Control (2 left out)", "119 with Advice (1 left out)", "HC3"))
    keys = {"exposure": "days", "exposure_unit": "days", "subject": "person", "zero_link": "probit"}
    other = told(**keys, models=["zip", "nb"], planned="beforehand", protocol_model="nb", randomised=True)
    for words in (
        '"days", in days',
        "probit",
        "always-zero",
        "cluster",
        "fixed before the data",
        "protocol",
        "Lambert",
    ):
        assert words in other and words not in plain
    assert not any(words in other for words in ("hurdle", "associat", "Likelihood-ratio", "HC3"))


@pytest.mark.parametrize("kind", [kind for kind in KINDS if not KINDS[kind].waits])
def test_every_interval_and_every_word_follow_the_confidence_level(data, draft_of, write, text_of, kind):
    def limits(draft):
        nodes = list(walk(draft.tree))
        for table in (node for node in nodes if isinstance(node, Table)):
            columns = [n for n, header in enumerate(table.headers) if header.title in ("Lower", "Upper")]
            yield from (row.cells[n] for row in table.rows if row.style != "heading" for n in columns)
            cells = (pair for row in table.rows for pair in zip(row.cells, table.headers, strict=False))
            joined = (cell for cell, header in cells if isinstance(cell, Figures) and header.title.endswith(" CI)"))
            yield from (limit.value for cell in joined for limit in cell.parts[1:])
        for plot in (node for node in nodes if isinstance(node, Plot) and " CI" in node.caption):
            yield from (float(np.nanmean(mark.high)) for mark in plot.marks if isinstance(mark, Band))

    usual, narrow = (draft_of(data, kind=kind, **SPECS[kind], confidence=level) for level in (0.95, 0.8))
    pairs = [(a, b) for a, b in zip(limits(usual), limits(narrow), strict=True) if isinstance(a, float)]
    assert len(pairs) > 3 and [a for a, b in pairs if a == b and np.isfinite(a)] == []
    text = text_of(write(narrow, "xlsx"))
    assert "80% CI" in text and not re.search(r"95% (CI|interval|level|limit)", text)


def test_the_interval_is_the_t_interval_at_that_level_and_the_verdict_agrees_with_it(data):
    for level in (0.5, 0.9999):
        result = run(data, "counts", confidence=level)
        effect = result.values["headline"]
        margin = stats.t.ppf((1 + level) / 2, effect["df"]) * effect["ratio_se_log"]
        assert effect["ratio_ci_high"] == pytest.approx(effect["ratio"] * np.exp(margin), rel=1e-10)
        assert result.answer[0].text.startswith("No clear") == (effect["ratio_ci_high"] > 1)


def test_decimals_reach_sentences_and_tables(data, draft_of, write, text_of):
    ratio = run(data, "counts").values["headline"]["ratio"]
    draft = draft_of(data, **SPECS["counts"], decimals=5)
    assert text_of(write(draft, "tex")).count(f"{ratio:.5f}") >= 3
    assert {node.decimals for node in walk(draft.report(Look()).tree) if isinstance(node, Table)} == {5}


def test_a_studys_methods_name_the_protocols_model_and_the_baselines_form(data):
    outcomes = [{"outcome": "y", "baseline": "days"}, {"outcome": "other"}]
    result = run(data, "study", outcomes=outcomes, protocol_model="nb", forms={"days": "log1p"})
    methods = " ".join(result.manuscript(Job()).supplement.methods)
    assert "protocol fixed the negative binomial model" in methods
    assert '"days" entered as log(x + 1)' in methods


@pytest.mark.parametrize(
    ("kind", "title"),
    [("counts", "Observed and fitted"), ("two_groups", "Observed and fitted"), ("repeated", "Means over time")],
)
def test_a_report_prints_each_figure_once(data, draft_of, kind, title):
    keys, project = {"kind": kind, **SPECS[kind]}, Project(data)
    chapter = chapter_of(project, Analysis(parse_spec(keys)), "Trial", Job())
    for draft in (draft_of(data, **keys), project_draft(project, "Project", [chapter], Job())):
        tree = draft.worked_out(usual := Ticks(everything=False), Job()).report(Look(), usual).tree
        titles = [node.title for node in walk(tree) if isinstance(node, Plot)]
        assert title in titles and sorted(titles) == sorted(set(titles))


@pytest.mark.parametrize(
    ("kind", "word"),
    [
        ("counts", "nests"),
        ("two_groups", "nests"),
        ("study", "nests"),
        ("exposure_response", "nests"),
        ("repeated", "rows"),
    ],
)
def test_rows_are_counted_in_the_analysts_word_where_each_is_one_of_them(data, kind, word):
    assert f" {word} used" in run(data, kind, unit="nests").rows.text


@pytest.mark.parametrize(
    ("title", "means", "opening"),
    [
        ("Falls", [4, 2], "With Drug, the number of Falls was "),
        ("Alcohol use", [4, 2], "With Drug, the mean of Alcohol use was "),
        ("falls", [4, 2, 1], "The number of falls differed between the 3 groups"),
    ],
)
def test_the_answer_of_a_trial_is_a_sentence_whatever_the_outcome_is_called(title, means, opening):
    arms = ["Control", "Drug", "Diet"][: len(means)]
    data = dataset_from({title: np.random.default_rng(1).poisson(means * 50), "arm": arms * 50})
    spec = parse_spec({"outcome": title, "group": "arm", "randomised": True, "models": ["poisson"]})
    assert run_analysis(data, spec, Job()).glance.sentence.startswith(opening)


def test_a_plural_outcome_is_not_the_subject_of_a_singular_verb():
    data = dataset_from({"visits": np.random.default_rng(1).poisson([4, 2] * 50), "sex": ["female", "male"] * 50})
    result = run_analysis(data, parse_spec({"outcome": "visits", "predictors": ["sex"], "models": ["poisson"]}), Job())
    assert result.glance.sentence == "The number of visits is associated with sex"
