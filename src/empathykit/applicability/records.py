"""The records that say whether a query calls for empathy, and the journals that hold them."""

from typing import Any, Literal
from unicodedata import normalize

from empathykit.study.companion import Companion, Package
from empathykit.study.records import Outcome, Record, digest
from empathykit.study.store import Store
from empathykit.study.store.contents import Contents
from empathykit.study.store.declared import Declared, nobody

AnnotatorKind = Literal["human", "llm", "classifier"]


def query_key(text: str) -> str:
    """Labels belong to a text, so they never pass to another prompt that takes over its id."""
    return digest("query", " ".join(normalize("NFC", text).split()))


class Query(Record, frozen=True, kw_only=True):
    """A text to be labelled that is not one of the study's prompts. Its id is its `query_key`."""

    name: str
    text: str
    batch: str | None = None  # the import that brought it


class Annotator(Record, frozen=True, kw_only=True):
    """One version of a model that labels one dimension. Its id covers all that shapes a label."""

    name: str
    kind: AnnotatorKind
    dimension: str
    model: str
    settings: dict[str, Any]
    system: str | None = None  # the prompt, with a placeholder for the query
    user: str | None = None
    domain: str | None = None  # what kind of text a classifier learnt from


class Label(Outcome, frozen=True, kw_only=True):
    """`item` is a `query_key`, `source` a pseudonym or an annotator's name, and `recipe` its id."""

    kind: AnnotatorKind
    dimension: str
    applicable: bool | None = None
    cues: tuple[str, ...] = ()
    probability: float | None = None  # of Applicable, from a classifier or a local model
    seen: bool | None = None  # the classifier was trained or chosen on this query
    repeat: int = 0
    passes: int = 1  # how many were asked for


def _person(label: Label) -> str | None:
    return label.source if label.kind == "human" else None


def _package(store: Store, contents: Contents) -> Package:
    from empathykit.applicability.annotations import tables  # `status` never needs pandas

    return Package({"labels.csv": tables.for_release(store, contents)})


def _progress(store: Store, contents: Contents) -> list[str]:
    from empathykit.applicability.annotations.labelling import Labelling  # it imports these records

    return Labelling(store, contents).progress()


QUERIES = Declared("queries", Query, nobody)
ANNOTATORS = Declared("annotators", Annotator, nobody)
LABELS = Declared("labels", Label, _person)

APPLICABILITY = Companion(
    "applicability labels",
    "empathykit applicability labels",
    (QUERIES, ANNOTATORS, LABELS),
    files=["labels.csv"],
    package=_package,
    progress=_progress,
)


class LabelStore:
    def __init__(self, store: Store) -> None:
        self.queries = QUERIES.open(store.folder)
        self.annotators = ANNOTATORS.open(store.folder)
        self.labels = LABELS.open(store.folder)
