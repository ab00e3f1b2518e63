"""What a new version of a judge keeps from the earlier ones.

Editing a rubric or a condition makes a new version. It takes over each rating whose dimension is
worded as before, and whose prompt is the same. A template may show the whole rubric with every
question, so an unedited dimension keeps the prompt that it was rated with, for new responses too:
one dimension's ratings never mix two prompts.
"""

import dataclasses
from collections.abc import Iterable, Mapping, Sequence

from msgspec.structs import replace

from empathykit.evaluation.judges.prompt import Constants, JudgePrompts, questions_in
from empathykit.runner.calls import Task, prompt_hash
from empathykit.runner.jobs import Job
from empathykit.study.records import Pair, Rating, digest
from empathykit.study.store.contents import Contents

_Call = tuple[str, str, int | None, bool | None]


class Versions:
    def __init__(self, job: Job, contents: Contents, waiting: Iterable[Rating]) -> None:
        """`waiting` are the calls that a provider's batch still holds."""
        self._job, self._contents = job, contents
        self._responses = {response.id: response for response in contents.every_response}
        # The present version, and then those with its model, settings and template, latest first.
        self._constants: dict[str | None, Constants] = {job.recipe.id: job.constants}
        for recipe in reversed(contents.recipe_log):
            if dataclasses.replace(job, constants=recipe.constants).recipe.id == recipe.id:
                self._constants.setdefault(recipe.id, recipe.constants)
        present = _wordings(job.constants)
        self._alike = [
            (recipe, name)
            for recipe, constants in self._constants.items()
            for name, wording in _wordings(constants).items()
            if present.get(name) == wording
        ]
        self._made = self._usable(r for r in contents.every_rating if not r.failure)
        self._waiting = self._usable(r for r in waiting if r.recipe != job.recipe.id)

    def _usable(self, ratings: Iterable[Rating]) -> dict[_Call, Rating]:
        rank = {key: at for at, key in enumerate(self._alike)}
        alike = [r for r in ratings if (r.recipe, r.dimension) in rank and r.call]
        found: dict[_Call, Rating] = {}
        for rating in sorted(alike, key=lambda r: rank[r.recipe, r.dimension]):
            found.setdefault(_call(rating, rating.call.prompt_hash if rating.call else ""), rating)
        return found

    def prompts_of(self, dimension: str) -> JudgePrompts:
        """The writer of the prompts that this dimension has been rated with, if it has been."""
        rated = (*self._made.items(), *self._waiting.items())
        shown = (pair for pair in rated if self._responses.keys() >= {*pair[1].responses})
        first = next((pair for pair in shown if pair[1].dimension == dimension), None)
        writers = [
            JudgePrompts(self._job, self._contents, self._constants[recipe])
            for recipe, name in self._alike
            if name == dimension
        ]
        if first is None or len(writers) == 1:
            return writers[0]
        (_, asked, _, _), rating = first
        note = self._constants[rating.recipe].get("conditions", {}).get(rating.condition, "")
        seen = [self._responses[response] for response in rating.responses]
        about = (Pair(*seen) if len(seen) > 1 else seen[0], dimension, bool(rating.reverse), note)
        return next((w for w in writers if prompt_hash(w.prompt(*about)) == asked), writers[0])

    def divide(self, tasks: Sequence[Task[Rating]]) -> tuple[list[Task[Rating]], list[Rating]]:
        """The calls that are still to be made, and copies of the ratings that answer the others.

        A call that waits in an earlier version's batch is neither: a later run copies its answer.
        """
        if len(self._constants) == 1:
            return list(tasks), []
        left, copies = [], []
        for task in tasks:
            call = _call(task.blank, prompt_hash(task.prompt))
            if (old := self._made.get(call)) and old.call:
                copies.append(
                    replace(
                        old,
                        id=task.blank.id,
                        recipe=task.blank.recipe,
                        copy_of=old.copy_of or old.id,
                        call=replace(old.call, cost=None, usage=None),  # it was paid for once
                    )
                )
            elif call not in self._waiting:
                left.append(task)
        return left, copies


def _call(rating: Rating, prompt: str) -> _Call:
    return rating.topic, prompt, rating.repeat, rating.reverse


def _wordings(constants: Constants) -> Mapping[str, str]:
    """For each dimension, a hash of all that the judge is told, less what is about the others."""
    found = {}
    for question in questions_in(constants):
        name = question["name"]
        examples = [
            {**each, "ratings": each["ratings"][name]} if "ratings" in each else each
            for each in constants.get("examples", ())
        ]
        apart: dict[str, object] = {"dimensions": question, "examples": examples}
        apart |= {"conditions": None, "plain_text": None}  # these show in each prompt's own hash
        found[name] = digest({**constants, **apart})
    return found
