"""Dialogues that a sample can be drawn from, and the seeded, balanced draw."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import zip_longest

from empathykit.study.records import Turn, digest


@dataclass(frozen=True)
class Conversation:
    source: str
    turns: tuple[Turn, ...]
    is_human: bool
    stand_in: bool


@dataclass(frozen=True)
class Dialogue:
    id: str
    utterance: str
    reply: str  # empty if no person replied
    situation: str | None = None
    emotion: str | None = None
    stand_in: bool = False  # the reply stands in for a person's, but a model wrote it
    conversations: tuple[Conversation, ...] = ()  # if there are any, they are rated, not the reply
    columns: dict[str, str] = field(default_factory=dict, hash=False)  # what else its table says


@dataclass(frozen=True)
class Pool:
    dialogues: list[Dialogue]
    rows: int
    is_corpus: bool
    left_out: Counter[str] = field(default_factory=Counter)  # reason -> dialogues


def in_drawing_order(dialogues: Iterable[Dialogue], seed: int) -> list[Dialogue]:
    """The emotions take turns until each runs out, so any first part is as balanced as can be.

    The shuffle is by hash: it depends neither on the order of the file nor on Python's version,
    and a larger sample contains every smaller one.
    """
    by_emotion = defaultdict(list)
    for dialogue in sorted(dialogues, key=lambda dialogue: digest(seed, dialogue.id)):
        by_emotion[dialogue.emotion].append(dialogue)
    groups = [by_emotion[name] for name in sorted(by_emotion, key=lambda name: digest(seed, name))]
    return [dialogue for turn in zip_longest(*groups) for dialogue in turn if dialogue]
