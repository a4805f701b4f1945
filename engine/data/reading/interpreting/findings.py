"""What reading one column turns up: notices, and questions with the answers that the analyst has given."""

import json
from dataclasses import dataclass, field

from engine.arrays import Integers
from engine.data.reading.options import ColumnChoices
from engine.data.reading.reading import ImportAnswer, ImportQuestion
from engine.data.reading.wording import quoted, quoted_list, where_to_set
from engine.messages import Notice


@dataclass
class ColumnFindings:
    name: str
    choices: ColumnChoices
    lines: Integers
    line_word: str
    notices: list[Notice] = field(default_factory=list)
    questions: list[ImportQuestion] = field(default_factory=list)
    marks: list[str] = field(default_factory=list)
    doubt: str = ""

    def cite(self, text: str, row: int) -> str:
        """Such as: "drinks" has "10+" on line 24."""
        return f"{quoted(self.name)} has {quoted(text)} on {self.line_word} {self.lines[row]}"

    def ask(self, topic: str, text: str, labels: dict[str, str]) -> str | None:
        """The answer, if it has been given. `topic` is a field of ColumnChoices; `labels` words each of its values."""
        given: str | None = getattr(self.choices, topic)
        answers = {value: ImportAnswer(label, {topic: value}) for value, label in labels.items()}
        self.questions.append(ImportQuestion(topic, self.name, text, tuple(answers.values()), answers.get(given or "")))
        if given is None and not self.doubt:
            first, *others = labels
            setting = json.dumps({"columns": {self.name: {topic: first}}}, ensure_ascii=False)
            instead = "".join(f', or "{other}" in place of "{first}"' for other in others)
            self.doubt = f"{text} Answer {where_to_set(setting + instead)}."
        return given

    def offer(self, topic: str, value: object, label: str, text: str) -> None:
        """Let the analyst overrule something that was settled without asking."""
        self.questions.append(
            ImportQuestion(topic, self.name, text, (ImportAnswer(label, {topic: value}),), optional=True)
        )

    def offer_to_take_back(self) -> None:
        """These answers make their own question go away, so each leaves a way back."""
        name, choices = quoted(self.name), self.choices
        if choices.missing:
            self.offer(
                "missing", (), "Undo", f"In {name}, you chose to treat {quoted_list(choices.missing)} as missing."
            )
        if choices.kind in ("category", "date"):
            kinds = "dates" if choices.kind == "date" else "categories"
            self.offer("kind", None, "Undo", f"You chose to read {name} as {kinds}.")
