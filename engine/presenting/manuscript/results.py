"""The short Results of a regression of counts, in the past tense and with each estimate once."""

from collections.abc import Iterator, Sequence

import numpy as np

from engine.fitting.variables import term_title
from engine.inference.effects import Effect
from engine.inference.estimates import Estimate
from engine.jobs import Job
from engine.modelling.describing import summary_of
from engine.modelling.findings import Finding, log_ratios_of
from engine.modelling.regression import Regression
from engine.presenting.group_answer import GroupAnswer, difference_figures, rate_scale
from engine.presenting.manuscript.exhibits import Exhibits
from engine.presenting.manuscript.modelled import Modelled
from engine.presenting.manuscript.prose import Sentences, pointing, were
from engine.presenting.nouns import among_complete, cluster_word, count_phrase, row_word, size_phrase
from engine.presenting.predictor_answer import overall_level
from engine.presenting.strata import is_of_strata, strata_of
from engine.presenting.trial.results_table import time_at_risk, time_style
from engine.presenting.wording import change_phrase, count_style, interval_phrase, ratio_interval, ratio_name
from engine.report.formats import Format, counted, every, format_value, p_phrase, ranged, sentence_case
from engine.report.manuscript import MainEstimate
from engine.report.precision import clear_below
from engine.report.tree import Figures
from engine.report.unit_words import counted_as

# With more groups, or more clear predictors, than these the figures are left to the table.
MOST_GROUPS_TOLD, MOST_PREDICTORS_TOLD = 4, 4


def short_results(modelled: Modelled, exhibits: Exhibits, more: Sentences, job: Job) -> list[Sentences]:
    described = exhibits.label("baseline")
    what = "Baseline characteristics" if modelled.groups and modelled.spec.randomised else "Characteristics"
    opening = [*_numbers(modelled), described and f"{what} are shown in {described}."]
    shown = [exhibits.label("headline"), exhibits.label("predictors")]
    further = {item.key: what for item, what in modelled.further if exhibits.label(item.key)}
    shown += [exhibits.label(plot.key) for plot in exhibits.figures if plot.key not in ("subgroups_forest", *further)]
    more = [*more, *(f"{exhibits.label(key)} shows {what}." for key, what in further.items())]
    if (groups := modelled.groups) is None:
        first, *others = _associations(modelled, job)
        spread = "" if modelled.regression.sample.sampling.are_totals else _distribution(modelled.regression)
        return [[*opening, spread], [pointing(first, *shown), *others, *more]]
    first, *others = _effects(modelled, groups)
    return [
        [*opening, _observed(groups, _places(modelled))],
        [pointing(first, *shown), *others, *_pairs(modelled, groups, exhibits), *_checks(modelled)],
        [*more, *_subgroups(modelled, exhibits)],
    ]


def ratio_text(log_ratio: Estimate) -> str:
    """Such as "0.70 (0.58 to 0.85)"."""
    return Figures.of(log_ratio.exponentiated, Format.RATIO).text()


def _places(modelled: Modelled) -> list[str]:
    """Such as "with Placebo", or for groups that were not allocated, "in the rural group"."""
    names = modelled.groups.names if modelled.groups else []
    return [f"with {name}" if modelled.spec.randomised else f"in the {name} group" for name in names]


def _mean(regression: Regression) -> str:
    return f"the mean {count_phrase(regression) or f'of {regression.counted}'}"


def _measure(regression: Regression) -> str:
    return f"the rate of {regression.outcome}" if regression.exposure else _mean(regression)


def _size(regression: Regression) -> str:
    rows = counted_as(regression.selection.n, row_word(regression))
    clusters = regression.sample.cluster_count
    return f"{rows} from {counted_as(clusters, cluster_word(regression))}" if clusters else rows


