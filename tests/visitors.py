"""Made-up workers for the annotation server, who use its pages without scripts."""

import html
import re
import time
from urllib.parse import urljoin

import httpx
import pandas as pd
from support import configure

import ibc_build as ibc
from ibc_build.tasks.gold import answer_key, read_gold
from ibc_build.tasks.table import phrases_by_task


def gold_by_phrase(study):
    phrases = phrases_by_task(pd.read_parquet(study.tasks).query("gold"))
    key = answer_key(read_gold(study.gold, study.settings.scheme.answers), phrases, study.gold)
    return {phrases[task][step - 1]: answer for task, step, answer, _ in key.values}


def eventually(condition):
    """The server looks at its files once a second."""
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


class Page:
    def __init__(self, text, status=200):
        self.text, self.status = text, status
        self.title = self._find(r"<title>(.*?)</title>")
        self.phrase = self._find(r'(?s)id="phrase"[^>]*>(.*?)</blockquote>')
        self.main = self._find(r"(?s)<main.*?>(.*)</main>")
        self.code = self._find(r'id="code">(.*?)<')
        self.action = self._find(r'<form method="post" action="(.*?)"')
        self.turn = self._find(r'name="turn" value="(.*?)"')

    def _find(self, pattern):
        found = re.search(pattern, self.text)
        return found and html.unescape(re.sub(r"</?mark>", "", found[1]))


class Worker:
    """`marks` says which gold questions they get right, in order. After those, all."""

    def __init__(self, url, query, gold, marks="", usual="liberal", verify=False):
        self.link, self.gold, self.marks, self.usual = f"{url}?{query}", gold, iter(marks), usual
        self.browser = httpx.Client(follow_redirects=True, trust_env=False, verify=verify)
        self.seen = []
        self.open()

    def open(self, link=None):
        return self._show(self.browser.get(link or self.link))

    def send(self, page=None, **fields):
        page = page or self.page
        form = {"turn": page.turn} | fields
        return self._show(self.browser.post(urljoin(self.link, page.action), data=form))

    def step(self):
        if not self.page.phrase:
            return self.send()
        right = self.gold.get(self.page.phrase)
        if right and next(self.marks, "+") == "-":
            return self.send(answer="unsure")
        return self.send(answer=right or self.usual)

    def until(self, title="Thank you"):
        while not self.page.title.startswith(title):
            assert self.page.turn, self.page.main
            self.step()
        return self

    def _show(self, response):
        self.page = Page(response.text, response.status_code)
        self.seen.append(self.page)
        return self.page


def work(study, *workers):
    """Serves the study while each of the workers does a short batch, and returns the opening."""
    configure(study, batch=3)
    configure(study, "workers", quiz_size=1, quiz_pass=1)
    with ibc.serve(study, port=0) as server:
        for worker in workers:
            Worker(server.opening.url, f"worker={worker}", gold_by_phrase(study)).until()
    return server.opening
