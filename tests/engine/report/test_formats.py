"""How numbers are rounded."""

import pytest

from engine.report.formats import Format, format_value


@pytest.mark.parametrize("error", [-1e-10, 0, 1e-10])
@pytest.mark.parametrize(
    ("value", "style", "text"),
    [
        (689 / 200, Format.STATISTIC, "3.45"),
        (-689 / 200, Format.STATISTIC, "−3.45"),
        (2.5, Format.WHOLE, "3"),
        (1 / 16, Format.PERCENT, "6.3%"),
        (3.44499, Format.STATISTIC, "3.44"),
        (0, Format.STATISTIC, "0.00"),
    ],
)
def test_a_half_goes_away_from_zero_whatever_error_a_fit_leaves(value, style, text, error):
    assert format_value(value + error, style) == text
