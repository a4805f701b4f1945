"""The steps of a `counts` analysis."""

from collections.abc import Mapping

from engine.modelling.menu import MODELS, Model
from engine.modelling.spec import FORM_PHRASES
from engine.report.formats import counted, listed
from gui.wizard.ceiling import CeilingField, ceiling_title, has_ceiling, is_in_question
from gui.wizard.column_fields import (
    ColumnField,
    InteractionsField,
    LevelField,
    OpenColumnField,
    ReferencesField,
    TermsField,
)
from gui.wizard.fields import ChoiceField, MoreOptions, SeedField, SentencesField, SwitchField
from gui.wizard.form import Field, State, WizardStep, column_summary, predictors_summary
from gui.wizard.kind_fields import EveryMethodField, OtherOutcomeField
from gui.wizard.missing import ADVISED, gaps_question, missing_fields
from gui.wizard.model_fields import FormsField, ModelsField, TruncationField, lacks_zeros, says_no_zeros, usual_models
from gui.wizard.predictor_sets import PredictorSetsField
from gui.wizard.time_unit import TimeUnitField
from gui.wizard.trial import trial_step

SAME_EXPOSURE = "Did each row have the same time, population, area or effort?"
_ZEROS = {
    "unsure": ("Not sure", "The data decide between the models."),
    "yes": ("Yes, some never could", "Their count could only ever be zero."),
    "no": ("No, all could", "A zero means only that it did not happen."),
}


def _outcome() -> list[Field]:
    return [
        OpenColumnField(
            "outcome",
            "What did you count?",
            "Such as drinks, visits or sightings.",
            "count",
            rivals=("group", "exposure", "weights", "subject", "predictors", "zero_predictors"),
        ),
        *exposure_fields(),
        OtherOutcomeField(),
    ]


def exposure_fields() -> list[Field]:
    exposure = ColumnField(
        "exposure",
        SAME_EXPOSURE,
        "If not, choose the column that says how much. Rates are then compared.",
        "exposure",
        rivals=("outcome", "weights", "subject"),
        nothing="Yes, the same for all",
    )
    begun = ("outcome", "outcomes", "exposure")
    exposure.only_when(lambda state: any(map(state.get, begun)) and not has_ceiling(state))
    return [CeilingField().only_when(is_in_question), exposure, TimeUnitField()]


def _groups() -> list[Field]:
    return [
        OpenColumnField(
            "group",
            "Which groups do you compare?",
            "Such as treatment arm. If there are none, go on.",
            "group",
            rivals=("outcome", "weights", "subject", "time"),
            nothing="No groups",
        ),
        LevelField("group", "Which is the control?", "The other groups are compared with it."),
        randomised_field(),
        EveryMethodField(),
    ]


def randomised_field() -> Field:
    return SwitchField(
        "randomised",
        "The groups were randomised",
        'Otherwise the answer says "associated with", as something else may explain a difference.',
    ).only_with("group")


def _predictors() -> list[Field]:
    return [
        gaps_question(),
        TermsField(
            "predictors",
            "What else could affect the count?",
            "Each effect is adjusted for the others.",
            rivals=("outcome", "group", "weights", "time"),
        ),
        FormsField(),
        *missing_fields(),
        MoreOptions(
            ReferencesField(),
            InteractionsField("predictors"),
            PredictorSetsField(),
            in_use=lambda state: (
                state.get("predictor_sets")
                or set(state["reference"]) - {state["group"]}
                or any(len(state.columns_in(term)) > 1 for term in state["predictors"])
            ),
        ),
    ]


def _has_own_zero_part(state: State) -> bool:
    return state["zero_predictors"] is not None


def _count_terms(state: State) -> tuple[str, ...]:
    return tuple(dict.fromkeys(state["count_terms"]))


