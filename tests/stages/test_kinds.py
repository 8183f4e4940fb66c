"""Plain tables, models' answers, screening by agreement and scales, in a study."""

import pandas as pd
import pytest
from support import Crowd, configure, read_csv

import ibc_build as ibc
from ibc_build.aggregation.adaptive import is_test_task
from ibc_build.aggregation.judgments import read_judgments
from ibc_build.stages.shared import collected

L, C, N = "liberal", "conservative", "neutral"


class Table:
    """Writes a plain table by hand. The true label of task n is (L, C, N)[n % 3]."""

    def __init__(self, study):
        configure(study, "workers", quiz_size=0, quiz_pass=0)
        self.study, self.rows, self.tasks = study, [], Crowd(study).tasks

    def judge(self, worker, numbers, answer=None, kind="human"):
        for n in numbers:
            task, said = self.tasks[n], answer or (L, C, N)[n % 3]
            steps = range(1, int(task["steps"]) + 1)
            self.rows += [(task["task_id"], step, worker, said, kind) for step in steps]
        return self

    def save(self, name="table.csv", kinds=True):
        table = pd.DataFrame(self.rows, columns=["task", "step", "worker", "answer", "kind"])
        table.iloc[:, : 4 + kinds].to_csv(self.study.folder.parent / name, index=False)
        return self.study.folder.parent / name


def bases(study):
    return {each.rests_on for each in ibc.read_treebank(study.treebank)}


def test_a_table_must_say_who_gave_it_and_its_faults_are_listed(study):
    table = Table(study).judge("ann", range(5)).judge("bob", range(4)).judge("bob", [4], "left")
    table.rows.append(("nowhere", 1, "ann", L, "human"))
    file = table.save(kinds=False)
    with pytest.raises(ibc.InputError, match="--kind human"):
        ibc.aggregate(study, file)
    result = ibc.aggregate(study, file, kind="human")
    assert (result.sentences, result.sources, bases(study)) == (4, {"table": 10}, {"human"})
    assert "'nowhere'" in result.problems[0]
    assert "'left'" in result.problems[1]
    assert ibc.aggregate(study, file, kind="human").judgments == 10


def test_a_model_asked_three_times_is_one_worker_and_gives_no_label_by_default(study):
    crowd = Crowd(study).admit("run1", "run2", "run3")
    for run in "run1", "run2", "run3":
        crowd.judge(run, crowd.tasks[0], L)
    report = crowd.save()
    assert ibc.aggregate(study, report).sentences == 1
    with pytest.raises(ibc.InputError, match="--model"):
        ibc.aggregate(study, report, kind="model")
    for declared in {"model": "gpt"}, {}:
        result = ibc.aggregate(study, report, **declared)
        assert (result.sentences, result.judgments, result.workers.statuses["trusted"]) == (0, 0, 0)
        assert read_csv(study.workers)[["worker", "kind"]].values.tolist() == [
            ["model:gpt", "model"]
        ]
    configure(study, "vote", labels_from='"models"')
    result = ibc.aggregate(study)
    assert (result.sentences, result.rests_on, bases(study)) == (1, "model", {"model"})
    assert result.agreement.overall.nodes == 0


@pytest.mark.parametrize("is_good", [True, False])
def test_only_a_model_that_passed_on_the_test_tasks_stands_in_for_a_worker(study, is_good):
    configure(study, "vote", labels_from='"mixed"', test_share=0.5)
    table, rules = Table(study), study.settings.vote
    tested = [n for n, task in enumerate(table.tasks) if is_test_task(task["task_id"], rules)]
    agreed, disputed, *untouched = sorted(set(range(len(table.tasks))) - set(tested))
    for worker in "ann", "bob", "cy":
        table.judge(worker, tested)
    table.judge("gpt", tested, None if is_good else L, "model")
    table.judge("gpt", [agreed, disputed, *untouched], C, "model")
    result = ibc.aggregate(
        study, table.judge("ann", [agreed], C).judge("ann", [disputed], L).save()
    )
    needs = pd.read_csv(study.unfinished, index_col="task")["judgments_needed"]
    needs = [needs.get(table.tasks[n]["task_id"], 0) for n in (agreed, disputed, untouched[0])]
    assert (result.models["gpt"].passed, result.models["gpt"].tasks) == (is_good, len(tested))
    assert needs == ([0, 1, 1] if is_good else [2, 2, 3])
    assert result.sentences == len(tested) + is_good
    assert bases(study) == ({"human", "mixed"} if is_good else {"human"})
    assert result.agreement.overall.alpha == 1


@pytest.mark.parametrize(("rule", "status"), [("agreement", "disagrees"), ("gold", "trusted")])
def test_a_shirkers_tasks_are_asked_again_unless_gold_alone_decides(study, rule, status):
    configure(study, "workers", screening=f'"{rule}"')
    table = Table(study).judge("ann", range(8)).judge("bob", range(8)).judge("idle", range(8), N)
    result = ibc.aggregate(study, table.save())
    assert read_csv(study.workers)["status"].tolist() == ["trusted", "trusted", status]
    assert result.counted_judgments == (24 if rule == "gold" else 16)


@pytest.mark.parametrize("method", ["majority", "bayes"])
def test_labels_on_a_scale_have_a_mean_and_a_median(study, method):
    table = Table(study)
    answers = {L: "value = -1", N: 'value = 0\nmeans = "no side"', C: "value = 1"}
    answers["other"] = 'means = "no side"'
    listed = (f'\n[[scheme.answers]]\nname = "{name}"\n{rest}\n' for name, rest in answers.items())
    study.toml.write_text(study.toml.read_text() + "".join(listed))
    for worker, answer in {"ann": L, "bob": L, "cy": N}.items():
        table.judge(worker, range(2, 30)).judge(worker, [0], answer).judge(worker, [1], "other")
    result = ibc.aggregate(study, table.save(), method=method)
    labels = pd.read_parquet(study.treebank).set_index("id")["labels"]
    first, second = (labels[task["task_id"]][0] for task in table.tasks[:2])
    assert (first["label"], first["median"]) == (L, -1)
    assert first["mean"] == pytest.approx(-2 / 3, abs=1e-4)
    assert (second["label"], second["mean"]) == ("other", None)
    assert result.agreement.overall.level == "ordinal"


def test_a_models_stored_answers_outlive_the_file_that_they_came_from(study, monkeypatch):
    table = Table(study).judge("ann", range(3)).judge("a", range(3), kind="model")
    ibc.aggregate(study, table.save())
    first = read_judgments(study.judgments).query("kind == 'model'").assign(source="annotate")
    for asked in first.assign(worker="model:b"), first.assign(worker="model:c"):
        monkeypatch.setattr(collected, "read_model_answers", lambda path, asked=asked: asked)
        ibc.aggregate(study)
    assert set(read_judgments(study.judgments)["worker"]) == {
        "ann",
        "model:a",
        "model:b",
        "model:c",
    }