def _numbers(modelled: Modelled) -> Sentences:
    regression, groups, lost = modelled.regression, modelled.groups, modelled.regression.selection.n_dropped
    if regression.sample.sampling.are_totals:
        yield f"The analysis included {size_phrase(regression)} in {counted(regression.selection.n, 'subpopulation')}."
        yield f"A further {counted(lost, 'subpopulation')} lacked data or time at risk." if lost else ""
        return
    by_group = ""
    if groups and len(groups.group.levels) <= MOST_GROUPS_TOLD:
        sizes = [f"{size:,.0f} {place}" for size, place in zip(groups.totals.units, _places(modelled), strict=True)]
        is_shared = groups.totals.units.sum() > regression.sample.cluster_count > 0
        by_group = "" if is_shared else f" ({every(sizes)})"
    yield f"The analysis included {_size(regression)}{by_group}."
    if lost:
        missing = [entry["missing"] for entry in modelled.extras.values.get("numbers", ())]
        where = ""
        if groups and len(missing) <= MOST_GROUPS_TOLD:
            parts = [f"{count:,} {place}" for count, place in zip(missing, _places(modelled), strict=True)]
            parts += [f"{lost - sum(missing):,} in none of these groups"] * (lost > sum(missing))
            where = f" ({every(parts)})"
        unwatched = any(notice.code == "zero_exposure" for notice in regression.notices)
        cause = "missing data or no time at risk" if unwatched else "missing data"
        yield f"A further {counted_as(lost, row_word(regression))} {were(lost)} excluded for {cause}{where}."


def _mean_sd(regression: Regression, rows: np.ndarray | slice = slice(None)) -> str:
    sample = regression.sample
    weights = sample.weights[rows] * (sample.copies[rows].sum() / sample.weights[rows].sum())
    summary = summary_of(sample.outcome[rows], weights)
    mean, spread = (format_value(figure, Format.RATIO) for figure in (summary.mean, summary.variance**0.5))
    return f"{mean} (SD {spread})"


def _distribution(regression: Regression) -> str:
    zeros = format_value(regression.sample.zero_share, Format.PERCENT)
    mean = f"{sentence_case(_mean(regression))} was {_mean_sd(regression)}"
    return f"{mean}, and {zeros} of the counts were zero{among_complete(regression)}."


def _in_unit(regression: Regression) -> str:
    unit = rate_scale(regression)[1]
    return unit and f" {unit}"


def _observed(groups: GroupAnswer, places: list[str]) -> str:
    regression, (scale, unit) = groups.regression, rate_scale(groups.regression)
    levels = scale * groups.totals.observed_means
    if groups.is_one_alone.any():
        return ""
    if len(places) > MOST_GROUPS_TOLD:
        span = ranged(levels.tolist(), lambda level: format_value(level, Format.RATIO))
        return f"Across the {len(places)} groups, {_measure(regression)} ranged from {span}{_in_unit(regression)}."
    if not regression.exposure:
        means = [f"{_mean_sd(regression, groups.group.values == at)} {place}" for at, place in enumerate(places)]
        return f"{sentence_case(_measure(regression))} was {every(means)}{among_complete(regression)}."
    times, weighted = time_at_risk(groups), "weighted, " * bool(regression.sample.survey)
    parts: list[str] = []
    for place, events, time, level in zip(places, groups.totals.events.tolist(), times, levels.tolist(), strict=True):
        count = format_value(events, count_style(regression)) + ("" if parts else " event" + "s" * (events != 1))
        if regression.time_scale:
            count += f" in {format_value(time, time_style(times))} {regression.time_scale.reported}"
        parts.append(f"{count} {place} ({weighted}{format_value(level, Format.RATIO)} {unit})")
    return f"There {were(groups.totals.events[0])} {every(parts)}."


