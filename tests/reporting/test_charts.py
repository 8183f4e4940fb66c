from functools import partial
from xml.etree import ElementTree

import pytest
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure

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


def test_in_a_dense_plot_no_side_hides_another():
    rows = [
        {"group": [n], "position": n, "low": n - 1, "high": n + 1, "side": ["l", "r"][n % 2]}
        for n in range(100)
    ]
    charts.positions({"positions": rows, "poles": ["l", "r"]}, axes := Figure().subplots())
    left, right = axes.lines
    assert max(left.get_ydata()) + 2 < min(right.get_ydata())
    assert list(right.get_xdata()) == list(range(1, 100, 2))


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
