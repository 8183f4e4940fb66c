import pandas as pd
import pytest
from support import configure, made_up_corpus

import ibc_build as ibc
from ibc_build.parsing.bundled import Bundled


@pytest.fixture
def parsed(monkeypatch):
    """Every text that reaches the bundled network."""
    seen, parse = [], Bundled.parse
    monkeypatch.setattr(
        Bundled,
        "parse",
        lambda self, texts, tokens: seen.extend(texts) or parse(self, texts, tokens),
    )
    return seen


def test_a_study_parses_no_sentence_twice(study, parsed):
    task = pd.read_parquet(study.tasks)["text"][0]
    texts = ["Taxes rose.", task, "Taxes rose.", ""]
    trees = ibc.parse(texts, study=study)
    assert ibc.parse(texts, study=study) == trees
    assert parsed == ["Taxes rose."]
    assert ibc.parse(texts) == trees


def test_other_tokens_or_weights_are_parsed_afresh(study, parsed, monkeypatch):
    ibc.parse(["Taxes rose."], study=study)
    assert ibc.parse(["Taxes rose."], study=study, tokenized=True)[0].words() == ["Taxes", "rose."]
    monkeypatch.setattr(Bundled, "fingerprint", lambda self: "newer")
    ibc.parse(["Taxes rose."], study=study)
    assert len(parsed) == 3


def test_a_mistyped_study_does_not_mean_the_default_parser(new_study):
    with pytest.raises(ibc.InputError, match=r"study.toml: this does not exist"):
        ibc.parse("Taxes rose.", study=new_study)


def test_select_skips_what_could_not_be_parsed(new_study):
    corpus = made_up_corpus()
    corpus.loc[0, "text"] = f"We love the picture at https://example.org/{'aB3' * 6000} today."
    assert ibc.select(new_study, corpus).skipped["too_long"] == 1


def test_only_trees_that_select_checked_are_trained_on(new_study, write):
    table = write("a.csv", made_up_corpus().assign(tree="NA").to_csv())
    assert ibc.train(new_study, table, model="lr1", labels="side").accuracy == 1


def test_a_damaged_cache_can_be_deleted(study):
    study.parses.write_text("damaged" * 100)
    with pytest.raises(ibc.InputError, match=r"parses.sqlite: .*delete it"):
        ibc.parse(["Taxes rose."], study=study)


def test_a_corpus_with_its_own_trees_is_not_parsed(new_study, parsed):
    corpus = made_up_corpus()
    words = corpus["text"].str.removesuffix(".").str.split()
    trees = [f"( (S (NP-SBJ (-NONE- *)) (VP (X {') (X '.join(each)})) (. .)))" for each in words]
    ibc.select(new_study, corpus.assign(parse=["", *trees[1:]]), tree_column="parse")
    ibc.export_tasks(new_study)
    ibc.train(new_study, model="lr3", labels="side")
    assert parsed == [corpus["text"][0]]
    tasks = pd.read_parquet(new_study.tasks).query("not gold")
    assert tasks["tree"].str.startswith("(ROOT (S (VP (X We) (X know)").sum() == 215


def test_the_english_parser_is_not_used_on_another_language_unasked(new_study):
    configure(new_study, "select", language='"fr"')
    configure(new_study, "workers", quiz_size=0, quiz_pass=0)
    ibc.select(new_study, made_up_corpus())
    with pytest.raises(ibc.InputError, match=r"'fr', but the bundled parser is for English"):
        ibc.export_tasks(new_study, count=4)
    assert ibc.export_tasks(new_study, count=4, parser="bundled").tasks == 4


def test_an_unknown_parser_is_refused():
    with pytest.raises(ibc.InputError, match="Choose bundled or stanza"):
        ibc.parse(["Taxes rose."], parser="benepar")
