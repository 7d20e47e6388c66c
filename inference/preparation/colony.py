"""Where the colony is, and whether the tracks agree."""

from collections.abc import Iterable

import pandas as pd

from haulout.errors import HauloutError
from haulout.landscapes.sphere import distance_km, wrap

LonLat = tuple[float, float]

FEWEST_STARTS = 20  # With few animals, each gives several early fixes, so that one bad fix cannot place the colony.
MOST_STARTS = 2000  # Every pair of them is compared.
PROPOSAL_DECIMALS = 4  # of a degree, which is about 10 m

# An animal's remoteness is its nearest distance from the colony as a share of its farthest.
NEAR_REMOTENESS = 0.1  # If the median animal comes this near, the colony needs no further check.
FAR_REMOTENESS = 0.25  # If no animal comes this near, the colony is refused even when no slip explains it.
SLIP_FACTOR = 5  # A slip is blamed only if undoing it brings the colony this many times nearer the tracks.


def parse_colony(colony: str | Iterable[float]) -> LonLat:
    """Longitude and latitude from a pair or from text such as "70,-49"."""
    parts = colony.replace("−", "-").strip("()[] ").split(",") if isinstance(colony, str) else colony
    try:
        lon, lat = map(float, parts)
    except (TypeError, ValueError):
        raise HauloutError(f"The colony '{colony}' is not LON,LAT in decimal degrees, such as 70,-49.") from None
    if not (-180 <= lon <= 360 and -90 < lat < 90):
        message = f"The colony {lon:g},{lat:g} is not a possible longitude and latitude."
        if abs(lon) < 90 < abs(lat) <= 360:
            message += " Longitude comes first: they look swapped."
        raise HauloutError(message)
    return float(wrap(lon)), lat


def propose_colony(fixes: pd.DataFrame) -> LonLat:
    """The most central of the places where records begin: tags are put on at the colony."""
    starts_per_animal = max(1, FEWEST_STARTS // fixes["animal_id"].nunique())
    starts = fixes.groupby("animal_id", sort=False).head(starts_per_animal).head(MOST_STARTS)
    lon = starts["lon"].to_numpy()
    lat = starts["lat"].to_numpy()
    central = distance_km(lon[:, None], lat[:, None], lon, lat).sum(axis=1).argmin()
    return round(float(lon[central]), PROPOSAL_DECIMALS), round(float(lat[central]), PROPOSAL_DECIMALS)


def check_colony(fixes: pd.DataFrame, colony: LonLat) -> None:
    """Refuse a colony that the tracks do not come near."""
    km = _distances_by_animal(fixes, colony)
    remoteness = km["nearest"] / km["farthest"]
    if remoteness.median() <= NEAR_REMOTENESS:
        return
    slip = _likely_slip(fixes, colony, km["nearest"].median())
    if slip or remoteness.min() > FAR_REMOTENESS:
        lon, lat = colony
        start_lon, start_lat = propose_colony(fixes)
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
