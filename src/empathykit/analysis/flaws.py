"""Finds the models' replies that refuse, or that were cut off."""

from collections.abc import Iterable

import pandas as pd

from empathykit.llm.refusals import refusal_in
from empathykit.study.records import Response


def flaws(responses: Iterable[Response]) -> pd.DataFrame:
    """For each item and source, `refusal` and `truncated`."""
    rows = []
    for response in responses:
        text = (response.text or "").strip()
        rows.append(
            {
                "item": response.item,
                "source": response.source,
                "by_model": response.source_kind == "llm",
                "refusal": bool(refusal_in(text)),
                "recorded": bool(response.call and response.call.finish_reason),
                "truncated": response.truncated,
                "open_ended": text[-1:].isalnum() or text.endswith(","),
                "length": len(text),
            }
        )
    table = pd.DataFrame(rows)
    # Without a record of why it stopped: a long reply that lacks its source's usual full stop.
    sources = table.groupby("source")
    stops_short = table["open_ended"] & (sources["open_ended"].transform("mean") < 0.5)
    stops_short &= ~table["recorded"] & (table["length"] > sources["length"].transform("median"))
    table["truncated"] |= stops_short & table["by_model"]
    table["refusal"] &= table["by_model"]
    return table[["item", "source", "refusal", "truncated"]]
