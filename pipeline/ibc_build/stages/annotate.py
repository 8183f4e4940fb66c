"""`annotate`: a language model answers the study's tasks, or screens its candidates."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from anyio.from_thread import start_blocking_portal

from ibc_build.aggregation.judgments import MODEL_PREFIX, Source, read_judgments
from ibc_build.aggregation.worker_scores import GoldAnswer, WorkerStatus, gold_by_task
from ibc_build.platforms.language_models.budget import Budget, Prices, Tokens
from ibc_build.platforms.language_models.endpoint import Endpoint
from ibc_build.platforms.language_models.prompt import Item, Prompt
from ibc_build.platforms.language_models.qualification import GoldScore, ModelQualification
from ibc_build.platforms.language_models.replies import Outcome
from ibc_build.platforms.language_models.store import Question, Run, opened
from ibc_build.platforms.language_models.worker import ModelWorker
from ibc_build.server.qualification import quiz_order
from ibc_build.stages.shared.locks import sole_annotator
from ibc_build.study.folder import Study
from ibc_build.study.outputs import read_output
from ibc_build.tasks.gold import read_key
from ibc_build.tasks.table import context_by_task, phrases_by_task
from ibc_build.treebank.tokens import sentence_id
from ibc_build.util import progress
from ibc_build.util.errors import InputError, check_range

ASSUMED_PRICES = Prices(5, 25)
"""Those of a large commercial model, in dollars, so that the cap holds if none are given."""
SCREEN_LIMIT = 20_000


@dataclass(frozen=True)
class CostEstimate:
    """What is still to be asked, and what it would cost."""

    requests: int
    input_tokens: int
    output_tokens: int
    cost: float
    input_price: float
    output_price: float
    prices_assumed: bool
    spent_before: float
    """By all earlier runs in this study."""
    max_cost: float


@dataclass(frozen=True)
class Annotation:
    model: str
    screen: bool
    estimate: CostEstimate
    items: int
    """How many tasks or candidates were to be judged."""
    finished: int
    """How many of them have a reply to every step, from this run or an earlier one."""
    stopped: str | None
    """Why the rest have not: `gold`, `cap`, `errors` or `dry run`."""
    gold: GoldScore | None = None
    answered: int = 0
    """This and the rest count this run's requests, gold included."""
    refused: int = 0
    malformed: int = 0
    errors: int = 0
    last_error: str = ""
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float = 0


def annotate(
    study: Study,
    *,
    endpoint: str,
    model: str,
    screen: bool = False,
    limit: int | None = None,
    input_price: float | None = None,
    output_price: float | None = None,
    max_cost: float = 10,
    concurrency: int = 32,
    timeout: float = 120,
    reply_tokens: int = 100,
    reasoning_effort: str | None = None,
    dry_run: bool = False,
    on_estimate: Callable[[CostEstimate], None] = lambda _: None,
) -> Annotation:
    """Ask a model at an OpenAI-compatible endpoint whatever it has not been asked yet.

    It takes the quiz and the gold, and then the tasks. With `screen` it reads the candidates
    instead, each as a whole. `limit` is how many: 0 is all, and the default is all tasks or 20,000
    candidates. Prices are for a million tokens, and `max_cost` caps the study's total over all
    runs. `on_estimate` is called before the first request.
    """
    target = Endpoint.at(endpoint)
    prices = _prices(input_price, output_price, target)
    _check(model, limit, max_cost, concurrency, timeout, reply_tokens)
    study.require_existing()
    prompt = Prompt(study.settings.scheme, reply_tokens, reasoning_effort)
    question = Question.SENTENCE if screen else Question.PATH
    tasks, gold, key = ([], [], {}) if screen else _tasks(study)
    items = _candidates(study, limit) if screen else tasks[: limit or None]
    # Two runs at once would pay for the same answers, and each spend the whole cap.
    with (
        sole_annotator(study),
        opened(study.model_answers, create=not dry_run) as store,
    ):
        run = Run(store, model, target.url)
        _check_none_lost(study, run)
        if screen and run.has_failed:
            raise InputError(f"{model} has failed this study's gold. Screen with another model.")
        exam = ModelQualification(run, prompt.version, gold, key, study.settings.workers, tasks)
        work = [(each, exam.gold) for each in exam.questions] + [(str(question), items)]
        requests, tokens = _still_to_ask(run, prompt, [] if exam.has_failed else work)
        is_assumed, spent = input_price is None and any(prices), run.study_cost
        estimate = CostEstimate(
            requests, *tokens, prices.of(tokens), *prices, is_assumed, spent, max_cost
        )
        on_estimate(estimate)
        if dry_run:
            finished = _finished(run, question, items)
            return Annotation(run.model, screen, estimate, len(items), finished, "dry run")

        run.begin(question, prompt)
        budget = Budget(prices, max_cost - spent)
        worker = ModelWorker(target, prompt, run, budget, concurrency, timeout)
        # The requests have their own thread and event loop, since a notebook's loop is in use.
        with progress.contained(), start_blocking_portal() as portal:
            score = None if screen else portal.call(exam.take, worker.judge)
            if is_admitted := not score or score.status == WorkerStatus.TRUSTED:
                portal.call(worker.judge, question, items, "Candidates" if screen else "Tasks")
        finished = _finished(run, question, items)
    if score and score.status not in (WorkerStatus.TRUSTED, WorkerStatus.UNFINISHED_QUIZ):
        stopped = "gold"
    elif is_admitted and finished == len(items):
        stopped = None
    else:
        stopped = "cap" if worker.capped else "errors"
    return Annotation(
        *(run.model, screen, estimate, len(items), finished, stopped, score),
        answered=worker.outcomes[Outcome.ANSWERED],
        refused=worker.outcomes[Outcome.REFUSED],
        malformed=worker.outcomes[Outcome.MALFORMED],
        errors=worker.errors,
        last_error=worker.last_error,
        input_tokens=worker.tokens.input,
        output_tokens=worker.tokens.output,
        cost=prices.of(worker.tokens),
    )


