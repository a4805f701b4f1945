"""The Checks page: verdicts first, and the evidence for them in folds that are worked out only when opened."""

from collections.abc import Callable, Iterable

import numpy as np

from engine.analyses.counts.analysis import CountsAnalysis
from engine.analyses.counts.checker import Checker, chosen_checker, usual_model
from engine.analyses.counts.choice import ranked
from engine.analyses.counts.further_checks import cross_validation_nodes, excess_zeros_nodes
from engine.analyses.counts.models import suits_counts
from engine.arrays import Floats
from engine.fitting.variables import Categorical, Variable
from engine.jobs import Job
from engine.messages import Action, ChangeSpec, Notice
from engine.modelling.checks.simulated import DATA_SETS
from engine.presenting.checks import plots
from engine.presenting.checks.term_verdicts import bend_verdict, form_actions
from engine.presenting.checks.verdicts import ALARM, fit_notice, verdict_table
from engine.presenting.missing.regression import complete_rows_note
from engine.report.controls import Controls, Picker
from engine.report.formats import Format, listed
from engine.report.plot import Axis, Series
from engine.report.tree import Deferred, Header, Layout, Node, Row, Section, Table, Text

Part = Callable[[Checker, Job], Iterable[Node]]


def checks_page(analysis: CountsAnalysis) -> Section:
    checker = chosen_checker(analysis)
    if checker is None:
        text = "No model could be fitted, so there is none to check." if analysis.finished else "Fitting the models…"
        return Section("checks", "Checks", (Text(text, "note"),))

    def later(key: str, part: Part, watched: bool = False) -> Deferred:
        return Deferred(key, lambda job: tuple(part(checker, job)), watched)

    def fold(key: str, title: str, *parts: Part) -> Section:
        return Section(
            key, title, tuple(later(f"{key}_{place}", part) for place, part in enumerate(parts)), Layout.FOLDED
        )

    evidence = []
    if checker.has_distribution:
        evidence += [fold("rootograms", "Rootograms", _rootograms), fold("residuals", "Residuals", _residuals)]
    evidence += [
        fold("spread", "Spread", _spread),
        fold("predictors", "Predictors", _predictors),
        fold("influence", "Influence", _influence),
    ]
    if checker.has_distribution and not analysis.spec.survey:
        evidence.append(fold("further", "On request", excess_zeros_nodes, cross_validation_nodes))
    verdicts = later("verdicts", _verdicts, watched=True)
    without = [] if analysis.spec.without_line is None else [later("without", Checker.comparison)]
    return Section(
        "checks",
        "Checks",
        (*complete_rows_note(analysis.regression), *without, *_choice(checker), verdicts, *evidence),
    )


def _choice(checker: Checker) -> list[Node]:
    """The usual model has no key, so that the checks go on following the recommendation."""
    best, models = usual_model(checker.analysis), ranked(checker.analysis.fitted)
    if best is None or len(models) < 2:
        return []
    role = "recommended" if best is checker.analysis.recommended else "protocol"
    options = (("", f"{best.model.short} ({role})"), *((m.key, m.model.label) for m in models if m is not best))
    chosen = "" if checker.model is best else checker.model.key
    return [Controls("model", (Picker("checked_model", "Model checked", chosen, options),))]


