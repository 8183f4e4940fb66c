"""`recruit`: offer the study on Prolific, pause it, and add places."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

import tomlkit

from ibc_build.io.files import read_text, write_text
from ibc_build.platforms.prolific_api import (
    TOKEN_VARIABLE,
    Prolific,
    ProlificError,
    RemoteStudy,
    connected,
    is_secure,
)
from ibc_build.server import recruitment
from ibc_build.server.database import opened
from ibc_build.server.pay import Ledger
from ibc_build.server.payments import server_id
from ibc_build.server.recruitment import COUNTRY_FILTER, Recruitment, Terms
from ibc_build.server.submissions import submissions
from ibc_build.stages.shared.database import check_database
from ibc_build.stages.shared.locks import sole_payer
from ibc_build.study.costs import Steps, Work, wage
from ibc_build.study.folder import Study
from ibc_build.study.outputs import read_output
from ibc_build.study.settings import QUIZ_ATTEMPTS
from ibc_build.util.errors import InputError, check_range

FIRST_PLACES = 10
_MOST_PLACES = 100_000
_DRAFT, _OVER = "UNPUBLISHED", ("AWAITING REVIEW", "COMPLETED")


@dataclass(frozen=True)
class Offer:
    """The study on Prolific, and what it costs if all its places are taken."""

    id: str
    status: str
    url: str
    places: int
    minutes: float
    reward: float
    screen_out_reward: float
    rewards: float
    screen_outs: float
    """If as many are screened out as there are places. Prolific then pauses the study."""
    fee: float
    """With any tax, at the account's own rate."""
    total: float
    budget: float
    """It covers bonuses too, which those who take longer than `minutes` earn."""
    confirmed: bool | None = None
    """Whether a step that spends money was confirmed, and so taken. None for any other step."""


type Confirm = bool | Callable[[Offer], bool]


def recruit(
    study: Study,
    url: str | None = None,
    *,
    places: int | None = None,
    name: str | None = None,
    project: str | None = None,
) -> Offer:
    """Make or update the draft of a study on Prolific, for the server at `url`. It costs nothing.

    Without a `url`, it only reports on the study. The token is read from PROLIFIC_TOKEN.
    """
    if url is None and (places is not None or name or project):
        raise InputError("A draft needs the server's address, such as https://study.example.org.")
    if url is not None and (not is_secure(url) or "?" in url or "#" in url):
        raise InputError(f"{url!r} is not the server's address. Give https://HOST, with no query.")
    with _account(study) as prolific:
        if url is None:
            return _offer(study, prolific, _latest(study, prolific))
        ours = Recruitment.read(study.prolific).studies
        latest = prolific.study(ours[-1]) if ours else None
        if latest and latest.status not in (_DRAFT, *_OVER):
            problem = f"The study is {latest.status.lower()} on Prolific, so it cannot be changed."
            raise InputError(f"{problem} Use --add-places, or stop it there and make another.")
        draft = latest if latest and latest.status == _DRAFT else None
        if places is None:
            places = draft.total_available_places if draft else FIRST_PLACES
        check_range("--places", places, 1, _MOST_PLACES)
        terms, settings = _terms(study)[0], study.settings
        recruitment.check_minimum_pay(terms, settings.serve.hourly_rate, prolific.currency())
        fields = recruitment.draft(terms, settings, url, places) | {"filters": []}
        if countries := settings.workers.countries:
            choices = prolific.choices(COUNTRY_FILTER)
            fields["filters"] = [recruitment.country_filter(countries, choices)]
        fields |= {} if draft else recruitment.advertisement(settings)
        fields |= {key: value for key, value in [("name", name), ("project", project)] if value}
        try:
            made = (
                prolific.update_study(draft.id, fields) if draft else prolific.create_draft(fields)
            )
        except ProlificError as error:
            if error.status in (400, 403) and terms.screen_out_reward:
                hint = (
                    "If your workspace has no paid screen-outs, set serve.screen_out_reward to 0."
                )
                raise InputError(f"{error} {hint}") from None
            raise
        _record(study, studies=tuple(dict.fromkeys([*ours, made.id])))
        offer = _offer(study, prolific, made)
        _update_settings(study, offer)
        return offer


def publish_study(study: Study, *, confirm: Confirm = False) -> Offer:
    """Publish the draft, or resume a paused study. This spends money, so it happens only if
    `confirm` is True, or is a function that returns True for the offer."""
    with _account(study) as prolific:
        remote = _latest(study, prolific)
        offer = _offer(study, prolific, remote)
        if remote.status not in (_DRAFT, "PAUSED"):
            return offer
        terms, spent = _terms(study)
        _check_terms(remote, terms)
        if remote.status == _DRAFT:
            _check_budget(offer.total, spent, offer.budget)
        if not _is_confirmed(confirm, offer):
            return replace(offer, confirmed=False)
        _record(study, published=True)
        after = prolific.transition(remote.id, "PUBLISH" if remote.status == _DRAFT else "START")
        return replace(offer, status=after.status, confirmed=True)


def pause_study(study: Study) -> Offer:
    """Stop Prolific from sending newcomers. Those at work can finish."""
    with connected() as prolific:  # This must work even while `pay` waits for an answer.
        prolific = _required(prolific)
        remote = _latest(study, prolific)
        if remote.status != "PAUSED":
            remote = prolific.transition(remote.id, "PAUSE")
        return _offer(study, prolific, remote)


