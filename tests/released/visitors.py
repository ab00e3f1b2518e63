"""The real `serve` command on a free port, and a participant who reads its pages."""

import html
import re
import subprocess
import sys
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from signal import SIGINT
from urllib.parse import urlencode

from released.provider import toss


@contextmanager
def serving_site(root):
    """Yields the port."""
    command = [sys.executable, "-m", "empathykit", "serve", "--study", root, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield int(re.search(r"http://127\.0\.0\.1:(\d+)/", process.stdout.readline())[1])
        finally:
            process.send_signal(SIGINT)
            process.communicate(timeout=60)


class Visitor:
    def __init__(self, port, name, cookies=None):
        self.port, self.name, self.cookies = port, name, dict(cookies or {})

    def send(self, path, form=None):
        """Follows the site's redirects."""
        cookies = "; ".join(f"{name}={value}" for name, value in self.cookies.items())
        with closing(HTTPConnection("127.0.0.1", self.port, timeout=60)) as connection:
            method, body = ("GET", None) if form is None else ("POST", urlencode(form))
            connection.request(method, f"/{path}", body, {"Cookie": cookies})
            reply = connection.getresponse()
            self.status, self.page = reply.status, reply.read().decode()
        if cookie := reply.headers["Set-Cookie"]:
            self.cookies.update([cookie.split(";")[0].split("=", 1)])
        return self.send(reply.headers["Location"]) if reply.status == 303 else self

    @property
    def text(self):
        return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", self.page)).split())

    def arrive(self):
        return self.send("?" + urlencode({"PROLIFIC_PID": self.name}))

    def consent(self):
        return self.send("consent", {"PROLIFIC_PID": self.name, "consent": "yes"})

    def answer(self, pages=99):
        """Answers that many pages or all that are left, and passes the quiz and every check."""
        while pages and 'name="step"' in self.page:
            form = dict(re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', self.page))
            options = {}
            for field, label in re.findall(r'"radio" name="([^"]+)"[^>]*> ([^<]*)', self.page):
                options.setdefault(field, []).append(label)
            check = re.search(r"attention check.*?“(.+?)”", self.text)
            for field, labels in options.items():
                if check and check[1] in labels:
                    form[field] = labels.index(check[1]) + 1
                elif form["step"].startswith("tutorial"):
                    form[field] = 2
                else:
                    form[field] = toss(self.name, form["step"], field) % len(labels) + 1
            assert self.send("study", form).status == 200, self.text
            pages -= 1
        return self
