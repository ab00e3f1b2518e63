import asyncio
import html
import re
import socket
import sqlite3
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing
from types import SimpleNamespace
from urllib.parse import urlencode, urljoin
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

import pytest
from evaluation.visitors import AWKWARD, SOURCES, TOKEN, Visitor, add_source, change, running
from fakes import completion
from hypothesis import given
from hypothesis import strategies as st

from empathykit import EmpathyKitError
from empathykit.evaluation.site import participants
from empathykit.evaluation.site.database import Database
from empathykit.evaluation.site.guards import MAX_BODY, EntryLimit
from empathykit.evaluation.site.offers import Offers
from empathykit.study.store import Store


def sql(study, statement):
    with closing(sqlite3.connect(study.path / "data/site.sqlite", isolation_level=None)) as db:
        return db.execute(statement).fetchall()


def test_the_code_comes_only_after_the_last_rating_and_status_follows_along(assigned, site):
    code, visitor = site.sessions.completion_code, Visitor(site, 1).arrive()
    assert "Content warning" in visitor.text
    assert "12 short exchanges" in visitor.text
    assert "ethics board" not in visitor.page
    assert visitor.start().rate(1).title == "Exchange 2 of 12"
    assert assigned.status().ratings == {"human": 1}
    visitor.rate(10).answer(step="finished-finished")
    assert code not in "".join(visitor.seen)
    assert f"url=https://app.prolific.com/submissions/complete?cc={code}" in visitor.rate().page
    assert code in Visitor(site, 1).arrive().text
    ratings = Store(assigned.path).load().ratings
    assert len({rating.item for rating in ratings}) == len(ratings) == 10
    assert all(rating.seconds > 0 and rating.rating == 3 for rating in ratings)
    assert assigned.table("participants")["failed_checks"].tolist() == [0]


def test_looking_and_declining_store_nothing(assigned, site):
    assert "nothing about you has been stored" in Visitor(site, 1).arrive().consent("no").text
    assert sql(assigned, "SELECT * FROM participants") == []
    assert site.sessions.pseudonyms.ids() == {}


@pytest.mark.parametrize("keeps_cookies", [True, False])
def test_a_client_that_takes_every_first_option_reaches_the_code(assigned, site, keeps_cookies):
    client = build_opener(ProxyHandler({}), *[HTTPCookieProcessor()] * keeps_cookies)
    url, body, pages = f"http://127.0.0.1:{site.port}/?PROLIFIC_PID=someone", None, []
    for _ in range(20):
        with client.open(url, body) as reply:
            url, page = reply.url, reply.read().decode()
        pages.append(page)
        if not (form := re.search(r'<form [^>]*action="(.*?)"(.*?)</form>', page, re.DOTALL)):
            break
        assert ("place=" in url) == (not keeps_cookies and len(pages) > 1)
        fields = re.findall(r'<input [^>]*name="(\w+)" value="(.*?)"', form[2])
        url, body = urljoin(url, form[1]), urlencode(dict(reversed(fields))).encode()
    assert site.sessions.completion_code in pages[-1]
    assert ["the right answers" in page for page in pages[1:5]] == [False, False, True, False]
    assert len(Store(assigned.path).load().ratings) == 10
    assert "at every try: 1" in Visitor(site, 0).send(f"progress?token={TOKEN}").text


def test_the_comprehension_check_can_be_made_compulsory(assigned):
    change(assigned, "tutorial", tries=0)
    with running(assigned) as site:
        visitor = Visitor(site, 1).consent()
        for _ in range(4):
            assert "need another look" in visitor.answer(q1=1, q2=1).text


