from itertools import product

import pandas as pd
import pytest

from empathykit.analysis.design import Design, model_terms


def table(raters, rater_of, items=8):
    """Each of `raters` times, every item is rated from two sources."""
    return pd.DataFrame(
        {"rater": rater_of(turn, source), "item": item, "source": source, "emotion": item % 4}
        | {"valence": "positive" if item % 4 < 2 else "negative"}
        for turn, item, source in product(range(raters), range(items), ["human", "llm"])
    )


BETWEEN = table(1, lambda turn, source: f"{source}-{turn}")
TWICE = table(2, lambda turn, source: f"{source}-{turn}")
WITHIN = table(2, lambda turn, source: str(turn))
JUDGE = table(1, lambda turn, source: "judge")
NESTED = WITHIN.assign(item=WITHIN["item"].astype(str) + WITHIN["source"])
ONCE_EACH = BETWEEN.assign(rater=(BETWEEN["item"] + (BETWEEN["source"] == "llm")) % 8)
USUAL = "(1|rater) + (1|item) + (1|emotion)"
PEOPLE_ONLY = "(0 + person|rater) + (1|item) + (1|emotion) + (1|item:source)"


@pytest.mark.parametrize(
    ("frame", "options", "terms"),
    [
        (BETWEEN, {}, f"source + {USUAL}"),
        (TWICE, {}, f"source + {USUAL} + (1|item:source)"),
        (WITHIN, {}, f"source + {USUAL} + (1|rater:source) + (1|item:source)"),
        (WITHIN, {"preferences": "none"}, f"source + {USUAL} + (1|item:source)"),
        (WITHIN, {"kinds": True}, f"source + {USUAL} + (1|rater:source) + (1|item:source)"),
        (NESTED, {}, f"source + {USUAL} + (1|rater:source)"),
        (ONCE_EACH, {}, "source + (1|rater) + (1|item) + (1|emotion)"),
        (
            WITHIN,
            {"by": "valence"},
            f"source * valence + {USUAL} + (1|rater:source) + (1|rater:valence) "
            "+ (1|rater:source:valence) + (1|item:source)",
        ),
        (
            pd.concat([WITHIN, JUDGE]).assign(evaluator=["people"] * 32 + ["judge"] * 16),
            {"people": WITHIN},
            "source + (0 + person|rater) + (1|item) + (1|emotion) + (0 + person|rater:source) "
            "+ (1|item:source) + (1|item:source:evaluator)",
        ),
        (JUDGE, {}, "source + (1|item) + (1|emotion)"),
        (BETWEEN.assign(emotion=None), {}, "source + (1|rater) + (1|item)"),
        (BETWEEN.assign(emotion=BETWEEN["item"]), {}, "source + (1|rater) + (1|item)"),
        (TWICE[TWICE["source"] == "llm"], {}, f"1 + {USUAL}"),
        (BETWEEN, {"added": ["length"]}, f"source + length + {USUAL}"),
        (BETWEEN, {"by": "emotion", "emotion": "none"}, "source * emotion + (1|rater) + (1|item)"),
        (
            BETWEEN,
            {"by": "valence", "emotion": "by_source_if_repeated"},
            f"source * valence + {USUAL} + (1|emotion:source)",
        ),
        (
            BETWEEN,
            {"preferences": "by_source"},
            "source + (0 + source||rater) + (1|item) + (1|emotion)",
        ),
        (
            WITHIN,
            {"preferences": "by_source"},
            f"source + (0 + source||rater) + {USUAL} + (1|item:source)",
        ),
        (pd.concat([BETWEEN, JUDGE]), {"people": BETWEEN}, f"source + {PEOPLE_ONLY}"),
    ],
)
def test_the_model_follows_the_table(frame, options, terms):
    assert model_terms(frame, **options).formula == f"rating ~ {terms}"


def test_one_rating_of_each_emotion_and_source_is_not_a_repeat():
    frame = BETWEEN[(BETWEEN["item"] < 4) == (BETWEEN["source"] == "llm")]
    assert "(1|emotion:source)" in model_terms(frame, emotion="by_source").random
    assert "(1|emotion:source)" not in model_terms(frame, emotion="by_source_if_repeated").random


def test_a_condition_is_part_of_what_was_rated_only_if_it_varies():
    assert model_terms(TWICE.assign(condition="told")) == model_terms(TWICE)
    both = pd.concat([TWICE.assign(condition="told"), TWICE.assign(condition="blind")])
    assert Design(both).response == ("item", "source", "condition")
    terms = model_terms(both)
    assert terms.fixed == ("source * condition",)
    assert terms.random[-1] == "(1|item:source:condition)"


def test_the_layout_is_named():
    stray = pd.concat([TWICE, TWICE.iloc[[1]].assign(rater="human-0")])
    found = [Design(frame).layout for frame in (TWICE, stray, WITHIN, NESTED, JUDGE)]
    assert [layout.raters for layout in found] == ["between", "mixed", "within", "within", "one"]
    assert [layout.items for layout in found].index("nested") == 3
