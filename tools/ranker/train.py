"""Train the ranker and export it. data/ranker/README.md has the commands."""

import argparse
import math
import random
from pathlib import Path
from typing import NamedTuple

import examples
import pandas as pd
import torch
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from student import BATCH, Student, batches
from to_onnx import export
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits as log_loss
from transformers import get_linear_schedule_with_warmup

TARGETS = {"liberal": 1.0, "conservative": 1.0, "unsure": 0.3, "neutral": 0.0}
SIDE_WEIGHT, LOADED_WEIGHT = 0.5, 2.0
VECTOR_WEIGHT = 10.0
"""Of the loss that keeps the vectors near the original encoder's, and so useful for other tasks."""
PRUNING_SENTENCES = 1500
WRITTEN_COPIES, HARDER_COPIES = 2, 3
"""Written examples count for more, since only they show other countries and genres."""
REHEARSED = 6000
"""How many of the first round's sentences are mixed into the second, so that it is not undone."""


class Round(NamedTuple):
    epochs: int
    encoder_rate: float
    head_rate: float


FIRST, SECOND = Round(2, 4e-4, 1e-3), Round(1, 1.5e-4, 3e-4)
LOADED_RATE = 2e-3


def train(table: pd.DataFrame) -> Student:
    torch.manual_seed(0)
    student, rng = Student(), random.Random(0)
    student.prune(rng.sample(table["text"].tolist(), PRUNING_SENTENCES))
    fine_tune(student, table, FIRST)
    fine_tune(student, with_harder_examples(table), SECOND)
    return student


def with_harder_examples(table: pd.DataFrame) -> pd.DataFrame:
    harder = [examples.written("harder")] * HARDER_COPIES
    return pd.concat([table.sample(REHEARSED, random_state=0), *harder])


def original_vectors(texts: pd.Series) -> Tensor:
    rows, distinct = texts.factorize()
    return Student().predict(distinct.tolist())[1][rows]


def fine_tune(student: Student, table: pd.DataFrame, plan: Round) -> None:
    original, rng = original_vectors(table["text"]), random.Random(0)
    target, right, loaded, news = (
        torch.tensor(column.tolist()).float()
        for column in (
            table["label"].map(TARGETS),
            table["label"] == "conservative",
            table["genre"] == "loaded news",
            table["genre"].isin(["news", "loaded news"]),
        )
    )
    groups = [
        {"params": student.encoder.encoder.parameters(), "lr": plan.encoder_rate},
        {"params": [*student.sided.parameters(), *student.which_side.parameters()]},
        {"params": student.loaded.parameters(), "lr": LOADED_RATE},
    ]
    optimizer = torch.optim.AdamW(groups, plan.head_rate, fused=True)
    steps = plan.epochs * math.ceil(len(table) / BATCH)
    schedule = get_linear_schedule_with_warmup(optimizer, steps // 10, steps)
    for _ in range(plan.epochs):
        for rows, ids in batches(table["text"].tolist(), rng):
            out = student(ids)
            loss = (
                log_loss(out.sided, target[rows])
                + SIDE_WEIGHT * log_loss(out.conservative, right[rows], (target[rows] == 1).float())
                + LOADED_WEIGHT * log_loss(out.loaded, loaded[rows], news[rows])
                + VECTOR_WEIGHT * (1 - torch.cosine_similarity(out.vectors, original[rows]).mean())
            )
            loss.backward()
            optimizer.step()
            schedule.step()
            optimizer.zero_grad()


def validate(student: Student, table: pd.DataFrame) -> str:
    odds, sided = student.predict(table["text"].tolist())[0], table["label"].isin(examples.SIDES)
    platt = LogisticRegression().fit(odds[:, None], sided)
    slope, intercept = platt.coef_.item(), platt.intercept_.item()
    return f"AUC {roc_auc_score(sided, odds):.3f}, slope {slope:.2f}, intercept {intercept:.2f}"


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("convote", type=Path, help="its archive")
    options.add_argument("--without", choices=["sotu", "convote"], help="validate on it instead")
    options.add_argument("--output", type=Path, default=Path("data/ranker/ranker.onnx"))
    arguments = options.parse_args()

    real = examples.real(convote=arguments.convote).query("part == 'train'")
    left_out = real["corpus"] == arguments.without
    written = [examples.written("written")] * WRITTEN_COPIES
    student = train(pd.concat([real[~left_out], *written]))
    if arguments.without:
        print(validate(student, real[left_out]))
    export(student, arguments.output)


if __name__ == "__main__":
    main()
