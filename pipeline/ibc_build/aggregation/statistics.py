"""The figures that the paper gives about its workers, votes and treebank (section 3.2.1)."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ibc_build.aggregation.agreement import Alpha, by_level
from ibc_build.aggregation.majority_vote import AGREED, CORRECTED, TIE, majority
from ibc_build.aggregation.scales import values_of
from ibc_build.aggregation.worker_scores import WorkerStatus
from ibc_build.study.scheme import Scheme
from ibc_build.study.settings import VoteSettings
from ibc_build.treebank.trees import Span, Tree
from ibc_build.util.arrays import Integers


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
    def of(cls, workers: pd.DataFrame) -> WorkerFigures:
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
        cls,
        nodes: pd.DataFrame,
        counts: pd.DataFrame,
        unfinished: Collection[str],
        rules: VoteSettings,
        scheme: Scheme,
    ) -> VoteFigures:
        """Agreement and ties are by a majority of people's `counts`, whatever gave the labels."""
        people = majority(counts, rules.min_votes)
        outcomes = people["outcome"]
        finished = (nodes["judgments"] >= rules.judgments) | ~nodes["task"].isin(unfinished)
        compared = finished & (people["judgments"] >= rules.min_votes)
        dropped = {
            "unsure": nodes["label"] == scheme.unsure,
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
    """Among trusted people: ordinal on a scale, and otherwise nominal, over all the answers."""

    overall: Alpha
    by_depth: list[Alpha]
    """Depth 0 is the sentence."""
    by_level: dict[str, Alpha]
    """`overall` at each level of measurement that the codebook allows."""

    @classmethod
    def of(cls, nodes: pd.DataFrame, counts: pd.DataFrame, scheme: Scheme) -> AgreementFigures:
        table, task, values = counts.to_numpy(), pd.factorize(nodes["task"])[0], values_of(scheme)
        levels, at_depth = by_level(table, values, task), nodes["depth"].to_numpy()
        overall = next(iter(levels.values()))
        deepest = at_depth[table.sum(axis=1) > 1].max(initial=0)
        rows = (at_depth == each for each in range(deepest + 1))
        by_depth = [Alpha.of(table[at], task[at], overall.level, values) for at in rows]
        return cls(overall, by_depth, levels)


@dataclass(frozen=True)
class TreebankFigures:
    labelled_nodes: int
    polarity_switches: int
    """Sentences in which a phrase takes the other side from a larger one around it."""
    labels_by_depth: list[dict[str, int]]
    """Figure 4. Depth 0 is the sentence."""

    @classmethod
    def of(
        cls, depth: Integers, label: Integers, switches: int, names: Sequence[str]
    ) -> TreebankFigures:
        """Each labelled node in the treebank has a `depth`, and a `label` among the `names`."""
        counts = np.zeros((depth.max(initial=0) + 1, len(names)), int)
        np.add.at(counts, (depth, label), 1)
        return cls(
            len(label), switches, [dict(zip(names, row, strict=True)) for row in counts.tolist()]
        )


def depth(tree: Tree, span: Span) -> int:
    """How far a node is from the root. Nodes over the same words count as one."""
    steps = 0
    while tree.span != span:
        child = next(child for child in tree.children if child.span.end >= span.end)
        steps, tree = steps + (child.span != tree.span), child
    return steps


def _share(which: pd.Series[bool], among: pd.Series[bool]) -> float | None:
    return float(which[among].mean()) if among.any() else None
