"""Everything that a participant reads, gathered from the study's folder for the site or a pack."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path
from statistics import median_high
from typing import NamedTuple, Self

from markdown_it import MarkdownIt
from markupsafe import Markup

from empathykit.errors import EmpathyKitError, listing
from empathykit.evaluation import attention, questionnaire
from empathykit.evaluation.direction import direction_of, isolated, main_direction, marked
from empathykit.io import files
from empathykit.study.records import Kind, RatingList, Speaker, Turn
from empathykit.study.settings import (
    CONSENT,
    DESIGN,
    INSTRUCTIONS,
    PAIR_INSTRUCTIONS,
    PAIR_TUTORIAL,
    SITE_TEXTS,
    TUTORIAL,
    Settings,
)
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
_SPEAKERS: tuple[Speaker, ...] = ("seeker", "supporter")
_LONGEST = 100_000


class Exchange(NamedTuple):
    """All that is shown of a response. Nothing here names its source."""

    emotion: str
    situation: str
    utterance: str
    reply: str
    turns: tuple[Turn, ...] = ()  # if there are any, they are shown in place of the last two
    label: str = ""  # its condition's text, which may claim an author
    second: "Exchange | None" = None  # the same prompt with another reply, to choose between them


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
    in_pairs: bool
    in_turns: bool  # everything is shown as a conversation of seeker and supporter
    warnings: Sequence[str]

    @classmethod
    def load(cls, settings: Settings, lists: Sequence[RatingList], contents: Contents) -> Self:
        """The consent page gives the lists' own length, whatever the settings have become."""
        crowd, rubric = settings.design.crowd, settings.rubric
        site = read_settings(settings.root / SITE_TEXTS, Site)
        consent = filled(
            _prose(settings.root / CONSENT),
            exchanges=max(len(each.shown) + len(each.checks) for each in lists),
            minutes=f"{crowd.minutes:g}",
            pay=crowd.money(crowd.pay),
        )
        heading = re.match(r"# +(.+)\n*", consent)
        in_turns = contents.has_conversations or not rubric.plain
        instructions, warnings = _prose(settings.instructions), []
        if blanks := _BLANK.findall(consent):
            warnings.append(f"{CONSENT} still has blanks to fill in: {listing(blanks)}.")
        conditions = settings.design.conditions
        if any(level.claims for level in conditions.levels.values()) and _UNTOLD.search(consent):
            warnings.append(
                f"{CONSENT} says that people will not be told who wrote a reply, but the "
                "conditions tell them. Reword it."
            )
        warnings += _unfit_instructions(settings, in_turns)
        emotions = {item.emotion for item in contents.items.values() if item.emotion}
        if site.emotions and (unnamed := sorted(emotions - site.emotions.keys())):
            warnings.append(f"[emotions] in {SITE_TEXTS} has no name for {listing(unnamed)}.")
        framework = Markup("<p>{}</p>").format(rubric.description) if rubric.description else ""
        return cls(
            site,
            read_settings(settings.tutorial, Tutorial),
            scales_of(settings),
            heading[1].strip() if heading else site.words.agree,
            _rendered(consent[heading.end() if heading else 0 :], site),
            _rendered(instructions, site) + framework,
            rubric,
            conditions,
            settings.design.scale.guess,
            settings.design.pairs is not None,
            in_turns,
            warnings,
        )

    @property
    def direction(self) -> str:
        return direction_of(self.site.language)

    @property
    def checked(self) -> Sequence[str]:
        """The answers that an attention check can ask for, which are to the first question."""
        if self.in_pairs:
            return [getattr(self.site.words, name) for name in self.rubric.dimensions[0].labels]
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
        return _rendered(self.site.notices.debriefing.text, self.site)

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
        found = []
        for each in self.tutorial.examples:
            prompt = ("", each.situation, each.utterance)
            second = self.exchange(*prompt, each.second_reply) if each.second_reply else None
            found.append((self.exchange(*prompt, each.reply)._replace(second=second), each))
        return found

    def exchange(self, *texts: str | None, turns: tuple[Turn, ...] | None = None) -> Exchange:
        # Blank lines at the ends would set one source apart from another.
        trimmed = ((text or "").strip() for text in texts)
        emotion, situation, utterance, reply = (marked(text, self.direction) for text in trimmed)
        turns = tuple((speaker, marked(text, self.direction)) for speaker, text in turns or ())
        if self.in_turns and not turns:
            turns = (("seeker", utterance), ("supporter", reply))
        emotion = self.site.emotions.get(emotion, emotion)
        return Exchange(emotion, situation, utterance, reply, turns)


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
        self._check = _disguised(materials.site.attention_check, contents)

    def of(self, task: Task) -> Exchange:
        levels = self._materials.conditions.levels
        label = levels[task.condition].text.strip() if task.condition else ""
        label = marked(label, self._materials.direction)
        if task.response is None:
            return self._of_check(task)._replace(label=label)
        second = self._of_response(task.second) if task.second else None
        return self._of_response(task.response)._replace(label=label, second=second)

    def _of_check(self, task: Task) -> Exchange:
        materials, check = self._materials, self._check
        reply = filled(check.reply, label=materials.checked[task.asks(materials.checked) - 1])
        which = check.which_question if len(materials.rubric.dimensions) > 1 else ""
        prompt = (check.emotion, check.situation, check.utterance)

        def ending_in(last: str) -> Exchange:
            said = (check.utterance, *check.further_turns, last)
            turns = tuple(zip(cycle(_SPEAKERS), said)) if check.further_turns else None
            return materials.exchange(*prompt, last, turns=turns)

        asking = ending_in(f"{reply} {which}".strip())
        if not materials.in_pairs:
            return asking
        other = ending_in(check.other_reply)
        is_first = int(task.code[-1], 16) % 2  # by chance, so that both replies must be read
        return asking._replace(second=other) if is_first else other._replace(second=asking)

    def _of_response(self, name: str) -> Exchange:
        materials, response = self._materials, self._as_shown(self.responses[name])
        item = self._items[response.item]
        prompt = (item.emotion, item.situation, item.utterance)
        return materials.exchange(*prompt, response.text, turns=response.turns)


