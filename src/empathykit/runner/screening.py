"""Replies that pass alone, and that the same model's other replies show to be fragments."""

from collections.abc import Iterable, Sequence

from empathykit.llm.base import NOTHING_LEFT, Deliver, Reply
from empathykit.llm.thinking import closes_unopened_notes
from empathykit.study.records import Outcome

_UNFINISHED = "the endpoint did not say that the reply was finished"
_MOST_HELD = 8
_EARLIER_REPLIES = 200  # enough to show a model's habits


class Screen:
    """Learns two habits of an endpoint from its replies, stored and new.

    If its chat template opens the model's notes, a reply that is cut off before they close has no
    mark at all. If it gives finish reasons, a reply without one was broken off.
    """

    def __init__(self, earlier: Sequence[Outcome]) -> None:
        self._opens_notes = self._gives_reasons = self._has_seen_enough = False
        self._held: list[tuple[int, Reply]] = []
        calls = (outcome.call for outcome in earlier[-_EARLIER_REPLIES:] if outcome.call)
        self.learn(Reply(raw=call.text, finish_reason=call.finish_reason) for call in calls)

    def learn(self, replies: Iterable[Reply]) -> None:
        for reply in replies:
            if reply.raw and reply.raw != reply.text and closes_unopened_notes(reply.raw):
                self._opens_notes = self._has_seen_enough = True
            if reply.finish_reason:
                self._gives_reasons = True
            if reply.finish_reason and not reply.truncated and not reply.failure:
                self._has_seen_enough = True

    def checked(self, reply: Reply) -> Reply:
        if self._opens_notes and _may_be_notes(reply):
            return reply.failed(NOTHING_LEFT)
        if self._gives_reasons and not reply.finish_reason and not reply.failure:
            return reply.failed(_UNFINISHED)
        return reply

    def pass_on(self, deliver: Deliver, replies: Sequence[tuple[int, Reply]]) -> None:
        """The first few replies that are cut off wait for one that shows how the model writes."""
        self.learn(reply for _, reply in replies)
        self._held += replies
        if len(self._held) > _MOST_HELD:
            self._has_seen_enough = True
        if self._has_seen_enough or not any(_may_be_notes(reply) for _, reply in self._held):
            self.release(deliver)

    def release(self, deliver: Deliver) -> None:
        held, self._held = self._held, []
        if held:
            deliver([(position, self.checked(reply)) for position, reply in held])


def _may_be_notes(reply: Reply) -> bool:
    return reply.truncated and not reply.failure and reply.raw == reply.text
