"""Lets the analyst turn down a guess. The answer is kept in the spec, so it is saved and can be undone."""

from collections.abc import Iterable
from dataclasses import replace

from engine.messages import ChangeSpec, Notice
from engine.modelling.spec import Spec


def still_open(notices: Iterable[Notice], spec: Spec) -> tuple[Notice, ...]:
    """Without those that were turned down, and with a button on each that can be."""
    return tuple(_with_button(notice, spec) for notice in notices if notice.topic not in spec.dismissed)


def _with_button(notice: Notice, spec: Spec) -> Notice:
    if not notice.topic:
        return notice
    return replace(
        notice, actions=(*notice.actions, ChangeSpec("Dismiss", {"dismissed": (*spec.dismissed, notice.topic)}))
    )
