"""The whole self-test is run on each installation, by the build scripts. These show that it can fail."""

import shutil

import pytest

from engine import self_test
from engine.data.reading.formats.registry import FORMATS
from gui.self_test import report


def test_a_missing_module_fails_the_run_and_the_rest_go_on(capsys):
    done = []
    assert report([("first", lambda: __import__("left_out_of_the_bundle")), ("second", lambda: done.append(1))]) == 1
    assert done and "left_out_of_the_bundle" in capsys.readouterr().out
    assert report([("second", list)]) == 0


@pytest.mark.parametrize("position", range(len(FORMATS)))
def test_a_format_with_no_sample_is_a_failure(position, tmp_path, monkeypatch):
    samples = shutil.copytree(self_test.SAMPLES, tmp_path / "samples")
    monkeypatch.setattr(self_test, "SAMPLES", samples)
    for path in list(samples.iterdir()):
        if path.suffix in FORMATS[position].suffixes:
            path.unlink()
    assert report([list(self_test.checks(tmp_path))[position]]) == 1
