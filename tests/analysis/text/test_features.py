import pandas as pd
import pytest

from empathykit.analysis.ratings import ratings_in
from empathykit.analysis.text.features import by_source, count_features


def of(text):
    return count_features({("item", "source"): text}).iloc[0]


def test_pronouns_are_counted_in_each_hundred_words_and_in_contractions():
    found = of("I\u2019m sorry, you're right: my idea isn't yours. Minefields, mystery")
    assert (found["words"], found["first_person"], found["second_person"]) == (10, 20, 20)


@pytest.mark.parametrize(
    ("text", "question", "markdown"),
    [
        ("Oh no. Are you hurt?", 1, 0),
        ("你还好吗\N{FULLWIDTH QUESTION MARK}", 1, 0),
        ("Try this:\n- rest\n- water", 0, 1),
        ("1. Breathe", 0, 1),
        ("**I'm so sorry.**", 0, 1),
        ("## Steps", 0, 1),
        ("-5 degrees - brr! *hugs* #blessed", 0, 0),
        ("", 0, 0),
    ],
)
def test_questions_and_markdown(text, question, markdown):
    assert (of(text)["question"], of(text)["markdown"]) == (question, markdown)


def test_an_opening_is_repeated_within_its_own_source_only():
    stock = ["I'm so sorry to hear it", "i\u2019m so SORRY, friend", "I'm so sorry!", "Oh no"]
    texts = {(f"i{at}", "bot"): text for at, text in enumerate(stock)}
    texts |= {("i0", "human"): "I'm so sorry", ("i1", "human"): "Ouch"}
    bot, human = by_source(count_features(texts), ["bot", "human"])
    assert (bot.repeated_opening, bot.commonest_opening) == (0.75, "i'm so sorry")
    assert (human.repeated_opening, human.commonest_opening) == (0, None)


def table(text):
    rows = [(r, i, s) for r in "ab" for i in ("x", "y") for s in ("human", "gpt")]
    frame = pd.DataFrame(rows, columns=["rater", "item", "source"]).assign(rating=[1, 2] * 4)
    return frame.assign(text=[text(*row) for row in rows])


def test_a_tables_texts_give_the_lengths():
    ratings = ratings_in(
        table(lambda rater, item, source: f"{item} so {source}" + " on" * len(source))
    )
    assert ratings.texts["x", "gpt"] == "x so gpt on on on"
    assert ratings.frame.groupby("source")["words"].mean().to_dict() == {"gpt": 6, "human": 8}


@pytest.mark.parametrize(
    "text", [lambda rater, item, source: f"prompt {item}", lambda *row: "note " + " ".join(row)]
)
def test_prompts_and_raters_comments_are_not_taken_for_the_responses(text):
    ratings = ratings_in(table(text))
    assert not ratings.texts
    assert ratings.frame["words"].isna().all()
