"""Projects that open from the start page as finished analyses. A simulation is run as it opens."""

import pkgutil
from dataclasses import dataclass

from engine.project import Project


@dataclass(frozen=True)
class Example:
    """`builder` names a function that returns the project, so that the start page imports none of them."""

    title: str
    description: str
    builder: str

    def project(self) -> Project:
        project: Project = pkgutil.resolve_name(self.builder)()
        return project


EXAMPLES = (
    Example(
        "HIV prevention trial (simulated)",
        "Two arms, eight covariates and many zeros, simulated from the model in Xia 2012.",
        "engine.examples.xia:project",
    ),
    Example(
        "A whole trial (simulated)",
        "Four measures at three visits in 639 people, simulated to resemble the trial in Xia 2012.",
        "engine.examples.xia_study:project",
    ),
    Example(
        "Three visits in one model (simulated)",
        "Xia's trial simulated at 3, 6 and 12 months, with dropout, and a test of group by time.",
        "engine.examples.xia_visits:project",
    ),
    Example(
        "Drinks per day (simulated)",
        "Two groups by every method, with no true effect. Simulated from Horton 2007.",
        "engine.examples.horton:project",
    ),
    Example(
        "Doctor visits",
        "20,190 person-years, with no ID, from the RAND Health Insurance Experiment. Real, public-domain data.",
        "engine.examples.rand:project",
    ),
    Example(
        "A smoking ban (simulated)",
        "Eight years of monthly admissions, with a trend, a season and a change.",
        "engine.examples.public_health:series_project",
    ),
    Example(
        "Deaths by district (simulated)",
        "A table of deaths and person-years by age, whose crude rates mislead.",
        "engine.examples.public_health:table_project",
    ),
    Example(
        "Partners and HIV (simulated)",
        "How risk rises with a count, in a simulated survey of the size of that in Ren 2014.",
        "engine.examples.ren:survey_project",
    ),
    Example(
        "An epidemic (simulated)",
        "The study in Ren 2014: 100,000 people, four prevalences and 3,000 samples of each.",
        "engine.examples.ren:epidemic_project",
    ),
    Example(
        "Horton's simulation",
        "How often four tests find an effect that is not there, beside the rates published in 2007.",
        "engine.examples.lab:project",
    ),
)
