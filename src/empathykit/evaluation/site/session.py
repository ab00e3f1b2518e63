"""A participant's way through the study, apart from HTTP: where they are, and each step."""

import asyncio
import re
import time
from collections.abc import Mapping, Sequence
from sqlite3 import Connection
from typing import Literal, NamedTuple

from empathykit.errors import EmpathyKitError
from empathykit.evaluation.materials import Materials, score
from empathykit.evaluation.site import participants
from empathykit.evaluation.site.database import Database
from empathykit.evaluation.site.guards import EntryLimit
from empathykit.evaluation.site.offers import Offers, stamp
from empathykit.evaluation.site.participants import Participant
from empathykit.study.records import Batch
from empathykit.study.settings import Settings
from empathykit.study.store import Store
from empathykit.study.store.pseudonyms import IP_ADDRESS, Pseudonyms, clean_id
from empathykit.study.store.site_file import scales_text
from empathykit.study.store.submissions import SITE

Refusal = Literal["full", "taken_part", "busy"]

_ID = re.compile(r"[A-Za-z0-9][\w.-]{0,63}", re.ASCII)


class Field(NamedTuple):
    """One question with radio buttons, whose values count from 1."""

    name: str
    legend: str
    options: Sequence[str]
    hint: str = ""

    def chosen(self, form: Mapping[str, str]) -> int | None:
        values = {str(at): at for at in range(1, len(self.options) + 1)}
        return values.get(form.get(self.name, ""))


class Step(NamedTuple):
    kind: Literal["tutorial", "scale", "rating", "finished"]
    name: str  # sent back with the form, so that an old page's answer is never taken for a new one
    fields: Sequence[Field] = ()


def usable_id(text: str) -> str | None:
    name = clean_id(text[:200])
    return name if _ID.fullmatch(name) and not IP_ADDRESS.search(name) else None


