"""Whether each method can be trusted on these data, and why."""

from dataclasses import dataclass
from typing import Literal

from engine.analyses.two_groups.analysis import MethodResult, TwoGroups
from engine.analyses.two_groups.methods import METHODS
from engine.families.base import Boundary
from engine.inference.comparison import SIGNIFICANT, nested_test
from engine.messages import Notice
from engine.modelling.headline import FEW_EFFECTIVE_EVENTS
from engine.modelling.menu import MODELS
from engine.presenting.trial.extras import SMALL_GROUP, is_thin
from engine.presenting.trial.protocol import UNSAFE_RATE
from engine.report.formats import listed, whole_percent
from engine.report.precision import clear_below

# False alarm rates, for a test at 5%, beyond which it is a little liberal, or needlessly timid.
LIBERAL_RATE, TIMID_RATE = 0.075, 0.025
_WORDS = {"care": "With care", "no": "No", "unavailable": "Not available"}


@dataclass(frozen=True)
class MethodVerdict:
    trust: Literal["yes", "care", "no", "unavailable"]
    code: str
    reason: str

    @property
    def text(self) -> str:
        """Only a doubt is spelled out, so that it stands out."""
        return "Yes" if self.trust == "yes" else f"{_WORDS[self.trust]}. {self.reason}"


def verdict_of(analysis: TwoGroups, key: str) -> MethodVerdict:
    tested = analysis.tested[key]
    if tested.p is None:
        return MethodVerdict("unavailable", "no_test", tested.obstacle)
    if METHODS[key].model:
        return _of_model(analysis, key, tested)
    if analysis.regression.adjusted_for:
        return MethodVerdict("care", "unadjusted", "It is not adjusted for the predictors.")
    return _without_model(analysis, key, tested)


def _alarms(tested: MethodResult, cause: str) -> MethodVerdict | None:
    rate = tested.false_alarms
    if rate is None or TIMID_RATE <= rate <= LIBERAL_RATE:
        return None
    if rate < TIMID_RATE:
        return MethodVerdict("care", "timid", "Its p is too large here, so it can miss a real difference.")
    reason = f"{cause}: about {whole_percent(rate)} false alarms, not 5%."
    return MethodVerdict("no" if rate > UNSAFE_RATE else "care", "false_alarms", reason)


def _of_model(analysis: TwoGroups, key: str, tested: MethodResult) -> MethodVerdict:
    assert tested.fitted is not None
    alarms = _alarms(tested, "It understates the spread")
    if alarms and alarms.trust == "no":
        return alarms
    by_group = analysis.tested.get(f"{key}_by_group")
    if by_group and Boundary.NO_EXCESS_ZEROS not in tested.fitted.fit.boundaries:
        if _inflation_differs(tested, by_group):
            return MethodVerdict(
                "no", "inflation_differs", "The groups differ in their extra zeros, which it rules out."
            )
        return alarms or MethodVerdict("care", "shared_inflation", "It assumes as many always-zeros in each group.")
    if alarms:
        return alarms
    if is_thin(analysis.headline):
        return MethodVerdict("care", "thin", "With small or sparse groups its p may be too small.")
    if tested.fitted.model.errors == "sandwich" or analysis.regression.sample.clusters is not None:
        return MethodVerdict("yes", "robust", "Its errors follow the spread that is seen.")
    return MethodVerdict("yes", "spread_fits", "Its errors match the spread that is seen.")


def _inflation_differs(shared: MethodResult, by_group: MethodResult) -> bool:
    if shared.fitted is None or by_group.fitted is None:
        return False
    return nested_test(by_group.fitted.fit, shared.fitted.fit).p < SIGNIFICANT


def _without_model(analysis: TwoGroups, key: str, tested: MethodResult) -> MethodVerdict:
    totals = analysis.headline.totals
    assert totals is not None
    if key == "wilcoxon":
        return MethodVerdict("care", "not_means", "It can find a difference where the means are equal.")
    if key == "permutation":
        if (tested.false_alarms or 0) > LIBERAL_RATE:
            return MethodVerdict(
                "care", "unequal_spread", "It may reflect the groups' unequal spread, not their means."
            )
        return MethodVerdict("yes", "exact_null", "It holds its 5% whenever the groups are alike.")
    if key == "permutation_studentised":
        return MethodVerdict("yes", "exact_null", "It also allows, roughly, for unequal spread.")
    if key == "linear" and (alarms := _alarms(tested, "The groups differ in size and spread")):
        return alarms
    if totals.effective_events.min() < FEW_EFFECTIVE_EVENTS or totals.units.min() < SMALL_GROUP / 2:
        return MethodVerdict("care", "thin", "With so few or such skewed counts its p is rough.")
    return MethodVerdict("yes", "enough_data", "There are enough data for the skew not to matter much.")


def poisson_notices(analysis: TwoGroups) -> list[Notice]:
    """Why Poisson finds a difference that the methods that allow for the spread do not."""
    poisson, robust = analysis.tested["poisson"], analysis.tested["poisson_robust"]
    clear = [key for key, tested in analysis.tested.items() if tested.p is not None and tested.p < clear_below()]
    if "poisson" not in clear or "poisson_robust" in clear or not (poisson.log_ratio and robust.log_ratio):
        return []
    others = [key for key in clear if key != "poisson" and verdict_of(analysis, key).trust != "no"]
    if others or poisson.false_alarms is None:
        return []
    names = list(
        dict.fromkeys(MODELS[model].short if (model := METHODS[key].model) else METHODS[key].short for key in clear)
    )
    times = (robust.log_ratio.se / poisson.log_ratio.se) ** 2
    text = (
        f"Only {listed(names)} {'find' if names[1:] else 'finds'} a difference. Poisson takes the variance to equal "
        f"the mean, but here it is {times:,.1f} times that, so it would find one in "
        f"{whole_percent(poisson.false_alarms)} of studies with identical groups."
    )
    return [Notice("poisson_alone", text, "caution" if analysis.spec.protocol_model in clear else "info")]
