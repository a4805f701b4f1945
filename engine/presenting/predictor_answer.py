"""The answer in words when there is no group: which predictors matter, and by how much."""

from collections.abc import Sequence
from dataclasses import replace

from engine.fitting.forms import Spline
from engine.fitting.variables import term_title
from engine.inference.inference import Prediction
from engine.inference.measures import Mean
from engine.jobs import Job
from engine.messages import Statement
from engine.modelling.findings import Finding
from engine.modelling.headline import Headline
from engine.modelling.regression import Regression
from engine.presenting.group_answer import MOST_SENTENCES, headline_method, rate_scale
from engine.presenting.nouns import count_phrase, size_phrase
from engine.presenting.strata import is_of_strata, strata_of
from engine.presenting.wording import (
    P_HEADER,
    bullet,
    change_phrase,
    estimate_header,
    interval_phrase,
    lead,
    no_clear,
    ratio_figures,
    ratio_name,
    ratio_phrase,
)
from engine.report.formats import Format, counted, every, format_value, listed, p_phrase, sentence_case
from engine.report.precision import clear_below
from engine.report.tree import Header, Row, Table

_MOST_NAMED = 6


def predictor_statements(
    regression: Regression, headline: Headline, findings: list[Finding], job: Job
) -> list[Statement]:
    n = size_phrase(regression)
    if not findings:
        return _average(regression, headline, n, job)
    clear = sorted(
        (finding for finding in findings if finding.p is not None and finding.p < clear_below()),
        key=lambda finding: finding.p or 0,
    )
    titles, outcome = [term_title(finding.term) for finding in clear or findings], regression.outcome
    counted_phrase = f"rate of {outcome}" if regression.exposure else count_phrase(regression)
    subject = f"The {counted_phrase}" if count_phrase(regression) else outcome

    def opening(named: str) -> Statement:
        return (
            lead(f"{subject} is associated with {named}")
            if clear
            else no_clear(f"association between {outcome} and {named}")
        )

    few = every(titles) if len(titles) <= _MOST_NAMED else counted(len(titles), "predictor")
    first = replace(opening(every(titles)), brief=opening(few).brief)
    # An interaction that was asked for is answered, clear or not.
    shown = (clear or findings)[: MOST_SENTENCES - 1]
    shown += [finding for finding in findings if len(finding.term) > 1 and finding not in shown][:1]
    noun = "more term" if any(finding.in_interaction for finding in findings) else "more predictor"
    rest = f"; {counted(len(findings) - len(shown), noun)} in the table" if len(findings) > len(shown) else ""
    adjusted = "; each is adjusted for the others" if len(findings) > 1 else ""
    note = Statement("", brief=f"{n}{adjusted}{rest}.", style="note")
    lines = (replace(bullet(_line(finding)), on_card=len(finding.term) > 1) for finding in shown)
    wholes = (f"The test of {term_title(f.term)} as a whole gave {p}." for f in shown if (p := _overriding_p(f)))
    return [first, *(Statement(text, on_card=True) for text in wholes), *lines, note]


def _overriding_p(finding: Finding) -> str:
    """The test of a whole predictor, where its clearest ratio would seem to say otherwise."""
    singly = [log_ratio.p for log_ratio in finding.finite.values()]
    if len(finding.term) > 1 or len(singly) < 2 or finding.p is None:
        return ""
    return p_phrase(finding.p) if (finding.p < clear_below()) != (min(singly) < clear_below()) else ""


def _line(finding: Finding) -> str:
    finite = finding.finite
    if not finite or finding.p is None:
        return f"{term_title(finding.term)}: the data give no usable estimate"
    if len(finding.term) > 1:
        first, *others = (variable.title for variable in finding.term)
        verb = "depends" if finding.p < clear_below() else "does not clearly depend"
        return f"The association with {first} {verb} on {listed(others)}, {p_phrase(finding.p)}"
    title, clearest = finding.clearest
    among = f" (the clearest of {len(finite)} comparisons)" if len(finite) > 1 else ""
    if isinstance(finding.term[0], Spline):
        among = f" (the clearest of {len(finite)} steps along a curve)"
    among += ", on average" * finding.in_interaction
    return f"{title}{among}: {change_phrase(clearest.exponentiated[0])}; {ratio_phrase(clearest)}"


def overall_level(regression: Regression, headline: Headline, job: Job) -> Prediction:
    """The mean count, or the rate in the unit of `rate_scale`."""
    return headline.inference.predictions(Mean(), [headline.inference.average({}, job) * rate_scale(regression)[0]])[0]


def _average(regression: Regression, headline: Headline, n: str, job: Job) -> list[Statement]:
    unit, (value, low, high) = rate_scale(regression)[1], overall_level(regression, headline, job)
    first = f"{regression.outcome}: {format_value(value, Format.RATIO)} {unit or 'on average'}"
    figures = f"{'Rate' if unit else 'Mean'} {interval_phrase(value, low, high, Format.RATIO)}; {n}."
    return [lead(first), Statement(figures, "Choose groups or predictors to see what it depends on.")]


def predictor_table(regression: Regression, headline: Headline, findings: Sequence[Finding]) -> Table:
    strata, rows = strata_of(regression), []
    for finding in findings:
        if len(finding.log_ratios) > 1:
            rows.append(Row((f"{term_title(finding.term)}, all together", "", finding.p)))
        if not is_of_strata(finding.term, strata):
            rows += [
                Row((title, ratio_figures(own), own.p if own else None)) for title, own in finding.log_ratios.items()
            ]
    notes = [headline_method(headline), "Each ratio is adjusted for the other predictors." * (len(findings) > 1)]
    if any(finding.in_interaction for finding in findings):
        notes.append("A predictor that is in an interaction is averaged over whatever it interacts with.")
    headers = (Header("Predictor"), estimate_header(sentence_case(ratio_name(regression)), "ratio"), P_HEADER)
    title = f"Associations with {regression.counted}"
    return Table("predictors", title, headers, tuple(rows), (" ".join(filter(None, notes)),))
