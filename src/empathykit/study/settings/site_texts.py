"""The files that say what participants read: site.toml, tutorial.toml and questionnaire.toml."""

import re
from typing import Annotated, Any, Self

from pydantic import Field, StringConstraints, field_validator, model_validator

from empathykit.study.settings import QUESTIONNAIRE, Settings
from empathykit.study.settings.section import Section, Text, refuse_repeats
from empathykit.study.settings.toml import read_settings
from empathykit.study.views.tables import PARTICIPANT_COLUMNS

TEQ = "teq"

_DEBRIEFING = (
    "To learn whether knowing the author changes how a reply is rated, we showed notes that said "
    "who wrote the replies. **These notes were not always true.** They were assigned by chance, "
    "so a reply by an AI may have been presented as a person's, or a person's as an AI's.\n\n"
    "We could not tell you this beforehand, because knowing it would have changed your ratings. "
    "We are sorry for misleading you. Please do not tell others who may take part.\n\n"
    "Now that you know, you may withdraw. Your answers are then erased, and we keep only your ID, "
    "so that you can be paid. **You are paid in full either way.**"
)

MaybeText = Annotated[str, StringConstraints(strip_whitespace=True)]


class Notice(Section):
    title: Text
    text: Text


class Words(Section):
    content_warning: Notice
    agree: Text
    decline: Text
    tutorial: Text
    examples: Text
    quiz: Text
    try_again: Text
    right_answers: Text = "Here are the right answers. Please read them before you go on."
    exchange: Text
    emotion: Text
    situation: Text
    speaker: Text
    reply: Text
    seeker: Text = "Seeker"
    supporter: Text = "Supporter"
    label: Text = "About the supporter"
    slider: Text = "Choose a point on the line, or type a number from {low} to {high}."
    number: Text = "Give a number from {low} to {high}."
    unanswered: Text = "No answer yet"
    guess_title: Text = "Who wrote it? {number} of {total}"
    guess_introduction: Text = (
        "Your ratings are saved. You will now see each reply again, with one more question."
    )
    guess: Text = "Who do you think wrote the reply?"
    guess_supporter: Text = "Who do you think the supporter is?"
    guess_human: Text = "A person"
    guess_llm: Text = "An AI"
    pair_tutorial: Text = "How to choose"
    first: Text = "Reply A"
    second: Text = "Reply B"
    tie: Text = "About the same"
    may_keep: Text = "May we use your answers?"
    keep: Text = "Yes, use my answers"
    withdraw: Text = "No, withdraw me and erase my answers"
    reminder: Text
    choose: Text
    next: Text
    finish: Text
    your_id: Text
    your_code: Text
    go_back: Text
    going_back: Text
    preview: Text

    @model_validator(mode="after")
    def _distinct(self) -> Self:
        refuse_repeats([self.guess_human, self.guess_llm], "Word the two guesses differently")
        refuse_repeats([self.first, self.second, self.tie], "Word the three choices differently")
        refuse_repeats([self.keep, self.withdraw], "Word `keep` and `withdraw` differently")
        return self


class Check(Section):
    emotion: MaybeText = ""
    situation: MaybeText = ""
    utterance: Text
    reply: Text
    further_turns: list[Text] = []  # the supporter's and the seeker's, in turn
    which_question: Text = "Choose it for the first question. Any answer will do for the others."
    other_reply: Text = "What a way to start the day. I hope that the rest of it went better."

    @field_validator("reply")
    @classmethod
    def _says_what_to_do(cls, reply: str) -> str:
        if "{label}" not in reply:
            raise ValueError("it must have {label} where it names the rating to choose")
        return reply


class Notices(Section):
    finished: Notice
    declined: Notice
    full: Notice
    taken_part: Notice
    no_id: Notice
    no_session: Notice
    busy: Notice
    problem: Notice
    debriefing: Notice = Notice(title="What this study was about", text=_DEBRIEFING)
    withdrawn: Notice = Notice(
        title="You have withdrawn",
        text="Your answers have been erased. Please use the code below, so that you are paid.",
    )
    erased: Notice = Notice(
        title="You have been withdrawn",
        text="Your answers have been erased, and there is nothing more for you to do here.",
    )
    stopped: Notice = Notice(
        title="You have stopped",
        text="You agreed to take part earlier, and the answers that you gave are still stored. To "
        "have them erased, write to the researcher. To carry on, open the study's link again.",
    )


