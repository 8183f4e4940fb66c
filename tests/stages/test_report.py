"""The report as a reader meets it, in Chromium."""

import json
import shlex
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
from typer.testing import CliRunner

import ibc_build as ibc
from ibc_build.cli import app
from ibc_build.models.registry import MODELS
from ibc_build.reporting.model_tables import MODEL_MEANINGS
from ibc_build.reporting.predictions import Predicted, predictions_page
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

    def visit(file, width=1200):
        page.set_viewport_size({"width": width, "height": 800})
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
        "findings": f"alpha was {alpha.alpha:.2f}",
        "methods": f"gave {aggregation.counted_judgments} judgments",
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

    expect(page.locator("h1")).to_have_text("study")
    expect(page.locator("main > section").last).to_contain_text("Not done yet")
    page.set_viewport_size({"width": 390, "height": 800})
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    page.wait_for_function(
        "() => document.querySelector('#examples svg').getAttribute('width') < 390"
    )
    assert page.evaluate("document.documentElement.scrollWidth") == 390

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


@pytest.mark.parametrize(("whole_parse", "width"), [(False, 1200), (True, 1200), (True, 390)])
def test_no_word_of_a_long_sentence_is_lost_covered_or_small(
    new_study, write, visit, whole_parse, width
):
    text = " ".join(f"institutionalised{n}" for n in range(60)) + " " + "W" * 60
    page = visit(ibc.report(new_study, treebank_of(write, chain(text))).file, width)
    page.get_by_label("Whole parse").set_checked(whole_parse)
    frame = page.locator("#results svg").bounding_box()
    lines = page.locator("#results .words")
    boxes = lines.evaluate_all("lines => lines.map(line => line.getBoundingClientRect().toJSON())")
    assert "".join(lines.all_text_contents()) == text
    assert all(above["bottom"] <= below["top"] for above, below in combinations(boxes, 2))
    assert all(box["height"] >= 15 and box["right"] <= frame["x"] + frame["width"] for box in boxes)
    assert frame["x"] + frame["width"] <= min(width, 900)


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
    sentences = [
        Predicted("Taxes don't help", tree, probabilities, 2, "Lee"),
        Predicted("On and on", None, {}, 3),
    ]
    html = predictions_page(sentences, ["left", "right"], None, model="rnn2", file="new.csv")
    page = visit(write("predictions.html", html))
    expect(page.locator("main")).to_contain_text("the model rnn2 for the sentences of new.csv")
    expect(page.locator(".row")).to_contain_text(
        ["rightTaxes don't help (Lee) · line 2 · 0.80", "too long to parseOn and on · line 3"]
    )
    expect(page.locator(".node title")).to_have_text(
        ["NP; predicted left, 0.75", "VP; predicted right, 0.60", "S; predicted right, 0.80"]
    )
    expect(page.locator(".words")).to_have_text(["Taxes ", "don't help"])


def test_every_model_is_explained():
    assert MODEL_MEANINGS.keys() >= MODELS.keys()


def test_a_treebank_from_elsewhere_has_a_page_to_itself(study, write, tmp_path):
    ibc.aggregate(study, ibc.simulate(study).file)
    ibc.train(study, model="lr1")
    rows = [chain(f"Taxes rose {n} times", ("left", "right")[n % 2]) for n in range(12)]
    ibc.evaluate(study, other := treebank_of(write, *rows), models="lr1", folds=2)
    own = ibc.report(study)
    assert "accuracy" not in own.sections
    before = contents(study.folder)

    result = ibc.report(study, other)
    assert result.sections == ["labels", "accuracy", "trees", "treebank"]
    assert "SIMULATED" not in Path(result.file).read_text()
    assert before.items() <= contents(study.folder).items()
    assert ibc.report(study, other, output=tmp_path / "mine.html").file.endswith("mine.html")
    with pytest.raises(ibc.InputError, match="does not hold reports"):
        ibc.report(study, output=write("thesis.html", "<p>Years of work"))


