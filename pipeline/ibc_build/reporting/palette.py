"""A colour for each label, from Okabe and Ito's set for colour-blind readers."""

from collections.abc import Collection, Sequence
from itertools import cycle

from ibc_build.study.scheme import NEUTRAL

BLUE, VERMILION, GREY, INK = "#0072B2", "#D55E00", "#BBBBBB", "#222222"
_COLOURS = (BLUE, VERMILION, "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#F0E442")


def ordered(labels: Collection[str], sides: Sequence[str]) -> list[str]:
    """Both of the study's sides first, if it has either, and neutral last.

    >>> ordered({"neutral", "a", "other"}, ["z", "a"])
    ['z', 'a', 'other', 'neutral']
    """
    first = sides if set(sides) & set(labels) else ()
    return [*first, *sorted(set(labels) - set(sides), key=lambda name: (name == NEUTRAL, name))]


def colours(labels: Sequence[str]) -> dict[str, str]:
    return {
        label: GREY if label == NEUTRAL else colour
        for label, colour in zip(labels, cycle(_COLOURS), strict=False)
    }
