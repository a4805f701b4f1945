"""Pieces of the readers' messages and labels."""

from collections import Counter
from collections.abc import Mapping, Sequence

from engine.report.formats import listed

_LONGEST = 60


def quoted(text: str) -> str:
    return f'"{text}"' if len(text) <= _LONGEST else f'"{text[:_LONGEST]}…"'


def quoted_list(texts: Sequence[str]) -> str:
    return listed([quoted(text) for text in texts], 5)


def places(line_word: str, lines: Sequence[int]) -> str:
    """Such as "lines 1, 2 and 9"."""
    return f"{line_word}{'s' if len(lines) > 1 else ''} {listed([*map(str, lines)], 5)}"


def where_to_set(setting: str) -> str:
    """The remedy, for the window and the command line alike. `setting` is a piece of JSON."""
    return f'under "Import settings…" on the Data page (in an analysis file, add "read": {setting})'


def distinct_labels(labels: Mapping[str, str]) -> dict[str, str]:
    """Labels by name or code. Only labels are shown, so one that is shared is followed by what tells them apart."""
    uses = Counter(labels.values())
    return {key: f"{label} ({key})" if label and uses[label] > 1 else label for key, label in labels.items()}
