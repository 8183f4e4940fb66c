"""What a model records of its training, and the options and resources that training refuses."""

import json
import shutil

import pytest
from support import ROOT, made_up_corpus, set_setting
from treebanks import plain_rows, row, saved

import ibc_build as ibc
from ibc_build.io import files
from ibc_build.models.origin import author_id, seen_by
from ibc_build.models.registry import load_model
from ibc_build.parsing.bundled import Bundled
from ibc_build.parsing.stanza import Stanza
from ibc_build.treebank.tokens import sentence_id


@pytest.fixture
def treebank(tmp_path):
    return saved(tmp_path, plain_rows())


@pytest.fixture
def corpus(tmp_path):
    made_up_corpus()[::5].to_csv(tmp_path / "corpus.csv")
    return tmp_path / "corpus.csv"


@pytest.fixture
def stanza(monkeypatch):
    """Stands in for Stanza, and lists the packages that were asked to parse."""
    packages = []
    monkeypatch.setattr(Stanza, "fingerprint", lambda self: "stand-in")
    monkeypatch.setattr(
        Stanza, "parse", lambda self, *text: packages.append(self.package) or Bundled().parse(*text)
    )
    return packages


@pytest.mark.parametrize(
    ("model", "option"),
    [
        ("rnn2-w2v", {"dimensions": 300}),
        ("lr1", {"l2": 0.1}),
        ("lr2", {"optimizer": "adam"}),
        ("lr3", {"iterations": 3}),
        ("rnn2", {"encoder": "mine"}),
        ("lr1", {"parser": "bundled"}),
    ],
)
def test_an_option_that_would_be_ignored_is_refused(new_study, treebank, model, option):
    with pytest.raises(ibc.InputError, match=f"--{next(iter(option))} is"):
        ibc.train(new_study, treebank, model=model, **option)
    with pytest.raises(ibc.InputError, match=f"--{next(iter(option))} is"):
        ibc.evaluate(new_study, treebank, models=["random", model], **option)


def test_there_is_only_one_test_set(new_study, treebank):
    with pytest.raises(ibc.InputError, match="--test and --held-out"):
        ibc.train(new_study, treebank, test=treebank, held_out=0.1)


def test_english_resources_run_on_spanish_only_when_named(new_study, corpus, tmp_path):
    set_setting(new_study, "language", '"es"')
    for refused in (
        lambda: ibc.parse("Sin impuestos.", study=new_study),
        lambda: ibc.train(new_study, corpus, labels="side", model="lr3"),
        lambda: ibc.train(new_study, corpus, labels="side", model="lr-w2v", parser="bundled"),
        lambda: ibc.train(new_study, corpus, labels="side", model="encoder", parser="bundled"),
    ):
        with pytest.raises(ibc.InputError, match=r"'es'.* English"):
            refused()
    ibc.train(
        new_study, corpus, labels="side", model="lr-w2v", parser="bundled", vectors="built-in"
    )
    elsewhere, model = ibc.Study(tmp_path / "elsewhere"), new_study.models / "lr-w2v"
    assert not ibc.predict(elsewhere, model, "Sin impuestos.").sentences[0].tree
    assert ibc.predict(elsewhere, model, "Sin impuestos.", parser="bundled").sentences[0].tree


def test_predict_parses_as_the_model_was_trained(new_study, corpus, stanza, tmp_path):
    set_setting(new_study, "package", '"mine"')
    trained = ibc.train(new_study, corpus, labels="side", model="lr1", parser="stanza")
    stanza.clear()
    ibc.predict(ibc.Study(tmp_path / "elsewhere"), new_study.models / "lr1", "Taxes rose.")
    assert (trained.parsers, stanza) == (["stanza"], ["mine"])


def test_runs_with_two_parsers_do_not_share_a_table(new_study, corpus, stanza):
    ibc.evaluate(new_study, corpus, labels="side", models="random", folds=2)
    second = ibc.evaluate(new_study, corpus, labels="side", models="lr1", folds=2, parser="stanza")
    assert (list(second.models), second.discarded) == (["lr1"], ["random"])


def test_a_moved_model_knows_its_sentences_and_authors(new_study, corpus, tmp_path):
    ibc.train(new_study, corpus, labels="side", model="lr1", held_out=0, balance=False)
    moved = shutil.move(new_study.models / "lr1", tmp_path / "moved")
    seen, rows = seen_by(moved, []), made_up_corpus()[::5]
    assert set(seen.sentences) == set(map(sentence_id, rows["text"]))
    assert set(seen.authors) == set(map(author_id, rows["author"]))
    assert "-ohio" not in (moved / "model.json").read_text().lower()


def test_an_older_model_is_tied_only_to_the_very_file_that_it_learnt_from(study):
    home = ibc.Study(ROOT / "tests/saved/format-3")
    model = min(home.models.iterdir())
    assert seen_by(model, [home.treebank]).sentences
    assert seen_by(model, [shutil.copy(study.tasks, study.treebank)]) is None


def test_phrases_that_training_has_too_are_not_scored(new_study, tmp_path):
    rows = plain_rows() + [row(100 + n, "back", f"thing{n}", "left", "left") for n in range(3)]
    result = ibc.evaluate(new_study, saved(tmp_path, rows), models="lr1", folds=2, balance=False)
    assert result.models["lr1"].phrases.nodes == 3


@pytest.mark.parametrize(
    "edit",
    [
        {"labels": ["left"]},
        {"labels": ["a", "b", "c"]},
        {"labels": ["a", "a"]},
        {"vocabulary": ["union"]},
        {"vocabulary": None},
        {"arrays": "gone.npz"},
        {"model": "rnn2"},
        {"parsing": 3},
    ],
)
def test_an_edited_model_is_refused(new_study, treebank, edit):
    ibc.train(new_study, treebank, model="lr1")
    file = new_study.models / "lr1/model.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | edit))
    with pytest.raises(ibc.InputError, match="damaged"):
        ibc.predict(new_study, "lr1", "The union.")


def test_the_limit_on_users_files_is_not_one_on_models(new_study, treebank, monkeypatch):
    ibc.train(new_study, treebank, model="lr1")
    monkeypatch.setattr(files, "MAX_WHOLE_BYTES", 100)
    assert load_model(new_study.models / "lr1")[0].labels == ["left", "right"]


@pytest.mark.parametrize("model", ["lr2", "rnn2"])
def test_a_probability_near_zero_still_trains(new_study, tmp_path, model):
    rows = plain_rows()
    for each in rows[::2]:
        each["labels"] = [label | {"probability": 1e-300} for label in each["labels"]]
    small = {"dimensions": 4, "iterations": 2} if model == "rnn2" else {}
    ibc.train(new_study, saved(tmp_path, rows), model=model, **small)
    assert ibc.predict(new_study, model, "The market.").sentences[0].probability >= 0.5


def test_two_sentences_cannot_share_an_id(tmp_path):
    with pytest.raises(ibc.InputError, match="line 3: the id '0'"):
        ibc.read_treebank(saved(tmp_path, [*plain_rows(2), row(0, "cut", "tax", "left", "left")]))


def test_a_missing_text_has_no_tree():
    assert ibc.parse([float("nan"), None]) == [None, None]
    with pytest.raises(ibc.InputError, match="text 2 is 7"):
        ibc.parse(["Go.", 7])
