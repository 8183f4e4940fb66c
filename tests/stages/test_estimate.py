import re
import shutil

import numpy as np
import pandas as pd
import pytest
from chat_stand_in import StandIn, last_text
from support import configure, read_csv, set_setting
from typer.testing import CliRunner

import ibc_build as ibc
from ibc_build.cli import app
from ibc_build.parsing.parser import Parser
from ibc_build.stages.shared.random_sample import TAKEN_BEFORE, random_sample

LEANINGS = np.linspace(-0.9, 0.9, 12)


def speeches(leanings=LEANINGS, each=30):
    """Authors say "market" rather than "union" as often as their planted leaning has it."""
    rng, rows = np.random.default_rng(0), []
    for author, leaning in enumerate(leanings):
        for number in range(each):
            right = rng.random() < (1 + leaning) / 2
            topic = f"{'market' if right else 'union'}{rng.integers(25)}"
            text = f"We back the {topic} in case {len(rows)} now."
            label, side = (["liberal", "conservative"][int(x)] for x in (right, leaning > 0))
            rows.append((text, label, side, f"a{author:02}", f"{author}-{number // 5}"))
    return pd.DataFrame(rows, columns=["text", "label", "side", "author", "document"])


def saved(table, path):
    table.to_csv(path, index=False)
    return path


def by_author(result):
    return result.table().set_index("author").sort_index()


