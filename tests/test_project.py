"""The project as a whole: its wheel, and studies that releases have saved."""

import json
import os
import shutil
import subprocess
import sys

import pandas as pd
from support import ROOT, made_up_corpus

import ibc_build as ibc


def test_the_demo_runs_from_a_wheel_outside_the_checkout(tmp_path):
    source, site = tmp_path / "source", tmp_path / "site"
    shutil.copytree(
        ROOT, source, ignore=shutil.ignore_patterns(".*", "*study", "build", "*.egg-info")
    )
    install = ["pip", "install", "--quiet", "--no-deps", "--target", site, source]
    subprocess.run([sys.executable, "-m", *install], check=True)
    shutil.rmtree(source)

    def python(*arguments):
        environment = os.environ | {"PYTHONPATH": str(site)}
        return subprocess.check_output([sys.executable, *arguments], cwd=tmp_path, env=environment)

    homes = python(
        "-c", "from ibc_build import data, gold, templates; print(data, gold, templates)"
    )
    assert homes.decode().count(str(site)) == 3
    result = json.loads(python("-m", "ibc_build", "demo", "--json"))
    assert result["aggregate"]["sentences"] >= 500
    assert (result["train"]["model"], result["train"]["simulated"]) == ("rnn2-w2v", True)
    assert result["train"]["held_out_authors"] >= 2
    assert result["train"]["accuracy"] >= 0.62


def test_a_study_saved_in_format_1_opens_whole(tmp_path):
    study = ibc.Study(shutil.copytree(ROOT / "tests/saved/format-1", tmp_path / "study"))
    assert {step.state for step in ibc.status(study).steps} == {"done"}
    for model in "lr1", "rnn2":
        texts = made_up_corpus()["text"].iloc[[37, 145]]
        predictions = ibc.predict(study, model, texts).sentences
        assert [each.label for each in predictions] == ["liberal", "conservative"]
    saved = ibc.read_treebank(study.treebank)
    assert ibc.export_tasks(study, count=20).added == 0
    assert ibc.aggregate(study).counted_judgments == 60
    assert ibc.read_treebank(study.treebank) == saved


def test_a_study_saved_in_format_2_opens_whole(tmp_path):
    study = ibc.Study(shutil.copytree(ROOT / "tests/saved/format-2", tmp_path / "study"))
    assert {step.state for step in ibc.status(study).steps} == {"done"}
    for model in "lr2", "rnn2":
        assert ibc.predict(study, model, "Taxes rose.").sentences
    assert "accuracy" in ibc.report(study).sections
    saved = ibc.read_treebank(study.treebank)
    with ibc.serve(study, port=0) as server:
        assert server.opening.judgments_needed == 0
    assert ibc.pay(study).outcomes == {"finished": 3, "unfinished": 1}
    assert ibc.aggregate(study).votes.corrections == 1
    assert ibc.read_treebank(study.treebank) == saved


def test_a_study_saved_in_format_3_opens_whole(tmp_path):
    study = ibc.Study(shutil.copytree(ROOT / "tests/saved/format-3", tmp_path / "study"))
    assert {step.state for step in ibc.status(study).steps} == {"done"}
    assert study.settings.parser.categories == {"AP": "ADJP"}
    assert ibc.predict(study, "lr2", "Taxes rose.").sentences
    saved = ibc.read_treebank(study.treebank)
    assert ibc.export_tasks(study, count=24).added == 4
    own = pd.read_parquet(study.candidates).query("tree != ''")[["id", "tree"]]
    assert len(own.merge(pd.read_parquet(study.tasks))) == 12
    ibc.aggregate(study)
    assert ibc.read_treebank(study.treebank) == saved


def test_a_study_saved_in_format_4_opens_whole(tmp_path):
    study = ibc.Study(shutil.copytree(ROOT / "tests/saved/format-4", tmp_path / "study"))
    assert {step.state for step in ibc.status(study).steps} == {"done"}
    assert ibc.predict(study, "lr2", "Taxes rose.").sentences
    assert {"accuracy", "positions"} <= set(ibc.report(study).sections)
    saved = ibc.read_treebank(study.treebank)
    with ibc.serve(study, port=0) as server:
        assert server.opening.judgments_needed == 0
    assert ibc.pay(study).outcomes == {"finished": 3}
    assert ibc.export_tasks(study).draw == "random"
    aggregation = ibc.aggregate(study)
    assert (aggregation.counted_judgments, aggregation.model_judgments) == (60, 30)  # with gold
    assert ibc.read_treebank(study.treebank) == saved
    assert set(pd.read_parquet(study.treebank)["chamber"]) == {"lower"}
