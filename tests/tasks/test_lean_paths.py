import pytest

from ibc_build.tasks.gold import unbracket
from ibc_build.tasks.lean_paths import lean
from ibc_build.treebank.tokens import cut, tokenize


def asked(marked, keep=None):
    text, path = unbracket(marked)
    words = tokenize(text)
    steps = lean(path, words, "en", None if keep is None else path[keep])
    return cut(text, words, steps)[:-1]


@pytest.mark.parametrize(
    ("marked", "phrases"),
    [
        ("Rising costs [have [hurt [us]]].", []),
        (
            "Voters [demand [lower [taxes on [family farms]]]].",
            ["family farms", "lower taxes on family farms"],
        ),
        ("We [do not [want [to [cut [taxes]]]]].", ["want to cut taxes"]),
        ("We [will never [surrender]].", ["surrender"]),
        ("They [claim that it [kills jobs]].", ["kills jobs"]),
        ("We [will not [do [it]]].", []),
    ],
)
def test_a_step_stays_if_it_adds_two_content_words_a_negation_or_an_attribution(marked, phrases):
    assert asked(marked) == phrases


def test_a_gold_phrase_stays_and_one_much_like_it_gives_way():
    marked = "Voters [demand [lower [taxes on [family farms]]]]."
    assert asked(marked, keep=1) == ["taxes on family farms"]
