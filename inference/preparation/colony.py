"""Where the colony is, and whether the tracks agree."""

from typing import Any

import pandas as pd

from haulout.errors import HauloutError
from haulout.landscapes.sphere import distance_km, wrap


def parse_colony(colony: Any) -> tuple[float, float]:
    """Longitude and latitude from a pair or from text such as "70,-49"."""
    try:
        lon, lat = map(float, colony.replace("−", "-").strip("()[] ").split(",") if isinstance(colony, str) else colony)
    except (TypeError, ValueError):
        raise HauloutError(f"The colony '{colony}' is not LON,LAT in decimal degrees, such as 70,-49.") from None
    if not (-180 <= lon <= 360 and -90 < lat < 90):
        hint = " Longitude comes first: they look swapped." if abs(lon) < 90 < abs(lat) <= 360 else ""
        raise HauloutError(f"The colony {lon:g},{lat:g} is not a possible longitude and latitude.{hint}")
    return float(wrap(lon)), lat


def propose_colony(fixes: pd.DataFrame) -> tuple[float, float]:
    """The most central of the places where records begin: tags are put on at the colony."""
    starts = fixes.groupby("animal_id", sort=False).head(max(1, 20 // fixes["animal_id"].nunique())).head(2000)
    lon, lat = starts["lon"].to_numpy(), starts["lat"].to_numpy()
    best = distance_km(lon[:, None], lat[:, None], lon, lat).sum(axis=1).argmin()
    return round(float(lon[best]), 4), round(float(lat[best]), 4)


def check_colony(fixes: pd.DataFrame, colony: tuple[float, float]) -> None:
    """Refuse a colony that the tracks do not come near."""

    def approach(lon: float, lat: float) -> pd.DataFrame:
        return distance_km(lon, lat, fixes["lon"], fixes["lat"]).groupby(fixes["animal_id"]).agg(["min", "max"])

    lon, lat = colony
    km = approach(lon, lat)
    remote = km["min"] / km["max"]
    if remote.median() <= 0.1:
        return
    mistakes = {
        "Longitude and latitude look swapped, in the colony or in the file.": (lat, lon),
        "The sign of the latitude looks wrong.": (lon, -lat),
        "The sign of the longitude looks wrong.": (-lon, lat),
    }
    hints = [hint for hint, place in mistakes.items() if approach(*place)["min"].median() < km["min"].median() / 5]
    if hints or remote.min() > 0.25:
        begin = propose_colony(fixes)
        raise HauloutError(
            f"The colony {lon:g},{lat:g} is far from the tracks: the nearest fix is {km['min'].min():,.0f} km away. "
            f"{hints[0] + ' ' if hints else ''}The tracks begin near {begin[0]:.2f},{begin[1]:.2f}."
        )
