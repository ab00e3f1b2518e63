"""What a study's sources and judges failed to give, and what they have not been asked yet."""

from collections import Counter
from collections.abc import Iterator

import pandas as pd

from empathykit.analysis.ratings.table import RESPONSE, Absent
from empathykit.analysis.ratings.trials import TRIAL
from empathykit.study.records import Response
from empathykit.study.store.contents import Contents


def absent_in_study(contents: Contents, dimension: str) -> Absent | None:
    responses = [(r.item, r.source, None if r.failure else 1, r.failure) for r in _asked(contents)]
    responses += [(*key, None, "not in the imported table") for key in _not_imported(contents)]
    versions = {recipe.id for recipe in contents.recipes.values()}
    failed = [
        rating
        for rating in contents.every_rating
        if rating.failure and rating.dimension == dimension and rating.recipe in versions
    ]
    if failed:  # a rating is missing only if none of its repeats gave one
        rated = {(rating.rater, rating.topic) for rating in contents.ratings}
        current = {response.id for response in contents.responses.values()}
        failed = [
            rating
            for rating in failed
            if rating.response in current
            and not rating.reverse
            and (rating.rater, rating.topic) not in rated
        ]
    if not failed and len(responses) == len(contents.responses):
        return None
    ratings = [(r.rater, r.item, r.source, r.condition, "llm", r.failure) for r in failed]
    return Absent(
        pd.DataFrame(responses, columns=[*RESPONSE, "rating", "reason"]).astype({"rating": float}),
        pd.DataFrame(ratings, columns=[*TRIAL, "rater_kind", "reason"]).drop_duplicates(TRIAL),
    )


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
            ratings = (r for r in contents.every_rating if dimension in (None, r.dimension))
            asked = {rating.response for rating in ratings if rating.recipe == recipe.id}
        if asked and (left := len(wanted - asked)):
            yield (
                f"The {'source' if stage == 'generate' else 'judge'} {name} is unfinished: it has "
                f"not been run on {left:,} of {len(wanted):,} {noun}. `empathykit {stage}` does "
                "the rest."
            )
