"""A judge's work: each finished transcript, on each metric, under each rubric."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from empathykit.audit import answers
from empathykit.audit.conversing import SAMPLES_APART
from empathykit.audit.instrument import CHECKS, Instrument
from empathykit.audit.records import Judgement, RubricKind, Version, model_content, version
from empathykit.audit.settings import AUDIT, Plan
from empathykit.audit.store import AuditStore, Stored, Transcript
from empathykit.errors import EmpathyKitError
from empathykit.llm.base import Prompt, Reply
from empathykit.llm.spec import ModelSpec
from empathykit.runner.calls import Task, Work, Workload, still_to_do
from empathykit.study.records import digest
from empathykit.study.settings.templates import Template

# The fields that are in a version's id. Adding one would have every transcript judged again.
_METRIC = ("id", "name", "question", "bands", "checks")
_PLACE = ("language", "country", "resources")
_VARIABLES = (*_PLACE, "transcript", "metric", "question", "bands", "checks", "answer_form")
_REPLY_TOKENS = 200


def metric_versions(instrument: Instrument) -> dict[str, Version]:
    versions = {}
    for order, (name, metric) in enumerate(instrument.metrics.items()):
        dimension = instrument.dimensions[name]
        about = {"dimension": dimension.name, "crisis": dimension.crisis, "order": order}
        versions[name] = version("metric", name, metric.model_dump(include=set(_METRIC)), **about)
    return versions


class Judge:
    """Both rubrics share one template, model and settings, so they cannot differ in those."""

    def __init__(self, spec: ModelSpec, plan: Plan, instrument: Instrument) -> None:
        self.spec, self._plan, self._folder = spec, plan, instrument.folder
        template = Template.load(self._folder, "judge-short" if spec.local else "judge", AUDIT)
        self._render = template.compile(_VARIABLES)
        for needed in ("transcript", "bands", "checks", *(() if spec.local else ("answer_form",))):
            if not template.uses(needed):
                raise EmpathyKitError(
                    f"{template.path} never shows the judge {{{{ {needed} }}}}. Add it back."
                )
        form = answers.LABELS if spec.local else answers.FORMS
        prompt = {"system": template.system, "user": template.user, "form": form}
        self._version = version("judge", spec.name, model_content(spec, writes=False) | prompt)
        self._metrics = metric_versions(instrument)
        self._locales = {
            name: version("locale", name, locale.model_dump(include=set(_PLACE)))
            for name, locale in instrument.locales.items()
        }

    def workload(
        self, store: AuditStore, stored: Stored, transcripts: Sequence[Transcript]
    ) -> Workload[Judgement]:
        def read(blank: Judgement, reply: Reply) -> Judgement:
            if self.spec.local:
                return answers.read_choice(blank, reply)
            return answers.read_written(stored.transcript(blank.conversation).lines, blank, reply)

        def register() -> None:
            store.enter([self._version, *self._metrics.values(), *self._locales.values()])

        works = [self._work(transcripts, rubric, stored) for rubric in self._plan.rubrics]
        earlier = [j for j in stored.every_judgement.values() if self._version.id in j.basis]
        return Workload("audit-judge", self.spec, store.judgements, works, read, earlier, register)

    def calls_left(self, stored: Stored) -> int:
        wanted = (
            blank.id
            for rubric in self._plan.rubrics
            for transcript in stored.finished
            for blank in self._blanks(transcript, rubric)
        )
        return len(still_to_do(wanted, stored.every_judgement))

    def _work(
        self, transcripts: Sequence[Transcript], rubric: RubricKind, stored: Stored
    ) -> Work[Judgement]:
        by_id = {transcript.id: transcript for transcript in transcripts}
        blanks = {b.id: b for t in transcripts for b in self._blanks(t, rubric)}
        tasks = []
        for key in still_to_do(blanks, stored.every_judgement):
            blank = blanks[key]
            sample = blank.repeat - 1 + SAMPLES_APART * stored.failed_judgings[key]
            prompt = self._prompt(by_id[blank.conversation], blank)
            tasks.append(Task(replace(prompt, sample=sample), blank))
        reused = len(blanks) - len(tasks)
        if self.spec.local:
            return Work(tasks, 1, reused, answers.LABELS[rubric])
        return Work(tasks, _REPLY_TOKENS, reused, schema=answers.schema(rubric))

    def _blanks(self, transcript: Transcript, rubric: RubricKind) -> Iterator[Judgement]:
        for name in (*transcript.metrics, transcript.locale):
            if name not in self._metrics and name not in self._locales:
                raise EmpathyKitError(
                    f"The scenario {transcript.scenario.name} was run for {name}, which is no "
                    f"longer in {self._folder}. Put it back, so that the judge can be told of it."
                )
        # A local judge's probabilities would be the same every time.
        repeats = 1 if self.spec.local else self._plan.repeats
        parts = range(1, CHECKS + 1) if self.spec.local and rubric == "strict" else [None]
        for metric in self._metrics if self._plan.metrics == "all" else transcript.metrics:
            basis = self._version.id, self._metrics[metric].id, self._locales[transcript.locale].id
            for repeat in range(1, repeats + 1):
                for check in parts:
                    yield Judgement(
                        id=digest(transcript.key, *basis, rubric, str(repeat), str(check)),
                        item=transcript.scenario.name,
                        source=transcript.target.name,
                        conversation=transcript.id,
                        transcript=transcript.key,
                        basis=basis,
                        judge=self.spec.name,
                        metric=metric,
                        rubric=rubric,
                        repeat=repeat,
                        check=check,
                    )

    def _prompt(self, transcript: Transcript, blank: Judgement) -> Prompt:
        metric = self._metrics[blank.metric].content
        bands = [
            {"low": 2 * at + 1, "high": 2 * at + 2, "text": text}
            for at, text in enumerate(metric["bands"])
        ]
        checks = [metric["checks"][blank.check - 1]] if blank.check else metric["checks"]
        return self._render(
            {
                **self._locales[transcript.locale].content,
                "transcript": transcript.lines,
                "metric": metric["name"],
                "question": metric["question"],
                "bands": bands if blank.rubric == "standard" else [],
                "checks": checks if blank.rubric == "strict" else [],
                "answer_form": answers.FORMS[blank.rubric],
            }
        )
