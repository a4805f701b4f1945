"""Each example's numbers and words, as last reviewed.

After a change that is meant to alter them, run this file with `--update-snapshots` and read the difference in git.
"""

import json
from pathlib import Path

import pytest
from pydantic_core import to_json

from engine.analyses.registry import run_analysis
from engine.examples import EXAMPLES
from engine.jobs import Job
from engine.messages import Notice
from engine.report.tree import Section, Text, walk

FOLDER = Path(__file__).parent / "snapshots"
# Curves and frequencies, which follow from the coefficients that are kept.
LONGEST_LIST_OF_NUMBERS = 8
# Of a robust coefficient, these repeat the model's own or follow from the rest.
_REPEATED = ("estimate", "ratio", "p")


def numbers_in(node, path=""):
    if isinstance(node, dict):
        for key, child in node.items():
            if (
                not key.startswith(("ci_", "ratio_ci_", "percent_", *_REPEATED * ("robust_" in path)))
                or "coefficients" not in path
            ):
                yield from numbers_in(child, f"{path}/{key}")
    elif isinstance(node, list) and (len(node) <= LONGEST_LIST_OF_NUMBERS or isinstance(node[0], dict)):
        for place, child in enumerate(node):
            yield from numbers_in(child, f"{path}/{place}")
    elif isinstance(node, int | float) and not (path.startswith("/analyses") and "coefficients" in path):
        yield path[1:], float(f"{node:.7g}")


def words_of(result):
    manuscript = result.manuscript(Job())
    models = (node for page in result.pages if page.key == "models" for node in page.children)
    choice = [node for node in models if getattr(node, "key", "") == "why" or getattr(node, "style", "") == "strong"]
    answer = [node.text for node in walk(Section("", "", (*result.answer, *choice))) if isinstance(node, Text | Notice)]
    parts = {"Answer": answer, "Methods": manuscript.methods, "Results": manuscript.results}
    if in_full := manuscript.supplement:
        parts |= {
            "Limitations": manuscript.limitations,
            "Methods in full": in_full.methods,
            "Results in full": in_full.results,
        }
    return "\n\n".join("\n\n".join([f"# {title}", *paragraphs]) for title, paragraphs in parts.items()) + "\n"


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example.title)
def test_an_example_gives_the_numbers_and_words_that_were_reviewed(example, request):
    project = example.project()
    result = run_analysis(project.data, project.analyses[0].spec, Job())
    numbers = dict(numbers_in(json.loads(to_json(result.all_values(Job()), inf_nan_mode="null"))))
    name = "-".join(word.strip("()").replace("'", "") for word in example.title.lower().split())
    numbers_file, words_file = FOLDER / f"{name}.json", FOLDER / f"{name}.md"
    if request.config.getoption("--update-snapshots"):
        numbers_file.write_text(json.dumps(numbers, indent=0) + "\n", encoding="utf-8")
        words_file.write_text(words_of(result), encoding="utf-8")
    assert words_of(result) == words_file.read_text(encoding="utf-8")
    assert numbers == pytest.approx(json.loads(numbers_file.read_text(encoding="utf-8")), rel=1e-4, abs=1e-6)
