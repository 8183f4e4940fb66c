"""The paper's filter as one would write it with NLTK: the peer that `select` is timed against.

    python benchmarks/nltk_recipe.py CORPUS.csv OUTPUT.csv SIDE_COLUMN VALUE=SIDE...

It does less than `select`: it finds no repeats, and gives no ids or reasons. Punkt is untrained,
which needs no download. The lexicon's whole words are in a set, so that only stems are looped over.
"""

import sys

import pandas as pd
from nltk import NLTKWordTokenizer, PunktSentenceTokenizer, bigrams
from nltk.collocations import BigramAssocMeasures, BigramCollocationFinder

from ibc_build.io.files import bundled
from ibc_build.selection.liwc import built_in_lexicon


def main(corpus: str, output: str, column: str, *flags: str) -> None:
    sides = dict(flag.split("=") for flag in flags)
    stop_words = set(bundled("data", "stop-words.txt").read_text().split())
    terms = {entry.words[0] for entry in built_in_lexicon().entries if len(entry.slots) == 1}
    stems = tuple(term[:-1] for term in terms if term.endswith("*"))
    punkt, treebank = PunktSentenceTokenizer(), NLTKWordTokenizer()

    rows = [
        (sentence, sides[value], [word.lower() for word in treebank.tokenize(sentence)])
        for text, value in pd.read_csv(corpus)[["text", column]].itertuples(index=False)
        if value in sides
        for sentence in punkt.tokenize(text)
    ]
    pools = []
    for side in set(sides.values()):
        finder = BigramCollocationFinder.from_documents(row[2] for row in rows if row[1] == side)
        finder.apply_freq_filter(2)
        finder.apply_word_filter(lambda word: word in stop_words or not word.isalpha())
        pools.append(finder.nbest(BigramAssocMeasures.likelihood_ratio, 1000))
    shared = set(pools[0]) & set(pools[1])
    sticky = {pair for pool in pools for pair in [p for p in pool if p not in shared][:100]}

    kept = pd.DataFrame(
        (sentence, side)
        for sentence, side, words in rows
        if any(word in terms or word.startswith(stems) for word in words)
        or not sticky.isdisjoint(bigrams(words))
    )
    kept.groupby(1).sample(kept[1].value_counts().min()).to_csv(output)


if __name__ == "__main__":
    main(*sys.argv[1:])