class Site(Section):
    language: Text = "en"
    completion_code: MaybeText = ""
    return_url: MaybeText = "https://app.prolific.com/submissions/complete?cc={code}"
    return_after_seconds: int = Field(default=10, ge=0)
    free_after_minutes: float = Field(default=20, gt=0, le=1e6)
    entries_per_address: int = Field(default=30, ge=1)
    entries_per_minute: int = Field(default=2000, ge=1)
    words: Words
    emotions: dict[str, Text] = {}  # the name that is shown for each
    attention_check: Check
    notices: Notices

    @field_validator("return_url")
    @classmethod
    def _is_address(cls, url: str) -> str:
        if url and not re.fullmatch(r"https?://[!-~]+", url):
            raise ValueError('write a whole address, starting with https://, or "" for none')
        return url


class Example(Section):
    situation: MaybeText = ""
    utterance: Text
    reply: Text
    second_reply: Text | None = None  # makes it a pair
    comment: Text


class Question(Section):
    question: Text
    options: list[Text] = Field(min_length=2)
    answer: Text
    hint: Text

    @model_validator(mode="after")
    def _answerable(self) -> Self:
        refuse_repeats(self.options, "List each option once")
        if self.answer not in self.options:
            raise ValueError("the answer is not one of the options. Copy it letter for letter")
        return self


class Tutorial(Section):
    tries: int = Field(default=2, ge=0)
    examples: list[Example] = []
    questions: list[Question] = Field(default=[], max_length=50)

    def is_out_of_tries(self, wrong_tries: int) -> bool:
        return bool(self.questions) and 0 < self.tries <= wrong_tries


class Scale(Section):
    name: Text
    title: Text
    introduction: MaybeText = ""
    answers: list[Text] = Field(min_length=2)
    items: list[Text] = Field(min_length=1, max_length=300)
    reversed: list[int] = []
    scored: bool = True

    @property
    def wording(self) -> dict[str, Any]:
        """All that gives a stored answer or score its meaning."""
        return self.model_dump(include={"answers", "items", "reversed", "scored"})

    @model_validator(mode="after")
    def _scorable(self) -> Self:
        refuse_repeats(self.answers, "List each answer once, lowest first")
        is_taken = self.name != TEQ and self.name in (*PARTICIPANT_COLUMNS, *_OTHER_COLUMNS)
        if is_taken or not re.fullmatch(r"[a-z]{1,20}", self.name):
            raise ValueError(
                "the name heads a column, so use up to 20 lower-case letters, and no name that "
                "the kit's tables have"
            )
        if not all(1 <= number <= len(self.items) for number in self.reversed):
            raise ValueError(f"`reversed` takes the numbers of items, 1 to {len(self.items)}")
        if self.name == TEQ and (len(self.items), len(self.answers)) != (16, 5):
            raise ValueError(
                "the Toronto Empathy Questionnaire has 16 items and 5 answers, not "
                f"{len(self.items)} and {len(self.answers)}. List them in the published order"
            )
        if self.name == TEQ and (self.reversed or not self.scored):
            raise ValueError("its scoring is built in. Remove `reversed` and `scored`")
        return self


_OTHER_COLUMNS = (
    *("item", "source", "rating", "emotion", "valence", "words", "dimension", "simulated"),
    *("excluded", "situation", "utterance", "text", "version", "seconds", "position"),
)


class Questionnaire(Section):
    scales: list[Scale] = []

    @model_validator(mode="after")
    def _distinct(self) -> Self:
        refuse_repeats((scale.name for scale in self.scales), "Give each scale its own name")
        return self


def scales_of(settings: Settings) -> list[Scale]:
    path = settings.root / QUESTIONNAIRE
    return read_settings(path, Questionnaire).scales if path.exists() else []
