"""Runs trials of one study at any size and effect, and keeps every run in the study's data."""

from collections.abc import Sequence

from empathykit.analysis import design
from empathykit.analysis.choices.design import with_columns
from empathykit.analysis.design import Unsupported
from empathykit.analysis.favoring.gaps import FEWEST_PAIRED
from empathykit.errors import EmpathyKitError
from empathykit.parallel.checkpoint import Checkpoint
from empathykit.parallel.workers import Workers
from empathykit.planning.power.allocation import Allocation, Size
from empathykit.planning.power.assumptions import Assumptions
from empathykit.planning.power.pairs import PairTrial, allocator_of
from empathykit.planning.power.question import Question
from empathykit.planning.power.results import Point
from empathykit.planning.power.summary import Summary, summarise
from empathykit.planning.power.trial import Outcome, Trial
from empathykit.study.settings import Settings, require_name
from empathykit.study.settings.plan import Plan
from empathykit.study.store import Store


class Simulation:
    def __init__(
        self,
        settings: Settings,
        store: Store,
        question: Question,
        assumptions: Assumptions,
        workers: Workers,
    ) -> None:
        self.question, self.assumptions = question, assumptions
        self._is_paired = settings.design.pairs is not None
        self.allocator = allocator_of(settings, store, question, assumptions)
        self._folder, self._workers = store.folder / "power", workers
        self.plan = Plan(
            baseline=self.allocator.baseline,
            correction=settings.plan.correction,
            emotion_correction=settings.plan.emotion_correction,
            method=settings.plan.method,
        )
        self.judges = max(len(settings.judges), 1)
        names = sorted(filter(None, set(self.allocator.emotions.values())))
        self.emotion = question.emotion and require_name(
            question.emotion, names, f"No prompt has the emotion '{question.emotion}'."
        )
        self._allocations: dict[Size, Allocation] = {}

    def run(self, title: str, cases: Sequence[tuple[Size, float]], runs: int) -> list[Summary]:
        """For each size and effect."""
        trials = [self.trial(size, effect) for size, effect in cases]
        jobs = [(t, Checkpoint[Outcome](self._folder / f"{t.key}.jsonl")) for t in trials]
        finished = self._workers.repeat(title, jobs, runs)
        test, corrected = self.question.test, self.question.is_corrected
        return [
            summarise(outcomes, effect, self.assumptions.unit(effect, test), corrected)
            for (_, effect), outcomes in zip(cases, finished, strict=True)
        ]

    def point(self, size: Size, summary: Summary) -> Point:
        points = self.assumptions.points(summary.effect, self.question.test)
        return Point(summary, points, self.allocation(size).sample)

    def trial(self, size: Size, effect: float) -> Trial:
        allocator, question = self.allocator, self.question
        return (PairTrial if self._is_paired else Trial)(
            self.allocation(size).frame,
            allocator.sources,
            allocator.tested,
            self.plan,
            self.judges,
            question.test,
            effect,
            self.emotion or None,
            self.assumptions,
            question.seed,
            allocator.humans,
            allocator.dealing.conditions,
        )

    def allocation(self, size: Size) -> Allocation:
        if size not in self._allocations:
            allocation = self.allocator.allocate(size)
            try:
                self._require_support(allocation)
            except Unsupported as reason:
                raise EmpathyKitError(f"The report could not make this test. {reason}") from None
            self._allocations[size] = allocation
        return self._allocations[size]

    def _require_support(self, allocation: Allocation) -> None:
        frame, allocator = allocation.frame, self.allocator
        if min(allocation.sample.raters // allocator.arms_apart, allocation.sample.prompts) < 2:
            raise Unsupported("It needs several prompts, and several raters in each arm.")
        if self.question.test == "emotion":
            design.require_emotions(frame)
            more = "Plan more ratings, with --raters and if need be --prompts."
            try:
                rows = design.testable_emotions(frame, "source", allocator.baseline)
            except Unsupported as reason:
                raise Unsupported(f"{reason} {more}") from None
            tested = set(rows.loc[rows["source"] == allocator.tested, "emotion"])
            if not tested or self.emotion not in (None, *tested):
                raise Unsupported(
                    f"An emotion needs {design.MIN_ITEMS_PER_EMOTION} rated prompts of "
                    f"{allocator.tested}. {more}"
                )
        if self.question.test == "self-favoring":
            if not allocator.humans:
                raise Unsupported("It needs human replies, and this study's prompts have none.")
            if allocator.humans == allocator.sources:
                raise Unsupported("It needs an LLM's replies, and every source is human.")
            if self._is_paired:
                frame = frame.assign(source=with_columns(frame, allocator.humans)["pair"])
            if (twice := frame.groupby(["item", "source"]).size().gt(1).sum()) < FEWEST_PAIRED:
                raise Unsupported(
                    f"It needs responses rated by two people, at least {FEWEST_PAIRED} and better "
                    f"a thousand, and here there are {twice}. Raise --overlap or --raters."
                )