def test_the_comprehension_check_cannot_be_skipped(assigned, site):
    visitor = Visitor(site, 1).consent()
    assert visitor.answer(step="rating-1", rating=3).title == "How to rate"
    assert visitor.answer(step="tutorial-answers").title == "How to rate"
    visitor.answer(q1=1, q2=2)
    assert "help you judge the reply" in visitor.text
    assert (visitor.status, visitor.page.count(" checked")) == (200, 2)
    assert visitor.answer(q1=2, q2=2).is_rating
    for rating in ("", "0", "4", "Good", "1.0", "\N{SUPERSCRIPT TWO}"):
        assert "Please choose an answer" in visitor.answer(rating=rating).text
    assert sql(assigned, "SELECT * FROM answers") == []


def test_double_clicks_old_pages_and_a_second_device_never_double_anything(assigned, site):
    with ThreadPoolExecutor(6) as pool:
        tabs = list(pool.map(lambda _: Visitor(site, 1).consent(), range(6)))
        first = tabs[0].answer(q1=2, q2=2).hidden
        titles = set(pool.map(lambda tab: tab.send("study", first | {"rating": 2}).title, tabs))
    assert titles == {"Exchange 2 of 12"}
    assert tabs[0].send("study", first | {"rating": 1}).title == "Exchange 2 of 12"
    retyped = Visitor(site, f" {tabs[0].name.upper()}@email.prolific.com").arrive()
    assert retyped.page == tabs[0].page
    assert sql(assigned, "SELECT rating FROM answers") == [(2,)]
    assert len(sql(assigned, "SELECT * FROM participants")) == 1


def test_a_full_study_frees_an_abandoned_list_and_the_late_lose_nothing(assigned, site):
    late = Visitor(site, 0).start().rate(4)
    with ThreadPoolExecutor(8) as pool:
        titles = Counter(pool.map(lambda at: Visitor(site, at).consent().title, range(1, 9)))
    assert titles == {"How to rate": 5, "This study is full": 3}
    assert Visitor(site, 20).arrive().title == "This study is full"
    sql(assigned, "UPDATE participants SET seen = seen - 19 * 60 WHERE trained")
    assert Visitor(site, 20).arrive().title == "This study is full"
    sql(assigned, "UPDATE participants SET seen = seen - 2 * 60 WHERE trained")
    assert Visitor(site, 20).arrive().start().rate().title == "Thank you"
    assert late.arrive().title == "Exchange 5 of 12"
    assert late.rate().title == "Thank you"
    assert Counter(Counter(r.response for r in Store(assigned.path).load().ratings).values()) == {
        2: 10
    }
    add_source(assigned, "later")
    assigned.assign()
    assert Visitor(site, 21).arrive().start().is_rating


@given(st.lists(st.one_of(st.none(), st.integers(0, 30)), max_size=60))
def test_each_arrival_goes_to_a_smallest_arm_whoever_drops_out(events):
    arms = {arm: [f"{arm}{number}" for number in range(6)] for arm in "abc"}
    holders = {}
    for at, leaver in enumerate(events):
        held = [code for code in holders if holders[code]]
        if leaver is not None and held:
            holders[held[leaver % len(held)]] = 0
        elif code := Offers.choose(SimpleNamespace(arms=arms), holders, str(at)):
            sizes = Counter(each[0] for each in held)
            assert code not in held
            assert sizes[code[0]] == min(sizes[arm] for arm in arms)
            holders[code] = 1
        else:
            assert len(held) == 18


def test_no_page_or_header_reveals_the_source_and_markup_is_text(assigned, site):
    visitors = [Visitor(site, number).arrive().start().rate() for number in range(3)]
    assert set(assigned.table("participants")["sources"]) == set(SOURCES)
    seen = "".join(page for visitor in visitors for page in visitor.seen)
    store = Store(assigned.path)
    secrets = [*SOURCES, *(each.id for each in store.lists.read()), *store.load().items]
    assert not [secret for secret in secrets if secret in seen]
    assert "<script" not in seen
    assert html.unescape(seen).count(AWKWARD) == 10
    assert set(re.findall(r"https?://[\w.]+", seen)) == {"https://app.prolific.com"}


