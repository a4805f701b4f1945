"""Each doubt is raised on a simulated table with no telling names, and its first reply gives the right answer."""

from dataclasses import replace

import numpy as np
import pytest

from benchmarks import questions as simulated
from engine.advice import names
from engine.advice.proposing import propose
from engine.analyses.registry import advise, parse_spec, questions_of, run_analysis
from engine.data.construct import dataset_from
from engine.data.dataset import Kind
from engine.examples import rand
from engine.messages import Notice
from engine.project import Project
from tests.engine.advice.asking import (
    JOB,
    ROWS,
    TREATED,
    declaring,
    held,
    methods,
    random,
    ratio_of_means,
    replied,
    run,
    spec_of,
    trial,
)


def _labelled_refusal():
    columns = trial()
    columns["y"][[1, 3, 5]] = 99
    data = declaring(dataset_from(columns), "y", code_labels={0: "None", 99: "Keine Ahnung"})
    return data, {}, ratio_of_means(columns, columns["y"] != 99)


def _missing_code():
    columns, _ = simulated.missing_code(random())
    return dataset_from(columns), {}, ratio_of_means(columns, columns["y"] != 999)


def _nine_among_codes():
    columns = trial()
    data = dataset_from(columns | {"arm": np.where(np.arange(ROWS) < 6, 9, TREATED + 1)})
    return data, {}, ratio_of_means(columns, slice(6, None))


def _empty_cells():
    columns = trial()
    return dataset_from(columns | {"y": np.where(columns["y"], columns["y"], np.nan)}), {}, ratio_of_means(columns)


def _hidden_rows():
    data = dataset_from(trial())
    return replace(data, hidden_lines=tuple(data.lines[:50].tolist())), {}, ratio_of_means(trial(), slice(50, None))


def _weight_cases():
    columns = trial(x=random().integers(1, 3, ROWS))
    data = declaring(dataset_from(columns), "x", is_weight=True)
    return data, {}, ratio_of_means(columns | {"y": columns["y"] * columns["x"]}, per=columns["x"])


def _rates(simulate, population=lambda x: x):
    columns, keys = simulate(random())
    return dataset_from(columns), keys, ratio_of_means(columns, per=population(columns["x"]))


def _two_dates():
    columns, _ = simulated.unequal_follow_up(random())
    start, days = 18_000 + random().integers(0, 300, 200), np.floor(columns.pop("x"))
    data = dataset_from(columns | {"a": start, "b": start + days})
    return declaring(declaring(data, "a", kind=Kind.DATE), "b", kind=Kind.DATE), {}, ratio_of_means(columns, per=days)


def _tally():
    people = np.array([40, 25, 12, 6, 3, 1, 55, 20, 8, 3, 1, 1])
    columns = {"y": np.tile(np.arange(6), 2), "arm": np.repeat(["Control", "Treated"], 6), "x": people}
    return dataset_from(columns), {}, ratio_of_means(columns | {"y": columns["y"] * people}, per=people)


def _plain(simulate):
    columns, keys = simulate(random())
    return dataset_from(columns), keys, None if keys else ratio_of_means(columns)


def _years():
    year = np.arange(ROWS) % 3
    columns = trial(y=random().poisson(np.array([5, 11, 1])[year]), x=95 + year)
    return dataset_from(columns), {"predictors": ["x"]}, ratio_of_means(columns)


