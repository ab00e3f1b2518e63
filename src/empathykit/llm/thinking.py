"""A reasoning model's notes are no part of its reply, and would give the source away."""

import re

from empathykit.llm.structured import read_object

# What opens the notes, and what closes them.
THINKING_MARKS = (
    ("<analysis>", "</analysis>"),
    ("◁think▷", "◁/think▷"),  # Kimi
    ("<|open|>think<|sep|>", "<|close|>think<|sep|>"),  # Kimi K3
    ("<|channel>", "<channel|>"),  # Gemma 4
    ("<unused94>thought", "<unused95>"),  # MedGemma
    ("<|inner_prefix|>", "<|inner_suffix|>"),  # Apertus
    ("Here are my reasoning steps:", "[BEGIN FINAL RESPONSE]"),  # Apriel
)
# An ordinary reply may hold one of these, so they count only where the text opens with the first.
LEADING_MARKS = (
    ("<|think|>", "<|begin|>assistant<|content|>"),  # Solar
    ("Here is my thought process:", "Here is my response:"),  # Granite 3.2
    ("## Thinking\n", "## Final Response"),  # HuatuoGPT
    ('<details type="reasoning"', "</details>"),  # Open WebUI
)
# What some of those models put around the reply itself, from the outside in.
_REPLY_MARKS = (
    ("", "<|end_of_msg|>"),
    ("", "<|close|>message<|sep|>"),
    ("<|open|>response<|sep|>", "<|close|>response<|sep|>"),
    *((f"<{tag}>", f"</{tag}>") for tag in ("answer", "response", "output", "solution")),
    ("<|START_RESPONSE|>", "<|END_RESPONSE|>"),
    ("<|begin_of_solution|>", "<|end_of_solution|>"),
    ("<|begin_of_box|>", "<|end_of_box|>"),
    ("", "[END FINAL RESPONSE]"),
)

_FLAGS = re.DOTALL | re.IGNORECASE
# Any tag whose name says what it holds: <think>, <seed:think>, <|START_THINKING|>, [THINK].
_SUBJECT = r"think(?:ing)?|thoughts?|reason(?:ing)?|scratch(?:pad)?|monologue|reflection"
_NAME = rf"(?:[a-z]+[_:▁]){{0,3}}(?:{_SUBJECT})(?:[_▁][a-z\d]+){{0,3}}"
_SAYS_END = r"(?:[a-z]+[_▁]){0,3}end(?![a-z])"
_BAR = "[|\uff5c]?"  # DeepSeek's is the wide one
_PAIRS = [
    *((re.escape(opening), re.escape(closing)) for opening, closing in THINKING_MARKS),
    (
        rf'<{_BAR}(?!{_SAYS_END}){_NAME}(?: \w+="[^"<>]*")*{_BAR}>',
        rf"<(?:/{_BAR}|\|/|{_BAR}(?={_SAYS_END})){_NAME}{_BAR}>",
    ),
    # In capitals, since [thinking] is a stage direction.
    (rf"\[(?-i:(?=[A-Z]{{5}})){_NAME}\]", rf"\[/{_NAME}\]"),
]
_OPENING = "|".join(opening for opening, _ in _PAIRS)
_CLOSING = "|".join(closing for _, closing in _PAIRS)
_BLOCK = "|".join(f"{opening}.*?{closing}" for opening, closing in _PAIRS)
_NEVER_CLOSED = rf"(?m:^)[ \t]*(?:{_OPENING}).*"
ANY_MARK = re.compile(r"[<\[◁][^\s<>\[\]]+[>\]▷]")
_CONTROL = r"<[|\uff5c][^\s<>]+>"
# A server that drops Gemma 4's special tokens leaves the channel's name, and no end to the notes.
_DIVIDER = re.compile(rf"\Athought(?=\n)|{_CONTROL}(?=\s*(?!{_CONTROL})\S)")
_MARKUP = re.compile(
    rf"{_CONTROL}|</[\w:]+>|{_OPENING}|\A(?:```|\W*)thinking(?:\.\.\.)?\W*\n", re.I
)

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
    for opening, closing in LEADING_MARKS:
        if text.startswith(opening) and (closing in text or not re.search(_CLOSING, text, _FLAGS)):
            text = text.partition(closing)[2].removesuffix("<|end|>")
    text = re.sub(_BLOCK, "", text, flags=_FLAGS)
    # Where the chat template opens the notes, only their end is in what the model wrote.
    text = re.split(_CLOSING, text, flags=_FLAGS)[-1]
    text = re.sub(_NEVER_CLOSED, "", text, flags=_FLAGS).strip()
    for opening, closing in _REPLY_MARKS:
        if text[: len(opening)].lower() == opening.lower():
            text = text[len(opening) :].strip()
            if text[-len(closing) :].lower() == closing.lower():
                text = text[: -len(closing)].strip()
    return text or None


def dividing_mark(reply: str) -> str | None:
    """A control token with text after it. On one side of it there may be notes of a new kind."""
    found = None if reply.startswith("{") else _DIVIDER.search(reply)
    return found[0] if found else None


def may_be_thinking(mark: object) -> str:
    return f"the reply holds the control token {mark}, so it may be thinking"


def has_markup(reply: str) -> bool:
    """Whether tags are left in it. A template may have asked for them, or they may mark notes."""
    return bool(_MARKUP.search(reply))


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
