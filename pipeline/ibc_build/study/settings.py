"""study.toml. templates/study.toml explains each setting."""

import json
import tomllib
from collections.abc import Sequence
from contextlib import suppress
from functools import reduce
from operator import getitem
from pathlib import Path
from typing import Annotated, Self

from pydantic import (
    AfterValidator,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    StringConstraints,
    ValidationError,
    model_validator,
)

from ibc_build.io.files import read_text
from ibc_build.study.catalogue import LANGUAGES, Catalogue, catalogue, check_own_text, shipped
from ibc_build.study.choices import LabelsFrom, ParserName, PathRule, Screening, VotingMethod
from ibc_build.study.languages import language_code
from ibc_build.study.migrations import upgrade_settings
from ibc_build.study.provenance import FORMAT, check_format
from ibc_build.study.scheme import Scheme, Section, check_askable
from ibc_build.util.errors import InputError

Word = Annotated[str, StringConstraints(strip_whitespace=True, to_lower=True, min_length=1)]
Prose = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Country = Annotated[str, StringConstraints(to_upper=True, strip_whitespace=True)]
Code = Annotated[str, StringConstraints(strip_whitespace=True, pattern=r"^[\w-]*$")]


def _check_fee(fee: float) -> float:
    if fee >= 1:
        raise ValueError(f"a fee is a share of the pay. For {fee:g}%, write {fee / 100:g}")
    return fee


Fee = Annotated[NonNegativeFloat, AfterValidator(_check_fee)]


class SelectSettings(Section):
    language: Annotated[str, AfterValidator(language_code)] = "en"
    min_words: PositiveInt = 4
    max_words: int = Field(default=100, gt=0, le=200)
    categories: tuple[Word, ...] = ("negemo", "posemo", "cause", "anger", "kill")
    bigrams: NonNegativeInt = 100
    bigram_pool: PositiveInt = 1000
    stop_words: tuple[Word, ...] = ()


class ParserSettings(Section):
    name: ParserName = ParserName.BUNDLED
    language: str = ""
    package: str = "default"
    folder: str = ""
    categories: dict[str, Annotated[str, StringConstraints(pattern=r"^[^\s()]+$")]] = Field(
        default_factory=dict
    )


class TaskSettings(Section):
    path: PathRule = PathRule.LEAN
    context: bool = False
    pool: PositiveInt = 5
    partisan_words: tuple[Word, ...] = ()
    max_phrases: NonNegativeInt = 0

    @model_validator(mode="after")
    def _check_context(self) -> Self:
        if self.context and self.path != PathRule.SENTENCE:
            raise ValueError('context needs path = "sentence", for a phrase is judged by itself')
        return self


QUIZ_ATTEMPTS = 2
"""How many times `serve` lets a worker take the quiz."""


class WorkerSettings(Section):
    countries: tuple[Country, ...] = ("USA",)
    quiz_size: NonNegativeInt = 8
    quiz_pass: NonNegativeInt = 6
    gold_accuracy: float = Field(default=0.75, ge=0, le=1)
    keep_flagged: bool = False
    screening: Screening = Screening.AGREEMENT

    @property
    def fewest_gold_paths(self) -> int:
        """How many gold paths `serve` needs: each attempt's quiz, and one to hide among tasks."""
        return QUIZ_ATTEMPTS * self.quiz_size + 1 if self.quiz_size else 0

    @model_validator(mode="after")
    def _check_quiz(self) -> Self:
        if self.quiz_pass > self.quiz_size:
            raise ValueError("quiz_pass cannot be more than quiz_size")
        return self


class VoteSettings(Section):
    judgments: PositiveInt = 3
    min_votes: PositiveInt = 2
    method: VotingMethod = VotingMethod.MAJORITY
    min_probability: float = Field(default=0.6, ge=0, le=1)
    adaptive: bool = False
    confidence: float = Field(default=0.7, ge=0, le=1)
    labels_from: LabelsFrom = LabelsFrom.PEOPLE
    epsilon: float = Field(default=0.1, ge=0, le=1)
    test_share: float = Field(default=0.1, gt=0, le=1)

    @property
    def fewest_judgments(self) -> int:
        """How many judgments a node must have to get a label."""
        return 1 if self.adaptive and self.method == VotingMethod.BAYES else self.min_votes

    @property
    def first_round(self) -> int:
        """How many judgments a platform should collect before any top-up."""
        return self.min_votes if self.adaptive else self.judgments

    @model_validator(mode="after")
    def _check_votes(self) -> Self:
        if self.min_votes > self.judgments:
            raise ValueError("min_votes cannot be more than judgments")
        return self


class PaySettings(Section):
    seconds_per_answer: float = Field(default=4.0, gt=0, le=60)
    per_task: NonNegativeFloat = 0.0
    fee: Fee | None = None
    rows_per_page: Annotated[int, Field(ge=2)] | None = None


