import json

import numpy as np
import pytest
from scipy.special import expit

from engine.analyses.registry import parse_spec, questions_of, run_analysis
from engine.data.construct import dataset_from
from engine.jobs import CancelledError, Job
from engine.messages import UserError
from engine.report.tree import Table, Text, walk

TRIAL = {"outcome": "y", "group": "arm", "randomised": True, "models": ["nb"]}
IMPUTE = {**TRIAL, "missing": "impute", "imputations": 10}


def study(n=600, seed=1):
    """Simulated. The true ratio is 0.6."""
    random = np.random.default_rng(seed)
    treated, x, frailty = np.arange(n) % 2, random.normal(size=n), random.gamma(2, 0.5, n)
    usual = 4 * frailty * np.exp(0.4 * x)
    return {
        "y": 1.0 * random.poisson(usual * 0.6**treated),
        "arm": np.where(treated, "Drug", "Control").astype(object),
        "x": x,
        "site": random.choice(["east", "north", "west"], n).astype(object),
        "earlier": 1.0 * random.poisson(usual),
        "noise": random.normal(size=n),
    }


def without(columns, name, chance, seed=2):
    gaps = np.random.default_rng(seed).random(len(columns[name])) < chance
    return columns | {name: np.where(gaps, None if columns[name].dtype == object else np.nan, columns[name])}


def leaving(columns):
    """The treated leave after a high earlier count."""
    return without(columns, "y", 0.8 * (columns["arm"] == "Drug") * expit((columns["earlier"] - 5) / 2))


def run(columns, **keys):
    return run_analysis(dataset_from(columns), parse_spec(keys), Job(), as_written=True)


def words(result):
    return " ".join(node.text for node in walk(result.section(""), Job()) if isinstance(node, Text))


def prose(result):
    written = result.manuscript(Job())
    return " ".join([*written.methods, *written.results])


def test_an_auxiliary_column_removes_the_bias_of_complete_cases():
    whole = study(2000)
    truth = run(whole, **TRIAL).values["headline"]
    result = run(leaving(whole), **TRIAL, missing="impute", auxiliary=["earlier"])
    values = result.all_values(Job())
    assert (values["n"], values["n_dropped"]) == (2000, 0)
    assert values["headline"]["ratio"] == pytest.approx(truth["ratio"], rel=0.07)
    assert values["headline"]["ratio_se_log"] > truth["ratio_se_log"]
    alone = values["missing"]["complete_cases"]
    assert alone == run(leaving(whole), **TRIAL).values["headline"] and alone["ratio"] < 0.85 * truth["ratio"]
    assert f"complete rows alone give {alone['ratio']:.2f}" in result.glance.remark
    assert values["missing"]["imputations"] > 20
    numbers = next(node for node in walk(result.section("")) if isinstance(node, Table) and node.key == "analysed")
    assert numbers.rows[1].cells[:4] == ("Drug", 1000, 1000, np.isnan(leaving(whole)["y"]).sum())
    said = prose(result)
    assert "missing at random" in said and "Rubin's rules" in said and "jump to reference" in said
    assert "complete-case analysis" not in said


def test_terms_models_and_subgroups_are_pooled_and_change_little_with_few_gaps():
    whole = study()
    keys = {"predictors": ["x", "site", "arm:site"], "forms": {"x": "spline"}, "subgroup": "noise"}
    gappy = without(without(without(whole, "x", 0.02), "site", 0.02, 3), "noise", 0.02, 4)
    truth, result = run(whole, **TRIAL, **keys).all_values(Job()), run(gappy, **IMPUTE, **keys)
    values = result.all_values(Job())
    for term in ("site", "arm:site"):
        assert values["terms"][term]["p"] == pytest.approx(truth["terms"][term]["p"], abs=0.15)
    assert values["terms"]["x"]["p"] < 1e-6
    assert values["crude"]["ratio"] == pytest.approx(truth["crude"]["ratio"])
    pooled, own = (
        {entry["term"]: entry for entry in found}["site[west]"]
        for found in (values["missing"]["model"]["coefficients"], truth["robust_coefficients"]["nb"])
    )
    assert pooled["estimate"] == pytest.approx(own["estimate"], abs=0.04)
    assert pooled["se"] == pytest.approx(own["se"], rel=0.1)
    assert sum(level["n"] for level in values["subgroups"]["levels"]) == pytest.approx(600)
    assert values["subgroups"]["interaction"]["p"] == pytest.approx(truth["subgroups"]["interaction"]["p"], abs=0.2)
    assert "Pooled results are under Missing" in words(result)


def test_the_seed_fixes_the_answer_and_the_order_of_rows_does_not():
    columns = without(leaving(study(200)), "x", 0.2, 5)
    keys = {**IMPUTE, "predictors": ["x"]}
    first = run(columns, **keys).values["headline"]
    assert run({name: values[::-1] for name, values in columns.items()}, **keys).values["headline"] == pytest.approx(
        first
    )
    assert run(columns, **keys, seed=1).values["headline"]["ratio"] != first["ratio"]


