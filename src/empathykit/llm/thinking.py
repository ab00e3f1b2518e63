"""A reasoning model's notes are no part of its reply, and would give the source away."""

import re

from empathykit.llm.structured import read_object

_TAGS = ("think", "reasoning", "analysis")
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
    ("Here is my thought process:", "Here is my response:"),  # Granite 3.2
)
# Other models write these in an ordinary reply, so alone they close no notes.
_NEVER_ALONE = ("<|end|>", "Here is my response:")
# What some of those models put around the reply itself.
_REPLY_MARKS = (
    ("<answer>", "</answer>"),
    ("<response>", "</response>"),
    ("<|START_RESPONSE|>", "<|END_RESPONSE|>"),
    ("<|begin_of_solution|>", "<|end_of_solution|>"),
    ("<|begin|>assistant<|content|>", "<|end|>"),
    ("", "[END FINAL RESPONSE]"),
)

_FLAGS = re.DOTALL | re.IGNORECASE
_PAIRS = [(re.escape(opening), re.escape(closing)) for opening, closing in THINKING_MARKS]
# And any other tag whose name says what it holds, such as <seed:think> or <scratchpad>.
_NAME = r"[\w:]{0,20}(?:think|thought|scratch|monologue|reflection)\w{0,60}"
_PAIRS += [(rf"<\|?{_NAME}\|?>", rf"<(?:/\|?|\|/){_NAME}\|?>")]
_OPENING = "|".join(opening for opening, _ in _PAIRS)
_CLOSING = "|".join(closing for _, closing in _PAIRS if closing not in map(re.escape, _NEVER_ALONE))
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
