"""Results get passed on: they work in another folder and other programs, and say nothing of their computer."""

import shutil

import numpy as np
import pytest
import xarray
from builders import COLONY, ISLANDS, toy_tracks
from compliance_checker.runner import CheckSuite, ComplianceChecker

import haulout
from haulout.support.paths import portable_path, resolved_path

STUDY = """
tracks = "data/tracks.csv"
model = "michelot"
zones = "data/islands.gpkg"
land = "data/islands.gpkg"
layers.heat = "data/heat.nc:heat"
colonies.home = { lon = 10, lat = -20, size = 1000 }
departures.repeat = false
seals = 100
replicates = 3
scenarios.barred.barred = "data/islands.gpkg"
"""


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """A folder with its data and the results of a fit, a simulation and a study, after it has been moved."""
    folder = tmp_path_factory.mktemp("private_name") / "project"
    data = folder / "data"
    data.mkdir(parents=True)
    toy_tracks(6).to_csv(data / "tracks.csv", index=False)
    ISLANDS.to_file(data / "islands.gpkg")
    axes = {"lat": np.arange(-35, -5), "lon": np.arange(-5, 25)}
    xarray.DataArray(np.random.default_rng(1).normal(size=(30, 30)), axes, name="heat").to_netcdf(data / "heat.nc")
    (folder / "study.toml").write_text(STUDY)

    environment = {"land": data / "islands.gpkg", "layers": {"heat": f"{data}/heat.nc:heat,scale=2"}}
    haulout.fit(data / "tracks.csv", COLONY, model="michelot", bootstrap=0, out=folder / "fit", **environment)
    haulout.simulate(folder / "fit", 100, zones=data / "islands.gpkg", out=folder / "simulation")
    haulout.run(folder / "study.toml", out=folder / "study")
    return shutil.move(folder, tmp_path_factory.mktemp("elsewhere") / "project")


def test_no_file_holds_an_absolute_path(project):
    assert [path for path in project.rglob("*.*") if path.is_file() and b"private_name" in path.read_bytes()] == []


def test_a_moved_model_finds_its_layers_and_land(project, tmp_path):
    haulout.simulate(project / "fit", 100, out=tmp_path)
    assert (tmp_path / "trips.csv").read_text() == (project / "simulation/trips.csv").read_text()


@pytest.mark.parametrize(
    "name",
    [
        "simulation/utilisation.nc",
        "simulation/tracks.nc",
        "study/replicates.nc",
        "study/scenarios/01-barred/utilisation.nc",
    ],
)
def test_netcdf_files_follow_cf(project, name, capsys):
    CheckSuite.load_all_available_checkers()
    skipped = ["check_domain_variables"]  # The files have none, and this check breaks on any ragged array.
    passed, errors = ComplianceChecker.run_checker(str(project / name), ["cf:1.10"], 0, "strict", skip_checks=skipped)
    assert passed, capsys.readouterr().out
    assert not errors


def test_a_path_never_passes_through_the_users_name(tmp_path, monkeypatch):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path / "somebody"))
    stored = portable_path(tmp_path / "somebody/ice.nc", tmp_path / "out")
    assert stored == "~/ice.nc"
    assert resolved_path(stored, tmp_path / "out") == str(tmp_path / "somebody/ice.nc")


def test_the_next_run_clears_what_a_killed_one_left(tmp_path):
    for name in (".writing-a1b2c3d4", ".writing-notes"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "tracks.csv").touch()
    haulout.prepare(toy_tracks(3), COLONY, out=tmp_path)
    assert [path.name for path in tmp_path.glob(".writing-*")] == [".writing-notes"]
