"""The answer of a study."""

from collections import Counter

from engine.analyses.study.cells import Study
from engine.messages import Statement
from engine.modelling.menu import MODELS
from engine.modelling.trial.margin import against_margin
from engine.presenting.trial.margin import margin_text
from engine.presenting.wording import change_phrase, lead, no_clear, ratio_phrase
from engine.report.card import MOST_ESTIMATES, Card, CardEstimate
from engine.report.formats import counted, p_phrase
from engine.report.precision import clear_below


def statements_of(study: Study) -> list[Statement]:
    """A manuscript tells single outcomes and the models in its own words, so those lines have no finding."""
    total = counted(len(study.cells), "outcome")
    if not study.finished:
        return [lead(f"Analysing {total}…"), Statement("", "The table fills in as each one finishes.")]
    best = Counter(found.recommended for _, found in study.fitted if found.recommended)
    usual = [f"{MODELS[key].phrase}, for {n} of {total}" for key, n in best.items() if 2 * n > best.total()]
    models = Statement(
        "", brief=f"Best description: {usual[0] if usual else 'it varies with the outcome'}.", style="strong"
    )
    if not study.levels:
        return [lead(f"{total} described"), Statement("", "Choose the groups to compare them in each."), models]
    tested = study.tested
    who = f"{study.named(study.levels[1])} and {study.levels[0]}" if len(study.levels) == 2 else "the groups"
    if not tested:
        return [lead(f"No comparison of {who} could be made"), models]
    clear = {test.cell for test in tested if test.holm < clear_below()}
    among = counted(len({test.cell for test in tested}), "outcome")
    opening = no_clear(f"difference between {who} in {among}")
    if clear:
        opening = lead(f"{who if len(study.levels) == 2 else 'The groups'} differed in {len(clear)} of {among}")
        if not study.spec.randomised:
            link = f"{study.named(study.levels[1])} is" if len(study.levels) == 2 else "The groups are"
            opening = lead(f"{link} associated with a difference in {len(clear)} of {among}")
    plain = sum(test.p < clear_below() for test in tested)
    basis = (
        f"That allows for {counted(len(tested), 'comparison')} (Holm); taken one at a time, {plain} had p "
        f"below {clear_below():g}."
    )
    if key := study.spec.protocol_model:
        basis += f" From the protocol's model: {MODELS[key].phrase}."
    cell, first, p, holm = min(tested, key=lambda test: test.p)
    figures = f"a group had no events; exact {p_phrase(p)}"
    if first.log_ratio:
        change = change_phrase(first.log_ratio.exponentiated[0])
        figures = f"{change} with {study.named(first.level)}; {ratio_phrase(first.log_ratio)}"
    which = "The clearest" if clear else "The closest to a difference"
    clearest = f"{which} is {cell.title}: {figures}; Holm {p_phrase(holm)}."
    return [opening, Statement(basis), Statement("", brief=clearest), *_margins(study), models]


def card_of(study: Study, statements: list[Statement]) -> Card | None:
    """None until there are comparisons, when the paragraphs say all that there is."""
    leads, estimates = study.tested, []
    for cell, contrast, _, holm in sorted(leads, key=lambda test: test.p):
        if contrast.log_ratio:
            label = f"{cell.title}, {contrast.level}" if len(study.levels) > 2 else cell.title
            estimates.append(CardEstimate(label, *contrast.log_ratio.exponentiated, holm))
    if not (study.finished and estimates):
        return None
    shown = tuple(estimates[:MOST_ESTIMATES])
    which = f"The clearest {len(shown)} of {len(leads)} ratios" if len(shown) < len(leads) else "Ratios"
    of = f" of {study.named(study.levels[1])}" if len(study.levels) == 2 else ""
    key = study.spec.protocol_model
    method = (
        f"The {MODELS[key].phrase} model, as the protocol fixed" if key else "Poisson regression with robust errors"
    )
    remark = f"{which}{of} to {study.levels[0]}; p allows for them all (Holm), but the intervals do not."
    return Card(
        statements[0].text, shown, remark=" ".join([remark, *(said.text for said in _margins(study))]), method=method
    )


def _margins(study: Study) -> list[Statement]:
    if (margin := study.spec.margin) is None:
        return []
    met = sum(against_margin(contrast.log_ratio, margin).verdict == "non_inferior" for _, contrast, _ in study.leads())
    text = (
        f"Non-inferiority to {study.named(study.levels[0])}, at a margin of {margin_text(margin)}, was shown in "
        f"{met} of {counted(len(study.leads()), 'comparison')}, each taken alone."
    )
    return [Statement(text, on_card=True)]
