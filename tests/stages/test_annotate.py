import asyncio
import json
import socket
import subprocess
import sys
import time

import pytest
from chat_stand_in import HANG, USAGE, StandIn, completion, gold_answers, last_text, pieces
from filelock import FileLock
from starlette.responses import JSONResponse, RedirectResponse, Response
from support import contents, set_setting
from typer.testing import CliRunner

import ibc_build as ibc
from ibc_build.aggregation.worker_scores import screen_workers
from ibc_build.cli import app
from ibc_build.platforms.language_models import worker
from ibc_build.platforms.language_models.store import (
    read_model_answers,
    read_runs,
    read_sentence_answers,
)
from ibc_build.study.outputs import read_output, write_parquet
from ibc_build.study.provenance import read_provenance
from ibc_build.tasks.gold import read_key
from ibc_build.tasks.table import TASKS, phrases_by_task, read_tasks
from ibc_build.treebank.columns import with_metadata

KEY = "sk-stand-in-0123456789"


@pytest.fixture(autouse=True)
def _quick_and_keyless(monkeypatch):
    monkeypatch.setattr(worker, "FIRST_WAIT", 0.001)
    for name in "OPENAI_API_KEY", "IBC_BUILD_API_KEY":
        monkeypatch.delenv(name, raising=False)


@pytest.fixture(scope="module")
def _server():
    with StandIn(None) as server:
        yield server


