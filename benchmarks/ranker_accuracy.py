"""How well the ranker finds sided sentences in corpora that it was not trained on.

PYTHONPATH=tools/ranker python benchmarks/ranker_accuracy.py CONVOTE CANADA MANIFESTOS MODELS

MODELS is a folder with without-sotu.onnx and without-convote.onnx, from tools/ranker/train.py.
"""

import sys
from pathlib import Path

import examples
import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from ibc_build.selection import ranker

# The test part has a random sample from each of these: candidates, and other usable sentences.
SIZES = {"sotu": (4_882, 9_390), "convote": (23_208, 66_561), "canada": (35_684, 109_328)}


def figures(table: pd.DataFrame) -> dict[str, float]:
    """Each row stands for `weight` sentences of its corpus."""
    table = table.sort_values("probability", ascending=False)
    top = table[table["weight"].cumsum() <= table["weight"].sum() / 5]
    return {
        "AUC": roc_auc_score(table["sided"], table["probability"], sample_weight=table["weight"]),
        "sided": np.average(table["sided"], weights=table["weight"]),
        "expected": np.average(table["probability"], weights=table["weight"]),
        "top fifth, sided": np.average(top["sided"], weights=top["weight"]),
        "top fifth, expected": np.average(top["probability"], weights=top["weight"]),
    }


def scored(table: pd.DataFrame, weights: Path | None = None) -> pd.DataFrame:
    ranker._weights = weights
    return table.assign(probability=ranker.rank(table["text"].tolist()).probability)


def manifestos(file: Path) -> pd.DataFrame:
    """Sided: three experts put the sentence on a scale, with a mean of 0.75 either way."""
    table = pd.read_csv(file)
    economic, social = (
        (table[f"expert_{scale}_n"] >= 3) & (table[f"expert_{scale}"].abs() >= 0.75)
        for scale in ("economic", "social")
    )
    return table.assign(sided=economic | social, weight=1.0)


def main(convote: Path, canada: Path, manifesto_file: Path, models: Path) -> None:
    rows = {}
    test = examples.real(convote=convote, canada=canada).query("part == 'test'")
    for corpus, table in test.groupby("corpus"):
        table = scored(table, None if corpus == "canada" else models / f"without-{corpus}.onnx")
        sampled = table.groupby("candidate")["id"].transform("size")
        table["weight"] = np.where(table["candidate"], *SIZES[corpus]) / sampled
        table["sided"] = table["label"].isin(examples.SIDES)
        rows[corpus, "candidates"] = figures(table.query("candidate == 1"))
        rows[corpus, "all"] = figures(table)
    rows["manifestos", "all"] = figures(scored(manifestos(manifesto_file)))
    print(pd.DataFrame(rows).T.round(3).to_string())


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
