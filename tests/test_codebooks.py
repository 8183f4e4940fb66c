"""Three studies unlike the paper's, from corpus to release, with workers in Chromium."""

import re
from itertools import cycle, product

import pandas as pd
from support import configure
from visitors import gold_by_phrase

import ibc_build as ibc
from ibc_build.study.catalogue import shipped
from ibc_build.study.scheme import accepted

WORKERS = ("ann", "bob")
UK_TOPICS = {
    "conservative": "wasteful bureaucracy",
    "labour": "cruel austerity",
    "liberal-democrat": "unfair voting",
}


def collect(study, browser, label_of, tasks, gold_answers):
    """Make gold, export, and let two workers do it all. Returns what each page showed."""
    configure(study, "workers", quiz_size=1, quiz_pass=1)
    configure(study, "vote", judgments=2)
    configure(study, min_seconds=0, gold_every=10)
    for candidate, answer in zip(ibc.gold_candidates(study, 5), cycle(gold_answers)):
        ibc.add_gold(study, candidate, candidate.phrases[-1], answer)
    assert ibc.export_tasks(study, count=tasks).tasks == tasks
    gold, pages = gold_by_phrase(study), []
    with ibc.serve(study, port=0) as server, browser.new_context() as context:
        page = context.new_page()
        for worker in WORKERS:
            context.clear_cookies()
            page.goto(f"{server.opening.url}?worker={worker}")
            while True:
                pages.append(shown := page.evaluate(_READ))
                if shown["code"]:
                    break
                with page.expect_navigation(wait_until="domcontentloaded"):
                    if phrase := shown["phrase"]:
                        # One worker takes each end of a range.
                        right = accepted(gold.get(phrase) or label_of(phrase))
                        answer = right[-WORKERS.index(worker)]
                        page.keyboard.press(str(study.settings.scheme.answers.index(answer) + 1))
                    else:
                        page.evaluate("document.querySelector('form button').click()")
            assert shown["code"] == server.opening.finished_code
    assert ibc.aggregate(study).workers.statuses["trusted"] == len(WORKERS)
    return pages


_READ = """() => ({
    phrase: document.querySelector("#phrase")?.textContent,
    code: document.querySelector("#code")?.textContent,
    context: [...document.querySelectorAll(".context")].map((each) => each.textContent),
    answers: [...document.querySelectorAll("[name=answer]")].map((each) => each.value),
    language: document.documentElement.lang,
    html: document.documentElement.outerHTML.replace(/<(style|script).*?<\\/\\1>/gs, ""),
})"""


def publish(study, label_of, tasks):
    """Check the treebank, then train, predict, report and release. Returns the card."""
    table = pd.read_parquet(study.treebank)
    labels = [sentence.label for sentence in ibc.read_treebank(study.treebank)]
    assert len(labels) == tasks
    assert labels == list(map(label_of, table["text"]))
    ibc.train(study, model="lr1", held_out=0)
    [guess] = ibc.predict(study, "lr1", table["text"].tolist()[:1]).sentences
    assert guess.label in labels
    ibc.report(study)
    ibc.release(study)
    parts = (study.release / "treebank").glob("*.parquet")
    released = [each for part in parts for each in ibc.read_treebank(part)]
    assert sorted(each.label for each in released) == sorted(labels)
    assert released[0].codebook.options == study.settings.scheme.options
    return (study.release / "README.md").read_text()


def test_three_uk_parties_on_paths(new_study, browser):
    def label_of(text):
        return next((party for party, topic in UK_TOPICS.items() if topic in text), "neutral")

    places, people = ["Kent", "Fife", "Devon", "Essex"], ["nurses", "farmers", "pupils", "tenants"]
    rows = [
        (f"We know that {topic} will destroy the {group} of {place}.", party, f"{party} {place}")
        for (party, topic), group, place in product(UK_TOPICS.items(), people, places)
    ]
    ibc.init(new_study, template="parties")
    configure(new_study, "tasks", max_phrases=2)
    selection = ibc.select(new_study, pd.DataFrame(rows, columns=["text", "side", "author"]))
    assert all(topic in selection.bigrams[party] for party, topic in UK_TOPICS.items())
    pages = collect(new_study, browser, label_of, 12, list(UK_TOPICS))
    asked = {tuple(page["answers"]) for page in pages if page["answers"]}
    assert asked == {(*UK_TOPICS, "unsure", "neutral")}
    assert set(pd.read_parquet(new_study.treebank)["labels"].map(len)) == {2}
    assert "Liberal-democrat" in publish(new_study, label_of, 12)


def test_an_economic_scale_on_manifesto_sentences_in_context(new_study, browser, real_data):
    corpus = pd.read_csv(real_data / "manifestos/sentences.csv.gz").groupby("manifesto").head(200)
    ibc.init(new_study, template="scale")
    answers = new_study.settings.scheme.answers

    def label_of(text):
        return answers[len(text) % len(answers)]

    ibc.select(new_study, corpus, document_column="manifesto", author_column="manifesto")
    pages = collect(new_study, browser, label_of, 12, ["very-left..centre", "right, very-right"])
    assert not new_study.parses.exists()

    def letters(text):
        return re.sub(r"[^a-z]", "", text.lower())

    whole = letters("".join(corpus["text"]))
    for page in (page for page in pages if page["answers"]):  # Gold is among them.
        before, after = page["context"]
        assert letters(before + page["phrase"] + after) in whole
    assert "Neither left nor right" in publish(new_study, label_of, 12)


def test_spanish_whole_sentences_with_no_english_on_any_page(new_study, browser, real_data):
    def label_of(text):
        return ("izquierda", "derecha", "neutral")[len(text) % 3]

    sides = {"PSOE": "izquierda", "PP": "derecha"}
    ibc.select(new_study, real_data / "parlamint/ParlaMint-ES.TEI", sides=sides, filter="none")
    configure(new_study, "tasks", path='"sentence"')
    pages = collect(new_study, browser, label_of, 12, list(sides.values()))
    assert not new_study.parses.exists()
    assert {page["language"] for page in pages} == {"es"}

    def words(text):
        return set(re.findall(r"[^\W\d]{3,}", re.sub(r"\{\w+\}", "", text).lower()))

    english, spanish = (words(" ".join(shipped(each).values())) for each in ("en", "es"))
    known = spanish | words(" ".join(pd.read_parquet(new_study.tasks)["text"]))
    for page in pages:
        spoken = re.findall(r'aria-label="(.*?)"', page["html"])
        shown = words(" ".join([re.sub(r"<[^>]*>", " ", page["html"]), *spoken]))
        assert shown & (english - known) == set()
    assert shipped("es")["question"] in publish(new_study, label_of, 12)
