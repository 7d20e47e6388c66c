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


if __name__ == "__main__":
    parameters()
    zone_share()
