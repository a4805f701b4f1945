import pytest

from engine.data.reading.options import ColumnChoices, ReadOptions
from engine.data.reading.read import read_pasted
from engine.jobs import Job
from engine.project.history import history
from engine.project.project import Project, Source


def told(options):
    reading = read_pasted("arm,drinks\na,1\nb,999\na,0\nb,4\n", options, Job())
    *_, node = history(Project(reading.dataset, source=Source.from_reading(reading)), Job())
    return node.text


def test_a_value_made_missing_on_import_is_told_but_not_quoted():
    text = told(ReadOptions(columns={"drinks": ColumnChoices(missing=("999",))}))
    assert "drinks" in text and "999" not in text


@pytest.mark.parametrize("options", [ReadOptions(skip_last=1), ReadOptions(missing=("999",))])
def test_other_choices_that_remove_data_are_told(options):
    assert "analyst" in told(options) and "analyst" not in told(ReadOptions())
