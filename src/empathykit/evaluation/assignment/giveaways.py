"""What would tell a rater who wrote a reply. The phrases are English."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from statistics import median

from empathykit.errors import listing
from empathykit.io.grouping import grouped
from empathykit.study.plain_text import plain_text
from empathykit.study.records import Response
from empathykit.study.settings import DESIGN, Design

# A sign gives a source away if it is this many times as common there as in some other source.
_TIMES_AS_COMMON = 3
_TIMES_AS_LONG = 2
_EXCERPT = 70

_AN_AI = re.compile(
    r"\b(?:as|I(?:'m| am)) (?:just |only |merely )?(?:an? )?"
    r"(?:A\.?I\b|artificial intelligence|(?:large )?language model|chat ?bot|virtual assistant"
    r"|ChatGPT)",
    re.IGNORECASE,
)
_PREAMBLE = re.compile(
    r"\A\W*(?:[^\n]{0,30}\bhere(?:'s| is| are)\b[^\n.?]{0,60}"
    r"\b(?:responses?|repl(?:y|ies)|message|answer)\b"
    r"|(?:\w+ )?(?:response|reply|listener|assistant|supporter)\W{0,3}:)",
    re.IGNORECASE,
)

Find = Callable[[str], int | None]  # where in a reply the sign is


def _phrase(pattern: re.Pattern[str]) -> Find:
    def find(text: str) -> int | None:
        match = pattern.search(text.replace("\N{RIGHT SINGLE QUOTATION MARK}", "'"))
        return match.start() if match else None

    return find


def _markdown(text: str) -> int | None:
    if (plain := plain_text(text)) == text:
        return None
    return next((at for at, letter in enumerate(plain) if letter != text[at]), len(plain))


_SIGNS: dict[str, Find] = {
    "Markdown": _markdown,
    'Speaks "as an AI"': _phrase(_AN_AI),
    "A preamble": _phrase(_PREAMBLE),
}


def giveaways(design: Design, responses: Iterable[Response]) -> Iterator[str]:
    """Of the replies as they will be shown."""
    texts = {
        source: [design.sources.as_shown(response).text or "" for response in own]
        for source, own in grouped(responses, lambda response: response.source).items()
    }
    signs = {name: line for name, find in _SIGNS.items() if (line := _uneven(texts, find))}
    if longer := _longer(texts):
        signs["Far greater length"] = longer
    if not signs:
        return
    yield "Blinding: raters could tell the sources apart by these signs."
    yield from (f"  {name}: {line}" for name, line in signs.items())
    if "Markdown" in signs:
        yield f"  To hide Markdown, set plain_text = true under [sources] in {DESIGN}."
    if signs.keys() - {"Markdown"}:
        yield (
            "  To change how a model writes, edit its template in prompts/generation/ and "
            "generate again, before anyone has rated."
        )


def _uneven(texts: Mapping[str, list[str]], find: Find) -> str | None:
    found = {
        source: [text[at:] for text in own if (at := find(text)) is not None]
        for source, own in texts.items()
    }
    shares = {source: len(found[source]) / len(own) for source, own in texts.items()}
    most = max(shares, key=shares.__getitem__)
    if not shares[most] or shares[most] < _TIMES_AS_COMMON * min(shares.values()):
        return None
    counts = (f"{source} {len(found[source]):,} of {len(own):,}" for source, own in texts.items())
    return f"{listing(counts, len(texts))}. From {most}: {_excerpt(found[most][0])}"


def _longer(texts: Mapping[str, list[str]]) -> str | None:
    """In characters, since not every language has spaces between its words."""
    usual = {source: median(map(len, own)) for source, own in texts.items()}
    shortest, longest = (end(usual, key=usual.__getitem__) for end in (min, max))
    if usual[longest] <= (limit := _TIMES_AS_LONG * usual[shortest]):
        return None
    counts = (
        f"{source} {sum(len(text) > limit for text in own):,} of {len(own):,}"
        for source, own in texts.items()
    )
    example = max(texts[longest], key=len)
    return (
        f"{listing(counts, len(texts))} are over twice the median of {shortest}, which is "
        f"{usual[shortest]:,.0f} characters. From {longest}, with {len(example):,}: "
        f"{_excerpt(example)}"
    )


def _excerpt(text: str) -> str:
    shown = "".join(filter(str.isprintable, " ".join(text.split())))
    return f"“{shown[:_EXCERPT]}{'…' if len(shown) > _EXCERPT else ''}”"
