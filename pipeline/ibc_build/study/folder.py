"""The folder that holds everything about one dataset."""

import os
import shlex
import tomllib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import reduce
from pathlib import Path
from typing import Any

from ibc_build.io.files import AnyPath, bundled, digest, read_text, write_text
from ibc_build.io.swap import Swap
from ibc_build.study.languages import ENGLISH
from ibc_build.study.provenance import Provenance, read_provenance
from ibc_build.study.scheme import Scheme
from ibc_build.study.settings import ServeSettings, Settings, read_settings
from ibc_build.util.errors import InputError

_FIRST_LINE = "# Keep this file's last line, which shows that it has not been cut short."
_LAST_LINE = "# End of study.toml."
_RESTORE = (
    "Put it back from a backup. If you have none, run `ibc-build init --study NEW`, copy its "
    "study.toml here, and enter your sides, pay and budget again."
)


def _is_cut_short(text: str) -> bool:
    """Whether study.toml stops partway through what `init` wrote, which ends with [serve].

    An edit may lose the last line too, so its absence alone proves nothing.
    """
    if _FIRST_LINE not in text or _LAST_LINE in text:
        return False
    try:
        section = tomllib.loads(text).get("serve", {})
    except tomllib.TOMLDecodeError:
        return True
    written, whole = (
        list(section) if isinstance(section, dict) else [],
        [*ServeSettings.model_fields],
    )
    return written == whole[: len(written)] != whole


