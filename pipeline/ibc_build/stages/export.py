"""`export-tasks`: from candidates to parsed tasks, and a job to upload."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ibc_build.corpus.words import Words
from ibc_build.io.files import write_text
from ibc_build.io.tables import text_column
from ibc_build.parsing.parser import Parser
from ibc_build.platforms import labelstudio
from ibc_build.platforms.crowdflower import job
from ibc_build.platforms.uploads import Format, suffix_of, write_upload
from ibc_build.study.choices import ParserName
from ibc_build.study.folder import Study
from ibc_build.study.outputs import read_output, write_parquet
from ibc_build.study.provenance import read_provenance
from ibc_build.study.settings import Settings
from ibc_build.tasks.drawing import draw
from ibc_build.tasks.gold import GoldPath, answer_key, disguise, read_gold, skeleton, starter_gold
from ibc_build.tasks.partisan_words import partisan_words
from ibc_build.tasks.paths import choose_path, shorten
from ibc_build.tasks.table import TASKS, check_sides, phrases_by_task
from ibc_build.tasks.units import units_with_gold
from ibc_build.treebank.tokens import fold, sentence_id, tokenize
from ibc_build.util.errors import InputError

PAPERS_COUNT = 7000
PARTISAN_SAMPLE = 100_000
"""Partisan words are found in at most this many candidates."""


@dataclass(frozen=True)
class Export:
    tasks: int
    """In the whole study, without gold."""
    added: int
    requested: int
    gold: int
    starter_gold: int
    """How many of those are the model-labelled ones that every study starts with."""
    batch: int
    file: str
    """The latest batch's upload."""
    format: Format
    phrases_per_task: float
    partisan_words: list[str]
    cost: job.Cost
    """Of the latest batch."""


def export_tasks(
    study: Study,
    *,
    count: int | None = None,
    format: Format = "crowdflower",
    parser: str | None = None,
    scheduler: str | None = None,
    seed: int = 0,
) -> Export:
    """Bring the study up to `count` tasks, and write the job. No earlier task changes.

    Without a count, a new study gets the paper's 7,000, and one that has tasks gets no more.
    """
    suffix = suffix_of(format)
    study.require(study.candidates, "select CORPUS")
    with study.locked():
        settings = study.settings
        if count is None:
            count = 0 if study.tasks.exists() else PAPERS_COUNT
        gold = read_gold(study.gold, settings.scheme.answers)
        if len(gold) < settings.workers.quiz_size:
            size = settings.workers.quiz_size
            raise InputError(
                f"the quiz needs {size} gold paths, not {len(gold)}, and `serve` needs "
                f"{2 * size + 1}. Add some, or lower workers.quiz_size.",
                study.gold,
            )
        tasks, added = _extend(
            study, gold, count, Parser(settings, study.parses, parser, scheduler), seed
        )
        batches = _write_job(study, tasks, gold, format)
    ordinary = tasks[~tasks["gold"]]
    return Export(
        tasks=len(ordinary),
        added=added,
        requested=count,
        gold=len(gold),
        starter_gold=len({path.id for path in gold} & {path.id for path in starter_gold()}),
        batch=max(batches),
        file=str(study.batch_file(max(batches), suffix)),
        format=format,
        phrases_per_task=round(float(ordinary["path"].map(len).mean()), 2),
        partisan_words=read_provenance(study.tasks).summary["batches"][-1]["partisan_words"],
        cost=job.cost(batches[max(batches)], settings),
    )


