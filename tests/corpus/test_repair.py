# ruff: noqa: E501
from collections import Counter

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ibc_build.corpus.repair import repair, repair_all
from ibc_build.corpus.sentences import split_sentences, split_verbatim

LONG = "We have said so before, " * 9


@pytest.mark.parametrize(
    ("document", "sentences"),
    [
        ("It hurts work-\ning families.", "It hurts working families."),
        ("The middle-\nclass pays.", "The middle-class pays."),
        ("Help low-\nand middle-income homes.", "Help low- and middle-income homes."),
        ("It is un-\nAmerican.", "It is un-American."),
        ("The de\ufb01cit of govern\u00ad\nment.", "The deficit of government."),
        ("The cafe\u0301 won.", "The café won."),
        ("Itâ€™s a cafÃ©.", "It’s a café."),
        ("It attacks every\n\n[[Page H1234]]\n\nfamily.", "It attacks every family."),
        ("It attacks every\n\n[[Page S12]]\n\nAmerican.", "It attacks every American."),
        ("We won.\n\n{time}  1415\n\n<bullet> They lost.", "We won.|They lost."),
        ("It attacks every\nPage 3 of 9\n\ffamily.", "It attacks every family."),
        (f"{LONG}and\n\nNovember 27, 1984\nSupply\nagain.", f"{LONG}and again."),
        ("We thank the\nPrime Minister of Canada\nfor it.", "We thank the Prime Minister of Canada for it."),
        ("We will win. (Applause.) We love our ports.", "We will win.|We love our ports."),
        ("We will [laughter] win (Loud applause).", "We will win."),
        ("We won.\nAudience members. Yes!\n\nThe President. So we did.", "We won.|So we did."),
        ("The Minister (Mr. Wilson) lied.", "The Minister lied."),
        ("They (not us) cut [the tax] twice.", "They (not us) cut [the tax] twice."),
        ("It took 5 per cent. of what farms earn.", "It took 5 per cent. of what farms earn."),
        ("It costs approx. ten dollars. iPhones cost more.", "It costs approx. ten dollars.|iPhones cost more."),
        ("mr. lee ( mr. ) , i won on sept . \n11 .", "mr. lee, i won on sept. 11."),
        ("4 . \nwe won . \nthey lost .", "4.|we won.|they lost."),
        ("the u.n . \ncharter and dr . \nking agree .", "the u.n. charter and dr. king agree."),
    ],
)  # fmt: skip
def test_text_is_repaired(document, sentences):
    assert split_sentences(document) == sentences.split("|")


def test_repairs_are_counted():
    split_sentences("A work-\ning plan. (Applause.) [[Page H1]] Yes.", "en", counts := Counter())
    assert +counts == {"hyphens": 1, "notes": 1, "page_markers": 1}


@pytest.mark.parametrize(
    "sentences",
    [["[NOT TRUE] He cut  it.", "(Applause.)"], ["We can not go .", "They do n't ."], ["\u200b"]],
)
def test_verbatim_sentences_are_not_repaired(sentences):
    assert split_verbatim(" ".join(sentences)) == sentences


PIECES = [
    *" \t\n\n\r\f\0\x1b\xa0\xad\u0301\u2010\ufb01-—.:”7", "We won.", LONG, "Supply", "Page 3", "___", "Ã©", "â€™", "work-", "(Applause.)",
    "( Loud cheers)", "(Mrs. Lee)", "(Miss Lee)", "(He sits down)",
    "{time} 1415", "<bullet>", "Audience members. Yes!", "An hon. member: No.", "Some Hon. Members: No.", "The President. ", "Mr. LEE of Ohio. ",
]  # fmt: skip


@settings(max_examples=300, derandomize=True)
@given(
    st.lists(
        st.lists(
            st.sampled_from(PIECES) | st.characters(codec="utf-8", max_codepoint=0x2100), max_size=6
        ).map("".join)
    )
)
def test_no_text_that_needs_repair_is_passed_over(texts):
    texts = [f"{text}{end}".strip() for text in texts for end in ("", "So.")]
    quickly, one_by_one = Counter(), Counter()
    expected = [repair(text, "en", one_by_one) for text in texts]
    assert repair_all(pd.Series(texts, dtype="str"), "en", quickly).tolist() == expected
    assert +quickly == +one_by_one
