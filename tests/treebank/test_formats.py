import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ibc_build import InputError, read_treebank
from ibc_build.treebank.formats import bracketed
from ibc_build.treebank.trees import Span

TREE = "(ROOT (S (NP (DT The) (NN death) (NN tax)) (VP (VBZ is) (NP (DT a) (NN myth)))))"
ROOT = {"start": 0, "end": 6, "label": "L"}


@pytest.fixture
def read(write):
    def read(**fields):
        row = {"id": "s1", "tree": TREE, "labels": [ROOT]} | fields
        return read_treebank(write("trees.jsonl", "\n" + json.dumps(row)))

    return read


def test_a_node_takes_the_label_of_its_closest_labelled_ancestor(read):
    phrases = [{"start": 0, "end": 3, "label": "c"}, {"start": 4, "end": 6, "label": "n"}]
    [sentence] = read(labels=[ROOT, *phrases], text="The death tax is a myth")
    assert (
        bracketed(sentence) == "(l (l (c (c The) (c death) (c tax)) (l (l is) (n (n a) (n myth)))))"
    )


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"text": "The estate tax is a myth"}, "leaf 2 of the tree is 'death'.*'estate"),
        ({"labels": [ROOT | {"end": 3}]}, "the root has no label"),
        ({"labels": [ROOT, ROOT | {"end": 2}]}, "no node covers tokens 0 to 2"),
        ({"labels": [ROOT, ROOT | {"label": "c"}]}, "exactly one label"),
        ({"labels": "liberal"}, "Give a list"),
        ({"labels": [ROOT | {"probability": 80}]}, "the probability 80"),
        ({"labels": [ROOT | {"probability": "high"}]}, "the probability 'high'"),
        ({"labels": None}, "Give a list"),
        ({"tree": "(S (X a)"}, "not one whole tree"),
    ],
)
def test_a_bad_row_is_named(read, fields, message):
    with pytest.raises(InputError, match=f"trees.jsonl, line 2: in sentence s1, .*{message}"):
        read(**fields)


def test_a_label_counts_as_much_as_its_probability(read):
    phrase = {"start": 0, "end": 3, "label": "c", "probability": None}
    [sentence] = read(labels=[ROOT | {"probability": 0.75}, phrase])
    assert [sentence.weight(span) for span in sentence.labels] == [0.75, 1]


def test_brackets_label_every_node(write):
    [sentence] = read_treebank(write("sst.txt", "\n( (3 (2 8\xa01/2) (4 (1 (0 -LRB-)))))\n"))
    assert sentence.tree.words() == ["8\xa01/2", "("]
    assert sentence.labels == {Span(0, 2): "3", Span(0, 1): "2", Span(1, 2): "4"}
    assert not sentence.simulated
    assert read_treebank(write("treebank-simulated.txt", "(left a)"))[0].simulated


@pytest.mark.parametrize(
    ("line", "message"), [("(1 (2 a)", "not one whole tree"), ("((1 a) (2 b))", "no label at its")]
)
def test_a_bad_line_of_brackets_is_named(write, line, message):
    with pytest.raises(InputError, match=f"sst.txt, line 2: .*{message}"):
        read_treebank(write("sst.txt", f"(1 a)\n{line}"))


LABELS = st.sampled_from(["0", "1", "4", "very-left"])
BRACKETS = st.recursive(
    st.builds("({} {})".format, LABELS, st.text("aÉ\xa0/'", min_size=1, max_size=3)),
    lambda nodes: st.builds(
        "({} {})".format, LABELS, st.lists(nodes, min_size=2, max_size=3).map(" ".join)
    ),
)


@given(lines=st.lists(BRACKETS, max_size=3))
def test_brackets_come_back_as_they_were(tmp_path_factory, lines):
    file = tmp_path_factory.getbasetemp() / "any.txt"
    file.write_text("\n".join(lines), encoding="utf-8")
    assert list(map(bracketed, read_treebank(file))) == lines