def add_places(study: Study, places: int, *, confirm: Confirm = False) -> Offer:
    """Add places, which reopens a completed study. `confirm` is as for `publish_study`."""
    check_range("--add-places", places, 1, _MOST_PLACES)
    with _account(study) as prolific:
        remote = _latest(study, prolific)
        before, (terms, spent) = _offer(study, prolific, remote), _terms(study)
        _check_terms(remote, terms)
        remote.total_available_places += places
        changed = {"total_available_places"}
        if remote.screen_out:
            remote.screen_out["slots"] += places
            changed.add("completion_codes")
        offer = _offer(study, prolific, remote)
        _check_budget(offer.total - before.total, max(spent, before.total), offer.budget)
        if not _is_confirmed(confirm, offer):
            return replace(offer, confirmed=False)
        after = prolific.update_study(remote.id, remote.model_dump(include=changed))
        return replace(offer, status=after.status, confirmed=True)


@contextmanager
def _account(study: Study) -> Iterator[Prolific]:
    study.require(study.tasks, "export-tasks")
    with connected() as prolific, sole_payer(study):
        yield _required(prolific)


def _required(prolific: Prolific | None) -> Prolific:
    if not prolific:
        raise InputError(f"Set {TOKEN_VARIABLE} to an API token from your Prolific settings.")
    return prolific


def _is_confirmed(confirm: Confirm, offer: Offer) -> bool:
    return (confirm(offer) if callable(confirm) else confirm) is True


def _latest(study: Study, prolific: Prolific) -> RemoteStudy:
    if not (ours := Recruitment.read(study.prolific).studies):
        raise InputError(f"There is no draft yet. Run `{study.command('recruit https://HOST')}`.")
    if not (remote := prolific.study(ours[-1])):
        problem = f"Prolific does not have study {ours[-1]} in the account of {TOKEN_VARIABLE}."
        raise InputError(f"{problem} Check the token, or make a new draft.", study.prolific)
    return remote


def _record(study: Study, **changes: object) -> None:
    with study.locked(), opened(study.database) as database:
        changes["server"] = server_id(database)
        Recruitment.read(study.prolific).model_copy(update=changes).write(study.prolific)


def _terms(study: Study) -> tuple[Terms, float]:
    """The server's terms, at the pace measured so far, and what it has spent."""
    settings, tasks = study.settings, read_output(study.tasks)
    with study.locked():
        check_database(study)
        with opened(study.database) as database:
            budget = Ledger.of(submissions(database), settings, *Steps.of(tasks))
            secrets = dict(database.execute("SELECT name, value FROM secrets"))
    rules, minutes = settings.serve, math.ceil(budget.batch_minutes)
    hidden_gold = int(tasks["gold"].sum()) - QUIZ_ATTEMPTS * settings.workers.quiz_size
    terms = Terms(
        minutes,
        rules.reward or wage(minutes * 60, rules.hourly_rate),
        rules.screen_out_reward,
        rules.finished_code or secrets["finished_code"],
        rules.screened_out_code or secrets["screened_out_code"],
        repeats=max(int(hidden_gold / Work.of_one_worker(settings).hidden_gold), 1),
    )
    return terms, budget.spent


def _offer(study: Study, prolific: Prolific, remote: RemoteStudy) -> Offer:
    places, each = (
        remote.total_available_places,
        remote.screen_out.get("fixed_screen_out_reward", 0),
    )
    rewards, screen_outs = remote.reward * places, each * remote.screen_out.get("slots", 0)
    total = prolific.cost(remote.reward, places) * (rewards + screen_outs) / rewards
    return Offer(
        id=remote.id,
        status=remote.status,
        url=remote.external_study_url,
        places=places,
        minutes=remote.estimated_completion_time,
        reward=remote.reward / 100,
        screen_out_reward=each / 100,
        rewards=rewards / 100,
        screen_outs=screen_outs / 100,
        fee=round(total - rewards - screen_outs) / 100,
        total=round(total) / 100,
        budget=study.settings.serve.budget,
    )


def _update_settings(study: Study, offer: Offer) -> None:
    """Give the server's budget the reward, and the account's fee if that is higher."""
    fee = round(offer.fee / (offer.rewards + offer.screen_outs), 4)
    with study.locked():
        rules, document = study.settings.serve, tomlkit.parse(read_text(study.toml))
        changes = {} if rules.reward else {"reward": offer.reward}
        if rules.fee + 0.005 < fee < 1:
            changes["fee"] = fee
        if changes:
            document.setdefault("serve", {}).update(changes)
            write_text(study.toml, tomlkit.dumps(document))


def _check_terms(remote: RemoteStudy, terms: Terms) -> None:
    """Refuse to send workers to a server that would give them the wrong code or count other pay."""
    codes = {each.code for each in remote.completion_codes}
    if remote.reward != round(terms.reward * 100) or not codes >= {
        terms.finished_code,
        terms.screened_out_code,
    }:
        raise InputError(
            f"Prolific has the reward {remote.reward / 100:.2f} and the codes "
            f"{', '.join(sorted(map(str, codes)))}, but the server has others. Put them under "
            "[serve] in study.toml, or make the draft again."
        )


def _check_budget(cost: float, committed: float, budget: float) -> None:
    if round(committed + cost, 2) > budget:
        raise InputError(
            f"These places cost {cost:.2f}, and {max(budget - committed, 0):.2f} of the budget is "
            "left, so the server would turn workers away. Ask for fewer, or raise serve.budget."
        )
