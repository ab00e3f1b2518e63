"""What every model takes and gives."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol

EMPTY = "empty reply"
REFUSED = "the model refused"
FILTERED = "the provider's content filter stopped it"
NOTHING_LEFT = "the token limit left no reply"
CUT_OFF = ("length", "model_length", "max_tokens", "model_context_window_exceeded")
# With less probability than this on all labels together, the model was not answering.
NEGLIGIBLE_MASS = 0.001
NO_MASS = "the model put almost no probability on any label"


@dataclass(frozen=True)
class Prompt:
    system: str | None
    user: str
    history: tuple[tuple[str, str], ...] = ()  # earlier exchanges: the user's turn, the model's
    sample: int = 0  # which repeat of this prompt it is; each has a seed of its own
    dimension: str | None = None  # what a judge is asked about, which may be its answer's key
    conversation: str | None = None  # tells apart the sessions of a chatbot that has them

    @property
    def messages(self) -> list[dict[str, str]]:
        parts = [("system", self.system)]
        for asked, answered in self.history:
            parts += [("user", asked), ("assistant", answered)]
        parts.append(("user", self.user))
        return [{"role": role, "content": content} for role, content in parts if content]


@dataclass(frozen=True)
class Reply:
    """With a `failure`, the text is neither a response nor a rating."""

    text: str | None = None
    raw: str | None = None  # all that the model wrote, its thinking included
    failure: str | None = None
    model: str | None = None
    finish_reason: str | None = None
    usage: dict[str, Any] | None = None
    choice: int | None = None  # the position of the chosen label, from 0
    probabilities: tuple[float, ...] | None = None
    label_mass: float | None = None
    reason: str | None = None
    has_logprobs: bool = False
    has_thought: bool = False  # before it replied
    is_broken: bool = False  # what came back was no completion, so the model has not answered
    cost: float | None = None
    attempts: int = 1
    added: dict[str, Any] | None = None  # what was sent beside the user's settings

    @property
    def truncated(self) -> bool:
        return self.finish_reason in CUT_OFF

    def failed(self, reason: str) -> "Reply":
        """The same call, with its raw text and its cost, but with nothing that could be used."""
        return replace(
            self, failure=reason, text=None, choice=None, probabilities=None, reason=None
        )


# Takes replies as they arrive, in any order, each with the position of its prompt.
Deliver = Callable[[Sequence[tuple[int, Reply]]], None]


class Model(Protocol):
    """A fault in one call is delivered as a failure; one that would spoil all is raised."""

    def write(
        self, prompts: Sequence[Prompt], deliver: Deliver, schema: dict[str, Any] | None = None
    ) -> None:
        """A JSON `schema` is a request that the model may not honour: check what comes back."""

    def choose(
        self,
        prompts: Sequence[Prompt],
        labels: Sequence[str],
        deliver: Deliver,
        reasons: bool = False,
    ) -> None:
        """Each reply has a `choice` or a `failure`."""
