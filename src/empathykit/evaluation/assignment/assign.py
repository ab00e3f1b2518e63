"""The `assign` stage: a list for each participant. It only ever adds lists."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

from msgspec.structs import replace

from empathykit.errors import EmpathyKitError, listing
from empathykit.evaluation.assignment.blocks import balanced_blocks
from empathykit.evaluation.assignment.catching_up import catch_up_lists
from empathykit.evaluation.assignment.counterbalance import Counterbalance
from empathykit.evaluation.assignment.notes import cautions, too_late
from empathykit.evaluation.assignment.pairing import Pairing, PairScreen
from empathykit.evaluation.assignment.soundness import (
    refusal,
    require_sound,
    too_few_people,
    uncollected,
)
from empathykit.study.records import HUMAN, Batch, RatingList, digest
from empathykit.study.settings import (
    CONSENT,
    DESIGN,
    QUESTIONNAIRE,
    SITE_TEXTS,
    TUTORIAL,
    Crowd,
    Settings,
)
from empathykit.study.settings.layout import restore
from empathykit.study.store import Store
from empathykit.study.store.contents import Contents
from empathykit.study.views.exclusions import People
from empathykit.study.views.lists import finishers, standing, unfilled, work_done, work_that_counts
from empathykit.study.views.sources import require_sources, sources_to_deal

# A model with fewer responses than this share of the best-covered one's is still being tried out.
_NEARLY_ALL = 0.9
_MOST_PLACES = 2_000_000

Blocks = dict[str, tuple[str, ...]]  # block -> its dialogues


@dataclass(frozen=True)
class Assignment:
    """The participants' lists that a study has, and what it will cost to fill them."""

    lists: dict[str, int]  # arm -> its lists; in the reference design, an arm is a source
    new: int
    participants: int  # still needed
    cost: float  # of those, with the platform's fee
    dialogues: int
    overlap: float  # the share of the listed responses or pairs that are in more than one list
    notes: list[str]
    _crowd: Crowd
    _dealing: Counterbalance

    def __str__(self) -> str:
        crowd, total = self._crowd, sum(self.lists.values())
        arms = listing(f"{arm} {count:,}" for arm, count in self.lists.items())
        if self._dealing.rotations > 1:
            ends = dict.fromkeys(f"{end(self.lists.values()):,}" for end in (min, max))
            arms = f"{' to '.join(ends)} in each of {len(self.lists):,} counterbalanced arms"
        shown, more = "responses", "More overlap buys power for the self-favoring test"
        if isinstance(self._dealing, Pairing):
            shown, more = "pairs", "More overlap measures agreement better"
        lines = [
            f"{total:,} lists, {self.new:,} of them new, over {self.dialogues:,} dialogues: "
            f"{arms}.",
            f"Participants needed: {self.participants:,}. Each rates {self._dealing}.",
            f"Cost: {crowd.money(self.cost)}, at {crowd.money(crowd.pay)} each for "
            f"{crowd.minutes:g} minutes, plus a {crowd.platform_fee:.1%} platform fee.",
            f"A second person rates {self.overlap:.0%} of the {shown}. {more}: raise `overlap` in "
            f"{DESIGN}, and assign again.",
        ]
        if not self.overlap:
            lines.append("Without overlap, people's agreement cannot be measured.")
        return "\n".join(lines + self.notes)


def assign(settings: Settings, store: Store, dry_run: bool) -> Assignment:
    if dry_run:
        return _assign(settings, store, dry_run)
    with store.writing():
        return _assign(settings, store, dry_run)


