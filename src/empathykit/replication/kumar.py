"""Kumar et al.'s study of experts, crowds and LLM judges, recomputed and reported on."""

from dataclasses import dataclass, replace
from pathlib import Path

from empathykit.render import columns
from empathykit.render.document import Blocks, Column, Heading, Points, Table, Text
from empathykit.render.words import number
from empathykit.replication import kumar_data
from empathykit.replication.kumar_figures import Figure, Figures, Median
from empathykit.report import agreement
from empathykit.report.published import MATCH_RULE, published_columns

_TITLE = "Kumar et al.: experts, crowds and LLM judges of empathy"
_CREDIT = (
    "The ratings are those released by Kumar et al. (Nature Machine Intelligence 8, 173-185, 2026) "
    "under the MIT licence. Their judges are Gemini 2.5 Pro (gemini), GPT-4o (gpt) and Claude 3.7 "
    "Sonnet (claude), and their crowd is one value for each conversation, mostly a mean. The "
    "intervals and verdicts are empathykit's own."
)


@dataclass(frozen=True)
class _Comparison:
    published: list[Figure]
    medians: list[Median]


def replicate(out: Path, path: Path | None) -> str:
    data = kumar_data.read(path)
    figures = Figures(data)
    headlines, kappas = list(figures.headlines()), list(figures.kappas())
    found, medians = _in_words(headlines, kappas), figures.medians()
    results = agreement.results_of(data.panel, _TITLE)
    results = replace(
        results,
        summary=[found[0], *results.summary],
        credits=[_CREDIT],
        replication=_Comparison([*headlines, *kappas], medians),
    )
    blocks = list(_section(found, headlines, kappas, medians))
    page = agreement.write(out / "report", data.panel, results, blocks)
    return "\n".join([*found, "", _CREDIT, "", f"Report: {page}"])


def _in_words(headlines: list[Figure], kappas: list[Figure]) -> list[str]:
    matching = sum(row.matches for row in kappas)
    lines = [f"{matching} of the {len(kappas)} published kappas match, with the authors' weights."]
    for at, row in enumerate(headlines):
        figures = f"published {_published(row)}, recomputed {_recomputed(row)}"
        if row.declared_scale is not None:
            figures += f" ({number(row.declared_scale, 3)} on the declared scale)"
        if at < 3 or not row.matches:
            start = "" if row.matches else "Does not reproduce. "
            lines.append(f"{start}{row.name}: {figures}. {row.note}".strip())
    return lines


def _published(row: Figure) -> str:
    return number(row.published, 0 if isinstance(row.published, int) else 2)


def _recomputed(row: Figure) -> str:
    return number(row.recomputed, 0 if isinstance(row.published, int) else 3)


def _section(
    found: list[str], headlines: list[Figure], kappas: list[Figure], medians: list[Median]
) -> Blocks:
    yield Heading("Published figures", "published")
    yield Text(
        "The authors weight kappa by rank: each distinct value that either rater gave is a "
        "category, so unused points vanish and a crowd's means become many. The kit weights by "
        "value on the declared scale, as do all the sections below. Both are shown here."
    )
    yield Points(found[1:])
    shown = published_columns(_published, _recomputed)
    shown.append(columns.figure("Declared scale", lambda row: row.declared_scale, 3))
    rest = columns.notes(row.note for row in headlines[3:] if row.matches)
    caption = f"{MATCH_RULE}{rest}"
    yield Table("published", caption, shown, headlines)
    caption = f"The {len(kappas)} kappas of {kumar_data.TABLE}"
    yield Table("published-kappas", caption, shown, kappas, folded=True)
    by_pair: list[Column[Median]] = [
        columns.text("Pair", lambda row: row.pair),
        columns.figure("By rank", lambda row: row.rank, 3),
        columns.figure("Declared scale", lambda row: row.value, 3),
    ]
    caption = (
        "Medians of the unrounded kappas, over sub-components and pairs. The findings above take "
        "the experts' median within each sub-component first."
    )
    yield Table("medians", caption, by_pair, medians)
