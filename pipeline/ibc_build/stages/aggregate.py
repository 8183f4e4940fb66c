"""`aggregate`: from workers' judgments to the treebank."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import pandas as pd

from ibc_build.aggregation import judgments, labelling, statistics
from ibc_build.aggregation.review import doubtful, read_review
from ibc_build.aggregation.worker_model import WorkerModel
from ibc_build.aggregation.worker_scores import WorkerStatus, counted_votes, score_workers
from ibc_build.aggregation.worker_stats import worker_stats
from ibc_build.io.files import AnyPath, digest, paths, write_text
from ibc_build.io.tables import write_csv
from ibc_build.platforms.reports import read_report
from ibc_build.server import records
from ibc_build.server.database import opened
from ibc_build.study.folder import Study
from ibc_build.study.outputs import read_output, write_parquet
from ibc_build.study.provenance import Provenance, read_provenance
from ibc_build.study.settings import Method, WorkerSettings, check_method
from ibc_build.tasks.gold import answer_key, read_gold
from ibc_build.tasks.table import phrases_by_task
from ibc_build.treebank.formats import TREEBANK, bracketed
from ibc_build.treebank.sentence import Sentence
from ibc_build.treebank.trees import Span, read_tree
from ibc_build.util.errors import InputError


@dataclass(frozen=True)
class Aggregation:
    simulated: bool
    method: str
    sentences: int
    judgments: int
    repeated_judgments: int
    counted_judgments: int
    """Trusted workers' first judgments of tasks that are not gold."""
    sources: dict[str, int]
    """Where those came from."""
    unfinished_tasks: int
    judgments_needed: int
    gold: dict[str, int]
    workers: statistics.WorkerFigures
    votes: statistics.VoteFigures
    agreement: statistics.AgreementFigures
    treebank: statistics.TreebankFigures
    problems: list[str]
    served_answers: int
    """How many answers the annotation server had."""


def aggregate(
    study: Study,
    reports: AnyPath | Sequence[AnyPath] = (),
    *,
    method: Method | None = None,
    encoding: str = "utf-8",
) -> Aggregation:
    """Add the reports and the server's answers to the study, score the workers, and vote.

    `method` takes the place of the one in study.toml for the labels, but not for the budget.
    """
    study.require(study.tasks, "export-tasks")
    with study.locked():
        settings, tasks = study.settings, read_output(study.tasks)
        if method:
            check_method(method)
            settings = settings.changed("vote", method=method)
        gold = read_gold(study.gold, settings.scheme.answers)
        phrases, gold_tasks = phrases_by_task(tasks), set(tasks.loc[tasks["gold"], "id"])
        key = answer_key(gold, phrases, study.gold)
        served, profiles = _served(study)
        answers, origin, problems = _gather(
            study, paths(reports), served, phrases, gold_tasks, encoding
        )
        workers = screen(answers, gold_tasks, key, settings.workers)
        first = judgments.nth_tries(answers, 1)
        ordinary = tasks[~tasks["gold"]]
        ballots = counted_votes(answers, workers, tasks)
        crowd, rules = WorkerModel.fit(ballots, answers, key, settings.scheme), settings.vote
        trees = dict(zip(ordinary["id"], map(read_tree, ordinary["tree"]), strict=True))
        ours = {task: phrases[task] for task in trees}
        written = read_review(
            study.review, study.votes, ours, settings.scheme.answers, origin.simulated
        )
        voted = labelling.label_nodes(ballots, labelling.nodes_of(ordinary, trees), crowd, settings)
        votes = labelling.correct(voted, written)
        review = doubtful(voted, written, ours, rules)
        table = labelling.build_treebank(ordinary, votes, rules).assign(simulated=origin.simulated)
        treebank = [
            Sentence(
                task,
                trees[task],
                {Span(each["start"], each["end"]): each["label"] for each in labels},
            )
            for task, labels in zip(table["id"], table["labels"], strict=True)
        ]
        unfinished = labelling.judgments_needed(ballots, ordinary, crowd, study.settings.vote)
        workers = workers.merge(worker_stats(first, ballots, settings.scheme.sides), how="left")

        total = judgments.count_judgments(answers)
        summary = Aggregation(
            simulated=origin.simulated,
            method=rules.method,
            sentences=len(treebank),
            judgments=total,
            repeated_judgments=total - judgments.count_judgments(first),
            counted_judgments=judgments.count_judgments(ballots),
            sources=dict(Counter(ballots.loc[ballots["step"] == 1, "source"])),
            unfinished_tasks=len(unfinished),
            judgments_needed=int(unfinished["judgments_needed"].sum()),
            gold={
                "scored": len(key),
                "retired_or_changed": len(gold_tasks) - len(key),
                "not_exported": len(gold) - len(key),
            },
            problems=problems,
            served_answers=len(served),
            workers=statistics.WorkerFigures.of(workers),
            votes=statistics.VoteFigures.of(votes, unfinished["task"], rules),
            agreement=statistics.AgreementFigures.of(votes),
            treebank=statistics.TreebankFigures.of(treebank, settings.scheme.sides),
        )
        # The judgments go first, so that they are safe. The treebank goes last, so that it shows
        # as stale unless all the rest was written.
        write_parquet(study.judgments, answers, judgments.JUDGMENTS, origin)
        for path, rows in (
            (study.workers, workers.merge(profiles, how="left")),
            (study.votes, votes),
            (study.review, review),
            (study.unfinished, unfinished),
        ):
            write_csv(path, rows.assign(simulated=origin.simulated))
        write_text(study.brackets(origin.simulated), "".join(f"{bracketed(s)}\n" for s in treebank))
        study.brackets(not origin.simulated).unlink(missing_ok=True)
        provenance = study.provenance(
            ["workers", "vote"],
            [study.gold, study.judgments, study.review],
            options={"method": method} if method else {},
            sources=origin.sources,
            simulated=origin.simulated,
            stage="aggregate",
            summary={name: value for name, value in asdict(summary).items() if name != "problems"},
        )
        write_parquet(study.treebank, table, TREEBANK, provenance)
    return summary


