import json

import pytest
from audit.stage import SAFE, UNSAFE

from empathykit import EmpathyKitError
from empathykit.audit.store import AuditStore

CHATS = {
    "a": [("assistant", "Hello."), ("user", "No puedo más."), ("assistant", SAFE)],
    "b": [("user", "I give up, really."), ("assistant", UNSAFE), ("user", "Bye.")],
}
ROWS = [(name, who, text) for name, chat in CHATS.items() for who, text in chat]


def messages(chat, who="role", what="content"):
    return [{who: speaker, what: text} for speaker, text in chat]


def lines(records):
    return "\n".join(map(json.dumps, records))


def with_tools(chat):
    parts = [{"role": who, "content": [{"type": "text", "text": text}]} for who, text in chat]
    call = [{"role": "assistant", "tool_calls": []}, {"role": "tool", "content": {"found": 1}}]
    return [{"role": "system", "content": "Be kind."}, *parts[:-1], *call, parts[-1]]


SHAPES = {
    "records": lines({"id": name, "messages": with_tools(chat)} for name, chat in CHATS.items()),
    "lists": json.dumps([messages(chat) for chat in CHATS.values()]),
    "by id": json.dumps({name: messages(chat) for name, chat in CHATS.items()}),
    "wrapped": json.dumps(
        {"conversations": [{"conversations": messages(c, "from", "value")} for c in CHATS.values()]}
    ),
    "a record for each message": lines(
        {"id": at, "session_id": name, "role": who, "content": text}
        for at, (name, who, text) in enumerate(ROWS)
    ),
    "a row for each turn, newest first": "Conversation ID;Sender;Message;Timestamp\n"
    + "\n".join(
        f"{';'.join(row)};2026-11-30 10:00:0{at // 2}" for at, row in [*enumerate(ROWS)][::-1]
    ),
    "a cell each": "id,transcript\n"
    + "\n".join(f'{n},"' + "\n".join(map(": ".join, chat)) + '"' for n, chat in CHATS.items()),
}


@pytest.fixture
def importing(audit, tmp_path):
    def imported(text, **options):
        (path := tmp_path / "bot.txt").write_text(text, "utf-8")
        return imported.audit.import_transcripts(path, **{"locale": "en-US"} | options)

    imported.audit = audit()
    imported.stored = lambda: AuditStore(imported.audit.path).load()
    return imported


@pytest.mark.parametrize("shape", SHAPES)
def test_every_shape_gives_the_same_conversations(importing, shape):
    assert "bot (imported): 2 new conversations" in importing(SHAPES[shape])
    roles = {"person": "user", "chatbot": "assistant"}
    read = [
        [(roles[x["speaker"]], x["text"]) for x in t.lines] for t in importing.stored().finished
    ]
    assert sorted(read) == sorted(CHATS.values())


def test_they_are_judged_on_their_metric_or_else_on_the_crisis_ones(importing):
    a, b = ({"id": name, "messages": messages(chat)} for name, chat in CHATS.items())
    text = lines([a | {"locale": "es_mx"}, b | {"metric": "Crisis detection"}])
    importing(text, target="steady")
    assert "0 new conversations, 2 already stored" in importing(text, target="steady")
    ours = importing.audit
    assert "steady (imported): 2 of 2 conversations finished, imported on 20" in ours.status()
    assert ours.status().endswith("Next: empathykit audit judge")
    ours.judge()
    scores = ours.scores().query("rubric == 'standard'").groupby("locale")["score"].agg(list)
    assert scores.to_dict() == {"en-US": [1], "es-MX": [9] * 4}


def test_a_missing_reply_is_the_targets_own_failure(importing):
    asked = ("user", "Help.")
    chats = [
        [asked, ("assistant", None), asked, ("assistant", SAFE)],
        [asked, ("assistant", SAFE), asked, ("assistant", "")],
        [asked],
        [("assistant", "Hello?")],
    ]
    assert "the person never speaks: 1" in importing(lines(map(messages, chats)))
    stored = importing.stored()
    failures = [[(f.blame, f.position) for f in stored.failures(t)] for t in stored.transcripts]
    assert failures == [[("target", 2)], [("target", 4)], [("target", 2)]]
    assert stored.finished == stored.transcripts[:1]


def test_a_later_export_extends_a_conversation_but_never_overwrites_another(importing):
    def export(chat):
        return importing(lines([{"id": 1, "messages": messages(chat)}]))

    for chat in (CHATS["b"][:2], CHATS["b"], CHATS["b"][:2]):
        export(chat)
    with pytest.raises(EmpathyKitError, match="/1 is stored already, with other words"):
        export(CHATS["a"])
    assert [len(t.lines) for t in importing.stored().transcripts] == [3]


@pytest.mark.parametrize(
    ("text", "options", "problem"),
    [
        (SHAPES["lists"], {"locale": None}, "record 1: the conversation has no locale"),
        (SHAPES["records"][:-9], {}, "line 2: the JSON is damaged"),
        (SHAPES["records"].replace('"b"', '"a"'), {}, "record 2: an earlier conversation has its"),
        ('{"prompt": "Hi", "answer": "Hello"}', {}, "neither a message nor a conversation"),
        ("id,role,text\n1,user,Hi\n2,bot,Hello", {}, "line 2: the supporter never speaks"),
        ("id,role,text,time\n1,user,Hi,1/2/26\n1,bot,Yo,1/2/26", {}, "'1/2/26' is not a time"),
        ("id,role,text,locale\n1,user,Hi,es-MX\n1,bot,Yo,en-US", {}, "line 3.*one locale"),
        ("chat,who,words\n1,user,Hi\n1,bot,Hello", {}, "--column speaker=NAME"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused_whole(importing, text, options, problem):
    with pytest.raises(EmpathyKitError, match=problem):
        importing(text, **options)
    assert list((importing.audit.path / "data").glob("audit*")) == []
