"""Tasks as a platform gets them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import pandas as pd


@dataclass(frozen=True)
class Unit:
    """One row of an upload. It leaves out the author and their side, which would bias workers."""

    id: str
    phrases: Sequence[str]
    gold_step: int | None = None
    gold_answer: str = ""
    gold_reason: str = ""


def units_with_gold(
    tasks: Iterable[str], phrases: Mapping[str, Sequence[str]], key: pd.DataFrame
) -> list[Unit]:
    """The tasks with these ids, and every gold path of the answer `key`."""
    return [Unit(task, phrases[task]) for task in tasks] + [
        Unit(task, phrases[task], *known) for task, *known in key.itertuples(index=False)
    ]
