"""What a list shows and in which order, which lists still stand, and which are done."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import dropwhile
from typing import NamedTuple

from msgspec.structs import replace

from empathykit.errors import EmpathyKitError
from empathykit.io.grouping import grouped
from empathykit.study.records import HUMAN, RatingList, Shown, Submission, digest, split_topic
from empathykit.study.settings import DESIGN
from empathykit.study.settings.rubric import Rubric
from empathykit.study.store.contents import Contents
from empathykit.study.store.submissions import VOID
from empathykit.study.views.exclusions import People

CODE = re.compile(r"q[0-9a-f]{12}")
DEBRIEFING = "debriefing"  # a pack's name for the question of whether to withdraw
NO_CODE = "none"  # in a pack's table, beyond the end of a short list

_IN_A_TABLE = Submission(
    id="", rater="", platform="", status="submitted", checks={}, given={}, batch=""
)


class Task(NamedTuple):
    """One screen: a response to rate, two to choose between, or an attention check."""

    code: str  # opaque, and short enough to be a Qualtrics question id
    response: str | None
    asked: int | None
    condition: str | None = None
    second: str | None = None  # the response that is shown beside it

    def code_for(self, dimension: str) -> str:
        """Where each of a rubric's questions needs an id of its own."""
        return "q" + digest(self.code, dimension)[:12]

    @property
    def guess_code(self) -> str:
        return self.code_for("who wrote it")

    def asks(self, labels: Sequence[str]) -> int:
        """The scale can be shortened after the lists are made, until someone has rated."""
        return ((self.asked or 1) - 1) % len(labels) + 1


def tasks_of(rating_list: RatingList, participant: str = "") -> list[Task]:
    """Shuffled, by hashes so that the order never depends on a library's version."""

    def code(name: str) -> str:
        return "q" + digest(rating_list.id, name)[:12]

    if rating_list.paired:
        tasks = [Task(code(a), a, None, second=b) for a, b in rating_list.pairs]
    else:
        tasks = [Task(code(each), each, None, condition) for each, condition in rating_list.shown]
    checks = [Task(code(f"check {at}"), None, asked) for at, asked in enumerate(rating_list.checks)]
    tasks.sort(key=lambda task: digest(participant, task.code))
    # One check in each stretch of the list, and never on the first screen.
    count, stretches = len(tasks), len(checks)
    for at, check in reversed(list(enumerate(checks))):
        share = int(digest(participant, check.code), 16) % 1000 / 1000
        place = 1 + int((at + share) * count / stretches)
        # It has the condition of the screen before it, so that it does not stand out.
        tasks.insert(place, check._replace(condition=tasks[place - 1].condition))
    return tasks


def standing(lists: Iterable[RatingList], contents: Contents) -> list[RatingList]:
    """Those whose responses count. A new version of a source, draw or design replaces a list.

    Where sources share the lists, a block that people finished stays when one source is retired.
    """
    dealt, current = contents.dealt, {response.id for response in contents.responses.values()}
    known, earlier = (
        current | contents.retired_responses,
        dealt.with_other_sources(contents.retired),
    )
    lists = [
        each
        for each in lists
        if each.batch not in dealt.replaced
        and (known if each.batch in earlier else current).issuperset(each.responses)
    ]
    if not earlier:
        return lists
    waiting = {(each.batch, each.block) for each in unfilled(lists, work_done(contents))}
    return [e for e in lists if e.batch not in earlier or (e.batch, e.block) not in waiting]


def require_standing(
    lists: Sequence[RatingList], contents: Contents, rubric: Rubric
) -> list[RatingList]:
    contents.require_rubric(rubric)
    if problem := why_outdated(lists, contents):
        raise EmpathyKitError(problem)
    return standing(lists, contents)


def why_outdated(lists: Sequence[RatingList], contents: Contents) -> str | None:
    """Why `assign` must run before any of these lists is given out, if it must."""
    if lists and contents.dealt.differences(contents.design):
        return (
            f"The lists were made under another design than that in {DESIGN}. "
            "Run `empathykit assign` again."
        )
    lists = [each for each in lists if each.batch not in contents.dealt.replaced]
    found = standing(lists, contents)
    earlier = contents.dealt.with_other_sources(contents.retired)
    if not found or (len(found) < len(lists) and all(each.batch in earlier for each in found)):
        cause = "has other responses than its lists" if lists else "has no lists yet"
        return f"The study {cause}. Run `empathykit assign`."
    if lost := {each.source for each in lists} & set(contents.sources) - {f.source for f in found}:
        return (
            f"'{min(lost)}' was generated again after its lists were made. "
            "Run `empathykit assign` again."
        )
    return None


def choice_values(labels: Sequence[str]) -> list[int]:
    """The number that a pack gives each label. A label that is a number must not mean another."""
    numbers = [int(label) for label in labels if re.fullmatch(r"-?[0-9]{1,9}", label)]
    if len(set(numbers)) == len(labels):
        return numbers
    start = 1 if all(labels[n - 1 : n] == [str(n)] for n in numbers) else max(numbers) + 1
    return list(range(start, start + len(labels)))


def work_done(contents: Contents) -> list[Submission]:
    """All that can fill a list: the platforms' submissions, and each person's imported ratings.

    A plain table has only the latter. Any from before the first list did not come from one.
    """
    since = dropwhile(lambda batch: batch.kind != "lists", contents.batches.values())
    imports = {batch.id for batch in since if batch.kind == "import"}
    imported = (r for r in contents.every_rating if r.batch in imports and r.evaluator == HUMAN)
    work = list(contents.submissions.values())
    for rater, ratings in grouped(imported, lambda rating: rating.rater).items():
        work.append(replace(_IN_A_TABLE, rater=rater, given={r.topic: 0 for r in ratings}))
    return work


def work_that_counts(people: People) -> list[Submission]:
    work = work_done(people.contents)
    return [each for each in work if people.counts(each.rater) and each.status not in VOID]


def finishers(submissions: Iterable[Submission]) -> Counter[frozenset[Shown]]:
    """How many people finished each set of screens. A copy in another file is not another."""
    rated: dict[tuple[str, str], set[Shown]] = defaultdict(set)
    for each in submissions:
        if each.status not in ("active", "unfinished", "cancelled"):
            # Label Studio has a submission for each screen; the others, for each list.
            responses = rated[each.rater, "" if each.platform == "Label Studio" else each.id]
            topics = map(split_topic, each.given)
            responses.update((response, condition) for response, _, condition in topics)
    return Counter(responses for _, responses in {(key[0], frozenset(rated[key])) for key in rated})


def unfilled(lists: Iterable[RatingList], submissions: Iterable[Submission]) -> list[RatingList]:
    """The lists that are left when each finished submission has filled the first that fits.

    A repeat's number is how many finishers come before its own, so none of those fills it.
    """
    done, turns, left = finishers(submissions), Counter[frozenset[Shown]](), []
    for each in lists:
        key = frozenset(each.shown)
        turns[key] = max(turns[key], each.repeat) + 1
        if turns[key] > done[key]:
            left.append(each)
    return left
