"""The responses' own texts, where a table of ratings has them."""

import pandas as pd

from empathykit.analysis.ratings.long import Long

Texts = dict[tuple[str, str], str]  # by item and source


def response_texts(long: Long, frame: pd.DataFrame) -> Texts:
    """Empty unless the table gives one text for each response, and sources' texts differ.

    Otherwise the column holds something else, such as raters' comments or the prompts.
    """
    shared = long.layout.roles.get("text")
    if shared is None and not long.layout.texts:
        return {}
    texts: Texts = {}
    for row, item, source in zip(frame["row"], frame["item"], frame["source"], strict=True):
        column = long.layout.texts.get(source, shared)
        text = "" if column is None else long.table.rows[row][column].strip()
        if text and texts.setdefault((item, source), text) != text:
            return {}
    different = {(item, text) for (item, _), text in texts.items()}
    is_the_prompt = len(different) == len({item for item, _ in texts}) < len(texts)
    return {} if is_the_prompt else texts


def with_words(frame: pd.DataFrame, texts: Texts) -> pd.DataFrame:
    """A table's own counts of words are kept."""
    if not texts or frame["words"].notna().any():
        return frame
    words = {key: len(text.split()) for key, text in texts.items()}
    keys = zip(frame["item"], frame["source"], strict=True)
    return frame.assign(words=[words.get(key, float("nan")) for key in keys])
