"""`export-tasks --top-up`: a job for the tasks that need another judgment."""

from collections import Counter
from dataclasses import dataclass
from itertools import count

import pandas as pd
import pyarrow as pa

from ibc_build.io.tables import read_table
from ibc_build.platforms.uploads import suffix_of, write_upload
from ibc_build.study.choices import Platform
from ibc_build.study.folder import Study
from ibc_build.study.outputs import read_output, write_parquet
from ibc_build.study.provenance import Provenance, read_provenance
from ibc_build.tasks.gold import read_key
from ibc_build.tasks.table import context_by_task, phrases_by_task
from ibc_build.tasks.units import units_with_gold
from ibc_build.util.errors import InputError

_ASKED = pa.schema([("task", pa.string()), ("judgments", pa.int32()), ("file", pa.string())])
"""Each task of each top-up, with the judgments that it had by then."""


@dataclass(frozen=True)
class TopUp:
    file: str | None
    """None if there is no task to ask for."""
    tasks: int
    untouched: int
    """Tasks with no judgment yet. They are left out, since they may still be out with workers."""
    still_out: dict[str, int]
    """For each earlier top-up, its tasks that have had no judgment since. They are left out too."""


def top_up(study: Study, *, format: str = Platform.CROWDFLOWER) -> TopUp:
    """Write a job that asks for one more judgment of each task that `aggregate` left unfinished."""
    suffix, record = suffix_of(format), study.export / "top-ups.parquet"
    study.require(study.treebank, study.aggregate)
    if read_provenance(study.treebank).simulated:
        problem = "these judgments are simulated. Aggregate real ones first."
        raise InputError(problem, study.treebank)
    with study.locked():
        tasks = read_table(study.require(study.unfinished, "aggregate"), ["task"])[["task"]]
        judged = read_output(study.judgments).query("step == 1").groupby("task").size()
        begun = tasks.merge(judged.reset_index(name="judgments"))
        asked = read_output(record) if record.exists() else _ASKED.empty_table().to_pandas()
        # Deleting a top-up's file says that its job will not be finished.
        asked = asked[asked["file"].isin([file.name for file in study.export.glob("top-up-*")])]
        out = begun.merge(asked)
        new, file = begun[~begun["task"].isin(out["task"])], None
        if len(new):
            settings, exported = study.settings, read_output(study.tasks)
            phrases = phrases_by_task(exported)
            key = read_key(study.gold, settings.scheme.answers, phrases)
            number = next(n for n in count(1) if not any(study.export.glob(f"top-up-{n}.*")))
            file = study.export / f"top-up-{number}{suffix}"
            asked = pd.concat([asked, new.assign(file=file.name)])
            write_parquet(record, asked, _ASKED, Provenance())
            units = units_with_gold(new["task"], phrases, key, context_by_task(exported))
            write_upload(file, units, phrases, settings)
    still_out = dict(Counter(out["file"]))
    return TopUp(str(file) if file else None, len(new), len(tasks) - len(begun), still_out)
