import html
import json
import os
import re
import sqlite3
import subprocess
import sys
from contextlib import ExitStack
from dataclasses import replace

import httpx
import pandas as pd
import pytest
from support import Crowd, configure, contents, made_up_corpus, read_csv
from visitors import Page, Worker, eventually, gold_by_phrase

import ibc_build as ibc
from ibc_build.server.job import Job
from ibc_build.stages.shared import job_files
from ibc_build.study.catalogue import shipped
from ibc_build.tasks.table import phrases_by_task


@pytest.fixture
def running():
    with ExitStack() as servers:
        yield servers


@pytest.fixture
def start(study, running):
    """Starts the server, with batches of five, and returns a way to send a worker to it."""

    def start(**settings):
        running.close()
        configure(study, **{"batch": 5} | settings)
        opening = running.enter_context(ibc.serve(study, port=0)).opening
        gold = gold_by_phrase(study)

        def visit(query, marks="", **more):
            return Worker(
                opening.url, query if "=" in query else f"worker={query}", gold, marks, **more
            )

        visit.opening = opening
        return visit

    return start


def statuses(study):
    ibc.aggregate(study)
    return read_csv(study.workers).set_index("worker")["status"].to_dict()


def overview(visit):
    return httpx.get(visit.opening.researcher_url, trust_env=False).text


def answers(study):
    with sqlite3.connect(study.database) as database:
        return [
            answer for (answer,) in database.execute("SELECT answer FROM answers ORDER BY time")
        ]


def test_three_workers_make_a_treebank_while_the_server_runs(study, start):
    visit = start(batch=10, ask_politics="true")
    for name in "ann", "bob", "cy":
        worker = visit(f"PROLIFIC_PID={name}&STUDY_ID=s&SESSION_ID={name}1").until("One last")
        page = worker.send(politics="neither" if name == "ann" else "")
        assert f"complete?cc={visit.opening.finished_code}" in page.text
    result = ibc.aggregate(study)
    assert (result.sentences, result.counted_judgments, result.simulated) == (8, 24, False)
    workers = read_csv(study.workers)
    assert (
        workers[["gold_seen", "gold_correct", "tasks"]].values.tolist() == [["10", "10", "8"]] * 3
    )
    assert workers["politics"].tolist() == ["neither", "", ""]
    assert "8 of 120 tasks" in overview(visit)
    assert "liberal-" not in "".join(page.text for page in worker.seen)  # how authors' names start
    visit("di").until("Quiz sentence 1").step()
    assert "1 of them not yet aggregated" in ibc.status(study).steps[2].detail


def test_no_page_has_a_longer_phrase_or_tells_gold_from_a_task(study, start):
    worker = start()("ann").until()
    longer = {
        short: [phrase for phrase in phrases if len(phrase) > len(short)]
        for phrases in phrases_by_task(pd.read_parquet(study.tasks)).values()
        for short in phrases
    }
    pages = [page for page in worker.seen if page.phrase]
    for page in pages:
        text = re.sub("</?mark>", "", page.text)
        assert not [phrase for phrase in longer[page.phrase] if phrase in text]
        assert not re.search(r"s[0-9a-f]{16}", page.text)
    firsts = [page.text for page in pages if re.match("Sentence .*: Piece 1 ", page.title)]
    shapes = {
        re.sub(r'(?s)<blockquote.*</blockquote>|value=".*?"|\d+', "", text) for text in firsts
    }
    assert (len(firsts), len(shapes)) == (5, 1)


def test_no_old_or_repeated_form_changes_an_answer(study, start):
    worker = start()("ann").until("Quiz sentence 1")
    first = worker.page
    second = worker.send(answer="neutral")
    for answer in "neutral", "liberal":
        page = worker.send(first, answer=answer)
        assert (page.phrase, "first answer stands" in page.text) == (second.phrase, True)
    worker.send(worker.seen[0])
    assert (worker.open().phrase, "stands" in worker.page.main) == (second.phrase, False)
    assert worker.send(answer="yes").status == 400
    assert answers(study) == ["neutral"]


