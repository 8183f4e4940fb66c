"""The study's files as the server reads them, and follows edits to them while it runs."""

import logging
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, cast

import pandas as pd

from ibc_build.aggregation import judgments
from ibc_build.aggregation.assessment import changes_with_answers
from ibc_build.io.spreadsheets import from_text
from ibc_build.io.tables import read_table, text_column
from ibc_build.platforms.language_models.store import read_model_answers
from ibc_build.server import records
from ibc_build.server.allowlist import read_allow_list
from ibc_build.server.database import opened
from ibc_build.server.job import Job
from ibc_build.server.qualification import check_gold
from ibc_build.stages.shared.database import lost_judgments
from ibc_build.study.choices import LabelsFrom
from ibc_build.study.folder import Study
from ibc_build.study.outputs import read_output
from ibc_build.study.settings import Settings
from ibc_build.tasks.gold import GoldPath, gold_path, read_gold, read_key
from ibc_build.tasks.own_gold import save_and_export, set_retired
from ibc_build.tasks.table import check_sides, phrases_by_task
from ibc_build.util.errors import InputError

REFIT_SECONDS = 60


log = logging.getLogger(__name__)


class _Work(NamedTuple):
    tasks: pd.DataFrame
    key: pd.DataFrame
    dropped_gold: set[str]
    settings: Settings
    """Those that the tasks and the key were checked against."""


class JobFiles:
    """Loads the job, and again whenever it may have changed.

    A file that has become faulty blocks no other: its last good version stands in for it.
    """

    def __init__(self, study: Study):
        study.require_existing()
        self._study, self._stamps = study, self._file_stamps(study)
        self._last_good: dict[Callable[..., object], Any] = {}
        self.job = self._load()

    def reload(self, reassess: bool = False) -> None:
        before, self._stamps = self._stamps, self._file_stamps(self._study)
        is_old = reassess or time.monotonic() > self._loaded + REFIT_SECONDS
        if self._stamps == before and not (is_old and changes_with_answers(self.job.settings)):
            return
        old, self.job = self.job, self._load()
        for problem in {*self.job.problems} - {*old.problems}:
            log.warning("The server keeps its last good version of this file. %s", problem)
        if dropped := {*self.job.dropped_gold} - {*old.dropped_gold}:
            log.warning("An edit to gold.csv has retired %d of the gold paths.", len(dropped))

    def add_gold(self, gold: GoldPath) -> None:
        study = self._study
        with study.locked():
            save_and_export(study.gold, study.tasks, study.settings, gold)

    def retire_gold(self, task: str) -> None:
        study, job = self._study, self.job
        with study.locked():
            gold = read_gold(study.gold, job.settings.scheme.answers)
            if chosen := [path for path in gold if path.id == task]:
                left = {path.id for path in gold if path.id != task} & job.gold.keys()
                check_gold(len(left), job.settings.workers, study.gold)
                set_retired(study.gold, chosen)

    def _load(self) -> Job:
        self._loaded, problems = time.monotonic(), list[str]()

        def read[Part](part: Callable[..., Part], *arguments: object) -> Part:
            try:
                self._last_good[part] = part(self._study, *arguments)
            except InputError as error:
                if part not in self._last_good:
                    raise
                problems.append(str(error))
            return cast(Part, self._last_good[part])

        settings = read(_read_settings)
        tasks, key, dropped, checked = read(_read_work, settings)
        settings = settings.model_copy(
            update={"scheme": checked.scheme, "workers": checked.workers}
        )
        return replace(
            Job.of(settings, tasks, key, *read(_read_collected, settings)),
            allowed=read(_read_allowed),
            withdrawn=read(Study.withdrawals),
            dropped_gold=dropped,
            problems=problems,
        )

    @staticmethod
    def _file_stamps(study: Study) -> dict[Path, tuple[int, int]]:
        files = study.toml, study.gold, study.tasks, study.judgments, study.allowed, study.withdrawn
        stats = {file: file.stat() for file in files if file.exists()}
        return {file: (stat.st_mtime_ns, stat.st_size) for file, stat in stats.items()}


def _read_settings(study: Study) -> Settings:
    settings = study.settings
    settings.say.require_complete(study.toml)
    return settings


def _read_work(study: Study, settings: Settings) -> _Work:
    tasks = read_output(study.tasks)
    check_sides(tasks, settings.scheme.sides, study.toml)
    exported = phrases_by_task(tasks[tasks["gold"]])
    key = read_key(study.require(study.gold, "init"), settings.scheme.answers, exported)
    check_gold(len(key), settings.workers, study.gold)
    return _Work(tasks, key, exported.keys() - _ids_in(study.gold), settings)


def _ids_in(gold: Path) -> set[str]:
    """The paths that gold.csv has a row for, retired or not."""
    ids = set()
    for marked in text_column(read_table(gold, ["path"], ""), "path"):
        with suppress(InputError):  # A retired row need not be valid.
            ids.add(gold_path(from_text(marked), "", "", "").id)
    return ids


def _read_collected(study: Study, settings: Settings) -> list[pd.DataFrame]:
    collected = []
    if study.judgments.exists():
        stored = judgments.read_judgments(study.judgments)
        served = stored["source"] == judgments.Source.SERVER
        collected.append(stored[~stored["simulated"] & ~served])
        if served.any() and study.database.exists():
            with opened(study.database) as database:
                lost = stored[served & stored["judgment"].isin(lost_judgments(database))]
            # The queue cannot find these in the database, so they count as a platform's do.
            collected.append(lost.assign(source="restored"))
    if changes_with_answers(settings) and study.database.exists():
        with opened(study.database) as database:
            collected.append(records.read_answers(database))
    if settings.vote.labels_from == LabelsFrom.MIXED and study.model_answers.exists():
        collected.append(read_model_answers(study.model_answers))
    return collected


def _read_allowed(study: Study) -> dict[str, str] | None:
    return read_allow_list(study.allowed) if study.allowed.exists() else None
