"""A corpus's own columns travel with each sentence, and workers never see them."""

import pandas as pd
from support import made_up_corpus, read_csv
from typer.testing import CliRunner

import ibc_build as ibc
from ibc_build.cli import app

COLUMNS = ["document", "position", "date", "topic"]


def test_metadata_reaches_the_treebank_the_release_and_predictions(new_study, tmp_path):
    study, corpus = new_study, made_up_corpus()
    rows = range(len(corpus))
    corpus = corpus.assign(
        document=[f"00{n}" for n in rows], date="2018-06-02", topic=[f"secret-{n}" for n in rows]
    )
    ibc.select(study, corpus, keep=["topic"])
    ibc.export_tasks(study, count=40, draw="random")
    assert "secret" not in study.batch_file(1).read_text("utf-8")
    ibc.simulate(study)
    ibc.aggregate(study, study.simulated_report)
    ibc.train(study, model="lr1", held_out=0)
    ibc.release(study)
    output = tmp_path / "predicted.csv"
    command = ["predict", "lr1", study.candidates, "--text-column", "text", "--no-phrases"]
    command += ["--output", output, "--study", study.folder]
    result = CliRunner().invoke(app, list(map(str, command)))
    assert result.exit_code == 0, result.output
    expected = corpus.assign(position=1).set_index("text")[COLUMNS]
    for file in study.treebank, *(study.release / "treebank").glob("*.parquet"), output:
        table = read_csv(file) if file == output else pd.read_parquet(file)
        found = table[COLUMNS].astype(str).to_numpy().tolist()
        assert found == expected.loc[table["text"]].astype(str).to_numpy().tolist()
        assert found