def test_the_quiz_has_two_attempts_which_a_reload_or_restart_does_not_reset(study, start):
    visit = start()
    second_time = visit("ann", "---+++++" + "--++++++").until()
    assert second_time.page.code == visit.opening.finished_code
    asked = [page.phrase for page in second_time.seen if page.phrase in second_time.gold]
    assert len(asked) == len(set(asked)) == 17

    failing = visit("bob", "-" * 16).until("One more attempt")
    visit = start()
    failing.link = f"{visit.opening.url}?worker=BOB"
    assert "You had 0 right, and needed 6 of 8" in failing.open().main
    assert failing.until().page.code == failing.open().code == visit.opening.screened_out_code
    assert statuses(study) == {"ann": "trusted", "bob": "failed_quiz"}


def test_made_up_ids_learn_no_hidden_gold(start):
    visit = start(batch=20)
    explained, hidden = set(), set()
    for name in "abc":
        for page in (worker := visit(name, "-" * 8).until()).seen:
            if page.phrase in worker.gold:
                (explained if page.title.startswith("Quiz") else hidden).add(page.phrase)
    assert len(explained) == 16
    assert hidden
    assert not hidden & explained


def test_a_removed_workers_tasks_go_back_and_they_are_paid(study, start):
    visit = start(batch=50, reward=2, screen_out_reward=0.5)
    bad = visit("PROLIFIC_PID=bad", "++++++--" + "-" * 9).until()
    assert (bad.page.code, "ends early" in bad.page.text) == (visit.opening.finished_code, True)
    assert "0 judgments so far, and 360 to go" in overview(visit)
    assert statuses(study) == {"bad": "removed"}
    assert read_csv(study.workers)["gold_seen"].tolist() == ["11"]
    assert ibc.pay(study).rewards == 2


def test_an_id_alone_neither_shows_nor_gives_answers(study, start):
    visit = start()
    ann = visit("ann").until("Quiz sentence 1")
    ann.step()
    bob = visit("bob").until("Quiz sentence 1")
    stranger = visit("ANN")
    assert (stranger.page.status, stranger.page.phrase) == (403, None)
    assert stranger.send(ann.page, answer="neutral").status == 403
    assert bob.send(ann.page, answer="neutral").status == 403
    assert bob.open(ann.link).status == 403
    assert len(answers(study)) == 1

    researcher = visit.opening.researcher_url
    for url in researcher[:-1], researcher.split("?")[0], researcher + "é":
        assert stranger.browser.get(url).status_code == 403
        assert stranger.browser.post(url, data={"release": "ann"}).status_code == 403
    assert stranger.open().status == 403
    httpx.post(researcher, data={"release": "ann"}, trust_env=False)
    stranger.open()
    assert stranger.send().phrase == ann.page.phrase
    assert ann.open().status == 403


def test_behind_https_the_cookie_is_kept_off_plain_http(start):
    link = f"{start().opening.url}?worker=ann"
    plain, proxied = (
        httpx.get(link, headers={"X-Forwarded-Proto": scheme}, trust_env=False).headers[
            "set-cookie"
        ]
        for scheme in ("http", "https")
    )
    assert ("Secure" in plain, "Secure" in proxied, "HttpOnly" in proxied) == (False, True, True)