def _zeros() -> list[Field]:
    links = {"logit": ("Logit", "Gives odds ratios."), "probit": ("Probit", "Usual in economics.")}
    return [
        TruncationField(),
        ChoiceField(
            "always_zeros",
            "Could some never have the event?",
            "This settles a tie between two models that fit equally well.",
            _ZEROS,
        ).only_when(lambda state: not lacks_zeros(state)),
        MoreOptions(
            SwitchField(
                "zero_predictors",
                "Give the zeros their own predictors",
                "Otherwise they share those of the count, except one with very many small categories.",
                on=_count_terms,
                off=None,
            ),
            TermsField(
                "zero_predictors", "What could affect the chance of a zero?", "", rivals=("outcome", "weights")
            ).only_when(_has_own_zero_part),
            InteractionsField("zero_predictors").only_when(_has_own_zero_part),
            ChoiceField("zero_link", "Link of the zero part", "", links),
        ),
    ]


def _review() -> list[Field]:
    return [SentencesField("Your analysis", sentences), *model_fields()]


def model_fields(menu: Mapping[str, Model] = MODELS, *more: Field) -> list[Field]:
    help = "Otherwise each model has one alpha for all rows."
    spread = TermsField("dispersion_predictors", "What could affect the spread?", help, rivals=("outcome", "weights"))
    return [CeilingField(), ModelsField(menu), MoreOptions(*more, spread, SeedField())]


def sentences(state: State) -> list[str]:
    if not state["outcome"]:
        return ['Choose what you counted, under "The count".']

    def quoted(term: str) -> str:
        return f'"{state.title(term)}"'

    templates = {
        "outcome": "The count is {}.",
        "exposure": "It is taken as a rate for each unit of {}.",
        "group": "Randomised groups of {} are compared." if state["randomised"] else "Groups of {} are compared.",
        "subject": "Rows with the same {} belong together.",
        "weights": "Each row stands for as many as {} says.",
    }
    found = [template.format(quoted(state[key])) for key, template in templates.items() if state[key]]
    if has_ceiling(state):
        found.insert(1, f"It is out of {ceiling_title(state)}.")
    if survey := state["survey"]:
        found.append(f"Respondents are weighted by {quoted(survey.weights)}.")
    if state["predictors"]:
        found.append(f"The models include {listed(list(map(quoted, state['predictors'])))}.")
    found += [f"{quoted(name)} enters {FORM_PHRASES[form]}." for name, form in state["forms"].items()]
    if state["dispersion_predictors"]:
        found.append(f"The spread depends on {listed(list(map(quoted, state['dispersion_predictors'])))}.")
    if says_no_zeros(state):
        found.append("A zero is impossible.")
    if _has_own_zero_part(state):
        found.append(f"The zero part has {listed(list(map(quoted, state['zero_predictors']))) or 'no predictors'}.")
    return found


def _zeros_summary(state: State) -> str:
    if says_no_zeros(state):
        return "Impossible"
    return "None occurred" if lacks_zeros(state) else _ZEROS[state["always_zeros"]][0]


def _has_said_of_zeros(state: State) -> bool:
    return says_no_zeros(state) or state["always_zeros"] != "unsure"


COUNT = WizardStep("The count", _outcome, column_summary("outcome"), advised=("outcome", "out_of", "exposure"))
COMPARE = WizardStep("Compare", _groups, column_summary("group", "None"), advised=("group",))
ADJUST = WizardStep("Adjust for", _predictors, predictors_summary, advised=("predictors", *ADVISED))
TRIAL = trial_step()
ZEROS = WizardStep("Zeros", _zeros, _zeros_summary, optional=True, in_use=_has_said_of_zeros)
REVIEW = WizardStep(
    "Models",
    _review,
    lambda state: counted(len(state["models"] or usual_models(state)), "model"),
    optional=True,
    in_use=lambda state: state["models"] or state["dispersion_predictors"],
)
STEPS = (COUNT, COMPARE, ADJUST, TRIAL, ZEROS, REVIEW)
