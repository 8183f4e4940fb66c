"""The report as a reader meets it, in Chromium."""

import json
import shutil
from itertools import combinations
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from planted import parliament
from playwright.sync_api import expect
from support import ROOT, Crowd, contents, made_up_corpus, read_csv, set_setting

import ibc_build as ibc
from ibc_build.reporting.drawings import tree_page
from ibc_build.treebank.tokens import tokenize
from ibc_build.treebank.trees import Span, Tree, read_tree

MARKUP = 'He said "no" <b>& {{ left }} </script><img src=x onerror=alert(1)> $x$'


@pytest.fixture
def visit(browser):
    """Opens a file, and fails the test on any error in it or request from it."""
    page, trouble = browser.new_page(), []
    page.on("pageerror", lambda error: trouble.append(error))
    page.on("console", lambda message: trouble.append(message.text))
    page.on("request", lambda sent: sent.is_navigation_request() or trouble.append(sent.url))

    def visit(file):
        page.goto(Path(file).as_uri())
        return page

    yield visit
    page.close()
    assert not trouble


def chain(text, label="liberal", **columns):
    """A row of a treebank, in which each word starts a phrase that runs to the end."""
    leaves = [Tree.leaf("NN", word, place) for place, word in enumerate(tokenize(text))]
    tree = leaves[-1]
    for leaf in leaves[-2::-1]:
        tree = Tree.phrase("NP", leaf, tree)
    labels = [{"start": n, "end": len(leaves), "label": label} for n in range(0, len(leaves), 8)]
    return {"id": text, "text": text, "tree": str(tree), "labels": labels} | columns


def treebank_of(write, *rows):
    return write("treebank.jsonl", "".join(f"{json.dumps(row)}\n" for row in rows))


def test_an_empty_study_names_the_commands_to_run(new_study, visit):
    with pytest.raises(ibc.InputError):
        ibc.report(new_study)
    assert not new_study.folder.exists()
    new_study.create()
    result = ibc.report(new_study)
    assert (result.sections, result.figures, result.simulated) == ([], [], False)
    expect(visit(result.file).locator("#missing")).to_contain_text("ibc-build select")


def test_a_whole_study(study, visit):
    aggregation = ibc.aggregate(study, ibc.simulate(study).file)
    ibc.train(study, model="lr1")
    evaluation = ibc.evaluate(study, models=["random"], folds=3)
    ibc.audit(study, parliament(status=0.1), government_column="ruling")
    result = ibc.report(study, model="random")
    page, alpha = visit(result.file), aggregation.agreement.overall

    for section, text in {
        "audit": "Verdict: confounded",
        "selection": "corporate greed",
        "workers": f"{aggregation.workers.quiz_pass_rate:.1%}",
        "agreement": f"All{alpha.nodes}{alpha.alpha:.2f}",
        "labels": f"Sentences{aggregation.sentences}",
        "accuracy": f"random{evaluation.models['random'].accuracy:.1%}",
    }.items():
        expect(page.locator(f"#{section}")).to_contain_text(text)
    rows = pd.read_parquet(study.evaluation).query("model == 'random'")
    mistaken = rows[rows["label"] != rows["predicted"]]
    page.get_by_label("Predicted wrongly").check()
    expect(page.locator("#count")).to_contain_text(f"{len(mistaken)} of {aggregation.sentences}")
    texts = pd.read_parquet(study.treebank).set_index("id")["text"]
    page.get_by_label("Search").fill(texts[mistaken["id"].iloc[0]].upper())
    missed = sum(each["label"] != each["predicted"] for each in mistaken["phrases"].iloc[0])
    expect(page.locator("#results .wrong")).to_have_count(1 + missed)
    expect(page.locator("#examples svg")).to_have_count(4)

    marked = {Path(file).stem: "SIMULATED" in Path(file).read_text() for file in result.figures}
    assert marked == {
        "audit": False,
        "funnel": False,
        "workers": True,
        "depth": True,
        "accuracy": True,
    }
    expect(page.locator("#examples svg").first).to_contain_text("SIMULATED")
    with page.expect_download() as download:
        page.locator("#labels").get_by_text("Save as SVG").click()
    assert download.value.path().read_bytes() == (study.figures / "depth.svg").read_bytes()
    assert not [name for name in read_csv(study.workers)["worker"] if name in page.content()]

    before = contents(study.folder)
    ibc.report(study, model="random")
    assert contents(study.folder) == before


