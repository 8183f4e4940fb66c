"""A page of a model's labels for new sentences."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from ibc_build.io.overwriting import check_overwrite
from ibc_build.io.rendering import render
from ibc_build.models.base import top_label
from ibc_build.reporting.drawings import Drawing, Mark, drawing, payload
from ibc_build.reporting.palette import colours
from ibc_build.reporting.sources import source_line
from ibc_build.study.scheme import Scheme, codebook_for
from ibc_build.tasks.paths import OPEN_CLASS
from ibc_build.treebank.sentence import polarity_switches
from ibc_build.treebank.trees import Span, Tree
from ibc_build.util.arrays import Floats


class Predicted(NamedTuple):
    text: str
    tree: Tree | None
    """None if the sentence was too long to parse."""
    probabilities: Mapping[Span, Floats]
    """Those of each span, in the order of the model's labels."""
    line: int
    author: str = ""


def predictions_page(
    sentences: Iterable[Predicted],
    labels: Sequence[str],
    scheme: Scheme | None,
    *,
    model: str,
    file: str = "",
    simulated: bool = False,
    rests_on: str = "",
) -> str:
    """A standalone page. `rests_on` says whose labels the model learnt from."""
    codebook = codebook_for(labels, scheme)
    drawings = [_drawing(each, labels, codebook) | {"line": each.line} for each in sentences]
    palette = {name: colour for name, colour in colours(codebook).items() if name in labels}
    source = f"Predicted by {model}" + (", from SIMULATED workers" if simulated else "")
    return render(
        "report/predictions.html.j2",
        data=payload(palette, sentences=drawings, source=source),
        model=model,
        file=file,
        simulated=simulated,
        learnt_from=source_line(rests_on, simulated),
        too_long=sum(not each["marks"] for each in drawings),
    )


def check_page(path: Path) -> None:
    """A page of predictions replaces an earlier one, and no other file."""
    opening, _, _ = predictions_page([], [], None, model="").partition("</title>")
    check_overwrite(path, ".html", [opening], "trees")


def _drawing(sentence: Predicted, labels: Sequence[str], codebook: Scheme) -> Drawing:
    """The kinds of phrase that workers judge are coloured."""
    if not (tree := sentence.tree):
        return drawing(sentence.text, sentence.author, "", [])
    shown = [tree.span, *(node.span for node in tree.nodes() if node.category in OPEN_CLASS)]
    best = {span: top_label(sentence.probabilities[span], labels) for span in shown}
    switches = polarity_switches({span: each.predicted for span, each in best.items()}, codebook)
    marks = (Mark(*span, None, *each) for span, each in best.items())
    return drawing(sentence.text, sentence.author, str(tree), marks) | {"switches": bool(switches)}
