"""The annotation scheme: two sides, four answers, and what workers are told."""

import re
import unicodedata
from typing import Self

from pydantic import BaseModel, ConfigDict, field_validator, model_validator

UNSURE = "unsure"
NEUTRAL = "neutral"
DEFAULT_SIDES = ("liberal", "conservative")


class Section(BaseModel):
    """A table of study.toml."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Scheme(Section):
    sides: tuple[str, str] = DEFAULT_SIDES
    question: str = "Which political position does this wording suggest that its author holds?"
    instructions: str = (
        "You will read one sentence piece by piece: a short phrase first, then longer ones, and "
        "at last the whole sentence. For each piece, say which political position its author "
        "seems to hold.\n\n"
        "Judge only the words that you have been shown, and leave your own opinion aside. Many "
        "short phrases take no side. A longer piece can point the other way from a shorter one, "
        "for instance when the author quotes opponents in order to disagree.\n\n"
        "An answer is final once the next piece appears."
    )
    wording: dict[str, str] = {}

    @property
    def answers(self) -> tuple[str, ...]:
        """The answers that a worker can give for a phrase."""
        return (*self.sides, UNSURE, NEUTRAL)

    def shown(self, answer: str) -> str:
        """An answer as workers read it."""
        usual = "Not neutral, but I'm unsure of which direction" if answer == UNSURE else None
        return self.wording.get(answer) or usual or answer.capitalize()

    @field_validator("sides")
    @classmethod
    def _check_names(cls, sides: tuple[str, str]) -> tuple[str, str]:
        # A name is also an option's value in CML, a cell of a CSV and a node of a bracketed tree.
        first, second = (unicodedata.normalize("NFC", side.strip().lower()) for side in sides)
        for side in first, second:
            if not re.fullmatch(r"[^\W\d_][\w-]*", side) or side in (UNSURE, NEUTRAL):
                raise ValueError(
                    "a side's name must be one word that starts with a letter, "
                    f"other than {UNSURE} and {NEUTRAL}"
                )
        if first == second:
            raise ValueError("the two sides need different names")
        return first, second

    @model_validator(mode="after")
    def _check_wording(self) -> Self:
        if strangers := sorted(set(self.wording) - set(self.answers)):
            raise ValueError(f"wording has {strangers[0]!r}, but the answers are {self.answers}")
        return self
