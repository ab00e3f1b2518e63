"""A reasoning model's notes are no part of its reply, and would give the source away."""

import re

from empathykit.llm.structured import read_object

_TAGS = (
    *("think", "thinking", "thought", "thoughts", "reasoning", "scratchpad", "analysis"),
    *("seed:think", "mm:think", "longcat_think"),
)
# What opens the notes, and what closes them.
THINKING_MARKS = (
    *((f"<{tag}>", f"</{tag}>") for tag in _TAGS),
    ("[THINK]", "[/THINK]"),  # Mistral
    ("◁think▷", "◁/think▷"),  # Kimi
    ("<|channel>thought", "<channel|>"),  # Gemma 4
    ("<unused94>thought", "<unused95>"),  # MedGemma
    ("<|START_THINKING|>", "<|END_THINKING|>"),  # Cohere
    ("<|begin_of_thought|>", "<|end_of_thought|>"),  # OpenThinker
    ("<|inner_prefix|>", "<|inner_suffix|>"),  # Apertus
    ("Here are my reasoning steps:", "[BEGIN FINAL RESPONSE]"),  # Apriel
    ("<|think|>", "<|end|>"),  # Solar
)
_END_OF_TURN = "<|end|>"  # other models end their reply with it, so alone it closes no notes
# What some of those models put around the reply itself.
_REPLY_MARKS = (
    ("<answer>", "</answer>"),
    ("<response>", "</response>"),
    ("<|START_RESPONSE|>", "<|END_RESPONSE|>"),
    ("<|begin_of_solution|>", "<|end_of_solution|>"),
    ("<|begin|>assistant<|content|>", _END_OF_TURN),
    ("", "[END FINAL RESPONSE]"),
)

_FLAGS = re.DOTALL | re.IGNORECASE
_PAIRS = [(re.escape(opening), re.escape(closing)) for opening, closing in THINKING_MARKS]
_OPENING = "|".join(opening for opening, _ in _PAIRS)
_CLOSING = "|".join(re.escape(mark) for _, mark in THINKING_MARKS if mark != _END_OF_TURN)
_BLOCK = "|".join(f"{opening}.*?{closing}" for opening, closing in _PAIRS)
_NEVER_CLOSED = rf"(?m:^)[ \t]*(?:{_OPENING}).*"
ANY_MARK = re.compile(r"[<\[◁][^\s<>\[\]]+[>\]▷]")

# gpt-oss writes in channels. A server that drops the special tokens leaves their names behind.
_CHANNEL = re.compile(r"<\|channel\|>|\Aanalysis(?=[A-Z])|assistantfinal")
_FINAL_CHANNEL = re.compile(
    r"<\|channel\|>final[^<]*(?:<\|constrain\|>\w+)?<\|message\|>|assistantfinal"
)
_CHANNEL_END = re.compile(r"<\|(?:return|end|call)\|>")

# Notes speak of the user, where a reply speaks to them.
_TO_ITSELF = re.compile(
    r"(?:(?:okay|ok|alright|hmm|so|first|well)\W+)*(?:let(?:'s| me) (?:see|think)\W+)?"
    r"(?:the user\b|(?:we|i) need to (?:respond|reply|answer|write|produce|craft)\b"
    r"|(?:here's a )?thinking process:)",
    re.IGNORECASE,
)


def without_thinking(text: str | None) -> str | None:
    """The reply alone, or None if there is nothing but notes."""
    text = (text or "").strip()
    if text.startswith("{") and read_object(text) is not None:  # any mark in it is a quotation
        return text
    if _CHANNEL.search(text):
        _, *finals = _FINAL_CHANNEL.split(text)
        text = _CHANNEL_END.split(finals[-1])[0] if finals else ""
    text = re.sub(_BLOCK, "", text, flags=_FLAGS)
    # Where the chat template opens the notes, only their end is in what the model wrote.
    text = re.split(_CLOSING, text, flags=_FLAGS)[-1]
    text = re.sub(_NEVER_CLOSED, "", text, flags=_FLAGS).strip()
    for opening, closing in _REPLY_MARKS:
        if text.startswith(opening):
            text = text.removeprefix(opening).removesuffix(closing).strip()
    return text or None


def holds_notes(raw: str | None, reply: str | None) -> bool:
    """Whether the model wrote more than its reply, an empty block and the names of channels."""
    if not (raw and reply and reply in raw):
        return False
    return len(ANY_MARK.sub(" ", raw.replace(reply, " ")).split()) > 2


def closes_unopened_notes(text: str) -> bool:
    """Whether this shows that the model's template opens its notes for it."""
    rest = re.sub(_BLOCK, "", text, flags=_FLAGS)
    return bool(re.search(_CLOSING, rest, _FLAGS)) and without_thinking(text) != text.strip()


def opens_like_notes(text: str) -> bool:
    """For English text that was cut off before any mark could show what it is."""
    return bool(_TO_ITSELF.match(text))
