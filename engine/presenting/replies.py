"""What the questions about a table leave in a result: cautions beside the answer, and sentences in the Methods."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import takewhile

from engine.advice.question import Question
from engine.data.dataset import Dataset
from engine.data.steps.base import Step
from engine.data.steps.columns import DeclareMissing, FillEmpty
from engine.data.steps.derived import Combine, UndoLog
from engine.data.steps.rows import DropHidden
from engine.jobs import Job
from engine.messages import ChangeSpec, Notice
from engine.modelling.spec import Spec
from engine.presenting.manuscript.limitations import of_open_question
from engine.presenting.values import notice_values
from engine.report.manuscript import Manuscript
from engine.report.tree import Result, Text


def with_replies(result: Result, questions: Sequence[Question], spec: Spec, data: Dataset | None) -> Result:
    """A question that is still open, in an analysis taken as written, becomes a caution."""
    cautions: list[Notice] = []
    methods = list(dict.fromkeys(filter(None, (_of_step(step, data) for step in spec.steps)))) if data else []
    limitations: list[str] = []
    in_full: list[str] = []
    for question in questions:
        if reply := question.reply_in(spec):
            methods += filter(None, [reply.methods])
            if reply.caveat:
                reopened = {"dismissed": tuple(topic for topic in spec.dismissed if topic != reply.topic)}
                cautions.append(Notice(question.code, reply.caveat, "caution", (ChangeSpec("Ask again", reopened),)))
                limitations.append(reply.caveat)
                in_full.append(reply.caveat)
        elif question.holds:
            cautions.append(question.notice(spec).prefixed("Left open: "))
            limitations.append(of_open_question(question.code))
            in_full.append(f"A question about the data was left open: {question.redacted or question.ask}")
    if not cautions and not methods:
        return result
    # Straight after the answer's own sentences, since a long answer scrolls.
    sentences = tuple(takewhile(lambda node: isinstance(node, Text) and node.style != "strong", result.answer))
    return replace(
        result,
        answer=(*sentences, *cautions, *result.answer[len(sentences) :]),
        values={**result.values, "notices": [*notice_values(cautions), *result.values.get("notices", ())]},
        manuscript=result.manuscript and partial(_amended, result.manuscript, methods, limitations, in_full),
    )


def _of_step(step: Step, data: Dataset) -> str:
    """For the steps that replies add. Rows that were left out are accounted for with the Results."""

    def title(name: str) -> str:
        return data[name].title if name in data else name

    match step:
        case DeclareMissing():
            return f"Codes for a missing answer in {title(step.column)} were treated as missing."
        case FillEmpty():
            return f"Where {title(step.column)} had been left empty, it was taken to be zero."
        case UndoLog():
            return f"{title(step.column)} had been recorded as a logarithm, and was transformed back."
        case Combine():
            return f"{title(step.second)} was numbered afresh within each {title(step.first)}."
        case DropHidden():
            return "Records that were hidden in the spreadsheet were left out."
    return ""


def _amended(
    write: Callable[[Job], Manuscript], methods: list[str], limitations: list[str], in_full: list[str], job: Job
) -> Manuscript:
    def with_methods(written: Manuscript) -> Manuscript:
        """The Methods open with the data, and end with the software."""
        return replace(
            written, methods=(*written.methods[:1], *filter(None, [" ".join(methods)]), *written.methods[1:])
        )

    short = with_methods(write(job))
    full = with_methods(short.supplement) if short.supplement else short
    full = replace(full, results=(*full.results, *filter(None, [" ".join(in_full)])))
    if short.supplement is None:
        return full
    return replace(short, limitations=tuple(dict.fromkeys([*limitations, *short.limitations])), supplement=full)
