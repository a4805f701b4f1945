"""Each doubt is raised on a simulated table with no telling names, and its first reply gives the right answer."""

import json
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from benchmarks import questions as simulated
from engine.advice import names
from engine.advice.proposing import propose
from engine.advice.question import HeldError
from engine.analyses.registry import advise, changed_spec, parse_spec, questions_of, run_analysis
from engine.data.construct import dataset_from
from engine.data.dataset import Kind
from engine.examples import rand
from engine.jobs import Job
from engine.messages import AddStep, Notice, OfferStep
from engine.project import Project
from engine.project.archive import open_project
from engine.project.drafts import chapter_of

JOB, ROWS = Job(), 240
TREATED = np.arange(ROWS) % 2 == 1
ARMS = np.where(TREATED, "Treated", "Control")


def random():
    return np.random.default_rng(8)


def trial(**columns):
    return {"y": random().poisson(np.where(TREATED, 1.5, 2)), "arm": ARMS, **columns}


def declaring(data, name, **facts):
    columns = tuple(replace(column, **facts) if column.name == name else column for column in data.columns)
    return replace(data, columns=columns)


def spec_of(**keys):
    models = {"models": ["poisson"]} if keys.get("kind", "counts") == "counts" else {}
    return parse_spec({"outcome": "y", "group": "arm", **models, **keys})


def run(data, spec, **options):
    return run_analysis(Project(data).rows_for(spec, JOB), spec, JOB, **options)


def held(data, spec):
    with pytest.raises(HeldError) as error:
        run(data, spec)
    return error.value.questions[0]


def replied(spec, reply):
    action = reply.action(spec)
    steps = {"steps": (*spec.steps, action.step)} if isinstance(action, AddStep) else {}
    return changed_spec(spec, {**action.changes, **steps})


def methods(result):
    return " ".join(result.manuscript(JOB).methods)


def ratio_of_means(columns, kept=slice(None), per=None):
    y, treated = np.asarray(columns["y"], float)[kept], (columns["arm"] == "Treated")[kept]
    per = np.ones(len(y)) if per is None else per[kept]
    return (y[treated].sum() / per[treated].sum()) / (y[~treated].sum() / per[~treated].sum())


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


def test_a_crossover_and_a_site_with_both_arms_are_left_alone():
    person = np.arange(ROWS) // 6
    columns = {"y": random().poisson(4 * random().lognormal(0, 0.6, 40)[person]), "arm": ARMS, "x": person}
    for keys in ({}, {"subject": "x"}):
        assert run(dataset_from(columns), spec_of(**keys)).values["n"] == ROWS


def test_people_who_are_tied_may_still_share_a_randomised_clinic():
    person, clinic = np.arange(480) // 2, np.arange(480) // 40
    outcome = random().poisson(4 * random().lognormal(0, 0.5, 12)[clinic])
    data = dataset_from({"y": outcome, "arm": np.where(clinic % 2, "B", "A"), "p": person, "c": clinic})
    assert held(data, spec_of(subject="p")).replies[0].changes["subject"] == "c"


def test_a_weight_taken_for_frequencies_can_become_a_surveys():
    data, keys, _ = _plain(simulated.survey_weight)
    spec = replied(spec_of(**keys), held(data, spec_of(**keys)).replies[1])
    assert (spec.weights, spec.survey.weights) == (None, keys["weights"])
    assert run(data, spec).values["n"] == len(data)


