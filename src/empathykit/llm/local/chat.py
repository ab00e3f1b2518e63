"""Puts a prompt into a checkpoint's own chat template, and notes what the template added."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from itertools import product
from typing import Any

from empathykit.errors import EmpathyKitError
from empathykit.llm.base import Prompt
from empathykit.llm.local.checkpoint import Tokens

# Each family of templates has its own switch: Qwen and most others, DeepSeek and Granite, Seed.
_THINKING_OFF = {"enable_thinking": False, "thinking": False, "thinking_budget": 0}
_OTHER_CLOCK = "{% macro strftime_now(form) %}002{% endmacro %}"
_SAMPLE = Prompt("Be kind and brief.", "My dog died on Sunday.")


@dataclass(frozen=True)
class Encoded:
    tokens: Tokens
    added: dict[str, Any]  # what shaped it beside the user's settings


class Chat:
    def __init__(self, tokenizer: Any, effort: str | None = None) -> None:
        """`effort` is for a model that thinks. With "none", it is told not to, if it can be."""
        self._tokenizer = tokenizer
        added = tokenizer.added_tokens_decoder.values()
        specials = {token.content for token in added if token.special}
        self._specials = re.compile("|".join(map(re.escape, specials)) or r"(?!)")
        self._in_parts, self._has_system = False, True
        self.switches: dict[str, Any] = {}  # only those that the template heeds
        if tokenizer.chat_template:
            self._find_form()
            wanted: dict[str, Any] = {"reasoning_effort": effort} if effort else {}
            if effort == "none":
                wanted |= _THINKING_OFF
            self.switches = {key: value for key, value in wanted.items() if self._heeds(key, value)}

    def encode(self, prompt: Prompt) -> Encoded:
        text = self._render(prompt, self.switches)
        added = dict(self.switches)
        if self._is_dated(prompt, text):
            added["template_date"] = date.today().isoformat()
        if prompt.system and not self._has_system:
            added["system_role"] = False
        is_plain = not self._tokenizer.chat_template
        return Encoded(list(self._tokenizer.encode(text, add_special_tokens=is_plain)), added)

    def sample(self) -> Tokens:
        return self.encode(_SAMPLE).tokens

    def opening(self) -> str:
        """What the template writes between the user's message and the model's reply."""
        return self._render(_SAMPLE, self.switches).rpartition(_SAMPLE.user)[2]

    def _find_form(self) -> None:
        """A template may refuse a system message, or content that is not a list of parts.

        Some leave it out without a word, so the test is whether the text comes through.
        """
        for has_system, in_parts in product((True, False), (False, True)):
            self._has_system, self._in_parts = has_system, in_parts
            with suppress(Exception):
                text = self._render(_SAMPLE, {})
                is_whole = _SAMPLE.user in text and str(_SAMPLE.system) in text
                if is_whole and "'type':" not in text:  # and the parts were not simply printed
                    return
        self._in_parts = False
        self._render(_SAMPLE, {})  # raises the template's own error, if it has one
        raise EmpathyKitError(
            f"the chat template of '{self._tokenizer.name_or_path}' leaves the message out of the "
            "prompt. Mend the template in a copy of the checkpoint, or choose another model."
        )

    def _heeds(self, key: str, value: object) -> bool:
        with suppress(Exception):  # a template may refuse a value
            return self._render(_SAMPLE, {key: value}) != self._render(_SAMPLE, {})
        return False

    def _render(self, prompt: Prompt, switches: Mapping[str, Any]) -> str:
        # A space keeps text such as "</s>" or "<|im_end|>" from becoming the control token.
        turns = [
            (m["role"], self._specials.sub(lambda s: f"{s[0][0]} {s[0][1:]}", m["content"]))
            for m in prompt.messages
        ]
        if not self._tokenizer.chat_template:
            return "\n\n".join(text for _, text in turns)
        if prompt.system and not self._has_system:
            merged = 2 if turns[1:] and turns[1][0] == "user" else 1
            turns[:merged] = [("user", "\n\n".join(text for _, text in turns[:merged]))]
        messages = [
            {"role": role, "content": [{"type": "text", "text": text}] if self._in_parts else text}
            for role, text in turns
        ]
        return str(
            self._tokenizer.apply_chat_template(
                messages, tokenize=False, add_generation_prompt=True, **switches
            )
        )

    def _is_dated(self, prompt: Prompt, text: str) -> bool:
        """Whether today's date reached the prompt: it would read otherwise with another clock."""
        template = self._tokenizer.chat_template and self._tokenizer.get_chat_template()
        if "strftime_now" not in (template or ""):
            return False
        with suppress(Exception):  # one that fails with the other clock is taken to use the date
            other = self.switches | {"chat_template": _OTHER_CLOCK + template}
            return self._render(prompt, other) != text
        return True
