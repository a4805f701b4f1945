"""A trial's own results, on simulated data: pairs, subgroups, a margin, sites, baseline and the unit's word."""

import re

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats
from statsmodels.stats.multitest import multipletests

from engine.analyses.registry import parse_spec, run_analysis
from engine.data.construct import dataset_from
from engine.inference.estimates import Estimate
from engine.jobs import Job
from engine.messages import Notice, UserError
from engine.modelling.trial.margin import against_margin
from engine.report.plot import Line, Plot
from engine.report.tree import Section, Table, Text, walk


def trial(ratios=(1, 0.7), rows=360):
    random = np.random.default_rng(8)
    arm, days = np.arange(rows) % len(ratios), random.integers(200, 366, rows)
    return {
        "y": random.poisson(days / 150 * np.take(ratios, arm) * random.gamma(3, 1 / 3, rows)),
        "arm": np.take(["Placebo", "High", "Low", "Other"], arm),
        "days": days,
        "age": random.normal(50, 9, rows).round(),
        "prior": random.negative_binomial(1, 0.2, rows),
        "sex": random.choice(["Female", "Male"], rows),
        "ośrodek": [f"K{number:02}" for number in random.integers(0, 8, rows)],
    }


def run(columns, **keys):
    spec = parse_spec({"outcome": "y", "group": "arm", "exposure": "days", "models": ["poisson"], **keys})
    return run_analysis(dataset_from(columns), spec, Job(), as_written=True)


def item(result, key):
    nodes = walk(result.section(""), Job())
    return next(node for node in nodes if isinstance(node, Table | Plot) and node.key == key)


def lines(table):
    return {row.cells[0].strip(): list(map(table.text, row.cells, table.headers))[1:] for row in table.rows}


def test_every_pair_is_by_the_answers_method_with_holms_p():
    columns = trial((1, 0.6, 0.8, 1.1))
    pairs, frame = run(columns, predictors=["age"], protocol_model="nb").values["pairs"], pd.DataFrame(columns)
    assert len(pairs) == 6
    for pair in pairs:
        formula = f"y ~ C(arm, Treatment('{pair['against']}')) + age"
        fit = smf.negativebinomial(formula, frame, exposure=frame.days).fit(disp=0, maxiter=200)
        (name,) = (name for name in fit.params.index if f"[T.{pair['level']}]" in name)
        assert (pair["ratio"], pair["p"]) == pytest.approx((np.exp(fit.params[name]), fit.pvalues[name]), rel=5e-3)
    expected = multipletests([pair["p"] for pair in pairs], method="holm")[1]
    assert [pair["p_holm"] for pair in pairs] == pytest.approx(expected)


def test_a_group_without_events_is_in_no_pair_and_two_groups_have_no_table_of_them():
    columns = trial((1, 0.6, 0))
    first, *others = run(columns).values["pairs"]
    assert first["p_holm"] == first["p"] and [pair["p_holm"] for pair in others] == [None, None]
    assert "pairs" not in run(trial()).values


def test_no_table_or_sentence_gives_the_count_of_a_group_or_subgroup_of_one():
    columns = trial()
    columns["arm"][0], columns["sex"][1], columns["y"][:2] = "Lone", "Other", (412, 318)
    result = run(columns, exposure=None, subgroup="sex", predictors=["age"])
    tables = [lines(item(result, key)) for key in ("headline", "subgroups", "baseline")]
    said = repr([tables, result.manuscript(Job()).results, item(result, "subgroups_forest").printed])
    assert tables[0]["Lone"][0] == "1" and not re.search(r"(?<![\d.,])(412|318)\b", said)


def test_several_subgroups_are_each_what_they_are_alone_and_share_one_plot():
    columns = trial()
    result = run(columns, subgroup=["sex", "age"])
    alone = [run(columns, subgroup=name).values["subgroups"] for name in ("sex", "age")]
    assert result.values["subgroups"] == {**alone[0], "variables": alone} and "variables" not in alone[0]
    assert run(columns, subgroup=["sex"]).values["subgroups"] == alone[0]
    plot = item(result, "subgroups_forest")
    printed = {dict(plot.y.ticks)[line.y]: line.cells for line in plot.printed}
    women = [columns["y"][(columns["sex"] == "Female") & (columns["arm"] == arm)] for arm in ("High", "Placebo")]
    found = alone[0]["levels"][0]
    ratio = f"{found['ratio']:.2f} ({found['ratio_ci_low']:.2f} to {found['ratio_ci_high']:.2f})"
    assert printed["Female"] == (*(f"{counts.sum()}/{len(counts)}" for counts in women), ratio, "")
    assert [printed[name][3] for name in ("sex", "age")] == [f"{own['interaction']['p']:.3f}" for own in alone]


