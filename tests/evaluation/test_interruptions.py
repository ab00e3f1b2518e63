"""Every command that rewrites files, stopped at each of its writes."""

import json
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest
from evaluation.visitors import SOURCES, Visitor, change, prolific_id, running
from interruptions import failed, interrupted, killed

from empathykit import EmpathyKitError, Study
from empathykit.report import provenance
from empathykit.report.findings import Findings
from empathykit.study.store import Store
from empathykit.study.store.pseudonyms import Pseudonyms

CODES = {"1": "Bad", "2": "Okay", "3": "Good"}
PEOPLE = [prolific_id(number) for number in range(1, 7)]


def ratings_file(study, people, name="ratings.csv"):
    items = list(Store(study.path).load().items)[:10]
    rows = [
        f"{person},{item},{SOURCES[ord(person[-1]) % 3]},{(at * at + ord(person[-1]) // 2) % 3 + 1}"
        for person in people
        for at, item in enumerate(items)
    ]
    path = study.path.with_name(name)
    path.write_text("\n".join(["rater,item,source,rating", *rows]))
    return path


def shown(folder):
    paths = [path for path in folder.rglob("*") if path.is_file() and ".part" not in str(path)]
    return {str(path.relative_to(folder)): path.read_bytes() for path in paths}


def everything(study):
    return b"".join(path.read_bytes() for path in study.path.rglob("*") if path.is_file())


@pytest.fixture(scope="module")
def collected(unassigned, tmp_path_factory):
    study = Study(shutil.copytree(unassigned.path, tmp_path_factory.mktemp("stop") / "study"))
    study.import_ratings(ratings_file(study, PEOPLE), codes=CODES)
    return study


@pytest.fixture
def rated(collected, tmp_path):
    return Study(shutil.copytree(collected.path, tmp_path / "rated"))


def add(study, number=7):
    return study.import_ratings(ratings_file(study, [prolific_id(number)], "more.csv"), codes=CODES)


@pytest.fixture
def brief_report(monkeypatch):
    """A report of a few files and no model, since it is written at every interruption."""

    def results(study):
        table = study.table("ratings").to_csv()
        listing = {"files": ["tables/a.csv"], "attachments": ["ratings.csv"], "rows": len(table)}
        made = dict.fromkeys(["tables/a.csv", "ratings.csv", "report.md"], table)
        made |= {"results.json": json.dumps(listing), "index.html": str(len(table))}
        return Findings(SimpleNamespace(files=lambda: made))

    monkeypatch.setattr(Study, "results", results)


def test_a_withdrawal_holds_once_recorded_and_the_next_command_finishes_it(rated, brief_report):
    rated.report(), rated.release(), rated.payments(bonus=1)
    store = Store(rated.path)
    pseudonym = Pseudonyms(store, store.load()).of(PEOPLE[0])
    recorded = 0
    for study in interrupted(rated, lambda study: study.withdraw(PEOPLE[0])):
        contents = Store(study.path).load()
        if not (study.path / "data/private/withdrawn.json").exists():
            assert len(contents.ratings) == 60
            continue
        recorded += 1
        assert len(contents.ratings) == 50
        assert study.status().ratings["human"] == 50
        assert not any(name.encode() in everything(study) for name in (PEOPLE[0], pseudonym))
        assert shown(study.path / "release") == shown(study.path / "report") == {}
        batches = Store(study.path).batches.read()
        assert [b.details["ratings"] for b in batches if b.kind == "withdrawal"] == [10]
    assert recorded > 30


def test_a_withdrawal_removes_no_file_of_yours(rated, brief_report):
    rated.report(), rated.payments()
    names = "report/notes.md", "data/private/export.csv", "data/private/payments/paid.csv"
    yours = sorted(rated.path / name for name in (*names, "download.csv.part"))
    for path in yours:
        path.write_text(f"id\n{PEOPLE[0]}\n{PEOPLE[1]}\n")
    assert rated.withdraw(PEOPLE[0]).yours == yours
    assert all(PEOPLE[1] in path.read_text() for path in yours)
    assert list(shown(rated.path / "report")) == ["notes.md"]


def test_a_withdrawal_reaches_folders_that_are_links(rated, brief_report, tmp_path):
    rated.report(), rated.payments()
    (disk := tmp_path / "disk").mkdir()
    for name in ("report", "data/private"):
        (rated.path / name).symlink_to((rated.path / name).rename(disk / Path(name).name))
    rated.withdraw(PEOPLE[0])
    assert shown(disk / "report") == shown(disk / "private/payments") == {}


def test_a_backup_does_not_bring_back_someone_who_withdrew(rated, capsys):
    path = rated.path / "data/ratings.jsonl"
    backup = path.read_bytes()
    rated.withdraw(PEOPLE[0])
    path.write_bytes(backup)
    assert rated.release().rows["ratings.csv"] == 50
    advised = capsys.readouterr().err.split("`empathykit withdraw ")[1].split("`")[0]
    assert rated.withdraw(advised).ratings == 10


def test_a_withdrawal_at_the_debriefing_holds_if_the_site_stopped_before_erasing(assigned):
    with running(assigned) as site:
        Visitor(site, 1).start().rate()
    store = Store(assigned.path)
    rater = store.load().ratings[0].rater
    with store.site.connect() as db:
        db.execute("INSERT INTO debriefings VALUES (?, 1, '')", (rater,))
    db.close()
    assert store.load().ratings == []
    assigned.status()
    assert store.site.read().ratings == []
    assert list(Pseudonyms(store, store.load()).owed()) == [rater]


