"""Which of a study's sides each value of a corpus stands for."""

import re
import shlex
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence

import pandas as pd

from ibc_build.corpus.government import Term, read_terms
from ibc_build.study.settings import Settings
from ibc_build.util.errors import InputError

_GOVERNS = {"coalition": True, "government": True, "opposition": False}
ANOTHER = "?"
"""Who governed, when all that is known is that it was not the speaker's side."""


def _key(value: str) -> str:
    """A value without case or inner hyphens: ParlaMint has both PSC-PSOE and PSCPSOE."""
    folded = unicodedata.normalize("NFC", value.strip().casefold())
    return re.sub(r"(?<=[^\W\d])-(?=[^\W\d])", "", folded)


def settings_for(flags: Mapping[str, str]) -> Settings:
    """The settings of a new study, whose sides are those of the flags if they name several."""
    names = tuple(dict.fromkeys(side.strip().lower() for side in flags.values()))
    return Settings().with_sides(names) if len(names) >= 2 else Settings()


class Sides:
    """Maps a corpus's values to sides: by --side, else by the format's default, else by name."""

    def __init__(self, flags: Mapping[str, str], names: Sequence[str]):
        self._names = names
        self._flagged = {_key(value): side.strip().lower() for value, side in flags.items()}
        self._spelled = {_key(value): value.strip().casefold() for value in flags}
        for value in flags:
            if (side := self._flagged[_key(value)]) not in names:
                raise InputError(
                    f"{side!r} in --side {value}={side} is not a side of this study, which has "
                    f"{listed(names) or 'none'}. Start another study with --study, or edit "
                    "scheme.sides in study.toml."
                )
        self._counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self._unplaced: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self._has_statuses = False
        self.of_value: dict[str, str] = {}

    def place(self, documents: pd.DataFrame) -> pd.DataFrame:
        """Replace each value of `side` and `government` with its side, or NaN if it has none.

        A status in `government` tells who governed: the speaker's own side, or another.
        """
        if not self._names:
            return documents.assign(side="")
        usual = dict(documents[["side", "usual_side"]].drop_duplicates().to_numpy().tolist())
        side = self._sides(documents["side"], "side", usual)
        if "government" not in documents:
            return documents.assign(side=side)
        values = documents["government"]
        statuses = {k: v for k, v in _GOVERNS.items() if k not in (*self._names, *self._flagged)}
        governs = values.str.casefold().map(statuses)
        self._has_statuses |= bool(governs.notna().any())
        rivals = self._names[::-1] if len(self._names) == 2 else [ANOTHER] * len(self._names)
        by_status = side.where(
            governs.eq(True), side.map(dict(zip(self._names, rivals, strict=True)))
        )
        by_name = self._sides(values.where(governs.isna(), ""), "government", usual)
        for value in values[by_name.isna()].unique():
            if members := self._coalition(value):
                by_name = by_name.mask(values == value, side.where(side.isin(members), members[0]))
        return documents.assign(side=side, government=by_name.where(governs.isna(), by_status))

    def _coalition(self, value: str) -> list[str]:
        """The sides of a government such as `con;libdem`, if any side is left to oppose it."""
        named = set(map(self.side_of, value.split(";")))
        members = [side for side in self._names if side in named]
        return members if 1 < len(members) < len(self._names) else []

    def _sides(
        self, values: pd.Series[str], column: str, usual: Mapping[str, str]
    ) -> pd.Series[str]:
        counts = Counter(values.tolist())
        self._counts[column].update(counts)
        for value in counts:
            if (side := self.side_of(value, usual.get(value))) in self._names:
                self.of_value[value] = side
            elif value not in self.of_value and not (
                column == "government" and self._coalition(value)
            ):
                self._unplaced[column][value] += counts[value]
        return values.map(self.of_value).astype("str")

    def side_of(self, value: str, usual: str | None = None) -> str:
        """What the value stands for, which may be no side."""
        if ";" in value and _key(value) not in self._flagged:  # A member of several parties
            sides = set(map(self.side_of, value.split(";"))).intersection(self._names)
            return sides.pop() if len(sides) == 1 else ""
        return self._flagged.get(_key(value)) or usual or value.strip().lower()

    def terms(self, flags: Iterable[str]) -> list[Term]:
        """The values of --governed, each of which may name a side or one of its parties."""
        terms = read_terms(flags, self.side_of, coalitions=len(self._names) > 2)
        if strangers := [term.side for term in terms if term.side not in self._names]:
            names = listed(self._names, "or") or "the sides in scheme.sides first"
            raise InputError(f"{strangers[0]!r} in --governed is not a side. Write {names}.")
        return terms

    @property
    def all_found(self) -> bool:
        """Whether every side and every value of --side have been seen."""
        return not (self._missing_sides() or self._absent_values())

    def _missing_sides(self) -> list[str]:
        return [s for s in self._names if s not in map(self.of_value.get, self._counts["side"])]

    def _absent_values(self) -> list[str]:
        seen = _parties([*self._counts["side"], *self._counts["government"]])
        return [self._spelled[key] for key in sorted(self._flagged.keys() - seen)]

    def check(self, needed: Sequence[str] = ()) -> None:
        """Once all documents have been placed, refuse flags and columns that do not fit them.

        The sides that are `needed` must have documents. By default all are.
        """
        counts, names = self._counts["side"], self._names
        if counts.keys() == {""}:
            raise InputError("no document has a side. Name the column of sides with --side-column.")
        if missing := [side for side in self._missing_sides() if side in (needed or names)]:
            spare = [value for value in self.unplaced("side") if value][: len(missing)]
            raise InputError(
                f"no document is on the side {listed(missing, 'or')}. The values found are: "
                f"{_counted(counts)}. Add flags such as {' '.join(map(flag, spare or ['VALUE']))}, "
                f"where each SIDE is {listed(names, 'or')}."
            )
        if absent := self._absent_values():
            raise InputError(
                f"no document has the value {absent[0]!r} of --side. "
                f"Use one of: {_counted(counts)}."
            )
        governments = self._counts["government"]
        understood = governments.keys() - self._unplaced["government"].keys()
        if governments and not (self._has_statuses or understood):
            if governments.keys() == {""}:
                raise InputError(
                    "no document says who governed. Name a --government-column, or give "
                    "--governed terms that cover the documents' dates."
                )
            raise InputError(
                "the government column must name the party or side that governed at the time of "
                "each document, or say Coalition or Opposition, but its values are: "
                f"{_counted(governments)}. Choose a --government-column, say what they mean with "
                "--side, or give --governed dates that cover the documents' dates."
            )

    def unplaced(self, column: str) -> dict[str, int]:
        """How many documents have each value that is on no side, the commonest first."""
        return dict(self._unplaced[column].most_common())


def _parties(values: Iterable[str]) -> set[str]:
    return {_key(party) for value in values for party in (value, *value.split(";"))}


def listed(names: Sequence[str], word: str = "and") -> str:
    """Names as a message gives them.

    >>> listed(["a", "b", "c"], "or"), listed(["a"])
    ('a, b or c', 'a')
    """
    return f" {word} ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def flag(value: str) -> str:
    return f"--side {shlex.quote(f'{value[:60]}=SIDE')}"


def _counted(counts: Counter[str]) -> str:
    return (
        ", ".join(f"{value!r:.40} ({count})" for value, count in counts.most_common(20)) or "none"
    )