def _prices(input_price: float | None, output_price: float | None, target: Endpoint) -> Prices:
    """Only a server on this machine that is sent no key is taken to be free."""
    if input_price is None and output_price is None:
        return Prices(0, 0) if target.is_local and not target.key else ASSUMED_PRICES
    if input_price is None or output_price is None:
        raise InputError("give both --input-price and --output-price, or neither.")
    check_range("--input-price", input_price, 0, 10_000)
    check_range("--output-price", output_price, 0, 10_000)
    return Prices(input_price, output_price)


def _check(
    model: str, limit: int | None, max_cost: float, concurrency: int, timeout: float, tokens: int
) -> None:
    if not (0 < len(model) <= 200 and model.isprintable() and model == model.strip()):
        raise InputError(f"--model is {model[:80]!r}. Give the endpoint's name for the model.")
    check_range("--limit", limit or 0, 0, math.inf)
    check_range("--max-cost", max_cost, 0, 1_000_000)
    check_range("--concurrency", concurrency, 1, 256)
    check_range("--timeout", timeout, 0.1, 3600)
    check_range("--reply-tokens", tokens, 16, 100_000)


def _check_none_lost(study: Study, run: Run) -> None:
    """Refuse a store that is gone or older than judgments.parquet, before any money is spent."""
    if not study.judgments.exists():
        return
    stored = read_judgments(study.judgments)
    theirs = (stored["source"] == Source.ANNOTATE) & (stored["worker"] == MODEL_PREFIX + run.model)
    if (lost := theirs.sum() - len(run.replies(Question.PATH))) > 0:
        raise InputError(
            f"this lacks {lost:,} answers of {run.model} that {study.judgments.name} has, so they "
            "would be bought again. Copy it out of your latest backup. To buy them again all the "
            f"same, move {study.judgments.name} aside until this command has run.",
            study.model_answers,
        )


def _tasks(study: Study) -> tuple[list[Item], list[Item], dict[str, GoldAnswer]]:
    """The tasks by batch and id, the gold in the order of the workers' quiz, and its key."""
    settings, table = study.settings, read_output(study.require(study.tasks, "export-tasks"))
    phrases, context = phrases_by_task(table), context_by_task(table)
    key = gold_by_task(read_key(study.gold, settings.scheme.answers, phrases))
    if len(key) < (size := settings.workers.quiz_size):
        problem = f"the quiz takes {size} gold paths, but {len(key)} are exported."
        raise InputError(f"{problem} Add some and run export-tasks.", study.gold)
    ids = table[~table["gold"]].sort_values(["batch", "id"])["id"].tolist()
    also_tasks = {gold for gold in key if sentence_id(phrases[gold][-1]) in phrases}
    tasks, gold = (
        [Item(each, phrases[each], context.get(each)) for each in chosen]
        for chosen in (ids, quiz_order(key, (), also_tasks))
    )
    return tasks, gold, key


def _candidates(study: Study, limit: int | None) -> list[Item]:
    """Those with the lowest ids, in that order. Ids are hashes, so wherever a run stops, it has
    read a random sample."""
    ids = read_output(study.require(study.candidates, "select CORPUS"), ["id"])["id"].sort_values()
    chosen = ids.iloc[: SCREEN_LIMIT if limit is None else limit or None]
    rows = read_output(study.candidates, ["id", "text"], chosen).sort_values("id")
    return [Item(each, [text]) for each, text in zip(rows["id"], rows["text"], strict=True)]


def _still_to_ask(
    run: Run, prompt: Prompt, work: Sequence[tuple[str, Sequence[Item]]]
) -> tuple[int, Tokens]:
    """How many requests, and their likely tokens."""
    steps = []
    for question, items in work:
        given = run.answers(question)
        steps += [(i, n) for i in items for n in range(len(given[i.id]), len(i.phrases))]
    answer = prompt.scheme.answers[0]
    return len(steps), Tokens.likely(prompt.messages(item, [answer] * n) for item, n in steps)


def _finished(run: Run, question: Question, items: Sequence[Item]) -> int:
    given = run.answers(question)
    return sum(len(given[item.id]) >= len(item.phrases) for item in items)
