"""Replies that pass alone, and that the same model's other replies show to be fragments."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import msgspec

from empathykit.errors import EmpathyKitError
from empathykit.io import files
from empathykit.llm.base import NOTHING_LEFT, Reply
from empathykit.llm.thinking import closes_unopened_notes
from empathykit.study.records import Outcome

_UNFINISHED = "the endpoint did not say that the reply was finished"
_MOST_HELD = 50
_MOST_WASTED = 20  # replies that fail here, before any has passed
_EARLIER_REPLIES = 200  # enough to show a model's habits

Replies = Sequence[tuple[str, Reply]]  # each with the id of its record


class HeldReplies:
    """A file for each reply that is held back, so that a command that is killed loses none."""

    def __init__(self, data: Path) -> None:
        self._folder = data / "waiting"

    def read(self) -> dict[str, Reply]:
        found = {}
        for path in sorted(self._folder.glob("*.reply")):
            try:
                found[path.stem] = msgspec.json.decode(path.read_bytes(), type=Reply)
            except FileNotFoundError:  # another command has just stored it
                continue
            except (msgspec.DecodeError, UnicodeDecodeError) as error:
                raise EmpathyKitError(
                    f"{path} is damaged ({error}). Delete it, and its call is made again."
                ) from None
        return found

    def write(self, name: str, reply: Reply) -> None:
        files.write_text(self._folder / f"{name}.reply", msgspec.json.encode(reply).decode())

    def remove(self, name: str) -> None:
        (self._folder / f"{name}.reply").unlink(missing_ok=True)


class Screen:
    """Learns two habits of an endpoint from its replies, stored and new.

    If its chat template opens the model's notes, a reply that is cut off before they close has no
    mark at all. If it gives finish reasons, a reply without one was broken off.
    """

    def __init__(self, earlier: Sequence[Outcome], on_disk: HeldReplies) -> None:
        self._opens_notes = self._gives_reasons = self._has_seen_enough = False
        self._on_disk = on_disk
        self._has_passed, self._wasted = False, 0
        self._held: dict[str, Reply] = {}
        self.learn(
            Reply(raw=o.call.text, failure=o.failure, finish_reason=o.call.finish_reason)
            for o in earlier[-_EARLIER_REPLIES:]
            if o.call
        )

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
        if self._gives_reasons and _has_no_ending(reply):
            return reply.failed(_UNFINISHED)
        return reply

    def resume(self, names: Iterable[str]) -> set[str]:
        """Hold again what a killed command was holding of these calls. Returns their ids."""
        left = self._on_disk.read()
        self._held = {name: left[name] for name in names if name in left}
        self.learn(self._held.values())
        return set(self._held)

    def pass_on(self, store: Callable[[Replies], None], replies: Replies) -> None:
        """The first replies that are in doubt wait for one that shows how the model writes."""
        self.learn(reply for _, reply in replies)
        if len(self._held) >= _MOST_HELD:
            self._has_seen_enough = True
        clear, why = [], None
        for name, reply in replies:
            if not self._has_seen_enough and (_may_be_notes(reply) or _has_no_ending(reply)):
                self._held[name] = reply
                self._on_disk.write(name, reply)
            else:
                clear.append((name, checked := self.checked(reply)))
                self._has_passed = self._has_passed or not checked.failure
                if checked is not reply:
                    self._wasted, why = self._wasted + 1, checked.failure
        if self._has_seen_enough:
            self.release(store, clear)
        elif clear:
            store(clear)
        if why and self._wasted >= _MOST_WASTED and not self._has_passed:
            raise EmpathyKitError(
                f"stopped after {self._wasted} replies that could not be used, the last because "
                f"{why}. Check the endpoint and the settings, and run the command again."
            )

    def release(self, store: Callable[[Replies], None], others: Replies = ()) -> None:
        held, self._held = self._held, {}
        if held or others:
            store([*((name, self.checked(reply)) for name, reply in held.items()), *others])
        for name in held:
            self._on_disk.remove(name)


def _may_be_notes(reply: Reply) -> bool:
    return reply.truncated and not reply.failure and reply.raw == reply.text


def _has_no_ending(reply: Reply) -> bool:
    return not reply.finish_reason and not reply.failure
