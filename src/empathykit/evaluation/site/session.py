"""A participant's way through the study, apart from HTTP: where they are, and each step."""

import asyncio
import re
import time
from collections.abc import Mapping, Sequence
from sqlite3 import Connection
from typing import Literal

from empathykit.errors import EmpathyKitError
from empathykit.evaluation.attention import is_near
from empathykit.evaluation.materials import Materials, score
from empathykit.evaluation.site import participants, steps, wordings
from empathykit.evaluation.site.database import Database
from empathykit.evaluation.site.guards import EntryLimit
from empathykit.evaluation.site.offers import Offers, stamp
from empathykit.evaluation.site.participants import Participant
from empathykit.evaluation.site.steps import Step
from empathykit.study.companion import Companion
from empathykit.study.privacy.withdrawal import finish_withdrawals
from empathykit.study.records import Batch
from empathykit.study.settings import Settings
from empathykit.study.store import Store
from empathykit.study.store.pseudonyms import IP_ADDRESS, Pseudonyms, clean_id
from empathykit.study.store.site_file import scales_text
from empathykit.study.store.submissions import SITE
from empathykit.study.views.exclusions import People
from empathykit.study.views.lists import Task

Refusal = Literal["full", "taken_part", "withdrawn", "busy"]

_ID = re.compile(r"[A-Za-z0-9][\w.-]{0,63}", re.ASCII)


def usable_id(text: str) -> str | None:
    name = clean_id(text[:200])
    return name if _ID.fullmatch(name) and not IP_ADDRESS.search(name) else None


