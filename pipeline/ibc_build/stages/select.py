"""`select`: from a corpus to the sentences that are likely to show their author's side."""

import shlex
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd

from ibc_build.core.errors import InputError
from ibc_build.core.files import AnyPath, digest, paths
from ibc_build.core.progress import track
from ibc_build.core.settings import SelectSettings, Settings
from ibc_build.core.study import Study
from ibc_build.core.tables import write_parquet
from ibc_build.core.tasks import CANDIDATES
from ibc_build.core.tokens import sentence_id
from ibc_build.core.trees import MAX_TOKENS
from ibc_build.methods.sampling import balance
from ibc_build.methods.text import bigrams
from ibc_build.methods.text.corpus import Columns, from_table, read_corpus
from ibc_build.methods.text.lexicon import Lexicon
from ibc_build.methods.text.liwc import built_in_lexicon, category_name, read_lexicon
from ibc_build.methods.text.sentences import split_sentences
from ibc_build.methods.text.words import Flags, Words


@dataclass(frozen=True)
class Selection:
    candidates: int
    funnel: dict[str, dict[str, int]]
    """For each step, the count on each side."""
    side_values: dict[str, str]
    """The side that each value in the corpus was taken for."""
    other_values: dict[str, int]
    """How many documents had each value that is on neither side."""
    skipped: dict[str, int]
    bigrams: dict[str, list[str]]
    categories: list[str]
    missing_categories: list[str]


def select(
    study: Study,
    corpus: AnyPath | Sequence[AnyPath] | pd.DataFrame,
    *,
    text_column: str = "text",
    side_column: str = "side",
    author_column: str | None = None,
    sides: Mapping[str, str] | None = None,
    lexicon: AnyPath | None = None,
    encoding: str = "utf-8",
    seed: int = 0,
) -> Selection:
    """Write candidates.parquet. `sides` maps values in the corpus to sides: {"D": "liberal"}."""
    sides = {value: side.strip().lower() for value, side in (sides or {}).items()}
    settings = study.settings
    if not study.toml.exists() and len(names := tuple(dict.fromkeys(sides.values()))) == 2:
        settings = settings.with_sides(names)
    terms = read_lexicon(Path(lexicon)) if lexicon else built_in_lexicon()
    columns = Columns(text_column, side_column, author_column)
    if isinstance(corpus, pd.DataFrame):
        files, documents = [], from_table(corpus, columns)
    else:
        files = paths(corpus)
        documents = pd.concat([read_corpus(file, columns, encoding) for file in files])

    rng = np.random.default_rng(seed)
    candidates, selection = find_candidates(documents, sides, terms, settings, rng)
    study.create(settings)
    provenance = study.provenance(
        ["scheme.sides", "select"],
        options={"columns": columns._asdict(), "sides": sides, "encoding": encoding},
        seed=seed,
        sources=[(file.name, digest(file)) for file in files + paths(lexicon or [])],
        summary=asdict(selection),
    )
    with study.locked():
        write_parquet(study.candidates, candidates, CANDIDATES, provenance)
    return selection


def find_candidates(
    documents: pd.DataFrame,
    sides: Mapping[str, str],
    lexicon: Lexicon,
    settings: Settings,
    rng: np.random.Generator,
) -> tuple[pd.DataFrame, Selection]:
    """Section 3.1.1: sentences with a lexicon word or a sticky bigram, equally many per side."""
    names, rules = settings.scheme.sides, settings.select
    funnel: dict[str, dict[str, int]] = {}

    def record(step: str, table: pd.DataFrame) -> pd.DataFrame:
        funnel[step] = {side: int((table["side"] == side).sum()) for side in names}
        return table

    wanted = frozenset(map(category_name, rules.categories))
    categories = wanted & lexicon.categories
    if rules.categories and not categories:
        raise InputError(
            f"the lexicon has none of the categories {', '.join(rules.categories)}. Set "
            f"select.categories in study.toml to some of: {', '.join(sorted(lexicon.categories))}."
        )
    side_values = _recognise(documents, sides, names)
    others = documents.loc[~documents["side"].isin(side_values), "side"].value_counts()
    documents = record("documents", documents.assign(side=documents["side"].map(side_values)))
    sentences = record("sentences", _split(documents.dropna(subset="side"), rules.language))

    words = Words.of(sentences["text"])
    flaws = _flaws(sentences, words, rules)
    usable = ~np.any(list(flaws.values()), axis=0)
    sentences, words = sentences[usable].reset_index(drop=True), words.subset(usable)
    record("usable", sentences)

    sticky = _sticky_bigrams(words, sentences["side"], names, rules)
    by_lexicon: defaultdict[int, set[str]] = defaultdict(set)
    by_bigram: defaultdict[int, set[str]] = defaultdict(set)
    for hit in lexicon.hits(words, categories):
        by_lexicon[hit.sentence].add(f"lexicon:{hit.category}:{hit.words}")
    for side, found in sticky.items():
        for bigram in found:
            for sentence in bigrams.sentences_with(bigram, words):
                by_bigram[sentence].add(f"bigram:{side}:{bigram}")
    record("lexicon", sentences.iloc[list(by_lexicon)])
    record("bigram", sentences.iloc[list(by_bigram)])
    either = sorted({*by_lexicon, *by_bigram})
    reasons = pd.Series({i: sorted(by_lexicon[i]) + sorted(by_bigram[i]) for i in either})
    matched = record("either", sentences.iloc[either].assign(reasons=reasons)).sort_values("id")

    if empty := [side for side in names if not funnel["either"][side]]:
        steps = ", ".join(f"{step} {counts[empty[0]]}" for step, counts in funnel.items())
        raise InputError(
            f"no {empty[0]} sentence is left ({steps}). "
            "Check the text column, the lexicon and [select] in study.toml."
        )
    candidates = record("balanced", matched.iloc[balance(matched["side"].tolist(), names, rng)])
    return candidates[CANDIDATES.names].reset_index(drop=True), Selection(
        candidates=len(candidates),
        funnel=funnel,
        side_values=side_values,
        other_values={str(value): count for value, count in others.items()},
        skipped={flaw: int(flags.sum()) for flaw, flags in flaws.items()},
        bigrams=sticky,
        categories=sorted(categories),
        missing_categories=sorted(wanted - categories),
    )


