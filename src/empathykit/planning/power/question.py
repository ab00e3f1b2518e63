"""What is asked of `power`, checked before anything is simulated."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from empathykit.errors import EmpathyKitError, suggest
from empathykit.parallel.workers import check_runs

OF_CONDITIONS = ("condition", "interaction")
TESTS = ("source", "linear", *OF_CONDITIONS, "emotion", "self-favoring")
LARGEST_EFFECT = 5.0
_SEARCHES = ("effect", "raters", "design")
_MOST_POINTS = 50


@dataclass(frozen=True)
class Question:
    """The options of `empathykit power`. What is left out is as in the study."""

    test: str = "source"
    effects: Sequence[float] = ()
    points: Sequence[float] = ()
    raters: Sequence[int] = ()
    per_rater: int | None = None
    overlap: float | None = None
    prompts: int | None = None
    find: str | None = None
    target: float = 0.8
    corrected: bool = False
    emotion: str | None = None
    dimension: str | None = None
    add: str | None = None
    pilot: Path | None = None
    assume: Mapping[str, float] = field(default_factory=dict)
    runs: int | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        for kind, name, names in ("test", self.test, TESTS), ("search", self.find, _SEARCHES):
            if name is not None and name not in names:
                raise EmpathyKitError(f"There is no {kind} '{name}'. {suggest(name, names)}")
        check_runs(self.run_count, self.seed)
        for is_wrong, message in (*self._ranges(), *self._combinations()):
            if is_wrong:
                raise EmpathyKitError(message)

    @property
    def search(self) -> str | None:
        """With no effect to detect, the question is which one could be."""
        return self.find or (None if self.effects or self.points else "effect")

    @property
    def run_count(self) -> int:
        """A run by emotion is several times as slow, and tests every emotion."""
        usual = 100 if self.test == "emotion" else 400
        return usual if self.runs is None else self.runs

    @property
    def is_corrected(self) -> bool:
        return self.corrected or self.test == "emotion"

    def _ranges(self) -> list[tuple[bool, str]]:
        sizes = {"--per-rater": self.per_rater, "--prompts": self.prompts}
        return [
            (
                not all(abs(effect) <= LARGEST_EFFECT for effect in self.effects),
                f"--effect is in log odds, from -{LARGEST_EFFECT:g} to {LARGEST_EFFECT:g}; 0.3 is "
                "usual. For percentage points, use --points. So too for the points of a slider.",
            ),
            (
                not 0.5 <= self.target <= 0.99,
                f"--target is {self.target:g}. Give a power from 0.5 to 0.99, such as 0.8.",
            ),
            (
                any(count < 2 for count in self.raters),
                "--raters must be at least 2, and better dozens: with one rater, a source cannot "
                "be told from that person's leniency.",
            ),
            (
                not 0 <= (self.overlap or 0) <= 10,
                "--overlap is a share from 0 to 10: 0.25 has a quarter rated twice.",
            ),
            *(
                (count is not None and not 1 <= count <= 100_000, f"{name} must be 1 to 100,000.")
                for name, count in sizes.items()
            ),
        ]

    def _combinations(self) -> list[tuple[bool, str]]:
        given = [*self.effects, *self.points]
        for_size = self.search in ("raters", "design")
        changes_lists = (self.per_rater, self.overlap, self.prompts) != (None, None, None)
        return [
            (bool(self.effects and self.points), "Give --effect or --points, not both."),
            (
                len(given) * max(len(self.raters), 1) > _MOST_POINTS,
                f"That is over {_MOST_POINTS} combinations of effect and raters. Give fewer.",
            ),
            (
                self.search == "effect" and bool(given),
                "--find effect looks for the effect, so leave out --effect and --points.",
            ),
            (
                self.search == "effect" and len(self.raters) > 1,
                "The smallest effect is found for one design. Give --raters once, or add --effect.",
            ),
            (
                for_size and (len(given) != 1 or not given[0]),
                f"--find {self.find} needs one effect to detect, other than zero. Give --effect "
                "LOG_ODDS or --points N.",
            ),
            (
                for_size and bool(self.raters),
                f"--find {self.find} looks for the number of raters, so leave out --raters.",
            ),
            (
                self.emotion is not None and self.test != "emotion",
                "--emotion goes with --test emotion.",
            ),
            (
                self.add is not None and (changes_lists or self.find == "design"),
                "An added source gets the lists that the others had, so --per-rater, --overlap, "
                "--prompts and --find design do not apply. Use --raters or --find raters.",
            ),
            (
                self.add is not None and self.test == "self-favoring",
                "Self-favoring is tested over all sources together. Leave out --add.",
            ),
        ]
