"""`select`: from a corpus to the sentences that are likely to show their author's side."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import compute

from ibc_build.corpus.readers import Columns, Corpus, files_of, read_documents
from ibc_build.corpus.sides import Sides, settings_for
from ibc_build.io.files import AnyPath, digest, paths
from ibc_build.selection.lexicon import Lexicon
from ibc_build.selection.liwc import built_in_lexicon, category_name, read_lexicon
from ibc_build.selection.pool import SentencePool
from ibc_build.selection.screening import Screener, SkipReason, as_lists
from ibc_build.selection.sticky_bigrams import StickyBigrams
from ibc_build.selection.strata import Strata
from ibc_build.study.folder import Study
from ibc_build.study.outputs import write_parts
from ibc_build.study.settings import Settings
from ibc_build.treebank.columns import CANDIDATES, TREE
from ibc_build.util.cluster import map_batches
from ibc_build.util.errors import InputError
from ibc_build.util.progress import contained, track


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
    status_bigrams: list[str] | None = None
    """The sticky bigrams left out for following status. None without a government column."""


@contained()
def select(
    study: Study,
    corpus: Corpus,
    *,
    text_column: str = "text",
    side_column: str = "side",
    author_column: str | None = None,
    government_column: str | None = None,
    tree_column: str | None = None,
    sides: Mapping[str, str] | None = None,
    lexicon: AnyPath | None = None,
    encoding: str = "utf-8",
    scheduler: str | None = None,
    seed: int = 0,
) -> Selection:
    """Write candidates.parquet. `sides` maps values in the corpus to sides: {"D": "liberal"}.

    With a `government_column`, the candidates are balanced over status as well as side.
    """
    sides = dict(sides or {})
    settings = study.settings if study.toml.exists() else settings_for(sides)
    columns = Columns(text_column, side_column, author_column, government_column, tree=tree_column)
    candidates, selection = find_candidates(
        read_documents(corpus, columns, encoding),
        sides,
        read_lexicon(Path(lexicon)) if lexicon else built_in_lexicon(),
        settings,
        np.random.default_rng(seed),
        by_status=bool(government_column),
        scheduler=scheduler,
    )
    study.create(settings)
    provenance = study.provenance(
        ["scheme.sides", "select"],
        options={"columns": columns._asdict(), "sides": sides, "encoding": encoding},
        seed=seed,
        sources=[(file.name, digest(file)) for file in files_of(corpus) + paths(lexicon or [])],
        stage="select",
        summary=asdict(selection),
    )
    schema = CANDIDATES.append(TREE) if tree_column else CANDIDATES
    with study.locked():
        write_parts(study.candidates, candidates, schema, provenance)
    return selection


def find_candidates(
    corpus: Iterable[pd.DataFrame],
    flags: Mapping[str, str],
    lexicon: Lexicon,
    settings: Settings,
    rng: np.random.Generator,
    by_status: bool = False,
    scheduler: str | None = None,
) -> tuple[Iterator[pa.Table], Selection]:
    """Section 3.1.1: sentences with a lexicon word or a sticky bigram, equally many per side.

    They come in parts, by id. Neither the documents' order nor their batches have any effect.
    """
    rules, strata = settings.select, Strata(settings.scheme.sides, by_status)
    wanted = frozenset(map(category_name, rules.categories))
    categories = wanted & lexicon.categories
    if rules.categories and not categories:
        raise InputError(
            f"the lexicon has none of the categories {', '.join(rules.categories)}. Set "
            f"select.categories in study.toml to some of: {', '.join(sorted(lexicon.categories))}."
        )
    sides, funnel = Sides(flags, strata.sides), defaultdict[str, Counter[str]](Counter)

    def placed() -> Iterator[pd.DataFrame]:
        for documents in corpus:
            documents = sides.place(documents).dropna(subset="side")
            funnel["documents"].update(documents["side"].tolist())
            if by_status:
                documents = documents.dropna(subset="government")
                funnel["with_status"].update(documents["side"].tolist())
            yield documents.assign(stratum=strata.of(documents))
        sides.check()

    screened = map_batches(Screener(rules, lexicon, categories), placed(), scheduler)
    pool = SentencePool(track(screened, "Reading sentences", weight=lambda batch: len(batch.marks)))
    pool.mark_repeats(strata.side)
    sticky = StickyBigrams.of(pool, strata, rules)

    usable, by_bigram = pool.skip_reason == SkipReason.NONE, np.zeros(len(pool.skip_reason), bool)
    by_bigram[sticky.occurrences.sentence] = True
    either = np.flatnonzero(usable & pool.by_lexicon | by_bigram)
    steps = {"usable": usable, "lexicon": usable & pool.by_lexicon, "bigram": by_bigram}
    counts = {step: {side: each[side] for side in strata.sides} for step, each in funnel.items()}
    for step, rows in {"sentences": slice(None), **steps, "either": either}.items():
        counts[step] = strata.count(pool.stratum[rows])
    _check_both_sides_remain(counts)

    either = either[np.argsort(pool.key[either])]
    chosen = np.zeros(len(usable), bool)
    chosen[either[strata.balance(pool.stratum[either], rng)]] = True
    parts = (_candidates(part, strata, sticky) for part in pool.in_order(chosen, "Gathering"))
    return parts, Selection(
        candidates=int(chosen.sum()),
        funnel=counts | {"balanced": strata.count(pool.stratum[chosen])},
        side_values=dict(sorted(sides.of_value.items())),
        other_values=sides.unplaced("side"),
        skipped={
            why.name.lower(): int((pool.skip_reason == why).sum()) for why in SkipReason if why
        },
        bigrams=sticky.bigrams,
        categories=sorted(categories),
        missing_categories=sorted(wanted - categories),
        status_bigrams=sticky.left_out,
    )


def _check_both_sides_remain(funnel: Mapping[str, Mapping[str, int]]) -> None:
    if empty := [side for side, count in funnel["either"].items() if not count]:
        steps = ", ".join(f"{step} {counts[empty[0]]}" for step, counts in funnel.items())
        raise InputError(
            f"no {empty[0]} sentence is left ({steps}). "
            "Check the text column, the lexicon and [select] in study.toml."
        )


def _candidates(sentences: pa.Table, strata: Strata, sticky: StickyBigrams) -> pa.Table:
    """Convert sentences to rows of candidates.parquet, with the lexicon's reasons first."""
    by_lexicon = sentences["reasons"].combine_chunks()
    row, by_bigram = sticky.reasons(sentences["row"].to_numpy())
    reasons = as_lists(
        np.concatenate([compute.list_parent_indices(by_lexicon), row]),
        pa.concat_arrays([by_lexicon.flatten(), by_bigram]),
        len(sentences),
    )
    side = pa.array(strata.sides).take(strata.side[sentences["stratum"].to_numpy()])
    columns = {name: sentences[name] for name in sentences.column_names}
    columns |= {"side": side, "reasons": reasons}
    return pa.table({n: columns[n] for n in [*CANDIDATES.names, TREE.name] if n in columns})
