"""What is said of the model that a protocol fixed."""

from engine.messages import Notice, Statement
from engine.modelling.headline import Headline
from engine.modelling.trial.protocol import Protocol
from engine.presenting.values import Values, headline_values
from engine.presenting.wording import ratio_phrase
from engine.report.formats import whole_percent

# A test at 5% that would raise false alarms more often than this is not to be trusted.
UNSAFE_RATE = 0.10


def failure_notice(phrase: str) -> Notice:
    text = f"The protocol's choice, {phrase}, gives no estimate here, so the usual method leads instead."
    return Notice("protocol_failed", text, "problem")


def protocol_notices(protocol: Protocol) -> tuple[Notice, ...]:
    if protocol.led is None:
        return (failure_notice(protocol.method.phrase),)
    if protocol.false_alarms and protocol.false_alarms > UNSAFE_RATE:
        text = (
            f"The protocol's model understates chance variation here: it would find a difference about "
            f"{whole_percent(protocol.false_alarms)} of the time when there is none, not 5%. "
            "Report the sensitivity analysis too."
        )
        limitation = (
            "The protocol's model understated the variability of these data, with an estimated type I error of "
            f"{whole_percent(protocol.false_alarms)} rather than 5%; the sensitivity analysis is the more reliable."
        )
        return (Notice("protocol_unsafe", text, "caution", limitation=limitation),)
    return ()


def protocol_values(protocol: Protocol) -> Values:
    effect = protocol.led and headline_values(protocol.led)
    for entry in (effect, *effect.get("levels", ())) if effect else ():
        del entry["df"]
    return {"model": protocol.method.key, "status": "ok" if effect else "failed", **(effect or {})}


def sensitivity(usual: Headline) -> list[Statement]:
    first, *others = usual.effects
    if first.log_ratio is None or others:
        return []
    return [Statement(f"As a sensitivity analysis, {usual.method.phrase} gave {ratio_phrase(first.log_ratio)}.")]
