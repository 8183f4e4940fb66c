"""A file of tasks, in the format of either platform."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from ibc_build.io.files import write_text
from ibc_build.io.tables import write_csv
from ibc_build.platforms import labelstudio
from ibc_build.platforms.crowdflower import job
from ibc_build.study.choices import Platform
from ibc_build.study.settings import Settings
from ibc_build.tasks.units import Unit
from ibc_build.util.errors import check_choice

_SUFFIXES = {Platform.CROWDFLOWER: ".csv", Platform.LABELSTUDIO: ".json"}


def suffix_of(format: str) -> str:
    check_choice("format", format, Platform)
    return _SUFFIXES[Platform(format)]


def write_upload(
    file: Path, units: Sequence[Unit], phrases: Mapping[str, Sequence[str]], settings: Settings
) -> None:
    """Write tasks for the platform that the suffix implies. `phrases` gives the longest path."""
    if file.suffix == ".csv":
        write_csv(file, job.upload(units), for_upload=True)
    else:
        steps = max(map(len, phrases.values()))
        quiz, rest = labelstudio.split_quiz(units, settings.workers.quiz_size)
        if quiz:
            write_text(file.with_name(labelstudio.QUIZ_FILE), labelstudio.upload(quiz, steps))
        write_text(file, labelstudio.upload(rest, steps))
