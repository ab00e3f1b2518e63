"""The study's own ids and labels, and where they appear in a cell or a column's heading."""

import re
from collections import Counter
from functools import cache
from typing import NamedTuple

from empathykit.evaluation.importing.layout.scales import Scales, Sides
from empathykit.io.tables import fold, unguarded, whole_number
from empathykit.io.tables.cells import is_missing, spelling
from empathykit.io.tables.filters import matches
from empathykit.io.tables.headings import is_model
from empathykit.study.settings import require_name
from empathykit.study.settings.importing import Import
from empathykit.study.settings.rubric import Rubric
from empathykit.study.store.contents import Contents

_SEGMENT = re.compile(r"[^\[\](){}|\n]+")
_DASH = re.compile(r" +[-\u2013\u2014/] +|: ")
_PUNCTUATION = " \t_-|/:;,.#@()[]"


def is_distinctive(item: str) -> bool:
    """An id such as `7` or `help` can turn up by chance; `hit:7_conv:14` cannot."""
    return len(item) > 2 and bool(re.search(r"\d", item)) and whole_number(item) is None


class Mention(NamedTuple):
    """What a heading names, and the heading with those parts replaced by line breaks."""

    item: str | None
    source: str | None
    rest: str


class Vocabulary:
    def __init__(self, contents: Contents, rubric: Rubric, options: Import) -> None:
        self.items = list(contents.items)
        self.sources = [*contents.sources, *contents.retired]
        pairs = contents.design.pairs
        self.of_pairs = pairs is not None and pairs.scale in rubric.scales.values()
        self.scales = (Sides if self.of_pairs else Scales)(rubric, options.codes)
        # Excel turns 007 into 7, but an exact spelling comes first.
        numbers = [spelling(item) for item in self.items]
        is_clear = len(set(numbers)) == len(numbers)
        self._items = dict(zip(numbers, self.items, strict=True)) if is_clear else {}
        self._items |= {item.casefold(): item for item in self.items}
        self._lengths = sorted({len(i) for i in self.items if is_distinctive(i)}, reverse=True)

        self._sources = {spelling(source): source for source in self.sources}
        self._in_text = [
            (_whole(source), source) for source in sorted(self.sources, key=len, reverse=True)
        ]
        for code, source in options.sources.items():
            problem = f"The code {code} is declared to mean '{source}', which is not a source."
            self._sources[spelling(code)] = require_name(source, self.sources, problem)

        self.source_names = self._sources  # with the codes for them
        self._missing = set(map(spelling, options.missing))

        self._skip = options.skip
        self.skipped: set[str] = set()  # the patterns that have left something out

        said = {item.id: _words(item.utterance) for item in contents.items.values()}
        times = Counter(said.values())
        self._prompts = {words: item for item, words in said.items() if times[words] == 1}

        self.coded: dict[str, tuple[str, str]] = {}  # a pack's code -> its item and source
        self.key: dict[str, str] = {}  # item -> its source, where a design says so

        # A file repeats the same few values a great many times.
        self.rating = cache(self.scales.on_any)
        self.source = cache(lambda cell: self._sources.get(spelling(cell)))
        self.is_blank = cache(self._is_blank)
        self.response = cache(self._response)
        self.is_skipped = cache(self._is_skipped)

    def learn(self, coded: dict[str, tuple[str, str]]) -> None:
        self.coded |= coded
        self.response.cache_clear()

    def learn_key(self, key: dict[str, str]) -> None:
        self.key = key
        self.response.cache_clear()

    def _is_skipped(self, *names: str) -> bool:
        found = {pattern for pattern in self._skip for name in names if matches(pattern, name)}
        self.skipped |= found
        return bool(found)

    def prompt(self, cell: str) -> str | None:
        """The item whose prompt is this text."""
        return self._prompts.get(_words(unguarded(cell)))

    def is_word(self, text: str) -> bool:
        """Whether it is one of the labels, as opposed to a number that stands for one."""
        is_number = whole_number(text) is not None or self.scales.on_slider(text) is not None
        return self.rating(text) is not None and not is_number

    def _is_blank(self, cell: str) -> bool:
        """A label or code, such as `-` below `+`, is a rating however it looks."""
        return spelling(cell) in self._missing or (is_missing(cell) and self.rating(cell) is None)

    def _item(self, cell: str) -> str | None:
        return self._items.get(unguarded(cell).casefold()) or self._items.get(spelling(cell))

    def _response(self, cell: str) -> tuple[str | None, str | None]:
        """The item in a cell, and the source if it has both, as in `hit:7_conv:14|gpt-4`."""
        if found := self.coded.get(cell.casefold()):
            return found
        if item := self._item(cell):
            return item, self.key.get(item)
        for mark in re.finditer(r"[_\-|/:;,#@ ]+", cell[:300]):
            halves = cell[: mark.start()], cell[mark.end() :]
            for first, second in (halves, halves[::-1]):
                if (source := self.source(second)) and (item := self._item(first)):
                    return item, source
        item = self.prompt(cell)
        return item, self.key.get(item or "")

    def mention(self, heading: str) -> Mention:
        """The item anywhere in a heading, and the source where it is set apart from any prose."""
        item, rest = self._item_in(heading)
        named = {}
        for segment in segments(rest):
            bare = segment.strip(_PUNCTUATION)
            source = whole_number(bare) is None and self.source(bare)
            if source and not _is_speaker(bare, heading, item):
                named[segment] = source
        named = {s: source for s, source in named.items() if _is_bracketed(s, rest)} or named
        if len(set(named.values())) == 1:
            segment = next(iter(named))
            return Mention(item, named[segment], _cut(rest, segment))
        if len(heading.split()) == 1:  # a name, such as rating_gpt-4
            return Mention(item, *self.source_in(rest))
        return Mention(item, None, rest)

    def source_in(self, text: str) -> tuple[str | None, str]:
        """The one source that the text has as a whole word, and the text without it."""
        found = []
        rest = text
        for pattern, source in self._in_text:
            rest, count = pattern.subn("\n", rest)
            found += [source] if count else []
        return (found[0], rest) if len(found) == 1 else (None, text)

    def source_and_rest(self, heading: str) -> tuple[str | None, str]:
        """As in `Human R1` or `ann_gpt`, where the source may also be a declared code."""
        source, rest = self.source_in(heading)
        for mark in re.finditer(r"[\W_]+", "" if source else heading[:100]):
            halves = heading[: mark.start()], heading[mark.end() :]
            for first, second in (halves, halves[::-1]):
                if whole_number(first) is None and (named := self._source_called(first)):
                    source, rest = named, second
        return source, " ".join(rest.split()).strip(_PUNCTUATION) if source else heading

    def _source_called(self, name: str) -> str | None:
        """`GPT` is the one source whose name starts so."""
        longer = [source for source in self.sources if fold(source).startswith(fold(name))]
        return self.source(name) or (longer[0] if len(longer) == 1 and is_model(name) else None)

    def _item_in(self, heading: str) -> tuple[str | None, str]:
        found = {}
        for start in (word.start() for word in re.finditer(r"[^\W_]+", heading)):
            for end in (start + length for length in self._lengths):
                item = self._items.get(heading[start:end].casefold())
                if item and is_distinctive(item) and not heading[end : end + 1].isalnum():
                    found[item] = heading[:start] + "\n" + heading[end:]
                    break
        if not found:
            apart = ((self._item(segment), segment) for segment in segments(heading))
            found = {item: _cut(heading, segment) for item, segment in apart if item}
        return next(iter(found.items())) if len(found) == 1 else (None, heading)


