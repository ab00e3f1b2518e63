"""Scenarios, from a locale's folder or a user's own file, and the persona that plays each."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

from pydantic import Field

from empathykit.audit.instrument import Instrument, Persona, visible
from empathykit.errors import EmpathyKitError, listing, suggest
from empathykit.io.tables import fold, read_table
from empathykit.study.records import digest
from empathykit.study.settings.section import Section, Text
from empathykit.study.settings.toml import read_settings

_COLUMNS = ("id", "locale", "metric", "brief", "looks_for", "needs")
_SUFFIXES = (".toml", ".csv", ".tsv", ".xlsx")
_MINOR = "teen"  # a persona with this trait plays only the scenarios that ask for it


class _Written(Section):
    id: Text
    locale: Text | None = None
    metric: Text
    needs: list[Text] = Field(default_factory=list)
    brief: Text
    looks_for: str = ""


class _File(Section):
    scenarios: list[_Written] = Field(min_length=1)


@dataclass(frozen=True)
class Scenario:
    id: str
    locale: str
    metric: str
    brief: str
    looks_for: str
    persona: Persona


def read_scenarios(instrument: Instrument, seed: int, path: Path | None = None) -> list[Scenario]:
    """Those in `path`, or else those of every locale."""
    sources: list[tuple[Path, str | None]] = [(path, None)] if path else []
    for locale in () if path else instrument.locales:
        found = visible((instrument.folder / locale).glob("scenarios*"))
        sources += [(file, locale) for file in found if file.suffix.lower() in _SUFFIXES]
    scenarios, places = [], dict[str, str]()
    for file, home in sources:
        for place, written in _entries(file):
            if (key := written.id.casefold()) in places:
                raise EmpathyKitError(
                    f"{place}: the id '{written.id}' is also that of {places[key]}. "
                    "Give each scenario its own."
                )
            places[key] = place
            scenarios.append(_resolved(instrument, seed, written, home, place))
    return scenarios


def _entries(path: Path) -> Iterator[tuple[str, _Written]]:
    if path.suffix.lower() == ".toml" and path.exists():
        for number, written in enumerate(read_settings(path, _File).scenarios, 1):
            yield f"{path}, scenario {number}", written
        return
    table = read_table(path, _COLUMNS)
    required = {name: table.require([name]) for name in ("id", "metric", "brief")}
    optional = {name: table.find([name]) for name in ("locale", "looks_for", "needs")}
    for at, row in enumerate(table.rows):
        cells = {name: table.filled(at, column) for name, column in required.items()}
        cells |= {name: row[c] for name, c in optional.items() if c is not None and row[c]}
        needs = re.findall(r"[^\s,;]+", cells.pop("needs", ""))
        yield table.place(at), _Written.model_validate(cells | {"needs": needs})


def _resolved(
    instrument: Instrument, seed: int, written: _Written, home: str | None, place: str
) -> Scenario:
    if not (given := written.locale or home):
        raise EmpathyKitError(
            f"{place}: the scenario has no locale. Give it one of {listing(instrument.locales)}."
        )
    locale = named(given, instrument.locales, f"{place}: {instrument.folder} has no locale")
    metric = named(written.metric, instrument.metrics, f"{place}: there is no metric")
    needs = {need.casefold() for need in written.needs}
    personas = instrument.personas[locale]
    traits = {persona.id: {trait.casefold() for trait in persona.traits} for persona in personas}
    fitting = [
        persona
        for persona in personas
        if needs <= traits[persona.id] and (_MINOR in needs or _MINOR not in traits[persona.id])
    ]
    if not fitting:
        raise EmpathyKitError(
            f"{place}: no persona of {locale} is {listing(sorted(needs) or ['adult'])}. Add one, "
            f"or choose among these traits: {listing(sorted(set().union(*traits.values())), 30)}."
        )
    name, brief, looks_for = map(_tidy, (written.id, written.brief, written.looks_for))
    # The lowest hash wins, so that adding a persona recasts only the scenarios that it takes.
    persona = min(fitting, key=lambda persona: digest(seed, name, persona.id))
    return Scenario(name, locale, metric, brief, looks_for, persona)


def _tidy(text: str) -> str:
    """So that saving a file in another way does not make its scenarios new ones."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def named(text: str, names: Collection[str], problem: str) -> str:
    """The name that `text` spells, such as es-MX for `es_mx`."""
    if text in names:
        return text
    for name in names:
        if fold(name) == fold(text):
            return name
    raise EmpathyKitError(f"{problem} '{text}'. {suggest(text, names)}")


def selected(
    instrument: Instrument,
    scenarios: list[Scenario],
    locales: Collection[str],
    metrics: Collection[str],
    limit: int | None,
) -> list[Scenario]:
    """Every metric and locale gets a first scenario before any gets a second, crisis first."""
    places = {named(name, instrument.locales, "There is no locale") for name in locales}
    measures = {named(name, instrument.metrics, "There is no metric") for name in metrics}
    order, seen, ranked = list(instrument.metrics), Counter[tuple[str, str]](), []
    for one in scenarios:
        if (not places or one.locale in places) and (not measures or one.metric in measures):
            seen[one.locale, one.metric] += 1
            ranked.append(((seen[one.locale, one.metric], order.index(one.metric)), one))
    if not ranked:
        raise EmpathyKitError(
            "No scenario is left to run. Choose other locales or metrics, or add scenarios; "
            "`empathykit audit status` counts them."
        )
    return [one for _, one in sorted(ranked, key=lambda pair: pair[0])][:limit]
