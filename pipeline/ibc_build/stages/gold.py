"""`gold`: make gold from the study's own sentences, so that workers cannot tell it from tasks."""

import secrets
from collections import Counter
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ibc_build.io import web
from ibc_build.parsing.parser import Parser
from ibc_build.server.database import opened, scalar
from ibc_build.stages.shared.candidates import draw_candidates, spare_candidates
from ibc_build.stages.shared.paths import study_partisan_words
from ibc_build.stages.shared.screening import ModelScreening, read_screening
from ibc_build.study.batches import read_batches
from ibc_build.study.choices import Draw
from ibc_build.study.folder import Study
from ibc_build.study.provenance import read_provenance
from ibc_build.study.scheme import Scheme, accepted
from ibc_build.tasks.gold import GoldPath, read_gold, starter_ids
from ibc_build.tasks.gold_page import GoldSummary, gold_site
from ibc_build.tasks.own_gold import GoldCandidate, remove_gold, save_gold, set_retired
from ibc_build.tasks.paths import choose_path
from ibc_build.tasks.rows import fitting_gold, trees_of
from ibc_build.tasks.table import context_by_task, read_tasks
from ibc_build.treebank.tokens import fold, sentence_id
from ibc_build.util.errors import InputError

CANDIDATES = 200
CHOICES_PER_MATCH = 3
"""How many sentences are drawn for each one that must be like a task."""
WORDS_PER_STEP = 7


class GoldPage(web.Hosted):
    url: str


