import pytest

from ibc_build.corpus.sentences import split_sentences


@pytest.mark.parametrize(
    ("document", "sentences"),
    [
        ("I live in Sault Ste. Marie. Do you?", ["I live in Sault Ste. Marie.", "Do you?"]),
        ("[Translation]\nWe\u00a0won.\n\n• Ta\u00adxes fell.", ["We won.", "Taxes fell."]),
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
