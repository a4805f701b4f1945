"""Some damage inside a file crashes the library that reads it, so a child process tries the file first."""

import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from engine.jobs import Job

# Windows reports a crash as a status with both top bits set; other systems as minus the signal.
_WINDOWS_CRASH = 0xC0000000


def crashes_reader(path: Path, encoding: str | None, job: Job) -> bool:
    entry = [] if getattr(sys, "frozen", False) else ["-m", "gui.command_line"]
    command = [sys.executable, *entry, "--try-reading", str(path.resolve()), encoding or ""]
    nowhere, no_window = subprocess.DEVNULL, getattr(subprocess, "CREATE_NO_WINDOW", 0)
    # From the folder that holds the packages, so that no other "gui" is found first.
    with subprocess.Popen(
        command, cwd=Path(__file__).parents[4], stdin=nowhere, stdout=nowhere, stderr=nowhere, creationflags=no_window
    ) as child:
        try:
            while child.returncode is None:
                job.check()
                with suppress(subprocess.TimeoutExpired):
                    child.wait(0.05)
        finally:
            child.kill()
    return not 0 <= child.returncode < _WINDOWS_CRASH
