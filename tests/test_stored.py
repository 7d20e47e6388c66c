"""What users stored with a released haulout opens whole, and runs."""

import hashlib
import json
import shutil
from pathlib import Path

import pytest
from builders import COLONY, toy_tracks, zones_of

import haulout
from haulout import Model

SIMULATED_MODEL = Path(__file__).with_name("simulated_model_format_1.json")
STUDY = """
format = 1
model = "model.json"
zones = "zones.gpkg"
replicates = 2
seals = 100
pressure = "zones.gpkg"
colonies.home = { lon = 10, lat = -20, size = 500 }
departures = { date = 2020-03-01, repeat = false }
scenarios.late.sweep.departures.shift_days = [7, 14]
scenarios.closed.closure = { zones = ["east"], start = "03-01", end = "08-31" }
scenarios.barrier.barred = ["east"]
"""


def opens_whole(path):
    return json.loads(Model.load(path).to_json()) == json.loads(path.read_text())


def test_a_simulated_model_and_study_of_format_1(tmp_path):
    assert opens_whole(SIMULATED_MODEL)
    shutil.copy(SIMULATED_MODEL, tmp_path / "model.json")
    zones_of(east=(10.5, -23, 13, -17)).to_file(tmp_path / "zones.gpkg")
    (tmp_path / "study.toml").write_text(STUDY)
    figures = haulout.run(tmp_path / "study.toml").comparison.set_index(["figure", "zone", "scenario"]).sort_index()
    assert figures["difference"]["arrival_date_median", "east", "late (shift_days=14)"] == pytest.approx(14)
    assert figures["estimate"]["exposure_removed_share", "east", "closed"] == pytest.approx(1)
    assert figures["estimate"]["visit_share", "east", "barrier"] == 0


def test_a_folder_of_format_1_is_known_as_haulouts_own(tmp_path):
    (tmp_path / "trips.csv").write_bytes(b"earlier")
    outputs = {"trips.csv": hashlib.sha256(b"earlier").hexdigest()}
    (tmp_path / "summary.json").write_text(json.dumps({"format": 1, "command": "prepare", "outputs": outputs}))
    haulout.prepare(toy_tracks(2), COLONY, out=tmp_path)
    assert (tmp_path / "trips.csv").read_text().startswith("animal_id")


def test_the_real_model_and_study_of_format_1(shared):
    folder = shared / "stored/format-1"
    assert opens_whole(folder / "model.json")
    best = haulout.run(folder / "study.toml").ranking.iloc[0]
    assert best["zone"] == "Division 58.4.1"
    assert best["estimate"] == pytest.approx(0.396, abs=0.001)  # as the release that wrote them gave
