"""Says what a fit at a boundary means, and what in the data put it there."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from engine.families.base import CEILING, COUNT, DISPERSION, SUBJECT, ZERO, Boundary, Part
from engine.families.mixed import given_subject
from engine.families.two_part import Hurdle, Inflated
from engine.fitting.fit import Fit
from engine.fitting.laplace import LaplaceLikelihood
from engine.fitting.spikes import zero_blocks
from engine.fitting.variables import Variable
from engine.inference.coefficients import Coefficient
from engine.messages import Notice
from engine.modelling.menu import Model
from engine.report.formats import listed, sentence_case

# A spike that gains less than this in log-likelihood would change no comparison, and is not worth a word.
NOTABLE_SPIKE = 1.0

_BOUNDARIES = {
    Boundary.NO_OVERDISPERSION: (
        "These counts vary no more than {simplest} expects, so the extra spread of the {} model adds nothing."
    ),
    Boundary.NO_EXCESS_ZEROS: (
        "There are no more zeros than its count part expects, so the zero part of the {} model adds nothing."
    ),
    Boundary.NO_SUBJECT_VARIANCE: (
        "Rows that belong together are no more alike than any others, so {random} of the {} model {add} "
        "nothing: {variance} 0."
    ),
    Boundary.ONE_VARIANCE_ZERO: (
        "In the {} model, {alike} more than the rest of the model explains, so that variance is 0. The other estimates "
        "are those of the model without it, and can be used."
    ),
    Boundary.PERFECT_CORRELATION: (
        'In the {} model, the slope of each "{subject}" follows wholly from {sources}: the data are too few to tell '
        "them apart, so their correlation is at its limit. The other estimates can be used."
    ),
    Boundary.UNBOUNDED_DISPERSION: "The counts above zero are so skewed that alpha in the {} model grows without "
    "limit. Its ratios can still be read; alpha and the intercept cannot.",
}


def boundary_notices(model: Model, fit: Fit, coefficients: Sequence[Coefficient]) -> list[Notice]:
    """Each has as its finding only what does not depend on the model."""
    fields = {"simplest": "the binomial" if fit.family.has_ceiling else "Poisson", **_of_random_terms(fit)}
    notices = [
        Notice(
            edge.value,
            _BOUNDARIES[edge].format(model.phrase, **fields),
            finding=_BOUNDARIES[edge].format("fitted", **fields),
        )
        for edge in dict.fromkeys(fit.boundaries)
    ]
    if fit.record.spike_gain > NOTABLE_SPIKE:
        text = (
            f"The data barely support the zero part of the {model.phrase} model. It could score higher by singling "
            "out a few zeros exactly, but such a fit predicts badly, so the best stable one is given."
        )
        notices.append(Notice("spike", text, "caution", finding="The data barely support a zero part."))
    if isinstance(fit.likelihood, LaplaceLikelihood) and fit.likelihood.is_steadied(fit.parameters):
        finding = "Laplace's approximation had no peak, and was steadied by holding the curvature of the zeros."
        text = (
            f"Some subjects have only zeros, which the {model.phrase} model can explain in two ways. {finding} Its "
            "estimates and AIC are rougher than usual, and other software may not fit it."
        )
        notices.append(Notice("laplace_steadied", text, finding=finding))
    if not fit.information.is_regular:
        notices.append(_separation(model, fit, coefficients))
    return notices


def _of_random_terms(fit: Fit) -> dict[str, str]:
    random, place = fit.sample.random, fit.likelihood.places.get(SUBJECT)
    if random is None or random.size == 1:
        return {"random": "the random intercept", "add": "adds", "variance": "its variance is"}
    varies = np.abs(random.root(fit.parameters[place] if place else np.zeros(random.size))).sum(axis=1)
    names = [f'the values of "{grouping.title}"' for grouping in random.kinds]
    names[1 : 1 + len(random.slopes)] = [f'the slopes of "{slope.title}"' for slope in random.slopes]
    return {
        "random": "the random effects",
        "add": "add",
        "variance": "their variances are",
        "alike": f"{listed([name for name, does in zip(names, varies, strict=True) if not does])} differ no",
        "subject": random.subject.title,
        "sources": "its level and other slopes" if len(random.slopes) > 1 else "its level",
    }


def said_once(found: Iterable[tuple[Model, Notice]]) -> list[Notice]:
    """A finding that holds for several models is one notice, which names them all."""
    alike: dict[tuple[str, str], list[tuple[Model, Notice]]] = {}
    for model, notice in found:
        alike.setdefault((notice.code, notice.finding or notice.text), []).append((model, notice))
    notices = []
    for (_, first), *others in alike.values():
        also = f" The same goes for {listed([model.phrase for model, _ in others], len(others))}." if others else ""
        notices.append(replace(first, text=first.text + also))
    return notices


def _separation(model: Model, fit: Fit, coefficients: Sequence[Coefficient]) -> Notice:
    causes: list[str] = []
    lost = []
    for part, name in ((COUNT, "count"), (ZERO, "zero")):
        missing = [c for c in coefficients if c.part is part and c.estimate is None and not c.aliased]
        if missing and part in fit.family.parts:
            titles = listed([f'"{c.name.title}"' if c.term else "the intercept" for c in missing], 4)
            lost.append(f"{titles} in its {name} part" if ZERO in fit.requested.parts else titles)
            for variable in dict.fromkeys(variable for c in missing for variable in c.term):
                causes += _causes(fit, part, variable)
    if not fit.sample.zero_rows and ZERO in fit.family.parts:
        causes = ["there are no zeros at all"]
    if not lost and not causes and DISPERSION in fit.family.parts:
        where = "in some rows " * (DISPERSION in fit.sample.designs)
        causes = [f"{where}the spread of the counts is at the edge of what the model allows"]
    if not causes:
        has_inflation = isinstance(fit.family, Inflated)
        causes = [
            "some rows show no excess zeros or only zeros"
            if has_inflation
            else "the predictors fix some counts exactly"
        ]
    cause = sentence_case(listed(list(dict.fromkeys(causes)), 3))
    text = (
        f"{cause}, so the {model.phrase} model has no finite estimate for {', or for '.join(lost) or 'alpha'}. Its "
        "other estimates can be used."
    )
    return Notice("separation", text, "caution", finding=f"{cause}.")


def _causes(fit: Fit, part: Part, variable: Variable) -> Iterator[str]:
    """The categories of a variable whose counts give this part nothing to estimate."""
    if (categories := variable.categories) is None:
        yield from (
            f'every count is 0 where "{variable.title}" is {end:g}' for end in zero_blocks(fit.sample, variable)
        )
        return
    is_truncated = not fit.family.allows_zeros or isinstance(given_subject(fit.family), Hurdle)
    for position in np.unique(categories.values):
        counts = fit.sample.outcome[categories.values == position]
        where = f'where "{variable.title}" is {categories.levels[position]}'
        if counts[-1] == 0:
            yield f"every count is 0 {where}"
        elif fit.family.has_ceiling and (counts >= fit.linear()[CEILING][categories.values == position]).all():
            yield f"every count is at its maximum {where}"
        elif part is ZERO and counts[0] > 0:
            yield f"no count is 0 {where}"
        elif part is COUNT and is_truncated and counts[-1] == 1:
            yield f"no count is above 1 {where}"
