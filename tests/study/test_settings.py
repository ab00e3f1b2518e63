import pytest

from empathykit import EmpathyKitError, Study
from empathykit.study.settings import Settings


def edit(study, name, old, new):
    path = study.path / name
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, 1))


@pytest.fixture
def fresh(tmp_path):
    return Study.init(tmp_path / "fresh")


def test_the_repository_is_the_reference_study(repository):
    settings = Settings.load(repository)
    valence = list(settings.emotions.valence.values())
    assert (valence.count("positive"), valence.count("negative")) == (14, 18)
    assert settings.design.items.count == 2000
    assert settings.design.scale.labels == ["Bad", "Okay", "Good"]
    assert settings.design.crowd.responses_per_rater == 10
    assert len(settings.models) == 4


def test_init_overwrites_nothing_and_restores_what_is_missing(fresh):
    edit(fresh, "study/design.toml", "seed = 1", "seed = 7")
    (fresh.path / "analysis/plan.toml").unlink()
    with pytest.raises(EmpathyKitError, match=r"plan\.toml is missing.*empathykit init"):
        fresh.status()
    assert Settings.load(Study.init(fresh.path).path).design.seed == 7


def test_a_folder_that_is_no_study_says_how_to_get_one(tmp_path):
    with pytest.raises(EmpathyKitError, match=r"not a study.*--study DIR.*empathykit init"):
        Study(tmp_path)


DESIGN, MODELS = "study/design.toml", "generation/models.toml"


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        (DESIGN, "count =", "cuont =", r"line 10: unknown key 'items.cuont'. Did you mean 'count'"),
        (DESIGN, "[scale]", "[scael]", r"unknown key 'scael'. Did you mean 'scale'"),
        (DESIGN, "seed = 1", "colour = 1", r"unknown key 'colour'. Valid here: title, seed"),
        (DESIGN, "count = 2000", 'count = "2000"', r"'items.count' must be a whole number"),
        (DESIGN, "count = 2000", "count = 0", r"'items.count': .*greater than or equal to 1"),
        (DESIGN, '"Okay"', '"bad"', r"'bad' appears 2 times"),
        (DESIGN, "seed = 1", "seed = “1”", r"not valid TOML.*line 6.*straight quotation"),
        (MODELS, '\nname = "mistral', '\nnmae = "mistral', r"line 35: .*entry 3.*mean 'name'"),
        (MODELS, 'name = "gemini-3.8-flash"', 'name = "GPT-6-luna"', r"appears 2 times"),
        (MODELS, 'name = "gpt-6-luna"', 'name = "human"', r"kept for people"),
        (MODELS, 'provider = "openai"', "", r"either a base_url or local"),
        (MODELS, 'provider = "openai"', 'base_url = "localhost:80"', r"write a whole address"),
        (MODELS, '\nreasoning_effort = "none"', '\ntemplate = "plian"', r"Did you mean 'plain'"),
        ("analysis/plan.toml", '= "holm"', '= "hlom"', r"'correction'.*Did you mean 'holm'"),
        ("study/emotions.toml", '"afraid"', '"proud"', r"'proud' appears 2 times"),
    ],
)
def test_a_mistake_names_the_file_the_key_and_the_fix(fresh, name, old, new, message):
    edit(fresh, name, old, new)
    with pytest.raises(EmpathyKitError, match=message) as error:
        fresh.status()
    assert name in str(error.value).replace("\\", "/")


@pytest.mark.parametrize(
    "line", ['api_key_env = "sk-secret"', 'api_key = "sk-secret"', 'seed = "sk-secret"']
)
def test_a_pasted_key_is_refused_and_not_repeated(fresh, line):
    edit(fresh, MODELS, 'reasoning_effort = "none"', line)
    with pytest.raises(EmpathyKitError) as error:
        fresh.status()
    assert "sk-secret" not in str(error.value)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_settings_saved_by_notepad_read_the_same(fresh, encoding):
    text = 'title = "Empathie à deux"\r\n[items]\r\ncount = 64\r\n'
    (fresh.path / DESIGN).write_bytes(text.encode(encoding))
    design = Settings.load(fresh.path).design
    assert (design.title, design.items.count) == ("Empathie à deux", 64)
