"""Which of a study's two sides each value of a corpus stands for."""

import shlex
from collections import Counter, defaultdict
from collections.abc import Mapping

import pandas as pd

from ibc_build.study.settings import Settings
from ibc_build.util.errors import InputError


def settings_for(flags: Mapping[str, str]) -> Settings:
    """The settings of a new study, whose sides are those of the flags if they name two."""
    names = tuple(dict.fromkeys(side.strip().lower() for side in flags.values()))
    return Settings().with_sides(names) if len(names) == 2 else Settings()


class Sides:
    """Maps a corpus's values to sides: by --side, else by the format's default, else by name."""

    def __init__(self, flags: Mapping[str, str], names: tuple[str, str]):
        self._names = names
        self._flagged = {v.strip().casefold(): side.strip().lower() for v, side in flags.items()}
        for value in flags:
            if (side := self._flagged[value.strip().casefold()]) not in names:
                raise InputError(
                    f"{side!r} in --side {value}={side} is not a side of this study, which has "
                    f"{' and '.join(names)}. Start another study with --study, or edit "
                    "scheme.sides in study.toml."
                )
        self._counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self._unplaced: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self.of_value: dict[str, str] = {}

    def place(self, documents: pd.DataFrame) -> pd.DataFrame:
        """Replace each value of `side` and `government` with its side, or NaN if it has none."""
        usual = dict(documents[["side", "usual_side"]].drop_duplicates().to_numpy().tolist())
        columns = [name for name in ("side", "government") if name in documents]
        for name in columns:
            counts = Counter(documents[name].tolist())
            self._counts[name].update(counts)
            for value in counts:
                side = self._flagged.get(value.casefold()) or usual.get(value) or value.lower()
                if side in self._names:
                    self.of_value[value] = side
                elif value not in self.of_value:
                    self._unplaced[name][value] += counts[value]
        return documents.assign(**{name: documents[name].map(self.of_value) for name in columns})

    def check(self) -> None:
        """Once all documents have been placed, refuse flags and columns that do not fit them."""
        counts, names = self._counts["side"], self._names
        if missing := [side for side in names if side not in map(self.of_value.get, counts)]:
            spare = [value for value in self.unplaced("side") if value][: len(missing)]
            raise InputError(
                f"no document is on the side {' or '.join(missing)}. The values found are: "
                f"{_listed(counts)}. Add flags such as {' '.join(map(flag, spare or ['VALUE']))}, "
                f"where each SIDE is {' or '.join(names)}."
            )
        if absent := sorted(self._flagged.keys() - map(str.casefold, self.of_value)):
            raise InputError(
                f"no document has the value {absent[0]!r} of --side. Use one of: {_listed(counts)}."
            )
        if (governments := self._counts["government"]) and not governments.keys() & self.of_value:
            raise InputError(
                "the government column must name the party or side that governed at the time of "
                f"each document, but its values are: {_listed(governments)}. "
                "Choose another --government-column, or say what they mean with --side."
            )

    def unplaced(self, column: str) -> dict[str, int]:
        """How many documents have each value that is on neither side, the commonest first."""
        return dict(self._unplaced[column].most_common())


def flag(value: str) -> str:
    return f"--side {shlex.quote(f'{value[:60]}=SIDE')}"


def _listed(counts: Counter[str]) -> str:
    return (
        ", ".join(f"{value!r:.40} ({count})" for value, count in counts.most_common(20)) or "none"
    )
