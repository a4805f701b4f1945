"""Says in words how rows are tied together: "118 broods within 63 locations"."""

from collections.abc import Callable, Sequence

from engine.advice.names import words_of
from engine.fitting.random_effects import Grouping, RandomEffects
from engine.fitting.sample import Sample
from engine.inference.by_design import ByDesign
from engine.inference.variance_components import Component
from engine.modelling.headline import Headline
from engine.report.formats import counted, listed

_REGULAR = (
    "subject participant patient respondent individual animal site centre center clinic hospital practice ward school "
    "household cluster village region district state plot block nest brood litter tank cage pen herd farm stream "
    "transect station location population genotype observer rater doctor therapist teacher student pupil year day "
    "season tree plant lake pond river island field bird mother trap visit item"
)
_IRREGULAR = "child:children person:people species:species class:classes family:families batch:batches colony:colonies"
_PLURALS = {word: f"{word}s" for word in _REGULAR.split()} | dict(pair.split(":") for pair in _IRREGULAR.split())
_NUMBERING = {"id", "no", "number", "code", "name"}


def _noun(grouping: Grouping) -> str:
    """Its title as a common noun, if it is a known one. Any other, in whatever language, is quoted as it stands."""
    words = [word for word in words_of(grouping.title) if word not in _NUMBERING]
    return words[0] if len(words) == 1 and words[0] in _PLURALS else ""


def one(grouping: Grouping) -> str:
    """Follows "each" or "one"."""
    return _noun(grouping) or f'"{grouping.title}"'


def plural_of(grouping: Grouping) -> str:
    """Empty unless its title is a known noun."""
    return _PLURALS.get(_noun(grouping), "")


def several(grouping: Grouping) -> str:
    return plural_of(grouping) or f'values of "{grouping.title}"'


def several_in_print(grouping: Grouping) -> str:
    """A manuscript quotes no column."""
    return plural_of(grouping) or f"levels of {grouping.title}"


def _has_levels(sample: Sample) -> bool:
    return sample.random is not None and len(sample.random.groupings) > 1


def clusters_counted(count: float, sample: Sample) -> str:
    """Where there are several levels, it matters which of them the clusters are."""
    if not _has_levels(sample) or (level := sample.cluster_level) is None:
        return counted(count, "cluster")
    return f"{count:,.0f} {one(level) if count == 1 else several(level)}"


def structure(groupings: Sequence[Grouping], named: Callable[[Grouping], str] = several) -> str:
    """Each chain runs from a level that holds no other out to the widest that holds it."""
    ordered = sorted(groupings, key=lambda grouping: -grouping.count)
    holders = {inner: [o for o in ordered if o is not inner and inner.lies_within(o)] for inner in ordered}

    def chain(grouping: Grouping) -> str:
        outer = holders[grouping]
        nearest = [level for level in outer if not any(level in holders[other] for other in outer)]
        within = f" within {' and within '.join(map(chain, nearest))}" if nearest else ""
        return f"{grouping.count:,} {named(grouping)}{within}"

    chains = [chain(level) for level in ordered if not any(level in outer for outer in holders.values())]
    return (", crossed with " if any(holders.values()) else " crossed with ").join(chains)


def random_terms(random: RandomEffects) -> str:
    """Completes "The mixed models had"."""
    intercepts = f"a normal random intercept for each {listed(list(map(one, random.groupings)), len(random.groupings))}"
    if not random.slopes:
        return intercepts
    slopes = listed([f'"{slope.title}"' for slope in random.slopes], len(random.slopes))
    return f"{intercepts}, and for each {one(random.subject)} a random slope of {slopes} correlated with its intercept"


def component_title(component: Component) -> str:
    if not component.is_sd:
        first, second = (f'slope of "{effect.title}"' if effect else "level" for effect in component.effects)
        return f"correlation of {first} and {second}"
    slope = component.effects[0]
    return "SD " + (f'of the slope of "{slope.title}" ' if slope else "") + f"between {several(component.grouping)}"


def left_out(headline: Headline) -> list[Grouping]:
    """The levels whose units the answer's errors leave out in turn. There are none if rows stand alone."""
    covariance, comparison = headline.inference.covariance, headline.comparison
    if isinstance(covariance, ByDesign) and comparison:
        first, *others = comparison.means
        return covariance.levels_for([mean.log() - first.log() for mean in others])
    return list(filter(None, [headline.fit.sample.cluster_level]))


def errors_by_design(headline: Headline) -> str:
    """For the Methods. It is empty unless several columns tie rows together."""
    if not _has_levels(headline.fit.sample):
        return ""
    lead, *crossed = levels = left_out(headline)
    text = f"standard errors from leaving out each {one(lead)}"
    if crossed:
        text += f" and each {listed(list(map(one, crossed)))} in turn, combined as in multiway clustering"
    if others := [level for level in headline.fit.sample.wider_levels if level not in levels]:
        text += f", or each {listed(list(map(one, others)))} for any comparison that depended on those"
    return text