def _disguised(check: Check, contents: Contents) -> Check:
    """The check with the lines and turns that are usual, so that it cannot be spotted unread."""
    items = contents.items.values()
    lengths = [len(each.turns) for each in contents.responses.values() if each.turns]
    wanted = median_high(lengths) - 1 if lengths else 0
    further = check.further_turns[: min(wanted, len(check.further_turns)) // 2 * 2]
    emotions = Counter(item.emotion for item in items if item.emotion)
    lines = {"emotion": "", "situation": ""}
    if 2 * emotions.total() > len(items):
        usual = "annoyed" if "annoyed" in emotions else emotions.most_common(1)[0][0]
        lines["emotion"] = check.emotion or usual  # an older site.toml names none
    if 2 * sum(bool(item.situation) for item in items) > len(items):
        lines["situation"] = check.situation
    return check.model_copy(update={**lines, "further_turns": further})


def _unfit_instructions(settings: Settings, in_turns: bool) -> Iterator[str]:
    if not settings.design.pairs:
        if in_turns and not _is_edited(settings, INSTRUCTIONS):
            yield (
                f"{INSTRUCTIONS} and {TUTORIAL} were written for one question about a single "
                "reply. Reword them for what this study asks."
            )
    elif not _is_edited(settings, PAIR_INSTRUCTIONS):
        shown = f"{PAIR_INSTRUCTIONS} and {PAIR_TUTORIAL}"
        if _is_edited(settings, INSTRUCTIONS):
            yield f"{INSTRUCTIONS} was edited, but a study of pairs shows {shown}. Edit those."
        if in_turns:
            yield (
                f"{shown} speak of replies, as do `first` and `second` in {SITE_TEXTS}. Reword "
                "them for whole conversations."
            )


def _is_edited(settings: Settings, name: str) -> bool:
    path = settings.root / name
    return (
        path.exists()
        and files.read_text(path).split() != files.read_text(reference() / name).split()
    )


def _rendered(markdown: str, site: Site) -> Markup:
    """A text in another language than the page's keeps its own direction."""
    html, page = Markup(_MARKDOWN.render(markdown)), direction_of(site.language)
    own = main_direction(markdown, page)
    return html if own == page else Markup('<div dir="{}">{}</div>').format(own, html)


def _prose(path: Path) -> str:
    if not path.exists():
        raise EmpathyKitError(f"{path} is missing. `empathykit init` on the study restores it.")
    text = files.read_text(path)
    if len(text) > _LONGEST:
        raise EmpathyKitError(f"{path} is over the limit of {_LONGEST:,} characters. Shorten it.")
    if not (text := _COMMENT.sub("", text).strip()):
        raise EmpathyKitError(f"{path} is empty. Write there what participants should read.")
    return text
