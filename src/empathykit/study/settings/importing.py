"""How `import` reads a file: what evaluation/import.toml and the command's options can say."""

from typing import Annotated

from pydantic import BeforeValidator, Field

from empathykit.study.records import Kind
from empathykit.study.settings.section import Section, Text


def _as_list(value: object) -> object:
    """One value may stand for a list of one, and a number or a boolean for its spelling."""
    values = value if isinstance(value, list) else [value]
    return [str(each).lower() if isinstance(each, int | float) else each for each in values]


Texts = Annotated[list[Text], BeforeValidator(_as_list)]


class Columns(Section):
    rater: Texts = Field(default_factory=list)
    item: Texts = Field(default_factory=list)
    source: Texts = Field(default_factory=list)
    rating: Texts = Field(default_factory=list)
    first: Texts = Field(default_factory=list)
    second: Texts = Field(default_factory=list)
    choice: Texts = Field(default_factory=list)
    dimension: Texts = Field(default_factory=list)
    condition: Texts = Field(default_factory=list)
    guess: Texts = Field(default_factory=list)
    seconds: Texts = Field(default_factory=list)
    teq: Texts = Field(default_factory=list)

    def of(self, role: str) -> list[str]:
        names: list[str] = getattr(self, role)
        return names


class Import(Section):
    missing: Texts = Field(default_factory=list)
    skip: Texts = Field(default_factory=list)
    keep_unfinished: bool = False
    columns: Columns = Field(default_factory=Columns)
    dimensions: dict[str, Texts] = Field(default_factory=dict)  # name -> its rating columns
    where: dict[str, Texts] = Field(default_factory=dict)
    codes: dict[str, Text] = Field(default_factory=dict)
    sources: dict[str, Text] = Field(default_factory=dict)
    conditions: dict[str, Text] = Field(default_factory=dict)
    guesses: dict[str, Kind] = Field(default_factory=dict)
    attention: dict[str, Texts] = Field(default_factory=dict)
    teq_codes: dict[str, Text] = Field(default_factory=dict)

    def named(self, role: str) -> list[str]:
        """The columns that are declared for a role, or for a dimension's ratings."""
        return self.dimensions[role] if role in self.dimensions else self.columns.of(role)
