"""The Methods and Results of a `counts` analysis."""

from collections.abc import Sequence

from engine.analyses.counts.analysis import CountsAnalysis
from engine.analyses.counts.checker import Checker, chosen_checker
from engine.analyses.counts.choice import ranked
from engine.inference.comparison import CLOSE
from engine.jobs import Job
from engine.modelling.checks.simulated import DATA_SETS
from engine.modelling.fitted import Failed
from engine.presenting.checks.verdicts import ALARM
from engine.presenting.manuscript import regression as shared
from engine.presenting.manuscript.prose import (
    Sentences,
    answer_sentences,
    assembled,
    every,
    inference,
    plan,
    software,
)
from engine.presenting.wording import interval_phrase, ratio_phrase
from engine.report.formats import Format, format_value, sentence_case
from engine.report.manuscript import Manuscript
from engine.report.tree import Node


def write(analysis: CountsAnalysis, answer: Sequence[Node], job: Job) -> Manuscript:
    return manuscript_of(analysis, answer, (), shared.model_errors(analysis.keys, subject_title(analysis)), (), job)


def manuscript_of(
    analysis: CountsAnalysis, answer: Sequence[Node], design: Sentences, errors: Sentences, more: Sentences, job: Job
) -> Manuscript:
    dataset, spec, regression = analysis.dataset, analysis.spec, analysis.regression
    group, checker = regression.group, chosen_checker(analysis)
    methods = [
        [
            f'The outcome was the count "{regression.outcome}".',
            *shared.roles(dataset, spec, group),
            *shared.predictors(regression.sample.count_design.terms, group),
            *shared.terms_left_out(regression.notices),
            *design,
            shared.complete_cases(bool(regression.selection.n_dropped)),
        ],
        [
            *plan(spec, f"the {analysis.protocol.phrase} model" if analysis.protocol else ""),
            *shared.headline_method(
                group is not None, subject_title(analysis), analysis.headline.inference.covariance.df
            ),
            *shared.no_events_method(analysis.headline),
            *shared.extras_methods([analysis.extras]),
        ],
        [
            f"The models fitted were {every([each.model.phrase for each in analysis.models.values()])}.",
            *shared.family_notes(analysis.keys, spec, regression.sample),
            *errors,
        ],
        [
            *choice_method(len(ranked(analysis.fitted)), regression.sample.whole, spec.always_zeros),
            *_tests_method(analysis),
        ],
        _checks_method(checker, job) if checker else (),
        [inference(), software(spec)],
    ]
    results = [
        [*shared.numbers_analysed(dataset, spec, regression), shared.distribution(regression)],
        [*answer_sentences(answer), *shared.extras_results(analysis.extras)],
        [*_choice(analysis), *more],
        _checks(checker, job) if checker else (),
    ]
    return assembled(methods, results)


def subject_title(analysis: CountsAnalysis) -> str:
    return analysis.dataset[analysis.spec.subject].title if analysis.spec.subject else ""


def choice_method(rivals: int, whole: bool, always_zeros: str) -> Sentences:
    if not whole:
        yield "The outcome had fractions, which have no true likelihood, so the models were not ranked."
    elif rivals > 1:
        yield (
            "The model with the lowest AIC (Akaike 1974) was taken to describe the data best, and any within "
            f"{CLOSE:g} of it to be about equal; that choice was made from the data."
        )
        if always_zeros != "unsure":
            kind, why = ("zero-inflated", "some could never") if always_zeros == "yes" else ("hurdle", "all could")
            yield (
                f"Of a zero-inflated model and its hurdle twin that close, the {kind} one was preferred, as "
                f"{why} have the event."
            )


def _tests_method(analysis: CountsAnalysis) -> Sentences:
    made = {each.test for each in analysis.comparisons}
    if "lr" in made:
        yield (
            "Likelihood-ratio tests between nested models allowed for a parameter on its boundary (Self and "
            "Liang 1987)."
        )
    if "vuong" in made:
        yield (
            "Vuong's test (Vuong 1989) is shown for comparison with Xia et al. 2012, and played no part in the choice."
        )


def _checks_method(checker: Checker, job: Job) -> Sentences:
    yield (
        f"The {checker.model.model.phrase} model was checked for "
        f"{every([each.phrase for each in checker.verdicts(job)])}."
    )
    if checker.has_distribution:
        used, n = len(checker.single()), checker.model.fit.sample.n
        yield (
            f"The checks used rootograms (Kleiber and Zeileis 2016), randomised quantile residuals (Dunn and Smyth "
            f"1996) and {DATA_SETS} data sets simulated from the model"
            + (f", some of them on a random {used:,} of the observations." if used < n else ".")
        )
    yield f"A test raised an alarm only if p was {ALARM:g} or less and the misfit was large enough to matter."
    if checker.excess_zeros(job):
        yield "Excess zeros were also tested by a parametric bootstrap."
    if checker.scores(job):
        yield "The models were also compared by their cross-validated log scores."
    if checker.analysis.spec.without_line is not None:
        yield "As a sensitivity analysis, the answer was worked out again without one chosen row or cluster."


def _choice(analysis: CountsAnalysis) -> Sentences:
    best, order = analysis.recommended, ranked(analysis.fitted)
    if best and best.is_ranked and len(order) > 1:
        others = [each for each in order if each is not best]
        close = [each for each in others if each.fit.aic <= order[0].fit.aic + CLOSE]
        rivals = every([f"{each.model.phrase} ({_aic(each.fit.aic)})" for each in close or others[:1]])
        standing = f"about equal to {rivals}" if close else f"ahead of {rivals}"
        yield f"The {best.model.phrase} model described the data best (AIC {_aic(best.fit.aic)}), {standing}."
    if best and best.log_alpha:
        alpha = interval_phrase(*best.log_alpha.exponentiated, Format.RATIO)
        yield f"{'Its' if len(order) > 1 else 'The'} dispersion, alpha, was {alpha}."
    effects = best.comparison.effects if best and best.comparison else ()
    usual = analysis.headline.comparison
    if best and len(effects) == 1 and effects[0].log_ratio and usual and usual.effects[0].log_ratio:
        yield f"The overall effect under the {best.model.phrase} model: {ratio_phrase(effects[0].log_ratio)}."
    if edge := [each.model.phrase for each in order if each.status == "boundary"]:
        yield f"The fit lay on a boundary for {every(edge)}."
    if failed := [each.model.phrase for each in analysis.models.values() if isinstance(each, Failed)]:
        yield f"{sentence_case(every(failed))} could not be fitted."


def _aic(value: float) -> str:
    return format_value(value, Format.STATISTIC)


def _checks(checker: Checker, job: Job) -> Sentences:
    verdicts = checker.verdicts(job)
    alarms = [each for each in verdicts if each.level != "good"]
    if not alarms:
        yield f"None of the {len(verdicts)} checks of the {checker.model.model.phrase} model raised an alarm."
        return
    yield (
        f"Of {len(verdicts)} checks of the {checker.model.model.phrase} model, {len(alarms)} raised an alarm: "
        f"{every([each.phrase for each in alarms])}."
    )
    # What follows a verdict's first sentence is advice to the analyst.
    yield from (each.text.partition(". ")[0].rstrip(".") + "." for each in alarms)
