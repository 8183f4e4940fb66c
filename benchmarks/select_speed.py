"""`select` beside the NLTK recipe on the Canadian Hansard, and on millions of sentences.

python benchmarks/select_speed.py speeches.csv.gz
"""

import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from timing import IBC_BUILD, run

HERE = Path(__file__).resolve().parent
SIDES = ["Liberal=liberal", "Conservative=conservative", "Progressive Conservative=conservative"]
RUNS = 3
SPARE = 1.01
"""A few of the made-up sentences are repeats."""

hansard = Path(sys.argv[1]).resolve()
with TemporaryDirectory() as name:
    folder = Path(name)
    recipe = [sys.executable, HERE / "nltk_recipe.py", hansard, "nltk.csv", "party", *SIDES]
    select = [*IBC_BUILD, "select", hansard, "--side-column", "party"]
    select += ["--author-column", "speaker_id", *(f"--side={side}" for side in SIDES)]
    pairs = [[run(*command, folder=folder) for command in (recipe, select)] for _ in range(RUNS)]
    theirs, ours = (sorted(runs)[RUNS // 2] for runs in zip(*pairs, strict=True))
    print(f"NLTK {theirs}; select {ours}; {theirs.seconds / ours.seconds:.1f} times as fast")

    for count in 10**6, 10**7:
        corpus = [HERE / "large_corpus.py", int(count * SPARE), f"{count}.csv"]
        run(sys.executable, *corpus, folder=folder)
    for count in 10**6, 10**7, 10**6:  # The machine's own speed can drift meanwhile.
        timed = run(*IBC_BUILD, "select", f"{count}.csv", "--json", folder=folder)
        selection = json.loads(timed.output)
        distinct = sum(selection["funnel"]["usable"].values())
        print(f"{distinct:,} distinct sentences, {selection['candidates']:,} candidates: {timed}")
