"""Closures, avoidance, reserves and power on real tracks. Name the parts to run, or none for all of them."""

import runpy
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import geopandas
import numpy as np
import pandas as pd
import shapely
from peers import SEALS, SHARED, ZONES, show, timed, tmb_seconds
from real_sets import TRACKS, TWELVE_SETS

import haulout
from haulout.landscapes.sphere import destination
from haulout.scenarios.planning.reserves.findings import ShareToAsk
from haulout.scenarios.planning.reserves.sites import Sites

FEWEST_WITH_TWO_TRIPS = 8  # animals
BOOBIES = TWELVE_SETS["Masked boobies, St Helena"]
EVERYTHING = f"""
tracks = "{SEALS}"
zones = "{ZONES}"
pressure = "made_up_effort.nc"
colonies.Kerguelen = {{ lon = 70, lat = -49, size = 100000 }}
energy_per_hour = {{ outbound = 2, search = 2, forage = 3, inbound = 2 }}
reserve.share = 0.3
scenarios.closure.closure = {{ zones = "Division 58.4.1", window_days = 60 }}
scenarios.avoidance.avoid = {{ zones = "Division 58.4.3b", share = 0.6, buffer_km = 20 }}
"""


def zones_of(**shapes):
    return geopandas.GeoDataFrame({"name": list(shapes)}, geometry=list(shapes.values()), crs=4326)


def disc(colony, km, bearing, radius_km):
    centre = destination(*colony, np.radians(bearing), km)
    return shapely.Polygon(np.column_stack(destination(*centre, np.linspace(0, 2 * np.pi, 73), radius_km)))


def study_of(real_set, **keys):
    colony = dict(zip(("lon", "lat"), real_set.colony, strict=True))
    return {"tracks": TRACKS / real_set.file, "reading": {"where": real_set.where}, "colonies": {"home": colony}} | keys


def adelies(out=None):
    """Closing the only fished grounds that the incubating penguins reach. So few do that it takes many seals."""
    study = study_of(
        TWELVE_SETS["Adélie penguins, incubation"],
        zones=zones_of(east=shapely.box(-59, -60.5, -57, -59), west=shapely.box(-61, -60.5, -59, -59)),
        pressure={"files": SHARED / "data/layers/gfw_effort_2023_peninsula.tif", "missing": 0},
        scenarios={"closed": {"closure": {"zones": ["east", "west"], "window_days": 14}}},
        seals=200_000,
        replicates=20,
        robustness=False,
    )
    print(results := haulout.run(study, out=out), results.closures.to_string(), sep="\n")
    print(results.figures_of("baseline")["estimate"][:, "visit_share"])


def boobies(out=None):
    """A made-up wind farm of 50 km², 12 km north-west of the colony."""
    study = study_of(
        BOOBIES,
        zones=zones_of(farm=disc(BOOBIES.colony, 12, 315, 4)),
        land="none",
        departures={"repeat": True, "date": "2014-01-01", "until": "2014-01-31"},
        seals=200,
        scenarios={"farm": {"avoid": {"zones": "farm", "share": 0.6, "buffer_km": 2}}},
    )
    print(results := haulout.run(study, out=out), results.avoidance.to_string(), sep="\n")


def detours():
    """Straight trips at 40 km a day, in steps of 10 km, round discs of random sizes. Ratios are to the shortest way."""
    builders = runpy.run_path(str(Path(__file__).parents[1] / "tests/builders.py"))
    print("| Cells | Whole way | Extra km | Extra hours |")
    for grid in ({}, {"cell_km": 1, "extent_km": 290}):
        rng = np.random.default_rng(1)
        ratios = []
        for _ in range(20):
            ground_km, bearing = rng.uniform(200, 260), rng.uniform(0, 360)
            ends_km = ground_km * np.diff([0, rng.uniform(0.3, 0.7), 1])
            radius_km = rng.uniform(0.35, 0.6) * ends_km.min()
            way_km = 2 * np.sum(np.sqrt(ends_km**2 - radius_km**2) + radius_km * np.arcsin(radius_km / ends_km))
            model = builders["model_with_grounds"](builders["out_and_back"](ground_km, bearing, stay_days=2))
            zones = zones_of(disc=disc(builders["COLONY"], ends_km[0], bearing, radius_km))
            results = haulout.run({"model": model, "zones": zones, "replicates": 2, "barred": "disc"} | grid)
            assert results.ranking["estimate"][0] == 0
            km, hours = results.avoidance.set_index("figure")["estimate"][["extra_km_per_trip", "extra_hours_per_trip"]]
            extra_km = way_km - 2 * ground_km
            ratios.append([(2 * ground_km + km) / way_km, km / extra_km, hours / 24 * 40 / extra_km])
        cells = [f"{one.mean():.3f} ({one.min():.2f} to {one.max():.2f})" for one in np.transpose(ratios)]
        print("|", grid.get("cell_km", "default"), "|", " | ".join(cells), "|")


def reserves():
    print("| Tracks | Units | Pieces | Without the penalty | More area | Gap | Fresh seals | Expected | Left out |")
    for name, real_set in TWELVE_SETS.items():
        results = haulout.run(study_of(real_set, reserve={"share": 0.3}, replicates=50, robustness=False))
        reserve = results.reserve
        loose = reserve.drawing.units.problem(reserve.drawing.amounts, 0.3, 0).quickly_solved()
        units = reserve.drawing.units
        fresh = haulout.simulate(results.fit, 40_000, seed=2, zones=reserve.area).zones["forage_share"][0]
        area, target = reserve.area.iloc[0], reserve.targets.iloc[0]
        print(
            f"| {name} | {len(units.blocks):,} | {area.patches} | {units.patches(loose)} | "
            f"{area.area_km2 / units.area_km2[loose].sum() - 1:.0%} | {area.gap:.1%} | {fresh:.1%} | "
            f"{target.estimate:.0%} | {target.left_out_share:.0%} |",
            flush=True,
        )


