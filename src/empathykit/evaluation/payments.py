"""Approval and bonus lists. Whoever did the work is on them, whatever the analysis excludes."""

import re
import shlex
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

from empathykit.errors import EmpathyKitError, listing
from empathykit.io import folders
from empathykit.io.tables import csv_text
from empathykit.study.settings import Settings
from empathykit.study.store import Store
from empathykit.study.store.private import PAYMENT_LISTS, PAYMENTS
from empathykit.study.store.pseudonyms import PROLIFIC_ID, Pseudonyms
from empathykit.study.store.submissions import MTURK, PAID, SITE, UNPAID
from empathykit.study.views.exclusions import People

_APPROVALS, _BONUSES, _MTURK_REVIEW, _MTURK_BONUSES = PAYMENT_LISTS
_BONUS_REASON = "Thank you for rating the replies."
_PAID_TWICE = (
    "Warning: a bonus that is sent twice is paid twice. The list names everyone who earned one, "
    "whether or not you have paid it, so first remove those whom you have paid."
)


@dataclass(frozen=True)
class Payments:
    """The approval and bonus lists that were written, and whose pay and data do not match."""

    files: dict[Path, int]  # list -> its entries
    paid_without_data: list[str]
    waiting_without_data: list[str]
    data_without_pay: dict[str, str]  # participant -> their status

    def __str__(self) -> str:
        lines = [f"Wrote {count:,} to {path}" for path, count in self.files.items()]
        unpaid = [f"{name} ({status})" for name, status in self.data_without_pay.items()]
        for what, names in (
            ("Paid, but the study has no ratings of theirs", self.paid_without_data),
            ("Awaiting review with no ratings, so on no list", self.waiting_without_data),
            ("Gave ratings, but are neither paid nor on a list", unpaid),
        ):
            lines.append(
                f"{what}: {f'{len(names):,}: {listing(names, 200)}' if names else 'nobody'}"
            )
        if not self.files:
            lines.insert(0, "Nobody is waiting to be paid.")
        if commands := _prolific_commands(self.files):
            lines.append("Paste the lists into Prolific's site, or use its command-line tool:")
            lines += [f"  {command}" for command in commands]
        if any(path.name.endswith("bonus.csv") for path in self.files):
            lines.append(_PAID_TWICE)
        return "\n".join(lines)


def _prolific_commands(files: Iterable[Path]) -> list[str]:
    """Without `--study`, the tool would take the participants' ids for those of submissions."""
    paths = {path.name: shlex.quote(str(path)) for path in files}
    commands = []
    if path := paths.get(_APPROVALS):
        commands.append(f"prolific submission bulk-approve --study STUDY_ID --file {path}")
    if path := paths.get(_BONUSES):
        commands.append(f"prolific bonus create STUDY_ID --file {path}")
        commands.append("prolific bonus pay BONUS_ID    # the id that `bonus create` prints")
    return commands


def write_payments(settings: Settings, store: Store, bonus: str | float | None) -> Payments:
    amount = None if bonus is None else _amount(str(bonus))
    with store.writing():
        contents = store.load()
        contents.require_kind()
        if not contents.imports and SITE not in contents.batches:
            raise EmpathyKitError(
                "Nothing has been imported, and nobody has come to the site. Run `empathykit "
                "serve` or `empathykit import FILE` first."
            )
        pseudonyms = Pseudonyms(store, contents)
        owed = _PaymentList(People(settings, contents), pseudonyms)
        lists = {
            _APPROVALS: ([], [[name] for name in owed.to_approve]),
            _BONUSES: ([], [[name, amount] for name in owed.earners if amount]),
            _MTURK_REVIEW: (
                ["HITId", "AssignmentId", "WorkerId", "Approve", "Reject"],
                [[*ids, "x", ""] for ids in owed.assignments_to_approve],
            ),
            _MTURK_BONUSES: (
                ["WorkerId", "AssignmentId", "BonusAmount", "Reason"],
                [[*ids, amount, _BONUS_REASON] for ids in owed.workers.items() if amount],
            ),
        }
        # A list that is now empty goes too, since an old one would pay the wrong people.
        made = {name: csv_text(*lists[name]).lstrip("\n") for name in lists if lists[name][1]}
        folder = pseudonyms.folder / PAYMENTS
        folders.publish(folder, made, list(lists), mode=0o600)
    written = {folder / name: len(lists[name][1]) for name in made}
    return Payments(written, owed.paid_idle, owed.waiting_idle, owed.unpaid)


