"""Shows an `own_data` simulation."""

from collections.abc import Sequence
from functools import partial

from engine.analyses.own_data import manuscript, r_script
from engine.analyses.own_data.makers import Shuffler
from engine.analyses.own_data.methods import OWN_METHODS, UNADJUSTED, chosen_methods
from engine.analyses.own_data.spec import OwnDataSpec
from engine.analyses.own_data.study import OwnStudy, study_of
from engine.analyses.simulation import showing
from engine.analyses.simulation.methods import HEADLINE
from engine.analyses.simulation.rates import Rate
from engine.analyses.simulation.showing import RateEntry, percent, stated_percent
from engine.analyses.two_groups.methods import Method
from engine.data.dataset import Dataset
from engine.fitting.variables import level_name
from engine.jobs import Job
from engine.messages import Notice, Statement
from engine.modelling.menu import MODELS
from engine.presenting.values import Values, notice_values
from engine.presenting.wording import rows_used, texts
from engine.report.formats import counted
from engine.report.tree import Node, Result, Section, Text

TRUTH_NAMES = {"fitted": "Drawn from the fitted model", "shuffled": "Group labels reshuffled"}
_SHUFFLES = {
    "rows": "dealt again at random",
    "clusters": "dealt again at random, a whole cluster at a time",
    "within_clusters": "dealt again at random within each cluster, because your clusters hold more than one group",
}


def present(dataset: Dataset, spec: OwnDataSpec, values: Values | None, job: Job) -> Result:
    return present_study(study_of(dataset, spec, job), spec, values)


def present_study(study: OwnStudy, spec: OwnDataSpec, values: Values | None) -> Result:
    keys, rows = chosen_methods(spec, study.group), rows_used(study.regression.selection)
    assumptions = _assumptions_page(study, spec, keys, values["truths"] if values else {})
    design = Text(
        f"{counted(spec.replicates, 'data set')}{' each way' * (len(spec.chosen_truths) > 1)}, with your "
        f'{study.sample.n:,.0f} observations and their predictors, but no true effect of "{study.group.title}"; '
        f"two-sided tests at {stated_percent(spec.level)}; seed {spec.seed}.",
        "note",
    )
    if values is None:
        invitation = Text("Press Run to see how often each method would find an effect that is not there.", "strong")
        return Result((invitation, design), (assumptions,), {}, rows)
    truths = {
        TRUTH_NAMES[truth]: [RateEntry.of(entry, OWN_METHODS) for entry in values["rates"] if entry["truth"] == truth]
        for truth in spec.chosen_truths
    }
    by_method = {own[0].method: own for own in zip(*truths.values(), strict=True)}
    worst = {method: max(own, key=lambda entry: entry.rate.failed).rate for method, own in by_method.items()}
    notices = [*_headline_notices(by_method.get(HEADLINE, ())), *showing.failure_notices(worst)]
    plot = showing.rates_plot("How often each method finds an effect that is not there", truths, spec.level)
    pages = (Section("rates", "Rates", (plot, showing.rates_table("False positives", truths))), assumptions)
    done = [entry for own in by_method.values() for entry in own if entry.rate.replicates]
    answer = _answer(done, spec)
    return Result(
        (*texts(answer), design, *notices),
        pages,
        {**values, "notices": notice_values(notices)},
        rows,
        manuscript=partial(manuscript.write, study, spec, values, answer),
        script=partial(r_script.write, study, spec, values),
    )


def _answer(entries: list[RateEntry], spec: OwnDataSpec) -> list[Statement]:
    def often(method: Method) -> str:
        """A range only where the two ways of making data differ by more than chance."""
        done = sorted((entry.rate for entry in entries if entry.method == method), key=lambda rate: rate.share)
        if done[0].interval[1] < done[-1].interval[0]:
            return f"{percent(done[0].share)} to {percent(done[-1].share)}"
        return percent(sum(done, Rate()).share)

    others = [entry for entry in entries if entry.method != HEADLINE]
    worst = max(others or entries, key=lambda entry: entry.rate.share).method
    beside = f"; the headline test {often(HEADLINE)}" if 0 < len(others) < len(entries) else ""
    answer = f"On data like yours, {worst.phrase} finds an effect that is not there {often(worst)} of the time{beside}."
    verdict = showing.excess_sentence(entries, len(spec.chosen_truths) > 1) or "None of these clearly exceeds that."
    verdict += f" {showing.UNCLEAR}" * bool(showing.judged(entries, "unclear"))
    promise = f"A sound test does so {stated_percent(spec.level)} of the time."
    return [Statement(answer, style="answer"), Statement(f"{promise} {verdict}")]


def _headline_notices(of_headline: Sequence[RateEntry]) -> list[Notice]:
    text = (
        "The headline test itself finds too many effects on data like these, so treat a borderline p-value in your "
        "analysis with caution."
    )
    return [Notice("level_not_held", text, "caution")] if showing.judged(of_headline, "too_many") else []


def _assumptions_page(study: OwnStudy, spec: OwnDataSpec, keys: tuple[str, ...], truths: Values) -> Section:
    nodes: list[Node] = []
    if "fitted" in spec.chosen_truths:
        nodes += [Text(TRUTH_NAMES["fitted"], "strong"), Text(_fitted_assumes(study, truths.get("fitted")))]
    if "shuffled" in spec.chosen_truths:
        text = (
            f"Each keeps its count, predictors and time watched, and the group labels are "
            f"{_SHUFFLES[Shuffler(study).unit]}. This needs no model. It assumes that the labels could have fallen "
            "to any, as in a randomised trial, so it loses any tie between the groups and the predictors. A real "
            "effect in your data becomes extra spread."
        )
        nodes += [Text(TRUTH_NAMES["shuffled"], "strong"), Text(text)]
    notes = [
        "Either way the groups are alike in spread as well as in mean. Where real groups are not, tests can do worse."
    ]
    if study.sample.clusters is not None:
        notes.append("Every regression allows for your clusters, as it does in an analysis.")
    if len(study.group.levels) > 2:
        notes.append("Each test is of all the groups together.")
    if set(keys) & set(UNADJUSTED):
        notes.append("Welch and Wilcoxon take no account of predictors, time watched or clusters.")
    return Section("assumptions", "What this assumes", (*nodes, Text(" ".join(notes), "note")))


def _fitted_assumes(study: OwnStudy, fitted: Values | None) -> str:
    model = f"the {MODELS[fitted['model']].phrase} model" if fitted else "the model"
    chosen = "that fits your data best" if study.sample.whole else "fitted to your data, in whole numbers"
    group = level_name(study.group, fitted["as_in"]) if fitted else "the same group"
    text = (
        f"Each keeps its group, predictors and time watched, and gets a new count from {model} {chosen}, as "
        f"though all were in {group}. This assumes that the model is right, which flatters that model's own test."
    )
    if study.sample.clusters is not None:
        figure = f" (a correlation of {fitted['correlation']:.2f} on the normal scale)" if fitted else ""
        text += f" The rows of a cluster are made as alike, on average, as they are in your data{figure}."
    return text
