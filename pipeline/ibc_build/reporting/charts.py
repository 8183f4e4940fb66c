"""The report's charts, each a whole SVG file that can go into a paper.

They are narrow, so that their text is still readable on a phone or in a journal's column.
"""

import io
import textwrap
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator, PercentFormatter

from ibc_build.aggregation.worker_scores import WorkerStatus
from ibc_build.reporting.audit_tables import tests
from ibc_build.reporting.dataset_tables import FUNNEL
from ibc_build.reporting.model_tables import group_name
from ibc_build.reporting.palette import BLUE, GREY, INK, VERMILION, distinct_colours
from ibc_build.reporting.sources import source_line
from ibc_build.study.figures import Figures

_STYLE: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "ibc-build",
    "text.parse_math": False,
    "font.size": 11,
    "font.family": "sans-serif",
    "font.sans-serif": ["Arial", "Helvetica", "Liberation Sans", "DejaVu Sans"],
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "legend.columnspacing": 1.2,
    "legend.handlelength": 1.4,
    "legend.handletextpad": 0.4,
}
_HATCHES = ("", "////", "", "....", "", "xxxx")
_MARKERS = "osD^v"
_WIDTH, _ROW, _LEGEND_CHARACTERS = 4.8, 0.25, 60
_GAP = 0.03
MOST_NAMED = 40
"""A plot of more positions than this has no room for their names."""

type Plot = Callable[[Axes], None]