class Sessions:
    def __init__(self, settings: Settings, store: Store, is_preview: bool) -> None:
        self.settings, self.is_preview, self._store = settings, is_preview, store
        if not (lists := store.lists.read()):
            raise EmpathyKitError("The study has no lists yet. Run `empathykit assign`.")
        self.materials = Materials.load(settings, lists, store.load())
        self.offers = Offers(store, self.materials, is_first=True)
        if is_preview:
            self.pseudonyms = Pseudonyms(store, store.load(), create=False)
            self.database = Database(None)
        else:
            with store.writing():
                contents = store.load()
                self.pseudonyms = Pseudonyms(store, contents)
                if SITE not in contents.batches:
                    details = {"key_check": self.pseudonyms.key_check}
                    store.batches.append([Batch(id=SITE, kind=SITE, origin="", details=details)])
                self.database = Database(store.site)
        site = self.materials.site
        made = "PREVIEW" if is_preview else "C" + self.pseudonyms.sign("completion")[:7].upper()
        self.completion_code = site.completion_code or made
        self._limit = EntryLimit(site.entries_per_address, site.entries_per_minute)
        self._reloading = asyncio.Lock()
        rubric = settings.rubric
        self._scale = scales_text(rubric)
        self._fields = [
            Field(
                "rating" if rubric.plain else f"rating-{d.name}", d.question, d.labels, d.guidance
            )
            for d in rubric.dimensions
        ]

    def find(self, rater: str) -> Participant | None:
        return participants.find(self.database.reader, rater)

    def holding_since(self) -> float:
        return time.time() - 60 * self.materials.site.free_after_minutes

    async def refresh(self) -> None:
        """Take in what other commands have added since the site started."""
        if self.offers.stamp != stamp(self._store):
            async with self._reloading:
                if self.offers.stamp != stamp(self._store):
                    self.offers = await asyncio.to_thread(
                        Offers, self._store, self.materials, False
                    )

    def refusal(self, rater: str) -> Refusal | None:
        """Why a newcomer should not be asked for consent."""
        if self._has_taken_part(rater):
            return "taken_part"
        db = self.database.reader
        has_room = participants.count(db) < sum(
            map(len, self.offers.arms.values())
        )  # the quick way
        return None if has_room or self._offer(db, rater) else "full"

    async def enter(self, name: str, address: str) -> Refusal | None:
        """Give a consenting newcomer a list, or renew the hold of someone who has one."""
        rater = self.pseudonyms.of(name)

        def change(db: Connection) -> Refusal | None:
            if participants.find(db, rater):
                participants.touch(db, rater, time.time())
            elif self._has_taken_part(rater):
                return "taken_part"
            elif (code := self._offer(db, rater)) is None:
                return "full"
            elif not self._limit.admit(address, time.monotonic()):
                return "busy"
            else:
                participants.enrol(db, rater, code, self._scale, time.time())
            return None

        refusal = await self.database.write(change)
        if not refusal and not self.is_preview:
            await asyncio.to_thread(self.pseudonyms.remember_one, name)
        return refusal

    async def up_to_date(self, who: Participant) -> Participant:
        """Until someone rates, the researcher can change the responses and the labels."""
        if who.finished:
            return who
        if not who.answered or who.list not in self.offers.lists:
            await self.refresh()
        offers, scale = self.offers, self._scale

        def change(db: Connection) -> Participant:
            code = (participants.find(db, who.rater) or who).list
            if code not in offers.standing:
                holders = participants.holders(db, self.holding_since())
                code = offers.instead_of(code, holders, who.rater)
            if (code, scale) != (who.list, who.scale):
                participants.reenrol(db, who.rater, code, scale, time.time())
            return participants.find(db, who.rater) or who

        if not who.answered and (who.list not in offers.standing or who.scale != scale):
            who = await self.database.write(change)
        if not offers.can_show(who.list):
            raise EmpathyKitError(
                f"their list, {who.list}, or its responses are no longer in the study. "
                "Run `empathykit assign`, or restore data/ from a backup."
            )
        return who

    def step_of(self, who: Participant) -> Step:
        materials = self.materials
        if who.finished:
            return Step("finished", "finished")
        if not who.trained:
            if materials.tutorial.is_out_of_tries(who.quiz_tries):
                return Step("tutorial", "answers")
            questions = enumerate(materials.tutorial.questions, 1)
            fields = [Field(f"q{at}", each.question, each.options) for at, each in questions]
            return Step("tutorial", "tutorial", fields)
        for scale in materials.scales:
            if scale.name not in who.scales:
                fields = [Field(f"q{at}", i, scale.answers) for at, i in enumerate(scale.items, 1)]
                return Step("scale", scale.name, fields)
        return Step("rating", str(who.answered + 1), self._fields)

    async def take(self, rater: str, form: Mapping[str, str]) -> dict[str, str]:
        """Store the form, if it is the present step's. Returns what is wrong with which field."""

        def change(db: Connection) -> dict[str, str]:
            who = participants.find(db, rater)
            step = who and self.step_of(who)
            if not who or not step or form.get("step") != f"{step.kind}-{step.name}":
                return {}
            chosen = {field.name: field.chosen(form) for field in step.fields}
            blank = {name: self.materials.site.words.choose for name in chosen if not chosen[name]}
            if blank or step.kind == "finished":
                return blank
            participants.touch(db, rater, time.time())
            return self._store_step(db, who, step, [value or 0 for value in chosen.values()])

        return await self.database.write(change)

    def _store_step(
        self, db: Connection, who: Participant, step: Step, values: Sequence[int]
    ) -> dict[str, str]:
        materials, wrong = self.materials, {}
        if step.kind == "tutorial":
            # The page of right answers has no fields, so it is always passed.
            asked = zip(step.fields, materials.tutorial.questions, values, strict=False)
            wrong = {f.name: q.hint for f, q, value in asked if q.options[value - 1] != q.answer}
            participants.try_quiz(db, who.rater, not wrong)
            if materials.tutorial.is_out_of_tries(who.quiz_tries + 1):
                return {}
        elif step.kind == "scale":
            scale = next(scale for scale in materials.scales if scale.name == step.name)
            answers = [value - 1 for value in values]
            participants.answer_scale(db, who.rater, scale.name, answers, score(scale, answers))
        else:
            tasks = self.offers.tasks(who.list, who.rater)
            task, responses = tasks[who.answered], self.offers.exchanges.responses
            of = responses[task.response] if task.response else task.asks(materials.checked)
            participants.rate(db, who, values[0], of, time.time(), task is tasks[-1])
            if task.response and not materials.rubric.plain:
                ratings = dict(zip(materials.rubric.scales, values, strict=True))
                participants.rate_dimensions(db, who, ratings)
            if who.scale != self._scale:
                participants.widen(db, who.rater, self._scale)
        return wrong

    def _has_taken_part(self, rater: str) -> bool:
        is_erased = self.pseudonyms.mark(rater) in self.pseudonyms.withdrawn()
        return not self.is_preview and (is_erased or rater in self.offers.rated_elsewhere)

    def _offer(self, db: Connection, rater: str) -> str | None:
        lot = f"{self.settings.design.seed} {rater}"
        code = self.offers.choose(participants.holders(db, self.holding_since()), lot)
        if code is None and self.is_preview:  # a preview is never full
            return next(reversed(self.offers.lists))
        return code