def _effects(modelled: Modelled, groups: GroupAnswer) -> Iterator[str]:
    effects, joint, measure = groups.comparison.effects, groups.comparison.joint, _measure(groups.regression)
    if modelled.protocol_test:
        name, p = modelled.protocol_test
        yield f"The groups {'differed' if p < clear_below() else 'did not clearly differ'} by {name} ({p_phrase(p)})."
    if len(effects) == 1:
        yield from _effect(groups, effects[0], modelled.spec.randomised, _places(modelled))
    else:
        verb = "differed" if joint and joint.p < clear_below() else "did not clearly differ"
        together = f"{verb} between the groups, overall {p_phrase(joint.p)}" if joint else "was compared by group"
        yield f"{sentence_case(measure)} {together}."
        if len(effects) < MOST_GROUPS_TOLD:
            reference, (_, *places) = groups.names[0], _places(modelled)
            ratios = [
                f"{ratio_text(effect.log_ratio) if effect.log_ratio else 'not estimable'} {place}"
                for effect, place in zip(effects, places, strict=True)
            ]
            yield f"Against the {reference} group, the {_ratio_name(groups.regression)} was {every(ratios)}."
    yield from (verdict.finding for verdict in groups.verdicts(modelled.spec.margin))


def _ratio_name(regression: Regression) -> str:
    return "adjusted " * bool(regression.adjusted_for) + ratio_name(regression)


def _effect(groups: GroupAnswer, effect: Effect, randomised: bool, places: list[str]) -> Iterator[str]:
    regression, log_ratio, (reference, level) = groups.regression, effect.log_ratio, groups.names
    if none := groups.headline.no_events.get(effect.level):
        limit = format_value(none.limit, Format.RATIO)
        yield (
            f"No events occurred with {none.empty}; its ratio to {none.other} was at most {limit} "
            f"(exact {p_phrase(none.p)})."
        )
        return
    if log_ratio is None:
        yield f"{level} could not be compared with {reference}."
        return
    measure = _measure(regression)
    change = change_phrase(log_ratio.exponentiated[0], places[0], joined_by="")
    if log_ratio.p >= clear_below():
        yield f"There was no clear difference in {measure} between the {level} and {reference} groups."
    elif randomised:
        yield f"{sentence_case(places[1])}, {measure} was {change}."
    else:
        yield f"{sentence_case(measure)} was associated with {groups.group.title}: {places[1]} it was {change}."
    ratio = ratio_interval(log_ratio)
    said = f"The {_ratio_name(regression)} was {ratio}, {p_phrase(log_ratio.p)}"
    if figures := difference_figures(regression, effect.difference):
        said += f", and the difference was {figures.text()}{_in_unit(regression)}"
    yield f"{said}."


def _pairs(modelled: Modelled, groups: GroupAnswer, exhibits: Exhibits) -> Sentences:
    tested = [pair for pair in modelled.extras.pairs if pair.adjusted_p is not None]
    if len(tested) < 2:
        return
    names, clear = groups.names, [pair for pair in tested if (pair.adjusted_p or 0) < clear_below()]
    share = "all" if len(clear) == len(tested) else len(clear) or "none"
    said = f"After adjustment for multiplicity, {share} of the {len(tested):,} pairs clearly differed"
    if 0 < len(clear) < min(len(tested), MOST_GROUPS_TOLD):
        said += ": " + "; ".join(f"{names[pair.later]} and {names[pair.earlier]}" for pair in clear)
    yield pointing(f"{said}.", exhibits.label("pairs") or "Supplement")


def _checks(modelled: Modelled) -> Sentences:
    crude, usual = modelled.extras.crude, modelled.usual.effects
    regression = modelled.regression
    has_covariates = any(v not in (regression.group, regression.time) for v in regression.sample.count_design.variables)
    if has_covariates and len(crude) == 1 and crude[0].log_ratio:
        yield f"Without adjustment for covariates, the ratio was {ratio_text(crude[0].log_ratio)}."
    ratios = [ratio_text(contrast.log_ratio) for contrast in usual if contrast.log_ratio]
    if modelled.headline.method.is_protocol and 0 < len(ratios) < MOST_GROUPS_TOLD:
        method = sentence_case(modelled.usual.method.phrase)
        yield f"{method} gave {'ratios' if ratios[1:] else 'a ratio'} of {every(ratios)}."


