"""From the columns that describe a survey to its weights and design."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Flags, Floats, Integers
from engine.data.dataset import Dataset, Kind
from engine.fitting.survey import SurveyDesign
from engine.messages import ChangeSpec, Notice, UserError
from engine.modelling.rows import refuse_values, show_rows
from engine.modelling.spec import Survey
from engine.report.formats import counted

# Weights are rounded to so many binary digits, so that their scale leaves no trace even in what is drawn at random.
_DIGITS = 36


def sampling_weights(dataset: Dataset, survey: Survey) -> Floats:
    """NaN where one is missing."""
    weights = dataset.numbers(survey.weights)
    rule = "a sampling weight must be a number, 0 or more"
    refuse_values(dataset, survey.weights, (weights < 0) | np.isinf(weights), "bad_weight", rule)
    return weights


def about_one(weights: Floats) -> Floats:
    """Scaled to add up to the number of respondents."""
    relative = weights / weights.max()
    digits, exponents = np.frexp(relative / relative.mean())
    return np.asarray(np.ldexp(np.rint(np.ldexp(digits, _DIGITS)), exponents - _DIGITS))


def is_placed(dataset: Dataset, survey: Survey) -> Flags:
    """Which rows have a weight, and any stratum and cluster."""
    return ~np.any([dataset[name].missing for name in survey.columns], axis=0)


@dataclass(frozen=True, eq=False)
class _Layout:
    """Of the rows that are placed: each one's cluster, each cluster's stratum, and what each stratum is called."""

    clusters: Integers
    strata: Integers
    names: tuple[str, ...]

    @classmethod
    def of(cls, dataset: Dataset, survey: Survey) -> "_Layout":
        placed = is_placed(dataset, survey)
        strata = np.zeros(len(dataset), np.int64)
        names: tuple[str, ...] = ("",)
        if survey.strata:
            column = dataset[survey.strata].as_category()
            strata, names = column.values.astype(np.int64), column.levels
        within = np.arange(len(dataset))
        if survey.clusters:
            column = dataset[survey.clusters]
            within = column.values if column.kind is Kind.CATEGORY else np.unique(column.values, return_inverse=True)[1]
        # The same code in two strata names two clusters, as where each stratum has a 1 and a 2.
        _, firsts, codes = np.unique((strata * (within.max() + 1) + within)[placed], True, True)
        clusters = np.full(len(dataset), -1)
        clusters[placed] = codes
        return cls(clusters, strata[placed][firsts], names)

    @property
    def drawn(self) -> Integers:
        return np.bincount(self.strata, minlength=len(self.names))


def design_of(dataset: Dataset, survey: Survey, rows: Integers) -> SurveyDesign:
    """Of these rows, which must be placed, as a subpopulation of every respondent in the file."""
    layout, whole = _Layout.of(dataset, survey), dataset.unfiltered
    drawn = layout.drawn
    if whole is not None and all(name in whole for name in survey.columns):
        everyone = _Layout.of(whole, survey)
        by_name = dict(zip(everyone.names, everyone.drawn.tolist(), strict=True))
        drawn = np.maximum(drawn, [by_name.get(name, 0) for name in layout.names])
    return SurveyDesign(layout.clusters, layout.strata, np.maximum(drawn, 1)).take(rows)


def checked_design(dataset: Dataset, survey: Survey, rows: Integers) -> SurveyDesign:
    design = design_of(dataset, survey, rows)
    if survey.clusters and len(design.strata) < 2:
        text = (
            f'Everyone analysed is in one cluster of "{dataset[survey.clusters].title}", so chance variation between '
            "clusters cannot be judged. Check that column, or analyse a wider group."
        )
        raise UserError("one_cluster", text)
    if survey.strata and design.lone_strata == len(design.strata):
        text = (
            f'Every stratum of "{dataset[survey.strata].title}" has only one {survey.drawn_unit}, which leaves no '
            "degrees of freedom. Strata are the wider of the two: check that they and the clusters are not swapped."
        )
        raise UserError("no_design_df", text, ChangeSpec("Use no strata", survey.changed(strata=None)))
    return design


def design_notices(dataset: Dataset, survey: Survey, design: SurveyDesign) -> list[Notice]:
    notices = []
    if len(weightless := np.flatnonzero(dataset.numbers(survey.weights) == 0)):
        text = (
            f'"{dataset[survey.weights].title}" is 0 for {counted(len(weightless), "respondent")}. They stand for '
            "nobody, and so are not analysed."
        )
        notices.append(Notice("zero_weight", text, "info", (show_rows(weightless, survey.weights),)))
    if lone := design.lone_strata:
        text = (
            f"{counted(lone, 'stratum', 'strata')} had only one {survey.drawn_unit}, which was compared with the mean "
            "of the whole sample. That errs towards wider intervals."
        )
        notices.append(Notice("lone_cluster", text))
    return notices