def _amount(text: str) -> str:
    if not re.fullmatch(r"\d{0,3}(\.\d{1,2})?", text) or not text or not Decimal(text):
        raise EmpathyKitError(
            f"The bonus is an amount under 1000 for each person, such as 0.50, not '{text}'."
        )
    return f"{Decimal(text):.2f}"


class _PaymentList:
    """Sets what the platforms have paid against the ratings that the study has."""

    def __init__(self, people: People, pseudonyms: Pseudonyms) -> None:
        self.to_approve: list[str] = []
        self.earners: list[str] = []
        self.assignments_to_approve: list[tuple[str, str, str]] = []
        self.workers: dict[str, str] = {}  # worker -> an assignment to attach a bonus to
        self.paid_idle: list[str] = []
        self.waiting_idle: list[str] = []
        self.unpaid: dict[str, str] = {}
        self._ids = pseudonyms.ids()
        on_mturk = self._mturk(people, pseudonyms.assignments())
        self._prolific(people, on_mturk)
        for name in pseudonyms.owed().values():
            self._approve(name)

    def _mturk(self, people: People, assignments: dict[str, dict[str, str]]) -> set[str]:
        work = defaultdict(list)
        for submission in people.contents.submissions.values():
            if submission.platform == MTURK and submission.id in assignments:
                work[submission.rater].append(submission)
        for rater, submissions in work.items():
            worker = self._ids.get(rater, rater)
            # A rejection is of one assignment: the worker is still paid for the others.
            with_data = [each for each in submissions if each.given or each.checks]
            if with_data and all(each.status == "rejected" for each in with_data):
                self.unpaid[worker] = "rejected on MTurk"
            for submission in submissions:
                ids = assignments[submission.id]
                if submission.status == "rejected":
                    continue
                if submission not in with_data:
                    idle = self.paid_idle if submission.status in PAID else self.waiting_idle
                    which = f" (assignment {ids['AssignmentId']})" if len(submissions) > 1 else ""
                    idle.append(worker + which)
                else:
                    self.workers.setdefault(worker, ids["AssignmentId"])
                    if submission.status not in PAID:
                        self.assignments_to_approve.append(
                            (ids["HITId"], ids["AssignmentId"], worker)
                        )
        return set(work)

    def _prolific(self, people: People, on_mturk: set[str]) -> None:
        for rater, submission in people.on_prolific.items():
            name, status = self._ids.get(rater, rater), submission.status
            if rater not in people.ratings:
                # The ratings of someone who withdrew consent are not taken in at all.
                name += " (withdrew consent)" if submission.consent_withdrawn else ""
                if status in (*PAID, "submitted"):
                    (self.paid_idle if status in PAID else self.waiting_idle).append(name)
            elif status in (*PAID, "submitted"):
                self.earners.append(name)
                self.to_approve += [] if status in PAID else [name]
            else:
                self.unpaid[name] = UNPAID.get(status, f"{status} on Prolific")
        work = people.contents.submissions.values()
        stopped = {s.rater for s in work if s.platform == SITE and s.status == "active"}
        for rater in people.ratings:
            if rater in people.on_prolific or rater in on_mturk or rater not in self._ids:
                continue
            name = self._ids[rater]
            if people.on_prolific:
                self.unpaid[name] = "not in Prolific's export"
            elif rater in stopped:
                self.unpaid[name] = "has not finished on the site"
            else:
                self._approve(name)

    def _approve(self, name: str) -> None:
        if PROLIFIC_ID.fullmatch(name):
            self.to_approve.append(name)
            self.earners.append(name)
        else:
            self.unpaid[name] = "not a Prolific id"
