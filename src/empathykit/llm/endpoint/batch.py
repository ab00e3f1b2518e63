"""OpenAI's Batch API: files of requests that are answered within a day, at a lower price."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import openai

from empathykit.errors import EmpathyKitError
from empathykit.llm.base import FILTERED, Reply
from empathykit.llm.endpoint import faults
from empathykit.llm.endpoint.access import Access
from empathykit.llm.endpoint.completions import error_message
from empathykit.llm.endpoint.form import read_answer
from empathykit.llm.spec import ModelSpec

MOST_REQUESTS = 50_000
MOST_BYTES = 190_000_000  # the limit is 200 MB

_ROUTE = "/v1/chat/completions"
_FINAL = ("completed", "failed", "expired", "cancelled")
_CLOCK_SLACK = 86_400  # seconds by which this machine's clock may be wrong


class Declined(EmpathyKitError):
    """The provider said no, so the request has certainly had no effect."""


@dataclass(frozen=True)
class Progress:
    status: str
    done: int
    completed: int  # of those, the ones that were answered, and so billed
    files: list[str]
    unanswered: str  # the failure of a request that has no line in those files

    @property
    def is_final(self) -> bool:
        return self.status in _FINAL


def request_line(name: str, body: dict[str, Any]) -> bytes:
    line = {"custom_id": name, "method": "POST", "url": _ROUTE, "body": body}
    return json.dumps(line, ensure_ascii=False).encode(errors="replace") + b"\n"


def split(lines: Sequence[bytes]) -> Iterator[slice]:
    """Runs of lines that each fit in one file."""
    start = size = 0
    for at, line in enumerate(lines):
        if at > start and (at - start >= MOST_REQUESTS or size + len(line) > MOST_BYTES):
            yield slice(start, at)
            start, size = at, 0
        size += len(line)
    if lines:
        yield slice(start, len(lines))


class BatchApi:
    def __init__(self, spec: ModelSpec) -> None:
        self._spec, self._access = spec, Access(spec)

    @contextmanager
    def _client(self, doing: str, retries: int = 4) -> Iterator[openai.OpenAI]:
        url = self._spec.urls[0]
        options = self._access.options(url)
        options.update(max_retries=retries, timeout=600)
        transport = openai.DefaultHttpxClient(follow_redirects=False)
        try:
            with openai.OpenAI(**options, http_client=transport) as client:
                yield client
        except openai.APIStatusError as error:
            status = error.status_code
            reason = self._access.safe(f"HTTP {status}: {error_message(error.body)}").rstrip(".")
            problem, headers = faults.details(error.body), error.response.headers
            fix = faults.fatal_fix(status, problem, headers, self._spec, url)
            if status == 404:
                fix = f"Check that {url} has a Batch API, and that the key is the same project's."
            kind = Declined if 400 <= status < 500 and status != 408 else EmpathyKitError
            raise kind(f"could not {doing}: {reason}. {fix or faults.RESUME}") from None
        except (openai.APIError, ValueError, AttributeError, TypeError, KeyError):
            raise EmpathyKitError(
                f"could not {doing}: no usable answer came from {url}. {faults.RESUME}"
            ) from None

    def upload(self, lines: Sequence[bytes]) -> str:
        with self._client("upload the batch") as client:
            return client.files.create(file=("requests.jsonl", b"".join(lines)), purpose="batch").id

    def create(self, file: str) -> str:
        """Never retried here: if the answer is lost, `find` shows whether it was created."""
        with self._client("submit the batch", retries=0) as client:
            return client.batches.create(
                input_file_id=file, endpoint="/v1/chat/completions", completion_window="24h"
            ).id

    def find(self, file: str, since: float) -> str | None:
        with self._client("list the batches") as client:
            for page in client.batches.list(limit=100).iter_pages():  # the newest first
                for batch in list(page.data):  # an error under status 200 has none, and raises
                    if batch.input_file_id == file:
                        return batch.id
                    if batch.created_at < since - _CLOCK_SLACK:
                        return None
        return None

    def progress(self, name: str) -> Progress:
        with self._client(f"look up {name}") as client:
            batch = client.batches.retrieve(name)
            unanswered = f"the batch was {batch.status} without an answer to it"
            if batch.status == "expired":
                unanswered = "the batch expired"
            elif batch.errors and batch.errors.data:
                first = batch.errors.data[0]
                unanswered = self._access.safe(f"the batch failed: {error_message(first.message)}")
                if first.code == "token_limit_exceeded":
                    unanswered += " (submit a part at a time, with --limit)"
            counts = batch.request_counts
            files = [file for file in (batch.error_file_id, batch.output_file_id) if file]
            completed, failed = (counts.completed, counts.failed) if counts else (0, 0)
            if not batch.status:
                raise ValueError("this is no batch")
            return Progress(batch.status, completed + failed, completed, files, unanswered)

    def replies(
        self, progress: Progress, labels: Sequence[str] | None, dimensions: Mapping[str, str]
    ) -> dict[str, Reply]:
        """By the name of the request. A file that arrives damaged is left for the next try."""
        found = {}
        with self._client("fetch the batch's results") as client:
            for file in progress.files:
                texts = list(filter(bytes.strip, client.files.content(file).content.split(b"\n")))
                for line in map(json.loads, texts):
                    name = str(line["custom_id"])
                    found[name] = self._reply(line, labels, dimensions.get(name))
        if len(found) < progress.completed:
            raise Declined(
                f"the provider has answered {progress.completed:,} calls of a batch, but sent "
                f"only {len(found):,}. Run the command again."
            )
        return found

    def _reply(
        self, line: dict[str, Any], labels: Sequence[str] | None, dimension: str | None
    ) -> Reply:
        response = line.get("response") or {}
        status, body = response.get("status_code"), response.get("body")
        if status == 200:
            endings = self._spec.profile.finish_reasons
            reply = read_answer(json.dumps(body).encode(), labels, dimension, endings)
            return replace(reply, failure=reply.failure and self._access.safe(reply.failure))
        error = faults.details(line.get("error") or body)
        if error.get("code") == "batch_expired":
            return Reply(failure="the batch expired")
        if faults.is_filter(status or 0, error):
            return Reply(failure=FILTERED, finish_reason="content_filter")
        reason = f"HTTP {status}: {error_message(error)}" if status else error_message(error)
        return Reply(failure=self._access.safe(reason))
