"""Whether the tracks agree with the colonies that were given."""

import pandas as pd

from haulout.errors import HauloutError
from haulout.inference.preparation.homes import Homes
from haulout.inference.preparation.places.proposing import central_start
from haulout.landscapes.sphere import LonLat, distance_km

# An animal's remoteness is its nearest distance from the colony as a share of its farthest.
NEAR_REMOTENESS = 0.1  # If the median animal comes this near, the colony needs no further check.
FAR_REMOTENESS = 0.25  # If no animal comes this near, the colony is refused even when no slip explains it.
SLIP_FACTOR = 5  # A slip is blamed only if undoing it brings the colony this many times nearer the tracks.


def check_homes(fixes: pd.DataFrame, homes: Homes) -> None:
    """Refuse colonies if the tracks come near none of them. Most may well have no tagged animal."""
    numbers = homes.numbers(fixes)
    closest = numbers[homes.km(fixes).argmin()]
    own = fixes["animal_id"].isin(fixes["animal_id"][numbers == closest].unique())
    _check_colony(fixes[own], homes.colonies[closest].position)


def _check_colony(fixes: pd.DataFrame, colony: LonLat) -> None:
    km = _distances_by_animal(fixes, colony)
    remoteness = km["nearest"] / km["farthest"]
    if remoteness.median() <= NEAR_REMOTENESS:
        return
    slip = _likely_slip(fixes, colony, km["nearest"].median())
    if slip or remoteness.min() > FAR_REMOTENESS:
        lon, lat = colony
        start_lon, start_lat = central_start(fixes)
        sentences = [
            f"The colony {lon:g},{lat:g} is far from the tracks: "
            f"the nearest fix is {km['nearest'].min():,.0f} km away.",
            slip,
            f"The tracks begin near {start_lon:.2f},{start_lat:.2f}.",
        ]
        raise HauloutError(" ".join(filter(None, sentences)))


def _distances_by_animal(fixes: pd.DataFrame, place: LonLat) -> pd.DataFrame:
    km = distance_km(*place, fixes["lon"], fixes["lat"])
    return km.groupby(fixes["animal_id"]).agg(nearest="min", farthest="max")


def _likely_slip(fixes: pd.DataFrame, colony: LonLat, nearest_km: float) -> str | None:
    """A common slip in typing the colony that would explain its distance from the tracks."""
    lon, lat = colony
    corrections = {
        "Longitude and latitude look swapped, in the colony or in the file.": (lat, lon),
        "The sign of the latitude looks wrong.": (lon, -lat),
        "The sign of the longitude looks wrong.": (-lon, lat),
    }
    for slip, corrected in corrections.items():
        if _distances_by_animal(fixes, corrected)["nearest"].median() < nearest_km / SLIP_FACTOR:
            return slip
    return None
