"""What users give to a command, or write in its files, stays as they wrote it."""

import pytest
from support import made_up_corpus
from treebanks import plain_rows, saved

import ibc_build as ibc


@pytest.mark.parametrize(
    "text",
    [
        "[NOT TRUE] The president cut your taxes.",
        "[The whole line]",
        "We can not only cut taxes but also grow the economy .",
    ],
)
def test_predict_shows_the_text_that_it_was_given(new_study, tmp_path, text):
    ibc.train(new_study, saved(tmp_path, plain_rows()), model="lr1")
    sentences = ibc.predict(new_study, "lr1", [text, "The union."]).sentences
    assert [each.text for each in sentences] == [text, "The union."]


def test_triage_without_a_browser_keeps_notes_and_unlabelled_rows(new_study, write):
    ibc.select(new_study, made_up_corpus())
    theirs = "kind,text,label,note\nword,ohio,biased,ask Jo\nword,utah,neutral,\nword,iowa,,later\n"
    new_study.triage_labels.write_text(theirs)
    ibc.triage(new_study, words=write("words.csv", "word,label\nmaine,neutral\n"))
    assert new_study.triage_labels.read_text() == theirs + "word,maine,neutral,\n"
