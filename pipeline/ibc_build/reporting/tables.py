"""The tables of a study. The report and the dataset card both show these."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

import pandas as pd

from ibc_build.corpus.sentences import detokenize
from ibc_build.models.ngrams import Ngram
from ibc_build.reporting.sources import givers
from ibc_build.reporting.treebank import Treebank
from ibc_build.study.figures import Figures
from ibc_build.study.scheme import accepted
from ibc_build.treebank.sentence import Sentence
from ibc_build.treebank.tokens import CLITIC

FUNNEL = {
    "documents": "Documents",
    "with_status": "Documents under either side's rule",
    "sentences": "Sentences",
    "usable": "Distinct, of usable length",
    "lexicon": "With a lexicon word",
    "bigram": "With a sticky bigram",
    "either": "With either",
    "balanced": "Candidates, balanced",
    "candidates": "Candidates",
    "triaged": "Kept by triage",
}
DEEPEST = 10
"""Labels at this depth or deeper are rare, so they share one row."""

FEWEST_FOR_ALPHA = 20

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
_SOURCES = {
    "server": "the annotation server",
    "crowdflower": "CrowdFlower",
    "labelstudio": "Label Studio, where earlier answers can be changed",
    "table": "an imported table",
}
_STATUSES = {
    "failed_quiz": "failed the quiz",
    "unfinished_quiz": "did not finish the quiz",
    "removed": "removed for missing gold",
    "wrong_country": "outside the allowed countries",
    "flagged": "flagged by the platform",
    "not_submitted": "without a valid submission",
    "disagrees": "too often at odds with the others",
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


class Table:
    """Floats are shown as percentages, and None as a dash. `text_columns` precede the figures.
    The `note` explains the table's terms to a reader who has not seen the manual."""

    def __init__(
        self,
        title: str,
        header: Iterable[str],
        rows: Iterable[Iterable[object]],
        text_columns: int = 1,
        note: str = "",
    ):
        self.title, self.header, self.text_columns = title, list(header), text_columns
        self.rows, self.note = [list(map(_cell, row)) for row in rows], note

    @property
    def width(self) -> int:
        """About how many characters wide it must be, given that only text can wrap."""
        total = 0
        for number, (name, *cells) in enumerate(zip(self.header, *self.rows, strict=True)):
            longest = max(map(len, ["", *name.split(), *cells]))
            wrapped = 20 if longest > 40 else min(longest, 13)
            total += 2 + (wrapped if number < self.text_columns else longest)
        return total


def _cell(value: object) -> str:
    """
    >>> [_cell(value) for value in (1234, 0.5, None, "a")]
    ['1,234', '50.0%', '–', 'a']
    """
    match value:
        case None:
            return "–"
        case int():
            return f"{value:,}"
        case float():
            return f"{value:.1%}"
    return str(value)


def between(interval: Sequence[float]) -> str:
    return "{:.1f} to {:.1f}".format(*(100 * end for end in interval))


def group_name(group: Sequence[str]) -> str:
    return ", ".join(value or "(none)" for value in group)


def positions(estimate: Figures) -> Table:
    found = estimate["positions"]
    rows = (
        [group_name(g["group"]), g["method"], _number(g["position"]), _range(g), g["sentences"]]
        for g in found
    )
    header = [group_name(estimate["by"]), "Method", "Position", "95% interval", "Sentences"]
    used = sorted({group["method"] for group in found})
    note = " ".join(f"The method “{name}” {_METHODS[name]}." for name in used)
    return Table("Positions", header, rows, 2, note)


def outside_scores(against: Figures) -> Table:
    parts = {"All": against["overall"]} | {f"Within {k}": v for k, v in against["within"].items()}
    rows = ([name, r["groups"], _number(r["r"]), _range(r)] for name, r in parts.items() if r)
    return Table(
        f"Against {against['column']} in {against['file']}",
        ["", "Groups", "Correlation", "95% interval"],
        rows,
        note="Pearson's correlation is 1 or -1 for a perfect match and 0 for none. Parties are "
        "easy to tell apart, so the correlation within a party is the harder test.",
    )


def funnel(selection: Figures) -> Table:
    steps = selection["funnel"]
    rows = ([FUNNEL[step], *counts.values()] for step, counts in steps.items())
    note = "Candidates are the sentences from which the tasks are drawn."
    if "either" in steps:
        note += (
            " A lexicon word is in a list of words that often carry opinion. A sticky bigram is a "
            "pair of words that belong together and are typical of one side. Balancing leaves each "
            "side equally many."
        )
    if "triaged" in steps:
        note += " Triage keeps those that seem likely to take a side."
    header = ["Step", *(side or "All" for side in steps["documents"])]
    return Table("From corpus to candidates", header, rows, note=note)


