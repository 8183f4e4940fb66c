"""Converting what earlier releases saved, so that the rest of the code knows only today's format.

Files are converted as they are read, and stay as they are on disk. Only the server's database is
converted in place. Each function takes the `version` of the format that its file was saved in.
tests/saved has a study in each.
"""

from contextlib import suppress
from typing import TYPE_CHECKING, Any

from ibc_build.util.errors import InputError

if TYPE_CHECKING:  # `status` reads provenance, and should not wait for these.
    import pandas as pd
    from numpy.typing import NDArray

type Record = dict[str, Any]

# Up to format 3 an output did not name its stage, but each stage's summary had a field of its own.
_STAGE_BY_FIELD = {
    "funnel": "select",
    "verdict": "audit",
    "kept": "triage",
    "batches": "export-tasks",
    "votes": "aggregate",
    "passes": "train",
    "folds": "evaluate",
}

_EARLIER_SETTINGS: dict[str, Record] = {"tasks": {"path": "full"}}
_SETTINGS_UP_TO_3: dict[str, Record] = {
    "workers": {"screening": "gold"},
    "text": {"language": "en"},
    "serve": {"min_seconds": 0},
}


def upgrade_provenance(record: Record, version: int) -> Record:
    summary = record["summary"]
    if version <= 3:
        record["stage"] = next((s for field, s in _STAGE_BY_FIELD.items() if field in summary), "")
    if version == 1 and record["stage"] == "select":
        summary["status_bigrams"] = None
    if version == 1 and record["stage"] == "aggregate":
        summary |= {"method": "majority", "served_answers": 0, "agreement": None}
        summary["sources"] = {"crowdflower": summary["counted_judgments"]}
        summary["votes"]["corrections"] = 0
    if version <= 3 and record["stage"] == "aggregate":
        _upgrade_aggregation(summary)
    if version <= 3 and record["stage"] == "evaluate":
        for result in summary["models"].values():
            result["phrases"] = None  # It counted phrases that training had too.
    if version <= 3 and record["stage"] == "export-tasks":
        unrecorded = {"scheme": None, "selection": None, "draw": "random", "parser": "bundled"}
        summary["batches"] = [unrecorded | batch for batch in summary["batches"]]
        for batch in summary["batches"]:
            batch["settings"]["tasks.path"] = "full"
    if version <= 3:
        for settings in record["settings"], *(b["settings"] for b in summary.get("batches", ())):
            _upgrade_language(settings)
    return record


def _upgrade_aggregation(summary: Record) -> None:
    basis = "simulated" if summary["simulated"] else "human"
    summary |= {"codebooks": [], "labels_from": "people", "rests_on": basis}
    summary |= {"models": {}, "model_judgments": 0, "partner": None}
    summary["labels_by_basis"] = {basis: summary["treebank"]["labelled_nodes"]}
    if agreement := summary["agreement"]:
        for alpha in agreement["overall"], *agreement["by_depth"]:
            alpha["level"] = "nominal"
        agreement["by_level"] = {"nominal": agreement["overall"]}


def _upgrade_language(settings: Record) -> None:
    """A language is now recorded by its code, however study.toml spells it."""
    if settings.get("select.language", "en") != "en":
        from ibc_build.study.languages import language_code

        with suppress(InputError):
            settings["select.language"] = language_code(settings["select.language"])


def upgrade_settings(values: Record) -> Record:
    """study.toml's values. One that the file lacks is what it was before it could be set."""
    is_old = values.get("format") in (1, 2, 3)
    for section, earlier in (_EARLIER_SETTINGS | (_SETTINGS_UP_TO_3 if is_old else {})).items():
        if isinstance(given := values.get(section, {}), dict):
            values[section] = earlier | given
    return values


def upgrade_tasks(tasks: pd.DataFrame, version: int) -> pd.DataFrame:
    if version <= 3:
        return tasks.assign(sided=float("nan"), inclusion=float("nan"))
    return tasks


def upgrade_judgments(answers: pd.DataFrame, version: int) -> pd.DataFrame:
    if version == 1:
        answers = answers.assign(source="crowdflower", attempt=1, listing="", seconds=float("nan"))
    return answers.assign(kind=_kind(answers)) if version <= 3 else answers


def upgrade_treebank(treebank: pd.DataFrame, version: int) -> pd.DataFrame:
    if version <= 3 and "simulated" in treebank:
        return treebank.assign(rests_on=_kind(treebank))
    return treebank


def _kind(table: pd.DataFrame) -> pd.Series[str]:
    """Up to format 3, whatever was not simulated came from people."""
    return table["simulated"].map({True: "simulated", False: "human"}).astype("str")


def upgrade_database(version: int) -> list[str]:
    """The statements that give judgments.sqlite today's tables."""
    if version <= 3:
        return [
            "CREATE TABLE codebooks (id INTEGER PRIMARY KEY, scheme TEXT NOT NULL UNIQUE)",
            "ALTER TABLE answers ADD COLUMN codebook INTEGER REFERENCES codebooks",
            "CREATE TABLE lost (judgment TEXT PRIMARY KEY)",
            "CREATE TABLE pauses (began REAL NOT NULL)",
            "ALTER TABLE submissions ADD COLUMN notice TEXT NOT NULL DEFAULT ''",
        ]
    return []


def upgrade_model(
    name: str, arrays: dict[str, NDArray[Any]], version: int
) -> tuple[str, dict[str, NDArray[Any]]]:
    """The model's name and its arrays."""
    if version == 1 and name == "lr1":  # It counted tokens, and saved the second label's log-odds.
        weights, bias = arrays["weights"][:, None] * [0, 1], arrays["bias"] * [0, 1]
        return "token-counts", {"weights": weights, "bias": bias}
    return name, arrays
