"""Train the ranker and export it. data/ranker/README.md has the commands."""

import argparse
import math
import random
from pathlib import Path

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
EPOCHS = 2
ENCODER_RATE, HEAD_RATE = 4e-4, 1e-3
SIDE_WEIGHT = 0.5
VECTOR_WEIGHT = 10.0
"""Of the loss that keeps the vectors near the original encoder's, and so useful for other tasks."""
PRUNING_SENTENCES = 1500
WRITTEN_COPIES = 2
"""Written examples count double, since only they show other countries and genres."""


def train(table: pd.DataFrame) -> Student:
    torch.manual_seed(0)
    student, texts, rng = Student(), table["text"].tolist(), random.Random(0)
    _, original = student.predict(texts)
    student.prune(rng.sample(texts, PRUNING_SENTENCES))
    fine_tune(student, table, original, rng)
    return student


def fine_tune(student: Student, table: pd.DataFrame, original: Tensor, rng: random.Random) -> None:
    target = torch.tensor(table["label"].map(TARGETS).tolist())
    right = torch.tensor((table["label"] == "conservative").tolist()).float()
    groups = [
        {"params": student.encoder.encoder.parameters(), "lr": ENCODER_RATE},
        {"params": [*student.sided.parameters(), *student.which_side.parameters()]},
    ]
    optimizer = torch.optim.AdamW(groups, HEAD_RATE, fused=True)
    steps = EPOCHS * math.ceil(len(table) / BATCH)
    schedule = get_linear_schedule_with_warmup(optimizer, steps // 10, steps)
    for _ in range(EPOCHS):
        for rows, ids in batches(table["text"].tolist(), rng):
            sided, which_side, vectors = student(ids)
            loss = (
                log_loss(sided, target[rows])
                + SIDE_WEIGHT * log_loss(which_side, right[rows], (target[rows] == 1).float())
                + VECTOR_WEIGHT * (1 - torch.cosine_similarity(vectors, original[rows]).mean())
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
    student = train(pd.concat([real[~left_out], *[examples.written()] * WRITTEN_COPIES]))
    if arguments.without:
        print(validate(student, real[left_out]))
    export(student, arguments.output)


if __name__ == "__main__":
    main()
