"""From ratings to a report folder: a self-contained page, and everything behind it."""

from dataclasses import replace
from importlib.resources import files as package_files
from pathlib import Path

import pandas as pd

from empathykit.analysis.agreement.brief import in_brief
from empathykit.analysis.findings import analyse, is_long
from empathykit.analysis.flaws import flaws
from empathykit.analysis.plans import resolved
from empathykit.analysis.ratings import Ratings, read_dimensions
from empathykit.applicability.annotations.in_study import study_labels
from empathykit.applicability.report import gap
from empathykit.errors import EmpathyKitError, listing
from empathykit.io.results import plain
from empathykit.io.tables import frame_text
from empathykit.planning.preregistration.versions import adherence
from empathykit.render import folder
from empathykit.render.document import Findings
from empathykit.report import dimensions, overview, provenance, sections
from empathykit.study.records import PLAIN, transcript
from empathykit.study.settings import PLAN, Settings
from empathykit.study.settings.plan import Plan
from empathykit.study.settings.toml import read_settings
from empathykit.study.store import Store
from empathykit.study.store.contents import Contents
from empathykit.study.views.exclusions import People
from empathykit.study.views.flow import participant_flow
from empathykit.study.views.tables import ratings_table


def report_on_study(settings: Settings, store: Store, out: Path) -> Path:
    contents = store.load()
    frame = ratings_table(settings, contents, with_excluded=True)
    if frame["excluded"].all():
        raise EmpathyKitError(
            "The study has no ratings yet that count. Run `empathykit judge` or `empathykit import "
            "FILE` first; `empathykit status` shows what else is missing."
        )
    parts = _of_study(settings, contents, frame)
    judges = [*(j for part in parts for j in part.judges), *(j.name for j in settings.judges)]
    sources = [*contents.sources, *(model.name for model in settings.models)]
    plan = resolved(
        settings.plan,
        list(dict.fromkeys(sources)),
        list(dict.fromkeys(judges)),
        settings.root / PLAN,
        _same_models(contents),
    )
    about = provenance.of_study(contents, any(part.simulated for part in parts))
    about |= {"applicability": labels} if (labels := study_labels(store, contents)) else {}
    about["flow"] = plain(participant_flow(People(settings, contents)))
    about |= {"preregistration": found} if (found := adherence(settings, contents)) else {}
    about |= {"conversations": True} if contents.has_conversations else {}
    about |= {} if settings.rubric.plain else {"rubric": settings.rubric.title}
    if len(settings.rubric.dimensions) == 1:
        return _write(out / "report", settings.design.title, parts[0], plan, about)
    notes = provenance.notes(contents)
    if unrated := [n for n in settings.rubric.scales if n not in {p.dimension for p in parts}]:
        notes.append(
            f"No rating counts yet on {listing(unrated, 30)}, so there is no report on it."
        )
    return _write_several(out / "report", settings.design.title, parts, plan, about, notes)


def report_on_table(path: Path, out: Path, plan_file: Path | None = None) -> Path:
    every = read_dimensions(path)
    parts = [part for part in every if not part.in_order().empty]
    if not parts:
        raise EmpathyKitError(f"{path} marks every rating as excluded. Correct that column.")
    plan = Plan()
    if plan_file is not None:
        if not plan_file.is_file():
            raise EmpathyKitError(f"{plan_file} is not a file. Check the path.")
        plan = read_settings(plan_file, Plan)
    table = pd.concat([part.in_order(with_excluded=True) for part in every])
    sources = list(dict.fromkeys(source for part in parts for source in part.sources))
    if "baseline" not in plan.model_fields_set:
        humans = set(table.loc[table["source_kind"] == "human", "source"])
        plan = plan.model_copy(update={"baseline": min(sources, key=lambda s: s not in humans)})
    plan = resolved(plan, sources, sorted({j for part in parts for j in part.judges}), plan_file)
    title, about = f"Ratings in {path.name}", {"flow": _flow_in(table)}
    if len(every) == 1:
        return _write(out / "report", title, parts[0], plan, about)
    parts = [replace(part, dimension=part.dimension or PLAIN) for part in parts]
    shared = [note for note in parts[0].notes if all(note in part.notes for part in parts)]
    if gone := [part.dimension or PLAIN for part in every if part.in_order().empty]:
        shared.append(f"Every rating of {listing(gone, 30)} is marked as excluded.")
    return _write_several(out / "report", title, parts, plan, about, shared)


