"""`export-tasks`: from candidates to parsed tasks, and a job to upload."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ibc_build.corpus.words import Words
from ibc_build.io.files import write_text
from ibc_build.io.tables import text_column
from ibc_build.parsing.parser import Parser
from ibc_build.platforms import labelstudio
from ibc_build.platforms.crowdflower import job
from ibc_build.platforms.uploads import suffix_of, write_upload
from ibc_build.study.choices import ParserName, Platform
from ibc_build.study.folder import Study
from ibc_build.study.outputs import read_output, write_parquet
from ibc_build.study.provenance import read_provenance
from ibc_build.study.settings import Settings
from ibc_build.tasks.drawing import draw
from ibc_build.tasks.gold import GoldPath, answer_key, read_gold, starter_gold
from ibc_build.tasks.partisan_words import partisan_words
from ibc_build.tasks.rows import gold_rows, task_rows
from ibc_build.tasks.table import TASKS, check_sides, phrases_by_task
from ibc_build.tasks.units import units_with_gold
from ibc_build.treebank.tokens import sentence_id
from ibc_build.util.errors import InputError

PAPERS_COUNT = 7000
PARTISAN_SAMPLE = 100_000
"""Partisan words are found in at most this many candidates."""


@dataclass(frozen=True)
class Export:
    tasks: int
    """The study's total, not counting gold."""
    added: int
    requested: int
    gold: int
    starter_gold: int
    """How many of those are the model-labelled ones that every study starts with."""
    batch: int
    file: str
    """The file to upload for the latest batch."""
    format: Platform
    phrases_per_task: float
    partisan_words: list[str]
    cost: job.Cost
    """What the latest batch will cost."""


def export_tasks(
    study: Study,
    *,
    count: int | None = None,
    format: Platform = Platform.CROWDFLOWER,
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
        if len(gold) < (size := settings.workers.quiz_size):
            raise InputError(
                f"the quiz needs {size} gold paths, not {len(gold)}, and `serve` needs "
                f"{settings.workers.fewest_gold_paths}. Add some, or lower workers.quiz_size.",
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
    settings = study.settings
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

    new, texts = [], list(ordinary["text"])
    if count > len(ordinary):
        drawn, sample = _draw_candidates(study, ordinary, gold_lines, count, seed)
        texts += list(drawn["text"])
    if added := len(texts) - len(ordinary):
        _check_language(parser, drawn, study)
        partisan = list(settings.tasks.partisan_words) or find_partisan_words(sample, settings)
        new += task_rows(drawn, parser, partisan, settings.tasks.max_phrases)
        inputs = [study.candidates, study.triage] if study.is_triaged else [study.candidates]
        made = study.provenance(["tasks"], inputs, seed=seed)
        record = made.model_dump(include={"settings", "inputs", "seed"})
        history.append(
            {"tasks": added, "partisan_words": partisan, "parser": parser.name, **record}
        )
    if not history:
        raise InputError(f"--count {count} gives no tasks. Ask for at least 2.")
    exported = set(tasks["id"])
    fresh_gold = [path for path in gold if path.id not in exported]
    new += gold_rows(fresh_gold, texts, settings.tasks.max_phrases)
    if new:
        rows = pd.DataFrame(new, columns=TASKS.names, dtype=object).assign(batch=len(history))
        provenance = study.provenance(seed=seed, stage="export-tasks", summary={"batches": history})
        write_parquet(study.tasks, pd.concat([tasks.astype(object), rows]), TASKS, provenance)
    return read_output(study.tasks), added


def _draw_candidates(
    study: Study, tasks: pd.DataFrame, gold: Collection[str], count: int, seed: int
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The candidates that bring the study up to `count` tasks, and a sample for partisan words."""
    sides, candidates = study.settings.scheme.sides, read_output(study.candidates, ["id", "side"])
    pool = candidates[~candidates["id"].isin(gold)]
    if study.is_triaged:
        verdicts = read_output(study.require(study.triage, "triage --no-browser"))
        pool = pool[pool["id"].isin(verdicts.loc[verdicts["kept"], "id"])]
        if empty := [side for side in sides if side not in set(pool["side"])]:
            problem = f"triage kept no {empty[0]} sentence. Label more, or delete the triage files."
            raise InputError(problem, study.triage)
    drawn = draw(pool, tasks, count, sides, np.random.default_rng(seed))["id"]
    sample = candidates["id"].head(PARTISAN_SAMPLE)  # They are in order of a hash.
    rows = read_output(study.candidates, ids=pd.concat([drawn, sample]))
    return rows[rows["id"].isin(drawn)], rows.head(len(sample))


def _check_language(parser: Parser, drawn: pd.DataFrame, study: Study) -> None:
    """Refuse to parse another language as English: workers would judge meaningless phrases."""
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


def _write_job(
    study: Study, tasks: pd.DataFrame, gold: Sequence[GoldPath], format: Platform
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
        if format == Platform.LABELSTUDIO or batch == max(sizes) or not file.exists():
            units = units_with_gold(ordinary.loc[ordinary["batch"] == batch, "id"], phrases, key)
            write_upload(file, units, phrases, settings)
    if format == Platform.LABELSTUDIO:
        files = labelstudio.project_files(settings, steps)
    else:
        named = {study.batch_file(batch).name: size for batch, size in sizes.items()}
        files = job.job_files(settings, steps, len(gold), named)
    for name, content in files.items():
        write_text(study.export / name, content)
    return sizes
