"""How quickly the window shows and answers: `python -m benchmarks.window`. It needs a display, or Qt's offscreen one.

A stall is the longest gap between the ticks of a 5 ms timer on the GUI thread.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from itertools import pairwise
from typing import TYPE_CHECKING

from PySide6.QtCore import QEventLoop, Qt, QTimer
from PySide6.QtWidgets import QApplication

from gui.application import prepare_application

if TYPE_CHECKING:
    from gui.window import MainWindow

_SHOW_AND_LEAVE = """
from gui.application import prepare_application
application = prepare_application()
from gui.window import MainWindow
window = MainWindow()
window.show()
application.processEvents()
window.repaint()
print(flush=True)
"""
_PREDICTORS = [f"x{number}" for number in range(1, 8)]


def seconds_to_show() -> float:
    """From starting Python to a painted window."""
    began = time.perf_counter()
    with subprocess.Popen([sys.executable, "-c", _SHOW_AND_LEAVE], stdout=subprocess.PIPE) as process:
        assert process.stdout is not None and process.stdout.readline()
        return time.perf_counter() - began


def open_trial(window: "MainWindow", rows: int) -> None:
    """A simulated zero-inflated trial with a group and seven more predictors, with no outcome chosen yet."""
    import numpy as np

    from engine.analyses.registry import parse_spec
    from engine.data.construct import dataset_from
    from engine.project import Analysis, Project

    random = np.random.default_rng(1)
    columns = {"arm": random.integers(0, 2, rows), **{name: random.normal(size=rows) for name in _PREDICTORS}}
    mean = np.exp(1.3 - 0.3 * columns["arm"] + 0.2 * columns["x1"])
    counts = random.negative_binomial(1.5, 1.5 / (1.5 + mean)) * (random.random(rows) > 0.25)
    project = Project.from_dataset(dataset_from({"y": counts, **columns}), "Simulated")
    spec = parse_spec({"group": "arm", "predictors": _PREDICTORS})
    watch(window, lambda: window.document.reset(project.with_analysis(Analysis(spec))))


def watch(
    window: "MainWindow", act: Callable[[], object], is_enough: Callable[[], object] = lambda: False
) -> tuple[float, float]:
    """The seconds from an act until all its work, or enough, is done and painted; and the longest stall on the way."""
    loop, timer = QEventLoop(), QTimer(interval=5, timerType=Qt.TimerType.PreciseTimer)
    ticks = [time.perf_counter()]

    def tick() -> None:
        ticks.append(time.perf_counter())
        if is_enough() or not window.bridge.busy:
            loop.quit()

    timer.timeout.connect(tick)
    timer.start()
    act()
    loop.exec()
    timer.stop()
    QApplication.processEvents()
    ticks.append(time.perf_counter())
    return ticks[-1] - ticks[0], max(later - earlier for earlier, later in pairwise(ticks))


def answer(window: "MainWindow", **changes: object) -> tuple[float, float]:
    spec = window.document.project.analyses[0].spec.changed(changes)
    timing = watch(window, lambda: window.analysis_page.wizard.edited.emit("answer", spec))
    assert window.analysis_page.results.result is not None
    return timing


def click(window: "MainWindow", **changes: object) -> tuple[float, float]:
    """The seconds until the finished result is painted, and until the checks that follow it have marked their tab."""
    page, spec = window.analysis_page, window.document.project.analyses[0].spec.changed(changes)
    painted, _ = watch(window, lambda: page.wizard.edited.emit("answer", spec), lambda: page.results.result)
    return painted, painted + watch(window, lambda: None)[0]


def main() -> None:
    with tempfile.TemporaryDirectory() as private:
        os.environ["XDG_DATA_HOME"] = os.environ["XDG_CONFIG_HOME"] = private
        print(f"Window shown: {statistics.median(seconds_to_show() for _ in range(5)):.2f} s (median of 5)")
        prepare_application()
        from gui.window import MainWindow

        window = MainWindow()
        window.resize(1280, 720)
        window.show()
        open_trial(window, 500)
        answer(window, outcome="y")
        # Each has a different six of the predictors, so that no cache can answer.
        clicks = [click(window, predictors=[x for x in _PREDICTORS if x != left]) for left in _PREDICTORS]
        painted, checked = (1000 * statistics.median(times) for times in zip(*clicks, strict=True))
        print(
            f"Click to redrawn plots, 500 rows: {painted:.0f} ms; to finished checks: {checked:.0f} ms (medians of 7)"
        )
        open_trial(window, 1_000_000)
        seconds, stall = answer(window, outcome="y")
        print(f"1,000,000 rows, 8 predictors: {seconds:.1f} s, longest stall {1000 * stall:.0f} ms")
        window.bridge.shut_down()
        window.files.close()


if __name__ == "__main__":
    main()
