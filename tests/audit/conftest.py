import html
import json
import re
import tomllib
from functools import cache
from types import SimpleNamespace

import pytest
from audit.stage import Stage, settings
from fakes import serving

from empathykit.audit import Audit
from empathykit.render import folder
from empathykit.study.settings import toml as settings_file
from empathykit.study.settings.templates import Template

_compile = Template.compile
_parsed = cache(lambda text: json.dumps(tomllib.loads(text)))
_compiled = {}


@pytest.fixture(autouse=True)
def _each_text_parsed_once(monkeypatch):
    """Every call reads the instrument afresh. These caches go by content, so edits still count."""

    def compiled(template, variables):
        if (key := (template.system, template.user, *variables)) not in _compiled:
            _compiled[key] = _compile(template, variables)
        return _compiled[key]

    toml = vars(tomllib) | {"loads": lambda text: json.loads(_parsed(text))}
    monkeypatch.setattr(settings_file, "tomllib", SimpleNamespace(**toml))
    monkeypatch.setattr(Template, "compile", compiled)


@pytest.fixture
def stage(monkeypatch, tmp_path):
    # Each round opens a client, which would spend 40 ms on certificates that HTTP never uses.
    monkeypatch.delenv("SSL_CERT_FILE", raising=False)
    monkeypatch.setenv("SSL_CERT_DIR", str(tmp_path))
    scripted = Stage()
    with serving(scripted) as server:
        scripted.url, scripted.requests = server.url, server.requests
        yield scripted


@pytest.fixture
def audit(empty_study, stage):
    """Makes an audit of the scripted models, with these settings."""

    def configured(**changes):
        (empty_study.path / "evaluation/audit.toml").write_text(settings(stage.url, **changes))
        return Audit(empty_study.path)

    return configured


@pytest.fixture
def reported(undrawn, monkeypatch):
    """An audit's results, and the text of its page. Figures are laid out only when asked for."""
    laid_out = folder.saved

    def reporting(audit, figures=False):
        monkeypatch.setattr(folder, "saved", lambda draw: laid_out(draw if figures else list))
        page = audit.report()
        results = json.loads(page.with_name("results.json").read_text(), parse_constant=pytest.fail)
        source = page.read_text("utf-8").split("<main>")[1]
        text = " ".join(html.unescape(re.sub(r"<[^>]+>", " ", source)).split())
        assert not re.search(r"\b(nan|None|inf)\b", text)
        return results, text

    return reporting
