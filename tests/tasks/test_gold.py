from collections import Counter, defaultdict

import pytest

from ibc_build import InputError
from ibc_build.io.files import bundled
from ibc_build.study.scheme import Scheme
from ibc_build.study.settings import Settings
from ibc_build.tasks.gold import read_gold
from ibc_build.tasks.paths import steps_to_ask
from ibc_build.tasks.rows import disguise
from ibc_build.treebank.tokens import tokenize
from ibc_build.treebank.trees import Span


@pytest.fixture
def read(write):
    header = "path,phrase,answer,reason,retired\n"
    return lambda rows: read_gold(write("gold.csv", header + rows), Scheme().answers)


def test_neither_answer_nor_place_gives_the_starter_gold_away():
    gold = read_gold(bundled("gold", "gold.csv"), Scheme().answers)
    assert Counter(path.answer for path in gold) == {
        "liberal": 20,
        "conservative": 20,
        "neutral": 20,
    }
    answers_at = defaultdict(Counter)
    for path in gold:
        steps = steps_to_ask(path.path, tokenize(path.text), Settings(), path.node)
        answers_at[path.node == steps[0], path.node == steps[-1]][path.answer] += 1
    assert sum(max(answers.values()) for answers in answers_at.values()) < len(gold) / 2
    assert all(path.reason for path in gold)


def test_the_phrase_picks_the_node(read):
    first, second = read(
        "We [cut [taxes]].,Cut taxes,Liberal,r,\nWe [won].,,neutral,r,no\nx [,,,,YES"
    )
    assert (first.text, first.node, first.answer) == ("We cut taxes.", Span(1, 3), "liberal")
    assert second.node == Span(0, 3)


def test_correcting_the_answer_keeps_the_id(read):
    assert read("We [won].,won,liberal,r,")[0].id == read("We [won].,,neutral,other,")[0].id


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("We [won.,,neutral,r,", "not a path"),
        ("[We] [won].,,neutral,r,", "not a path"),
        ("We w[on].,,neutral,r,", "inside a word"),
        ("[We won].,,neutral,r,", "same words"),
        ("We [won].,lost,neutral,r,", "'lost' is not on the path"),
        ("We [won].,,libral,r,", "'libral' is not one of"),
        ("We [won].,,neutral,r,maybe", "retired is 'maybe'"),
        ("It [is].,,liberal,r,", "on line 2 too"),
    ],
)
def test_a_bad_row_is_explained(read, row, message):
    with pytest.raises(InputError, match=f"gold.csv, line 3: .*{message}"):
        read(f"It [is].,,neutral,r,\n{row}")


def test_gold_dresses_like_the_tasks():
    assert disguise(['It\'s "Fair".'], ["It’s so."]) == ["It’s “Fair”."]
    assert disguise(["It’s Fair.", "So."], ["it's so.", "It is."]) == ["it's fair.", "So."]
