"""The manual as a site, and its reference."""

import runpy

from mkdocs.commands.build import build
from mkdocs.config import load_config
from support import ROOT


def test_the_site_builds_with_no_broken_link(tmp_path):
    build(load_config(str(ROOT / "mkdocs.yml"), site_dir=str(tmp_path)))
    assert "ibc-build" in (tmp_path / "index.html").read_text()


def test_the_reference_is_what_the_code_says():
    tool = runpy.run_path(ROOT / "tools/reference.py")
    assert tool["PAGE"].read_text() == tool["reference"](), "Run python tools/reference.py"
