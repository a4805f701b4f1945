"""A simulated trial, and the steps of asking about it and replying."""

from dataclasses import replace

import numpy as np
import pytest

from engine.advice.question import HeldError
from engine.analyses.registry import changed_spec, parse_spec, run_analysis
from engine.jobs import Job
from engine.messages import AddStep
from engine.project import Project

JOB, ROWS = Job(), 240
TREATED = np.arange(ROWS) % 2 == 1
ARMS = np.where(TREATED, "Treated", "Control")


def random():
    return np.random.default_rng(8)


def trial(**columns):
    return {"y": random().poisson(np.where(TREATED, 1.5, 2)), "arm": ARMS, **columns}


def declaring(data, name, **facts):
    columns = tuple(replace(column, **facts) if column.name == name else column for column in data.columns)
    return replace(data, columns=columns)


def spec_of(**keys):
    models = {"models": ["poisson"]} if keys.get("kind", "counts") == "counts" else {}
    return parse_spec({"outcome": "y", "group": "arm", **models, **keys})


def run(data, spec, **options):
    return run_analysis(Project(data).rows_for(spec, JOB), spec, JOB, **options)


def held(data, spec):
    with pytest.raises(HeldError) as error:
        run(data, spec)
    return error.value.questions[0]


def replied(spec, reply):
    action = reply.action(spec)
    steps = {"steps": (*spec.steps, action.step)} if isinstance(action, AddStep) else {}
    return changed_spec(spec, {**action.changes, **steps})


def methods(result):
    return " ".join(result.manuscript(JOB).methods)


def ratio_of_means(columns, kept=slice(None), per=None):
    y, treated = np.asarray(columns["y"], float)[kept], (columns["arm"] == "Treated")[kept]
    per = np.ones(len(y)) if per is None else per[kept]
    return (y[treated].sum() / per[treated].sum()) / (y[~treated].sum() / per[~treated].sum())
