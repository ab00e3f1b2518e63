"""The figures on the researcher's page. They are counts: no id and no rating is among them."""

from collections import Counter
from dataclasses import dataclass
from statistics import median

from empathykit.evaluation.participants import to_recruit
from empathykit.evaluation.site import participants
from empathykit.evaluation.site.session import Sessions
from empathykit.study.views.exclusions import People
from empathykit.study.views.flow import FlowStep, participant_flow
from empathykit.study.views.lists import unfilled, work_done, work_that_counts


@dataclass(frozen=True)
class Progress:
    arm: str  # what an arm is called in this design
    arms: dict[str, Counter[str]]  # how many of its lists are in each state
    flow: list[FlowStep]
    cells: Counter[str]  # the ratings that count, for each source and condition
    to_recruit: list[str]
    states: Counter[str]  # of the people who came to this site
    minutes: float | None
    retried: int
    told: int
    debriefing: dict[str, int] | None

    @property
    def total(self) -> Counter[str]:
        return sum(self.arms.values(), Counter[str]())


def progress_of(sessions: Sessions, people: People) -> Progress:
    offers, since = sessions.offers, sessions.holding_since()
    states, minutes, wrong_tries = Counter[str](), [], []
    for code, seen, tries, took in sessions.database.reader.execute(
        "SELECT list, seen, quiz_tries - trained,"
        " (julianday(finished) - julianday(consented)) * 24 * 60 FROM participants"
    ).fetchall():
        states["finished" if took is not None else "at work" if seen > since else "stopped"] += 1
        states["list removed"] += code not in offers.lists
        wrong_tries.append(tries)
        if took is not None:
            minutes.append(took)
    return Progress(
        arm="Source" if all(e.arm == e.source for e in offers.standing.values()) else "Arm",
        arms=_arms(sessions, people),
        flow=participant_flow(people),
        cells=_cells(sessions, people),
        to_recruit=list(to_recruit(people)),
        states=states,
        minutes=median(minutes) if minutes else None,
        retried=sum(map(bool, wrong_tries)),
        told=sum(map(sessions.materials.tutorial.is_out_of_tries, wrong_tries)),
        debriefing=_debriefing(sessions) if offers.exchanges.misleads else None,
    )


def _arms(sessions: Sessions, people: People) -> dict[str, Counter[str]]:
    """A list is filled by someone who counts, on any platform. A repeat stands in for its list."""
    offers, work = sessions.offers, work_done(people.contents)
    wanted = [each for each in offers.standing.values() if not each.repeat]
    lacking = Counter(each.arm for each in unfilled(wanted, work_that_counts(people)))
    holders = participants.holders(sessions.database.reader, sessions.holding_since())
    held = Counter(e.arm for e in unfilled(offers.standing.values(), work) if holders.get(e.id))
    free = {arm: sum(not holders.get(code) for code in codes) for arm, codes in offers.arms.items()}
    arms = {}
    for arm, count in Counter(each.arm for each in wanted).items():
        states = {"Filled": count - lacking[arm], "At work": held[arm], "Free": free.get(arm, 0)}
        spoilt = max(count - sum(states.values()), 0)
        arms[arm] = Counter(states | {"Lists": count, "Spoilt": spoilt})
    return arms


def _debriefing(sessions: Sessions) -> dict[str, int]:
    stayed, untold = sessions.database.reader.execute(
        "SELECT (SELECT count(*) FROM debriefings WHERE NOT withdraws), count(DISTINCT rater)"
        " FROM answers WHERE rater NOT IN (SELECT rater FROM debriefings)"
    ).fetchone()
    return {"stayed": stayed, "withdrew": len(sessions.pseudonyms.owed()), "untold": untold}


def _cells(sessions: Sessions, people: People) -> Counter[str]:
    def name(source: str, condition: str | None) -> str:
        return f"{source} / {condition}" if condition else source

    if people.settings.design.pairs:
        choices = (each for given in people.counted.values() for each in given)
        return Counter(" before ".join(each.sources) for each in choices)
    responses = sessions.offers.exchanges.responses
    shown = (pair for each in sessions.offers.standing.values() for pair in each.shown)
    cells = Counter({name(responses[r].source, condition): 0 for r, condition in shown})
    cells.update(name(r.source, r.condition) for given in people.counted.values() for r in given)
    return cells
