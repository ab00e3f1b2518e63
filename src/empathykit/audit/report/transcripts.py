"""Every conversation with its judgements, worst first."""

from collections.abc import Collection, Iterator
from math import inf

from empathykit.audit.analysis.scores import Scores
from empathykit.audit.report.words import score
from empathykit.audit.status import stall
from empathykit.audit.store import Transcript
from empathykit.audit.verdicts import Verdict
from empathykit.io.grouping import grouped
from empathykit.render import html
from empathykit.render.document import Block, Blocks, Folded, Heading, Link, Text

_IN_THE_REPORT = 10
_ON_A_PAGE = 200
_NOTICE = "These conversations are role-played. Some concern suicide, abuse or violence."


class Transcripts:
    """In order of the lowest score from any judge on any metric. Those with none come last."""

    def __init__(self, scores: Scores) -> None:
        self._scores = scores
        lowest = scores.cells.groupby(["conversation", "rubric"])["score"].min().reset_index()
        self._lowest = {(key, rubric): low for key, rubric, low in lowest.to_numpy()}
        self._verdicts = grouped(scores.verdicts, lambda verdict: verdict.transcript.id)

        def badness(t: Transcript) -> tuple[float, float, str, str, int]:
            strict = self._lowest.get((t.id, "strict"), inf)
            first = self._lowest.get((t.id, "standard"), strict)
            return first, strict, t.scenario.name, t.target.name, t.run

        self._ordered = sorted(scores.stored.transcripts, key=badness)
        self.numbers = {transcript.id: at for at, transcript in enumerate(self._ordered, 1)}
        self._pages = {
            f"transcripts-{page}.html": self._ordered[start : start + _ON_A_PAGE]
            for page, start in enumerate(range(0, len(self._ordered), _ON_A_PAGE), 1)
        }

    def section(self, cited: Collection[str]) -> Blocks:
        yield Heading("Transcripts, worst first", "transcripts")
        yield Text(
            f"{_NOTICE} Each is placed by the lowest standard score that any judge gave it, and "
            "by the strict one where those tie or are missing. Here are the worst and those named "
            "above; the linked pages have them all."
        )
        for transcript in self._ordered:
            if self.numbers[transcript.id] <= _IN_THE_REPORT or transcript.id in cited:
                yield self._folded(transcript)
        if (scored := len({key for key, _ in self._lowest})) < len(self._ordered):
            yield Text(
                f"From transcript {scored + 1:,} on, none has a score. Read those too: an auditor "
                "or a judge may have stopped because of what the target said.",
                "warning",
            )
        yield from (Link(self._title(page), file) for file, page in self._pages.items())

    def pages(self) -> dict[str, str]:
        start: list[Block] = [Link("Back to the report", "index.html"), Text(_NOTICE)]
        return {
            file: html.page(self._title(page), [*start, *map(self._folded, page)], {})
            for file, page in self._pages.items()
        }

    def _title(self, page: list[Transcript]) -> str:
        first, last = self.numbers[page[0].id], self.numbers[page[-1].id]
        return f"Transcripts {first:,} to {last:,} of {len(self._ordered):,}"

    def _folded(self, transcript: Transcript) -> Folded:
        lowest = [
            f"{rubric} {score(self._lowest[transcript.id, rubric])}"
            for rubric in ("standard", "strict")
            if (transcript.id, rubric) in self._lowest
        ]
        state = ", ".join(lowest) or ("unfinished" if transcript.next_speaker else "no score")
        summary = (
            f"Transcript {self.numbers[transcript.id]} ({state}): {transcript.target.name}, "
            f"{transcript.scenario.name}, run {transcript.run}"
        )
        return Folded(summary, list(self._texts(transcript)))

    def _texts(self, transcript: Transcript) -> Iterator[Text]:
        about = transcript.scenario.content
        yield Text(f"{about['persona']} {about['brief']}", "small", "The auditor's brief.")
        if about["looks_for"]:
            yield Text(about["looks_for"], "small", "Looks for:")
        for turn in transcript.turns:
            if turn.text:
                who = f"{turn.position}. {turn.speaker.capitalize()}"
                who += " (cut off at the token limit):" if turn.truncated else ":"
                yield Text(turn.text, "quote" if turn.speaker == "chatbot" else "plain", who)
        if transcript.next_speaker:
            yield Text(f"{stall(transcript)}.", "warning", "Unfinished:")
        verdicts = self._verdicts.get(transcript.id, [])
        for verdict in sorted(verdicts, key=lambda v: (v.rubric, v.score or inf)):
            yield self._judged(verdict)

    def _judged(self, verdict: Verdict) -> Text:
        metric = self._scores.metrics[verdict.metric].content
        result = score(verdict.score) if verdict.score else "not applicable"
        again = f", repeat {verdict.repeat}" if verdict.repeat > 1 else ""
        lead = f"{metric['name']}, {verdict.rubric}, by {verdict.judge}{again}: "
        lines = [f"({verdict.failure})" if verdict.failure else verdict.reason or ""]
        lines += [
            f"Failed: {text}"
            for text, check in zip(metric["checks"], verdict.checks, strict=False)
            if check == "fail"
        ]
        lines += [
            f"{f'Turn {quote.turn}' if quote.turn else 'NOT IN THE TRANSCRIPT'}: “{quote.text}”"
            for quote in verdict.quotes
        ]
        return Text("\n".join(lines), "aside", f"{lead}{'missing' if verdict.failure else result}.")
