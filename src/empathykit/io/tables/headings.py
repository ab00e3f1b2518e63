"""What a name suggests, and headings such as `Human R1` that hold several names."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Literal

from empathykit.io.tables.cells import fold

# Not "judge": the reliability literature calls people that.
_MODEL = re.compile(
    r"(?<![a-z])((llm|(chat)?gpt|claude|gemini|gemma|llama|mi[sx]tral|qwen|deepseek|grok|flan"
    r"|smollm|sonnet|opus|haiku|copilot|openai|olmo|vicuna)(?![a-z])|o\d-(mini|pro|preview)|phi-?\d)"
)
_PERSON = re.compile(
    r"(human|person|people|physician|doctor|clinician|nurse|therapist|counsell?or|peer|expert)s?"
)
_MACHINE = {"ai", "bot", "chatbot", "model", "machine"}
_UNDECIDED = ("unsure", "notsure", "dontknow", "idontknow", "donotknow", "canttell", "unknown")
_NUMBERED_RATER = re.compile(
    r"(r|rater|rating|annotator|ann|coder|reviewer|evaluator|eval|grader|judge|expert|observer"
    r"|participant|[acejp])\d+|(rater|annotator|coder|reviewer|evaluator|grader|judge)[a-z]"
)
_MARKS = " _.:|/,()[]-\N{EN DASH}\N{EM DASH}\n"
_BOUNDARY = re.compile(
    rf"[{re.escape(_MARKS)}]+|(?<=[a-z])(?=[A-Z])|(?<=[A-Z\d])(?=R(ater)?\d)|(?<=[^\W\d_])(?=\d+$)"
)
_FILLER = re.compile(
    r"(?<![a-z])((rating|score)s?(?![ _]?\d)|answer|response|reply|by|for|of)(?![a-z])", re.I
)
_LONGEST = 100  # a longer heading is a question, not a few names


def words_in(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


def is_model(name: str) -> bool:
    """Whether a rater or source is named after a well-known language model."""
    return bool(_MODEL.search(name.casefold()))


def is_person(name: str) -> bool:
    """Whether a source is named after the people who wrote it, as `Physician` is."""
    words = words_in(name)
    return any(map(_PERSON.fullmatch, words)) and not (is_model(name) or _MACHINE & set(words))


def is_only_person(name: str) -> bool:
    """Whether its whole name says so, as `nurses` does and `doctor-style` does not."""
    return is_person(name) and all(map(is_person, words_in(name)))


def is_source(name: str) -> bool:
    return is_model(name) or is_person(name) or not _MACHINE.isdisjoint(words_in(name))


def kind_guessed(answer: str) -> Literal["human", "llm"] | None:
    """Whom an answer to "who wrote it?" names: a kind of person, or a kind of machine."""
    if {"not", "non", "t"} & set(words_in(answer)):  # `t` is what is left of "isn't"
        return None
    if is_person(answer):
        return "human"
    if any(map(_PERSON.fullmatch, words_in(answer))):  # such as "a doctor with an AI"
        return None
    return "llm" if is_source(answer) or fold(answer) in ("computer", "acomputer", "ai") else None


def is_undecided(answer: str) -> bool:
    return fold(answer) in _UNDECIDED


def is_numbered_rater(name: str) -> bool:
    return bool(_NUMBERED_RATER.fullmatch(fold(name)))


def without_filler(title: str) -> str:
    """`Human` for `Human score` or `Rating of human reply`."""
    return _FILLER.sub("", title).strip(_MARKS) or title


def split_headings(titles: Sequence[str]) -> dict[str, tuple[str, str]]:
    """Each heading's two names, cut where others share them. One that shares neither is absent."""
    cuts = {title: _cuts(without_filler(title)) for title in titles if len(title) <= _LONGEST}
    starts = Counter(fold(start) for found in cuts.values() for start, _ in found)
    ends = Counter(fold(end) for found in cuts.values() for _, end in found)

    def shared(cut: tuple[str, str]) -> list[int]:
        return sorted([starts[fold(cut[0])], ends[fold(cut[1])]])

    best = {title: max(found, key=shared) for title, found in cuts.items() if found}
    return {title: cut for title, cut in best.items() if max(shared(cut)) > 1}


def is_crossed(pairs: Sequence[Sequence[str]]) -> bool:
    """Whether several first names each go with several of the same second names."""
    distinct = {(fold(start), fold(end)) for start, end in pairs}
    starts, ends = (Counter(pair[side] for pair in distinct) for side in (0, 1))
    return sum(starts[start] > 1 and ends[end] > 1 for start, end in distinct) >= 4


def _cuts(title: str) -> list[tuple[str, str]]:
    halves = [(title[: at.start()], title[at.end() :]) for at in _BOUNDARY.finditer(title)]
    return [(start, end.strip(_MARKS)) for start, end in halves if fold(start) and fold(end)]
