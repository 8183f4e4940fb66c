"""Making the rows of tasks.parquet: ordinary tasks, and gold paths that look like them."""

import re
from collections.abc import Collection, Sequence
from typing import Any

import pandas as pd

from ibc_build.io.tables import text_column
from ibc_build.parsing.parser import Parser
from ibc_build.study.settings import Settings
from ibc_build.tasks.gold import GoldPath
from ibc_build.tasks.paths import choose_path, steps_to_ask
from ibc_build.treebank.tokens import fold, tokenize
from ibc_build.treebank.trees import Span, Tree
from ibc_build.util.errors import InputError


def task_rows(
    drawn: pd.DataFrame, parser: Parser, partisan: Collection[str]
) -> list[dict[str, Any]]:
    """Each candidate with its tree and its path."""
    partisan = set(map(fold, partisan))
    trees = parser.trees(drawn["text"].tolist(), text_column(drawn, "tree").tolist())
    rows = []
    for row, tree in zip(drawn.to_dict("records"), trees, strict=True):
        if tree is None:
            raise InputError(f"candidate {row['id']} is empty or too long. Run select again.")
        steps = steps_to_ask(choose_path(tree, partisan), tree.words(), parser.settings)
        path = [span._asdict() for span in steps]
        rows.append(
            {str(k): v for k, v in row.items()} | {"tree": str(tree), "path": path, "gold": False}
        )
    return rows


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
