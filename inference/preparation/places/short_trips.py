"""Short trips among long ones. A radius that suits the long ones would take them for time ashore."""

from dataclasses import replace

import numpy as np
import pandas as pd

from haulout.inference.preparation.rules import (
    FEWEST_NEST_FIXES,
    NEAR_SHARE,
    RADIUS_MARGIN,
    SHORTEST_SHARE,
    TRIP_RADII,
    TripRules,
    radius_for_rough_fixes_km,
)
from haulout.inference.preparation.screening.outliers import Positions
from haulout.landscapes.coastline import offshore
from haulout.landscapes.sphere import distance_km

MOST_LOST = 0.1  # of the time away from the colony. Bathing and dawdling off it take a few hundredths.
SURF_KM = 1  # An animal may be ashore within this of the colony or of a coast.
NEST_QUANTILE = 0.1  # of an animal's distances near the colony. It spends at least this share of that time ashore.

# What tells a short trip from other outings.
FEWEST_STEPS_OUT = 2  # Its middle distance is this many of its own steps, which noise round a nest is not.
LEAST_PACE = 0.2  # of that of the long trips. A bird that rafts, or a seal on a sandbank, is far slower.


def keeping_short_trips(rules: TripRules, fixes: pd.DataFrame, colony_km: np.ndarray) -> TripRules:
    """The same rules, unless they would lose much of the time at sea. Then their radius suits the trips lost."""
    positions = Positions.of(fixes)
    least_km = _least_radius_km(positions, colony_km, rules.radius_km)
    outings = _outings(positions, colony_km, least_km)
    is_long = outings["range_km"] > TRIP_RADII * rules.radius_km
    lost = outings[
        ~is_long
        & (outings["range_km"] > TRIP_RADII * least_km)
        & (outings["middle_km"] > FEWEST_STEPS_OUT * outings["step_km"])
        & (outings["pace"] > LEAST_PACE * outings["pace"][is_long].median())
    ]
    most_days = MOST_LOST * outings["days"].sum()
    if lost["days"].sum() > most_days:  # This usually spares the search of the coastline.
        middles = positions[lost["middle_row"].to_numpy(int)]
        lost = lost[offshore(middles.lon, middles.lat, SURF_KM + middles.slack_km)]  # A scavenger keeps to land.
    if not lost["days"].sum() > most_days:
        return rules
    usual_km, usual_days = (
        np.quantile(lost[name], 0.5, weights=lost["days"], method="inverted_cdf") for name in ("range_km", "days")
    )
    radius_km = float(f"{max(least_km, NEAR_SHARE * usual_km):.2g}")
    finer = TripRules.from_data(fixes, colony_km, min(radius_km, rules.radius_km))
    return replace(finer, shortest_days=min(finer.shortest_days, SHORTEST_SHARE * float(usual_days)))


def _least_radius_km(positions: Positions, colony_km: np.ndarray, radius_km: float) -> float:
    """One that takes in every animal's nest or beach, and the error of the fixes."""
    is_near = colony_km <= radius_km
    by_animal = pd.Series(colony_km[is_near]).groupby(positions.animal[is_near])
    nests_km = by_animal.quantile(NEST_QUANTILE)[by_animal.size() >= FEWEST_NEST_FIXES]
    return max(SURF_KM, radius_for_rough_fixes_km(positions), *(RADIUS_MARGIN * nests_km))


def _outings(positions: Positions, colony_km: np.ndarray, radius_km: float) -> pd.DataFrame:
    """A row for each run of an animal's fixes beyond a radius. Its `pace` is its range over its days."""
    is_out = colony_km > radius_km
    is_first = positions.run_starts(is_out)
    step_km = distance_km(np.roll(positions.lon, 1), np.roll(positions.lat, 1), positions.lon, positions.lat)
    rows = pd.DataFrame({"day": positions.day, "km": colony_km, "step_km": np.where(is_first, np.nan, step_km)})
    runs = rows.reset_index(names="row")[is_out].groupby(is_first.cumsum()[is_out])
    outings = runs.agg(
        middle_row=("row", "median"), middle_km=("km", "median"), range_km=("km", "max"), step_km=("step_km", "median")
    )
    days = runs["day"].max() - runs["day"].min()
    return outings.assign(days=days, pace=outings["range_km"] / days)
