"""Times the Data page and project files on simulated tables, with the longest stall of the window in each case.

Times include redrawing and fresh histograms; pandas is timed on the bare operation.
Run `python -m benchmarks.preparing`.
"""

import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from PySide6.QtCore import QEventLoop
from PySide6.QtWidgets import QApplication

from engine.data.construct import dataset_from
from engine.jobs import Job
from engine.messages import AddStep
from engine.project import Project, Source
from engine.project.archive import open_project, save_project
from engine.project.recovery import RecoveryWriter
from engine.project.reloading import reload
from gui import theme
from gui.data_panel.panel import DataPanel
from gui.document import Document
from gui.job_bridge import JobBridge

Case = tuple[str, Callable[[], object], Callable[[], object] | None]


def measure(bridge: JobBridge, name: str, act: Callable[[], object], peer: Callable[[], object] | None) -> None:
    began = last = time.perf_counter()
    stall = 0.0
    act()
    for _ in range(3):
        while True:
            QApplication.processEvents(QEventLoop.ProcessEventsFlag.AllEvents)
            now = time.perf_counter()
            stall, last = max(stall, now - last), now
            if not bridge.busy:
                break
            time.sleep(0.002)
    beside = ""
    if peer:
        peer()
        beside = f"  pandas {(time.perf_counter() - last) * 1000:6.0f} ms"
    print(f"  {name:<28}{(last - began) * 1000:6.0f} ms  longest stall {stall * 1000:4.0f} ms{beside}")


def run(rows: int, columns: int, folder: Path) -> None:
    random = np.random.default_rng(1)
    counts = {f"n{number}": random.negative_binomial(0.7, 0.15, rows) for number in range(2, columns)}
    cells = {"id": np.arange(rows), "weight": random.normal(70, 9, rows).round(1), **counts}
    frame, data, path = pd.DataFrame(cells), dataset_from(cells), folder / "timed.countwise"
    document, bridge = Document(), JobBridge()
    panel = DataPanel(document, bridge)
    panel.resize(1080, 630)
    panel.show()
    QApplication.processEvents()
    view, writer = panel.table.view, RecoveryWriter(folder / "recovery")
    shuffled = Source(data.take(random.permutation(rows)), "newer")

    def step(**form: object) -> Callable[[], None]:
        return lambda: panel.add_step(AddStep("", form))

    def on_worker(work: Callable[[Project, Job], object]) -> Callable[[], None]:
        return lambda: bridge.start("timed", lambda job: work(document.project, job), lambda _: None, print)

    keep_copy = on_worker(lambda project, job: writer.write(project, "timed", None, job))
    positive = [{"column": "n2", "test": "above", "value": "0"}]
    cases: list[Case] = [
        ("show", lambda: document.reset(Project.from_dataset(data, "simulated")), None),
        ("scroll to the end", view.scrollToBottom, None),
        ("select all", view.selectAll, None),
        ("search the variables", lambda: panel.variables.search.setText("n1"), None),
        ("sort", lambda: view.horizontalHeader().sectionClicked.emit(1), lambda: frame.sort_values("weight")),
        ("correct a cell", step(step="correct_cell", line=2, column="id", old="0", value="-5"), None),
        ("exclude a row", step(step="exclude_row", line=9), lambda: frame.drop(7)),
        ("filter", step(step="filter_rows", conditions=positive), lambda: frame[frame["n2"] > 0]),
        ("undo", document.history.undo, None),
        ("open the sum dialog", panel.new_variable.menu().actions()[0].trigger, None),
        ("save", on_worker(lambda project, job: save_project(project, path, job)), None),
        ("open", on_worker(lambda _, job: open_project(path, job)), None),
        ("first recovery copy", keep_copy, None),
        ("later recovery copy", keep_copy, None),
        ("reload, shuffled", on_worker(lambda project, job: reload(project, {None: shuffled}, job)), None),
    ]
    print(f"{rows:,} rows by {columns:,} columns")
    for case in cases:
        measure(bridge, *case)
    bridge.shut_down()
    panel.close()


def main() -> None:
    theme.apply(QApplication([]))
    for rows, columns in ((1_000_000, 12), (2_000, 2_000)):
        with tempfile.TemporaryDirectory() as folder:
            run(rows, columns, Path(folder))


if __name__ == "__main__":
    main()
