"""The methods of `Study` that come before any rating. Each imports its own code, as in study.py."""

from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import TypeVar

import empathykit
from empathykit.study.settings import Settings
from empathykit.study.store import Store

N = TypeVar("N", int, float)


class Planning:
    def __init__(self, path: str | PathLike[str]) -> None:
        self.path = Path(path).expanduser().absolute()

    def power(
        self,
        effect: float | Iterable[float] | None = None,
        *,
        points: float | Iterable[float] | None = None,
        raters: int | Iterable[int] | None = None,
        per_rater: int | None = None,
        overlap: float | None = None,
        prompts: int | None = None,
        test: str = "source",
        corrected: bool = False,
        emotion: str | None = None,
        dimension: str | None = None,
        find: str | None = None,
        target: float = 0.8,
        add: str | None = None,
        pilot: str | PathLike[str] | None = None,
        assume: Mapping[str, float] | None = None,
        runs: int | None = None,
        seed: int = 0,
        workers: int | None = None,
        scheduler: str | None = None,
        out: str | PathLike[str] | None = None,
    ) -> "empathykit.Power":
        """Simulate the study, and write the power curves into `power/` in it, or in `out`.

        Args:
            effect: In log odds. With none, the smallest detectable one is found.
            points: The effect as a change in the top label's share, in percentage points; on a
                slider or a total, in points of that scale.
            raters: For each source, which is everyone if sources vary within people. Like
                `per_rater`, `overlap` and `prompts`, it is the study's own unless given. Every
                combination with the effects is simulated.
            test: "source", "linear", "condition", "interaction", "emotion" or "self-favoring".
            corrected: Correct for multiple tests, as the report does. "emotion" always is.
            emotion: The only one that has the effect. By default all have it.
            dimension: A dimension or total of the rubric. By default the first.
            find: The smallest "effect", fewest "raters" or cheapest "design" with `target` power.
            add: A new source to plan for, while the others keep their raters.
            pilot: A study or a ratings table, from which to take the variances.
            assume: Assumptions to change, such as `{"rater_sd": 1.2}`.
            runs: The number of simulated studies: by default 400, or 100 for "emotion".
            seed: The result depends on this, and not on the local `workers` or the Dask cluster
                at `scheduler`. Finished runs are kept, so an interrupted call resumes.
        """
        from empathykit.planning.power.question import Question
        from empathykit.planning.report import report_power

        question = Question(
            test=test,
            effects=_several(effect, float),
            points=_several(points, float),
            raters=_several(raters, int),
            per_rater=per_rater,
            overlap=overlap,
            prompts=prompts,
            find=find,
            target=target,
            corrected=corrected,
            emotion=emotion,
            dimension=dimension,
            add=add and " ".join(add.split()),
            pilot=None if pilot is None else Path(pilot).expanduser(),
            assume=assume or {},
            runs=runs,
            seed=seed,
        )
        folder = self.path if out is None else Path(out).expanduser()
        settings, store = Settings.load(self.path), Store(self.path)
        return report_power(settings, store, question, folder, workers, scheduler)

    def preregister(self, *, amend: str | None = None) -> "empathykit.Preregistration":
        """Draft a preregistration from the settings and the last `power`, and freeze the plan.

        Once it is frozen, freezing a changed one takes the reason in `amend`.
        """
        from empathykit.planning.preregistration.freeze import preregister

        return preregister(Settings.load(self.path), Store(self.path), amend)


def _several(given: N | Iterable[N] | None, kind: type[N]) -> list[N]:
    if given is None:
        return []
    if isinstance(given, Iterable) and not isinstance(given, str):
        return [kind(value) for value in given]
    return [kind(given)]
