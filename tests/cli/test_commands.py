import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
from support import ROOT, made_up_corpus, read_csv
from typer.main import get_command
from typer.testing import CliRunner

from ibc_build.cli import app


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda line, **more: CliRunner().invoke(app, line, catch_exceptions=False, **more)


def test_with_json_each_command_prints_one_object(run):
    made_up_corpus().to_csv("corpus.csv")
    for line, field, value in [
        ("init", "next", "ibc-build select CORPUS"),
        ("select corpus.csv", "candidates", 216),
        ("export-tasks --count 40 --format crowdflower --parser bundled", "tasks", 40),
        ("simulate --output r.csv", "simulated", True),
        ("simulate --budget 50 --accuracy 0.9", "simulated", True),
        ("vote r.csv --label-column answer_1 --output v.csv --method bayes", "simulated", True),
        ("aggregate r.csv --method majority", "counted_judgments", 120),
        ("train --model rnn1 --optimizer lbfgs --iterations 2", "dimensions", 300),
        ("predict rnn1 corpus.csv --output labels.csv --no-phrases", "simulated", True),
        ("parse -", "trees", []),
        ("status", "simulated", True),
    ]:
        assert json.loads(run(f"{line} --json").stdout)[field] == value
    assert read_csv("labels.csv")["line"].tolist() == [str(line) for line in range(2, 218)]
    assert run("predict rnn1 - --output labels.csv").exit_code == 0
    assert "does not hold predictions" in run("predict rnn1 - --output study/gold.csv").stderr
    for _ in range(2):
        assert run("predict rnn1 - --trees trees.html", input="Taxes rose.").exit_code == 0
    assert "Taxes" in Path("trees.html").read_text()
    assert (
        "does not hold trees" in run("predict rnn1 - --trees study/export/instructions.html").stderr
    )
    for line in "aggregate", "train --model lr1", "predict lr1 -", "status":
        assert "SIMULATED" in run(line, input="[bold]Taxes[/] rose.").stdout


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("select nowhere.csv", "nowhere.csv: No such file"),
        ("select x.csv --side D", "as in --side D=liberal"),
        ("export-tasks", "Run `ibc-build select CORPUS`"),
        ("simulate --accuracy 0.9", "takes --budget"),
        ("serve", "Run `ibc-build export-tasks`"),
        ("pay", "Run `ibc-build serve`"),
        ("withdraw ann", "there is no study here"),
        ("triage", "Run `ibc-build select CORPUS`"),
        ("simulate", "Run `ibc-build export-tasks`"),
        ("aggregate", "Run `ibc-build export-tasks`"),
        ("train", "Run `ibc-build aggregate REPORT`"),
        ("train --model svm", "Choose one of random, lr1"),
        ("train --held-out 10", "from 0 to 0.9"),
        ("predict rnn2 -", "Run `ibc-build train`"),
        ("init --sides a a", "different names"),
    ],
)
def test_bad_input_gives_status_2_and_a_remedy(run, line, message):
    result = run(f"{line} --json")
    assert result.exit_code == 2
    assert message in result.stderr
    assert message in json.loads(result.stdout)["error"]


def test_parse_keeps_a_line_for_each_line(run):
    result = run("parse - --tokenized", input=f"yes\n\n{'word ' * 400}\nno\n")
    assert [bool(line) for line in result.stdout.splitlines()] == [True, False, False, True]
    assert "Skipped 1" in result.stderr


def test_parse_draws_a_tree(run):
    lines = run("parse - --draw", input="Taxes rose.\n").stdout.strip().splitlines()
    assert lines[-1].split() == ["Taxes", "rose", "."]
    assert lines[0].strip() == "ROOT"
    assert ["NP", "VP", "|"] in [line.split() for line in lines]


def test_the_demo_keeps_out_of_a_real_study(run):
    run("init")
    assert "another --study" in run("demo --study study").stderr


def test_help_imports_no_heavy_library():
    code = "import sys, ibc_build.cli; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numpy", "pandas", "pyarrow", "pydantic", "onnxruntime", "nltk", "tqdm"} & set(
        loaded
    )


def test_the_manual_has_every_command_and_option():
    pages = set((ROOT / "docs").glob("*.md")) - {ROOT / "docs/reference.md"}
    manual = "".join(page.read_text() for page in pages)
    documented = set(re.findall(r"--[\w-]+", manual))
    for name, command in get_command(app).commands.items():
        assert f"\n## {name}\n" in manual
        flags = [(each.secondary_opts or each.opts)[0] for each in command.params]
        assert {flag for flag in flags if flag.startswith("--")} <= documented


def test_help_lists_every_command_under_a_step(run):
    text = run("--help").stdout
    assert text.index("Choose sentences:") < text.index("  select ") < text.index("Make tasks:")
    assert all(f"\n  {name} " in text for name in get_command(app).commands)
