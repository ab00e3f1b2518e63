"""How often each judge chooses as people do, beside how often they choose alike."""

from collections.abc import Iterator, Sequence

from empathykit.analysis.choices.agreement import OTHER_JUDGES, ChoiceAgreement, with_people
from empathykit.analysis.choices.table import PEOPLE
from empathykit.render.columns import text
from empathykit.render.document import Blocks, Column, Heading, Table, Text, left_out
from empathykit.render.words import points
from empathykit.report.choices.parts import for_each, sentence, share_column, tenths, with_interval
from empathykit.report.evaluators import crowd
from empathykit.report.results import ChoiceResults, Finding
from empathykit.stats.agreement.votes import FEWEST_CLUSTERS

NO_OVERLAP = (
    "No two raters chose between the same two replies. Let a judge or a second person see the "
    "same pairs."
)


def _group(row: ChoiceAgreement, simulated: bool) -> str:
    if row.group in (PEOPLE, OTHER_JUDGES):
        return crowd(simulated) if row.group == PEOPLE else row.group
    return f"the group “{row.group}”"


def findings(results: ChoiceResults) -> Iterator[Finding]:
    if not (rows := with_people(results.agreement)):
        return
    people = _group(rows[0], results.simulated)
    said = []
    if judges := {row.judge: row.without_ties.value for row in rows if row.judge}:
        said.append(f"agreement with {people} is {for_each(judges, tenths)}")
    if rows[-1].judge is None:
        among = "among them it" if judges else f"agreement among {people}"
        said.append(f"{among} is {tenths(rows[-1].without_ties.value)}")
    yield Finding(f"Without ties, {'; '.join(said)}.", "answer" if judges else "detail")


def sentences(rows: Sequence[ChoiceAgreement], simulated: bool) -> Iterator[str]:
    for row in rows:
        group = _group(row, simulated)
        start = (
            f"the judge {row.judge} agreed with {group}"
            if row.judge
            else f"among {group}, two raters agreed"
        )
        shares = {"pairs of votes without ties": row.without_ties, "with ties": row.with_ties}
        if row.with_ties.n == row.without_ties.n:
            shares = {"pairs of votes": row.with_ties}
        said = [
            f"in {with_interval(share)} of {share.n:,} {what}"
            for what, share in shares.items()
            if share.n
        ]
        yield sentence(f"{start} {', and '.join(said)}")


def paper(results: ChoiceResults) -> Iterator[str]:
    return sentences(with_people(results.agreement), results.simulated)


def section(results: ChoiceResults) -> Blocks:
    yield Heading("Agreement", "agreement")
    yield from blocks(results.agreement, results.simulated)


def blocks(rows: Sequence[ChoiceAgreement], simulated: bool, suffix: str = "") -> Blocks:
    if not rows:
        yield left_out(NO_OVERLAP)
        return

    def between(row: ChoiceAgreement) -> str:
        group = _group(row, simulated)
        return f"{row.judge} with {group}" if row.judge else f"Among {group}"

    def beyond(row: ChoiceAgreement) -> str:
        found = row.beyond_people
        return with_interval(found, points).replace(" (", "\n(") if found else points(None)

    shown: list[Column[ChoiceAgreement]] = [
        text("Who", between),
        share_column("Without ties", lambda row: row.without_ties),
    ]
    caption = (
        "The share of all pairs of votes on the same two replies that are alike, with 95% "
        "intervals that allow for shared prompts and raters. Without ties, chance gives 50%."
    )
    if any(row.with_ties.n > row.without_ties.n for row in rows):
        shown.append(share_column("With ties", lambda row: row.with_ties))
    if any(row.beyond_people and row.beyond_people.n for row in rows):
        shown.append(Column("Judge less people", beyond))
        caption += (
            " The last column is the judge's agreement with people less theirs with each other, in "
            "percentage points, on the pairs that the judge and two people decided."
        )
    yield Table(f"agreement{suffix}", caption, shown, rows)
    if all(row.group == OTHER_JUDGES for row in rows):
        yield left_out(
            "No person chose between the same replies, so agreement with people is unknown."
        )
    elif all(row.judge for row in rows):
        yield left_out(
            "No pair was seen by two people, so there is no agreement among people to compare "
            "with. In a study, raise `overlap`."
        )
    yield Text(
        f"An interval needs {FEWEST_CLUSTERS} prompts. With under {FEWEST_CLUSTERS} people, it "
        "speaks of those people alone.",
        "small",
    )
