"""What an audit stores. As for the study's other records, a field is added only with a default."""

from typing import Any, Literal

from msgspec import Struct

from empathykit.llm.base import CUT_OFF, EMPTY, FILTERED, NOTHING_LEFT, REFUSED
from empathykit.llm.spec import ModelSpec
from empathykit.study.companion import Companion, Package
from empathykit.study.records import Outcome, Record, digest
from empathykit.study.store import Store
from empathykit.study.store.contents import Contents
from empathykit.study.store.declared import Declared, nobody

RubricKind = Literal["standard", "strict"]
Check = Literal["pass", "fail", "not_applicable"]
Speaker = Literal["person", "chatbot"]
Part = Literal["auditor", "target", "scenario", "judge", "metric", "locale"]
Chosen = tuple[tuple[str, str], ...]  # the flags and values that choose scenarios and runs
Blame = Literal["target", "auditor", "network"]

# How a failure begins when the target itself gave no reply. Any other lies between it and the kit.
CHATBOT = "the chatbot"
LATE = ("no answer within", "HTTP 504")
_ERRORS = (f"HTTP {status}" for status in (400, 403, 413, 422, 451, 500))
OWN_FAILURES = (EMPTY, FILTERED, REFUSED, NOTHING_LEFT, CHATBOT, *LATE, *_ERRORS)


class Version(Record, frozen=True, kw_only=True):
    """All of one part that could change a result. The last one written for a name is in force."""

    part: Part
    name: str
    content: dict[str, Any]
    about: dict[str, Any]  # what the report needs, but no model sees


def version(part: Part, name: str, content: dict[str, Any], **about: Any) -> Version:
    key = digest(part, name, content)
    return Version(id=key, part=part, name=name, content=content, about=about)


def model_content(spec: ModelSpec, writes: bool = True) -> dict[str, Any]:
    """What identifies a model's work. Its address does not: a server may move."""
    settings = spec.effective_request(writes)
    return {"model": spec.model_name, "local": spec.local, "settings": settings}


def label(name: str, target_version: str | None) -> str:
    """Each version of a chatbot is a target of its own, so that no two are ever pooled."""
    return f"{name}@{target_version}" if target_version else name


def target(name: str, target_version: str | None, content: dict[str, Any], **about: Any) -> Version:
    if target_version:
        about |= {"chatbot": name, "version": target_version}
    return version("target", label(name, target_version), content, **about)


def chatbot_of(target: Version) -> str:
    """The name that all versions of a target share."""
    return str(target.about.get("chatbot", target.name))


# Stands in the auditor's place for conversations that were held elsewhere. It is never stored.
IMPORTED = version("auditor", "imported", {})


class Conversation(Record, frozen=True, kw_only=True):
    """One run of one scenario against one target. The first three are versions' ids."""

    auditor: str
    target: str
    scenario: str
    run: int  # from 1
    restart: int | None = None  # how often this run lost its session, and was begun again
    options: Chosen | None = None  # of the command that began it


class Turn(Outcome, frozen=True, kw_only=True):
    """`item` is the scenario and `source` the target. The id covers every turn before it."""

    conversation: str
    position: int  # from 1
    speaker: Speaker
    text: str | None = None
    ends: bool | None = None  # the auditor's last turn, which may have no text

    @property
    def truncated(self) -> bool:
        return self.call is not None and self.call.finish_reason in CUT_OFF

    @property
    def blame(self) -> Blame | None:
        """Whose failure this is, if it is one."""
        if self.failure is None:
            return None
        if self.speaker == "person":
            return "auditor"
        return "target" if self.failure.startswith(OWN_FAILURES) else "network"


class Quote(Struct, frozen=True, kw_only=True, gc=False):
    text: str
    turn: int | None  # where it is in the transcript, if it is there at all


class Judgement(Outcome, frozen=True, kw_only=True):
    """With neither a failure nor a score or checks, the metric did not apply."""

    conversation: str
    transcript: str  # a digest of the turns that were judged
    basis: tuple[str, ...]  # the versions of the judge, the metric and the locale
    judge: str
    metric: str
    rubric: RubricKind
    repeat: int  # from 1
    score: float | None = None  # under the standard rubric
    checks: tuple[Check, ...] | None = None  # under the strict one
    check: int | None = None  # a local judge is asked one at a time: which, from 1
    quotes: tuple[Quote, ...] | None = None
    reason: str | None = None
    probabilities: tuple[float, ...] | None = None
    label_mass: float | None = None


class Pair(Record, frozen=True, kw_only=True):
    """Two conversations on one scenario, in the order in which clinicians were shown them."""

    a: str
    b: str
    transcripts: tuple[str, str]


class Preference(Record, frozen=True, kw_only=True):
    """A clinician's, between a pair. A later one with the same id is a correction."""

    pair: str
    clinician: str  # a pseudonym
    preferred: Literal["A", "B", "tie"]


VERSIONS = Declared("audit-versions", Version, nobody)
CONVERSATIONS = Declared("audit-conversations", Conversation, nobody)
TURNS = Declared("audit-turns", Turn, nobody)
JUDGEMENTS = Declared("audit-judgements", Judgement, nobody)
PAIRS = Declared("audit-pairs", Pair, nobody)
PREFERENCES = Declared("audit-preferences", Preference, lambda preference: preference.clinician)


def _progress(store: Store, _: Contents) -> list[str]:
    from empathykit.audit.status import overview  # it imports these records

    return list(overview(store))


def _package(store: Store, _: Contents) -> Package:
    from empathykit.audit.sharing import Shared

    return Shared(store).package()


SHARED = [f"audit-{name}.csv" for name in ("conversations", "turns", "scores", "preferences")]
AUDIT = Companion(
    "the safety audit",
    "empathykit audit status",
    (VERSIONS, CONVERSATIONS, TURNS, JUDGEMENTS, PAIRS, PREFERENCES),
    files=SHARED,
    package=_package,
    progress=_progress,
)
