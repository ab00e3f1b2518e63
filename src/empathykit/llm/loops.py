"""A model that falls into a loop repeats itself until the token limit stops it."""

_FEWEST_REPEATS = 4
_SHORTEST_LOOP = 60  # characters in all: "no, no, no, no" is a way of speaking
_LONGEST_UNIT = 400


def is_looping(text: str) -> bool:
    """Whether the text ends in the same words over and over. The last repeat may be cut short."""
    text = " ".join(text.split())
    for unit in range(1, min(_LONGEST_UNIT, len(text) // _FEWEST_REPEATS) + 1):
        span = max(unit * _FEWEST_REPEATS, _SHORTEST_LOOP)
        if span <= len(text) and text[-span:-unit] == text[unit - span :]:
            return True
    return False
