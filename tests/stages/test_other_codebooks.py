"""Stages in studies with several sides or none, a scale, or sentences in context."""

import json
from itertools import product

import pandas as pd
import pytest
from support import configure, made_up_corpus, read_csv

import ibc_build as ibc
from ibc_build.confound.speeches import prepare
from ibc_build.corpus import readers
from ibc_build.corpus.readers import Columns, read_documents
from ibc_build.tasks.lean_paths import lean
from ibc_build.tasks.table import context_by_task
from ibc_build.treebank.trees import Span

PARTIES = {"con": "death taxes", "lab": "living wages", "ld": "fair votes"}
TERMS = ["con=2010-01-01..2015-01-01", "ld=2010-01-01..2015-01-01", "lab=..2009-12-31"]


def parliament():
    """Whoever opposes says "broken promise". A coalition follows Labour's government."""
    rows = []
    for (party, topic), year, n in product(PARTIES.items(), (2005, 2012), range(20)):
        opposes = (party == "lab") == (year == 2012)
        words = "broken promise" if opposes and party == "lab" and n % 2 else topic
        status = "Opposition" if opposes else "Coalition"
        text = f"It is the {words} of {party}{year}x{n} for us."
        rows.append((text, party, f"{party}{n}", f"{year}-06-01", status))
    return pd.DataFrame(rows, columns=["text", "side", "author", "date", "status"])


@pytest.mark.parametrize("government", [{"governed": TERMS}, {"government_column": "status"}])
def test_three_sides_are_balanced_over_status_even_in_a_coalition(new_study, government):
    found = ibc.select(new_study, parliament(), sides={p: p for p in PARTIES}, **government)
    assert found.bigrams == {party: [topic] for party, topic in PARTIES.items()}
    assert found.status_bigrams == ["broken promise"]
    candidates = pd.read_parquet(new_study.candidates)
    assert candidates.groupby(["side", "date"]).size().tolist() == [10] * 6


def test_a_party_that_never_governed_is_named(new_study):
    with pytest.raises(
        ibc.InputError, match=r"no ld sentence from government.*leave that side out"
    ):
        ibc.select(new_study, parliament(), sides={p: p for p in PARTIES}, governed=TERMS[::2])


def test_the_audit_compares_the_two_sides_that_are_named(new_study):
    ibc.init(new_study, sides=list(PARTIES))
    options = {"government_column": "status", "min_words": 1}
    with pytest.raises(ibc.InputError, match="--compare con lab"):
        ibc.audit(new_study, parliament(), **options)
    assert ibc.audit(new_study, parliament(), compare=["ld", "lab"], **options).sides == (
        "ld",
        "lab",
    )

    documents = pd.concat(read_documents(parliament(), Columns(government="status")))
    speeches, _ = prepare(documents, {}, {}, ["ld", "lab", "con"])
    periods = speeches.groupby(["government", "date"])["side"].agg(set).to_dict()
    assert periods == {
        ("lab", "2005-06-01"): {"ld", "lab", ""},
        ("ld", "2012-06-01"): {"ld", "lab"},
    }
    with pytest.raises(ibc.InputError, match="no document has"):  # They only governed together.
        prepare(documents, {}, {}, ["ld", "con", "lab"])


@pytest.fixture
def scale(new_study):
    ibc.init(new_study, template="scale")
    configure(new_study, "workers", quiz_size=1, quiz_pass=1)
    return new_study


@pytest.mark.parametrize("batch", [1, 10**6])
def test_neighbours_are_the_real_ones_across_rows_and_batches(scale, monkeypatch, batch):
    monkeypatch.setattr(readers, "BATCH_CHARACTERS", batch)
    one, two, three, four = (f"This is sentence number {n}." for n in range(1, 5))
    rows = [("a", f"{one} No."), ("a", ""), ("a", two), ("a", three), ("b", four)]
    ibc.select(scale, pd.DataFrame(rows, columns=["document", "text"]))
    found = pd.read_parquet(scale.candidates).sort_values("text")
    assert found[["position", "context_before", "context_after"]].to_numpy().tolist() == [
        [1, "", "No."],
        [3, "No.", three],
        [4, two, ""],
        [1, "", ""],
    ]


def test_context_is_refused_where_there_is_none_and_so_is_gold_without_it(scale):
    corpus = made_up_corpus()
    scale.gold.write_text("path,phrase,answer,reason,retired\nTax the rich now.,,left,,\n")
    ibc.select(scale, corpus)
    with pytest.raises(ibc.InputError, match="--document-column"):
        ibc.export_tasks(scale, count=4)
    ibc.select(scale, corpus.assign(document="one", author=""))
    with pytest.raises(ibc.InputError, match=r"line 2: .*would stand out"):
        ibc.export_tasks(scale, count=4)
    read_csv(scale.gold).assign(context_before="Listen.").to_csv(scale.gold, index=False)
    ibc.export_tasks(scale, count=4)
    assert ("Listen.", "") in context_by_task(pd.read_parquet(scale.tasks)).values()


def test_a_scale_is_drawn_at_random_uploaded_in_context_and_simulated(scale):
    ibc.select(scale, made_up_corpus().assign(document="one", author=""))
    for candidate in ibc.gold_candidates(scale, 8):
        ibc.add_gold(scale, candidate, candidate.phrases[0], "left..centre")
    export = ibc.export_tasks(scale, count=10)
    assert (export.draw, export.ranker, export.expected_sided) == ("random", "unfit", None)
    upload = read_csv(scale.batch_file(1))
    assert set(upload["answer_1_gold"]) == {"", "left\ncentre"}
    assert (upload["context_before"] + upload["context_after"]).all()
    assert "{{context_after}}" in (scale.export / "job.cml").read_text()
    assert "raise the minimum wage" in (scale.export / "instructions.html").read_text()
    ibc.export_tasks(scale, format="labelstudio")
    assert "context_before" in json.loads(scale.batch_file(1, ".json").read_text())[0]["data"]

    ibc.simulate(scale)
    assert ibc.aggregate(scale, scale.simulated_report).sentences > 5
    assert ibc.forecast(scale, 100).finished_tasks == 10


def test_other_sides_borrow_the_ranker_and_say_so(new_study):
    ibc.select(new_study, made_up_corpus(), sides={"liberal": "remain", "conservative": "leave"})
    configure(new_study, "workers", quiz_size=0, quiz_pass=0)
    configure(new_study, "tasks", path='"sentence"')
    assert ibc.export_tasks(new_study, count=4).ranker == "borrowed"


@pytest.mark.parametrize(
    ("language", "word", "steps"),
    [("es", "nunca", 2), ("fr", "pas", 2), ("de", "nicht", 2), ("en", "not", 2), ("de", "not", 1)],
)
def test_a_lean_path_keeps_a_negation_of_its_own_language_only(language, word, steps):
    assert len(lean([Span(1, 3), Span(0, 3)], [word, "xxx", "yyy"], language)) == steps
