"""Opens simulated CSV files of 1,000,000 rows by 12 columns in the real window, beside pandas.read_csv.

Each measurement has a process of its own, so that its peak memory is its own. Times are the best of the repeats;
stalls and memory are the worst. The exit code is 1 if a target is missed.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path

import psutil

SHAPES = {
    "trial": "numbers, categories, dates and NA",
    "quoted": "the same with text in quotes, and a text identifier for each row",
    "european": "the same as the first with semicolons, decimal commas and Windows-1252",
    "decimals": "twelve columns of 17-digit numbers",
}
MOST_RATIO, MOST_MEGABYTES, MOST_STALL_MS = 3, 1000, 150


def write_file(path: Path, shape: str, rows: int) -> None:
    import csv

    import numpy as np
    import pandas as pd

    random = np.random.default_rng(1)
    if shape == "decimals":
        pd.DataFrame(random.normal(size=(rows, 12))).add_prefix("x").to_csv(path, index=False)
        return
    frame = pd.DataFrame(
        {
            "id": [f"P{row}" for row in range(rows)] if shape == "quoted" else np.arange(rows),
            "arm": random.choice(["Usual care", "Brief advice"], rows),
            "sex": random.choice(["Female", "Male"], rows),
            "site": random.choice(["Leeds", "Málaga", "Orléans", "Zürich"], rows),
            "visit": (np.datetime64("2020-01-01") + random.integers(0, 1500, rows)).astype(str),
            "age": random.uniform(18, 90, rows).round(1),
            "weight": np.where(random.random(rows) < 0.05, np.nan, random.normal(75, 12, rows).round(2)),
            "score": random.normal(size=rows).round(6),
            "clinic": random.integers(1, 400, rows),
            "days": random.integers(20, 90, rows),
            "baseline": random.negative_binomial(1, 0.2, rows),
            "drinks": random.negative_binomial(1, 0.2, rows),
        }
    )
    quoting = csv.QUOTE_NONNUMERIC if shape == "quoted" else csv.QUOTE_MINIMAL
    frame.to_csv(path, index=False, na_rep="NA", quoting=quoting, **_dialect(shape))


def _dialect(shape: str) -> dict[str, str]:
    return {"sep": ";", "decimal": ",", "encoding": "cp1252"} if shape == "european" else {}


def time_pandas(path: Path, shape: str) -> dict[str, float]:
    import pandas as pd

    start, worked = time.perf_counter(), time.process_time()
    pd.read_csv(path, **_dialect(shape))
    return {"seconds": time.perf_counter() - start, "processor": time.process_time() - worked}


def time_window(path: Path) -> dict[str, float]:
    """From asking for the file until its preview can be accepted; then again, pressing Cancel part way."""
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    from gui.application import prepare_application

    application = prepare_application()
    from PySide6.QtCore import QEventLoop, QStandardPaths, QTimer

    import engine.data.reading.formats.text  # noqa: F401 (the app loads it while the analyst is choosing a file)
    from gui.window import MainWindow

    QStandardPaths.setTestModeEnabled(True)
    application.setApplicationName("Countwise benchmark")
    window = MainWindow()
    window.show()
    reports: list[object] = []
    window.bridge.activity.connect(reports.append)
    ticks, memory, process = [], [], psutil.Process()

    def run_until(is_done: Callable[[], bool]) -> float:
        loop, timer = QEventLoop(), QTimer(interval=10)

        def tick() -> None:
            ticks.append(time.perf_counter())
            memory.append(process.memory_info().rss)
            if is_done():
                loop.quit()

        start = time.perf_counter()
        timer.timeout.connect(tick)
        timer.start()
        loop.exec()
        timer.stop()
        return time.perf_counter() - start

    def run_for(seconds: float) -> None:
        end = time.perf_counter() + seconds
        run_until(lambda: time.perf_counter() > end)

    run_for(0.6)
    ticks.clear()
    threads = threading.active_count()
    QTimer.singleShot(12, lambda: window.open_path(path))
    worked = time.process_time()
    seconds = run_until(lambda: bool(reports) and not window.bridge.busy)
    worked = time.process_time() - worked
    if not window.import_panel.use.isEnabled():
        raise SystemExit(f"{path.name} was refused")
    run_for(0.3)
    stall = max(later - earlier for earlier, later in pairwise(ticks))
    measured = {"seconds": seconds, "stall_ms": 1000 * stall, "megabytes": max(memory) / 1e6, "reports": len(reports)}
    measured["processor"] = worked
    window.open_path(path)
    run_for(seconds / 3)
    window.bridge.cancel_all()
    measured["cancel_ms"] = 1000 * run_until(lambda: threading.active_count() <= threads)
    window.close()
    return measured


def _measure(who: str, path: Path, shape: str) -> dict[str, float]:
    command = [sys.executable, "-m", "benchmarks.reading", "--measure", who, str(path), "--shapes", shape]
    measured: dict[str, float] = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    return measured


def compare(path: Path, shape: str, repeats: int) -> bool:
    pairs = [(_measure("pandas", path, shape), _measure("window", path, shape)) for _ in range(repeats)]
    peer, ours = (min(run["seconds"] for run in runs) for runs in zip(*pairs, strict=True))
    peer_work, our_work = (min(run["processor"] for run in runs) for runs in zip(*pairs, strict=True))
    worst = {key: max(run[key] for _, run in pairs) for key in pairs[0][1]}
    print(
        f"{shape} ({SHAPES[shape]}; {path.stat().st_size / 1e6:.0f} MB)\n"
        f"  Countwise {ours:.2f} s, pandas {peer:.2f} s, ratio {ours / peer:.2f} "
        f"({our_work / peer_work:.2f} in processor time); {worst['megabytes']:.0f} MB; "
        f"longest stall {worst['stall_ms']:.0f} ms; {worst['reports']:.0f} progress reports; "
        f"stopped {worst['cancel_ms']:.0f} ms after Cancel",
        flush=True,
    )
    return ours <= MOST_RATIO * peer and worst["megabytes"] <= MOST_MEGABYTES and worst["stall_ms"] <= MOST_STALL_MS


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=list(SHAPES))
    parser.add_argument("--measure", nargs=2, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.measure:
        who, path = arguments.measure[0], Path(arguments.measure[1])
        print(json.dumps(time_window(path) if who == "window" else time_pandas(path, arguments.shapes[0])))
        return 0
    met = []
    with tempfile.TemporaryDirectory() as folder:
        for shape in arguments.shapes:
            path = Path(folder) / "simulated.csv"
            write_file(path, shape, arguments.rows)
            met.append(compare(path, shape, arguments.repeats))
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
