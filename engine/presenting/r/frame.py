"""A sample as an R data frame called `d`, and its designs as formulas."""

import math
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from itertools import product

import numpy as np

from engine.arrays import Floats
from engine.data.dataset import unused_name
from engine.fitting.design import Design
from engine.fitting.forms import Banded, Logged, Spline, SteppedSpline
from engine.fitting.random_effects import Grouping, Slope
from engine.fitting.sample import Sample
from engine.fitting.variables import Categorical, LogExposure, Term, Variable
from engine.inference.coefficients import Coefficient
from engine.presenting.r.syntax import number, numbers, string, vector

# R's reserved words, and the frame's own columns.
_TAKEN = (
    "if else repeat while function for next break in TRUE FALSE NULL Inf NaN NA NA_integer_ NA_real_ NA_character_ "
    "NA_complex_ y exposure most cluster visit copies sampling_weight survey_stratum survey_cluster"
)


class RFrame:
    """Columns get plain names, so that nothing the analyst typed is read as code. Clusters are numbered afresh."""

    def __init__(
        self, sample: Sample, variables: Iterable[Variable], outcome: str, exposure: str = "", most: str = ""
    ) -> None:
        """`outcome`, `exposure` and `most`, the ceiling, are titles."""
        self.sample, self._outcome, self._exposure, self._most = sample, outcome, exposure, most
        self._variables = {variable.name: variable for variable in variables}
        self.names: dict[str, str] = {}
        taken = set(_TAKEN.split())
        for name in self._variables:
            plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
            stem = re.sub(r"\W+", "_", plain).strip("_")[:40]
            stem = stem if stem[:1].isalpha() else f"x{stem}"
            self.names[name] = unused_name(stem, taken)
            taken.add(self.names[name])
        self.ties: dict[Grouping | Slope, str] = {}
        if (random := sample.random) and random.size > 1:
            by_stem: dict[str, Sequence[Grouping | Slope]] = {"level": random.groupings, "slope": random.slopes}
            for stem, terms in by_stem.items():
                for place, term in enumerate(terms, 1):
                    self.ties[term] = unused_name(f"{stem}{place}", taken)
                    taken.add(self.ties[term])

    def code(self, visits: Floats | None = None) -> str:
        sample = self.sample
        columns = {"y": numbers(sample.outcome.tolist())}
        titles = {"y": self._outcome}
        for name, variable in self._variables.items():
            columns[self.names[name]], titles[self.names[name]] = _column(variable), variable.title
        if self._exposure:
            columns["exposure"], titles["exposure"] = numbers(np.exp(sample.offset).tolist(), 14), self._exposure
        if sample.clusters is not None:
            columns["cluster"] = numbers((sample.clusters + 1).tolist())
        for term, name in self.ties.items():
            values = term.levels + 1 if isinstance(term, Grouping) else term.values - term.origin
            columns[name], titles[name] = numbers(values.tolist()), term.title
        if visits is not None:
            columns["visit"] = numbers(visits.tolist())
        after = []
        if self._most:
            columns["most"], titles["most"] = numbers(np.rint(np.exp(sample.offset)).tolist(), 14), self._most
            after.append("d$exposure <- d$most  # for the models that know no maximum")
        if (sample.copies != 1).any():
            columns["copies"] = numbers(sample.weights.tolist())
            after.append("d <- d[rep(seq_len(nrow(d)), d$copies), ]  # a row for each observation")
        if sample.clusters is not None:
            after.append(f"d <- d[order(d$cluster{', d$visit' * (visits is not None)}), ]")
        body = (f"d${name} <- {values}" for name, values in columns.items())
        meanings = vector(f"{name} = {string(title)}" for name, title in titles.items())
        return "\n".join([f"d <- data.frame(row.names = 1:{len(sample)})", *body, *after, f"describe(d, {meanings})"])

    def formula(self, design: Design, offset: bool = True) -> str:
        """The right-hand side, without the columns that the design left out."""
        terms = [self._term(design, term, kept) for term, kept in _kept(design).items() if kept]
        return (
            " + ".join([*terms, *(["offset(log(exposure))"] if offset and (self._exposure or self._most) else [])])
            or "1"
        )

    @property
    def random_terms(self) -> str:
        """What a mixed model adds to its formula."""
        if (random := self.sample.random) is None or not self.ties:
            return " + (1 | cluster)"
        subject, *others = (self.ties[grouping] for grouping in random.groupings)
        own = " + ".join(["1", *(self.ties[slope] for slope in random.slopes)])
        return f" + ({own} | {subject})" + "".join(f" + (1 | {name})" for name in others)

    def _term(self, design: Design, term: Term, kept: Sequence[int]) -> str:
        parts = [self.expression(variable) for variable in term]
        if _is_spelt_out(design, term, kept):
            return f"columns({', '.join(parts)}, keep = {numbers(place + 1 for place in kept)})"
        return ":".join(parts)

    def expression(self, variable: Variable) -> str:
        if isinstance(variable, LogExposure):
            return "log(exposure)"
        name = self.names[variable.name]
        match variable:
            case Logged():
                return f"log1p({name})"
            case Banded():
                return f"bands({name}, {numbers(variable.cuts[1:])})"
            case Spline():
                knots = numbers(variable.knots)
                curve = f"rcs(log1p({name}), log1p({knots}))" if variable.logged else f"rcs({name}, {knots})"
                return f"cbind({curve}, step = {name} > 0)" if isinstance(variable, SteppedSpline) else curve
        return name


def _column(variable: Variable) -> str:
    if not isinstance(variable, Categorical):
        return numbers(variable.values.tolist())
    codes, labels = numbers((variable.values + 1).tolist()), vector(map(string, variable.levels))
    return f"factor({codes},\n    levels = 1:{number(len(variable.levels))}, labels = {labels})"


def _kept(design: Design) -> Mapping[Term, list[int]]:
    """For each term, which of its own columns are in the model."""
    aliased, found = design.aliased, {}
    for term in design.terms:
        own = [column for column, owner in enumerate(design.term_of) if owner == term]
        found[term] = [place for place, column in enumerate(own) if column not in aliased]
    return found


def _is_spelt_out(design: Design, term: Term, kept: Sequence[int]) -> bool:
    """Once a column is left out, R's own coding of an interaction might differ from ours."""
    whole = len(kept) == math.prod(len(variable.names) for variable in term)
    return not whole or (
        len(term) > 1 and (bool(design.aliases) or any(not variable.names for variable in design.variables))
    )


def in_r_order(design: Design, coefficients: Sequence[Coefficient]) -> list[Coefficient]:
    """R varies an interaction's first variable fastest, and takes them in the order in which the formula met them."""
    ordered = [coefficients[0]]
    for term, kept in _kept(design).items():
        own = [coefficient for coefficient in coefficients if coefficient.term == term]
        if not _is_spelt_out(design, term, kept):
            places = list(product(*(range(len(variable.names)) for variable in term)))
            slowest = sorted(range(len(term)), key=lambda at: -design.variables.index(term[at]))
            kept = sorted(kept, key=lambda column: [places[column][at] for at in slowest])
        ordered += [own[column] for column in kept]
    return ordered
