"""Lists for responses that came late: a source had failed on them when its lists were made."""

from collections import Counter
from collections.abc import Iterator, Sequence
from math import ceil

from msgspec.structs import replace

from empathykit.evaluation.assignment.counterbalance import Counterbalance
from empathykit.study.records import RatingList, Shown, digest
from empathykit.study.store.contents import Contents


def catch_up_lists(
    contents: Contents, dealing: Counterbalance, lists: Sequence[RatingList], batch: str
) -> Iterator[RatingList]:
    """Each late response gets as many places as its arm's lists would have given it."""
    if dealing.sources_within:  # their lists wait until every source has answered
        return
    for arm in dealing.arms:
        own = [each for each in lists if each.arm == arm.name and not each.repeat]
        due = Counter(
            (contents.responses[item, source].id, condition)
            for each in own
            if not each.catches_up
            for item, source, condition in dealing.screens(arm, each.dialogues)
            if (item, source) in contents.responses
        )
        places = Counter(shown for each in own for shown in each.shown)
        if not (owed := due - places):
            continue
        items = {response.id: response.item for response in contents.responses.values()}
        size = max(len(each.dialogues) for each in own)
        for at, shown in enumerate(_filled(owed, places, size)):
            code = digest(batch, arm.name, at, shown)
            yield replace(
                own[0],
                id="L" + code[:12],
                block=code,
                dialogues=tuple(items[response] for response, _ in shown),
                responses=tuple(response for response, _ in shown),
                conditions=tuple(condition for _, condition in shown if condition) or None,
                catches_up=True,
                batch=batch,
            )


def _filled(owed: Counter[Shown], places: Counter[Shown], size: int) -> Iterator[list[Shown]]:
    """Spare places go to the responses with the fewest raters, so that all have the same work."""
    in_order = sorted(owed.elements())
    most_often = max(Counter(response for response, _ in in_order).values())
    count = max(ceil(len(in_order) / size), most_often)
    places = places + owed
    for at in range(count):
        shown = dict(in_order[at::count])
        for response, condition in sorted(places, key=lambda one: (places[one], digest(*one))):
            if len(shown) < size and response not in shown:
                shown[response] = condition
                places[response, condition] += 1
        yield list(shown.items())