def test_one_participant_cannot_use_anothers_form_or_forge_their_cookie(assigned, site):
    one, other = Visitor(site, 1).start(), Visitor(site, 2).start()
    assert other.send("study", one.hidden | {"rating": 1}).status == 403
    assert Visitor(site, 3).send("study", one.hidden | {"rating": 1}).status == 403
    ((name, mine),), theirs = one.cookies.items(), next(iter(other.cookies.values()))
    assert other.send(f"study?place={mine}").status == 403
    for forged in (mine.split(".")[0], f"{mine.split('.')[0]}.{theirs.split('.')[1]}", "é", ""):
        other.cookies[name] = forged
        assert other.send("study").status == 403
        assert other.send("study?" + urlencode({"place": forged})).status == 403
    assert sql(assigned, "SELECT * FROM answers") == []


def test_a_rating_that_could_not_be_stored_is_not_acknowledged(assigned, site):
    visitor = Visitor(site, 1).start().rate(11)
    form = visitor.hidden | {"rating": 2}
    fault = "BEFORE UPDATE OF finished ON participants BEGIN SELECT RAISE(FAIL, 'disk full'); END"
    sql(assigned, f"CREATE TRIGGER fault {fault}")
    assert visitor.send("study", form).status == 503
    assert visitor.send("study").title == "Exchange 12 of 12"
    sql(assigned, "DROP TRIGGER fault")
    assert visitor.send("study", form).title == "Thank you"


def test_a_rating_waits_for_another_writer_while_pages_are_still_served(assigned, site):
    visitor = Visitor(site, 1).start()
    db = sqlite3.connect(assigned.path / "data/site.sqlite", isolation_level=None)
    with ThreadPoolExecutor() as pool, closing(db):
        db.execute("BEGIN IMMEDIATE")
        rated = pool.submit(visitor.rate, 1)
        assert "Content warning" in Visitor(site, 2).arrive().text
        assert not wait([rated], timeout=0.1).done
        db.execute("COMMIT")
        assert rated.result().title == "Exchange 2 of 12"


def test_unusable_ids_and_large_requests_are_refused(assigned, site):
    for name in ("", "{{%PROLIFIC_PID%}}", "<b>", "a" * 65, "a@example.org", "=1+1", "10.0.0.1"):
        assert "Your Prolific ID" in Visitor(site, name).arrive().text
        assert Visitor(site, name).consent().status == 400
    visitor = Visitor(site, 1)
    assert visitor.send("consent", body=b"", headers={"Content-Length": "9" * 9}).status == 413
    chunked = b"%x\r\n%b\r\n0\r\n\r\n" % (MAX_BODY + 1, b"a" * (MAX_BODY + 1))
    assert visitor.send("study", None, chunked, {"Transfer-Encoding": "chunked"}).status == 413
    assert visitor.send("consent", body=b"\xff\xfe=%ff&&").status == 400
    with socket.create_connection(("127.0.0.1", site.port), timeout=30) as endless:
        endless.sendall(b"GET / HTTP/1.1\r\nCookie: ".ljust(2 * MAX_BODY + 1, b"a"))
        assert endless.recv(12) == b"HTTP/1.1 400"
    assert {visitor.send(path).status for path in ("docs", "openapi.json", "data/")} == {404}
    assert sql(assigned, "SELECT * FROM participants") == []


def test_new_entries_are_limited_but_those_at_work_are_not(assigned):
    change(assigned, "site", entries_per_address=2, entries_per_minute=3)
    with running(assigned) as site:
        statuses = [Visitor(site, at, "192.0.2.1").consent().status for at in (1, 2, 3, 1)]
        statuses += [Visitor(site, at, f"192.0.2.{at}").consent().status for at in (4, 5)]
    assert statuses == [200, 200, 429, 200, 200, 429]
    limit = EntryLimit(1, 100)
    tries = [("2001:db8::1", 0), ("2001:db8::2", 3599), ("2001:db8::2", 3601)]
    assert [limit.admit(*each) for each in tries] == [True, False, True]


