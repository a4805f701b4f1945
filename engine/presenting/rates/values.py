"""The part of results.json that a table of totals adds."""

import math
from dataclasses import asdict

from engine.inference.estimates import Estimate
from engine.modelling.rates import Limits, RateCells, Standardisation, StratumRatios
from engine.presenting.rates.table import RateTable
from engine.presenting.values import Values, ratio_values, tested_ratio_values


def _limits(name: str, limits: Limits | None) -> Values:
    return dict(zip((name, f"{name}_ci_low", f"{name}_ci_high"), limits or (None,) * 3, strict=True))


def _ratio(log_ratio: Estimate | None) -> Values:
    values = tested_ratio_values(log_ratio)
    return {key: value if value is not None and math.isfinite(value) else None for key, value in values.items()}


def _rate(table: RateTable, cells: RateCells, group: int, stratum: int | slice = slice(None)) -> Values:
    events, exposure = cells.totals(group, stratum)
    return {"events": events, "exposure": exposure, **_limits("rate", table.scaled(cells.rate(group, stratum)))}


def table_values(table: RateTable) -> Values:
    group, found = table.regression.group, table.standardisation
    rates: Values = {"per": table.per, "all": _rate(table, table.cells(None), 0)}
    if group:
        cells = table.cells(group)
        rates["groups"] = [{"level": level, **_rate(table, cells, at)} for at, level in enumerate(group.levels)]
    return {
        "method": table.headline.method.key,
        "table_fit": table.misfit and asdict(table.misfit),
        "crude_rates": rates,
        "strata": {strata.variable.name: _strata(table, strata) for strata in table.strata},
        **({"standardised": _standardised(table, found)} if found else {}),
    }


def _strata(table: RateTable, strata: StratumRatios) -> Values:
    levels = [
        {
            "level": level,
            "groups": [
                {"level": name, **_rate(table, strata.cells, at, place), **(_ratio(log_ratios[at - 1]) if at else {})}
                for at, name in enumerate(table.divisions[0].levels)
            ],
        }
        for place, (level, log_ratios) in enumerate(zip(strata.variable.levels, strata.log_ratios, strict=True))
    ]
    return {"differ": strata.differ and asdict(strata.differ), "levels": levels}


def _standardised(table: RateTable, found: Standardisation) -> Values:
    groups = [
        {
            "level": own.level,
            **_limits("rate", table.scaled(own.rate)),
            **ratio_values(own.log_ratio),
            "observed": own.observed,
            "expected": own.expected,
            **_limits("smr", own.ratio),
        }
        for own in found.groups
    ]
    return {"standard": found.standard, "groups": groups}
