import csv
import gzip
import hashlib
import io
import tarfile
import zipfile
from collections import Counter

import pytest
from fakes import write_csv
from hypothesis import given
from hypothesis import strategies as st

from empathykit import EmpathyKitError
from empathykit.generation import corpus
from empathykit.generation.dialogues import Dialogue, in_drawing_order
from empathykit.io.archives import parts_of
from empathykit.io.downloads import Download

HEADER = "conv_id,utterance_idx,context,prompt,speaker_idx,utterance,selfeval,tags"
# The quirks of the official files, in model-written text.
QUIRKS = [
    'hit:0_conv:1,1,sad,My dog_comma_ Rex_comma_ died.,1,"He is gone,5|5|5_2|2|5,',
    "hit:0_conv:1,2,sad,My dog_comma_ Rex_comma_ died.,0, So sorry_comma_ truly ,5|5|5_2|2|5,",
    'hit:0_conv:1,3,sad,My dog_comma_ Rex_comma_ died.,1,Thanks",free text,<UNIGRAM>',
    'hit:1_conv:2,1,proud,I won.,2,"First" they said,,,a distractor|another_pipe_one',
    'hit:1_conv:2,2,proud,I won.,3,"Wow",,,a distractor|another',
    "hit:2_conv:3,1,proud,Nobody answered.,4,Hello?,,",
]
EXPECTED = [
    Dialogue("hit:0_conv:1", '"He is gone', "So sorry, truly", "My dog, Rex, died.", "sad"),
    Dialogue("hit:1_conv:2", '"First" they said', '"Wow"', "I won.", "proud"),
]


def raw(lines):
    return "\n".join([HEADER, *lines, ""]).encode()


SPLITS = {"ed/train.csv": raw(QUIRKS[:3]), "ed/valid.csv": raw(QUIRKS[3:]), "ed/._x.csv": b"\0\5"}


def tarball():
    with tarfile.open(fileobj=(out := io.BytesIO()), mode="w:gz") as archive:
        for name, data in SPLITS.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return out.getvalue()


def store_as(form, path):
    if form == "folder":
        (path / "ed").mkdir(parents=True)
        for name, data in SPLITS.items():
            (path / name).write_bytes(data)
    elif form == "zip":
        with zipfile.ZipFile(path, "w") as archive:
            for name, data in SPLITS.items():
                archive.writestr(name, data)
    elif form.startswith("resaved"):
        rows = [line.split(",")[:8] for line in (HEADER, *QUIRKS)]
        write_csv(path, rows, delimiter=form[-1], quoting=csv.QUOTE_MINIMAL)
    else:
        windows = raw(QUIRKS).decode().replace("\n", "\r\n").encode("utf-16")
        forms = {"csv": raw(QUIRKS), "csv.gz": gzip.compress(raw(QUIRKS)), "windows": windows}
        path.write_bytes(forms.get(form) or tarball())
    return path


@pytest.mark.parametrize(
    "form", ["csv", "csv.gz", "tar.gz", "zip", "folder", "windows", "resaved,", "resaved;"]
)
def test_the_corpus_reads_alike_in_every_form(tmp_path, form):
    parts = parts_of(store_as(form, tmp_path / f"corpus.{form}"), (".csv",))
    assert all(map(corpus.is_corpus, parts))
    pool = corpus.read_corpus(parts)
    assert (pool.dialogues, pool.rows, pool.left_out) == (EXPECTED, 6, {"no reply": 1})


@pytest.mark.parametrize("line", ["hit:5_conv:9,1,sad,cut sho", "h,1,sad,a bare, comma,1,Hi,,"])
def test_a_broken_row_of_the_corpus_is_named(line):
    with pytest.raises(EmpathyKitError, match=r"train\.csv, line 8: this is not a row"):
        corpus.read_corpus([("train.csv", raw([*QUIRKS, line]))])


