"""The arrays must give what the same work on each `Tree` gives."""

from random import Random

import numpy as np
import pandas as pd
import pytest

from ibc_build.aggregation.statistics import depth
from ibc_build.tasks.table import phrases_by_task
from ibc_build.treebank import tree_arrays
from ibc_build.treebank.formats import bracketed
from ibc_build.treebank.sentence import Sentence
from ibc_build.treebank.tokens import cut
from ibc_build.treebank.tree_arrays import Spans, TreeArrays
from ibc_build.treebank.trees import Tree

WORDS = ["tax", "é", "税", "😀", "(", ":)", "a\\", "-", "1\u00a02", "``"]
LABELS = ["left", "right", "über"]


def random_tree(rng, start=0, levels=4):
    if not levels or rng.random() < 0.25:
        return Tree.leaf("X", rng.choice(WORDS), start)
    children = []
    for _ in range(rng.randint(1, 3)):
        children.append(random_tree(rng, children[-1].span.end if children else start, levels - 1))
    return Tree.phrase(rng.choice(["S", "NP"]), *children)


def random_path(tree, rng):
    below = random_path(rng.choice(tree.children), rng) if tree.children else []
    return [span for span in below if span != tree.span and rng.random() < 0.8] + [tree.span]


@pytest.fixture(params=range(3))
def tasks(request, monkeypatch):
    monkeypatch.setattr(tree_arrays, "_TREES_AT_ONCE", 7)
    rng, rows = Random(request.param), []
    for number in range(60):
        tree = random_tree(rng)
        spans, gaps = random_path(tree, rng), ["", " ", "  ", *["\t"][: number % 5 == 0]]
        text = "".join(word + rng.choice(gaps) for word in tree.words())
        text = text.replace("``", "“") if number % 2 else text
        path = [span._asdict() for span in spans]
        rows.append((f"s{number}", text, str(tree), path, tree, spans))
    return pd.DataFrame(rows, columns=["id", "text", "tree", "path", "parsed", "spans"])


def test_phrases(tasks):
    expected = {t.id: cut(t.text, t.parsed.words(), t.spans) for t in tasks.itertuples()}
    assert phrases_by_task(tasks) == expected
    assert phrases_by_task(tasks[:0]) == {}


def test_depths(tasks):
    found = TreeArrays(tasks["tree"]).depths(Spans.of(tasks["path"]))
    assert found.tolist() == [depth(t.parsed, at) for t in tasks.itertuples() for at in t.spans]


def test_labelled_brackets_leave_out_trees_without_labels(tasks):
    rng, is_labelled = Random(0), tasks.index % 3 == 1
    labels = [{at: rng.choice(LABELS) for at in spans} for spans in tasks["spans"][is_labelled]]
    nodes = Spans.of(tasks["path"].where(is_labelled, None))
    codes = np.array([LABELS.index(name) for each in labels for name in each.values()])
    expected = map(
        Sentence, tasks["id"][is_labelled], tasks["parsed"][is_labelled], labels, strict=True
    )
    found = TreeArrays(tasks["tree"]).relabelled(nodes, LABELS, codes)
    assert found == list(map(bracketed, expected))
