"""A researcher at the triage page, in Chromium."""

import pandas as pd
import pytest
from playwright.sync_api import expect
from support import made_up_corpus, read_csv

import ibc_build as ibc


@pytest.fixture
def site(new_study):
    ibc.select(new_study, made_up_corpus())
    with ibc.triage_in_browser(new_study, port=0) as site:
        yield site


@pytest.fixture
def page(site, browser):
    with browser.new_page() as page:
        assert page.goto(site.address).status == 403
        page.goto(site.url)
        yield page


def press(page, key):
    with page.expect_navigation():
        page.keyboard.press(key)


def label_words(page, words, label):
    page.fill("#own-word input", words)
    with page.expect_navigation():
        page.locator("#own-word").get_by_role("button", name=label).click()


def test_a_researcher_goes_through_triage(new_study, site, page):
    first = page.locator("#sentences span").first.text_content()
    press(page, "2")
    assert first not in page.locator("#sentences span").all_text_contents()
    press(page, "u")
    expect(page.locator("#sentences span").first).to_have_text(first)

    page.fill("#own-word input", "maine")
    page.keyboard.press("Enter")
    label_words(page, "Ohio,texas,utah", "Biased")
    label_words(page, "texas", "Neutral")
    expect(page.locator(".aside").first).to_contain_text("3 of the words")
    label_words(page, "<b>, iowa", "Neutral")
    press(page, "u")
    offered = page.locator("#neutral-words button").first
    word = offered.text_content()
    with page.expect_navigation():
        offered.click()
    estimate = page.text_content("#estimate")
    page.get_by_role("button", name="Finish").click()
    expect(page.locator("h1")).to_contain_text("Triage keeps")
    site.wait()
    assert read_csv(new_study.triage_labels)[["text", "label"]].to_numpy().tolist() == [
        ["ohio", "biased"],
        ["texas", "neutral"],
        ["utah", "biased"],
        [word, "neutral"],
    ]
    assert f"keep {site.result.kept} of 216" in estimate
    assert pd.read_parquet(new_study.triage)["kept"].sum() == site.result.kept


def test_clicks_and_undo_leave_the_researchers_own_rows_and_columns(new_study, page):
    theirs = "Note,Kind,Text,Label\nask Jo,word,Ohio,\n,word,maine,\n,word,utah,keep\nidea,,,\n"
    new_study.triage_labels.write_text(theirs)
    label_words(page, "ohio,maine,utah,iowa", "Neutral")
    assert new_study.triage_labels.read_text() == (
        "Note,Kind,Text,Label\nask Jo,word,Ohio,neutral\n,word,maine,neutral\n"
        ",word,utah,neutral\nidea,,,\n,word,iowa,neutral\n"
    )
    press(page, "u")
    assert new_study.triage_labels.read_text() == theirs
    expect(page.get_by_role("button", name="Undo")).to_be_disabled()
