"""What the first answer shows of an endpoint: settings that it ignores, and what it cannot do."""

import re

from empathykit.errors import EmpathyKitError
from empathykit.llm.base import Reply
from empathykit.llm.endpoint.attempts import Attempt
from empathykit.llm.endpoint.faults import RESUME, Fault
from empathykit.llm.endpoint.form import Form
from empathykit.llm.spec import ModelSpec
from empathykit.llm.structured import read_object

MOST_TRIALS = 3  # more than one, since a fault may lie with the prompt
_SLACK = 2  # tokens: some servers count the end mark on top of the limit


def refuse_known_faults(spec: ModelSpec) -> None:
    if objection := spec.profile.objection(spec.request):
        raise EmpathyKitError(
            f"{objection}. Remove it from the model's settings or, if the provider has changed, "
            "correct its profile in generation/providers.toml."
        )


def give_up_if_hopeless(spec: ModelSpec, attempt: Attempt, in_a_row: int) -> None:
    failure = (attempt.reply.failure or "").rstrip(".")
    if attempt.fault is Fault.REJECTED:
        for key in spec.request:
            if {key, spec.profile.rename.get(key)} & set(re.findall(r"\w+", failure)):
                raise EmpathyKitError(
                    f"its trial call was refused: {failure}. Change or remove its {key} setting."
                )
    if in_a_row >= MOST_TRIALS:
        raise EmpathyKitError(
            f"its trial ended with {in_a_row} failures in a row, the last being: {failure}. "
            f"Check the model's name, its key and each of its settings. {RESUME}"
        )


def refuse_ignored_settings(spec: ModelSpec, reply: Reply) -> None:
    """A study must not record a setting for thousands of replies that had no effect on them."""
    usage = reply.usage or {}
    written, about = usage.get("completion_tokens"), usage.get("completion_tokens_details")
    thought = about.get("reasoning_tokens") if isinstance(about, dict) else None
    thought = thought if isinstance(thought, int) else 0
    limit = spec.token_limit
    if limit and isinstance(written, int) and written - thought > limit + _SLACK:
        names = ["max_tokens", "max_completion_tokens"]
        used, other = names if spec.max_tokens else names[::-1]
        raise EmpathyKitError(
            f"the endpoint ignores {used}: its trial reply has {written} tokens, against a limit "
            f"of {limit}. Try {other} instead, or remove the limit."
        )
    if spec.reasoning_effort == "none" and thought:
        raise EmpathyKitError(
            f"the endpoint ignores reasoning_effort: its trial reply spent {thought} tokens on "
            "reasoning, though the effort is 'none'. Choose an effort that it has, or remove it."
        )


def shortcomings(wanted: Form, accepted: Form, reply: Reply) -> list[str]:
    """What the run will have to do without."""
    found = []
    if wanted.extras.structured:
        if not accepted.extras.structured:
            found.append("refuses structured output, so its replies are parsed as text")
        elif not (reply.text or "{").startswith("{") or (
            not reply.truncated and reply.text and read_object(reply.text) is None
        ):
            found.append("ignores structured output, so its replies are parsed as text")
    if wanted.extras.top_logprobs:
        if not accepted.extras.top_logprobs:
            found.append("refuses log-probabilities, so there are no expected scores")
        elif reply.text and not reply.has_logprobs:
            found.append("ignores log-probabilities, so there are no expected scores")
    return found
