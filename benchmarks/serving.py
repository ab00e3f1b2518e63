"""The rating site under load, with drop-outs and a kill -9: python benchmarks/serving.py [AT_ONCE]

The real command serves 1,000 lists on loopback. Simulated participants, 200 at a time, read the
pages and take one step a second. One in ten drops out; half of those come back after their list was
freed. Half-way, the server is killed and started again. At the end, what each participant was told
is set against what the study holds, and the exit status says whether the two agree.
"""

import asyncio
import random
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from pathlib import Path
from statistics import quantiles
from urllib.parse import urlencode

import empathykit
from empathykit.study.records import Response
from empathykit.study.store import Store
from empathykit.study.store.pseudonyms import Pseudonyms

AT_ONCE = int(sys.argv[1]) if sys.argv[1:] else 200
ITEMS, SOURCES, LISTS = 1600, ["human", "model-a", "model-b", "model-c", "model-d"], 1000
LABELS = ["Bad", "Okay", "Good"]
FREED_AFTER, LIMIT = 15, 400  # seconds


def make_study(folder):
    study = empathykit.Study.init(folder / "study")
    for name in ("generation/models.toml", "evaluation/judges.toml"):
        (study.path / name).write_text("")
    rows = "".join(f"d{at},Something happened.,Reply #d{at}/human#\n" for at in range(ITEMS))
    (folder / "items.csv").write_text("id,utterance,reply\n" + rows)
    study.items(folder / "items.csv")
    Store(study.path).responses.append(
        Response(id=f"d{at}/{s}", item=f"d{at}", source=s, source_kind="llm", text=f"#d{at}/{s}#")
        for at in range(ITEMS)
        for s in SOURCES[1:]
    )
    site = study.path / "study/site.toml"
    site.write_text(site.read_text().replace("minutes = 20", f"minutes = {FREED_AFTER / 60}"))
    assert study.assign().participants == LISTS
    return study


class Server:
    def __init__(self, study):
        self.study, self.port, self.process = study, 0, None

    def start(self):
        words = ["-m", "empathykit", "serve", "--study", self.study.path, "--port", str(self.port)]
        # In a session of its own, apart from its participants, as in real use.
        self.process = subprocess.Popen(
            [sys.executable, *words], stdout=subprocess.PIPE, text=True, start_new_session=True
        )
        self.port = int(re.search(r":(\d+)/", self.process.stdout.readline())[1])

    def kill(self):
        self.process.kill()
        self.process.wait()


class Browser:
    """Just enough HTTP, since a full client would use more of the two cores than the site does."""

    def __init__(self, run):
        self.run, self.cookie, self.streams = run, "", None

    async def step(self, path, form=None):
        """The page after any redirect. A broken request is sent again, as a person would."""
        while True:
            started = time.perf_counter()
            try:
                page = await self._follow(path, form)
            except (OSError, asyncio.IncompleteReadError):
                self.close()
                self.run.resent += 1
                await asyncio.sleep(1)
            else:
                kind = "rating" if form and "rating" in form else "other step"
                self.run.latencies[kind].append(time.perf_counter() - started)
                return page

    async def _follow(self, path, form):
        self.streams = self.streams or await asyncio.open_connection("127.0.0.1", self.run.port)
        reader, writer = self.streams
        body = urlencode(form or {})
        writer.write(
            f"{'POST' if form else 'GET'} /{path} HTTP/1.1\r\nHost: 127.0.0.1\r\n"
            f"Cookie: {self.cookie}\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode()
        )
        head = (await reader.readuntil(b"\r\n\r\n")).decode()
        page = await reader.readexactly(int(re.search(r"content-length: (\d+)", head)[1]))
        assert head[9:12] in ("200", "303"), head
        if cookie := re.search(r"set-cookie: ([^;]+)", head):
            self.cookie = cookie[1]
        if moved := re.search(r"location: (\w+)", head):
            return await self._follow(moved[1], None)
        return page.decode()

    def close(self):
        if self.streams:
            self.streams[1].close()
        self.streams = None


