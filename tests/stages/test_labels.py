"""Bayesian labels, corrections and adaptive budgets in a study."""

import pandas as pd
import pytest
from pyarrow import parquet
from support import Crowd, configure, contents, read_csv
from visitors import Worker, gold_by_phrase

import ibc_build as ibc

L, C, N, U = "liberal", "conservative", "neutral", "unsure"


def roots(study):
    return {each.id: each.label for each in ibc.read_treebank(study.treebank)}


@pytest.fixture
def crowd(study):
    """On 90 tasks ann, bob and cy agree, and lefty and leftier always say liberal."""
    configure(study, "workers", screening='"gold"')
    crowd = Crowd(study).admit("ann", "bob", "cy", "lefty", "leftier")
    for number, task in enumerate(crowd.tasks[:90]):
        for worker in "ann", "bob", "cy":
            crowd.judge(worker, task, (L, C, N)[number % 3])
        crowd.judge(("lefty", "leftier")[number % 2], task, L)
    return crowd


def judge(crowd, number, **answers):
    for worker, answer in answers.items():
        crowd.judge(worker, crowd.tasks[number], answer)
    return crowd.tasks[number]["task_id"]


def test_bayes_weighs_workers_and_takes_unsure_for_not_neutral(study, crowd):
    outvoted = judge(crowd, 100, ann=C, lefty=L, leftier=L)
    unsure = judge(crowd, 101, ann=U, bob=U, cy=U)
    hinted = judge(crowd, 102, ann=U, bob=C, cy=N)
    lonely = judge(crowd, 103, ann=C)
    ibc.aggregate(study, crowd.save())
    assert (roots(study)[outvoted], hinted in roots(study)) == (L, False)
    assert not ibc.read_treebank(study.treebank)[0].probabilities

    result = ibc.aggregate(study, method="bayes")
    assert (roots(study)[outvoted], roots(study)[hinted]) == (C, C)
    assert not {unsure, lonely} & roots(study).keys()
    assert result.votes.dropped["unsure"] == 1
    for sentence in ibc.read_treebank(study.treebank):
        assert 0.6 <= min(sentence.probabilities[span] for span in sentence.labels) <= 1


def test_each_workers_accuracy_and_lean(study, crowd):
    ibc.aggregate(study, crowd.save())
    workers = pd.read_csv(study.workers, index_col="worker")
    assert workers.loc["lefty", ["accuracy", "lean"]].tolist() == [0.333, 1]
    assert workers.loc["ann", ["accuracy", "lean"]].tolist() == [1, -0.333]


def test_corrections_and_notes_survive_a_spreadsheet_and_more_judgments(study, crowd):
    split, mild = (
        judge(crowd, 100, ann=L, bob=C, cy=N),
        judge(crowd, 101, ann=C, lefty=L, leftier=L),
    )
    ibc.aggregate(study, crowd.save())
    review = read_csv(study.review)
    assert review["task"].tolist()[:2] == [mild, split]
    assert (review["phrase"] == review["sentence"]).tolist()[:3] == [True, True, False]
    review.loc[:1, "correction"] = ["unsure", " Conservative"]
    review.assign(Note=["", "=why"] + [""] * (len(review) - 2))[::-1].to_csv(
        study.review, sep=";", index=False
    )
    with pytest.raises(ibc.InputError, match=r"review\.csv changed"):
        ibc.train(study)

    judge(crowd, 100, lefty=L, leftier=L)
    for method in "bayes", "majority":
        assert ibc.aggregate(study, crowd.save(), method=method).votes.corrections == 2
        assert (roots(study)[split], mild in roots(study)) == (C, False)
    assert "=why" in pd.read_csv(study.review, sep=";")["Note"].tolist()
    study.review.unlink()
    assert ibc.aggregate(study).votes.corrections == 2
    ibc.release(study)
    assert "set 2 labels themselves" in (study.release / "README.md").read_text()

    study.review.write_text(study.review.read_text().replace(",unsure,", ",libral,"))
    before = contents(study.folder)
    with pytest.raises(ibc.InputError, match=r"review\.csv, line \d+: the correction is 'libral'"):
        ibc.aggregate(study)
    assert contents(study.folder) == before


