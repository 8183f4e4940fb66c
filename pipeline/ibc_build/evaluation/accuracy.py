"""How often a model is right, and how sure we can be of that."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy.special import ndtri, stdtrit

from ibc_build.evaluation.scale import Scale
from ibc_build.evaluation.splitting import Split
from ibc_build.evaluation.tables import by_lexicon
from ibc_build.models.base import Model, top_label
from ibc_build.treebank.columns import SPAN_FIELDS
from ibc_build.util.arrays import Flags, Integers
from ibc_build.util.folds import author_groups
from ibc_build.util.sampling import balance

_OUTCOME = [("label", pa.string()), ("predicted", pa.string()), ("probability", pa.float32())]

PREDICTIONS = pa.schema(
    [
        ("id", pa.string()),
        ("model", pa.string()),
        ("fold", pa.int32()),
        *_OUTCOME,
        ("phrases", pa.list_(pa.struct([*SPAN_FIELDS, *_OUTCOME, ("seen", pa.bool_())]))),
        ("tree", pa.string()),
        ("author", pa.string()),
        ("switches", pa.bool_()),
        ("by_lexicon", pa.bool_()),
        ("value", pa.float64()),
        ("expected", pa.float64()),
    ]
)
"""`probability` is that of the predicted label. `phrases` has the labelled nodes below the root,
less those whose label the model does not know, such as neutral. One is `seen` if a training
sentence has it too. On an ordered scale, `value` is the label's and `expected` the model's mean."""


@dataclass(frozen=True)
class Accuracy:
    sentences: int
    accuracy: float
    interval: tuple[float, float]
    nodes: int
    """How many labels were predicted in those sentences."""
    guessing: float


def predictions(model: Model, split: Split) -> pd.DataFrame:
    """A row of `PREDICTIONS` for each held-out sentence. The caller fills in `model` and `fold`."""
    rows, sentences = [], split.held_out
    for each, nodes in zip(sentences, model.predict([s.tree for s in sentences]), strict=True):
        judged = {
            span: {"label": label, **top_label(nodes[span], model.labels)._asdict()}
            for span, label in each.labels.items()
            if label in model.labels
        }
        root, words = judged.pop(each.tree.span), each.tree.words()
        phrases = [
            span._asdict() | phrase | {"seen": split.is_seen(words[span.start : span.end])}
            for span, phrase in judged.items()
        ]
        values = each.codebook.values
        if each.label in values:
            [expected], _ = Scale(values).score(nodes[each.tree.span][None], model.labels)
            root |= {"value": values[each.label], "expected": expected}
        rows.append(
            {"id": each.id, "tree": str(each.tree), "author": each.author, **root}
            | {
                "phrases": phrases,
                "switches": each.switches,
                "by_lexicon": by_lexicon(each.reasons),
            }
        )
    return pd.DataFrame(rows, columns=PREDICTIONS.names)


def on_sentences(rows: pd.DataFrame) -> Accuracy | None:
    return _accuracy(rows, _groups(rows), len(rows))


def on_scale(rows: pd.DataFrame) -> tuple[float | None, float | None]:
    """Pearson's correlation and the mean absolute error, on the sentences that have a value."""
    pairs = rows.reindex(columns=["value", "expected"]).dropna().astype(float)
    if pairs.empty:
        return None, None
    value, expected = pairs["value"], pairs["expected"]
    correlation = float(value.corr(expected)) if (pairs.nunique() > 1).all() else None
    return correlation, float((value - expected).abs().mean())


def on_phrases(rows: pd.DataFrame) -> Accuracy | None:
    """Accuracy on the phrases that are new to the model. It may just remember the others."""
    new = [[phrase for phrase in cell if not phrase["seen"]] for cell in rows["phrases"]]
    sizes = np.array(list(map(len, new)), np.intp)
    phrases = pd.DataFrame([phrase for cell in new for phrase in cell])
    return _accuracy(phrases, np.repeat(_groups(rows), sizes), int(np.count_nonzero(sizes)))


def on_lexicon_picks(rows: pd.DataFrame, seed: int) -> Accuracy | None:
    """Accuracy on a balanced sample of the sentences that a lexicon word selected."""
    picked = rows[rows["by_lexicon"].astype(bool)]
    if picked.empty:
        return None
    sample = balance(picked["label"].tolist(), set(rows["label"]), np.random.default_rng(seed))
    return on_sentences(picked.iloc[sample])


def majority_baseline(nodes: pd.DataFrame) -> float:
    """The accuracy of always predicting the commonest label."""
    return float(nodes["label"].value_counts(normalize=True).max())


def paired_test(rows: pd.DataFrame, others: pd.DataFrame) -> float:
    """The p-value of the difference between two models' accuracies.

    This is an exact permutation test that flips the sign of each author's difference. Without
    authors, it is McNemar's exact test.
    """
    leads = np.bincount(_groups(rows), 1.0 * _right(rows) - _right(others)).astype(int)
    chance_of_total = np.ones(1)
    for lead in np.abs(leads[leads != 0]):
        chance_of_total = np.convolve(chance_of_total, [0.5, *[0] * (lead - 1), 0.5])
    lesser_total = min(leads[leads > 0].sum(), -leads[leads < 0].sum())
    return min(2 * float(chance_of_total[: lesser_total + 1].sum()), 1.0)


def interval(right: Flags, groups: Integers) -> tuple[float, float]:
    """Wilson's 95% interval for accuracy. One author's sentences tend to be right or wrong
    together, so it uses their effective sample size (Korn and Graubard 1998)."""
    share, size, count = float(right.mean()), float(len(right)), len(np.unique(groups))
    z = float(ndtri(0.975))
    if count == 1 < len(right):
        return 0.0, 1.0  # One author says nothing about the next.
    if count < len(right):
        spread = np.square(np.bincount(groups, right - share)).sum() * count / (count - 1)
        design_effect = spread / (size * share * (1 - share)) if 0 < share < 1 else size / count
        size *= float((z / stdtrit(count - 1, 0.975)) ** 2 / max(design_effect, 1))
    centre = size * share + z**2 / 2
    margin = z * (size * share * (1 - share) + z**2 / 4) ** 0.5
    low, high = np.clip(np.array([centre - margin, centre + margin]) / (size + z**2), 0, 1).tolist()
    return low, high


def _accuracy(nodes: pd.DataFrame, groups: Integers, sentences: int) -> Accuracy | None:
    if nodes.empty:
        return None
    right = _right(nodes)
    share, baseline = float(right.mean()), majority_baseline(nodes)
    return Accuracy(sentences, share, interval(right, groups), len(nodes), baseline)


def _right(nodes: pd.DataFrame) -> Flags:
    return (nodes["predicted"] == nodes["label"]).to_numpy()


def _groups(rows: pd.DataFrame) -> Integers:
    return author_groups(rows["author"].tolist())
