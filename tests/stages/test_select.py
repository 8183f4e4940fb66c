import pandas as pd
import pytest
from support import made_up_corpus, set_setting

import ibc_build as ibc


def corpus(**texts):
    rows = [(text, side) for side, group in texts.items() for text in group]
    return pd.DataFrame(rows, columns=["text", "side"])


def test_the_papers_filter(new_study):
    liberal = [
        "They starve our local schools. It is a plain day.",
        "We need a living wage. A living wage is the aim.",
        "Yes. This is an evil bill.",
    ]
    conservative = [
        "End the death tax now. The death tax is old. We love this old country.",
        "this is an EVIL bill!",
        "End the death tax now.",
        "evil " * 400,
    ]
    selection = ibc.select(new_study, corpus(liberal=liberal, conservative=conservative, I=["x"]))
    candidates = pd.read_parquet(new_study.candidates)
    assert dict(zip(candidates["text"], map(list, candidates["reasons"]), strict=True)) == {
        "They starve our local schools.": ["lexicon:kill:starve"],
        "We need a living wage.": ["bigram:liberal:living wage"],
        "A living wage is the aim.": ["bigram:liberal:living wage"],
        "End the death tax now.": ["lexicon:negemo:death", "bigram:conservative:death tax"],
        "The death tax is old.": ["lexicon:negemo:death", "bigram:conservative:death tax"],
        "We love this old country.": ["lexicon:posemo:love"],
    }
    assert selection.skipped == {
        "too_short": 1,
        "too_long": 1,
        "on_both_sides": 2,
        "repeated": 1,
        "fragment": 0,
    }
    assert selection.other_values == {"I": 1}
    assert selection.funnel["sentences"] == {"liberal": 6, "conservative": 6}


def test_the_sides_are_balanced_whatever_the_order_of_the_rows(new_study):
    lopsided, picked = made_up_corpus()[:-100], []
    for rows, seed in (lopsided, 0), (lopsided[::-1], 0), (lopsided, 1):
        ibc.select(new_study, rows, seed=seed)
        candidates = pd.read_parquet(new_study.candidates)
        assert candidates["side"].value_counts().tolist() == [8, 8]
        picked.append(candidates["id"].tolist())
    assert picked[0] == picked[1] != picked[2]


def test_unrecognised_sides_are_listed_with_the_flags_to_add(new_study):
    parties = corpus(**{"Labour Party": ["a", "b"], "Tory": ["c"]})
    with pytest.raises(ibc.InputError) as error:
        ibc.select(new_study, parties)
    assert "'Labour Party' (2), 'Tory' (1)" in str(error.value)
    assert "--side 'Labour Party=SIDE' --side Tory=SIDE" in str(error.value)
    assert not new_study.folder.exists()


def test_a_new_study_takes_any_two_sides_and_then_keeps_them(new_study):
    ibc.select(new_study, made_up_corpus(), sides={"LIBERAL": "Remain", "conservative": "leave"})
    assert set(pd.read_parquet(new_study.candidates)["side"]) == {"remain", "leave"}
    with pytest.raises(ibc.InputError, match=r"'left' .* remain and leave"):
        ibc.select(new_study, made_up_corpus(), sides={"liberal": "left", "conservative": "leave"})
    with pytest.raises(ibc.InputError, match=r"the quiz needs 8 gold paths, not 0"):
        ibc.export_tasks(new_study)


def test_a_misspelt_value_is_not_ignored(new_study):
    with pytest.raises(ibc.InputError, match=r"(?i)no document has the value 'progresive'"):
        ibc.select(new_study, made_up_corpus(), sides={"Progresive": "liberal"})


def test_a_users_lexicon_replaces_the_built_in_one(new_study, write):
    set_setting(new_study, "bigrams", 0)
    lexicon = write("my.dic", "%\n7\tanger\n8\tplaces\n%\nohio\t7\ntexas\t8\n")
    selection = ibc.select(new_study, made_up_corpus(), lexicon=lexicon)
    assert (selection.candidates, selection.categories) == (36, ["anger"])
    with pytest.raises(ibc.InputError, match=r"select.categories .* places"):
        ibc.select(new_study, made_up_corpus(), lexicon=write("b.dic", "%\n8\tplaces\n%\n"))


@pytest.mark.parametrize("text", ["?", "It is a plain day."])
def test_a_side_with_nothing_left_is_explained(new_study, text):
    with pytest.raises(ibc.InputError, match="no liberal sentence is left"):
        ibc.select(new_study, corpus(liberal=[text], conservative=[text * 2]))


def hansard():
    """The liberals govern for most of it. Whoever is in opposition speaks of a broken promise."""
    rows = []
    for ruling, size in ("liberal", 30), ("conservative", 6):
        for side, topic in ("liberal", "living wage"), ("conservative", "death tax"):
            mood = "great progress" if side == ruling else "broken promise"
            rows += [
                (f"It is a {phrase} for {len(rows)}{n}.", side, ruling, side == ruling)
                for n in range(size)
                for phrase in (topic, mood)
            ]
    return pd.DataFrame(rows, columns=["text", "side", "ruling", "governs"])