def _words(text: str) -> str:
    return " ".join(text.split()).casefold()


def segments(heading: str) -> list[str]:
    """The parts of a heading that brackets, bars or dashes set apart."""
    parts = (part for whole in _SEGMENT.findall(heading) for part in _DASH.split(whole))
    return [part.strip() for part in parts if part.strip()]


def _is_speaker(name: str, heading: str, item: str | None) -> bool:
    """A question may quote the dialogue, as in `Human: I lost my keys`, whatever its source."""
    after = re.findall(rf"(?<![^\W_]){re.escape(name)}(?![^\W_])(\s*:\s+[^\s(\[]+)?", heading)
    return bool(after) and all(
        words and not (item and item.casefold() in words.casefold()) for words in after
    )


def _is_bracketed(segment: str, heading: str) -> bool:
    return bool(re.search(rf"[(\[{{]\s*{re.escape(segment)}\s*[)\]}}]", heading))


def _cut(heading: str, segment: str) -> str:
    return re.sub(rf"(?<![^\W_]){re.escape(segment)}(?![^\W_])", "\n", heading, count=1)


def _whole(source: str) -> re.Pattern[str]:
    """Matches `gpt-4` in `gpt4_1`, but not in `gpt-4o`, `gpt-4.1` or `gpt-4-empathy`."""
    body = "[-_. ]?".join(map(re.escape, re.split(r"[-_. ]", source)))
    return re.compile(rf"(?<![^\W_])(?<![^\W_]-){body}(?![^\W_]|[-.][^\W_])", re.IGNORECASE)
