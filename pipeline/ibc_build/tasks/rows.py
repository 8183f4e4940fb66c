"""Making the rows of tasks.parquet: ordinary tasks, and gold paths that look like them."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from ibc_build.io.tables import text_column
from ibc_build.parsing.parser import Parser
from ibc_build.study.choices import PathRule
from ibc_build.study.languages import ENGLISH
from ibc_build.study.settings import Settings
from ibc_build.tasks.gold import GoldPath, starter_ids
from ibc_build.tasks.paths import choose_path, steps_to_ask
from ibc_build.treebank.columns import CONTEXT
from ibc_build.treebank.tokens import fold, sentence_id, tokenize
from ibc_build.treebank.trees import Span, Tree, flat, read_tree
from ibc_build.util.errors import InputError


def trees_of(drawn: pd.DataFrame, parser: Parser) -> Sequence[Tree | None]:
    """Each candidate's tree. A study of whole sentences parses nothing."""
    texts, given = drawn["text"].tolist(), text_column(drawn, "tree").tolist()
    if parser.settings.tasks.path != PathRule.SENTENCE:
        return parser.trees(texts, given)
    pairs = zip(texts, given, strict=True)
    return [read_tree(own) if own else flat(tokenize(text)) for text, own in pairs]


def task_rows(
    drawn: pd.DataFrame, parser: Parser, partisan: Collection[str]
) -> list[dict[str, Any]]:
    """Each candidate with its tree and its path."""
    partisan, rows = set(map(fold, partisan)), []
    if not parser.settings.tasks.context:
        drawn = drawn.drop(columns=list(CONTEXT), errors="ignore")
    for row, tree in zip(drawn.to_dict("records"), trees_of(drawn, parser), strict=True):
        if tree is None:
            raise InputError(f"candidate {row['id']} is empty or too long. Run select again.")
        steps = steps_to_ask(choose_path(tree, partisan), tree.words(), parser.settings)
        path = [span._asdict() for span in steps]
        rows.append(
            {str(k): v for k, v in row.items()} | {"tree": str(tree), "path": path, "gold": False}
        )
    return rows


def fitting_gold(gold: Sequence[GoldPath], settings: Settings) -> list[GoldPath]:
    """The gold that can hide among the study's tasks.

    The starter gold is in English, and has no neighbours. A study of whole sentences cannot use
    gold whose known answer is that of a phrase.
    """
    foreign = starter_ids() if settings.language != ENGLISH or settings.tasks.context else ()
    has_phrases = settings.tasks.path != PathRule.SENTENCE
    return [g for g in gold if g.id not in foreign and (has_phrases or g.node == g.path[-1])]


def with_context(gold: GoldPath, sentences: pd.DataFrame) -> GoldPath:
    """Gold with its own neighbours, or else with those that it has among these `sentences`."""
    same = sentences[sentences["id"] == sentence_id(gold.text)]
    if gold.context or same.empty:
        return gold
    before, after = (text_column(same, name).iloc[0] for name in CONTEXT)
    return replace(gold, context=(before, after))


def gold_rows(
    gold: Sequence[GoldPath], among: Sequence[str], settings: Settings
) -> list[dict[str, Any]]:
    """Gold paths as tasks, styled like the sentences `among` which they will be hidden."""
    gold = sorted(gold, key=lambda path: path.id)
    rows = []
    for path, text in zip(gold, disguise([path.text for path in gold], among), strict=True):
        shown = steps_to_ask(path.path, tokenize(text), settings, keep=path.node)
        rows.append(
            {
                "id": path.id,
                "text": text,
                "reasons": [],
                "tree": str(skeleton(tokenize(text), path.path)),
                "path": [span._asdict() for span in shown],
                "gold": True,
            }
            | (
                dict(zip(CONTEXT, path.context or ("", ""), strict=True))
                if settings.tasks.context
                else {}
            )
        )
    return rows


def skeleton(words: Sequence[str], path: Sequence[Span]) -> Tree:
    """A tree whose only phrases are those of the path."""
    nodes = [Tree.leaf("X", word, position) for position, word in enumerate(words)]
    for span in path:
        inside = [node for node in nodes if span.covers(node.span)]
        first = nodes.index(inside[0])
        nodes[first : first + len(inside)] = [Tree.phrase("X", *inside)]
    return Tree.phrase("ROOT", *nodes)


def disguise(gold: Sequence[str], tasks: Sequence[str]) -> list[str]:
    """The gold sentences with the tasks' style of quotes, and lower-cased as often as they are."""
    sample = "".join(tasks)
    curly = sample.count("’") + sample.count("”") > sample.count("'") + sample.count('"')
    cased = [number for number, text in enumerate(gold) if not text.islower()]
    wanted = round(len(gold) * sum(map(str.islower, tasks)) / len(tasks))
    to_lower = set(cased[: max(wanted - (len(gold) - len(cased)), 0)])

    def requote(text: str) -> str:
        text = text.translate(str.maketrans("“”‘’", "\"\"''"))
        if curly:
            return re.sub(r'(?<![^\s(])"', "“", text).replace('"', "”").replace("'", "’")
        return text

    styled = (requote(text.lower() if i in to_lower else text) for i, text in enumerate(gold))
    # A path counts tokens, and two single quotes can become one token.
    return [
        new if len(tokenize(new)) == len(tokenize(old)) else old
        for old, new in zip(gold, styled, strict=True)
    ]