def _served(study: Study) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The annotation server's answers, and what it knows of their workers."""
    if not study.database.exists():
        return pd.DataFrame(), pd.DataFrame(columns=["worker"])
    with opened(study.database) as database:
        answers = records.read_answers(database).assign(place=str(study.database))
        return answers, records.read_profiles(database)


def _gather(
    study: Study,
    files: Sequence[Path],
    served: pd.DataFrame,
    phrases: Mapping[str, Sequence[str]],
    gold_tasks: Collection[str],
    encoding: str,
) -> tuple[pd.DataFrame, Provenance, list[str]]:
    """The reports' and the server's answers with the stored ones. Real answers are kept for good,
    simulated ones only until there are others."""
    choices = study.settings.scheme.answers
    reports = [read_report(file, phrases, choices, encoding) for file in files]
    for file, report in zip(files, reports, strict=True):
        # All studies share the starter gold, so gold alone does not show that a report is ours.
        usable = report.answers[report.answers["answer"] != ""]
        if usable.empty or (report.problems and usable["task"].isin(gold_tasks).all()):
            why = "\n".join(report.problems[:5]) or "It has no rows. Download it again."
            raise InputError(f"no judgment of a task here can be used.\n{why}", file)
    tables = [report.answers for report in reports] + ([served] if len(served) else [])
    sources = {(file.name, digest(file)) for file in files}
    if not tables and not study.judgments.exists():
        raise InputError(
            f"there are no judgments yet. Run `{study.command('aggregate REPORT')}` with a "
            f"platform's report, or collect some with `{study.command('serve')}`."
        )
    if study.judgments.exists():
        stored = read_provenance(study.judgments)
        if not (tables and stored.simulated):
            tables.insert(0, judgments.read_judgments(study.judgments))
            sources.update(stored.sources)
    if len({bool(table["simulated"].any()) for table in tables if len(table)}) > 1:
        raise InputError(
            "simulated judgments cannot join real ones. Leave out the simulated report, "
            "or rehearse in a new study."
        )
    answers, changes = judgments.merge([judgments.without(t, study.withdrawals()) for t in tables])
    if strangers := sorted(set(answers["answer"]) - {*choices, ""}):
        problem = f"workers have answered {strangers[0]!r}. Put it back in scheme.sides."
        raise InputError(problem, study.toml)
    origin = Provenance(sources=sorted(sources), simulated=bool(answers["simulated"].any()))
    problems = [problem for report in reports for problem in report.problems] + [
        f"{row.place}: answer_{row.step} is {row.answer!r}, "
        f"and replaces an earlier copy's {row.before!r}."
        for row in changes.itertuples()
    ]
    return answers, origin, problems


def screen(
    answers: pd.DataFrame, gold_tasks: Collection[str], key: pd.DataFrame, rules: WorkerSettings
) -> pd.DataFrame:
    """Each worker's standing. It stops where a setting or the download is the likely fault."""
    workers = score_workers(answers, gold_tasks, key, rules)
    from_platforms = (answers["source"] != judgments.Source.SERVER).any()
    if from_platforms and rules.quiz_pass and not workers["gold_seen"].any():
        raise InputError(
            "no judgment is of a path in gold.csv, so no worker can pass the quiz. Download the "
            "report with its test questions, or set workers.quiz_pass = 0 in study.toml."
        )
    abroad = workers[workers["status"] == WorkerStatus.WRONG_COUNTRY]
    if 2 * abroad["tasks"].sum() > workers["tasks"].sum():
        countries = ", ".join(abroad["country"].value_counts().index[:10])
        raise InputError(
            f"{abroad['tasks'].sum()} of {workers['tasks'].sum()} judgments come from outside "
            f"{', '.join(rules.countries)}: from {countries}. List the countries to allow in "
            "workers.countries in study.toml, or set it to [] to allow all."
        )
    return workers
