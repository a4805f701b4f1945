"""Nested and crossed levels: which errors the answer takes, and what is said."""

import numpy as np
import pytest

from benchmarks.error_rates.tied import crossed, nested
from engine.analyses.registry import parse_spec, run_analysis
from engine.data.construct import dataset_from
from engine.fitting.random_effects import Grouping
from engine.jobs import Job
from engine.messages import UserError
from engine.presenting.ties import structure
from engine.report.export.selection import Ticks, resolved
from engine.report.tree import Section, Table, walk

KEYS = {"kind": "repeated", "group": "arm", "models": ["mixed_poisson"]}
BOTH = {**KEYS, "subject": "first", "clusters": ["second"]}


def drawn(draw, ratio=0.6, seed=1):
    return draw(np.random.default_rng(seed), ratio)


def errors(values):
    return values["headline"]["ratio_se_log"], values["headline"]["df"]


@pytest.mark.parametrize(("given", "level"), [("clinic", "second"), ("patient", "first"), ("leaning", "second")])
@pytest.mark.parametrize("order", [("first", "second"), ("second", "first")])
def test_nested_errors_are_those_of_the_level_given_the_treatment(results, given, level, order):
    columns = drawn(nested(8, 20, given))
    both = results(columns, **KEYS, subject=order[0], clusters=[order[1]])
    assert both["errors_by"] == [level]
    assert errors(both) == pytest.approx(errors(results(columns, **KEYS, subject=level)))


def test_blocks_keep_their_precision_when_plots_are_named_too(results):
    columns = drawn(nested(20, 2, "blocks", 1))
    both = results(columns, **BOTH)
    assert both["errors_by"] == ["second"]
    by_plot, by_block = (errors(results(columns, **KEYS, subject=name)) for name in ("first", "second"))
    assert errors(both)[0] == pytest.approx(by_block[0]) and by_block[0] < by_plot[0]
    assert errors(both)[1] <= by_block[1]


def test_crossed_errors_are_two_way(results):
    columns = drawn(crossed(40, 20, "site", 0.8))
    by_site, by_species = (errors(results(columns, **KEYS, subject=name))[0] for name in ("first", "second"))
    by_row = errors(results(columns, group="arm", models=["poisson"]))[0]
    both = results(columns, **BOTH)
    assert both["errors_by"] == ["first", "second"]
    assert errors(both)[0] ** 2 == pytest.approx(by_site**2 + by_species**2 - by_row**2)
    assert errors(both)[0] > max(by_site, by_species)


def test_a_predictor_of_the_wider_level_is_tested_by_it(results):
    columns = drawn(nested(10, 12, "patient"))
    columns["size"] = np.random.default_rng(0).normal(size=10)[columns["second"]]
    both, wide = (results(columns, **keys, predictors=["size"]) for keys in (BOTH, {**KEYS, "subject": "second"}))
    assert both["errors_by"] == ["first"]
    assert both["terms"]["size"]["p"] == pytest.approx(wide["terms"]["size"]["p"])


def test_visits_stay_with_the_patient_when_clinics_were_allotted(results):
    columns = drawn(nested(10, 8, "clinic"))
    columns["visit"] = np.arange(len(columns["y"])) % 3 + 1
    kept = (columns["visit"] < 3) | (columns["first"] % 4 > 0)
    values = results({name: column[kept] for name, column in columns.items()}, **BOTH, time="visit", slopes=["visit"])
    assert values["n_subjects"] == columns["first"].max() + 1
    assert values["errors_by"] == ["second"] and values["headline"]["df"] <= 9
    assert values["models"]["mixed_poisson"]["n_params"] == 6 + 4


def test_each_level_is_counted_and_has_its_sd(results):
    columns = drawn(nested(30, 10, "clinic", clinic_sd=1))
    values = results(columns, **BOTH)
    assert values["levels"] == [
        {"column": "first", "n": columns["first"].max() + 1, "within": ["second"]},
        {"column": "second", "n": 30, "within": []},
    ]
    patients, clinics = values["models"]["mixed_poisson"]["random_effects"]
    assert (patients["column"], clinics["column"]) == ("first", "second")
    assert clinics["ci_low"] < 1 < clinics["ci_high"] and 0.5 < patients["sd"] < 0.7


def test_the_structure_is_told_in_words():
    rows = np.arange(48)
    brood, place, year, other = (
        Grouping(title, title, levels)
        for title, levels in {
            "BROOD": rows // 2,
            "LocationID": rows // 8,
            "year": rows % 2,
            "Beobachter": rows % 3,
        }.items()
    )
    assert structure([place, brood]) == "24 broods within 6 locations"
    assert structure([other, place]) == '6 locations crossed with 3 values of "Beobachter"'
    assert structure([year, brood, place]) == "24 broods within 6 locations, crossed with 2 years"


