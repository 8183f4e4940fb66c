"""How well `estimate` agrees with outside scores, and how often corrected intervals cover.

python benchmarks/positions.py DATA convote|manifestos|coverage [MODEL...]

DATA is the folder that docs/development.md describes. `coverage` needs `pip install ppi-python`.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.linear_model import Ridge
from sklearn.model_selection import GroupKFold, cross_val_predict

import ibc_build as ibc
from ibc_build.corpus.readers import Columns, read_documents
from ibc_build.evaluation.positions.corrected import corrected

DRAWS = 500


def convote(data: Path, study: ibc.Study) -> None:
    corpus = data / "convote/convote_v1.1_stage_one.tar.gz"
    ours = ibc.estimate(study, corpus, by="author", labels="side", min_sentences=30).table()
    table = pd.read_csv(data / "convote/nominate.csv", dtype={"speaker": str}, index_col="speaker")
    table = table.join(ours.set_index("author")["position"], how="inner")
    table["wordscores"] = wordscores(pd.concat(read_documents(corpus, Columns())))
    for name, rows in [("all", table), *table.groupby("party")]:
        r = rows[["position", "wordscores"]].corrwith(rows["nominate"])
        print(name, len(rows), r.round(3).to_dict())


def wordscores(speeches: pd.DataFrame) -> pd.Series:
    """Laver, Benoit and Garry 2003. The references are the two parties, less the scored speaker."""
    speakers = speeches.groupby("author").agg({"text": " ".join, "side": "first"})
    counts = CountVectorizer(token_pattern=r"\w+").fit_transform(speakers["text"]).toarray()
    member = np.array([speakers["side"] == "D", speakers["side"] == "R"])
    totals, scores = member @ counts, []
    for own, party in zip(counts, member.T, strict=True):
        rest = totals - np.outer(party, own)
        left, right = (rest / rest.sum(axis=1, keepdims=True))[:, known := rest.any(axis=0)]
        scores.append(own[known] @ ((right - left) / (right + left)) / max(own[known].sum(), 1))
    return pd.Series(scores, speakers.index)


def manifestos(data: Path, study: ibc.Study, *models: str) -> None:
    """Learn the crowd's economic codes, and place each manifesto by a model that never saw it."""
    rows = pd.read_csv(data / "manifestos/sentences.csv.gz").rename(columns={"manifesto": "author"})
    study.create()
    codes = rows[["text", "author"]].assign(label=rows["crowd_economic"].astype(object))
    codes.fillna({"label": "not-economic"}).to_csv(file := study.folder / "codes.csv")
    means = rows.groupby("author")[["crowd_economic", "expert_economic"]].mean()
    for model in models or ["lr-tfidf"]:
        ibc.train(study, file, model=model, held_out=0)
        ours = ibc.estimate(study, file, by="author", model=model).table().set_index("author")
        print(model, means.corrwith(ours["position"]).round(3).to_dict(), flush=True)


def coverage(data: Path, study: ibc.Study) -> None:
    """The correction takes any model's scores, so these are a quick ridge regression's."""
    rows = pd.read_csv(data / "manifestos/sentences.csv.gz").dropna(subset="crowd_economic")
    words, codes = TfidfVectorizer(min_df=2).fit_transform(rows["text"]), rows["crowd_economic"]
    score = cross_val_predict(Ridge(), words, codes, groups=rows["manifesto"], cv=GroupKFold(12))
    fair = pd.DataFrame({"group": rows["manifesto"], "score": score, "weight": 1.0})
    people = pd.DataFrame({"answer": rows["crowd_economic"], "answer_weight": 1.0, "stratum": ""})
    people["inclusion"] = 0.1
    truth = people["answer"].groupby(fair["group"]).mean()
    tilt = np.where(fair["group"].str.startswith("Lab"), 1.0, -0.5)
    models = {
        "biased": fair.assign(score=1.5 * fair["score"] + tilt),
        "labels alone": fair.assign(weight=0.0),
        "ridge": fair,
    }
    rng = np.random.default_rng(0)
    draws = [people.sample(frac=0.1, random_state=rng) for _ in range(DRAWS)]
    for name, population in models.items():
        found = pd.concat(corrected(population, draw, (-2, 2)) for draw in draws)
        true = truth[found.index].to_numpy()
        covers = ((found["low"] <= true) & (true <= found["high"])).mean()
        print(name, len(found), f"{covers:.1%} width {(found['high'] - found['low']).mean():.3f}")

    from ppi_py import ppi_mean_ci

    # ppi_py assumes an endless population, which is the same one a hundred times over.
    whole = pd.concat([fair.assign(group="all", weight=1.0)] * 100, ignore_index=True)
    sample = draws[0].assign(inclusion=len(draws[0]) / len(whole))
    sample.index = fair.index.get_indexer(sample.index)
    scores, rest = whole["score"][sample.index], whole["score"].drop(sample.index)
    theirs = ppi_mean_ci(
        *(each.to_numpy() for each in (sample["answer"], scores, rest)), alpha=0.05
    )
    print("ours", corrected(whole, sample, (-2, 2)).to_numpy()[0, 1:], "ppi_py", np.ravel(theirs))


if __name__ == "__main__":
    folder, check, *names = sys.argv[1:]
    with TemporaryDirectory() as temporary:
        checks = {"convote": convote, "manifestos": manifestos, "coverage": coverage}
        checks[check](Path(folder), ibc.Study(temporary), *names)
