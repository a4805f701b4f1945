"""How quickly the Checks page answers on large data: `python -m benchmarks.checks_window [ROWS]`."""

import os
import sys
import tempfile
from functools import partial

from PySide6.QtWidgets import QApplication

from benchmarks.window import answer, open_trial, watch
from gui.application import prepare_application


def main() -> None:
    rows = int(sys.argv[1]) if sys.argv[1:] else 1_000_000
    with tempfile.TemporaryDirectory() as private:
        os.environ["XDG_DATA_HOME"] = os.environ["XDG_CONFIG_HOME"] = private
        prepare_application()
        from gui.widgets import Fold
        from gui.window import MainWindow

        window = MainWindow()
        window.resize(1280, 720)
        window.show()
        open_trial(window, rows)
        print(f"{rows:,} rows, 8 predictors. The answer: {answer(window, outcome='y')[0]:.2f} s")
        results = window.analysis_page.results

        def timed(title: str, show: partial[None]) -> None:
            def act() -> None:
                show()
                QApplication.processEvents()

            seconds, stall = watch(window, act)
            print(f"{title}: {seconds:.2f} s, longest stall {1000 * stall:.0f} ms")

        titles = [results.tabs.tabText(index) for index in range(results.tabs.count())]
        timed("Verdicts", partial(results.tabs.setCurrentIndex, titles.index("Checks")))
        for fold in [fold for fold in results.findChildren(Fold) if fold.isVisible()]:
            timed(fold.toggle.text(), partial(fold.toggle.setChecked, True))
        window.bridge.shut_down()
        window.files.close()


if __name__ == "__main__":
    main()
