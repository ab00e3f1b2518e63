import pytest
from released.provider import Provider
from released.stored import copy, outside


@pytest.fixture
def opened(server, tmp_path, monkeypatch):
    """Gives a copy of a stored study, and its provider as the study left it."""
    # Each client would spend 40 ms on certificates that HTTP never uses.
    monkeypatch.delenv("SSL_CERT_FILE", raising=False)
    monkeypatch.setenv("SSL_CERT_DIR", str(tmp_path))

    def opening(name):
        held = outside(name)
        server.answer = Provider(held["files"], held["batches"])
        return copy(name, tmp_path, server.url), server.answer

    return opening
