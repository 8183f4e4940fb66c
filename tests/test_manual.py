"""The manual as a site, and its reference."""

import re
import runpy
from dataclasses import fields, is_dataclass
from inspect import signature

from mkdocs.commands.build import build
from mkdocs.config import load_config
from support import ROOT

import ibc_build as ibc


def test_the_site_builds_with_no_broken_link(tmp_path):
    build(load_config(str(ROOT / "mkdocs.yml"), site_dir=str(tmp_path)))
    assert "ibc-build" in (tmp_path / "index.html").read_text()


def test_the_reference_is_what_the_code_says():
    tool = runpy.run_path(ROOT / "tools/reference.py")
    assert tool["PAGE"].read_text() == tool["reference"](), "Run python tools/reference.py"


def test_the_python_page_has_every_public_name_with_its_arguments_and_fields():
    page = (ROOT / "docs/python.md").read_text()
    assert "`InputError`" in page
    for name in set(ibc.__all__) - {"InputError"}:
        found = re.search(rf"`{name}\((.*?)\)`(.*)", page)
        assert found, f"{name} is not on the page"
        arguments, rest_of_row = found.groups()
        declared = signature(getattr(ibc, name))
        assert set(re.findall(r"(?:^|, )(\w+)", arguments)) <= set(declared.parameters), name
        if is_dataclass(result := declared.return_annotation):
            assert f"`{', '.join(field.name for field in fields(result))}`" in rest_of_row
