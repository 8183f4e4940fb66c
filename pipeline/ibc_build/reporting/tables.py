"""The tables of a study. The report and the dataset card both show these."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain

import pandas as pd

from ibc_build.aggregation.statistics import TreebankFigures
from ibc_build.models.ngrams import Ngram
from ibc_build.reporting.palette import ordered
from ibc_build.study.figures import Figures
from ibc_build.treebank.sentence import Sentence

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

_SOURCES = {
    "server": "the annotation server",
    "crowdflower": "CrowdFlower",
    "labelstudio": "Label Studio, where earlier answers can be changed",
}


class Table:
    """Floats are shown as percentages, and None as a dash. `text_columns` precede the figures."""

    def __init__(
        self,
        title: str,
        header: Iterable[str],
        rows: Iterable[Iterable[object]],
        text_columns: int = 1,
    ):
        self.title, self.header, self.text_columns = title, list(header), text_columns
        self.rows = [list(map(_cell, row)) for row in rows]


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


def funnel(selection: Figures) -> Table:
    steps = selection["funnel"]
    rows = ([FUNNEL[step], *counts.values()] for step, counts in steps.items())
    return Table("From corpus to candidates", ["Step", *steps["documents"]], rows)


def bigrams(selection: Figures, top: int = 25) -> list[Table]:
    parts = {"The stickiest bigrams": slice(top), "The other sticky bigrams": slice(top, None)}
    sides = selection["bigrams"].items()
    return [
        Table(title, ["Side", "Bigrams"], ([s, _listed(found[part])] for s, found in sides), 2)
        for title, part in parts.items()
    ]


def workers(aggregation: Figures) -> Table:
    figures, sources = aggregation["workers"], aggregation["sources"]
    rows = [
        *([f"Workers: {_plain(name)}", n] for name, n in figures["statuses"].items() if n),
        ["Quiz pass rate", figures["quiz_pass_rate"]],
        *(
            [["Quiz pass rate at the first of two attempts", figures["first_attempt_pass_rate"]]]
            if "server" in sources
            else []
        ),
        ["Removed after passing", figures["removal_rate"]],
        ["Gold paths scored", aggregation["gold"]["scored"]],
        ["Judgments, gold included", aggregation["judgments"]],
        ["Judgments counted as votes", aggregation["counted_judgments"]],
        *([f"Votes from {_SOURCES[name]}", count] for name, count in sources.items()),
    ]
    return Table("Workers and gold", ["", "Value"], rows)


def hardest_gold(gold: pd.DataFrame, count: int = 8) -> Table:
    """`gold` has each question's `phrase`, `correct` answer, times `seen` and share `right`."""
    rows = gold[gold["right"] < 1].nsmallest(count, "right")[["phrase", "correct", "seen", "right"]]
    header = ["Phrase", "Answer", "Workers", "Right"]
    return Table("The gold that workers missed most", header, rows.itertuples(index=False), 2)


def agreement(aggregation: Figures) -> list[Table]:
    votes = aggregation["votes"]
    rows = [
        ["Method", aggregation["method"]],
        ["Fully judged nodes with an agreed answer", votes["node_agreement"]],
        ["Ties", votes["ties"]],
        ["Labels that the researchers corrected", votes["corrections"]],
        *([f"Sentences dropped: {_plain(why)}", n] for why, n in votes["dropped"].items()),
        ["Tasks that need more judgments", aggregation["unfinished_tasks"]],
    ]
    shown = [Table("Votes", ["", "Value"], rows)]
    if alphas := aggregation["agreement"]:
        levels = [("All", alphas["overall"]), *enumerate(alphas["by_depth"])]
        rows = [[depth, *_alpha(each)] for depth, each in levels]
        header = ["Depth", "Nodes", "Alpha", "95% interval"]
        shown.append(Table("Krippendorff's alpha among trusted workers", header, rows))
    return shown


def size(treebank: Sequence[Sentence], sides: Sequence[str]) -> Table:
    labels = labels_of(treebank, sides)
    rows = [
        ["Sentences", len(treebank)],
        *([f"Labelled {name}", sum(s.label == name for s in treebank)] for name in labels),
        ["That switch polarity", sum(sentence.switches for sentence in treebank)],
        ["Labelled nodes, sentences included", sum(len(s.labels) for s in treebank)],
    ]
    return Table("The treebank", ["", "Count"], rows)


def splits(parts: Mapping[str, Sequence[Sentence]], sides: Sequence[str]) -> Table:
    labels = labels_of(chain(*parts.values()), sides)
    rows = []
    for name, part in parts.items():
        authors, counts = {s.author.casefold() for s in part} - {""}, Counter(s.label for s in part)
        rows.append([name, len(authors), len(part), *(counts[label] for label in labels)])
    return Table("Splits", ["Split", "Authors", "Sentences", *labels], rows)


def labels_of(treebank: Iterable[Sentence], sides: Sequence[str]) -> list[str]:
    return ordered({label for each in treebank for label in each.labels.values()}, sides)


def depth_counts(treebank: Sequence[Sentence], sides: Sequence[str]) -> pd.DataFrame:
    """A row for each depth, and a column for each label."""
    labels = labels_of(treebank, sides)
    counts = pd.DataFrame(TreebankFigures.of(treebank, labels).labels_by_depth)[labels]
    names = [str(depth) if depth < DEEPEST else f"{DEEPEST}+" for depth in counts.index]
    return counts.groupby(pd.Index(names), sort=False).sum()


def depths(counts: pd.DataFrame) -> Table:
    return Table("Labels by depth", ["Depth", *counts], counts.itertuples())


def accuracies(evaluation: Figures) -> Table:
    parts = {"phrases": "Phrases", "switches": "Switches", "lexicon_only": "Lexicon picks"}
    rows = []
    for name, result in evaluation["models"].items():
        margin = _against_baseline(result["margin"], result["p_value"])
        subsets = (result[part] and result[part]["accuracy"] for part in parts)
        rows.append([name, result["accuracy"], between(result["interval"]), margin, *subsets])
    first = next(iter(evaluation["models"].values()))
    guesses = (first[part] and first[part]["guessing"] for part in parts)
    rows.append(["The commonest label", evaluation["guessing"], None, None, *guesses])
    header = ["Model", "Sentences", "95% interval", "Against lr1", *parts.values()]
    return Table("Cross-validated accuracy", header, rows)


def ngrams(model: str, found: Mapping[int, Mapping[str, Sequence[Ngram]]]) -> Table:
    labels = list(next(iter(found.values())))
    rows = (
        [length, *(_listed(each.text for each in lists[label]) for label in labels)]
        for length, lists in found.items()
    )
    header = ["n", *(f"Most {label}" for label in labels)]
    return Table(f"The most partisan n-grams, by {model}", header, rows, len(header))


def _alpha(found: Figures) -> list[object]:
    value = None if found["alpha"] is None else f"{found['alpha']:.2f}"
    interval = found["interval"] and "{:.2f} to {:.2f}".format(*found["interval"])
    return [found["nodes"], value, interval]


def _against_baseline(margin: float, p_value: float | None) -> str | None:
    if p_value is None:
        return None
    return f"{100 * margin:+.1f}, p {f'= {p_value:.3f}' if p_value >= 0.001 else '< 0.001'}"


def _listed(phrases: Iterable[str]) -> str | None:
    return "\N{NO-BREAK SPACE}· ".join(phrases) or None


def _plain(name: str) -> str:
    return name.replace("_", " ")