def bigrams(selection: Figures, top: int = 25) -> list[Table]:
    if selection.get("filter") == "none":  # They selected nothing.
        return []
    parts = {"The stickiest bigrams": slice(top), "The other sticky bigrams": slice(top, None)}
    sides = selection["bigrams"].items()
    return [
        Table(title, ["Side", "Bigrams"], ([s, _listed(found[part])] for s, found in sides), 2)
        for title, part in parts.items()
        if any(found[part] for _, found in sides)
    ]


def workers(aggregation: Figures) -> Table:
    figures, sources = aggregation["workers"], aggregation["sources"]
    statuses = figures["statuses"]
    rows = [
        *([f"Workers: {_STATUSES.get(s, _plain(s))}", n] for s, n in statuses.items() if n),
        ["Quiz pass rate", figures["quiz_pass_rate"] if aggregation["gold"]["scored"] else None],
        *(
            [["Quiz pass rate at the first of two attempts", figures["first_attempt_pass_rate"]]]
            if "server" in sources
            else []
        ),
        ["Removed after passing", figures["removal_rate"]],
        ["Gold questions", aggregation["gold"]["scored"]],
        ["Judgments, gold included", aggregation["judgments"]],
        ["Judgments counted as votes", aggregation["counted_judgments"]],
        *([f"Votes from {_SOURCES.get(name, name)}", count] for name, count in sources.items()),
    ]
    note = (
        "Gold questions have an answer that the researchers know. Workers meet some in an opening "
        "quiz, and more hidden among their tasks. Only the trusted workers' judgments count. A "
        "judgment is one worker's answers to one task."
    )
    return Table("Workers and gold", ["", "Value"], rows, note=note)


def hardest_gold(gold: pd.DataFrame, count: int = 8) -> Table:
    """`gold` has each question's `phrase`, `correct` answer, times `seen` and share `right`."""
    worst = gold[gold["right"] < 1].nsmallest(count, "right")
    rows = (
        [phrase, " or ".join(accepted(correct)), seen, right]
        for phrase, correct, seen, right in worst[["phrase", "correct", "seen", "right"]].to_numpy()
    )
    header = ["Phrase", "Expected answer", "Workers", "Right"]
    return Table("The gold that workers missed most", header, rows, 2)


def agreement(aggregation: Figures) -> list[Table]:
    votes = aggregation["votes"]
    rows = [
        ["Voting method", {"bayes": "Bayesian"}.get(aggregation["method"], aggregation["method"])],
        ["Fully judged nodes on which workers agreed", votes["node_agreement"]],
        ["Ties", votes["ties"]],
        ["Labels that the researchers corrected", votes["corrections"]],
        *([f"Sentences dropped: {_plain(why)}", n] for why, n in votes["dropped"].items()),
        ["Tasks that need more judgments", aggregation["unfinished_tasks"]],
    ]
    note = "A node is a sentence, or a phrase of it, that was judged."
    shown = [Table("Votes", ["", "Value"], rows, note=note)]
    if aggregation["judgments"] and (alphas := aggregation["agreement"]):
        shown.append(_alphas(alphas))
    return shown


def _alphas(alphas: Figures) -> Table:
    level, parts = alphas["overall"].get("level", "nominal"), {"All": alphas["overall"]}
    note = "Alpha is 0 if workers agree only as often as chance would have it, and 1 if always. "
    note += {
        "nominal": "Nominal alpha counts all disagreements alike.",
        "ordinal": "Ordinal alpha counts a disagreement by how far apart the answers are in rank.",
    }.get(level, "")
    if level == "ordinal":
        parts["All, as interval alpha"] = alphas["by_level"]["interval"]
        note += " Interval alpha counts it by the difference of their values."
    if len(depths := alphas["by_depth"]) > 1:
        parts |= {f"Depth {n}": a for n, a in enumerate(depths) if a["nodes"] >= FEWEST_FOR_ALPHA}
        note += (
            " Depth 0 is the sentence, and its phrases lie deeper. Depths with fewer than "
            f"{FEWEST_FOR_ALPHA} nodes are left out."
        )
    rows = (
        [name, each["nodes"], _number(each["alpha"]), _range(each["interval"])]
        for name, each in parts.items()
    )
    title = f"Krippendorff's {level} alpha among trusted workers"
    return Table(title, ["", "Nodes", "Alpha", "95% interval"], rows, note=note)