def test_the_real_corpus_loses_no_row_and_gives_a_balanced_sample(empty_study, shared):
    path = shared / "data/empathetic-dialogues/rebuilt.csv.gz"
    draw = empty_study.items(path, min_words=13)
    assert (draw.rows, draw.dialogues, draw.items) == (107_247, 24_856, 2000)
    assert Counter(draw.per_emotion.values()) == {62: 16, 63: 16}
    replies = empty_study.table("responses")
    assert replies["text"].str.split().str.len().min() >= 13
    assert not replies["text"].str.contains("_comma_").any()


def test_the_first_listener_turn_is_the_published_human_arm(shared):
    pool = corpus.read_corpus(
        parts_of(shared / "data/empathetic-dialogues/rebuilt.csv.gz", (".csv",))
    )
    replies = {dialogue.id: dialogue.reply for dialogue in pool.dialogues}
    with (shared / "data/welivita-pu/dataset.csv").open(encoding="utf-8", newline="") as file:
        published = {row["dialog_id"]: row["response_human"] for row in csv.DictReader(file)}
    assert all(replies[item].split() == reply.split() for item, reply in published.items())


def test_the_archive_is_downloaded_once(empty_study, server, monkeypatch):
    archive = tarball()
    server.answer = lambda path: archive
    download = Download(f"{server.url}/ed.tar.gz", hashlib.sha256(archive).hexdigest())
    monkeypatch.setattr(corpus, "ARCHIVE", download)
    assert empty_study.items(count=2).new == 2
    assert empty_study.items(count=2).new == 0
    assert len(server.requests) == 1

    download.fetch().write_bytes(b"damaged in the cache")
    assert download.fetch().read_bytes() == archive


@pytest.mark.parametrize(
    ("answer", "message"),
    [(b"other", "checksum.*--from"), ((404, b""), "not be downloaded.*--from")],
)
def test_a_bad_download_is_not_kept(tmp_path, server, answer, message):
    server.answer = lambda path: answer
    with pytest.raises(EmpathyKitError, match=message):
        Download(f"{server.url}/ed.tar.gz", "0" * 64).fetch()
    assert not (tmp_path / "cache").exists()


@given(sizes=st.lists(st.integers(1, 9), min_size=1, max_size=6), seed=st.integers(0, 99))
def test_every_first_part_of_a_draw_is_balanced_whatever_the_file_order(sizes, seed):
    pool = [
        Dialogue(f"{emotion}-{number}", "u", "r", emotion=str(emotion))
        for emotion, size in enumerate(sizes)
        for number in range(size)
    ]
    order = in_drawing_order(pool, seed)
    assert order == in_drawing_order(reversed(pool), seed)
    assert sorted(order, key=pool.index) == pool
    for count in range(1, len(sizes) * min(sizes) + 1):
        drawn = Counter(dialogue.emotion for dialogue in order[:count])
        numbers = [drawn[str(emotion)] for emotion in range(len(sizes))]
        assert max(numbers) - min(numbers) <= 1


def test_a_corpus_too_small_to_balance_is_refused(empty_study, tmp_path):
    path = store_as("csv", tmp_path / "small.csv")
    with pytest.raises(
        EmpathyKitError, match=r"'proud' has only 0 .*--count 1 or less, or a lower"
    ):
        empty_study.items(path, count=2, min_words=2)


def prompts(study):
    return set(study.table("responses")["item"])


def test_a_draw_can_grow_but_changes_only_on_request(empty_study, server):
    study, sample = empty_study, empty_study.path / "data/sample.csv"
    study.items(sample, count=10)
    first = prompts(study)
    assert study.items(sample, count=20).new == 10
    assert first < (grown := prompts(study))

    with pytest.raises(EmpathyKitError, match="Add --replace"):
        study.items(sample, count=20, seed=2)
    study.items(sample, count=20, seed=2, replace=True)
    assert prompts(study) != grown
    study.items(sample, count=10, replace=True)
    assert prompts(study) == first
    assert study.status().responses == {"human": 10}

    study.generate("a", base_url=server.url)
    with pytest.raises(EmpathyKitError, match="have responses or ratings, so they stay"):
        study.items(sample, count=10, seed=2, replace=True)


