"""What is particular to exports from REDCap and Qualtrics."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest

import numpy as np

from engine.arrays import Integers
from engine.data.dataset import Dataset
from engine.data.reading.interpreting.cells import Cells
from engine.messages import Notice

# Qualtrics's kinds of response, as words and as codes.
_TRIALS = {"Survey Preview": 1, "Survey Test": 2, "Spam": 8, "Preview Spam": 9, "Imported Spam": 12}
_TRIALS |= {"Offline Survey Preview": 17}
_TRIAL_CHANNELS = ("preview", "test")


def trial_responses(names: Sequence[str], labels: Sequence[str], columns: Sequence[Cells]) -> Integers:
    """The rows that Qualtrics marks as previews, tests or spam."""
    marked = np.zeros(len(columns[0]), bool)
    is_qualtrics = "ResponseId" in names or "ResponseID" in names
    for name, label, cells in zip_longest(names[: len(columns)], labels[: len(columns)], columns):
        unwanted: list[str] = []
        if label == "Response Type" or (is_qualtrics and name == "Status"):
            unwanted = [*_TRIALS, *map(str, _TRIALS.values())]
            if cells.numbers is not None:
                marked |= np.isin(cells.numbers, list(_TRIALS.values()))
        elif label == "Distribution Channel" or (is_qualtrics and name == "DistributionChannel"):
            unwanted = [*_TRIAL_CHANNELS]
        elif len(cells.texts) < 12 and ("Survey Preview" in cells.texts or "IP Address" in cells.texts):
            unwanted = [*_TRIALS]
        if unwanted:
            marked |= cells.spread(np.isin(cells.texts, unwanted), False)
    return np.flatnonzero(marked)


def redcap_notices(dataset: Dataset) -> Iterator[Notice]:
    names = [column.name for column in dataset.columns]
    has_forms = any(name.endswith("_complete") for name in names)
    if any(name.startswith("redcap_") for name in names) or (has_forms and "record_id" in names):
        text = (
            "This is a raw REDCap export, in which choices are number codes. Make those columns categories on the "
            'Data page, or export "CSV (labels)" from REDCap instead.'
        )
        yield Notice("redcap_codes", text)
    for name in ("redcap_event_name", "Event Name", "redcap_repeat_instrument", "Repeat Instrument"):
        if name in dataset and len(np.unique(dataset[name].values)) > 1:
            text = (
                f'The rows differ in "{name}", so a person may have several. Filter to one, '
                "or say in the analysis which column names the person."
            )
            yield Notice("redcap_events", text, "caution")