def language_models(aggregation: Figures) -> list[Table]:
    """The alternative annotator test (Calderon et al. 2025), and where each model differs."""
    tested = aggregation["models"]
    rows = (
        [
            *(
                name,
                "passed" if test["passed"] else "failed" if test["tested_workers"] else "untested",
            ),
            *(test["tasks"], test["tested_workers"], test["winning_rate"], test["advantage"]),
            *(test["agreement"], test["leans_to"]),
        ]
        for name, test in tested.items()
    )
    header = ["Model", "Result", "Tasks", "Workers", "Winning rate", "Advantage", "Agreement"]
    note = (
        "The alt-test (Calderon et al. 2025) asks whether a language model could replace a worker. "
        "It leaves out one worker at a time, and sees whether that worker or the model is closer "
        "to the others. The winning rate is the share of the workers whom the model could replace, "
        "given an allowance for its lower cost, and half is a pass. The advantage is how often the "
        "model was at least as close. Agreement is how often it gave the workers' answer."
    )
    by_answer = (
        [name, answer, test["agreement_by_answer"].get(answer), f"{100 * lean:+.1f}"]
        for name, test in tested.items()
        for answer, lean in test["lean"].items()
    )
    leaning = "Lean is how much more often than workers the model gave this answer, in points."
    return [
        Table("The alt-test", [*header, "Leans to"], rows, 2, note),
        Table("By answer", ["Model", "Answer", "Agreement", "Lean"], by_answer, 2, leaning),
    ]


def size(treebank: Treebank, aggregation: Figures) -> Table:
    sentences, nodes = len(treebank.rows), treebank.by_depth.total()
    rows = [["Sentences", sentences]]
    rows += [[f"Labelled {name}", treebank.by_depth[0, name]] for name in treebank.labels]
    note = ""
    if nodes > sentences:
        rows.append(["That switch polarity", sum(treebank.switches)])
        rows.append(["Labelled sentences and phrases", nodes])
        note = "A sentence switches polarity if a phrase opposes a larger one around it."
    for basis, count in aggregation.get("labels_by_basis", {}).items():
        rows.append([f"Labels by {givers(basis, aggregation['simulated'])}", count])
    return Table("The treebank", ["", "Count"], rows, note=note)


def splits(parts: Mapping[str, Sequence[Sentence]], labels: Sequence[str]) -> Table:
    rows = []
    for name, part in parts.items():
        authors, counts = {s.author.casefold() for s in part} - {""}, Counter(s.label for s in part)
        rows.append([name, len(authors), len(part), *(counts[label] for label in labels)])
    return Table("Splits", ["Split", "Authors", "Sentences", *labels], rows)


def depth_counts(treebank: Treebank) -> pd.DataFrame:
    """A row for each depth, and a column for each label."""
    counts, labels = Counter[tuple[int, str]](), treebank.labels
    for (level, label), count in treebank.by_depth.items():
        counts[min(level, DEEPEST), label] += count
    levels = range(max(level for level, _ in counts) + 1)
    names = [str(level) if level < DEEPEST else f"{DEEPEST}+" for level in levels]
    return pd.DataFrame({name: [counts[n, name] for n in levels] for name in labels}, names)


def depths(counts: pd.DataFrame) -> list[Table]:
    """The table, unless only sentences have labels."""
    note = "Depth 0 is the sentence, 1 a phrase directly inside it, and so on."
    table = Table("Labels by depth", ["Depth", *counts], counts.itertuples(), note=note)
    return [table] if len(counts) > 1 else []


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
        rows.append(row + [_number(result[key]) for key in scale])
    guesses = (first[part]["guessing"] for part in parts)
    rows.append(["The commonest label", evaluation["guessing"], None, None, *guesses])
    rows[-1] += [None] * len(scale)
    header = ["Model", "Sentences", "95% interval", "Against lr1"]
    header += [name for name, _ in parts.values()] + [_plain(key).capitalize() for key in scale]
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
    return _listed(detokenize(each.text) for each in found if not re.match(CLITIC, each.text))


def _number(value: float | None) -> str | None:
    return None if value is None else f"{value:z.2f}"


def _range(ends: Figures | Sequence[float] | None) -> str | None:
    """An interval, given as a pair or as `low` and `high`."""
    low, high = (ends["low"], ends["high"]) if isinstance(ends, dict) else ends or (None, None)
    return None if low is None else f"{_number(low)} to {_number(high)}"


def _against_baseline(margin: float, p_value: float | None) -> str | None:
    if p_value is None:
        return None
    return f"{100 * margin:+.1f}, p {f'= {p_value:.3f}' if p_value >= 0.001 else '< 0.001'}"


def _listed(phrases: Iterable[str]) -> str | None:
    return "\N{NO-BREAK SPACE}· ".join(phrases) or None


def _plain(name: str) -> str:
    return name.replace("_", " ")
