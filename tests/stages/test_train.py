import json
import shutil
from random import Random

import pytest

import ibc_build as ibc

SMALL = {"dimensions": 12, "iterations": 60}


def row(number, verb, noun, sentence, phrase, **more):
    tree = f"(ROOT (S (NP (CD {number})) (VP (VBP {verb}) (NP (DT the) (NN {noun})))))"
    labels = [{"start": 0, "end": 4, "label": sentence}, {"start": 2, "end": 4, "label": phrase}]
    return {"id": str(number), "tree": tree, "labels": labels, **more}


@pytest.fixture
def save(write):
    return lambda rows: write("trees.jsonl", "\n".join(map(json.dumps, rows)))


@pytest.fixture
def switching(save):
    """The noun has a side, and "oppose" flips it. No single word tells the sentence's label."""
    cases = [
        ("back", "union", "left", "left"),
        ("back", "market", "right", "right"),
        ("oppose", "union", "right", "left"),
        ("oppose", "market", "left", "right"),
    ]
    return save(row(number, *cases[number % 4]) for number in range(400))


def test_the_rnn_learns_polarity_switches_that_a_bag_of_words_cannot(new_study, switching):
    rnn = ibc.train(new_study, switching, held_out=0.25, dimensions=12, iterations=150)
    assert (rnn.sentences, rnn.held_out, rnn.dimensions) == (300, 100, 12)
    assert rnn.passes > 150
    assert rnn.accuracy > 0.95
    assert ibc.train(new_study, switching, held_out=0.25, model="lr1").accuracy < 0.65
    [sentence] = ibc.predict(new_study, "rnn2", "They oppose the union").sentences
    phrases = {phrase.text: phrase.label for phrase in sentence.phrases}
    assert (sentence.label, phrases["the union"]) == ("right", "left")


@pytest.mark.parametrize(("model", "label"), [("rnn1", "left"), ("rnn2", "right")])
def test_only_rnn2_reads_phrase_labels(new_study, save, model, label):
    cases = [("oppose", "market", "left", "right"), ("oppose", "union", "right", "left")]
    ibc.train(new_study, save(row(i, *cases[i % 2]) for i in range(40)), model=model, **SMALL)
    [sentence] = ibc.predict(new_study, model, "They oppose the market").sentences
    assert sentence.phrases[-1].label == label


def test_knowing_authors_habits_earns_nothing(new_study, save):
    """Each author has a pet word and a random side, so only a leak can beat chance."""
    sides = [Random(author).choice(["left", "right"]) for author in range(60)]
    rows = [row(i, "say", f"pet{i % 60}", *[sides[i % 60]] * 2) for i in range(900)]
    assert ibc.train(new_study, save(rows), model="lr1").accuracy > 0.9
    with_authors = save(each | {"author": int(each["id"]) % 60} for each in rows)
    assert ibc.train(new_study, with_authors, model="lr1").accuracy == 0.5


def test_what_is_left_out_is_counted(new_study, save):
    labels = ["left"] * 5 + ["right"] * 3 + ["neutral"] * 4
    rows = [row(i, "a", "b", label, label) for i, label in enumerate(labels)]
    trained = ibc.train(new_study, save(rows + rows[:1]), model="lr1", held_out=0)
    assert trained.left_out == {"repeated": 1, "neutral": 4, "for_balance": 2}
    assert (trained.sentences, trained.accuracy) == (6, None)


def test_a_treebank_without_two_sides_is_refused(new_study, save):
    with pytest.raises(ibc.InputError, match=r"two sides, but these have: 'left' \(1\)"):
        ibc.train(new_study, save([row(1, "a", "b", "left", "left")]))


@pytest.mark.parametrize("model", ["lr1", "rnn2"])
def test_a_model_is_whole_in_its_folder(new_study, switching, tmp_path, model):
    for seed in 0, 1:
        ibc.train(new_study, switching, model=model, seed=seed, **SMALL)
    copy = shutil.copytree(new_study.models / model, tmp_path / "copy")
    assert sorted(file.suffix for file in copy.iterdir()) == [".json", ".npz"]
    texts = ["Unheard of. We back the union.", "", "word " * 400, "Union"]
    result = ibc.predict(ibc.Study(tmp_path / "none"), copy, texts)
    assert result == ibc.predict(new_study, model, texts)
    assert ([sentence.line for sentence in result.sentences], result.too_long) == ([1, 1, 4], [3])
    next(copy.glob("*.npz")).write_text("damaged")
    with pytest.raises(ibc.InputError, match="Train it again"):
        ibc.predict(new_study, copy, texts)