def test_a_group_is_imputed_unless_it_was_randomised():
    columns = without(leaving(study(200)), "arm", 0.1, 5)
    assert run(columns, **IMPUTE).values["n_dropped"] == sum(arm is None for arm in columns["arm"])
    assert run(columns, **IMPUTE | {"randomised": False}).values["n"] == 200


def test_a_weighted_row_is_imputed_as_that_many_people():
    columns = leaving(study(120))
    weighted = run(columns | {"n": np.full(120, 2)}, **IMPUTE, weights="n").values
    expanded = run({name: np.repeat(values, 2) for name, values in columns.items()}, **IMPUTE).values
    assert weighted["n"] == 240 and weighted["headline"] == pytest.approx(expanded["headline"])


def test_filled_in_counts_follow_the_time_at_risk():
    random, n = np.random.default_rng(6), 1500
    arm, time = np.arange(n) % 2, random.uniform(0.2, 3, n)
    whole = {"y": 1.0 * random.poisson(5 * time * 0.6**arm), "arm": arm, "time": time}
    gappy = without(without(whole, "y", 0.7 * arm * (time > 2)), "time", 0.1, 7)
    truth, found = (run(columns, **IMPUTE, exposure="time") for columns in (whole, gappy))
    assert found.values["headline"]["ratio"] == pytest.approx(truth.values["headline"]["ratio"], rel=0.04)
    for own, true in zip(found.card.groups, truth.card.groups, strict=True):
        assert float(own.value) == pytest.approx(float(true.value), rel=0.04)


@pytest.mark.parametrize("kind", ["two_groups", "study"])
def test_other_kinds_give_the_same_pooled_answer(kind):
    columns, keys = leaving(study(200)), {**IMPUTE, "auxiliary": ["earlier"]}
    expected = run(columns, **keys).values["headline"]
    own = {"outcomes": [{"outcome": "y"}]} if kind == "study" else {"outcome": "y"}
    result = run(columns, kind=kind, **own, **{k: v for k, v in keys.items() if k not in ("outcome", "models")})
    assert result.values.get("analyses", [result.values])[0]["headline"] == pytest.approx(expected)
    assert "Rubin's rules" in prose(result) and "imputations, which are not repeated" in result.script(Job())
    assert words(result)


def test_a_persons_visits_inform_each_other():
    random, n = np.random.default_rng(8), 600
    arm, age = np.arange(n) % 2, random.normal(size=n)
    counts = 1.0 * random.poisson((5 * random.gamma(2, 0.5, n) * 0.6**arm * np.exp(0.2 * age))[:, None], (n, 3))
    seen = counts.copy()
    for visit in (1, 2):
        seen[np.isnan(seen[:, visit - 1]) | (random.random(n) < arm * expit(seen[:, visit - 1] - 5) * 0.7), visit] = (
            np.nan
        )
    seen[random.random(n) < 0.05, 0] = np.nan
    rest = {"arm": np.repeat(arm, 3), "id": np.repeat(np.arange(n), 3), "month": np.tile([3, 6, 12], n)}
    keys = {
        **IMPUTE,
        "kind": "repeated",
        "subject": "id",
        "time": "month",
        "predictors": ["age"],
        "models": ["gee_poisson"],
    }
    truth = run(rest | {"y": counts.ravel(), "age": np.repeat(age, 3)}, **keys).values
    result = run(rest | {"y": seen.ravel(), "age": np.repeat(np.where(np.arange(n) % 9, age, np.nan), 3)}, **keys)
    assert result.values["n"] == 3 * n
    assert result.values["headline"]["ratio"] == pytest.approx(truth["headline"]["ratio"], rel=0.06)
    assert "The conclusion holds unless" in words(result) and "Rubin's rules" in prose(result)


def test_filled_in_counts_keep_the_differences_between_clusters():
    random, clinic = np.random.default_rng(9), np.repeat(np.arange(40), 20)
    whole = {"y": 1.0 * random.poisson(5 * random.gamma(3, 1 / 3, 40)[clinic]), "arm": clinic % 2, "clinic": clinic}
    truth, found = (
        run(own, **IMPUTE, subject="clinic").values["headline"] for own in (whole, without(whole, "y", 0.4))
    )
    assert found["ratio_se_log"] == pytest.approx(truth["ratio_se_log"], rel=0.08)


def test_a_risk_curve_is_pooled():
    random, n = np.random.default_rng(10), 2500
    z = random.normal(size=n)
    partners = 1.0 * random.poisson(random.gamma(1, 4 * np.exp(0.5 * z)))
    y = 1.0 * (random.random(n) < expit(-2 + 0.6 * np.log1p(partners) + 0.7 * z))
    whole = {"y": y, "partners": partners, "z": z}
    keys = {"kind": "exposure_response", "outcome": "y", "count": "partners", "predictors": ["z"], "target": 8}
    gappy = without(without(whole, "z", 0.7 * y * (partners > 3)), "y", 0.1 * (partners <= 3), 3)
    truth, result = run(whole, **keys).values, run(gappy, **keys, missing="impute")
    found, expected = result.values, truth["headline"]["odds_ratio"]
    assert found["n"] == n and found["association"]["p"] < 1e-6
    assert found["headline"]["odds_ratio"] == pytest.approx(expected, rel=0.12)
    assert found["missing"]["complete_cases"]["odds_ratio"] < 0.5 * expected
    assert "Rubin's rules" in prose(result) and "complete rows alone" in words(result) and result.script(Job())


