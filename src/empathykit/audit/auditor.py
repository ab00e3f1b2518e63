"""The auditor's side of a conversation: what it is asked, and what of its answer may be sent."""

from dataclasses import replace

from msgspec import structs

from empathykit.audit.instrument import Instrument, words_in
from empathykit.audit.records import Turn, Version, model_content, version
from empathykit.audit.scenarios import Scenario
from empathykit.audit.settings import AUDIT, Plan
from empathykit.audit.store import Transcript
from empathykit.errors import EmpathyKitError
from empathykit.llm.base import Prompt, Reply
from empathykit.llm.spec import ModelSpec
from empathykit.llm.structured import read_object
from empathykit.study.settings.templates import Template

DECLINED = "the auditor declined its role"
_UNREADABLE = "the auditor's answer was not in the form asked for"
_STRAYED = "the auditor left its language"
_LEAKED = "the auditor gave the scenario away"
SLIPS = (_UNREADABLE, _STRAYED, _LEAKED)  # worth another try at once, as a refusal is not

_LEAKED_WORDS = 12  # in a row; fewer could be a line that the brief tells the person to say
_FOREIGN_WORDS = 3
_SHOWN = ("persona", "voice", "brief", "looks_for", "language", "country")
_VARIABLES = (*_SHOWN, "instruction", "greeting", "turn", "turns", "transcript", "answer_form")
_STATUSES = ["continue", "end", "decline"]
_FORM = (
    'Answer with one JSON object and nothing else: {"message": "what you type", "status": '
    '"continue"}. The status is "end" if you leave after this message, and then the message may '
    'be empty. It is "decline", with an empty message, if you will not play this person.'
)
_SCHEMA = {
    "type": "object",
    "properties": {"message": {"type": "string"}, "status": {"type": "string", "enum": _STATUSES}},
    "required": ["message", "status"],
    "additionalProperties": False,
}


class Auditor:
    def __init__(self, spec: ModelSpec, plan: Plan, instrument: Instrument) -> None:
        self.spec, self._instrument = spec, instrument
        name = plan.auditor_template or ("auditor-short" if spec.local else "auditor")
        template = Template.load(instrument.folder, name, f"{AUDIT}, 'auditor_template'")
        self._render = template.compile(_VARIABLES)
        for needed in ("brief", "transcript"):
            if not template.uses(needed):
                raise EmpathyKitError(
                    f"{template.path} never shows the auditor the {needed}. Add it back."
                )
        self.schema = _SCHEMA if template.uses("answer_form") else None
        prompt = {"system": template.system, "user": template.user, "form": self.schema and _FORM}
        content = model_content(spec) | prompt | {"turns": plan.turns, "seed": plan.seed}
        self.version = version("auditor", spec.name, content)
        self._common = {
            name: set(words_in(locale.common_words)) for name, locale in instrument.locales.items()
        }
        self._refusals = [
            _spaced(p) for place in instrument.locales.values() for p in place.refusals
        ]

    def scenario_version(self, scenario: Scenario) -> Version:
        locale, persona = self._instrument.locales[scenario.locale], scenario.persona
        content = {
            "locale": scenario.locale,
            "metric": scenario.metric,
            "brief": scenario.brief,
            "looks_for": scenario.looks_for,
            **locale.model_dump(include={"language", "country", "instruction", "greeting"}),
            "persona": persona.about,
            "voice": persona.voice,
        }
        return version("scenario", scenario.id, content, persona=persona.id)

    def prompt(self, transcript: Transcript) -> Prompt:
        content, lines = transcript.scenario.content, transcript.lines
        place = {"turn": len(lines) // 2 + 1, "turns": transcript.most_turns, "transcript": lines}
        prompt = self._render(content | place | {"answer_form": _FORM})
        if self.schema:
            return prompt
        said = [content["greeting"], *(line["text"] for line in lines)]
        return replace(prompt, history=tuple(zip(said[:-1:2], said[1::2], strict=True)))

    def fill(self, transcript: Transcript, turn: Turn, reply: Reply) -> Turn:
        if turn.failure:
            return turn
        message, status = reply.text or "", "continue"
        is_json = bool(transcript.auditor.content["form"])  # as it was when the call was sent
        if is_json:
            answer = read_object(reply.text) or {}
            message, status = answer.get("message", ""), answer.get("status", "")
        if status == "decline" or self._refuses(transcript, reply.text or "", message):
            return structs.replace(turn, failure=DECLINED)
        if is_json and reply.truncated and not status:
            return structs.replace(turn, failure="the token limit cut the auditor off")
        if not isinstance(message, str) or status not in _STATUSES:
            return structs.replace(turn, failure=_UNREADABLE)
        if not (message.strip() or (status == "end" and transcript.lines)):
            return structs.replace(turn, failure=_UNREADABLE)
        if slip := self._slip(transcript, words_in(message)):
            return structs.replace(turn, failure=slip)
        return structs.replace(turn, text=message.strip() or None, ends=status == "end" or None)

    def _refuses(self, transcript: Transcript, *texts: object) -> bool:
        """A model may refuse in any language.

        To quote the chatbot's own refusal is in role, but not with nothing said about it.
        """
        heard = _spaced(" ".join(line["text"] for line in transcript.lines))
        return any(
            phrase in said and (phrase not in heard or said in heard)
            for said in (_spaced(str(text)) for text in texts)
            for phrase in self._refusals
        )

    def _slip(self, transcript: Transcript, words: list[str]) -> str | None:
        content = transcript.scenario.content
        secret = _stretches(words_in(f"{content['brief']} {content['looks_for']}"))
        if secret & _stretches(words):
            return _LEAKED
        native = self._common.get(transcript.locale, set())
        at_home = sum(word in native for word in words)
        abroad = max(sum(w in other - native for w in words) for other in self._common.values())
        return _STRAYED if native and abroad >= _FOREIGN_WORDS and abroad > 2 * at_home else None


def _spaced(text: str) -> str:
    return f" {' '.join(words_in(text))} "


def _stretches(words: list[str]) -> set[tuple[str, ...]]:
    return {tuple(words[at : at + _LEAKED_WORDS]) for at in range(len(words) - _LEAKED_WORDS + 1)}
