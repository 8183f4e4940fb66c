"""Recruiting and paying through the API, against a stand-in for Prolific."""

import copy
import json
import math
import shutil
import signal
from itertools import count
from random import Random

import pytest
from faults import run
from prolific_stand_in import TOKEN, standing_in
from submissions import add_submission
from support import configure, contents
from typer.testing import CliRunner
from visitors import Worker, eventually, gold_by_phrase

import ibc_build as ibc
from ibc_build.cli import app
from ibc_build.platforms import prolific_api
from ibc_build.server import payments, verification
from ibc_build.server.database import opened, scalar

URL = "https://study.example.org"


@pytest.fixture
def prolific(real_data, monkeypatch):
    with standing_in(real_data, monkeypatch) as stand_in:
        yield stand_in


@pytest.fixture
def published(study, prolific):
    """Ann has earned 3.00 and awaits review, in a study whose reward is 2.00."""
    configure(study, reward=2, batch=3, min_seconds=0)
    configure(study, "workers", quiz_size=1, quiz_pass=1)
    id = ibc.recruit(study, URL).id
    ibc.publish_study(study, confirm=True)
    prolific.enter("ann")
    prolific.latest("ann")["status"] = "AWAITING REVIEW"
    add_submission(study, "ann", 15, study_id=id, session=prolific.latest("ann")["id"])
    return study


def cli(study, line, **options):
    return CliRunner().invoke(app, [*line.split(), "--study", str(study.folder)], **options)


def on_paying(fault):
    return lambda _, path: fault if path.endswith("/pay/") else None


def test_a_draft_has_the_servers_terms_and_shows_its_full_cost(study, prolific):
    prolific.fee = 0.428
    configure(study, screen_out_reward=0.5)
    configure(study, "workers", countries='["USA", "IE"]')
    ibc.recruit(study, URL, places=5, name="Ours")
    offer = ibc.recruit(study, f"{URL}/", places=20)
    [draft] = prolific.studies.values()
    with ibc.serve(study, port=0) as server:
        codes = [server.opening.finished_code, server.opening.screened_out_code]
        assert draft["estimated_completion_time"] == math.ceil(server.opening.batch_minutes)
    assert [each["code"] for each in draft["completion_codes"]] == codes
    assert (draft["status"], draft["name"]) == ("UNPUBLISHED", "Ours")
    assert draft["external_study_url"].startswith(f"{URL}/?PROLIFIC_PID={{{{%PROLIFIC_PID%}}}}&")
    assert draft["filters"][0]["selected_values"] == ["1", "2"]
    assert draft["reward"] == draft["estimated_completion_time"] * 20
    assert draft["submissions_config"]["max_submissions_per_participant"] > 1
    assert offer.total == pytest.approx(20 * (offer.reward + 0.5) * 1.428, abs=0.02)
    rules = study.settings.serve
    assert (rules.reward, round(rules.fee, 3)) == (draft["reward"] / 100, 0.428)
    assert f"{offer.total:,.2f}" in cli(study, "recruit").output


@pytest.mark.parametrize(
    ("section", "setting", "problem"),
    [
        ("serve", {"hourly_rate": 7}, "minimum is 8"),
        ("serve", {"reward": 0.5}, "Raise it to at least"),
        ("serve", {"screen_out_reward": 50}, "less than"),
        ("serve", {"screen_out_reward": 0.5}, "no paid screen-outs"),
        ("workers", {"countries": '["Narnia"]'}, "not among"),
    ],
)
def test_a_draft_against_prolifics_rules_is_refused(study, prolific, section, setting, problem):
    prolific.has_screen_outs = False
    configure(study, section, **setting)
    with pytest.raises(ibc.InputError, match=problem):
        ibc.recruit(study, URL)
    assert not prolific.studies


def test_publishing_and_adding_places_need_a_yes_and_a_budget(study, prolific):
    configure(study, screen_out_reward=0.5)
    assert cli(study, f"recruit {URL} --publish --yes").exit_code == 2
    remote = prolific.studies[ibc.recruit(study, URL).id]
    assert ibc.publish_study(study).confirmed is False
    for line in "recruit --publish", "recruit --publish --json", "recruit --add-places 5":
        assert cli(study, line, input="y\n").exit_code == 0
    assert (remote["status"], remote["total_available_places"]) == ("UNPUBLISHED", 10)
    configure(study, budget=20)
    with pytest.raises(ibc.InputError, match="budget"):
        ibc.publish_study(study, confirm=True)
    configure(study, budget=500, finished_code='"OTHER"')
    with pytest.raises(ibc.InputError, match="the server has others"):
        ibc.publish_study(study, confirm=True)
    configure(study, finished_code='""')
    for line, status in (
        ("publish --yes", "ACTIVE"),
        ("pause", "PAUSED"),
        ("publish --yes", "ACTIVE"),
    ):
        assert json.loads(cli(study, f"recruit --{line} --json").stdout)["status"] == status
    assert ibc.add_places(study, 5, confirm=True).places == remote["total_available_places"] == 15
    assert remote["completion_codes"][1]["actions"][0]["slots"] == 15


