"""The pairs of replies that a study compares, and the table of the choices between them."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from empathykit.errors import EmpathyKitError
from empathykit.study.records import Pair, Rating
from empathykit.study.settings import DESIGN, Pairs, Settings
from empathykit.study.store.contents import Contents
from empathykit.study.views.exclusions import People
from empathykit.study.views.moderators import column_of
from empathykit.study.views.sources import require_sources

if TYPE_CHECKING:
    import pandas as pd

_COLUMNS = [
    *("rater", "rater_kind", "item", "first", "second", "choice", "first_kind", "second_kind"),
    *("words_first", "words_second", "emotion", "valence", "simulated", "teq"),
]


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


def comparisons_table(
    settings: Settings,
    contents: Contents,
    with_excluded: bool = False,
    timed: bool = False,
    columns: Iterable[str] = (),
) -> "pd.DataFrame":
    """The choices that count. The options are those of `ratings_table`."""
    import pandas as pd

    if not (pairs := settings.design.pairs):
        raise EmpathyKitError(
            f"The study has ratings of single replies, and no comparisons: {DESIGN} has no [pairs]."
        )
    people = People(settings, contents)
    choices = people.to_analyse(with_excluded)
    contents.require_rubric(settings.rubric)
    require_sources(settings, contents)
    valence, rows = settings.emotions.valence, []
    words = {r.id: len((r.text or "").split()) for r in contents.responses.values()}
    for choice in choices:
        if choice.scale != pairs.scale:
            raise EmpathyKitError(
                f"'{choice.evaluator}' chose {'without' if pairs.ties else 'with'} ties. Change "
                f"`ties` under [pairs] in {DESIGN} back, or run that judge again."
            )
        first, second = (contents.responses[choice.item, source] for source in choice.sources)
        emotion, rater = contents.items[choice.item].emotion, contents.raters.get(choice.rater)
        rows.append(
            (
                *(choice.rater, choice.rater_kind, choice.item, first.source, second.source),
                choice.scale[(choice.rating or 0) - 1],
                *(first.source_kind, second.source_kind, words[first.id], words[second.id]),
                *(emotion, valence.get(emotion or ""), bool(choice.simulated)),
                rater.scores.get("teq") if rater else None,
            )
        )
    frame = pd.DataFrame(rows, columns=_COLUMNS).astype({"teq": float})
    if any(choice.probabilities for choice in choices):
        for at, name in reversed(list(enumerate(pairs.scale))):
            shares = [c.probabilities[at] if c.probabilities else None for c in choices]
            frame[f"p_{name}"] = pd.Series(shares, dtype=float)
        frame["label_mass"] = pd.Series([choice.label_mass for choice in choices], dtype=float)
    if timed and any(choice.position for choice in choices):
        frame["seconds"] = pd.Series([choice.seconds for choice in choices], dtype=float)
        frame["screen"] = pd.Series([choice.position for choice in choices], dtype="Int64")
    if timed and any(choice.reason for choice in choices):
        frame["reason"] = [choice.reason for choice in choices]
    for name in columns:
        if name not in frame:
            frame[name] = column_of(name, frame, contents)
    if with_excluded:
        frame["excluded"] = frame["rater"].isin(people.excluded)
    return frame
