import pytest
from hypothesis import given
from hypothesis import strategies as st

from ibc_build import InputError
from ibc_build.treebank.tokens import locate, sentence_id, tokenize


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("We can't, won't and cannot.", "We ca n't , wo n't and can not ."),
        ("“It’s O’Brien’s”—he said…", "“ It ’s O’Brien ’s ” — he said …"),
        (
            "The U.S.-led war cost $1.5 billion (3%).",
            "The U.S.-led war cost $ 1.5 billion ( 3 % ) .",
        ),
        ("George W. Bush and the workers' R&D", "George W. Bush and the workers ' R&D"),
        ("Neither do I.", "Neither do I ."),
        ("cafe\u0301 नमस्ते", "cafe\u0301 नमस्ते"),
    ],
)
def test_tokens(text, tokens):
    assert tokenize(text) == tokens.split(" ")


@given(st.text("an't’s .,-(1)U\"`/é\u00a0\x1c"))
def test_tokens_cover_the_text_and_never_look_across_a_space(text):
    tokens = tokenize(text)
    assert [text[start:end] for start, end in locate(tokens, text)] == tokens
    assert tokens == [token for chunk in text.split() for token in tokenize(chunk)]


def test_treebank_spellings_are_found_in_the_text():
    assert locate(["``", "-LSB-", "a", "''"], "“[a”") == [(0, 1), (1, 2), (2, 3), (3, 4)]


def test_other_leaves_are_an_error_that_names_the_first_difference():
    with pytest.raises(InputError, match=r"leaf 2 .*'levy'.*'tax hurts'"):
        locate(["The", "levy", "hurts"], "The tax hurts")
    with pytest.raises(InputError, match="ends before 'hurts'"):
        locate(["The", "tax"], "The tax hurts")


def test_ids_come_from_letters_and_digits_alone():
    assert sentence_id("We don’t tax cafés!") == sentence_id("we do n't tax cafe\u0301s .")
    assert sentence_id("Cut it by 5%.") != sentence_id("Cut it by 6%.")