@pytest.mark.parametrize("format", ["crowdflower", "labelstudio"])
def test_a_top_up_has_only_the_tasks_in_doubt_and_a_rerun_makes_no_second(study, crowd, format):
    configure(study, "vote", adaptive="true")
    judge(crowd, 100, ann=L, bob=L)
    doubted = judge(crowd, 101, ann=L, bob=C)
    assert ibc.aggregate(study, crowd.save()).judgments_needed == 1 + 28 * 2
    result = ibc.top_up(study, format=format)
    assert (result.tasks, result.untouched) == (1, 28)
    judge(crowd, 100, cy=L)
    ibc.aggregate(study, crowd.save())
    [file] = study.export.glob("top-up-*")
    again = ibc.top_up(study, format=format)
    assert (again.file, again.still_out) == (None, {file.name: 1})
    assert doubted in file.read_text()
    # With the gold, less the eight paths that Label Studio has as its quiz.
    assert file.read_text().count("\n") == {"crowdflower": 62, "labelstudio": 55}[format]
    file.unlink()
    assert ibc.top_up(study, format=format).tasks == 1


def test_the_server_asks_a_third_worker_only_where_two_differ(study):
    configure(study, "vote", adaptive="true")
    configure(study, batch=5)
    with ibc.serve(study, port=0) as server:
        for number, usual in enumerate([L, L, L, C, C]):
            Worker(
                server.opening.url, f"worker={number}", gold_by_phrase(study), usual=usual
            ).until()
    assert ibc.aggregate(study).unfinished_tasks == 112
    labels = [cell[0] for cell in pd.read_parquet(study.treebank)["labels"]]
    assert (
        sorted((each["label"], each["judgments"]) for each in labels) == [(C, 3)] * 4 + [(L, 2)] * 4
    )


def test_a_forecast_follows_the_budget_the_workers_and_the_rule_and_writes_nothing(study):
    before = contents(study.folder)
    ample, tight = (ibc.forecast(study, budget, accuracy=0.95) for budget in (1000, 40))
    assert contents(study.folder) == before
    assert (ample.finished_tasks, ample.judgments, ample.simulated) == (120, 360, True)
    assert 30 < tight.cost <= 40 < ample.cost
    assert 0 < tight.sentences < ample.sentences
    assert ibc.forecast(study, 1000, accuracy=0.7).cost > ample.cost
    assert ibc.forecast(study, 0).sentences == 0

    configure(study, "vote", adaptive="true", method='"bayes"')
    adaptive = ibc.forecast(study, 1000, accuracy=0.95)
    assert (adaptive.finished_tasks, adaptive.judgments < 270) == (120, True)
    assert adaptive.labels_as_planted > 0.9


def test_slips_in_the_review_lose_nothing(study, crowd):
    judge(crowd, 100, ann=L, bob=C, cy=N)
    ibc.aggregate(study, crowd.save(), method="bayes")
    review = read_csv(study.review)
    review.assign(label=U).to_csv(study.review, index=False)
    assert "--method bayes" in ibc.status(study).next
    with pytest.raises(ibc.InputError, match=r"line 2: label is 'unsure'.* Move it to correction"):
        ibc.aggregate(study)
    review.assign(outcome="a", votes_of_mine="b", Note="c", note="d").to_csv(
        study.review, index=False
    )
    ibc.aggregate(study)
    assert read_csv(study.review).iloc[0].tolist()[-4:] == list("abcd")


def test_a_rehearsals_corrections_do_not_label_the_real_treebank(study, crowd):
    ibc.aggregate(study, ibc.simulate(study).file)
    read_csv(study.review).assign(correction=C).to_csv(study.review, index=False)
    assert ibc.aggregate(study).votes.corrections > 0
    for _ in range(2):
        assert ibc.aggregate(study, crowd.save()).votes.corrections == 0
    assert C in read_csv(study.review)["rehearsal"].tolist()


def test_a_lone_vote_against_the_odds_gets_a_second_opinion(study):
    configure(study, "vote", adaptive="true", method='"bayes"')
    crowd = Crowd(study)
    for number, task in enumerate(crowd.tasks):
        if number < 30:
            crowd.quiz(number, "-+++++++")
        crowd.judge(number % 30, task, N if number % 20 else C)
    ibc.aggregate(study, crowd.save())
    assert len({*roots(study), *read_csv(study.unfinished)["task"]}) == 120