def _restarting(**keys):
    columns, _ = simulated.repeated_people(random())
    return dataset_from(columns | {"x": columns["x"] // 2}), keys, ratio_of_means(columns)


CASES = {
    "labelled refusal": ("labelled_code", _labelled_refusal, "treated as missing"),
    "999": ("suspicious_code", _missing_code, "treated as missing"),
    "9 among 1 and 2": ("suspicious_code", _nine_among_codes, "treated as missing"),
    "empty cells": ("empty_for_zero", _empty_cells, "taken to be zero"),
    "hidden rows": ("hidden_rows", _hidden_rows, "hidden in the spreadsheet were left out"),
    "weight cases": ("weight_cases", _weight_cases, "x"),
    "follow-up": ("looks_like_exposure", lambda: _rates(simulated.unequal_follow_up), "offset"),
    "two dates": ("looks_like_exposure", _two_dates, "offset"),
    "population": ("weights_in_doubt", lambda: _rates(simulated.population_as_weight), "offset"),
    "logarithm": ("logged_exposure", lambda: _rates(simulated.logged_population, np.exp), "transformed back"),
    "tally": ("looks_like_tally", _tally, "x"),
    "people": ("id_repeats", lambda: _plain(simulated.repeated_people), "cluster"),
    "tanks": ("id_repeats", lambda: _plain(simulated.treated_tanks), "cluster"),
    "restarting": ("id_repeats", _restarting, "numbered afresh"),
    "restarting subject": ("id_restarts", lambda: _restarting(subject="x"), "numbered afresh"),
    "years": ("codes_as_number", _years, "reference"),
    "sites": ("codes_as_number", lambda: _plain(simulated.site_codes), "reference"),
}


@pytest.mark.parametrize("case", CASES)
def test_a_doubt_holds_the_answer_until_a_reply_puts_it_right(case):
    code, build, said = CASES[case]
    data, keys, ratio = build()
    spec = spec_of(**keys)
    question = held(data, spec)
    assert question.code == code
    result = run(data, replied(spec, question.replies[0]))
    assert ratio is None or result.values["headline"]["ratio"] == pytest.approx(ratio, rel=1e-5)
    assert said in methods(result)


@pytest.mark.parametrize("case", CASES)
def test_keeping_the_table_as_it_is_gives_the_numbers_that_it_gives_as_written(case):
    data, keys, _ = CASES[case][1]()
    spec = spec_of(**keys)
    question, as_written = held(data, spec), run(data, spec, as_written=True).values
    assert (question.code, "caution") in [(notice["code"], notice["level"]) for notice in as_written["notices"]]
    kept = run(data, replied(spec, question.replies[-1]), as_written=True).values
    assert kept["headline"] == as_written["headline"]
    assert question.notice(spec).text not in " ".join(notice["text"] for notice in kept["notices"])


def test_ids_that_restart_become_twice_as_many_people():
    data, keys, _ = _restarting(subject="x")
    spec = replied(spec_of(**keys), held(data, spec_of(**keys)).replies[0])
    assert len(np.unique(Project(data).rows_for(spec, JOB)[spec.subject].values)) == 50


def test_a_weight_taken_for_frequencies_can_become_a_surveys():
    data, keys, _ = _plain(simulated.survey_weight)
    spec = replied(spec_of(**keys), held(data, spec_of(**keys)).replies[1])
    assert (spec.weights, spec.survey.weights) == (None, keys["weights"])
    assert run(data, spec).values["n"] == len(data)


def test_a_trend_is_not_taken_for_an_id():
    data, _, _ = _plain(simulated.numbered_months)
    assert "id_as_predictor" not in [question.code for question in questions_of(data, spec_of(predictors=["x"]), JOB)]


@pytest.mark.parametrize("labels", [{3: "3 or more"}, {3: "3 tai enemmän"}, {}])
def test_a_top_code_stays_as_a_caution_and_a_limitation(labels):
    columns = trial(y=np.minimum(random().negative_binomial(1, 0.3, ROWS), 3))
    data = declaring(dataset_from(columns), "y", code_labels=labels)
    question = held(data, spec_of())
    result = run(data, replied(spec_of(), question.replies[0]))
    assert question.code == "top_code" and any("capped at 3" in getattr(node, "text", "") for node in result.answer)
    assert "capped at 3" in result.manuscript(JOB).limitations[0]


def test_labels_that_only_explain_an_amount_ask_nothing():
    labels = {0: "Never", 1: "Once", 2: "2 times", 3: "3 times"}
    assert run(declaring(dataset_from(trial()), "y", code_labels=labels), spec_of()).values["n"] == ROWS


def test_formulas_without_values_are_not_taken_for_empty_cells():
    data, _, _ = _empty_cells()
    data = declaring(data, "y", unsaved_lines=tuple(data.lines[data["y"].missing].tolist()))
    question = held(data, spec_of())
    assert question.code == "unsaved_formulas"
    assert "without a value" in methods(run(data, replied(spec_of(), question.replies[0])))


def test_a_code_that_would_not_matter_is_only_suggested():
    outcome = np.minimum(random().negative_binomial(1, 0.09, 4000), 70)
    outcome[outcome == 70], outcome[0] = 35, 99
    data, spec = dataset_from({"y": outcome, "arm": np.tile(["A", "B"], 2000)}), spec_of()
    assert run(data, spec).values["n"] == 4000
    assert [(one.code, one.level) for one in advise(data, spec, JOB).notices["outcome"]] == [
        ("suspicious_code", "info")
    ]


def test_a_lone_88_or_many_cases_in_a_large_population_do_not_hold_the_answer():
    lone = trial()
    lone["y"][0] = 88
    assert run(dataset_from(lone), spec_of()).values["n"] == ROWS
    rates = {"y": [3, 5, 8, 12, 20, 99], "arm": ["A", "B"] * 3, "n": [300, 450, 900, 1100, 2100, 10_000]}
    assert run(dataset_from(rates), spec_of(exposure="n", row="total")).values["n"] == 6


def test_rare_codes_and_ties_are_found_beyond_the_subsample():
    rows = 60_000
    outcome, arms = random().poisson(2, rows), np.tile(["A", "B"], rows // 2)
    assert held(dataset_from({"y": np.append(outcome[1:], 9999), "arm": arms}), spec_of()).code == "suspicious_code"
    unit = np.arange(rows) % 600
    tied = random().poisson(2 * random().lognormal(0, 0.1, 600)[unit])
    assert held(dataset_from({"y": tied, "arm": arms, "x": unit}), spec_of()).code == "id_repeats"


@pytest.mark.parametrize(("regions", "reply"), [(4, "Adjust for it"), (20, "Yes, they belong together")])
def test_a_few_regions_that_each_hold_every_group_are_adjusted_for(regions, reply):
    region = np.arange(800) % regions
    arm = np.arange(800) < np.linspace(100, 700, regions)[region]
    y = random().poisson(2 * np.exp(np.linspace(-1, 1, regions))[region])
    data = dataset_from({"y": y, "arm": np.where(arm, "B", "A"), "region": np.char.add("r", region.astype(str))})
    first = held(data, spec_of()).replies[0]
    assert first.label == reply
    assert (run(data, replied(spec_of(), first)).values["headline"]["df"] > 100) == (regions == 4)


def test_another_count_that_is_mostly_zero_is_not_taken_for_a_unit():
    drawn = random()
    other = drawn.negative_binomial(0.1, 0.2, 3000)
    y = drawn.poisson(2 * drawn.lognormal(0, 0.5, other.max() + 1)[other])
    data = dataset_from({"y": y, "arm": np.where(drawn.random(3000) < 0.3 + 0.4 * (other > 0), "B", "A"), "x": other})
    assert "id_repeats" not in [question.code for question in questions_of(data, spec_of(), JOB)]


def test_a_report_does_not_quote_a_value_that_may_be_one_persons():
    data, _, _ = _missing_code()
    result = run(data, spec_of(), as_written=True)
    assert "999" not in str(result.all_values(JOB)["notices"]) + result.manuscript(JOB).supplement.results[-1]


@pytest.mark.parametrize(
    "keys",
    [
        {"kind": "two_groups"},
        {"kind": "own_data"},
        {"kind": "power"},
        {"kind": "repeated", "subject": "x"},
        {"kind": "study", "outcomes": [{"outcome": "y"}]},
        {"kind": "exposure_response", "outcome": "arm", "event": "Treated", "count": "y"},
    ],
    ids=lambda keys: keys["kind"],
)
def test_every_kind_with_data_is_held(keys):
    data, _, _ = _labelled_refusal()
    data = replace(data, columns=(*data.columns, *dataset_from({"x": np.arange(ROWS) // 4}).columns))
    roles = {"study": {"group": "arm"}, "exposure_response": {}}.get(keys["kind"], {"outcome": "y", "group": "arm"})
    assert held(data, parse_spec(roles | keys)).code == "labelled_code"


def test_innocent_studies_are_seldom_held_and_are_proposed_as_one_row_each():
    generator = random()
    studies = [simulated.innocent(generator, rows) for rows in (40, 100, 300, 1000) * 25]
    for nameless in (False, True):
        assert sum(bool(simulated.holding(study, nameless)) for study in studies) <= 2
        assert {propose(simulated.prepared(study, nameless)[0], JOB).row for study in studies} == {"person"}


@pytest.mark.parametrize(
    "control", ["Placebo", "usual_care", "Kontrollgruppe", "Témoin", "对照组", "대조군", "Контроль"]
)
def test_the_group_named_like_a_control_is_the_reference(control):
    columns = trial(arm=np.where(TREATED, "A drug", control))
    assert run(dataset_from(columns), spec_of()).values["headline"]["level"] == "A drug"
    assert run(dataset_from(columns), spec_of(reference={"arm": "A drug"})).values["headline"]["level"] == control


def test_names_are_read_by_their_words():
    assert all(map(names.DENOMINATOR.is_in, ["Follow-up (days)", "personYears", "Fläche", "追跡期間", "Население"]))
    assert not any(map(names.DENOMINATOR.is_in, ["popular", "fun", "years of school"]))


def test_rand_says_what_its_person_years_do_to_the_intervals():
    (caution,) = (
        node
        for node in run_analysis(rand.doctor_visits(), rand.SPEC.changed({"models": ["poisson"]}), JOB).answer
        if isinstance(node, Notice) and node.code == "rows_untied"
    )
    assert "intervals are too narrow" in caution.text and "1.7 times as wide" in caution.text


@pytest.mark.parametrize(
    ("case", "topic"),
    [
        ("999", "999 in y"),
        ("people", "x repeats"),
        ("follow-up", "x as exposure"),
        ("sites", "x as categories"),
        ("empty cells", "empty cells in y"),
    ],
)
def test_what_was_dismissed_in_format_1_stays_dismissed(case, topic):
    data, keys, _ = CASES[case][1]()
    assert run(data, spec_of(**keys, dismissed=[topic])).answer


def test_no_small_or_odd_table_breaks_a_detector():
    generator = random()
    makers = [
        lambda n: generator.integers(0, 3, n),
        lambda n: generator.poisson(20, n),
        lambda n: np.arange(n),
        lambda n: np.arange(n) // 3,
        lambda n: np.ones(n),
        lambda n: np.zeros(n),
        lambda n: np.full(n, np.nan),
        lambda n: np.where(generator.random(n) < 0.3, np.nan, generator.integers(1, 5, n)),
        lambda n: generator.normal(0, 2, n),
        lambda n: generator.choice([0, 1, 9, 999, 1e12, 1e200, np.inf], n),
        lambda n: 10.0 ** generator.integers(-200, 12, n),
        lambda n: generator.choice(np.array(["a", "b", "9", None]), n),
    ]
    titles = ["id", "site", "year", "pop", "log_t", "pw", "days", "x"]
    for _ in range(300):
        rows = int(generator.choice([1, 2, 5, 12, 60]))
        data = dataset_from({name: makers[generator.integers(len(makers))](rows) for name in titles})
        first, second, *others = generator.choice(titles, 6).tolist()
        roles = dict(zip(("group", "exposure", "weights", "subject"), others, strict=True))
        keys = {key: name for key, name in roles.items() if generator.random() < 0.35}
        row = generator.choice([None, None, "member", "event", "total", "tally"])
        spec = parse_spec({"outcome": first, "predictors": [second], "row": row, **keys})
        assert all(question.replies for question in questions_of(data, spec, JOB))
        assert advise(data, spec, JOB).proposal


def test_an_exposure_named_as_a_logarithm_is_transformed_back_only_once():
    sizes = random().integers(1, 8, ROWS)
    data = dataset_from(trial(logSize=np.log(sizes + 1).round(6)))
    spec = spec_of(exposure="logSize")
    question = held(data, spec)
    assert question.code == "logged_exposure"
    ratio = run(data, replied(spec, question.replies[0])).values["headline"]["ratio"]
    direct = run(dataset_from(trial(size=sizes + 1)), spec_of(exposure="size"))
    assert ratio == pytest.approx(direct.values["headline"]["ratio"], rel=1e-5)


def test_before_is_the_control_of_after():
    assert names.is_control("Before") and names.is_control("pre") and not names.is_control("after")


@pytest.mark.parametrize("name", ["Institution", "inst", "Facility code", "Einrichtung"])
def test_numbered_institutions_are_doubted_as_an_amount(name):
    data = dataset_from(trial(**{name: np.arange(ROWS) // 4 + 1}))
    assert "codes_as_number" in [question.code for question in questions_of(data, spec_of(predictors=[name]), JOB)]
