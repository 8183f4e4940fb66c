"""model-answers.sqlite: each reply of a language model, and the run that asked for it."""

import json
import sqlite3
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from enum import StrEnum
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
import pyarrow as pa

from ibc_build.aggregation.judgments import JUDGMENTS, MODEL_PREFIX, Kind, Source
from ibc_build.aggregation.worker_scores import WorkerStatus
from ibc_build.io.disk import database_error
from ibc_build.io.files import replacing
from ibc_build.platforms.language_models.budget import Tokens
from ibc_build.platforms.language_models.prompt import Prompt
from ibc_build.platforms.language_models.replies import Reply
from ibc_build.study.provenance import FORMAT, check_format
from ibc_build.util.errors import InputError

FAILED = (WorkerStatus.FAILED_QUIZ, WorkerStatus.REMOVED)
_RESTORE = "Restore the study from a backup."
_TABLES = f"""
CREATE TABLE runs (
    id INTEGER PRIMARY KEY,
    model TEXT NOT NULL,
    endpoint TEXT NOT NULL,
    question TEXT NOT NULL,
    prompt TEXT NOT NULL,
    settings TEXT NOT NULL,              -- the rest of the request, as JSON
    version TEXT NOT NULL,               -- a hash of those two, as the user chose them
    began TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP,
    served_as TEXT NOT NULL DEFAULT '',  -- the endpoint's own name for the model
    status TEXT NOT NULL DEFAULT '',     -- its standing on gold, once that is known
    input_tokens INTEGER NOT NULL DEFAULT 0,
    output_tokens INTEGER NOT NULL DEFAULT 0,
    cost REAL NOT NULL DEFAULT 0
);
CREATE TABLE replies (
    model TEXT NOT NULL,
    question TEXT NOT NULL,
    task TEXT NOT NULL,
    step INTEGER NOT NULL,
    run INTEGER NOT NULL REFERENCES runs,
    attempt INTEGER NOT NULL,            -- at the quiz
    outcome TEXT NOT NULL,               -- answered, refused or malformed
    answer TEXT NOT NULL,                -- empty unless answered
    probabilities TEXT NOT NULL,         -- JSON: by answer, or null
    time REAL NOT NULL,
    UNIQUE (model, question, task, step)
);
PRAGMA user_version = {FORMAT};
"""


class Question(StrEnum):
    PATH = "path"
    """A task or a gold path, one phrase at a time."""
    SENTENCE = "sentence"
    """A candidate, whole."""


class Stored(NamedTuple):
    task: str
    step: int
    answer: str
    attempt: int
    version: str


@contextmanager
def opened(path: Path, create: bool = False) -> Iterator[sqlite3.Connection]:
    """A connection. A file that does not exist reads as having no replies."""
    try:
        if create and not path.exists():
            with replacing(path) as partial, closing(sqlite3.connect(partial)) as new:
                new.executescript(_TABLES)
        if path.exists() and not path.stat().st_size:
            raise InputError(f"this has been emptied. {_RESTORE}", path)
        name = path if (exists := path.exists()) else ":memory:"
        with closing(sqlite3.connect(name, timeout=60, check_same_thread=False)) as store:
            if not exists:
                store.executescript(_TABLES)
            check_format(store.execute("PRAGMA user_version").fetchone()[0], path)
            if create:
                store.execute("PRAGMA journal_mode=WAL")
                # A flush per reply would stall the rest.
                store.execute("PRAGMA synchronous=NORMAL")
            yield store
            if create:
                # A database in WAL mode cannot be read from a read-only folder.
                with suppress(sqlite3.OperationalError):  # Another command has it open.
                    store.execute("PRAGMA journal_mode=DELETE")
    except sqlite3.DatabaseError as error:
        raise database_error(error, path, _RESTORE) from None


def store_logs(path: Path) -> list[Path]:
    """The files that SQLite keeps beside the store, which must be moved when it is."""
    return [Path(f"{path}-{end}") for end in ("wal", "shm", "journal")]


def copy_store(path: Path, copy: Path) -> None:
    """Write a copy of one moment, in one file. `annotate` can go on meanwhile."""
    with opened(path) as store, closing(sqlite3.connect(copy)) as new:
        store.backup(new)
        new.execute("PRAGMA journal_mode=DELETE")


def read_model_answers(path: Path) -> pd.DataFrame:
    """The answers to tasks and gold in time order, with the columns of `JUDGMENTS`.

    `answer` is empty for a refusal or a malformed reply.
    """
    with opened(path) as store:
        query = """SELECT ? || model AS worker, task, step, answer, time, attempt
            FROM replies WHERE question = ? ORDER BY rowid"""
        answers = pd.read_sql(query, store, params=(MODEL_PREFIX, Question.PATH))
    table = answers.assign(
        judgment="1",
        time=pd.to_datetime((answers["time"] * 1e6).astype("int64"), unit="us", utc=True),
        kind=str(Kind.MODEL),
        source=str(Source.ANNOTATE),
        expected="",
        country="",
        listing="",
        seconds=float("nan"),
        flagged=False,
        simulated=False,
    )
    typed: pd.DataFrame = pa.Table.from_pandas(table, JUDGMENTS).to_pandas(ignore_metadata=True)
    return typed


