"""The codebook: who the authors are, what workers are asked, and what each answer means.

A side is a group of authors, and an answer is what a worker can say. A label is an answer that a
phrase can have in the treebank, which is any answer but "unsure".

    the paper's study    means       |   a scale      means       value
    liberal              position    |   left         position    -1
    conservative         position    |   centre       no side      0
    unsure               unsure      |   right        position     1
    neutral              no side     |   off-topic    no side
"""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from enum import StrEnum
from functools import cache
from typing import Self

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from ibc_build.study.catalogue import Catalogue, catalogue

UNSURE = "unsure"
NEUTRAL = "neutral"
DEFAULT_SIDES = ("liberal", "conservative")
MOST_ANSWERS = 12
MOST_SIDES = 50
OR = "|"
"""Separates the answers that a gold question accepts."""

# A name is also an option's value in CML, a cell of a CSV and a node of a bracketed tree.
_NAME = re.compile(r"[^\W\d_][\w-]*")


class Section(BaseModel):
    """A table of study.toml."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Meaning(StrEnum):
    POSITION = "position"
    NO_SIDE = "no side"
    UNSURE = "unsure"
    """The words take a position, but the worker cannot tell which."""


class Answer(Section):
    name: str
    wording: str = ""
    definition: str = ""
    examples: tuple[str, ...] = ()
    value: float | None = None
    means: Meaning = Meaning.POSITION


class Scheme(Section):
    model_config = ConfigDict(serialize_by_alias=True)

    sides: tuple[str, ...] = DEFAULT_SIDES
    """Two or more groups of authors, or none if their leanings are unknown."""
    question: str = catalogue()("question")
    instructions: str = catalogue()("instructions")
    wording: dict[str, str] = {}
    listed: tuple[Answer, ...] = Field(default=(), alias="answers")
    """The study's own [[scheme.answers]], if it has any. Ask `options` instead."""

    @property
    def groups(self) -> tuple[str, ...]:
        """The values of a `side` column. Without sides, all sentences are in one nameless group."""
        return self.sides or ("",)

    @property
    def options(self) -> tuple[Answer, ...]:
        """The answers in full, in the order in which workers see them."""
        return self.listed or _in_english(self.sides)

    @property
    def answers(self) -> tuple[str, ...]:
        """The names of the answers, in the same order."""
        return tuple(each.name for each in self.options)

    @property
    def labels(self) -> tuple[str, ...]:
        """The answers that can be a phrase's label."""
        return self._that_mean(Meaning.POSITION, Meaning.NO_SIDE)

    @property
    def positions(self) -> tuple[str, ...]:
        return self._that_mean(Meaning.POSITION)

    @property
    def no_side(self) -> tuple[str, ...]:
        return self._that_mean(Meaning.NO_SIDE)

    @property
    def unsure(self) -> str | None:
        return next(iter(self._that_mean(Meaning.UNSURE)), None)

    @property
    def values(self) -> dict[str, float]:
        """The points of the scale, lowest first. It is empty if the answers have no order."""
        points = {each.name: each.value for each in self.options if each.value is not None}
        return dict(sorted(points.items(), key=lambda point: point[1]))

    @property
    def is_scale(self) -> bool:
        return bool(self.values)

    @property
    def midpoint(self) -> float:
        """The value on a scale that takes no side, or else the one halfway between its ends."""
        values = self.values
        middle = [values[name] for name in self.no_side if name in values] or [*values.values()]
        return (min(middle) + max(middle)) / 2

    @property
    def chart_order(self) -> tuple[str, ...]:
        """The labels: a scale from its low end, or the positions, and then the rest."""
        return tuple(dict.fromkeys((*self.values, *self.positions, *self.no_side)))

    def shown(self, answer: str) -> str:
        """An answer as workers read it."""
        own = next((each.wording for each in self.options if each.name == answer), "")
        return self.wording.get(answer) or own or answer.capitalize()

    def stands_for(self, answer: str) -> tuple[str, ...]:
        """The labels for which this is a true answer.

        >>> Scheme().stands_for("unsure"), Scheme().stands_for("neutral")
        (('liberal', 'conservative'), ('neutral',))
        """
        return self.positions if answer == self.unsure else (answer,)

    def takes_position(self, label: str) -> bool:
        """Whether the label is anything but empty, "no side" or "unsure"."""
        return label not in ("", *self._that_mean(Meaning.NO_SIDE, Meaning.UNSURE))

    def opposed(self, first: str, second: str) -> bool:
        """Whether these are different positions and, on a scale, the midpoint is between them."""
        if first == second or not (self.takes_position(first) and self.takes_position(second)):
            return False
        values = self.values
        if first in values and second in values:
            return (values[first] - self.midpoint) * (values[second] - self.midpoint) < 0
        return True

    def translated(self, say: Catalogue) -> Self:
        """The same codebook, with the catalogue's text for the answers that it does not list."""
        usual = self.listed or _answers_from(self.sides, say)
        return self if usual == self.options else self.model_copy(update={"listed": usual})

    def _that_mean(self, *meanings: Meaning) -> tuple[str, ...]:
        return tuple(each.name for each in self.options if each.means in meanings)

    @field_validator("sides")
    @classmethod
    def _check_sides(cls, given: tuple[str, ...]) -> tuple[str, ...]:
        sides = tuple(unicodedata.normalize("NFC", side.strip().lower()) for side in given)
        if any(not _NAME.fullmatch(side) or side in (UNSURE, NEUTRAL) for side in sides):
            raise ValueError(
                "a side's name must be one word that starts with a letter, "
                f"other than {UNSURE} and {NEUTRAL}"
            )
        if len(set(sides)) < len(sides):
            raise ValueError("the sides need different names")
        if len(sides) == 1 or len(sides) > MOST_SIDES:
            raise ValueError(
                f"name 2 to {MOST_SIDES} sides, or none if the authors' leanings are unknown"
            )
        return sides

    @model_validator(mode="after")
    def _check_answers(self) -> Self:
        if not self.sides and not self.listed:
            raise ValueError("a study without sides must list its [[scheme.answers]]")
        if strangers := sorted(set(self.wording) - set(self.answers)):
            raise ValueError(f"wording has {strangers[0]!r}, but the answers are {self.answers}")
        if repeated := [name for name in self.answers if self.answers.count(name) > 1]:
            raise ValueError(f"two answers are named {repeated[0]!r}")
        if len(self._that_mean(Meaning.UNSURE)) > 1:
            raise ValueError('only one answer can mean "unsure"')
        return self


