import numpy as np
import pytest
from statsmodels.stats.multitest import multipletests

from engine.analyses.registry import parse_spec, run_analysis
from engine.analyses.study.grid import suggest_outcomes
from engine.data.construct import dataset_from
from engine.examples.xia_study import simulate_study
from engine.jobs import Job
from engine.messages import Notice, UserError
from engine.modelling import cache
from engine.project.renaming import following_column
from engine.report.tree import Table, walk

CELLS = [
    {"outcome": f"{name}_{month}m", "measure": name, "visit": month, "baseline": f"{name}_baseline"}
    for name in ("episodes", "steady")
    for month in (3, 12)
]
KEYS = {
    "group": "arm",
    "predictors": ["age"],
    "models": ["poisson", "nb", "zip", "zinb"],
}


@pytest.fixture(scope="module")
def data():
    return simulate_study(300, np.random.default_rng(1))


def run(data, job=None, **keys):
    return run_analysis(
        data, parse_spec({"kind": "study", "outcomes": CELLS, **KEYS, **keys}), job or Job(), as_written=True
    )


def tables(result):
    return {node.key: node for node in walk(result.section("")) if isinstance(node, Table)}


def test_each_cell_equals_the_analysis_run_alone(data):
    result = run(data, subgroup="poverty", outcomes=CELLS[1:3])
    found = result.all_values(Job())["analyses"]
    opening = [row.action for row in tables(result)["overview"].rows if row.action]
    cache._recent.clear()
    for cell, shown, values, action in zip(CELLS[1:3], result.values["analyses"], found, opening, strict=True):
        spec = parse_spec(
            {**KEYS, "outcome": cell["outcome"], "predictors": ["age", cell["baseline"]], "subgroup": "poverty"}
        )
        alone = run_analysis(data, spec, Job())
        assert (shown, values) == (alone.values, alone.all_values(Job()))
        assert parse_spec(action.spec) == spec.changed({"reference": {"arm": "Control"}})


def test_the_tables_hold_each_cells_numbers(data):
    result = run(data)
    last, shown = result.values["analyses"][-1], {key: table.rows[-1].cells for key, table in tables(result).items()}
    y = data["steady_12m"].values[~data["steady_12m"].missing]
    assert shown["counts"][1:5] == pytest.approx([len(y), np.mean(y == 0), y.mean(), y.var(ddof=1)])
    assert shown["zeros"][2:] == pytest.approx([last["models"][key]["fitted_zero_share"] for key in KEYS["models"]])
    robust = result.all_values(Job())["analyses"][-1]["robust_coefficients"]["zip"]
    count, zero = (each for each in robust if each["term"] == "arm[Intervention]")
    assert shown["zip_count"][1:4] == pytest.approx([count["estimate"], count["se"], count["ratio"]])
    assert 100 * shown["zip_count"][6] == pytest.approx(count["percent_change"])
    assert shown["zip_zero"][3] == pytest.approx(zero["ratio"])
    assert shown["crude"][1::4] == pytest.approx([last["crude"]["ratio"], last["headline"]["ratio"]])


@pytest.mark.parametrize("protocol", [None, "nb"])
def test_holm_adjusts_the_effects_that_lead(data, protocol):
    values = run(data, protocol_model=protocol).values
    plain = [each["protocol" if protocol else "headline"]["p"] for each in values["analyses"]]
    assert [each["p"] for each in values["effects"]] == plain
    assert [each["p_holm"] for each in values["effects"]] == pytest.approx(multipletests(plain, method="holm")[1])


def test_a_cell_that_cannot_be_fitted_says_why_and_the_rest_go_on(data):
    wrong = [{"outcome": "absent"}, {"outcome": "arm"}, {"outcome": "other_3m", "baseline": "gone"}]
    values = run(data, outcomes=[*wrong, CELLS[0]]).values
    assert [each["notices"][0]["code"] for each in values["analyses"][:3]] == [
        "unknown_column",
        "not_numeric",
        "unknown_column",
    ]
    assert all(each["status"] == "failed" and each["message"] for each in values["analyses"][:3])
    assert values["analyses"][3]["recommended"] and [each["index"] for each in values["effects"]] == [3]
    with pytest.raises(UserError):
        run(data, outcomes=wrong)


