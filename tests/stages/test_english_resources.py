"""The English lexicon and parser do not run on another language unless they are asked for."""

import pandas as pd
from support import set_setting
from treebanks import plain_rows, saved

import ibc_build as ibc


def test_the_english_lexicon_picks_no_spanish_sentence(new_study):
    """Its "sin" is Spanish for "without"."""
    set_setting(new_study, "language", '"es"')
    topics = {"liberal": "sanidad pública", "conservative": "libre mercado"}
    rows = [
        (f"Ningún país puede vivir sin {topic} durante {years} años.", side, f"{side}-{years % 6}")
        for side, topic in topics.items()
        for years in range(2, 40)
    ]
    ibc.select(new_study, pd.DataFrame(rows, columns=["text", "side", "author"]))
    reasons = pd.read_parquet(new_study.candidates)["reasons"].explode()
    assert {reason.partition(":")[0] for reason in reasons} == {"bigram"}


def test_predict_gives_spanish_no_english_parse(new_study, tmp_path):
    set_setting(new_study, "language", '"es"')
    ibc.train(new_study, saved(tmp_path, plain_rows()), model="lr1")
    assert not ibc.predict(new_study, "lr1", "Nadie vive sin impuestos.").sentences[0].tree
