"""The steps of the simulation lab's three kinds."""

from collections.abc import Mapping
from dataclasses import replace

from engine.advice.roles import Role
from engine.analyses.own_data.methods import OWN_METHODS, USUAL_OWN_METHODS
from engine.analyses.own_data.spec import BOTH_TRUTHS
from engine.analyses.power.spec import PLAN_METHODS, RATE_METHODS
from engine.analyses.simulation.horton import HORTON
from engine.analyses.simulation.methods import TWO_GROUP_METHODS, USUAL_METHODS
from engine.analyses.simulation.showing import stated_percent
from engine.analyses.two_groups.methods import Method
from engine.modelling.spec import Spec
from engine.report.formats import counted
from gui.widgets import Tile
from gui.wizard import counts
from gui.wizard.column_fields import ColumnField, LevelField
from gui.wizard.fields import ChecksField, ChoiceField, ListField, MoreOptions, SeedField, SwitchField
from gui.wizard.form import Field, State, WizardStep
from gui.wizard.truth_fields import DistributionField, TruthsField
from gui.wizard.typed_fields import TypedField

_COUNT_PART = "The mean and variance are of those who are not always zero."


class _HortonField(Field):
    def __init__(self) -> None:
        super().__init__("preset")
        self.tile = Tile("Use Horton's design", "Five truths, shown beside the rates published in 2007.")
        design = HORTON.model_dump(exclude=set(Spec.model_fields))
        self.tile.clicked.connect(lambda: self.changed.emit("choice of Horton's design", design))
        self.body.addWidget(self.tile)


def _methods(question: str, help: str, methods: Mapping[str, Method], usual: tuple[str, ...]) -> Field:
    return ChecksField("methods", question, help, {key: (each.label, "") for key, each in methods.items()}, usual)


def _level() -> Field:
    return TypedField("level", "Significance level", "A p-value this small counts as a finding.", share=True)


def _replicates(help: str) -> list[Field]:
    return [TypedField("replicates", "How many replicates?", help), SeedField()]


def _allocation(question: str) -> Field:
    return TypedField("allocation", question, "1 for equal groups; 2 for two to one.")


def _design() -> list[Field]:
    return [
        TypedField(
            "n_per_group", "How many people in each group?", "Give several to compare: 20, 50, 100.", several=True
        ),
        _level(),
        *_replicates("With 2,500 simulated studies, a rate of 5% is known to about 1 point."),
        MoreOptions(
            _allocation("Size of the second group over the first"),
            TypedField("ratio", "True ratio of means", "1 is no effect. Any other value gives power."),
        ),
    ]


def _count_methods(usual: tuple[str, ...], state: State) -> str:
    return counted(len(state["methods"] or usual), "method")


SIMULATION_STEPS = (
    WizardStep(
        "Truths",
        lambda: [_HortonField(), TruthsField("What are the counts truly like?", _COUNT_PART)],
        lambda state: counted(len(state["truths"]), "distribution"),
        advised=("truths",),
    ),
    WizardStep(
        "Design",
        _design,
        lambda state: f"{', '.join(map(str, state['n_per_group']))} a group",
        advised=("n_per_group", "level", "replicates", "allocation", "ratio"),
    ),
    WizardStep(
        "Methods",
        lambda: [_methods("Which tests do you want to try?", "", TWO_GROUP_METHODS, USUAL_METHODS)],
        lambda state: _count_methods(USUAL_METHODS, state),
        advised=("methods",),
    ),
)


_DISPERSIONS = {
    "k": ("k or alpha", "The variance is mean + k × mean², as in SAS, Stata and most trials."),
    "theta": ("Theta or size", "The variance is mean + mean² / theta, as in R."),
}
_DROPOUTS = {
    "time": ("Their count until they leave", "As with events that are recorded as they happen."),
    "nothing": ("Nothing", "As with a count that is asked for at the end."),
}


def _control() -> list[Field]:
    def of_pilot(key: Role, question: str, nothing: str, *rivals: str) -> Field:
        return ColumnField(key, question, "", key, ("outcome", *rivals), nothing).only_with("outcome")

    pilot = ColumnField(
        "outcome",
        "Are your data a pilot?",
        "If so, choose what you counted.",
        "count",
        ("group", "exposure", "weights"),
        "No, I will type the values",
    )
    return [
        pilot.only_when(lambda state: state.data is not None or state["outcome"]),
        DistributionField("control", "What do you expect of the controls?", _COUNT_PART).only_when(
            lambda state: not state["outcome"]
        ),
        of_pilot("group", "Did the pilot have groups?", "No, use every row", "weights"),
        LevelField("group", "Which was the control?", "Only its rows are fitted.").only_with("outcome", "group"),
        of_pilot("exposure", counts.SAME_EXPOSURE, "Yes, the same for all", "weights"),
        of_pilot("weights", "Does a row stand for several people?", "No, one each", "group", "exposure"),
        TypedField(
            "follow_up",
            "How long is the follow-up?",
            "The counts above are for a time of 1. If they are per month, give 6 for six months; with a pilot's time "
            "column, use its unit.",
        ),
        MoreOptions(
            TypedField("dispersion", "A published dispersion", "It replaces the spread above. May be left empty."),
            ChoiceField("dispersion_is", "Which kind is it?", "", _DISPERSIONS).only_when(
                lambda state: state["dispersion"] is not None
            ),
            TypedField(
                "shortest_follow_up",
                "The shortest planned follow-up",
                "If people enter over time and the study ends on one date. Empty if it is the same for all.",
            ),
        ),
    ]


