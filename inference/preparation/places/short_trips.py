"""Short trips among long ones. A radius that suits the long ones would take them for time ashore."""

import numpy as np
import pandas as pd

from haulout.inference.preparation.rules import FEWEST_POSITIONS, TRIP_RADII, TripRules, choose_radius
from haulout.inference.preparation.screening.outliers import Positions
from haulout.landscapes.coastline import offshore

MOST_LOST = 0.1  # of the time at sea. Bathing and dawdling off a colony take a few hundredths.
SURF_KM = 1  # An animal may be ashore within this of the colony or of a coast, beyond the error of its fixes.


def keeping_short_trips(rules: TripRules, fixes: pd.DataFrame, colony_km: np.ndarray) -> TripRules:
    """The same rules, unless they would lose much of the time at sea. Then their radius suits the trips lost."""
    positions = Positions.of(fixes)
    outings = _outings(positions, colony_km)
    most_days = MOST_LOST * outings["days"].sum()
    lost = outings[(outings["range_km"] <= TRIP_RADII * rules.radius_km) & (outings["fixes"] >= FEWEST_POSITIONS)]
    if lost["days"].sum() > most_days:  # This usually spares the search of the coastline.
        lost = lost[_are_at_sea(lost, positions)]
    if not lost["days"].sum() > most_days:
        return rules
    usual_km = np.quantile(lost["range_km"], 0.5, weights=lost["days"], method="inverted_cdf")
    radius_km = choose_radius(pd.Series(colony_km), positions, float(usual_km))
    return TripRules.from_data(fixes, colony_km, min(radius_km, rules.radius_km))


def _outings(positions: Positions, colony_km: np.ndarray) -> pd.DataFrame:
    """A row for each run of an animal's fixes that are clear of the colony, however near they stay."""
    is_clear = colony_km > SURF_KM + positions.slack_km
    run = np.cumsum((np.diff(positions.animal, prepend=-1) != 0) | np.diff(is_clear, prepend=False))
    rows = pd.DataFrame({"run": run, "row": np.arange(len(run)), "day": positions.day, "km": colony_km})[is_clear]
    outings = rows.groupby("run").agg(
        first=("row", "first"), fixes=("row", "size"), range_km=("km", "max"), start=("day", "min"), end=("day", "max")
    )
    return outings.assign(days=outings["end"] - outings["start"])


def _are_at_sea(outings: pd.DataFrame, positions: Positions) -> np.ndarray:
    """Not those that keep to land, as a scavenger's do, or to one spot, which may be a sandbank."""
    firsts, counts = outings[["first", "fixes"]].to_numpy().T
    middles = positions[firsts + counts // 2]
    rests = [positions[first : first + count].rest() for first, count in zip(firsts, counts, strict=True)]
    return offshore(middles.lon, middles.lat, SURF_KM + middles.slack_km) & ~np.array(rests)
