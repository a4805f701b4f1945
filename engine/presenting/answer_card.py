"""The card of any analysis that rests on a regression."""

from collections.abc import Sequence
from dataclasses import replace

from engine.inference.estimates import Estimate
from engine.jobs import Job
from engine.messages import Statement
from engine.modelling.findings import Finding
from engine.modelling.headline import Headline
from engine.modelling.regression import Regression
from engine.presenting.group_answer import GroupAnswer, rate_scale
from engine.presenting.nouns import cluster_word, size_phrase
from engine.presenting.predictor_answer import overall_level
from engine.presenting.wording import change_phrase
from engine.report.card import MOST_ESTIMATES, Card, CardEstimate, GroupFigure
from engine.report.formats import Format, format_value, listed, p_phrase, sentence_case
from engine.report.precision import clear_below
from engine.report.unit_words import counted_as, units

_MOST_NAMED = 3


def plain_card(statements: Sequence[Statement]) -> Card:
    """The first statement is the sentence, and those that are `on_card` make the remark."""
    first, *others = statements
    return Card(first.text, remark=" ".join(statement.text for statement in others if statement.on_card))


def ratio_on_card(label: str, log_ratio: Estimate, margin: float | None = None) -> CardEstimate:
    return CardEstimate(label, *log_ratio.exponentiated, log_ratio.p, margin=margin)


def answer_card(
    statements: Sequence[Statement],
    regression: Regression,
    headline: Headline,
    findings: Sequence[Finding],
    job: Job,
    margin: float | None = None,
    cluster: str = "cluster",
) -> Card:
    """`margin` is a ratio to the reference, and `cluster` the word for what ties rows together."""
    method = sentence_case(headline.method.phrase) + ", as the protocol fixed" * headline.method.is_protocol
    card = replace(plain_card(statements), method=method)
    if groups := GroupAnswer.of(regression, headline):
        return _with_groups(card, groups, margin, cluster)
    n = size_phrase(regression)
    if findings:
        return _with_predictors(card, findings, n)
    unit = rate_scale(regression)[1]
    level = overall_level(regression, headline, job)
    return replace(card, estimates=(CardEstimate(f"Rate {unit}" if unit else "Mean", *level, null=None),), measure=n)


def _with_groups(card: Card, groups: GroupAnswer, margin: float | None, cluster: str) -> Card:
    regression, effects = groups.regression, groups.comparison.effects
    labels = [f"{name} vs {groups.names[0]}" for name in groups.names[1:]]
    if len(effects) == 1:
        labels = ["Rate ratio" if regression.exposure else "Ratio of means"]
    estimates = [
        ratio_on_card(label, effect.log_ratio, margin)
        for label, effect in zip(labels, effects, strict=True)
        if effect.log_ratio
    ]
    remarks = [
        f"{none.empty} had no events: the ratio to {none.other} is at most {format_value(none.limit, Format.RATIO)}, "
        f"exact {p_phrase(none.p)}."
        for none in groups.headline.no_events.values()
    ]
    if len(effects) == 1 and (ratio := effects[0].log_ratio) and ratio.p >= clear_below():
        _, low, high = ratio.exponentiated
        remarks.append(f"Anything from {change_phrase(low)} to {change_phrase(high)} is plausible.")
    if joint := groups.comparison.joint:
        remarks.append(f"All groups together: {p_phrase(joint.p)}.")
    if len(estimates) > MOST_ESTIMATES:
        remarks.append(f"The table below has the {len(estimates)} comparisons with {groups.names[0]}.")
    sizes = [counted_as(n, units()) if units("") else f"n = {n:,.0f}" for n in groups.totals.n]
    if regression.sample.clusters is not None:
        word = cluster_word(regression, f"{cluster}s")
        sizes = [counted_as(count, word) for count in groups.totals.units]
    adjusted = listed(regression.adjusted_for, _MOST_NAMED)
    return replace(
        card,
        estimates=tuple(estimates) if len(estimates) <= MOST_ESTIMATES else (),
        measure=f"{groups.noun} {groups.unit}".strip(),
        groups=tuple(
            GroupFigure(name, "not shown" if alone else format_value(level.value, Format.RATIO), size)
            for name, level, size, alone in zip(groups.names, groups.levels, sizes, groups.is_one_alone, strict=True)
        ),
        remark=" ".join(filter(None, [*remarks, card.remark])),
        method=card.method + (adjusted and f"; adjusted for {adjusted}"),
    )


def _with_predictors(card: Card, findings: Sequence[Finding], n: str) -> Card:
    """The clearest comparison of each of the clearest predictors. An interaction's ratio is not on their scale."""
    main = [finding for finding in findings if finding.finite and len(finding.term) == 1]
    main.sort(key=lambda finding: 1 if finding.p is None else finding.p)
    shown = tuple(ratio_on_card(*finding.clearest) for finding in main[:MOST_ESTIMATES])
    total = sum(len(finding.finite) for finding in main)
    among = f"The clearest {len(shown)} of {total} ratios" if len(shown) < total else ""
    adjusted = "each is adjusted for the other predictors" * (len(findings) > 1)
    return replace(
        card,
        estimates=shown,
        measure=sentence_case("; ".join(filter(None, [among, adjusted]))),
        method=f"{card.method}; {n}",
    )