class ServeSettings(Section):
    consent: Prose = catalogue()("consent")
    contact: Annotated[str, StringConstraints(strip_whitespace=True)] = ""
    ask_politics: bool = False
    batch: PositiveInt = 50
    gold_every: int = Field(default=5, ge=2)
    min_seconds: float = Field(default=0.5, ge=0, le=60)
    idle_minutes: PositiveFloat = 30
    new_workers_per_hour: NonNegativeInt = 300
    hourly_rate: NonNegativeFloat = 12.0
    reward: NonNegativeFloat = 0.0
    screen_out_reward: NonNegativeFloat = 0.0
    fee: Fee = 0.3333
    budget: NonNegativeFloat = 5000.0
    finished_code: Code = ""
    screened_out_code: Code = ""

    @model_validator(mode="after")
    def _check_codes(self) -> Self:
        if self.finished_code and self.finished_code == self.screened_out_code:
            raise ValueError("finished_code and screened_out_code must differ")
        return self


class Settings(Section):
    format: int = FORMAT
    scheme: Annotated[Scheme, AfterValidator(check_askable)] = Scheme()
    select: SelectSettings = SelectSettings()
    parser: ParserSettings = ParserSettings()
    tasks: TaskSettings = TaskSettings()
    workers: WorkerSettings = WorkerSettings()
    vote: VoteSettings = VoteSettings()
    pay: PaySettings = PaySettings()
    serve: ServeSettings = ServeSettings()
    text: Annotated[dict[str, str], AfterValidator(check_own_text)] = Field(
        default={"language": ""}
    )
    """The study's own wording for entries of the catalogue of workers' text."""

    @property
    def language(self) -> str:
        """The code of the language of the corpus, and of what workers read."""
        return self.select.language

    @property
    def say(self) -> Catalogue:
        """The text of workers' pages."""
        return catalogue(self.language, self.text)

    def translated(self) -> Settings:
        """A copy in which every text that was left at its default fits the language and the tasks.

        What the researcher wrote stays as it is.
        """
        say, scheme = self.say, self.scheme

        def fitting(given: str, key: str, *alternatives: str) -> str:
            defaults = (
                shipped(each)[k].split() for each in LANGUAGES for k in (key, *alternatives)
            )
            is_unsuited = given.split() != say(key).split() and given.split() in defaults
            return say(key) if is_unsuited else given

        keys = ["instructions", "sentence_instructions"]
        keys = keys[::-1] if self.tasks.path == PathRule.SENTENCE else keys
        return (
            self.model_copy(update={"scheme": scheme.translated(say)})
            .changed("scheme", question=fitting(scheme.question, "question"))
            .changed("scheme", instructions=fitting(scheme.instructions, *keys))
            .changed("serve", consent=fitting(self.serve.consent, "consent"))
        )

    @property
    def job_fee(self) -> float:
        """The fee on a job that is uploaded to a platform."""
        return self.serve.fee if self.pay.fee is None else self.pay.fee

    @property
    def rows_per_page(self) -> int:
        """The rows on a page of such a job. One of them is gold."""
        return self.pay.rows_per_page or self.serve.gold_every

    def changed(self, section: str, **values: object) -> Settings:
        """A copy with these values in one section. They are not validated."""
        return self.model_copy(update={section: getattr(self, section).model_copy(update=values)})

    def with_sides(self, sides: Sequence[str]) -> Settings:
        try:
            scheme = Settings.model_validate({"scheme": {"sides": sides}}).scheme
        except ValidationError as error:
            raise InputError(explain(error)) from None
        same = set(scheme.sides) == set(self.scheme.sides)
        return self if same else self.model_copy(update={"scheme": scheme})


def read_settings(path: Path) -> Settings:
    text = read_text(path)
    try:
        values = tomllib.loads(text)
        check_format(values.get("format", FORMAT), path)
        # Strict, so that `true` is not 1. As JSON, so that a list can still be a tuple.
        as_json = json.dumps(upgrade_settings(values), default=str)
        settings = Settings.model_validate_json(as_json, strict=True).translated()
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"this is not valid TOML: {error}.", path) from None
    except ValidationError as error:
        names = [name for name in error.errors()[0]["loc"] if isinstance(name, str)]
        raise InputError(explain(error), path, _line_of(names, text)) from None
    if folder := settings.parser.folder:
        return settings.changed(
            "parser", folder=str(path.absolute().parent / Path(folder).expanduser())
        )
    return settings


def _line_of(names: Sequence[str], text: str) -> int | None:
    """The line on which a setting starts, found by parsing ever more of the file.

    >>> _line_of(["serve", "fee"], "[pay]\\nfee = 0.2\\n[serve]\\nfee = 33")
    4
    """
    lines, start = text.split("\n"), 1
    for end in range(1, len(lines) + 1):
        with suppress(tomllib.TOMLDecodeError):  # The cut is inside a value of several lines.
            values = tomllib.loads("\n".join([*lines[:end], ""]))
            with suppress(KeyError, TypeError):
                reduce(getitem, names, values)
                return start
            start = end + 1
    return None


def explain(error: ValidationError) -> str:
    first = error.errors()[0]
    name = ".".join(part for part in first["loc"] if isinstance(part, str))
    if first["type"] == "extra_forbidden":
        return f"there is no setting {name}. Check its spelling and its section."
    value = "" if isinstance(first["input"], dict) else f" = {first['input']!r}"
    return f"{name}{value}: {first['msg'].removeprefix('Value error, ')}."
