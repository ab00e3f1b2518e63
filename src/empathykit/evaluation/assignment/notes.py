"""What `assign` has to say of the lists, beside their number and cost."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from empathykit.errors import listing
from empathykit.evaluation.assignment.giveaways import giveaways
from empathykit.io.tables.headings import is_source, words_in
from empathykit.study.records import RatingList
from empathykit.study.settings import DESIGN, Settings
from empathykit.study.store.contents import Contents


def too_late(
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


def cautions(
    settings: Settings, contents: Contents, lists: Sequence[RatingList], repeats: int
) -> Iterator[str]:
    if repeats:
        yield f"Note: {repeats:,} new lists repeat those of participants who are left out."
    placed = {item for each in lists for item in each.dialogues}
    stage = "items" if contents.has_conversations else "generate"
    if unanswered := contents.without_human_reply - placed:
        yield (
            f"Note: {len(unanswered):,} prompts have no human reply, and every arm shows the same "
            "prompts, so no list has them. To list them, add their replies with `empathykit "
            f"items`, or retire the source human in {DESIGN}."
        )
    if count := len(contents.items) - len(placed) - len(unanswered):
        yield (
            f"Note: {count:,} prompts are in no list, since some source has no response to them. "
            f"After `empathykit {stage}`, assign again to add them."
        )
    listed = {response for each in lists for response in each.responses}
    responses = [r for r in contents.responses.values() if r.id in listed]
    shown = Counter(response.source for response in responses)
    models = [] if contents.has_conversations else [model.name for model in settings.models]
    sources = dict.fromkeys([*contents.sources, *models])
    waiting = [source for source in sources if not shown[source]]
    if waiting and settings.design.sources.vary == "within" and contents.dealt.is_rated:
        yield (
            f"Note: no list has {listing(waiting)}. Sources share the lists, and people have "
            "begun to rate, so a source cannot join them now. Judges can still rate it."
        )
    elif waiting:
        yield (
            f"Note: there are no lists yet for {listing(waiting)}. Run `empathykit {stage}` and "
            "assign again before you recruit, so that the arms are randomised together."
        )
    kinds = {response.source_kind for response in contents.responses.values()}
    if settings.design.conditions.misleads(kinds):
        yield (
            "Note: some labels are false, so participants are debriefed at the end. Your ethics "
            "approval must cover that."
        )
    elif unclaimed := [
        name
        for name, level in settings.design.conditions.levels.items()
        if not level.claims and any(map(is_source, words_in(level.text)))
    ]:
        yield (
            f"Warning: the text of {listing(unclaimed)} may name an author, but without `claims` "
            f'nobody is debriefed. If it does, add claims = "human" or "llm" in {DESIGN}.'
        )
    if settings.design.scale.guess and len(kinds) == 1:
        yield (
            f"Note: every source is {'human' if 'human' in kinds else 'an LLM'}, so the guesses "
            "can show a lean to one answer, but not whether people can tell the two apart."
        )
    for source in shown:
        if count := len(placed) - shown[source]:
            yield (
                f"Note: the lists of {source} lack {count:,} of the dialogues: it had failed on "
                "them, or has not finished generating. After `empathykit generate`, assign again."
            )
    yield from giveaways(settings.design, responses)
