"""What the sentences say: their direction against a known truth, and every number against results.json."""

import json
import re

import numpy as np
import pytest

from engine.analyses.registry import KINDS, parse_spec, run_analysis
from engine.data.construct import dataset_from
from engine.jobs import Job
from engine.report.tree import Text

# Each of these once looked to the code like the end of a sentence, advice or a pointer.
NEW, USUAL = "Choose to Move. Click a {button}", "No clear plan; see Notes"
ARM, COUNT, DRUGS, ILL = "Ratio of arms", "Avg. falls: see Checks", "No. of drugs", "Ill. Open the chart"
GROUPS = {"group": ARM, "reference": {ARM: USUAL}}
SPECS = {
    "counts": {"outcome": COUNT, **GROUPS, "predictors": [DRUGS], "models": ["poisson", "nb"], "subgroup": "visit"},
    "two_groups": {"outcome": COUNT, **GROUPS},
    "study": {"outcomes": [{"outcome": COUNT}, {"outcome": "other"}], **GROUPS, "models": ["nb"]},
    "repeated": {"outcome": COUNT, **GROUPS, "subject": "person", "time": "visit", "models": ["mixed_poisson"]},
    "series": {"outcome": COUNT, "time": "year", "change_at": 1900, "predictors": [DRUGS]},
    "exposure_response": {"outcome": ILL, "event": "yes", "count": COUNT, "predictors": [DRUGS]},
    "epidemic": {"population": 2000, "samples": 20, "prevalences": [0.2]},
    "simulation": {"replicates": 400, "methods": ["poisson"], "truths": [{"mean": 5, "variance": 40}]},
    "power": {"replicates": 500, "methods": ["headline"]},
    "own_data": {"outcome": COUNT, **GROUPS, "predictors": [DRUGS], "replicates": 60, "methods": ["poisson"]},
}


