"""Can a classifier on length, steps and punctuation tell gold from tasks? An AUC of 0.5 is chance.

ibc-build demo && python benchmarks/gold.py demo-study [OTHER_GOLD.csv ...]

A script stands in for the researcher. Going through the candidates in order, it takes 20 for each
answer by the ranker's model-labelled key, and picks a phrase of each at random.
"""

import shutil
import sys
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import RepeatedStratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import ibc_build
from ibc_build.study.scheme import Scheme
from ibc_build.tasks.gold import read_gold, starter_gold
from ibc_build.tasks.rows import gold_rows
from ibc_build.treebank.tokens import sentence_id

MARKS = [",", "—|–|--", ":", ";", "['’]", '["“”]', r"\w-\w", r"\(", "[?!]", r"\d+", r"[$%]"]
PER_ANSWER = 20
SEEDS = 2


def features(rows: pd.DataFrame) -> pd.DataFrame:
    text = rows["text"]
    sizes = {"words": text.str.count(r"\S+"), "characters": text.str.len()}
    marks = {mark: text.str.count(mark) for mark in MARKS}
    return pd.DataFrame({"steps": rows["path"].map(len), **sizes, **marks})


def auc(study: ibc_build.Study, gold: list, repeats: int = 3) -> float:
    """The better of a linear model and a forest, by five-fold cross-validation."""
    tasks = pd.read_parquet(study.tasks).query("not gold")
    hidden = pd.DataFrame(gold_rows(gold, tasks["text"].tolist(), study.settings))
    rows = pd.concat([tasks[["text", "path", "gold"]], hidden], ignore_index=True)
    folds = RepeatedStratifiedKFold(n_splits=5, n_repeats=repeats, random_state=0)
    models = (
        make_pipeline(StandardScaler(), LogisticRegression(class_weight="balanced")),
        RandomForestClassifier(50, min_samples_leaf=5, class_weight="balanced", random_state=0),
    )
    known = features(rows), rows["gold"].astype(bool)
    return max(cross_val_score(m, *known, scoring="roc_auc", cv=folds).mean() for m in models)


def make_gold(study: ibc_build.Study, seed: int = 0, candidates: int = 200) -> list:
    key = pd.read_csv(Path(__file__).parent.parent / "data/ranker/labels.csv")
    answers = dict(key.loc[key["label"] != "unsure", ["id", "label"]].to_numpy())
    rng, made, gold = np.random.default_rng(seed), Counter(), []
    for candidate in ibc_build.gold_candidates(study, candidates, seed=seed):
        answer = answers.get(sentence_id(candidate.phrases[-1]))
        if answer and made[answer] < PER_ANSWER:
            made[answer] += 1
            phrase = candidate.phrases[rng.integers(len(candidate.phrases))]
            gold.append(ibc_build.add_gold(study, candidate, phrase, answer))
    return gold


def own_gold_auc(folder: str, before_export: bool, seed: int) -> tuple[float, int]:
    with TemporaryDirectory() as scratch:
        study = ibc_build.Study(shutil.copytree(folder, Path(scratch, "study")))
        count = len(pd.read_parquet(study.tasks).query("not gold"))
        if before_export:
            study.tasks.unlink()
            shutil.rmtree(study.export)
        gold = make_gold(study, seed)
        ibc_build.export_tasks(study, count=count)
        return auc(study, gold), len(gold)


if __name__ == "__main__":
    folder, *others = sys.argv[1:]
    print(f"starter gold: {auc(ibc_build.Study(folder), starter_gold()):.2f}")
    for file in others:
        print(
            f"{file}: {auc(ibc_build.Study(folder), read_gold(Path(file), Scheme().answers)):.2f}"
        )
    for when in "after", "before":
        runs = (own_gold_auc(folder, when == "before", seed) for seed in range(SEEDS))
        figures = ", ".join(f"{score:.2f} ({paths} paths)" for score, paths in runs)
        print(f"made by `gold` {when} export-tasks: {figures}")