def larger_reserves():
    """What haulout expects of a reserve that is drawn at the share which it advises."""
    print("| Tracks | Expected at 0.3 | Share advised | Expected at that | Left out at 0.3 | Left out at that |")
    for name, real_set in TWELVE_SETS.items():

        def reserve(share, real_set=real_set):
            return haulout.run(study_of(real_set, reserve={"share": share}, replicates=50, robustness=False)).reserve

        first = reserve(0.3)
        for advice in (finding for finding in first.findings if isinstance(finding, ShareToAsk)):
            before, after = first.targets.iloc[0], reserve(advice.share).targets.iloc[0]
            print(
                f"| {name} | {before.estimate:.0%} | {advice.share} | {after.estimate:.0%} | "
                f"{before.left_out_share:.0%} | {after.left_out_share:.0%} |",
                flush=True,
            )


def cores():
    """How much of an animal's last trip lies in the core area of its earlier ones. Half should."""
    print("| Tracks | Animals | Kernel, km | At that width | At half of it |")
    for name, real_set in TWELVE_SETS.items():
        fit = haulout.fit(**real_set.keywords, model="michelot", starts=1, bootstrap=0)
        fixes = fit.prepared.tracks.dropna(subset="lon")
        is_last = fixes["trip_id"] == fixes.groupby("animal_id")["trip_id"].transform("last")
        earlier = fixes[~is_last]
        last = fixes[is_last & fixes["animal_id"].isin(earlier["animal_id"])].groupby("animal_id")
        if len(last) < FEWEST_WITH_TWO_TRIPS:
            continue
        ocean = fit.model.site.ocean()
        cells = [ocean.grid.cells(own["lon"].to_numpy(), own["lat"].to_numpy()) for _, own in last]
        usual = Sites(name, None, ocean, earlier, None, level=0.95, seed=1)
        narrow = replace(usual, stated_kernel_km=usual.kernel_km / 2)
        held = [
            np.mean([np.isin(*pair).mean() for pair in zip(cells, sites.core_cells, strict=True)])
            for sites in (usual, narrow)
        ]
        print(f"| {name} | {len(last)} | {usual.kernel_km:.1f} | {held[0]:.0%} | {held[1]:.0%} |")


def thirds():
    """`power` on each third of the boobies, against a study of them all, for the four quarters round the colony."""
    prepared = haulout.prepare(**BOOBIES.keywords)
    lon, lat = BOOBIES.colony
    corners = {"north-east": (3, 3), "south-east": (3, -3), "south-west": (-3, -3), "north-west": (-3, 3)}
    zones = zones_of(
        **{name: shapely.box(lon, lat, lon + east, lat + north) for name, (east, north) in corners.items()}
    )
    ranking = haulout.run({"tracks": prepared, "zones": zones, "replicates": 1000}).ranking.set_index("zone")
    widths = ranking["high"] - ranking["low"]
    animals = prepared.trips["animal_id"].unique()
    everyone = haulout.power(prepared, zones=zones).table.set_index("tags")
    print(ranking, everyone.loc[[len(animals)]].to_string(), sep="\n")
    rows = []
    for shuffle in range(4):
        for third in np.array_split(np.random.default_rng(shuffle).permutation(animals), 3):
            table = haulout.power(prepared.tracks[prepared.tracks["animal_id"].isin(third)], zones=zones).table
            predicted = table.set_index("tags").loc[len(animals)]
            ratio = predicted["interval_width"] / widths[predicted["zone"]]
            is_covered = (
                predicted["interval_width_low"] <= widths[predicted["zone"]] <= predicted["interval_width_high"]
            )
            rows.append((predicted["zone"], ratio, is_covered, predicted["score"] - everyone["score"][len(animals)]))
    print(
        pd.DataFrame(rows, columns=["zone", "predicted width / width", "in its range", "error of the score"]).round(2)
    )


def speed():
    tmb = tmb_seconds()
    study = {"tracks": SEALS, "colonies": {"K": {"lon": 70, "lat": -49}}, "replicates": 20, "cell_km": 55}
    drawing = haulout.run(study | {"reserve": {"share": 0.3, "unit_km": 55}}).drawing
    seconds, solution = timed(drawing.solved)
    show(f"{len(solution.chosen):,} planning units, to a gap of {solution.gap:.2%}", seconds / tmb, "TMB starts", "100")
    results = haulout.run(study | {"zones": ZONES, "replicates": 200, "cell_km": None})
    show("The checks of a study of 19 zones", timed(lambda: results.robustness)[0] / tmb, "TMB starts")
    show(
        "`power` on the 15 seals",
        timed(lambda: haulout.power(SEALS, (70, -49), zones=ZONES).table)[0] / tmb,
        "TMB starts",
    )
    with tempfile.TemporaryDirectory() as folder:
        haulout.demo(Path(folder), example="closure")
        Path(folder, "all.toml").write_text(EVERYTHING)
        line = [sys.executable, "-m", "haulout", "run", "all.toml", "-o", "all"]
        seconds, _ = timed(lambda: subprocess.run(line, cwd=folder, check=True, capture_output=True))
    show("A closure, an avoidance, a reserve and the checks on the 15 seals", seconds / tmb, "TMB starts", "150")


if __name__ == "__main__":
    for part in sys.argv[1:] or [
        "adelies",
        "boobies",
        "detours",
        "reserves",
        "larger_reserves",
        "cores",
        "thirds",
        "speed",
    ]:
        globals()[part]()
