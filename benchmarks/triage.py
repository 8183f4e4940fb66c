"""Triage's accuracy after 200 labels on MBIC, and its time to retrain on 56,000 candidates.

python benchmarks/triage.py MBIC_FOLDER [CANDIDATES.parquet...]

Each answer is the majority of MBIC's crowd. Accuracy is against the majority of its trained
annotators, on 30% of the sentences, which are never asked about.
"""

import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from ibc_build.corpus.words import stop_words
from ibc_build.selection.active_learning.dualist import (
    ActiveLearner,
    Pool,
    sentences_to_ask,
    words_to_ask,
)
from ibc_build.selection.active_learning.features import Featurizer
from ibc_build.selection.active_learning.labels import BIASED, CLASSES, SENTENCE, TriageLabel

LABELS, RUNS, CANDIDATES = 200, 20, 56_000


def replay(folder: Path, featurizer: Featurizer) -> None:
    tasks, judgments, truth = (
        pd.read_csv(folder / f"{n}.csv") for n in ("tasks", "judgments", "truth")
    )
    crowd = (judgments["label"] == "Biased").groupby(judgments["task"]).mean() >= 0.5
    answers = np.where(tasks["task"].map(crowd), BIASED, "neutral")
    truths = tasks["task"].map(truth.set_index("task")["label"] == "Biased")
    texts, runs = tasks["text"].to_numpy(object), []
    for rng in map(np.random.default_rng, range(RUNS)):
        order = rng.permutation(len(tasks))
        test, rows = np.split(order, [len(order) * 3 // 10])
        test = test[truths[test].notna()]
        pool, tested = (Pool(texts[some].tolist(), featurizer) for some in (rows, test))
        labels = [TriageLabel(SENTENCE, texts[row], answers[row]) for row in rows]
        learner, asked = ActiveLearner(pool, featurizer), []
        while len(asked) < LABELS:
            asked.append(labels[sentences_to_ask(learner.fit(asked).logits(pool))[0]])
        chosen = {
            "200 that triage asks for": asked,
            "200 at random": labels[:LABELS],
            "all that are not tested": labels,
            "none": [],
        }
        right = truths[test].to_numpy(bool)
        run = {
            name: ((learner.fit(some).logits(tested) >= 0) == right).mean()
            for name, some in chosen.items()
        }
        run["the commoner class"] = max(right.mean(), 1 - right.mean())
        run["asking less sampling"] = run["200 that triage asks for"] - run["200 at random"]
        runs.append(run)
    print((100 * pd.DataFrame(runs)).agg(["mean", "sem"]).T.round(1))


def time_retraining(files: list[str], featurizer: Featurizer) -> None:
    candidates = pd.concat(map(pd.read_parquet, files)).drop_duplicates("id")[:CANDIDATES]
    pool = Pool(candidates["text"].tolist(), featurizer, stop_words(featurizer.language))
    learner, labels, seconds = ActiveLearner(pool, featurizer), [], []
    for label in np.random.default_rng(0).choice(CLASSES, LABELS):
        start = time.process_time()
        logits = learner.fit(labels).logits(pool)
        words_to_ask(pool, logits, ())
        labels.append(TriageLabel(SENTENCE, pool.texts[sentences_to_ask(logits)[0]], label))
        seconds.append(time.process_time() - start)
    print(f"{len(candidates)} candidates: a median of {np.median(seconds):.2f} s of CPU a click")


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        # Any language but English goes without the ranker.
        for title, language in ("With the ranker", "en"), ("Without it", "und"):
            print(title)
            featurizer = Featurizer(language, Path(scratch) / "rankings.sqlite")
            replay(Path(sys.argv[1]), featurizer)
            if sys.argv[2:]:
                time_retraining(sys.argv[2:], featurizer)
