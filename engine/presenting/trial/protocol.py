"""The model that a protocol fixed beforehand, which then leads the answer."""

from dataclasses import dataclass, replace

from engine.inference.effects import GroupEffects
from engine.messages import Notice, Statement
from engine.modelling.headline import Headline
from engine.modelling.trial.contrasts import contrasts_of
from engine.presenting.group_answer import GroupAnswer
from engine.presenting.values import Values, headline_values
from engine.presenting.wording import ratio_phrase

# A test at 5% that would raise false alarms more often than this is not to be trusted.
UNSAFE_RATE = 0.10


@dataclass(frozen=True, eq=False)
class Protocol:
    """`phrase` names the model in a sentence. `led` is its effect in the headline's form; None if it gives none."""

    key: str
    phrase: str
    led: Headline | None
    false_alarms: float | None = None

    @classmethod
    def of(
        cls,
        key: str,
        phrase: str,
        headline: Headline,
        comparison: GroupEffects | None,
        false_alarms: float | None = None,
    ) -> "Protocol":
        """Groups that the headline cannot compare stay so, and keep their exact test."""
        if comparison is None or headline.comparison is None:
            return cls(key, phrase, None)
        pairs = list(zip(headline.comparison.effects, comparison.effects, strict=True))
        estimates = [own.log_ratio for usual, own in pairs if usual.log_ratio]
        if not estimates or not all(estimates):
            return cls(key, phrase, None)
        effects = tuple(own if usual.log_ratio else usual for usual, own in pairs)
        joint = comparison.joint if headline.comparison.joint else None
        led = replace(headline, comparison=replace(comparison, effects=effects, joint=joint))
        return cls(key, phrase, led, false_alarms)

    @property
    def notices(self) -> tuple[Notice, ...]:
        if self.led is None:
            text = f"The protocol's model, {self.phrase}, gives no estimate here, so the usual headline leads instead."
            return (Notice("protocol_failed", text, "problem"),)
        if self.false_alarms and self.false_alarms > UNSAFE_RATE:
            text = (
                f"The protocol's model understates chance variation here: it would find a difference about "
                f"{self.false_alarms:.0%} of the time when there is none, not 5%. Report the sensitivity analysis too."
            )
            return (Notice("protocol_unsafe", text, "caution"),)
        return ()

    def statements(self, usual: GroupAnswer, randomised: bool) -> list[Statement]:
        if self.led is None or self.led.comparison is None:
            return usual.statements(randomised)
        lead = replace(usual, headline=self.led, comparison=self.led.comparison).statements(randomised)
        return [*lead, Statement(f"From the protocol's model: {self.phrase}. {sensitivity(usual.headline)}")]

    @property
    def values(self) -> Values:
        effect = self.led and headline_values(self.led)
        for entry in (effect, *effect.get("levels", ())) if effect else ():
            del entry["df"]
        return {"model": self.key, "status": "ok" if effect else "failed", **(effect or {})}


def sensitivity(headline: Headline) -> str:
    first, *others = contrasts_of(headline)
    if first.log_ratio is None or others:
        return "The other models are sensitivity analyses."
    return f"The others are sensitivity analyses; the default method gives {ratio_phrase(first.log_ratio)}."
