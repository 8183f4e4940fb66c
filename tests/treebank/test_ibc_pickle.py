import pickle
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ibc_build import InputError, read_treebank
from ibc_build.treebank.trees import Span


def node(kind, **fields):
    """An object as Python 2 pickles it. Values are pickled already."""
    state = b"".join(b"S'%s'\n%ss" % (name.encode(), value) for name, value in fields.items())
    return b"(itreeUtil\n%s\np0\n(d%sb" % (kind, state)


def word(tag, text):
    return node(b"leafObj", pos=b"S'%s'\n" % tag, word=b"S'%s'\n" % text, c1=b"N")


def phrase(category, first, second, label=None):
    labelled = {"label": b"S'%s'\n" % label} if label else {}
    return node(b"nodeObj", pos=b"S'%s'\n" % category, c1=first, c2=second, **labelled)


def corpus(tree):
    return b"(l(l" + tree + b"aa(la(la."


NOUNS = phrase(b"NP|<JJ-NN>", word(b"JJ", b"na\\xc3\\xafve"), word(b"NN", b"tax"))
SUBJECT = phrase(b"NP", word(b"DT", b"A"), NOUNS, b"Neutral")
GOOD = corpus(phrase(b"ROOT+S", SUBJECT, word(b"VP+VBZ", b"hurts"), b"Liberal"))


def test_binarisation_is_undone_and_labels_keep_their_words(write):
    [sentence] = read_treebank(write("ibc.pkl", GOOD))
    assert str(sentence.tree) == "(ROOT (S (NP (DT A) (JJ naïve) (NN tax)) (VP (VBZ hurts))))"
    assert sentence.labels == {Span(0, 4): "liberal", Span(0, 3): "neutral"}


@pytest.mark.parametrize("protocol", [0, 2, 5])
def test_a_pickle_that_calls_a_function_runs_nothing(write, tmp_path, protocol):
    class Hostile:
        def __reduce__(self):
            return open, (str(tmp_path / "touched"), "w")

    with pytest.raises(InputError, match="open, which was not run"):
        read_treebank(write("ibc.pkl", pickle.dumps([[Hostile()], [], []], protocol)))
    assert not (tmp_path / "touched").exists()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (pickle.dumps({"liberal": []}), "three lists"),
        (corpus(phrase(b"S", b"g0\n", b"g0\n", b"Liberal")), "two parents"),
        (corpus(phrase(b"S", NOUNS, NOUNS)), "starts .'naïve'.* has no label"),
        (b"Nr\xff\xff\xff\x7f.", "three lists"),
        (GOOD[:-9], "not a pickle of the IBC"),
    ],
    ids=["a dict", "a cycle", "no label", "a huge memo", "cut short"],
)
def test_another_pickle_is_refused(write, content, message):
    with pytest.raises(InputError, match=message):
        read_treebank(write("ibc.pkl", content))


@given(start=st.integers(0, len(GOOD)), cut=st.integers(0, 9), junk=st.binary(max_size=6))
@pytest.mark.filterwarnings("ignore:invalid escape")
def test_damage_gives_whole_trees_or_an_input_error(tmp_path_factory, start, cut, junk):
    file = tmp_path_factory.getbasetemp() / "damaged.pkl"
    file.write_bytes(GOOD[:start] + junk + GOOD[start + cut :])
    with suppress(InputError):
        for sentence in read_treebank(file):
            assert sentence.tree.span in sentence.labels
            assert set(sentence.labels) <= set(sentence.tree.spans())
