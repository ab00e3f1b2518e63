"""Everything that a participant reads, gathered from the study's folder for the site or a pack."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

from markdown_it import MarkdownIt
from markupsafe import Markup

from empathykit.errors import EmpathyKitError, listing
from empathykit.evaluation import attention, questionnaire
from empathykit.evaluation.direction import direction_of, isolated
from empathykit.io import files
from empathykit.study.records import Item, Kind, RatingList, Turn
from empathykit.study.settings import CONSENT, DESIGN, INSTRUCTIONS, SITE_TEXTS, TUTORIAL, Settings
from empathykit.study.settings.factors import Conditions
from empathykit.study.settings.layout import reference
from empathykit.study.settings.rubric import Dimension, Rubric
from empathykit.study.settings.site_texts import (
    TEQ,
    Check,
    Example,
    Scale,
    Site,
    Tutorial,
    scales_of,
)
from empathykit.study.settings.toml import read_settings
from empathykit.study.store.contents import Contents
from empathykit.study.views.lists import Task

# Raw HTML stays text, and an image would be an outside asset.
_MARKDOWN = MarkdownIt("commonmark", {"html": False}).disable("image").enable("table")
_COMMENT = re.compile(r"<!--.*?-->", re.DOTALL)
_BLANK = re.compile(r"\[[^\[\]]{3,60}\](?![(\[:])")
_UNTOLD = re.compile(r"will\s+not\s+be\s+told\s+which")  # in a new study's consent page
_LONGEST = 100_000


class Exchange(NamedTuple):
    """All that is shown of a response. Nothing here names its source."""

    emotion: str
    situation: str
    utterance: str
    reply: str
    turns: tuple[Turn, ...] = ()  # if there are any, they are shown in place of the last two
    label: str = ""  # its condition's text, which may claim an author


@dataclass(frozen=True)
class Materials:
    site: Site
    tutorial: Tutorial
    scales: Sequence[Scale]
    consent_title: str
    consent: Markup
    instructions: Markup
    rubric: Rubric
    conditions: Conditions
    asks_guess: bool
    in_turns: bool  # everything is shown as a conversation of seeker and supporter
    warnings: Sequence[str]

    @classmethod
    def load(cls, settings: Settings, lists: Sequence[RatingList], contents: Contents) -> Self:
        """The consent page gives the lists' own length, whatever the settings have become."""
        crowd, rubric = settings.design.crowd, settings.rubric
        site = read_settings(settings.root / SITE_TEXTS, Site)
        consent = filled(
            _prose(settings.root, CONSENT),
            exchanges=max(len(each.responses) + len(each.checks) for each in lists),
            minutes=f"{crowd.minutes:g}",
            pay=crowd.money(crowd.pay),
        )
        heading = re.match(r"# +(.+)\n*", consent)
        in_turns = contents.has_conversations or not rubric.plain
        instructions, warnings = _prose(settings.root, INSTRUCTIONS), []
        if blanks := _BLANK.findall(consent):
            warnings.append(f"{CONSENT} still has blanks to fill in: {listing(blanks)}.")
        conditions = settings.design.conditions
        if any(level.claims for level in conditions.levels.values()) and _UNTOLD.search(consent):
            warnings.append(
                f"{CONSENT} says that people will not be told who wrote a reply, but the "
                "conditions tell them. Reword it."
            )
        if in_turns and instructions == _prose(reference(), INSTRUCTIONS):
            warnings.append(
                f"{INSTRUCTIONS} and {TUTORIAL} were written for one question about a single "
                "reply. Reword them for what this study asks."
            )
        emotions = {item.emotion for item in contents.items.values() if item.emotion}
        if site.emotions and (unnamed := sorted(emotions - site.emotions.keys())):
            warnings.append(f"[emotions] in {SITE_TEXTS} has no name for {listing(unnamed)}.")
        framework = Markup("<p>{}</p>").format(rubric.description) if rubric.description else ""
        return cls(
            site,
            read_settings(settings.root / TUTORIAL, Tutorial),
            scales_of(settings),
            heading[1].strip() if heading else site.words.agree,
            Markup(_MARKDOWN.render(consent[heading.end() if heading else 0 :])),
            Markup(_MARKDOWN.render(instructions)) + framework,
            rubric,
            conditions,
            settings.design.scale.guess,
            in_turns,
            warnings,
        )

    @property
    def direction(self) -> str:
        return direction_of(self.site.language)

    @property
    def checked(self) -> Sequence[str]:
        """The answers that an attention check can ask for, which are to the first question."""
        return attention.targets(self.rubric.dimensions[0])

    @property
    def has_slider(self) -> bool:
        return any(dimension.slider for dimension in self.rubric.dimensions)

    def typing_hint(self, dimension: Dimension) -> str:
        """What a platform without anchors on its slider shows in their place."""
        low, high = (f"{end:.10g}" for end in dimension.bounds)
        meanings = [f"{at:g} = {label}" for at, label in dimension.anchors if f"{at:g}" != label]
        return f"{filled(self.site.words.number, low=low, high=high)} {'; '.join(meanings)}".strip()

    @property
    def guess_question(self) -> str:
        return self.site.words.guess_supporter if self.in_turns else self.site.words.guess

    @property
    def authors(self) -> dict[Kind, str]:
        """The answers to that question."""
        return {"human": self.site.words.guess_human, "llm": self.site.words.guess_llm}

    @property
    def debriefing(self) -> Markup:
        return Markup(_MARKDOWN.render(self.site.notices.debriefing.text))

    def unknown_condition(self, lists: Iterable[RatingList]) -> str | None:
        """One that these lists show, and that the design has no text for."""
        shown = {name for each in lists for name in each.conditions or ()}
        return min(shown - self.conditions.levels.keys(), default=None)

    def require_conditions(self, lists: Iterable[RatingList]) -> None:
        if name := self.unknown_condition(lists):
            raise EmpathyKitError(
                f"The lists show the condition '{name}', which is not under [conditions.levels] "
                f"in {DESIGN}. Put it back, or run `empathykit assign` again."
            )

    @property
    def examples(self) -> list[tuple[Exchange, Example]]:
        examples = self.tutorial.examples
        return [(self.exchange("", e.situation, e.utterance, e.reply), e) for e in examples]

    def exchange(self, *texts: str | None, turns: tuple[Turn, ...] | None = None) -> Exchange:
        # Blank lines at the ends would set one source apart from another.
        emotion, situation, utterance, reply = ((text or "").strip() for text in texts)
        if self.in_turns and not turns:
            turns = (("seeker", utterance), ("supporter", reply))
        emotion = self.site.emotions.get(emotion, emotion)
        return Exchange(emotion, situation, utterance, reply, turns or ())


