"""Reading a chat completion: its answer, if it has one, and the probability of each answer."""

import math
import re
from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

from pydantic import BaseModel, NonNegativeInt, ValidationError

_VALUE = re.compile(r'"answer"\s*:\s*"')
_NEGLIGIBLE = 0.01
_MOST_UNLISTED = 0.2
"""How likely an answer may be, beside those that are listed, and still count as 0."""


class Token(BaseModel):
    token: str
    logprob: float | None = None
    top_logprobs: list[Token] | None = None

    @property
    def probability(self) -> float:
        return math.exp(min(self.logprob, 0)) if self.logprob is not None else 0


class _Logprobs(BaseModel):
    content: list[Token] | None = None


class _Message(BaseModel):
    content: object = None
    refusal: str | None = None


class _Choice(BaseModel):
    message: _Message = _Message()
    finish_reason: str | None = None
    logprobs: _Logprobs | None = None


class _Usage(BaseModel):
    prompt_tokens: NonNegativeInt = 0
    completion_tokens: NonNegativeInt = 0


class _Content(BaseModel):
    answer: str


class Outcome(StrEnum):
    ANSWERED = "answered"
    REFUSED = "refused"
    MALFORMED = "malformed"


class Reply(NamedTuple):
    outcome: Outcome
    answer: str = ""
    probabilities: dict[str, float] | None = None


class Completion(BaseModel):
    """The parts of an endpoint's response that are used."""

    choices: list[_Choice]
    model: str | None = None
    usage: _Usage | None = None

    @property
    def ran_out(self) -> bool:
        """Whether the model used up its tokens before it began to answer."""
        return any(c.finish_reason == "length" and not c.message.content for c in self.choices)

    def reply(self, answers: Sequence[str]) -> Reply:
        """Only the JSON object that was asked for is an answer. None is picked out of prose."""
        choice = self.choices[0] if self.choices else _Choice()
        if choice.message.refusal or choice.finish_reason == "content_filter":
            return Reply(Outcome.REFUSED)
        try:
            answer = _Content.model_validate_json(str(choice.message.content)).answer
        except ValidationError:
            return Reply(Outcome.MALFORMED)
        if answer not in answers:
            return Reply(Outcome.MALFORMED)
        tokens = (choice.logprobs and choice.logprobs.content) or []
        return Reply(Outcome.ANSWERED, answer, probabilities(tokens, answers))


def probabilities(tokens: Sequence[Token], answers: Sequence[str]) -> dict[str, float] | None:
    """Each answer's probability, from the alternatives to the tokens that spell the chosen one.

        chosen     alternatives
        far 0.8    cent 0.2         centre     0.2
        -left 0.75 -right 0.25      far-left   0.8 * 0.75
                                    far-right  0.8 * 0.25

    Each row is renormalised over the tokens that lead to an answer, as a constrained decoder does.
    The result is None if the tokens do not settle it, as when `far` is likely but was not chosen,
    or the model wanted to write something else, so that the answers are hardly among those listed.
    """
    values = list(_VALUE.finditer(text := "".join(each.token for each in tokens)))
    if not values:
        return None
    start, end, reached = values[-1].end(), 0, 1.0
    shares = dict.fromkeys(answers, 0.0)

    def leading_on(written: str) -> list[str]:
        wholes = {answer: f'{text[:start]}{answer}"' for answer in answers}
        fitting = (a for a, w in wholes.items() if w.startswith(written) or written.startswith(w))
        return list(fitting) if len(written) > start else []

    for chosen in tokens:
        before, end = text[:end], end + len(chosen.token)
        if end <= start:
            continue
        options = {each.token: each.probability for each in (*(chosen.top_logprobs or ()), chosen)}
        fits = {token: names for token in options if (names := leading_on(before + token))}
        total = sum(options[token] for token in fits)
        if not (chosen.top_logprobs and chosen.token in fits and total > 0):
            return None
        unlisted = min(1 - sum(options.values()), *(t.probability for t in chosen.top_logprobs))
        possible = leading_on(before) if len(before) > start else answers
        if unlisted > _MOST_UNLISTED * total and set(possible).difference(*fits.values()):
            return None
        for token, names in fits.items():
            share = reached * options[token] / total
            if len(names) == 1:
                shares[names[0]] += share
            elif token != chosen.token and share > _NEGLIGIBLE:
                return None
        if len(fits[chosen.token]) == 1:
            return {name: round(p / sum(shares.values()), 6) for name, p in shares.items()}
        reached *= options[chosen.token] / total
    return None
