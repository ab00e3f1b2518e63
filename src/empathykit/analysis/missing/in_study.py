"""What a study's sources and raters failed to give, and what they have not been asked yet."""

from collections import Counter
from collections.abc import Iterator

import pandas as pd

from empathykit.analysis.missing import were_skipped
from empathykit.analysis.ratings.table import RESPONSE, Absent
from empathykit.analysis.ratings.trials import TRIAL
from empathykit.study.records import PLAIN, Rating, Response, split_topic
from empathykit.study.store.contents import Contents
from empathykit.study.store.submissions import is_sound
from empathykit.study.views.pairs import response_pairs

_Trial = tuple[str, str, str, str | None]


def absent_in_study(contents: Contents, dimension: str) -> Absent | None:
    responses, failed = asked_responses(contents), failed_ratings(contents, dimension)
    ratings = [(r.rater, r.item, r.source, r.condition, "llm", r.failure) for r in failed]
    ratings += [(*trial, "human", "left blank") for trial in _left_blank(contents, dimension)]
    if not ratings and len(responses) == len(contents.responses):
        return None
    trials = pd.DataFrame(ratings, columns=[*TRIAL, "rater_kind", "reason"])
    return Absent(responses, trials.drop_duplicates(TRIAL))


def asked_responses(contents: Contents) -> pd.DataFrame:
    """For `Absent.responses`."""
    responses = [(r.item, r.source, None if r.failure else 1, r.failure) for r in _asked(contents)]
    responses += [(*key, None, "not in the imported table") for key in _not_imported(contents)]
    return pd.DataFrame(responses, columns=[*RESPONSE, "rating", "reason"]).astype(
        {"rating": float}
    )


def failed_ratings(contents: Contents, dimension: str = PLAIN) -> list[Rating]:
    """Or failed choices. One is missing only if none of its repeats gave one."""
    versions = {recipe.id for recipe in contents.recipes.values()}
    failed = [
        rating
        for rating in contents.of_current_responses
        if rating.failure and rating.dimension == dimension and rating.recipe in versions
    ]
    rated = {(rating.rater, rating.topic) for rating in contents.ratings} if failed else set()
    return [r for r in failed if not r.reverse and (r.rater, r.topic) not in rated]


def _left_blank(contents: Contents, dimension: str) -> list[_Trial]:
    """The trials that an imported file shows people to have skipped, and not rated since."""
    keys = {response.id: key for key, response in contents.responses.items()}
    blanks = [
        (work.rater, *keys[response], condition)
        for work in filter(is_sound, contents.submissions.values())
        for response, asked, condition in map(split_topic, work.blanks or ())
        if asked == dimension and response in keys
    ]
    if not blanks:
        return []
    cells: dict[_Trial, float | None] = dict.fromkeys(blanks)
    for r in contents.ratings:
        if r.rater_kind == "human" and r.dimension == dimension:
            cells[r.rater, r.item, r.source, r.condition] = r.answer
    frame = pd.DataFrame([(*trial, cells[trial]) for trial in cells], columns=[*TRIAL, "rating"])
    return [trial for trial in cells if cells[trial] is None] if were_skipped(frame) else []


def _asked(contents: Contents) -> list[Response]:
    """The responses that count, and a failure for each that a current source did not give."""
    versions = {r.id for r in contents.recipes.values() if r.name not in contents.retired}
    failed = {
        (response.item, response.source): response
        for response in contents.every_response
        if response.failure and response.recipe in versions
    }
    return list((failed | contents.responses).values())


def _not_imported(contents: Contents) -> Iterator[tuple[str, str]]:
    """A model that was run elsewhere failed on what it lacks, if it has most prompts."""
    responses = contents.responses
    counts = Counter(
        r.source for r in responses.values() if r.source_kind == "llm" and not r.recipe
    )
    for source, count in counts.items():
        if count < len(contents.items) < 2 * count:
            yield from (
                (item, source) for item in contents.items if (item, source) not in responses
            )


def unfinished(contents: Contents, dimension: str | None = None) -> Iterator[str]:
    """A note on each source or judge that has not been run on everything."""
    responses = _asked(contents)
    for (stage, name), recipe in contents.recipes.items():
        if stage == "generate":
            noun, wanted = "prompts", set(contents.items)
            # A template that depends on labels is not meant for prompts that have none.
            asked = {r.item for r in responses if r.source == name and r.applicable is None}
        else:
            rated = (r for r in contents.responses.values() if r.item not in contents.example_items)
            noun, wanted = "responses", {response.id for response in rated}
            if contents.design.pairs:
                pairs = response_pairs(contents, contents.items.keys() - contents.example_items)
                noun, wanted = "choices", {p.id for pair in pairs for p in (pair, pair.swapped)}
            ratings = (r for r in contents.every_rating if dimension in (None, r.dimension))
            asked = {rating.shown for rating in ratings if rating.recipe == recipe.id}
        if asked and (left := len(wanted - asked)):
            yield (
                f"The {'source' if stage == 'generate' else 'judge'} {name} is unfinished: it has "
                f"not been run on {left:,} of {len(wanted):,} {noun}. `empathykit {stage}` does "
                "the rest."
            )
