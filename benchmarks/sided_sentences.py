"""What a sided sentence costs: a random draw on full paths, against the default draw and paths.

    PYTHONPATH=tools/ranker python benchmarks/sided_sentences.py CONVOTE CANADA MANIFESTOS MODELS

MODELS has without-sotu.onnx and without-convote.onnx, so that no corpus is ranked by a model that
was trained on it. Each pool is a corpus's labelled test sentences, and a fifth of it is drawn.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import examples
import pandas as pd
from ranker_accuracy import SIZES, manifestos

import ibc_build as ibc
from ibc_build.selection import ranker
from ibc_build.study.settings import Settings
from ibc_build.treebank.tokens import sentence_id


def exported(pool: pd.DataFrame, path: str, draw: str, share: float) -> dict[str, float]:
    """The figures of a batch that takes this `share` of the pool, half from each side."""
    with TemporaryDirectory() as folder:
        study = ibc.Study(folder)
        study.create(Settings().changed("tasks", path=path, pool=100))
        ibc.select(study, pool[["text", "side", "author"]], filter="none")
        batch = ibc.export_tasks(study, count=round(share * len(pool)), draw=draw)
        tasks = pd.read_parquet(study.tasks).query("not gold")
    sided = tasks["id"].map(pool.set_index("id")["sided"]).mean()
    return {
        "tasks": batch.tasks,
        "expected": batch.expected_sided,
        "sided": sided,
        "steps": batch.phrases_per_task,
        "answers": batch.phrases_per_task / sided,
    }


def compare(name: str, candidates: pd.DataFrame, everything: pd.DataFrame) -> pd.DataFrame:
    table = pd.DataFrame(
        {
            (name, "random, full paths"): exported(candidates, "full", "random", 1),
            (name, "ranked, lean paths"): exported(candidates, "lean", "ranked", 1 / 5),
            (name, "the same, unfiltered"): exported(everything, "lean", "ranked", 1 / 5),
        }
    ).T
    return table.assign(times_fewer=table["answers"].iloc[0] / table["answers"])


def main(convote: Path, canada: Path, manifesto_file: Path, models: Path) -> None:
    tests, tables = examples.real(convote=convote, canada=canada).query("part == 'test'"), []
    for name, test in tests.assign(sided=tests["label"].isin(examples.SIDES)).groupby("corpus"):
        ranker._weights = None if name == "canada" else models / f"without-{name}.onnx"
        # Candidates were labelled beyond their share, so a random sample has only some of them.
        picked, others = test.query("candidate == 1"), test.query("candidate == 0")
        in_proportion = round(len(others) * SIZES[name][0] / SIZES[name][1])
        mixed = pd.concat([picked.sample(in_proportion, random_state=0), others])
        tables.append(compare(name, picked, mixed))

    ranker._weights, coded = None, manifestos(manifesto_file)
    coded = coded.assign(
        id=coded["text"].map(sentence_id),
        side=coded["party"].map({"Labour": "liberal", "Conservatives": "conservative"}),
        author=coded["manifesto"],
    )
    codes = coded.drop_duplicates("id")[["id", "sided"]]
    picked, every = (
        examples.selected(coded, filter=name).merge(codes) for name in ("paper", "none")
    )
    tables.append(compare("manifestos", picked, every))
    print(pd.concat(tables).round(2).to_string())


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
