import numpy as np
import pytest
from scipy.interpolate import CubicSpline

from engine.analyses.registry import parse_spec, run_analysis
from engine.data.construct import dataset_from
from engine.fitting.forms import Banded, Spline, quantile_cuts, quantile_knots
from engine.jobs import Job
from engine.messages import UserError
from engine.report.tree import Table, walk


def test_a_spline_spans_the_natural_cubic_splines_and_is_straight_beyond_its_knots():
    knots, inside = (1.0, 2.5, 4.0, 9.0), np.linspace(1, 9, 50)
    spline = Spline("x", "x", inside, knots)
    natural = CubicSpline(knots, [3, -1, 2, 5], bc_type="natural")
    weights = np.linalg.lstsq(np.vstack([np.ones(50), spline.encode(inside)]).T, natural(inside))[0]
    x = np.array([-5, 3.3, 20, 1e9])
    edge = np.clip(x, 1, 9)
    assert weights[0] + weights[1:] @ spline.encode(x) == pytest.approx(natural(edge) + natural(edge, 1) * (x - edge))


@pytest.mark.parametrize("place", [quantile_cuts, quantile_knots])
@pytest.mark.parametrize("seed", range(6))
def test_weights_place_cuts_and_knots_as_the_expanded_table_does(place, seed):
    random = np.random.default_rng(seed)
    values, weights = random.negative_binomial(0.2 + seed, 0.3, 60).astype(float), random.integers(1, 5, 60)
    placed = place(values, weights.astype(float))
    assert placed == place(np.repeat(values, weights), np.ones(weights.sum()))
    assert len(placed) == 4 and (np.diff(placed) > 0).all()


def test_a_common_zero_has_a_band_to_itself():
    values = np.array([0.0] * 30 + list(range(1, 10)))
    assert Banded("x", "x", values, quantile_cuts(values, np.ones(39))).levels == ("0", "1 to 3", "4 to 6", "7 or more")


def test_forms_equal_columns_made_by_hand(results, trial):
    band = np.searchsorted(quantile_cuts(trial["age"], np.ones(400)), trial["age"], side="right")
    columns = {**trial, "logged": np.log1p(trial["age"]), "band": band.astype(str)}
    for form, column in (("log1p", "logged"), ("bands", "band")):
        formed = results(columns, predictors=["age"], forms={"age": form}, models=["zinb"])
        by_hand = results(columns, predictors=[column], models=["zinb"])
        assert formed["models"]["zinb"]["loglik"] == pytest.approx(by_hand["models"]["zinb"]["loglik"])
    curved = results(columns, predictors=["age", "age:arm"], forms={"age": "spline"}, models=["nb"])
    assert curved["models"]["nb"]["n_params"] == 9


def test_a_form_that_cannot_be_used_is_explained(results, trial):
    with pytest.raises(UserError) as refusal:
        results({**trial, "age": trial["age"] - 40}, predictors=["age"], forms={"age": "log1p"})
    assert refusal.value.code == "negative_for_log"
    notices = results(trial, predictors=["site"], forms={"site": "spline"}, models=["nb"])["notices"]
    assert "form_unused" in [notice["code"] for notice in notices]


@pytest.mark.parametrize(("form", "ratios"), [("log1p", [2]), ("bands", [2, 4, 8]), ("spline", [2, 4, 8])])
def test_the_answer_gives_ratios_that_can_be_read(form, ratios):
    """The mean doubles with x + 1, whose four values become the bands and the knots."""
    x = np.repeat([0, 1, 3, 7], 10)
    data = dataset_from({"x": x, "y": 3 * (x + 1) + np.tile([-2, 2], 20)})
    spec = parse_spec({"outcome": "y", "predictors": ["x"], "forms": {"x": form}, "models": ["poisson"]})
    nodes = walk(run_analysis(data, spec, Job()).section(""))
    table = next(node for node in nodes if isinstance(node, Table) and node.key == "predictors")
    shown = [row.cells[1].parts[0].value for row in table.rows if row.style == "body" and row.cells[1]]
    assert shown == pytest.approx(ratios)