def test_triage_ends_the_funnel_until_select_runs_again(new_study, write):
    ibc.select(study := new_study, made_up_corpus())
    kept = ibc.triage(study, words=write("words.csv", "word,label\ngreed,biased\nohio,neutral\n"))
    ibc.report(study)
    row = "".join(f'<td class="figure">{count}</td>' for count in kept.kept_by_side.values())
    assert f"Kept by triage</td>{row}" in study.report.read_text()
    ibc.select(study, made_up_corpus()[10:])
    ibc.report(study)
    assert "Kept by triage" not in study.report.read_text()


def test_a_study_without_gold_or_any_agreed_sentence(study, visit):
    set_setting(study, "quiz_pass", 0)
    crowd = Crowd(study)
    crowd.judge("lee", crowd.tasks[0], "liberal")
    ibc.aggregate(study, crowd.save())
    assert ibc.report(study).sections == ["selection", "workers", "agreement"]
    expect(visit(study.report).locator("#agreement")).to_contain_text("All0–")
    with pytest.raises(ibc.InputError, match="Collect more judgments"):
        ibc.release(study)


def test_markup_stays_text_on_the_page_and_in_the_saved_files(new_study, write, visit):
    rows = chain(MARKUP, author="<i>Lee"), chain("Other words.", "<u>$a$</u>")
    page = visit((result := ibc.report(new_study, treebank_of(write, *rows))).file)
    expect(page.locator("#results summary").first).to_contain_text(f"{MARKUP} (<i>Lee)")
    expect(page.locator("b, i, u, img[src=x]")).to_have_count(0)
    with page.expect_download() as download:
        page.locator("#results").get_by_text("Save as SVG").click()
    saved = ElementTree.parse(download.value.path()).iterfind(".//*[@class='words']")
    assert "".join(line.text for line in saved) == MARKUP
    assert "<u>$a$</u>" in ElementTree.parse(result.figures[0]).getroot().itertext()


@pytest.mark.parametrize("whole_parse", [False, True])
def test_no_word_of_a_long_sentence_is_lost_covered_or_small(new_study, write, visit, whole_parse):
    text = " ".join(f"institutionalised{n}" for n in range(60))
    page = visit(ibc.report(new_study, treebank_of(write, chain(text))).file)
    page.get_by_label("Whole parse").set_checked(whole_parse)
    frame = page.locator("#results svg").bounding_box()
    lines = page.locator("#results .words")
    boxes = lines.evaluate_all("lines => lines.map(line => line.getBoundingClientRect().toJSON())")
    assert "".join(lines.all_text_contents()) == text
    assert all(above["bottom"] <= below["top"] for above, below in combinations(boxes, 2))
    assert all(box["height"] >= 15 and box["right"] <= frame["x"] + frame["width"] for box in boxes)
    assert whole_parse or frame["width"] < 1000


def test_a_study_in_format_1_opens_and_says_what_is_out_of_date(tmp_path, visit):
    study = ibc.Study(shutil.copytree(ROOT / "tests/saved/format-1", tmp_path / "study"))
    expect(visit(ibc.report(study).file).locator("#ngrams")).to_contain_text("by rnn2")
    set_setting(study, "min_votes", 3)
    assert ibc.report(study).stale == ["workers", "agreement", "labels", "treebank"]
    expect(visit(study.report).locator("#agreement")).to_contain_text("vote.min_votes changed")
    with pytest.raises(ibc.InputError, match="Choose one of lr1, rnn2"):
        ibc.report(study, model="lr3")

    study.candidates.unlink()
    study.workers.unlink()
    ibc.report(study)
    assert [file.name for file in study.figures.iterdir()] == ["depth.svg"]


def test_a_page_of_predictions(write, visit):
    tree = read_tree("(S (NP (NNS Taxes)) (VP (VBP do) (RB n't) (VB help)))")
    right = {Span(0, 4): 0.8, Span(0, 1): 0.25, Span(1, 4): 0.6}
    probabilities = {span: np.array([1 - share, share]) for span, share in right.items()}
    html = tree_page([("Taxes don't help", tree, probabilities)], ["left", "right"])
    page = visit(write("predictions.html", html))
    expect(page.locator(".node title")).to_have_text(
        ["NP; predicted left, 0.75", "VP; predicted right, 0.60", "S; predicted right, 0.80"]
    )
    expect(page.locator(".words")).to_have_text(["Taxes ", "don't help"])
