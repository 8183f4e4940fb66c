"""The rules by which a model is tested."""

from dataclasses import dataclass, replace
from enum import StrEnum
from typing import TYPE_CHECKING

from ibc_build.util.errors import check_choice

if TYPE_CHECKING:  # `--help` imports this module, and must not wait for pydantic.
    from ibc_build.study.scheme import Scheme


class Labels(StrEnum):
    CROWD = "crowd"
    SIDE = "side"
    """Each sentence takes its author's side, as in the paper's experiment on Convote."""


class Protocol(StrEnum):
    HONEST = "honest"
    PAPER = "paper"
    """Sentences are split at random, whoever wrote them and however they were selected."""


@dataclass(frozen=True)
class EvaluationRules:
    labels: str = Labels.CROWD
    protocol: str = Protocol.HONEST
    neutral: bool = False
    """Whether neutral is a label to learn."""
    balance: bool = True

    def __post_init__(self) -> None:
        check_choice("labels", self.labels, Labels)
        check_choice("protocol", self.protocol, Protocol)

    def adapted_to(self, codebook: Scheme) -> EvaluationRules:
        """A scale is learnt whole and as it is distributed. A lone position needs "no side"."""
        if codebook.is_scale:
            return replace(self, neutral=True, balance=False)
        return replace(self, neutral=self.neutral or len(codebook.positions) == 1)
