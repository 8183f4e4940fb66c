from collections import Counter

import pandas as pd
import pytest

from ibc_build.corpus.sentences import split_documents, split_sentences


@pytest.mark.parametrize(
    ("document", "sentences"),
    [
        ("I live in Sault Ste. Marie. Do you?", ["I live in Sault Ste. Marie.", "Do you?"]),
        ("[Translation]\nWe\u00a0won.\n\n• Ta\u00adxes fell.", ["We won.", "Taxes fell."]),
        ("I thank Charleswood—St. James. Do you?", ["I thank Charleswood—St. James.", "Do you?"]),
        ("", []),
        ("[The Tories] want it.", ["[The Tories] want it."]),
        ("They lied . . . again. We can not go.", ["They lied . . . again.", "We can not go."]),
        ("in 1983 , 241 died for ' free ' trade .", ["in 1983, 241 died for 'free' trade."]),
        ("a ` fair ' tax and workers ' pay .", ["a 'fair' tax and workers' pay."]),
        ("we can not pay $ 1 , 084 . \nit 's ours . ", ["we cannot pay $1,084.", "it's ours."]),
        ("he said `` never. '' we do n't agree .", ['he said "never."', "we don't agree."]),
        ("the u.n. \nand dr. \nking agree .", ["the u.n. and dr. king agree."]),
        ("on may 5 , 2005 , states ' rights won .", ["on may 5, 2005, states' rights won."]),
        ('A " fair " tax -LRB- 5 % -RRB- .', ['A "fair" tax (5%).']),
        ("Well, a stray space . It stays.", ["Well, a stray space .", "It stays."]),
    ],
)
def test_sentences_read_as_written(document, sentences):
    assert split_sentences(document) == sentences


@pytest.mark.parametrize("dots", [". \n. \n. \n", "... .. \n"])
def test_an_ellipsis_does_not_end_a_tokenised_sentence(dots):
    first, second = split_sentences(f"it found that some {dots}abused it . \nthey did .")
    assert first.startswith("it found that some")
    assert first.endswith(" abused it.")
    assert second == "they did."


@pytest.mark.parametrize(
    ("language", "sentence"),
    [
        ("en", "The member for Winnipeg-St. James agrees."),
        ("en", "The B.C. NDP opposed the Canada-U.S. Free Trade Agreement."),
        ("en", "The plant is in B.C."),
        ("fr", "Je remercie M. Dupont."),
        ("fr", "Merci à MM. Roy et Li."),
        ("es", "Vi al Sr. Gil el 50.º día."),
        ("es", "Son diez meses -¡diez meses! - sin presidente."),
    ],
)
def test_a_stop_inside_a_sentence_does_not_end_it(language, sentence):
    assert split_sentences(f"{sentence} {sentence}", language) == [sentence] * 2


def test_an_interjection_does_not_take_the_rest_of_a_speech_on_one_line():
    rest = ["We will build more homes for working families."] * 6
    speech = " ".join(["We won. Audience members. Yes!", *rest])
    assert split_sentences(speech) == ["We won.", *rest]


def test_many_documents_are_split_as_each_would_be_alone():
    spaces = [*filter(str.isspace, map(chr, range(0x3001))), "  ", " \n", "\n\n", "\n\n• "]
    texts = [f"We won{space}it.{space}They lost{end}" for space in spaces for end in (".", " .")]
    together = split_documents(pd.Series(texts), "en", Counter())
    assert together == list(map(split_sentences, texts))
