"""What the server knows of a study: the tasks, the gold key, the rules and who may enter."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache, partial
from typing import NamedTuple

import pandas as pd

from ibc_build.aggregation import adaptive
from ibc_build.aggregation.judgments import JUDGMENTS, Judgment, Source, by_task
from ibc_build.aggregation.worker_model import WorkerModel
from ibc_build.aggregation.worker_scores import counted_votes, score_workers
from ibc_build.study.settings import Settings
from ibc_build.treebank.columns import spans
from ibc_build.treebank.tokens import content_id, locate
from ibc_build.treebank.trees import Span, read_words


class RevealedPhrase(NamedTuple):
    """A phrase, split around the words that the step before it showed."""

    before: str
    known: str
    after: str

    @property
    def phrase(self) -> str:
        return "".join(self)


class GoldAnswer(NamedTuple):
    step: int
    answer: str
    reason: str


@lru_cache(maxsize=4096)
def reveal(text: str, tree: str, path: tuple[Span, ...]) -> list[RevealedPhrase]:
    """The steps of a path.

    >>> steps = reveal("Cut it.", "(S (VB Cut) (PRP it) (. .))", (Span(1, 2), Span(0, 3)))
    >>> [tuple(step) for step in steps]
    [('', 'it', ''), ('Cut ', 'it', '.')]
    """
    offsets = locate(read_words(tree), text)
    ends = [(offsets[start][0], offsets[end - 1][1]) for start, end in path]
    return [
        RevealedPhrase(text[start:known_start], text[known_start:known_end], text[known_end:end])
        for (start, end), (known_start, known_end) in zip(ends, ends[:1] + ends, strict=False)
    ]


@dataclass(frozen=True)
class Job:
    settings: Settings
    tasks: pd.DataFrame
    """`id`, `text`, `tree`, `path` and `gold`. The server never holds an author or their side."""
    key: pd.DataFrame
    needed: adaptive.Rule
    elsewhere: Mapping[str, Sequence[Judgment]] = field(default_factory=dict)
    """The judgments of each task that platforms have delivered."""
    allowed: Mapping[str, str] | None = None
    """Each id on the allow-list by its folded case, if there is a list."""
    withdrawn: Collection[str] = ()

    @classmethod
    def of(cls, settings: Settings, tasks: pd.DataFrame, key: pd.DataFrame) -> "Job":
        """The job before anyone has worked on it."""
        shown = tasks[["id", "text", "tree", "path", "gold"]]
        plain = cls(settings, shown, key, partial(adaptive.until_full, settings.vote))
        return plain.knowing(JUDGMENTS.empty_table().to_pandas())

    @property
    def learns(self) -> bool:
        """Whether its rule needs the server's own answers, and so needs fitting again and again."""
        return self.settings.vote.adaptive and self.settings.vote.method == "bayes"

    def knowing(self, answers: pd.DataFrame) -> "Job":
        """The job once these answers are in."""
        settings, gold_tasks = self.settings, self.tasks.loc[self.tasks["gold"], "id"]
        votes = counted_votes(
            answers, score_workers(answers, gold_tasks, self.key, settings.workers), self.tasks
        )
        return replace(
            self,
            needed=adaptive.rule(
                settings.vote,
                lambda: WorkerModel.fit(votes, answers, self.key, settings.scheme).confidence,
            ),
            elsewhere=by_task(votes[votes["source"] != Source.SERVER]),
        )

    def steps(self, task: str) -> list[RevealedPhrase]:
        text, tree, path = self._paths[task]
        return reveal(text, tree, tuple(spans(path)))

    @cached_property
    def gold(self) -> dict[str, GoldAnswer]:
        return {task: GoldAnswer(*known) for task, *known in self.key.itertuples(index=False)}

    @cached_property
    def lengths(self) -> dict[str, int]:
        """The steps in each task that is not gold."""
        ordinary = self.tasks[~self.tasks["gold"]]
        return dict(zip(ordinary["id"].tolist(), map(len, ordinary["path"]), strict=True))

    @cached_property
    def mean_length(self) -> float:
        return sum(self.lengths.values()) / len(self.lengths)

    @cached_property
    def consent_version(self) -> str:
        return content_id(" ".join(self.settings.serve.consent.split()))[:9]

    @cached_property
    def _paths(self) -> dict[str, tuple[str, str, Sequence[Mapping[str, int]]]]:
        ids, *columns = (self.tasks[name].tolist() for name in ("id", "text", "tree", "path"))
        return dict(zip(ids, zip(*columns, strict=True), strict=True))