def test_search_finds_whole_words_and_phrases_in_the_text_as_shown(new_study, write, visit):
    texts = [
        "ICE police gave notice .",
        "We do n't want health care .",
        "Care about health , Justice Price .",
        "我们反对加税",
    ]
    rows = [chain(text.replace(" n't", "n't")) | {"text": ""} for text in texts]
    page = visit(ibc.report(new_study, treebank_of(write, *rows)).file)
    for query, marks in {
        "ice": ["ICE"],
        '"health care"': ["health care"],
        "health care": ["health", "care", "Care", "health"],
        "don’t": ["don't"],
        "not*": ["notice"],
        "加税": ["加税"],
        "(": [],
    }.items():
        page.get_by_label("Search").fill(query)
        expect(page.locator("#results mark")).to_have_text(marks)


def test_the_controls_and_the_list_agree_after_going_back(new_study, write, visit):
    result = ibc.report(new_study, treebank_of(write, chain("Tax it."), chain("Cut it.")))
    page = visit(result.file)
    page.get_by_label("Search").fill("tax")
    page.goto(Path(result.figures[0]).as_uri())
    page.go_back()
    assert page.locator("#results .row").count() == 2 - bool(
        page.get_by_label("Search").input_value()
    )


def test_labelled_brackets_have_no_cut_captions_and_trees_have_names(new_study, write, visit):
    file = write("ibc.txt", "(neutral (neutral We) (liberal (liberal wo) (neutral n't)))\n")
    page = visit(ibc.report(new_study, file).file)
    assert not any(page.locator(".node > text").all_text_contents())
    with page.expect_download() as download:
        page.locator("#results").get_by_text("Save as SVG").click()
    assert download.value.suggested_filename.startswith("tree-we-won-t")


def test_the_authors_side_is_not_called_a_label(study, visit):
    ibc.aggregate(study, ibc.simulate(study).file)
    ibc.evaluate(study, models="lr1", labels="side", folds=2)
    page = visit(ibc.report(study).file)
    expect(page.locator("#findings")).to_contain_text("predicted the author's side")
    expect(page.locator("#trees")).to_contain_text("The colour is the side of the sentence's")
    expect(page.locator("#examples svg").first).to_contain_text("Labels are the authors' sides")
    expect(page.locator("#treebank")).not_to_contain_text("lr1")


def test_hints_work_as_pasted_and_old_crosses_are_marked(study, visit):
    ibc.aggregate(study, ibc.simulate(study).file)
    ibc.train(study, model="lr1")
    page = visit(ibc.report(study, model="lr1").file)
    hint = shlex.split(page.locator("li:has(#accuracy) code").text_content())
    assert CliRunner().invoke(app, hint[1:]).exit_code == 0

    ibc.aggregate(study, ibc.simulate(study, seed=1).file)
    page = visit(ibc.report(study, model="lr1").file)
    expect(page.locator("#treebank .notice")).to_contain_text("out of date: lr1 was evaluated")
    page.get_by_label("Label", exact=True).select_option("neutral")
    expect(page.locator("#results")).to_contain_text("not tested by lr1")


def test_twelve_labels_on_whole_sentences_fit_a_phone(new_study, write, visit):
    rows = [
        {"id": f"s{n}", "text": f"Frase {n}", "tree": f"(S (X Frase) (X {n}))"}
        | {"labels": [{"start": 0, "end": 2, "label": f"partido-número-{n}"}]}
        for n in range(12)
    ]
    page = visit(ibc.report(new_study, treebank_of(write, *rows)).file, 390)
    tags = page.locator("#results .tag")
    assert len(set(tags.evaluate_all("tags => tags.map(tag => tag.style.borderColor)"))) == 12
    expect(page.locator("#results svg")).to_have_count(0)
    expect(page.locator("main")).not_to_contain_text("Depth", use_inner_text=True)
    assert page.evaluate("document.documentElement.scrollWidth") == 390
