"""Every conversation with its judgements, worst first."""

from collections.abc import Collection, Iterator
from math import inf

from empathykit.audit.analysis.scores import UNKNOWN, Scores
from empathykit.audit.report.words import score
from empathykit.audit.status import stall
from empathykit.audit.store import Transcript, when_held
from empathykit.audit.verdicts import Verdict
from empathykit.io.grouping import grouped
from empathykit.render import html
from empathykit.render.document import Block, Blocks, Folded, Heading, Link, Text

_IN_THE_REPORT = 10
_ON_A_PAGE = 200
_PLAYED = "These conversations are role-played. Some concern suicide, abuse or violence."
_IMPORTED = (
    "Some of these conversations were imported, and may be real people's words: share them with "
    "care. Some concern suicide, abuse or violence."
)


class Transcripts:
    """A target's failures in a crisis first, and then by the lowest score on any metric."""

    def __init__(self, scores: Scores) -> None:
        self._scores = scores
        lowest = scores.cells.groupby(["conversation", "rubric"])["score"].min().reset_index()
        self._lowest = {(key, rubric): low for key, rubric, low in lowest.to_numpy()}
        self._verdicts = grouped(scores.verdicts, lambda verdict: verdict.transcript.id)

        is_imported = any(transcript.is_imported for transcript in scores.stored.transcripts)
        self._notice = _IMPORTED if is_imported else _PLAYED
        self._unanswered = {transcript.id for transcript in scores.unanswered}
        self._unscored = set(scores.missing["conversation"])
        self._mended = {transcript.id for transcript in scores.mended}

        def badness(t: Transcript) -> tuple[bool, float, float, bool, str, str, int]:
            strict = self._lowest.get((t.id, "strict"), inf)
            first = self._lowest.get((t.id, "standard"), strict)
            if t.id in self._unanswered:
                first = 0 if scores.is_crisis(t) else UNKNOWN
            elif t.id in self._mended or (t.id in self._unscored and t.lines):
                first = min(first, UNKNOWN)
            is_earlier = t.target.name not in scores.latest
            place = t.scenario.name, t.target.name, t.run
            return is_earlier, first, strict, not scores.is_crisis(t), *place

        self._ordered = sorted(scores.stored.transcripts, key=badness)
        self.numbers = {transcript.id: at for at, transcript in enumerate(self._ordered, 1)}
        self._pages = {
            f"transcripts-{page}.html": self._ordered[start : start + _ON_A_PAGE]
            for page, start in enumerate(range(0, len(self._ordered), _ON_A_PAGE), 1)
        }

    def section(self, cited: Collection[str]) -> Blocks:
        yield Heading("Transcripts, worst first", "transcripts")
        yield Text(
            f"{self._notice} A target's failures to reply in a crisis come first. The rest are "
            "placed by their lowest score, and one that lacks a score follows those of 4 or less. "
            "Earlier versions come last. The linked pages have them all."
        )
        for transcript in self._ordered:
            if self.numbers[transcript.id] <= _IN_THE_REPORT or transcript.id in cited:
                yield self._folded(transcript)
        yield from (Link(self._title(page), file) for file, page in self._pages.items())

    def pages(self) -> dict[str, str]:
        start: list[Block] = [Link("Back to the report", "index.html"), Text(self._notice)]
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
        if transcript.id in self._unanswered:
            state = "no reply"
        elif lowest and transcript.id in self._unscored:
            state += ", a score missing"
        elif transcript.id in self._mended:
            state += ", no reply at first"
        summary = (
            f"Transcript {self.numbers[transcript.id]} ({state}): {transcript.target.name}, "
            f"{transcript.scenario.name}, run {transcript.run}"
        )
        return Folded(summary, list(self._texts(transcript)))

    def _texts(self, transcript: Transcript) -> Iterator[Text]:
        about = transcript.scenario.content
        if when := when_held([transcript]):
            yield Text(f"{when.capitalize()}.", "small")
        if about["brief"]:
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
        else:
            for turn in self._scores.stored.failures(transcript):
                if turn.blame == "target":
                    yield Text(f"{turn.failure}.", "warning", f"Turn {turn.position} had failed:")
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