def _flow_in(table: pd.DataFrame) -> list[Findings]:
    """What a bare table shows of participant flow, which is nothing unless it marks exclusions."""
    people = table[table["rater_kind"] == "human"]
    kept = people[~people["excluded"]]
    if len(kept) == len(people):
        return []
    before, after = people["rater"].nunique(), kept["rater"].nunique()
    steps = [
        ("In the table", before, len(people)),
        ("Marked as excluded", before - after, len(people) - len(kept)),
        ("Analysed", after, len(kept)),
    ]
    return [dict(zip(("step", "participants", "ratings"), step, strict=True)) for step in steps]


def _of_study(settings: Settings, contents: Contents, frame: pd.DataFrame) -> list[Ratings]:
    """Those of each dimension on which some rating counts."""
    texts = {
        key: transcript(response.turns) if response.turns else response.text or ""
        for key, response in contents.responses.items()
    }
    prompts = {name: item.utterance for name, item in contents.items.items()}
    frame = frame.merge(flaws(contents.responses.values()))
    return [
        Ratings(
            own,
            dict(zip(dimension.points, dimension.labels, strict=True)),
            contents.sources,
            bool(own["simulated"].any()),
            provenance.notes(contents, dimension.name),
            texts,
            prompts,
            None if settings.rubric.plain else dimension.name,
            dimension.question,
            dimension.higher_is_better,
            frozenset(contents.example_items),
        )
        for dimension in settings.rubric.dimensions
        if not (own := frame[frame["dimension"] == dimension.name])["excluded"].all()
    ]


def _same_models(contents: Contents) -> dict[str, list[str]]:
    """For each judge, the sources that ask for the same model, whatever they are called."""
    recipes = contents.recipes.values()
    return {
        judge.name: [r.name for r in recipes if r.stage == "generate" and r.model == judge.model]
        for judge in recipes
        if judge.stage == "judge"
    }


def _write(place: Path, title: str, ratings: Ratings, plan: Plan, about: Findings) -> Path:
    results = _results(title, ratings, plan, about)
    dimensions.clear_earlier(place, kept=())
    return _write_results(place, ratings, results)


def _write_several(
    place: Path, title: str, parts: list[Ratings], plan: Plan, about: Findings, notes: list[str]
) -> Path:
    """A report on each dimension, and an overview. Every model is fitted before any is written."""
    names = [str(part.dimension) for part in parts]
    about = about | {"one_of_several": True}  # so its participant flow counts others' ratings too
    found = {
        name: _results(f"{title}: {str(part.dimension).replace('_', ' ')}", part, plan, about)
        for name, part in zip(dimensions.folders_for(names), parts, strict=True)
    }
    results = overview.gather(title, found, notes)
    blocks = list(overview.blocks(results))
    dimensions.clear_earlier(place, kept=found)
    for part, (name, own) in zip(parts, found.items(), strict=True):
        _write_results(place / name, part, own)
    return folder.write(place, results, blocks, {})


def _results(title: str, ratings: Ratings, plan: Plan, about: Findings) -> Findings:
    table = ratings.in_order()
    results = {
        "title": title,
        **analyse(ratings, plan),
        "agreement": in_brief(table[~table["item"].isin(ratings.example_items)], ratings.labels),
        "notes": ratings.notes,
        **about,
        **gap.findings(about.get("applicability"), ratings, plan),  # in place of the labels
        "provenance": provenance.of_ratings(table),
    }
    if ratings.dimension:
        asked = {"name": ratings.dimension, "question": ratings.question}
        results["dimension"] = asked | {"higher_is_better": ratings.higher_is_better}
    return results | sections.prose(results)


def _write_results(place: Path, ratings: Ratings, results: Findings) -> Path:
    table = ratings.in_order(with_excluded=True)
    if not ratings.knows_refusals:
        table = table.drop(columns=["refusal", "truncated"])
    blocks = list(sections.all_blocks(results))
    attachments: dict[str, str | bytes] = {
        "ratings.csv": frame_text(table.dropna(axis=1, how="all")),
        "refit.R": package_files(__package__).joinpath("refit.R").read_bytes(),
    }
    return folder.write(place, results, blocks, attachments, is_long(ratings))