def read_sentence_answers(path: Path, model: str | None = None) -> pd.DataFrame:
    """One model's answers to whole candidates: `id`, `model`, `answer` and `probabilities`.

    The model is by default the one that screened last. One that has failed the gold has no rows,
    and nor has a refusal. `probabilities` are by answer, or None if the endpoint gave none.
    """
    with opened(path) as store:
        failed = _failed_models(store)
        latest = "SELECT model FROM replies WHERE question = ? GROUP BY 1 ORDER BY max(rowid) DESC"
        names = [name for (name,) in store.execute(latest, [Question.SENTENCE])]
        chosen = next((n for n in names if n not in failed and model in (None, n)), "")
        query = """SELECT task AS id, model, answer, probabilities FROM replies
            WHERE model = ? AND question = ? AND answer != '' ORDER BY task"""
        table = pd.read_sql(query, store, params=(chosen, Question.SENTENCE))
    return table.assign(probabilities=[json.loads(each) for each in table["probabilities"]])


def read_runs(path: Path) -> list[dict[str, Any]]:
    """Each run's row of `runs`, and how many replies were `answered`, `refused` and `malformed`."""
    with opened(path) as store:
        store.row_factory = sqlite3.Row
        rows = store.execute(
            """SELECT runs.*, sum(outcome = 'answered') AS answered,
                sum(outcome = 'refused') AS refused, sum(outcome = 'malformed') AS malformed
            FROM runs JOIN replies ON run = id GROUP BY id ORDER BY id"""
        )
        return [dict(row) | {"settings": json.loads(row["settings"])} for row in rows]


class Run:
    """The store as one run of `annotate` uses it. Each change is committed at once."""

    def __init__(self, store: sqlite3.Connection, model: str, endpoint: str):
        self._store, self._endpoint, self._id = store, endpoint, 0
        same = self._value("SELECT model FROM runs WHERE model = ? COLLATE NOCASE", model)
        self.model: str = same or model
        self.attempt: int = self._value(
            "SELECT ifnull(max(attempt), 1) FROM replies WHERE model = ?", self.model
        )

    def begin(self, question: Question, prompt: Prompt) -> None:
        values = self.model, self._endpoint, question, prompt.system, json.dumps(prompt.settings)
        with self._store:
            self._value(
                """INSERT INTO runs (model, endpoint, question, prompt, settings, version)
                VALUES (?, ?, ?, ?, ?, ?)""",
                *values,
                prompt.version,
            )
            self._id = self._value("SELECT last_insert_rowid()")

    def note(self, **values: str) -> None:
        """Set columns of this run's row."""
        columns = ", ".join(f"{name} = ?" for name in values)
        with self._store:
            self._value(f"UPDATE runs SET {columns} WHERE id = ?", *values.values(), self._id)

    def charge(self, tokens: Tokens, cost: float) -> None:
        with self._store:
            self._value(
                """UPDATE runs SET input_tokens = input_tokens + ?,
                output_tokens = output_tokens + ?, cost = cost + ? WHERE id = ?""",
                *(*tokens, cost, self._id),
            )

    def add(self, question: str, task: str, step: int, reply: Reply) -> None:
        with self._store:
            self._value(
                "INSERT INTO replies VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                *(self.model, question, task, step, self._id, self.attempt),
                *(reply.outcome, reply.answer, json.dumps(reply.probabilities), time.time()),
            )

    def replies(self, question: str) -> list[Stored]:
        """This model's replies from all its runs, in time order."""
        rows = self._store.execute(
            """SELECT task, step, answer, attempt, version FROM replies JOIN runs ON id = run
            WHERE replies.model = ? AND replies.question = ? ORDER BY replies.rowid""",
            (self.model, question),
        )
        return list(map(Stored._make, rows))

    def answers(self, question: str) -> defaultdict[str, list[str]]:
        """Its answers so far to each task, by step."""
        given = defaultdict(list)
        for reply in self.replies(question):
            given[reply.task].append(reply.answer)
        return given

    def other_name(self, served_as: str) -> str | None:
        """The name under which the same model of this endpoint has already replied, if another."""
        name: str | None = self._value(
            """SELECT model FROM runs WHERE endpoint = ? AND served_as = ? AND model != ?
            AND id IN (SELECT run FROM replies)""",
            *(self._endpoint, served_as, self.model),
        )
        return name

    @property
    def has_answered(self) -> bool:
        return bool(
            self._value("SELECT 1 FROM replies WHERE model = ? AND answer != ''", self.model)
        )

    @property
    def has_failed(self) -> bool:
        return self.model in _failed_models(self._store)

    @property
    def study_cost(self) -> float:
        """What all runs of all models have cost."""
        return float(self._value("SELECT total(cost) FROM runs"))

    def _value(self, query: str, *values: object) -> Any:
        row = self._store.execute(query, values).fetchone()
        return row and row[0]


def _failed_models(store: sqlite3.Connection) -> set[str]:
    latest = dict(store.execute("SELECT model, status FROM runs WHERE status != '' ORDER BY id"))
    return {model for model, status in latest.items() if status in FAILED}
