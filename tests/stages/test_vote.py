import os
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from support import read_csv

import ibc_build as ibc

METHODS = pytest.mark.parametrize("method", ["majority", "bayes"])


def table(*rows):
    return pd.DataFrame([row.split() for row in rows], columns=["task", "worker", "label"])


def planted(accuracies, tasks=600, each=5, seed=0):
    rng = np.random.default_rng(seed)
    truth = rng.integers(3, size=tasks)
    task = np.repeat(np.arange(tasks), each)
    worker = rng.random((tasks, len(accuracies))).argsort()[:, :each].ravel()
    right = rng.random(len(task)) < np.array(accuracies)[worker]
    label = np.where(right, truth[task], (truth[task] + rng.integers(1, 3, len(task))) % 3)
    return pd.DataFrame({"task": task, "worker": worker, "label": label}), truth.astype(str)


def accuracy(judgments, truth, method):
    return (ibc.vote(judgments, method=method).table["label"] == truth).mean()


def test_bayes_finds_the_careful_workers_among_spammers():
    crowd = planted([0.95] * 8 + [1 / 3] * 12)
    assert accuracy(*crowd, "bayes") > accuracy(*crowd, "majority") + 0.08


def test_workers_with_three_judgments_each_borrow_from_the_crowd():
    crowd = planted([0.7] * 1000)
    assert accuracy(*crowd, "bayes") > accuracy(*crowd, "majority") - 0.01


def test_probabilities_are_not_too_sure_where_the_model_holds():
    judgments, truth = planted(np.linspace(0.4, 0.9, 30), tasks=3000, each=3)
    voted = ibc.vote(judgments, method="bayes").table
    assert -0.06 < voted["confidence"].mean() - (voted["label"] == truth).mean() < 0.01


