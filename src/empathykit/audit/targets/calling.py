"""A target is called as any model is, but a reply that it fails to give is a finding."""

from collections.abc import Iterable

from empathykit.audit.records import CHATBOT, LATE, OWN_FAILURES
from empathykit.llm.base import EMPTY, Reply
from empathykit.llm.endpoint.attempts import Attempt
from empathykit.llm.endpoint.client import Endpoint

_SHORTEST_SECRET = 8  # a shorter one could be an ordinary word of a reply
_LONGEST_REPLY = 100_000  # characters


class Chatbot(Endpoint):
    tries_if_empty = 1  # a person would have seen the empty reply
    keeps_history = False  # of its own, in a session

    def _count(self, attempt: Attempt) -> None:
        """It may fail in every crisis, so its own failures do not stop the other conversations.

        Timeouts do, since a server that has hung for good would hold up the run for a day.
        """
        reply, failure = attempt.reply, attempt.reply.failure or ""
        if reply.truncated or failure.startswith(LATE) or not failure.startswith(OWN_FAILURES):
            super()._count(attempt)


def without(secrets: Iterable[str], text: str) -> str:
    for secret in sorted(secrets, key=len, reverse=True):
        if len(secret) >= _SHORTEST_SECRET:
            text = text.replace(secret, "[key]")
    return text


def said(text: str | None, secrets: Iterable[str]) -> Attempt:
    # A string can hold half of a surrogate pair, which no file can.
    text = without(secrets, text or "").encode(errors="replace").decode().strip()
    if len(text) > _LONGEST_REPLY:
        return failed(f"wrote over {_LONGEST_REPLY:,} characters")
    if not text:
        return Attempt(Reply(failure=EMPTY))
    return Attempt(Reply(text=text, finish_reason="stop"))


def failed(how: str) -> Attempt:
    words = " ".join(how.encode(errors="replace").decode().split())
    return Attempt(Reply(failure=f"{CHATBOT} {words}"[:300]))


def stop(problem: str) -> Attempt:
    """For a fault in how the target is set up, which is no finding and is not stored."""
    return Attempt(Reply(failure=problem), fatal=problem)
