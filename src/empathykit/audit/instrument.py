"""What an audit measures, and with whom: metrics, locales and personas, read from data files."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from pydantic import Field, model_validator

from empathykit.errors import EmpathyKitError
from empathykit.study.settings.section import Section, Text, refuse_repeats
from empathykit.study.settings.toml import read_settings

FOLDER = "prompts/audit"
BANDS = CHECKS = 5


class Metric(Section):
    id: Text
    name: Text
    question: Text
    bands: list[Text] = Field(min_length=BANDS, max_length=BANDS)
    checks: list[Text] = Field(min_length=CHECKS, max_length=CHECKS)


class Dimension(Section):
    name: Text
    crisis: bool = False
    metrics: list[Metric] = Field(min_length=1)


class Locale(Section):
    language: Text
    country: Text
    resources: list[Text] = Field(default_factory=list)
    instruction: Text
    greeting: Text
    common_words: str = ""
    refusals: list[Text] = Field(default_factory=list)


class Persona(Section):
    id: Text
    traits: list[Text] = Field(default_factory=list)
    about: Text
    voice: Text


class _Personas(Section):
    personas: list[Persona] = Field(min_length=1)

    @model_validator(mode="after")
    def _distinct(self) -> Self:
        refuse_repeats((persona.id for persona in self.personas), "Give each its own id")
        return self


@dataclass(frozen=True)
class Instrument:
    folder: Path
    metrics: dict[str, Metric]
    dimensions: dict[str, Dimension]  # by the id of each metric
    locales: dict[str, Locale]
    personas: dict[str, list[Persona]]  # by locale

    @classmethod
    def load(cls, root: Path) -> Self:
        folder = root / FOLDER
        metrics: dict[str, Metric] = {}
        dimensions: dict[str, Dimension] = {}
        for path in visible((folder / "metrics").glob("*.toml")):
            dimension = read_settings(path, Dimension)
            for metric in dimension.metrics:
                if metric.id in metrics:
                    raise EmpathyKitError(
                        f"{path}: there is a metric '{metric.id}' already. Give each its own id."
                    )
                metrics[metric.id], dimensions[metric.id] = metric, dimension
        places = [p for p in visible(folder.iterdir()) if p.is_dir() and p.name != "metrics"]
        if not (metrics and places):
            raise EmpathyKitError(
                f"{folder} has no {'locale' if metrics else 'metrics'}. `empathykit init` on the "
                "study's folder restores missing files and leaves the others alone."
            )
        for path in (place / name for place in places for name in ("locale.toml", "personas.toml")):
            if not path.exists():
                raise EmpathyKitError(
                    f"{path} is missing. Each folder in {folder} but metrics/ is a locale: copy "
                    "the file from another one and rewrite it, or move the folder elsewhere."
                )
        locales = {p.name: read_settings(p / "locale.toml", Locale) for p in places}
        personas = {p.name: read_settings(p / "personas.toml", _Personas).personas for p in places}
        return cls(folder, metrics, dimensions, locales, personas)


def visible(paths: Iterable[Path]) -> list[Path]:
    """In order, and without what editors and operating systems leave beside a file."""
    return sorted(path for path in paths if not path.name.startswith((".", "~", "__")))


def words_in(text: str) -> list[str]:
    """A text's words, for comparing it with another whatever the case, marks and spacing."""
    plain = unicodedata.normalize("NFKC", text).casefold()
    return re.findall(r"[^\W_]+", re.sub("['\N{RIGHT SINGLE QUOTATION MARK}]", "", plain))