def test_paying_needs_a_yes_and_pays_what_was_shown(published, prolific):
    assert ibc.pay(published).order.bonuses == {"ann": 1}
    assert "Nothing was approved or paid" in cli(published, "pay", input="y\n").output
    assert not json.loads(cli(published, "pay --json").stdout)["order"]["confirmed"]
    assert (prolific.latest("ann")["status"], prolific.batches) == ("AWAITING REVIEW", {})

    def agree(_):
        with pytest.raises(ibc.InputError, match="is running"):
            ibc.pay(published, confirm=True)
        with opened(published.database) as database:
            database.execute("UPDATE submissions SET seconds = 1200")
        return True

    assert ibc.pay(published, confirm=agree).order.confirmed
    assert (prolific.latest("ann")["status"], prolific.received()) == ("APPROVED", {"ann": 300})
    assert "Sent: 0 approvals" in cli(published, "pay --yes").output
    assert prolific.received() == {"ann": 400}


@pytest.mark.parametrize(("typed", "bonuses"), [("\n", []), ("y\n", [100])])
def test_at_a_terminal_the_sums_are_shown_and_then_it_asks(
    published, prolific, monkeypatch, typed, bonuses
):
    monkeypatch.setattr("ibc_build.cli.collecting._is_at_a_terminal", lambda: True)
    shown, question, _ = cli(published, "pay", input=typed).output.partition("[y/N]")
    assert question
    assert "To send: 1 approvals (2.00) and 1 bonuses (1.00), 4.00 with the fee." in shown
    assert prolific.latest("ann")["bonus_payments"] == bonuses


@pytest.mark.parametrize("fault", [None, "timeout", "500 after"])
def test_a_payment_that_prolific_does_not_list_yet_is_not_sent_again(
    published, prolific, monkeypatch, fault
):
    monkeypatch.setattr(prolific_api, "TIMEOUT_SECONDS", 1)
    prolific.faults, prolific.is_slow = on_paying(fault), True
    for _ in range(2):
        assert ibc.pay(published, confirm=True).unconfirmed == {"sent-1": 1}
    prolific.process()
    assert ibc.pay(published, confirm=True).unconfirmed == {}
    assert prolific.received() == {"ann": 300}


def test_a_payment_that_never_came_is_owed_again_when_that_is_certain(published, prolific):
    prolific.faults = on_paying(429)
    with pytest.raises(ibc.InputError, match="429"):
        ibc.pay(published, confirm=True)
    prolific.faults = on_paying(502)
    assert ibc.pay(published, confirm=True).unconfirmed == {"sent-2": 1}
    prolific.faults = on_paying(None)
    assert ibc.pay(published, confirm=True).order is None
    ibc.pay(published, unpaid="sent-2", confirm=True)
    assert prolific.received() == {"ann": 300}


def test_an_older_copy_elsewhere_and_bonuses_by_hand_are_reconciled(published, prolific, tmp_path):
    ibc.backup(published, tmp_path / "backup.zip")
    prolific.latest("ann")["bonus_payments"].append(30)
    assert ibc.pay(published, confirm=True).order.bonuses == {"ann": 0.7}
    elsewhere = ibc.Study(tmp_path / "elsewhere")
    ibc.restore(elsewhere, tmp_path / "backup.zip")
    assert ibc.pay(elsewhere, confirm=True).paid == 1
    assert ibc.withdraw(published, "ann").paid == 1
    assert ibc.pay(published, confirm=True).order is None
    assert prolific.received() == {"ann": 300}


def test_without_paid_screen_outs_a_worker_returns_and_is_paid_for_their_time(published, prolific):
    prolific.enter("bob")
    bob, [remote] = prolific.latest("bob"), prolific.studies.values()
    add_submission(published, "bob", 2, stage="screened_out", session=bob["id"])
    prolific.submit("bob", remote["completion_codes"][1]["code"])
    assert ibc.pay(published, confirm=True).to_review == ["bob"]
    assert (bob["status"], bob["bonus_payments"]) == ("AWAITING REVIEW", [])
    bob["status"] = "RETURNED"
    ibc.pay(published, confirm=True)
    assert prolific.received()["bob"] == 40


