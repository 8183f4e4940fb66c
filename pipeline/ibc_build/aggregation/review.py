"""review.csv: the doubtful labels, and whatever the researcher has written beside them."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from ibc_build.aggregation.judgments import NODE
from ibc_build.aggregation.majority_vote import CORRECTED
from ibc_build.aggregation.nodes import node_rows
from ibc_build.io.editable import update_csv
from ibc_build.io.files import digest, replacing
from ibc_build.io.spreadsheets import YES
from ibc_build.io.tables import read_table, stream_table, text_column
from ibc_build.study.provenance import read_provenance
from ibc_build.study.settings import VoteSettings
from ibc_build.tasks.table import phrases_by_task
from ibc_build.util.errors import InputError

_SHOWN = ["phrase", "sentence", "label", "probability", "votes"]
_ROW = "review_row"
"""Cells such as "3 of 40", which show whether the file is whole."""
_NUMBER = re.compile(r"\d+ of (\d{1,12})")
_OURS = [*NODE, *_SHOWN, _ROW, "simulated"]
_SO = ", so "

type Phrases = Mapping[str, Sequence[str]]


def read_review(
    path: Path,
    votes: Path,
    phrases: Phrases,
    answers: Sequence[str],
    simulated: bool,
    treebank: Path,
) -> pd.DataFrame:
    """The rows with something in `correction`, or in a column that the researcher has added.

    If the file is gone, the corrections are taken from the last run's `votes`. Corrections of
    simulated labels must not change real ones, so they are moved to `rehearsal`.
    """
    table = applied = _applied(votes)
    if path.exists():
        table = read_table(path, [*NODE, "correction"], "Put it back, or corrections are lost.")
        _check_whole(table, path)
        if table.empty and _ROW in table and treebank.exists():
            _check_written_empty(path, treebank)
        _check_none_lost(table, applied[simulated | ~_is_simulated(applied)], path)
        _check_labels_untouched(table, path)
    theirs = [name for name in table.columns if name not in _OURS]
    is_written = pd.DataFrame({name: text_column(table, name) != "" for name in theirs}).any(axis=1)
    rows = _nodes(table).assign(correction=text_column(table, "correction").str.lower())[is_written]
    _check(rows, path, phrases, answers)
    moved = _is_simulated(table)[rows.index] & (rows["correction"] != "") & (not simulated)
    return rows.astype({"step": int}).assign(
        rehearsal=rows["correction"].where(moved), correction=rows["correction"].mask(moved, "")
    )


def write_review(path: Path, rows: pd.DataFrame, written: pd.DataFrame) -> None:
    """Keep the lines that the researcher has `written` on, and list the other `rows` below them."""
    kept = written.merge(rows, on=NODE)
    rows = pd.concat([kept, rows]).drop_duplicates(NODE)
    rows[_ROW] = [f"{number} of {len(rows)}" for number in range(1, len(rows) + 1)]
    moved = ["rehearsal"] if rows["rehearsal"].notna().any() else []
    with replacing(path) as draft:
        if path.exists():
            draft.write_bytes(path.read_bytes())
            listed = _nodes(read_table(path, NODE)).to_numpy().tolist()
            update_csv(draft, rows[_OURS][:0], NODE, remove=listed, identify=_identify)
            rows["correction"] = rows["correction"].where(rows["rehearsal"].notna())
        columns = [*NODE, *_SHOWN, "correction", *moved, _ROW, "simulated"]
        update_csv(draft, rows[columns], NODE, identify=_identify)


def _identify(node: tuple[str, ...]) -> tuple[str, str]:
    """A program may have saved step 3 as 3.0."""
    return node[0], node[1].removesuffix(".0")


def _nodes(table: pd.DataFrame) -> pd.DataFrame:
    task, step = (text_column(table, name) for name in NODE)
    return pd.DataFrame({"task": task, "step": step.str.removesuffix(".0")})


def _is_simulated(table: pd.DataFrame) -> pd.Series[bool]:
    return text_column(table, "simulated").str.lower().isin(YES)


def _applied(votes: Path) -> pd.DataFrame:
    """The corrections that the last run applied."""
    if not votes.exists():
        return pd.DataFrame(columns=[*NODE, "correction"])
    columns = [*NODE, "label", "outcome"]
    parts = stream_table(votes, columns, "Delete this file.", only=[*columns, "simulated"])
    corrected = pd.concat(part[part["outcome"] == CORRECTED] for part in parts)
    return corrected.filter([*NODE, "simulated"]).assign(correction=corrected["label"])


def _check_whole(table: pd.DataFrame, path: Path) -> None:
    """Refuse a file that lacks a row, or ends inside one. Rows may be sorted, and others added.

    Corrections that were typed since the last run are in no other file. Rows that were deleted on
    purpose look the same as rows that were cut off, so both are refused.
    """
    numbers = set(text_column(table, _ROW))
    totals = Counter(int(found[1]) for cell in numbers if (found := _NUMBER.fullmatch(cell)))
    if totals and all(count < total for total, count in totals.items()):
        [(total, count)] = totals.most_common(1)
        raise InputError(
            f"this has only {count} of its {total} rows, so corrections may be missing. Put back a "
            f"whole copy. If there is none, or you removed the rows, delete the column {_ROW}.",
            path,
        )
    last = {name: "".join(text_column(table, name)[-1:]) for name in (*_OURS, "correction")}
    if (
        not path.read_bytes().endswith((b"\n", b"\r"))
        and "simulated" in table
        and last["simulated"].lower() not in ("true", "false")
        and (last["phrase"] or not last["correction"])  # A row added by hand has no phrase.
    ):
        raise InputError(
            "the file was cut short here, so corrections may be missing. Put back a whole copy. "
            "If there is none, delete this line.",
            path,
            max(table.index, default=1),
        )


def _check_written_empty(path: Path, treebank: Path) -> None:
    """A file that is cut after its header has no row to say how many there were."""
    if read_provenance(treebank).inputs.get(path.name) != digest(path):
        raise InputError(
            "this has lost all its rows, so corrections may be missing. Put back a whole copy. "
            "If there is none, delete this file.",
            path,
        )


def _check_none_lost(table: pd.DataFrame, applied: pd.DataFrame, path: Path) -> None:
    present = set(_nodes(table).itertuples(index=False))
    if lost := [node for node in _nodes(applied).itertuples(index=False) if node not in present]:
        raise InputError(
            f"{len(lost)} of your corrections are gone, such as that of task {lost[0][0]}, step "
            f"{lost[0][1]}. Put their rows back, or move this file away to have them restored "
            "from votes.csv. To withdraw a correction, keep its row and empty the cell.",
            path,
        )


def _check_labels_untouched(table: pd.DataFrame, path: Path) -> None:
    """Refuse a label that was typed over. The `votes` cell ends with the original one."""
    columns = (text_column(table, name).str.lower() for name in ("label", "votes", "correction"))
    for line, label, votes, correction in zip(table.index, *columns, strict=True):
        if label and not correction and _SO in votes and not votes.endswith(_SO + label):
            problem = f"label is {label!r}, which the vote did not give. Move it to correction."
            raise InputError(problem, path, line)


def _check(rows: pd.DataFrame, path: Path, phrases: Phrases, answers: Sequence[str]) -> None:
    for line, task, step, correction in rows[[*NODE, "correction"]].itertuples():
        if step not in map(str, range(1, len(phrases.get(task, ())) + 1)):
            problem = f"there is no step {step!r} of a task {task!r}. Copy both from votes.csv."
            raise InputError(problem, path, line)
        if correction not in (*answers, ""):
            problem = f"the correction is {correction!r}. Write one of {', '.join(answers)}."
            raise InputError(problem, path, line)
    if len(repeats := rows.index[rows.duplicated(NODE)]):
        raise InputError("this phrase is on an earlier line too. Remove one.", path, repeats[0])


def doubtful(
    nodes: pd.DataFrame, written: pd.DataFrame, tasks: pd.DataFrame, rules: VoteSettings
) -> pd.DataFrame:
    """The doubtful and the `written` rows: sentences, then phrases, the least probable first."""
    unlabelled = (nodes["label"] == "") & (nodes["judgments"] >= rules.fewest_judgments)
    unlikely = (nodes["label"] != "") & (nodes["probability"] < rules.confidence)
    rows = nodes[unlabelled | unlikely | nodes.index.isin(node_rows(written, nodes))]
    rows, phrases = rows.set_index(NODE), phrases_by_task(tasks[tasks["id"].isin(rows["task"])])
    rows = rows.sort_values(["root", "probability", *NODE], ascending=[False, True, True, True])
    tallies = (
        ", ".join(f"{n} {str(name).removeprefix('votes_')}" for name, n in counts.items() if n)
        for counts in rows.filter(regex="^votes_").to_dict("records")
    )
    shown = rows.assign(
        phrase=[phrases[task][step - 1] for task, step in rows.index],
        sentence=[phrases[task][-1] for task, _ in rows.index],
        votes=[
            f"{tally or 'none'}{_SO}{label or 'no label'}"
            for tally, label in zip(tallies, rows["label"], strict=True)
        ],
    )
    return shown[_SHOWN].reset_index()
