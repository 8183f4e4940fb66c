"""The ranker's sentences a second, against sentence-transformers' all-MiniLM-L6-v2.

python benchmarks/ranker_speed.py CANDIDATES.parquet

It needs `pip install sentence-transformers`. The two take turns on the same sentences, with all
the cores, and loading is not timed.
"""

import statistics
import sys
import time

import pandas as pd
from sentence_transformers import SentenceTransformer

from ibc_build.selection.ranker import rank

SENTENCES, RUNS = 2000, 3

if __name__ == "__main__":
    texts = pd.read_parquet(sys.argv[1])["text"].sample(frac=1, random_state=0).tolist()[:SENTENCES]
    original = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2", device="cpu")
    encoders = {"ranker": rank, "sentence-transformers": original.encode}
    speeds = {name: [] for name in encoders}
    for _ in range(RUNS):
        for name, encode in encoders.items():
            encode(texts[:50])
            began = time.perf_counter()
            encode(texts)
            speeds[name].append(len(texts) / (time.perf_counter() - began))
    for name, each in speeds.items():
        print(f"{name}: {', '.join(f'{speed:,.0f}' for speed in each)} sentences a second")
    ours, theirs = map(statistics.median, speeds.values())
    print(f"{ours / theirs:.1f} times as fast, and {35_000 / ours:.0f} s for 35,000 sentences")