def _verdicts(checker: Checker, job: Job) -> Iterable[Node]:
    verdicts, of_fit = checker.verdicts(job), checker.distribution_verdicts(job)
    others = [verdict for verdict in verdicts if verdict not in of_fit]
    notices = [verdict.notice for verdict in others if verdict.level != "good"]
    if of_fit:
        advice = "The answer above does not rely on this model, but its predictions do."
        if checker.model.key == checker.analysis.spec.protocol_model:
            advice = "The protocol's answer rests on this model, so report the robust one beside it."
        notices.insert(0, fit_notice(checker.model.model.label, of_fit, advice, _other_models(checker)))
    else:
        cause = "this model has no likelihood" if checker.model.fit.sample.whole else "the outcome has fractions"
        notices.append(Notice("check_not_applicable", f"Checks of frequencies and zeros do not apply: {cause}."))
    if passed := [verdict.phrase for verdict in others if verdict.level == "good"]:
        notices.append(Notice("check_terms", f"Checked with nothing amiss: {listed(passed)}.", "good"))
    yield from sorted(notices, key=lambda notice: ("problem", "caution", "good", "info").index(notice.level))
    notes = [f"An alarm needs p of {ALARM:g} or less and a misfit large enough to matter.", *_scope(checker)]
    table = verdict_table(f"Checks of {checker.model.model.phrase}", verdicts, notes)
    yield Section("every_check", "Every check", (table,), Layout.FOLDED, reported=True)


def _other_models(checker: Checker) -> tuple[Action, ...]:
    analysis, sample = checker.analysis, checker.model.fit.sample
    if analysis.recommended and checker.model is not analysis.recommended:
        key = "" if analysis.recommended is usual_model(analysis) else analysis.recommended.key
        return (ChangeSpec(f"Check {analysis.recommended.model.phrase} instead", {"checked_model": key}),)
    untried = [
        key
        for key, model in analysis.spec.menu.items()
        if model.has_likelihood and key not in analysis.keys and suits_counts(key, analysis.spec, sample)
    ]
    return (ChangeSpec("Try more models", {"models": [*analysis.keys, *untried]}),) if untried else ()


def _scope(checker: Checker) -> list[str]:
    sample, used, notes = checker.model.fit.sample, len(checker.single()), []
    if used < sample.n:
        notes.append(
            f"Residuals, simulations and tests of curves use a random {used:,} of the {sample.n:,.0f} observations; "
            "the other checks use them all."
        )
    if sample.survey:
        notes.append(
            "Respondents count in proportion to their weights, so a point may stand more than once. Verdicts allow "
            "for that and for any clusters. Bands in plots do not, and may be too narrow."
        )
    if sample.clusters is not None:
        notes.append("Verdicts allow for the clusters. Bands in plots do not, and may be too narrow.")
    return notes


def _notices(checker: Checker, job: Job, *checks: str) -> list[Notice]:
    return [verdict.notice for verdict in checker.distribution_verdicts(job) if verdict.check in checks]


def _rootograms(checker: Checker, job: Job) -> Iterable[Node]:
    analysis = checker.analysis
    models = sorted(ranked(analysis.fitted), key=lambda fitted: fitted is not checker.model)
    fitted = {Series(fitted.model.label, fitted.model.style): fitted.bars.sum(axis=0) for fitted in models}
    drawn = plots.rootograms(analysis.regression.outcome, analysis.bins, analysis.observed.sum(axis=0), fitted)
    for notice in _notices(checker, job, "frequencies"):
        yield notice.prefixed(f"{checker.model.model.label}. ")
    yield Section("models", "", drawn, Layout.GRID)
    yield Text(
        "Each bar hangs from the frequency that the model expects, and should end within the band around zero. A bar "
        "that ends below it is a count seen more often than expected; above it, less often."
        + " The frequencies are weighted, and the band is too narrow for that."
        * bool(analysis.spec.survey),
        "note",
    )


def _residual_values(checker: Checker, job: Job) -> tuple[Axis, Floats]:
    if checker.has_distribution:
        return Axis("Quantile residual"), checker.residuals(job).values
    means, variances = checker.single().moments(job)
    return Axis("Pearson residual"), (checker.single().outcome - means) / np.sqrt(variances)


