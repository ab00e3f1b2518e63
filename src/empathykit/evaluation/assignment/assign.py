"""The `assign` stage: a list for each participant. It only ever adds lists."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

from msgspec.structs import replace

from empathykit.errors import EmpathyKitError, listing
from empathykit.evaluation.assignment.blocks import balanced_blocks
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
from empathykit.study.store.submissions import VOID
from empathykit.study.views.exclusions import People
from empathykit.study.views.lists import finishers, standing, unfilled

# A model with fewer responses than this share of the best-covered one's is still being tried out.
_NEARLY_ALL = 0.9
_MOST_PLACES = 2_000_000

Blocks = dict[str, tuple[str, ...]]  # block -> its dialogues


@dataclass(frozen=True)
class Assignment:
    lists: dict[str, int]  # source -> its lists
    new: int
    participants: int  # still needed
    cost: float  # of those, with the platform's fee
    dialogues: int
    overlap: float  # the share of the listed responses that are in more than one list
    notes: list[str]
    _crowd: Crowd

    def __str__(self) -> str:
        crowd, total = self._crowd, sum(self.lists.values())
        arms = listing(f"{source} {count:,}" for source, count in self.lists.items())
        lines = [
            f"{total:,} lists, {self.new:,} of them new, over {self.dialogues:,} dialogues: "
            f"{arms}.",
            f"Participants needed: {self.participants:,}. Each rates one source.",
            f"Cost: {crowd.money(self.cost)}, at {crowd.money(crowd.pay)} each for "
            f"{crowd.minutes:g} minutes, plus a {crowd.platform_fee:.1%} platform fee.",
            f"A second person rates {self.overlap:.0%} of the responses. More overlap buys "
            f"power for the self-favoring test: raise `overlap` in {DESIGN}, and assign again.",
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
    stored = store.lists.read()
    lists = standing(stored, contents)
    details = {"seed": design.seed, **design.crowd.model_dump()}
    batch = Batch(
        id=digest("lists", len(stored), details), kind="lists", origin="", details=details
    )

    blocks = {each.block: each.dialogues for each in lists}
    blocks |= _new_blocks(settings, contents, blocks)
    new = list(_missing_lists(settings, contents, blocks, lists, batch.id))
    repeats = list(_repeats(People(settings, contents), lists, batch.id))
    notes = list(_too_late(contents, lists, details))
    lists += new + repeats
    notes += _cautions(settings, contents, lists, len(repeats))
    if dry_run:
        notes.append("This was a dry run: nothing was stored.")
    else:
        if new or repeats:
            store.batches.append([batch])
            store.lists.append_all(new + repeats)
        if added := restore(settings.root, [CONSENT, SITE_TEXTS, TUTORIAL, QUESTIONNAIRE]):
            notes.append(f"Added the site's texts, which the study lacked: {listing(added)}.")
        notes.append("Next: `empathykit serve --preview`, then `empathykit serve` or `pack`.")

    places = Counter(response for each in lists if not each.repeat for response in each.responses)
    by_source = Counter(each.source for each in lists)
    needed = len(unfilled(lists, contents.submissions.values()))
    return Assignment(
        {source: by_source[source] for source in contents.sources if by_source[source]},
        len(new) + len(repeats),
        needed,
        round(needed * design.crowd.pay * (1 + design.crowd.platform_fee), 2),
        len({item for dialogues in blocks.values() for item in dialogues}),
        sum(count > 1 for count in places.values()) / len(places),
        notes,
        design.crowd,
    )


def _new_blocks(settings: Settings, contents: Contents, blocks: Blocks) -> Blocks:
    """Of the dialogues that every source has answered, so that the arms can be the same."""
    crowd, valence = settings.design.crowd, settings.emotions.valence
    sizes = Counter(source for _, source in contents.responses)
    most = max((size for source, size in sizes.items() if source != HUMAN), default=0)
    sources = [source for source, size in sizes.items() if size >= _NEARLY_ALL * most]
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
        product(contents.items, sources)
    )
    if len(strata) < (1 if is_generated else crowd.responses_per_rater):
        raise EmpathyKitError(
            f"Only {len(strata):,} prompts have a response from every source, and a list takes "
            f"{crowd.responses_per_rater}. Run `empathykit generate` first."
        )
    if len(strata) * len(sources) * (1 + crowd.overlap) > _MOST_PLACES:
        raise EmpathyKitError(
            f"These lists would hold over {_MOST_PLACES:,} ratings, which is the limit. Lower "
            f"`overlap` in {DESIGN}, or use fewer prompts."
        )
    seed = f"{settings.design.seed} {len(blocks)}"
    new = balanced_blocks(strata, placed, crowd.responses_per_rater, crowd.overlap, seed)
    return {digest(seed, at, block): tuple(block) for at, block in enumerate(new)}


def _tried(contents: Contents) -> set[tuple[str, str]]:
    """The items and sources that have a response or a failure, in the current version."""
    current = {None, *(recipe.id for recipe in contents.recipes.values())}
    return {(r.item, r.source) for r in contents.every_response if r.recipe in current}


def _missing_lists(
    settings: Settings, contents: Contents, blocks: Blocks, lists: Sequence[RatingList], batch: str
) -> Iterator[RatingList]:
    """A source gets a block's list once it has answered, or failed on, each of its dialogues."""
    made = {(each.block, each.source) for each in lists}
    earlier = {each.block: each.checks for each in lists}  # a later arm gets the others' checks
    tried = _tried(contents)
    labels = len(settings.rubric.dimensions[0].labels)
    checks = settings.design.crowd.attention_checks
    for block, dialogues in blocks.items():
        # Each asks for the label after the last one's, so that always choosing one label fails.
        asked = tuple((int(block, 16) + at) % labels + 1 for at in range(checks))
        for source in contents.sources:
            keys = [(item, source) for item in dialogues]
            responses = tuple(contents.responses[k].id for k in keys if k in contents.responses)
            if (block, source) not in made and responses and tried.issuperset(keys):
                yield RatingList(
                    id="L" + digest(block, responses)[:12],
                    source=source,
                    block=block,
                    dialogues=dialogues,
                    responses=responses,
                    checks=earlier.get(block, asked),
                    batch=batch,
                )