def test_the_bundled_sample_has_two_prompts_for_each_emotion(empty_study):
    draw = empty_study.items(empty_study.path / "data/sample.csv")
    assert list(draw.per_emotion.values()) == [2] * 32


def test_columns_that_could_both_be_the_reply_are_not_guessed_at(empty_study, tmp_path):
    rows = [["prompt", "response", "human_response"], ["I won.", "A model's", "A person's"]]
    with pytest.raises(EmpathyKitError, match="either could be the reply"):
        empty_study.items(write_csv(tmp_path / "own.csv", rows))


def test_a_table_needs_only_prompts_and_replies(empty_study, tmp_path):
    rows = [["Prompt", "Human reply"], ["I lost my job.", "None"], ["I won, at last!", "Yay"]]
    assert empty_study.items(write_csv(tmp_path / "own.csv", rows, delimiter=";")).items == 2
    stored = empty_study.table("responses")[["utterance", "text"]].to_numpy().tolist()
    assert sorted(stored) == rows[1:]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (
            ["b", "sadd", "u", "r"],
            r"line 3, column 'emotion': 'sadd' is unknown. Did you mean 'sad'",
        ),
        (["b", "sad", "", "r"], r"line 3, column 'utterance': the cell is empty"),
        (["A", "sad", "u", "r"], r"line 3: the same id 'A' as on line 2"),
    ],
)
def test_a_bad_row_of_a_table_stores_nothing(empty_study, tmp_path, row, message):
    rows = [["id", "emotion", "utterance", "reply"], ["a", "Proud ", "u", "r"], row]
    with pytest.raises(EmpathyKitError, match=message):
        empty_study.items(write_csv(tmp_path / "own.csv", rows))
    assert not list((empty_study.path / "data").glob("*.jsonl"))


def test_prompts_need_no_human_reply_and_can_gain_one(empty_study, tmp_path):
    def drawn(*rows, **options):
        return empty_study.items(write_csv(tmp_path / "own.csv", rows), **options)

    assert drawn(("id", "prompt"), ("a", "I lost it."), ("b", "I won it.")).items == 2
    assert not empty_study._store.load().responses
    with pytest.raises(EmpathyKitError, match="this draw would change them"):
        drawn(("id", "prompt"), ("a", "I found it."), ("b", "I won it."))
    noted = ("id", "prompt", "remark"), ("a", "I lost it.", "A sad one"), ("b", "I won it.", "")
    with pytest.raises(EmpathyKitError, match="--column reply=none"):
        drawn(*noted)
    assert drawn(*noted, columns={"reply": "none"}).new == 0
    drawn(("id", "prompt", "reply"), ("a", "I lost it.", "Oh no."), ("b", "I won it.", ""))
    assert list(empty_study._store.load().responses) == [("a", "human")]


@pytest.mark.parametrize("replies", [0, 12])
def test_a_study_runs_on_prompts_that_lack_human_replies(empty_study, tmp_path, replies):
    rows = [(f"q{at}", f"I lost key {at}.", "Oh no." * (at < replies)) for at in range(20)]
    empty_study.items(write_csv(tmp_path / "own.csv", [("id", "prompt", "reply"), *rows]))
    answers = [(item, source, f"{source} is sorry.") for item, *_ in rows for source in "ab"]
    empty_study.import_responses(
        write_csv(tmp_path / "a.csv", [("item", "source", "text"), *answers])
    )
    dealt = empty_study.assign()
    assert dealt.dialogues == (replies or 20)
    assert (
        ("8 prompts have no human reply" in str(dealt)) == ("human" in dealt.lists) == bool(replies)
    )
    given = [("p", item, s, ("Bad", "Good")[at % 3 > 0]) for at, (item, s, _) in enumerate(answers)]
    header = "rater", "item", "source", "rating"
    empty_study.import_ratings(write_csv(tmp_path / "ratings.csv", [header, *given]))
    found = empty_study.results().details
    assert found.people.contrasts[0].versus == "a"
    assert ("8 of 20 prompts have no human reply" in " ".join(found.notes)) == bool(replies)
