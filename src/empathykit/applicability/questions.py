"""What an LLM annotator is asked on one dimension, and how its reply becomes a label."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from msgspec.structs import replace
from pydantic import Field

from empathykit.applicability.cues import CUES, OTHER, names, read_cue, split_cues
from empathykit.applicability.framework import APPLICABLE, NOT_APPLICABLE, TITLES, label, read_label
from empathykit.applicability.records import Label
from empathykit.errors import EmpathyKitError, listing
from empathykit.llm.base import Prompt, Reply
from empathykit.llm.structured import Schema, label_schema, read_object
from empathykit.study.settings.layout import restore
from empathykit.study.settings.section import Section, Text
from empathykit.study.settings.templates import Template
from empathykit.study.settings.toml import read_settings

FOLDER = "prompts/applicability"
_LETTERS = "ABCDEFGH"
_YES_NO = ("Yes", "No")


class _Cue(Section):
    meaning: Text
    example: Text


class _Dimension(Section):
    question: Text
    guidance: Text
    contrasts: list[Annotated[list[Text], Field(min_length=2, max_length=2)]] = Field(default=[])
    cues: dict[str, _Cue]


class _Framework(Section):
    emotional_reactions: _Dimension
    interpretations: _Dimension


@dataclass(frozen=True)
class Question:
    dimension: str
    local: bool
    zero_shot: bool
    render: Callable[[Mapping[str, object]], Prompt]
    values: dict[str, object]

    @classmethod
    def load(cls, root: Path, dimension: str, local: bool, zero_shot: bool) -> "Question":
        if zero_shot:
            name = "local-zero-shot" if local else "zero-shot"
        else:
            name = "local" if local else "framework"
        restore(root, [f"{FOLDER}/cues.toml", f"{FOLDER}/{name}.toml"])
        values = _values(root / FOLDER / "cues.toml", dimension)
        template = Template.load(root / FOLDER, name, FOLDER)
        if not template.uses("query"):
            raise EmpathyKitError(
                f"{template.path} never shows the model the query. Add {{{{ query }}}} to it."
            )
        return cls(dimension, local, zero_shot, template.compile([*values, "query"]), values)

    def prompt(self, query: str) -> Prompt:
        return self.render(self.values | {"query": query})

    @property
    def choices(self) -> tuple[str, ...] | None:
        """What a local model chooses among. One at an endpoint writes JSON."""
        return (_YES_NO if self.zero_shot else tuple(_LETTERS)) if self.local else None

    @property
    def schema(self) -> Schema:
        schema = label_schema([APPLICABLE, NOT_APPLICABLE], reasons=False)
        if self.zero_shot:
            return schema
        cues = {"type": "array", "items": {"type": "string", "enum": names(self.dimension)}}
        fields = {"cues": cues} | schema["properties"]  # first, so that the label can follow
        return schema | {"properties": fields, "required": list(fields)}

    def fill(self, record: Label, reply: Reply) -> Label:
        if reply.failure:
            return record
        return self._chosen(record, reply) if self.local else self._written(record, reply)

    def _chosen(self, record: Label, reply: Reply) -> Label:
        shares = reply.probabilities or ()
        probability = sum(shares[: len(shares) // 2])  # the first half say Applicable
        applicable, cues = probability > 0.5, []
        if not self.zero_shot:
            by_cue = dict(zip(names(self.dimension), shares, strict=True))
            cues = [max(names(self.dimension, applicable), key=by_cue.__getitem__)]
        return replace(
            record, applicable=applicable, cues=tuple(cues), probability=round(probability, 6)
        )

    def _written(self, record: Label, reply: Reply) -> Label:
        is_cut = reply.finish_reason == "length"
        fields = read_object(reply.text) or ({} if is_cut else {"label": reply.text})
        said = fields.get("label")
        # A bare "Yes" or "1" might be answering the message, and not the question about it.
        is_label = isinstance(said, str) and "applicable" in said.casefold()
        applicable = read_label(str(said)) if is_label else None
        if applicable is None:
            why = "cut off at the token limit" if is_cut else "the reply gives no single label"
            return replace(record, failure=why)
        given = [] if self.zero_shot else fields.get("cues") or []
        spelt = given if isinstance(given, list) else split_cues(str(given), self.dimension)
        cues = {read_cue(str(cue), self.dimension) or OTHER for cue in spelt}
        return replace(record, applicable=applicable, cues=tuple(sorted(cues)))


def _values(path: Path, dimension: str) -> dict[str, Any]:
    wording: _Dimension = getattr(read_settings(path, _Framework), dimension)
    if wording.cues.keys() != set(names(dimension)):
        raise EmpathyKitError(
            f"{path}: the cues of {dimension} must be {listing(names(dimension))}. "
            "Reword them as you like, but keep their names."
        )
    cues = [
        {"name": cue.name, "letter": letter, "label": label(cue.applicable)}
        | wording.cues[cue.name].model_dump(include={"meaning", "example"})
        for cue, letter in zip(CUES[dimension], _LETTERS, strict=True)
    ]
    texts = wording.model_dump(include={"question", "guidance", "contrasts"})
    return texts | {"title": TITLES[dimension], "cues": cues}
