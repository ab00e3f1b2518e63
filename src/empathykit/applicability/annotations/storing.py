"""What comes before a model's labels in the store: its name and its version."""

from collections.abc import Sequence

from empathykit.applicability.annotations.labelling import Labelling
from empathykit.applicability.annotations.votes import PEOPLE
from empathykit.applicability.records import Annotator, AnnotatorKind, LabelStore
from empathykit.errors import EmpathyKitError
from empathykit.progress import say
from empathykit.study.store import Store


def require_free_name(labelling: Labelling, name: str, kind: AnnotatorKind) -> None:
    if name.casefold() == PEOPLE:
        raise EmpathyKitError(f"'{PEOPLE}' is kept for people's labels. Use another name.")
    for other in labelling.versions.values():
        if other.name.casefold() == name.casefold() and (other.name, other.kind) != (name, kind):
            raise EmpathyKitError(
                f"The study has labels from another annotator called '{other.name}'. "
                "Use another name, or spell it so if it is the same one."
            )


def enrol(store: Store, labelling: Labelling, versions: Sequence[Annotator]) -> None:
    """Make these the latest versions of their annotator. Hold the write lock."""
    latest = {(v.name, v.dimension): v.id for v in labelling.log}
    new = [v for v in versions if latest.get((v.name, v.dimension)) != v.id]
    if any((v.name, v.dimension) in labelling.versions for v in new):
        say(
            f"{new[0].name}: its model, settings or prompt changed. The earlier version's labels "
            "stay stored, and count again if you change them back and rerun."
        )
    if new:
        LabelStore(store).annotators.append(new)
