"""One person's value is in no report and no results.json, unless row-level data are asked for."""

import json
import re

import numpy as np
import pandas as pd
import pytest

from engine.analyses.registry import parse_spec, run_analysis
from engine.batch import run_file
from engine.data.construct import dataset_from
from engine.jobs import Job
from engine.report.plot import Bars, Intervals, Plot, Rule
from engine.report.tree import walk

ARMS = {"outcome": "y", "group": "arm"}


@pytest.mark.parametrize(
    ("value", "keys"),
    [
        (4873, ARMS),
        (9999, ARMS),
        (4873, {"kind": "two_groups", **ARMS}),
        (4873, {"kind": "repeated", **ARMS, "subject": "id", "models": ["mixed_poisson"]}),
        (9999, {"kind": "study", "outcomes": [{"outcome": "y"}], "group": "arm"}),
        (-4873, {"kind": "study", "outcomes": [{"outcome": "other"}, {"outcome": "y"}], "group": "arm"}),
        (4873, {"kind": "exposure_response", "outcome": "arm", "event": "B", "count": "y", "at": [1, 9000]}),
    ],
)
def test_an_extreme_value_is_given_only_on_request(tmp_path, text_of, value, keys):
    random = np.random.default_rng(2)
    columns = {"y": [*random.poisson(4, 79), value], "other": random.poisson(4, 80), "arm": ["A", "B"] * 40}
    pd.DataFrame(columns).assign(id=np.arange(80) % 20).to_csv(tmp_path / "data.csv", index=False)
    (tmp_path / "a.json").write_text(json.dumps({"data": "data.csv", **keys}))
    digits = str(abs(value))
    quoted = re.compile(rf"(?<![\d.,]){digits[0]},?{digits[1:]}(\.0+)?(?![\d.]\d|\d)")
    for row_level in (False, True):
        out = tmp_path / str(row_level)
        run_file(tmp_path / "a.json", out, ["html", "xlsx"], all_sections=True, row_level=row_level, as_written=True)
        for name in ("results.json", "report.html", "report.xlsx"):
            assert bool(quoted.search(text_of(out / name))) == row_level, name
        assert "row_level" not in text_of(out / "results.json")


@pytest.mark.parametrize(("reference", "place"), [("A", 2), ("Lone", 0)])
def test_a_group_of_one_has_no_figure_on_the_card_or_in_the_picture(reference, place):
    data = dataset_from({"y": [*np.random.default_rng(2).poisson(4, 80), 7], "arm": ["A", "B"] * 40 + ["Lone"]})
    spec = parse_spec({**ARMS, "reference": {"arm": reference}, "models": ["poisson"]})
    result = run_analysis(data, spec, Job(), as_written=True)
    assert result.glance.groups[place].text == "Lone not shown (n = 1)"
    shown = next(node for node in walk(result.section("")) if isinstance(node, Plot) and node.key == "effect")
    for picture in (shown, *result.manuscript(Job()).figures):
        bars, points = (next(mark for mark in picture.marks if isinstance(mark, kind)) for kind in (Bars, Intervals))
        assert set(bars.x) == set(points.position) == {0, 1, 2} - {place}
        assert any(isinstance(mark, Rule) for mark in picture.marks) == (reference == "A")
