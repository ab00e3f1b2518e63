"""Turns the body of a chat completion, whatever it holds, into a reply or a failure."""

import json
from collections.abc import Mapping
from typing import Any

from empathykit.llm.base import CUT_OFF, EMPTY, FILTERED, NOTHING_LEFT, REFUSED, Reply
from empathykit.llm.providers import Ending
from empathykit.llm.thinking import (
    dividing_mark,
    holds_notes,
    may_be_thinking,
    opens_like_notes,
    without_thinking,
)

_ABORTED = "the provider broke the reply off"
_ERROR = "the provider reported an error part-way"
_LOOPED = "the provider stopped the reply for repeating itself"
_FAILURES = {"whole": None, "filtered": FILTERED, "aborted": _ABORTED, "looped": _LOOPED}
_NOTES_FIELDS = ("reasoning_content", "reasoning", "thinking")


def read_completion(body: bytes, endings: Mapping[str, Ending]) -> tuple[Reply, Any]:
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
    finish_reason = "error" if choices[0].get("error") else _word(choices[0].get("finish_reason"))
    native = (_text(choices[0].get("native_finish_reason")) or "").lower()
    if (finish_reason or "").lower() in CUT_OFF:
        finish_reason = (finish_reason or "").lower()
    elif finish_reason == "stop" and native in CUT_OFF:
        finish_reason = native
    is_cut = finish_reason in CUT_OFF
    notes = next(filter(None, (_text(message.get(field)) for field in _NOTES_FIELDS)), None)
    text = _reply_in(raw, notes, is_cut)
    failure: str | None
    if (refusal := _text(message.get("refusal"))) or finish_reason == "refusal":
        raw, failure = refusal or raw, REFUSED
    else:
        failure = _bad_ending(finish_reason, native, endings)
    if not failure and not text:
        failure = NOTHING_LEFT if is_cut else EMPTY
    if not failure and (mark := dividing_mark(text or "")):
        text, failure = None, may_be_thinking(mark)
    usage, logprobs = completion.get("usage"), choices[0].get("logprobs")
    reply = Reply(
        text=text,
        raw=raw,
        failure=failure,
        model=_text(completion.get("model")),
        finish_reason=finish_reason,
        usage=_storable(usage) if isinstance(usage, dict) else None,
        has_logprobs=isinstance(logprobs, dict) and any(logprobs.values()),
        has_thought=bool(notes) or holds_notes(raw, text),
        is_broken=failure in (_ERROR, _ABORTED),
    )
    return reply, logprobs


def _reply_in(content: str | None, notes: str | None, is_cut: bool) -> str | None:
    text = without_thinking(content) or ""
    if notes and " " in notes:  # some servers copy the notes into the content too
        return text.removeprefix(notes).strip() or None
    if is_cut and text == content and opens_like_notes(text):
        return None
    return text or None


def _word(reason: object) -> str | None:
    """A finish reason of any other form than a word is an unknown one, and not a missing one."""
    word = reason.get("type", reason) if isinstance(reason, dict) else reason
    return _text(str(word)) if word else None


def _bad_ending(reason: str | None, native: str, endings: Mapping[str, Ending]) -> str | None:
    """A gateway may say `stop` whatever its host said, and give the host's own word beside it."""
    known = {word.lower(): _FAILURES[ending] for word, ending in endings.items()}
    known |= {"stop": None, "error": _ERROR, "content_filter": FILTERED} | dict.fromkeys(CUT_OFF)
    word = (reason or "stop").partition(":")[0].lower()  # Gemini adds the cause after a colon
    if word not in known:
        return (
            f"the reply ended with '{word[:40]}', and may not be whole (if it is, add that word "
            "to finish_reasons in generation/providers.toml)"
        )
    return known[word] or known.get(native)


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
        said = [
            p for p in parts if p.get("type") in ("text", "output_text") and not p.get("thought")
        ]
        content = "".join(str(part.get("text") or "") for part in said)
    if not isinstance(content, str):
        return None
    # JSON can carry half of a surrogate pair, which no file can.
    return content.encode(errors="replace").decode().strip() or None