class Run:
    def __init__(self, server):
        self.server, self.port, self.random = server, server.port, random.Random(1)
        self.latencies, self.people = defaultdict(list), Counter()
        self.acknowledged, self.late = {}, []
        self.arrivals = self.resent = 0
        self.down = None

    async def take_part(self, name, steps):
        """Returns False if the study was full."""
        browser = Browser(self)
        try:
            page = await browser.step(f"?PROLIFIC_PID={name}")
            while steps and "<form" in page:
                await asyncio.sleep(self.random.uniform(0.5, 1.5))
                page = await self._answer(browser, name, page)
                steps -= 1
            if "study is full" in page:
                return False
            self.people["finished" if "completion code" in page else "dropped out"] += 1
            return True
        finally:
            browser.close()

    async def _answer(self, browser, name, page):
        form = dict(re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', page))
        if 'name="consent"' in page:
            return await browser.step("consent", form | {"consent": "yes"})
        if 'name="rating"' not in page:
            return await browser.step("study", form | {"q1": 2, "q2": 2})
        asked = re.search("“(.+)”", page)
        form["rating"] = LABELS.index(asked[1]) + 1 if asked else self.random.randint(1, 3)
        after = await browser.step("study", form)
        if not asked:
            key = (name, *re.search(r"#(\w+)/([\w-]+)#", page).groups())
            assert key not in self.acknowledged, "a rating was asked for twice"
            self.acknowledged[key] = form["rating"]
        if self.random.random() < 0.05:  # a double click
            after = await browser.step("study", form)
        return after

    async def come_back(self, name):
        await asyncio.sleep(FREED_AFTER + 5)
        self.people["came back late"] += 1
        assert await self.take_part(name, 99)

    async def seat(self, delay):
        """One participant after another, until every list has been finished."""
        await asyncio.sleep(delay)
        while not self.is_filled:
            self.arrivals += 1
            name, luck = f"{self.arrivals:024x}", self.random.random()
            steps = self.random.randint(1, 13) if luck < 0.1 else 99
            if not await self.take_part(name, steps):
                await asyncio.sleep(self.random.uniform(3, 6))
            elif luck < 0.05:
                self.late.append(asyncio.create_task(self.come_back(name)))

    async def watch(self):
        while self.people["finished"] < LISTS / 2:
            await asyncio.sleep(0.01)
        started = time.perf_counter()
        self.server.kill()
        await asyncio.to_thread(self.server.start)
        self.down = time.perf_counter() - started
        while self.people["finished"] < LISTS or await asyncio.to_thread(self.unfilled):
            await asyncio.sleep(2)
        self.is_filled = True

    def unfilled(self):
        words = ["-m", "empathykit", "assign", "--dry-run", "--study", self.server.study.path]
        return "needed: 0." not in subprocess.check_output([sys.executable, *words], text=True)

    async def go(self):
        self.is_filled = False
        async with asyncio.timeout(LIMIT):
            await asyncio.gather(self.watch(), *(self.seat(at / 20) for at in range(AT_ONCE)))
            await asyncio.gather(*self.late)


def faults_of(study, acknowledged):
    store = Store(study.path)
    contents, site = store.load(), store.site.read()  # the latter is before any merging
    ids = Pseudonyms(store, contents, create=False).ids()
    stored = Counter((ids[r.rater], r.item, r.source, r.rating) for r in site.ratings)
    told = Counter((*key, rating) for key, rating in acknowledged.items())
    arms = Counter(name for name, _ in {(key[0], key[2]) for key in stored})
    done = {frozenset(s.given) for s in site.submissions if s.status == "submitted"}
    return {
        "acknowledged ratings lost": (told - stored).total(),
        "ratings doubled or never given": (stored - told).total(),
        "people in two arms": sum(count > 1 for count in arms.values()),
        "lists unfilled": sum(frozenset(each.responses) not in done for each in store.lists.read()),
    }


def main():
    with tempfile.TemporaryDirectory() as folder:
        study = make_study(Path(folder))
        server = Server(study)
        server.start()
        run, started = Run(server), time.perf_counter()
        try:
            asyncio.run(run.go())
        finally:
            server.kill()
        print(f"{time.perf_counter() - started:.0f} s, {AT_ONCE} at a time: {dict(run.people)}")
        print(f"Down for {run.down:.1f} s; {run.resent:,} requests were sent again.")
        print(f"{len(run.acknowledged):,} ratings acknowledged.")
        for kind, times in run.latencies.items():
            cuts = [1000 * cut for cut in quantiles(times, n=100)]
            print(
                f"{kind}, from the click to the next page ({len(times):,}): median {cuts[49]:.0f} "
                f"ms, 95% {cuts[94]:.0f} ms, 99% {cuts[98]:.0f} ms"
            )
        faults = faults_of(study, run.acknowledged)
    print("\n".join(f"{name}: {count}" for name, count in faults.items()))
    sys.exit(any(faults.values()))


if __name__ == "__main__":
    main()
