"""What an analyst should know about exports from REDCap and Qualtrics."""

import numpy as np

from engine.data.dataset import Dataset, Kind
from engine.data.reading.wording import places
from engine.messages import Notice

_TRIAL_RESPONSES = {"Survey Preview", "Survey Test", "Spam", "preview", "test"}


def survey_notices(dataset: Dataset) -> list[Notice]:
    return [*_redcap(dataset), *_qualtrics(dataset)]


def _redcap(dataset: Dataset) -> list[Notice]:
    names = [column.name for column in dataset.columns]
    notices = []
    has_forms = any(name.endswith("_complete") for name in names)
    if any(name.startswith("redcap_") for name in names) or (has_forms and "record_id" in names):
        text = (
            "This is a raw REDCap export, in which choices are number codes. Make those columns categories on the "
            'Data page, or export "CSV (labels)" from REDCap instead.'
        )
        notices.append(Notice("redcap_codes", text))
    for name in ("redcap_event_name", "Event Name", "redcap_repeat_instrument", "Repeat Instrument"):
        if name in dataset and len(np.unique(dataset[name].values)) > 1:
            text = (
                f'The rows differ in "{name}", so a person may have several. Filter to one, '
                "or say in the analysis which column names the person."
            )
            notices.append(Notice("redcap_events", text, "caution"))
    return notices


def _qualtrics(dataset: Dataset) -> list[Notice]:
    if "ResponseId" not in dataset:
        return []
    for name in ("Status", "DistributionChannel"):
        if name in dataset and dataset[name].kind is Kind.CATEGORY:
            column = dataset[name]
            trials = [code for code, level in enumerate(column.levels) if level in _TRIAL_RESPONSES]
            if lines := dataset.lines[np.isin(column.values, trials)].tolist():
                text = (
                    f"Qualtrics marks {places(dataset.line_word, lines)} as previews, tests or spam. "
                    f'To leave them out, filter by "{column.title}" on the Data page.'
                )
                return [Notice("qualtrics_previews", text, "caution")]
    return []
