import pandas as pd
import pytest
import tiny_stanza
from support import configure, made_up_corpus

import ibc_build as ibc
from ibc_build.treebank.tokens import tokenize


@pytest.fixture(scope="module")
def models(tmp_path_factory, require):
    require("stanza")
    tiny_stanza.train(folder := tmp_path_factory.mktemp("stanza"))
    return folder


@pytest.fixture
def study(new_study, models):
    configure(new_study, "parser", name='"stanza"', folder=f"'../../{models.name}'")
    return new_study


def test_split_hyphens_and_multi_word_tokens_come_back_as_our_tokens(study):
    configure(study, "parser", categories='{ AP = "ADJP" }')
    assert list(map(str, ibc.parse(list(tiny_stanza.SENTENCES), study=study))) == [
        "(ROOT (S (NP (PRP We)) (VP (VBP want) (NP (NML (NN middle-class)) (NNS jobs))) (. .)))",
        "(ROOT (S (NP (PRP They)) (VP (VBP are) (VP (VBG gonna) (S (VP (VP (VB win)))))) (. .)))",
        "(ROOT (S (NP (NNS Taxes)) (VP (VBP are) (ADJP (JJ high))) (. .)))",
    ]


def test_the_leaves_are_our_tokens_whatever_stanza_makes_of_the_text(study):
    texts = [
        "We (don't) pay\u00a0U.S.-led 中文 :)",
        "\u200b",
        "\x80",
        "One.\n\nTwo. Three",
        "a\\ " + "x" * 1200,
    ]
    assert [tree.words() for tree in ibc.parse(texts, study=study)] == list(map(tokenize, texts))
    [tree] = ibc.parse(["1\u00a0000 -LRB- do n't"], tokenized=True, study=study)
    assert tree.words() == ["1\u00a0000", "(", "do", "n't"]


def test_tasks_are_exported_with_its_trees(study):
    ibc.select(study, made_up_corpus())
    ibc.export_tasks(study, count=10)
    tasks = pd.read_parquet(study.tasks).query("not gold")
    assert tasks["tree"].tolist() == list(map(str, ibc.parse(tasks["text"], study=study)))
    assert tasks["tree"].tolist() != list(
        map(str, ibc.parse(tasks["text"], study=study, parser="bundled"))
    )


@pytest.mark.parametrize(
    "setting", [{"language": '"de"'}, {"package": '"big"'}, {"folder": '"none"'}]
)
def test_missing_models_are_an_error_and_not_another_parser(study, setting):
    configure(study, "parser", **setting)
    with pytest.raises(ibc.InputError, match=r"Stanza cannot load .* \[parser\] in study.toml"):
        ibc.parse(["Taxes are high."], study=study)
