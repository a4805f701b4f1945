"""The kinds of analysis. A new kind needs a line here, and its wizard pages."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Generic, TypeVar

from pydantic import ValidationError

from engine.advice.column_profile import likely_control, profile
from engine.advice.names import names_members
from engine.advice.question import HeldError, Question
from engine.advice.roles import Advice
from engine.advice.row_meaning import refuse_unanswerable
from engine.analyses.counts.spec import CountsSpec
from engine.analyses.epidemic.spec import EpidemicSpec
from engine.analyses.exposure_response.spec import ExposureResponseSpec
from engine.analyses.own_data.spec import OwnDataSpec
from engine.analyses.power.spec import PowerSpec
from engine.analyses.repeated.spec import RepeatedSpec
from engine.analyses.series.spec import SeriesSpec
from engine.analyses.simulation.spec import SimulationSpec
from engine.analyses.study.spec import StudySpec
from engine.analyses.two_groups.spec import TwoGroupsSpec
from engine.data.dataset import Dataset
from engine.jobs import Job
from engine.messages import UserError
from engine.modelling.spec import Spec
from engine.report.precision import using
from engine.report.tree import Result

Asked = TypeVar("Asked", bound=Spec)


@dataclass(frozen=True)
class Work(Generic[Asked]):
    """A kind's functions. Each is first given the Dataset, or None if the kind reads no data.

    `advise` gives the wizard what it should say about the answers so far. `present` shows the values of a
    stored run again or, given None, what comes before a run. `ask` finds the questions about the table, for a kind
    that has something other than one count as its outcome.
    """

    run: Callable[[Any, Asked, Job], Result]
    advise: Callable[[Dataset, Asked, Job], Advice] | None = None
    present: Callable[[Any, Asked, Any, Job], Result] | None = None
    ask: Callable[[Dataset, Asked, Job], tuple[Question, ...]] | None = None


@dataclass(frozen=True)
class AnalysisKind(Generic[Asked]):
    """`work` does the kind's imports, so that the window opens without them.

    A kind that `waits` needs the Run button, and its result's values are stored with the project.
    """

    spec_type: type[Asked]
    question: str
    help: str
    work: Callable[[], Work[Asked]]
    waits: bool = False
    needs_data: bool = True
    title: str = "New analysis"  # until it has a name or, unless it waits, an outcome
    first_page: str = ""  # the key of the tab that one turns to this kind for, if that is not the first


def _counts() -> Work[CountsSpec]:
    from engine.advice import summaries
    from engine.analyses.counts import run

    return Work(run.run, summaries.advice)


def _two_groups() -> Work[TwoGroupsSpec]:
    from engine.advice import summaries
    from engine.analyses.two_groups import run

    return Work(run.run, summaries.advice)


def _study() -> Work[StudySpec]:
    from engine.analyses.study import questions, run

    return Work(run.run, questions.advice, ask=questions.ask)


def _repeated() -> Work[RepeatedSpec]:
    from engine.analyses.repeated import questions, run

    return Work(run.run, questions.advice, ask=questions.ask)


def _series() -> Work[SeriesSpec]:
    from engine.analyses.series import questions, run

    return Work(run.run, questions.advice, ask=questions.ask)


def _exposure_response() -> Work[ExposureResponseSpec]:
    from engine.analyses.exposure_response import questions, run

    return Work(run.run, questions.advice, ask=questions.ask)


def _simulation() -> Work[SimulationSpec]:
    from engine.analyses.simulation import pages, run

    return Work(run.run, present=pages.present)


def _own_data() -> Work[OwnDataSpec]:
    from engine.advice import summaries
    from engine.analyses.own_data import pages, run
    from engine.analyses.repeated.questions import ask

    return Work(run.run, summaries.advice, present=pages.present, ask=ask)


def _power() -> Work[PowerSpec]:
    from engine.analyses.power import pages, run

    return Work(run.run, present=pages.present)


def _epidemic() -> Work[EpidemicSpec]:
    from engine.analyses.epidemic import pages, run

    return Work(run.run, present=pages.present)


KINDS: dict[str, AnalysisKind[Any]] = {
    "counts": AnalysisKind(
        CountsSpec,
        "What affects a count?",
        "Compare groups or weigh predictors, and find the model that suits.",
        _counts,
    ),
    "two_groups": AnalysisKind(
        TwoGroupsSpec,
        "Do two groups differ?",
        "One comparison by every usual method, and which of them to trust.",
        _two_groups,
        first_page="methods",
    ),
    "study": AnalysisKind(
        StudySpec,
        "Several outcomes or visits",
        "A whole trial at once: each measure at each visit.",
        _study,
        title="Several outcomes",
    ),
    "repeated": AnalysisKind(
        RepeatedSpec,
        "What happens over visits, or in clusters?",
        "One model for people seen several times, or for patients within clinics.",
        _repeated,
    ),
    "series": AnalysisKind(
        SeriesSpec,
        "Did something change a series?",
        "Counts by day, week or month: their trend and season, and the effect of a change.",
        _series,
    ),
    "exposure_response": AnalysisKind(
        ExposureResponseSpec,
        "How does risk change with a count?",
        "The chance of a yes/no outcome at each count, such as the number of partners.",
        _exposure_response,
    ),
    "simulation": AnalysisKind(
        SimulationSpec,
        "Can I trust this test?",
        "See how often each test finds a difference in studies whose truth you choose.",
        _simulation,
        waits=True,
        needs_data=False,
        title="False positives",
    ),
    "own_data": AnalysisKind(
        OwnDataSpec,
        "Can I trust it on my data?",
        "Make data like yours with no true effect, and see how often each test finds one.",
        _own_data,
        waits=True,
        title="False positives on my data",
    ),
    "power": AnalysisKind(
        PowerSpec,
        "How many people do I need?",
        "Plan a two-group study from typed values or a pilot, and get the sentence for your protocol.",
        _power,
        waits=True,
        needs_data=False,
        title="Sample size",
    ),
    "epidemic": AnalysisKind(
        EpidemicSpec,
        "Simulate an epidemic",
        "Spread an infection through a population, and see which model finds its true risks.",
        _epidemic,
        waits=True,
        needs_data=False,
        title="Epidemic",
    ),
}


def parse_spec(document: Mapping[str, Any]) -> Spec:
    """A spec from its JSON form."""
    kind = document.get("kind", "counts")
    if not isinstance(kind, str) or kind not in KINDS:
        raise UserError("bad_analysis", f'"{kind}" is not a kind of analysis. Use one of: {", ".join(KINDS)}.')
    try:
        return KINDS[kind].spec_type.model_validate(document)
    except ValidationError as error:
        raise refusal(error) from error


def changed_spec(spec: Spec, changes: Mapping[str, Any]) -> Spec:
    """With some keys set. A change of kind carries over the answers that both kinds ask for."""
    spec_type = KINDS[changes.get("kind", spec.kind)].spec_type
    if (exposure := dict(spec).get("exposure")) and changes.get("exposure", exposure) != exposure:
        # What was said of one column's unit is not true of another.
        units = (key for key in ("exposure_unit", "exposure_recorded_in") if key in spec_type.model_fields)
        changes = {**dict.fromkeys(units, ""), **changes}
    if changes.get("kind", spec.kind) == spec.kind:
        return spec.changed(changes)
    shared = set(spec_type.model_fields) - {*spec.own_keys, *spec_type.own_keys}
    return spec_type.model_validate({**spec.model_dump(include=shared, exclude_defaults=True), **changes})


def refusal(error: ValidationError) -> UserError:
    """The first thing wrong with part of an analysis file, as a plain sentence."""
    first = error.errors()[0]
    key = ".".join(map(str, first["loc"]))
    if first["type"] == "extra_forbidden":
        return UserError("bad_analysis", f'The analysis has an unknown key, "{key}". Check its spelling, or remove it.')
    reason = first["msg"].removeprefix("Value error, ").replace("tuple", "list").rstrip(".")
    return UserError("bad_analysis", f'"{key}" in the analysis cannot be used. {reason}.' if key else f"{reason}.")


def reads_data(spec: Spec) -> bool:
    """A kind that needs no data may still be given an outcome, as a pilot."""
    return KINDS[spec.kind].needs_data or spec.outcome_name is not None


def data_for(dataset: Dataset | None, spec: Spec) -> Dataset | None:
    """The data that the analysis reads. Raises UserError if it cannot go ahead."""
    for key, text in spec.problems().items():
        raise UserError(f"bad_{key}", text)
    if not reads_data(spec):
        return None
    if dataset is None:
        raise UserError(
            "no_data", 'This analysis needs data. Open a data file or, in an analysis file, name one as "data".'
        )
    return dataset


def run_analysis(dataset: Dataset | None, spec: Spec, job: Job, as_written: bool = False) -> Result:
    return answered(KINDS[spec.kind].work().run, dataset, spec, job, as_written)


def answered(
    work: Callable[[Any, Any, Job], Result], dataset: Dataset | None, spec: Spec, job: Job, as_written: bool = False
) -> Result:
    """Every result comes through here. Raises HeldError while a question is open, unless it is taken `as_written`."""
    from engine.presenting.replies import with_replies

    data = data_for(dataset, spec)
    questions: tuple[Question, ...] = ()
    if data is not None:
        refuse_unanswerable(spec)
        questions = questions_of(data, spec, job)
    holding = [question for question in questions if question.holds and not question.reply_in(spec)]
    if holding and not as_written:
        raise HeldError(holding, spec)
    told = spec.precision
    if names_members(told.unit, dict(spec).get("subject") or ""):
        told = replace(told, unit="", member=told.unit)
    with using(told):
        return with_replies(work(data, _with_control(data, spec), job), questions, spec, data)


def questions_of(dataset: Dataset, spec: Spec, job: Job) -> tuple[Question, ...]:
    """With those that have had a reply, and those too weak to hold the answer."""
    from engine.advice.asking import questions_about

    return (KINDS[spec.kind].work().ask or questions_about)(dataset, spec, job)


def _with_control(dataset: Dataset | None, spec: Spec) -> Spec:
    """Unless the spec names one, the control is the group that is called so."""
    group, reference = getattr(spec, "group", None), getattr(spec, "reference", {})
    if dataset is None or group not in dataset or group in reference:
        return spec
    control = likely_control(dataset[str(group)])
    return spec.model_copy(update={"reference": {**reference, group: control}}) if control else spec


def advise(dataset: Dataset, spec: Spec, job: Job) -> Advice:
    from engine.advice.proposing import propose

    profiles = {}
    for column in dataset.columns:
        job.check()
        profiles[column.name] = profile(column)
    adviser = KINDS[spec.kind].work().advise
    advice = adviser(dataset, spec, job) if adviser else Advice()
    for question in questions_of(dataset, spec, job) if reads_data(spec) else ():
        if not question.holds and not question.reply_in(spec):
            advice = advice.with_notices(question.at, (*advice.notices.get(question.at, ()), question.notice(spec)))
    return replace(advice, profiles={**profiles, **advice.profiles}, proposal=propose(dataset, job))
