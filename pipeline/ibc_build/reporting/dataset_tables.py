"""The tables on how a dataset was made and what it holds, for the report and the dataset card."""

from collections import Counter
from collections.abc import Mapping, Sequence

import pandas as pd

from ibc_build.reporting.sources import givers
from ibc_build.reporting.tables import Table, decimal, ends_of, listed, plain
from ibc_build.reporting.treebank import Treebank
from ibc_build.study.figures import Figures
from ibc_build.study.scheme import accepted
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

FEWEST_FOR_ALPHA = 20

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
        Table(title, ["Side", "Bigrams"], ([s, listed(found[part])] for s, found in sides), 2)
        for title, part in parts.items()
        if any(found[part] for _, found in sides)
    ]


def workers(aggregation: Figures) -> Table:
    figures, sources = aggregation["workers"], aggregation["sources"]
    statuses, origins = figures["statuses"], {} if aggregation["simulated"] else sources
    rows = [
        *([f"Workers: {_STATUSES.get(s, plain(s))}", n] for s, n in statuses.items() if n),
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
        *([f"Votes from {_SOURCES.get(name, name)}", count] for name, count in origins.items()),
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
    votes, alphas = aggregation["votes"], aggregation["agreement"]
    usual = "median" if alphas and "ordinal" in alphas["by_level"] else "majority"
    rows = [
        ["Voting method", "Bayesian" if aggregation["method"] == "bayes" else usual],
        ["Fully judged nodes on which workers agreed", votes["node_agreement"]],
        ["Ties", votes["ties"]],
        ["Labels that the researchers corrected", votes["corrections"]],
        *([f"Sentences dropped: {plain(why)}", n] for why, n in votes["dropped"].items()),
        ["Tasks that need more judgments", aggregation["unfinished_tasks"]],
    ]
    note = "A node is a sentence, or a phrase of it, that was judged."
    shown = [Table("Votes", ["", "Value"], rows, note=note)]
    if aggregation["judgments"] and alphas:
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
        [name, each["nodes"], decimal(each["alpha"]), ends_of(each["interval"])]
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
