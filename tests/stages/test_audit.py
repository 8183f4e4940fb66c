import json

import pandas as pd
import pytest
from planted import parliament
from support import set_setting
from typer.testing import CliRunner

import ibc_build as ibc
from ibc_build.cli import app
from ibc_build.study.provenance import read_provenance


def audit(study, corpus, **options):
    return ibc.audit(study, corpus, government_column="ruling", **options)


@pytest.mark.parametrize("chamber", [{}, {"seats": (45, 12), "returning": False}])
@pytest.mark.parametrize(
    ("words", "verdict"),
    [
        ({"status": 0.04}, "confounded"),
        ({"status": 0.06, "side": 0.02}, "confounded"),
        ({"side": 0.04}, "holds"),
        ({}, "inconclusive"),
        ({"topics": 0.04}, "inconclusive"),
    ],
)
def test_the_verdict_follows_what_was_planted(new_study, words, chamber, verdict):
    assert audit(new_study, parliament(**words, **chamber)).verdict == verdict


def test_each_experiment_finds_planted_status(new_study, write):
    corpus = parliament(status=0.08)
    third = corpus.query("side != ruling").assign(side="Green", author=lambda t: "g" + t["author"])
    lexicon = write("my.dic", "%\n1\tposemo\n2\tnegemo\n%\ngovernment*\t1\nopposition*\t2\n")
    found = audit(new_study, pd.concat([corpus, third]), lexicon=lexicon).corpus

    assert len(found.variants) == 32
    assert len(found.lexicon) == 3
    for transfer in found.transfers + [each for both in found.lexicon.values() for each in both]:
        assert transfer.within.accuracy > 0.95
        assert transfer.across.accuracy < 0.05
    for transfer in found.all_opposition:
        assert (transfer.within.speakers, transfer.within.baseline) == pytest.approx((60, 2 / 3))
        assert transfer.across.accuracy > 0.95
    for top in found.top_words:
        status = "government" if top.side == top.government else "opposition"
        assert set(top.swapped) >= {status + letter for letter in "abcde"}
    [(group, pooled)] = found.pooled.items()
    assert (group, pooled.speakers) == ("in both periods", 40)
    assert 0.3 < pooled.accuracy < 0.7


def test_a_voice_that_returns_is_not_taken_for_a_side(new_study):
    corpus = parliament()
    corpus["text"] += (" " + corpus["author"]) * 20
    found = audit(new_study, corpus)
    assert found.verdict == "inconclusive"
    assert all(each.across.interval[0] < 0.5 for each in found.corpus.transfers)


def test_one_government_is_inconclusive_and_says_why(new_study):
    corpus = parliament(side=0.05).replace({"ruling": {"conservative": "Unity Party"}})
    found = audit(new_study, corpus)
    assert found.verdict == "inconclusive"
    assert "only one government" in found.explanation
    assert "add --side 'Unity Party=SIDE'" in found.notes[0]
    [transfer] = found.corpus.transfers
    assert (transfer.within.accuracy, transfer.across) == (1, None)
    assert audit(new_study, corpus, sides={"Unity Party": "conservative"}).verdict == "holds"


@pytest.mark.parametrize(
    ("corpus", "why"),
    [
        (parliament(side=0.05, seats=(9, 4)), "conservative side has 4 under the liberal"),
        (parliament().assign(text="The same words."), "Nothing here shows"),
        (parliament().assign(text="?!"), "liberal side has 0"),
    ],
)
def test_too_little_to_test_is_inconclusive(new_study, corpus, why):
    found = audit(new_study, corpus)
    assert found.verdict == "inconclusive"
    assert why in found.explanation


def test_sections_are_tested_apart(new_study):
    questions = parliament(status=0.05).assign(part=["Questions", "OQP"] * 160)
    corpus = pd.concat([questions, parliament(side=0.05).assign(part="Bills")])
    names = {"oqp": "questions", "Questions": "questions", "bills": "debates"}
    found = audit(new_study, corpus, section_column="part", sections=names).sections
    assert found["questions"].transfers[0].across.auc < 0.05
    assert found["debates"].transfers[0].across.auc > 0.95


