"""What a journal prints of a study with several outcomes."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from engine.analyses.study.cells import Cell, CellFindings, Study
from engine.analyses.study.pages import effect_forest
from engine.analyses.study.tables import HOLM_HEADER, Line, cell_table, counts_table
from engine.data.dataset import Dataset
from engine.modelling.regression import Regression
from engine.modelling.trial.margin import against_margin
from engine.presenting.manuscript.exhibits import Exhibits
from engine.presenting.manuscript.limitations import limitations
from engine.presenting.manuscript.methods import adjustment, estimation, grouping
from engine.presenting.manuscript.prose import Sentences, assembled, closing, pointing
from engine.presenting.manuscript.results import ratio_text
from engine.presenting.nouns import row_word
from engine.presenting.trial.margin import margin_method
from engine.presenting.wording import P_HEADER, estimate_header, ratio_figures, ratio_name
from engine.report.formats import Format, counted, every, p_phrase, ranged, sentence_case
from engine.report.manuscript import MainEstimate, Manuscript
from engine.report.precision import clear_below
from engine.report.references import Citations, Reference
from engine.report.tree import Header, Table

_MOST_TOLD = 4


def article_of(dataset: Dataset, study: Study, common: Regression, supplement: Manuscript) -> Manuscript:
    """`common` is the regression of any one outcome on the terms that all of them share."""
    cite = Citations()
    table = _effects_table(study, common) if study.levels else counts_table(study)
    exhibits = Exhibits.of([study.whole.baseline, table], [effect_forest(study)])
    sizes = ranged([cell.values["n"] for cell, _ in study.fitted])
    opening = [
        f"For each outcome, {sizes} {row_word(common)} were analysed.",
        (described := exhibits.label("baseline")) and f"Baseline characteristics are shown in {described}.",
    ]
    first, *others = _effects(study, common) if study.levels else ["Each outcome's distribution was described."]
    found = [pointing(first, exhibits.label(table.key), exhibits.label("forest")), *others]
    return replace(
        assembled([_design(dataset, study, common, cite), _inference(study, cite)], [opening, found], cite),
        tables=exhibits.tables,
        figures=exhibits.figures,
        limitations=tuple(_limitations(study)),
        estimates=tuple(_estimates(study, common)),
        supplement=supplement,
    )


def outcomes_sentence(study: Study, spell: Callable[[list[str]], str], at: str) -> str:
    measures = spell(list(dict.fromkeys(cell.measure for cell in study.cells)))
    visits = list(dict.fromkeys(cell.outcome.visit for cell in study.cells if cell.outcome.visit))
    when = f"{at} {spell(visits)}" if visits else ""
    return f"The study had {counted(len(study.cells), 'count outcome')}, each analysed separately: {measures}{when}."


def _design(dataset: Dataset, study: Study, common: Regression, cite: Citations) -> Sentences:
    yield outcomes_sentence(study, every, ", at")
    yield f"Counts were analysed as rates, with the logarithm of {common.exposure} as an offset." * bool(
        common.exposure
    )
    if not study.levels:
        return
    yield from grouping(study.spec, common)
    subject = dataset[study.spec.subject].title if study.spec.subject else ""
    for method in {found.method.key: found.method for _, found in study.fitted}.values():
        yield from estimation(f"{'Rates' if common.exposure else 'Mean counts'} were compared", method, subject, cite)
    yield from adjustment(common)
    if baselines := sum(bool(cell.outcome.baseline) for cell in study.cells):
        which = ", where it had one" * (baselines < len(study.cells))
        yield f"Each outcome was {'also ' * bool(common.adjusted_for)}adjusted for its own baseline value{which}."


def holm_method(study: Study, cite: Citations) -> Sentences:
    if (tested := len(study.tested)) > 1:
        method = f"Holm's method ({cite(Reference.HOLM)})"
        yield f"P-values were adjusted for the {tested} comparisons by {method}; intervals were not."


def _inference(study: Study, cite: Citations) -> Sentences:
    yield from holm_method(study, cite)
    if study.spec.margin and study.levels:
        yield margin_method(study.spec.margin)
    if any(found.extras.subgroups for _, found in study.fitted):
        yield "Subgroups were examined by tests of interaction, which are reported in the Supplement."
    if study.imputations:
        yield (
            f"Missing values were assumed to be missing at random. For each outcome they were imputed "
            f"{ranged(study.imputations)} times by chained equations with predictive mean matching, from the variables "
            "of its analysis, any other visits and any auxiliary variables, and estimates were pooled by Rubin's rules "
            f"({cite(Reference.BARNARD)})."
        )
    elif any(cell.values["n_dropped"] for cell, _ in study.fitted):
        yield "Each outcome was analysed in those who had complete data for it."
    yield from closing(study.spec)


def _effects_table(study: Study, common: Regression) -> Table:
    adjusted, several = {(cell, contrast.level): p for cell, contrast, p in study.leads()}, len(study.levels) > 2

    def lines(cell: Cell, found: CellFindings) -> Iterable[Line]:
        for contrast in found.lead:
            pair = [f"{contrast.level} vs {found.levels[0]}"] * several
            holm = adjusted.get((cell, contrast.level))
            yield *pair, found.n, ratio_figures(contrast.log_ratio), contrast.p, holm

    ratio = estimate_header(sentence_case(ratio_name(common)), "ratio")
    headers = (*[Header("Groups")] * several, Header("n", Format.WHOLE), ratio, P_HEADER, HOLM_HEADER)
    title = "The groups compared" if several else f"{study.named(study.levels[-1])} vs {study.levels[0]}"
    return cell_table(study, "effects", f"{title} in each outcome", headers, lines)


def _effects(study: Study, common: Regression) -> Iterator[str]:
    leads = study.tested
    clear = sorted((test for test in leads if test.holm < clear_below()), key=lambda test: test.holm)
    yield (
        f"After adjustment for multiplicity, {len(clear) or 'none'} of the {counted(len(leads), 'comparison')} showed "
        f"a clear {'difference' if study.spec.randomised else 'association'}."
    )
    told = [
        f"{ratio_text(contrast.log_ratio)} with {study.named(contrast.level)} for {cell.title} "
        f"(adjusted {p_phrase(holm)})"
        for cell, contrast, _, holm in clear[:_MOST_TOLD]
        if contrast.log_ratio
    ]
    if told:
        which = "For the clearest, the" if len(told) < len(clear) else "The"
        yield f"{which} {ratio_name(common)} against {study.named(study.levels[0])} was {'; '.join(told)}."
    if margin := study.spec.margin:
        met = sum(against_margin(test.effect.log_ratio, margin).verdict == "non_inferior" for test in leads)
        yield f"Non-inferiority was shown in {met or 'none'} of the comparisons, without adjustment for multiplicity."


def _limitations(study: Study) -> Iterator[str]:
    """Each kind of caution once: in the words of the first outcome that has it, and naming any others."""
    if failed := [cell.title for cell in study.cells if cell.findings is None]:
        yield f"{sentence_case(every(failed))} could not be analysed."
    by_code: dict[str, dict[str, str]] = {}
    for cell, _ in study.fitted:
        for notice in cell.notices:
            for said in limitations([notice]):
                by_code.setdefault(notice.code, {}).setdefault(cell.title, said)
    for by_title in by_code.values():
        (title, said), *rest = by_title.items()
        others = [other for other, _ in rest]
        yield f"{title}: {said}"
        if others:
            named = every(others) if len(others) <= _MOST_TOLD else f"{len(others)} other outcomes (Supplement)"
            yield f"A similar limitation applied to {named}."


def _estimates(study: Study, common: Regression) -> Iterator[MainEstimate]:
    for cell, found in study.fitted:
        method, n = sentence_case(found.method.phrase.removeprefix("the ")), f"{found.n:,.0f}"
        for contrast in found.lead:
            limits = contrast.log_ratio.exponentiated if contrast.log_ratio else None
            pair = f"{contrast.level} vs {found.levels[0]}"
            yield MainEstimate(cell.title, pair, ratio_name(common), method, n, limits, contrast.p)
