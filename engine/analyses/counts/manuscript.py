"""The Methods and Results of a `counts` analysis."""

from collections.abc import Sequence
from dataclasses import replace

from engine.analyses.counts.analysis import CountsAnalysis
from engine.analyses.counts.answer import statements_of
from engine.analyses.counts.checker import Checker, chosen_checker
from engine.analyses.counts.choice import about_equal, ranked
from engine.analyses.counts.unfolding import interactions, predictor_sets
from engine.inference.comparison import CLOSE
from engine.jobs import Job
from engine.messages import Statement
from engine.modelling.checks.simulated import DATA_SETS
from engine.modelling.fitted import Failed
from engine.presenting.checks.verdicts import ALARM
from engine.presenting.interactions.sentences import interaction_methods, interaction_results
from engine.presenting.interactions.tables import interaction_exhibits
from engine.presenting.manuscript import regression as shared
from engine.presenting.manuscript.article import article
from engine.presenting.manuscript.modelled import Modelled
from engine.presenting.manuscript.prose import Sentences, assembled, closing_in_full, findings, remarks
from engine.presenting.wording import interval_phrase, ratio_phrase
from engine.report.formats import Format, every, format_value, sentence_case
from engine.report.manuscript import Manuscript
from engine.report.plot import Plot
from engine.report.precision import clear_below
from engine.report.references import Citations, Reference
from engine.report.tree import Table

# The paragraph on the checks gives the other cautions.
_BEYOND_CHECKS = ("models_disagree", "unequal_loss")


def write(analysis: CountsAnalysis, job: Job) -> Manuscript:
    cite, models = Citations(), [fitted.model for fitted in analysis.models.values()]
    answer = statements_of(analysis, job)
    if survey := analysis.survey:
        in_full = manuscript_of(analysis, answer, survey.methods_in_full(), survey.model_methods(cite), (), cite, job)
        return article_of(analysis, answer, in_full, job, survey.methods())
    errors = shared.model_errors(models, modelled_of(analysis).subject, cite)
    in_full = manuscript_of(analysis, answer, (), errors, (), cite, job)
    return article_of(analysis, answer, in_full, job)


def article_of(
    analysis: CountsAnalysis,
    answer: Sequence[Statement],
    in_full: Manuscript,
    job: Job,
    design: Sentences = (),
    more: Sentences = (),
    picture: Plot | None = None,
) -> Manuscript:
    cite, unfolded = Citations(), list(interactions(analysis, job).values())
    # The comparisons within an interaction are told here only if it is clear.
    clear = [found for found in unfolded if found.p is not None and found.p < clear_below()]
    sets = predictor_sets(analysis, job)
    design = [*design, *interaction_methods(unfolded, cite), *(sets.methods if sets else ())]
    more = [*more, *remarks(answer), *(sentence for found in clear for sentence in interaction_results(found))]
    more += sets.results if sets else ()
    further: list[tuple[Table | Plot, str]] = [(sets.table, "the models side by side")] if sets else []
    if unfolded:
        further += interaction_exhibits(analysis.regression, analysis.headline, (clear or unfolded)[0])
    return article(replace(modelled_of(analysis), further=further), in_full, job, design, more, picture, cite)


def modelled_of(analysis: CountsAnalysis) -> Modelled:
    named = analysis.fitted.get(analysis.spec.protocol_model or "")
    # A permutation test stands beside the answer for this very reason.
    cautions = [notice for notice in analysis.notices if notice.code != "sparse_sample" or not analysis.extras.aside]
    answered = analysis.regression, analysis.headline, analysis.usual, analysis.findings
    cautions += analysis.notices_of(named) if named else ()
    return Modelled(analysis.dataset, analysis.spec, *answered, analysis.extras, cautions)


