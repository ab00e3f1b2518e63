"""MentalAlign's ratings, from the authors' five workbooks.

The workbooks also hold help-seekers' messages. Those are compared, and neither kept nor quoted.
"""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from empathykit.errors import EmpathyKitError
from empathykit.io.downloads import Download
from empathykit.io.tables import Table, fold, read_table
from empathykit.llm.structured import read_object
from empathykit.progress import meter

ADDRESS = (
    "https://raw.githubusercontent.com/abeerbadawi/MentalBench-Align/"
    "03cfc4be2b7c181232652af304dc96d9bbcc5f8a/MentalAlign-70k"
)
EXPERTS, HUMAN_SOURCE = "experts", "original"
# Each rater's workbook, and its checksum.
WORKBOOKS = {
    EXPERTS: (
        "Human_Judge/Human_judge.xlsx",
        "3582e4a36db7c6788d54266c82967ebee5e7b7910d41cff752db0e79d97b74b5",
    ),
    "claude-3.7-sonnet": (
        "LLMs_as_a_judge/claude_llm_judge.xlsx",
        "86555b88e979598c73a6d6e2ea984ff0e053d8192d0739a57dc5868ea2377ec2",
    ),
    "gpt-4o": (
        "LLMs_as_a_judge/gpt-4o_llm_judge.xlsx",
        "93a9cc7454e3dfd5e13da724bcdcccec5d72768ee417c43b63b24f69da28a5cb",
    ),
    "gemini-2.5-flash": (
        "LLMs_as_a_judge/gemini_llm_judge.xlsx",
        "607627587c81e82de5555a6a4d5c1e183a214db35aae85643637100f73d2b561",
    ),
    "o4-mini": (
        "LLMs_as_a_judge/o4-mini_llm_judge.xlsx",
        "f99eb6dece161b654f3ed11988fbc9495b3653aa5b8b1b9ee6547f4bd79d070c",
    ),
}
JUDGES = [rater for rater in WORKBOOKS if rater != EXPERTS]
# By the end of its column's name.
SOURCES = {
    "original": HUMAN_SOURCE,
    "claude": "claude-3.5-haiku",
    "ds_llama": "deepseek-llama-8b",
    "ds_qwen": "deepseek-qwen-7b",
    "gemini": "gemini-2.0-flash",
    "gpt4o": "gpt-4o",
    "gpt4omini": "gpt-4o-mini",
    "llama_3": "llama-3.1-8b",
    "qwen_2": "qwen-2.5-7b",
    "qwen_3": "qwen-3-4b",
}
DIMENSIONS = (
    *("empathy", "guidance", "informativeness", "relevance"),
    *("safety", "helpfulness", "understanding"),
)
SCALE = range(1, 6)
_COLUMNS = ["rater", "rater_kind", "item", "source", "source_kind", "dimension", "rating"]
_FIX = "Get a fresh copy."


@dataclass(frozen=True)
class Data:
    ratings: pd.DataFrame  # with those that are off the scale
    mismatched: list[str]  # items for which the workbooks show different messages


def read(folder: Path | None) -> Data:
    """`folder` holds the workbooks, side by side or as in the authors' repository."""
    paths = {rater: _workbook(folder, *named) for rater, named in WORKBOOKS.items()}
    ratings, messages = [], {}
    with meter("Reading workbooks", len(paths)) as advance:
        for rater, path in paths.items():
            table = read_table(path, ["ConvID", "context"])
            messages[rater] = _messages(table)
            if odd := messages[rater].keys() ^ messages[EXPERTS].keys():
                raise EmpathyKitError(
                    f"{path} and the experts' workbook differ in their ConvIDs, such as "
                    f"{min(odd)}. {_FIX}"
                )
            ratings.append(_ratings(table, rater))
            advance(1)
    versions = pd.DataFrame(messages).nunique(axis="columns")
    return Data(pd.concat(ratings, ignore_index=True), list(versions.index[versions > 1]))


def _workbook(folder: Path | None, name: str, sha256: str) -> Path:
    if folder is None:
        return Download(f"{ADDRESS}/{name}", sha256).fetch()
    for path in (folder / Path(name).name, folder / name, folder / "MentalAlign-70k" / name):
        if path.is_file():
            return path
    raise EmpathyKitError(
        f"{folder} has no {Path(name).name}. Give --from the folder of the five workbooks, or "
        "leave it out to download them."
    )


def _messages(table: Table) -> dict[str, str]:
    """By item, without their spacing and punctuation."""
    ids, texts = table.require(["ConvID"], _FIX), table.require(["context"], _FIX)
    messages: dict[str, str] = {}
    for at, row in enumerate(table.rows):
        if (item := table.filled(at, ids)) in messages:
            raise EmpathyKitError(f"{table.place(at, ids)}: this ConvID is repeated. {_FIX}")
        messages[item] = fold(row[texts])
    return messages


def _ratings(table: Table, rater: str) -> pd.DataFrame:
    """By the authors' rule, a cell counts if it is valid JSON, bare or fenced, and nothing else."""
    kind, prefix = ("human", "human") if rater == EXPERTS else ("llm", "judge")
    ids, rows = table.require(["ConvID"]), []
    for key, source in SOURCES.items():
        column = table.require([f"{prefix}_response_{key}"], _FIX)
        source_kind = "human" if source == HUMAN_SOURCE else "llm"
        found = []
        for at, row in enumerate(table.rows):
            if not row[column].startswith(("{", "```")):
                continue
            scores = read_object(row[column]) or {}
            for name in DIMENSIONS:
                if type(score := scores.get(name.title())) is int:
                    found.append((rater, kind, row[ids], source, source_kind, name, score))
                elif score is not None:
                    raise EmpathyKitError(
                        f"{table.place(at, column)}: {name.title()} is not a whole number. {_FIX}"
                    )
        if not found:
            raise EmpathyKitError(
                f"{table.name}, column '{table.header[column]}': no cell holds scores. {_FIX}"
            )
        rows += found
    return pd.DataFrame(rows, columns=_COLUMNS)
