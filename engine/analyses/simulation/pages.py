"""Shows a `simulation`, from its values alone."""

from collections.abc import Sequence
from functools import partial

from engine.analyses.simulation import manuscript, r_script, showing
from engine.analyses.simulation.methods import TWO_GROUP_METHODS
from engine.analyses.simulation.showing import RateEntry, percent, phrases, stated_percent
from engine.analyses.simulation.spec import SimulationSpec
from engine.analyses.simulation.truth import TrueDistribution, short_number
from engine.analyses.two_groups.methods import Method
from engine.jobs import Job
from engine.messages import Statement
from engine.modelling.menu import MODELS
from engine.presenting.values import Values, notice_values
from engine.presenting.wording import texts
from engine.report.formats import Format, counted, listed, ranged, sentence_case
from engine.report.plot import Series
from engine.report.tree import Header, Layout, Node, Result, Row, Section, Table, Text


def present(_: None, spec: SimulationSpec, values: Values | None, job: Job) -> Result:
    design, truths = Text(_design(spec), "note"), _truths_page(spec)
    if values is None:
        invitation = Text("Press Run to see how often each method finds a difference between two groups.", "strong")
        return Result((invitation, design), (truths,), {})
    entries = [RateEntry.of(entry, TWO_GROUP_METHODS) for entry in values["rates"]]
    worst = {entry.method: entry.rate for entry in sorted(entries, key=lambda entry: entry.rate.failed)}
    notices = showing.failure_notices(worst)
    pages = [_rates_page(spec, values), *_beside_horton(spec, values), truths]
    answer = _answer(spec, [entry for entry in entries if entry.rate.replicates])
    return Result(
        (*texts(answer), design, *notices),
        tuple(pages),
        {**values, "notices": notice_values(notices)},
        manuscript=partial(manuscript.write, spec, values, answer),
        script=partial(r_script.write, spec, values),
    )


def _design(spec: SimulationSpec) -> str:
    sizes = listed([_size(spec, n) for n in spec.first_sizes], most=12)
    repeated = " for each truth and size" if len(spec.truths) * len(spec.first_sizes) > 1 else ""
    effect = f" The second group's count mean is multiplied by {spec.ratio:g}." if spec.ratio != 1 else ""
    return (
        f"{counted(spec.replicates, 'simulated study', 'simulated studies')}{repeated}, with {sizes} people a group; "
        f"two-sided tests at {stated_percent(spec.level)}; seed {spec.seed}.{effect}"
    )


def _size(spec: SimulationSpec, n: int) -> str:
    return " v ".join(f"{size:,}" for size in dict.fromkeys(spec.sizes(n)))


def _truth_names(spec: SimulationSpec) -> list[str]:
    """Short where that tells them apart."""

    def brief(distribution: TrueDistribution) -> str:
        name = MODELS[distribution.model].short
        return f"{name}, variance {short_number(distribution.count_variance)}" if distribution.dispersion > 0 else name

    for name in (brief, showing.distribution_name):
        names = [" v ".join(map(name, filter(None, [truth, truth.second]))) for truth in spec.truths]
        if len(set(names)) == len(names):
            return names
    return [f"{number}. {name}" for number, name in enumerate(names, 1)]


def _answer(spec: SimulationSpec, entries: list[RateEntry]) -> list[Statement]:
    methods = list(dict.fromkeys(entry.method for entry in entries))
    liberal, unclear = showing.judged(entries, "too_many"), showing.judged(entries, "unclear")
    sound = [method for method in methods if method not in liberal + unclear]
    nulls, powers = ([entry for entry in entries if (entry.without_effect is None) == null] for null in (True, False))
    level, several = stated_percent(spec.level), len(entries) > len(methods)
    sentences = [_power_sentence(powers, liberal)] if powers else []
    if nulls:
        worst = max(nulls, key=lambda entry: (entry.verdict == "too_many", entry.rate.share))
        often = f"{'up to ' * several}{percent(worst.rate.share)} of the time"
        sentences.append(
            f"When the groups' means are truly equal, {worst.method.phrase} finds a difference {often}, "
            f"where {level} is promised."
        )
    verdicts = [showing.excess_sentence(entries, several)] if liberal else []
    if sound:
        names = phrases(sound) if unclear or len(sound) < 3 else "all the others" if liberal else "all of them"
        verdicts.append(f"Near or below {level}{' throughout' * several}: {names}.")
    verdicts += [showing.UNCLEAR] if unclear else []
    return [Statement(sentences[0], style="answer"), Statement(" ".join([*sentences[1:], *verdicts]))]


