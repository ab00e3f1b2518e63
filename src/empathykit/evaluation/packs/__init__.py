"""The `pack` stage: the unfilled lists, as files for a platform other than the kit's own site."""

from dataclasses import dataclass
from pathlib import Path

from empathykit.errors import EmpathyKitError, listing
from empathykit.evaluation.materials import Exchanges, Materials
from empathykit.evaluation.packs import label_studio, mturk, qualtrics
from empathykit.evaluation.packs.content import Content
from empathykit.io import files
from empathykit.io.tables import csv_text
from empathykit.study.settings import QUESTIONNAIRE, Settings, require_name
from empathykit.study.store import Store
from empathykit.study.views.lists import require_standing, tasks_of, unfilled

_WRITERS = {"qualtrics": qualtrics.write, "mturk": mturk.write, "label-studio": label_studio.write}
_KEY, _CHECKLIST = "key.csv", "checklist.md"
_KEY_HEADER = ["code", "list", "position", "item", "source", "attention_check"]
_NAMES = ("survey*.txt", "input.csv", "template.html", "tasks.json", "config.xml", "instr*.html")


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
    folder = out or store.folder / "packs" / platform
    stored, contents = store.lists.read(), store.load()
    lists = require_standing(stored, contents, settings.rubric)
    if not (lists := unfilled(lists, contents.submissions.values())):
        raise EmpathyKitError(
            "Every list has been filled. For more, raise `overlap` and run `empathykit assign`."
        )
    earlier = _earlier_pack(folder)
    materials = Materials.load(settings, lists, contents)
    exchanges = Exchanges(materials, contents)
    content = Content(materials, exchanges, lists)

    written = _WRITERS[platform](content)
    # In Qualtrics, each of a rubric's questions has an id of its own.
    apart = list(settings.rubric.scales) if platform == "qualtrics" and content.has_rubric else []
    key = csv_text([*_KEY_HEADER, *(f"code_{name}" for name in apart)], _key_rows(content, apart))
    written = {_KEY: "\ufeff" + key} | written
    for name, text in written.items():  # the key first, since it marks the folder as a pack
        files.write_text(folder / name, text)
    for path in earlier:
        if path.name not in written:
            path.unlink()

    warnings = list(materials.warnings)
    if platform == "mturk":
        warnings.append(mturk.CLOSED)
    carried = content.teq if platform != "label-studio" else None
    if left := [scale.name for scale in materials.scales if scale is not carried]:
        warnings.append(f"this pack does not ask {listing(left)}, from {QUESTIONNAIRE}.")
    return Pack(folder, sorted(written), len(lists), warnings)


def _key_rows(content: Content, apart: list[str]) -> list[list[object]]:
    rows: list[list[object]] = []
    labels = content.materials.checked
    for each in content.lists:
        for position, task in enumerate(tasks_of(each), 1):
            item = content.exchanges.responses[task.response].item if task.response else ""
            asked = "" if task.response else labels[task.asks(labels) - 1]
            codes = map(task.code_for, apart)
            rows.append([task.code, each.id, position, item, each.source, asked, *codes])
    return rows


def _earlier_pack(folder: Path) -> list[Path]:
    """An earlier pack's surveys, which may outnumber this one's. Others' files are refused."""
    if folder.is_file():
        raise EmpathyKitError(f"{folder} is a file. Name a folder with --out.")
    found = [path for name in (_KEY, _CHECKLIST, *_NAMES) for path in folder.glob(name)]
    key = folder / _KEY
    if found and not (key.exists() and ",".join(_KEY_HEADER).encode() in key.read_bytes()[:100]):
        raise EmpathyKitError(f"{found[0]} is not from a pack. Name another folder with --out.")
    return [path for path in found if qualtrics.is_survey(path.name)]