@pytest.fixture
def reviewed(study, crowd):
    """review.csv has 18 rows, and the last one's correction has been applied."""
    for number in 100, 101, 102:
        judge(crowd, number, ann=L, bob=C, cy=N)
    ibc.aggregate(study, crowd.save())
    read_csv(study.review).assign(correction=[""] * 17 + [C]).to_csv(study.review, index=False)
    assert ibc.aggregate(study).votes.corrections == 1
    return study


@pytest.mark.parametrize(
    "cut",
    [
        lambda text: text[: len(text) // 2],
        lambda text: text[:-3],
        lambda text: "".join(text.splitlines(keepends=True)[:9]),
        lambda text: text.splitlines(keepends=True)[0],
        lambda text: "".join(line for line in text.splitlines(True) if f",{C}," not in line),
        lambda text: "",
    ],
)
def test_a_review_that_was_cut_short_is_refused_and_loses_no_correction(reviewed, cut):
    reviewed.review.write_text(cut(reviewed.review.read_text()))
    before = contents(reviewed.folder)
    with pytest.raises(ibc.InputError, match=r"review\.csv"):
        ibc.aggregate(reviewed)
    assert contents(reviewed.folder) == before
    reviewed.review.unlink()
    assert ibc.aggregate(reviewed).votes.corrections == 1


@pytest.mark.parametrize("order", [1, -1])
def test_a_review_that_is_cut_after_any_row_is_refused(reviewed, order):
    review = read_csv(reviewed.review).assign(correction=L)
    review = pd.concat([review[:1], review[1:][::order]])
    for rows in range(1, 18):
        review[:rows].to_csv(reviewed.review, index=False)
        with pytest.raises(ibc.InputError, match=f"only {rows} of its 18 rows"):
            ibc.aggregate(reviewed)
    review.to_csv(reviewed.review, index=False)
    assert ibc.aggregate(reviewed).votes.corrections == 18


def test_rows_may_be_picked_out_and_a_correction_withdrawn(reviewed):
    review = read_csv(reviewed.review).drop(columns="review_row")
    review[:2].assign(correction=["", L]).to_csv(reviewed.review, index=False)
    assert ibc.aggregate(reviewed).votes.corrections == 1
    again = read_csv(reviewed.review)
    assert again["correction"].tolist() == [L] + [""] * 17
    assert again["review_row"].tolist() == [f"{n} of 18" for n in range(1, 19)]
    assert again["phrase"][1] == again["sentence"][1]


def test_the_codebooks_are_those_that_workers_saw(study, crowd):
    sent = study.settings.scheme.question
    configure(study, "scheme", question='"On the server?"')
    configure(study, batch=5)
    with ibc.serve(study, port=0) as server:
        Worker(server.opening.url, "worker=dee", gold_by_phrase(study), usual=L).until()
    configure(study, "scheme", question='"Never shown?"')
    assert [each["question"] for each in ibc.aggregate(study).codebooks] == ["On the server?"]
    both = ibc.aggregate(study, crowd.save()).codebooks
    assert [each["question"] for each in both] == [sent, "On the server?"]


def test_a_top_up_with_nothing_unfinished_asks_for_nothing(study):
    crowd = Crowd(study).admit("ann", "bob", "cy")
    for number in range(120):
        judge(crowd, number, ann=L, bob=L, cy=L)
    ibc.aggregate(study, crowd.save())
    result = ibc.top_up(study)
    assert (result.file, result.tasks, result.untouched) == (None, 0, 0)


def test_the_treebank_keeps_the_tasks_metadata_and_no_upload_has_it(study, crowd):
    tasks = parquet.read_table(study.tasks)
    topics = [f"secret-{task}" for task in tasks["id"].to_pylist()]
    parquet.write_table(tasks.append_column("topic", [topics]), study.tasks)
    judge(crowd, 100, ann=L)
    ibc.aggregate(study, crowd.save())
    treebank = pd.read_parquet(study.treebank)
    assert (treebank["topic"] == "secret-" + treebank["id"]).all()
    for format in "crowdflower", "labelstudio":
        ibc.export_tasks(study, format=format)
    ibc.top_up(study)
    assert not any(b"secret-" in content for content in contents(study.export).values())


def test_a_review_that_is_cut_after_its_header_is_refused(study, crowd):
    judge(crowd, 100, ann=L, bob=C, cy=N)
    ibc.aggregate(study, crowd.save())
    study.review.write_text(study.review.read_text().splitlines(keepends=True)[0])
    with pytest.raises(ibc.InputError, match="lost all its rows"):
        ibc.aggregate(study)
