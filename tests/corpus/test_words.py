from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from ibc_build.corpus.words import Words
from ibc_build.treebank.tokens import fold, is_word, tokenize

pieces = st.sampled_from(
    [*" \t\x1c\x85\u00a0\u200b\0.,'’-Σİ1", "can", "not", "n't", "Mr", "http://"]
)


@given(st.lists(st.lists(pieces | st.characters(codec="utf-8")).map("".join)))
def test_the_arrays_hold_each_sentences_own_tokens(sentences):
    words = Words.of(sentences)
    expected = [list(map(fold, tokenize(sentence))) for sentence in sentences]
    found = [[words.vocabulary[n] for n in words.ids[a:b]] for a, b in pairwise(words.starts)]
    assert found == expected
    assert words.lengths().tolist() == [sum(map(is_word, tokens)) for tokens in expected]


def test_plain_words_and_odd_spaces_are_tokenised_as_any_others():
    texts = [
        "Cannot, cannot. Corp. taxes, taxes. I a, b.",
        "10\u00a0000 \u2003 euros,\u2009please",
        "",
    ]
    words = Words.of(texts)
    found = [[words.vocabulary[n] for n in words.ids[a:b]] for a, b in pairwise(words.starts)]
    assert found == [list(map(fold, tokenize(text))) for text in texts]
