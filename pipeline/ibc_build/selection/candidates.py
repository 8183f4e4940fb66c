"""The paper's funnel: from batches of documents to candidates, balanced over the sides."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import compute

from ibc_build.corpus.government import with_terms
from ibc_build.corpus.readers import KEPT
from ibc_build.corpus.sides import Sides
from ibc_build.selection.choices import Filter
from ibc_build.selection.lexicon import Lexicon
from ibc_build.selection.liwc import category_name
from ibc_build.selection.neighbours import with_context, with_passages, with_positions
from ibc_build.selection.pool import SentencePool
from ibc_build.selection.screening import Screener, SkipReason, as_lists
from ibc_build.selection.sticky_bigrams import StickyBigrams
from ibc_build.selection.strata import Strata
from ibc_build.study.languages import ENGLISH
from ibc_build.study.settings import Settings
from ibc_build.treebank.columns import CANDIDATES, CONTEXT, METADATA, TREE
from ibc_build.util.batches import Spool
from ibc_build.util.cluster import map_batches
from ibc_build.util.errors import InputError
from ibc_build.util.progress import track


@dataclass(frozen=True)
class Selection:
    candidates: int
    funnel: dict[str, dict[str, int]]
    """For each step, the count on each side."""
    side_values: dict[str, str]
    """The side that each value in the corpus was taken for."""
    other_values: dict[str, int]
    """How many documents had each value that is on no side."""
    skipped: dict[str, int]
    bigrams: dict[str, list[str]]
    categories: list[str]
    missing_categories: list[str]
    status_bigrams: list[str] | None = None
    """The sticky bigrams left out for following status. None without a government column."""
    filter: str = Filter.PAPER
    language: str = ENGLISH
    has_lexicon: bool = True
    repairs: dict[str, int] = field(default_factory=dict)
    """How many of each kind were made."""
    left_out: dict[str, int] = field(default_factory=dict)
    """The documents that the corpus's format marks as no party's speech, by reason."""
    unread_files: list[str] = field(default_factory=list)


def find_candidates(
    corpus: Iterable[pd.DataFrame],
    flags: Mapping[str, str],
    lexicon: Lexicon | None,
    settings: Settings,
    rng: np.random.Generator,
    by_status: bool = False,
    scheduler: str | None = None,
    governed: Sequence[str] = (),
    filter: Filter = Filter.PAPER,
) -> tuple[Iterator[pa.Table], Selection]:
    """Section 3.1.1: sentences with a lexicon word or a sticky bigram, equally many per side.

    They come in parts, by id. Neither the documents' order nor their batches have any effect on
    which are chosen.
    """
    if by_status and filter == Filter.NONE:
        raise InputError(
            "--filter none keeps every sentence, so it cannot balance them over status. Leave out "
            "--government-column and --governed, and --keep the column if you want its values."
        )
    rules, strata = settings.select, Strata(settings.scheme.groups, by_status)
    wanted = frozenset(map(category_name, rules.categories if lexicon else ()))
    terms = lexicon or Lexicon([], frozenset())
    categories = wanted & terms.categories
    if wanted and not categories:
        raise InputError(
            f"the lexicon has none of the categories {', '.join(rules.categories)}. Set "
            f"select.categories in study.toml to some of: {', '.join(sorted(terms.categories))}."
        )
    sides, funnel = Sides(flags, settings.scheme.sides), defaultdict[str, Counter[str]](Counter)
    in_government = sides.terms(governed)

    def placed(documents: pd.DataFrame) -> pd.DataFrame:
        if not by_status:
            documents = documents.drop(columns="government", errors="ignore")
        documents = sides.place(with_terms(documents, in_government)).dropna(subset="side")
        funnel["documents"].update(documents["side"].tolist())
        if by_status:
            documents = documents.dropna(subset="government")
            funnel["with_status"].update(documents["side"].tolist())
        return documents.assign(stratum=strata.of(documents))

    batches = _checked_early(map(placed, with_passages(corpus)), sides)
    screened = with_positions(map_batches(Screener(rules, terms, categories), batches, scheduler))
    screened = with_context(screened) if settings.tasks.context else screened
    pool = SentencePool(track(screened, "Reading sentences", weight=lambda batch: len(batch.marks)))
    pool.mark_repeats(strata.side)
    sticky = StickyBigrams.of(pool, strata, rules)

    usable, by_bigram = pool.skip_reason == SkipReason.NONE, np.zeros(len(pool.skip_reason), bool)
    by_bigram[sticky.occurrences.sentence] = True
    counts = {step: {side: each[side] for side in strata.sides} for step, each in funnel.items()}
    steps = {"sentences": np.ones_like(usable), "usable": usable}
    if filter == Filter.PAPER:
        by_lexicon = usable & pool.by_lexicon
        steps |= {"lexicon": by_lexicon, "bigram": by_bigram, "either": by_lexicon | by_bigram}
    counts |= {step: strata.count(pool.stratum[rows]) for step, rows in steps.items()}
    if by_status and all(counts["usable"].values()):
        strata.require_each(pool.stratum[usable])
    _check_every_side_remains(counts)

    chosen, last_step = usable, "candidates"
    if filter == Filter.PAPER:
        either = np.flatnonzero(steps["either"])
        either = either[np.argsort(pool.key[either])]
        chosen, last_step = np.zeros(len(usable), bool), "balanced"
        chosen[either[strata.balance(pool.stratum[either], rng)]] = True
    parts = (_candidates(part, strata, sticky) for part in pool.in_order(chosen, "Gathering"))
    return parts, Selection(
        candidates=int(chosen.sum()),
        funnel=counts | {last_step: strata.count(pool.stratum[chosen])},
        side_values=dict(sorted(sides.of_value.items())),
        other_values=sides.unplaced("side"),
        skipped={
            why.name.lower(): int((pool.skip_reason == why).sum()) for why in SkipReason if why
        },
        bigrams=sticky.bigrams,
        categories=sorted(categories),
        missing_categories=sorted(wanted - categories),
        status_bigrams=sticky.left_out,
        filter=filter.value,
        language=rules.language,
        has_lexicon=lexicon is not None,
        repairs=dict(sorted(pool.repairs.items())),
    )


def _checked_early(batches: Iterator[pd.DataFrame], sides: Sides) -> Iterator[pd.DataFrame]:
    """Hold the batches back until every --side has been met, so that a wrong one costs no work."""
    waiting = Spool[pd.DataFrame]()
    for batch in batches:
        waiting.append(batch)
        if sides.all_found:
            break
    else:
        sides.check()
    yield from chain(waiting, batches)
    sides.check()


def _check_every_side_remains(funnel: Mapping[str, Mapping[str, int]]) -> None:
    if empty := [side for side, count in [*funnel.values()][-1].items() if not count]:
        steps = ", ".join(f"{step} {counts[empty[0]]}" for step, counts in funnel.items())
        filtered = "either" in funnel and funnel["usable"][empty[0]]
        remedy = "Give a --lexicon that fits the text, or --filter none"
        raise InputError(
            f"no {f'{empty[0]} sentence'.strip()} is left ({steps}). "
            f"{remedy if filtered else 'Check the text column, and [select] in study.toml'}."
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
    own = {
        n: columns[n] for n in [*CANDIDATES.names, TREE.name, *METADATA, *CONTEXT] if n in columns
    }
    return pa.table(own | {n.removeprefix(KEPT): columns[n] for n in columns if n.startswith(KEPT)})
