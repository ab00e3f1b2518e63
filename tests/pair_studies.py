"""Studies in which two replies are compared."""

import html
import re

from evaluation.visitors import SOURCES, Visitor, add_source, asked_in, declare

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


def replies(visitor):
    return [html.unescape(text) for text in re.findall(r'said reply">([^<]*)', visitor.page)]


def options(visitor):
    return re.findall(r'name="rating"[^>]*> ([^<]*)', visitor.page)


def finish(site, number, pick, attentive=True):
    """Answers with the label that `pick` gives for the two replies. Returns the pairs."""
    visitor, seen = Visitor(site, number).start(), []
    while visitor.is_rating:
        if not (label := attentive and asked_in(visitor.text)):
            label = pick(*replies(visitor))
            seen.append(replies(visitor))
        assert len(replies(visitor)) == 2
        visitor.answer(rating=options(visitor).index(label) + 1)
    assert not re.search("|".join(SOURCES[1:]), "".join(visitor.seen))
    return seen