def filled(text: str, **values: object) -> str:
    """The text with each {name} replaced. Any other brace stays as it is."""
    shown = {f"{{{name}}}": isolated(str(value), text) for name, value in values.items()}
    return re.sub(r"\{\w+\}", lambda found: shown.get(found[0], found[0]), text)


def score(scale: Scale, answers: Sequence[int]) -> int | None:
    if scale.name == TEQ:
        return questionnaire.total(answers)
    top = len(scale.answers) - 1
    scores = (top - a if item in scale.reversed else a for item, a in enumerate(answers, 1))
    return sum(scores) if scale.scored else None


class Exchanges:
    """Turns a list's tasks into what is shown."""

    def __init__(self, materials: Materials, contents: Contents) -> None:
        self._materials, self._items = materials, contents.items
        self.responses = {response.id: response for response in contents.every_response}
        self._as_shown = contents.design.sources.as_shown
        kinds = {response.source_kind for response in self.responses.values()}
        self.misleads = materials.conditions.misleads(kinds)
        self._check = _disguised(materials.site.attention_check, contents.items.values())

    def of(self, task: Task) -> Exchange:
        levels = self._materials.conditions.levels
        label = levels[task.condition].text.strip() if task.condition else ""
        return self._unlabelled(task)._replace(label=label)

    def _unlabelled(self, task: Task) -> Exchange:
        materials = self._materials
        if task.response is None:
            check = self._check
            reply = filled(check.reply, label=materials.checked[task.asks(materials.checked) - 1])
            which = check.which_question if len(materials.rubric.dimensions) > 1 else ""
            texts = (check.emotion, check.situation, check.utterance)
            return materials.exchange(*texts, f"{reply} {which}")
        response = self._as_shown(self.responses[task.response])
        item = self._items[response.item]
        prompt = (item.emotion, item.situation, item.utterance)
        return materials.exchange(*prompt, response.text, turns=response.turns)


def _disguised(check: Check, items: Collection[Item]) -> Check:
    """The check with the lines that most prompts have, so that it cannot be spotted unread."""
    emotions = Counter(item.emotion for item in items if item.emotion)
    lines = {"emotion": "", "situation": ""}
    if 2 * emotions.total() > len(items):
        usual = "annoyed" if "annoyed" in emotions else emotions.most_common(1)[0][0]
        lines["emotion"] = check.emotion or usual  # an older site.toml names none
    if 2 * sum(bool(item.situation) for item in items) > len(items):
        lines["situation"] = check.situation
    return check.model_copy(update=lines)


def _prose(root: Path, name: str) -> str:
    path = root / name
    if not path.exists():
        raise EmpathyKitError(f"{path} is missing. `empathykit init` on the study restores it.")
    text = files.read_text(path)
    if len(text) > _LONGEST:
        raise EmpathyKitError(f"{path} is over the limit of {_LONGEST:,} characters. Shorten it.")
    if not (text := _COMMENT.sub("", text).strip()):
        raise EmpathyKitError(f"{path} is empty. Write there what participants should read.")
    return text