def test_the_command_prints_its_links_at_once_and_ends_cleanly(study):
    command = [
        sys.executable,
        "-m",
        "ibc_build",
        "serve",
        "--port",
        "0",
        "--json",
        "--study",
        study.folder,
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as server:
        url = json.loads(server.stdout.readline())["url"]
        Worker(url, "worker=ann", {}).send()
        server.terminate()
    assert (server.returncode, url[:17]) == (0, "http://127.0.0.1:")
    assert [file.name for file in study.folder.glob("judgments.sqlite*")] == ["judgments.sqlite"]


def test_opening_a_link_records_nothing_and_claims_no_id(study, start):
    visit = start()
    visit("ann")
    assert ibc.pay(study).submissions == 0
    assert visit("ann").send().title == "What to do"


def test_forged_oversized_and_too_frequent_requests_are_refused(start):
    visit = start()
    ann = visit("ann").until("Quiz sentence 1")
    page = ann.page
    assert ann.send(page, turn="1.1:0.0.abc", answer="liberal").status == 403
    assert ann.send(page, answer="x" * 5000).status == 413
    for name in "%3Cscript%3E", "=1%2B1", "{{%25PROLIFIC_PID%25}}", "a" * 81, "a%0Ab", "Émile":
        refused = visit(f"worker={name}").page
        assert (refused.status, refused.text.count("<script>")) == (400, 1)
    assert any(ann.open().status == 429 for _ in range(5000))
    assert visit("bob").page.status == 200
    eventually(lambda: ann.open().phrase == page.phrase)


def test_the_allow_list_and_the_cap_on_newcomers(study, start):
    study.allowed.write_text("\ufeffAnn\r\nbob, cy\r\n")
    visit = start(new_workers_per_hour=2)
    assert visit("eve").page.status == 403
    late = visit("cy")
    assert [visit(name).send().title for name in ("ann", "bob")] == ["What to do"] * 2
    assert late.send().status == 429
    ibc.pay(study)
    assert read_csv(study.pay)["worker"].tolist() == ["Ann", "bob"]


def test_the_budget_counts_fee_and_screen_outs_and_keeps_room_for_those_at_work(start):
    visit = start(reward=4, screen_out_reward=1, fee=0.5, budget=13.5)
    visit("PROLIFIC_PID=out", "-" * 16).until()
    ann, bob = (visit(f"PROLIFIC_PID={name}").until("Quiz") for name in ("ann", "bob"))
    assert visit("cy").page.title == "The study is busy"
    for worker in ann, bob:
        worker.until("Sentence 5").until()
    assert "13.50 of 13.50" in overview(visit)
    assert visit("cy").page.title == "The study is full"


def test_each_submission_on_prolific_is_a_batch_of_its_own(study, start):
    visit = start()
    ann = visit("PROLIFIC_PID=ann&SESSION_ID=one").until()
    first, ann.link = ann.link, ann.link.replace("one", "two")
    assert ann.open().code is None
    ann.seen.clear()
    assert not [page for page in ann.until().seen if page.title.startswith("Quiz")]
    assert ann.open(first).code
    assert ibc.aggregate(study).counted_judgments == 8

    bob = visit("PROLIFIC_PID=bob&SESSION_ID=b1", "-" * 16).until()
    assert bob.open(bob.link.replace("b1", "b2")).title == "You have taken part already"


def test_a_withdrawn_worker_is_in_no_file_and_cannot_come_back(study, start):
    visit = start(reward=3)
    leaver = visit("PROLIFIC_PID=leaver-77&SESSION_ID=leaver-session").until()
    visit("PROLIFIC_PID=stayer").until()
    crowd = Crowd(study).admit("leaver-77")
    ibc.aggregate(study, crowd.save())
    ibc.pay(study)

    assert ibc.withdraw(study, "Leaver-77").reward == 3
    assert not [name for name, content in contents(study.folder).items() if b"leaver" in content]
    assert set(pd.read_parquet(study.judgments)["worker"]) == {"stayer"}
    with pytest.raises(ibc.InputError, match="stale"):
        ibc.train(study)
    assert ibc.aggregate(study, crowd.save()).counted_judgments == 4
    assert list(statuses(study)) == ["stayer"]
    eventually(lambda: leaver.open().title == "You have taken part already")
    assert "8.00 of 5,000.00" in overview(visit)
    with pytest.raises(ibc.InputError, match="no worker 'nobody'"):
        ibc.withdraw(study, "nobody")


def test_the_server_and_a_platform_share_the_work(study, start):
    ibc.aggregate(study, ibc.simulate(study).file)
    crowd = Crowd(study).admit("1", "2", "3")
    for number, task in enumerate(crowd.tasks):
        for worker in "12" if number < 2 else "123":
            crowd.judge(worker, task, "liberal")
    assert start().opening.judgments_needed == 360
    ibc.aggregate(study, crowd.save())
    visit = start()
    visit("ann").until()
    assert visit("bob").page.title == "The study is full"
    result = ibc.aggregate(study)
    assert (result.counted_judgments, result.unfinished_tasks) == (360, 0)


def test_the_server_follows_edits_and_records_each_version_of_the_consent(study, start):
    visit = start()
    visit("ann").send()
    reader = visit("bob")
    study.toml.write_text(study.toml.read_text().replace("This is a research", "<b>A {{ new }}"))
    eventually(lambda: "&lt;b&gt;A {{ new }}" in visit("cy").page.text)
    assert "changed while you were reading" in reader.send().main
    reader.send()
    ibc.pay(study)
    assert read_csv(study.pay)["consent"].nunique() == 2

    configure(study, budget='"lots"')
    eventually(lambda: "serve.budget" in overview(visit))
    assert reader.send().phrase


def test_a_wrong_key_shows_on_the_researchers_page_and_correcting_it_rescores(study, start):
    gold, right = read_csv(study.gold), study.gold.read_text()
    visit = start()
    phrase = next(
        page.phrase for page in visit("a").until().seen if page.phrase in gold["phrase"].values
    )
    truth = gold_by_phrase(study)
    gold.loc[gold["phrase"] == phrase, "answer"] = "unsure"
    gold.to_csv(study.gold, index=False)
    visit = start()
    for name in "bc":
        Worker(visit.opening.url, f"worker={name}", truth).until()
    assert phrase in html.unescape(re.search('(?s)id="gold".*?</table>', overview(visit))[0])
    study.gold.write_text(right)
    eventually(lambda: 'id="gold"' not in overview(visit))


def test_what_stops_a_server_from_starting(study, start, tmp_path):
    port = httpx.URL(start().opening.url).port
    with pytest.raises(ibc.InputError, match="a server is running"):
        ibc.serve(study, port=0)
    other = ibc.Study(tmp_path / "other")
    other.folder.mkdir()
    for file in study.toml, study.gold, study.tasks:
        (other.folder / file.name).write_bytes(file.read_bytes())
    with pytest.raises(ibc.InputError, match="another --host or --port"):
        ibc.serve(other, port=port)
    other.database.write_text("not a database, but long enough to look like one")
    with pytest.raises(ibc.InputError, match="Restore it"):
        ibc.serve(other, port=0)
    other.database.unlink()
    read_csv(other.gold)[:16].to_csv(other.gold, index=False)
    with pytest.raises(ibc.InputError, match="take 16 gold paths"):
        ibc.serve(other, port=0)


def export_of(write, rows, name="export.csv", age=0):
    file = write(name, f"Submission id,Participant id,Status\n{rows}\n")
    os.utime(file, (file.stat().st_mtime - age + 1,) * 2)
    return file


def test_a_new_submission_in_mid_batch_goes_on_and_leaves_the_old_one_on_record(
    study, start, write
):
    ann = start()("PROLIFIC_PID=ann&STUDY_ID=a&SESSION_ID=one").until("Sentence 4")
    ibc.pay(study, export_of(write, "one,ann,RETURNED"))
    first, ann.link = ann.link, ann.link.replace("ID=a&SESSION_ID=one", "ID=b&SESSION_ID=two")
    assert ann.open().title.startswith("Sentence 4")
    assert ann.until().page.code == ann.open(first).code
    ibc.pay(study)
    assert read_csv(study.pay)[["study", "session", "outcome", "listing"]].values.tolist() == [
        ["a", "one", "superseded", "returned"],
        ["b", "two", "finished", "unchecked"],
    ]
    assert ibc.aggregate(study).counted_judgments == 4
    assert pd.read_csv(study.pay)["bonus"][0] == 0


def test_the_card_tells_of_second_attempts_and_a_lost_database_is_noticed(study, start, running):
    visit = start()
    visit("ann", "-" * 8).until()
    visit("bob").until()
    figures = ibc.aggregate(study).workers
    assert (figures.quiz_pass_rate, figures.first_attempt_pass_rate) == (1, 0.5)
    ibc.release(study)
    assert "first of two attempts | 50.0%" in (study.release / "README.md").read_text()
    running.close()
    study.database.unlink()
    with pytest.raises(ibc.InputError, match="bought again"):
        start()


def press(visit, **button):
    return httpx.post(visit.opening.researcher_url, data=button, trust_env=False)


@pytest.fixture
def quick(study, start):
    """Like `start`, with a quiz of one sentence and batches of one task."""
    configure(study, "workers", quiz_size=1, quiz_pass=1)
    return lambda **settings: start(**{"batch": 1, "gold_every": 10**9} | settings)


def test_an_answer_that_comes_too_soon_is_not_taken_and_the_page_says_so_once(study, quick):
    ann = quick(min_seconds=30)("ann").until("Quiz")
    before, after = ann.page, ann.send(answer="neutral")
    assert (after.phrase, answers(study)) == (before.phrase, [])
    assert after.main.index("</form>") < after.main.index("not taken")
    assert "not taken" not in ann.open().main


def test_a_bad_id_can_be_typed_again_and_dead_ends_give_the_contact(quick):
    visit = quick(contact='"<jo@example.org>"')
    for name in "Jane Doe", "José":
        page = visit(name).page
        assert (page.status, f'name="worker" value="{name}"' in page.text) == (400, True)
    visit("ann").send()
    assert "&lt;jo@example.org&gt;" in visit("ann").page.text


def test_a_student_is_told_what_the_code_is_for_and_takes_a_second_batch(study, quick):
    visit = quick()
    ann = visit("ann").until()
    assert "Send this code" in ann.page.main
    ann.open(visit.opening.url + re.search(r'href="(\?.*?)">Take another', ann.page.main)[1])
    assert ann.until().page.code == visit.opening.finished_code
    assert ibc.aggregate(study).counted_judgments == 2
    assert "Take another" not in visit("PROLIFIC_PID=bob").until().page.main

    ann.open(f"{visit.opening.url}?worker=ann&SESSION_ID=third")
    ann.until("Sentence 1").step()
    table = re.search('(?s)id="workers".*?</table>', overview(visit))[0]
    rows = [re.split("<t[dh][^>]*>", row) for row in table.split("<tr>")[2:]]
    assert [row[-4] for row in rows] == ["0", "1", "1", "1"]
    assert table.count(">ann<") == 1


def test_the_researcher_pauses_newcomers_even_across_a_restart(quick):
    visit = quick()
    ann = visit("ann").until("Quiz")
    press(visit, paused="yes")
    assert ann.until().page.code
    visit = quick()
    assert visit("bob").page.title == "The study is paused"
    assert ">Resume<" in overview(visit)
    press(visit, paused="no")
    assert visit("bob").page.title == "Before you start"


def test_the_researcher_retires_gold_and_hears_when_an_edit_has(study, start):
    gold = read_csv(study.gold)
    gold.loc[18:, "retired"] = "yes"
    gold.to_csv(study.gold, index=False)
    visit = start()
    first, second, *_ = re.findall('name="retire" value="(.*?)"', overview(visit))
    assert [press(visit, retire=task).status_code for task in (first, first, second)] == [
        303,
        303,
        400,  # The quiz would be short of gold.
    ]
    assert (read_csv(study.gold)["retired"] == "").sum() == 17
    assert first not in overview(visit)
    assert "has retired" not in overview(visit)

    gold.loc[0, "path"] = "Indeed, " + gold.loc[0, "path"]
    gold.to_csv(study.gold, index=False)
    eventually(lambda: "An edit to gold.csv has retired 1 of" in overview(visit))


def test_the_researchers_page_has_plain_words_charts_and_the_time_left(study, quick):
    visit = quick(reward=3, fee=0)
    assert 'id="left">unknown' in overview(visit)
    visit("PROLIFIC_PID=ann").until()
    visit("PROLIFIC_PID=bob", "--").until()
    with sqlite3.connect(study.database) as database:
        database.execute("UPDATE submissions SET listing = 'timed_out' WHERE worker = 'bob'")
    text = re.sub("<.*?>", " ", Page(overview(visit)).main)
    assert "screened out, timed out" in text
    assert not re.search(r"\w_\w", text)
    assert re.search(r"(?s)this server +1\b.*with the fee +3\.\d\d.*Time left\s+about \d+", text)


def test_a_faulty_file_blocks_no_edit_to_another(study, quick):
    visit = quick()
    study.gold.write_text(study.gold.read_text().replace("liberal", "librl"))
    configure(study, budget=77)
    eventually(lambda: re.search(r"(?s)librl.*of 77\.00", overview(visit)))


def test_a_spanish_workers_pages_have_no_english_even_on_errors(study, quick):
    configure(study, "text", language='"es"')
    visit = quick(ask_politics="true")
    ann = visit("ann", "-").until("Oración de prueba")
    good = ann.page
    ann.send(good, answer="x"), ann.send(good, turn="x"), ann.open(visit.opening.url + "nada")
    ann.open()
    pages = [*ann.until("Gracias").seen, visit("ann").page, visit("a b").page]
    assert {page.status for page in pages} == {200, 400, 403, 404}
    spanish = shipped("es")
    english = [
        text.split("{")[0][:40] for key, text in shipped("en").items() if text != spanish[key]
    ]
    for page in pages:
        assert '<html lang="es" dir="ltr">' in page.text
        assert not [text for text in english if " " in text and text in page.main]


def test_pages_follow_a_scale_of_twelve_with_examples_and_gold_ranges(study, quick):
    names = ["liberal", *"abcdefgh", "unsure", "neutral", "conservative"]
    listed = "".join(
        f'[[scheme.answers]]\nname = "{name}"\nvalue = {value}\nexamples = ["<{name}>"]\n'
        for value, name in enumerate(names)
    )
    study.toml.write_text(study.toml.read_text().replace("\n[select]", f"\n{listed}\n[select]"))
    read_csv(study.gold).assign(answer="liberal..b").to_csv(study.gold, index=False)
    ann = quick()("ann")
    assert "&lt;h&gt;" in ann.send().text
    assert re.findall('keyshortcuts="(.)"', ann.send().main) == list("1234567890xy")
    while ann.page.phrase:
        ann.send(answer="a")
    assert ann.page.title == "Right"
    assert "any of these: Liberal / A / B" in re.sub("<.*?>", "", ann.page.main)


def test_a_sentence_is_shown_between_its_neighbours_and_politics_needs_no_sides(new_study):
    ibc.init(new_study, template="scale")
    configure(new_study, "workers", quiz_size=0, quiz_pass=0)
    configure(new_study, batch=1, min_seconds=0, ask_politics="true")
    sentences = [f"We will cut the tax on {thing} next year." for thing in ("oil", "tea", "gin")]
    ibc.select(new_study, pd.DataFrame({"text": [" ".join(sentences)]}), filter="none")
    ibc.export_tasks(new_study)
    with ibc.serve(new_study, port=0) as server:
        answer = new_study.settings.scheme.answers[0]
        ann = Worker(server.opening.url, "worker=ann", {}, usual=answer).until("Sentence 1")
        at = sentences.index(ann.page.phrase)
        assert all(each in ann.page.main for each in sentences[max(at - 1, 0) : at + 2])
        assert "Judge only the sentence in the box" in ann.page.main
        offered = re.findall('name="politics" value="(.*?)"', ann.step().main)
        assert offered == ["left", "centre", "right", "neither", ""]


def test_a_full_study_reopens_as_soon_as_a_worker_is_found_to_disagree(new_study, monkeypatch):
    def doubting_ann(settings, tasks, key, *collected, of=Job.of):
        has_worked = any("ann" in {*answers["worker"]} for answers in collected)
        return replace(of(settings, tasks, key), disagreeing={"ann"} if has_worked else ())

    monkeypatch.setattr(Job, "of", doubting_ann)
    monkeypatch.setattr(job_files, "REFIT_SECONDS", 10**6)
    configure(new_study, "tasks", path='"sentence"')
    configure(new_study, "workers", quiz_size=0, quiz_pass=0)
    configure(new_study, gold_every=10**9, min_seconds=0)
    ibc.select(new_study, made_up_corpus()[107:109], filter="none")
    ibc.export_tasks(new_study)
    with ibc.serve(new_study, port=0) as server:
        for name in "ann", "bob", "cat":
            Worker(server.opening.url, f"worker={name}", {}).until()
        dan = Worker(server.opening.url, "worker=dan", {})
        eventually(lambda: dan.open().turn)


def test_a_language_without_text_is_refused(study):
    configure(study, "text", language='"it"')
    with pytest.raises(ibc.InputError, match="no text in the language 'it'"):
        ibc.serve(study, port=0)
