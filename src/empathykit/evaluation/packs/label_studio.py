"""Label Studio's tasks, one for each screen, and the labeling config that shows them as text."""

import json

from empathykit.evaluation.materials import Exchange
from empathykit.evaluation.packs.content import Content

DEBRIEFING = "debriefing.html"
NO_DEBRIEFING = (
    f"some labels are false, and Label Studio has no last screen. Send {DEBRIEFING} to every "
    "annotator yourself, as the checklist says."
)


def write(content: Content) -> dict[str, str]:
    tasks = [
        {"data": {"list": each.id, "code": task.code, **_texts(content, shown)}}
        for each in sorted(content.lists, key=lambda each: each.id)
        for task, shown in content.screens(each)
    ]
    # In the config, `$` would start a variable's name. `import` reads the wide one as the same.
    config = content.render("label-studio.xml", plain=lambda text: text.replace("$", "\uff04"))
    written = {
        "tasks.json": json.dumps(tasks, indent=1, ensure_ascii=False) + "\n",
        "config.xml": config,
        "instructions.html": content.render("introduction.html"),
        "checklist.md": content.render("label-studio.md"),
    }
    if content.exchanges.misleads:
        written[DEBRIEFING] = content.render(DEBRIEFING)
    return written


def _texts(content: Content, shown: Exchange) -> dict[str, object]:
    texts: dict[str, object] = {"emotion": shown.emotion, "situation": shown.situation}
    if content.materials.conditions.levels:
        texts["note"] = shown.label
    if not shown.turns:
        return texts | {"utterance": shown.utterance, "reply": shown.reply}
    words = content.materials.site.words
    turns = [{"author": getattr(words, speaker), "text": text} for speaker, text in shown.turns]
    return texts | {"conversation": turns}