def test_the_progress_page_needs_the_token(site):
    participant = Visitor(site, 1).start().rate()
    Visitor(site, 2).start().rate(1)
    for page in ("progress", "progress?token=", "progress?token=%C3%A9"):
        assert participant.send(page).status == 403
        assert SOURCES[1] not in participant.page
    researcher = Visitor(site, "researcher").send("progress", {"token": TOKEN})
    assert "1 of 6 lists are filled" in researcher.text
    totals = re.findall(r"<td>(\d+)", researcher.page.split("<tfoot>")[1].split("</tfoot>")[0])
    assert list(map(int, totals)) == [6, 1, 1, 4]
    assert "have finished: 1; who are at work: 1; who have stopped: 0" in researcher.text
    assert Visitor(site, "researcher").send(f"progress?token={TOKEN}").page == researcher.page


def test_the_progress_page_agrees_with_participants(assigned, site):
    def progress():
        return Visitor(site, "researcher").send(f"progress?token={TOKEN}")

    change(assigned, "design", exclusions__faster_than=0)
    for number in range(6):
        Visitor(site, number).start().rate(attentive=number > 0)
    text = progress().text
    assert "5 of 6 lists are filled" in text
    assert "only by people who are left out: 1." in text
    overview = assigned.participants().replace("`", "")
    assert overview[overview.index("Still to recruit") :] in text
    flow = re.findall(r"^  (\w.*?) +(\d+) +(\d+)$", overview, re.MULTILINE)
    assert [step for step in flow if "".join(step) in text] == flow != []

    assigned.assign()
    assert "5 of 6 lists are filled" in progress().text
    assert "who are left out" not in progress().text
    store = Store(assigned.path)
    repeat = store.lists.read()[-1]
    rows = [f"elsewhere,{item},{repeat.source},Good" for item in repeat.dialogues]
    table = assigned.path / "data/elsewhere.csv"
    table.write_text("\n".join(["rater,item,source,rating", *rows]))
    assigned.import_ratings(table)
    assert "6 of 6 lists are filled" in progress().text
    assert "Every response has a rating that counts." in progress().text

    change(assigned, "design", exclusions__straight_lining=True)
    assert "0 of 6 lists are filled" in progress().text
    change(assigned, "design", exclusions__straight_lining="yes")
    assert "'exclusions.straight_lining' must be true or false" in progress().text


@pytest.mark.parametrize("is_before_assign", [False, True])
def test_a_list_that_a_plain_table_filled_is_not_paid_for_again(fresh, is_before_assign):
    change(fresh, "design", crowd__responses_per_rater=16, crowd__overlap=0)
    if not is_before_assign:
        fresh.assign()
    rows = [f"elsewhere,{item},human,Good" for item in Store(fresh.path).load().items]
    table = fresh.path / "data/elsewhere.csv"
    table.write_text("\n".join(["rater,item,source,rating", *rows]))
    fresh.import_ratings(table)
    filled = 0 if is_before_assign else 1  # earlier ratings came from no list: this is a new wave
    assert fresh.assign().participants == fresh.pack("qualtrics").lists == 3 - filled
    assert fresh.status().recruiting.filled == filled
    with running(fresh) as site:
        assert f"{filled} of 3 lists" in Visitor(site, "").send(f"progress?token={TOKEN}").text
        assert sum('name="q1"' in Visitor(site, n).consent().page for n in range(3)) == 3 - filled


def test_a_preview_stores_nothing_and_is_never_full(assigned):
    def files():
        return {path: path.read_bytes() for path in assigned.path.rglob("*") if path.is_file()}

    before = files()
    with running(assigned, preview=True) as site:
        assert "Content warning" in Visitor(site, "").send("").text
        visitors = [Visitor(site, number).start() for number in range(8)]
        assert "nothing is stored" in visitors[-1].rate().text
        assert visitors[-1].title == "Thank you"
        assert "http-equiv" not in visitors[-1].page
        assert "A preview has no progress" in visitors[0].send("progress").text
    assert files() == before


