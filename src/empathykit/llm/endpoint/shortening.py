"""Some servers cut a prompt to fit their context and answer anyway. Only the usage shows it."""

import re

from empathykit.llm import money
from empathykit.llm.base import Prompt, Reply
from empathykit.llm.providers import Profile

SHORTENED = "the endpoint read only part of the prompt"
ADVICE = (
    "the endpoint shortened a prompt to fit its context, so that reply is not used. Give the "
    "server a longer context (for Ollama, set OLLAMA_CONTEXT_LENGTH), and run the command again."
)

# Chinese, Japanese and Thai have no spaces, and there a token seldom holds over three characters.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]{{1,3}}|[^\s{_UNSPACED}]+")
_SMALLEST_CONTEXT, _USUAL_CONTEXT = 256, 2048
_KEPT = 5  # tokens at the start of a prompt, which survive the cut


def is_shortened(prompt: Prompt, reply: Reply, profile: Profile) -> bool:
    """The kit has no tokenizer for the model, so it takes only the signs that leave no doubt."""
    read = money.tokens_read(reply.usage)
    if read < _SMALLEST_CONTEXT - 1:
        return False
    text = " ".join(message["content"] for message in prompt.messages)
    context = 2 ** ((read + 1).bit_length() - 1)  # contexts, and their halves, are powers of two
    if profile.shortens_prompts and context >= _USUAL_CONTEXT and read <= context + _KEPT:
        # Ollama keeps as much as fits or, in later versions, half of that and the first tokens.
        tokens = (len(text) + len(text.encode(errors="replace"))) / 8  # other scripts need more
        return tokens > (read if read <= context else 1.25 * read)
    # A low count at any other size is more likely a server's placeholder than a context.
    is_plausible = read <= context + _KEPT or read >= 1000
    return is_plausible and len(_WORD.findall(text)) > read
