import shutil

import pytest
from playwright.sync_api import sync_playwright

from project import ROOT, Project


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="leave out workflow runs and slow tests")


def pytest_configure(config):
    Project.is_left_out = config.getoption("--quick")


def pytest_runtest_setup(item):
    if Project.is_left_out and item.get_closest_marker("slow"):
        pytest.skip("a quick run leaves out slow tests")


@pytest.fixture(scope="session")
def reference():
    folder = ROOT.parent / "shared" / "reference"
    if not folder.is_dir():
        pytest.skip("the reference data belong to others and are not in ../shared/reference")
    return folder


@pytest.fixture(scope="session")
def default_run(tmp_path_factory):
    """Tests that use it share the xdist group "default", so that it is built once."""
    project = Project(tmp_path_factory.mktemp("default"))
    project.printed = project.biasvar("run")
    return project


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture(scope="module")
def browser():
    if not (path := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("no chromium or google-chrome on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)
