import os

import pytest

os.environ["QT_QPA_PLATFORM"] = "offscreen"


def pytest_addoption(parser):
    parser.addoption("--update-snapshots", action="store_true", help="write the examples' snapshots afresh")


@pytest.fixture(autouse=True)
def private_data(tmp_path_factory, monkeypatch):
    """Otherwise tests that run side by side would clear each other's drafts."""
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path_factory.mktemp("data")))
