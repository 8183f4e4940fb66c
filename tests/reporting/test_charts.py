from functools import partial
from xml.etree import ElementTree

import pytest
from matplotlib.colors import to_rgb

from ibc_build.reporting import charts
from ibc_build.reporting.palette import BLUE, VERMILION, colours
from ibc_build.study.scheme import assumed


def test_a_scale_runs_from_blue_through_a_pale_middle_to_red():
    points = {"far-left": -2, "left": -1, "centre": 0, "right": 1, "far-right": 2}
    palette = colours(assumed(["off-topic", *sorted(points)], points))
    assert list(palette) == [*points, "off-topic"]
    assert (palette["far-left"], palette["far-right"]) == (BLUE, VERMILION)
    light = [sum(to_rgb(palette[name])) for name in points]
    assert light[0] < light[1] < light[2] > light[3] > light[4]
    assert len(set(palette.values())) == 6


@pytest.mark.parametrize(("groups", "is_named"), [(2, True), (500, False)])
def test_positions_are_named_if_there_is_room(groups, is_named):
    rows = [
        {"group": [f"$m{n}$", "2020"], "position": n, "low": n - 1, "high": n + 1, "side": ""}
        for n in range(groups)
    ]
    plot = partial(charts.positions, {"positions": rows, "poles": ["left", "right"]})
    text = list(ElementTree.fromstring(charts.svg(plot, False, "mixed")).itertext())
    assert ("$m1$, 2020" in text) == is_named
    assert "Labels by people and a language model" in text
