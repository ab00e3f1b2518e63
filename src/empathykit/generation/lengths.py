"""The length of the human replies, beside the length that a template asks for."""

import re
from statistics import fmean

from empathykit.errors import EmpathyKitError
from empathykit.study.records import HUMAN, Item
from empathykit.study.settings.templates import Template
from empathykit.study.store.contents import Contents

HUMAN_WORDS = "human_words"  # the template's variable
UNLIKE_IN_LENGTH = 1.5  # a ratio of mean lengths that is worth pointing out

_ASKED = re.compile(r"\b([0-9]{1,5})[\s-]words?\b", re.IGNORECASE)


def length_values(template: Template, item: Item, contents: Contents) -> dict[str, int]:
    """What this template needs to be told of the prompt's human reply."""
    if not template.uses(HUMAN_WORDS):
        return {}
    reply = contents.responses.get((item.id, HUMAN))
    if reply is None:
        raise EmpathyKitError(
            f"{template.path} asks for the length of the human reply, and the prompt '{item.id}' "
            "has none. Choose a template that gives a number of words."
        )
    return {HUMAN_WORDS: len((reply.text or "").split())}


def length_warning(template: Template, contents: Contents) -> str | None:
    """Says so if the template would make a model's replies much longer or shorter than people's."""
    replies = [each.text or "" for each in contents.responses.values() if each.source == HUMAN]
    if template.uses(HUMAN_WORDS) or not replies:
        return None
    human = fmean(len(reply.split()) for reply in replies)
    asked = _ASKED.search(f"{template.system} {template.user}")
    if asked is None:
        difference = "gives no number of words"
    elif human / UNLIKE_IN_LENGTH < int(asked[1]) < human * UNLIKE_IN_LENGTH:
        return None
    else:
        difference = f"asks for {asked[1]}"
    return (
        f"Warning: the human replies average {human:.1f} words, and the template "
        f"'{template.path.stem}' {difference}. Length alone can change a rating. To ask for each "
        f'human reply\'s own length, set template = "same-length", or put {{{{ {HUMAN_WORDS} }}}} '
        "in your template."
    )