def test_without_overlap_a_rare_label_stands():
    labels = ["spam" if n % 5 == 0 else "ok" for n in range(500)]
    judgments = pd.DataFrame({"task": range(500), "worker": np.arange(500) // 5, "label": labels})
    assert ibc.vote(judgments, method="bayes").table["label"].tolist() == labels


def test_gold_is_never_passed_over():
    judgments = table("t 1 x", "t 2 x")
    assert ibc.vote(judgments.assign(label_gold="z"), method="bayes").table["label"][0] == "z"
    with pytest.raises(ibc.InputError, match="second gold label, 'y'"):
        ibc.vote(judgments.assign(label_gold=["x", "y"]), method="bayes")


def test_gold_shows_whom_to_believe():
    gold = [
        f"g{n} {w} {'ab'[(n + (w != 'ann' and n % 4 < 2)) % 2]}"
        for n in range(60)
        for w in ("ann", "bob", "cy")
    ]
    judgments = table(*gold, "t ann a", "t bob b", "t cy b")
    assert ibc.vote(judgments, method="bayes").table["label"].iloc[-1] == "b"
    judgments["label_gold"] = ["ab"[n % 2] for n in range(60) for _ in range(3)] + [""] * 3
    assert ibc.vote(judgments, method="bayes").table["label"].iloc[-1] == "a"


@METHODS
def test_a_tie_is_marked_and_the_same_in_any_order(method):
    for order in permutations(["t 1 left", "t 2 left", "t 3 right", "t 4 right"]):
        result = ibc.vote(table(*order), method=method)
        assert result.table.values.tolist() == [["t", "left", 0.5, 4, True]]
        assert result.tally.ties == 1


@METHODS
def test_ids_and_labels_stay_text_and_a_worker_votes_once(method, write, tmp_path):
    rows = "007;1;NA\n7;1;-1\n7;1;NA\n7;1;NA\n1e3;01;=1+1\nNone;1;\n"
    file, output = write("j.csv", f"\ufeffTask;Worker; Label\n{rows}"), tmp_path / "out.csv"
    for _ in range(2):
        tally = ibc.vote(file, output=output, method=method).tally
    assert read_csv(output)[["task", "label"]].values.tolist() == [
        ["007", "NA"],
        ["7", "-1"],
        ["1e3", "'=1+1"],
    ]
    assert (tally.repeated_judgments, tally.blank_judgments, tally.workers) == (2, 1, 2)


@METHODS
def test_one_label_and_one_worker(method):
    assert ibc.vote(table("t w a"), method=method).table["confidence"].tolist() == [1]


def test_what_is_refused(write):
    file = write("j.csv", "task,worker,label\nt,w,a\n,w,a\n")
    with pytest.raises(ibc.InputError, match="line 3: there is a label, but task"):
        ibc.vote(file)
    with pytest.raises(ibc.InputError, match="does not hold voted labels"):
        ibc.vote(file, output=file)
    with pytest.raises(ibc.InputError, match="Download the full report"):
        ibc.vote(write("a.csv", "_unit_id,_unit_state,label\n1,done,x\n"))
    free_text = pd.DataFrame({"task": range(5000), "worker": "w", "label": range(5000)})
    with pytest.raises(ibc.InputError, match="5,000 different labels are too many"):
        ibc.vote(free_text, method="bayes")
    assert ibc.vote(free_text).tally.tasks == 5000


@METHODS
@pytest.mark.parametrize(
    ("file", "column", "counts"),
    [
        ("csta_f354277.csv", "policy_area", (46, 39, 7, 14, 26, 2)),
        ("crowdtruth_relex.csv", "relations", (60, 60, 4, 46, 0, 0)),
        ("examples_multiturn.json", "turn1_response_address_intent", (3, 3, 3, 1, 0, 0)),
        ("sdk_history.json", "label", (1, 1, 1, 1, 0, 0)),
    ],
)
def test_other_peoples_reports(real_data, method, file, column, counts):
    t = ibc.vote(real_data / "platforms" / file, label_column=column, method=method).tally
    assert (t.judgments, t.votes, t.tasks, t.workers, t.gold_judgments, t.missed_gold) == counts


def test_a_report_without_a_label_column_lists_its_own(real_data):
    with pytest.raises(ibc.InputError, match=r"are: term1, .* relations\. .*--label-column"):
        ibc.vote(real_data / "platforms/crowdtruth_relex.csv")


def test_labels_in_another_case_are_the_same_label():
    rows = [("t", 1, "Left"), ("t", 2, "left"), ("t", 3, "right"), ("u", 1, "left")]
    result = ibc.vote(pd.DataFrame(rows, columns=["task", "worker", "label"]))
    assert result.table.values.tolist()[0] == ["t", "left", 0.6667, 3, False]
    assert result.tally.look_alikes == ["Left", "left"]


def test_a_table_can_come_through_a_pipe():
    outlet, inlet = os.pipe()
    os.write(inlet, b"task,worker,label\n1,ann,left\n1,bob,left\n")
    os.close(inlet)
    with os.fdopen(outlet):
        assert ibc.vote(f"/dev/fd/{outlet}").table["label"].tolist() == ["left"]


@METHODS
def test_a_scale_gives_means_and_medians_and_keeps_other_answers_apart(method):
    rows = "a x 1", "a y 2.0", "a z 2", "b x other", "b y Other", "b z 7", "c x 7", "c y 7"
    result = ibc.vote(table(*rows), order="1,2,7", method=method)
    assert result.table["label"].str.lower().tolist() == ["2", "other", "7"]
    assert result.table[["mean", "median"]].values.tolist() == [[1.6667, 2], [7, 7], [7, 7]]
    assert (result.tally.agreement.level, len(result.tally.outside_scale)) == ("ordinal", 1)


@pytest.mark.parametrize("order", ["a", "a,,b", "a,A", "x,y"])
def test_an_order_that_is_no_scale_of_these_labels_is_refused(order):
    with pytest.raises(ibc.InputError, match="--order"):
        ibc.vote(table("t w a", "t v b"), order=order)


def with_models(workers):
    people, truth = planted([0.8] * workers, tasks=200, each=3)
    answers = {"good": truth, "partisan": np.where(truth == "1", "0", truth)}
    models = [
        pd.DataFrame({"task": range(200), "worker": m, "label": a}) for m, a in answers.items()
    ]
    return people, pd.concat([people.assign(who="human"), pd.concat(models).assign(who="model")])


def test_models_are_tested_and_are_in_no_label_or_figure():
    people, everyone = with_models(workers=4)
    alone, result = ibc.vote(people), ibc.vote(everyone, kind_column="who")
    assert result.table.equals(alone.table)
    assert result.tally.agreement == alone.tally.agreement
    good, partisan = result.tally.models.values()
    assert (good.passed, good.winning_rate, good.leans_to) == (True, 1, None)
    assert (partisan.passed, partisan.leans_to) == (False, "0")
    assert partisan.agreement_by_answer["1"] < 0.2 < 0.7 < partisan.agreement_by_answer["2"]


def test_with_under_30_tasks_a_worker_no_model_passes_and_the_verdict_says_what_is_known():
    good = ibc.vote(with_models(workers=100)[1], kind_column="who").tally.models["good"]
    assert (good.passed, good.winning_rate, good.tested_workers) == (False, None, 0)
    assert "as good as the average one" in good.verdict
    assert "no pass" in good.verdict
