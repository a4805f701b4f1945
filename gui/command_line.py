"""The `countwise` command: opens the window, or runs an analysis file. Only the former imports Qt."""

import argparse
import atexit
import gc
import os
import signal
import sys
from pathlib import Path

from engine import VERSION
from engine.process import prepare_process


def main(arguments: list[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    if arguments[:1] == ["--try-reading"]:
        from engine.data.reading.formats.labelled import try_reading

        try_reading(*arguments[1:])
        return 0
    return _run(arguments[1:]) if arguments[:1] == ["run"] else _open_window(arguments)


def _open_window(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="countwise",
        description="Analyse count outcomes.",
        epilog="To run an analysis without a window, see: countwise run --help",
    )
    parser.add_argument("file", nargs="?", type=Path, help="a data file or a project to open")
    parser.add_argument("--version", action="version", version=f"Countwise {VERSION}")
    parser.add_argument("--self-test", action="store_true", help="try every part of this installation, and exit")
    options = parser.parse_args(arguments)
    if options.self_test:
        return _self_test()
    # Until the window is up there is nothing to lose, and an interrupted import would end in a traceback.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    # Imported here, so that `run` needs no Qt and the window does not wait for the engine.
    from gui.application import launch

    return launch(options.file)


def _self_test() -> int:
    from gui.application import prepare_application

    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    prepare_application()
    # Imported only now, so that NumPy starts as it does in the app.
    from gui import self_test

    return self_test.run()


def _run(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="countwise run", description="Run an analysis file or a project.")
    parser.add_argument("file", type=Path, help="an analysis (.json) or a project (.countwise)")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="where results.json is written")
    parser.add_argument(
        "--export",
        default="",
        metavar="FORMATS",
        help="reports to write too, any of docx,pdf,html,xlsx,csv,tex,r; r holds the data",
    )
    parser.add_argument("--all-sections", action="store_true", help="put every model and plot in the reports")
    parser.add_argument("--row-level", action="store_true", help="put tables and points of single rows in the reports")
    parser.add_argument(
        "--as-written", action="store_true", help="take the analysis as complete: open questions become cautions"
    )
    options = parser.parse_args(arguments)
    try:
        return _run_with(options)
    except KeyboardInterrupt:
        return 130


def _run_with(options: argparse.Namespace) -> int:
    from engine.messages import UserError

    formats = [name.strip().lower() for name in options.export.split(",") if name.strip()]
    try:
        _prepare_for_one_run()
        from engine.batch import run_file

        switches = options.all_sections, options.row_level, options.as_written
        for caution in run_file(options.file, options.out, formats, *switches):
            print(caution, file=sys.stderr)
    except UserError as error:
        print(error.notice.in_full, file=sys.stderr)
        return 2
    except Exception as error:
        # An exception's own text may quote a cell.
        print(f"Countwise met an unexpected error ({type(error).__name__}). Your files are unchanged.", file=sys.stderr)
        return 1
    return 0


def _prepare_for_one_run() -> None:
    prepare_process()
    # Searching the libraries' objects for cycles, as they load and again on exit, would take a fifth of a short run.
    gc.set_threshold(10_000)
    atexit.register(gc.freeze)


if __name__ == "__main__":
    sys.exit(main())
