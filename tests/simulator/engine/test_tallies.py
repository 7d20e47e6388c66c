import numpy as np
import pandas as pd
import pytest
import shapely
from builders import simulate, toy_model, zones_of

from haulout.landscapes.sphere import wrap
from haulout.landscapes.vectors.polygons import area_km2

SHAPES = {
    "holed": shapely.box(9, -22, 12, -19) - shapely.box(10.5, -21.5, 11.5, -20.5),
    "overlapping": shapely.Point(11, -19).buffer(0.8),
    "sliver": shapely.box(9.2, -21, 9.201, -19),
    "edge on the colony": shapely.box(10, -25, 15, -15),
    "unreached": shapely.box(100, 0, 101, 1),
}


@pytest.mark.parametrize("shift", [0, 169])
def test_visits_equal_shapely_intersections(shift):
    shapes = {name: shapely.affinity.translate(shape, shift) for name, shape in SHAPES.items()}
    simulation = simulate(toy_model((10 + shift, -20)), 60, zones=zones_of(**shapes), tracks=60)
    tracks = simulation.tracks
    visits = simulation.visits.set_index(["zone", "seal_id"])
    points = np.column_stack([10 + shift + wrap(tracks["lon"] - 10 - shift), tracks["lat"]])
    steps = tracks[tracks["animal_id"].duplicated(keep="last")]
    lines = shapely.linestrings(np.stack([points[steps.index], points[steps.index + 1]], axis=1))
    for name, shape in shapes.items():
        share = pd.Series(shapely.length(shapely.intersection(lines, shape)) / shapely.length(lines), steps.index)
        row = simulation.zones.set_index("zone").loc[name]
        assert row[["time_share", "forage_share"]].tolist() == pytest.approx(
            [share.mean(), share[steps["state"] == "forage"].mean()], abs=1e-5
        )
        inside = steps.assign(share=share, day=steps.groupby("animal_id").cumcount() / 4)[share > 1e-5].groupby(
            "animal_id"
        )
        for seal, own in inside:
            visit = visits.loc[name, seal]
            assert visit["residence_days"] == pytest.approx(own["share"].sum() / 4, abs=1e-3)
            assert np.floor(visit["arrival_days"] * 4) == 4 * own["day"].min() or name == "edge on the colony"
            assert np.ceil(visit["departure_days"] * 4) == 4 * own["day"].max() + 1
    assert visits.loc["sliver"].shape[0] > 5


def test_zones_never_reached_or_holding_the_colony():
    simulation = simulate(toy_model(), 400, zones=zones_of(**SHAPES))
    zones = simulation.zones.set_index("zone")
    timing = simulation.timing.groupby("place")["arrival_days"].count()
    assert zones.loc["unreached", "time_share"] == 0
    assert pd.isna(zones.loc["unreached", "arrival_date_median"])
    assert zones.loc["holed", ["visit_share", "arrival_days_p95"]].tolist() == [1, 0]
    assert timing["overlapping"] == int(100 * zones.loc["overlapping", "visit_share"] + 1e-9)
    assert simulation.runs[0].daily.sum(axis=1) == pytest.approx(simulation.runs[0].zone_days.sum(axis=1), abs=0.01)


def test_zones_over_the_seam_of_a_polar_grid_share_all_the_time():
    halves = zones_of(near=(-90, 70, 90, 90), far=shapely.box(90, 70, 270, 90))
    shares = simulate(toy_model((0, 89)), 300, zones=halves).zones["time_share"]
    assert shares.sum() == pytest.approx(1, abs=1e-4)
    assert shares.min() > 0.05


def test_maps_add_up_and_match_the_tracks():
    simulation = simulate(toy_model(), 500, tracks=500)
    maps = simulation.utilisation
    tracks = simulation.tracks
    assert float((maps["density"] * maps["cell_area"]).sum()) == pytest.approx(1)
    by_month = (maps["density_by_month"] * maps["cell_area"]).sum(["lat", "lon"])
    assert by_month.to_numpy() == pytest.approx(
        np.bincount(tracks["time"].dt.month - 1, minlength=12) / len(tracks), abs=0.01
    )
    assert (maps["density_by_state"] * maps["cell_area"]).sum(["lat", "lon"]).to_numpy() == pytest.approx(
        list(simulation.summary["state_shares"].values())
    )
    for area in simulation.areas.query("state == 'all'").itertuples():
        assert shapely.contains_xy(area.geometry, tracks["lon"], tracks["lat"]).mean() == pytest.approx(
            area.share + 0.01,
            abs=0.02,  # An area holds a little more of its own seals' time.
        )
        assert area_km2(area.geometry) == pytest.approx(area.area_km2)
