"""What a reviewing statistician needs: the R script, and the analysis file."""

import json

from engine.jobs import Job
from engine.messages import UserError
from engine.report.export.report import Report


def script(report: Report, job: Job) -> bytes:
    if report.script is None:
        raise UserError("no_script", "An R script is made for a whole analysis. Export the analysis, not one item.")
    return report.script(job).encode()


def analysis_file(report: Report, job: Job) -> bytes:
    if report.analysis is None:
        raise UserError("no_analysis_file", "An analysis file holds one analysis. Export the analyses one at a time.")
    return (json.dumps(report.analysis, indent=2, ensure_ascii=False) + "\n").encode(errors="backslashreplace")
