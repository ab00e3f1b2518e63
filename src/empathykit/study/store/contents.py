"""What the records add up to: which responses and ratings count, and what has failed."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from itertools import zip_longest
from typing import TypeVar

from msgspec.structs import replace

from empathykit.errors import EmpathyKitError
from empathykit.study.records import (
    HUMAN,
    STARTED,
    Batch,
    Item,
    Outcome,
    Rater,
    Rating,
    RatingList,
    Recipe,
    Response,
    Stage,
    Submission,
)
from empathykit.study.settings import DESIGN, Design
from empathykit.study.settings.examples import Example, items_among
from empathykit.study.settings.rubric import Rubric
from empathykit.study.store.dealt import Dealt
from empathykit.study.store.submissions import merged, voided, with_guesses
from empathykit.study.store.votes import voted

T = TypeVar("T", bound=Outcome)


def settled(outcomes: Iterable[T]) -> list[T]:
    """One record for each piece of work: its first result, or else its latest failure."""
    by_id: dict[str, T] = {}
    for outcome in outcomes:
        if outcome.id not in by_id or by_id[outcome.id].failure:
            by_id.pop(outcome.id, None)  # so that failures stand in the order of their last try
            by_id[outcome.id] = outcome
    return list(by_id.values())


class Contents:
    def __init__(
        self,
        items: Sequence[Item],
        responses: Sequence[Response],
        ratings: Sequence[Rating],
        raters: Sequence[Rater],
        recipes: Sequence[Recipe],
        batches: Sequence[Batch],
        submissions: Sequence[Submission] = (),
        design: Design | None = None,
        read_lists: Callable[[], list[RatingList]] = list,
    ) -> None:
        self.design, self._read_lists = design or Design(), read_lists
        self._records = items, responses, ratings, raters, recipes, batches, submissions
        self.batches = {batch.id: batch for batch in batches}
        # Imports that were undone, or that a crash cut short.
        gone = {old for batch in batches if batch.kind == "undo" for old in batch.replaces or ()}
        self.unclosed = [b for b in self.batches.values() if b.kind == STARTED and b.id not in gone]
        gone.update(batch.id for batch in self.unclosed)
        self.gone = gone
        self.imports = [b for b in self.batches.values() if b.kind == "import" and b.id not in gone]
        self.submission_log = [s for s in submissions if s.batch not in gone]
        self.submissions = merged(self.submission_log)
        self.voided = voided(self.submissions.values())
        if gone or self.voided:
            ratings = [
                r
                for r in ratings
                if r.batch not in gone and (r.rater, r.topic, r.answer) not in self.voided
            ]
        drawn = {item.batch for item in items}
        replaced = {old for batch in batches if batch.id in drawn for old in batch.replaces or ()}
        self.items = {item.id: item for item in items if item.batch not in replaced}
        self.raters = {rater.id: rater for rater in reversed(raters) if rater.batch not in gone}
        self.recipe_log = recipes
        # "Every" includes failures, and results of versions that are no longer current.
        self.every_response = [
            response
            for response in settled(responses)
            if response.item in self.items
            and (not response.is_drawn or response.batch == self.items[response.item].batch)
        ]
        if (sources := self.design.sources).human:
            self.every_response = [
                replace(r, source_kind="human") if sources.is_human(r.source) else r
                for r in self.every_response
            ]
        self.every_rating = with_guesses(settled(ratings), self.submission_log, self.submissions)
        self.dealt = Dealt(self.batches.values(), self.every_rating)

    def plus(
        self,
        ratings: Sequence[Rating] = (),
        raters: Sequence[Rater] = (),
        batches: Sequence[Batch] = (),
        submissions: Sequence[Submission] = (),
    ) -> "Contents":
        """What the study would hold with these records too."""
        items, responses, old_ratings, old_raters, recipes, old_batches, old_submissions = (
            self._records
        )
        return Contents(
            items,
            responses,
            [*old_ratings, *ratings],
            [*old_raters, *raters],
            recipes,
            [*old_batches, *batches],
            [*old_submissions, *submissions],
            self.design,
            self._read_lists,
        )

    @cached_property
    def lists(self) -> list[RatingList]:
        """Every stored list, read when it is first needed."""
        return self._read_lists()

    @cached_property
    def batched(self) -> list[Rating | Submission | Item | RatingList]:
        """The records whose batch decides whether they count, those that do not included."""
        items, _, ratings, *_, submissions = self._records
        return [*(r for r in ratings if r.batch), *submissions, *items, *self.lists]

    @cached_property
    def recipes(self) -> dict[tuple[Stage, str], Recipe]:
        """The current version of each source and judge: the last one run that has a result.

        So a run that fails from the start, with a wrong key for instance, hides nothing. A version
        that people have rated stays current whatever is run.
        """
        outcomes: list[Outcome] = [*self.every_response, *self.every_rating]
        fruitful = {outcome.recipe for outcome in outcomes if not outcome.failure}
        rated = self.rated_by_people
        by_claim = sorted(self.recipe_log, key=lambda r: (r.id in rated, r.id in fruitful))
        return {(recipe.stage, recipe.name): recipe for recipe in by_claim}

    @cached_property
    def rated_by_people(self) -> set[str | None]:
        """The versions of sources that real people have rated."""
        rated = {each for r in self.every_rating if r.evaluator == HUMAN for each in r.responses}
        return {response.recipe for response in self.every_response if response.id in rated}

    def superseded(self, recipe: Recipe) -> int:
        """How many results other versions of this source or judge have, and this one lacks."""
        others = {r.id for r in self.recipe_log if (r.stage, r.name) == (recipe.stage, recipe.name)}
        others.discard(recipe.id)
        if not others:
            return 0
        if recipe.stage == "generate":
            return sum(r.recipe in others and not r.failure for r in self.every_response)
        made = [(r.recipe, r.copy_of or r.id) for r in self.every_rating if not r.failure]
        kept = {call for version, call in made if version == recipe.id}
        return len({call for version, call in made if version in others} - kept)

    def spent(self, recipe: Recipe) -> float:
        """What a version's calls cost, those that failed and were made again included."""
        _, responses, ratings, *_ = self._records
        outcomes = responses if recipe.stage == "generate" else ratings
        return sum(o.call.cost or 0 for o in outcomes if o.call and o.recipe == recipe.id)

    def is_asked_for(self, rating: Rating) -> bool:
        """A study has choices between pairs or ratings of single replies, and never both."""
        return (rating.second_response is None) == (self.design.pairs is None)

    def require_kind(self) -> None:
        """Under the other kind of design, it would seem that people had done nothing."""
        if any(r.evaluator == HUMAN and not self.is_asked_for(r) for r in self.every_rating):
            done = "rated single replies" if self.design.pairs else "chosen between pairs"
            raise EmpathyKitError(
                f"People have {done} in this study, but {DESIGN} now has "
                f"{'' if self.design.pairs else 'no '}[pairs]. Change it back; for another "
                "design, `empathykit init` a new study."
            )

    def require_rubric(self, rubric: Rubric) -> None:
        """People's ratings cannot be given again, so they fix their scales and their design."""
        self.require_kind()
        self.dealt.require(self.design)
        scales = rubric.scales
        by_people = [rating for rating in self.every_rating if rating.evaluator == HUMAN]
        rated = {(rating.dimension, rating.scale) for rating in by_people}
        for dimension, labels in sorted(rated):
            if dimension not in scales:
                raise EmpathyKitError(
                    f"People have rated '{dimension}' in this study, as {', '.join(labels)}, but "
                    f"[scale] in {DESIGN} no longer asks that. Change it back. A rubric can gain "
                    "dimensions; for another rubric, `empathykit init` a new study."
                )
            if scales[dimension] != labels and self.design.pairs:
                raise EmpathyKitError(
                    f"People have chosen {'with' if 'tie' in labels else 'without'} ties in this "
                    f"study. Change `ties` under [pairs] in {DESIGN} back."
                )
            if scales[dimension] != labels:
                raise EmpathyKitError(
                    f"{rubric.labels_of(dimension)} are {', '.join(scales[dimension])}, but people "
                    f"have rated this study as {', '.join(labels)}. Change the labels back."
                )

    def items_among(self, examples: Sequence[Example]) -> set[str]:
        return items_among(examples, self.items, self.responses.values()) if examples else set()

    @cached_property
    def example_items(self) -> set[str]:
        """The prompts that some judge has as examples. Agreement is measured without them."""
        judges = (recipe for recipe in self.recipes.values() if recipe.stage == "judge")
        return self.items_among([e for r in judges for e in r.constants.get("examples", ())])

    @cached_property
    def has_conversations(self) -> bool:
        """Whether whole conversations are rated, and not single replies."""
        return any(response.turns for response in self.every_response)

    @cached_property
    def without_human_reply(self) -> set[str]:
        """The prompts that lack one, in a study whose other prompts have one."""
        if self.has_conversations or HUMAN not in self.sources:
            return set()
        return {item for item in self.items if (item, HUMAN) not in self.responses}

    def require_replies(self) -> None:
        if self.has_conversations:
            raise EmpathyKitError(
                "This study rates whole conversations, and one reply to an opening cannot be "
                "compared with those. Add each model's conversations to your table, with a "
                "'source' column, and run `empathykit items --from TABLE` again."
            )

    @cached_property
    def _current(self) -> set[str | None]:
        return {None, *(recipe.id for recipe in self.recipes.values())}

    @cached_property
    def _latest(self) -> list[Response]:
        return [r for r in self.every_response if not r.failure and r.recipe in self._current]

    @cached_property
    def retired(self) -> list[str]:
        """The sources that are stored, but neither rated nor analysed."""
        sources = dict.fromkeys(response.source for response in self.every_response)
        return list(filter(self.design.sources.is_retired, sources))

    @cached_property
    def retired_responses(self) -> set[str]:
        return {response.id for response in self._latest if response.source in self.retired}

    @cached_property
    def responses(self) -> dict[tuple[str, str], Response]:
        """The responses that count, by item and source."""
        return {(r.item, r.source): r for r in self._latest if r.source not in self.retired}

    @cached_property
    def ratings(self) -> list[Rating]:
        """The ratings that count: by people or current judges, of responses that count."""
        return voted(
            r for r in self.of_current_responses if not r.failure and r.recipe in self._current
        )

    @cached_property
    def of_current_responses(self) -> list[Rating]:
        """Every rating, or every choice, that is about responses that count."""
        current = {response.id for response in self.responses.values()}
        return [
            rating
            for rating in self.every_rating
            if self.is_asked_for(rating) and current.issuperset(rating.responses)
        ]

    @cached_property
    def sources(self) -> list[str]:
        """The human arm first, then the others in the order in which they were added."""
        return sorted(dict.fromkeys(source for _, source in self.responses), key=HUMAN.__ne__)

    def first_items(self, limit: int | None = None) -> list[Item]:
        """The items, taking the emotions in turn, so that any first few are balanced."""
        if not self.items:
            raise EmpathyKitError("The study has no prompts yet. Run `empathykit items` first.")
        if limit is not None and limit < 1:
            raise EmpathyKitError(f"The limit is a number of prompts, 1 or more, not {limit}.")
        by_emotion = defaultdict(list)
        for item in self.items.values():
            by_emotion[item.emotion].append(item)
        return [item for turn in zip_longest(*by_emotion.values()) for item in turn if item][:limit]