def test_the_methods_name_the_levels_and_the_errors():
    columns = drawn(nested(8, 10, "clinic"))
    columns["patient"], columns["clinic"] = columns.pop("first"), columns.pop("second")
    spec = parse_spec({**KEYS, "outcome": "y", "subject": "patient", "clusters": ["clinic"]})
    written = repr(run_analysis(dataset_from(columns), spec, Job(), as_written=True).manuscript(Job()))
    for words in ("patients within 8 clinics", "leaving out each clinic", "Laplace", "SD between clinics"):
        assert words in written
    assert "quadrature" not in written


def test_a_boundary_names_its_level(results):
    columns = drawn(nested(8, 10, "clinic"))
    size = len(columns["y"])
    columns = {name: np.tile(values, 3) for name, values in columns.items()} | {"rater": np.repeat([1, 2, 3], size)}
    values = results(columns, **KEYS, subject="first", clusters=["rater"])
    assert values["models"]["mixed_poisson"]["status"] == "boundary"
    assert 'the values of "rater" differ no more' in repr(values)


def test_a_column_that_adds_nothing_is_left_out(results):
    columns = drawn(nested(8, 10, "clinic"))
    values = results({**columns, "code": 7 * columns["first"]}, **KEYS, subject="first", clusters=["code"])
    assert values["models"]["mixed_poisson"]["n_params"] == 3 and "tie_needless" in repr(values)


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"slopes": ["second"], "clusters": []}, "never changes within"),
        ({"slopes": ["kind"]}, "several categories"),
        ({"clusters": ["arm"]}, "is the group"),
        ({"clusters": ["y"]}, "is the outcome"),
        ({"clusters": ["same"]}, "same in every row"),
        ({"clusters": ["nowhere"]}, "nowhere"),
        ({"models": ["gee_poisson"]}, "allows for one column"),
    ],
)
def test_what_cannot_be_fitted_is_explained(results, keys, words):
    columns = drawn(nested(4, 10, "patient"))
    columns |= {"kind": np.resize(list("pqr"), len(columns["y"])), "same": 0 * columns["y"]}
    with pytest.raises(UserError, match=words):
        results(columns, **{**BOTH, **keys})


def test_counts_out_of_a_maximum_get_the_mixed_binomial_models(results):
    columns = drawn(nested(8, 6, "clinic"))
    values = results({**columns, "y": np.minimum(columns["y"], 8)}, **{**BOTH, "models": None}, out_of=8)
    assert list(values["models"]) == ["mixed_binomial", "mixed_beta_binomial", "mixed_zi_beta_binomial"]
    assert all(model["status"] != "failed" for model in values["models"].values())


def test_checks_and_a_protocol_work_with_levels_and_slopes():
    columns = drawn(crossed(16, 6, "site"))
    columns["x"] = np.random.default_rng(0).normal(size=96)
    keys = {"slopes": ["x"], "protocol_model": "mixed_poisson", "extra_checks": ["cross_validation"]}
    result = run_analysis(dataset_from(columns), parse_spec({**BOTH, **keys, "outcome": "y"}), Job(), as_written=True)
    pages = resolved(Section("all", "", result.pages), Ticks(), Job())
    tables = {node.key: node for node in walk(pages) if isinstance(node, Table)}
    assert len(tables["variance_components"].rows) == 4
    assert any("cross" in key for key in tables) and any("influen" in key for key in tables)


@pytest.mark.parametrize("order", [("brood", "location"), ("location", "brood")])
def test_the_manuscript_tells_the_nesting_and_describes_the_finest_level(order):
    columns = drawn(nested(8, 20, "patient"))
    columns["brood"], columns["location"] = columns.pop("first"), columns.pop("second")
    columns["height"] = np.random.default_rng(0).normal(size=8)[columns["location"]]
    spec = parse_spec({**KEYS, "outcome": "y", "subject": order[0], "clusters": [order[1]], "predictors": ["height"]})
    result = run_analysis(dataset_from(columns), spec, Job(), as_written=True)
    written = result.manuscript(Job())
    assert sum(result.values["baseline"][0]["n"]) == (broods := len(set(columns["brood"])))
    assert f"{broods} broods within 8 locations" in written.methods[0]
    assert "between broods" in written.results[-1] and "between locations" in written.results[-1]
