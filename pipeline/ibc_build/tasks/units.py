"""Tasks as a platform gets them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import pandas as pd

from ibc_build.treebank.columns import CONTEXT
from ibc_build.treebank.tokens import sentence_id


@dataclass(frozen=True)
class Unit:
    """One row of an upload. It leaves out the author and their side, which would bias workers."""

    id: str
    phrases: Sequence[str]
    gold_step: int | None = None
    gold_answer: str = ""
    gold_reason: str = ""
    context: Mapping[str, str] = field(default_factory=dict)
    """The sentences around it, by column. It is empty if no task of the study has any."""


def units_with_gold(
    tasks: Iterable[str],
    phrases: Mapping[str, Sequence[str]],
    key: pd.DataFrame,
    context: Mapping[str, tuple[str, str]],
) -> list[Unit]:
    """The tasks with these ids, and the gold paths of the answer `key`.

    Gold whose sentence is also one of the study's tasks is left out: a platform cannot keep it from
    the workers who judge that task, in this job or another. `phrases` must have every task.
    """
    units = [Unit(task, phrases[task]) for task in tasks] + [
        Unit(task, phrases[task], *known)
        for task, *known in key.itertuples(index=False)
        if sentence_id(phrases[task][-1]) not in phrases
    ]
    if not context:
        return units
    return [
        replace(unit, context=dict(zip(CONTEXT, context.get(unit.id, ("", "")), strict=True)))
        for unit in units
    ]
