"""review.csv: the doubtful labels, and whatever the researcher has written beside them."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from ibc_build.aggregation.judgments import NODE
from ibc_build.aggregation.majority_vote import CORRECTED
from ibc_build.io.spreadsheets import YES
from ibc_build.io.tables import read_table, text_column
from ibc_build.study.settings import VoteSettings
from ibc_build.util.errors import InputError

_SHOWN = ["phrase", "sentence", "label", "probability", "votes"]
_SO = ", so "

Phrases = Mapping[str, Sequence[str]]


def read_review(
    path: Path, votes: Path, phrases: Phrases, answers: Sequence[str], simulated: bool
) -> pd.DataFrame:
    """The rows with something in `correction`, or in a column that the researcher has added.

    If the file is gone, the corrections are taken from the last run's `votes`.
    """
    table = pd.DataFrame(columns=[*NODE, "correction"])
    if path.exists():
        table = read_table(path, [*NODE, "correction"], "Put it back, or corrections are lost.")
        _check_labels_untouched(table, path)
    elif votes.exists():
        last = read_table(votes, [*NODE, "label", "outcome"], "Delete this file.")
        corrected = last[last["outcome"] == CORRECTED]
        table = corrected.filter([*NODE, "simulated"]).assign(correction=corrected["label"])
    theirs = [name for name in table.columns if name not in (*NODE, *_SHOWN, "simulated")]
    rows = pd.DataFrame({name: text_column(table, name) for name in (*NODE, *theirs)})
    rows["step"] = rows["step"].str.removesuffix(".0")
    rows["correction"] = rows["correction"].str.lower()
    rows = rows[(rows[theirs] != "").any(axis=1)]
    _check(rows, path, phrases, answers)
    # Corrections of simulated labels must not change real ones, so they move to their own column.
    rehearsed = text_column(table, "simulated")[rows.index].str.lower().isin(YES)
    if not simulated and (rehearsed & (rows["correction"] != "")).any():
        rows["rehearsal"] = rows["correction"].where(rehearsed, "")
        rows["correction"] = rows["correction"].mask(rehearsed, "")
    return rows.astype({"step": int})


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
    nodes: pd.DataFrame, written: pd.DataFrame, phrases: Phrases, rules: VoteSettings
) -> pd.DataFrame:
    """The doubtful and the `written` rows: sentences, then phrases, the least probable first."""
    nodes = nodes.set_index(NODE)
    unlabelled = (nodes["label"] == "") & (nodes["judgments"] >= rules.fewest_judgments)
    unlikely = (nodes["label"] != "") & (nodes["probability"] < rules.confidence)
    rows = nodes[unlabelled | unlikely | nodes.index.isin(written.set_index(NODE).index)]
    rows = rows.sort_values(["root", "probability", *NODE], ascending=[False, True, True, True])
    tallies = (
        ", ".join(f"{n} {str(name).removeprefix('votes_')}" for name, n in counts.items() if n)
        for counts in rows.filter(like="votes_").to_dict("records")
    )
    shown = rows.assign(
        phrase=[phrases[task][step - 1] for task, step in rows.index],
        sentence=[phrases[task][-1] for task, _ in rows.index],
        votes=[
            f"{tally or 'none'}{_SO}{label or 'no label'}"
            for tally, label in zip(tallies, rows["label"], strict=True)
        ],
    )
    return shown[_SHOWN].reset_index().merge(written, how="left", on=NODE)
