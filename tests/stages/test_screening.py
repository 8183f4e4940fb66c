import json
import re

import httpx
import pytest
from chat_stand_in import StandIn, completion, last_text
from support import configure, made_up_corpus, set_setting

import ibc_build as ibc
from ibc_build.stages.shared.screening import read_screening
from ibc_build.study.batches import read_batches
from ibc_build.study.outputs import read_output


def opinion(text):
    """Arbitrary, so that nothing but the model's labels can tell."""
    return "liberal" if sum(text.encode()) % 3 == 0 else "neutral"


def screen(study, reply=lambda body: opinion(last_text(body)), **options):
    with StandIn(reply) as server:
        ibc.annotate(study, endpoint=server.url, model="<m>", screen=True, **options)


@pytest.fixture
def study(new_study):
    """In a language that the ranker does not know."""
    new_study.create()
    set_setting(new_study, "language", '"de"', "select")
    configure(new_study, "workers", quiz_size=0, quiz_pass=0)
    ibc.select(new_study, made_up_corpus(), filter="none")
    return new_study


def kept(study):
    table = read_output(study.triage).merge(read_output(study.candidates))
    return set(table.loc[table["kept"], "text"])


def test_triage_starts_from_the_model_and_the_researcher_overrules_it(study, write):
    screen(study)
    texts = read_output(study.candidates)["text"]
    sided = {text for text in texts if opinion(text) == "liberal"}
    result = ibc.triage(study)
    assert (result.screened_by, result.screened_sentences) == ("<m>", len(texts))
    assert (kept(study), result.labelled_sentences) == (sided, 0)

    drop, keep = min(sided), min(set(texts) - sided)
    ibc.triage(study, sentences=write("own.csv", f'text,label\n"{drop}",drop\n"{keep}",keep\n'))
    assert kept(study) & {drop, keep} == {keep}
    ibc.export_tasks(study, count=4, draw="random", parser="bundled")
    assert read_batches(study.tasks)[0].screened_by == "<m>"


def test_the_ranked_draw_follows_the_model_and_says_so(study):
    screen(study, limit=60)
    ibc.export_tasks(study, count=6, parser="bundled")
    tasks = read_output(study.tasks).query("not gold")
    assert {read_screening(study).answers[task] for task in tasks["id"]} == {"liberal"}
    assert read_batches(study.tasks)[0].screened_by == "<m>"


def test_probabilities_are_used_where_there_are_some(study):
    options = [{"token": token, "logprob": -0.7} for token in ("liberal", "neutral")]
    tokens = [{"token": '{"answer": "'}, options[0] | {"top_logprobs": options}]
    content = json.dumps({"answer": "liberal"})
    screen(study, lambda _: completion(content, logprobs={"content": tokens}), limit=1)
    assert list(read_screening(study).sided.values()) == [0.5]


def test_gold_shows_a_suggestion_folded_away_and_chooses_no_answer(study):
    screen(study, lambda _: "conservative")
    before = study.gold.read_text()
    with ibc.gold_in_browser(study, port=0, parser="bundled") as page:
        html = httpx.get(page.url, trust_env=False).text
    assert '<details id="suggestion">' in html
    shown = study.settings.scheme.shown("conservative")
    assert f"&lt;m&gt; answered <strong>{shown}</strong>" in html
    assert not re.search(r'name="answer"[^>]*(checked|autofocus)', html)
    assert study.gold.read_text() == before
