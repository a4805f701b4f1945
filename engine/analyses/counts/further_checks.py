"""The checks that are made on request, because they refit the models many times."""

from collections.abc import Iterable

from engine.analyses.counts.checker import Checker
from engine.analyses.counts.choice import ranked
from engine.inference.comparison import SIGNIFICANT
from engine.jobs import Job
from engine.messages import ChangeSpec, Notice
from engine.modelling.checks.refitting import fold_count
from engine.modelling.checks.spec import Extra
from engine.modelling.menu import MODELS
from engine.report.formats import Format, format_value, p_phrase
from engine.report.tree import Cell, Header, Node, Row, Table, Text
from engine.report.unit_words import units

# A model predicts clearly worse than the best once it is this many standard errors behind.
CLEARLY = 2


def _switch(checker: Checker, extra: Extra, label: str) -> ChangeSpec:
    return ChangeSpec(label, {"extra_checks": sorted({*checker.analysis.spec.extra_checks} ^ {extra})})


def excess_zeros_nodes(checker: Checker, job: Job) -> Iterable[Node]:
    yield Text("Are there excess zeros?", "strong")
    key, analysis = checker.inflated_key, checker.analysis
    if checker.excess_zeros_obstacle or key is None:
        yield Text(f"The bootstrap test does not apply. {checker.excess_zeros_obstacle}", "note")
        return
    if "excess_zeros" not in analysis.spec.extra_checks:
        text = (
            f"Not tested yet. A bootstrap test compares {MODELS[key].phrase} with the same model without extra zeros. "
            "It is the valid replacement for Vuong's test, and may take a minute or more."
        )
        yield Text(text, "body", (_switch(checker, "excess_zeros", "Test for excess zeros"),))
        return
    test, remove = checker.excess_zeros(job), _switch(checker, "excess_zeros", "Remove this test")
    if test is None:
        yield Notice(
            "model_failed", f"{MODELS[key].label} could not be fitted, so there is no test.", "info", (remove,)
        )
        return
    found, allowed = test.p <= SIGNIFICANT, checker.model.key in (key, MODELS[key].twin)
    figures = f"likelihood ratio {format_value(test.statistic, Format.STATISTIC)}, bootstrap {p_phrase(test.p)}"
    text = f"There is no clear evidence of excess zeros ({figures})."
    if found:
        meaning = "This model allows for them" if allowed else "This model does not allow for them"
        text = f"There are excess zeros ({figures}). {meaning}; that is no proof that some {units()} are immune."
    changes = {"checked_model": key, **({} if key in analysis.keys else {"models": [*analysis.keys, key]})}
    remedies = (ChangeSpec(f"Check {MODELS[key].phrase}", changes),) if found and not allowed else ()
    yield Notice("check_excess_zeros", text, "caution" if remedies else "good", remedies)
    method = f"Both models were refitted to {test.data_sets} data sets simulated without extra zeros."
    yield Text(method if test.data_sets else "The best fit has no extra zeros at all.", "note", (remove,))


def cross_validation_nodes(checker: Checker, job: Job) -> Iterable[Node]:
    yield Text("Which model predicts new data best?", "strong")
    scores, sample, own = checker.scores(job), checker.model.fit.sample, checker.model
    if scores is None:
        text = (
            "Not tested yet. Cross-validation scores each model on rows that it was not fitted to, as a check on AIC."
        )
        yield Text(text, "body", (_switch(checker, "cross_validation", "Cross-validate the models"),))
        return
    remove = _switch(checker, "cross_validation", "Remove cross-validation")
    if own.key not in scores:
        yield Notice(
            "too_few_to_validate", "There are too few events to fit this model to parts of the data.", "info", (remove,)
        )
        return
    menu = checker.analysis.spec.menu
    best, score = next(iter(scores)), scores[own.key]
    if score.gap > max(CLEARLY * score.se, 2):
        remedy = ChangeSpec(f"Check {menu[best].phrase}", {"checked_model": best})
        text = f"{menu[best].label} predicts new data clearly better than {own.model.phrase}."
        yield Notice("check_cross_validation", text, "caution", (remedy,))
    else:
        yield Notice(
            "check_cross_validation", f"No model predicts new data clearly better than {own.model.phrase}.", "good"
        )
    rows = []
    for fitted in ranked(checker.analysis.fitted):
        held = scores.get(fitted.key)
        cells: tuple[Cell, ...] = (held.deviance, held.gap, held.se) if held else (None,) * 3
        rows.append(Row((fitted.model.label, fitted.fit.aic, *cells), "strong" if fitted.key == best else "body"))
    group = "Cross-validated"
    headers = (
        Header("Model"),
        Header("AIC", Format.STATISTIC, term="aic"),
        Header("−2 log score", Format.STATISTIC, group, "log_score"),
        Header("Behind best", Format.STATISTIC, group, "log_score"),
        Header("SE", Format.STATISTIC, group, "standard_error"),
    )
    yield Table("cross_validation", "Log score beside AIC", headers, tuple(rows))
    whole = "" if sample.clusters is None else ", with each cluster kept whole"
    yield Text(f"Lower is better. The data were split into {fold_count(sample)} parts{whole}.", "note", (remove,))
