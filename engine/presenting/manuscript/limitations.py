"""Cautions as an author would put them. One whose wording has figures or names brings its own `limitation`."""

from collections.abc import Iterable

from engine.messages import Notice
from engine.report.tree import is_caution

_NO_BEARING = (
    "gee_few_subjects",
    "model_failed",
    "needs_group",
    "no_zero_step",
    "poisson_alone",
    "setting_unused",
    "spike",
    "wide_data",
)
_BY_CODE = {
    **dict.fromkeys(_NO_BEARING, ""),
    "digit_preference": "Counts were heaped at round numbers; the comparison assumes that the groups rounded alike.",
    "exact_fit": "The covariates predicted the counts exactly, so no standard error could be estimated.",
    "extrapolation": "A count at which risk is reported lay outside the data, so that risk rests on the model's shape.",
    "few_events": "There were few events for the number of coefficients, so odds ratios may be exaggerated.",
    "group_changes": "Some subjects were in different groups at different times, and were analysed accordingly.",
    "group_confounded": "The effect of the group could not be separated from that of a covariate.",
    "group_of_one": "A group had only one independent observation, and could not be compared.",
    "group_separated": "There were too few events among comparable observations to give a finite ratio.",
    "no_effect_by_visit": "A group had too few subjects at one visit, so a common effect was fitted for all visits.",
    "no_zeros": "No zero counts were recorded. If zeros could not be observed, the results describe positive counts.",
    "protocol_failed": "The method named in the protocol gave no estimate, so another was used in its place.",
    "separation": "The data were separated in part, so some coefficients had no finite maximum-likelihood estimate.",
    "visit_order": "The order of the visits was taken from their labels.",
    "zeros_present": "Zero counts occurred although they were held to be impossible.",
}
_DEPENDENT = "Some observations may not be independent, which was not allowed for, so the intervals may be too narrow."
_CODED = "Some values may be codes for a missing answer; they were analysed as numbers."
_WEIGHTED = "The data may carry weights that were not applied as intended, which would alter estimates and intervals."
# By the code of a question about the data that was left open.
_OPEN = {
    **dict.fromkeys(("id_repeats", "id_restarts", "rows_untied", "not_totalled"), _DEPENDENT),
    **dict.fromkeys(("labelled_code", "suspicious_code"), _CODED),
    **dict.fromkeys(("looks_like_survey", "looks_like_tally", "weight_cases", "weights_in_doubt"), _WEIGHTED),
    "baseline_visit": "The first visit may have preceded treatment, which would dilute the effect.",
    "codes_as_number": "A covariate that was entered as a number may be a set of category codes.",
    "empty_for_zero": "Counts that were left blank were treated as missing, though they may have been zeros.",
    "hidden_rows": "Records that had been hidden in the spreadsheet were included.",
    "logged_exposure": "The denominator may already have been a logarithm, which would distort the rates.",
    "looks_like_exposure": "The counts may depend on a time at risk or a population that was not used as an offset.",
    "one_series": "The observations may form a time series, whose trend and autocorrelation were not allowed for.",
    "strata_unused": "The comparison was not adjusted for every factor by which the table was stratified.",
    "too_many_terms": "The model had many coefficients for the amount of data, so its estimates may be unstable.",
    "top_code": "The counts may have been capped, in which case the results describe the capped count.",
}


def limitations(notices: Iterable[Notice]) -> tuple[str, ...]:
    """Of the notices that stand beside an answer."""
    said = (
        _BY_CODE.get(notice.code, notice.finding or notice.text) if notice.limitation is None else notice.limitation
        for notice in filter(is_caution, notices)
    )
    return tuple(filter(None, dict.fromkeys(said)))


def of_open_question(code: str) -> str:
    return _OPEN.get(code, "A doubt about how the data were recorded, which the Supplement states, was not resolved.")
