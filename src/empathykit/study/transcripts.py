"""Conversations as people write them down: each turn on a new line, after its speaker's name."""

import re

from empathykit.errors import EmpathyKitError
from empathykit.io.tables import fold
from empathykit.study.records import Speaker, Turn

CALL_THEM = (
    "Call one side seeker, speaker, user or client, and the other supporter, listener, assistant "
    "or therapist."
)
_SEEKERS = ("seeker", "speaker", "user", "human", "client", "patient", "helpseeker")
_SUPPORTERS = (
    *("supporter", "listener", "assistant", "helper", "responder"),
    *("therapist", "counselor", "counsellor", "bot", "chatbot"),
)
_SPEAKERS: dict[str, Speaker] = dict.fromkeys(_SEEKERS, "seeker")
_SPEAKERS |= dict.fromkeys(_SUPPORTERS, "supporter")
# In a column or a message these name a speaker, but a line of prose could well begin with one.
_LABELS: dict[str, Speaker] = dict.fromkeys(("person", "customer", "visitor"), "seeker")
_LABELS |= dict.fromkeys(("ai", "gpt", "model", "agent"), "supporter")
_LABELS |= _SPEAKERS
_TURN = re.compile(r"\s*([^\W\d_][\w -]{0,15}?)\s*[:\uff1a](.*)")
_MOST_CHARACTERS = 100_000


def speaker_called(name: str, place: str) -> Speaker:
    if (speaker := _LABELS.get(fold(name))) is None:
        raise EmpathyKitError(f"{place}: the speaker '{name[:60]}' is unknown. {CALL_THEM}")
    return speaker


def turns_in(text: str, place: str) -> list[Turn]:
    """Each side keeps its first name, so `Therapist:` in an assistant's list starts no turn."""
    turns: list[tuple[Speaker, list[str]]] = []
    names: dict[Speaker, str] = {}
    for line in text.split("\n"):
        found = _TURN.fullmatch(line)
        name = fold(found[1]) if found else ""
        if found and name in _SPEAKERS and names.setdefault(_SPEAKERS[name], name) == name:
            turns.append((_SPEAKERS[name], [found[2]]))
        elif turns:
            turns[-1][1].append(line)
        else:
            raise EmpathyKitError(
                f"{place}: '{line[:60]}' does not say who speaks. Start each turn on a new line, "
                f"as in 'Seeker: ...'. {CALL_THEM}"
            )
    return [(speaker, "\n".join(lines)) for speaker, lines in turns]


def whole(turns: list[Turn], place: str) -> tuple[Turn, ...]:
    """The turns in which something is said, once it is clear that they make a conversation."""
    said = tuple((speaker, text.strip()) for speaker, text in turns if text.strip())
    for side in ("seeker", "supporter"):
        if not any(speaker == side for speaker, _ in said):
            raise EmpathyKitError(
                f"{place}: the {side} never speaks in this conversation. Start each turn on a "
                f"line or row of its own. {CALL_THEM}"
            )
    if sum(len(text) for _, text in said) > _MOST_CHARACTERS:
        raise EmpathyKitError(
            f"{place}: this conversation is over the limit of {_MOST_CHARACTERS:,} characters. "
            "Shorten it."
        )
    return said


def opening(turns: tuple[Turn, ...]) -> str:
    return next(text for speaker, text in turns if speaker == "seeker")
