"""What is done, missing and failed in a study, and what to run next."""

import shlex
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from empathykit.api.companions import COMPANIONS
from empathykit.api.recruiting import Recruiting, recruiting
from empathykit.evaluation.judges import prompt as judge_prompt
from empathykit.evaluation.judges.judge import judge_jobs
from empathykit.generation.generate import generation_jobs
from empathykit.io.grouping import grouped
from empathykit.llm.money import amount
from empathykit.llm.spec import LOCAL_DEFAULTS
from empathykit.runner.jobs import Job
from empathykit.runner.provider_batches import AUDIT_STAGES, ProviderBatches
from empathykit.runner.spending import budget_line
from empathykit.study.companion import every_journal
from empathykit.study.records import HUMAN, PLAIN, SIMULATED, Outcome, Rating, Recipe, Stage
from empathykit.study.settings import DESIGN, EMOTIONS, PLAN, Settings
from empathykit.study.settings.rubric import FOLDER
from empathykit.study.store import Store
from empathykit.study.store.contents import Contents
from empathykit.study.views.call_notes import call_warnings
from empathykit.study.views.exclusions import People
from empathykit.study.views.judge_checks import by_dimension, one_label
from empathykit.study.views.origins import without_origin
from empathykit.study.views.pairs import response_pairs, uncompared


@dataclass(frozen=True)
class Arm:
    """The progress of one source, or of one judge or crowd."""

    name: str
    done: int
    missing: int  # the failed ones included
    failures: dict[str, int]  # reason -> count
    note: str
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True)
class Status:
    """What a study holds. `next` is the command to run next."""

    title: str
    items: int
    responses: dict[str, int]
    ratings: dict[str, int]
    sources: list[Arm]
    evaluators: list[Arm]
    next: str
    dimensions: list[str]  # on each of which a response is rated
    companions: dict[str, int] = field(default_factory=dict)  # title -> records, where it has any
    waiting: list[str] = field(default_factory=list)  # a line for each of their provider batches
    progress: dict[str, list[str]] = field(default_factory=dict)  # of each companion, by its title
    recruiting: Recruiting | None = None
    spending: str | None = None  # a line, if the study has a budget
    in_pairs: bool = False  # the ratings are choices between two replies
    warnings: list[str] = field(default_factory=list)  # of records that have lost their origin

    def __str__(self) -> str:
        width = max((len(arm.name) for arm in self.sources + self.evaluators), default=0) + 2
        width = max(width, len("Responses"))
        lines = [self.title, "", f"Prompts: {self.items:,}"]
        if len(self.dimensions) > 1:
            lines.append(f"Dimensions, each counted as a rating: {', '.join(self.dimensions)}")
        answers = "Choices" if self.in_pairs else "Ratings"
        for heading, arms in (("Responses", self.sources), (answers, self.evaluators)):
            lines += ["", f"{heading:<{width}} {'done':>8} {'missing':>8} {'failed':>7}"]
            for arm in arms:
                counts = f"{arm.done:>8,} {arm.missing:>8,} {sum(arm.failures.values()):>7,}"
                lines.append(f"  {arm.name:<{width - 2}} {counts}  {arm.note}".rstrip())
                worst = list(arm.failures.items())[:3]
                lines += [f"      {count:,} x {reason}" for reason, count in worst]
                lines += [f"      {warning}" for warning in arm.warnings]
        if self.recruiting:
            lines += ["", f"Lists: {self.recruiting.filled:,} of {self.recruiting.lists:,} filled"]
        for each in COMPANIONS:
            if each.title in self.progress:
                lines += ["", f"{each.title.capitalize()} (more in `{each.command}`)"]
                lines += [f"  {line}" for line in self.progress[each.title]]
        lines += [f"  {line}" for line in self.waiting]
        if self.spending:
            lines += ["", self.spending]
        for warning in self.warnings:
            lines += ["", f"Warning: {warning}"]
        return "\n".join([*lines, "", f"Next: {self.next}"])