def gold_candidates(
    study: Study, count: int = CANDIDATES, *, parser: str | None = None, seed: int = 0
) -> list[GoldCandidate]:
    """Up to `count` sentences, drawn and parsed as tasks are, that are neither tasks nor gold."""
    study.require(study.candidates, "select CORPUS")
    settings, tasks, batches = study.settings, read_tasks(study.tasks), read_batches(study.tasks)
    gold = [path.text for path in _read(study)]
    # With more gold comes another draw, so that a second sitting does not repeat the first.
    rng = np.random.default_rng([seed, len(gold)])
    spare = spare_candidates(study, {*tasks["id"], *map(sentence_id, [*gold, *tasks["text"]])})
    if spare.empty:
        return []
    size = count * CHOICES_PER_MATCH if batches else count
    wanted = dict.fromkeys(settings.scheme.groups, -(-size // len(settings.scheme.groups)))
    chosen = Parser(settings, study.parses, parser)
    words = batches[-1].partisan_words if batches else study_partisan_words(study)
    draw, partisan = batches[-1].draw if batches else Draw.RANKED, set(map(fold, words))
    drawn = draw_candidates(study, spare, wanted, draw, rng, chosen, partisan)
    rows = drawn.rows.sample(frac=1, random_state=rng)
    context, candidates = context_by_task(rows) if settings.tasks.context else {}, []
    for name, text, tree in zip(rows["id"], rows["text"], trees_of(rows, chosen), strict=True):
        found = tree and GoldCandidate.of(text, tree.words(), choose_path(tree, partisan), settings)
        if found:
            candidates.append(replace(found, context=context.get(name, ("", ""))))
    if not batches:
        return candidates[:count]
    return _matched(candidates, tasks[~tasks["gold"]].sample(count, replace=True, random_state=rng))


def _matched(candidates: list[GoldCandidate], tasks: pd.DataFrame) -> list[GoldCandidate]:
    """For each task, another of the candidates: the one nearest to it in words and steps.

    The tasks have taken the good sentences with the fewest steps, so the next best have more.
    """
    words = np.array([len(each.phrases[-1].split()) for each in candidates], float)
    steps = np.array([len(each.phrases) for each in candidates])
    chosen = []
    for text, path in tasks[["text", "path"]].to_numpy()[: len(candidates)]:
        distance = abs(words - len(text.split())) + WORDS_PER_STEP * abs(steps - len(path))
        nearest = int(distance.argmin())
        chosen.append(candidates[nearest])
        words[nearest] = np.inf
    return chosen


def add_gold(
    study: Study, candidate: GoldCandidate, phrase: str, answer: str, reason: str = ""
) -> GoldPath:
    """Save a candidate in gold.csv, with the answer that is obvious for one of its `phrases`.

    The answer can be a range such as `left..centre`, or a list.
    """
    gold = candidate.as_gold(phrase, answer, reason, study.settings.scheme)
    with study.locked():
        _retire_unusable_starter(study)
        save_gold(study.gold, gold)
    return gold


def gold_summary(study: Study) -> GoldSummary:
    """How much gold the study has, and what it lacks."""
    settings, gold, starter = study.settings, _usable(study), starter_ids()
    own = [path for path in gold if path.id not in starter]
    accepting = Counter(answer for path in own for answer in accepted(path.answer))
    by_answer = dict.fromkeys(settings.scheme.labels, 0) | accepting
    fewest, left = settings.workers.fewest_gold_paths, len(gold) - len(own)
    is_enough = len(own) >= fewest and all(by_answer.values())
    return GoldSummary(
        own=by_answer,
        starter=left,
        needed=max(fewest - len(gold), 0),
        unexported=len({path.id for path in gold} - set(read_tasks(study.tasks)["id"])),
        can_retire_starter=left > 0 and is_enough and not _has_real_answers(study),
    )


def gold_in_browser(
    study: Study, *, port: int = 8002, parser: str | None = None, seed: int = 0
) -> GoldPage:
    """Start the gold page in the background, on this machine only. It stops at Finish."""
    candidates = gold_candidates(study, parser=parser, seed=seed)
    if not candidates:
        raise InputError(
            "no candidate is left to make gold from. Select from a larger corpus, or accept "
            "finished tasks as gold on the researcher's page of `serve`.",
            study.candidates,
        )
    token = secrets.token_urlsafe(16)
    editor = _Editor(study, read_screening(study))
    site = gold_site(candidates, editor, token, leave=lambda: page.ask_to_stop())
    listener = web.listen("127.0.0.1", port)
    page = GoldPage(site, listener, listener.close)
    page.url = f"{page.address}/?token={token}"
    return page


@dataclass(frozen=True)
class _Editor:
    """The page's `GoldEditor`."""

    study: Study
    screening: ModelScreening

    @property
    def scheme(self) -> Scheme:
        return self.study.settings.scheme

    def summary(self) -> GoldSummary:
        return gold_summary(self.study)

    def suggestion(self, candidate: GoldCandidate) -> tuple[str, str] | None:
        answer = self.screening.answers.get(sentence_id(candidate.phrases[-1]))
        return (str(self.screening.model), answer) if answer else None

    def add(self, candidate: GoldCandidate, phrase: str, answer: str, reason: str) -> GoldPath:
        return add_gold(self.study, candidate, phrase, answer, reason)

    def remove(self, gold: GoldPath) -> None:
        with self.study.locked():
            remove_gold(self.study.gold, gold)

    def retire_starter(self) -> list[GoldPath]:
        with self.study.locked():
            if not self.summary().can_retire_starter:
                raise InputError("The starter gold cannot be retired now. Reload the page.")
            starter = _starter(self.study)
            set_retired(self.study.gold, starter)
        return starter

    def restore(self, gold: list[GoldPath]) -> None:
        with self.study.locked():
            set_retired(self.study.gold, gold, retired=False)


def _read(study: Study) -> list[GoldPath]:
    """The active gold, even if it still has the starter's answers and the study has other sides."""
    answers = dict.fromkeys((*study.settings.scheme.answers, *Scheme().answers))
    return read_gold(study.gold, list(answers)) if study.gold.exists() else []


def _starter(study: Study) -> list[GoldPath]:
    ids = starter_ids()
    return [path for path in _read(study) if path.id in ids]


def _unusable_starter(study: Study) -> list[GoldPath]:
    """All the starter gold, if its sides are not the study's."""
    starter, answers = _starter(study), study.settings.scheme.answers
    return starter if any(path.answer not in answers for path in starter) else []


def _usable(study: Study) -> list[GoldPath]:
    unusable = _unusable_starter(study)
    return [path for path in fitting_gold(_read(study), study.settings) if path not in unusable]


def _retire_unusable_starter(study: Study) -> None:
    if unusable := _unusable_starter(study):
        set_retired(study.gold, unusable)


def _has_real_answers(study: Study) -> bool:
    """Workers who were scored on the starter gold would have no score without it."""
    if study.judgments.exists() and not read_provenance(study.judgments).simulated:
        return True
    if not study.database.exists():
        return False
    with opened(study.database) as database:
        return bool(scalar(database, "SELECT 1 FROM answers"))
