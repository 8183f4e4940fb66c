"""A colour for each label, chosen for colour-blind readers (Okabe and Ito's set, then Tol's)."""

from collections.abc import Iterable
from itertools import cycle

from ibc_build.study.scheme import Scheme

BLUE, VERMILION, GREY, INK = "#0072B2", "#D55E00", "#BBBBBB", "#222222"
_DISTINCT = (
    *(BLUE, VERMILION, "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#F0E442"),
    *("#332288", "#882255", "#999933", "#44AA99", "#117733"),
)
_GREYS = (GREY, "#777777", "#444444")
_CENTRE = "#E4E4E4"


def distinct_colours(names: Iterable[str]) -> dict[str, str]:
    return dict(zip(names, cycle(_DISTINCT), strict=False))


def colours(codebook: Scheme, others: Iterable[str] = ()) -> dict[str, str]:
    """The codebook's labels in chart order, and then any `others`. A scale runs from blue through
    a pale midpoint to red. Labels that take no side are grey."""
    values = codebook.values
    plain = [label for label in codebook.no_side if label not in values]
    labels = list(dict.fromkeys((*codebook.chart_order, *others)))
    chosen = distinct_colours(label for label in labels if label not in plain)
    chosen |= zip(plain, cycle(_GREYS[bool(values) :]), strict=False)
    for label, value in values.items():
        offset = value - codebook.midpoint
        reach = max(abs(each - codebook.midpoint) for each in values.values())
        chosen[label] = _blend(BLUE if offset < 0 else VERMILION, abs(offset) / reach)
    return {label: chosen[label] for label in labels}


def _blend(colour: str, share: float) -> str:
    """
    >>> _blend(BLUE, 1), _blend(BLUE, 0.5), _blend(BLUE, 0)
    ('#0072B2', '#72ABCB', '#E4E4E4')
    """
    channels = zip(bytes.fromhex(colour[1:]), bytes.fromhex(_CENTRE[1:]), strict=True)
    return "#" + bytes(round(share * a + (1 - share) * b) for a, b in channels).hex().upper()
