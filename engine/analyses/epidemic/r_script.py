"""R code that repeats the samples of a simulated epidemic."""

from engine.analyses.epidemic.spec import EpidemicSpec
from engine.jobs import Job
from engine.presenting.r.models import DIGITS
from engine.presenting.r.syntax import comment, number, numbers, string
from engine.presenting.values import Values


def write(spec: EpidemicSpec, values: Values, job: Job) -> str:
    parts = [
        comment(
            "The epidemic is not run again. R draws its own samples from each of its snapshots, and fits the curves."
        ),
        f"set.seed({spec.seed % 2**31})",
    ]
    for snapshot in values["snapshots"]:
        formulas = {"raw": "x", "log1p": "log1p(x)"}
        if snapshot["knots"]:
            formulas["spline"] = f"rcs(log1p(x), log1p({numbers(snapshot['knots'])}))"
        parts.append(f"people <- {numbers(snapshot['people'])}\ncases <- {numbers(snapshot['cases'])}")
        for key, formula in formulas.items():
            name = string(f"RMSE of {key} at a prevalence of {snapshot['prevalence']:.1%}")
            mean, error = snapshot["rmse"][key], snapshot["rmse_sd"][key] / spec.samples**0.5
            parts.append(
                f"compare_mean({name},\n  replicate(200, sample_error(~ {formula}, people, cases, "
                f"{spec.sample_size})),\n"
                f"  {number(mean, DIGITS)}, {number(error, DIGITS)})"
            )
    return "\n\n".join(parts)
