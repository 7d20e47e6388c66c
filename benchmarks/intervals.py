"""Do intervals cover the truth? Each simulated study tags 15 seals from a known model, on a sea without land."""

import geopandas
import numpy as np
import pandas as pd
import shapely
from peers import COLONY, SEALS

import haulout
from haulout.inference.fitting.estimates import Z_95

ZONE = geopandas.GeoSeries([shapely.box(-180, -90, 60, -60)], crs=4326)
GRID = {"land": "none", "cell_km": 220, "extent_km": 12_000}


def tagged(truth, seed):
    return haulout.simulate(truth, 15, seed=seed, tracks=15, **GRID).tracks.drop(columns="state")


def parameters(studies=200):
    truth = haulout.fit(SEALS, COLONY, model="michelot", land="none", bootstrap=0).model
    covered = []
    for seed in range(studies):
        fit = haulout.fit(tagged(truth, seed), COLONY, model="michelot", land="none", starts=3, bootstrap=0)
        table = fit.coefficients
        covered.append((table["estimate"] - pd.Series(truth.coefficients)).abs() <= Z_95 * table["se"])
    shares = pd.DataFrame(covered).mean().sort_values()
    print(f"95% intervals of {len(shares)} parameters cover {shares.mean():.1%} of the time. The lowest:")
    print(shares.head(4))


def zone_share(studies=100):
    truth = haulout.fit(SEALS, COLONY, land="none", bootstrap=0).model
    share = haulout.simulate(truth, 200_000, zones=ZONE, **GRID).zones["time_share"][0]
    study = {
        "zones": ZONE,
        "colonies": {"K": dict(zip(("lon", "lat"), COLONY, strict=True))},
        "level": 0.9,
        "replicates": 100,
        "seals": 500,
        **GRID,
    }
    intervals = []
    for seed in range(studies):
        table = haulout.run(study | {"tracks": tagged(truth, seed), "seed": seed}).comparison
        intervals.append(table.loc[table["figure"] == "time_share", ["low", "high"]].iloc[0])
    low, high = np.transpose(intervals)
    covered = np.mean((low <= share) & (share <= high))
    print(f"90% intervals for a zone's true share of {share:.1%} cover it {covered:.0%} of the time.")


def areas(runs=10):
    """How much of fresh seals' time lies in the areas that are drawn from the bundled model."""
    fresh = haulout.simulate("kerguelen", 20_000, seed=runs).utilisation
    time = (fresh["density"] * fresh["cell_area"]).to_numpy()
    lon, lat = np.meshgrid(fresh["lon"], fresh["lat"])
    for seals in (100, 1000, 10_000):
        drawn = [haulout.simulate("kerguelen", seals, seed=seed).areas.query("state == 'all'") for seed in range(runs)]
        held = [[time[shapely.contains_xy(area, lon, lat)].sum() for area in run.geometry] for run in drawn]
        half, most = np.transpose(held)
        print(
            f"From {seals:,} seals, the 50% area holds {half.mean():.1%} ({half.min():.1%} to {half.max():.1%}) and "
            f"the 95% area {most.mean():.1%} ({most.min():.1%} to {most.max():.1%})."
        )


if __name__ == "__main__":
    areas()
    parameters()
    zone_share()
