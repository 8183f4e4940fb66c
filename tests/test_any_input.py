"""Whatever is done to a file, its reader gives a result or our own error."""

import json
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import ROOT, Crowd, workbook

import ibc_build as ibc
from ibc_build.corpus.words import Words
from ibc_build.io.tables import read_table
from ibc_build.selection.liwc import read_lexicon
from ibc_build.tasks.gold import read_gold
from ibc_build.treebank.trees import read_parses, read_tree

PIECES = [
    *'",;\t\n\r[](){}:*%-\\ \0',
    "",
    "NA",
    "null",
    "-1",
    "1e999",
    "9" * 30,
    "true",
    "é",
    "\ufeff",
]
junk = st.sampled_from(PIECES).map(str.encode) | st.binary(max_size=3)
edits = st.lists(st.tuples(st.floats(0, 1), st.integers(0, 12), junk), min_size=1, max_size=3)


def damaged(content, edits):
    for where, removed, added in edits:
        start = int(where * len(content))
        content = content[:start] + added + content[start + removed :]
    return content


def find_terms(path):
    lexicon = read_lexicon(path)
    return lexicon.hits(Words.of(["We kill kind of well-being."]), lexicon.categories).words


TREE = "(ROOT (S (NP (N Tax)) (VP (V hurts))))"
LABELS = [{"start": 0, "end": 2, "label": "left", "probability": 0.9}]
GOLD = b"\n".join((ROOT / "gold/gold.csv").read_bytes().split(b"\n")[:3])
READERS = {
    "a.csv": (b'Title\nid,text\n1,"a ""b""\nc"\n2,d\n', lambda path: read_table(path, ["text"])),
    "a.tsv": (b'id\ttext\n1\t"a\n2\tb"\n', lambda path: read_table(path, ["text"])),
    "a.xlsx": (workbook([["text"], ["a"], [1]]), lambda path: read_table(path, ["text"])),
    "a.dic": (b"%\n1\tanger\n2\tx\n%\nkill*\t1\nkind\t<of>1/2\n(2) of\t(1)2\n", find_terms),
    "a.dicx": (b"DicTerm,anger,x\nkill*,X,\n(we) kind of,,X\n", find_terms),
    "gold.csv": (GOLD, lambda path: read_gold(path, ["liberal", "conservative", "neutral"])),
    "a.jsonl": (json.dumps({"id": 1, "tree": TREE, "labels": LABELS}).encode(), ibc.read_treebank),
    "a.trees": (b"(1 (0 Tax) (2 (2 hurts) (2 .)))\n", ibc.read_treebank),
    "votes.csv": (b"task,worker,label\n1,a,x\n1,b,y\n2,a,x\n", ibc.vote),
}


@pytest.mark.parametrize("name", READERS)
def test_files(write, name):
    content, read = READERS[name]
    assert read(write(name, content)) is not None

    @given(edits)
    def check(edits):
        with suppress(ibc.InputError):
            read(write(name, damaged(content, edits)))

    check()


@given(edits)
def test_a_corpus_s_own_trees(edits):
    brackets = damaged(f"( (S (NP-1 (-NONE- *)) (V Go))) {TREE}".encode(), edits)
    with suppress(ibc.InputError):
        for tree in read_parses(brackets.decode(errors="replace")):
            assert read_tree(str(tree)) == tree


def crowdflower(study):
    crowd = Crowd(study).admit("ann")
    crowd.judge("ann", crowd.tasks[0], "liberal")
    return crowd.save()


def label_studio(study):
    crowd, tasks = Crowd(study), []
    for number, task in enumerate([crowd.gold[0], crowd.tasks[0]]):
        result = [
            {
                "from_name": f"answer_{step + 1}",
                "type": "choices",
                "value": {"choices": ["liberal"]},
            }
            for step in range(int(task["steps"]))
        ]
        annotation = {"id": number, "completed_by": 7, "lead_time": 3.5, "result": result}
        annotation["created_at"] = "2026-01-01T10:00:00Z"
        tasks.append(
            {"id": number, "data": {"task_id": task["task_id"]}, "annotations": [annotation]}
        )
    (path := study.folder.parent / "export.json").write_text(json.dumps(tasks))
    return path


@pytest.mark.parametrize("make", [crowdflower, label_studio])
def test_reports(study, make):
    content = (report := make(study)).read_bytes()
    assert ibc.aggregate(study, report).judgments > 0

    @settings(max_examples=40)
    @given(edits)
    def check(edits):
        study.judgments.unlink(missing_ok=True)
        report.write_bytes(damaged(content, edits))
        with suppress(ibc.InputError):
            ibc.aggregate(study, report)
        with suppress(ibc.InputError):
            ibc.vote(report, label_column="answer_1")

    check()