def test_sides_alone_recover_the_planted_order(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    saved(speeches(), "talks.csv")
    names = [f"A{number:02}" for number in range(12)]
    saved(pd.DataFrame({"name": names, "score": LEANINGS}), "survey.csv")
    line = "estimate talks.csv --by author --labels side --against survey.csv --output out.csv"
    for _ in "first", "again":
        printed = CliRunner().invoke(app, line, catch_exceptions=False).stdout
        assert "Against score in survey.csv: r = 0.9" in printed
        assert "within liberal" in printed
    table = read_csv("out.csv")
    assert list(table)[:6] == ["author", "position", "low", "high", "sentences", "method"]
    assert float(table["position"][0]) < 0 < float(table["position"][11])
    assert (tmp_path / "study/figures/positions.svg").exists()
    refused = CliRunner().invoke(app, line.replace("out.csv", "talks.csv"))
    assert "does not hold positions" in refused.stderr


def test_a_change_of_government_points_to_the_audit(new_study):
    corpus = speeches().assign(government=["liberal", "conservative"] * 180)
    result = ibc.estimate(new_study, corpus, by="side", labels="side")
    assert [each.group for each in result.positions] == [["liberal"], ["conservative"]]
    assert "ibc-build audit" in result.notes[0]


def test_no_author_is_placed_by_their_own_words(new_study, tmp_path):
    """Each author has a catchword and nothing else, so only a leak could tell the sides apart."""
    corpus = speeches(each=10).assign(label=lambda rows: rows["side"])
    corpus["text"] = "I say " + corpus["author"] + " in case " + corpus.index.astype(str) + "."
    ibc.train(new_study, file := saved(corpus, tmp_path / "labels.csv"), model="lr-tfidf")
    sign = np.sign(LEANINGS)
    plain = ibc.predict(new_study, "lr-tfidf", corpus["text"], phrases=False).table()
    assert (plain["label"] == corpus["side"]).mean() > 0.9
    corpus["text"] = corpus["text"].str.replace("in case ", "in case 9")  # New words of theirs
    for method in {"model": "lr-tfidf"}, {"labels": "side"}:
        table = by_author(ibc.estimate(new_study, corpus, by="author", **method))
        assert (table["position"] * sign).mean() < 0.2
    options = {"groups": corpus["author"], "phrases": False}
    averages = ibc.predict(new_study, "lr-tfidf", corpus["text"], **options).averages
    assert np.mean([each.position for each in averages] * sign) < 0.2

    moved = shutil.move(file, tmp_path / "moved.csv")
    newcomer = pd.DataFrame({"text": ["I say so."], "author": "new"})
    result = ibc.estimate(new_study, pd.concat([corpus, newcomer]), by="author")
    assert len(result.positions) < 4
    assert "has moved or changed" in result.notes[0]
    assert len(ibc.estimate(new_study, corpus, by="author", treebank=moved).positions) == 12


def test_a_scale_in_another_language_needs_no_parser(new_study, tmp_path, monkeypatch):
    monkeypatch.delattr(Parser, "brackets")
    set_setting(new_study, "language", '"es"')
    corpus = speeches().assign(rests_on="model")
    corpus["label"] = corpus["label"].map({"liberal": "-2", "conservative": "2.0"})
    corpus.loc[::7, "label"] = "0"
    trained = ibc.train(new_study, file := saved(corpus, tmp_path / "codes.csv"))
    assert (trained.parsers, trained.values) == (["none"], {"-2": -2, "0": 0, "2": 2})
    compared = ibc.evaluate(new_study, file, folds=2)
    assert list(compared.models) == ["random", "lr1"]
    assert compared.models["lr1"].correlation > 0.7
    assert compared.models["lr1"].mean_error < compared.models["random"].mean_error
    result = ibc.estimate(new_study, file, by="author")
    assert np.corrcoef(by_author(result)["position"], LEANINGS)[0, 1] > 0.9
    predicted = ibc.predict(new_study, trained.model, "Sin impuestos.")
    assert {each.rests_on for each in (trained, compared, result, predicted)} == {"model"}


@pytest.fixture
def unfiltered(new_study):
    set_setting(new_study, "path", '"sentence"')
    ibc.select(new_study, speeches(), filter="none")
    return new_study


def test_a_random_draw_corrects_the_model(unfiltered):
    ibc.export_tasks(unfiltered, count=60, draw="random")
    ibc.export_tasks(unfiltered, count=120, draw="random")
    assert random_sample(unfiltered)["inclusion"].tolist() == pytest.approx([1 / 3] * 120)
    ibc.simulate(unfiltered)
    ibc.aggregate(unfiltered, unfiltered.simulated_report)
    alone = ibc.estimate(unfiltered, by="side")
    ibc.train(unfiltered)
    for result in alone, ibc.estimate(unfiltered, by="side"):
        rows = result.table()[["side", "sentences", "method", "rests_on"]].to_numpy().tolist()
        assert rows == [[s, 180, "corrected", "simulated"] for s in ("liberal", "conservative")]
    assert set(ibc.estimate(unfiltered, by="document").table()["method"]) == {"model"}
    assert set(ibc.estimate(unfiltered, speeches(), by="side").table()["method"]) == {"model"}


def test_unfiltered_sentences_have_no_lexicon_picks(new_study):
    corpus = speeches(each=10)
    corpus.loc[::2, "text"] = corpus["text"].str.replace("back", "hate")
    ibc.select(new_study, corpus, filter="none")
    assert any(map(len, pd.read_parquet(new_study.candidates)["reasons"]))
    assert ibc.train(new_study, labels="side", model="lr1").lexicon_only is None
    result = ibc.evaluate(new_study, labels="side", models="lr1", folds=2)
    assert result.models["lr1"].lexicon_only is None


def test_an_rnn_places_each_party_in_each_year(new_study, tmp_path):
    corpus = speeches([-1, -1, 1, 1], each=40).assign(date=["2001-05-01", "2002-05-01"] * 80)
    file = saved(corpus, tmp_path / "talks.csv")
    ibc.train(new_study, file, model="rnn1", dimensions=8, iterations=10, held_out=0)
    table = ibc.estimate(new_study, file, by=["side", "year"]).table()
    assert table["side"].tolist() == ["liberal"] * 2 + ["conservative"] * 2
    assert table.groupby("year")["sentences"].sum().to_dict() == {"2001": 80, "2002": 80}


def test_sentences_off_the_scale_do_not_pull_an_author_to_the_middle(new_study, tmp_path):
    corpus = speeches([-1, -1, -1, 1, 1, 1], each=40)
    corpus["label"] = corpus["label"].map({"liberal": "-1", "conservative": "1"})
    corpus.loc[::20, "label"] = "0"
    corpus.loc[1::4, ["label", "text"]] = "other", ""
    small_talk = pd.DataFrame({"text": "", "label": "other", "author": ["a05"] * 120})
    corpus = pd.concat([corpus, small_talk], ignore_index=True)
    is_other = corpus["label"] == "other"
    corpus.loc[is_other, "text"] = [f"Good morning, room {n}." for n in range(is_other.sum())]
    ibc.train(new_study, file := saved(corpus, tmp_path / "codes.csv"), held_out=0)
    position = by_author(ibc.estimate(new_study, file, by="author"))
    assert position["position"]["a05"] > 0.6 * position["position"]["a04"] > 0.3


def test_a_random_draw_of_picked_sentences_is_no_random_sample(study):
    assert random_sample(study) is None


def test_ranked_tasks_are_no_random_sample(unfiltered):
    ibc.export_tasks(unfiltered, count=20)
    assert random_sample(unfiltered) is None
    ibc.export_tasks(unfiltered, count=54, draw="random")
    strata = random_sample(unfiltered).groupby("stratum")["inclusion"].mean().to_dict()
    assert strata == pytest.approx({TAKEN_BEFORE: 1, "liberal": 0.1, "conservative": 0.1})
    ibc.select(unfiltered, speeches(each=31), filter="none")
    assert random_sample(unfiltered) is None


def test_a_correction_takes_the_place_of_the_votes(unfiltered):
    ibc.export_tasks(unfiltered, count=30, draw="random")
    ibc.simulate(unfiltered)
    ibc.aggregate(unfiltered, unfiltered.simulated_report)
    review = pd.DataFrame({"task": random_sample(unfiltered).index, "step": 1})
    saved(review.assign(correction="conservative"), unfiltered.review)
    ibc.aggregate(unfiltered)
    assert ibc.estimate(unfiltered, by="side").table()["position"].tolist() == [1, 1]


def test_a_language_models_answers_place_the_candidates(unfiltered):
    def reply(body):
        text = last_text(body)
        is_last_author = int(re.search(r"in case (\d+)", text)[1]) >= 330
        return "no answer" if is_last_author else "conservative" if "market" in text else "liberal"

    unfiltered.gold.write_text(unfiltered.gold.read_text().splitlines(keepends=True)[0])
    configure(unfiltered, "workers", quiz_size=0, quiz_pass=0)
    with StandIn(reply) as server:
        ibc.annotate(unfiltered, endpoint=server.url, model="chat", screen=True)
    result = ibc.estimate(unfiltered, by="author", model="chat")
    assert (result.rests_on, result.left_out["not_placed"]) == ("model", 30)
    assert np.corrcoef(by_author(result)["position"], LEANINGS[:11])[0, 1] > 0.9


def test_leaving_one_of_few_authors_out_does_not_reverse_them(new_study, tmp_path):
    """The words say nothing, so any trend would come from who was left out."""
    rng, sign = np.random.default_rng(0), np.repeat([-1, 1], 3)
    corpus = speeches(sign * 0.8, each=40)
    corpus["text"] = [" ".join(f"w{n}" for n in rng.integers(600, size=8)) for _ in corpus.index]
    corpus["label"] = corpus["label"].map({"liberal": -1, "conservative": 1})
    corpus.loc[::10, "label"] = 0
    ibc.train(new_study, saved(corpus, tmp_path / "codes.csv"), held_out=0)
    for method in {"model": "lr-tfidf"}, {"labels": "side"}:
        result = ibc.estimate(new_study, corpus, by="author", **method)
        assert abs((by_author(result)["position"] * sign).mean()) < 0.08
    assert "no better than chance" in result.notes[0]
