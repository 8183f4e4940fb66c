"""The bundled parser beside BLLIP, on wsj_0001 to wsj_0099 of NLTK's Penn Treebank sample.

    PYTHONPATH=tools/parser python benchmarks/parser_accuracy.py NLTK_DATA [PYTHON_WITH_BLLIPPARSER]

Both get the gold tokens. Neither's rate includes loading its model, but the whole command's does.
"""

import json
import sys
import timeit
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import penn
from timing import IBC_BUILD, run

import ibc_build as ibc
from ibc_build.parsing.parser import Parser
from ibc_build.study.settings import Settings
from ibc_build.treebank.trees import Tree, escape_brackets, read_parses, read_tree

LENGTHS = (1, 20), (21, 40), (41, 300)
RESAMPLES = 2000
RUNS = 5
"""Before BLLIP's and again after it, since one takes only a second. No tree is cached."""
FORMS = {
    "brackets, like BLLIP's": lambda lines: list(Parser(Settings()).brackets(lines, True)),
    "Python trees": partial(ibc.parse, tokenized=True),
}


def report(name: str, gold: list[Tree], trees: list[Tree]) -> None:
    pairs = list(zip(gold, trees, strict=True))
    figures = {"all": penn.f1(pairs)} | {
        each: penn.f1(pairs, each) for each in ("NP", "VP", "ADJP")
    }
    for low, high in LENGTHS:
        some = [pair for pair in pairs if low <= pair[0].span.end <= high]
        figures[f"{low} to {high} tokens ({len(some)})"] = penn.f1(some)
    print(f"{name}: F1", ", ".join(f"{part} {f1:.2f}" for part, f1 in figures.items()))


def lead(gold: list[Tree], ours: list[Tree], theirs: list[Tree]) -> np.ndarray:
    """The 95% interval of the difference in F1, from resampling sentences."""
    draws = np.random.default_rng(0).integers(len(gold), size=(RESAMPLES, len(gold)))
    totals = (
        np.array(list(map(penn.count, gold, trees, strict=True)))[draws].sum(1)
        for trees in (ours, theirs)
    )
    first, second = (200 * total[:, 0] / total[:, 1] for total in totals)
    return np.percentile(first - second, [2.5, 97.5]).round(2)


def timed(lines: list[str]) -> list[list[float]]:
    """For each run, the seconds in each form."""
    calls = [partial(form, lines) for form in FORMS.values()]
    return [[timeit.timeit(call, "gc.enable()", number=1) for call in calls] for _ in range(RUNS)]


def main(folder: Path, data: str, python: str | None = None) -> None:
    files = sorted(Path(data).glob("corpora/treebank/combined/wsj_00??.mrg"))
    gold = [tree for file in files for tree in read_parses(file.read_text())]
    lines = [escape_brackets(" ".join(tree.words())) for tree in gold]
    (tokens := folder / "tokens.txt").write_text("\n".join(lines))
    (folder / "one.txt").write_text(lines[0])
    print("One sentence:", run(*IBC_BUILD, "parse", "one.txt", folder=folder))
    print(f"{len(gold)} sentences:", run(*IBC_BUILD, "parse", tokens, "--tokenized", folder=folder))

    ours = ibc.parse(lines, tokenized=True)
    report("Bundled", gold, ours)
    report("Lower-cased", gold, ibc.parse([line.lower() for line in lines], tokenized=True))
    before = timed(lines)
    if python:
        model = Path(data) / "models/bllip_wsj_no_aux"
        bllip = json.loads(run(python, Path(__file__).with_name("bllip.py"), model, tokens).output)
        theirs = list(map(read_tree, bllip["trees"]))
        report(f"BLLIP, {len(gold) / bllip['seconds']:.1f} a second", gold, theirs)
        print("Lead in F1:", lead(gold, ours, theirs))
    for name, times in zip(FORMS, np.concatenate([before, timed(lines)]).T, strict=True):
        mean, fastest, slowest = (len(gold) / t for t in (times.mean(), times.min(), times.max()))
        ratio = f", {bllip['seconds'] / times.mean():.0f} times BLLIP" if python else ""
        print(f"As {name}: {mean:.0f} a second ({slowest:.0f} to {fastest:.0f}){ratio}")


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(Path(scratch), *sys.argv[1:])
