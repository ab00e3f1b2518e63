"""Reads EmpatheticDialogues.

Its files look like CSV but are not: a line is split at every comma, quotation marks are plain
text and often unbalanced, and a comma in the text is written `_comma_`. A CSV reader swallows
thousands of rows into the cells of others.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from empathykit.errors import EmpathyKitError
from empathykit.generation.dialogues import Dialogue, Pool
from empathykit.io import files
from empathykit.io.archives import Part
from empathykit.io.downloads import Download
from empathykit.io.tables import fold, parse_table, tidy, whole_number
from empathykit.io.tables.parsing import is_workbook

ARCHIVE = Download(
    "https://dl.fbaipublicfiles.com/parlai/empatheticdialogues/empatheticdialogues.tar.gz",
    "56f234d77b7dd1f005fd365bb17769cfe346c3c84295b69bc069c8ccb83be03d",
)
CREDIT = (
    "The prompts and human replies are from EmpatheticDialogues (Rashkin, Smith, Li and Boureau, "
    "2019), under CC BY-NC 4.0: credit the authors, and make no commercial use."
)
COLUMNS = ("conv_id", "utterance_idx", "context", "prompt", "speaker_idx", "utterance")

_MOST_FIELDS = 9  # selfeval, tags and an unnamed list of distractor replies may follow
_CELL = r'(?:"(?:[^"]|"")*"|[^",]*)'
_CSV_LINE = re.compile(rf"{_CELL}(?:,{_CELL})*")

Row = tuple[str, list[str]]  # its place, and its cells in the order of COLUMNS


def is_corpus(part: Part) -> bool:
    name, data = part
    if is_workbook(data):
        start = " ".join(parse_table(data, name, COLUMNS).header)
    else:
        start = data[:4000].replace(b"\0", b"").decode("latin-1")  # ASCII in any encoding
    return all(fold(column) in fold(start) for column in COLUMNS[:2])


def read_corpus(parts: Iterable[Part]) -> Pool:
    """Each conversation's first two turns: the speaker's, and the listener's reply."""
    openings: dict[str, dict[int, list[str]]] = defaultdict(dict)
    rows = 0
    for name, data in parts:
        for place, cells in _rows(name, data):
            conversation, turn = cells[0], whole_number(cells[1])
            # A comma that is not escaped shifts text into the speaker's number.
            if not conversation or turn is None or whole_number(cells[4]) is None:
                raise _malformed(place)
            rows += 1
            opening = openings[conversation]
            if turn <= 2:
                opening.setdefault(turn, cells)

    dialogues = []
    left_out: Counter[str] = Counter()
    for conversation, opening in openings.items():
        utterance, reply = (_text(opening[turn][5]) if turn in opening else "" for turn in (1, 2))
        if utterance and reply:
            emotion, situation = opening[1][2].casefold(), _text(opening[1][3])
            dialogues.append(Dialogue(conversation, utterance, reply, situation or None, emotion))
        else:
            left_out["no reply" if utterance else "no first turn"] += 1
    return Pool(dialogues, rows, is_corpus=True, left_out=left_out)


def _rows(name: str, data: bytes) -> Iterator[Row]:
    lines = [] if is_workbook(data) else files.decode(data, name).split("\n")
    header = next((at for at, line in enumerate(lines[:50]) if _is_raw_header(line)), None)
    if header is None or _is_real_csv(lines):
        table = parse_table(data, name, COLUMNS)
        columns = [table.require([column]) for column in COLUMNS]
        for at, row in enumerate(table.rows):
            yield table.place(at), [row[column] for column in columns]
        return
    for number, line in enumerate(lines[header + 1 :], header + 2):
        cells = [tidy(cell) for cell in line.split(",")]
        if not any(cells) or cells[0] == COLUMNS[0]:  # joined files repeat the header
            continue
        if len(cells) < len(COLUMNS) or any(cells[_MOST_FIELDS:]):
            raise _malformed(f"{name}, line {number}")
        yield f"{name}, line {number}", cells[: len(COLUMNS)]


def _is_raw_header(line: str) -> bool:
    names = [fold(cell) for cell in line.split(",")][: len(COLUMNS)]
    return names == [fold(column) for column in COLUMNS] and '"' not in line


def _is_real_csv(lines: list[str]) -> bool:
    """Whether a spreadsheet or pandas saved it: every quote is in place, and some are needed."""
    quoted = [line for line in lines if '"' in line]
    if not all(_CSV_LINE.fullmatch(line) for line in quoted):
        return False
    cells = (cell for line in quoted for cell in re.findall(_CELL, line))
    return any("," in cell or '"' in cell[1:-1] for cell in cells)


def _text(cell: str) -> str:
    return cell.replace("_comma_", ",").replace("_pipe_", "|").strip()


def _malformed(place: str) -> EmpathyKitError:
    return EmpathyKitError(
        f"{place}: this is not a row of EmpatheticDialogues, which has {', '.join(COLUMNS)}, "
        "selfeval and tags, with commas in the text written _comma_. Get a fresh copy of the file."
    )
