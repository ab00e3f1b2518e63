"""The `pack` stage: the unfilled lists, as files for a platform other than the kit's own site."""

from dataclasses import dataclass
from pathlib import Path

from empathykit.errors import EmpathyKitError, listing
from empathykit.evaluation.materials import Exchanges, Materials
from empathykit.evaluation.packs import label_studio, mturk, qualtrics
from empathykit.evaluation.packs.content import Content
from empathykit.io import folders
from empathykit.io.tables import csv_text
from empathykit.study.settings import DESIGN, QUESTIONNAIRE, Settings, require_name
from empathykit.study.store import Store
from empathykit.study.views.lists import require_standing, tasks_of, unfilled, work_done

_WRITERS = {"qualtrics": qualtrics.write, "mturk": mturk.write, "label-studio": label_studio.write}
_KEY, _CHECKLIST = "key.csv", "checklist.md"
_KEY_HEADER = ["code", "list", "position", "item", "source", "attention_check"]
_NAMES = (
    *("survey*.txt", "input.csv", "template.html", "tasks.json", "config.xml", "instr*.html"),
    label_studio.DEBRIEFING,
)


@dataclass(frozen=True)
class Pack:
    """The files that were written for another platform."""

    folder: Path
    files: list[str]
    lists: int
    warnings: list[str]

    def __str__(self) -> str:
        lines = [
            f"Wrote {self.lists:,} lists to {self.folder}: {listing(self.files, 8)}.",
            f"Follow {_CHECKLIST}. {_KEY} names the sources, so keep it from participants.",
        ]
        return "\n".join(lines + [f"Warning: {warning}" for warning in self.warnings])


def write_pack(settings: Settings, store: Store, platform: str, out: Path | None) -> Pack:
    platform = require_name(platform, _WRITERS, f"There is no pack for '{platform}'.")
    if settings.design.pairs:
        raise EmpathyKitError(
            f"A pack shows one reply at a time, and {DESIGN} has [pairs]. Use `empathykit serve`. "
            "For a survey of your own, `empathykit export unrated` lists the pairs, and "
            "`empathykit import` reads the choices."
        )
    folder = out or store.folder / "packs" / platform
    stored, contents = store.lists.read(), store.load()
    lists = require_standing(stored, contents, settings.rubric)
    if not (lists := unfilled(lists, work_done(contents))):
        raise EmpathyKitError(
            "Every list has been filled. For more, raise `overlap` and run `empathykit assign`."
        )
    earlier = _earlier_pack(folder)
    materials = Materials.load(settings, lists, contents)
    materials.require_conditions(lists)
    exchanges = Exchanges(materials, contents)
    content = Content(materials, exchanges, lists)

    _require_carried(platform, content)
    written = _WRITERS[platform](content)
    # In Qualtrics, each of a rubric's questions has an id of its own.
    apart = list(settings.rubric.scales) if platform == "qualtrics" and content.has_rubric else []
    key = _key(content, apart)
    written = {_KEY: "\ufeff" + key} | written  # the key first, since it marks the folder as a pack
    folders.publish(folder, written, earlier)

    warnings = list(materials.warnings)
    if platform == "mturk":
        warnings.append(mturk.CLOSED)
    if platform == "qualtrics" and materials.has_slider:
        warnings.append(qualtrics.NO_SLIDER)
    if platform == "label-studio" and exchanges.misleads:
        warnings.append(label_studio.NO_DEBRIEFING)
    carried = content.teq if platform != "label-studio" else None
    if left := [scale.name for scale in materials.scales if scale is not carried]:
        warnings.append(f"this pack does not ask {listing(left)}, from {QUESTIONNAIRE}.")
    return Pack(folder, sorted(written), len(lists), warnings)


def _require_carried(platform: str, content: Content) -> None:
    materials = content.materials
    instead = "Use `empathykit serve` or `empathykit pack qualtrics`"
    needs = {
        "conditions": bool(materials.conditions.levels),
        "a slider": materials.has_slider,
        "guesses": materials.asks_guess,
    }
    if platform == "mturk" and (lacking := [name for name in needs if needs[name]]):
        raise EmpathyKitError(
            f"MTurk has closed, and its pack cannot carry {listing(lacking)}. {instead}."
        )
    if platform == "label-studio" and materials.asks_guess:
        raise EmpathyKitError(
            "Label Studio shows all of a task's questions at once, so a guess at the author would "
            f"colour the rating. {instead}, or remove `guess` from {DESIGN}."
        )
    for slider in filter(None, (dimension.slider for dimension in materials.rubric.dimensions)):
        # It tests a value with a floating-point remainder, which fails for 0.3 in steps of 0.1.
        if platform == "label-studio" and (slider.step % 0.125 or slider.low % 0.125):
            raise EmpathyKitError(
                f"Label Studio rejects most answers on {slider} in steps of {slider.step:g}. "
                f"{instead}, or choose steps of 1, 0.5 or 0.25, as in slider = [0, 100]."
            )


def _key(content: Content, apart: list[str]) -> str:
    materials, rows = content.materials, []
    header = [*_KEY_HEADER, *(f"code_{name}" for name in apart)]
    if materials.conditions.levels:
        header.append("condition")
    if materials.asks_guess:
        header.append("guess_code")
    labels = materials.checked
    for each in content.lists:
        for position, task in enumerate(tasks_of(each), 1):
            response = content.exchanges.responses.get(task.response or "")
            cells = {
                "code": task.code,
                "list": each.id,
                "position": position,
                "item": response.item if response else "",
                "source": response.source if response else each.source,
                "attention_check": "" if response else labels[task.asks(labels) - 1],
                "condition": task.condition,
                "guess_code": task.guess_code if response else "",
                **{f"code_{name}": task.code_for(name) for name in apart},
            }
            rows.append([cells[name] for name in header])
    return csv_text(header, rows)


def _earlier_pack(folder: Path) -> list[str]:
    """An earlier pack's surveys, which may outnumber this one's. Others' files are refused."""
    if folder.is_file():
        raise EmpathyKitError(f"{folder} is a file. Name a folder with --out.")
    found = [path for name in (_KEY, _CHECKLIST, *_NAMES) for path in folder.glob(name)]
    key = folder / _KEY
    if found and not (key.exists() and ",".join(_KEY_HEADER).encode() in key.read_bytes()[:100]):
        raise EmpathyKitError(f"{found[0]} is not from a pack. Name another folder with --out.")
    names = [path.name for path in found]
    others = (_KEY, _CHECKLIST, label_studio.DEBRIEFING)
    return [name for name in names if name in others or qualtrics.is_survey(name)]
