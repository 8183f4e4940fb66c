"""The speeches that an audit can use: who gave each, on which side, and under which government."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence

import pandas as pd

from ibc_build.confound.speakers import SPEAKER
from ibc_build.corpus.repair import repair_all
from ibc_build.corpus.sides import ANOTHER, Sides, flag, listed
from ibc_build.util.batches import Spool
from ibc_build.util.errors import InputError

LARGEST_SECTIONS = 3


class SpooledCorpus:
    """A corpus whose texts wait in a temporary file, while its other columns are in `table`."""

    def __init__(self, batches: Iterable[pd.DataFrame], language: str):
        self._texts, self._language = Spool["pd.Series[str]"](), language
        tables, count = [], 0
        for batch in batches:
            batch = batch.set_axis(pd.RangeIndex(count, count := count + len(batch)))
            self._texts.append(batch["text"])
            tables.append(batch.drop(columns="text"))
        self.table = pd.concat(tables)

    def texts(self, rows: pd.Index) -> Iterator[pd.Series[str]]:
        """The repaired texts of these rows of `table`, in batches."""
        for texts in self._texts:
            if len(wanted := texts[rows.get_indexer(texts.index) >= 0]):
                yield repair_all(wanted, self._language, Counter())


def prepare(
    documents: pd.DataFrame,
    sides: Mapping[str, str],
    sections: Mapping[str, str],
    names: Sequence[str],
) -> tuple[pd.DataFrame, list[str]]:
    """The speeches with a known author and government, and notes on those left out.

    The first two of `names` are compared. Speakers of the others count as those of no side do.
    """
    known = Sides(sides, names)
    placed = known.place(documents)
    known.check(needed=(pair := names[:2]))
    # The status of a speaker in opposition may not say who governed. Others' on that day do.
    ruling = placed[(placed["date"] != "") & placed["government"].isin(pair)].groupby("date")
    rulers = ruling["government"].nunique()
    of_day = documents["date"].map(ruling["government"].first()[rulers == 1])
    opposes = documents["government"].str.casefold().eq("opposition")
    by_day = opposes & (placed["side"].isna() | placed["government"].eq(ANOTHER))
    government = placed["government"].mask(by_day, of_day)
    together = documents["date"].map(rulers).eq(2) & (len(names) > 2)
    of_others = together | (placed["government"].notna() & ~government.isin(pair))
    placed["government"] = government.mask(of_others)
    notes = [
        f"Left out {count:,} documents from the time of {value!r:.60}, which is on neither side. "
        f"If it is on one, add {flag(value)}."
        for value, count in list(known.unplaced("government").items())[:5]
        if value
    ]
    if count := of_others.sum():
        notes.append(
            f"Left out {count:,} documents from times when neither or both of {listed(pair)} "
            "governed, or whose date does not say who did."
        )
    empty = documents[SPEAKER] == ""
    notes += [f"Left out {n:,} documents with no {name}." for name, n in empty.sum().items() if n]
    speeches = placed.assign(
        side=placed["side"].where(placed["side"].isin(pair), ""),
        author=documents["author"].str.casefold(),
        section=_name_sections(documents["section"], sections) if "section" in documents else "",
    )[~empty.any(axis=1).to_numpy()].dropna(subset="government")
    if speeches.empty:
        raise InputError("no document has an author, a side and a government. Check the columns.")
    return speeches, notes


def _name_sections(values: pd.Series[str], flags: Mapping[str, str]) -> pd.Series[str]:
    """Each document's section: as `--section` names it, or else one of the commonest values."""
    values = values.str.casefold()
    found = values[values != ""].value_counts().index
    names = {value.strip().casefold(): name.strip() for value, name in flags.items()}
    if absent := sorted(set(names) - set(found)):
        some = ", ".join(f"{value!r:.40}" for value in found[:20]) or "none"
        raise InputError(f"no document is in the section {absent[0]!r}. Use one of: {some}.")
    return values.map(names or {value: value for value in found[:LARGEST_SECTIONS]}).fillna("")
