"""Notes on what was read, and what was left out."""


class Limit(str):
    """A note that bears on the conclusion. A report's first screen shows its first sentence."""
