"""`evaluate` and `predict`, beside another installation's.

    python benchmarks/models.py PYTHON evaluate TREEBANK
    python benchmarks/models.py PYTHON predict MODEL_FOLDER LINES.txt

The model must be one that both can read, so train it with the older.
"""

import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from timing import run


def labels(predictions: dict) -> dict[str, dict]:
    """By tree, since two releases may split or parse a few lines differently."""
    sentences = predictions["sentences"]
    return {
        "sentences": {each["tree"]: each["label"] for each in sentences},
        "phrases": {
            (each["tree"], phrase["start"], phrase["end"]): phrase["label"]
            for each in sentences
            for phrase in each["phrases"]
        },
    }


def main(against: str, command: str, *files: str) -> None:
    words, runs = [command, *(Path(file).resolve() for file in files), "--json"], []
    for python in sys.executable, Path(against).absolute():
        with TemporaryDirectory() as folder:
            runs.append(run(python, "-m", "ibc_build", *words, folder=Path(folder)))
    print(f"{runs[0]}, against {runs[1]}: {runs[1].seconds / runs[0].seconds:.2f} times as fast")
    ours, theirs = (json.loads(each.output) for each in runs)
    if command == "evaluate":
        others = theirs["models"]
        for name, row in ours["models"].items():
            both = (f"{r['accuracy']:.1%} in {r['seconds']} s" for r in (row, others[name]))
            print(f"{name}:", ", against ".join(both))
        return
    for (kind, own), other in zip(labels(ours).items(), labels(theirs).values(), strict=True):
        same = [own[key] == other[key] for key in own.keys() & other.keys()]
        print(f"{np.mean(same):.2%} of {len(same):,} {kind} have the same label")


if __name__ == "__main__":
    main(*sys.argv[1:])