def study(ratio=0.6, rows=600):
    """Simulated: the new arm multiplies the mean by `ratio`, and so does each 2 drugs, and each 2 counts the odds."""
    random = np.random.default_rng(4)
    person, drugs = np.arange(rows) // 2, random.integers(0, 4, rows)
    is_new = person % 2 == 1
    rate = 5 * ratio ** (is_new + (drugs - 1.5) / 2) * random.gamma(4, 1 / 4, rows // 2)[person]
    counts = random.poisson(rate).astype(float)
    ill = random.random(rows) < 1 / (1 + ratio ** -((np.minimum(counts, 14) - 5) / 2))
    counts[[0, 1, 2]] = np.nan
    return {
        COUNT: counts,
        ARM: np.where(is_new, NEW, USUAL),
        DRUGS: drugs,
        ILL: np.where(ill, "yes", "no"),
        "other": random.poisson(2, rows),
        "person": person,
        "visit": ["a", "b"] * (rows // 2),
        "days": random.integers(95, 100, rows),
        "year": 1500 + np.arange(rows),
    }


class Told:
    def __init__(self, kind, columns=None, **keys):
        self.columns = study() if columns is None else columns
        self.spec = parse_spec({"kind": kind, **SPECS[kind], **keys})
        result = run_analysis(dataset_from(self.columns), self.spec, Job(), as_written=True)
        self.values, manuscript = result.all_values(Job()), result.manuscript(Job())
        self.lines = [node.text for node in result.answer if isinstance(node, Text)]
        self.printed, self.short = manuscript, " ".join(manuscript.results)
        # A series has its findings in the manuscript alone.
        in_full = manuscript if kind == "series" else manuscript.supplement or manuscript
        self.methods, self.results = " ".join(in_full.methods), " ".join(in_full.results)


def assert_numbers(text, expected):
    """Every number in the text, in order, is the expected one as far as it is printed."""
    printed = re.findall(r"(< )?(−?\d[\d,]*(?:\.\d+)?)(%?)", text)
    assert len(printed) == len(expected), (text, expected)
    for (below, digits, percent), number in zip(printed, expected, strict=True):
        value, number = float(digits.replace(",", "").replace("−", "-")), number * (100 if percent else 1)
        margin = 0.5001 * 10 ** -len(digits.partition(".")[2])
        assert number < value if below else abs(number - value) <= margin, (digits, number, text)


def interval(values, name):
    return values[name], 0.95, values[f"{name}_ci_low"], values[f"{name}_ci_high"]


def ratio(effect):
    return *interval(effect, "ratio"), effect["p"]


def answer(values):
    effect = values["headline"]
    return abs(effect["ratio"] - 1), *ratio(effect), *interval(effect, "difference"), values["n"]


def spread(counts):
    counts = counts[~np.isnan(counts)]
    return counts.mean(), counts.var(ddof=1), (counts == 0).mean()


def alarms(values):
    verdicts = values["checks"]["verdicts"]
    raised = [verdict["text"] for verdict in verdicts if verdict["level"] != "good"]
    figures = [float(figure) for text in raised for figure in re.findall(r"\d+(?:\.\d+)?", text)]
    return len(verdicts), *([len(raised), *figures] if raised else [])


def of_counts(values, told):
    nb, poisson = values["models"]["nb"], values["models"]["poisson"]
    yield from (600, 597, 3, 298, 2, 299, 1, 3, 3, *spread(told.columns[COUNT]))
    yield from (*answer(values), *ratio(values["crude"]), values["subgroups"]["interaction"]["p"])
    yield from (nb["aic"], poisson["aic"], *interval(nb, "alpha"), *ratio(nb["effect"]), *alarms(values))


def of_two_groups(values, told):
    yield from (600, 597, 3, 298, 2, 299, 1, 3, 3)
    for arm in (USUAL, NEW):
        yield from spread(told.columns[COUNT][told.columns[ARM] == arm])
    yield from answer(values)
    yield from (method["p"] for method in sorted(values["comparisons"].values(), key=lambda m: m["trust"] == "no"))


def of_study(values, _):
    yield from (597, 600, 0, 3, 298, 300, 0, 2, 299, 300, 0, 1)
    effects = values["effects"]
    yield from (sum(e["p_holm"] < 0.05 for e in effects), 2, 2, sum(e["p"] < 0.05 for e in effects), 0.05)
    for effect in effects:
        yield from (*ratio(effect), effect["p_holm"])
    yield 2


def of_repeated(values, told):
    mixed, by_time = values["models"]["mixed_poisson"], values["over_time"]["interaction"]["count"]["p"]
    yield from (600, 597, 3, 299, 298, 149, 2, 299, 150, 1, 3, 3, *spread(told.columns[COUNT]))
    yield from (*answer(values), 299, 2, by_time, *ratio(values["crude"]), *ratio(mixed["effect"]), by_time)
    yield from (*interval(mixed, "subject_sd"), *alarms(values))


def of_series(values, told):
    counts, averted, trend = told.columns[COUNT], values["averted"], values["trend"]
    ends = sorted(map(abs, (averted["ci_low"], averted["ci_high"])))
    yield from (np.nansum(counts), 597, 397, 200, 1900, 1, 1, *ratio(values["headline"]))
    yield from (200, counts[400:].sum(), abs(averted["events"]), 0.95, *ends, abs(trend["ratio"] - 1), *ratio(trend))
    (drugs,) = values["terms"][DRUGS]["ratios"]
    yield from (1, *ratio(drugs))


def of_exposure_response(values, told):
    events, contrast = (told.columns[ILL][3:] == "yes").sum(), values["headline"]
    curve = values["models"][contrast["model"]]["curve"]
    yield from (597, 3, events, events / 597, 3, 3)
    for count in (contrast["versus"], contrast["x"]):
        yield from (curve["p"][curve["x"].index(count)], count)
    points, level, low, high = interval(contrast, "difference")
    yield from (contrast["x"], contrast["versus"], *interval(contrast, "odds_ratio"))
    yield from (100 * points, level, 100 * low, 100 * high, values["association"]["p"], 597, events)
    yield from (values["models"][shape]["aic"] for shape in ("raw", "categories", "log1p", "spline"))
    yield from (values["linearity"]["raw"]["p"], values["linearity"]["log1p"]["p"], 1)


def of_epidemic(values, _):
    (snapshot,) = values["snapshots"]
    errors = [snapshot["rmse"][shape] for shape in ("raw", "categories", "log1p", "spline")]
    yield from (*sorted(errors), snapshot["models"]["categories"]["separated"], 20, values["sample_size"])
    yield from (snapshot["prevalence"], snapshot["generation"], *errors)


def of_simulation(values, _):
    (poisson,) = values["rates"]
    return poisson["rate"], 0.05, poisson["rate"], poisson["rate"]


def of_power(values, told):
    size, rates = values["size"], {entry["effect"]: entry["rate"] for entry in values["by_effect"]}
    change = abs(values["treated"]["mean"] / values["control"]["mean"] - 1)
    yield from (size["total"], size["enrolled"][0], told.spec.power, change, size["ci_low"], size["ci_high"], 0.99)
    yield from (values["formula"]["total"], rates[1], rates[0])


def of_own_data(values, _):
    rates = sorted(entry["rate"] for entry in values["rates"])
    return np.mean(rates), 0.05, rates[-1], *dict.fromkeys(rates)


@pytest.mark.parametrize("kind", KINDS)
def test_every_number_in_the_results_is_that_of_the_values_or_the_data(kind):
    told = Told(kind, **({"predictors": [DRUGS]} if kind == "repeated" else {}))
    assert_numbers(told.results, list(globals()[f"of_{kind}"](told.values, told)))


def limits(values, name="ratio"):
    return values[name], values[f"{name}_ci_low"], values[f"{name}_ci_high"]


def mean_sd(counts):
    return np.nanmean(counts), np.nanstd(counts, ddof=1)


def in_arms(told, column=COUNT):
    present = ~np.isnan(told.columns[COUNT])
    return [told.columns[column][present & (told.columns[ARM] == arm)] for arm in (USUAL, NEW)]


def effect_printed(effect, table):
    """The tables and the figure are numbered too."""
    return abs(effect["ratio"] - 1), table, 1, *ratio(effect), *limits(effect, "difference")


def printed_counts(values, told):
    yield from (597, 298, 299, 3, 2, 1, 1, *(figure for counts in in_arms(told) for figure in mean_sd(counts)))
    yield from (*effect_printed(values["headline"], 2), *limits(values["crude"]))
    yield from (2, values["subgroups"]["interaction"]["p"])


def printed_two_groups(values, told):
    yield from (597, 298, 299, 3, 2, 1, *(figure for counts in in_arms(told) for figure in mean_sd(counts)))
    yield from effect_printed(values["headline"], 1)


def printed_repeated(values, told):
    yield from (597, 299, 149, 150, 3, 2, 1, *(figure for counts in in_arms(told) for figure in mean_sd(counts)))
    yield from (*effect_printed(values["headline"], 1), values["over_time"]["interaction"]["count"]["p"])


def printed_study(values, _):
    clear = values["effects"][0]
    return 597, 600, 1, 2, 1, 1, *limits(clear), clear["p_holm"]


def printed_exposure_response(values, told):
    events, contrast = (told.columns[ILL][3:] == "yes").sum(), values["headline"]
    curve = values["models"][contrast["model"]]["curve"]
    yield from (597, events, events / 597, 3, values["association"]["p"], 1, 1)
    for count in (contrast["x"], contrast["versus"]):
        yield from (curve["p"][curve["x"].index(count)], count)
    points, level, low, high = interval(contrast, "difference")
    yield from (*interval(contrast, "odds_ratio"), 100 * points, level, 100 * low, 100 * high)


@pytest.mark.parametrize("kind", ["counts", "two_groups", "repeated", "study", "exposure_response"])
def test_so_is_every_number_in_the_manuscript(kind):
    told = Told(kind)
    assert_numbers(told.short, list(globals()[f"printed_{kind}"](told.values, told)))


def test_so_are_a_trials_rates_margin_and_table():
    keys = {"exposure": "days", "exposure_unit": "years", "protocol_model": "nb", "margin": 1.25, "subgroup": None}
    told = Told("counts", randomised=True, **keys)
    values, events = told.values, [counts.sum() for counts in in_arms(told)]
    years = [days.sum() / 365.25 for days in in_arms(told, "days")]
    effect, verdict = values["protocol"], values["non_inferiority"]
    yearly = [figure * 597 / sum(years) for figure in limits(effect, "difference")]
    rates = [figure for count, time in zip(events, years, strict=True) for figure in (count, time, count / time)]
    opening = 597, 298, 299, 3, 2, 1, 1, *rates, *effect_printed(effect, 2)[:-3], *yearly
    margin = 0.95, effect["ratio_ci_high"], 1.25, verdict["p"]
    assert_numbers(told.short, [*opening, *margin, *limits(values["crude"]), *limits(values["headline"])])
    table = told.printed.tables[1]
    usual, new = (" ".join(map(table.text, row.cells, table.headers)) for row in table.rows)
    level = table.rows[1].cells[4].parts
    assert level[0].value / table.rows[0].cells[4].parts[0].value == pytest.approx(effect["ratio"])
    assert usual.startswith(f"{USUAL} 298 {events[0]:,.0f} {years[0]:.1f} ") and new.startswith(NEW)
    assert_numbers(new, [299, events[1], years[1], *(p.value for p in level), *limits(effect), *yearly, effect["p"]])


def test_so_are_those_without_a_group_and_an_alpha_below_zero():
    random = np.random.default_rng(1)
    drugs = random.integers(0, 4, 400)
    columns = {COUNT: random.binomial(10, 0.3 * 1.2**drugs).astype(float), DRUGS: drugs}
    told = Told(
        "counts", columns, group=None, reference={}, subgroup=None, models=["generalized_poisson"], predictors=[DRUGS]
    )
    fitted = told.values["models"]["generalized_poisson"]
    assert -0.6 < fitted["alpha"] < -0.25
    assert_numbers(re.search(r"alpha, was .*?\)", told.results)[0], interval(fitted, "alpha"))
    change, slope, *_ = map(float, re.findall(r"\d+\.?\d*", told.lines[1].partition(": ")[2]))
    assert (
        slope == pytest.approx(1.2, abs=0.04) and change == round(100 * (slope - 1)) and told.lines[1] in told.results
    )


def directions(text):
    return set(re.findall("higher|lower", text.replace("times as high", "higher")))


@pytest.mark.parametrize(("truth", "word"), [(0.6, "lower"), (1.6, "higher"), (3, "higher")])
@pytest.mark.parametrize("randomised", [False, True])
@pytest.mark.parametrize(
    ("kind", "keys"),
    [
        ("counts", {}),
        ("counts", {"exposure": "days"}),
        ("counts", {"protocol_model": "nb"}),
        ("two_groups", {}),
        ("two_groups", {"protocol_model": "wilcoxon"}),
        ("repeated", {"models": ["gee_poisson"]}),
    ],
)
def test_the_answer_points_the_way_of_the_truth(kind, keys, randomised, truth, word):
    told = Told(kind, study(truth), randomised=randomised, **keys)
    first = told.lines[0]
    assert directions(first) == directions(told.results) == {word} and first in told.results
    assert first.index(NEW) < first.index(USUAL) and ("associated" in first) != randomised
    claim = next(sentence for sentence in told.printed.results if directions(sentence))
    assert directions(told.short) == {word} and claim.index(NEW) < claim.index(USUAL)
    assert ("associated" in claim) != randomised


@pytest.mark.parametrize(("truth", "word"), [(0.6, "lower"), (1.6, "higher")])
def test_so_do_those_of_predictors_studies_risks_plans_and_several_groups(truth, word):
    columns = study(truth)
    slope = Told("counts", columns, group=None, reference={}, subgroup=None)
    assert slope.lines[1].startswith(DRUGS) and directions(slope.lines[1]) == directions(slope.results) == {word}
    assert f"% {word} with {NEW};" in Told("study", columns).lines[2]
    risk = Told("exposure_response", columns)
    assert (
        risk.lines[0].startswith(f'Higher "{COUNT}" is associated with a {word} risk') and risk.lines[0] in risk.results
    )
    assert directions(risk.short.lower().partition("associated with")[2]) == {word}
    assert directions(Told("power", ratio=truth).lines[0]) == {word}
    columns[ARM][:40] = "Third"
    (line,) = (line for line in Told("counts", columns).lines if line.startswith(f"{NEW} against {USUAL}"))
    assert directions(line) == {word}


def test_without_a_clear_difference_the_plausible_range_runs_from_lower_to_higher():
    told = Told("two_groups", study(1.0))
    effect, plausible = told.values["headline"], re.search(r"from \S+ lower to \S+ higher", told.lines[1])[0]
    assert_numbers(plausible, [1 - effect["ratio_ci_low"], effect["ratio_ci_high"] - 1])
    assert told.lines[0].startswith("No clear") and "There was no clear difference" in told.results


@pytest.mark.parametrize("kind", [kind for kind in KINDS if KINDS[kind].needs_data])
def test_awkward_labels_change_nothing_but_themselves(kind):
    plain = {NEW: "Newarm", USUAL: "Usualarm", ARM: "Allocation", COUNT: "Tumbling", DRUGS: "Medicines", ILL: "Poorly"}

    def renamed(text):
        return re.sub("|".join(map(re.escape, plain)), lambda found: plain[found[0]], text)

    columns = study()
    # A curve, so that the checks have something to say.
    columns[COUNT] *= np.where(columns[DRUGS] == 1, 3, 1)
    awkward = Told(kind, columns)
    columns[ARM] = [plain[arm] for arm in columns[ARM]]
    keys = json.loads(renamed(json.dumps(SPECS[kind])))
    simple = Told(kind, {renamed(name): values for name, values in columns.items()}, **keys)
    assert COUNT in awkward.methods
    assert (renamed(awkward.methods), renamed(awkward.results)) == (simple.methods, simple.results)
    assert renamed(awkward.short) == simple.short
    assert list(map(renamed, awkward.lines)) == simple.lines
