import numpy as np
import pyarrow as pa
import pytest

from ibc_build.corpus.fragments import find_fragments


def fragments(*documents, language="en"):
    sentences = [sentence for document in documents for sentence in document]
    counts = np.array(list(map(len, documents)), int)
    found = find_fragments(pa.array(sentences, pa.string()), counts, language)
    return [sentence for sentence, is_one in zip(sentences, found, strict=True) if is_one]


@pytest.mark.parametrize(
    "sentence",
    [
        "We would do what my leader ...",
        "Se admitió con texto alternativo...",
        "See Endres v. Indiana (N.D. Ind.",
        "and so we won.",
        "... and so on.",
        "Be it resolved that: 1.",
        "Quiero destacar cuatro aspectos: Primero.",
        "Dear Mr. Speaker: We oppose the bill.",
        "With best wishes, sincerely, Jo Lee.",
        "The Farm Union, Washington, DC, May 9, 2005.",
    ],
)
def test_fragments(sentence):
    assert fragments(["We won.", sentence, "They lost."], [sentence]) == [sentence]


def test_whole_sentences():
    whole = [
        "Taxes (and fees) rose.",
        "Taxes rose :(",
        "iPhones cost more.",
        "Dear friends, we hold one thing dear: liberty.",
        "I sincerely hope that it passes on May 9, 2005.",
        "One word: jobs.",
    ]
    assert fragments(whole) == fragments() == []


def test_a_list_of_names_is_told_from_terse_sentences_by_its_length():
    names = ["ohio farm union.", "mothers against gun violence.", "jo lee, professor of law."]
    terse = ["tax cuts create jobs.", "true patriots defend liberty."]
    assert fragments([*terse, "we agree.", *names], terse, terse) == names
    assert fragments([each.capitalize() for each in terse * 2]) == []
    assert fragments(names, language="de") == []
