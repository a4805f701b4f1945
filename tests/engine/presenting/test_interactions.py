"""Means by two factors, slopes by group, pairs with letters, and sets of predictors."""

import json
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from statsmodels.stats.multitest import multipletests

from engine.analyses.registry import parse_spec, run_analysis
from engine.data.construct import dataset_from
from engine.inference.estimates import Estimate
from engine.inference.pairs import Pair, letters
from engine.jobs import Job
from engine.report.plot import Intervals, Plot
from engine.report.tree import Table, walk
from tests.notices import codes


@pytest.fixture
def streams():
    """Simulated: mining cuts newts to a fifth, leaves the others alone, and turns the slope of cover."""
    random, n = np.random.default_rng(8), 480
    species, mined, cover = (
        np.resize(["eft", "newt", "olm"], n),
        np.repeat(["no", "yes"], n // 2),
        random.normal(size=n),
    )
    mean = (
        6
        * np.where((species == "newt") & (mined == "yes"), 0.2, 1)
        * np.exp(cover * np.where(mined == "no", 0.3, -0.2))
    )
    y = random.poisson(random.gamma(5, mean / 5))
    return {"y": y, "species": species, "mined": mined, "cover": cover, "site": np.arange(n) // 20}


def run(columns, **keys):
    spec = parse_spec({"outcome": "y", "models": ["poisson"], **keys})
    return run_analysis(dataset_from(columns), spec, Job(), as_written=True)


def on_page(result, key):
    page = next(page for page in result.pages if page.key == key)
    return {node.key: node for node in walk(page, Job()) if isinstance(node, Plot | Table)}


@pytest.mark.parametrize("seed", range(30))
def test_two_means_share_a_letter_just_if_they_do_not_differ(seed):
    random = np.random.default_rng(seed)
    values = random.normal(size=random.integers(2, 12))
    pairs = [
        Pair(a, b, Estimate.wald(1, 1), None, float(abs(values[a] - values[b]) < random.uniform(0.5, 1.5)))
        for a, b in combinations(range(len(values)), 2)
    ]
    found = letters(values, pairs, 0.05)
    assert all(found) and "a" in found[values.argmin()]
    assert [bool(set(found[pair.earlier]) & set(found[pair.later])) for pair in pairs] == [
        p.adjusted_p > 0 for p in pairs
    ]


def test_means_and_pairs_are_those_of_the_cells(streams):
    result = run(streams, predictors=["species:mined"])
    found = result.all_values(Job())["interactions"]["species:mined"]
    cells = pd.DataFrame(streams).groupby(["species", "mined"])["y"]
    assert [mean["mean"] for mean in found["means"]] == pytest.approx(cells.mean().tolist())
    # In a cell of n rows, HC3's variance of the log mean is s^2 / ((n - 1) mean^2).
    variances = cells.var() / (cells.size() - 1) / cells.mean() ** 2
    for pair in [*found["pairs"], *found["within"]["species"], *found["within"]["mined"]]:
        at, against = (tuple(pair[key].values()) for key in ("at", "against"))
        assert pair["ratio"] == pytest.approx(cells.mean()[at] / cells.mean()[against])
        assert pair["ratio_se_log"] ** 2 == pytest.approx(variances[at] + variances[against], rel=1e-5)
    adjusted = multipletests([pair["p"] for pair in found["pairs"]], method="holm")[1]
    assert [pair["p_holm"] for pair in found["pairs"]] == pytest.approx(adjusted)
    assert [mean["letters"] for mean in found["means"]] == list("bbbabb")

    nodes = on_page(result, "interaction")
    drawn = [mark for mark in nodes["interaction"].marks if isinstance(mark, Intervals)]
    assert drawn[1].series.label == "mined: yes" and drawn[1].estimate == pytest.approx(cells.mean().to_numpy()[1::2])
    newt = nodes["within_0"].rows[1].cells
    assert newt[:2] == ("newt", "yes vs no") and newt[2] < 0.3 and len(nodes["pairs"].rows) == 15
    written = result.manuscript(Job())
    assert f"{newt[2]:.2f} (95% CI {newt[3]:.2f} to {newt[4]:.2f}) at species newt" in " ".join(written.results)
    assert "interaction" in [figure.key for figure in written.figures] and written.tables[-1].key == "means"
    assert "5 clearly differed" in " ".join(written.results) and "Holm" in " ".join(written.methods)


def test_slopes_by_group_are_those_of_statsmodels(streams):
    result = run(streams, group="mined", predictors=["mined:cover"])
    found = result.all_values(Job())["interactions"]["mined:cover"]
    fit = smf.poisson("y ~ mined + mined:cover", pd.DataFrame(streams)).fit(disp=0)
    assert [slope["ratio"] for slope in found["slopes"]] == pytest.approx(np.exp(fit.params[2:]).tolist())
    assert found["step"] == "cover, per 1 more" and found["pairs"][0]["p"] == pytest.approx(found["p"])
    assert [row.cells[0] for row in on_page(result, "interaction")["slopes"].rows] == ["no", "yes"]


@pytest.mark.parametrize("keys", [{}, {"kind": "repeated", "subject": "site", "models": ["mixed_poisson"]}])
def test_an_empty_cell_and_one_without_events_leave_the_rest(streams, keys):
    data = pd.DataFrame(streams).query("species != 'olm' or mined == 'no'")
    data.loc[(data.species == "newt") & (data.mined == "yes"), "y"] = 0
    result = run(data.to_dict("list"), predictors=["species:mined"], **keys)
    found = json.loads(json.dumps(result.all_values(Job())["interactions"], allow_nan=False))["species:mined"]
    assert [bool(mean["letters"]) for mean in found["means"]] == [True, True, True, False, True, False]
    assert found["means"][3]["mean"] == pytest.approx(0, abs=1e-6) and found["means"][5]["mean"] is None
    assert sum(pair["ratio"] is not None for pair in found["pairs"]) == 6 and on_page(result, "interaction")


def test_two_amounts_give_the_slope_of_one_at_the_quartiles_of_the_other(streams):
    result = run(streams, predictors=["cover:site"])
    assert [row.cells[0] for row in on_page(result, "interaction")["slopes"].rows] == ["5", "11", "17"]


def test_without_an_interaction_or_sets_there_is_no_page_for_them(streams):
    result = run(streams, predictors=["species", "mined"])
    assert {"interaction", "sets"}.isdisjoint(page.key for page in result.pages)


def test_sets_of_predictors_share_their_rows(streams):
    streams["cover"][::3] = np.nan
    keys = {"group": "mined", "predictors": ["species", "cover", "mined:cover"]}
    result = run(streams, predictor_sets=[["species"], ["cover"]], **keys)
    sets, complete = result.all_values(Job())["predictor_sets"], pd.DataFrame(streams).dropna()
    assert [model["added"] for model in sets] == [["mined"], ["species"], ["cover", "mined:cover"]]
    formulas = "mined", "mined + species", "mined * cover + species"
    fits = [smf.poisson(f"y ~ {formula}", complete).fit(disp=0) for formula in formulas]
    assert [model["aic"] for model in sets] == pytest.approx([fit.aic for fit in fits])
    assert [model["n"] for model in sets] == [320] * 3 and sets[0]["test"] is None
    assert sets[2]["lr"]["statistic"] == pytest.approx(2 * (fits[2].llf - fits[1].llf)) and sets[2]["test"]["df"] == 2
    alone = run(complete.to_dict("list"), group="mined", predictors=["species"]).values
    assert sets[1]["test"]["p"] == pytest.approx(alone["terms"]["species"]["p"])
    assert sets[1]["ratios"]["mined: yes vs no"]["ratio"] == pytest.approx(alone["headline"]["ratio"])
    assert on_page(result, "sets")["predictor_sets"].rows[1].cells[:2] == ("species: olm vs newt", "")
    written = result.manuscript(Job())
    assert "Model 2 added species; Model 3 added cover and mined × cover" in " ".join(written.methods)
    assert "Adding species (Model 2) improved on Model 1" in " ".join(written.results)
    assert written.tables[-1].key == "predictor_sets" and "Table 3 shows the models" in " ".join(written.results)
    ranking = next(node for page in result.pages for node in walk(page) if getattr(node, "key", "") == "ranking")
    assert "Losing rows lowers AIC" in ranking.notes[0]


def test_a_set_that_names_no_predictor_is_pointed_out(streams):
    assert "not_a_predictor" in codes(run(streams, predictors=["mined"], predictor_sets=[["cover"]]).values)
