"""The Methods and Results of a study with several outcomes."""

from collections import Counter

from engine.analyses.counts.manuscript import choice_method
from engine.analyses.study.answer import statements_of
from engine.analyses.study.article import article_of, holm_method, outcomes_sentence
from engine.analyses.study.cells import Study
from engine.analyses.study.checks import StudyChecks
from engine.data.dataset import Dataset
from engine.jobs import Job
from engine.modelling.cache import cached_regression
from engine.modelling.menu import MODELS
from engine.modelling.spec import FORM_PHRASES
from engine.presenting.manuscript import regression as shared
from engine.presenting.manuscript.prose import Sentences, assembled, closing_in_full, findings, plan, quoted
from engine.presenting.wording import ratio_phrase
from engine.report.formats import counted, every, p_phrase, ranged
from engine.report.manuscript import Manuscript
from engine.report.precision import clear_below
from engine.report.references import Citations, Reference

# With more comparisons than this, only those that stand out are told; the table has them all.
_MOST_TOLD = 4


def write(dataset: Dataset, study: Study, checks: StudyChecks, job: Job) -> Manuscript:
    spec, first = study.spec, study.fitted[0][0].outcome
    common = spec.alone(first.model_copy(update={"baseline": None}))
    regression = cached_regression(dataset, common.outcome, common, job)
    alone = cached_regression(dataset, first.outcome, spec.alone(first), job)
    subject, group = dataset[spec.subject].title if spec.subject else "", regression.group
    cite, models = (
        Citations(),
        [model for key, model in MODELS.items() if any(key in cell.values["models"] for cell, _ in study.fitted)],
    )
    codes = {notice.code for cell in study.cells for notice in cell.notices}
    methods_used = {found.method.key: found.method for _, found in study.fitted}.values()
    methods = [
        [
            outcomes_sentence(study, quoted, " at"),
            *shared.roles(dataset, spec, regression),
            *_study_predictors(dataset, study, shared.predictors(regression.sample.count_design.terms, group, cite)),
            shared.complete_cases(any(cell.values["n_dropped"] for cell, _ in study.fitted), bool(study.imputations)),
        ],
        [
            *plan(spec, f"the {MODELS[spec.protocol_model].phrase} model" if spec.protocol_model and group else ""),
            *(
                sentence
                for method in methods_used
                for sentence in shared.headline_method(method, True, subject, cite)
                if group
            ),
            *holm_method(study, cite),
            *shared.extras_methods([study.whole, *(found.extras for _, found in study.fitted)], cite),
        ],
        [
            f"Following {cite(Reference.XIA)}, each outcome was modelled as {every([m.phrase for m in models])}.",
            *shared.definitions(models, spec, alone.sample, cite),
            *shared.model_errors(models, subject, cite),
            *choice_method(sum(model.has_likelihood for model in models), True, spec.always_zeros, cite),
            "Outcomes with fractions have no true likelihood, and were not ranked." * ("non_integer" in codes),
            "The chosen model of each outcome was checked for its fit, its terms and influential rows.",
        ],
        closing_in_full(spec),
    ]
    results = [
        _study_numbers(study),
        _study_effects(study),
        [*_best_models(study), *_study_checks(study, checks, job)],
    ]
    return article_of(dataset, study, regression, assembled(methods, results, cite))


def _study_predictors(dataset: Dataset, study: Study, common: Sentences) -> Sentences:
    baselines = [cell.outcome.baseline for cell in study.cells if cell.outcome.baseline]
    adjusted = len(baselines)
    if study.spec.predictors or not adjusted:
        yield from common
    if adjusted:
        which = "Each outcome was" if adjusted == len(study.cells) else f"Each of {adjusted} outcomes was"
        which = "One outcome was" if adjusted == 1 < len(study.cells) else which
        yield f"{which} {'also ' * bool(study.spec.predictors)}adjusted for its own baseline value."
    for form, phrase in FORM_PHRASES.items():
        if titles := [dataset[name].title for name in dict.fromkeys(baselines) if study.spec.forms.get(name) == form]:
            yield f"{quoted(titles)} entered {phrase}."


def _study_numbers(study: Study) -> Sentences:
    cells, unit = [cell for cell, _ in study.fitted], "observations" if study.spec.weights else "rows"
    yield (
        f"For each outcome, {ranged([cell.values['n'] for cell in cells])} {unit} were analysed and "
        f"{ranged([cell.values['n_dropped'] for cell in cells])} were left out."
    )
    for level in study.levels:
        own = [
            numbers
            for _, found in study.fitted
            for numbers in found.extras.values["numbers"]
            if numbers["level"] == level
        ]
        analysed, missing = (ranged([numbers[key] for numbers in own]) for key in ("analysed", "missing"))
        yield f'In the group "{level}", {analysed} were analysed and {missing} left out.'
    if failed := [cell.title for cell in study.cells if cell.findings is None]:
        yield f"{quoted(failed)} could not be analysed."


def _study_effects(study: Study) -> Sentences:
    if not study.levels:
        return
    yield from findings(statements_of(study))
    leads = study.tested
    told = leads if len(leads) <= _MOST_TOLD else [test for test in leads if test.holm < clear_below()]
    for cell, contrast, _, holm in told or sorted(leads, key=lambda test: test.p)[:1]:
        figures = ratio_phrase(contrast.log_ratio) if contrast.log_ratio else "no finite ratio"
        yield f"For {cell.title}, {contrast.level} against {study.levels[0]}: {figures}, Holm {p_phrase(holm)}."


def _best_models(study: Study) -> Sentences:
    best = Counter(found.recommended for _, found in study.fitted if found.recommended)
    if best:
        tally = every([f"{MODELS[key].phrase} for {counted(n, 'outcome')}" for key, n in best.most_common()])
        yield f"The model chosen was {tally}."


def _study_checks(study: Study, checks: StudyChecks, job: Job) -> Sentences:
    alarms = []
    for done, (cell, _) in enumerate(study.fitted):
        job.progress("Checking each outcome", done, len(study.fitted))
        if names := checks.alarms(cell, job):
            alarms.append(f"{cell.title} ({every(names)})")
    yield f"Checks raised an alarm for: {'; '.join(alarms)}." if alarms else "No check raised an alarm."
