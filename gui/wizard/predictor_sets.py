"""Which of Model 1, 2 and 3 each predictor first enters."""

from collections.abc import Mapping
from typing import Any

from gui.wizard.fields import ListsField
from gui.wizard.form import State

_MOST_MODELS = 6


class PredictorSetsField(ListsField):
    def __init__(self) -> None:
        help = "To see what a predictor adds, enter it in a later model. All use the same rows."
        super().__init__("predictor_sets", "Compare sets of predictors", help, "First model", 110)

    def columns(self, state: State) -> list[str]:
        return [] if state.get(self.key) is None else list(state["predictors"])

    def options(self, name: str) -> dict[int | None, str]:
        """A model is offered once the one before it has a predictor, so that the table numbers them alike."""
        sets = self.state[self.key]
        later = range(2, min(len(sets) + 1 + (sets[-1:] != ((name,),)), _MOST_MODELS) + 1)
        return {None: "Model 1", **{number: f"Model {number}" for number in later}}

    def entries(self, state: State) -> Mapping[str, Any]:
        """An interaction enters no earlier than any term within it."""
        return {
            term: number
            for number, named in enumerate(state[self.key], 2)
            for term in state["predictors"]
            if any(set(state.columns_in(inner)) <= set(state.columns_in(term)) for inner in named)
        }

    def set_entries(self, entries: Mapping[str, Any]) -> None:
        numbers = sorted(set(entries.values()))
        self.change([[term for term, own in entries.items() if own == number] for number in numbers])
