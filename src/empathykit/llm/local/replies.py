"""Finds the reply among the tokens that a model wrote, which may begin with its thinking."""

import re
from typing import Any

from empathykit.llm.local.checkpoint import Tokens
from empathykit.llm.thinking import ANY_MARK, dividing_mark, without_thinking

# The names of a vocabulary's added tokens say what they mark, as in <|START_THINKING|>.
_OF_THINKING = re.compile(r"think|thought|reason|scratch", re.IGNORECASE)
_OF_REPLY = re.compile(r"response|answer|final|solution|text|content", re.IGNORECASE)
_CLOSING = re.compile(r"/|end|stop|close|suffix|^<\w+\|>$", re.IGNORECASE)


class UnknownMark(Exception):
    """A control token stands inside the reply, so part of the text may be thinking."""


class Reader:
    def __init__(self, tokenizer: Any, opening: str) -> None:
        """`opening` is what the chat template writes before the reply."""
        self._tokenizer = tokenizer
        added = tokenizer.added_tokens_decoder.values()
        names = {token.content for token in added}
        self._marks = _thinking_marks(names, opening)
        self._block_openers = {name for name in names if _opens_block(name, names)}
        self._fillers = {getattr(tokenizer, f"{kind}_token_id") for kind in ("bos", "pad", "unk")}
        controls = sorted((token.content for token in added if token.special), key=len)
        self._control = re.compile("|".join(map(re.escape, reversed(controls))) or r"(?!)")
        tails = [opening[start:] for start in range(len(opening))]
        self._opened = next((x for x in reversed(tails) if not self._visible(f"{x}Hello")), "")

    def written(self, tokens: Tokens) -> str:
        """With the control tokens, which are all that marks some models' thinking."""
        return str(self._tokenizer.decode([t for t in tokens if t not in self._fillers]))

    def reply(self, prompt: Tokens, tokens: Tokens) -> str | None:
        """None if the model wrote nothing but thinking."""
        if getattr(self._tokenizer, "response_template", None):
            try:
                text = self._tokenizer.parse_response(tokens, prefix=prompt).get("content")
            except ValueError:  # a part that the checkpoint requires is missing
                return None
            text = self._visible(text if isinstance(text, str) else "")
        else:
            text = self._visible(self._opened + self.written(tokens))
        if (tag := ANY_MARK.match(text)) and tag[0] in self._block_openers:
            raise UnknownMark(tag[0])
        for control in self._control.finditer(text):
            is_last = not self._control.sub("", text[control.end() :]).strip()
            is_first = not self._control.sub("", text[: control.start()]).strip()
            if not (is_last or (is_first and _OF_REPLY.search(control[0]))):
                raise UnknownMark(control[0])
        text = self._control.sub("", text).strip()
        if mark := dividing_mark(text):  # one that the vocabulary does not call special
            raise UnknownMark(mark)
        return text or None

    def is_thinking(self, prompt: Tokens, tokens: Tokens) -> bool:
        """Whether a word that came after these tokens would be no part of the reply."""
        word = self._tokenizer.encode("Good", add_special_tokens=False)
        try:
            return self.reply(prompt, tokens + word) is None
        except UnknownMark:
            return False

    def _visible(self, text: str) -> str:
        return (
            without_thinking(ANY_MARK.sub(lambda tag: self._marks.get(tag[0], tag[0]), text)) or ""
        )


def _thinking_marks(added: set[str], opening: str) -> dict[str, str]:
    """The checkpoint's own marks for thinking, each with the usual one that it stands for."""
    named = [token for token in added if _OF_THINKING.search(token) and ANY_MARK.fullmatch(token)]
    marks = {token: "</think>" if _CLOSING.search(token) else "<think>" for token in named}
    if len(set(marks.values())) < 2:  # a lone mark, such as <|think|>, is a switch in the prompt
        marks = {}
    # Whatever its name, a block that the template leaves open comes before the reply.
    for tag in ANY_MARK.findall(opening)[-1:]:
        if opening.rstrip().endswith(tag) and _opens_block(tag, added):
            marks |= {tag: "<think>", _closing(tag): "</think>"}
    return marks


def _opens_block(tag: str, added: set[str]) -> bool:
    """Whether the vocabulary can close this tag, and its name is not that of the reply."""
    return _closing(tag) != tag and _closing(tag) in added and not _OF_REPLY.search(tag)


def _closing(tag: str) -> str:
    return re.sub(r"^\W+", r"\g<0>/", tag)
