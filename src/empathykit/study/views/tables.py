"""The study's records as tables."""

from collections.abc import Iterable
from itertools import chain, product
from typing import TYPE_CHECKING

from empathykit.errors import EmpathyKitError
from empathykit.study.records import Pair, Rating, Response, topic, transcript
from empathykit.study.settings import DESIGN, Settings
from empathykit.study.store.contents import Contents
from empathykit.study.views.exclusions import People
from empathykit.study.views.moderators import column_of
from empathykit.study.views.pairs import pairs_table, uncompared
from empathykit.study.views.sources import require_sources

if TYPE_CHECKING:
    import pandas as pd

_RESPONSE_COLUMNS = ["item", "source", "source_kind", "emotion", "situation", "utterance", "text"]
_RATING_COLUMNS = [
    *("rater", "rater_kind", "item", "source", "source_kind", "rating"),
    *("emotion", "valence", "words", "dimension", "simulated", "teq"),
]
_CHOICE_COLUMNS = [
    *("rater", "rater_kind", "item", "first", "second", "choice", "first_kind", "second_kind"),
    *("words_first", "words_second", "emotion", "valence", "simulated", "teq"),
]
PARTICIPANT_COLUMNS = [
    *("rater", "sources", "ratings", "seconds_per_rating", "failed_checks"),
    *("prolific", "left_out", "teq"),
]


def responses_table(contents: Contents, only: Iterable[Response] | None = None) -> "pd.DataFrame":
    import pandas as pd

    rows = []
    responses = list(contents.responses.values() if only is None else only)
    for response in responses:
        item = contents.items[response.item]
        about = (item.emotion, item.situation, item.utterance)
        source = (response.source, response.source_kind)
        rows.append((item.id, *source, *about, response.text, response.recipe))
    frame = pd.DataFrame(rows, columns=[*_RESPONSE_COLUMNS, "version"])
    if contents.has_conversations:
        frame["conversation"] = [transcript(response.turns or ()) for response in responses]
    return frame


def ratings_table(
    settings: Settings,
    contents: Contents,
    with_excluded: bool = False,
    timed: bool = False,
    columns: Iterable[str] = (),
) -> "pd.DataFrame":
    """The ratings that count.

    A rating is its label's number on its dimension's scale, which need not start at 1.
    `with_excluded` adds those that the exclusion rules leave out, and a column that marks them.
    `timed` adds each rating's time and place in its list, if any came from the site, and what
    judges gave beside their labels. `columns` adds what is known of the raters or the prompts
    under these names.
    """
    import pandas as pd

    if settings.design.pairs:
        raise EmpathyKitError(
            f"This needs ratings of single replies, and the study has choices between two: "
            f"{DESIGN} has [pairs]. `empathykit report` analyses those, and `empathykit export "
            "comparisons` writes them."
        )
    people = People(settings, contents)
    ratings = _to_analyse(people, with_excluded)
    _require_conditions(settings, ratings)
    dimensions = {dimension.name: dimension for dimension in settings.rubric.dimensions}
    ratings = [rating for rating in ratings if rating.dimension in dimensions]
    valence = settings.emotions.valence
    rows = []
    for rating in ratings:
        dimension = dimensions[rating.dimension]
        if rating.scale != dimension.scale:
            raise EmpathyKitError(
                f"{settings.rubric.labels_of(dimension.name)} are {', '.join(dimension.scale)}, "
                f"but the ratings by '{rating.evaluator}' were given as {', '.join(rating.scale)}. "
                "Change the labels back, or run that judge again."
            )
        number = dimension.number(rating.answer or 0)
        response = contents.responses[rating.item, rating.source]
        emotion = contents.items[rating.item].emotion
        rater = contents.raters.get(rating.rater)
        rows.append(
            (
                *(rating.rater, rating.rater_kind, rating.item, rating.source),
                *(response.source_kind, number, emotion, valence.get(emotion or "")),
                len((response.text or "").split()),
                rating.dimension,
                bool(rating.simulated),
                rater.scores.get("teq") if rater else None,
            )
        )
    frame = pd.DataFrame(rows, columns=_RATING_COLUMNS).astype({"teq": float})
    if any(rating.condition for rating in ratings):
        frame["condition"] = [rating.condition for rating in ratings]
    if any(rating.guess for rating in ratings):
        frame["guess"] = [rating.guess for rating in ratings]
    if not all(directions := [dimensions[r.dimension].higher_is_better for r in ratings]):
        frame["higher_is_better"] = directions
    if timed and any(rating.position for rating in ratings):
        frame["seconds"] = pd.Series([rating.seconds for rating in ratings], dtype=float)
        frame["position"] = pd.Series([rating.position for rating in ratings], dtype="Int64")
    if timed and any(rating.probabilities for rating in ratings):
        shifts = [dimensions[rating.dimension].lowest - 1 for rating in ratings]
        expected = pd.Series([rating.expected for rating in ratings], dtype=float)
        frame["expected"] = (expected + shifts).round(6)
        frame["label_mass"] = pd.Series([rating.label_mass for rating in ratings], dtype=float)
    return _completed(frame, ratings, people, with_excluded, timed, columns)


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
    choices = _to_analyse(people, with_excluded)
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
    frame = pd.DataFrame(rows, columns=_CHOICE_COLUMNS).astype({"teq": float})
    if any(choice.probabilities for choice in choices):
        for at, name in reversed(list(enumerate(pairs.scale))):
            shares = [c.probabilities[at] if c.probabilities else None for c in choices]
            frame[f"p_{name}"] = pd.Series(shares, dtype=float)
        frame["label_mass"] = pd.Series([choice.label_mass for choice in choices], dtype=float)
    if timed and any(choice.position for choice in choices):
        frame["seconds"] = pd.Series([choice.seconds for choice in choices], dtype=float)
        frame["screen"] = pd.Series([choice.position for choice in choices], dtype="Int64")
    return _completed(frame, choices, people, with_excluded, timed, columns)


