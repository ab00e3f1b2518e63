"""The study as the site sees it: the lists on offer, and who gets which."""

from collections import defaultdict
from collections.abc import Mapping
from functools import lru_cache

from empathykit.errors import EmpathyKitError
from empathykit.evaluation.materials import Exchanges, Materials
from empathykit.progress import say
from empathykit.study.records import HUMAN, digest
from empathykit.study.store import Store
from empathykit.study.store.submissions import SITE
from empathykit.study.views.lists import require_standing, standing, tasks_of, unfilled, work_done


def stamp(store: Store) -> tuple[int, ...]:
    """Changes when `assign`, `import` or `generate` has done something that the site should see."""
    paths = (store.lists.path, store.batches.path, store.recipes.path)
    return tuple(path.stat().st_size if path.exists() else 0 for path in paths)


class Offers:
    def __init__(self, store: Store, materials: Materials, is_first: bool) -> None:
        """Once the site is running, a problem with new lists must not stop those at work."""
        self.stamp = stamp(store)
        stored, contents = store.lists.read(), store.load()
        try:
            materials.require_conditions(require_standing(stored, contents, materials.rubric))
        except EmpathyKitError as error:
            if is_first:
                raise
            say(f"Warning: {error}")
        self.lists = {each.id: each for each in stored}
        self.materials, self.exchanges = materials, Exchanges(materials, contents)
        self.tasks = lru_cache(4096)(lambda code, rater: tasks_of(self.lists[code], rater))
        # Whoever rated on another platform has had an arm, and may have filled a list.
        self.rated_elsewhere = {
            r.rater for r in contents.every_rating if r.evaluator == HUMAN and r.batch != SITE
        }
        elsewhere = [s for s in work_done(contents) if s.platform != SITE]
        self.rated_elsewhere |= {s.rater for s in elsewhere if s.given}
        self.arms: dict[str, list[str]] = defaultdict(list)  # arm -> its lists on offer
        self.standing = {
            each.id: each for each in standing(stored, contents) if self.can_show(each.id)
        }
        for each in unfilled(self.standing.values(), elsewhere):
            self.arms[each.arm].append(each.id)

    def can_show(self, code: str) -> bool:
        """Not if the prompts were drawn again, or the list or one of its conditions was removed."""
        if code not in self.lists or self.materials.unknown_condition([self.lists[code]]):
            return False
        if bool(self.lists[code].paired) != self.materials.in_pairs:
            return False
        return all(each in self.exchanges.responses for each in self.lists[code].responses)

    def instead_of(self, code: str, holders: Mapping[str, int], lot: str) -> str:
        """For someone whose list was retired before they rated. Their arm stays, if it can."""
        if code in self.lists and (arm := self.arms.get(self.lists[code].arm)):
            return min(arm, key=lambda each: holders.get(each, 0))
        if self.can_show(code):
            return code
        return self.choose(holders, lot) or next(iter(self.standing), code)

    def choose(self, holders: Mapping[str, int], lot: str) -> str | None:
        """A free list from the arm with the fewest people who have finished or are at work.

        Ties go by `lot`, so each round of arrivals is a random permutation of the arms. Lists go
        out in the same order in every arm. An abandoned one goes last, as its holder may return.
        """
        offers = []
        for arm, codes in self.arms.items():
            free = [code for code in codes if not holders.get(code)]
            if free:
                people = sum(holders.get(code, 0) for code in codes)
                offers.append((people, digest(lot, arm), min(free, key=holders.__contains__)))
        return min(offers)[2] if offers else None
