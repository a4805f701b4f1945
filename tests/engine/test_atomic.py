import subprocess
import sys
from pathlib import Path

import pytest

from engine import atomic
from engine.jobs import Job

KILLED_AT_A_RENAME = """
import os, sys
from pathlib import Path
from engine.atomic import replace_files

rename, allowed = Path.rename, [None] * int(sys.argv[2])
Path.rename = lambda *paths: (allowed.pop(), rename(*paths)) if allowed else os._exit(9)
replace_files(Path(sys.argv[1]), {"table.csv": b"new"}, lambda _: ())
"""


@pytest.mark.parametrize("renames", [0, 1])
def test_the_next_write_undoes_a_folder_export_that_was_killed(tmp_path, renames):
    folder = tmp_path / "tables"
    folder.mkdir()
    (folder / "table.csv").write_text("old")
    subprocess.run([sys.executable, "-c", KILLED_AT_A_RENAME, folder, str(renames)], cwd=Path(__file__).parents[2])
    assert list(tmp_path.glob(".*.part"))
    atomic.write_bytes(tmp_path / "other", b"", Job())
    assert sorted(path.name for path in tmp_path.iterdir()) == ["other", "tables"]
    assert (folder / "table.csv").read_text() == "old"
    assert not list(atomic.private_folder().glob("drafts/*"))


def test_a_draft_that_is_being_written_is_left_alone(tmp_path):
    with atomic.replacing(tmp_path / "report") as stream:
        stream.write(b"whole")
        atomic.clear_drafts()
    assert (tmp_path / "report").read_bytes() == b"whole"


def test_work_is_saved_without_a_private_folder(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setattr(atomic, "private_folder", lambda: tmp_path / "file")
    atomic.write_bytes(tmp_path / "report", b"whole", Job())
    assert (tmp_path / "report").read_bytes() == b"whole"
