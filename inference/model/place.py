"""Where and when a model belongs: its colony, its ocean and its season."""

import math
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pydantic import Field, PositiveFloat

from haulout.inference.model.terms import Surroundings
from haulout.landscapes.grid import Grid
from haulout.landscapes.ocean.ocean import Ocean
from haulout.landscapes.rasters.layers import Layer
from haulout.landscapes.rasters.loading import load_fields
from haulout.landscapes.rasters.raster import on_grid
from haulout.support.settings import Settings
from haulout.support.times import YEAR_DAYS, days_since_1970

CELLS_IN_RANGE = 100
EXTENT_IN_RANGES = 2


class Place(Settings):
    """The colony and the scales of its trips.

    Attributes
    ----------
    range_km, travel_step_km
        The longest trip's range, and the length of a fast step (the 85th percentile).
    coast_reach_km, home_radius_km
        Land this near the colony is its own coast; a trip ends this near that coast.
    land
        "global", "none", a file, or None for land that was given in memory.
    season_start
        Days after 1 January.
    """

    lon: float = Field(ge=-180, le=180)
    lat: float = Field(gt=-90, lt=90)
    range_km: PositiveFloat
    travel_step_km: PositiveFloat
    coast_reach_km: PositiveFloat
    home_radius_km: PositiveFloat
    land: str | None = "global"
    land_data: Any = Field(default=None, exclude=True, repr=False)
    season_start: float

    @property
    def colony(self) -> tuple[float, float]:
        return self.lon, self.lat

    def with_land(self, land: Any) -> "Place":
        """The same place with other land: "global", "none", a file, polygons or a raster. None changes nothing."""
        if land is None:
            return self
        if not isinstance(land, str | Path):
            return self.changed(land=None, land_data=land)
        named = str(land).lower() in ("global", "none")
        return self.changed(land=str(land).lower() if named else str(Path(land).absolute()), land_data=None)

    def grid(self, cell_km: float | None = None, extent_km: float | None = None, colonies: Any = None) -> Grid:
        """By default, twice the longest range each way, in cells of a hundredth of that range."""
        extent_km = extent_km or EXTENT_IN_RANGES * self.range_km
        if cell_km is None:
            cell_km = min(extent_km, 20_000) / EXTENT_IN_RANGES / CELLS_IN_RANGE
        return Grid.around(colonies or [self.colony], extent_km, cell_km)

    def ocean(self, grid: Grid | None = None, barred: Any = None) -> Ocean:
        return Ocean.build(
            grid or self.grid(),
            self.colony,
            home_radius_km=self.home_radius_km,
            coast_reach_km=self.coast_reach_km,
            land=self.land or self.land_data,
            barred=barred,
        )

    def day_of_season(self, day: Any) -> Any:
        """Days since the start of the season, for days counted from 1970."""
        return (day - self.season_start) % YEAR_DAYS


def season_start(departures: pd.Series) -> float:
    """The middle of the largest gap in the annual cycle of departures."""
    days = np.sort(days_since_1970(departures) % YEAR_DAYS)
    gaps = np.diff(days, append=days[0] + YEAR_DAYS)
    return round(float(days[gaps.argmax()] + gaps.max() / 2) % YEAR_DAYS, 3)


def surroundings(
    place: Place, ocean: Ocean | None, layers: list[Layer], days: tuple[float, float] | None
) -> Surroundings:
    """What terms can sense. The coast is the first field, followed by the layers."""
    grid = ocean.grid if ocean else place.grid(cell_km=None if layers else place.range_km / 4)
    coast = on_grid(grid, lambda _: ocean.coast_km if ocean else np.full(grid.shape, np.nan))
    return Surroundings(
        math.sin(math.radians(place.lat)),
        math.cos(math.radians(place.lat)),
        load_fields([coast, *layers], grid, days),
        ocean.route if ocean else np.zeros((0, 0), np.uint8),
        ocean.detours if ocean else np.zeros((0, 0), bool),
        ocean.refinement if ocean else 1,
        float(grid.west),
        float(grid.south),
        1 / grid.dlon,
        1 / grid.dlat,
    )
