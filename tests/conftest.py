import os

os.environ["QT_QPA_PLATFORM"] = "offscreen"


def pytest_addoption(parser):
    parser.addoption("--update-snapshots", action="store_true", help="write the examples' snapshots afresh")
