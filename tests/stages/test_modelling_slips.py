"""Inputs on which a model's figure could flatter or mislead without anyone noticing."""

import json

import numpy as np
import pytest
from support import made_up_corpus

import ibc_build as ibc
from ibc_build.evaluation.accuracy import interval
from ibc_build.models.vector_files import read_vectors


def treebank(write, rows):
    lines = (
        {"id": f"s{n}", "author": author, "tree": f"(S (X {author}) (X w{n}))"}
        | {
            "labels": [
                {"start": 0, "end": end, "label": x} for end, x in zip((2, 1), labels, strict=False)
            ]
        }
        for n, (author, *labels) in enumerate(rows)
    )
    return write("treebank.jsonl", "\n".join(map(json.dumps, lines)))


@pytest.mark.parametrize("seed", range(4))
def test_authors_stay_apart_when_few_of_them_have_a_label(new_study, write, seed):
    rows = [(f"a{n}", ("left", "right")[n % 2]) for n in range(20) for _ in range(10)]
    file = treebank(write, rows + [(f"a{n}", "neutral") for n in range(4) for _ in range(5)])
    assert ibc.train(new_study, file, model="lr1", neutral=True, seed=seed).held_out_authors


def test_a_misspelt_phrase_label_is_named(new_study, write):
    with pytest.raises(ibc.InputError, match="sentence s1 has the label 'lft'"):
        ibc.train(new_study, treebank(write, [("a", "left"), ("b", "right", "lft")]))


def test_vectors_that_are_all_zero_are_refused(new_study, write):
    file = treebank(write, [("a", "left"), ("b", "right")])
    with pytest.raises(ibc.InputError, match="largest number is 0"):
        ibc.train(new_study, file, vectors=write("v.txt", "a 0 0"))


def test_a_failed_evaluation_replaces_no_earlier_one(new_study, write, tmp_path):
    file = treebank(write, [(f"a{n}", ("left", "right")[n % 2]) for n in range(12)])
    ibc.evaluate(new_study, file, models="random", folds=3)
    before = new_study.evaluation.read_bytes()
    with pytest.raises(ibc.InputError, match="cannot load the encoder"):
        ibc.evaluate(new_study, file, models="encoder", encoder=tmp_path, folds=2)
    assert new_study.evaluation.read_bytes() == before


def test_candidates_saved_as_csv_still_lose_those_that_only_a_bigram_picked(new_study, tmp_path):
    reasons = [np.array([("lexicon:anger:a", "bigram:left:b c")[n % 5 == 0]]) for n in range(44)]
    made_up_corpus()[::5].assign(reasons=reasons).to_csv(tmp_path / "c.csv")
    trained = ibc.train(new_study, tmp_path / "c.csv", model="lr1", labels="side")
    assert trained.left_out["picked_by_bigram"] == 9


def test_one_author_gives_no_bound_on_others():
    assert interval(np.arange(200) < 120, np.zeros(200, int)) == (0, 1)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("2 2\ncat 0,1 0,2\nthe 0,3 0,4\n", "line 2"),
        ("2 2\ncat 0.1\nthe 0.3 0.4\n", "line 2"),
        ("a 0.1 0.2\ncat 0.1 0.2 0.3\n", "line 2"),
    ],
)
def test_faulty_text_vectors_are_never_read_as_something_else(write, text, message):
    with pytest.raises(ibc.InputError, match=message):
        read_vectors(write("v.txt", text), {"cat"})


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.mrg", "(S (NP (PRP We)) (VP (VBD won)))", "categories such as NP"),
        ("a.jsonl", '{"id": "\\ud83d"}', "line 1: .* half a character"),
        ("a.pkl", b"\x80\x02}N" + b"2\x86" * 60 + b"Ns.", "unhashable"),
        ("a.pkl", b"\x80\x05\x96" + (10**12).to_bytes(8, "little") + b".", "not a pickle"),
    ],
)
def test_what_is_not_a_treebank(write, name, content, message):
    with pytest.raises(ibc.InputError, match=message):
        ibc.read_treebank(write(name, content))
