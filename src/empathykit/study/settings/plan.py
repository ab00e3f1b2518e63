"""The analysis plan."""

from typing import Literal

from pydantic import field_validator

from empathykit.study.settings.section import Section, Text, refuse_repeats

Correction = Literal["holm", "bh", "none"]
Method = Literal["laplace", "ep"]

# Those that are in every power run's id and every preregistration: see `stable_dump`.
PLAN_FIELDS = (
    "baseline",
    "contrasts",
    "correction",
    "emotion_correction",
    "own_models",
    "families",
)


class Plan(Section):
    baseline: Text = "human"
    contrasts: list[list[Text]] | None = None  # by default, every pair of sources
    correction: Correction = "holm"
    emotion_correction: Correction = "bh"
    own_models: dict[Text, list[Text]] = {}
    families: dict[Text, list[Text]] = {}
    method: Method = "laplace"

    @field_validator("contrasts")
    @classmethod
    def _pairs(cls, pairs: list[list[str]] | None) -> list[list[str]] | None:
        for pair in pairs or []:
            if len(pair) != 2 or pair[0].casefold() == pair[1].casefold():
                raise ValueError('Write each contrast as two different sources: [["a", "b"]].')
        refuse_repeats((" and ".join(sorted(pair)) for pair in pairs or []), "Keep one.")
        return pairs

    @field_validator("families")
    @classmethod
    def _apart(cls, families: dict[str, list[str]]) -> dict[str, list[str]]:
        members = (name for names in families.values() for name in names)
        refuse_repeats(members, "A model belongs to one family.")
        return families
