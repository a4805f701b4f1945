"""The analyst's word for what was studied. It is given in the plural, in any language, so it is never inflected."""

from engine.report.precision import precision


def units(otherwise: str = "individuals") -> str:
    """Such as "patients" or "streams". Where a column ties rows together, these are what it names."""
    return precision().unit or otherwise


def members() -> str:
    """The rows, where a column ties them together."""
    return precision().member or "observations"


def counted_as(count: float, plural: str) -> str:
    """Such as "200 patients", or "1 of the patients"."""
    return f"{count:,.0f} {'of the ' if count == 1 else ''}{plural}"
