import json

import pytest

from ibc_build import InputError, read_treebank
from ibc_build.core.treebank import bracketed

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
        ({"labels": None}, "Give a list"),
        ({"tree": "(S (X a)"}, "not one whole tree"),
    ],
)
def test_a_bad_row_is_named(read, fields, message):
    with pytest.raises(InputError, match=f"trees.jsonl, line 2: in sentence s1, .*{message}"):
        read(**fields)
