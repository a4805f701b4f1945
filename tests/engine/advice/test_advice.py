import numpy as np
import pytest

from engine.analyses.registry import advise, changed_spec, parse_spec
from engine.data.construct import dataset_from
from engine.jobs import Job
from engine.messages import ChangeSpec

ROWS = 120
RANDOM = np.random.default_rng(4)
PLAIN = {
    "drinks": RANDOM.poisson(3, ROWS),
    "arm": ["A", "B"] * (ROWS // 2),
    "age": RANDOM.integers(18, 80, ROWS),
    "id": np.arange(ROWS),
    "acid": RANDOM.integers(0, 30, ROWS),
    "time": [1, 2, 3] * (ROWS // 3),
    "years_of_school": RANDOM.integers(5, 20, ROWS),
}


def advice_on(columns=None, **keys):
    dataset = dataset_from(PLAIN | (columns or {}))
    spec = parse_spec({"outcome": "drinks", **keys})
    return dataset, spec, advise(dataset, spec, Job())


def notices_in(advice):
    return {notice.code: notice for notices in advice.notices.values() for notice in notices}


def test_ordinary_data_raise_no_question():
    assert not notices_in(advice_on(group="arm", predictors=["age", "acid", "years_of_school"])[2])


@pytest.mark.parametrize(
    ("code", "columns", "keys"),
    [
        ("id_repeats", {"PatientID": np.arange(ROWS) // 3}, {}),
        ("id_repeats", {"subject": [f"s{row // 2}" for row in range(ROWS)]}, {}),
        ("looks_like_exposure", {"Follow-up (days)": RANDOM.integers(330, 400, ROWS)}, {}),
        ("looks_like_exposure", {"Days followed": [84, 87, 90] * (ROWS // 3)}, {}),
        ("id_as_predictor", {}, {"predictors": ["id", "age", "id:age"], "zero_predictors": ["id"]}),
        ("id_as_predictor", {"n": RANDOM.permutation(ROWS) + 1}, {"predictors": ["n"]}),
        ("codes_as_number", {}, {"predictors": ["time"]}),
    ],
)
def test_a_slip_is_noticed_and_its_remedy_settles_it(code, columns, keys):
    dataset, spec, advice = advice_on(columns, **keys)
    assert set(notices_in(advice)) == {code}
    remedy, _ = notices_in(advice)[code].actions
    assert isinstance(remedy, ChangeSpec)
    left = set(notices_in(advise(dataset, changed_spec(spec, remedy.changes), Job())))
    assert left == ({"looks_like_time"} if code == "id_repeats" else set())


def test_too_many_terms_counts_levels_and_weights():
    columns = {"site": [f"s{row % 20}" for row in range(ROWS)], "people": np.full(ROWS, 50)}
    assert "too_many_terms" in notices_in(advice_on(columns, predictors=["site"])[2])
    assert not notices_in(advice_on(columns, predictors=["site"], weights="people")[2])


def test_columns_that_do_not_fit_say_why():
    odd = {"change": RANDOM.normal(size=ROWS), "same": np.ones(ROWS), "empty": np.full(ROWS, np.nan)}
    dataset, _, advice = advice_on(odd | {"coded": np.where(np.arange(ROWS) % 2, -9, PLAIN["drinks"])})

    def fitting(role):
        return {column.name for column in dataset.columns if not advice.misfit(column, role)}

    assert fitting("count") == {*PLAIN, "same", "coded"} - {"arm"}
    assert fitting("predictor") == {*PLAIN, "change", "coded"}
    assert {"arm", "time"} <= fitting("group") and not {"id", "change", "same"} & fitting("group")


def test_summary_with_weights_equals_that_of_the_expanded_table():
    def summary(columns, **keys):
        return advise(dataset_from(columns), parse_spec({"outcome": "y", **keys}), Job()).summaries["outcome"]

    expanded = summary({"y": [0, 0, 0, 2, 8]})
    assert summary({"y": [0, 2, 8], "w": [3, 1, 1]}, weights="w") == expanded
    assert all(figure in expanded for figure in ("2.00", "60%", "6.0"))


def test_columns_that_are_gone_are_left_to_the_analysis():
    advice = advice_on(outcome="gone", group="lost", predictors=["a:b"], weights="none")[2]
    assert not advice.summaries and not notices_in(advice)
