import os
import shutil
from pathlib import Path

import matplotlib
import pytest
from builders import missing
from hypothesis import settings

import haulout

matplotlib.use("agg")
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of real data and reference values. Only CI is sure to have it."""
    folder = Path(os.environ.get("HAULOUT_SHARED", Path(__file__).parents[2] / "shared"))
    if not (folder / "reference").is_dir():
        missing(f"No real data at {folder}; set HAULOUT_SHARED.")
    return folder


@pytest.fixture(scope="module")
def chromium():
    if not (program := shutil.which("chromium")):
        missing("Chromium is not installed.")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture(scope="session")
def seals(shared):
    return haulout.prepare(shared / "data/tracks/kerguelen_seals.csv", (70, -49))


@pytest.fixture(scope="session")
def michelot(seals):
    return haulout.fit(seals, model="michelot", starts=4, bootstrap=0)
