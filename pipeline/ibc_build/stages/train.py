"""`train`: from a treebank to a saved model, and its accuracy on sentences that it never saw."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from ibc_build.core.errors import InputError
from ibc_build.core.files import AnyPath, digest
from ibc_build.core.study import Study
from ibc_build.core.treebank import Sentence, read_treebank
from ibc_build.methods import splitting
from ibc_build.methods.accuracy import Accuracy, sentence_accuracy
from ibc_build.methods.models.catalogue import kind_of, save_model
from ibc_build.methods.models.training import Training


@dataclass(frozen=True)
class Trained:
    model: str
    treebank: str
    simulated: bool
    sentences: int
    """How many it was trained on."""
    left_out: dict[str, int]
    dimensions: int
    passes: int
    held_out: int
    held_out_authors: int | None
    """None unless authors are known and none is on both sides of the split."""
    accuracy: float | None
    interval: tuple[float, float] | None
    lexicon_only: Accuracy | None
    """On the held-out sentences that a lexicon word picked. The sticky bigrams that picked the rest
    were chosen by looking at the authors' sides."""


def train(
    study: Study,
    treebank: AnyPath | None = None,
    *,
    model: str = "rnn2",
    held_out: float = Training.held_out,
    dimensions: int = Training.dimensions,
    iterations: int = Training.iterations,
    l2: float = Training.l2,
    seed: int = 0,
) -> Trained:
    """Fit a model to the study's treebank or another, and save it as models/NAME."""
    kind, training = kind_of(model), Training(dimensions, iterations, l2, held_out)
    source = Path(treebank or study.treebank)
    is_own = source.resolve() == study.treebank.resolve()
    everything = read_treebank(study.require(source, "aggregate REPORT") if is_own else source)
    provenance = study.provenance(
        inputs=[source] if is_own else [],
        sources=[] if is_own else [(source.name, digest(source))],
        options=asdict(training),
        seed=seed,
        simulated=any(sentence.simulated for sentence in everything),
    )
    distinct = splitting.distinct(sorted(everything, key=lambda sentence: sentence.id))
    polar = splitting.polar(distinct)
    labels = _two_labels(polar, study.settings.scheme.sides, source)

    rng = np.random.default_rng(seed)
    split = splitting.hold_out(polar, held_out, rng)
    fit = kind.fit(split.training, labels, training, rng)
    overall = sentence_accuracy(fit.model, split.held_out)
    picked = [s for s in split.held_out if any(why.startswith("lexicon:") for why in s.reasons)]
    summary = Trained(
        model=model,
        treebank=source.name,
        simulated=provenance.simulated,
        sentences=len(split.training),
        left_out={
            "repeated": len(everything) - len(distinct),
            "neutral": len(distinct) - len(polar),
            "for_balance": len(polar) - len(split.training) - len(split.held_out),
        },
        dimensions=fit.model.dimensions,
        passes=fit.passes,
        held_out=len(split.held_out),
        held_out_authors=len({s.author.casefold() for s in split.held_out})
        if split.by_author
        else None,
        accuracy=overall.accuracy if overall else None,
        interval=overall.interval if overall else None,
        lexicon_only=sentence_accuracy(fit.model, splitting.balanced(picked, labels, rng)),
    )
    provenance.summary = asdict(summary)
    study.create()
    with study.locked():
        save_model(study.models / model, model, fit.model, provenance)
    return summary


def _two_labels(sentences: Sequence[Sentence], sides: Sequence[str], source: Path) -> list[str]:
    counts = Counter(sentence.label for sentence in sentences)
    if len(counts) != 2:
        found = ", ".join(f"{label!r} ({count})" for label, count in counts.most_common(10))
        remedy = "Collect more judgments." if len(counts) < 2 else "Correct or remove the others."
        problem = f"training needs sentences of two sides, but these have: {found or 'none'}."
        raise InputError(f"{problem} {remedy}", source)
    return list(sides) if set(sides) == set(counts) else sorted(counts)
