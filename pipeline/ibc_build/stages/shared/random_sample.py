"""The tasks that are a true random sample of a study's candidates, and people's answers to them."""

from itertools import groupby

import pandas as pd

from ibc_build.aggregation.judgments import NODE, read_judgments
from ibc_build.aggregation.majority_vote import CORRECTED
from ibc_build.aggregation.worker_scores import screen_workers
from ibc_build.evaluation.scale import Scale
from ibc_build.io.tables import read_table
from ibc_build.selection.choices import Filter
from ibc_build.study.batches import BatchRecord, read_batches
from ibc_build.study.choices import Draw, LabelsFrom
from ibc_build.study.folder import Study
from ibc_build.study.outputs import read_output
from ibc_build.study.provenance import read_provenance
from ibc_build.tasks.gold import answer_key, read_gold
from ibc_build.tasks.table import phrases_by_task, read_tasks

TAKEN_BEFORE = "taken before the draw"
"""The stratum of earlier tasks. The draw could not take them, so each stands for itself alone."""


def random_sample(study: Study) -> pd.DataFrame | None:
    """The `stratum` and `inclusion` probability of each sampled task, by id.

    Random batches in a row make one larger sample. If other batches come between them, the largest
    such run counts, and the tasks after it are not used.
    """
    batches = read_batches(study.tasks)
    runs = groupby(range(1, len(batches) + 1), lambda n: _is_random(study, batches[n - 1]))
    random = [list(numbers) for is_random, numbers in runs if is_random]
    if not random:
        return None
    run = max(random, key=lambda numbers: sum(batches[n - 1].tasks for n in numbers))
    candidates = read_output(study.candidates, ["id", "side"]).set_index("id")["side"]
    tasks = read_tasks(study.tasks).query("~gold").set_index("id")
    drawn = tasks[tasks["batch"].isin(run)]
    earlier = tasks.index[tasks["batch"] < run[0]].intersection(candidates.index)
    left = candidates.drop(earlier)
    if not drawn.index.isin(left.index).all() or set(left) != set(drawn["side"]):
        return None
    missed = (1 - drawn.groupby(["side", "batch"])["inclusion"].first()).groupby("side").prod()
    return pd.concat(
        [
            pd.DataFrame({"stratum": drawn["side"], "inclusion": 1 - drawn["side"].map(missed)}),
            pd.DataFrame({"stratum": TAKEN_BEFORE, "inclusion": 1.0}, earlier),
        ]
    )


def _is_random(study: Study, batch: BatchRecord) -> bool:
    """Whether it was drawn by chance alone from all the sentences that are candidates today."""
    today, then = read_provenance(study.candidates), batch.selection or {}
    return (
        batch.draw == Draw.RANDOM
        and then.get("filter") == today.summary.get("filter") == Filter.NONE
        and then["funnel"] == today.summary["funnel"]
        and {content for _, content in batch.sources} == {content for _, content in today.sources}
        and study.triage.name not in batch.inputs
    )


def peoples_answers(study: Study, scale: Scale) -> pd.DataFrame:
    """By id, the mean `answer` of trusted people to each whole sentence, and its `answer_weight`.

    These are votes and not labels, so a task on which workers disagreed counts too. A
    correction from review.csv takes the place of the votes.
    """
    settings, tasks = study.settings, read_tasks(study.tasks)
    gold = read_gold(study.gold, settings.scheme.answers)
    key = answer_key(gold, phrases_by_task(tasks), study.gold)
    _, votes = screen_workers(read_judgments(study.judgments), tasks, key, settings.workers)
    last_step = tasks.set_index("id")["path"].map(len)
    votes = votes[votes["step"] == votes["task"].map(last_step)]
    if settings.vote.labels_from == LabelsFrom.MIXED:
        # More workers are asked when the first disputes the model, so later answers lean its way.
        votes = votes.sort_values("time", kind="stable").drop_duplicates("task")
    corrections = _corrections(study)
    corrections = corrections[corrections["step"] == corrections["task"].map(last_step)]
    votes = pd.concat([votes[~votes["task"].isin(corrections["task"])], corrections])
    shares = votes.groupby("task")["answer"].value_counts(normalize=True).unstack(fill_value=0)
    answer, weight = scale.score(shares.to_numpy(float), list(shares.columns))
    return pd.DataFrame({"answer": answer, "answer_weight": weight}, shares.index)


def _corrections(study: Study) -> pd.DataFrame:
    """The `task`, `step` and `answer` of each correction that `aggregate` last applied."""
    nodes = read_table(study.require(study.votes, study.aggregate), [*NODE, "label", "outcome"])
    nodes = nodes.loc[nodes["outcome"] == CORRECTED, [*NODE, "label"]]
    return nodes.astype({"step": int}).rename(columns={"label": "answer"})