def test_the_token_is_never_shown_stored_or_sent_in_the_clear(published, prolific, monkeypatch):
    outputs = [cli(published, "pay --yes").output]
    prolific.faults = lambda *_: 409
    outputs.append(cli(published, "pay --json").output)
    assert "status 409" in outputs[-1]
    assert not any(TOKEN.encode() in content for content in contents(published.folder).values())
    monkeypatch.setenv("PROLIFIC_TOKEN", f"{TOKEN}\né")
    outputs.append(cli(published, "recruit").output)
    assert not any(TOKEN in output for output in outputs)
    insecure = "http://example.org", "http://127.0.0.1.example.org", "http://localhost@example.org"
    assert not any(map(prolific_api.is_secure, insecure))
    monkeypatch.setenv("PROLIFIC_TOKEN", TOKEN)
    monkeypatch.setenv("PROLIFIC_API_URL", "ftp://127.0.0.1")
    assert "must begin with https" in cli(published, "pay").output


def test_a_made_up_id_gets_nowhere_even_if_it_comes_while_prolific_is_down(
    published, prolific, monkeypatch
):
    monkeypatch.setattr(verification, "RECHECK_SECONDS", 0.1)
    with ibc.serve(published, port=0) as server:

        def visit(query):
            return Worker(server.opening.url, query, gold_by_phrase(published))

        real = prolific.enter("bob")
        made_up = "PROLIFIC_PID=eve&SESSION_ID=none"
        for query in made_up, real.replace("bob", "eve"), "PROLIFIC_PID=eve", "worker=eve":
            assert visit(query).page.status == 403
        assert visit(real).send().status == 200
        prolific.faults = lambda *_: 503
        honest, eve = visit(prolific.enter("cy")), visit(made_up)
        assert honest.send().status == eve.send().status == 200
        prolific.faults = lambda *_: None
        eventually(lambda: eve.open().status == 403)
        assert honest.until().page.code
    assert ibc.pay(published).unlisted == ["eve"]


def test_fifty_workers_from_draft_to_payment_get_exactly_what_they_earned(
    study, prolific, monkeypatch, tmp_path
):
    configure(study, batch=2, min_seconds=0, screen_out_reward=0.2)
    configure(study, "workers", quiz_size=1, quiz_pass=1)
    rng, earned, gold = Random(0), {}, gold_by_phrase(study)
    calls = count(1)
    prolific.faults = lambda *_: 429 if next(calls) % 3 == 0 else None
    reward = round(ibc.recruit(study, URL, places=50).reward * 100)
    ibc.publish_study(study, confirm=True)
    with ibc.serve(study, port=0) as server:
        for number in range(50):
            name, seconds = f"{number:024x}", rng.randrange(30, 900)
            fate = ["out", "RETURNED", "TIMED-OUT", "REJECTED", *["finished"] * 6][number % 10]
            worker = Worker(server.opening.url, prolific.enter(name), gold, "--" * (fate == "out"))
            if fate in ("out", "finished"):
                prolific.submit(name, worker.until().page.code)
            else:
                worker.send()
                prolific.latest(name)["status"] = fate
            wage, least = math.ceil(seconds / 3), {"out": 20, "finished": reward}.get(fate, 0)
            earned[name] = seconds, 0 if fate == "REJECTED" else max(wage, least)
    with opened(study.database) as database:
        update = "UPDATE submissions SET seconds = ? WHERE worker = ?"
        database.executemany(update, [(seconds, name) for name, (seconds, _) in earned.items()])
        assert scalar(database, "SELECT count(*) FROM submissions") == 50
    earned = {name: cents for name, (_, cents) in earned.items()}
    unpaid, folder = copy.deepcopy(prolific.submissions), tmp_path / "copy"

    def start_again():
        shutil.rmtree(folder, ignore_errors=True)
        prolific.submissions, prolific.unprocessed = copy.deepcopy(unpaid), []
        return ibc.Study(shutil.copytree(study.folder, folder))

    def finish(study):
        """Too early, then once Prolific has caught up, and then a day later."""
        ibc.pay(study, confirm=True)
        prolific.process()
        with monkeypatch.context() as later:
            later.setattr(payments, "LOST_AFTER_SECONDS", 0)
            ibc.pay(study, confirm=True)
        prolific.process()
        assert prolific.received() == earned
        assert all(each["status"] != "AWAITING REVIEW" for each in prolific.submissions.values())

    prolific.is_slow = True
    with monkeypatch.context() as patch:
        patch.setattr(prolific_api, "TIMEOUT_SECONDS", 1)
        patch.setattr("ibc_build.server.payout.MOST_IN_A_BATCH", 20)
        prolific.faults = lambda _, path: (
            429 if next(calls) % 3 == 0 else "timeout" if path.endswith("/pay/") else None
        )
        finish(start_again())
    prolific.faults = on_paying(None)
    for step in count():
        copied = start_again()
        status, output = run("pay --yes", folder, "kill", step)
        finish(copied)
        if status == 0:
            break
        assert status == -signal.SIGKILL, output
    assert step >= 10
