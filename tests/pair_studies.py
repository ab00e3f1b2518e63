"""Studies in which two replies are compared."""

from evaluation.visitors import SOURCES, add_source, declare

from empathykit.evaluation.importing.merging import person_rating
from empathykit.study.records import Pair
from empathykit.study.store import Store


def pair_study(study, design="[pairs]", count=16):
    """Fills an empty study with prompts, a human arm and two LLMs' replies."""
    study.items(study.path / "data/sample.csv", count=count)
    for source in SOURCES[1:]:
        add_source(study, source)
    return declare(study, design)


def choose(study, *choices):
    """Stores people's choices, each (rater, the prompt's number, first, second, choice)."""
    store = Store(study.path)
    contents, scale = store.load(), store.design.pairs.scale
    items = list(contents.items)
    store.ratings.append(
        person_rating(
            rater,
            Pair(*(contents.responses[items[at], source] for source in sources)),
            scale.index(choice) + 1,
            scale,
            "test",
        )
        for rater, at, *sources, choice in choices
    )