def _assign(settings: Settings, store: Store, dry_run: bool) -> Assignment:
    contents, design = store.load(), settings.design
    contents.first_items()
    contents.require_rubric(settings.rubric)
    require_sources(settings, contents)
    if not contents.sources:
        raise EmpathyKitError(f"Every source is retired. Take one out of `retired` in {DESIGN}.")
    stored = store.lists.read()
    sources = sources_to_deal(contents)
    dealing = (
        Pairing.among(contents, sources) if design.pairs else Counterbalance.of(design, sources)
    )
    batch = _batch(contents, dealing, len(stored))
    lists = [] if batch.replaces else standing(stored, contents)

    blocks = {each.block: each.dialogues for each in lists if not each.catches_up}
    blocks |= _new_blocks(settings, contents, dealing, blocks)
    # The reference design has always been dealt at any size, for a trial of the site.
    few = list(too_few_people(dealing, len(blocks)))
    if few and design.factors:
        raise refusal(few)
    if isinstance(dealing, Pairing):
        new = list(_lists_of_pairs(settings, contents, dealing, blocks, lists, batch.id))
    else:
        new = list(_missing_lists(settings, contents, dealing, blocks, lists, batch.id))
    new += catch_up_lists(contents, dealing, lists, batch.id)
    repeats = list(_repeats(People(settings, contents), lists, batch.id))
    notes = [f"Warning: {problem}" for problem in (*few, *uncollected(settings, contents))]
    if batch.replaces and stored:
        notes.append(
            "Note: the design has changed, and these lists replace the earlier ones. Restart the "
            "site, and do not use a pack that was made before."
        )
    notes += too_late(contents, lists, batch.details)
    lists += new + repeats
    notes += cautions(settings, contents, lists, len(repeats))
    if dry_run:
        notes.append("This was a dry run: nothing was stored.")
    else:
        if new or repeats:
            store.batches.append([batch])
            store.lists.append_all(new + repeats)
        if added := restore(settings.root, [CONSENT, SITE_TEXTS, TUTORIAL, QUESTIONNAIRE]):
            notes.append(f"Added the site's texts, which the study lacked: {listing(added)}.")
        packs = "" if design.pairs else " or `pack`"
        notes.append(f"Next: `empathykit serve --preview`, then `empathykit serve`{packs}.")

    firsts = (each for each in lists if not each.repeat)  # a pair is the same in either order
    places = Counter(frozenset(shown) for each in firsts for shown in each.pairs or each.shown)
    by_arm = Counter(each.arm for each in lists)
    needed = len(unfilled(lists, work_done(contents)))
    return Assignment(
        {arm.name: by_arm[arm.name] for arm in dealing.arms if by_arm[arm.name]},
        len(new) + len(repeats),
        needed,
        round(needed * design.crowd.pay * (1 + design.crowd.platform_fee), 2),
        len({item for dialogues in blocks.values() for item in dialogues}),
        sum(count > 1 for count in places.values()) / len(places),
        notes,
        design.crowd,
        dealing,
    )


def _batch(contents: Contents, dealing: Counterbalance, stored: int) -> Batch:
    """It records the design, and replaces the lists that were made under another."""
    design, dealt = contents.design, contents.dealt
    details: dict[str, Any] = {"seed": design.seed, **design.crowd.model_dump()}
    if design.fixed_by_rating:
        details["factors"] = design.fixed_by_rating
    shared = list(dealing.sources) if dealing.sources_within else []
    if shared:
        details["sources"] = shared
    is_changed = dealt.differences(design) or shared != dealt.sources
    replaces = tuple(batch.id for batch in dealt.batches if is_changed and not dealt.is_rated)
    name = digest("lists", stored, details, *sorted(dealt.replaced.union(replaces)))
    return Batch(id=name, kind="lists", origin="", replaces=replaces or None, details=details)


def _new_blocks(
    settings: Settings, contents: Contents, dealing: Counterbalance, blocks: Blocks
) -> Blocks:
    """Of the dialogues that every source has answered, so that the arms can be the same."""
    crowd, valence = settings.design.crowd, settings.emotions.valence
    items = [item for item in contents.items if item not in contents.without_human_reply]
    sizes = Counter(s for item, s in contents.responses if item not in contents.without_human_reply)
    most = max((size for source, size in sizes.items() if source != HUMAN), default=0)
    sources = [
        s for s in dealing.sources if dealing.sources_within or sizes[s] >= _NEARLY_ALL * most
    ]
    placed = Counter(item for dialogues in blocks.values() for item in dialogues)
    strata = {
        item.id: (valence.get(item.emotion or "") or "", item.emotion or "")
        for item in contents.items.values()
        if placed[item.id] or all((item.id, source) in contents.responses for source in sources)
    }
    if contents.has_conversations and not strata:
        raise EmpathyKitError(
            f"No prompt has a conversation from each of {listing(sources)}, and every "
            "arm's lists show the same prompts. In your table, give the conversations that "
            "answer one prompt the same id. Judges and `import` need no such pairing."
        )
    is_generated = contents.has_conversations or _tried(contents).issuperset(
        product(items, sources)
    )
    size = crowd.responses_per_rater // dealing.showings
    if len(strata) < (1 if is_generated else size):
        raise EmpathyKitError(
            f"Only {len(strata):,} prompts have a response from every source, and a list takes "
            f"{size}. Run `empathykit generate` first."
        )
    if settings.design.factors:
        require_sound(settings.design, dealing, crowd.responses_per_rater, len(strata))
    cells = max(len(sources) * len(dealing.conditions), dealing.rotations)
    if len(strata) * cells * (1 + crowd.overlap) > _MOST_PLACES:
        raise EmpathyKitError(
            f"These lists would hold over {_MOST_PLACES:,} ratings, which is the limit. Lower "
            f"`overlap` in {DESIGN}, or use fewer prompts."
        )
    seed = f"{settings.design.seed} {len(blocks)}"
    new = balanced_blocks(strata, placed, size, crowd.overlap, seed)
    return {digest(seed, at, block): tuple(block) for at, block in enumerate(new)}


