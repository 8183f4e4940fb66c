import shutil
from functools import partial
from random import Random

import pytest
from treebanks import plain_rows, row, saved

import ibc_build as ibc
from ibc_build.models.registry import MODELS

SMALL = {"dimensions": 12, "iterations": 60}


def usable(model, **options):
    return {name: value for name, value in options.items() if name in MODELS[model].options}


@pytest.fixture
def save(tmp_path):
    return partial(saved, tmp_path)


@pytest.fixture
def switching(save):
    """The noun has a side, and "oppose" flips it. No single word tells the sentence's label."""
    cases = [
        ("back", "union", "left", "left"),
        ("back", "market", "right", "right"),
        ("oppose", "union", "right", "left"),
        ("oppose", "market", "left", "right"),
    ]
    return save(
        row(n, *case) | {"id": f"{n}-{k}"} for n in range(100) for k, case in enumerate(cases)
    )


def test_the_rnn_learns_polarity_switches_that_a_bag_of_words_cannot(new_study, switching):
    rnn = ibc.train(new_study, switching, held_out=0.25, dimensions=12, iterations=150)
    assert (rnn.sentences, rnn.held_out, rnn.dimensions) == (300, 100, 12)
    assert rnn.passes > 150
    assert rnn.accuracy > 0.95
    assert ibc.train(new_study, switching, held_out=0.25, model="lr1").accuracy < 0.65
    [sentence] = ibc.predict(new_study, "rnn2", "They oppose the union").sentences
    phrases = {phrase.text: phrase.label for phrase in sentence.phrases}
    assert (sentence.label, phrases["the union"]) == ("right", "left")
    assert sentence.switch
    assert [phrase.text for phrase in sentence.phrases if phrase.switch][-1] == "the union"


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


@pytest.mark.parametrize("model", ["random", "lr1", "lr3", "lr-w2v", "rnn2", "rnn2-w2v"])
def test_a_model_is_whole_in_its_folder(new_study, switching, tmp_path, model):
    for seed in 0, 1:
        ibc.train(
            new_study,
            switching,
            model=model,
            seed=seed,
            **usable(model, dimensions=4, iterations=2),
        )
    copy = shutil.copytree(new_study.models / model, tmp_path / "copy")
    assert sorted(file.suffix for file in copy.iterdir()) == [".json", ".npz"]
    texts = ["Unheard of. We back the union.", "", "word " * 400, "Union"]
    result = ibc.predict(ibc.Study(tmp_path / "none"), copy, texts)
    assert result == ibc.predict(new_study, model, texts)
    assert ([sentence.line for sentence in result.sentences], result.too_long) == ([1, 1, 4], [3])
    next(copy.glob("*.npz")).write_text("damaged")
    with pytest.raises(ibc.InputError, match="Train it again"):
        ibc.predict(new_study, copy, texts)


@pytest.mark.parametrize("model", ["lr1", "lr2", "rnn2", "rnn2-w2v"])
def test_a_doubtful_label_teaches_less(new_study, save, model):
    """Both sides have the same words, and only how sure the labels are tells them apart."""
    rows = []
    for number in range(200):
        noun, side = ["union", "market"][number % 2], ["left", "right"][number // 2 % 2]
        rows.append(row(number, "back", noun, side, side))
        for label in rows[-1]["labels"]:
            label["probability"] = 0.99 if (noun == "union") == (side == "left") else 0.2
    ibc.train(new_study, save(rows), model=model, held_out=0, **usable(model, dimensions=8))
    union, market = ibc.predict(new_study, model, ["back the union", "back the market"]).sentences
    assert union.probabilities["left"] - market.probabilities["left"] > 0.2


@pytest.mark.parametrize("model", ["lr2", "lr-w2v", "rnn2", "rnn2-w2v"])
def test_neutral_is_learned_on_request(new_study, save, model):
    weather = [row(i, "back", "weather", "neutral", "neutral") for i in range(100, 120)]
    file = save(plain_rows() + weather)
    trained = ibc.train(
        new_study, file, model=model, neutral=True, held_out=0.2, **usable(model, dimensions=8)
    )
    assert (trained.accuracy, trained.guessing) == (1, pytest.approx(1 / 3))


def test_a_misspelled_label_does_not_balance_the_treebank_away(new_study, save):
    file = save([*plain_rows(), row(99, "a", "b", "lefy", "left")])
    with pytest.raises(ibc.InputError, match="only 1 of each label, because 'lefy'"):
        ibc.train(new_study, file, model="lr1")
    assert ibc.train(new_study, file, model="lr1", balance=False).sentences == 41


def test_a_test_files_sentences_and_authors_are_not_trained_on(new_study, save):
    rows = [each | {"author": f"a{int(each['id']) // 10}"} for each in plain_rows(60)]
    test = save([each | {"author": "b"} for each in rows[:4]] + rows[54:], name="test.jsonl")
    trained = ibc.train(new_study, save(rows[:54]), test=test, model="lr1")
    assert (trained.sentences, trained.left_out["shared_with_test"]) == (46, 8)
    assert (trained.held_out, trained.held_out_authors, trained.accuracy) == (10, 2, 1)
    with pytest.raises(ibc.InputError, match=r"training has none\. Give another --test"):
        ibc.train(new_study, test, test=test)


@pytest.mark.parametrize("model", ["lr-w2v", "rnn1-w2v"])
@pytest.mark.parametrize("optimizer", ["adam", "lbfgs"])
def test_vectors_carry_over_to_words_that_training_lacks(new_study, save, write, model, optimizer):
    file = write("glove.txt", "union 1 0\nmarket 0 1\nguild 0.9 0.1\nbazaar 0.1 0.9\n")
    trained = ibc.train(
        new_study,
        save(plain_rows()),
        model=model,
        vectors=file,
        **usable(model, optimizer=optimizer),
    )
    file.unlink()
    predictions = ibc.predict(new_study, model, ["back the guild", "back the bazaar"]).sentences
    assert (trained.dimensions, [each.label for each in predictions]) == (2, ["left", "right"])
