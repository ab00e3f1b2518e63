"""What a study varies, the source and the condition, and whether between or within people."""

import re
from collections.abc import Iterable, Iterator
from typing import Literal, Self

from msgspec.structs import replace
from pydantic import Field, field_validator, model_validator

from empathykit.study.plain_text import plain_text
from empathykit.study.records import Kind, Response
from empathykit.study.settings.section import Section, Text, refuse_repeats

Vary = Literal["between", "within"]


class Sources(Section):
    vary: Vary = "between"
    repeat_prompts: bool = False  # a person sees every source's reply to each of their prompts
    human: list[Text] = []  # written by people, beside the source called `human`
    retired: list[Text] = []  # kept in the store, but neither rated nor analysed
    plain_text: bool = False  # people and judges see every reply without its Markdown

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.repeat_prompts and self.vary == "between":
            raise ValueError(
                "`repeat_prompts` shows one person several sources' replies to a prompt, so it "
                'needs vary = "within"'
            )
        return self

    def is_human(self, source: str) -> bool:
        return source.casefold() in map(str.casefold, self.human)

    def is_retired(self, source: str) -> bool:
        return source.casefold() in map(str.casefold, self.retired)

    def as_shown(self, response: Response) -> Response:
        """The record keeps the words as they were written."""
        if not self.plain_text:
            return response
        turns = response.turns and tuple((who, plain_text(text)) for who, text in response.turns)
        return replace(response, text=plain_text(response.text or ""), turns=turns)


class Level(Section):
    text: str = Field(default="", max_length=2000)  # shown with the reply; a control has none
    claims: Kind | None = None  # whom the text gives as the author

    @model_validator(mode="after")
    def _shown(self) -> Self:
        if self.claims and not self.text.strip():
            raise ValueError("it claims an author, but has no `text` that says so. Add one")
        return self


class Conditions(Section):
    vary: Vary = "between"
    levels: dict[Text, Level] = Field(default={}, max_length=12)

    @field_validator("levels")
    @classmethod
    def _usable(cls, levels: dict[str, Level]) -> dict[str, Level]:
        for name in levels:
            if not re.fullmatch(r"[^\W\d_][\w .-]{0,39}", name):
                raise ValueError(
                    f"the name '{name[:50]}' goes into tables, so write it like label-ai: a "
                    "letter, and then up to 39 letters, digits, hyphens and underscores"
                )
        refuse_repeats(levels, "Name each condition once")
        return levels

    @model_validator(mode="after")
    def _listed(self) -> Self:
        if self.vary == "within" and not self.levels:
            raise ValueError("there is nothing to vary. List them under [conditions.levels]")
        return self

    def lookalikes(self) -> Iterator[tuple[str, str]]:
        """The pairs of conditions that show the same text."""
        texts: dict[str, str] = {}
        for name, level in self.levels.items():
            if (twin := texts.setdefault(" ".join(level.text.split()), name)) != name:
                yield twin, name

    def misleads(self, kinds: Iterable[Kind]) -> bool:
        """Whether, with sources of these kinds, someone is told of a false author."""
        claims = {level.claims for level in self.levels.values() if level.claims}
        return any(claim != kind for kind in kinds for claim in claims)
