import contextlib

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from ibc_build import InputError
from ibc_build.corpus.words import Words
from ibc_build.selection.liwc import built_in_lexicon, read_lexicon

HEADER = "%\n  01 posemo (Positive Emotions)\n2\tnegemo\tNegative\n\n3\t\tcause\n%\n"


def found(lexicon, *sentences):
    hits = lexicon.hits(Words.of(sentences), lexicon.categories)
    return set(map("{}:{}".format, hits.category.to_pylist(), hits.words.to_pylist(), strict=True))


@pytest.mark.parametrize(
    ("entries", "sentence", "hits"),
    [
        ("glee*\t\t1", "GLEEFUL, not glum", {"posemo:gleeful"}),
        ("yay \t01\nyay\t2", "Yay!", {"posemo:yay", "negemo:yay"}),
        ("over moon\t1", "over moon, over sun", {"posemo:over moon"}),
        ("over moon 1 2", "over moon", {"posemo:over moon", "negemo:over moon"}),
        (
            "kill*\t2\nwell-being\t1",
            "job-killing well-being",
            {"negemo:killing", "posemo:well - being"},
        ),
        ("*phob*\t2", "xenophobia, photo", {"negemo:xenophobia"}),
        (":*\t1\n*\t2", "note: this", set()),
        ("catch 22\t2", "a catch 22", {"negemo:catch 22"}),
        ("can't stand\t2", "I can’t stand it", {"negemo:ca n't stand"}),
        ("zib\t<of>3/2", "zib of", {"cause:zib"}),
        ("zib\t<of>3/2", "zib to", {"negemo:zib"}),
        ("blorp\t(01)2/3", "blorp", {"cause:blorp"}),
        ("yay\t1\nblorp\t(01)2/3", "yay blorp", {"posemo:yay", "negemo:blorp"}),
        ("blorp\t1\n(did not) blorp\t2", "we did not blorp", {"negemo:blorp"}),
        ("blorp\t1\n(did not) blorp\t2", "we blorp", {"posemo:blorp"}),
        ("so\t3\n(3) blorp\t2", "so blorp", {"cause:so", "negemo:blorp"}),
        ("kin*\t1\nkind\t2\nkind of\t3", "kind of kink", {"cause:kind of", "posemo:kink"}),
    ],
)
def test_dic_entries(write, entries, sentence, hits):
    assert found(read_lexicon(write("a.dic", HEADER + entries)), sentence) == hits


def test_a_term_does_not_run_into_the_next_sentence(write):
    assert not found(read_lexicon(write("a.dic", HEADER + "over moon\t1")), "over", "moon", "over")


@pytest.mark.parametrize("term", ["DicTerm", "Entry"])
def test_dicx(write, term):
    path = write("a.dicx", f"{term},tone_pos,emo_anger\nglee*,X,\nnull,0.00,1\n")
    assert found(read_lexicon(path), "gleeful null") == {"posemo:gleeful", "anger:null"}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("yay\t1", "two lines of `%`"),
        ("%\nposemo\n%\n", "line 2: 'posemo' is not a category"),
        (HEADER + "yay\t9", "line 7: category 9 of 'yay'"),
        ("%\n1 a\n01 b\n%\n", "line 3: two categories"),
        (HEADER + "yay", "line 7: cannot read 'yay'"),
    ],
)
def test_a_bad_dic_is_explained(write, content, message):
    with pytest.raises(InputError, match=message):
        read_lexicon(write("a.dic", content))


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.text("a1 2\t()<>/*\n", max_size=14))
def test_any_dic_gives_hits_or_our_error(write, entries):
    with contextlib.suppress(InputError):
        hits = found(read_lexicon(write("a.dic", f"{HEADER}{entries}\t1")), "a (a) 1 * aa")
        assert {hit.split(":")[0] for hit in hits} <= {"posemo", "negemo", "cause"}


def test_the_built_in_lexicon_has_all_five_categories_and_only_strong_emotions():
    hits = found(built_in_lexicon(), "Okay, we love it because wrath starves evil.")
    assert {"posemo:love", "cause:because", "anger:wrath", "kill:starves", "negemo:evil"} <= hits
    assert "posemo:okay" not in hits
