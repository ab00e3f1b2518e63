"""The frozen versions of a study's plan, and how the study has departed from them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from empathykit._version import __version__
from empathykit.errors import EmpathyKitError
from empathykit.io import files
from empathykit.io.results import OPTIONAL
from empathykit.planning.preregistration.snapshot import Values, checksum, snapshot
from empathykit.study.records import HUMAN, now
from empathykit.study.settings import Settings
from empathykit.study.store.contents import Contents
from empathykit.study.views.exclusions import People

POWER = "power"
FOLDER = "preregistration"
FROZEN = f"{FOLDER}/frozen.json"


class Version(BaseModel):
    """`sha256` covers everything else here, and through `follows` every earlier version."""

    model_config = ConfigDict(strict=True, frozen=True, defer_build=True)

    created: str
    empathykit: str
    reason: str | None  # for an amendment
    follows: str | None
    ratings: dict[Literal["people", "judges"], int] = Field(min_length=2)  # there were by then
    parts: dict[str, Values]  # design, exclusions, analysis and power
    raters: dict[str, int]  # planned, by source
    hashes: dict[str, str]
    sha256: str = ""

    @classmethod
    def of(
        cls,
        parts: dict[str, Values],
        raters: dict[str, int],
        contents: Contents,
        earlier: "list[Version]",
        reason: str | None,
    ) -> Self:
        made = [rating for rating in contents.every_rating if not rating.failure]
        unsealed = cls(
            created=now(),
            empathykit=__version__,
            reason=reason,
            follows=earlier[-1].sha256 if earlier else None,
            ratings={
                "people": sum(rating.evaluator == HUMAN for rating in made),
                "judges": sum(rating.rater_kind == "llm" for rating in made),
            },
            parts=parts,
            raters=raters,
            hashes={name: checksum(part) for name, part in parts.items()},
        )
        return unsealed.model_copy(update={"sha256": unsealed.seal()})

    def seal(self) -> str:
        return checksum(self.model_dump(exclude={"sha256"}, exclude_defaults=True))


class _File(BaseModel):
    model_config = ConfigDict(defer_build=True)

    format: Literal[1] = 1
    versions: list[Version] = Field(min_length=1)


@dataclass(frozen=True)
class Change:
    part: str
    name: str
    planned: object
    actual: object
    reason: str | None = None  # that of a later version which has the actual value


@dataclass(frozen=True)
class Frozen:
    """What a report says of a `Version`."""

    created: str
    reason: str | None
    ratings: dict[Literal["people", "judges"], int]
    hashes: dict[str, str]
    sha256: str


@dataclass(frozen=True)
class Adherence:
    followed: bool | None  # None if the record has a problem
    problem: str | None
    changes: list[Change]
    version: int | None = field(metadata=OPTIONAL)  # the one compared with, counted from 1
    versions: list[Frozen]


def read_versions(root: Path) -> list[Version]:
    if not (path := root / FROZEN).exists():
        return []
    fix = "Restore it from version control or from the registry. To change the plan, amend it."
    try:
        versions = _File.model_validate_json(files.read_text(path)).versions
    except ValidationError as error:
        problem = error.errors()[0]
        place = "".join(f"{part}: " for part in problem["loc"])
        raise EmpathyKitError(f"{FROZEN} is damaged ({place}{problem['msg']}). {fix}") from None
    for at, version in enumerate(versions):
        before = versions[at - 1].sha256 if at else None
        if (version.sha256, version.follows) != (version.seal(), before):
            raise EmpathyKitError(
                f"{FROZEN} was edited: version {at + 1} does not match its checksum. {fix}"
            )
    return versions


def write_versions(root: Path, versions: list[Version]) -> None:
    files.write_text(root / FROZEN, _File(versions=versions).model_dump_json(indent=1) + "\n")


def differences(then: Mapping[str, Values], today: Mapping[str, Values]) -> Iterator[Change]:
    """In the parts that `today` has."""
    for part, values in today.items():
        frozen = then.get(part, {})
        for name in dict.fromkeys([*frozen, *values]):
            planned = frozen.get(name)
            if planned != values.get(name):
                yield Change(part, name, planned, values.get(name))


def adherence(settings: Settings, contents: Contents) -> Adherence | None:
    """Whether the study follows its plan, if it has one.

    The plan is the last version that was frozen before any further rating came in. A later one
    gives a change its reason, but it is a change all the same.
    """
    try:
        versions = read_versions(settings.root)
    except EmpathyKitError as error:
        return Adherence(None, str(error), changes=[], version=None, versions=[])
    if not versions:
        return None
    at = 0
    while at + 1 < len(versions) and versions[at + 1].ratings == versions[0].ratings:
        at += 1

    counted = People(settings, contents).counted.values()
    met = [{source for rating in given for source in rating.sources} for given in counted]
    if settings.design.pairs:  # the plan counts everyone, and a list may be too short for all pairs
        met = [set(versions[at].raters) for sources in met if sources]
    sample = {
        f"raters of {source}": sum(source in sources for sources in met)
        for source in versions[at].raters
    }
    today = snapshot(settings, contents, as_run=True) | {"sample": sample}
    changes = []
    for change in differences(_promised(versions[at]), today):
        agreeing = (
            later.reason
            for later in versions[at + 1 :]
            if _promised(later).get(change.part, {}).get(change.name) == change.actual
        )
        changes.append(replace(change, reason=next(agreeing, None)))
    # A judge that was planned but never ran has the same settings, and is a change too.
    ran = {rating.evaluator for rating in contents.ratings}
    changes += [
        Change("sample", f"ratings by {judge.name}", planned="every response", actual="none")
        for judge in settings.judges
        if judge.name not in ran and f"judge.{judge.name}" in versions[at].parts["design"]
    ]
    frozen = [Frozen(v.created, v.reason, v.ratings, v.hashes, v.sha256) for v in versions]
    return Adherence(not changes, None, changes, version=at + 1, versions=frozen)


def _promised(version: Version) -> dict[str, Values]:
    sample = {f"raters of {source}": count for source, count in version.raters.items()}
    return version.parts | {"sample": sample}
