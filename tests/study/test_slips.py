import tomllib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from empathykit import EmpathyKitError
from empathykit.study.settings import Design
from empathykit.study.settings.importing import Import
from empathykit.study.settings.models import Models
from empathykit.study.settings.plan import Plan
from empathykit.study.settings.toml import read_settings

TOP, CROWD, ITEMS = (Design, ""), (Design, "[crowd]\n"), (Design, "[items]\n")
SCALE, EXCLUSIONS = (Design, "[scale]\n"), (Design, "[exclusions]\n")
PLAN, FAMILIES, SOURCES = (Plan, ""), (Plan, "[families]\n"), (Import, "[sources]\n")
MODEL = (Models, '[[models]]\nname = "a"\nprovider = "openai"\n')


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("slips") / "settings.toml"

    def read(where, text):
        model, start = where
        path.write_text(f"{start}{text}\n", encoding="utf-8")
        return read_settings(path, model)

    return read


def refusal(read, where, text):
    with pytest.raises(EmpathyKitError) as error:
        read(where, text)
    return str(error.value)


def offered(message):
    return [line.strip() for line in message.split("\n") if line.startswith("    ")]


@pytest.mark.parametrize(
    ("where", "typed", "advice", "meant"),
    [
        (CROWD, "hourly_pay = 9,00", "decimal point", "hourly_pay = 9.00"),
        (CROWD, 'hourly_pay = £9.50  # "fair"', "stands alone", "hourly_pay = 9.50"),
        (ITEMS, "count = 2,000", "thousands", "count = 2000"),
        (ITEMS, "count = 2.000", "thousands", "count = 2000"),
        (ITEMS, "count = 20.0", "whole number", "count = 20"),
        (ITEMS, 'count = "20"', "without quotation marks", "count = 20"),
        (CROWD, "overlap = 25%", "fraction", "overlap = 0.25"),
        (CROWD, "platform_fee = 33,3 %", "fraction", "platform_fee = 0.333"),
        (EXCLUSIONS, "incomplete = True", "small letters", "incomplete = true"),
        (EXCLUSIONS, "incomplete = no", "true and false", "incomplete = false"),
        (MODEL, r'model = "C:\Users\me"', "backslash", r"model = 'C:\Users\me'"),
        (MODEL, r'model = "C:\temp\new.csv"', "backslash", r"model = 'C:\temp\new.csv'"),
        (MODEL, r'model = "models\tiny"', "backslash", r"model = 'models\tiny'"),
        (MODEL, r'model = "D:\Models\"', "backslash", r"model = 'D:\Models\'"),
        (MODEL, r'''model = "C:\Ann's"''', "backslash", r'''model = "C:\\Ann's"'''),
        (FAMILIES, 'gpt-4.1 = ["a"]', "the dot makes", '"gpt-4.1" = ["a"]'),
        (SOURCES, "gpt-4.1 = otter", "key with a dot", '"gpt-4.1" = "otter"'),
        (FAMILIES, 'llama3:8b = "a"', "a sign", '"llama3:8b" = ["a"]'),
        (PLAN, 'families = { o1.5 = ["a"] }', "dotted keys", 'families = { "o1.5" = ["a"] }'),
        (TOP, "title = “Empathy”", "straight", 'title = "Empathy"'),
        (TOP, "title = What's up, doc", "quotation marks", '''title = "What's up, doc"'''),
        (TOP, 'title = "The "best" one"', "one pair", """title = 'The "best" one'"""),
        (PLAN, "correction = none", "quotation marks", 'correction = "none"'),
        (TOP, "seed: 3", "Put one =", "seed = 3"),
        (TOP, "seed\u00a0= 3", "ordinary spaces", "seed = 3"),
        (TOP, "// a note", "starts with #", "# a note"),
        (MODEL, "seed = None", "unset", "# seed ="),
        (SCALE, "labels = Bad, Good", "brackets", 'labels = ["Bad", "Good"]'),
        (SCALE, 'labels = "Bad, Good"', "brackets", 'labels = ["Bad", "Good"]'),
        (SCALE, 'labels = ["Bad", "Good"', "brackets", 'labels = ["Bad", "Good"]'),
        (SCALE, "labels = [1, 2]", "numbers are text", 'labels = ["1", "2"]'),
        (PLAN, 'contrasts = ["a", "b"]', "list of lists", 'contrasts = [["a", "b"]]'),
        (MODEL, 'extra_body = {"a":True}', "braces", 'extra_body = {"a" = true}'),
        (TOP, "[[items]]", "one pair of brackets", "[items]"),
    ],
)
def test_a_slip_is_answered_with_a_line_that_the_file_accepts(read, where, typed, advice, meant):
    message = refusal(read, where, typed)
    line = where[1].count("\n") + 1
    assert "settings.toml" in message and f"line {line}" in message and advice in message
    assert offered(message) == [meant]
    read(where, meant)


def test_a_number_with_two_readings_gets_both(read):
    message = refusal(read, CROWD, "hourly_pay = 1,250")
    assert offered(message) == ["hourly_pay = 1250", "hourly_pay = 1.250"]


@pytest.mark.parametrize(
    ("where", "typed"),
    [
        (CROWD, "overlap = 25%\nhourly_pay: 9,50\ncurrency = EUR"),
        (FAMILIES, 'gpt-4.1 = ["a"]\ngpt-4.5 = ["b"]'),
        (MODEL, "input_price = 0,15\noutput_price = $0.60"),
    ],
)
def test_every_slip_in_a_file_is_corrected_at_once(read, where, typed):
    lines = offered(refusal(read, where, typed))
    assert len(lines) == len(typed.split("\n"))
    read(where, "\n".join(lines))


@pytest.mark.parametrize(
    ("where", "typed", "said"),
    [
        (TOP, "seed = 1\nseed = 2", "line 2 repeats seed from line 1. Delete one"),
        (CROWD, "overlpa = 25%", "Did you mean 'overlap'"),
        (MODEL, "timeout = 2 minutes", "must be a number"),
        (PLAN, "correction = hlom", "Did you mean 'holm'"),
        (TOP, 'title = """open', "close every bracket and quotation mark"),
        (MODEL, "model = sk-secret", "quotation marks"),
        (MODEL, "api_key_env = sk-secret", "never the key itself"),
    ],
)
def test_no_line_is_offered_that_would_be_wrong_or_show_a_key(read, where, typed, said):
    message = refusal(read, where, typed)
    assert said in message and "secret" not in message and not offered(message)


@pytest.mark.parametrize(
    "value",
    [r'"C:\\temp\\new"', r"'C:\temp'", r'"Q:\n{{ x }}"', r'"one\ntwo"', r'"a" # not "C:\temp"'],
)
def test_an_escape_that_is_meant_stays(read, value):
    line = f"model = {value}"
    assert read(MODEL, line).models[0].model == tomllib.loads(line)["model"]


@settings(max_examples=100, derandomize=True, deadline=None)
@given(
    setting=st.sampled_from(
        [(CROWD, "hourly_pay"), (SCALE, "labels"), (TOP, "title"), (FAMILIES, "a.1")]
    ),
    sign=st.sampled_from([" = ", ": ", " "]),
    value=st.text("ab019,.%\"'“”[]{}\\ #=:e-", max_size=9),
)
def test_whatever_is_offered_is_accepted(read, setting, sign, value):
    where, key = setting
    try:
        read(where, key + sign + value)
    except EmpathyKitError as error:
        for line in offered(str(error)):
            read(where, line)
