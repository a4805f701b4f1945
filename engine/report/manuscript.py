"""An analysis in the words of a manuscript."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Manuscript:
    """Paragraphs of Methods and of Results, and the works that they cite."""

    methods: tuple[str, ...]
    results: tuple[str, ...]
    references: tuple[str, ...]
