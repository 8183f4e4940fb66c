"""The figures that the paper gives about its workers, votes and treebank (section 3.2.1)."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import pandas as pd

from ibc_build.aggregation.agreement import Alpha
from ibc_build.aggregation.majority_vote import AGREED, CORRECTED, TIE, majority
from ibc_build.aggregation.worker_scores import WorkerStatus
from ibc_build.study.scheme import NEUTRAL, UNSURE
from ibc_build.study.settings import VoteSettings
from ibc_build.treebank.sentence import Sentence
from ibc_build.treebank.trees import Span, Tree


@dataclass(frozen=True)
class WorkerFigures:
    statuses: dict[str, int]
    quiz_pass_rate: float | None
    """Among those who passed or failed it."""
    first_attempt_pass_rate: float | None
    """The annotation server allows two attempts."""
    removal_rate: float | None
    """Among those who passed the quiz."""

    @classmethod
    def of(cls, workers: pd.DataFrame) -> "WorkerFigures":
        statuses, by_gold = Counter(workers["status"]), workers["gold_status"]
        removed, failed = by_gold == WorkerStatus.REMOVED, by_gold == WorkerStatus.FAILED_QUIZ
        passed, retook = removed | (by_gold == WorkerStatus.TRUSTED), workers["quiz_attempts"] > 1
        return cls(
            statuses={str(status): statuses[status] for status in WorkerStatus},
            quiz_pass_rate=_share(passed, among=passed | failed),
            first_attempt_pass_rate=_share(passed & ~retook, among=passed | failed | retook),
            removal_rate=_share(removed, among=passed),
        )


@dataclass(frozen=True)
class VoteFigures:
    node_agreement: float | None
    """Among the nodes that have all their judgments."""
    ties: int
    dropped: dict[str, int]
    """The tasks that are not in the treebank, by what became of their root."""
    corrections: int

    @classmethod
    def of(
        cls, nodes: pd.DataFrame, unfinished: Collection[str], rules: VoteSettings
    ) -> "VoteFigures":
        """Agreement and ties are by majority, whichever method gave the labels."""
        outcomes = majority(nodes.filter(like="votes_"), rules.min_votes)["outcome"]
        finished = (nodes["judgments"] >= rules.judgments) | ~nodes["task"].isin(unfinished)
        compared = finished & (nodes["judgments"] >= rules.min_votes)
        dropped = {
            "unsure": nodes["label"] == UNSURE,
            "no_agreement": (nodes["label"] == "") & finished,
            "too_few_judgments": (nodes["label"] == "") & ~finished,
        }
        return cls(
            node_agreement=_share(outcomes == AGREED, among=compared),
            ties=int((outcomes == TIE).sum()),
            dropped={cause: int((which & nodes["root"]).sum()) for cause, which in dropped.items()},
            corrections=int((nodes["outcome"] == CORRECTED).sum()),
        )


@dataclass(frozen=True)
class AgreementFigures:
    """Among trusted workers, over all four answers."""

    overall: Alpha
    by_depth: list[Alpha]
    """Depth 0 is the sentence."""

    @classmethod
    def of(cls, votes: pd.DataFrame) -> "AgreementFigures":
        counts, task = votes.filter(like="votes_").to_numpy(), pd.factorize(votes["task"])[0]
        deepest = max(votes.loc[votes["judgments"] > 1, "depth"], default=0)
        levels = (votes["depth"].to_numpy() == level for level in range(deepest + 1))
        return cls(Alpha.of(counts, task), [Alpha.of(counts[at], task[at]) for at in levels])


@dataclass(frozen=True)
class TreebankFigures:
    labelled_nodes: int
    polarity_switches: int
    """Sentences in which a phrase takes the other side from a larger one around it."""
    labels_by_depth: list[dict[str, int]]
    """Figure 4. Depth 0 is the sentence."""

    @classmethod
    def of(cls, treebank: Sequence[Sentence], sides: Sequence[str]) -> "TreebankFigures":
        counts = Counter(
            (depth(sentence.tree, span), label)
            for sentence in treebank
            for span, label in sentence.labels.items()
        )
        deepest = max((level for level, _ in counts), default=0)
        return cls(
            labelled_nodes=counts.total(),
            polarity_switches=sum(each.switches for each in treebank),
            labels_by_depth=[
                {label: counts[level, label] for label in (*sides, NEUTRAL)}
                for level in range(deepest + 1)
            ],
        )


def depth(tree: Tree, span: Span) -> int:
    """How far a node is from the root. Nodes over the same words count as one."""
    steps = 0
    while tree.span != span:
        child = next(child for child in tree.children if child.span.covers(span))
        steps += child.span != tree.span
        tree = child
    return steps


def _share(which: "pd.Series[bool]", among: "pd.Series[bool]") -> float | None:
    return float(which[among].mean()) if among.any() else None