def _effect() -> list[Field]:
    return [
        TypedField(
            "ratio",
            "Treated mean over control mean",
            "The smallest effect that matters: 0.7 is 30% fewer events. 1 leaves the count alone.",
        ),
        SwitchField(
            "treated_zero_share",
            "Treatment changes who is always zero",
            "Such as by making more people abstain.",
            on=lambda state: round(state["control"].zero_share + (1 - state["control"].zero_share) / 5, 3),
            off=None,
        ),
        TypedField(
            "treated_zero_share", "Always zero among the treated", "The ratio above is then for the rest.", share=True
        ).only_when(lambda state: state["treated_zero_share"] is not None),
        MoreOptions(
            TypedField(
                "margin",
                "A margin of non-inferiority",
                "The worst ratio that is acceptable, such as 1.25. The ratio above is then what you expect, often 1.",
            ),
        ),
    ]


def _effect_summary(state: State) -> str:
    zeros = state["treated_zero_share"]
    return f"Ratio {state['ratio']:g}" + ("" if zeros is None else f", {stated_percent(zeros)} always zero")


def _study() -> list[Field]:
    return [
        TypedField("power", "What power do you want?", "The chance of finding the effect if it is real.", share=True),
        _level(),
        _allocation("Treated people for each control"),
        TypedField("dropout", "What share will drop out?", share=True),
        ChoiceField("dropouts_give", "What do they give?", "", _DROPOUTS).only_when(
            lambda state: state["dropout"] and state["method"] in RATE_METHODS
        ),
        MoreOptions(
            TypedField("cluster_size", "People in each cluster", "If whole clinics or schools are randomised."),
            TypedField("icc", "Correlation within a cluster (ICC)", "Often from 0.01 to 0.05.").only_when(
                lambda state: state["cluster_size"] > 1
            ),
        ),
    ]


def _planned() -> list[Field]:
    labels = {key: method.label for key, method in TWO_GROUP_METHODS.items()}
    help = "The headline test is the one that Countwise leads with."
    return [
        ListField("method", "Which test will you use?", help, lambda _: labels),
        _methods("Compare it with", "", TWO_GROUP_METHODS, PLAN_METHODS),
        *_replicates("At each size. More make the answer more exact."),
    ]


POWER_STEPS = (
    WizardStep(
        "Controls",
        _control,
        lambda state: (
            f"Pilot: {state.title(state['outcome'])}" if state["outcome"] else f"Mean {state['control'].mean:.4g}"
        ),
        advised=("control", "follow_up", "dispersion", "shortest_follow_up"),
    ),
    WizardStep("Effect", _effect, _effect_summary, advised=("ratio", "treated_zero_share", "margin")),
    WizardStep(
        "Study",
        _study,
        lambda state: f"{stated_percent(state['power'])} power",
        advised=("power", "level", "allocation", "dropout", "cluster_size", "icc"),
    ),
    WizardStep(
        "Test",
        _planned,
        lambda state: TWO_GROUP_METHODS[state["method"]].label if state["method"] in TWO_GROUP_METHODS else "",
        advised=("method", "methods", "replicates"),
    ),
)


def _own_time() -> Field:
    time = ColumnField("time", "Which column, if any, is time?", "", "time", ("outcome", "group", "subject"), "None")
    return time.only_when(lambda state: state["subject"] or state["time"])


_OWN_TRUTHS = {
    "fitted": ("Draw counts from the fitted model", "Assumes that the best model of your data is right."),
    "shuffled": ("Reshuffle the group labels", "Needs no model. Assumes that anyone could have been in any group."),
}
OWN_DATA_STEPS = (
    WizardStep(
        "Truth",
        lambda: [
            ChecksField("truths", "How should data with no effect be made?", "", _OWN_TRUTHS, BOTH_TRUTHS),
            _level(),
            *_replicates("With 1,000 data sets, a rate of 5% is known to about 2 points."),
        ],
        lambda state: " and ".join(state["truths"] or BOTH_TRUTHS).capitalize(),
        advised=("truths", "level", "replicates"),
    ),
    WizardStep(
        "Methods",
        lambda: [
            _methods(
                "Which tests do you want to try?",
                "Mixed models and those with a zero part take longer.",
                OWN_METHODS,
                USUAL_OWN_METHODS,
            )
        ],
        lambda state: _count_methods(USUAL_OWN_METHODS, state),
    ),
    *(replace(step, optional=True) for step in (counts.COUNT.asking_also(_own_time), counts.COMPARE, counts.ADJUST)),
)