def test_a_government_column_balances_status_and_drops_its_bigrams(new_study):
    set_setting(new_study, "bigram_pool", 2)
    set_setting(new_study, "categories", "[]")
    assert "broken promise" in ibc.select(new_study, hansard()).bigrams["conservative"]

    selection = ibc.select(new_study, hansard(), government_column="ruling")
    assert selection.bigrams == {"liberal": ["living wage"], "conservative": ["death tax"]}
    assert selection.status_bigrams == ["great progress", "broken promise"]
    candidates = pd.read_parquet(new_study.candidates).merge(hansard())
    assert candidates.value_counts(["side", "governs"]).tolist() == [6] * 4


def test_status_cannot_be_balanced_under_one_government(new_study):
    with pytest.raises(ibc.InputError, match="no conservative sentence from government"):
        ibc.select(new_study, hansard().assign(ruling="liberal"), government_column="ruling")


def test_trees_say_where_sentences_end_and_tokenised_text_is_put_together(new_study, write):
    rows = """text,side,tree
"They do n't love us . no one is `` evil '' .",liberal,"{first} {second}"
We love Mr. Lee,conservative,(TOP (S (X We) (X love) (X Mr.) (X Lee)))
"""
    first = "(S (X They) (X do) (X n't) (X love) (X us) (X .))"
    second = "(S (X no) (X one) (X is) (X ``) (X evil) (X '') (X .))"
    texts = set()
    for seed in range(6):
        ibc.select(
            new_study,
            write("a.csv", rows.format(first=first, second=second)),
            tree_column="Tree",
            seed=seed,
        )
        texts |= set(pd.read_parquet(new_study.candidates)["text"])
    assert texts == {"They don't love us.", 'no one is "evil".', "We love Mr. Lee"}
    with pytest.raises(ibc.InputError, match=r"a.csv, line 2: the tree ends before .no one"):
        ibc.select(
            new_study, write("a.csv", rows.format(first=first, second="")), tree_column="tree"
        )


def test_the_order_of_the_files_has_no_effect(new_study, write):
    for party in "DR":
        speech = write(f"convote/1_4_1_{party}MY.txt", f"we love the {party} plan .")
    table = write("a.csv", "text,side\nI love this old town.,D\nI love that old farm.,R\n")
    for files in [table, speech.parent], [speech.parent, table]:
        assert ibc.select(new_study, files).candidates == 4


def test_government_by_status_or_by_dates_that_overrule_it(new_study):
    corpus = hansard()
    expected = ibc.select(new_study, corpus, government_column="ruling")
    corpus["status"] = corpus["governs"].map({True: "Coalition", False: "Opposition"})
    assert ibc.select(new_study, corpus, government_column="status") == expected
    corpus["date"] = corpus["ruling"].map({"liberal": "2018-06-02", "conservative": "2018-06-01"})
    terms = ["conservative=..2018-06-01", "liberal=2018-06-02.."]
    wrong = corpus.assign(status="Opposition")
    assert ibc.select(new_study, wrong, government_column="status", governed=terms) == expected


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"governed": ["liberal=2018"]}, "first and last day"),
        ({"governed": ["green=2018-01-01.."]}, "not a side"),
        ({"governed": ["liberal=..", "conservative=2018-01-01.."]}, "at once"),
        ({"keep": ["position"]}, "is taken"),
        ({"keep": ["ruling=batch"]}, "is taken"),
        ({"filter": "none", "government_column": "ruling"}, "cannot balance"),
    ],
)
def test_wrong_options_are_refused(new_study, options, message):
    with pytest.raises(ibc.InputError, match=message):
        ibc.select(new_study, hansard(), **options)


def test_a_name_that_a_side_uses_only_in_opposition_is_dropped(new_study):
    texts = [f"Why does Rajoy Brey do it {n} times?" for n in range(9)]
    attacks = pd.DataFrame({"text": texts, "side": "liberal", "ruling": "conservative"})
    selection = ibc.select(new_study, pd.concat([hansard(), attacks]), government_column="ruling")
    assert "rajoy brey" in selection.status_bigrams
    assert "living wage" in selection.bigrams["liberal"]


def test_metadata_reaches_the_tasks_and_their_sides_cannot_be_swapped(new_study):
    ibc.select(new_study, hansard(), keep=["ruling"])
    ibc.export_tasks(new_study, count=4)
    tasks = pd.read_parquet(new_study.tasks).query("not gold")
    source = hansard().iloc[tasks["document"].astype(int) - 1]
    assert tasks[["text", "ruling"]].values.tolist() == source[["text", "ruling"]].values.tolist()
    before = new_study.candidates.read_bytes()
    with pytest.raises(ibc.InputError, match="another side"):
        ibc.select(
            new_study, hansard(), sides={"liberal": "conservative", "conservative": "liberal"}
        )
    assert new_study.candidates.read_bytes() == before