def test_the_texts_come_from_the_studys_folder(assigned):
    marked = "<img src=x> ![a](https://example.org/a.png)"
    (assigned.path / "study/consent.md").write_bytes(
        f"# Grüß\r\n**{{pay}}** {marked}".encode("utf-16")
    )
    change(assigned, "site", language="de", words__agree="Ja", completion_code="A&B")
    change(assigned, "site", return_url="https://example.org/?c={code}", return_after_seconds=0)
    with running(assigned) as site:
        visitor = Visitor(site, 1).arrive()
        for part in ('lang="de"', "<h1>Grüß", "<strong>GBP 1.50", ">Ja</button>", "&lt;img"):
            assert part in visitor.page
        assert "<img" not in visitor.page
        assert 'href="https://example.org/?c=A%26B"' in visitor.start().rate().page
        assert "http-equiv" not in visitor.page


def test_labels_changed_between_consent_and_the_first_rating_are_stored_as_shown(assigned):
    with running(assigned) as site:
        visitor = Visitor(site, 1).start()
    change(assigned, "design", scale__labels=list("ABCDE"))
    with running(assigned) as site:
        visitor.port = site.port
        assert visitor.answer(rating=3).status == 403  # the page said Good
        visitor.arrive().answer(rating=5)
    (rating,) = Store(assigned.path).load().ratings
    assert (rating.scale, rating.rating) == (tuple("ABCDE"), 5)


def test_someone_whose_list_was_removed_before_they_rated_gets_another(assigned, site):
    early, rating = Visitor(site, 1).start(), Visitor(site, 2).start().rate(1)
    (assigned.path / "data/lists.jsonl").unlink()
    change(assigned, "design", crowd__responses_per_rater=4)
    assigned.assign()
    assert early.answer(rating=1).status == 403  # it was about another response
    assert early.arrive().title == "Exchange 1 of 6"
    assert early.rate().title == "Thank you"
    assert rating.arrive().status == 503
    assert "(list removed)" in Visitor(site, 0).send(f"progress?token={TOKEN}").text


def test_one_failed_step_takes_no_other_with_it():
    def enrol(rater, fails):
        def step(db):
            participants.enrol(db, rater, "list", "[]", 0)
            return 1 / (not fails)

        return database.write(step)

    async def together():
        steps = (enrol(rater, rater == "b") for rater in "abc")
        return await asyncio.gather(*steps, return_exceptions=True)

    with closing(Database(None)) as database:
        assert list(map(type, asyncio.run(together()))) == [float, ZeroDivisionError, float]
        assert [bool(participants.find(database.reader, r)) for r in "abc"] == [True, False, True]


def test_the_consent_page_gives_the_length_of_the_lists_that_were_made(assigned):
    change(assigned, "design", crowd__responses_per_rater=4)
    with running(assigned) as site:
        assert "12 short exchanges" in Visitor(site, 1).arrive().text


def test_serving_before_assigning_names_assign_although_the_texts_are_missing(fresh):
    (fresh.path / "study/site.toml").unlink()
    with pytest.raises(EmpathyKitError, match="Run `empathykit assign`"):
        fresh.serve(0)


def test_someone_whose_source_was_generated_again_rates_the_new_version(study, server):
    models = study.path / "generation/models.toml"
    models.write_text(f'[[models]]\nname = "m"\nbase_url = "{server.url}"\n')
    server.answer = lambda request: completion("An old reply.")
    study.generate(limit=10)
    study.assign()
    with running(study) as site:
        visitors = [Visitor(site, number).start() for number in range(2)]
        (visitor,) = (each for each in visitors if "An old reply." in each.text)
        models.write_text(models.read_text() + "temperature = 0.5")
        server.answer = lambda request: completion("A new reply.")
        study.generate(limit=10)
        study.assign()
        assert "A new reply." in visitor.send("study").text
        visitor.rate()
    assert study.status().ratings == {"human": 10}
