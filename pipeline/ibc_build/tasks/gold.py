"""Gold paths: tasks with one node whose answer is known."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from ibc_build.io.files import bundled, read_text
from ibc_build.io.spreadsheets import NO, YES, from_text
from ibc_build.io.tables import read_table, text_column
from ibc_build.study.scheme import OR, Scheme
from ibc_build.treebank.columns import CONTEXT
from ibc_build.treebank.tokens import content_id, cut, dedup_key, locate, tokenize
from ibc_build.treebank.trees import Span
from ibc_build.util.errors import InputError

COLUMNS = ("path", "phrase", "answer", "reason", "retired")


@dataclass(frozen=True)
class GoldPath:
    id: str
    """A hash of the words and brackets only, so that the answer can be corrected later."""
    marked: str
    """The sentence with its brackets, as gold.csv has it."""
    text: str
    path: list[Span]
    node: Span
    answer: str
    """The right answer, or several with "|" between them."""
    reason: str
    line: int
    context: tuple[str, str] | None = None
    """The sentences before and after it, if they are known."""


def read_gold(path: Path, answers: Sequence[str]) -> list[GoldPath]:
    """The paths in a gold.csv that have not been retired."""
    table = read_table(path, COLUMNS, f"Gold needs the columns {', '.join(COLUMNS)}.")
    columns = (map(from_text, text_column(table, name)) for name in (*COLUMNS, *CONTEXT))
    paths: dict[str, GoldPath] = {}
    for line, marked, phrase, answer, reason, retired, before, after in zip(
        table.index, *columns, strict=True
    ):
        if retired.lower() in YES:
            continue
        try:
            if retired.lower() not in NO:
                raise InputError(f"retired is {retired!r}. Write yes, or leave it empty.")
            gold = gold_path(marked, phrase, right_answers(answer, answers), reason, line)
            if gold.id in paths:
                raise InputError(f"this path is on line {paths[gold.id].line} too. Remove one.")
        except InputError as error:
            raise InputError(str(error), path, line) from None
        paths[gold.id] = replace(gold, context=(before, after)) if before or after else gold
    return list(paths.values())


def right_answers(cell: str, answers: Sequence[str]) -> str:
    """The answers that a cell of gold.csv accepts: one, a range in the codebook's order, or a list.

    >>> scale = ["far-left", "left", "centre", "right", "none"]
    >>> right_answers("far-left..centre", scale), right_answers("none, centre", scale)
    ('far-left|left|centre', 'centre|none')
    """
    places = set[int]()
    for part in re.split("[,;|]", unicodedata.normalize("NFC", cell.lower())):
        ends = [end.strip() for end in re.split(r"\.\.|…", part, maxsplit=1)]
        if strangers := [end for end in ends if end not in answers]:
            raise InputError(
                f"{strangers[0]!r} is not one of this study's answers ({', '.join(answers)}). "
                "Correct it. The starter rows are about US politics: for other answers, run "
                "`ibc-build gold` to replace them with your own."
            )
        places.update(range(min(map(answers.index, ends)), max(map(answers.index, ends)) + 1))
    if len(places) == len(answers):
        raise InputError(f"{cell!r} accepts every answer, so it tests nobody. Accept fewer.")
    return OR.join(answers[place] for place in sorted(places))


def starter_gold() -> list[GoldPath]:
    return read_gold(bundled("gold", "gold.csv"), Scheme().answers)


def starter_ids() -> set[str]:
    """The ids of the starter gold, and of the one that older studies began with."""
    former = read_text(bundled("gold", "former_ids.txt")).split()
    return {*former, *(path.id for path in starter_gold())}


def gold_path(marked: str, phrase: str, answer: str, reason: str, line: int = 0) -> GoldPath:
    """The path of one row of gold.csv."""
    text, path = unbracket(marked)
    phrases = cut(text, tokenize(text), path)
    keys = [dedup_key(each) for each in phrases]
    if len(set(keys)) < len(path):
        raise InputError(f"two steps of {marked!r} have the same words. Remove a pair of brackets.")
    if phrase and dedup_key(phrase) not in keys:
        raise InputError(f"{phrase!r} is not on the path. Copy one of {phrases}.")
    node = path[keys.index(dedup_key(phrase)) if phrase else -1]
    name = content_id("|".join(["gold", *keys]))
    return GoldPath(name, marked, text, path, node, answer, reason, line)


def answer_key(
    gold: Sequence[GoldPath], phrases: Mapping[str, Sequence[str]], source: Path
) -> pd.DataFrame:
    """The `task`, `step`, `correct` answer and `reason` of each gold path that was exported."""
    rows = []
    for path in gold:
        if path.id in phrases:
            shown = [dedup_key(phrase) for phrase in phrases[path.id]]
            [known] = map(dedup_key, cut(path.text, tokenize(path.text), [path.node]))
            if known not in shown:
                problem = (
                    "this phrase was not shown to workers. Change it back, or retire the path."
                )
                raise InputError(problem, source, path.line)
            rows.append((path.id, shown.index(known) + 1, path.answer, path.reason))
    key = pd.DataFrame(rows, columns=["task", "step", "correct", "reason"])
    return key.astype({"task": "str", "step": int, "correct": "str"})


def read_key(
    path: Path, answers: Sequence[str], phrases: Mapping[str, Sequence[str]]
) -> pd.DataFrame:
    """The `answer_key` of a gold.csv."""
    return answer_key(read_gold(path, answers), phrases, path)


def bracket(text: str, words: Sequence[str], path: Sequence[Span]) -> str:
    """The sentence with square brackets around each phrase of the path but the last.

    >>> bracket("We cut taxes.", ["We", "cut", "taxes", "."], [Span(2, 3), Span(1, 3), Span(0, 4)])
    'We [cut [taxes]].'
    """
    offsets = locate(words, text)
    marks = [(offsets[span.start][0], "[") for span in path[:-1]]
    marks += [(offsets[span.end - 1][1], "]") for span in path[:-1]]
    for place, mark in sorted(marks, reverse=True):
        text = text[:place] + mark + text[place:]
    return " ".join(text.split())


def unbracket(marked: str) -> tuple[str, list[Span]]:
    """The sentence, and the path that its square brackets draw.

    >>> unbracket("We [cut [taxes]].")
    ('We cut taxes.', [Span(start=2, end=3), Span(start=1, end=3), Span(start=0, end=4)])
    """
    pieces = re.split(r"[\[\]]", " ".join(marked.split()))
    brackets, depth = re.sub(r"[^\[\]]", "", marked), len(pieces) // 2
    text = "".join(pieces)
    if brackets != "[" * depth + "]" * depth or not dedup_key(pieces[depth]):
        raise InputError(f"{marked!r} is not a path. Put each phrase's [ ] inside the next one's.")
    offsets = locate(tokenize(text), text)
    marks = [len("".join(pieces[:count])) for count in range(1, len(pieces))]
    if any(start < mark < end for mark in marks for start, end in offsets):
        raise InputError(f"{marked!r} has a bracket inside a word. Move it.")
    gaps = [sum(end <= mark for _, end in offsets) for mark in marks]
    path = [Span(gaps[depth - 1 - step], gaps[depth + step]) for step in range(depth)]
    return " ".join(text.split()), [*path, Span(0, len(offsets))]
