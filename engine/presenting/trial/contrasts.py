"""Each group against the reference, crude and adjusted."""

from collections.abc import Sequence

from engine.inference.effects import Effect
from engine.inference.pairs import Pair
from engine.modelling.regression import Regression
from engine.presenting.values import Values, difference_values, ratio_values
from engine.presenting.wording import ratio_cells, ratio_headers
from engine.report.formats import listed
from engine.report.tree import Cell, Header, Row, Table


def crude_table(regression: Regression, crude: Sequence[Effect], adjusted: Sequence[Effect]) -> Table:
    assert regression.group is not None
    rows = []
    for before, after in zip(crude, adjusted, strict=True):
        rows.append(Row((f"{before.level} vs {regression.group.levels[0]}",), "heading"))
        rows += [
            Row(("Crude", *contrast_cells(before)), term="crude"),
            Row(("Adjusted", *contrast_cells(after)), term="headline"),
        ]
    note = (
        f"Both use the answer's method and the same rows. Adjusted for {listed(regression.adjusted_for)}. "
        "A large gap between them means that the groups differ in something that matters for the count."
    )
    return Table("crude", "Crude and adjusted effects", (Header("Effect"), *ratio_headers()), tuple(rows), (note,))


def contrast_cells(contrast: Effect) -> tuple[Cell, ...]:
    """Those under `ratio_headers`."""
    return (*ratio_cells(contrast.log_ratio)[:-1], contrast.p)


def contrast_values(contrast: Effect) -> Values:
    return {"level": contrast.level, **ratio_values(contrast.log_ratio), "p": contrast.p}


def pair_values(levels: Sequence[str], pairs: Sequence[Pair]) -> list[Values]:
    return [
        {
            "level": levels[pair.later],
            "against": levels[pair.earlier],
            **ratio_values(pair.log_ratio),
            **difference_values(pair.difference),
            "p": pair.log_ratio and pair.log_ratio.p,
            "p_holm": pair.adjusted_p,
        }
        for pair in pairs
    ]
