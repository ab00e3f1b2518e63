"""Small studies to plan, and a way into their simulations."""

import tomlkit

from empathykit import Study
from empathykit.parallel.workers import Workers
from empathykit.planning.power.assumptions import Assumptions
from empathykit.planning.power.measure import Measure
from empathykit.planning.power.question import Question
from empathykit.planning.power.simulation import Simulation
from empathykit.study.settings import Settings
from empathykit.study.store import Store


def laid_out(path, models="a"):
    """A new study with no prompts or judges yet, and a model for each letter."""
    study = Study.init(path)
    blocks = (f'[[models]]\nname = "{name}"\nlocal = true\n' for name in models)
    (study.path / "generation/models.toml").write_text("".join(blocks))
    (study.path / "evaluation/judges.toml").write_text("")
    return study


def change(study, file, section, **values):
    path = study.path / file
    document = tomlkit.parse(path.read_text())
    (document[section] if section else document).update(values)
    path.write_text(tomlkit.dumps(document))


def simulation(study, **options):
    settings, question = Settings.load(study.path), Question(**options)
    measure = Measure.of(settings, None)
    usual = Assumptions.of(settings.design, len(measure.labels), measure.span)
    assumed = usual.overridden(question.assume, 10)
    return Simulation(settings, Store(study.path), question, assumed, Workers(1))


def rate(study, folder, sources, raters, per_rater=8):
    """Imports ratings by so many people for each source, who take the prompts in turn."""
    items = sorted(set(study.table("responses")["item"]))
    rows = ["participant_id,dialog_id,source,rating"]
    for source in sources:
        for at in range(raters * per_rater):
            label = ("Bad", "Okay", "Good")[(at * at // 5 + len(source) * at // 3) % 3]
            rows.append(
                f"person-{source}-{at // per_rater},{items[at % len(items)]},{source},{label}"
            )
    (folder / "ratings.csv").write_text("\n".join(rows))
    study.import_ratings(folder / "ratings.csv")
