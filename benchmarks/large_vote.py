"""`vote` on made-up judgments: five for each task, by one of 20,000 workers who is 80% right.

python benchmarks/large_vote.py [--tasks N] [--seed N] [--against PYTHON]
"""

import argparse
import os
import sys
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow as pa
from pyarrow import csv
from timing import run

parser = argparse.ArgumentParser()
parser.add_argument("--tasks", type=int, default=10**6)
parser.add_argument("--seed", type=int, default=0)
parser.add_argument("--against")
options = parser.parse_args()

rng, task = np.random.default_rng(options.seed), np.arange(options.tasks).repeat(5)
slip = rng.choice(3, len(task), p=[0.8, 0.1, 0.1])
label = pa.array(["left", "right", "neutral"]).take((task + slip) % 3)
table = pa.table({"task": task, "worker": rng.integers(20_000, size=len(task)), "label": label})
with TemporaryDirectory() as folder:
    csv.write_csv(table, judgments := f"{folder}/judgments.csv")
    for python in filter(None, [sys.executable, options.against]):
        command = python, "-m", "ibc_build", "vote", judgments, "--method", "bayes"
        before, result = sum(os.times()[2:4]), run(*command, "--output", f"{folder}/labels.csv")
        print(f"{python}: {result}, {sum(os.times()[2:4]) - before:.1f} CPU s")