def _residuals(checker: Checker, job: Job) -> Iterable[Node]:
    single, style, (axis, values) = checker.single(), checker.model.model.style, _residual_values(checker, job)
    means = single.moments(job)[0]
    x = plots.mean_axis("Fitted mean", means)
    against = plots.residual_plot("fitted", "Against fitted values", x, axis, means, values, single.rows, style)
    yield from _notices(checker, job, "residuals")
    drawn = (plots.quantile_plot(values, single.rows, style), against)
    yield Section("plots", "", tuple(map(checker.influence_nodes.clickable, drawn)), Layout.GRID)
    text = (
        "Under a suitable model the Q-Q points keep to the envelope, and the smoothed line keeps near zero. Residuals "
        "against each predictor are under Predictors."
    )
    yield Text(" ".join([text, *_scope(checker)]), "note")
    yield Text("Click a point for its row, or the answer without it.", "note", screen_only=True)


def _spread(checker: Checker, job: Job) -> Iterable[Node]:
    single, models = checker.single(), {}
    for fitted in (fitted for fitted in checker.analysis.distributions if not fitted.fit.means_run_off):
        job.check()
        linear, family = fitted.fit.linear(single.positions), fitted.fit.family
        models[Series(fitted.model.short, fitted.model.style)] = family.mean(linear), family.variance(linear)
    if checker.has_distribution:
        drawn = plots.simulation_plots(checker.simulated(job), checker.largest(job), checker.model.model.style, job)
        yield from _notices(checker, job, "zeros", "spread", "largest")
        yield Section("simulated", "", drawn, Layout.GRID, across=3)
        yield Text(
            f"Zeros and spread are set against {DATA_SETS} data sets simulated from the model, allowing for its being "
            "fitted to these data."
            + " The distribution of the largest count is worked out directly."
            * bool(checker.largest(job)),
            "note",
        )
    yield from _notices(checker, job, "spread_trend", "spread_groups")
    yield plots.variance_plot(single.outcome, single.moments(job)[0], models)


def _predictors(checker: Checker, job: Job) -> Iterable[Node]:
    bends = checker.bends(job).predictors
    variables = sorted(
        checker.analysis.regression.variables.values(),
        key=lambda variable: bends[variable].p if variable in bends else 2 + isinstance(variable, Categorical),
    )
    if variables:
        choices = (
            Section(variable.name, variable.title, tuple(_predictor(checker, variable, job))) for variable in variables
        )
        yield Section("predictor", "Predictor", tuple(choices), Layout.CHOICE)
    yield from (verdict.notice for verdict in checker.term_verdicts(job) if verdict.check != "curvature")
    if overlaps := checker.overlaps(job):
        headers = (
            Header("Predictor"),
            Header("Variance inflation", Format.STATISTIC, term="check_collinearity"),
            Header("Most like"),
        )
        rows = tuple(Row((overlap.variable.title, overlap.inflation, overlap.partner.title)) for overlap in overlaps)
        yield Section(
            "overlap", "Overlap among predictors", (Table("vif", "Collinearity", headers, rows),), Layout.FOLDED
        )


def _predictor(checker: Checker, variable: Variable, job: Job) -> Iterable[Node]:
    spec, single, bends = checker.analysis.spec, checker.single(), checker.bends(job).predictors
    style, (axis, values), key = checker.model.model.style, _residual_values(checker, job), f"against_{variable.name}"
    if variable in bends:
        yield bend_verdict(variable, bends[variable], len(bends), spec.forms).notice
    elif not variable.is_categorical or (variable.name in spec.forms and variable.categories is not variable):
        yield Text(f'"{variable.title}" can be entered in other ways.', "note", form_actions(variable, spec.forms))
    if categories := variable.categories:
        plot = plots.level_plot(key, categories, axis, categories.values[single.positions], values, single.rows, style)
    else:
        at, title = variable.values[single.positions], f"Against {variable.title}"
        plot = plots.residual_plot(key, title, Axis(variable.title), axis, at, values, single.rows, style)
    yield checker.influence_nodes.clickable(plot)


def _influence(checker: Checker, job: Job) -> Iterable[Node]:
    influence = checker.influence(job)
    if influence is None:
        yield Text("The answer has no finite estimate for a row to move.", "note")
    else:
        yield checker.influence_nodes.verdict(influence).notice
        yield from checker.influence_nodes.details(influence)
