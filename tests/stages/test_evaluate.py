import json
from dataclasses import asdict
from itertools import product
from random import Random

import pandas as pd
import pytest
from treebanks import plain_rows, row, saved
from typer.testing import CliRunner

import ibc_build as ibc
from ibc_build.cli import app
from ibc_build.study.provenance import read_provenance


@pytest.fixture
def treebank(tmp_path):
    """Four sentences in five have their noun's side. The rest switch, with nothing to show it."""
    rows = plain_rows(80, reasons=["lexicon:cause:x"])
    cases = [("union", "right", "left"), ("market", "left", "right")]
    rows += [row(i, "back", *cases[i % 2], reasons=["bigram:left:x"]) for i in range(80, 100)]
    return saved(tmp_path, rows)


def test_the_table_and_the_saved_predictions_agree(new_study, treebank):
    evaluation = ibc.evaluate(new_study, treebank, models=["lr2", "random"], folds=5)
    assert list(evaluation.models) == ["random", "lr1", "lr2"]
    lr2, random = evaluation.models["lr2"], evaluation.models["random"]
    assert (lr2.accuracy, lr2.margin, lr2.p_value) == (0.8, 0, 1)
    parts = lr2.switches, lr2.lexicon_only
    assert [(part.accuracy, part.nodes) for part in parts] == [(0, 20), (1, 80)]
    assert lr2.phrases is None, "training has every phrase too"
    assert random.interval[0] < 0.5 < random.interval[1]
    assert random.p_value < 0.01

    rows = pd.read_parquet(new_study.evaluation)
    assert rows.groupby(["model", "fold"]).size().tolist() == [20] * 15
    assert rows.groupby("id")["fold"].nunique().tolist() == [1] * 100
    right = (rows["label"] == rows["predicted"]).groupby(rows["model"]).mean()
    assert right.to_dict() == {name: each.accuracy for name, each in evaluation.models.items()}
    assert read_provenance(new_study.evaluation).summary == json.loads(
        json.dumps(asdict(evaluation))
    )


def test_earlier_models_are_kept_only_on_the_same_folds(new_study, treebank):
    first = ibc.evaluate(new_study, treebank, models="lr2", folds=3)
    second = ibc.evaluate(new_study, treebank, models="lr3", folds=3)
    assert (list(second.models), second.models["lr2"]) == (
        ["lr1", "lr2", "lr3"],
        first.models["lr2"],
    )
    options = {"folds": 3}
    for change in {"folds": 2}, {"seed": 1}, {"protocol": "paper"}:
        ibc.evaluate(new_study, treebank, models="random", **options)
        options |= change
        other = ibc.evaluate(new_study, treebank, models="lr1", **options)
        assert list(other.models) == ["lr1"]
        assert "random" in other.discarded


def test_the_command_prints_table_1(new_study, treebank):
    line = f"evaluate {treebank} --study {new_study.folder} --folds 2 --iterations 2 --dimensions 4"
    printed = CliRunner().invoke(app, f"{line} --protocol paper", catch_exceptions=False).stdout
    names = [line.split()[0] for line in printed.splitlines() if "% to " in line]
    assert names == ["random", "lr1", "lr2", "lr3", "lr-w2v", "rnn1", "rnn1-w2v", "rnn2-w2v"]
    assert "PAPER'S PROTOCOL" in printed
    assert "Vectors of rnn2-w2v: built-in" in printed


@pytest.mark.parametrize("protocol", ["honest", "paper"])
def test_repeats_earn_nothing(new_study, tmp_path, protocol):
    rows = [row(i, "a", "b", *[Random(i).choice(["left", "right"])] * 2) for i in range(60)]
    evaluation = ibc.evaluate(new_study, saved(tmp_path, rows * 5), models="lr1", protocol=protocol)
    assert (evaluation.left_out["repeated"], evaluation.models["lr1"].accuracy) == (240, 0.5)


def test_shuffled_sides_give_chance_although_either_leak_would_beat_it(new_study, tmp_path):
    """Each author has a pet word, and each of many pairs of words is used by four authors."""
    random = Random(0)
    words = ["".join(letters) for letters in product("bdfgklmn", "aeiou", "psvz", "aeiou")]
    sides = random.sample(["liberal", "conservative"] * 20, 40)
    said = [
        (who, f"They kill the {word} for {words[who]}.")
        for who in range(40)
        for word in random.sample(words[40:], 10)
    ]
    for first, second in zip(words[40:240], words[240:440], strict=True):
        said += [(who, f"The {first} {second} is at {who}.") for who in random.sample(range(40), 4)]
    corpus = pd.DataFrame(said, columns=["author", "text"])
    ibc.select(new_study, corpus.assign(side=[sides[who] for who in corpus["author"]]))

    def lr1(*file, **options):
        return ibc.evaluate(new_study, *file, models="lr1", labels="side", **options).models["lr1"]

    assert lr1().accuracy == pytest.approx(0.5, abs=0.05)
    assert lr1(protocol="paper").lexicon_only.accuracy > 0.9
    pd.read_parquet(new_study.candidates).drop(columns="reasons").to_csv(tmp_path / "bare.csv")
    assert lr1(tmp_path / "bare.csv").interval[0] > 0.55


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"folds": 1}, "folds is 1"),
        ({"protocol": "fair"}, "Choose one of honest, paper"),
        ({"models": "svm"}, "no model 'svm'"),
        ({"models": "lr-w2v", "vectors": "nowhere.bin"}, "nowhere.bin: No such file"),
        (
            {"models": "rnn1", "vectors": "glove.txt"},
            "not for rnn1. Leave it out, or choose one of lr-w2v",
        ),
        ({"labels": "side"}, "no column 'text'"),
    ],
)
def test_bad_options_are_refused_before_any_work(new_study, treebank, options, message):
    with pytest.raises(ibc.InputError, match=message):
        ibc.evaluate(new_study, treebank, **options)
    assert not new_study.evaluation.exists()
