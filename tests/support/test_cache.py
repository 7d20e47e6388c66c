"""Each test runs a copy of the package, with a small compiled probe added, in fresh processes."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import haulout
from haulout.support import cache

PROBE = """
from haulout.errors import PROBE_TOP
from haulout.landscapes.deep.inside import PROBE_CONSTANT, probe_callee
from haulout.support.compiling import compiled

@compiled
def probe():
    return PROBE_TOP + PROBE_CONSTANT + probe_callee()
"""
INSIDE = """
from haulout.support.compiling import inlined

PROBE_CONSTANT = 10

@inlined
def probe_callee():
    return 100
"""
CALL = "from haulout.simulator.probe import probe; print(probe(), 'loaded' if probe.stats.cache_hits else 'compiled')"


@pytest.fixture
def package(tmp_path):
    root = tmp_path / "haulout"
    shutil.copytree(Path(haulout.__file__).parent, root, ignore=shutil.ignore_patterns(*cache.PACKAGES[1:]))
    for name in (*cache.PACKAGES[1:], "landscapes/deep"):
        (root / name).mkdir()
        (root / name / "__init__.py").touch()
    (root / "simulator/probe.py").write_text(PROBE)
    (root / "landscapes/deep/inside.py").write_text(INSIDE)
    with (root / "errors.py").open("a") as file:
        file.write("PROBE_TOP = 1\n")
    return root


def call(package, cache_folder="cache"):
    environment = os.environ | {"HAULOUT_CACHE": cache_folder}
    done = subprocess.run(
        [sys.executable, "-B", "-c", CALL], cwd=package.parent, env=environment, capture_output=True, text=True
    )
    assert done.stderr == ""
    return done.stdout.strip()


def edit(path, old, new):
    path.write_text(path.read_text().replace(old, new))


def test_every_edit_that_compiled_code_can_reach_takes_effect(package):
    assert call(package) == "111 compiled"
    edit(package / "landscapes/deep/inside.py", "PROBE_CONSTANT = 10", "PROBE_CONSTANT = 20")
    assert call(package) == "121 compiled"
    edit(package / "landscapes/deep/inside.py", "return 100", "return 300")
    assert call(package) == "321 compiled"
    edit(package / "errors.py", "PROBE_TOP = 1", "PROBE_TOP = 4")
    assert call(package) == "324 compiled"
    (package / "scenarios/out_of_reach.py").write_text("ANYTHING = 1")
    assert call(package) == "324 loaded"


def test_damaged_machine_code_is_compiled_again(package):
    call(package)
    (stored,) = package.parent.glob("cache/compiled/*")
    content = bytearray(stored.read_bytes())
    content[len(content) // 2] ^= 1
    stored.write_bytes(content)
    assert call(package) == "111 compiled"
    assert call(package) == "111 loaded"


def test_a_cache_that_cannot_be_written_leaves_no_code_elsewhere(package):
    # Permissions do not bind the root user, but a file in the folder's place stops anyone.
    assert call(package, "haulout/errors.py/cache") == "111 compiled"
    assert not list(package.rglob("*.nb[ci]"))


@pytest.mark.parametrize("kept", [0, 5, -1])
def test_an_entry_cut_short_counts_as_missing(tmp_path, monkeypatch, kept):
    monkeypatch.setenv("HAULOUT_CACHE", str(tmp_path))
    cache.write_cached("oceans", ("key", 1), b"some arrays")
    assert cache.read_cached("oceans", ("key", 1)) == b"some arrays"
    (stored,) = tmp_path.glob("oceans/*")
    stored.write_bytes(stored.read_bytes()[:kept])
    assert cache.read_cached("oceans", ("key", 1)) is None
