"""The bundled parser's F1 and speed on wsj_0001 to wsj_0099 of NLTK's Penn Treebank sample.

PYTHONPATH=tools python benchmarks/parser_accuracy.py NLTK_DATA/corpora/treebank/combined
"""

import re
import sys
import time
from pathlib import Path

import penn

from ibc_build.methods.parsing.bundled import BundledParser


def main(folder: Path) -> None:
    text = "".join(file.read_text() for file in sorted(folder.glob("wsj_00??.mrg")))
    gold = [penn.as_scored(brackets) for brackets in re.split(r"\n(?=\()", text.strip())]
    sentences = [tree.words() for tree in gold]
    parser = BundledParser()

    began = time.perf_counter()
    pairs = list(zip(gold, parser.parse_all(sentences), strict=True))
    print(f"{len(gold)} sentences, {len(gold) / (time.perf_counter() - began):.0f} a second")
    print(f"F1 {penn.f1(pairs):.1f}")
    for category in "NP", "VP", "ADJP":
        print(f"  {category} {penn.f1(pairs, category):.1f}")
    lower_cased = parser.parse_all([[word.lower() for word in words] for words in sentences])
    print(f"  lower-cased {penn.f1(zip(gold, lower_cased, strict=True)):.1f}")
    for low, high in (1, 20), (21, 40), (41, 300):
        some = [pair for pair in pairs if low <= pair[0].span.end <= high]
        print(f"  {low} to {high} tokens ({len(some)} sentences) {penn.f1(some):.1f}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
