import re

import pytest
from fakes import write_csv


def with_replies(study, tmp_path, *lengths):
    rows = [(f"Prompt {at}", " ".join(["word"] * words)) for at, words in enumerate(lengths)]
    study.items(write_csv(tmp_path / "items.csv", [("utterance", "reply"), *rows]))
    return study


def configure(study, server, *templates):
    blocks = (
        f'[[models]]\nname = "m{at}"\nbase_url = "{server.url}"\ntemplate = "{template}"\n'
        for at, template in enumerate(templates)
    )
    (study.path / "generation/models.toml").write_text("".join(blocks))


def warnings(study):
    runs = study.generate(dry_run=True)
    return [note for run in runs for note in run.notes if "human replies average" in note]


@pytest.mark.parametrize(("lengths", "count"), [((10, 11), 1), ((25, 30), 0), ((60, 70), 1)])
def test_a_dry_run_warns_once_of_a_length_unlike_peoples(
    empty_study, server, tmp_path, lengths, count
):
    study = with_replies(empty_study, tmp_path, *lengths)
    configure(study, server, "empathy", "empathy", "same-length")
    found = warnings(study)
    assert len(found) == count
    for warning in found:
        assert f"average {sum(lengths) / 2:.1f} words" in warning
        assert "'empathy' asks for 28" in warning


def test_a_dry_run_warns_of_a_template_with_no_length(empty_study, server, tmp_path):
    study = with_replies(empty_study, tmp_path, 28, 28)
    (study.path / "prompts/generation/bare.toml").write_text('user = "{{ utterance }}"')
    configure(study, server, "bare")
    assert "'bare' gives no number of words" in warnings(study)[0]


def test_a_template_can_ask_for_each_human_replys_own_length(empty_study, server, tmp_path):
    study = with_replies(empty_study, tmp_path, 4, 17)
    configure(study, server, "same-length")
    study.generate()
    asked = {
        request["messages"][1]["content"]: re.findall(r"\d+", request["messages"][0]["content"])
        for request in server.requests
    }
    assert asked == {"Prompt 0": ["4"], "Prompt 1": ["17"]}
    assert study.generate()[0].reused == 2
