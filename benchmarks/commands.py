"""The time and peak memory of every command and of its Python function, on two sizes of study.

    python benchmarks/commands.py [--seed N] [--size small|large] [--only COMMAND...]
                                  [--against PYTHON]

Each seed makes other inputs. A command's time includes its start-up, and a function's does not.
--against also times the commands that another installation has, in a study of its own. For its
server, see serve.py.
"""

import argparse
import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from timing import Run, run

HERE = Path(__file__).resolve().parent


class Size(NamedTuple):
    sentences: int
    tasks: int
    lines: int


SIZES = {"small": Size(5_000, 200, 1), "large": Size(1_000_000, 7_000, 10_000)}

# In the order of a study, so that each finds what it needs.
STEPS = {
    "--help": None,
    "parse lines.txt": "parse(open('lines.txt'))",
    "init": None,
    "select corpus.csv": "select(study, 'corpus.csv')",
    "audit corpus.csv --government-column government": (
        "audit(study, 'corpus.csv', government_column='government')"
    ),
    "triage --words words.csv": "triage(study, words='words.csv')",
    "export-tasks --count {tasks}": "export_tasks(study, count={tasks})",
    "gold": "gold_candidates(study)",
    "simulate --budget {tasks}": "forecast(study, {tasks})",
    "simulate --output report.csv": "simulate(study, output='report.csv')",
    "vote report.csv --label-column answer_1 --output votes.csv": (
        "vote('report.csv', label_column='answer_1')"
    ),
    "aggregate report.csv": "aggregate(study, 'report.csv')",
    "train": "train(study)",
    "evaluate --model lr1 --model lr2": "evaluate(study, models=['lr1', 'lr2'])",
    "predict rnn2 lines.txt": "predict(study, 'rnn2', open('lines.txt'))",
    "estimate --by author --labels side --output positions.csv": (
        "estimate(study, by='author', labels='side')"
    ),
    "report": "report(study)",
    "release": "release(study)",
    "status": "status(study)",
    "serve": "serve(study, port=0).stop()",
    "pay": "pay(study)",
    "withdraw w0": "withdraw(study, 'w0')",
    "annotate": None,
    "backup study.zip": "backup(study, 'twin.zip')",
    "restore study.zip": "restore(study, 'twin.zip')",
    "demo": None,
}
NOT_COMPARED = {"gold", "estimate", "serve", "pay", "withdraw", "annotate", "backup", "restore"}

FUNCTION = """
import time, ibc_build
study, function = ibc_build.Study('twin'), ibc_build.{name}
began = time.perf_counter()
ibc_build.{call}
print(time.perf_counter() - began)
"""

INPUTS = """
import large_corpus, pandas
large_corpus.write('corpus.csv', {sentences}, seed={seed})
large_corpus.write('lines.csv', {lines} + 1, per_row=1, seed={seed} + 1)
open('lines.txt', 'w').write('\\n'.join(pandas.read_csv('lines.csv')['text'][:{lines}]))
open('words.csv', 'w').write('word,label\\nfreedom,biased\\nwar,biased\\nfiscal,neutral')
"""

# These commands wait for someone. Each script plays that part, and prints its own figures.
SCRIPTS = {
    "gold": """
import time, ibc_build, urllib.request
began = time.perf_counter()
with ibc_build.gold_in_browser(ibc_build.Study(), port=0) as page:
    urllib.request.urlopen(page.url).read()
    print(f'first page {time.perf_counter() - began:.2f} s')
""",
    "serve": """
import asyncio, statistics, time, urllib.request, ibc_build, load, support
study, port, began = ibc_build.Study(), load.free_port(), time.perf_counter()
support.configure(study, min_seconds=0)
async def work():
    crowd = load.Crowd(study, port)
    everyone = asyncio.gather(*(crowd.work() for _ in range(20)))
    await asyncio.sleep(5)
    crowd.stopping = True
    await everyone
    return statistics.median(crowd.latencies)
with load.serving(study, port):
    print(f'start {time.perf_counter() - began:.2f} s, answer {1000 * asyncio.run(work()):.0f} ms')
with ibc_build.serve(study, port=0) as server:
    began = time.perf_counter()
    urllib.request.urlopen(server.opening.researcher_url).read()
    print(f"researcher's page {time.perf_counter() - began:.2f} s")
""",
    "annotate": """
import time, ibc_build
from chat_stand_in import StandIn, gold_answers, last_text
gold = gold_answers(study := ibc_build.Study())
with StandIn(lambda body: gold.get(last_text(body), 'neutral')) as endpoint:
    began = time.perf_counter()
    ibc_build.annotate(study, endpoint=endpoint.url, model='stand-in')
    print(f'{time.perf_counter() - began:.2f} s for {len(endpoint.bodies):,} requests')
""",
}


def python(code: str, folder: Path) -> Run:
    """Run code in another process, since a child's peak memory starts from its parent's."""
    paths = [str(HERE), str(HERE.parent / "tests")]
    return run(sys.executable, "-c", f"import sys; sys.path += {paths}\n{code}", folder=folder)


def own_time(timed: Run) -> Run:
    return timed._replace(seconds=float(timed.output))


def time_command(executable: str, words: list[str], folder: Path) -> str:
    if executable != sys.executable and words[0] in NOT_COMPARED:
        return ""
    if words[0] in SCRIPTS:
        return ", ".join(python(SCRIPTS[words[0]], folder).output.splitlines())
    return str(run(executable, "-m", "ibc_build", *words, folder=folder))


def measure(size: Size, seed: int, only: list[str], against: str | None, root: Path) -> None:
    (folder := root / "ours").mkdir()
    python(INPUTS.format(seed=seed, **size._asdict()), folder)
    installations = [(sys.executable, folder)]
    if against:
        installations.append((against, shutil.copytree(folder, root / "theirs")))
    for line, call in STEPS.items():
        words, function = line.format(**size._asdict()).split(), ""
        is_slow = words[0] == "triage" and size == SIZES["large"]  # It ranks every candidate.
        if (only and words[0] not in only) or (is_slow and not only):
            continue
        if call:  # On a copy of the study as the command will find it
            shutil.rmtree(folder / "twin", ignore_errors=True)
            if (folder / "study").exists():
                shutil.copytree(folder / "study", folder / "twin")
            code = FUNCTION.format(name=call.split("(")[0], call=call.format(**size._asdict()))
            function = own_time(python(code, folder))
        command = " | ".join(time_command(each, words, home) for each, home in installations)
        print(f"| `{' '.join(words)}` | {command} | {function} |", flush=True)


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("--seed", type=int, default=0)
    options.add_argument("--size", choices=SIZES)
    options.add_argument("--only", nargs="+", default=[], help="with all that they depend on")
    # Not resolved, since a virtual environment's Python is a link to one outside it.
    options.add_argument(
        "--against", metavar="PYTHON", type=lambda path: str(Path(path).absolute())
    )
    arguments = options.parse_args()
    for name in [arguments.size] if arguments.size else SIZES:
        columns = ["Command", *["Against"] * bool(arguments.against), "Function"]
        print(f"\n| {SIZES[name]} | {' | '.join(columns)} |\n|---|{'--:|' * len(columns)}")
        with TemporaryDirectory() as folder:
            measure(SIZES[name], arguments.seed, arguments.only, arguments.against, Path(folder))


if __name__ == "__main__":
    main()