def test_a_likely_missing_code_in_one_cell_is_shown_with_the_answer(data):
    columns = {column.name: column.values.copy() for column in data.columns}
    columns["steady_3m"][:3] = 999
    shown = [node for node in run(dataset_from(columns), models=["poisson"]).answer if isinstance(node, Notice)]
    (coded,) = (notice for notice in shown if notice.code == "suspicious_code")
    assert coded.level == "caution" and coded.actions


def test_cells_are_shown_as_they_finish(data):
    partial = []
    run(data, Job(on_partial=partial.append))
    assert [sum(map(bool, each.values["analyses"])) for each in partial] == [1, 2, 3]
    assert all(each["p_holm"] is None for each in partial[-1].values["effects"])


def test_no_group_or_several(data):
    assert run(data, group=None).values["effects"] == []
    several = run(data, group="age", predictors=[], models=["zip"], subgroup="poverty", screen=True)
    assert len(several.values["effects"]) == 16 and len(several.values["screen"]) == 4
    for table in tables(several).values():
        assert all(len(row.cells) == len(table.headers) for row in table.rows if row.style != "heading")


def test_a_rename_follows_into_the_grid():
    spec = parse_spec({"kind": "study", "outcomes": CELLS})
    renamed = following_column(following_column(spec, "steady_baseline", "before"), "steady_3m", "after")
    assert (renamed.outcomes[2].outcome, renamed.outcomes[2].baseline) == ("after", "before")


@pytest.mark.parametrize(
    ("names", "visits"),
    [
        (["drinks_bl", "drinks_3m", "drinks_12m"], ["3 months", "12 months"]),
        (["Drinks at baseline", "Drinks at 6 weeks", "Drinks at 1 year"], ["6 weeks", "1 year"]),
        (["drinksT0", "drinksT1", "drinksT2"], ["Visit 1", "Visit 2"]),
        (["drinks0", "drinks3", "drinks12"], ["Visit 3", "Visit 12"]),
        (["BL.drinks", "M3.drinks", "M12.drinks"], ["3 months", "12 months"]),
        (["drinks", "drinks_wk4", "drinks_post"], ["4 weeks", "Follow-up"]),
    ],
)
def test_the_grid_is_suggested_from_column_names(names, visits):
    columns = {name: [0, 3, 9] for name in [*reversed(names), "age", "x1", "x2", "phq9"]}
    found = suggest_outcomes(dataset_from(columns))
    expected = [("Drinks", name, visit, names[0]) for name, visit in zip(names[1:], visits, strict=True)]
    assert [(each.measure, each.outcome, each.visit, each.baseline) for each in found] == expected


def test_a_cell_that_the_protocols_model_cannot_estimate_keeps_its_test_and_its_place_in_holm(trial):
    data = dataset_from({**trial, "rare": trial["y"] * (trial["arm"] == "A")})
    keys = {"outcomes": [{"outcome": "y"}, {"outcome": "rare"}], "models": ["nb"]}
    usual, fixed = (run(data, **keys, protocol_model=key).values["effects"] for key in (None, "nb"))
    assert fixed[1]["p"] == usual[1]["p"] < 0.001
    assert fixed[1]["p_holm"] == pytest.approx(2 * fixed[1]["p"], abs=0)


def test_a_group_called_yes_is_named_with_its_column():
    random, insured = np.random.default_rng(0), np.arange(300) % 2
    columns = {name: random.poisson(2 + insured) for name in ("visits", "stays")}
    table = dataset_from({**columns, "insured": np.where(insured, "yes", "no")})
    spec = parse_spec({"kind": "study", "group": "insured", "outcomes": [{"outcome": name} for name in columns]})
    result = run_analysis(table, spec, Job(), as_written=True)
    assert result.glance.sentence == "insured = yes is associated with a difference in 2 of 2 outcomes"
    assert "Ratios of insured = yes to no" in result.glance.remark
