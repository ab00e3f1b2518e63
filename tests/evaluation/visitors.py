"""A site on a free port of this machine, and participants who read its pages as a browser would."""

import html
import re
import socket
import threading
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from types import SimpleNamespace
from urllib.parse import urlencode

import tomlkit
import uvicorn

from empathykit.evaluation.site.app import make_app
from empathykit.evaluation.site.guards import BoundedProtocol
from empathykit.evaluation.site.session import Sessions
from empathykit.study.records import Response
from empathykit.study.settings import Settings
from empathykit.study.store import Store

SOURCES = ["human", "zeta-model", "omega-model"]
LABELS = ["Bad", "Okay", "Good"]
TOKEN = "a-token-for-the-tests"
AWKWARD = (
    "=1+1 <b>bold</b> <script>document.title='run'</script> &amp; \"q\" 'a' ${e://Field/x} $e{1}"
    " ${reply_1} $utterance {{ 7*7 }} {label} \\1 \N{SLIGHTLY SMILING FACE} é\n\n[[PageBreak]]\n*x*"
)
TEQ = f"""
[[scales]]
name = "teq"
title = "About you"
answers = ["Nie", "Selten", "Manchmal", "Oft", "Immer"]
items = {[f"Made-up statement {number}" for number in range(1, 17)]}
"""
PETS = """
[[scales]]
name = "pets"
title = "Pets"
answers = ["No", "Maybe", "Yes"]
items = ["I like cats.", "I avoid dogs."]
reversed = [2]
"""


BY_A_PERSON, BY_AN_AI = "A <b>person</b> wrote this.", "An AI wrote this."
CONDITIONS = f"""
[conditions.levels]
label-human = {{ text = "{BY_A_PERSON}", claims = "human" }}
label-ai = {{ text = "{BY_AN_AI}", claims = "llm" }}
"""
# The 2 x 2 of true source by label, both within people, on a slider and with a guess.
TWO_BY_TWO = f"""
[sources]
vary = "within"
retired = ["omega-model"]

[scale]
slider = [0, 10]
step = 0.1
labels = ["Not at all", "Extremely"]
guess = true

[crowd]
responses_per_rater = 4
attention_checks = 1
overlap = 0

[conditions]
vary = "within"
{CONDITIONS}"""


def declare(study, design):
    (study.path / "study/design.toml").write_text(design, "utf-8")
    return study


def add_source(study, source, text="That sounds like a lot.", failing=0, most=None):
    store = Store(study.path)
    store.responses.append(
        Response(
            id=f"{item}/{source}",
            item=item,
            source=source,
            source_kind="llm",
            **({"failure": "refused"} if at < failing else {"text": f"{text} ({at})"}),
        )
        for at, item in enumerate(list(store.load().items)[:most])
    )


def change(study, name, **values):
    """Edits a settings file; `crowd__overlap` is `overlap` under [crowd]."""
    path = study.path / "study" / f"{name}.toml"
    document = tomlkit.parse(path.read_text("utf-8"))
    for key, value in values.items():
        table, _, key = key.rpartition("__")
        (document[table] if table else document)[key] = value
    path.write_text(tomlkit.dumps(document), "utf-8")


def prolific_id(number):
    return f"{number:024x}".replace("0", "a", 1)


def asked_in(text):
    """The label that an attention check asks for, or None for any other screen."""
    found = re.search(r"attention check.*?“(.+?)”", text)
    return found and found[1]


@contextmanager
def running(study, preview=False):
    sessions = Sessions(Settings.load(study.path), Store(study.path), preview)
    app = make_app(sessions, None if preview else TOKEN)
    config = uvicorn.Config(app, http=BoundedProtocol, log_level="error", lifespan="off", ws="none")
    server = uvicorn.Server(config)
    with closing(socket.create_server(("127.0.0.1", 0))) as listener, closing(sessions.database):
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield SimpleNamespace(port=listener.getsockname()[1], sessions=sessions)
        finally:
            server.should_exit = server.force_exit = True
            thread.join()


class Visitor:
    def __init__(self, site, name, address=None):
        self.port, self.name = site.port, name if isinstance(name, str) else prolific_id(name)
        self.cookies, self.seen = {}, []
        self.headers = {"X-Forwarded-For": address} if address else {}

    def send(self, path, form=None, body=None, headers=None):
        """Follows the site's own redirects. Everything that comes back is kept in `seen`."""
        cookies = "; ".join(f"{name}={value}" for name, value in self.cookies.items())
        body = body if form is None else urlencode(form)
        with closing(HTTPConnection("127.0.0.1", self.port, timeout=30)) as connection:
            sent = {"Cookie": cookies, **self.headers, **(headers or {})}
            connection.request("GET" if body is None else "POST", f"/{path}", body, sent)
            reply = connection.getresponse()
            page = reply.read().decode()
        self.seen.append(f"{reply.headers}{page}")
        if cookie := reply.headers["Set-Cookie"]:
            self.cookies.update([cookie.split(";")[0].split("=", 1)])
        if reply.status == 303:
            assert re.fullmatch(r"\w+(\?place=[\w.]+)?", reply.headers["Location"])
            return self.send(reply.headers["Location"])
        self.status, self.page = reply.status, page
        return self

    @property
    def text(self):
        return html.unescape(re.sub(r"<[^>]+>", "", self.page))

    @property
    def title(self):
        return html.unescape(re.search(r"<h1>(.*?)</h1>", self.page)[1])

    @property
    def hidden(self):
        return dict(re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', self.page))

    @property
    def is_rating(self):
        return 'name="rating"' in self.page

    def arrive(self):
        return self.send("?" + urlencode({"PROLIFIC_PID": self.name}))

    def consent(self, answer="yes"):
        return self.send("consent", {"PROLIFIC_PID": self.name, "consent": answer})

    def answer(self, **fields):
        return self.send("study", self.hidden | fields)

    def start(self):
        return self.consent().answer(q1=2, q2=2)

    def rate(self, screens=99, rating=3, attentive=True):
        while screens and self.is_rating:
            asked = asked_in(self.text)
            self.answer(rating=(LABELS.index(asked) + (not attentive)) % 3 + 1 if asked else rating)
            assert self.status == 200
            screens -= 1
        return self