@pytest.mark.parametrize(
    ("ratio", "margin", "verdict"),
    [
        (1.0, 1.3, "non_inferior"),
        (1.1, 1.3, "inconclusive"),
        (1.4, 1.3, "inconclusive"),
        (1.7, 1.3, "inferior"),
        (1.0, 0.8, "non_inferior"),
        (0.9, 0.8, "inconclusive"),
        (0.6, 0.8, "inferior"),
    ],
)
def test_the_verdict_follows_the_end_of_the_interval_that_faces_the_margin(ratio, margin, verdict):
    test, side = against_margin(Estimate.wald(np.log(ratio), 0.1, 40), margin), np.sign(np.log(margin))
    assert test.verdict == verdict and (test.p < 0.025) == (verdict == "non_inferior")
    assert test.limit == pytest.approx(ratio * np.exp(side * 0.1 * stats.t.ppf(0.975, 40)))
    assert test.p == pytest.approx(stats.t.cdf(side * np.log(ratio / margin) / 0.1, 40))


@pytest.mark.parametrize("kind", ["counts", "two_groups"])
@pytest.mark.parametrize(
    ("truth", "words"), [(0.9, "was non-inferior"), (1.25, "was not shown to be non-inferior"), (2, "was inferior")]
)
def test_a_margin_leads_the_answer_and_is_drawn(kind, truth, words):
    result = run(trial((1, truth)), kind=kind, models=None if kind == "two_groups" else ["poisson"], margin=1.25)
    assert result.glance.sentence == f"High {words} to Placebo, at a margin of 1.25"
    assert result.glance.estimates[0].margin == 1.25
    assert f"High {words} to Placebo:" in " ".join(result.manuscript(Job()).results)
    (line,) = (mark for mark in item(result, "effect").marks if isinstance(mark, Line))
    assert line.y == pytest.approx(1.25 * item(result, "headline").rows[0].cells[4].parts[0].value)


@pytest.mark.parametrize("margin", [1, 0, -1.2])
def test_a_margin_that_is_no_margin_is_refused(margin):
    with pytest.raises(UserError, match="margin"):
        run(trial(), margin=margin)


def test_a_site_is_adjusted_for_but_its_levels_are_not_printed():
    result = run(trial(), predictors=["ośrodek", "sex"])
    for key in ("baseline", "poisson_count", "poisson_coefficients", "side_by_side_ratios"):
        labels = " ".join(lines(item(result, key)))
        assert "Male" in labels and "K0" not in labels
    assert "ośrodek (8 levels)" in item(result, "poisson_count").notes[-1]
    assert sum("ośrodek" in entry["term"] for entry in result.values["models"]["poisson"]["coefficients"]) == 7
    assert "K03" in lines(item(run(trial(), baseline_variables=["ośrodek"]), "baseline"))


def test_the_baseline_table_has_the_usual_form():
    columns = trial()
    columns["age"][0] = np.nan
    table = item(run(columns, baseline_variables=["age", "prior", "sex"]), "baseline")
    assert [" ".join(header.title.split()) for header in table.headers[1:3]] == ["Placebo (n = 180)", "High (n = 180)"]
    age, prior, sex = (columns[name][::2] for name in ("age", "prior", "sex"))
    shown = {label: cells[0] for label, cells in lines(table).items()}
    assert shown["age, mean (SD)"] == f"{np.nanmean(age):.1f} ({np.nanstd(age, ddof=1):.1f})"
    assert shown["Missing, n"] == "1" and shown["Male"] == f"{(sex == 'Male').sum()} ({(sex == 'Male').mean():.1%})"
    expected = np.quantile(prior, [0.5, 0.25, 0.75], method="averaged_inverted_cdf").tolist()
    assert list(map(float, re.findall(r"[\d.]+", shown["prior, median (IQR)"]))) == expected


@pytest.mark.parametrize(("title", "unit"), [("Days followed", "a year"), ("holders", "per 1,000 holders")])
def test_rates_are_per_year_or_a_round_number_of_the_unit(title, unit):
    columns = trial()
    columns[title] = columns.pop("days")
    assert f"in events {unit}." in item(run(columns, exposure=title), "headline").notes[0]


@pytest.mark.parametrize("keys", [{}, {"kind": "two_groups"}, {"kind": "repeated", "subject": "id"}])
def test_streams_are_not_people(keys):
    columns = trial() | {"id": np.arange(360) // 4 * 2 + np.arange(360) % 2}
    columns["y"][::3] = 0
    models = {"models": ["mixed_poisson"] if "subject" in keys else None}
    result = run(columns, unit="streams", subgroup="sex", predictors=["age"], **keys, **models)
    said = [repr(result.manuscript(Job())), repr(result.glance)]
    for node in walk(result.section(""), Job()):
        if isinstance(node, Text | Notice):
            said.append(node.text)
        elif isinstance(node, Table):
            said.append(repr(node))
        elif isinstance(node, Section | Plot):
            said += [node.title, getattr(node, "caption", "")]
    assert re.findall(r".{0,40}\b(?:people|person|[Ee]veryone|abstainers)\b", " ".join(said)) == []
    assert re.search(r"(360|180) streams \(", said[0]) and result.glance.groups[0].size.endswith(" streams")


def test_patients_within_clinics_are_the_rows():
    result = run(trial(), subject="ośrodek", unit="patients")
    assert "included 360 patients from 8 clusters" in result.manuscript(Job()).results[0]
