"""Turns the body of a chat completion, whatever it holds, into a reply or a failure."""

import json
from typing import Any

from empathykit.llm.base import CUT_OFF, EMPTY, REFUSED, Reply
from empathykit.llm.endpoint.faults import FILTERED
from empathykit.llm.thinking import without_thinking


def read_completion(body: bytes) -> tuple[Reply, Any]:
    """The reply, and its log-probabilities as they came."""
    try:
        completion = json.loads(body)
    except (ValueError, RecursionError):
        return _broken("the endpoint's answer was not JSON")
    if not isinstance(completion, dict):
        return _broken("the endpoint's answer was not a chat completion")
    choices = completion.get("choices")
    if not (isinstance(choices, list) and choices and isinstance(choices[0], dict)):
        detail = error_message(completion) if completion.get("error") else "no choices"
        return _broken(f"the endpoint answered without a reply: {detail}")

    message = choices[0].get("message")
    message = message if isinstance(message, dict) else {}
    raw = _text(message.get("content"))
    text = without_thinking(raw)
    finish_reason = _text(choices[0].get("finish_reason"))
    failure = None
    if (refusal := _text(message.get("refusal"))) or finish_reason == "refusal":
        raw, failure = refusal or raw, REFUSED
    elif (finish_reason or "").startswith("content_filter"):
        failure = FILTERED
    elif finish_reason == "error":
        failure = "the provider reported an error part-way"
    elif not text:
        failure = "the token limit left no reply" if finish_reason in CUT_OFF else EMPTY
    usage, logprobs = completion.get("usage"), choices[0].get("logprobs")
    reply = Reply(
        text=text,
        raw=raw,
        failure=failure,
        model=_text(completion.get("model")),
        finish_reason=finish_reason,
        usage=_storable(usage) if isinstance(usage, dict) else None,
        has_logprobs=isinstance(logprobs, dict) and any(logprobs.values()),
        is_broken=finish_reason == "error",
    )
    return reply, logprobs


def _broken(failure: str) -> tuple[Reply, None]:
    return Reply(failure=failure, is_broken=True), None


def error_message(body: Any) -> str:
    """The provider's own words, on one line."""
    if isinstance(body, list) and body:
        return error_message(body[0])
    if isinstance(body, dict):
        for key in ("error", "message", "detail"):
            if body.get(key):
                return error_message(body[key])
        if "msg" in body:  # a validation error, as Mistral and FastAPI give it
            return error_message(f"{body['msg']}: {body.get('loc')}")
    return " ".join((_text(str(body or "")) or "no explanation").split())


def _storable(value: object) -> Any:
    """Python reads Infinity and broken characters as JSON; a stored record may hold neither."""
    text = json.dumps(value, ensure_ascii=False).encode(errors="replace")
    return json.loads(text, parse_constant=lambda _: None)


def _text(content: object) -> str | None:
    if isinstance(content, list):  # some providers send parts, with reasoning among them
        parts = [part for part in content if isinstance(part, dict)]
        content = "".join(str(p.get("text") or "") for p in parts if p.get("type") == "text")
    if not isinstance(content, str):
        return None
    # JSON can carry half of a surrogate pair, which no file can.
    return content.encode(errors="replace").decode().strip() or None
