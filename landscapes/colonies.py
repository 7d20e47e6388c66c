"""Colonies: places with names, and the ways in which users type them."""

from collections import Counter
from collections.abc import Iterable, Mapping

import numpy as np
from pydantic import Field

from haulout.errors import HauloutError, check_count
from haulout.landscapes.sphere import LonLat, wrap
from haulout.support.settings import Settings

UNNAMED = "colony"


class Colony(Settings):
    """A place from which animals make their trips. `size` is their number."""

    name: str = Field(min_length=1)
    lon: float = Field(ge=-180, le=180)
    lat: float = Field(gt=-90, lt=90)
    size: float | None = Field(default=None, ge=0)

    @classmethod
    def at(cls, name: str, position: LonLat, size: float | None = None) -> "Colony":
        return cls(name=name, lon=position[0], lat=position[1], size=size)

    @property
    def position(self) -> LonLat:
        return self.lon, self.lat


def positions_of(colonies: Iterable[Colony]) -> tuple[np.ndarray, np.ndarray]:
    """Longitudes and latitudes."""
    lon, lat = np.array([colony.position for colony in colonies]).T
    return lon, lat


def default_names(count: int) -> list[str]:
    return [UNNAMED] if count == 1 else [f"{UNNAMED} {number}" for number in range(1, count + 1)]


def parse_colonies(typed: object) -> list[Colony]:
    """From one position, a list of them, or a dictionary by name. Text may have a name, as in "Kerguelen=70,-49"."""
    if typed is None:
        return []
    if isinstance(typed, Mapping):
        named = [(str(name), position) for name, position in typed.items()]
    else:
        items = typed if _is_several(typed) else [typed]
        assert isinstance(items, list | tuple)
        named = [_name_and_position(item) for item in items]
    names = zip(named, default_names(len(named)), strict=True)
    colonies = [Colony.at(name.strip() or default, parse_position(position)) for (name, position), default in names]
    check_colonies(colonies)
    return colonies


def check_colony_count(count: int) -> None:
    check_count("colonies", count, "Merge near neighbours, or split the study.", least=0)


def check_colonies(colonies: list[Colony]) -> None:
    check_colony_count(len(colonies))
    for name, count in Counter(colony.name for colony in colonies).items():
        if count > 1:
            raise HauloutError(f"{count} colonies are named '{name}'. Give each a name of its own.")


def parse_position(position: object) -> LonLat:
    """Longitude and latitude from a pair or from text such as "70,-49"."""
    parts = position.replace("−", "-").strip("()[] ").split(",") if isinstance(position, str) else position
    try:
        lon, lat = map(float, parts)  # type: ignore[call-overload]
    except (TypeError, ValueError):
        raise HauloutError(f"The colony '{position}' is not LON,LAT in decimal degrees, such as 70,-49.") from None
    if not (-180 <= lon <= 360 and -90 < lat < 90):
        message = f"The colony {lon:g},{lat:g} is not a possible longitude and latitude."
        if abs(lon) < 90 < abs(lat) <= 360:
            message += " Longitude comes first: they look swapped."
        raise HauloutError(message)
    return float(wrap(lon)), lat


def _is_several(typed: object) -> bool:
    """Whether this is a list of positions, and not the two numbers of one."""
    if not isinstance(typed, list | tuple):
        return False
    return len(typed) == 1 or any("," in item if isinstance(item, str) else np.ndim(item) for item in typed)


def _name_and_position(item: object) -> tuple[str, object]:
    if not isinstance(item, str):
        return "", item
    name, _, position = item.rpartition("=")
    return name, position