def _extend(
    study: Study, gold: Sequence[GoldPath], count: int, parser: Parser, seed: int
) -> tuple[pd.DataFrame, int]:
    """Add to tasks.parquet a batch if the count calls for one, and any gold that is new."""
    settings, candidates = study.settings, read_output(study.candidates, ["id", "side"])
    tasks, history = TASKS.empty_table().to_pandas(), []
    if study.tasks.exists():
        tasks, history = read_output(study.tasks), read_provenance(study.tasks).summary["batches"]
    elif any(study.export.glob("tasks*")):
        problem = "tasks were exported, but this file is gone. Restore it, or start a new study."
        raise InputError(problem, study.tasks)
    check_sides(tasks, settings.scheme.sides, study.toml)
    ordinary = tasks[~tasks["gold"]]

    gold_lines = {sentence_id(path.text): path.line for path in gold}
    if promoted := [gold_lines[task] for task in ordinary["id"] if task in gold_lines]:
        problem = "this sentence is a task, and gold never enters the treebank. Write another."
        raise InputError(problem, study.gold, min(promoted))

    pool = candidates[~candidates["id"].isin(gold_lines)]
    triaged = count > len(ordinary) and (study.triage_labels.exists() or study.triage.exists())
    if triaged:
        verdicts = read_output(study.require(study.triage, "triage --no-browser"))
        pool = pool[pool["id"].isin(verdicts.loc[verdicts["kept"], "id"])]
        if empty := [side for side in settings.scheme.sides if side not in set(pool["side"])]:
            problem = f"triage kept no {empty[0]} sentence. Label more, or delete the triage files."
            raise InputError(problem, study.triage)
    ids = draw(pool, ordinary, count, settings.scheme.sides, np.random.default_rng(seed))["id"]
    drawn = read_output(study.candidates, ids=ids)
    new = []
    if len(drawn):
        _check_language(parser, drawn, study)
        sample = candidates["id"].head(PARTISAN_SAMPLE)  # They are in order of a hash.
        steering = list(settings.tasks.partisan_words) or find_partisan_words(
            read_output(study.candidates, ["id", "text", "side"], sample), settings
        )
        new += task_rows(drawn, parser, steering, settings.tasks.max_phrases)
        made = study.provenance(["tasks"], [study.candidates, *[study.triage] * triaged], seed=seed)
        record = made.model_dump(include={"settings", "inputs", "seed"})
        history.append(
            {"tasks": len(drawn), "partisan_words": steering, "parser": parser.name, **record}
        )
    if not history:
        raise InputError(f"--count {count} gives no tasks. Ask for at least 2.")
    exported = set(tasks["id"])
    fresh_gold = [path for path in gold if path.id not in exported]
    new += gold_rows(fresh_gold, [*ordinary["text"], *drawn["text"]], settings.tasks.max_phrases)
    if new:
        rows = pd.DataFrame(new, columns=TASKS.names, dtype=object).assign(batch=len(history))
        provenance = study.provenance(seed=seed, stage="export-tasks", summary={"batches": history})
        write_parquet(study.tasks, pd.concat([tasks.astype(object), rows]), TASKS, provenance)
    return read_output(study.tasks), len(drawn)


def _check_language(parser: Parser, drawn: pd.DataFrame, study: Study) -> None:
    """Workers would be paid to judge phrases that are none."""
    language = parser.settings.select.language
    by_default = parser.name == ParserName.BUNDLED and not parser.choice
    if (
        by_default
        and not language.lower().startswith("en")
        and "" in set(text_column(drawn, "tree"))
    ):
        raise InputError(
            f"select.language is {language!r}, but the bundled parser is for English. Set "
            'parser.name to "stanza", give trees with select --tree-column, or insist with '
            "--parser bundled.",
            study.toml,
        )


def find_partisan_words(candidates: pd.DataFrame, settings: Settings) -> list[str]:
    words = Words.of(candidates["text"])
    on_first_side = (candidates["side"] == settings.scheme.sides[0]).to_numpy()
    return partisan_words(words, on_first_side, words.content_words(settings.select.stop_words))


def task_rows(
    drawn: pd.DataFrame, parser: Parser, steering: Collection[str], max_phrases: int
) -> list[dict[str, Any]]:
    """Each candidate with its tree and its path."""
    steering = set(map(fold, steering))
    trees = parser.trees(drawn["text"].tolist(), text_column(drawn, "tree").tolist())
    rows = []
    for row, tree in zip(drawn.to_dict("records"), trees, strict=True):
        if tree is None:
            raise InputError(f"candidate {row['id']} is empty or too long. Run select again.")
        path = [span._asdict() for span in shorten(choose_path(tree, steering), max_phrases)]
        rows.append(
            {str(k): v for k, v in row.items()} | {"tree": str(tree), "path": path, "gold": False}
        )
    return rows


def gold_rows(
    gold: Sequence[GoldPath], among: Sequence[str], max_phrases: int
) -> list[dict[str, Any]]:
    """Gold paths as tasks, dressed like the sentences that they go `among`."""
    gold = sorted(gold, key=lambda path: path.id)
    rows = []
    for path, text in zip(gold, disguise([path.text for path in gold], among), strict=True):
        shown = shorten(path.path, max_phrases, keep=path.node)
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


def _write_job(
    study: Study, tasks: pd.DataFrame, gold: Sequence[GoldPath], format: Format
) -> dict[int, int]:
    """Write export/, and return each batch's size.

    The latest CSV follows gold.csv, which is often reviewed between export and upload. Earlier
    ones are written only if they are missing.
    """
    settings, phrases = study.settings, phrases_by_task(tasks)
    key, steps = answer_key(gold, phrases, study.gold), max(map(len, phrases.values()))
    ordinary = tasks[~tasks["gold"]]
    sizes = dict(sorted(Counter(ordinary["batch"].tolist()).items()))
    for batch in sizes:
        file = study.batch_file(batch, suffix_of(format))
        units = units_with_gold(ordinary.loc[ordinary["batch"] == batch, "id"], phrases, key)
        if format == "labelstudio" or batch == max(sizes) or not file.exists():
            write_upload(file, units, phrases, settings)
    if format == "labelstudio":
        files = labelstudio.project_files(settings, steps)
    else:
        named = {study.batch_file(batch).name: size for batch, size in sizes.items()}
        files = job.job_files(settings, steps, len(gold), named)
    for name, content in files.items():
        write_text(study.export / name, content)
    return sizes
