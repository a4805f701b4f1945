"""The facts that a manuscript is written from."""

from collections.abc import Sequence
from dataclasses import dataclass

from engine.data.dataset import Dataset
from engine.messages import Notice
from engine.modelling.findings import Finding
from engine.modelling.headline import Headline
from engine.modelling.regression import Regression
from engine.modelling.spec import TrialSpec
from engine.presenting.group_answer import GroupAnswer
from engine.presenting.trial.extras import Extras
from engine.report.plot import Plot
from engine.report.tree import Table


@dataclass(frozen=True, eq=False)
class Modelled:
    """`usual` is the headline by the default method, which `headline` is too unless a protocol's model leads.

    `protocol_test` is the name and p of a test that a protocol fixed and that gives no ratio. `further` has tables
    and figures for which there may be room, each with the words that complete "Table 3 shows".
    """

    dataset: Dataset
    spec: TrialSpec
    regression: Regression
    headline: Headline
    usual: Headline
    findings: Sequence[Finding]
    extras: Extras
    cautions: Sequence[Notice]
    protocol_test: tuple[str, float] | None = None
    further: Sequence[tuple[Table | Plot, str]] = ()

    @property
    def subject(self) -> str:
        """The title of any column that ties rows together."""
        return self.dataset[self.spec.subject].title if self.spec.subject else ""

    @property
    def groups(self) -> GroupAnswer | None:
        return GroupAnswer.of(self.regression, self.headline)
