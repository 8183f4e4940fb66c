"""From a file to the sentences that a model may learn from and be tested on."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ibc_build.evaluation.protocol import EvaluationRules, Labels, Protocol
from ibc_build.evaluation.splitting import Split, distinct, downsample, unrelated
from ibc_build.io.tables import read_table, text_column
from ibc_build.parsing.parser import Parser
from ibc_build.study.provenance import read_provenance
from ibc_build.study.scheme import NEUTRAL, UNSURE
from ibc_build.treebank.formats import read_treebank, reasons_column
from ibc_build.treebank.sentence import Sentence
from ibc_build.treebank.tokens import sentence_id
from ibc_build.util.errors import InputError

_RAREST_SHARE = 1 / 20


@dataclass(frozen=True)
class Examples:
    sentences: list[Sentence]
    labels: list[str]
    left_out: dict[str, int]
    simulated: bool

    def counting_unused(self, used: int) -> dict[str, int]:
        """The number left out for each reason, given that balancing kept `used` sentences."""
        return self.left_out | {"for_balance": len(self.sentences) - used}

    def tested_on(
        self, file: Path, rules: EvaluationRules, parser: Parser, rng: np.random.Generator
    ) -> tuple["Examples", Split]:
        """Use `file` as the test set. Returns all the examples and their split."""
        test = read_examples(file, rules, self.labels, parser)
        training = unrelated(self.sentences, test.sentences, rules)
        if set(test.labels) != (remaining := {sentence.label for sentence in training}):
            raise InputError(
                f"this has the labels {', '.join(test.labels)}. Without its sentences and authors, "
                f"training has {', '.join(sorted(remaining)) or 'none'}. Give another --test.",
                file,
            )
        left_out = {why: count + test.left_out[why] for why, count in self.left_out.items()}
        left_out["shared_with_test"] = len(self.sentences) - len(training)
        simulated = self.simulated or test.simulated
        both = Examples(training + test.sentences, test.labels, left_out, simulated)
        by_author = rules.protocol == Protocol.HONEST and all(s.author for s in both.sentences)
        training, held_out = (downsample(part, rules, rng) for part in (training, test.sentences))
        return both, Split(training, held_out, by_author)


def read_examples(
    source: Path, rules: EvaluationRules, sides: Sequence[str], parser: Parser
) -> Examples:
    """The distinct sentences, in an order that does not depend on the file's."""
    if rules.labels == Labels.SIDE:
        everything, left_out = _labelled_by_side(source, rules, parser)
    else:
        everything, left_out = read_treebank(source), {}
    once = distinct(sorted(everything, key=lambda sentence: sentence.id))
    unwanted = {UNSURE} if rules.neutral else {UNSURE, NEUTRAL}
    kept = [sentence for sentence in once if sentence.label not in unwanted]
    left_out |= {"repeated": len(everything) - len(once), "neutral": len(once) - len(kept)}
    simulated = any(sentence.simulated for sentence in everything)
    labels = _labels(kept, rules, sides, source)
    _check_phrases(kept, {*labels, NEUTRAL, UNSURE}, source)
    return Examples(kept, labels, left_out, simulated)


def is_selected(source: Path) -> bool:
    """Whether `select` wrote this file, and so has checked that its trees are its texts'."""
    return source.suffix == ".parquet" and read_provenance(source).stage == "select"


def _check_phrases(sentences: Sequence[Sentence], known: set[str], source: Path) -> None:
    """Refuse unknown phrase labels, which are likely typos. Numeric grades are allowed."""
    for sentence in sentences:
        if odd := [x for x in sentence.labels.values() if x not in known and not x.isdigit()]:
            problem = f"a phrase of sentence {sentence.id} has the label {odd[0]!r:.40}"
            raise InputError(f"{problem}. Write one of {', '.join(sorted(known))}.", source)


def by_lexicon(reasons: Sequence[str]) -> bool:
    """Whether a sentence would have been selected without knowing anybody's side."""
    return any(reason.startswith("lexicon:") for reason in reasons)


def _labelled_by_side(
    source: Path, rules: EvaluationRules, parser: Parser
) -> tuple[list[Sentence], dict[str, int]]:
    """Label each sentence with its author's side. The honest protocol drops sentences that only a
    sticky bigram selected: the bigrams were chosen from these same labels, so they leak them."""
    table = read_table(source, ["text", "side"], "--labels side needs text and side.")
    texts, sides, authors = (text_column(table, name) for name in ("text", "side", "author"))
    given = text_column(table, "tree").tolist() if is_selected(source) else [""] * len(table)
    if (blank := sides == "").any():
        raise InputError("the side is empty. Fill it in.", source, table.index[blank][0])
    rows = [
        (text, side.lower(), author, why, tree)
        for text, side, author, why, tree in zip(
            texts, sides, authors, reasons_column(table), given, strict=True
        )
        if rules.protocol == Protocol.PAPER or not why or by_lexicon(why)
    ]
    if len(table) and not rows:
        raise InputError(
            "sticky bigrams alone picked these sentences, and they give the sides away. "
            "Set select.categories in study.toml and select again, or use --protocol paper.",
            source,
        )
    trees = parser.trees([text for text, *_ in rows], [tree for *_, tree in rows])
    sentences = [
        Sentence(sentence_id(text), tree, {tree.span: side}, author, why)
        for (text, side, author, why, _), tree in zip(rows, trees, strict=True)
        if tree
    ]
    by_bigram, unparsed = len(table) - len(rows), len(rows) - len(sentences)
    return sentences, {"picked_by_bigram": by_bigram, "empty_or_too_long": unparsed}


def _labels(
    sentences: Sequence[Sentence], rules: EvaluationRules, sides: Sequence[str], source: Path
) -> list[str]:
    """The labels to learn, with the study's own sides first."""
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
    return [side for side in sides if side in counts] + sorted(counts.keys() - set(sides))
