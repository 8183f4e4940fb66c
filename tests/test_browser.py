"""Workers and a researcher, in Chromium."""

import pandas as pd
from playwright.sync_api import expect
from support import configure, made_up_corpus, read_csv
from visitors import Worker, gold_by_phrase

import ibc_build as ibc

AWKWARD = '=We kill "no" <b>& {{ left }} <script>alert(1)</script> in Ohio.'


def press(page, key):
    with page.expect_navigation():
        page.keyboard.press(key)


def work(page, answer_for, until="Thank you"):
    while not page.title().startswith(until):
        with page.expect_navigation():
            if page.locator("#phrase").count():
                page.click(f"[name=answer][value={answer_for(page.text_content('#phrase'))}]")
            else:
                page.locator("form button").first.click()


def test_a_good_worker_finishes_a_bad_one_is_removed_and_a_treebank_follows(study, browser):
    configure(study, "workers", quiz_size=2, quiz_pass=2)
    configure(study, batch=8, gold_every=2, min_seconds=0)
    gold = gold_by_phrase(study)
    with ibc.serve(study, port=0) as server:
        url, page = server.opening.url, browser.new_page()
        page.goto(f"{url}?PROLIFIC_PID=bad&STUDY_ID=s&SESSION_ID=1")
        work(page, lambda phrase: gold.get(phrase, "neutral"), until="You have passed")
        work(page, lambda phrase: "unsure")
        assert page.text_content("#code") == server.opening.finished_code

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
        around = second.split(first, 1), second.rsplit(first, 1)  # It may be there twice.
        new_words = [[part.strip() for part in parts if part] for parts in around]
        assert page.locator("#phrase mark").all_text_contents() in new_words
        expect(page.locator(".earlier li")).to_have_text([f"{first} Conservative"])

        press(tab, "4")
        expect(tab.get_by_role("status")).to_contain_text("first answer stands")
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
        [first, "leave", "These words are typical of one side: Leave."],
        [sentence, "neutral", "It is <b>plain</b>."],
    ]
