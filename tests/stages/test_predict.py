import numpy as np
import pytest
from support import read_csv
from treebanks import plain_rows, saved
from typer.testing import CliRunner

import ibc_build as ibc
from ibc_build.cli import app
from ibc_build.io import tables
from ibc_build.parsing.parser import Parser


@pytest.fixture
def run(new_study, tmp_path, monkeypatch):
    ibc.train(new_study, saved(tmp_path, plain_rows()), model="lr1")
    monkeypatch.chdir(tmp_path)
    return lambda line, **more: CliRunner().invoke(app, line, catch_exceptions=False, **more)


def test_averages_are_means_over_each_groups_sentences(run, new_study):
    texts = ["Back the union. Back the market. Join the union.", "The market.", "Hello there."]
    result = ibc.predict(new_study, "lr1", texts, groups=["Lee", "Kim", "Lee"])
    lee, kim = result.averages
    shares = [each.probabilities["left"] for each in result.sentences if each.line != 2]
    assert (lee.group, lee.sentences, lee.label, kim.label) == ("Lee", 4, "left", "right")
    assert lee.probability == pytest.approx(np.mean(shares), abs=1e-4)
    assert lee.position == pytest.approx(1 - 2 * np.mean(shares), abs=1e-3)
    assert lee.low < lee.position < lee.high
    with pytest.raises(ibc.InputError, match="3 texts and 1 groups"):
        ibc.predict(new_study, "lr1", texts, groups=["Lee"])


def test_the_command_averages_by_a_column_or_by_line(run, write):
    write("texts.csv", "Author,text\n=Lee,The union.\nKim,The market.\n=Lee,A union.\n")
    run("predict lr1 texts.csv --by author --output means.csv")
    means = read_csv("means.csv")
    assert means[["group", "sentences", "label"]].to_numpy().tolist() == [
        ["'=Lee", "2", "left"],
        ["Kim", "1", "right"],
    ]
    assert means["p_left"][0] == means["probability"][0]
    assert run("predict lr1 texts.csv --output means.csv").exit_code == 0
    assert "1 (2 sentences)" in run("predict lr1 - --by line", input="A union. Ours.").stdout
    assert "no column 'author'" in run("predict lr1 - --by author").stderr


def test_a_phrase_against_its_surroundings_is_marked(run):
    printed = run("predict lr1 -", input="The union of the union beat the market.").stdout
    marked = [line for line in printed.splitlines() if line.endswith("[switch]")]
    assert [line.split(maxsplit=2)[2] for line in marked] == ["beat the market  [switch]"]


@pytest.mark.parametrize("output", ["labels.txt", "study/gold.csv", "study/gold.csv/labels.csv"])
def test_the_output_is_checked_before_anything_is_predicted(run, output):
    result = run(f"predict no-such-model no-such-file --output {output}")
    assert result.exit_code == 2
    assert result.stderr.startswith(f"Error: {output.removesuffix('/labels.csv')}:")


def test_text_comes_back_unchanged_and_every_line_is_accounted_for(run, new_study):
    texts = [
        "[NOT TRUE] The president cut your taxes.",
        "[The whole line]",
        "We can not only cut taxes but also grow the economy .",
        "• They  back the un\u00adion",
    ]
    result = ibc.predict(new_study, "lr1", [*texts, " ", float("nan"), "\u200b", "word " * 5000])
    assert [(each.line, each.text) for each in result.sentences] == list(enumerate(texts, 1))
    assert all(part.text in each.text for each in result.sentences for part in each.phrases)
    assert "the un\u00adion" in [part.text for part in result.sentences[3].phrases]
    assert (result.blank, result.too_long) == ([5, 6, 7], [8])


def test_groups_that_differ_in_case_are_one(run, new_study):
    [lee] = ibc.predict(new_study, "lr1", ["A union.", "Ours."], groups=["Lee", "LEE"]).averages
    assert (lee.group, lee.sentences) == ("Lee", 2)


def test_a_column_of_plain_text_is_refused(run):
    assert "Leave out --text-column" in run("predict lr1 - --text-column body").stderr


def test_a_tables_own_columns_follow_each_sentence(run, write):
    write("texts.csv", "id,text\n007,The cafe\u0301. Our union.\n008,The market.\n")
    run("predict lr1 texts.csv --no-phrases --output labels.csv")
    assert read_csv("labels.csv")[["text", "id"]].to_numpy().tolist() == [
        ["The cafe\u0301.", "007"],
        ["Our union.", "007"],
        ["The market.", "008"],
    ]


def test_the_output_joins_back_by_row_when_it_is_streamed(run, write, monkeypatch):
    monkeypatch.setattr(tables, "_CHARACTERS_AT_ONCE", 10)
    write("texts.csv", 'label,text\nmine,"The union.\nOur union."\nblank,\n=yours,The market.\n')
    assert "of 3 sentences" in run("predict lr1 texts.csv --no-phrases --output labels.csv").stdout
    found = read_csv("labels.csv")[["row", "sentence", "label", "input_label"]]
    assert found.to_numpy().tolist() == [
        ["1", "1", "left", "mine"],
        ["1", "2", "left", "mine"],
        ["3", "3", "right", "'=yours"],
    ]


def test_a_bag_of_words_gives_the_same_without_a_parse(run, new_study, monkeypatch):
    texts = ["Don't back the anti-union Union, Mr. Lee!", "The mar\u00adket (7).", "word " * 400]
    parsed = ibc.predict(new_study, "lr1", texts)
    monkeypatch.delattr(Parser, "brackets")
    unparsed = ibc.predict(new_study, "lr1", texts, phrases=False)
    assert unparsed.too_long == parsed.too_long == [3]
    assert [s.probabilities for s in unparsed.sentences] == [
        s.probabilities for s in parsed.sentences
    ]