def test_the_tipping_point_is_where_the_interval_meets_one():
    columns = without(study(), "y", 0.25)
    result = run(columns, **IMPUTE)
    values = result.all_values(Job())
    (found,) = values["missing"]["sensitivity"]["groups"]
    share = np.isnan(columns["y"][columns["arm"] == "Drug"]).mean()
    ratio, at = values["headline"]["ratio"], found["tipping_point"]
    assert found["curve"][0]["ratio"] == pytest.approx(ratio)
    for point in found["curve"]:
        assert point["ratio"] == pytest.approx(ratio * (1 - share + share * point["multiplier"]), rel=0.04)
        assert (point["ratio_ci_high"] < 1) == (point["multiplier"] < at)
    assert found["jump_to_reference"]["ratio"] == pytest.approx(ratio * (1 - share) + share, rel=0.04)
    assert f"holds unless those who left Drug had {at:.2g} times the rate of those who stayed" in words(result)


def test_follow_up_that_ended_early_jumps_to_the_reference():
    random, n = np.random.default_rng(11), 1200
    arm, days = np.arange(n) % 2, np.where(random.random(n) < 0.4, random.uniform(10, 300, n), 365)
    columns = {"y": random.poisson(random.gamma(2, 2, n) * 0.5**arm * days / 365), "arm": arm, "days": days}
    values = run(columns, **TRIAL, exposure="days").all_values(Job())
    found, lost = values["missing"]["sensitivity"], 1 - days[arm == 1].mean() / 365
    assert found["planned_follow_up"] == 365
    expected = values["headline"]["ratio"] * (1 - lost) + lost
    assert found["groups"][0]["jump_to_reference"]["ratio"] == pytest.approx(expected, rel=0.04)
    assert "missing" not in run(columns, **TRIAL | {"randomised": False}, exposure="days").all_values(Job())


def test_what_is_missing_is_shown_without_imputing():
    columns = without(leaving(study()), "x", 0.1, 5)
    result = run(columns, **TRIAL, predictors=["x", "earlier"])
    tables = {node.key: node for node in walk(result.section(""), Job()) if isinstance(node, Table)}
    lacks_y, lacks_x = np.isnan(columns["y"]), np.isnan(columns["x"])
    assert ("y and x", (lacks_y & lacks_x).sum()) in [row.cells[:2] for row in tables["pattern"].rows]
    _, kept, lost, gap = next(row.cells for row in tables["left_out"].rows if row.cells[0] == "earlier, mean")
    assert lost.value == pytest.approx(columns["earlier"][lacks_y | lacks_x].mean()) and lost.value > kept.value
    assert gap > 0.2
    json.dumps(result.all_values(Job())["missing"], allow_nan=False)


def test_many_gaps_bring_a_question_that_suggests_helpers():
    def asked(columns, **keys):
        found = questions_of(dataset_from(columns), parse_spec({**TRIAL, **keys}), Job())
        return [question for question in found if question.at in ("gaps", "auxiliary")]

    (question,) = asked(leaving(study()))
    assert not question.holds
    assert question.replies[0].changes == {"missing": "impute", "auxiliary": ["earlier", "x"]}
    assert not asked(leaving(study()), **question.replies[0].changes)
    assert not asked(without(study(), "y", 0.03))


@pytest.mark.parametrize(
    ("chance", "keys", "code"),
    [
        (0.9, {}, "too_little_observed"),
        (0.2, {"kind": "two_groups", "protocol_model": "wilcoxon"}, "imputation_unsupported"),
    ],
)
def test_what_cannot_be_imputed_is_refused(chance, keys, code):
    with pytest.raises(UserError) as refusal:
        run(without(study(), "x", chance), **IMPUTE | keys, predictors=["x"])
    assert refusal.value.code == code and refusal.value.notice.actions[0].changes == {"missing": "complete"}


def test_imputing_shows_progress_and_can_be_cancelled():
    job = Job(lambda progress: job.cancel() if "Filling in" in progress.text else None)
    with pytest.raises(CancelledError):
        run_analysis(dataset_from(leaving(study(seed=12))), parse_spec(IMPUTE), job, as_written=True)


def test_the_methods_say_what_jump_to_reference_filled_in():
    days = np.where(np.arange(600) % 7, 168, 60)
    columns, keys = without(study(), "y", 0.1) | {"days": days}, {"exposure": "days", "imputations": 5}
    said, stayed_out = prose(run(columns, **TRIAL, **keys)), np.isnan(columns["y"])
    assert "analyses, events between early withdrawal and the usual 168 days of follow-up were imputed" in said
    assert f"for the {((days < 168) & ~stayed_out & (columns['arm'] == 'Drug')).sum()} who left Drug" in said
    said = prose(run(columns, **IMPUTE | keys, planned_follow_up=168))
    assert "missing outcomes and events between early withdrawal and the planned 168 days of follow-up" in said
