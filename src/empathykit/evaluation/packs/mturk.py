"""MTurk's input CSV, with a HIT for each list, and the template that its columns fill."""

from empathykit.evaluation.materials import Exchange
from empathykit.evaluation.packs.content import Content, inert
from empathykit.io.tables import csv_text
from empathykit.study.views.lists import NO_CODE

CLOSED = (
    "MTurk closed on 30 September 2026, so this pack cannot be posted there. Use `empathykit "
    "serve` or `empathykit pack qualtrics`, and recruit on a platform such as Prolific. Results "
    "that you already have can still be imported."
)

_ABSENT = "&#8211;"  # so that no cell is empty


def write(content: Content) -> dict[str, str]:
    # The codes are hashes, so their order mixes the arms.
    hits = {each.id: content.screens(each) for each in sorted(content.lists, key=lambda x: x.id)}
    length = max(map(len, hits.values()))
    said = ("conversation",) if content.materials.in_turns else ("utterance", "reply")
    names = ("code", "emotion", "situation", *said)
    header = ["list", *(f"{name}_{at}" for at in range(1, length + 1) for name in names)]
    rows = []
    for code, screens in hits.items():
        cells = [[task.code, *_cells(content, shown)] for task, shown in screens]
        cells += [[NO_CODE, *[_ABSENT] * (len(names) - 1)]] * (length - len(screens))
        rows.append([code, *(cell for screen in cells for cell in screen)])
    return {
        "input.csv": csv_text(header, rows),
        "template.html": content.render("mturk.html", length=length, no_code=NO_CODE),
        "checklist.md": content.render("mturk.md"),
    }


def _cells(content: Content, shown: Exchange) -> list[str]:
    cells = [str(inert(text)) or _ABSENT for text in shown[:4]]
    if not shown.turns:
        return cells
    words = content.materials.site.words
    turns = (
        f"<p class={speaker}><b>{inert(getattr(words, speaker))}</b><br>"
        f"<span dir=auto>{inert(text)}</span></p>"
        for speaker, text in shown.turns
    )
    return [*cells[:2], "".join(turns)]