def _to_analyse(people: People, with_excluded: bool) -> list[Rating]:
    people.contents.require_rubric(people.settings.rubric)
    require_sources(people.settings, people.contents)
    return people.to_analyse(with_excluded)


def _completed(
    frame: "pd.DataFrame",
    ratings: list[Rating],
    people: People,
    with_excluded: bool,
    timed: bool,
    columns: Iterable[str],
) -> "pd.DataFrame":
    """With the last columns, which ratings and choices have alike."""
    if timed and any(rating.reason for rating in ratings):
        frame["reason"] = [rating.reason for rating in ratings]
    for name in columns:
        if name not in frame:
            frame[name] = column_of(name, frame, people.contents)
    if with_excluded:
        frame["excluded"] = frame["rater"].isin(people.excluded)
    return frame


def _require_conditions(settings: Settings, ratings: Iterable[Rating]) -> None:
    for rating in ratings:
        if rating.condition and rating.condition not in settings.design.conditions.levels:
            raise EmpathyKitError(
                f"'{rating.evaluator}' rated under the condition {rating.condition}, which "
                f"{DESIGN} no longer has. Change it back, or run that judge again."
            )


def gaps(people: People) -> list[tuple[Response, str | None]]:
    """Each response and condition that, on some dimension, has no person's rating that counts."""
    rated = {rating.topic for given in people.counted.values() for rating in given}
    names, levels = list(people.settings.rubric.scales), people.settings.design.conditions.levels
    return [
        (response, condition)
        for response, condition in product(people.contents.responses.values(), levels or [None])
        if any(topic(response.id, name, condition) not in rated for name in names)
    ]


def unrated(people: People) -> list[Response] | list[Pair]:
    if people.settings.design.pairs:
        return uncompared(people.contents, chain(*people.counted.values()))
    return list({response.id: response for response, _ in gaps(people)}.values())


def unrated_table(people: People) -> "pd.DataFrame":
    """A response has a row for each condition under which it lacks a rating."""
    if people.settings.design.pairs:
        return pairs_table(
            people.contents, uncompared(people.contents, chain(*people.counted.values()))
        )
    missing = gaps(people)
    frame = responses_table(people.contents, [response for response, _ in missing])
    if people.settings.design.conditions.levels:
        frame["condition"] = [condition for _, condition in missing]
    return frame


def participants_table(people: People) -> "pd.DataFrame":
    """Everyone who has ratings, under their pseudonym, those who are left out included."""
    import pandas as pd

    people.contents.require_kind()
    rows = []
    for rater, given in people.ratings.items():
        about, prolific = people.contents.raters.get(rater), people.on_prolific.get(rater)
        conditions = sorted({rating.condition for rating in given if rating.condition})
        scales = about.answers if about else {}
        rows.append(
            {
                "rater": rater,
                "sources": "; ".join(sorted({name for r in given for name in r.sources})),
                **({"conditions": "; ".join(conditions)} if conditions else {}),
                "ratings": len(given),
                "seconds_per_rating": round(people.pace[rater][1], 1)
                if rater in people.pace
                else None,
                "failed_checks": people.failed_checks.get(rater),
                "prolific": prolific and prolific.status.replace("submitted", "awaiting review"),
                "left_out": people.left_out.get(rater),
                "teq": None,
                **(about.scores if about else {}),
                **{f"{s}_{at}": answer for s in scales for at, answer in enumerate(scales[s], 1)},
            }
        )
    frame = pd.DataFrame(rows, columns=None if rows else PARTICIPANT_COLUMNS)
    whole = [name for name in frame.columns if name[-1].isdigit() or name == "failed_checks"]
    return frame.astype(dict.fromkeys(whole, "Int64"))
