"""From a file to the sentences that a model may learn from and be tested on."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ibc_build.evaluation import tables
from ibc_build.evaluation.protocol import EvaluationRules, Labels, Protocol
from ibc_build.evaluation.splitting import Split, distinct, downsample, unrelated
from ibc_build.io.files import kind
from ibc_build.io.tables import TABLE_KINDS, stream_table, text_column
from ibc_build.parsing.parser import Parser
from ibc_build.study.provenance import Provenance, read_provenance
from ibc_build.study.scheme import NEUTRAL, UNSURE, Scheme, assumed, codebook_for
from ibc_build.treebank.formats import read_treebank
from ibc_build.treebank.sentence import Sentence
from ibc_build.treebank.trees import escape_brackets
from ibc_build.util.errors import InputError

_RAREST_SHARE = 1 / 20
_FLAT = r"\(ROOT \(X(?: \(X [^ ()]+ ?\))+\)\)"


@dataclass(frozen=True)
class Examples:
    sentences: list[Sentence]
    labels: list[str]
    left_out: dict[str, int]
    simulated: bool
    rests_on: str
    """Who gave the labels: human, model, mixed or simulated. It is empty if that is unknown."""
    codebook: Scheme
    rules: EvaluationRules
    """Those that were asked for, adapted to the codebook."""

    @property
    def were_filtered(self) -> bool:
        """Whether the paper's filter chose them. Under `--filter none`, a lexicon word picks
        nothing, and no sentence has a sticky bigram."""
        reasons = [each.reasons for each in self.sentences]
        return all(reasons) or not all(map(tables.by_lexicon, filter(None, reasons)))

    def counting_unused(self, used: int) -> dict[str, int]:
        """The number left out for each reason, given that balancing kept `used` sentences."""
        return self.left_out | {"for_balance": len(self.sentences) - used}

    def tested_on(
        self, file: Path, parser: Parser | None, rng: np.random.Generator
    ) -> tuple[Examples, Split]:
        """Use `file` as the test set. Returns all the examples and their split."""
        rules = self.rules
        test = read_examples(file, rules, self.codebook, parser)
        training = unrelated(self.sentences, test.sentences, rules)
        if set(test.labels) != (remaining := {sentence.label for sentence in training}):
            raise InputError(
                f"this has the labels {', '.join(test.labels)}. Without its sentences and authors, "
                f"training has {', '.join(sorted(remaining)) or 'none'}. Give another --test.",
                file,
            )
        left_out = Counter(self.left_out)
        left_out.update(test.left_out, shared_with_test=len(self.sentences) - len(training))
        both = replace(
            self,
            sentences=training + test.sentences,
            labels=[label for label in self.labels if label in remaining],
            left_out=dict(left_out),
            simulated=self.simulated or test.simulated,
            rests_on=_combined({self.rests_on, test.rests_on}),
        )
        by_author = rules.protocol == Protocol.HONEST and all(s.author for s in both.sentences)
        training, held_out = (downsample(part, rules, rng) for part in (training, test.sentences))
        return both, Split(training, held_out, by_author)


def is_unparsed(source: Path) -> bool:
    """Whether this is a plain table, or a treebank of whole sentences that were never parsed."""
    if kind(source) not in TABLE_KINDS:
        return False
    parts = stream_table(source, [], only=["tree"])
    return tables.is_plain_table(source) or all(
        len(part) and text_column(part, "tree").str.fullmatch(_FLAT).all() for part in parts
    )


def read_examples(
    source: Path, rules: EvaluationRules, scheme: Scheme, parser: Parser | None
) -> Examples:
    """The distinct sentences, in an order that does not depend on the file's.

    The codebook is the file's own, or else `scheme` if that has its labels. A `parser` is for
    sentences that come without trees.
    """
    if rules.labels == Labels.SIDE:
        everything, left_out = tables.labelled_by_side(source, rules, parser)
    elif tables.is_plain_table(source):
        everything, left_out = tables.labelled_by_column(source, parser)
    elif parser and is_unparsed(source):
        everything, left_out = _parsed(read_treebank(source), parser), {}
    else:
        everything, left_out = read_treebank(source), {}
    made = read_provenance(source) if source.suffix == ".parquet" else Provenance()
    found = {sentence.label for sentence in everything}
    if rules.labels == Labels.SIDE:
        codebook = codebook_for(found, Scheme(sides=scheme.sides) if scheme.sides else None)
    elif values := tables.numeric_values(found):
        codebook = assumed(found, values)
    else:
        codebook = codebook_for(found, made.codebook, scheme)
    rules = rules.adapted_to(codebook)
    once = distinct(sorted(everything, key=lambda sentence: sentence.id))
    unwanted = {codebook.unsure, *(() if rules.neutral else codebook.no_side)}
    kept = [replace(each, codebook=codebook) for each in once if each.label not in unwanted]
    left_out |= {"repeated": len(everything) - len(once), "neutral": len(once) - len(kept)}
    simulated = any(sentence.simulated for sentence in everything)
    labels = _labels(kept, rules, codebook, source)
    _check_phrases(kept, {*codebook.answers, NEUTRAL, UNSURE}, source)
    usual = "" if rules.labels == Labels.SIDE else made.summary.get("rests_on", "")
    rests_on = "simulated" if simulated else _combined({each.rests_on or usual for each in kept})
    return Examples(kept, labels, left_out, simulated, rests_on, codebook, rules)


def _combined(bases: set[str]) -> str:
    """What labels rest on together. Unknown ones are never passed off as people's.

    >>> _combined({"human", "model"}), _combined({"human", ""}), _combined({"model"})
    ('mixed', '', 'model')
    """
    if "simulated" in bases or len(bases) == 1:
        return max(bases)
    return "mixed" if bases & {"model", "mixed"} else ""


def _parsed(sentences: Sequence[Sentence], parser: Parser) -> list[Sentence]:
    lines = [escape_brackets(" ".join(each.tree.words())) for each in sentences]
    trees = parser.trees(lines, tokenized=True)
    return [replace(s, tree=tree or s.tree) for s, tree in zip(sentences, trees, strict=True)]


def _check_phrases(sentences: Sequence[Sentence], known: set[str], source: Path) -> None:
    """Refuse unknown phrase labels, which are likely typos. Numeric grades are allowed."""
    for sentence in sentences:
        if odd := [x for x in sentence.labels.values() if x not in known and not x.isdigit()]:
            problem = f"a phrase of sentence {sentence.id} has the label {odd[0]!r:.40}"
            raise InputError(f"{problem}. Write one of {', '.join(sorted(known))}.", source)


def _labels(
    sentences: Sequence[Sentence], rules: EvaluationRules, codebook: Scheme, source: Path
) -> list[str]:
    """The labels to learn, in the codebook's order."""
    counts = Counter(sentence.label for sentence in sentences)
    found = ", ".join(f"{label!r:.40} ({count})" for label, count in counts.most_common(10))
    if len(counts) < 2:
        problem = f"training needs sentences of two sides, but these have: {found or 'none'}."
        raise InputError(f"{problem} Collect more judgments.", source)
    (_, most), *others, (rarest, fewest) = counts.most_common()
    if others and rules.balance and (fewest < _RAREST_SHARE * most or fewest == 1):
        raise InputError(
            f"balancing would leave only {fewest} of each label, because {rarest!r:.40} is so rare "
            f"among {found}. Correct or remove that label, or add --no-balance.",
            source,
        )
    return [label for label in codebook.chart_order if label in counts]