def manuscript_of(
    analysis: CountsAnalysis,
    answer: Sequence[Statement],
    design: Sentences,
    errors: Sentences,
    more: Sentences,
    cite: Citations,
    job: Job,
) -> Manuscript:
    """The Methods and Results in full, for the supplement."""
    spec, regression, checker = analysis.spec, analysis.regression, chosen_checker(analysis)
    modelled, models = modelled_of(analysis), [fitted.model for fitted in analysis.models.values()]
    unfolded, sets = list(interactions(analysis, job).values()), predictor_sets(analysis, job)
    of_design, of_answer = shared.opening(
        modelled, analysis.protocol.method.phrase if analysis.protocol else "", cite, design
    )
    named = f"The models fitted were {every([model.phrase for model in models])}."
    methods = [
        of_design,
        [*of_answer, *interaction_methods(unfolded, cite), *(sets.methods if sets else ())],
        [named, *shared.definitions(models, spec, regression.sample, cite), *errors],
        [
            *choice_method(len(ranked(analysis.fitted)), regression.sample.whole, spec.always_zeros, cite),
            *_tests_method(analysis, cite),
        ],
        _checks_method(checker, cite, job) if checker else (),
        closing_in_full(spec),
    ]
    results = [
        [*shared.numbers_analysed(modelled), shared.distribution(regression)],
        [*findings(answer), *shared.extras_results(analysis.extras)],
        *map(interaction_results, unfolded),
        sets.results if sets else (),
        [*_choice(analysis), *more, *(notice.finding for notice in analysis.cautions if notice.code in _BEYOND_CHECKS)],
        _checks(checker, job) if checker else (),
    ]
    return assembled(methods, results, cite)


def choice_method(rivals: int, whole: bool, always_zeros: str, cite: Citations) -> Sentences:
    if not whole:
        yield "The outcome had fractions, which have no true likelihood, so the models were not ranked."
    elif rivals > 1:
        yield (
            f"The model with the lowest AIC ({cite(Reference.AKAIKE)}) was taken to describe the data best, and any "
            f"within {CLOSE:g} of it to be about equal; that choice was made from the data."
        )
        if always_zeros != "unsure":
            kind, why = ("zero-inflated", "some could never") if always_zeros == "yes" else ("hurdle", "all could")
            yield (
                f"Of a zero-inflated model and its hurdle twin that close, the {kind} one was preferred, as "
                f"{why} have the event."
            )


def _tests_method(analysis: CountsAnalysis, cite: Citations) -> Sentences:
    made = {comparison.test for comparison in analysis.comparisons}
    if "lr" in made:
        yield (
            "Likelihood-ratio tests between nested models allowed for a parameter on its boundary "
            f"({cite(Reference.SELF)})."
        )
    if "vuong" in made:
        yield (
            f"Vuong's test ({cite(Reference.VUONG)}) is shown for comparison with {cite(Reference.XIA)}, and played no "
            "part in the choice."
        )


def _checks_method(checker: Checker, cite: Citations, job: Job) -> Sentences:
    yield (
        f"The {checker.model.model.phrase} model was checked for "
        f"{every([verdict.phrase for verdict in checker.verdicts(job)])}."
    )
    if checker.has_distribution:
        used, n = len(checker.single()), checker.model.fit.sample.n
        yield (
            f"The checks used rootograms ({cite(Reference.KLEIBER)}), randomised quantile residuals "
            f"({cite(Reference.DUNN)}) and {DATA_SETS} data sets simulated from the model"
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
        close = about_equal(analysis.fitted, best)
        rivals = every([f"{fitted.model.phrase} ({_aic(fitted.fit.aic)})" for fitted in close or order[1:2]])
        standing = f"about equal to {rivals}" if close else f"ahead of {rivals}"
        yield f"The {best.model.phrase} model described the data best (AIC {_aic(best.fit.aic)}), {standing}."
    if best and (spread := best.dispersion):
        alpha = interval_phrase(spread.value, spread.low, spread.high, Format.RATIO)
        yield f"{'Its' if len(order) > 1 else 'The'} dispersion, alpha, was {alpha}."
    effects = best.comparison.effects if best and best.comparison else ()
    own = effects[0].log_ratio if len(effects) == 1 and analysis.headline.effects[0].log_ratio else None
    if best and own and best.key != analysis.headline.method.key:
        yield f"As a check, the {best.model.phrase} model gave {ratio_phrase(own)}."
    if edge := [fitted.model.phrase for fitted in order if fitted.status == "boundary"]:
        yield f"The fit lay on a boundary for {every(edge)}."
    if failed := [fitted.model.phrase for fitted in analysis.models.values() if isinstance(fitted, Failed)]:
        yield f"{sentence_case(every(failed))} could not be fitted."


def _aic(value: float) -> str:
    return format_value(value, Format.STATISTIC)


def _checks(checker: Checker, job: Job) -> Sentences:
    verdicts = checker.verdicts(job)
    alarms = [verdict for verdict in verdicts if verdict.level != "good"]
    if not alarms:
        yield f"None of the {len(verdicts)} checks of the {checker.model.model.phrase} model raised an alarm."
        return
    yield (
        f"Of {len(verdicts)} checks of the {checker.model.model.phrase} model, {len(alarms)} raised an alarm: "
        f"{every([verdict.phrase for verdict in alarms])}."
    )
    yield from findings(verdict.statement for verdict in alarms)
