"""The `preregister` command: writes the draft, and freezes what it rests on."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path

import numpy as np
from pydantic import ValidationError

from empathykit.analysis.choices.reading import beyond_choices
from empathykit.analysis.plans import check_margin, resolved
from empathykit.analysis.scales.totals import totals_of
from empathykit.errors import EmpathyKitError, listing
from empathykit.evaluation.assignment.counterbalance import Counterbalance
from empathykit.evaluation.assignment.soundness import uncollected
from empathykit.io import files
from empathykit.planning.power.assumptions import Assumptions
from empathykit.planning.power.measure import total_bounds
from empathykit.planning.power.pairs import allocator_of
from empathykit.planning.power.question import Question
from empathykit.planning.preregistration import draft
from empathykit.planning.preregistration.draft import FrozenPower
from empathykit.planning.preregistration.snapshot import snapshot
from empathykit.planning.preregistration.versions import (
    FOLDER,
    FROZEN,
    POWER,
    Version,
    differences,
    read_versions,
    write_versions,
)
from empathykit.render import markdown
from empathykit.study.settings import DESIGN, PLAN, Settings
from empathykit.study.store import Store


@dataclass(frozen=True)
class Preregistration:
    """The result of `Study.preregister`. `draft` is None if the plan was frozen already."""

    draft: Path | None
    sha256: str
    notes: list[str]

    def __str__(self) -> str:
        lines = [f"The plan is frozen in {FROZEN}, with the SHA-256 checksum {self.sha256}."]
        if self.draft:
            lines += [
                f"Draft: {self.draft}",
                f"Next: fill in its gaps, and lodge it with {FROZEN} at a registry such as OSF, "
                "since only another party's date proves anything. `report` will list any change.",
            ]
        return "\n".join([*lines, *(f"Note: {note}" for note in self.notes)])


def preregister(settings: Settings, store: Store, reason: str | None) -> Preregistration:
    root = settings.root
    if reason is not None and not (reason := " ".join(reason.split())):
        raise EmpathyKitError('An amendment needs its reason: --amend "Added a sixth model".')
    with store.writing():
        earlier, contents = read_versions(root), store.load()
        if reason and not earlier:
            raise EmpathyKitError("There is no frozen plan to amend. Leave out --amend.")
        power = _read_power(root, earlier)
        parts = snapshot(settings, contents, as_run=False)
        parts["power"] = power.model_dump(mode="json", exclude_defaults=True)
        sources, judges = (draft.named(parts["design"], role) for role in ("source", "judge"))
        retired = settings.design.sources.retired
        resolved(settings.plan, [*sources, *retired], list(judges), root / PLAN)
        if settings.design.pairs and (beyond := beyond_choices(settings.plan)):
            raise EmpathyKitError(f"{root / PLAN}: {beyond} Remove that from the plan.")
        check_margin(settings.plan, _bounds(settings), root / PLAN)
        if earlier:
            if not (changes := list(differences(earlier[-1].parts, parts))):
                return Preregistration(None, earlier[-1].sha256, ["Nothing has changed since."])
            if not reason:
                names = (c.name if c.part != "power" else "the power result" for c in changes)
                raise EmpathyKitError(
                    f"The plan was frozen on {earlier[-1].created[:10]}, and these have changed "
                    f"since: {listing(dict.fromkeys(names))}. Change them back, or record an "
                    'amendment with --amend "the reason".'
                )
        arms = [power.source] if power.baseline_raters else list(sources)
        version = Version.of(parts, dict.fromkeys(arms, power.raters), contents, earlier, reason)
        notes = [
            *_mismatches(settings, store, power, list(sources)),
            *uncollected(settings, contents),
        ]
        blocks = list(draft.blocks(settings, [*earlier, version], power, notes))
        text = markdown.document(f"Preregistration: {settings.design.title}", blocks)
        # A draft is the user's to edit, so none is ever written over.
        names = ("draft.md" if n == 1 else f"draft-{n}.md" for n in count(len(earlier) + 1))
        path = next(root / FOLDER / name for name in names if not (root / FOLDER / name).exists())
        files.write_text(path, text)
        try:
            write_versions(root, [*earlier, version])
        except OSError:
            path.unlink()
            raise
    if people := version.ratings["people"]:
        given = f"{people:,} {settings.design.noun}s"
        notes.append(f"The study has {given} by people already, and the draft says so.")
    return Preregistration(path, version.sha256, notes)


def _bounds(settings: Settings) -> dict[str, tuple[float, float]]:
    """The ends of each dimension's and each total's scale."""
    rubric = settings.rubric
    bounds = {each.name: each.bounds for each in rubric.dimensions}
    return bounds | {total.name: total_bounds(rubric, total) for total in totals_of(settings)}


def _read_power(root: Path, earlier: list[Version]) -> FrozenPower:
    path = root / POWER / "results.json"
    fix = "Run `empathykit power --effect LOG_ODDS` for the effect that the study should detect."
    if not path.exists():
        if earlier:
            return FrozenPower.model_validate(earlier[-1].parts["power"])
        raise EmpathyKitError(
            f"A preregistration needs a power result, and {path} is missing. {fix}"
        )
    try:
        power = FrozenPower.model_validate_json(files.read_text(path))
    except ValidationError as error:
        problem = error.errors()[0]
        place = "".join(f"{part}: " for part in problem["loc"])
        raise EmpathyKitError(f"{path} is damaged ({place}{problem['msg']}). {fix}") from None
    if not power.effect:
        raise EmpathyKitError(f"The last power result is for no effect, so it sizes nothing. {fix}")
    return power


def _mismatches(
    settings: Settings, store: Store, power: FrozenPower, sources: list[str]
) -> Iterator[str]:
    """Where the power result is for another study than the settings describe."""
    fix = "Bring the two into line before any rating, and amend."
    plan = settings.plan
    correction = plan.emotion_correction if power.test == "emotion" else plan.correction
    tested = set(power.sources), power.baseline.casefold(), power.correction
    baseline = plan.baseline if len(sources) > 1 else power.baseline
    if tested != (set(sources), baseline.casefold(), correction):
        yield f"The power result is for other sources or another analysis plan. {fix}"
    elif not _is_same_design(settings, power):
        yield f"The power result is for another design or scale than {DESIGN} now has. {fix}"
    elif not power.baseline_raters:
        size = allocator_of(settings, store, Question(power.test), Assumptions(0, 0)).planned
        if (size.raters, size.per_rater) != (power.raters, power.per_rater):
            yield (
                f"The draft plans {power.raters:,} raters for a source, with "
                f"{power.per_rater} responses each, as the power result does. But by {DESIGN}, "
                f"`assign` deals {size.raters:,} lists of {size.per_rater}. {fix}"
            )


def _is_same_design(settings: Settings, power: FrozenPower) -> bool:
    """Apart from the sources."""
    then = replace(power.design, sources=()) if power.design else Counterbalance(())
    was_continuous = any(row.name == "rating_sd" for row in power.assumptions)
    can_be = {d.slider is not None for d in settings.rubric.dimensions}
    if settings.rubric.totals:
        can_be.add(True)
    figures = {row.name: row.value for row in power.assumptions}
    if pairs := settings.design.pairs:
        return "rater_sd" not in figures and np.size(figures["thresholds"]) == len(pairs.scale) - 1
    is_same = then == Counterbalance.of(settings.design, ()) and was_continuous in can_be
    return is_same and "rater_sd" in figures
