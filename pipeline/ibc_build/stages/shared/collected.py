"""Gathering a study's judgments: stored, served, asked of a model, or in the user's files."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from ibc_build.aggregation import judgments
from ibc_build.aggregation.categories import concat
from ibc_build.aggregation.judgments import MODEL_PREFIX, Kind
from ibc_build.io.files import digest
from ibc_build.platforms.language_models.store import read_model_answers
from ibc_build.platforms.plain_tables import is_plain_table, read_plain_table
from ibc_build.platforms.reports import PlatformReport, group_reports, read_report
from ibc_build.study.folder import Study
from ibc_build.study.provenance import Provenance, read_provenance
from ibc_build.util.errors import InputError


@dataclass(frozen=True)
class Delivery:
    """The user's files, and who they say gave the answers in them."""

    files: Sequence[Path]
    encoding: str
    kind: Kind | None
    model: str | None


def gather(
    study: Study,
    delivery: Delivery,
    served: pd.DataFrame,
    phrases: Mapping[str, Sequence[str]],
    gold_tasks: Collection[str],
) -> tuple[pd.DataFrame, Provenance, list[str]]:
    """Merge new answers with the stored ones, and list the problems. Stored real answers are always
    kept. Stored simulated ones are dropped as soon as people's, or other simulated ones, come.

    The provenance's `options` has the model of each file that was given as a model's, by its hash.
    """
    is_stored, choices = study.judgments.exists(), study.settings.scheme.answers
    before = read_provenance(study.judgments) if is_stored else Provenance()
    stored = concat(judgments.stream_judgments(study.judgments)) if is_stored else None
    tables, problems, models = [], [], dict(before.options)
    digests = {file: digest(file) for file in delivery.files}
    sources = {(file.name, content) for file, content in digests.items()}
    hashes = {content for _, content in before.sources}
    for group in group_reports(delivery.files):
        content = digests[group[0]]
        earlier = models.pop(content, None)
        given = delivery if delivery.kind else replace(delivery, model=earlier)
        report = _read(group, phrases, choices, given)
        _check_usable(report, gold_tasks, group[0])
        model = _model(report.answers, given, group[0])
        if stored is not None and content in hashes and model != earlier:
            # The user has corrected who gave this file, so its earlier copy must go.
            old = _as_given_by(earlier, report.answers.assign(worker=_model_names(report.answers)))
            stored = judgments.excluding(stored, old)
        models |= {content: model} if model else {}
        tables.append(_as_given_by(model, report.answers))
        problems += report.problems
    asked = read_model_answers(study.model_answers).assign(place=str(study.model_answers))
    tables += [table for table in (served, asked) if len(table)]
    if stored is not None:
        if len(asked):
            stored = judgments.excluding(stored, asked)
        if before.simulated and any((table["kind"] != Kind.MODEL).any() for table in tables):
            stored = stored[~stored["simulated"]]
            sources.update(source for source in before.sources if source[1] in models)
        else:
            sources.update(before.sources)
        tables.insert(0, stored.assign(place=""))
    elif not tables:
        raise InputError(
            f"there are no judgments yet. Run `{study.command('aggregate REPORT')}` with a "
            f"platform's report, or collect some with `{study.command('serve')}`."
        )
    if {Kind.HUMAN, Kind.SIMULATED} <= {
        kind for table in tables for kind in table["kind"].unique()
    }:
        raise InputError(
            "simulated judgments cannot join real ones. Leave out the simulated report, "
            "or rehearse in a new study."
        )
    answers, changes = judgments.merge([judgments.without(t, study.withdrawals()) for t in tables])
    if unknown := sorted(set(answers["answer"].unique()) - {*choices, ""}):
        problem = f"workers have answered {unknown[0]!r}. Put it back in scheme.sides"
        raise InputError(f"{problem}, or in scheme.answers if the study lists them.", study.toml)
    simulated = bool(answers["simulated"].any())
    problems += [
        f"{row.place}: answer_{row.step} is {row.answer!r}, "
        f"and replaces an earlier copy's {row.before!r}."
        for row in changes.itertuples()
    ]
    return (
        answers,
        Provenance(sources=sorted(sources), simulated=simulated, options=models),
        problems,
    )


def _read(
    group: Sequence[Path],
    phrases: Mapping[str, Sequence[str]],
    choices: Sequence[str],
    delivery: Delivery,
) -> PlatformReport:
    if is_plain_table(group[0], delivery.encoding):
        kind = Kind.MODEL if delivery.model else delivery.kind
        return read_plain_table(group[0], phrases, choices, kind, delivery.encoding)
    return read_report(group, phrases, choices, delivery.encoding)


def _check_usable(report: PlatformReport, gold_tasks: Collection[str], file: Path) -> None:
    """All studies share the starter gold, so gold alone does not show that a report is ours."""
    usable = report.answers[report.answers["answer"] != ""]
    if usable.empty or (report.foreign_rows and usable["task"].isin(gold_tasks).all()):
        why = "\n".join(report.problems[:5]) or "It has no rows. Download it again."
        raise InputError(f"no judgment of a task here can be used.\n{why}", file)


def _model(answers: pd.DataFrame, delivery: Delivery, file: Path) -> str | None:
    """The name of the model that gave a file's answers, if the user says that one did."""
    if delivery.model or delivery.kind != Kind.MODEL:
        return delivery.model
    worker, *others = answers["worker"].unique()
    if others:
        raise InputError(
            f"there are {len(others) + 1} worker ids, but one model is one worker however often "
            "it is asked. Name it with --model, and give each model's answers in a run of its own.",
            file,
        )
    return str(worker).removeprefix(MODEL_PREFIX)


def _as_given_by(model: str | None, answers: pd.DataFrame) -> pd.DataFrame:
    """The answers as one model's, if one is named. Simulated ones stay what they are."""
    if model is None or answers["simulated"].any():
        return answers
    return answers.assign(
        judgment=answers["judgment"].astype("str") + ":" + _model_names(answers),
        worker=MODEL_PREFIX + model,
        kind=str(Kind.MODEL),
        country="",
    )


def _model_names(answers: pd.DataFrame) -> pd.Series[str]:
    return answers["worker"].astype("str").str.removeprefix(MODEL_PREFIX)
