"""Dry runs: the calls that are left, and what they would cost."""

from collections.abc import Sequence
from statistics import fmean

from empathykit.audit.auditor import Auditor
from empathykit.audit.conversing import imagined, target_prompt
from empathykit.audit.judging import Judge
from empathykit.audit.settings import Target
from empathykit.audit.store import Stored, Transcript
from empathykit.llm.money import estimate, tokens_in
from empathykit.runner.calls import Run

# Tokens in a turn, until a target has stored turns to measure; and in the JSON around an answer.
_ASSUMED = {"person": 70, "chatbot": 300}
_JSON, _JUDGEMENT = 15, 200


def of_conversations(
    auditor: Auditor, targets: Sequence[Target], transcripts: Sequence[Transcript]
) -> tuple[list[Run], list[Transcript]]:
    """Also the transcripts at full length, with filler, for an estimate of judging them."""
    runs, ended, asked, asked_before, written = [], [], [], 0, []
    for target in targets:
        own = [t for t in transcripts if t.target.name == target.spec.name]
        said = [line for transcript in own for line in transcript.lines]
        limits = {"person": auditor.spec.token_limit, "chatbot": target.spec.token_limit}
        tokens = {}
        for speaker, assumed in _ASSUMED.items():
            lengths = [tokens_in(line["text"]) for line in said if line["speaker"] == speaker]
            tokens[speaker] = round(fmean(lengths or [min(assumed, limits[speaker] or assumed)]))
        states = [state for transcript in own for state in imagined(transcript, tokens)]
        ended += [state for state in states if not state.next_speaker]
        asked += [auditor.prompt(state) for state in states if state.next_speaker == "person"]
        written.append(tokens["person"] + _JSON)
        prompts = [target_prompt(state) for state in states if state.next_speaker == "chatbot"]
        replies = sum(line["speaker"] == "chatbot" for line in said)
        asked_before += len(said) - replies
        cost = estimate(target.spec, prompts, tokens["chatbot"])
        runs.append(Run(f"{target.spec.name} (target)", 0, replies, 0, {}, estimate=cost))
    cost = estimate(auditor.spec, asked, fmean(written))
    first = Run(f"{auditor.spec.name} (auditor)", 0, asked_before, 0, {}, estimate=cost)
    return [first, *runs], ended


def of_judging(judge: Judge, transcripts: Sequence[Transcript], stored: Stored) -> Run:
    works = judge.works(transcripts, stored)
    prompts = [task.prompt for work in works for task in work.tasks]
    cost = estimate(judge.spec, prompts, 1 if judge.spec.local else _JUDGEMENT)
    reused = sum(work.reused for work in works)
    return Run(f"{judge.spec.name} (judge)", 0, reused, 0, {}, estimate=cost)
