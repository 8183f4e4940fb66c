"""What select's --government-column changes on the Canadian Hansard.

Usage: audit_remedy.py speeches.csv.gz

In each of five folds, `select` sees four fifths of the speakers, and a bag of words learns the
authors' sides from its candidates. It is tested on the other speakers' sentences that have a
lexicon word, so no test sentence was picked by a bigram, and all rows share one test set.
"""

import sys

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from ibc_build.confound.speakers import SPEAKER
from ibc_build.confound.speeches import prepare
from ibc_build.confound.svm import FOLDS, speaker_folds
from ibc_build.corpus.readers import Columns, read_documents
from ibc_build.selection.candidates import find_candidates
from ibc_build.selection.liwc import built_in_lexicon
from ibc_build.study.settings import SelectSettings, Settings

rng, lexicon, settings = np.random.default_rng(0), built_in_lexicon(), Settings()
columns = Columns("text", "party", "speaker_id", "governing_party")
documents = pd.concat(read_documents(sys.argv[1], columns), ignore_index=True)
flags = {"Progressive Conservative": "conservative"}
speeches = prepare(documents, flags, {}, settings.scheme.sides)[0].query("side != ''")
members = speeches.drop_duplicates(SPEAKER)
fold_of = dict(zip(members["author"], speaker_folds(members, rng), strict=True))


def candidates(table: pd.DataFrame, settings: Settings = settings) -> pd.DataFrame:
    documents = table if "government" in table else table.assign(government="")
    parts, _ = find_candidates([documents], {}, lexicon, settings, rng, "government" in table)
    return pd.concat(part.to_pandas() for part in parts)


by_lexicon = Settings(select=SelectSettings(bigrams=0))
tests = pd.concat(
    candidates(period.drop(columns="government"), by_lexicon).assign(government=government)
    for government, period in speeches.groupby("government")
)
tests["status"] = np.where(tests["side"] == tests["government"], "government", "opposition")

outcomes = []
for fold in range(FOLDS):
    seen = speeches[speeches["author"].map(fold_of) != fold]
    plain, remedied = candidates(seen.drop(columns="government")), candidates(seen)
    as_few = plain.groupby("side").sample(len(remedied) // 2, random_state=rng)
    for name, training in {"plain": plain, "plain, as few": as_few, "remedy": remedied}.items():
        test = tests[(tests["author"].map(fold_of) == fold) & ~tests["id"].isin(training["id"])]
        model = make_pipeline(CountVectorizer(), LogisticRegression(alpha=10, max_iter=1000))
        said = model.fit(training["text"], training["side"]).predict(test["text"])
        outcomes.append(test.assign(name=name, size=len(training), right=said == test["side"]))


def figures(rows: pd.DataFrame) -> pd.Series:
    """The pull of status is how much more often a sentence from government is called liberal."""
    totals = rows.groupby(["side", "status"])[["sum", "count"]].sum()
    cells = 100 * totals["sum"] / totals["count"]
    gap = cells.xs("government", level="status") - cells.xs("opposition", level="status")
    overall = {"mean": cells.mean(), "pull": (gap["liberal"] - gap["conservative"]) / 2}
    return pd.Series({" in ".join(cell): value for cell, value in cells.items()} | overall)


for name, rows in pd.concat(outcomes).groupby("name", sort=False):
    speakers = rows.groupby(["side", "status", "author"])["right"].agg(["sum", "count"])
    cells = speakers.reset_index().groupby(["side", "status"])
    again = [figures(cells.sample(frac=1, replace=True, random_state=rng)) for _ in range(1000)]
    table = pd.DataFrame(again).quantile([0.025, 0.975]).T
    table.insert(0, "percent", figures(speakers.reset_index()))
    print(f"\n{name}: about {rows['size'].mean():,.0f} candidates, {len(rows):,} tested")
    print(table.round(1))