@pytest.mark.parametrize("times", [1985 + np.arange(24), 201501 + np.arange(24) // 12 * 100 + np.arange(24) % 12])
def test_years_and_months_written_as_numbers_are_a_series_but_ids_sorted_by_arm_are_not(times):
    columns = {"y": random().poisson(30, 24), "arm": np.repeat(["A", "B"], 12)}
    assert held(dataset_from(columns | {"x": times}), spec_of()).code == "one_series"
    assert run(dataset_from(columns | {"x": 2001 + np.arange(24)}), spec_of()).answer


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


def intervals():
    person, start = np.arange(ROWS) // 4, np.arange(ROWS) % 4 * 30
    columns = {"y": random().integers(0, 2, ROWS), "arm": np.where(person % 2, "B", "A")}
    return columns | {"id": person, "from": start, "to": start + 30}


def test_intervals_lead_to_a_total_by_person():
    data, spec = dataset_from(intervals()), spec_of()
    reply = held(data, spec).replies[0]
    assert reply.action(spec) == OfferStep("Total it by person...", "collapse", {"row": "person"})
    totalled = spec.changed({"steps": [reply.step], **reply.changes})
    assert run(data, totalled).values["n"] == 60 and totalled.exposure


@pytest.mark.parametrize(
    ("row", "code"),
    [
        ("member", "rows_untied"),
        ("event", "not_totalled"),
        ("total", "population_needed"),
        ("tally", "frequencies_needed"),
    ],
)
def test_an_answer_about_the_rows_is_held_for_the_column_that_it_needs(row, code):
    assert held(dataset_from(trial()), spec_of(row=row)).code == code


@pytest.mark.parametrize(
    ("columns", "row", "keys"),
    [
        (trial(patient_id=np.arange(ROWS)), "person", {}),
        (trial(Teilnehmer=np.arange(ROWS) // 3), "member", {"subject": "Teilnehmer"}),
        (trial(x=np.arange(ROWS) // 4, z=random().integers(20, 80, 60).repeat(4)), "member", {"subject": "x"}),
        (intervals(), "event", {}),
        (trial(población=random().integers(900, 90_000, ROWS)), "total", {"exposure": "población"}),
        ({"a": np.arange(6), "b": [40, 25, 12, 6, 3, 1]}, "tally", {"weights": "b"}),
        (
            trial(year=2000 + np.arange(ROWS) // 12, m=np.arange(ROWS) % 12 + 1),
            "period",
            {"time": "year", "time_part": "m"},
        ),
        (trial(WTMEC2YR=random().uniform(900, 90_000, ROWS)), "respondent", {"survey": {"weights": "WTMEC2YR"}}),
    ],
)
def test_what_a_row_is_is_proposed(columns, row, keys):
    proposal = propose(dataset_from(columns), JOB)
    assert (proposal.row, proposal.keys) == (row, keys)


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


SAMPLES = Path(__file__).parents[1] / "project"


@pytest.mark.parametrize("name", ["format-1", "format-1-every-kind"])
def test_the_saved_samples_open_with_every_answer(name):
    project = open_project(SAMPLES / f"{name}.countwise", JOB)
    assert not any(isinstance(chapter_of(project, one, "", JOB).outcome, Notice) for one in project.analyses)


def test_a_format_1_project_opens_with_its_questions_open_and_keeps_its_dismissals_and_control(tmp_path):
    """The saved sample, with a 999 typed into it and other answers in its first analysis."""
    with zipfile.ZipFile(SAMPLES / "format-1-every-kind.countwise") as saved:
        members = {name: saved.read(name) for name in saved.namelist()}
    manifest = json.loads(members["project.json"])
    first = manifest["work"]["analyses"][0]
    data = open_project(SAMPLES / "format-1-every-kind.countwise", JOB).data
    typed = {
        "step": "correct_cell",
        "line": int(data.lines[0]),
        "column": "y",
        "old": data["y"].text(0),
        "value": "999",
    }
    manifest["work"]["steps"] = [typed]
    dismissing = first["spec"] | {"dismissed": ["999 in y", "person repeats"]}
    specs = [first["spec"], dismissing, dismissing | {"reference": {}}]
    manifest["work"]["analyses"] = [first | {"id": str(number), "spec": one} for number, one in enumerate(specs)]
    with zipfile.ZipFile(tmp_path / "old.countwise", "w") as old:
        for name, content in (members | {"project.json": json.dumps(manifest)}).items():
            old.writestr(name, content)
    project = open_project(tmp_path / "old.countwise", JOB)
    asked, dismissed, unnamed = (chapter_of(project, one, "", JOB).outcome for one in project.analyses)
    assert asked.code == "question_open" and "999" in asked.in_full
    assert dismissed.values["headline"]["level"] == "Advice"
    assert unnamed.values["headline"]["level"] == "Control"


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


def _intervals():
    """Each person is followed for 300 days, which every event cuts in two."""
    rows, rng = [], random()
    for person in range(80):
        days = np.sort(rng.choice(np.arange(1, 300), rng.poisson(3 - 2 * (person % 2)), replace=False))
        spans = zip([0, *days], [*days, 300], strict=True)
        rows += [(person, person % 2, start, stop, int(stop < 300)) for start, stop in spans]
    return dict(zip(("id", "arm", "start", "stop", "y"), np.array(rows).T, strict=True))


@pytest.mark.parametrize("keys", [{}, {"row": "event"}, {"subject": "id"}, {"subject": "id", "kind": "repeated"}])
def test_intervals_are_totalled_before_anything_else_is_asked_even_if_they_are_tied(keys):
    data, spec = dataset_from(_intervals()), spec_of(**keys)
    assert held(data, spec).code == "not_totalled"
    assert [question.code for question in questions_of(data, spec, JOB)] == ["not_totalled"]


@pytest.mark.parametrize("visits", [("Baseline", "Week 4", "Week 8"), (0, 1, 2)])
def test_a_visit_before_treatment_is_not_pooled_for_want_of_a_time(visits):
    person, visit = np.divmod(np.arange(600), 3)
    means = 6 * random().lognormal(0, 0.4, 200)[person] * np.where((person % 2 == 1) & (visit > 0), 0.6, 1)
    columns = {"y": random().poisson(means), "arm": ARMS[person], "p": person, "x": np.array(visits)[visit]}
    data, spec = dataset_from(columns), spec_of(kind="repeated", subject="p")
    question = held(data, spec)
    assert (question.code, question.replies[0].changes) == ("unused_visits", {"time": "x"})
    later = dataset_from({name: values[visit > 0] for name, values in columns.items()})
    assert not [question for question in questions_of(later, spec, JOB) if question.holds]


def test_an_exposure_named_as_a_logarithm_is_transformed_back_only_once():
    sizes = random().integers(1, 8, ROWS)
    data = dataset_from(trial(logSize=np.log(sizes + 1).round(6)))
    spec = spec_of(exposure="logSize")
    question = held(data, spec)
    assert question.code == "logged_exposure"
    ratio = run(data, replied(spec, question.replies[0])).values["headline"]["ratio"]
    direct = run(dataset_from(trial(size=sizes + 1)), spec_of(exposure="size"))
    assert ratio == pytest.approx(direct.values["headline"]["ratio"], rel=1e-5)


@pytest.mark.parametrize(("changing", "level"), [(2, "caution"), (40, "info")])
def test_a_group_that_changes_within_subjects_is_a_caution_only_where_it_looks_like_a_slip(changing, level):
    person = np.arange(ROWS) // 6
    data = dataset_from(trial(p=person, arm=np.where(person < changing, ARMS, ARMS[person])))
    notices = run(data, spec_of(kind="repeated", subject="p"), as_written=True).values["notices"]
    assert [notice["level"] for notice in notices if notice["code"] == "group_changes"] == [level]


def test_the_average_over_subjects_calls_them_by_the_analysts_word():
    data = dataset_from(trial(p=np.arange(ROWS) // 6))
    result = run(data, spec_of(kind="repeated", subject="p", unit="nests"), as_written=True)
    assert "average over 40 nests" in result.glance.remark


def test_rows_that_belong_together_get_the_mixed_models_unless_the_protocol_fixed_one():
    site = np.arange(ROWS) // 10
    counts = random().poisson(4 * random().lognormal(0, 0.7, 24)[site])
    data = dataset_from({"y": counts, "arm": np.where(site % 2, "B", "A"), "site": site})
    spec = replied(spec_of(), held(data, spec_of()).replies[0])
    result = run(data, spec)
    assert "mixed_nb" in result.values["models"] and "from 24 sites" in result.manuscript(JOB).results[0]
    fixed = spec_of(protocol_model="nb")
    fixed = replied(fixed, held(data, fixed).replies[0])
    assert (fixed.kind, fixed.protocol_model, fixed.subject) == ("counts", "nb", "site")


def test_a_mean_alone_waits_for_the_sites_too():
    site = np.arange(ROWS) // 20
    counts = random().poisson(4 * random().lognormal(0, 0.7, 12)[site])
    data, alone = dataset_from({"y": counts, "site": site}), spec_of(group=None)
    question = held(data, alone)
    assert question.code == "id_repeats"
    mean = run(data, replied(alone, question.replies[0])).card.estimates[0]
    between_sites = counts.reshape(12, 20).mean(axis=1).std(ddof=1) / np.sqrt(12)
    assert np.log(mean.high / mean.low) == pytest.approx(2 * 2.2 * between_sites / counts.mean(), rel=0.1)


def test_a_table_of_rates_is_recognised_before_its_strata_are_adjusted_for():
    """The young are many and seldom die, so the counts fall as the populations rise."""
    band, exposed = np.tile(np.arange(5), 2), np.repeat([0, 1], 5)
    size = np.rint(20_000 * 0.5**band * (1 + 3 * exposed))
    deaths = random().poisson(size * 0.0003 * 3.2**band * 1.4**exposed)
    data, spec = dataset_from({"y": deaths, "arm": exposed, "u": 40 + 10 * band, "v": size}), spec_of()
    for code in ("looks_like_exposure", "looks_like_totals"):
        question = held(data, spec)
        assert question.code == code
        spec = replied(spec, question.replies[0])
    assert (spec.exposure, spec.row) == ("v", "total")
    adjusting, leaving = held(data, spec).replies
    assert replied(spec, adjusting).predictors == ("u",) and run(data, replied(spec, adjusting))
    spec = replied(spec, leaving)
    crude = deaths[5:].sum() / size[5:].sum() / (deaths[:5].sum() / size[:5].sum())
    assert run(data, spec).values["headline"]["ratio"] == pytest.approx(crude)


def test_a_few_patients_numbered_within_their_arms_are_not_a_table_of_rates():
    days = random().integers(300, 366, 10)
    columns = {"y": random().poisson(3, 10), "arm": np.repeat(["A", "B"], 5), "u": np.tile(np.arange(5), 2), "v": days}
    for keys in ({}, {"exposure": "v"}):
        assert run(dataset_from(columns), spec_of(**keys)).values["n"] == 10


def test_before_and_after_in_two_stacked_series_is_held_and_becomes_a_controlled_series():
    year, town = np.tile(np.arange(1981, 2011), 2), np.repeat(["Ash", "Elm"], 30)
    counts = random().poisson(200 * 0.97 ** (year - 1981))
    data = dataset_from({"y": counts, "arm": np.where(year < 2000, "before", "after"), "x": year, "town": town})
    spec = spec_of(predictors=["town"])
    spec = replied(spec, held(data, spec).replies[0])
    assert (spec.kind, spec.time, spec.change_at, spec.predictors) == ("series", "x", "2000", ())
    assert run(data, spec.changed({"series_by": "town"})).values["headline"]["p"] > 0.05
    assert run(data, spec_of(group="town"))


def test_sites_that_are_crossed_with_species_are_not_taken_to_be_numbered_afresh():
    site, species = np.divmod(np.arange(24 * 7 * 4) // 4, 7)
    counts = random().poisson(3 * random().lognormal(0, 0.8, 24 * 7)[site * 7 + species])
    data = dataset_from({"y": counts, "arm": np.where(site < 12, "A", "B"), "s": site, "k": species})
    spec = spec_of(kind="repeated", subject="s", clusters=["k"])
    assert "id_restarts" not in [question.code for question in questions_of(data, spec, JOB)]


def test_before_is_the_control_of_after():
    assert names.is_control("Before") and names.is_control("pre") and not names.is_control("after")


@pytest.mark.parametrize("name", ["Institution", "inst", "Facility code", "Einrichtung"])
def test_numbered_institutions_are_doubted_as_an_amount(name):
    data = dataset_from(trial(**{name: np.arange(ROWS) // 4 + 1}))
    assert "codes_as_number" in [question.code for question in questions_of(data, spec_of(predictors=[name]), JOB)]
