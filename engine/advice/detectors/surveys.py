"""The columns of a survey's design, by their names."""

from collections.abc import Iterator, Sequence

from engine.advice import names
from engine.advice.column_profile import profile
from engine.advice.inspection import Inspection
from engine.advice.question import Question, Reply
from engine.data.dataset import Column, Kind
from engine.modelling.spec import Survey

# By key: the words for it, what one is called, and what follows from ignoring them.
_PARTS = {
    "clusters": (names.SURVEY_CLUSTER, "cluster", "too narrow"),
    "strata": (names.SURVEY_STRATUM, "stratum", "wider than they need be"),
}


def _named_as(key: str, columns: Sequence[Column]) -> Column | None:
    labels = (column for column in columns if column.kind is not Kind.DATE and profile(column).whole)
    return next((c for c in labels if _PARTS[key][0].names(c) and len(profile(c).levels) != 1), None)


def proposed_survey(weights: Column, columns: Sequence[Column]) -> Survey:
    strata = _named_as("strata", columns)
    clusters = _named_as("clusters", [column for column in columns if column is not strata])
    return Survey(
        weights=weights.name, strata=strata.name if strata else None, clusters=clusters.name if clusters else None
    )


def unused_design(table: Inspection) -> Iterator[Question]:
    if (survey := table.spec.survey) is None:
        return
    for key, (_, word, harm) in _PARTS.items():
        if getattr(survey, key) is None and (column := _named_as(key, table.spare)):
            ignored = Reply(
                "No, or leave it out",
                topic=f"{column.name} as a survey's {word}",
                methods=f"The survey design did not include {column.title}.",
            )
            yield Question(
                f"looks_like_{word}",
                "row",
                f'Does "{column.title}" give each respondent\'s {word} in the survey?',
                f"Its name says so. Without it, the intervals may be {harm}.",
                (Reply("Yes, it does", survey.changed(**{key: column.name})), ignored),
                # Clusters that are numbered within strata run together without them.
                key == "clusters" or survey.clusters is not None,
            )
