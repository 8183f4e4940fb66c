import os
import shutil
from importlib.util import find_spec
from pathlib import Path

import pytest
from hypothesis import settings
from playwright.sync_api import sync_playwright
from support import made_up_corpus, set_setting

import ibc_build as ibc

os.environ.pop("PROLIFIC_TOKEN", None)  # No test may reach the live service.
settings.register_profile("quick", derandomize=True, deadline=None, max_examples=150, database=None)
settings.load_profile("quick")


def _needed(thing, why):
    if not thing:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(why)
    return thing


@pytest.fixture(scope="session")
def require():
    """Skip a test if an extra's module is not installed, or fail it in CI."""
    return lambda module: _needed(find_spec(module), f"{module} is not installed")


@pytest.fixture(scope="session")
def real_data():
    return Path(_needed(os.environ.get("IBC_BUILD_DATA"), "IBC_BUILD_DATA is not set"))


@pytest.fixture(scope="session")
def program():
    """The path of a program. Without it a test is skipped, or fails in CI."""
    return lambda name: _needed(shutil.which(name), f"{name} is not on the PATH")


@pytest.fixture(scope="module")
def browser(program):
    chromium = program("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def new_study(tmp_path):
    return ibc.Study(tmp_path / "study")


@pytest.fixture(scope="session")
def _exported(tmp_path_factory):
    study = ibc.Study(tmp_path_factory.mktemp("exported"))
    set_setting(study, "partisan_words", '["none"]')
    set_setting(study, "path", '"full"')
    set_setting(study, "min_seconds", 0)
    ibc.select(study, made_up_corpus())
    ibc.export_tasks(study, count=120, draw="random")
    return study


@pytest.fixture
def study(_exported, new_study):
    """A study of 120 exported tasks of six steps, free to change."""
    shutil.copytree(_exported.folder, new_study.folder)
    return new_study


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write
