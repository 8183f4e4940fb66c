"""What lean paths keep of the labels that the paper's workers gave on full ones.

python benchmarks/lean_paths.py sampleData.pkl
"""

import sys
from collections import Counter

from ibc_build import read_treebank
from ibc_build.tasks.lean_paths import lean
from ibc_build.treebank.sentence import polarity_switches, propagate


def compare(file: str) -> dict[str, tuple[int, int]]:
    """How many there are of each thing on lean paths, and how many on full ones."""
    kept, total = Counter(), Counter()
    for sentence in read_treebank(file):
        tree, labels = sentence.tree, sentence.labels
        path = sorted(labels, key=lambda span: span.end - span.start)
        asked = {span: labels[span] for span in lean(path, tree.words(), "en")}
        ours, theirs = propagate(tree, asked), propagate(tree, labels)
        switches = bool(polarity_switches(labels))
        for name, part, whole in (
            ("steps", len(asked), len(path)),
            ("nodes' labels", sum(ours[span] == theirs[span] for span in theirs), len(theirs)),
            ("sentences that switch", switches and bool(polarity_switches(asked)), switches),
        ):
            kept[name] += part
            total[name] += whole
    return {name: (kept[name], total[name]) for name in total}


if __name__ == "__main__":
    for name, (part, whole) in compare(sys.argv[1]).items():
        print(f"{name}: {part:,} of {whole:,} ({part / whole:.1%})")
