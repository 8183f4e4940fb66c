"""`audit` on a large corpus and a tenth of it, and `audit` and `select` on the Canadian Hansard.

python benchmarks/audit_speed.py speeches.csv.gz [--sentences N] [--seed N] [--against PYTHON]

`--against` names the Python of another installation, which is timed beside this one.
"""

import argparse
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from timing import run

HERE = Path(__file__).resolve().parent
SMALL, RUNS = 5_000, 3

parser = argparse.ArgumentParser()
parser.add_argument("hansard", type=lambda name: Path(name).resolve())
parser.add_argument("--sentences", type=int, default=10**6)
parser.add_argument("--seed", type=int, default=0)
parser.add_argument("--against", type=lambda name: Path(name).absolute())
options = parser.parse_args()
pythons = [sys.executable, *filter(None, [options.against])]


def compare(name: str, runs: int, *arguments: object) -> float:
    """Print the median run of each installation, and return this one's seconds."""
    rounds = []
    for _ in range(runs):
        with TemporaryDirectory() as studies:
            commands = ([python, "-m", "ibc_build", *arguments] for python in pythons)
            rounds.append([run(*c, "--study", f"{studies}/{n}") for n, c in enumerate(commands)])
    ours, *others = (sorted(each)[runs // 2] for each in zip(*rounds, strict=True))
    beside = (
        f"against {other}: {other.seconds / ours.seconds:.2f} times as fast" for other in others
    )
    print(f"{name}: {ours}", *beside, flush=True)
    return ours.seconds


canada = [options.hansard, "--side-column", "party", "--author-column", "speaker_id"]
canada += ["--side", "Progressive Conservative=conservative"]
select = compare("select, Canada", RUNS, "select", *canada)
audit = compare("audit, Canada", RUNS, "audit", *canada, "--government-column", "governing_party")
print(f"audit takes {audit / select:.2f} times as long as select")
with TemporaryDirectory() as folder:
    for count in SMALL, options.sentences // 10, options.sentences:
        corpus = f"{folder}/{count}.csv"
        run(sys.executable, HERE / "large_corpus.py", count, corpus, 5, options.seed)
        compare(f"audit, {count:,} sentences", 1, "audit", corpus, "--government-column=government")
