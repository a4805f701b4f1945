"""What a journal prints of any regression of counts."""

from dataclasses import replace

from engine.jobs import Job
from engine.presenting.effect_picture import effect_picture
from engine.presenting.manuscript.exhibits import exhibits_of
from engine.presenting.manuscript.limitations import limitations
from engine.presenting.manuscript.methods import short_methods
from engine.presenting.manuscript.modelled import Modelled
from engine.presenting.manuscript.prose import Sentences, assembled
from engine.presenting.manuscript.results import main_estimates, short_results
from engine.presenting.missing.regression import MissingValues
from engine.report.manuscript import Manuscript
from engine.report.plot import Plot
from engine.report.references import Citations


def article(
    modelled: Modelled,
    supplement: Manuscript,
    job: Job,
    design: Sentences = (),
    more: Sentences = (),
    picture: Plot | None = None,
    cite: Citations | None = None,
) -> Manuscript:
    """`design` joins the Methods and `more` the Results; they may use `cite`. `picture` replaces the usual one."""
    cite = cite or Citations()
    picture = picture or effect_picture(modelled.regression, modelled.headline, modelled.findings, modelled.spec.margin)
    exhibits = exhibits_of(modelled, picture, job)
    missing = MissingValues(modelled.dataset, modelled.spec, modelled.regression, modelled.headline)
    methods = short_methods(modelled, design, cite, missing.methods(cite, job))
    written = assembled(methods, short_results(modelled, exhibits, [*more, *missing.results(job)], job), cite)
    return replace(
        written,
        tables=exhibits.tables,
        figures=exhibits.figures,
        limitations=limitations(modelled.cautions),
        estimates=tuple(main_estimates(modelled)),
        supplement=supplement,
    )
