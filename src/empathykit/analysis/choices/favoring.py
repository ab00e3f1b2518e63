"""The self-favoring tests on choices. Every gap is in SDs of its evaluator's verdicts."""

import re
from dataclasses import replace
from functools import cached_property

import pandas as pd

from empathykit.analysis.choices.design import require_choices, with_columns
from empathykit.analysis.choices.gaps import PairGaps, PairTable
from empathykit.analysis.choices.length import require_lengths
from empathykit.analysis.choices.table import PEOPLE, Choices
from empathykit.analysis.design import Unsupported, require_emotions
from empathykit.analysis.favoring.adjusted import beyond_sensitivity
from empathykit.analysis.favoring.judges import Tests
from empathykit.analysis.favoring.kin import Kin
from empathykit.analysis.favoring.own_model import OwnModel
from empathykit.analysis.favoring.results import FavoringTest, Result, SelfFavoring
from empathykit.analysis.favoring.table import Variant
from empathykit.analysis.rows import records
from empathykit.errors import listing
from empathykit.study.settings.plan import Plan

CONFOUNDED = "Favour and quality are confounded."
_NO_PEOPLE = (
    "This needs people's choices between the same human-written and LLM-written replies that the "
    "judge compared. Without them, favour and quality are confounded."
)
_LIMITS = (
    "Shows whether two gaps differ, not why: a judge that is only more decisive than people can "
    "differ too."
)
_ONLY_PEOPLE = "With no unrelated judge, a taste that any LLM would share counts as favour."
# The notes that these tests share with those of ratings, put in the words of choices.
_WORDS = {
    "only its lowest or highest label": "one verdict only",
    "people and people": "People",
    "models rated": "models compared",
    "rated": "judged",
    "ratings": "choices",
    "responses": "pairs",
    "response": "pair",
}


def self_favoring_of(choices: Choices, plan: Plan) -> SelfFavoring:
    if not choices.judges:
        return SelfFavoring()
    judges = ChoiceJudges(choices, plan)
    plain, with_length = (
        records(judges.test(Variant(length)), FavoringTest) for length in (False, True)
    )
    return SelfFavoring(plain, with_length, None, judges.instruments(), judges.placebos())


class ChoiceJudges(Tests):
    def __init__(self, choices: Choices, plan: Plan) -> None:
        super().__init__(choices.judges, choices.sources, plan)
        self._humans, self._rows = choices.humans, with_columns(choices.counted, choices.humans)

    def _interaction(self, judge: str, variant: Variant) -> list[Result]:
        gaps, table = self._against_people(judge, variant), self._across_kinds
        of_judge, of_people = (
            gaps.gaps(evaluator, table.models, self._humans)
            for evaluator in (table.judges[judge], table.people)
        )
        return [
            Result(
                (gap - of_people[emotion]).value,
                *gaps.error(gap - of_people[emotion], emotion),
                note=" ".join([_LIMITS, *gaps.cautions()]),
                emotion=emotion or None,
                judge_gap=gap.value,
                reference_gap=of_people[emotion].value,
            )
            for emotion, gap in of_judge.items()
        ]

    def _adjusted(self, judge: str, variant: Variant) -> list[Result]:
        gaps = self._against_people(judge, variant)
        return beyond_sensitivity(self._across_kinds, gaps, judge, self._kin, list(self._humans))

    def _own_model(self, judge: str, sources: list[str], variant: Variant) -> list[Result]:
        self._require_impartial(judge, sources)
        table = self._all_pairs
        if variant not in self._own_models:
            kin = Kin(
                self._plan.model_copy(update={"own_models": self._plan.own_models | {PEOPLE: []}})
            )
            self._own_models[variant] = OwnModel(table, kin, variant, PairGaps)
        results = self._own_models[variant].test(judge, sources)
        if PEOPLE in table.judges:
            notes = (result.note.replace("the other judges", "people") for result in results)
            return [
                replace(result, note=f"{note} {_ONLY_PEOPLE}")
                for result, note in zip(results, notes, strict=True)
            ]
        return results

    def _require(self, variant: Variant) -> None:
        if variant.length:
            require_lengths(self._rows)
        if variant.by_emotion:
            require_emotions(self._rows)

    def _results(self, judge: str, test: str, variant: Variant) -> list[Result]:
        shared = re.compile(rf"(?<![\w-])({'|'.join(_WORDS)})(?![\w-])")
        return [
            replace(result, note=shared.sub(lambda match: _WORDS[match[0]], result.note))
            for result in super()._results(judge, test, variant)
        ]

    @cached_property
    def _across_kinds(self) -> PairTable:
        return PairTable(self._rows[self._rows["llm"] != 0], self._humans)

    @cached_property
    def _all_pairs(self) -> PairTable:
        """Where all judges are of one family, people take the place of the other judges."""
        table = PairTable(self._rows, self._humans)
        has_peers = self._kin.unrelated(self._judges, self._kin.of(self._judges[0]))
        if table.people.any() and not has_peers:
            table.judges[PEOPLE] = table.people
        return table

    def _of(self, judge: str) -> pd.DataFrame:
        """The judge's choices, unless they say nothing of the replies."""
        rows = self._rows[self._rows["rater"].eq(judge) & self._rows["rater_kind"].eq("llm")]
        require_choices(rows)
        return rows

    def _against_people(self, judge: str, variant: Variant) -> PairGaps:
        if not self._rows["llm"].any():
            raise Unsupported("This needs comparisons of human-written with LLM-written replies.")
        people = self._rows[self._rows["rater_kind"].eq("human") & self._rows["llm"].ne(0)]
        if not _overlap(self._of(judge), people):
            raise Unsupported(_NO_PEOPLE)
        table = self._across_kinds
        return PairGaps(table, (table.judges[judge], table.people), variant, models_only=True)

    def _require_impartial(self, judge: str, sources: list[str]) -> None:
        """Someone with no stake in either reply must have judged the pairs too."""
        rows = self._of(judge)
        rows = rows[rows["first"].isin(sources) != rows["second"].isin(sources)]
        if rows.empty:
            raise Unsupported("The judge compared none of its own replies with another source's.")
        impartial = [self._rows[self._rows["rater_kind"] == "human"]]
        for other in self._kin.unrelated(self._judges, self._kin.of(judge)):
            theirs = self._rows[self._rows["rater"] == other]
            kin = [source for source in self._sources if source.casefold() in self._kin.of(other)]
            impartial.append(theirs[~theirs[["first", "second"]].isin(kin).any(axis=1)])
        if not _overlap(rows, pd.concat(impartial)):
            own = rows["first"].isin(sources).map({True: "first", False: "second"})
            won = rows["choice"].eq(own) + rows["choice"].eq("tie") / 2
            by_condition = won.groupby(rows["condition"]).mean()
            each = listing(f"{share:.1%} under {name}" for name, share in by_condition.items())
            raise Unsupported(
                f"{CONFOUNDED} The judge's own replies won {won.mean():.1%} "
                f"of {len(rows):,} choices{f' ({each})' if len(by_condition) > 1 else ''}, but "
                "they may simply be better, or worse. To tell, have people or a judge with no "
                "stake in either reply choose on the same pairs."
            )


def _overlap(rows: pd.DataFrame, others: pd.DataFrame) -> bool:
    return not rows[["item", "pair"]].merge(others[["item", "pair"]].drop_duplicates()).empty
