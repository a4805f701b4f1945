"""The steps of an `epidemic`."""

from engine.analyses.epidemic.spec import PAPER_DESIGN, EpidemicSpec
from engine.report.formats import counted
from gui.widgets import button
from gui.wizard.fields import ChoiceField, SeedField
from gui.wizard.form import Field, State, WizardStep
from gui.wizard.typed_fields import TypedField

_PARTNERS = {
    "redrawn": ("New ones in each generation", "Everyone keeps their number of partners."),
    "fixed": ("The same ones throughout", "The infection can run out of people to reach."),
}
_RULES = {
    "threshold": ("After enough contacts", "Contacts with infected people add up over time."),
    "chance": ("By a chance at each contact", ""),
}


class _PresetField(Field):
    def __init__(self) -> None:
        super().__init__("preset")
        self.button = button(PAPER_DESIGN.label, lambda: self.triggered.emit(PAPER_DESIGN))
        self.body.addWidget(self.button)

    def show_state(self, state: State) -> None:
        in_use = isinstance(state.spec, EpidemicSpec) and state.spec.is_paper_design
        self.button.setEnabled(not in_use)
        self.button.setText("This is the design of Ren 2014" if in_use else PAPER_DESIGN.label)


def _population() -> list[Field]:
    return [
        _PresetField(),
        TypedField("population", "How many people?", "No one joins or leaves."),
        TypedField("starting_prevalence", "What share is infected at the start?", share=True),
        SeedField("The same seed repeats the epidemic exactly."),
    ]


def _partners() -> list[Field]:
    return [
        TypedField("partner_mean", "Mean number of partners"),
        TypedField("partner_alpha", "Their spread (alpha)", "The variance is mean + alpha × mean². 0 is Poisson."),
        ChoiceField("partners", "Who are the partners?", "", _PARTNERS),
    ]


def _infection() -> list[Field]:
    return [
        ChoiceField("rule", "How is someone infected?", "", _RULES),
        TypedField("threshold", "How many contacts?").only_when(lambda state: state["rule"] == "threshold"),
        TypedField("chance", "What chance?", share=True).only_when(lambda state: state["rule"] == "chance"),
    ]


def _study() -> list[Field]:
    return [
        TypedField("prevalences", "Target prevalences", "A snapshot is taken at each.", several=True, share=True),
        TypedField("samples", "How many samples of each snapshot?"),
        TypedField("sample_share", "What share of people is in a sample?", share=True),
    ]


def _rule(state: State) -> str:
    if state["rule"] == "threshold":
        return counted(state["threshold"], "contact")
    return f"{100 * state['chance']:g}% a contact"


STEPS = (
    WizardStep(
        "Population",
        _population,
        lambda state: counted(state["population"], "person", "people"),
        ("population", "starting_prevalence"),
    ),
    WizardStep(
        "Partners",
        _partners,
        lambda state: f"Mean {state['partner_mean']:g}, {state['partners']}",
        ("partner_mean", "partner_alpha"),
    ),
    WizardStep("Infection", _infection, _rule, ("threshold", "chance")),
    WizardStep(
        "Study", _study, lambda state: counted(state["samples"], "sample"), ("prevalences", "samples", "sample_share")
    ),
)
