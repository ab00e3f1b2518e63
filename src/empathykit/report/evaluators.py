"""The people and the judges, as the report names them."""

import re
from dataclasses import dataclass

from empathykit.render.document import Findings


@dataclass(frozen=True)
class Evaluator:
    name: str  # at the start of a sentence
    key: str  # in file names and links
    findings: Findings
    judge: str | None


def evaluators(results: Findings) -> list[Evaluator]:
    people = Evaluator(crowd(results).capitalize(), "people", results, None)
    return [people] * bool(results["n"]) + judges(results)


def judges(results: Findings) -> list[Evaluator]:
    return [
        Evaluator(f"The judge {name}", f"judge-{at}-{_slug(name)}".strip("-"), own, name)
        for at, (name, own) in enumerate(results["judges"].items(), 1)
    ]


def crowd(results: Findings) -> str:
    """What to call the people in mid-sentence."""
    return "the simulated crowd" if results["simulated"] else "people"


def label(results: Findings, value: int) -> str:
    name = results["labels"][results["label_values"].index(value)]
    return f"a rating of {name}" if name == str(value) else f"a {name} rating"


def _slug(name: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", name.lower()).strip("-")[:40]
