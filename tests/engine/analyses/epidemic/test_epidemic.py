"""The epidemic against a literal shuffle of slots, and its study against statsmodels."""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats

from engine.analyses.epidemic.spec import EpidemicSpec
from engine.analyses.epidemic.spread import Epidemic, FixedPartners, RedrawnPartners
from engine.analyses.registry import run_analysis
from engine.jobs import CancelledError, Job
from engine.messages import UserError
from engine.project.stored_runs import recall, run_and_keep
from engine.report.plot import Plot
from engine.report.tree import walk

SMALL = {"population": 3_000, "samples": 20, "threshold": 5}


def simulate(job=None, **keys):
    return run_analysis(None, EpidemicSpec(**{**SMALL, **keys}), job or Job()).values


@pytest.mark.parametrize("partners", [[3, 2, 1, 2, 0, 2], [3, 2, 1, 2, 0, 3]])
def test_the_short_cut_has_the_law_of_a_shuffle(partners):
    random, partners, infected = np.random.default_rng(1), np.array(partners), np.arange(6) < 2
    redrawn, draws = RedrawnPartners(partners, random), []
    redrawn.infect(infected)
    for _ in range(4_000):
        shuffled = FixedPartners(partners, random)
        shuffled.infect(infected)
        draws.append([mixing.contacts() @ 4 ** np.arange(6) for mixing in (redrawn, shuffled)])
    table = stats.contingency.crosstab(np.ravel(draws), [0, 1] * len(draws)).count
    assert stats.chi2_contingency(table).pvalue > 0.001


def test_the_papers_design_gives_the_known_risks_and_errors():
    """The figures are from a separate simulation that shuffled every slot. Each allowance is 4 SDs of a population."""
    snapshots = simulate(population=100_000, threshold=50, samples=60)["snapshots"]
    assert [each["prevalence"] for each in snapshots] == [0.1, 0.2, 0.3, 0.4]
    rising = [(20, 0.212, 0.012), (15, 0.453, 0.019), (12, 0.711, 0.018), (8, 0.373, 0.015)]
    errors = [(3.5, 4.0, 7.2, 0.7), (3.2, 6.5, 6.2, 1.0), (3.0, 8.0, 5.5, 1.0), (3.0, 16.5, 5.1, 0.9)]
    for snapshot, (x, risk, sd), (*simple, spline) in zip(snapshots, rising, errors, strict=True):
        assert snapshot["risk"][x] == pytest.approx(risk, abs=4 * sd)
        assert snapshot["risk"][0] == pytest.approx(0.01, abs=0.004)
        assert [snapshot["rmse"][key] for key in ("raw", "categories", "log1p")] == pytest.approx(simple, abs=1)
        assert snapshot["rmse"]["spline"] == pytest.approx(spline, abs=0.4)
        assert snapshot["models"]["categories"]["separated"] == 1 and snapshot["knots"] == [0, 3, 6, 12, 28]


def test_a_sample_of_everyone_gives_the_populations_fit():
    (snapshot,) = simulate(sample_share=1, prevalences=[0.3], rule="chance")["snapshots"]
    people, cases = np.array(snapshot["people"]), np.array(snapshot["cases"])
    x = np.flatnonzero(people)
    outcomes = np.column_stack([cases, people - cases])[x]
    peer = sm.GLM(outcomes, sm.add_constant(np.log1p(x)), sm.families.Binomial()).fit()
    found = snapshot["models"]["log1p"]["coefficients"]
    assert [each["mean"] for each in found] == pytest.approx(peer.params, rel=1e-6) and found[1]["sd"] < 1e-9
    error = np.sqrt(np.average((peer.fittedvalues - cases[x] / people[x]) ** 2, weights=people[x]))
    assert snapshot["rmse"]["log1p"] == pytest.approx(100 * error, rel=1e-6)


def test_a_chance_for_each_contact_infects_as_it_should():
    spec = EpidemicSpec(rule="chance", chance=0.3, starting_prevalence=0.2, prevalences=[0.85])
    epidemic = Epidemic(spec, np.random.default_rng(2))
    next(epidemic.generations())
    now = epidemic.snapshot()
    expected = 1 - 0.8 * (1 - 0.2 * 0.3) ** np.arange(10)
    np.testing.assert_allclose(now.cases[:10] / now.people[:10], expected, atol=0.025)


def test_the_seed_repeats_it_and_targets_do_not_alter_its_course():
    assert simulate() == simulate() != simulate(seed=1)
    assert simulate(prevalences=[0.4])["history"] == simulate()["history"]


@pytest.mark.parametrize(
    ("keys", "code"),
    [
        ({"prevalences": [0.95]}, "target_out_of_reach"),
        ({"partners": "fixed", "partner_mean": 0.5, "partner_alpha": 0}, "epidemic_died_out"),
        ({"threshold": 10_000}, "epidemic_too_slow"),
        ({"prevalences": [0.005]}, "bad_prevalences"),
        ({"prevalences": [10]}, "bad_prevalences"),
        ({"prevalences": []}, "bad_prevalences"),
        ({"starting_prevalence": 0}, "bad_starting_prevalence"),
        ({"population": 10**9}, "bad_population"),
        ({"samples": 10**9}, "bad_samples"),
        ({"sample_share": 0.001}, "bad_sample_share"),
    ],
)
def test_an_epidemic_that_cannot_be_run_says_why(keys, code):
    with pytest.raises(UserError) as refusal:
        simulate(**keys)
    assert refusal.value.code == code


def test_one_that_dies_out_later_keeps_its_snapshots():
    values = simulate(partners="fixed", partner_mean=1, prevalences=[0.1, 0.48])
    assert len(values["snapshots"]) == 1 and [each["code"] for each in values["notices"]] == ["epidemic_died_out"]


def test_it_draws_as_it_runs_and_can_be_cancelled():
    partials, progress = [], []
    simulate(Job(progress.append, partials.append))
    plots = [{node.key: node for node in walk(each.pages[0]) if isinstance(node, Plot)} for each in partials]
    lengths = [len(each["prevalence"].marks[0].x) for each in plots]
    assert lengths == sorted(lengths) and lengths[0] < lengths[-1] and len(plots[-1]["true_risk"].marks) >= 4
    assert [each.done for each in progress] == sorted(each.done for each in progress)
    job = Job(lambda _: job.cancel())
    with pytest.raises(CancelledError):
        simulate(job)


def test_tiny_samples_that_are_all_separated_can_be_kept_and_shown():
    spec = EpidemicSpec(population=200, samples=5, threshold=3, partner_mean=30, prevalences=[0.02, 0.9])
    result = recall(None, spec, run_and_keep(None, spec, Job()), Job())
    assert all(0 <= error <= 100 for each in result.values["snapshots"] for error in each["rmse"].values())
