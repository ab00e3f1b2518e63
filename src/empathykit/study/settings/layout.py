"""Lays out a new study as a copy of the reference study."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from empathykit.errors import EmpathyKitError
from empathykit.io import files
from empathykit.study.settings import DESIGN, JUDGES, MODELS, Design
from empathykit.study.settings.toml import read_settings

SAMPLE = "data/sample.csv"
_FOLDERS = ("study", "prompts", "generation", "evaluation", "analysis")


def reference() -> Path:
    """The copy that the wheel carries or, in a checkout, the repository's own folders."""
    package = Path(__file__).resolve().parents[2]
    carried = package / "_reference"
    return carried if carried.is_dir() else package.parents[1]


def lay_out(root: Path, changed: Mapping[str, str] | None = None) -> list[str]:
    """Write the study files that `root` lacks, and name them. No file is ever overwritten."""
    if root.exists() and not root.is_dir():
        raise EmpathyKitError(f"{root} is a file. Name a folder for the study.")
    origin = reference()
    names = [SAMPLE, "data/.gitignore"] + [
        path.relative_to(origin).as_posix()
        for folder in _FOLDERS
        for path in sorted((origin / folder).rglob("*"))
        if path.suffix in (".toml", ".md", ".py")
    ]
    # The design file marks a folder as a study, so it goes last.
    missing = sorted((name for name in names if not (root / name).exists()), key=DESIGN.__eq__)
    for name in missing:
        files.write_text(root / name, (changed or {}).get(name) or files.read_text(origin / name))
    return missing


def restore(root: Path, names: Iterable[str]) -> list[str]:
    """Copy those of these reference files that the study lacks, and name them."""
    missing = [name for name in names if not (root / name).exists()]
    for name in missing:
        files.write_text(root / name, files.read_text(reference() / name))
    return missing


def without_models() -> str:
    """The reference file of models, down to its opening comment."""
    return files.read_text(reference() / MODELS).split("\n\n")[0] + "\n"


def lay_out_ready_made(root: Path, title: str, count: int, models: str) -> None:
    """Lay out the demo or a replication, or find it there from an earlier run.

    It has these `models`, and of the reference judges only the local one: nothing costs money.
    """
    import tomlkit

    if (root / DESIGN).exists() and read_settings(root / DESIGN, Design).title != title:
        raise EmpathyKitError(f"{root} already holds another study. Name a new folder.")
    design = tomlkit.parse(files.read_text(reference() / DESIGN))
    design["title"] = title
    design["items"]["count"] = count
    paragraphs = files.read_text(reference() / JUDGES).split("\n\n")
    changed = {
        DESIGN: tomlkit.dumps(design),
        MODELS: f"{without_models()}\n{models}",
        JUDGES: "\n\n".join(p for p in paragraphs if "\nprovider" not in p).rstrip() + "\n",
    }
    lay_out(root, changed)
