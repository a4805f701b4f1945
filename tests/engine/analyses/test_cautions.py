"""What bears on the answer stands beside it, in every kind, and what does not bear on it stays away."""

import numpy as np
import pytest

from benchmarks.cautions import STUDIES, caution_rates
from engine.analyses.registry import KINDS, parse_spec
from engine.data.construct import dataset_from
from engine.jobs import Job
from engine.messages import Notice
from engine.report.tree import walk

N = 300
ARM = np.repeat(["Control", "Treated"], N // 2)
KEYS = {
    "counts": {"outcome": "y"},
    "two_groups": {"outcome": "y"},
    "study": {"outcomes": [{"outcome": "y"}]},
    "repeated": {"outcome": "y", "subject": "id", "models": ["mixed_poisson"]},
}
every_kind = pytest.mark.parametrize("kind", KEYS)


@pytest.fixture
def random():
    return np.random.default_rng(8)


def run(columns, kind="counts", **keys):
    usual = {**KEYS[kind], "group": "arm"} if kind in KEYS else {}
    dataset = dataset_from({"arm": ARM, "id": np.arange(N) // 2, **columns})
    return KINDS[kind].work().run(dataset, parse_spec({"kind": kind, **usual, **keys}), Job())


def beside(result):
    """The cautions at the answer by code, which results.json must have too."""
    found = {node.code: node.text for node in result.answer if isinstance(node, Notice) and node.level != "info"}
    assert found.items() <= {(n["code"], n["text"]) for n in result.values["notices"] if n["level"] != "info"}
    return found


@every_kind
@pytest.mark.parametrize("height", [6, 90, 5000])
def test_a_missed_curve_however_strong(random, kind, height):
    dose = random.uniform(-3, 3, N)
    result = run({"y": random.poisson(height * np.exp(-0.3 * dose**2)), "dose": dose}, kind, predictors=["dose"])
    assert '"dose" entered as a straight line, the model misses a curve' in beside(result)["check_curvature"]
    assert "relation with dose departed" in " ".join(result.manuscript(Job()).limitations)


@every_kind
@pytest.mark.parametrize(("power", "words"), [(0, "more slowly than"), (0.5, "more slowly than"), (2.5, "faster than")])
def test_counts_out_of_proportion_to_the_exposure(random, kind, power, words):
    years = random.uniform(0.3, 4, N)
    result = run({"y": random.poisson(30 * years**power), "years": years}, kind, exposure="years")
    assert f'{words} in proportion to "years"' in beside(result)["check_exposure"]


@every_kind
def test_a_dominant_row_with_the_answer_without_it(random, kind):
    y = np.append(random.poisson(3, N - 1), 400)
    rest = y[N // 2 : -2 if kind == "repeated" else -1]
    text = beside(run({"y": y}, kind))["check_influence"]
    assert f"Without it: ratio {rest.mean() / y[: N // 2].mean():.2f} " in text and "400" not in text


@every_kind
def test_loss_of_rows_names_the_groups(random, kind):
    def lost(*rows):
        y = random.poisson(3, N).astype(float)
        y[np.r_[rows]] = np.nan
        return beside(run({"y": y}, kind))

    assert "unequally: 16% with Treated and 0% with Control" in lost(slice(N - 24, N))["unequal_loss"]
    (evenly,) = lost(slice(0, N, 5)).values()
    assert "20" in evenly and "unequally" not in evenly
    assert not lost(0, 1, N - 1)


def test_visits_without_a_row_count_as_lost(random):
    columns = {"y": random.poisson(3, N), "arm": ARM, "id": np.arange(N) // 2, "visit": np.tile([1, 2], N // 2)}
    kept = (np.arange(N) < 240) | (columns["visit"] == 1)
    result = run({name: values[kept] for name, values in columns.items()}, "repeated", time="visit")
    assert "visits unequally: 20% with Treated and 0% with Control" in beside(result)["unequal_loss"]


@every_kind
def test_a_best_model_that_disagrees_says_why(random, kind):
    """The treatment halves the count, except in the few with high counts."""
    is_severe = np.arange(N) // 2 % 5 == 0
    mean = np.where(is_severe, 60, np.where(ARM == "Treated", 2, 5)) * np.repeat(random.gamma(4, 1 / 4, N // 2), 2)
    result = run(
        {"y": random.poisson(mean), "grade": np.where(is_severe, "severe", "mild")}, kind, predictors=["grade"]
    )
    text, values = beside(result)["models_disagree"], result.values.get("analyses", [result.values])[0]
    assert f"where the answer has {values['headline']['ratio']:.2f}" in text and "weight" in text
    if kind != "two_groups":
        assert f"a ratio of {values['models'][values['recommended']]['effect']['ratio']:.2f} where" in text


def test_a_risk_curve_has_them_too(random):
    partners, age = random.poisson(4, N).astype(float), random.uniform(-2, 2, N)
    ill = random.random(N) < 1 / (1 + np.exp(2 - 1.2 * age**2))
    partners[np.flatnonzero(ill)[:20]] = np.nan
    columns = {"ill": ill.astype(int), "partners": partners, "age": age}
    found = beside(run(columns, "exposure_response", outcome="ill", count="partners", predictors=["age"]))
    assert '"age"' in found["check_curvature"] and f"{20 / ill.sum():.0%} with the event" in found["unequal_loss"]
    columns["partners"] = 2 * (age + 2)
    assert "check_curvature" in beside(
        run(columns, "exposure_response", outcome="ill", count="partners", models=["raw"])
    )


def test_innocent_studies_seldom_have_one():
    assert caution_rates(STUDIES["NB, 200"], 40)["any"] <= 0.1


def test_only_a_model_in_use_raises_a_caution_and_a_site_without_events_is_the_cause(random):
    site = random.choice(["east", "north", "west"], N)
    y = np.select([site == "east", site == "north"], [0, random.random(N) < 0.1], random.poisson(3, N))
    result = run({"y": y, "site": site}, predictors=["site"], models=["poisson", "nb", "zip", "zinb"])
    (caution,) = (notice for notice in result.values["notices"] if notice["level"] != "info")
    assert caution["text"].startswith('Every count is 0 where "site" is east, so')
    assert not any("above 1" in notice["text"] for notice in result.values["notices"])
    pages = (node for page in result.pages for node in walk(page) if isinstance(node, Notice))
    assert {node.text for node in pages if node.level != "info"} <= {caution["text"]}


def test_without_zeros_no_zero_part_is_fitted_unless_asked_for(random):
    columns = {"y": random.poisson(30, N)}
    assert list(run(columns).values["models"]) == ["poisson", "poisson_robust", "quasipoisson", "nb"]
    assert list(run(columns, "repeated", models=None).values["models"]) == ["mixed_poisson", "mixed_nb", "gee_poisson"]
    assert run(columns, "two_groups").values["comparisons"]["zinb"]["trust"] == "unavailable"
    assert run(columns, models=["zip"]).values["models"]["zip"]["status"] == "boundary"


@pytest.mark.parametrize(
    ("counts", "is_said"), [([5, 6, 4, 7, 5, 6] * 2, False), ([0, 1, 0, 30, 0, 2, 1, 0, 25, 0, 1, 0], True)]
)
def test_events_are_said_to_come_from_a_few_people_only_when_they_do(counts, is_said):
    columns = {
        "y": counts * 4,
        "arm": np.repeat(["A", "B"], 24),
        "id": np.arange(48),
        "sex": np.repeat(list("FMFM"), 12),
    }
    subgroups = next(page for page in run(columns, subgroup="sex").pages if page.key == "subgroups")
    assert any("A few account" in note for note in subgroups.children[-1].notes) == is_said
    halves = run({name: values[12:36] for name, values in columns.items()})
    assert any("a few observations" in notice["text"] for notice in halves.values["notices"]) == is_said


@pytest.mark.parametrize(
    ("rows", "keys"), [(N, {"extra_checks": ["excess_zeros", "cross_validation"]}), (N, {"subject": "id"}), (6000, {})]
)
def test_the_order_of_rows_changes_no_check(random, rows, keys):
    age, years = random.normal(size=rows).round(1), random.integers(1, 4, rows)
    y = random.negative_binomial(2, 2 / (2 + years * np.exp(0.3 * age))) * (random.random(rows) > 0.03)
    columns = {"y": y, "age": age, "years": years, "arm": np.resize(["A", "B"], rows), "id": np.arange(rows) // 4}

    def checks(order):
        shuffled = {name: values[order] for name, values in columns.items()}
        found = run(shuffled, predictors=["age"], zero_predictors=[], exposure="years", models=["nb"], **keys)
        return found.all_values(Job())["checks"]

    first, second = checks(np.arange(rows)), checks(np.arange(rows)[::-1])
    for one, other in zip(first["verdicts"], second["verdicts"], strict=True):
        assert (one.pop("p") or 0) == pytest.approx(other.pop("p") or 0, rel=1e-6) and one == other
    if "extra_checks" in keys:
        assert first["excess_zeros"]["p"] == second["excess_zeros"]["p"]
        assert first["cross_validation"]["nb"] == pytest.approx(second["cross_validation"]["nb"], rel=1e-6)


@pytest.mark.parametrize("others", [[], ["age", "income"]])
def test_a_large_block_of_zeros_at_one_value_is_separation(random, others):
    accounts = np.where(np.arange(N) % 4 == 0, 0, random.integers(1, 15, N))
    columns = {"y": random.negative_binomial(0.5, 0.5, N) * (accounts > 0), "accounts": accounts}
    columns |= {name: random.normal(size=N) for name in others}
    fitted = run(columns, group=None, predictors=["accounts", *others], models=["zinb"]).values["models"]["zinb"]
    assert 'Every count is 0 where "accounts" is 0' in fitted["message"] and "adds nothing" not in fitted["message"]


@pytest.mark.parametrize("empty", [0, 7])
@pytest.mark.parametrize("protocol", [{}, {"protocol_model": "nb"}])
def test_one_of_many_sites_without_events_is_a_note_and_no_limitation(random, empty, protocol):
    site = np.arange(N) % 30
    columns = {"y": random.negative_binomial(3, 0.5, N) * (site != empty), "site": [f"s{at:02}" for at in site]}
    result = run(columns, predictors=["site"], models=["nb"], **protocol)
    assert {notice["level"] for notice in result.values["notices"] if notice["code"] == "separation"} == {"info"}
    assert "separat" not in " ".join(result.manuscript(Job()).limitations)
    assert "separation" not in [notice.code for notice in result.glance.cautions]
