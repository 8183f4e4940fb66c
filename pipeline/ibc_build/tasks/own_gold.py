"""Gold from a study's own sentences. Whoever changes gold.csv must hold the study's lock."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from ibc_build.io.editable import update_csv
from ibc_build.study.batches import read_batches
from ibc_build.study.scheme import Scheme
from ibc_build.study.settings import Settings
from ibc_build.tasks.gold import COLUMNS, GoldPath, bracket, gold_path, right_answers
from ibc_build.tasks.paths import steps_to_ask
from ibc_build.tasks.rows import gold_rows, with_context
from ibc_build.tasks.table import add_tasks, read_tasks
from ibc_build.treebank.tokens import cut, dedup_key, tokenize
from ibc_build.treebank.trees import Span
from ibc_build.util.errors import InputError


@dataclass(frozen=True)
class GoldCandidate:
    """A sentence that can become gold, once someone has picked a phrase and its answer."""

    id: str
    """The id that its gold path will have."""
    marked: str
    """The sentence, with square brackets around the phrases of its path."""
    phrases: list[str]
    """What workers would see under the study's path rule, the sentence last."""
    context: tuple[str, str] = ("", "")
    """The sentences before and after it, if workers would see them."""

    @classmethod
    def of(
        cls, text: str, words: Sequence[str], path: Sequence[Span], settings: Settings
    ) -> GoldCandidate | None:
        """None if gold.csv cannot hold this path: the text has square brackets of its own, or a
        corpus's tree ends a phrase inside one of our tokens."""
        marked = bracket(text, words, path)
        try:
            stored = gold_path(marked, "", "", "")
        except InputError:
            return None
        if stored.text.split() != text.split():
            return None
        tokens = tokenize(stored.text)
        steps = steps_to_ask(stored.path, tokens, settings)
        return cls(stored.id, marked, cut(stored.text, tokens, steps))

    def as_gold(self, phrase: str, answer: str, reason: str, scheme: Scheme) -> GoldPath:
        if not dedup_key(phrase) or dedup_key(phrase) not in map(dedup_key, self.phrases):
            raise InputError(f"{phrase!r} is not on the path. Choose one of {self.phrases}.")
        answer = right_answers(answer, scheme.answers)
        # Unless the researcher writes a reason, a worker who misses it reads the definition.
        usual = next((each.definition for each in scheme.options if each.name == answer), "")
        return gold_path(self.marked, phrase, answer, " ".join((reason.strip() or usual).split()))


def save_gold(file: Path, gold: GoldPath) -> None:
    [phrase] = cut(gold.text, tokenize(gold.text), [gold.node])
    row = gold.marked, phrase, gold.answer, gold.reason, ""
    update_csv(file, pd.DataFrame([row], columns=COLUMNS), ["path"])


def remove_gold(file: Path, gold: GoldPath) -> None:
    """Delete its row. A row with a note of the researcher's own stays, and is retired."""
    row = gold.marked, None, None, None, "yes"
    update_csv(file, pd.DataFrame([row], columns=COLUMNS), ["path"], remove=[[gold.marked]])


def set_retired(file: Path, gold: Iterable[GoldPath], retired: bool = True) -> None:
    rows = [(path.marked, "yes" if retired else "") for path in gold]
    update_csv(file, pd.DataFrame(rows, columns=["path", "retired"]), ["path"])


def save_and_export(file: Path, tasks_file: Path, settings: Settings, gold: GoldPath) -> None:
    """Add a path to gold.csv and to tasks.parquet, where a running server finds it."""
    save_gold(file, gold)
    tasks = read_tasks(tasks_file)
    if gold.id not in set(tasks["id"]):
        rows = gold_rows(
            [with_context(gold, tasks)], tasks.loc[~tasks["gold"], "text"].tolist(), settings
        )
        add_tasks(tasks_file, rows, read_batches(tasks_file))
