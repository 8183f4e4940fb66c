"""What the server knows of a study: the tasks, the gold key, the rules and who may enter."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

import pandas as pd

from ibc_build.aggregation import adaptive
from ibc_build.aggregation.assessment import assess
from ibc_build.aggregation.judgments import JUDGMENTS, Judgment, Source, by_task
from ibc_build.aggregation.worker_scores import GoldAnswer, gold_by_task
from ibc_build.io.rendering import render
from ibc_build.study.catalogue import Catalogue
from ibc_build.study.settings import Settings
from ibc_build.tasks.table import context_by_task
from ibc_build.treebank.columns import CONTEXT, spans
from ibc_build.treebank.tokens import content_id, locate, sentence_id
from ibc_build.treebank.trees import Span, read_words


class RevealedPhrase(NamedTuple):
    """A step's phrase, split around the words that the previous step showed."""

    before: str
    previous: str
    after: str

    @property
    def phrase(self) -> str:
        return "".join(self)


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
        RevealedPhrase(text[start:old_start], text[old_start:old_end], text[old_end:end])
        for (start, end), (old_start, old_end) in zip(ends, ends[:1] + ends, strict=False)
    ]


@dataclass(frozen=True)
class Job:
    settings: Settings
    tasks: pd.DataFrame
    """`id`, `text`, `tree`, `path`, `gold` and context. The server holds no author or side."""
    key: pd.DataFrame
    needed: adaptive.Rule
    elsewhere: Mapping[str, Sequence[Judgment]]
    """The judgments of each task that platforms have delivered."""
    disagreeing: Collection[str] = ()
    """Workers whose answers do not count for now, being too unlike the others'."""
    allowed: Mapping[str, str] | None = None
    """Each id on the allow-list by its folded case, if there is a list."""
    withdrawn: Collection[str] = ()
    dropped_gold: Collection[str] = ()
    """Exported gold paths that gold.csv no longer has, not even as retired."""
    problems: Sequence[str] = ()
    """What is wrong with each file whose last good version is used instead."""

    @classmethod
    def of(
        cls, settings: Settings, tasks: pd.DataFrame, key: pd.DataFrame, *collected: pd.DataFrame
    ) -> Job:
        """The job, given the tables of answers that have been `collected` so far."""
        answers = pd.concat(collected or [JUDGMENTS.empty_table().to_pandas()], ignore_index=True)
        assessment = assess(answers, tasks, key, settings)
        votes = assessment.votes
        elsewhere = by_task(votes[votes["source"] != Source.SERVER])
        shown = tasks.filter(["id", "text", "tree", "path", "gold", *CONTEXT])
        return cls(settings, shown, key, assessment.needed, elsewhere, assessment.disagreeing)

    def steps(self, task: str) -> list[RevealedPhrase]:
        text, tree, path = self._paths[task]
        return reveal(text, tree, tuple(spans(path)))

    def sentence(self, task: str) -> tuple[str, list[str], list[Span]]:
        """A task's text, its tokens and its path."""
        text, tree, path = self._paths[task]
        return text, read_words(tree), spans(path)

    @cached_property
    def twins(self) -> dict[str, list[str]]:
        """The gold paths, retired ones too, of each task whose sentence is also gold.

        A worker meets such a sentence only once, as the task or as gold.
        """
        twins: dict[str, list[str]] = {}
        for gold, text in self.tasks.loc[self.tasks["gold"], ["id", "text"]].to_numpy():
            if (task := sentence_id(text)) in self.lengths:
                twins.setdefault(task, []).append(gold)
        return twins

    @cached_property
    def gold(self) -> dict[str, GoldAnswer]:
        return gold_by_task(self.key)

    @cached_property
    def lengths(self) -> dict[str, int]:
        """The steps in each task that is not gold."""
        ordinary = self.tasks["id"][~self.tasks["gold"]].tolist()
        return {task: self.path_lengths[task] for task in ordinary}

    @cached_property
    def path_lengths(self) -> dict[str, int]:
        """The steps in each task, gold included."""
        return {task: len(path) for task, (_, _, path) in self._paths.items()}

    @cached_property
    def context(self) -> dict[str, tuple[str, str]]:
        return context_by_task(self.tasks)

    @cached_property
    def say(self) -> Catalogue:
        return self.settings.say

    @cached_property
    def wording(self) -> dict[str, str]:
        scheme = self.settings.scheme
        return {answer: scheme.shown(answer) for answer in scheme.answers}

    @cached_property
    def fragments(self) -> dict[str, str]:
        """The HTML that is the same on every phrase's page, and so is rendered only once."""
        values = {"scheme": self.settings.scheme, "say": self.say}
        return {name: render(f"pages/{name}.html.j2", **values) for name in ("buttons", "guide")}

    @cached_property
    def consent_version(self) -> str:
        return content_id(" ".join(self.settings.serve.consent.split()))[:9]

    @cached_property
    def politics(self) -> dict[str, str]:
        """The wording of each answer to the question on a worker's own politics."""
        scheme = self.settings.scheme
        own = {side: scheme.shown(side) for side in scheme.sides}
        wings = {wing: self.say(f"politics_{wing}") for wing in ("left", "centre", "right")}
        others = {"neither": self.say("politics_neither"), "": self.say("politics_private")}
        return (own or wings) | others

    @cached_property
    def _paths(self) -> dict[str, tuple[str, str, Sequence[Mapping[str, int]]]]:
        ids, *columns = (self.tasks[name].tolist() for name in ("id", "text", "tree", "path"))
        return dict(zip(ids, zip(*columns, strict=True), strict=True))
