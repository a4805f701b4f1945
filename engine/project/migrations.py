"""Brings the project.json of an earlier format up to date. Each change of format is a list of small edits."""

from collections.abc import Callable
from typing import Any

from engine.advice.names import is_control

Document = dict[str, Any]


def _add_what_the_file_declared(document: Document) -> None:
    """Format 1 kept none of this. Reloading the data file supplies it."""
    if source := document["source"]:
        source.update(notices=[], hidden_lines=[])
        for column in source["columns"]:
            column.update(code_labels=[], unit="", is_weight=False, unsaved_lines=[])


def _add_other_tables(document: Document) -> None:
    document["others"] = []


def _leave_reshaped_columns_unlabelled(document: Document) -> None:
    """As they were. A label would change the results' words, and put stored simulations out of date."""
    for step in document["work"]["steps"]:
        for measure in step["measures"] if step.get("step") == "reshape_long" else ():
            measure["label"] = ""


def _keep_the_control(document: Document) -> None:
    """With none named, the control was the first group, even if another was called "Control"."""
    columns = document["source"]["columns"] if document["source"] else ()
    levels = {column["name"]: column["levels"] for column in columns}
    altered = {step.get("column") for step in document["work"]["steps"]}
    for analysis in document["work"]["analyses"]:
        spec = analysis["spec"]
        group = spec.get("group")
        # A stored simulation is stamped with its spec.
        if (
            group in levels
            and group not in altered
            and not analysis["results"]
            and any(map(is_control, levels[group][1:]))
        ):
            spec["reference"] = {group: levels[group][0], **spec.get("reference", {})}


# By the version that they lead to.
_EDITS: dict[int, list[Callable[[Document], None]]] = {
    2: [
        _add_what_the_file_declared,
        _add_other_tables,
        _leave_reshaped_columns_unlabelled,
        _keep_the_control,
    ],
}
FORMAT_VERSION = max(_EDITS)


def migrate(document: Document) -> None:
    """Raises KeyError, TypeError or AttributeError if the document is not of the version that it states."""
    while document["version"] < FORMAT_VERSION:
        document["version"] += 1
        for edit in _EDITS[document["version"]]:
            edit(document)