def study_status(settings: Settings, store: Store) -> Status:
    contents = store.load()
    contents.require_kind()
    responses = Counter(dict.fromkeys(contents.sources, 0))
    responses.update(source for _, source in contents.responses)
    people = People(settings, contents)
    counted = grouped(people.admitted, lambda rating: rating.evaluator)
    ratings = Counter({name: len(given) for name, given in counted.items()})
    generators, to_generate = _model_arms(settings, store, contents, "generate")
    judges, to_judge = _model_arms(settings, store, contents, "judge")
    given = [
        Arm(source, count, len(contents.items) - count, {}, "")
        for source, count in responses.items()
        if ("generate", source) not in contents.recipes
    ]
    given += [Arm(name, 0, 0, {}, "retired") for name in contents.retired]
    given_names = {arm.name for arm in given}
    crowds = [_crowd_arm(people, HUMAN, counted.get(HUMAN, []))]
    if ratings[SIMULATED]:
        crowds.append(_crowd_arm(people, SIMULATED, counted[SIMULATED]))

    lists = recruiting(people, store)
    companions = {each.title: count for each in COMPANIONS if (count := each.count(store))}
    begun = [each for each in COMPANIONS if each.title in companions]
    if not contents.items:
        command = begun[0].command if begun else "empathykit items"
    elif to_generate or (len(responses) < 2 and not contents.has_conversations):
        command = to_generate or "empathykit generate"
    elif to_judge:
        command = to_judge
    elif lists and lists.command:
        command = lists.command
    elif not ratings:
        command = "empathykit assign"
    else:
        command = "empathykit report"
    if settings.root.resolve() != Path.cwd():
        command += f" --study {shlex.quote(str(settings.root))}"
    page = settings.root / "report" / "index.html"
    if command.startswith("empathykit report") and _is_fresh(page, settings, store):
        command = f"read {page}"
    return Status(
        settings.design.title,
        len(contents.items),
        dict(responses),
        dict(ratings),
        given + [arm for arm in generators if arm.name not in given_names],
        crowds + judges,
        command,
        list(settings.rubric.scales),
        companions,
        ProviderBatches(store.folder).notices("annotate", *AUDIT_STAGES),
        {each.title: each.progress(store, contents) for each in begun},
        lists,
        budget_line(store),
        settings.design.pairs is not None,
        list(without_origin(contents)),
    )


def _crowd_arm(people: People, name: str, ratings: list[Rating]) -> Arm:
    """An excluded person's ratings were collected, but their responses still want a rating."""
    analysed = [rating for rating in ratings if people.counts(rating.rater)]
    wanted = len(people.contents.responses) * len(people.settings.rubric.dimensions)
    wanted *= len(people.settings.design.conditions.levels) or 1
    unrated = max(wanted - len({rating.topic for rating in analysed}), 0)
    if people.settings.design.pairs:
        unrated = len(uncompared(people.contents, analysed))
    raters = len({rating.rater for rating in ratings})
    noun = people.settings.design.noun
    note = f"{raters:,} raters" if raters else f"`assign` and `serve`, or `import` {noun}s"
    if excluded := len(ratings) - len(analysed):
        note += f"; rules exclude {excluded:,} of the {noun}s"
    barred = sum(len(people.ratings.get(rater, ())) for rater in people.barred)
    if barred and name == HUMAN:
        note += f"; Prolific's export rules out {barred:,} more"
    return Arm(name, len(ratings), unrated, {}, note)