def svg(plot: Plot, simulated: bool, rests_on: str = "") -> str:
    """The chart, with a line at its foot that says whose labels it shows."""
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        # The text stays text, so it is the reader's fonts that need the glyphs.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure = Figure(figsize=(_WIDTH, 3), layout="constrained")
        plot(axes := figure.subplots())
        handles, names = axes.get_legend_handles_labels()
        if len(names) > 1:
            names = list(map(_short, names))
            across = max(1, _LEGEND_CHARACTERS // (max(map(len, names)) + 6))
            figure.legend(handles, names, loc="outside upper center", ncols=across)
            figure.set_figheight(figure.get_figheight() + _ROW * -(-len(names) // across))
        if source := source_line(rests_on, simulated):
            weight = "bold" if simulated else "normal"
            figure.supxlabel(source, x=0.01, ha="left", size="medium", weight=weight)
            figure.set_figheight(figure.get_figheight() + _ROW)
        figure.savefig(text := io.StringIO(), format="svg", metadata={"Date": None})
    return text.getvalue()


def positions(estimate: Figures, axes: Axes) -> None:
    """A dot and its 95% interval for each group, in the colour of the group's side.

    If there are too many to name, each side's are drawn together, so that no dot hides one of
    another side."""
    table = pd.DataFrame(estimate["positions"]).sort_values("position", ignore_index=True)
    is_named = len(table) <= MOST_NAMED
    in_order = table.groupby("side")["position"].mean().sort_values().index
    sides = [side for side in dict.fromkeys([*estimate["poles"], *in_order]) if side in in_order]
    palette = distinct_colours(side for side in sides if side) | {"": INK}
    if not is_named:
        block = table["side"].map(in_order.get_loc).sort_values(kind="stable")
        gaps = _GAP * len(table) * block.to_numpy()
        table = table.loc[block.index].set_axis(np.arange(len(table)) + gaps)
    for number, side in enumerate(sides):
        rows, colour = table[table["side"] == side], palette[side]
        width, alpha = (1.5, 1.0) if is_named else (0.7, 0.35)
        axes.hlines(rows.index, rows["low"], rows["high"], color=colour, lw=width, alpha=alpha)
        marker, size = _MARKERS[number % len(_MARKERS)], 6 if is_named else 2.5
        axes.plot(
            rows["position"], rows.index, marker, c=colour, ms=size, label=side or "no one side"
        )
    if is_named:
        _name_rows(axes, list(map(group_name, table["group"])))
    else:
        axes.figure.set(figheight=4.5)
        axes.set(yticks=[], ylabel=f"{len(table):,} groups, by side and position")
        axes.invert_yaxis()
    axes.grid(axis="x", color=GREY, linewidth=0.4)
    axes.xaxis.set_major_locator(MaxNLocator(5))
    low, high = map(_short, estimate["poles"])
    axes.set_xlabel(f"← {low}  |  {high} →\nPosition, with 95% interval")


def funnel(selection: Figures, axes: Axes) -> None:
    counts = pd.DataFrame(selection["funnel"]).T.loc["sentences":].rename(FUNNEL)
    _stack(axes, counts, distinct_colours(counts.columns))
    axes.xaxis.set(major_formatter=EngFormatter(sep=""), major_locator=MaxNLocator(4))
    axes.set_xlabel("Sentences")


def depths(counts: pd.DataFrame, palette: Mapping[str, str], axes: Axes) -> None:
    """The paper's Figure 4. If only sentences have labels, each label has a bar."""
    if len(counts) == 1:
        colours = [palette[label] for label in counts.columns]
        axes.barh(range(len(colours)), counts.iloc[0], color=colours, edgecolor=INK, linewidth=0.4)
        _name_rows(axes, list(counts.columns))
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
        axes.set_xlabel("Sentences")
        return
    _stack(axes, counts.div(counts.sum(axis=1), axis=0).fillna(0), palette)
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.set(xlabel="Share of the labels", ylabel="Depth (0 is the sentence)", xlim=(0, 1))


def workers(table: pd.DataFrame, threshold: float, axes: Axes) -> None:
    """`table` has each worker's `status`, `gold_seen` and `gold_correct`."""
    tested = table[table["gold_seen"] > 0]
    trusted = tested["status"] == WorkerStatus.TRUSTED
    for name, rows, colour, marker in (
        ("trusted", tested[trusted], BLUE, "o"),
        ("not trusted", tested[~trusted], VERMILION, "x"),
    ):
        seen, right = rows["gold_seen"], rows["gold_correct"] / rows["gold_seen"]
        axes.scatter(seen, right, 22, colour, marker=marker, alpha=0.6, label=name)
    axes.axhline(threshold, color=INK, linestyle=":", linewidth=1, label="pass mark")
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.set(xlabel="Gold questions answered", ylabel="Answered correctly", ylim=(-0.04, 1.04))
    axes.set_xlim(0, max(tested["gold_seen"], default=0) * 1.05 + 1)


def accuracies(evaluation: Figures, axes: Axes) -> None:
    results = evaluation["models"]
    _accuracy_rows(axes, results, [evaluation["guessing"]] * len(results))


def transfers(findings: Figures, axes: Axes) -> None:
    results = {f"{a} → {b}": score for a, b, score in tests(findings["transfers"])}
    _accuracy_rows(axes, results, [score["baseline"] for score in results.values()])


def _accuracy_rows(axes: Axes, results: Figures, baselines: Sequence[float]) -> None:
    """A row for each result. The axis runs from 0 to 100%, so that no gap is exaggerated."""
    accuracy, intervals = ([r[key] for r in results.values()] for key in ("accuracy", "interval"))
    rows = np.arange(len(results))
    axes.hlines(rows, *np.transpose(intervals), color=BLUE, clip_on=False)
    axes.plot(accuracy, rows, "o", color=BLUE, clip_on=False, label="accuracy, 95% interval")
    axes.plot(baselines, rows, "|", color=INK, markersize=14, label="always the commonest")
    _name_rows(axes, list(results))
    axes.set(xlim=(0, 1), xticks=np.linspace(0, 1, 5))
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(axis="x", color=GREY, linewidth=0.4)


def _stack(axes: Axes, values: pd.DataFrame, palette: Mapping[str, str]) -> None:
    """Bars with a part for each column. Hatching tells neighbours apart in grey print too."""
    starts, rows = values.cumsum(axis=1) - values, range(len(values))
    for number, label in enumerate(values.columns):
        hatch, colour = _HATCHES[number % len(_HATCHES)], palette[label]
        axes.barh(
            rows, values[label], left=starts[label], label=label, fc=colour, ec="w", hatch=hatch
        )
    _name_rows(axes, list(values.index))


def _name_rows(axes: Axes, names: Sequence[str]) -> None:
    """Name the rows from the top down, and make the chart as tall as they need."""
    wrapped = [textwrap.fill(name, 22, max_lines=2, placeholder="…") for name in names]
    height = _ROW * (1.6 if any("\n" in name for name in wrapped) else 1)
    axes.set_yticks(range(len(names)), wrapped)
    axes.set_ylim(len(names) - 0.4, -0.6)
    axes.figure.set(figheight=1 + height * max(len(names), 2))


def _short(name: str) -> str:
    return name if len(name) <= 24 else f"{name[:23]}…"
