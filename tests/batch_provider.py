"""A stand-in for a provider's Batch API."""

import json
import time

from fakes import echo


class BatchProvider:
    """OpenAI's files and batches routes. Nothing is answered until the test calls `finish`."""

    def __init__(self):
        self.files, self.batches, self.live, self.after_create = {}, {}, [], None
        self.reply = echo

    def __call__(self, request):
        if isinstance(request, bytes):
            lines = [x for x in request.splitlines() if x.startswith(b'{"custom_id"')]
            return {"id": self._file(map(json.loads, lines))}
        if isinstance(request, dict) and "input_file_id" in request:
            name = f"batch_{len(self.batches)}"
            self.batches[name] = request | {"id": name, "status": "in_progress"}
            self.batches[name]["created_at"] = int(time.time())
            return self.after_create or self.batches[name]
        if isinstance(request, dict):
            self.live.append(request)
            return self.reply(request)
        _, _, kind, *rest = request.partition("?")[0].split("/")
        if kind == "files":
            return "\n".join(map(json.dumps, self.files[rest[0]])).encode()
        if not rest:
            return {"data": list(self.batches.values()), "has_more": False}
        return self.batches.get(rest[0]) or (404, {"error": "no such batch"})

    def _file(self, lines):
        self.files[name := f"file-{len(self.files)}"] = list(lines)
        return name

    def requests(self):
        return [
            line for batch in self.batches.values() for line in self.files[batch["input_file_id"]]
        ]

    def finish(self, status="completed", troubles=()):
        """The first requests end in `troubles`, where None is no line at all."""
        for batch in (batch for batch in self.batches.values() if batch["status"] == "in_progress"):
            lines = self.files[batch["input_file_id"]]
            bad = [
                {"custom_id": line["custom_id"], "response": None, "error": None} | trouble
                for line, trouble in zip(lines, troubles, strict=False)
                if trouble
            ]
            good = [
                line | {"response": {"status_code": 200, "body": self.reply(line["body"])}}
                for line in reversed(lines[len(troubles) :])
            ]
            batch["status"] = status
            batch["request_counts"] = {"completed": len(good), "failed": len(bad)}
            batch["output_file_id"] = self._file(good) if good else None
            batch["error_file_id"] = self._file(bad) if bad else None