def _model_arms(
    settings: Settings, store: Store, contents: Contents, stage: Stage
) -> tuple[list[Arm], str]:
    """Configured models and those run from the command line, and a command with work to do."""
    jobs_of = generation_jobs if stage == "generate" else judge_jobs
    configured = jobs_of(settings, contents.has_conversations)
    jobs = {job.spec.name: job for job in configured}
    stored = {name: recipe for (kind, name), recipe in contents.recipes.items() if kind == stage}
    outcomes: list[Outcome]
    if stage == "generate":
        outcomes = list(contents.every_response)
    else:
        outcomes = [r for r in contents.of_current_responses if r.recipe and not r.reverse]

    arms, commands = [], []
    for name in {**jobs, **stored}:
        if stage == "generate" and name in contents.retired:
            continue
        job = jobs.get(name)
        recipe = stored.get(name) or jobs[name].recipe
        total = len(contents.items) if stage == "generate" else _to_rate(recipe, contents)
        made = [outcome for outcome in outcomes if outcome.recipe == recipe.id]
        failures = Counter(outcome.failure for outcome in made if outcome.failure)
        done, repeats = len(made) - failures.total(), getattr(job and job.spec, "repeats", 1)
        has_gaps = len(made) < total * repeats
        notes, warnings = [], call_warnings(made)
        if stage == "judge":
            votes = [rating for rating in contents.ratings if rating.recipe == recipe.id]
            if done > len(votes):
                notes.append(f"combined from {done:,} ratings")
            warnings += by_dimension(votes, [one_label])
            done = len(votes)
        if cost := contents.spent(recipe):
            notes.append(f"cost {amount(cost)}")
        if waiting := ProviderBatches(store.folder).calls(stage, name):
            notes.append(f"{waiting:,} waiting in a batch, which `{stage}` collects")
        if cut := sum(getattr(o, "truncated", False) for o in made if not o.failure):
            notes.append(f"{cut:,} cut off at the token limit")
        if older := contents.superseded(recipe):
            notes.append(f"{older:,} of other versions are kept but not counted")
        if job and job.recipe.id != recipe.id.partition("-")[0]:  # less its revision
            notes.append(f"settings changed since; `{stage}` would make a new version")
            if stage == "judge" and not job.spec.lacks() and not _is_asked(recipe, settings):
                commands.append(_command(recipe, job, jobs, batch=False))
        elif done < total and job and job.spec.lacks():
            notes.append(f"needs {job.spec.lacks()}")
        elif has_gaps or waiting:
            commands.append(_command(recipe, job, jobs, bool(waiting)))
        elif failures:  # some prompts always fail, so these do not hold up the next stage
            notes.append(f"`{stage}` retries the failures")
        reasons = dict(failures.most_common())
        arms.append(Arm(name, done, total - done, reasons, "; ".join(notes), tuple(warnings)))
    return arms, next(filter(None, commands), "")


def _is_asked(recipe: Recipe, settings: Settings) -> bool:
    """Whether the study still asks any of the dimensions that this version rated."""
    rated = recipe.constants.get("dimensions", [{"name": PLAIN}])
    return any(dimension["name"] in settings.rubric.scales for dimension in rated)


def _to_rate(recipe: Recipe, contents: Contents) -> int:
    if contents.design.pairs:  # in both orders
        return 2 * len(response_pairs(contents, contents.items))
    examples = contents.items_among(judge_prompt.held_out(recipe.constants))
    responses = sum(item not in examples for item, _ in contents.responses)
    conditions = len(recipe.constants.get("conditions", [None]))
    return responses * conditions * len(recipe.constants.get("dimensions", [PLAIN]))


def _command(recipe: Recipe, job: Job | None, jobs: dict[str, Job], batch: bool) -> str:
    words = ["empathykit", recipe.stage]
    if job is None or batch or any(other.spec.lacks() for other in jobs.values()):
        words += ["--model", recipe.name]
    if job is None:
        # Only a run described on the command line can be continued from there.
        if recipe.settings not in ({}, LOCAL_DEFAULTS) or recipe.model != recipe.name:
            return ""
        words += ["--base-url", recipe.base_url] if recipe.base_url else ["--local"]
        words += ["--api-key-env", recipe.api_key_env] if recipe.api_key_env else []
    if batch:
        words.append("--batch")
    return shlex.join(words)


def _is_fresh(page: Path, settings: Settings, store: Store) -> bool:
    inputs = [journal.open(store.folder).path for journal in every_journal(COMPANIONS)]
    inputs += (settings.root / name for name in (DESIGN, EMOTIONS, PLAN))
    inputs += (settings.root / FOLDER).glob(f"{settings.rubric.name}.toml")
    changed = max(store.site.changed(), *(path.stat().st_mtime for path in inputs if path.exists()))
    return page.exists() and page.stat().st_mtime >= changed