def _power_sentence(powers: list[RateEntry], liberal: list[Method]) -> str:
    believed = [entry for entry in powers if entry.method not in liberal]
    if not believed:
        return "None of these methods always holds its level here, so take care with their power."
    shares = [entry.rate.share for entry in believed if entry.method == believed[0].method]
    often = ranged(shares, percent)
    return f"{sentence_case(believed[0].method.phrase)} finds the true difference {often} of the time."


def _by_truth(spec: SimulationSpec, rates: Sequence[Values]) -> dict[str, list[RateEntry]]:
    return {
        name: [RateEntry.of(entry, TWO_GROUP_METHODS) for entry in rates if entry["truth"] == number]
        for number, name in enumerate(_truth_names(spec))
    }


def _rates_page(spec: SimulationSpec, values: Values) -> Section:
    by_size = []
    for n in spec.first_sizes:
        truths = _by_truth(spec, [entry for entry in values["rates"] if entry["n_per_group"] == n])
        title, headed = f"{_size(spec, n)} people a group", {f"Truth: {name}": own for name, own in truths.items()}
        plot = showing.rates_plot(f"How often each method finds a difference: {title}", truths, spec.level)
        by_size.append(Section(str(n), title, (plot, showing.rates_table(f"Rejection rates: {title}", headed))))
    children = by_size[0].children if len(by_size) == 1 else (Section("size", "Size", tuple(by_size), Layout.CHOICE),)
    return Section("rates", "Rates", children)


def _beside_horton(spec: SimulationSpec, values: Values) -> list[Section]:
    known = _by_truth(spec, [entry for entry in values["rates"] if entry["published"] is not None])
    if not (methods := dict.fromkeys(entry.method for entries in known.values() for entry in entries)):
        return []
    headers = (Header(side, Format.PERCENT, method.short) for method in methods for side in ("Here", "Horton"))
    rows = (
        Row((name, *(share for entry in entries for share in (entry.rate.share, entry.published))))
        for name, entries in known.items()
        if entries
    )
    notes = (
        "Published in Horton, Kim and Saitz (2007), from 2,500 replicates. Two such runs often differ by 1 point near "
        "5%, and by 2 or 3 near 50%.",
        "Their ZIP rates are matched only with sandwich errors. They left out studies with no zeros; here a ZIP fit "
        "that finds no extra zeros counts as robust Poisson.",
    )
    table = Table(
        "published", "False positives, here and as published", (Header("Truth"), *headers), tuple(rows), notes
    )
    return [Section("horton", "Beside Horton", (table,))]


def _truths_page(spec: SimulationSpec) -> Section:
    drawn: dict[Series, TrueDistribution] = {}
    for number, (name, truth) in enumerate(zip(_truth_names(spec), spec.truths, strict=True)):
        first, second = truth.groups(spec.ratio)
        if first == second:
            drawn[Series(name, number)] = first
        else:
            drawn[Series(f"{name}: first group", number)] = first
            drawn[Series(f"{name}: second group", number + len(spec.truths))] = second
    headers = (
        Header("Truth"),
        *(Header(title, Format.STATISTIC, "Overall") for title in ("Mean", "Variance")),
        Header("Mean", Format.STATISTIC, "Count part", "count_part"),
        Header("Alpha", Format.ESTIMATE, "Count part", "alpha"),
        Header("Always zero", Format.PERCENT, term="zero_inflated"),
    )
    rows = tuple(
        Row((series.label, truth.overall_mean, truth.overall_variance, truth.mean, truth.dispersion, truth.zero_share))
        for series, truth in drawn.items()
    )
    nodes: tuple[Node, ...] = (showing.distributions_plot(drawn), Table("truths", "The truths", headers, rows))
    return Section("truths", "Distributions", nodes)
