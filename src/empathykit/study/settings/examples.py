"""Rated examples that a judge is shown before the response that it is to rate."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, Self

from pydantic import Field, model_validator

from empathykit.errors import EmpathyKitError, listing, suggest
from empathykit.study.records import Item, Response, said_by
from empathykit.study.settings import require_name
from empathykit.study.settings.rubric import Dimension, Rubric
from empathykit.study.settings.section import Section, Text
from empathykit.study.settings.toml import read_settings
from empathykit.study.transcripts import opening, turns_in, whole

# As a recipe holds it: an `item` and `source`, or else its texts; and its `rating` or `ratings`.
Example = Mapping[str, Any]


class _Example(Section):
    item: Text | int | None = None
    source: Text | None = None
    conversation: Text | None = None
    utterance: Text | None = None
    reply: Text | None = None
    situation: str = ""
    emotion: str = ""
    rating: Text | int | float | None = None
    ratings: dict[str, Text | int | float] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        forms = (self.item is not None, bool(self.conversation), bool(self.utterance))
        if sum(forms) != 1 or bool(self.utterance) != bool(self.reply):
            raise ValueError(
                "give one of these: an `item` of the study, a `conversation`, or an `utterance` "
                "with its `reply`"
            )
        if (self.rating is None) == (not self.ratings):
            raise ValueError("give its `rating` or, under a rubric, its `ratings`")
        return self


class _Examples(Section):
    examples: list[_Example] = Field(min_length=1)


def read_examples(root: Path, name: str, rubric: Rubric, named_in: str) -> list[Example]:
    folder = root / "prompts" / "examples"
    path = folder / f"{name.removesuffix('.toml')}.toml"
    if not path.is_file():
        hint = suggest(name, sorted(file.stem for file in folder.glob("*.toml")))
        raise EmpathyKitError(f"{named_in}: there are no examples '{name}' in {folder}. {hint}")
    return [
        _texts(example, f"{path}, example {number}") | _ratings(example, rubric, path, number)
        for number, example in enumerate(read_settings(path, _Examples).examples, 1)
    ]


def _texts(example: _Example, place: str) -> dict[str, Any]:
    if example.item is not None:
        return {"item": str(example.item), "source": example.source}
    texts = example.model_dump(include={"utterance", "reply", "situation", "emotion"})
    if example.conversation:
        turns = whole(turns_in(example.conversation, place), place)
        texts |= {"utterance": opening(turns), "reply": said_by(turns), "turns": turns}
    return texts


def _ratings(example: _Example, rubric: Rubric, path: Path, number: int) -> dict[str, Any]:
    """Ratings of dimensions that the study does not ask are passed over."""
    given = {rubric.find(name): rating for name, rating in example.ratings.items()}
    if example.rating is not None and len(rubric.dimensions) == 1:
        given = {rubric.dimensions[0]: example.rating}
    if lacking := [each.name for each in rubric.dimensions if each not in given]:
        raise EmpathyKitError(
            f"{path}: example {number} has no rating for {listing(lacking, 30)}. Give one for "
            f'each, as in ratings = {{ {lacking[0]} = "{rubric.scales[lacking[0]][0]}" }}.'
        )

    def label(dimension: Dimension) -> str | float:
        rating = given[dimension]
        if slider := dimension.slider:
            if isinstance(rating, str) or rating not in slider:
                raise EmpathyKitError(
                    f"{path}: the rating of example {number}, {rating!r}, is not on {slider}. "
                    "Write a number, without quotation marks."
                )
            return rating
        if not rubric.plain and rating in dimension.points:
            return dimension.labels[int(rating) - dimension.lowest]
        scale = "the study's scale" if rubric.plain else f"the scale of {dimension.name}"
        problem = f"{path}: the rating of example {number} is not a label of {scale}."
        return require_name(str(rating), dimension.labels, problem)

    labels = {dimension.name: label(dimension) for dimension in rubric.dimensions}
    return {"rating": next(iter(labels.values()))} if rubric.plain else {"ratings": labels}


def filled_in(
    example: Example, items: Mapping[str, Item], responses: Mapping[tuple[str, str], Response]
) -> Example:
    """With the texts of the study's own response, if it names one."""
    if "item" not in example:
        return example
    problem = f"its examples name the item '{example['item']}', which is not in the study."
    item = items[require_name(example["item"], items, problem)]
    sources = [source for name, source in responses if name == item.id]
    if example["source"] is None and len(sources) > 1:
        raise EmpathyKitError(
            f"its example '{item.id}' could be from {listing(sources)}. Add its `source`."
        )
    problem = f"the study has no response from '{example['source']}' to its example '{item.id}'."
    response = responses[item.id, require_name(example["source"] or sources[0], sources, problem)]
    texts = {"utterance": item.utterance, "reply": response.text, "turns": response.turns}
    return {**example, **texts, "situation": item.situation or "", "emotion": item.emotion or ""}


def items_among(
    examples: Sequence[Example], items: Mapping[str, Item], responses: Iterable[Response]
) -> set[str]:
    """The prompts that the examples name, or are copied from."""
    named = {example["item"].casefold() for example in examples if "item" in example}
    found = {item for item in items if item.casefold() in named}
    copies = [example for example in examples if "item" not in example]
    # Many conversations may open alike, so a copy is known by both sides' words.
    said = {(_words(example["utterance"]), _words(example["reply"])) for example in copies}
    return found | {
        response.item
        for response in (responses if said else ())
        if (_words(items[response.item].utterance), _words(response.text or "")) in said
    }


def shown_with(
    examples: Sequence[Example], shots: int, utterance: str, reply: str
) -> list[Example]:
    """The first `shots` that are not of the rated dialogue, and do not have the rated reply."""
    return [
        example
        for example in examples
        if _words(example["utterance"]) != _words(utterance)
        and _words(example["reply"]) != _words(reply)
    ][:shots]


@lru_cache(maxsize=1024)
def _words(text: str) -> str:
    """A copy may differ in case, spacing and punctuation."""
    return re.sub(r"[\W_]+", "", text.casefold()) or text.strip()
