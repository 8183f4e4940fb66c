"""The tables on what models learnt: their accuracy, their phrases and the positions they give."""

import re
from collections.abc import Iterable, Mapping, Sequence

from ibc_build.corpus.sentences import detokenize
from ibc_build.models.ngrams import Ngram
from ibc_build.reporting.tables import Table, between, decimal, ends_of, listed, plain
from ibc_build.study.figures import Figures
from ibc_build.treebank.tokens import CLITIC

MODEL_MEANINGS = {
    "random": "a coin toss",
    "lr1": "logistic regression on a sentence's words, which is the baseline",
    "lr2": "logistic regression on words, which also learns from the labels of phrases",
    "lr3": "logistic regression on words and on features of the syntax",
    "lr-w2v": "logistic regression on the mean of pretrained word vectors",
    "lr-tfidf": "logistic regression on words, weighted by how rare they are",
    "rnn1": "a recursive neural network over the parse tree",
    "rnn2": "a recursive neural network that also learns from the labels of phrases",
    "rnn1-w2v": "a recursive neural network with pretrained word vectors",
    "rnn2-w2v": "a recursive neural network with pretrained word vectors and labelled phrases",
    "encoder": "a fine-tuned transformer",
}
_SUBSETS = {
    "phrases": ("Phrases", "the labelled phrases that no training sentence has"),
    "switches": ("Switches", "the sentences that have phrases on opposite sides"),
    "lexicon_only": (
        "Lexicon picks",
        "the sentences that were selected by a word list, without looking at the authors' sides",
    ),
}
_METHODS = {
    "model": "is a trained model's mean score, whose interval does not allow for the model's bias",
    "sides": "compares a group's words with those of other authors on each side",
    "corrected": "adjusts a model's score by people's labels on a random sample, so that the "
    "interval holds even if the model is biased",
}
_BY_PEOPLE_ALONE = "is the mean of people's answers on a random sample of the group's sentences"


def group_name(group: Sequence[str]) -> str:
    return ", ".join(value or "(none)" for value in group)


def positions(estimate: Figures) -> Table:
    found = estimate["positions"]
    rows = (
        [group_name(g["group"]), g["method"], decimal(g["position"]), ends_of(g), g["sentences"]]
        for g in found
    )
    header = [group_name(estimate["by"]), "Method", "Position", "95% interval", "Sentences"]
    used = sorted({group["method"] for group in found})
    meanings = _METHODS | ({} if estimate["model"] else {"corrected": _BY_PEOPLE_ALONE})
    note = " ".join(f"The method “{name}” {meanings[name]}." for name in used)
    return Table("Positions", header, rows, 2, note)


def outside_scores(against: Figures) -> Table:
    parts = {"All": against["overall"]} | {f"Within {k}": v for k, v in against["within"].items()}
    rows = ([name, r["groups"], decimal(r["r"]), ends_of(r)] for name, r in parts.items() if r)
    return Table(
        f"Against {against['column']} in {against['file']}",
        ["", "Groups", "Correlation", "95% interval"],
        rows,
        note="Pearson's correlation is 1 or -1 for a perfect match and 0 for none. Parties are "
        "easy to tell apart, so the correlation within a party is the harder test.",
    )


def accuracies(evaluation: Figures) -> Table:
    results = evaluation["models"]
    first = next(iter(results.values()))
    parts = {part: about for part, about in _SUBSETS.items() if first[part]}
    scale = ["correlation", "mean_error"] if evaluation.get("values") else []
    rows = []
    for name, result in results.items():
        margin = _against_baseline(result["margin"], result["p_value"])
        subsets = (result[part] and result[part]["accuracy"] for part in parts)
        row = [name, result["accuracy"], between(result["interval"]), margin, *subsets]
        rows.append(row + [decimal(result[key]) for key in scale])
    guesses = (first[part]["guessing"] for part in parts)
    rows.append(["The commonest label", evaluation["guessing"], None, None, *guesses])
    rows[-1] += [None] * len(scale)
    header = ["Model", "Sentences", "95% interval", "Against lr1"]
    header += [name for name, _ in parts.values()] + [plain(key).capitalize() for key in scale]
    notes = [
        *(f"{name} is {MODEL_MEANINGS[name]}." for name in results if name in MODEL_MEANINGS),
        "The last row is what always guessing one label would score.",
        "“Against lr1” is the gain in points, and p is how often chance alone gives such a gap.",
        *(f"“{name}” are {meaning}." for name, meaning in parts.values()),
    ]
    if scale:
        notes.append("Correlation and mean error compare predicted and given values on the scale.")
    return Table("Cross-validated accuracy", header, rows, note=" ".join(notes))


def ngrams(model: str, found: Mapping[int, Mapping[str, Sequence[Ngram]]]) -> Table:
    labels = list(next(iter(found.values())))
    rows = (
        [length, *(_phrases(lists[label]) for label in labels)]
        for length, lists in found.items()
        if any(lists.values())
    )
    header = ["Words", *(f"Most {label}" for label in labels)]
    note = f"{model} is {MODEL_MEANINGS[model]}."
    return Table(f"The most telling phrases, by {model}", header, rows, len(header), note)


def _phrases(found: Iterable[Ngram]) -> str | None:
    """As their authors wrote them, and without those that start in the middle of a word."""
    return listed(detokenize(each.text) for each in found if not re.match(CLITIC, each.text))


def _against_baseline(margin: float, p_value: float | None) -> str | None:
    if p_value is None:
        return None
    return f"{100 * margin:+.1f}, p {f'= {p_value:.3f}' if p_value >= 0.001 else '< 0.001'}"
