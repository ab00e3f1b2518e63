"""The records that a study is made of. docs/records.md describes the format.

A stored study must open in every later release: add fields only with a default, and never
rename one or change what it means without raising FORMAT and migrating.
"""

import hashlib
import json
from collections.abc import Iterable
from datetime import UTC, datetime
from json.encoder import encode_basestring_ascii
from typing import Any, Literal, NamedTuple, TypedDict

from msgspec import Struct, field

from empathykit.llm.base import CUT_OFF

FORMAT = 1
HUMAN = "human"  # the source that people wrote, and people's ratings in counts
SIMULATED = "simulated"
PLAIN = "empathy"  # the one dimension of a study that names no rubric
STARTED = "started"  # an import's batch has this kind until it is written again, at the end

Kind = Literal["human", "llm"]
Stage = Literal["generate", "judge"]
Speaker = Literal["seeker", "supporter"]
Turn = tuple[Speaker, str]
Shown = tuple[str, str | None]  # a response or a pair, and the condition under which it is shown


def digest(*parts: object) -> str:
    """A short name for some content, the same on every machine."""
    try:  # all text, as for each of a million ratings: the same JSON, several times as fast
        text = f"[{','.join(map(encode_basestring_ascii, parts))}]"  # type: ignore[arg-type]
    except TypeError:
        text = json.dumps(parts, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(text.encode()).hexdigest()[:20]


def pair_id(first: str, second: str | None) -> str:
    """Names two responses in the order shown, wherever one response's id can stand."""
    return f"{first}+{second}" if second else first


def topic(response: str, dimension: str, condition: str | None = None) -> str:
    """Names what one rating is of."""
    if condition:
        return f"{response}\t{dimension}\t{condition}"
    return response if dimension == PLAIN else f"{response}\t{dimension}"


def split_topic(name: str) -> tuple[str, str, str | None]:
    response, dimension, condition, *_ = f"{name}\t\t".split("\t")
    return response, dimension or PLAIN, condition or None


def said_by(turns: Iterable[Turn]) -> str:
    """All that the supporter said."""
    return "\n".join(text for speaker, text in turns if speaker == "supporter")


def transcript(turns: Iterable[Turn]) -> str:
    return "\n".join(f"{speaker.capitalize()}: {text}" for speaker, text in turns)


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


# Structs, since `status` must read and validate tens of thousands of records in a blink.
class Record(Struct, frozen=True, kw_only=True, gc=False):
    format: Literal[1] = 1
    id: str
    created: str = field(default_factory=now)


class Item(Record, frozen=True, kw_only=True):
    """A prompt: what a speaker said, and where known the situation and emotion behind it."""

    utterance: str
    situation: str | None = None
    emotion: str | None = None
    columns: dict[str, str] | None = None  # what else its table said of it
    batch: str


class Call(Struct, frozen=True, kw_only=True, omit_defaults=True, gc=False):
    """What was asked of a model and what came back."""

    requested_model: str
    returned_model: str | None = None
    settings: dict[str, Any]
    prompt_hash: str
    finish_reason: str | None = None
    usage: dict[str, Any] | None = None
    text: str | None = None  # the raw reply, where the record does not hold it already
    cost: float | None = None  # of every attempt, at the prices in the settings
    attempts: int | None = None  # where there was more than one
    provider_batch: str | None = None  # where it went through a provider's Batch API


class Outcome(Record, frozen=True, kw_only=True):
    """A result, or the reason why there is none. A retry has the id of the failure before it."""

    item: str
    source: str
    failure: str | None = None
    recipe: str | None = None  # when the kit ran a model
    call: Call | None = None
    batch: str | None = None  # when it came from a file or a simulation


class Response(Outcome, frozen=True, kw_only=True):
    source_kind: Kind
    text: str | None = None
    stand_in: bool | None = None  # in the human arm, but written by a model
    turns: tuple[Turn, ...] | None = None  # a whole conversation; `text` is the supporter's part
    applicable: dict[str, bool] | None = None  # the prompt's labels, if the template used them

    @property
    def is_drawn(self) -> bool:
        """Whether it came with its prompt, through `items`."""
        return self.source == HUMAN or self.turns is not None

    @property
    def truncated(self) -> bool:
        return self.call is not None and self.call.finish_reason in CUT_OFF


class Pair(NamedTuple):
    """Two responses to one prompt, in the order in which they are shown."""

    first: Response
    second: Response

    @property
    def id(self) -> str:
        return pair_id(self.first.id, self.second.id)

    @property
    def swapped(self) -> "Pair":
        return Pair(self.second, self.first)


class Subject(TypedDict):
    """The fields of a rating that say what was shown."""

    item: str
    source: str
    response: str
    second_source: str | None
    second_response: str | None


def subject_of(shown: Response | Pair) -> Subject:
    first, second = shown if isinstance(shown, Pair) else (shown, None)
    return Subject(
        item=first.item,
        source=first.source,
        response=first.id,
        second_source=second.source if second else None,
        second_response=second.id if second else None,
    )


class Rating(Outcome, frozen=True, kw_only=True):
    """A rating of one response or, if it has a second, a choice between the two."""

    response: str
    second_source: str | None = None
    second_response: str | None = None
    rater: str
    rater_kind: Kind
    dimension: str = PLAIN
    scale: tuple[str, ...]
    rating: int | None = None  # position on the scale, from 1
    value: float | None = None  # in place of `rating`: the number chosen on a slider
    condition: str | None = None
    guess: Kind | None = None  # who the rater thinks wrote the response
    simulated: bool | None = None
    probabilities: tuple[float, ...] | None = None  # over the scale, summing to 1
    label_mass: float | None = None  # the probability on the labels before that scaling
    reason: str | None = None  # a judge's, where it was asked for one
    repeat: int | None = None  # 1 for a judge's second rating of this response, and so on
    reverse: bool | None = None  # the judge saw the labels highest first: a check, not a vote
    copy_of: str | None = None  # the rating that this version of a judge took over, at no cost
    seconds: float | None = None  # on the rating site: the time on its screen
    position: int | None = None  # and which of the person's screens that was, from 1

    @property
    def shown(self) -> str:
        """The id of its response or its pair."""
        return pair_id(self.response, self.second_response)

    @property
    def responses(self) -> tuple[str, ...]:
        return (self.response, self.second_response) if self.second_response else (self.response,)

    @property
    def sources(self) -> tuple[str, ...]:
        return (self.source, self.second_source) if self.second_source else (self.source,)

    @property
    def topic(self) -> str:
        return topic(self.shown, self.dimension, self.condition)

    @property
    def answer(self) -> float | None:
        """A label's position or a slider's value, which can be 0. A failure has neither."""
        return self.rating if self.value is None else self.value

    @property
    def evaluator(self) -> str:
        """A judge's name, `human` or `simulated`."""
        if self.rater_kind == "llm":
            return self.rater
        return SIMULATED if self.simulated else HUMAN

    @property
    def expected(self) -> float | None:
        """The mean position on the scale under the judge's probabilities."""
        if not self.probabilities:
            return None
        return round(sum(at * share for at, share in enumerate(self.probabilities, 1)), 6)


class Rater(Record, frozen=True, kw_only=True):
    """What is known of a person, under their pseudonym."""

    scores: dict[str, float]
    answers: dict[str, tuple[int, ...]]
    columns: dict[str, str] | None = None  # what else an import was asked to keep of them
    batch: str


class Submission(Record, frozen=True, kw_only=True):
    """What one export says of one piece of a person's work, such as a survey response or a HIT.

    Later exports speak of it under the same id.
    """

    rater: str
    platform: str
    status: str
    consent_withdrawn: bool | None = None
    seconds: float | None = None
    checks: dict[str, bool] = field(default_factory=dict)  # attention check -> passed
    given: dict[str, int | float] = field(default_factory=dict)  # topic -> answer
    guesses: dict[str, Kind] | None = None  # keyed like `given`: who they think wrote it
    blanks: tuple[str, ...] | None = None  # the topics that they were shown and did not rate
    batch: str


class RatingList(Record, frozen=True, kw_only=True):
    """One participant's work. Its id is an opaque code, which a participant may see."""

    source: str  # empty where sources vary within people
    block: str  # the same for the lists that show these dialogues in the other arms
    version: str | None = None  # which of its block's lists it is, where the source does not say
    dialogues: tuple[str, ...]
    responses: tuple[str, ...]  # fewer than the dialogues where the source failed on one
    paired: bool | None = None  # each dialogue has two of the responses, in the order shown
    conditions: tuple[str, ...] | None = None  # one for each response
    checks: tuple[int, ...]  # the rating that each attention check asks for
    repeat: int = 0  # above 0, it stands in for a list whose rater was left out
    catches_up: bool = False  # for responses that came late; no other arm has its block
    batch: str

    @property
    def arm(self) -> str:
        """What people are randomised to. Each block has its lists in every arm."""
        return self.version or self.source

    @property
    def pairs(self) -> list[tuple[str, str]]:
        firsts, seconds = self.responses[::2], self.responses[1::2]
        return list(zip(firsts, seconds, strict=True)) if self.paired else []

    @property
    def shown(self) -> list[Shown]:
        shown = [pair_id(*pair) for pair in self.pairs] or self.responses
        return list(zip(shown, self.conditions or [None] * len(shown), strict=True))


class Recipe(Record, frozen=True, kw_only=True):
    """One version of a source or judge. Its id covers all that could change the results."""

    stage: Stage
    name: str
    model: str
    settings: dict[str, Any]
    template: str
    system: str | None = None
    user: str
    constants: dict[str, Any]
    base_url: str | None = None
    api_key_env: str | None = None


class Batch(Record, frozen=True, kw_only=True):
    """Where records that no model call made came from."""

    # items, lists, site, import, simulation, replication, preferences, undo, withdrawal or STARTED
    kind: str
    origin: str
    credit: str | None = None  # shown on every report
    replaces: tuple[str, ...] | None = None  # earlier draws or imports, which no longer count
    details: dict[str, Any]
