"""The audit's verdict on its experiments, with an explanation and advice."""

from collections.abc import Mapping
from dataclasses import dataclass
from statistics import fmean
from typing import Literal

from ibc_build.confound.experiments import Findings
from ibc_build.confound.svm import FOLDS, SpeakerAccuracy

KEPT = 0.5
"""For `holds`, the share of its lead over chance that a classifier must keep across the change."""

SIGNIFICANCE = 0.05

REVERSES = (
    "When the sides change places it takes each for the other, so it follows government and "
    "opposition more than it follows side."
)
SURVIVES = "It survives the change, so it follows side more than it follows status."
GO_ON = "Go on, with text from both periods. Side can still stand for region or topic."
REMEDY = (
    "Run select with --government-column, so that each side gives as many sentences from "
    "government as from opposition. Test any model across the change before you call it a model "
    "of ideology."
)
MORE_TEXT = (
    "Add speakers of both sides from a time when the other side governed. Until then, do not read "
    "accuracy on this corpus as a measure of ideology."
)


@dataclass(frozen=True)
class Verdict:
    name: Literal["confounded", "holds", "inconclusive"]
    explanation: str
    advice: str


def untestable(speakers: Mapping[str, Mapping[str, int]]) -> Verdict | None:
    """An inconclusive verdict if these speakers cannot separate side from status, or else None."""
    governments = [government for government, counts in speakers.items() if any(counts.values())]
    if len(governments) == 1:
        why = (
            f"The {governments[0]} side governs throughout. With only one government, side and "
            "status are the same thing, and no test can tell them apart."
        )
        return Verdict("inconclusive", why, MORE_TEXT)
    for government, counts in speakers.items():
        for side, count in counts.items():
            if count < FOLDS:
                why = (
                    f"The test needs {FOLDS} speakers of each side under each government, but the "
                    f"{side} side has {count} under the {government} government."
                )
                return Verdict("inconclusive", why, "Add speakers, or lower --min-words.")
    return None


def judge(findings: Findings) -> Verdict:
    """A firm verdict needs the resemblance test and the SVM, in both directions, to agree."""
    if verdict := untestable(findings.speakers):
        return verdict
    assert findings.resemblance, "there are two periods"
    low, high = findings.resemblance.interval
    within = [each.within for each in findings.transfers]
    across = [each.across for each in findings.transfers if each.across]
    scores = (
        f"A classifier of sides gets {within[0].accuracy:.0%} and {within[1].accuracy:.0%} within "
        f"the two periods, and {across[0].accuracy:.0%} and {across[1].accuracy:.0%} across the "
        "change of government."
    )
    lead_within, lead_across = (fmean(s.auc for s in each) - 0.5 for each in (within, across))
    if high < 0 and all(score.auc < 0.5 for score in across):
        return Verdict("confounded", f"{scores} {REVERSES}", REMEDY)
    if low > 0 and all(score.auc > 0.5 for score in across) and lead_across >= KEPT * lead_within:
        return Verdict("holds", f"{scores} {SURVIVES}", GO_ON)
    if any(score.interval[0] > score.baseline for score in within):
        why = (
            "It neither clearly survives the change nor clearly reverses. Status and side may both "
            "matter, each period may have its own topics, or the speakers may be too few."
        )
        return Verdict("inconclusive", f"{scores} {why}", REMEDY)
    why = "Nothing here shows that the words follow either side or status."
    advice = "Check the columns, or add speakers. Workers may find little to label in this text."
    return Verdict("inconclusive", f"{scores} {why}", advice)


def judge_model(
    periods: Mapping[str, SpeakerAccuracy], p_value: float, known: int | None
) -> Verdict:
    """The verdict on a trained model. `p_value` is the larger of the two periods' p-values."""
    first, second = periods.values()
    scores = f"The model gets {first.accuracy:.0%} and {second.accuracy:.0%} in the two periods."
    right = (first.auc > 0.5) + (second.auc > 0.5)
    if p_value > SIGNIFICANCE or not right:
        why = "In at least one of them, it is not clear that it tells the sides apart."
        return Verdict("inconclusive", f"{scores} {why}", "Train it on more text of both periods.")
    if right == 1:
        return Verdict("confounded", f"{scores} {REVERSES}", REMEDY)
    if known:
        why = f"But it was trained on {known} of these speakers, and may only know their voices."
        return Verdict("inconclusive", f"{scores} {why}", "Test it on speakers who are new to it.")
    if known is None:
        why = "But its training authors are not known, so it may only know these speakers' voices."
        return Verdict("inconclusive", f"{scores} {why}", "Train it again, on text with authors.")
    return Verdict("holds", f"{scores} {SURVIVES}", GO_ON)