def test_french_is_stemmed_and_gets_no_english_lexicon(new_study):
    corpus = parliament()
    endings = pd.Series([" l'échec", " d'échecs"] * 160).where(corpus["side"] != corpus["ruling"])
    found = audit(
        new_study, corpus.assign(text=corpus["text"] + endings.fillna("") * 3), language="fr"
    )
    assert found.verdict == "confounded"
    assert {"échec", "échecs"} <= set(found.corpus.top_words[1].swapped)
    assert (len(found.corpus.variants), found.corpus.lexicon) == (32, {})


def test_a_script_without_spaces_or_a_stemmer(new_study):
    corpus = parliament()
    unspaced = corpus["text"].map(lambda text: "".join(chr(0x4E00 + ord(c)) for c in text))
    corpus["text"] = unspaced + corpus["side"].map(
        {"liberal": "自由" * 5, "conservative": "保守" * 5}
    )
    found = audit(new_study, corpus, language="zh")
    assert (found.verdict, len(found.corpus.variants)) == ("holds", 16)
    assert "no stemmer" in found.notes[0]


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({"ruling": "yes"}, {}, r"must name the party or side .* 'yes' \(320\)"),
        ({"author": ""}, {}, "no document has an author"),
        ({}, {"author_column": "mp"}, "no column 'mp'"),
        ({}, {"sections": {"a": "b"}}, "Add --section-column"),
        ({"part": "Bills"}, {"section_column": "part", "sections": {"bils": "b"}}, "'bills'"),
        ({}, {"model": "lr1"}, "no model 'lr1'"),
    ],
)
def test_bad_input_is_explained(new_study, change, options, message):
    with pytest.raises(ibc.InputError, match=message):
        audit(new_study, parliament().assign(**change), **options)
    assert not new_study.folder.exists()


def test_the_command_prints_and_saves_the_verdict(new_study, tmp_path):
    parliament(status=0.05).to_csv(tmp_path / "corpus.csv")
    line = f"audit {tmp_path}/corpus.csv --government-column Ruling --study {new_study.folder}"
    assert "Verdict: confounded" in CliRunner().invoke(app, line).stdout
    printed = json.loads(CliRunner().invoke(app, f"{line} --json").stdout)
    assert printed["verdict"] == "confounded"
    assert read_provenance(new_study.audit).summary == printed


@pytest.mark.parametrize(
    ("words", "on_newcomers", "on_known_speakers"),
    [({"status": 0.2}, "confounded", "confounded"), ({"side": 0.2}, "holds", "inconclusive")],
)
def test_a_trained_model_is_tested_on_speakers_new_to_it(
    new_study, words, on_newcomers, on_known_speakers
):
    def speeches(**more):
        corpus = parliament(**words, words=12, seats=(8, 8), **more)
        return corpus.assign(text="Evil " + corpus["text"])

    set_setting(new_study, "partisan_words", '["none"]')
    ibc.select(new_study, speeches().query("ruling == 'liberal'"))
    ibc.export_tasks(new_study)
    sides = pd.read_parquet(new_study.candidates).set_index("id")["side"].to_dict()
    ibc.aggregate(new_study, ibc.simulate(new_study, answers=sides).file)
    ibc.train(new_study, model="lr1", held_out=0)

    everyone = pd.concat([speeches(), speeches(returning=False, seed=1)])
    found = audit(new_study, everyone, model="lr1")
    assert (found.model_test.verdict.name, found.simulated) == (on_newcomers, True)
    assert found.model_test.known_speakers == 0
    assert [score.speakers for score in found.model_test.periods.values()] == [16, 16]
    again = audit(new_study, speeches(seed=2), model="lr1").model_test
    assert (again.verdict.name, again.known_speakers) == (on_known_speakers, 16)
    elsewhere = ibc.Study(new_study.folder.with_name("elsewhere"))
    moved = (new_study.models / "lr1").rename(new_study.folder.with_name("moved"))
    assert audit(elsewhere, speeches(seed=2), model=moved).model_test == again


def test_canada_is_confounded(new_study, real_data):
    found = ibc.audit(
        new_study,
        real_data / "canada/speeches.csv.gz",
        side_column="party",
        author_column="speaker_id",
        government_column="governing_party",
        sides={"Progressive Conservative": "conservative"},
    )
    assert found.verdict == "confounded"
    for transfer in found.corpus.transfers:
        assert transfer.within.interval[0] > transfer.within.baseline
        assert transfer.across.interval[1] < 0.5
