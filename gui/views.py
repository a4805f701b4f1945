"""Fetches the project as one analysis sees it, on a worker if its own steps have yet to be applied."""

from collections.abc import Callable

from engine.data.steps.base import Step
from engine.project import Project
from gui.job_bridge import JobBridge


def fetch_view(
    bridge: JobBridge,
    lane: str,
    project: Project,
    steps: tuple[Step, ...],
    use: Callable[[Project], None],
    on_stopped: Callable[[], None] = lambda: None,
) -> None:
    if view := project.seen_already(steps):
        bridge.drop(lane)
        use(view)
    else:
        # A step that does not apply is passed over, so nothing is refused.
        bridge.start(lane, lambda job: project.seen_with(steps, job), use, on_stopped=on_stopped)
