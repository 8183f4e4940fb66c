"""Workers and a researcher, in Chromium and in Firefox."""

import socket
import time

import pandas as pd
import pytest
from playwright.sync_api import expect
from selenium import webdriver
from selenium.webdriver.support.wait import WebDriverWait
from support import configure, made_up_corpus, read_csv
from visitors import Worker, gold_by_phrase

import ibc_build as ibc
from ibc_build.server.database import opened, scalar
from ibc_build.stages.serve import load_job

AWKWARD = '=We kill "no" <b>& {{ left }} <script>alert(1)</script> in Ohio.'


def press(page, key):
    with page.expect_navigation():
        page.keyboard.press(key)


def work(page, answer_for, until="Thank you"):
    """By the keyboard: a click first waits for the page to stand still, which is slow."""
    while not page.title().startswith(until):
        button = "form button"
        if page.locator("#phrase").count():
            button = f"[name=answer][value={answer_for(page.text_content('#phrase'))}]"
        with page.expect_navigation():
            page.locator(button).first.press("Enter")


def test_a_good_worker_finishes_a_bad_one_is_removed_and_a_treebank_follows(study, browser):
    configure(study, "workers", quiz_size=2, quiz_pass=2)
    configure(study, batch=8, gold_every=2)
    gold = gold_by_phrase(study)
    with ibc.serve(study, port=0) as server:
        url = server.opening.url
        bad = Worker(url, "PROLIFIC_PID=bad&STUDY_ID=s&SESSION_ID=1", gold, "++----", "unsure")
        assert bad.until().page.code == server.opening.finished_code

        page = browser.new_page(java_script_enabled=False, viewport={"width": 320, "height": 600})
        page.goto(url)
        page.fill("#worker", "good")
        work(page, lambda phrase: gold.get(phrase, "liberal"))
        assert page.text_content("#code") == server.opening.finished_code

        Worker(url, "worker=second", gold).until()
        page.goto(server.opening.researcher_url)
        expect(page.locator("#workers").get_by_role("row", name="bad")).to_contain_text(
            "missed too much gold"
        )
        assert page.locator("html").bounding_box()["width"] == 320
        assert ibc.aggregate(study).workers.statuses["removed"] == 1
    assert [each.label for each in ibc.read_treebank(study.treebank)] == ["liberal"] * 4


def test_keys_answer_and_no_back_button_reload_or_second_tab_changes_it(new_study, browser):
    ibc.select(
        new_study,
        pd.DataFrame({"text": [AWKWARD, AWKWARD + "x"], "side": ["liberal", "conservative"]}),
    )
    ibc.export_tasks(new_study)
    configure(new_study, "workers", quiz_size=0, quiz_pass=0)
    configure(new_study, gold_every=10**9, min_seconds=0)
    with ibc.serve(new_study, port=0) as server:
        context = browser.new_context()
        page, tab = context.new_page(), context.new_page()
        page.goto(f"{server.opening.url}?worker=ann")
        work(page, None, until="Sentence 1")
        tab.goto(page.url)
        first = page.text_content("#phrase")
        press(page, "2")
        second = page.text_content("#phrase")
        with opened(new_study.database) as database:
            task = scalar(database, "SELECT task FROM assignments")
        _, words, (inner, outer, *_) = load_job(new_study).sentence(task)
        new_words = words[outer.start : inner.start], words[inner.end : outer.end]
        marked = page.locator("#phrase mark").all_text_contents()
        assert [each.replace(" ", "") for each in marked] == ["".join(e) for e in new_words if e]
        expect(page.locator(".earlier li")).to_have_text([f"{first} Conservative"])

        press(tab, "4")
        expect(tab.get_by_role("status")).to_contain_text("first answer stands")
        assert tab.url == page.url
        page.go_back()
        assert page.text_content("#phrase") == second
        page.reload()
        page.locator("[name=answer]").first.dispatch_event("click", {"detail": 2})
        assert page.text_content("#phrase") == second
        while "whole sentence" not in page.title():
            press(page, "1")
        assert page.text_content("#phrase").removesuffix("x") == AWKWARD
    ibc.aggregate(new_study)
    answers = pd.read_parquet(new_study.judgments)["answer"].tolist()
    assert answers == ["conservative"] + ["liberal"] * (len(answers) - 1)


def test_a_double_tap_answers_one_phrase(study, browser):
    configure(study, min_seconds=2)
    with ibc.serve(study, port=0) as server:
        phone = {"viewport": {"width": 360, "height": 700}, "has_touch": True, "is_mobile": True}
        page = browser.new_page(**phone, java_script_enabled=False)
        page.goto(f"{server.opening.url}?worker=ann")
        work(page, None, until="Quiz sentence 1")
        time.sleep(2)
        button = page.locator("[name=answer]").first
        box = button.bounding_box()
        for _ in range(2):
            with page.expect_navigation():
                page.touchscreen.tap(box["x"] + 30, box["y"] + 20)
        assert "not taken" in page.text_content("[role=status]")
        assert ("Piece 2" in page.title(), button.bounding_box()) == (True, box)
    assert ibc.aggregate(study).served_answers == 1