class Study:
    """A study's files. Nothing is written until a stage has something to write."""

    def __init__(self, folder: AnyPath = "study"):
        self.folder = Path(folder)
        self.toml = self.folder / "study.toml"
        self.gold = self.folder / "gold.csv"
        self.candidates = self.folder / "candidates.parquet"
        self.triage_labels = self.folder / "triage.csv"
        self.triage = self.folder / "triage.parquet"
        self.tasks = self.folder / "tasks.parquet"
        self.export = self.folder / "export"
        self.simulated_report = self.folder / "simulated-report.csv"
        self.judgments = self.folder / "judgments.parquet"
        self.database = self.folder / "judgments.sqlite"
        self.model_answers = self.folder / "model-answers.sqlite"
        self.allowed = self.folder / "allowed.txt"
        self.withdrawn = self.folder / "withdrawn.txt"
        self.pay = self.folder / "pay.csv"
        self.payments = self.folder / "payments"
        self.prolific = self.folder / "prolific.json"
        self.workers = self.folder / "workers.csv"
        self.votes = self.folder / "votes.csv"
        self.review = self.folder / "review.csv"
        self.unfinished = self.folder / "unfinished.csv"
        self.treebank = self.folder / "treebank.parquet"
        self.models = self.folder / "models"
        self.evaluation = self.folder / "evaluation.parquet"
        self.positions = self.folder / "positions.json"
        self.audit = self.folder / "audit.json"
        self.report = self.folder / "report.html"
        self.figures = self.folder / "figures"
        self.release = self.folder / "release"
        self.contents = [path for path in vars(self).values() if path != self.folder]
        """All of the above and the bracketed trees, which is what a backup holds."""
        self.contents += [self.brackets(simulated=False), self.brackets(simulated=True)]
        self.database_logs = [Path(f"{self.database}-{end}") for end in ("wal", "shm", "journal")]
        self.snapshots = self.folder / "snapshots"
        self.progress = self.snapshots / "progress.txt"
        self.set_aside = self.folder / "set-aside"
        if Swap(self.folder).is_unfinished:
            with self.locked():
                pass  # Taking the lock finishes a restore that was interrupted.

    def __repr__(self) -> str:
        return f"Study({str(self.folder)!r})"

    def batch_file(self, batch: int, suffix: str = ".csv") -> Path:
        return (self.export / ("tasks" if batch == 1 else f"tasks-{batch}")).with_suffix(suffix)

    def brackets(self, simulated: bool) -> Path:
        return self.folder / ("treebank-simulated.txt" if simulated else "treebank.txt")

    @property
    def settings(self) -> Settings:
        """What study.toml says now, or the defaults if the study is new."""
        if not self.toml.exists():
            self._check_new()
            return Settings()
        text = read_text(self.toml)
        if not any(line.strip()[:1] not in ("", "#") for line in text.splitlines()):
            raise InputError(f"this has no settings. {_RESTORE}", self.toml)
        if _is_cut_short(text):
            problem = (
                f"this is cut short. If you shortened it yourself, end it with {_LAST_LINE!r}."
            )
            raise InputError(f"{problem} {_RESTORE}", self.toml)
        return read_settings(self.toml)

    @property
    def parses(self) -> Path | None:
        """The cache of trees."""
        return self._cache("parses.sqlite")

    @property
    def rankings(self) -> Path | None:
        """The cache of the ranker's scores and vectors."""
        return self._cache("rankings.sqlite")

    def _cache(self, name: str) -> Path | None:
        """None if there is no study to keep it in, or the study is read-only."""
        cache = self.folder / name
        is_writable = all(
            os.access(path, os.W_OK) for path in (self.folder, cache) if path.exists()
        )
        return cache if self.toml.exists() and is_writable else None

    @property
    def is_triaged(self) -> bool:
        """Whether triage has been started. If so, tasks are drawn only from what it keeps."""
        return self.triage_labels.exists() or self.triage.exists()

    def withdrawals(self) -> set[str]:
        """The fingerprints of the workers who have withdrawn."""
        return set(read_text(self.withdrawn).split()) if self.withdrawn.exists() else set()

    def create(self, settings: Settings | None = None) -> None:
        """Write study.toml and gold.csv, unless the study has been created already."""
        from ibc_build.io.rendering import render

        if self.toml.exists():
            return
        self._check_new()
        settings = settings or Settings()
        if not self.gold.exists():
            starter = read_text(bundled("gold", "gold.csv"))
            # The starter gold is in English and about US politics. Other studies get its header.
            is_papers = set(settings.scheme.answers) == set(Scheme().answers)
            fits = is_papers and settings.language == ENGLISH and not settings.tasks.context
            write_text(self.gold, starter if fits else starter.splitlines(keepends=True)[0])
        has_own_answers = bool(settings.scheme.listed)
        text = render("study.toml", **dict(settings.translated()), has_own_answers=has_own_answers)
        write_text(self.toml, f"{_FIRST_LINE}\n{text}\n{_LAST_LINE}\n")

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Wait for any other command that is changing the study, and keep the next one waiting."""
        from filelock import FileLock

        with FileLock(self.folder / ".lock"):
            Swap(self.folder).finish()
            yield

    def provenance(
        self, settings: Iterable[str] = (), inputs: Iterable[Path] = (), **rest: Any
    ) -> Provenance:
        """A record for an output that depends on these settings and files of the study."""
        return Provenance(
            settings=self._values(settings),
            inputs={path.name: digest(path) for path in inputs},
            **rest,
        )

    def changes(self, output: Path) -> list[str]:
        """The settings and files that have changed since `output` was made from them."""
        made = read_provenance(output)
        now = self._values(made.settings)
        return [name for name, value in made.settings.items() if now[name] != value] + [
            name
            for name, content in made.inputs.items()
            if not (self.folder / name).exists() or digest(self.folder / name) != content
        ]

    @property
    def aggregate(self) -> str:
        """The arguments that make the treebank, by the method that it was last made with."""
        if not any(map(Path.exists, (self.judgments, self.database, self.model_answers))):
            return "aggregate REPORT"
        method = self.treebank.exists() and read_provenance(self.treebank).options.get("method")
        return f"aggregate --method {method}" if method else "aggregate"

    def find_model(self, model: AnyPath) -> Path:
        """The folder of a model, which is named in the study or is a folder itself."""
        for folder in self.models / model, Path(model):
            if (folder / "model.json").is_file():
                return folder
        names = sorted(record.parent.name for record in self.models.glob("*/model.json"))
        remedy = f"Choose one of {', '.join(names)}" if names else f"Run `{self.command('train')}`"
        raise InputError(f"there is no model {str(model)!r}. {remedy}.", self.models)

    def command(self, arguments: str) -> str:
        """A command on this study, ready to paste."""
        option = "" if self.folder == Path("study") else f" --study {shlex.quote(str(self.folder))}"
        return f"ibc-build {arguments}{option}"

    def require_existing(self) -> None:
        """Refuse a folder that holds no study, so that a mistyped name does not start one."""
        if not self.toml.exists():
            self._check_new()
            problem = f"there is no study here. Check --study, or run `{self.command('init')}`."
            raise InputError(problem, self.folder)
        _ = self.settings

    def _check_new(self) -> None:
        """Refuse to use the default settings for a study that has lost its own."""
        made = self.candidates, self.tasks, self.judgments, self.database, self.audit
        if any(map(Path.exists, made)):
            raise InputError(f"this is gone, but the study is not new. {_RESTORE}", self.toml)

    def require(self, output: Path, made_by: str) -> Path:
        """`output`, or an error that names the command that makes or renews it."""
        if not output.exists():
            raise InputError(f"this does not exist yet. Run `{self.command(made_by)}`.", output)
        if output.suffix != ".csv" and (changes := self.changes(output)):
            raise InputError(
                f"this is stale, because {' and '.join(changes)} changed. "
                f"Run `{self.command(made_by)}` again.",
                output,
            )
        return output

    def _values(self, names: Iterable[str]) -> dict[str, Any]:
        """The settings with these dotted names. A section's name stands for all that it holds."""
        settings = self.settings.model_dump(mode="json")
        values: dict[str, Any] = {}
        for name in names:
            value = reduce(lambda table, key: table[key], name.split("."), settings)
            if isinstance(value, dict):
                values |= {f"{name}.{key}": each for key, each in value.items()}
            else:
                values[name] = value
        return values