def _repeats(people: People, lists: Sequence[RatingList], batch: str) -> Iterator[RatingList]:
    """Another copy of each list that was finished only by someone whose ratings do not count."""
    work = people.contents.submissions.values()
    every = finishers(work)
    good = finishers(s for s in work if people.counts(s.rater) and s.status not in VOID)
    alike = defaultdict(list)
    for each in lists:
        alike[frozenset(each.shown)].append(each)
    waiting = Counter(frozenset(each.shown) for each in unfilled(lists, work))
    for key, copies in alike.items():
        lacking = sum(not each.repeat for each in copies) - good[key] - waiting[key]
        first = every[key] + waiting[key]
        for repeat in range(first, first + lacking):
            code = "L" + digest(copies[0].id, repeat)[:12]
            yield replace(copies[0], id=code, repeat=repeat, batch=batch)


def _too_late(
    contents: Contents, lists: Sequence[RatingList], now: Mapping[str, Any]
) -> Iterator[str]:
    """Settings that have changed in a way that adding lists cannot honour."""
    changed: dict[str, object] = {}
    for batch in dict.fromkeys(each.batch for each in lists):
        then = contents.batches[batch].details if batch in contents.batches else now
        fixed = ("seed", "responses_per_rater", "attention_checks")
        changed = {key: then[key] for key in fixed if then[key] != now[key]} | changed
        if then["overlap"] > now["overlap"]:
            changed["overlap"] = then["overlap"]
    if changed:
        made = listing(f"{key} = {value}" for key, value in changed.items())
        yield (
            f"Note: lists that were made with {made} stay as they are. If nobody has rated from "
            "one and no pack is in use, delete data/lists.jsonl and assign again to start afresh."
        )


def _cautions(
    settings: Settings, contents: Contents, lists: Sequence[RatingList], repeats: int
) -> Iterator[str]:
    if repeats:
        yield f"Note: {repeats:,} new lists repeat those of participants who are left out."
    placed = {item for each in lists for item in each.dialogues}
    stage = "items" if contents.has_conversations else "generate"
    if count := len(contents.items) - len(placed):
        yield (
            f"Note: {count:,} prompts are in no list, since some source has no response to them. "
            f"After `empathykit {stage}`, assign again to add them."
        )
    listed = {response for each in lists for response in each.responses}
    shown = Counter(r.source for r in contents.responses.values() if r.id in listed)
    models = [] if contents.has_conversations else [model.name for model in settings.models]
    sources = dict.fromkeys([*contents.sources, *models])
    if waiting := [source for source in sources if not shown[source]]:
        yield (
            f"Note: there are no lists yet for {listing(waiting)}. Run `empathykit {stage}` and "
            "assign again before you recruit, so that the arms are randomised together."
        )
    for source in shown:
        if count := len(placed) - shown[source]:
            yield (
                f"Note: the lists of {source} lack {count:,} of the dialogues: it had failed on "
                "them, or has not finished generating."
            )