def _tried(contents: Contents) -> set[tuple[str, str]]:
    """The items and sources that have a response or a failure, in the current version."""
    current = {None, *(recipe.id for recipe in contents.recipes.values())}
    return {(r.item, r.source) for r in contents.every_response if r.recipe in current}


def _missing_lists(
    settings: Settings,
    contents: Contents,
    dealing: Counterbalance,
    blocks: Blocks,
    lists: Sequence[RatingList],
    batch: str,
) -> Iterator[RatingList]:
    """An arm gets a block's list once its sources have answered, or failed on, each dialogue."""
    made = {(each.block, each.arm) for each in lists}
    earlier = {each.block: each.checks for each in lists}  # a later arm gets the others' checks
    tried, arms, factors = _tried(contents), dealing.arms, settings.design.factors
    for block, dialogues in blocks.items():
        if dealing.sources_within and block in earlier:
            continue
        for arm in (arm for arm in arms if (block, arm.name) not in made):
            screens = list(dealing.screens(arm, dialogues))
            shown = [screen for screen in screens if screen[:2] in contents.responses]
            if not shown or not tried.issuperset(screen[:2] for screen in screens):
                continue
            responses = tuple(contents.responses[screen[:2]].id for screen in shown)
            conditions = tuple(screen.condition for screen in shown if screen.condition)
            is_reference = not settings.design.fixed_by_rating
            named_by = (block, responses) if is_reference else (block, responses, conditions, batch)
            yield RatingList(
                id="L" + digest(*named_by)[:12],
                source="" if dealing.sources_within else dealing.sources[arm.source],
                block=block,
                version=arm.name if factors else None,
                dialogues=dialogues,
                responses=responses,
                conditions=conditions or None,
                checks=earlier.get(block, _checks(settings, block)),
                batch=batch,
            )


def _lists_of_pairs(
    settings: Settings,
    contents: Contents,
    pairing: Pairing,
    blocks: Blocks,
    lists: Sequence[RatingList],
    batch: str,
) -> Iterator[RatingList]:
    by_id = {response.id: response for response in contents.every_response}
    earlier = (
        PairScreen(by_id[first].item, by_id[first].source, by_id[second].source)
        for each in lists
        if not each.repeat
        for first, second in each.pairs
    )
    made = {each.block for each in lists}
    new = {block: dialogues for block, dialogues in blocks.items() if block not in made}
    for (block, arm), screens in pairing.deal(new, earlier).items():
        responses = [
            contents.responses[item, side].id for item, *sides in screens for side in sides
        ]
        yield RatingList(
            id="L" + digest(block, responses, batch)[:12],
            source="",
            block=block,
            version=arm,
            dialogues=blocks[block],
            responses=tuple(responses),
            paired=True,
            checks=_checks(settings, block),
            batch=batch,
        )


def _checks(settings: Settings, block: str) -> tuple[int, ...]:
    """Each asks for the label after the last one's, so that always choosing one label fails."""
    labels, checks = settings.rubric.dimensions[0].labels, settings.design.crowd.attention_checks
    return tuple((int(block, 16) + at) % len(labels) + 1 for at in range(checks))


def _repeats(people: People, lists: Sequence[RatingList], batch: str) -> Iterator[RatingList]:
    """Another copy of each list that was finished only by someone whose ratings do not count."""
    work = work_done(people.contents)
    every, good = finishers(work), finishers(work_that_counts(people))
    alike = defaultdict(list)
    for each in lists:
        if people.contents.retired_responses.isdisjoint(each.responses):
            alike[frozenset(each.shown)].append(each)
    waiting = Counter(frozenset(each.shown) for each in unfilled(lists, work))
    for key, copies in alike.items():
        lacking = sum(not each.repeat for each in copies) - good[key] - waiting[key]
        first = every[key] + waiting[key]
        for repeat in range(first, first + lacking):
            code = "L" + digest(copies[0].id, repeat)[:12]
            yield replace(copies[0], id=code, repeat=repeat, batch=batch)
