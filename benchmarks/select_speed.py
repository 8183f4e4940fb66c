"""`select` beside the NLTK and quanteda recipes on the Canadian Hansard, and on a large corpus.

python benchmarks/select_speed.py speeches.csv.gz [--large]

quanteda's recipe needs Rscript and quanteda, as in conda-forge's r-quanteda.
"""

import json
import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from timing import IBC_BUILD, run

from ibc_build.io.files import bundled
from ibc_build.selection.liwc import built_in_lexicon

HERE = Path(__file__).resolve().parent
SIDES = ["Liberal=liberal", "Conservative=conservative", "Progressive Conservative=conservative"]
RUNS = 3
SPARE = 1.01
"""A few of the made-up sentences are repeats."""

hansard = Path(sys.argv[1]).resolve()
with TemporaryDirectory() as name:
    folder = Path(name)
    terms = {entry.words[0] for entry in built_in_lexicon().entries if len(entry.slots) == 1}
    (folder / "terms.txt").write_text("\n".join(sorted(terms)) + "\n")
    arguments = [hansard, "recipe.csv", "party", *SIDES]
    select = [*IBC_BUILD, "select", hansard, "--side-column", "party"]
    select += ["--author-column", "speaker_id", *(f"--side={side}" for side in SIDES)]
    commands = {"select": select, "NLTK": [sys.executable, HERE / "nltk_recipe.py", *arguments]}
    if shutil.which("Rscript"):
        stop_words = bundled("data", "stop-words.txt")
        recipe = [HERE / "quanteda_recipe.R", "terms.txt", stop_words]
        commands["quanteda"] = ["Rscript", *recipe, *arguments]
    rounds = [[run(*command, folder=folder) for command in commands.values()] for _ in range(RUNS)]
    medians = [sorted(runs)[RUNS // 2] for runs in zip(*rounds, strict=True)]
    for program, median in zip(commands, medians, strict=True):
        print(f"{program}: {median}, {median.seconds / medians[0].seconds:.1f} times select's time")
    if "--large" not in sys.argv:
        sys.exit()

    for count in 10**6, 10**7:
        corpus = [HERE / "large_corpus.py", int(count * SPARE), f"{count}.csv"]
        run(sys.executable, *corpus, folder=folder)
    for count in 10**6, 10**7, 10**6:  # The machine's own speed can drift meanwhile.
        timed = run(*IBC_BUILD, "select", f"{count}.csv", "--json", folder=folder)
        selection = json.loads(timed.output)
        distinct = sum(selection["funnel"]["usable"].values())
        print(f"{distinct:,} distinct sentences, {selection['candidates']:,} candidates: {timed}")
