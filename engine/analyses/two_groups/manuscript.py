"""The Methods and Results of a comparison of two groups."""

from collections.abc import Sequence

from engine.analyses.two_groups.analysis import TwoGroups
from engine.analyses.two_groups.answer import answer_of
from engine.analyses.two_groups.methods import METHODS
from engine.analyses.two_groups.verdicts import verdict_of
from engine.data.dataset import Dataset
from engine.jobs import Job
from engine.messages import Notice
from engine.modelling.menu import MODELS
from engine.presenting.manuscript import regression as shared
from engine.presenting.manuscript.article import article
from engine.presenting.manuscript.modelled import Modelled
from engine.presenting.manuscript.prose import Sentences, assembled, closing_in_full, findings, remarks
from engine.report.formats import Format, format_value, p_phrase
from engine.report.manuscript import Manuscript
from engine.report.references import Citations, Reference


def write(dataset: Dataset, analysis: TwoGroups, cautions: Sequence[Notice], job: Job) -> Manuscript:
    key, test = analysis.spec.protocol_model, None
    if key and (tested := analysis.tested[key]).p is not None and not tested.fitted:
        test = METHODS[key].phrase, tested.p
    answered = analysis.regression, analysis.headline, analysis.usual, analysis.findings
    modelled = Modelled(dataset, analysis.spec, *answered, analysis.extras, cautions, test)
    more = remarks([*answer_of(analysis)[0], *analysis.extras.aside])
    return article(modelled, _in_full(modelled, analysis), job, more=more)


def _in_full(modelled: Modelled, analysis: TwoGroups) -> Manuscript:
    key, cite = analysis.spec.protocol_model, Citations()
    opening = shared.opening(modelled, f'the method "{METHODS[key].label}"' if key else "", cite)
    methods = [*opening, _other_methods(analysis, modelled.subject, cite), closing_in_full(analysis.spec)]
    results = [
        [*shared.numbers_analysed(modelled), *_group_summaries(analysis)],
        [*findings([*answer_of(analysis)[0], *analysis.extras.aside]), *shared.extras_results(analysis.extras)],
        _method_results(analysis),
        [notice.finding for notice in analysis.cautions],
    ]
    return assembled(methods, results, cite)


def _other_methods(analysis: TwoGroups, subject: str, cite: Citations) -> Sentences:
    regression, models = analysis.regression, [MODELS[method.model] for method in METHODS.values() if method.model]
    yield (
        f"Following {cite(Reference.HORTON)}, the groups were also compared by Wald tests in Poisson, robust Poisson, "
        f"negative binomial and zero-inflated models, and by Welch's t test ({cite(Reference.WELCH)}), a linear model, "
        f"Wilcoxon's rank-sum test ({cite(Reference.WILCOXON)}) and plain and studentised permutation tests."
    )
    yield from shared.definitions(models, analysis.spec, None, cite)
    yield "It was fitted both with an intercept alone and with the count part's predictors."
    yield from shared.model_errors(models, subject, cite)
    if regression.exposure or subject or regression.adjusted_for:
        units = (
            f"each {'cluster' if subject else 'row'}'s "
            f"{'rate' if regression.exposure else 'mean count' if subject else 'count'}"
        )
        yield f"The tests that use no count model compared {units}, without adjustment."
    if regression.exposure:
        yield "The permutation tests did so by shuffling the events above those expected at the common rate."
    if permuted := analysis.tested["permutation"].permuted:
        yield f"The permutation test {f'used {permuted.shuffles:,} shuffles' if permuted.shuffles else 'was exact'}."
    yield "Each method's assumptions were checked against the data, and no method was chosen by its p-value."


def _group_summaries(analysis: TwoGroups) -> Sentences:
    for name, summary in zip(analysis.groups.names, analysis.summaries, strict=True):
        mean, variance = (format_value(figure, Format.STATISTIC) for figure in (summary.mean, summary.variance))
        zeros = format_value(summary.zero_share, Format.PERCENT)
        yield f"With {name} the mean was {mean}, the variance {variance}, and {zeros} were zero."


def _method_results(analysis: TwoGroups) -> Sentences:
    leads = {
        True: "Methods whose assumptions were not contradicted",
        False: "Methods that cannot be trusted on these data",
    }
    for trusted, lead in leads.items():
        told = [
            f"{METHODS[key].label} ({p_phrase(tested.p)})"
            for key, tested in analysis.tested.items()
            if tested.p is not None and (verdict_of(analysis, key).trust != "no") == trusted
        ]
        yield f"{lead}: {'; '.join(told)}." if told else ""
    if silent := [METHODS[key].label for key, tested in analysis.tested.items() if tested.p is None]:
        yield f"No p-value could be given by: {'; '.join(silent)}."
