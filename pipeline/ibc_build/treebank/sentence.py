"""A labelled sentence, and how labels spread through its tree."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from ibc_build.study.scheme import Scheme
from ibc_build.treebank.trees import Span, Tree

USUAL = Scheme()
"""In this codebook any label but neutral and unsure is a position, opposed to all the others."""

_LEAST_WEIGHT = 1e-6
"""Training divides by sums of weights in float32, where a much smaller one would vanish."""


@dataclass(frozen=True, slots=True)
class Sentence:
    """A row of a treebank. `labels` holds only the spans that workers agreed on."""

    id: str
    tree: Tree
    labels: Mapping[Span, str]
    author: str = ""
    reasons: tuple[str, ...] = ()
    simulated: bool = False
    probabilities: Mapping[Span, float] = field(default_factory=dict)
    """The probability that each label is right, if the voting method gives one."""
    codebook: Scheme = field(default_factory=lambda: USUAL, compare=False, repr=False)
    rests_on: str = ""
    """Who gave its labels: human, model, mixed or simulated, if the treebank says."""

    @property
    def label(self) -> str:
        return self.labels[self.tree.span]

    @property
    def switches(self) -> bool:
        """Whether a phrase is on another side than a larger one around it."""
        return bool(polarity_switches(self.labels, self.codebook))

    def weight(self, span: Span) -> float:
        """How much the label of `span` counts in training."""
        return max(self.probabilities.get(span, 1.0), _LEAST_WEIGHT)

    def without_phrases(self) -> Sentence:
        return replace(self, labels={self.tree.span: self.label})


def propagate[Label](tree: Tree, labels: Mapping[Span, Label]) -> dict[Span, Label]:
    """Give each node the label of its closest labelled ancestor, or its own if it has one.

                 S liberal
             /              \\
        NP conservative      VP (liberal)
          /        \\          |
        death      tax       hurts (liberal)
       (both conservative)
    """
    spread, stack = {}, [(tree, labels[tree.span])]
    while stack:
        node, inherited = stack.pop()
        label = spread[node.span] = labels.get(node.span, inherited)
        stack += [(child, label) for child in node.children]
    return spread


def polarity_switches(labels: Mapping[Span, str], codebook: Scheme = USUAL) -> set[Span]:
    """The phrases that are on another side than the closest one around them that takes a side.

    >>> polarity_switches({Span(0, 9): "left", Span(2, 9): "neutral", Span(4, 6): "right"})
    {Span(start=4, end=6)}
    """
    sides = set(filter(codebook.takes_position, set(labels.values())))
    polar = [span for span, label in labels.items() if label in sides] if len(sides) > 1 else []
    switches, around = set(), list[Span]()
    for span in sorted(polar, key=lambda span: (span.start, -span.end)):
        while around and not around[-1].covers(span):
            around.pop()
        if around and codebook.opposed(labels[around[-1]], labels[span]):
            switches.add(span)
        around.append(span)
    return switches