def check_askable(scheme: Scheme) -> Scheme:
    """Refuse a codebook that workers cannot be given. One from elsewhere need not pass this."""
    if len(scheme.answers) > MOST_ANSWERS:
        raise ValueError(
            f"workers would have {len(scheme.answers)} answers, and the most is {MOST_ANSWERS}. "
            "List fewer as [[scheme.answers]]"
        )
    for name in scheme.answers:
        if not _NAME.fullmatch(name) or name != unicodedata.normalize("NFC", name.lower()):
            raise ValueError(
                f"the answer {name!r} needs a name that is one word in lower case and starts with "
                "a letter. Put what workers read in its wording, and a number in its value"
            )
    if len(scheme.labels) < 2 or not scheme.positions:
        raise ValueError('list at least two answers besides "unsure", one of them a position')
    if len({scheme.shown(name).casefold() for name in scheme.answers}) < len(scheme.answers):
        raise ValueError("two answers have the same wording")
    if scheme.is_scale:
        _check_scale(scheme)
    return scheme


def _check_scale(scheme: Scheme) -> None:
    values = scheme.values
    if missing := [name for name in scheme.positions if name not in values]:
        raise ValueError(f'on a scale, {missing[0]!r} needs a value, or means = "no side"')
    if scheme.unsure in values:
        raise ValueError('an answer that means "unsure" cannot have a value')
    if len(set(values.values())) < max(len(values), 2):
        raise ValueError("a scale needs two or more values, all different")
    first = min(map(scheme.answers.index, values))
    if list(scheme.answers[first : first + len(values)]) not in ([*values], [*values][::-1]):
        raise ValueError("list the answers that have values together, in order of value")


def _answers_from(sides: tuple[str, ...], say: Catalogue) -> tuple[Answer, ...]:
    """The paper's answers: one for each side, unsure and neutral."""

    def answer(name: str, definition: str, means: Meaning = Meaning.POSITION) -> Answer:
        # A party that is called liberal keeps its name.
        is_word = means != Meaning.POSITION or set(sides) == set(DEFAULT_SIDES)
        wording = say(f"answer_{name}") if is_word else ""
        return Answer(name=name, wording=wording, definition=say(definition), means=means)

    neutral = "definition_neutral" if len(sides) == 2 else "definition_neutral_several"
    return (
        *(answer(side, "definition_side") for side in sides),
        answer(UNSURE, "definition_unsure", Meaning.UNSURE),
        answer(NEUTRAL, neutral, Meaning.NO_SIDE),
    )


@cache
def _in_english(sides: tuple[str, ...]) -> tuple[Answer, ...]:
    return _answers_from(sides, catalogue())


def assumed(labels: Iterable[str], values: Mapping[str, float] | None = None) -> Scheme:
    """The codebook to assume for labels from elsewhere. With `values`, it is a scale.

    >>> assumed(["red", "neutral", "blue"]).positions
    ('blue', 'red')
    >>> assumed(["lo", "hi", "n/a"], {"lo": 1, "hi": 2}).no_side
    ('n/a',)
    """
    values, usual = values or {}, {NEUTRAL: Meaning.NO_SIDE, UNSURE: Meaning.UNSURE}
    rest = Meaning.NO_SIDE if values else Meaning.POSITION
    answers = [
        Answer(
            name=name,
            value=values.get(name),
            means=usual.get(name, Meaning.POSITION if name in values else rest),
        )
        for name in (*values, *sorted(set(labels) - {"", *values}))
    ]
    return Scheme(sides=(), answers=tuple(answers)) if answers else Scheme()


def codebook_for(labels: Iterable[str], *known: Scheme | None) -> Scheme:
    """The first of the `known` codebooks that has all these labels, or else an assumed one."""
    names = set(labels) - {""}
    return next((each for each in known if each and names <= set(each.answers)), assumed(names))


def accepted(correct: str) -> list[str]:
    """The answers that a gold question accepts, from the answer key's `correct`."""
    return correct.split(OR)


def is_right(answer: str, correct: str) -> bool:
    """Whether a gold question accepts this answer.

    >>> is_right("left", "left|centre"), is_right("left", "far-left")
    (True, False)
    """
    return answer in accepted(correct)