def test_a_report_is_made_again_if_someone_withdraws_meanwhile(rated, brief_report, monkeypatch):
    results, leaving = Study.results, [PEOPLE[0]]

    def results_then_a_withdrawal(study):
        found = results(study)
        if leaving:
            study.withdraw(leaving.pop())
        return found

    monkeypatch.setattr(Study, "results", results_then_a_withdrawal)
    assert rated.report().with_name("ratings.csv").read_text().count("\n") == 51


@pytest.mark.parametrize(
    ("what", "has_others"),
    [("release", False), ("report", False), ("report", True), ("pack", False), ("payments", False)],
)
def test_a_folder_is_published_whole_or_not_at_all(rated, brief_report, what, has_others):
    place, command = {
        "release": ("release", Study.release),
        "report": ("report", Study.report),
        "pack": ("data/packs/qualtrics", lambda study: study.pack("qualtrics")),
        "payments": ("data/private/payments", lambda study: study.payments(bonus=1)),
    }[what]
    rated.assign()
    command(rated)
    old = shown(rated.path / place)
    others = {".yours": b"a file of yours"} if has_others else {}
    for name, content in others.items():
        (rated.path / place / name).write_bytes(content)
    add(rated)
    change(rated, "design", crowd__overlap=1)
    rated.assign()

    failures, kills = failed(rated, command), killed(rated, command)
    new = {name: data for name, data in shown(rated.path / place).items() if name not in others}
    assert new != old
    for study in failures:
        assert shown(study.path / place) in (old | others, new | others)
    for study in kills:
        left = shown(study.path / place)
        if has_others:
            assert left.pop(".yours")
            assert left.items() <= old.items() or left.items() <= new.items()
            assert left in (old, new) or not left.keys() & {"index.html", "README.md"}
        else:
            assert left in (old, new, {})
        command(study)
        assert shown(study.path / place) == new | others
        assert not list((study.path / place).parent.rglob(f".{Path(place).name}.????????.part"))


def test_what_a_killed_release_left_goes_with_a_withdrawal_wherever_it_is(rated, tmp_path):
    rated.release(), rated.release(tmp_path / "osf")
    for folder in (rated.path / "release", tmp_path / "osf"):
        shutil.copy(folder / "ratings.csv", folder / ".ratings.csv.0123abcd.part")
        shutil.copytree(folder, folder.with_name(f".{folder.name}.0123abcd.part") / "new")
    rated.withdraw(PEOPLE[0])
    assert not list(tmp_path.rglob("*.part"))


@pytest.mark.parametrize("what", ["import", "undo", "assign", "items"])
def test_records_are_added_whole_or_not_at_all_and_a_rerun_ends_the_same(rated, what):
    sample = rated.path / "data/sample.csv"
    command = {
        "import": add,
        "undo": lambda study: study.table("ratings").empty or study.undo_import("ratings.csv"),
        "assign": Study.assign,
        "items": lambda study: study.items(sample, count=20),
    }[what]

    def state(study):
        store = Store(study.path)
        contents = store.load()
        lists = [each.responses for each in store.lists.read()]
        return sorted(contents.responses), sorted(r.id for r in contents.ratings), lists

    before = state(rated)
    copies = [*failed(rated, command), *killed(rated, command)]
    assert copies
    assert (after := state(rated)) != before
    for study in copies:
        assert state(study) in (before, after)
        command(study)
        assert state(study) == after
        assert not study.status().warnings


def test_an_import_that_lost_its_line_is_named_with_how_to_restore_it(rated):
    path = rated.path / "data/batches.jsonl"
    *others, started, closed = path.read_text().splitlines(keepends=True)
    path.write_text("".join([*others, started, closed[:40] + "\n", others[0]]))
    with pytest.raises(EmpathyKitError, match="can decide whether a whole import counts"):
        rated.status()

    path.write_text("".join(others))
    assert "The origin of 60 ratings is unknown" in str(rated.status())
    path.write_text("".join([*others, started]))
    add(rated), add(rated, 8)
    for said in (
        str(rated.status()),
        str(rated.release()),
        provenance.notes(Store(rated.path).load())[0],
    ):
        assert "ratings.csv on" in said
        assert "does not count, with its 60 ratings" in said
        assert "Import the file again" in said
    rated.undo_import(json.loads(started)["id"])
    assert not rated.status().warnings


def test_prompts_and_lists_that_lost_their_lines_are_named(assigned):
    (assigned.path / "data/batches.jsonl").write_text("")
    prompts, lists = assigned.status().warnings
    assert "The origin of 16 prompts is unknown" in prompts
    assert "The origin of 6 lists is unknown" in lists


def test_a_releases_readme_keeps_the_title_and_labels_as_text(fresh):
    labels = ["<b>Bad</b>", "[Okay](x)", "Good|`"]
    change(fresh, "design", title="<script>x</script>\n# *Title*", scale__labels=labels)
    fresh.import_ratings(ratings_file(fresh, PEOPLE), codes=dict(zip("123", labels, strict=True)))
    readme = (fresh.release().folder / "README.md").read_text()
    assert readme.startswith("# &lt;script&gt;x&lt;/script&gt; \\# \\*Title\\*\n")
    assert "1 = &lt;b&gt;Bad&lt;/b&gt;, 2 = \\[Okay\\](x), 3 = Good\\|\\`" in readme
