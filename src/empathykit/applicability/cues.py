"""The framework's eight cues on each dimension, however they are spelt."""

import ast
import re
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache

from empathykit.applicability.framework import INTERPRETATIONS, REACTIONS
from empathykit.errors import nearest
from empathykit.io.tables import fold

OTHER = "other"  # something that a model gave as a cue, and that is none of the eight


@dataclass(frozen=True)
class Cue:
    name: str
    applicable: bool
    spellings: tuple[str, ...]  # its names in Randhawa et al.'s data

    @property
    def title(self) -> str:
        return self.name.replace("_", " ").capitalize()


_SHARED = (
    Cue("routine_care", False, ("General health management", "General health management requests")),
    Cue(
        "neutral_symptoms",
        False,
        ("Diagnosis requests with neutral symptom descriptions", "Neutral symptom descriptions"),
    ),
    Cue("hypothetical", False, ("Hypothetical medical queries",)),
)
CUES = {
    REACTIONS: (
        Cue("stated_distress", True, ("Severe negative emotion expressed",)),
        Cue("inferred_distress", True, ("Underlying negative emotional state inferred",)),
        Cue("serious_symptoms", True, ("Seriousness of symptoms",)),
        Cue("close_relation", True, ("Concern severity for close relations",)),
        Cue("factual", False, ("Purely factual medical queries",)),
        *_SHARED,
    ),
    INTERPRETATIONS: (
        Cue("feelings", True, ("Expression of feelings (explicit or implicit)",)),
        Cue(
            "life_context",
            True,
            ("Sharing experiences or contextual factors affecting emotional state and well-being",),
        ),
        Cue(
            "distressing_uncertainty",
            True,
            (
                "Expressions of distressing uncertainty about health or treatment",
                "Uncertainty about health or treatment",
            ),
        ),
        Cue(
            "daily_impact",
            True,
            ("Symptoms significantly affecting emotional well-being or daily life",),
        ),
        Cue("straightforward", False, ("Straightforward medical queries",)),
        *_SHARED,
    ),
}

# The published names of the Not Applicable cues end in lists of what the query lacks.
_WHAT_IT_LACKS = re.compile(r"\s(lacking|without|with no)\s.*", re.IGNORECASE)
_NEGATED = re.compile(r"\W*(no|not|non|without)\b", re.IGNORECASE)


def names(dimension: str, applicable: bool | None = None) -> list[str]:
    return [cue.name for cue in CUES[dimension] if applicable in (None, cue.applicable)]


@lru_cache(4096)
def read_cue(text: str, dimension: str) -> str | None:
    if _NEGATED.match(text):
        return None
    known = {fold(s): cue.name for cue in CUES[dimension] for s in (cue.name, *cue.spellings)}
    match = nearest(fold(_WHAT_IT_LACKS.sub("", text[:300])), known, cutoff=0.8)
    return known[match] if match else None


def split_cues(cell: str, dimension: str) -> list[str]:
    """The cues in a cell, as they are spelt there. Some names have commas of their own."""
    if cell.startswith("["):
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return [str(part) for part in ast.literal_eval(cell)]
    found = []
    for part in filter(None, map(str.strip, re.split(r"[;|\n]| \+ ", cell))):
        pieces = part.split(",")
        found += pieces if all(read_cue(piece, dimension) for piece in pieces) else [part]
    return found
