"""The model that a protocol fixed beforehand, and how far its test can be trusted."""

from collections.abc import Collection

from scipy import special

from engine.fitting.fit import Fit
from engine.fitting.variables import Categorical
from engine.inference.comparison import SIGNIFICANT
from engine.inference.covariance import sandwich
from engine.inference.effects import GroupEffects, group_effects
from engine.inference.inference import Inference
from engine.jobs import Job
from engine.messages import ChangeSpec, UserError


def false_alarm_rate(understatement: float) -> float:
    """How often a test at 5% rejects a true null if the real standard error is this many times the one it uses."""
    return float(2 * special.ndtr(special.ndtri(SIGNIFICANT / 2) / max(understatement, 1e-9)))


def false_alarms_of(fit: Fit, comparison: GroupEffects, group: Categorical, job: Job) -> float | None:
    """For a model's worst test of a group's effect, judged by its own sandwich errors."""
    robust = group_effects(Inference(fit, sandwich(fit)), group, job)
    rates = [
        false_alarm_rate(real.log_ratio.se / own.log_ratio.se)
        for own, real in zip(comparison.effects, robust.effects, strict=True)
        if own.log_ratio and real.log_ratio and own.log_ratio.se > 0
    ]
    return max(rates, default=None)


def check_protocol(key: str | None, known: Collection[str]) -> None:
    if key is not None and key not in known:
        text = f'The protocol model "{key}" is not one that this analysis has. Use one of: {", ".join(known)}.'
        raise UserError("unknown_model", text, ChangeSpec("Name none", {"protocol_model": None}))
