"""What is done about missing values. Nothing of it shows until gaps cost many rows."""

from engine.modelling.spec import COMPLETE_ROWS
from gui.wizard.column_fields import TermsField
from gui.wizard.fields import ChoiceField
from gui.wizard.form import Field, State
from gui.wizard.typed_fields import TypedField

ADVISED = ("gaps", "auxiliary")
_CHOICES = {
    "impute": ("Fill them in", "By multiple imputation, which keeps everyone."),
    "complete": ("Leave those rows out", "Fair if they are like the rest."),
}


def _is_imputing(state: State) -> bool:
    return bool(state.get("missing") == "impute")


def follow_up_field() -> Field:
    question = "How long was everyone meant to be followed?"
    help = "In the unit of the time at risk. Those who left sooner are then examined under Missing. May be left empty."
    return TypedField("planned_follow_up", question, help).only_when(
        lambda state: state["group"] and state["exposure"] and not state["subject"]
    )


def gaps_question() -> Field:
    """The open question, with its evidence and replies."""
    return Field("gaps").only_when(lambda state: state.notices("gaps"))


def missing_fields() -> list[Field]:
    choice = ChoiceField("missing", "What about missing values?", "", _CHOICES)
    helpers = TermsField(
        "auxiliary",
        "Which other columns could help to fill them in?",
        "Such as an earlier count. The answer is not adjusted for them.",
        rivals=("outcome", "count", "group", "exposure", "weights", "subject", "time", "predictors"),
    )
    return [
        choice.only_when(
            lambda state: _is_imputing(state) or (state.get("missing") and COMPLETE_ROWS in state["dismissed"])
        ),
        helpers.only_when(_is_imputing),
    ]