def _subgroups(modelled: Modelled, exhibits: Exhibits) -> Sentences:
    variables = modelled.extras.subgroups.variables if modelled.extras.subgroups else ()
    told: dict[str, list[str]] = {"differed": [], "did not clearly differ": [], "could not be tested": []}
    for variable in variables:
        if test := variable.interaction:
            verb = "differed" if test.p < clear_below() else "did not clearly differ"
            told[verb].append(f"{variable.title} (interaction {p_phrase(test.p)})")
        else:
            told["could not be tested"].append(variable.title)
    if clauses := [
        f"{verb} by {every(named) if verb == 'differed' else ' or by '.join(named)}"
        for verb, named in told.items()
        if named
    ]:
        shown = exhibits.label("subgroups_forest")
        yield f"In subgroups{shown and f' ({shown})'}, the effect {', and '.join(clauses)}."


def _associations(modelled: Modelled, job: Job) -> Iterator[str]:
    regression, findings = modelled.regression, modelled.findings
    if not findings:
        level = interval_phrase(*overall_level(regression, modelled.headline, job), Format.RATIO)
        yield f"{sentence_case(_measure(regression))} was estimated at {level}{_in_unit(regression)}."
        return
    main = [finding for finding in findings if len(finding.term) == 1]
    clear = sorted((f for f in main if f.p is not None and f.p < clear_below()), key=lambda finding: finding.p or 0)
    unclear = [finding for finding in main if finding.p is not None and finding not in clear]
    lead = "After mutual adjustment, " if len(main) > 1 else ""
    if clear:
        yield sentence_case(f"{lead}{_measure(regression)} was associated with {_titles(clear)}.")
    strata = strata_of(regression)
    told = [finding for finding in clear or unclear if not is_of_strata(finding.term, strata)]
    if unclear:
        yield f"There was no clear association with {_titles(unclear, 'or')}."
    if ratios := [_clearest(finding) for finding in told[:MOST_PREDICTORS_TOLD] if finding.finite]:
        which = "For the clearest associations, the" if len(told) > len(ratios) else "The"
        yield f"{which} {ratio_name(regression)} was {'; '.join(ratios)}."
    if unknown := [finding for finding in main if finding.p is None]:
        yield f"No estimate could be given for {_titles(unknown)}."
    if not main:
        yield f"{sentence_case(_measure(regression))} was related to {_titles(findings)}."


def _titles(findings: Sequence[Finding], joined_by: str = "and") -> str:
    *first, last = (term_title(finding.term) for finding in findings)
    return f"{', '.join(first)} {joined_by} {last}" if first else last


def _clearest(finding: Finding) -> str:
    (title, log_ratio), count = finding.clearest, len(finding.finite)
    return f"{ratio_text(log_ratio)} for {title}" + f" (the clearest of {count} comparisons)" * (count > 1)


def main_estimates(modelled: Modelled) -> Iterator[MainEstimate]:
    regression, headline = modelled.regression, modelled.headline
    method = sentence_case(headline.method.phrase.removeprefix("the "))
    method += f"; adjusted for {every(regression.adjusted_for)}" if regression.adjusted_for and regression.group else ""
    compared = [(title, ratio, ratio.p if ratio else None) for title, ratio in log_ratios_of(modelled.findings).items()]
    if regression.group:
        compared = [(f"{c.level} vs {regression.group.levels[0]}", c.log_ratio, c.p) for c in headline.effects]
    for title, log_ratio, p in compared:
        limits, n = log_ratio.exponentiated if log_ratio else None, regression.selection.n
        yield MainEstimate(regression.outcome, title, ratio_name(regression), method, f"{n:,}", limits, p)
