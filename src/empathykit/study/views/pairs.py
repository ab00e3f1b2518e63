"""The pairs of replies that a study compares, and the table of the choices between them."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from empathykit.study.records import Pair, Rating
from empathykit.study.settings import Pairs
from empathykit.study.store.contents import Contents

if TYPE_CHECKING:
    import pandas as pd


def source_pairs(contents: Contents, sources: Sequence[str]) -> list[tuple[str, str]]:
    """Those that the design compares among `sources`, each once, a human source first."""
    humans = {each.source for each in contents.responses.values() if each.source_kind == "human"}
    return (contents.design.pairs or Pairs()).among(sources, humans)


def response_pairs(contents: Contents, items: Iterable[str]) -> list[Pair]:
    """Those that the design compares, prompt by prompt, each in one order."""
    responses, compared = contents.responses, source_pairs(contents, contents.sources)
    return [
        Pair(responses[item, first], responses[item, second])
        for item in items
        for first, second in compared
        if (item, first) in responses and (item, second) in responses
    ]


def uncompared(contents: Contents, choices: Iterable[Rating]) -> list[Pair]:
    """The design's pairs that none of these choices is about, in either order."""
    done = {choice.shown for choice in choices}
    every = response_pairs(contents, contents.items)
    return [pair for pair in every if pair.id not in done and pair.swapped.id not in done]


def pairs_table(contents: Contents, pairs: Iterable[Pair]) -> "pd.DataFrame":
    import pandas as pd

    rows = []
    for first, second in pairs:
        item = contents.items[first.item]
        about = (item.emotion, item.situation, item.utterance)
        rows.append((item.id, first.source, second.source, *about, first.text, second.text))
    names = ["item", "first", "second", "emotion", "situation", "utterance"]
    return pd.DataFrame(rows, columns=[*names, "text_first", "text_second"])
