"""The command that `status` proposes while people are being recruited."""

from evaluation.visitors import Visitor, add_source, running
from fakes import completion, write_csv


def step(study):
    return study.status().next.split()[1]


def test_it_follows_the_lists_until_each_is_filled_by_someone_who_counts(assigned, server):
    server.answer = lambda _: completion("Good")
    assigned.judge("a-judge", base_url=server.url)
    assert step(assigned) == "serve"
    with running(assigned) as site:
        Visitor(site, 0).start().rate(attentive=False)
        for number in range(1, 5):
            Visitor(site, number).start().rate()
        assert step(assigned) == "serve"
        Visitor(site, 5).start().rate()
    assert "Lists: 5 of 6 filled" in str(assigned.status())
    assert step(assigned) == "assign"
    assigned.assign()
    assert step(assigned) == "serve"
    with running(assigned) as site:
        Visitor(site, 6).start().rate()
    assert "Lists: 6 of 6 filled" in str(assigned.status())
    assert step(assigned) == "report"
    add_source(assigned, "later")
    assigned.judge("a-judge", base_url=server.url)
    assert step(assigned) == "assign"


def test_a_pack_waits_for_its_export_and_a_survey_of_ones_own_needs_no_lists(assigned, tmp_path):
    assigned.pack("qualtrics")
    assert step(assigned) == "import"
    responses = assigned.table("responses")
    rows = [(f"r{at % 7}", row["item"], row.source, "Good") for at, row in responses.iterrows()]
    header = ("rater", "item", "source", "rating")
    assigned.import_ratings(write_csv(tmp_path / "own.csv", [header, *rows]))
    assert step(assigned) == "report"
