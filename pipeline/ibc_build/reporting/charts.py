"""The report's charts, each a whole SVG file that can go into a paper."""

import io
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from ibc_build.aggregation.worker_scores import WorkerStatus
from ibc_build.reporting.audit_tables import tests
from ibc_build.reporting.palette import BLUE, GREY, INK, VERMILION, colours
from ibc_build.reporting.tables import FUNNEL
from ibc_build.study.figures import Figures

_STYLE: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "ibc-build",
    "text.parse_math": False,
    "font.family": "sans-serif",
    "font.sans-serif": ["Arial", "Helvetica", "Liberation Sans", "DejaVu Sans"],
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
}
_HATCHES = ("", "////", "", "....", "xxxx")

Plot = Callable[[Axes], None]


def svg(plot: Plot, simulated: bool) -> str:
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        # The text stays text, so it is the reader's fonts that need the glyphs.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure = Figure(figsize=(7, 3.2), layout="constrained")
        plot(axes := figure.subplots())
        figure.legend(loc="outside upper right", ncols=4)
        if simulated:
            axes.set_title("SIMULATED workers", loc="left", size="medium", weight="bold")
        figure.savefig(text := io.StringIO(), format="svg", metadata={"Date": None})
    return text.getvalue()


def funnel(selection: Figures, axes: Axes) -> None:
    counts = pd.DataFrame(selection["funnel"]).T.loc["sentences":].rename(FUNNEL)
    _stack(axes.barh, "left", counts)
    axes.invert_yaxis()
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.set_xlabel("Sentences")


def depths(counts: pd.DataFrame, axes: Axes) -> None:
    """The paper's Figure 4."""
    totals = counts.sum(axis=1)
    shares = counts.div(totals, axis=0).fillna(0)
    shares.index = pd.Index([f"{depth}\n{total:,}" for depth, total in totals.items()])
    _stack(axes.bar, "bottom", shares)
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.set(xlabel="Depth, and the number of labelled nodes", ylabel="Labels", ylim=(0, 1))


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
    axes.axhline(threshold, color=INK, linestyle=":", linewidth=1, label="needed")
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.set(xlabel="Gold questions answered", ylabel="Right", ylim=(-0.04, 1.04))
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
    axes.figure.set(figheight=1.3 + 0.3 * len(rows))
    axes.hlines(rows, *np.transpose(intervals), color=BLUE, clip_on=False)
    axes.plot(accuracy, rows, "o", color=BLUE, clip_on=False, label="accuracy, 95% interval")
    axes.plot(baselines, rows, "|", color=INK, markersize=14, label="the commonest label")
    axes.set_yticks(rows, list(results))
    axes.set(xlim=(0, 1), ylim=(len(rows) - 0.5, -0.5))
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(axis="x", color=GREY, linewidth=0.4)


def _stack(bars: Callable[..., object], base: str, values: pd.DataFrame) -> None:
    """Bars with a part for each column. Hatching tells the sides apart in grey print too."""
    starts = values.cumsum(axis=1) - values
    for number, (label, colour) in enumerate(colours(list(values.columns)).items()):
        look = {"color": colour, "edgecolor": "white", "hatch": _HATCHES[number % len(_HATCHES)]}
        bars(list(values.index), values[label], label=label, **{base: starts[label]}, **look)