@pytest.fixture
def server(_server, study):
    """It knows the gold, and finds all else neutral. The gold is cut to 20 paths, for speed."""
    lines = study.gold.read_text().splitlines(keepends=True)
    study.gold.write_text("".join([lines[0], *lines[1 :: (len(lines) - 1) // 20][:20]]))
    known = gold_answers(study)
    _server.known = known
    _server.able = _server.reply = lambda body: known.get(last_text(body), "neutral")
    for record in _server.bodies, _server.headers, _server.on_arrival:
        record.clear()
    return _server


@pytest.fixture
def run(study, server):
    def run(**options):
        return ibc.annotate(study, **{"endpoint": server.url, "model": "m", "limit": 3} | options)

    return run


def command(study, server, *options):
    where = ["--study", str(study.folder), "--endpoint", server.url]
    return ["annotate", *where, "--model", "m", *options]


def error(status, headers=None, **fields):
    return JSONResponse({"error": fields}, status, headers)


def standing(study):
    """The model's row among the workers, as `aggregate` scores them."""
    tasks, settings = read_tasks(study.tasks), study.settings
    key = read_key(study.gold, settings.scheme.answers, phrases_by_task(tasks))
    answers = read_model_answers(study.model_answers)
    [row] = screen_workers(answers, tasks, key, settings.workers)[0].itertuples()
    return row


def test_a_model_takes_the_gold_and_then_sees_paths_one_phrase_at_a_time(study, server, run):
    result = run()
    assert (result.stopped, result.finished, result.gold.correct) == (None, 3, 20)
    assert result.answered == result.estimate.requests == len(server.bodies)
    assert (standing(study).status, standing(study).tasks) == ("trusted", 3)
    assert set(read_model_answers(study.model_answers)["kind"]) == {"model"}

    tasks = read_tasks(study.tasks)
    paths = phrases_by_task(tasks)
    revealed = {
        tuple(path[: n + 1]): task for task, path in paths.items() for n in range(len(path))
    }
    asked = [revealed[tuple(piece["text"] for piece in pieces(body))] for body in server.bodies]
    assert set(asked[:-18]) <= set(tasks.loc[tasks["gold"], "id"])
    assert {name for body in server.bodies for name in pieces(body)[-1]} == {"piece", "of", "text"}
    said = [each["content"] for each in server.bodies[-1]["messages"][2::2]]
    assert said == ['{"answer": "neutral"}'] * 5

    [system] = {body["messages"][0]["content"] for body in server.bodies}
    [record] = read_runs(study.model_answers)
    assert study.settings.scheme.instructions in system == record["prompt"]
    assert server.bodies[0] == record["settings"] | {
        "model": "m",
        "messages": server.bodies[0]["messages"],
    }
    server.bodies.clear()
    assert (run(model="M").finished, server.bodies) == (3, [])


def test_it_sees_the_context_that_workers_see(study, server, run):
    tasks = read_tasks(study.tasks).assign(context_before="Before.", context_after="")
    schema = with_metadata(TASKS, tasks.columns)
    write_parquet(study.tasks, tasks, schema, read_provenance(study.tasks))
    assert run().finished == 3
    shown = {(each["before"], each["after"]) for body in server.bodies for each in pieces(body)}
    assert shown == {("Before.", "")}


def test_its_answers_reach_aggregate_and_a_backup_but_make_no_label(study, run, tmp_path):
    run()
    assert ibc.aggregate(study).sentences == 0
    assert set(read_output(study.judgments)["kind"]) == {"model"}
    ibc.backup(study, tmp_path / "backup.zip")
    ibc.restore(copy := ibc.Study(tmp_path / "copy"), tmp_path / "backup.zip")
    assert read_model_answers(copy.model_answers).equals(read_model_answers(study.model_answers))


def test_a_failed_quiz_stands_and_only_a_changed_prompt_has_a_second_attempt(study, server, run):
    server.reply = lambda _: "unsure"
    first = run()
    assert (first.stopped, first.gold.quiz_seen, first.finished) == ("gold", 8, 0)
    seen = set(map(last_text, server.bodies))

    server.bodies.clear()
    assert (run().gold, server.bodies) == (first.gold, [])
    assert run(reply_tokens=50).gold.attempt == 2
    assert len(server.known.keys() & set(map(last_text, server.bodies)) - seen) == 8

    server.reply, server.bodies[:] = server.able, []
    assert (run(reply_tokens=60).stopped, server.bodies) == ("gold", [])
    assert (standing(study).status, standing(study).quiz_attempts) == ("failed_quiz", 2)
    with pytest.raises(ibc.InputError, match="has failed"):
        run(screen=True)


def test_a_second_attempt_can_pass(study, server, run):
    server.reply = lambda _: "unsure"
    run()
    server.reply = server.able
    result = run(reply_tokens=50)
    assert (result.stopped, result.gold.seen, standing(study).status) == (None, 12, "trusted")


def test_passing_the_quiz_is_not_enough(study, server, run):
    def reply(body):
        met = server.known.keys() & set(map(last_text, server.bodies))
        return server.able(body) if len(met) <= 8 else "unsure"

    server.reply = reply
    result = run()
    assert (result.stopped, result.gold.quiz_correct, result.finished) == ("gold", 8, 0)
    assert result.gold.status == standing(study).status == "removed"


def test_a_changed_prompt_must_pass_too_and_is_the_same_worker(study, server, run):
    run(limit=1)
    set_setting(study, "question", '"Left or right?"')
    server.reply = lambda _: "unsure"
    result = run()
    assert (result.stopped, result.gold.rechecked, result.finished) == ("gold", True, 1)
    set_setting(study, "question", '"Right or left?"')
    server.reply = server.able
    assert run().finished == standing(study).tasks == 3
    assert not read_model_answers(study.model_answers).duplicated(["task", "step"]).any()


def test_a_server_that_takes_any_name_is_one_model(study, server, run):
    server.reply = lambda _: completion('{"answer": "unsure"}', "tiny.gguf")
    run()
    with pytest.raises(ibc.InputError, match="--model m"):
        run(model="another")
    assert standing(study).worker == "model:m"


def test_refusals_and_malformed_replies_are_counted_and_not_asked_again(study, server, run):
    replies = iter(
        [
            completion(None, refusal="No."),
            completion("", finish_reason="content_filter"),
            error(400, code="content_filter"),
            completion("I think it is liberal."),
            completion('{"answer": "libertarian"}'),
            completion('{"answer": "liberal', finish_reason="length"),
            JSONResponse({"choices": []}),
        ]
    )
    server.reply = lambda _: next(replies, "liberal")
    result = run(screen=True, limit=9)
    assert (result.answered, result.refused, result.malformed) == (2, 3, 4)
    assert read_sentence_answers(study.model_answers)["answer"].tolist() == ["liberal"] * 2
    assert run(screen=True, limit=9).estimate.requests == 0


def test_screening_reads_whole_candidates_in_the_order_of_their_ids(study, server, run):
    candidates = read_output(study.candidates).sort_values("id")[:5]
    run(screen=True, limit=5)
    assert sorted(map(last_text, server.bodies)) == sorted(candidates["text"])
    assert read_sentence_answers(study.model_answers)["id"].tolist() == candidates["id"].tolist()
    assert read_model_answers(study.model_answers).empty


def test_errors_and_hangs_are_tried_again(server, run):
    faults = iter([error(429), error(503), error(500), HANG, Response("<html>")])
    server.reply = lambda _: next(faults, "neutral")
    result = run(screen=True, limit=5, timeout=1)
    assert (result.stopped, result.answered) == (None, 5)
    assert result.errors >= 5


def test_the_wait_that_a_server_asks_for_is_kept(server, run, monkeypatch):
    waits, sleep = [], asyncio.sleep
    monkeypatch.setattr(asyncio, "sleep", lambda s: sleep(waits.append(s) or 0 if s > 1 else s))
    faults = iter([error(429, {"Retry-After": "7"}), error(503, {"retry-after-ms": "2500"})])
    server.reply = lambda _: next(faults, "neutral")
    assert (run(screen=True, limit=1).answered, waits) == (1, [7, 2.5])


def test_a_request_that_keeps_failing_is_left_for_the_next_run(server, run):
    server.reply = lambda body: error(500) if body == server.bodies[0] else "neutral"
    assert run(screen=True).stopped == "errors"
    server.reply = server.able
    assert run(screen=True).answered == 1


@pytest.mark.parametrize(
    ("response", "message"),
    [
        (error(401, message=f"Wrong key {KEY}"), "IBC_BUILD_API_KEY"),
        (error(404, message=f"No model for {KEY}"), "Check --model"),
        (error(400, message=f"Bad {KEY}"), "keep failing"),
        (error(429, code="insufficient_quota"), "no credit"),
        (error(429, {"Retry-After": "86400"}), "86,400 seconds"),
        (RedirectResponse("/v1/chat/completions"), "status 307"),
        (completion("", finish_reason="length"), "--reply-tokens"),
    ],
)
def test_a_fault_of_the_endpoint_ends_the_run_and_costs_no_attempt(
    study, server, run, monkeypatch, response, message
):
    monkeypatch.setenv("IBC_BUILD_API_KEY", KEY)
    server.reply = lambda _: response
    with pytest.raises(ibc.InputError, match=message) as caught:
        run()
    assert KEY not in str(caught.value)
    assert len(server.bodies) <= 8
    assert read_model_answers(study.model_answers).empty


def test_a_server_that_is_down_is_named(run):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(ibc.InputError, match="cannot connect"):
            run(endpoint=f"http://127.0.0.1:{unused.getsockname()[1]}/v1")


def test_settings_that_a_model_rejects_are_left_out(study, server, run):
    def reply(body):
        rejected = {"logprobs", "temperature"} & body.keys()
        return error(400, message=f"Unsupported: {min(rejected)}") if rejected else "neutral"

    server.reply = reply
    assert run(screen=True).answered == 3
    [record] = read_runs(study.model_answers)
    assert set(record["settings"]) == {"response_format", "max_completion_tokens"}


def test_the_cap_holds_with_requests_in_flight_and_over_several_runs(server, run):
    options = {"screen": True, "limit": 60, "input_price": 1000, "output_price": 0}
    each = USAGE["prompt_tokens"] / 1000
    first = run(**options)
    assert first.stopped == "cap"
    assert 7 < first.cost == pytest.approx(len(server.bodies) * each)
    assert first.cost <= 10
    assert run(**options).answered == 0
    assert (run(**options, max_cost=30).stopped, len(server.bodies)) == (None, 60)


def test_a_dry_run_sends_and_stores_nothing(study, server, run, monkeypatch):
    assert run(dry_run=True).estimate.cost == 0
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    estimate = run(dry_run=True).estimate
    assert estimate.prices_assumed
    assert estimate.cost == (5 * estimate.input_tokens + 25 * estimate.output_tokens) / 1e6 > 0
    assert (server.bodies, study.model_answers.exists()) == ([], False)


def test_only_the_key_comes_from_the_environment_and_it_is_not_kept(study, server, monkeypatch):
    with StandIn(server.able) as other:
        for name in "OPENAI_BASE_URL", "HTTP_PROXY", "ALL_PROXY":
            monkeypatch.setenv(name, other.address)
        for name in "NO_PROXY", "no_proxy":
            monkeypatch.setenv(name, "")
        monkeypatch.setenv("OPENAI_ORG_ID", "private")
        monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Token: private\nAuthorization: private")
        monkeypatch.setenv("IBC_BUILD_API_KEY", KEY)
        server.reply = lambda _: completion('{"answer": "neutral"}', KEY)
        result = CliRunner().invoke(app, command(study, server, "--screen", "--limit", "2"))
    assert (result.exit_code, other.bodies) == (0, [])
    assert [each["authorization"] for each in server.headers] == [f"Bearer {KEY}"] * 2
    assert "private" not in str(server.headers)
    assert KEY not in result.output + str(contents(study.folder))


def test_the_command_says_why_it_stopped(study, server):
    server.reply = lambda _: "unsure"
    result = CliRunner().invoke(app, command(study, server))
    assert result.exit_code == 1
    assert "m has 0 of 8 right in the quiz" in result.stdout
    assert "To ask:" in result.stderr
    again = CliRunner().invoke(app, command(study, server, "--json"))
    assert json.loads(again.stdout)["gold"]["status"] == "failed_quiz"


def test_it_runs_inside_an_event_loop(run):
    async def cell():
        return run(screen=True)

    assert asyncio.run(cell()).finished == 3


def test_two_runs_cannot_overlap(study, run):
    with FileLock(study.folder / ".annotating"), pytest.raises(ibc.InputError, match="already"):
        run()


@pytest.mark.parametrize(
    "options",
    [{"max_cost": float("nan")}, {"input_price": 1}, {"limit": -1}, {"model": ""}, {"timeout": 0}],
)
def test_bad_options_are_refused(run, options):
    with pytest.raises(ibc.InputError, match=next(iter(options)).replace("_", "-")):
        run(**options)


def test_a_killed_run_had_32_in_flight_and_no_stored_answer_is_asked_again(study, server, run):
    """The small version of benchmarks/annotate.py."""
    server.reply = lambda body: server.able(body) if len(server.bodies) < 180 else HANG
    arguments = [sys.executable, "-m", "ibc_build", *command(study, server, "--limit", "40")]
    with subprocess.Popen(arguments, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None and (len(server.bodies) < 180 or server.in_flight < 32):
            time.sleep(0.02)
        process.kill()
    assert max(server.on_arrival) == 32
    stored = len(read_model_answers(study.model_answers))
    assert stored >= 180 - 32

    server.reply, server.bodies[:] = server.able, []
    assert run(limit=40).finished == 40
    assert len(read_model_answers(study.model_answers)) == stored + len(server.bodies)


def test_answers_that_a_lost_store_had_are_not_bought_again(study, run, server):
    run(limit=1)
    older = study.model_answers.read_bytes()
    run(limit=2)
    ibc.aggregate(study)
    assert run(limit=2).answered == 0
    server.bodies.clear()
    for harm in lambda: study.model_answers.write_bytes(older), study.model_answers.unlink:
        harm()
        with pytest.raises(ibc.InputError, match="would be bought again"):
            run()
    assert not server.bodies
