"""The guides and the Python page run as they are written, and print what they show."""

import os
import re
import subprocess
import sys
from functools import cache
from itertools import cycle
from pathlib import Path

import pytest
from chat_stand_in import StandIn, gold_answers, last_text
from support import ROOT, read_csv

import ibc_build as ibc

BASH = ["bash", "-euc"]


def code(page, language="sh"):
    return "".join(re.findall(rf"(?s)```{language}\n(.*?)```", (ROOT / "docs" / page).read_text()))


def shapes(text):
    """The lines, with each number as 0 and each run of spaces as one."""
    masked = re.sub(r"[+-]?\d[\d,.]*", "0", text)
    return {" ".join(line.split()) for line in masked.splitlines()}


def unprinted(page, output):
    return shapes(code(page, "text")) - shapes(output)


@pytest.fixture
def run(tmp_path):
    def run(script, program=BASH):
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        environment = os.environ | {"PATH": path}
        return subprocess.check_output([*program, script], cwd=tmp_path, env=environment, text=True)

    return run


def test_the_papers_study(run, tmp_path):
    assert not unprinted("tutorial.md", run(code("tutorial.md")))
    assert {step.state for step in ibc.status(ibc.Study(tmp_path / "study")).steps} == {"done"}


def test_a_scale_in_spanish(run, tmp_path, real_data):
    """A script makes the gold in the researcher's place, with arbitrary answers."""
    (tmp_path / "ParlaMint-ES.TEI").symlink_to(real_data / "parlamint/ParlaMint-ES.TEI")
    before, after = code("guide-scale.md").split("ibc-build gold --study congreso\n")
    output = run(before)
    study = ibc.Study(tmp_path / "congreso")
    assert ibc.status(study).next.startswith("ibc-build gold")
    for each, answer in zip(ibc.gold_candidates(study, 30), cycle(study.settings.scheme.labels)):
        ibc.add_gold(study, each, each.phrases[-1], answer)
    assert not unprinted("guide-scale.md", output + run(after))
    positions = read_csv(tmp_path / "parties.csv")
    assert sorted(positions["side"]) == ["ciudadanos", "podemos", "pp", "psoe"]
    assert {*positions["method"], *positions["rests_on"]} == {"corrected", "simulated"}


def test_a_language_model_checked_by_people(run, tmp_path):
    """The model is a stand-in that knows the gold, and otherwise goes by one word."""
    gold = cache(lambda: gold_answers(ibc.Study(tmp_path / "presidents")))

    def reply(body):
        text = last_text(body)
        return gold().get(text, "conservative" if "tax" in text else "neutral")

    before, after = code("guide-language-model.md").split("http://localhost:11434/v1")
    with StandIn(reply) as endpoint:
        output = run(before + endpoint.url + after)
    assert not unprinted("guide-language-model.md", output)
    assert "Next: ibc-build export-tasks --draw random" in output
    positions = read_csv(tmp_path / "presidents.csv")
    assert len(positions) == 4
    assert {*positions["method"], *positions["rests_on"]} == {"corrected", "simulated"}


def test_the_python_page(run, tmp_path):
    run(code("python.md", "python"), [sys.executable, "-c"])
    assert (tmp_path / "notebook-study/models/lr1/model.json").exists()
