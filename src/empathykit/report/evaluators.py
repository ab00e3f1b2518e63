"""The people and the judges, as the report names them."""

import re
from dataclasses import dataclass

from empathykit.analysis.differences import Differences
from empathykit.analysis.findings import Analysis


@dataclass(frozen=True)
class Evaluator:
    name: str  # at the start of a sentence
    key: str  # in file names and links
    found: Differences
    judge: str | None

    @property
    def varies_conditions_alone(self) -> bool:
        """With one source, the answer is about the conditions."""
        return len(self.found.means) == 1 and self.found.conditions is not None


def evaluators(results: Analysis) -> list[Evaluator]:
    if not isinstance(results.people, Differences):
        return judges(results)
    people = Evaluator(crowd(results.simulated).capitalize(), "people", results.people, None)
    return [people, *judges(results)]


def judges(results: Analysis) -> list[Evaluator]:
    return [
        Evaluator(f"The judge {name}", judge_key(at, name), found, name)
        for at, (name, found) in enumerate(results.judges.items(), 1)
    ]


def crowd(simulated: bool) -> str:
    """What to call the people in mid-sentence."""
    return "the simulated crowd" if simulated else "people"


def judge_key(number: int, name: str) -> str:
    slug = re.sub(r"[^a-z0-9]+", "-", name.lower()).strip("-")[:40]
    return f"judge-{number}-{slug}".strip("-")