def test_keys_and_whole_words_show_on_a_phone_and_release_on_a_wide_screen(study, browser):
    with ibc.serve(study, port=0) as server:
        page = browser.new_page(viewport={"width": 320, "height": 600})  # Or 640 at 200% zoom.
        page.goto(f"{server.opening.url}?PROLIFIC_PID={'5f' * 12}&SESSION_ID={'6e' * 12}")
        work(page, None, until="Quiz sentence 1")
        press(page, "2")
        expect(page.locator("kbd:visible")).to_have_text(["1", "2", "3", "4"])
        assert page.locator(".earlier strong").evaluate("""word => {
            const range = document.createRange();
            range.selectNodeContents(word);
            return range.getClientRects().length === 1;
        }""")
        assert page.evaluate("document.documentElement.scrollWidth") == 320

        page.set_viewport_size({"width": 1920, "height": 2000})
        page.goto(server.opening.researcher_url)
        expect(page.get_by_role("button", name="Release")).to_be_in_viewport(ratio=1)
        assert page.locator(".scroll").evaluate("box => box.scrollWidth === box.clientWidth")


@pytest.fixture
def firefox(program):
    """All but loopback goes to a proxy that refuses it, so Firefox cannot call home."""
    options = webdriver.FirefoxOptions()
    options.binary_location = program("firefox-esr")
    options.add_argument("-headless")
    with socket.socket() as refusing:
        refusing.bind(("127.0.0.1", 0))
        proxy = f"127.0.0.1:{refusing.getsockname()[1]}"
        options.proxy = webdriver.Proxy({"httpProxy": proxy, "sslProxy": proxy})
        options.set_preference("network.proxy.failover_direct", False)
        options.set_preference("network.proxy.allow_bypass", False)
        options.set_preference("network.dns.disabled", True)
        service = webdriver.FirefoxService(program("geckodriver"))
        with webdriver.Firefox(options, service) as driver:
            yield driver


def test_a_worker_goes_the_whole_way_in_firefox(study, firefox):
    configure(study, "workers", quiz_size=1, quiz_pass=1)
    configure(study, batch=1, gold_every=10**9)
    gold, keys = (
        gold_by_phrase(study),
        dict(zip(study.settings.scheme.answers, "1234", strict=True)),
    )
    with ibc.serve(study, port=0) as server:
        firefox.get(f"{server.opening.url}?worker=ann")
        while not firefox.find_elements("id", "code"):
            firefox.execute_script("window.answered = true")
            if phrase := firefox.find_elements("id", "phrase"):
                phrase[0].send_keys(keys[gold.get(phrase[0].text, "neutral")])
            else:
                firefox.find_element("css selector", "form button").click()
            is_new = "return !window.answered && document.readyState === 'complete'"
            WebDriverWait(firefox, 30, 0.02).until(lambda _, js=is_new: firefox.execute_script(js))
        assert firefox.find_element("id", "code").text == server.opening.finished_code
    assert ibc.aggregate(study).counted_judgments == 1


def test_a_researcher_makes_gold_with_keys_and_without_scripts(new_study, browser):
    ibc.select(new_study, made_up_corpus(), sides={"liberal": "remain", "conservative": "leave"})
    with ibc.gold_in_browser(new_study, port=0) as site:
        page = browser.new_page()
        page.goto(site.url)
        first = page.locator(".steps span").first.text_content()
        page.keyboard.press("1")  # No phrase is picked yet.
        page.keyboard.press("a")
        press(page, "2")
        expect(page.locator("#counts")).to_contain_text("0 remain, 1 leave, 0 neutral")
        press(page, "s")
        page.locator(".steps label").last.click()
        press(page, "3")
        press(page, "u")

        page = browser.new_page(java_script_enabled=False, viewport={"width": 320, "height": 600})
        page.goto(site.url)
        sentence = page.locator(".steps span").last.text_content()
        page.locator(".steps label").last.click()
        page.fill("#reason", "It is <b>plain</b>.")
        page.press("#reason", "Enter")  # This chooses no answer.
        page.get_by_role("button", name="Neutral").click()
        expect(page.locator("#counts")).to_contain_text("needs 15 more")
        assert page.evaluate("document.documentElement.scrollWidth") == 320
        page.get_by_role("button", name="Finish").click()
        site.wait()
    assert read_csv(new_study.gold)[["phrase", "answer", "reason"]].to_numpy().tolist() == [
        [first, "leave", "The wording suggests an author on this side."],
        [sentence, "neutral", "It is <b>plain</b>."],
    ]
