"""The job in Chromium, on a stand-in for the platform: Liquid, then CML as HTML, then `only-if`."""

import io
import re

import liquid
import pytest
from playwright.sync_api import expect
from support import read_csv

from ibc_build.platforms.crowdflower.job import job_files, upload
from ibc_build.study.settings import Settings
from ibc_build.tasks.units import Unit

AWKWARD = ['=He said "no" <b>& {{ left }}', "-1 &amp; {% raw %}", "@a <script>x</script>"]
UNITS = [Unit("u1", ["a", "a b", "a b c"]), Unit("u2", AWKWARD), Unit("u3", ["x", "x y"])]

ONLY_IF = """
const update = () => document.querySelectorAll("[data-only-if]").forEach((group) => {
  group.hidden = !document.querySelector(`[name="${group.dataset.onlyIf}"]:checked`);
});
document.addEventListener("change", update);
update();
"""


def as_html(cml, row):
    unit, page = row["task_id"], liquid.render(cml, row)
    page = re.sub(r'<cml:group only-if="(\w+)">', rf'<div data-only-if="{unit}[\1]">', page)
    page = page.replace("<cml:group>", "<div>").replace("</cml:group>", "</div>")

    def radios(field):
        button = rf'<label><input type="radio" name="{unit}[{field[1]}]" value="\2">\1</label>'
        return re.sub(r'<cml:radio label="(.*?)" value="(.*?)"/>', button, field[2])

    return re.sub(r'(?s)<cml:radios name="(\w+)".*?>(.*?)</cml:radios>', radios, page)


@pytest.fixture
def page(browser):
    files = job_files(Settings(), steps=4, gold=60, batches={})
    rows = read_csv(io.StringIO(upload(UNITS).to_csv(index=False))).to_dict("records")
    page = browser.new_page()
    page.set_content(f"<form>{''.join(as_html(files['job.cml'], row) for row in rows)}</form>")
    page.add_script_tag(content=ONLY_IF)
    page.add_script_tag(content=files["lock.js"])
    return page


def option(page, unit, step, answer):
    return page.locator(f'[name="{unit}[answer_{step}]"][value={answer}]')


def submitted(page):
    return page.evaluate("Object.fromEntries(new FormData(document.forms[0]))")


def test_phrases_appear_one_at_a_time(page):
    expect(page.locator(".phrase:visible")).to_have_text(["a", AWKWARD[0], "x"])
    option(page, "u1", 1, "neutral").check()
    expect(page.locator(".phrase:visible")).to_have_text(["a", "a b", AWKWARD[0], "x"])


def test_workers_see_markup_and_formulas_as_text(page):
    assert page.locator(".phrase").all_text_contents() == [
        "a",
        "a b",
        "a b c",
        *AWKWARD,
        "x",
        "x y",
    ]
    assert not upload(UNITS).map(lambda cell: cell.startswith(tuple("=+-@"))).any(axis=None)


def test_an_answer_locks_and_is_still_submitted(page):
    option(page, "u1", 1, "neutral").check()
    expect(option(page, "u1", 1, "liberal")).to_be_disabled()
    page.evaluate("document.querySelectorAll('input').forEach((input) => input.disabled = false)")
    option(page, "u1", 1, "liberal").click()
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Space")
    option(page, "u3", 1, "liberal").check()
    assert submitted(page) == {"u1[answer_1]": "neutral", "u3[answer_1]": "liberal"}


def test_the_sentences_answer_stays_open(page):
    option(page, "u3", 1, "neutral").check()
    option(page, "u3", 2, "liberal").check()
    option(page, "u3", 2, "unsure").check()
    assert submitted(page)["u3[answer_2]"] == "unsure"


def test_arrow_keys_move_without_choosing(page):
    for key in "Tab", "ArrowDown", "ArrowDown":
        page.keyboard.press(key)
    assert submitted(page) == {}
    page.keyboard.press("Space")
    assert submitted(page) == {"u1[answer_1]": "unsure"}