class Sessions:
    def __init__(
        self,
        settings: Settings,
        store: Store,
        is_preview: bool,
        companions: Sequence[Companion] = (),
    ) -> None:
        self.settings, self.is_preview, self._store = settings, is_preview, store
        if not (lists := store.lists.read()):
            raise EmpathyKitError("The study has no lists yet. Run `empathykit assign`.")
        self.materials = Materials.load(settings, lists, store.load())
        self.offers = Offers(store, self.materials, is_first=True)
        new_wordings = wordings.unrecorded(self.materials.scales, store)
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
                store.batches.append(new_wordings)
                self.database = Database(store.site)
        site = self.materials.site
        made = "C" + self.pseudonyms.sign("completion")[:7].upper()
        self.completion_code = "PREVIEW" if is_preview else site.completion_code or made
        self._limit = EntryLimit(site.entries_per_address, site.entries_per_minute)
        self._reloading, self._erasing = asyncio.Lock(), asyncio.Lock()
        self._scale = scales_text(settings.rubric)
        self._companions = companions
        self._erase_those_withdrawing()  # in case the site stopped before it had

    def find(self, rater: str, db: Connection | None = None) -> Participant | None:
        """Not someone whom the researcher has withdrawn, even if erasing them was cut short."""
        who = participants.find(db or self.database.reader, rater)
        return None if who and not who.withdraws and self.is_erased(rater) else who

    def people(self) -> People:
        """As `empathykit participants` sees them now, under the present exclusion rules."""
        return People(Settings.load(self.settings.root), self._store.load())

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
        if refusal := self._earlier_part(rater):
            return refusal
        db = self.database.reader
        has_room = participants.count(db) < sum(
            map(len, self.offers.arms.values())
        )  # the quick way
        return None if has_room or self._offer(db, rater) else "full"

    async def enter(self, name: str, address: str) -> Refusal | None:
        """Give a consenting newcomer a list, or renew the hold of someone who has one."""
        rater = self.pseudonyms.of(name)

        def change(db: Connection) -> Refusal | None:
            if self.find(rater, db):
                participants.touch(db, rater, time.time())
            elif refusal := self._earlier_part(rater):
                return refusal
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

    async def decline(self, rater: str) -> Literal["declined", "stopped", "finished"]:
        """Their latest word stands, if they agreed in another tab. Answers are never dropped."""

        def change(db: Connection) -> Participant | None:
            if (who := participants.find(db, rater)) and not who.trained:
                participants.unenrol(db, rater)
            return who

        who = await self.database.write(change)
        if who and who.trained:
            return "finished" if who.finished else "stopped"
        if who and not self.is_preview:
            await asyncio.to_thread(self.pseudonyms.forget_one, rater)
        return "declined"

    async def up_to_date(self, who: Participant) -> Participant:
        """Until someone rates, the researcher can change the responses and the labels."""
        if who.withdraws:  # erasing them failed, or has not ended
            await self._erase()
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
                f"their list, {who.list}, or its responses or conditions are no longer in the "
                "study. Run `empathykit assign`, or restore what was removed."
            )
        if not steps.work_left(who, offers):  # the study has stopped asking for guesses
            await self.database.write(lambda db: participants.finish(db, who.rater))
        return who

    def step_of(self, who: Participant) -> Step:
        return next(steps.due(who, self.offers))

    async def take(self, rater: str, form: Mapping[str, str]) -> dict[str, str]:
        """Store the form, if its step is due. Returns a note for each field that is blank."""
        withdraws = form.get("choice") == str(steps.WITHDRAW)

        def change(db: Connection) -> dict[str, str]:
            if (who := participants.find(db, rater)) is None:
                return {}
            if withdraws and who.debriefed:  # they changed their mind, on a page that was open
                participants.debrief(db, rater, withdraws=True)
            step = next((s for s in steps.due(who, self.offers) if s.id == form.get("step")), None)
            if step is None:
                return {}
            chosen = {field.name: field.chosen(form) for field in step.fields}
            blank = {n: self.materials.site.words.choose for n in chosen if chosen[n] is None}
            if blank or step.kind == "finished":
                return blank
            participants.touch(db, rater, time.time())
            self._store_step(db, who, step, form)
            return {}

        problems = await self.database.write(change)
        if withdraws:
            await self._erase()
        return problems

    def _store_step(
        self, db: Connection, who: Participant, step: Step, form: Mapping[str, str]
    ) -> None:
        materials, values = self.materials, [field.chosen(form) or 0 for field in step.fields]
        places = [int(value) - 1 for value in values]  # of radio buttons, from 0
        if step.kind == "tutorial":
            given = {field.name: form[field.name] for field in step.fields}
            participants.try_quiz(db, who.rater, given, not steps.hints(step, materials, given))
        elif step.kind == "scale":
            scale = next(scale for scale in materials.scales if scale.name == step.name)
            participants.answer_scale(db, who.rater, scale.name, places, score(scale, places))
        elif step.kind == "debriefing":
            participants.debrief(db, who.rater, withdraws=values[0] == steps.WITHDRAW)
        elif task := step.task:
            if step.kind == "guess" and task.response:
                participants.guess(db, who.rater, task.response, list(materials.authors)[places[0]])
            else:
                self._store_rating(db, who, task, values)
            self._finish_if_done(db, who)

    def _store_rating(
        self, db: Connection, who: Participant, task: Task, values: Sequence[float]
    ) -> None:
        rubric, checked = self.materials.rubric, self.materials.checked
        if self.materials.in_pairs:  # the scale starts at the second reply, which is offered last
            values = [len(checked) + 1 - values[0]]
        if task.response is None:
            asked, answer = task.asks(checked), values[0]
            if slider := rubric.dimensions[0].slider:  # a check is passed if the two are equal
                answer = asked if is_near(slider, float(checked[asked - 1]), answer) else 0
            participants.rate(db, who, answer, asked, time.time())
        else:
            response = self.offers.exchanges.responses[task.response]
            participants.rate(db, who, values[0], response, time.time())
            if not rubric.plain:
                participants.rate_dimensions(db, who, dict(zip(rubric.scales, values, strict=True)))
            if task.second:
                participants.note_second(db, who, self.offers.exchanges.responses[task.second])
            if task.condition:
                participants.note_condition(db, who.rater, response.id, task.condition)
        if who.scale != self._scale:
            participants.widen(db, who.rater, self._scale)

    def _finish_if_done(self, db: Connection, who: Participant) -> None:
        if not steps.work_left(participants.find(db, who.rater) or who, self.offers):
            participants.finish(db, who.rater)

    def has_withdrawn(self, rater: str) -> bool:
        """Whether they did so at the debriefing, and so are still owed their code."""
        return self.is_erased(rater) and rater in self.pseudonyms.owed()

    async def _erase(self) -> None:
        async with self._erasing:
            await asyncio.to_thread(self._erase_those_withdrawing)

    def _erase_those_withdrawing(self) -> None:
        if not self.is_preview and self._store.site.withdrawing():
            finish_withdrawals(self._store, self._companions)

    def is_erased(self, rater: str) -> bool:
        return not self.is_preview and self.pseudonyms.mark(rater) in self.pseudonyms.withdrawn()

    def _earlier_part(self, rater: str) -> Refusal | None:
        """Why someone who has no list here cannot be given one."""
        if self.has_withdrawn(rater):
            return "withdrawn"
        has_rated = not self.is_preview and rater in self.offers.rated_elsewhere
        return "taken_part" if has_rated or self.is_erased(rater) else None

    def _offer(self, db: Connection, rater: str) -> str | None:
        lot = f"{self.settings.design.seed} {rater}"
        code = self.offers.choose(participants.holders(db, self.holding_since()), lot)
        if code is None and self.is_preview:  # a preview is never full
            return next(reversed(self.offers.lists))
        return code
