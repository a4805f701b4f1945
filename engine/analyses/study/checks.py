"""The checks of a study's cells, which only results.json and the manuscript wait for."""

from engine.analyses.counts.analysis import CountsAnalysis, analyse
from engine.analyses.counts.checker import Checker, usual_model
from engine.analyses.counts.values import slow_values
from engine.analyses.study.cells import Cell, Study
from engine.data.dataset import Dataset
from engine.jobs import Job
from engine.parallel import in_parallel
from engine.presenting.values import Values


class StudyChecks:
    """A study's fits may not all stay in the cache, so each cell's alarms are kept from whichever asks first."""

    def __init__(self, dataset: Dataset, study: Study) -> None:
        self._dataset, self._study = dataset, study
        self._alarms: dict[Cell, list[str]] = {}

    def values(self, job: Job) -> Values:
        """Each cell with all that it gives when run alone. The window shows that once a cell is opened."""

        def in_full(cell: Cell) -> Values:
            return cell.values | (slow_values(self._checked(cell, job), job.quiet()) if cell.findings else {})

        return {"analyses": list(in_parallel(in_full, self._study.cells, job, workers=2))}

    def alarms(self, cell: Cell, job: Job) -> list[str]:
        """The checks that did not pass, in words."""
        if cell not in self._alarms:
            self._checked(cell, job)
        return self._alarms[cell]

    def _checked(self, cell: Cell, job: Job) -> CountsAnalysis:
        analysis = analyse(self._dataset, self._study.spec.alone(cell.outcome), job.quiet())
        verdicts = Checker(analysis, model).verdicts(job.quiet()) if (model := usual_model(analysis)) else []
        self._alarms[cell] = [verdict.phrase for verdict in verdicts if verdict.level != "good"]
        return analysis
