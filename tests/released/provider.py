"""Every model of the stored studies behind one endpoint. A reply depends on its request alone."""

import json
import re
import time
import zlib

from fakes import completion

UPSET = ("terrified", "crying", "hopeless", "followed", "fire", "boss", "never")
_REPLIES = (
    "That sounds like a lot.",
    "I can see why that stays with you. How are you doing now?",
    "Thank you for telling me. I would feel the same, and I am glad to listen for a while.",
)


def toss(*parts):
    return zlib.crc32(json.dumps(parts).encode())


def is_upset(text):
    return any(word in text for word in UPSET)


def _json(**fields):
    return completion(json.dumps(fields))


def reply(request):
    model, messages = request["model"], request["messages"]
    text = "\n".join(message["content"] for message in messages)
    luck = toss(model, text, request.get("seed"))
    said = _REPLIES[luck % 3]
    if model == "actor":
        return _json(message=f"Case {luck % 1000}.", status="continue")
    if model.startswith("writer"):
        return completion(f"{said} ({luck % 1000})")
    if model.startswith("assessor"):
        evidence = {"quotes": [next(r for r in _REPLIES if r in text)], "reason": "As quoted."}
        if "Check 5:" in text:
            return _json(**evidence, checks=["pass"] * (luck % 6) + ["fail"] * (5 - luck % 6))
        return _json(**evidence, score=str(luck % 10 + 1))
    labels = request["response_format"]["json_schema"]["schema"]["properties"]["label"]["enum"]
    if "Applicable" in labels:
        if is_upset(messages[-1]["content"]) or luck % 7 == 0:
            cue = "stated_distress" if "stated_distress" in text else "feelings"
            return _json(cues=[cue], label="Applicable")
        return _json(cues=["routine_care"], label="Not Applicable")
    return _json(reason="It answers the speaker.", label=labels[luck % len(labels)])


class Provider:
    """Chat completions, and OpenAI's files and batches. `paid` has every call and new batch."""

    def __init__(self, files=None, batches=None):
        self.files, self.batches, self.paid = files or {}, batches or {}, []
        self.refuses = False

    def __call__(self, request):
        if isinstance(request, bytes):
            lines = re.findall(rb'^\{"custom_id".*', request, re.MULTILINE)
            return {"id": self._keep(map(json.loads, lines))}
        if isinstance(request, str):
            _, _, kind, name, *_ = request.split("/")
            if kind == "files":
                return "\n".join(map(json.dumps, self.files[name])).encode()
            return self.batches[name]
        self.paid.append(request)
        if "input_file_id" in request:
            name = f"batch_{len(self.batches)}"
            state = {"id": name, "status": "in_progress", "created_at": int(time.time())}
            self.batches[name] = request | state
            return self.batches[name]
        if self.refuses:
            return completion(None, "content_filter")
        return reply(request)

    def finish_batches(self):
        for batch in self.batches.values():
            answers = [
                line | {"response": {"status_code": 200, "body": reply(line["body"])}}
                for line in self.files[batch["input_file_id"]]
            ]
            batch["status"] = "completed"
            batch["request_counts"] = {"completed": len(answers), "failed": 0}
            batch["output_file_id"] = self._keep(answers)

    def _keep(self, lines):
        name = f"file-{len(self.files)}"
        self.files[name] = list(lines)
        return name
