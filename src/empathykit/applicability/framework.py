"""The Empathy Applicability Framework (Randhawa et al.): two dimensions, two labels."""

from unicodedata import normalize

from empathykit.errors import EmpathyKitError
from empathykit.io.tables import fold, whole_number

APPLICABLE, NOT_APPLICABLE = "Applicable", "Not Applicable"
REACTIONS, INTERPRETATIONS = "emotional_reactions", "interpretations"
DIMENSIONS = (REACTIONS, INTERPRETATIONS)
TITLES = {REACTIONS: "Emotional Reactions", INTERPRETATIONS: "Interpretations"}
SPELLINGS = {
    REACTIONS: (REACTIONS, "emotional_reaction", "EA"),
    INTERPRETATIONS: (INTERPRETATIONS, "interpretation", "IA"),
}

# Whole cells only, since one label contains the other. "N/A" may mean "no answer": it is neither.
_LABELS = dict.fromkeys(("applicable", "yes", "true"), True) | dict.fromkeys(
    ("notapplicable", "nonapplicable", "inapplicable", "no", "false"), False
)


def label(applicable: bool) -> str:
    return APPLICABLE if applicable else NOT_APPLICABLE


def read_label(text: str) -> bool | None:
    """Whether the text says Applicable, or None if it is neither label."""
    text = normalize("NFKC", text)
    if (number := whole_number(text)) is not None:
        return {0: False, 1: True}.get(number)
    marked = any(not (c.isalpha() or c.isspace() or c in "_-.*\"'") for c in text)
    return None if marked else _LABELS.get(fold(text))


def require_label(text: str, place: str) -> bool:
    found = read_label(text)
    if found is None:
        raise EmpathyKitError(
            f"{place}: '{text[:60]}' is not a label. Write {APPLICABLE} or {NOT_APPLICABLE} "
            "(or 1 or 0), or leave the cell empty."
        )
    return found


def find_dimension(name: str) -> str | None:
    return next((key for key in DIMENSIONS if fold(name) in map(fold, SPELLINGS[key])), None)


def require_dimension(name: str, place: str = "--dimension") -> str:
    if found := find_dimension(name):
        return found
    raise EmpathyKitError(
        f"{place}: '{name}' is not a dimension. Write {REACTIONS} (EA) or {INTERPRETATIONS} (IA)."
    )


def unvalidated(classifier: str, domain: str | None) -> str:
    learnt = f"was trained on {domain}" if domain else "knows only text like its training queries"
    example = "" if domain else " (a model of health queries on everyday talk, say)"
    return (
        f"The classifier {classifier} {learnt}, and is unvalidated on other text{example}. "
        "Have people label a sample of yours, and compare."
    )
