"""The largest models that are accepted. Each is far above real use."""

MOST_LEVELS = 200
MOST_GROUPS = 50
MOST_STRATA = 30
MOST_COEFFICIENTS = 300
# Rows times coefficients in one part: 8 bytes each.
MOST_DESIGN_CELLS = 100_000_000
LARGEST_COUNT = 1e12
LARGEST_PREDICTOR = 1e30
MOST_TIES, MOST_SLOPES = 8, 4
