import numpy as np
import pandas as pd
import pytest
from support import made_up_corpus, set_setting

import ibc_build as ibc
from ibc_build.selection import ranker
from ibc_build.selection.active_learning.labels import judged_labels
from ibc_build.stages import triage as stage

DICTIONARY = "%\n1\tnegemo\n2\tposemo\n3\tcause\n4\tanger\n5\tkill\n%\ndestroy\t1 2 3 4 5\n"


@pytest.fixture
def selected(new_study):
    ibc.select(new_study, made_up_corpus())
    return new_study


def verdicts(study):
    return pd.read_parquet(study.candidates).merge(pd.read_parquet(study.triage))


def test_with_no_labels_the_ranker_decides(selected):
    result, table = ibc.triage(selected), verdicts(selected)
    assert list(pd.read_parquet(selected.triage)) == ["id", "biased", "kept"]
    expected = ranker.rank(table["text"].tolist()).probability
    np.testing.assert_allclose(table["biased"], expected, atol=1e-5)
    assert (len(table), result.kept) == (216, (expected >= 0.5).sum())
    selected.triage_labels.write_text("kind,text,label\nword,ohio,neutral\n")
    assert selected.changes(selected.triage) == ["triage.csv"]


def test_export_draws_only_from_what_is_kept(selected, write):
    texts = made_up_corpus()["text"]
    words = write("w.csv", "Word;Label\nOhio,texas;Biased\nthe;neutral\nutah;drop")
    rows = "".join(f"{t.upper()},{'keep' if 'Ohio' in t else 'drop'}\n" for t in texts[:150])
    sentences = write("s.csv", f"text,label\n{rows}=Not in Ohio corpus,partisan\nUnread,\n")
    result = ibc.triage(selected, sentences=sentences, words=words)
    assert (result.labelled_sentences, result.labelled_words) == (151, 4)
    assert result.unused_words == ["the"]
    assert ibc.triage(selected, sentences=sentences, words=words) == result
    assert len(pd.read_csv(selected.triage_labels)) == 155
    kept = verdicts(selected).query("kept")
    assert set(texts[texts.str.contains("Ohio")]) <= set(kept["text"])
    assert not kept["text"].str.contains("Utah").any()
    assert ibc.export_tasks(selected, count=900).tasks == 2 * min(result.kept_by_side.values())
    assert pd.read_parquet(selected.tasks).query("not gold")["id"].isin(kept["id"]).all()

    ibc.select(selected, made_up_corpus()[3:])
    assert ibc.export_tasks(selected).added == 0
    with pytest.raises(ibc.InputError, match="triage --no-browser"):
        ibc.export_tasks(selected, count=900)


def test_the_users_own_rows_and_columns_stay(selected, write):
    theirs = "Note;Kind;Text;Label\nask Jo;word;Ohio;\nlater;word;maine;\n"
    selected.triage_labels.write_text(theirs)
    ibc.triage(selected)
    assert selected.triage_labels.read_text() == theirs
    ibc.triage(selected, words=write("words.csv", "word,label\nohio,keep\n"))
    assert selected.triage_labels.read_text() == theirs.replace("Ohio;", "Ohio;biased")


def test_candidates_beyond_the_sample_are_scored_alike(selected, write, monkeypatch):
    sentences = write("s.csv", f"text,label\n{made_up_corpus()['text'][0]},neutral\n")
    words = write("words.csv", "word,label\nohio,neutral\nzebra,biased\n")
    whole, table = ibc.triage(selected, sentences=sentences, words=words), verdicts(selected)
    monkeypatch.setattr(stage, "SAMPLE", 20)
    monkeypatch.setattr("ibc_build.io.parquet._PARQUET_ROWS_AT_ONCE", 50)
    assert ibc.triage(selected).unused_words == whole.unused_words == ["zebra"]
    # Only the balance of the classes is estimated from the sample.
    np.testing.assert_allclose(verdicts(selected)["biased"], table["biased"], atol=0.01)


@pytest.mark.parametrize("simulated", [False, True])
def test_only_real_judgments_teach_and_new_ones_make_nothing_stale(selected, simulated):
    ibc.triage(selected)
    before = verdicts(selected)["biased"]
    phrase = {"start": 1, "end": 3, "label": "conservative"}
    labels = [[phrase, {"start": 0, "end": 9, "label": root}] for root in ["liberal", "neutral"]]
    texts = made_up_corpus()["text"][:20]
    table = {"text": texts, "labels": labels[:1] + labels[1:] * 19, "simulated": simulated}
    pd.DataFrame(table).to_parquet(selected.treebank)
    assert selected.changes(selected.triage) == []
    expected = [] if simulated else ["biased"] + ["neutral"] * 19
    assert [
        each.label for each in judged_labels(selected.treebank, selected.settings.scheme)
    ] == expected
    assert ibc.triage(selected).judged_sentences == len(expected)
    assert (verdicts(selected)["biased"].median() < before.median()) == (not simulated)


def test_another_language_needs_both_classes_and_no_ranker(selected, write, monkeypatch):
    monkeypatch.delattr(ranker, "rank")
    set_setting(selected, "language", '"es"')
    ibc.select(selected, made_up_corpus(), lexicon=write("words.dic", DICTIONARY))
    with pytest.raises(ibc.InputError, match="nothing is labelled neutral"):
        ibc.triage(selected, words=write("words.csv", "word,label\ngreed,biased\nzebra,neutral"))
    assert not selected.triage_labels.exists()
    words = write("words.csv", "word,label\nmaine,biased\nohio,neutral")
    assert ibc.triage(selected, words=words).kept == 216 - 36


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("greed,left", "line 2: the label is 'left'"),
        ("greed,biased\ndeath taxes,biased", "line 3: 'death taxes' is not a word"),
    ],
)
def test_bad_labels_change_nothing(selected, write, rows, message):
    with pytest.raises(ibc.InputError, match=message):
        ibc.triage(selected, words=write("words.csv", f"word,label\n{rows}"))
    assert not selected.triage_labels.exists()