def _recognise(
    documents: pd.DataFrame, flags: Mapping[str, str], names: tuple[str, str]
) -> dict[str, str]:
    """The side of each value that has one: by a flag, by the corpus's format, or by name."""
    for value, side in flags.items():
        if side not in names:
            raise InputError(
                f"{side!r} in --side {value}={side} is not a side of this study, which has "
                f"{' and '.join(names)}. To rename them, edit scheme.sides in study.toml."
            )
    counts = documents["side"].value_counts()
    flagged = {value.strip().casefold(): side for value, side in flags.items()}
    usual = dict(zip(documents["side"], documents["usual_side"], strict=True))
    sides = {
        value: side
        for value in sorted(counts.index)
        if (side := flagged.get(value.casefold()) or usual[value] or value.lower()) in names
    }
    found = ", ".join(f"{value!r:.40} ({count})" for value, count in counts.head(20).items())
    if missing := [side for side in names if side not in sides.values()]:
        spare = [value for value in counts.index if value and value not in sides][: len(missing)]
        flags_to_add = (
            f"--side {shlex.quote(f'{value[:60]}=SIDE')}" for value in spare or ["VALUE"]
        )
        raise InputError(
            f"no document is on the side {' or '.join(missing)}. The values found are: "
            f"{found or 'none'}. Add flags such as {' '.join(flags_to_add)}, "
            f"where each SIDE is {' or '.join(names)}."
        )
    if absent := sorted(set(flagged) - {value.casefold() for value in counts.index}):
        raise InputError(f"no document has the value {absent[0]!r} of --side. Use one of: {found}.")
    return sides


def _split(documents: pd.DataFrame, language: str) -> pd.DataFrame:
    """A row for each sentence, in an order that does not depend on the documents' order."""
    texts = track(documents["text"].tolist(), "Splitting sentences")
    split = [split_sentences(text, language) for text in texts]
    rows = np.repeat(np.arange(len(split)), list(map(len, split)))
    sentences = documents[["side", "author"]].iloc[rows].assign(text=list(chain(*split)))
    sentences["id"] = [sentence_id(text) for text in sentences["text"].tolist()]
    return sentences.astype("str").sort_values(["id", "author", "text"], ignore_index=True)


def _flaws(sentences: pd.DataFrame, words: Words, rules: SelectSettings) -> dict[str, Flags]:
    """Which sentences cannot be candidates, each under the first reason that applies."""
    lengths = words.lengths()
    first_side = sentences.groupby("id")["side"].transform("first")
    disputed = sentences.loc[sentences["side"] != first_side, "id"]
    tests = {
        "too_short": lengths < rules.min_words,
        "too_long": (lengths > rules.max_words) | (words.lengths(punctuation=True) > MAX_TOKENS),
        "on_both_sides": sentences["id"].isin(disputed).to_numpy(),
        "repeated": sentences["id"].duplicated().to_numpy(),
    }
    first = np.select(list(tests.values()), list(tests), "")
    return {flaw: first == flaw for flaw in tests}


def _sticky_bigrams(
    words: Words, side: "pd.Series[str]", names: Sequence[str], rules: SelectSettings
) -> dict[str, list[str]]:
    content = words.content_words(rules.stop_words)
    pools = {
        name: bigrams.stickiest(words.subset((side == name).to_numpy()), content, rules.bigram_pool)
        for name in names
    }
    return bigrams.distinctive(pools, rules.bigrams)
