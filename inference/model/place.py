"""Where and when a model belongs: its colony, its ocean and its season."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pandas as pd
import shapely
from pydantic import Field, PositiveFloat, field_validator

from haulout.errors import HauloutError
from haulout.inference.model.pose import Environment
from haulout.landscapes.grid import Grid
from haulout.landscapes.ocean.land import gridded_land
from haulout.landscapes.ocean.ocean import Ocean
from haulout.landscapes.rasters.fields import Fields
from haulout.landscapes.rasters.layers import Layer
from haulout.landscapes.rasters.loading import load_fields
from haulout.landscapes.rasters.raster import on_grid
from haulout.options.sources import LandSource
from haulout.support.settings import Settings
from haulout.support.times import YEAR_DAYS, days_since_1970

Days = TypeVar("Days", float, np.ndarray)

BUILT_IN_LANDS = ("global", "none")
EXTENT_IN_RANGES = 2  # A map reaches this many times the longest fitted range, since untagged animals go further,
CELLS_IN_RANGE = 100  # in cells this much smaller than that range.
WIDEST_KM = 20_000  # Half the globe: a wider extent covers no more, so it gets no coarser cells.
UNUSED_CELLS_IN_RANGE = 4  # for a grid on which nothing is read


class Place(Settings):
    """The colony, or the first of several, and the scales of the trips.

    Attributes
    ----------
    range_km, travel_step_km
        The longest trip's range, and the length of a fast step.
    coast_reach_km, home_radius_km
        Land this near the colony is its own coast; a trip ends this near that coast.
    land
        "global", "none", a file, or None for land that was given in memory, which is then `land_data`.
    water
        Inland water that this land leaves out, as polygons in WKT.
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
    water: str | None = Field(default=None, repr=False)
    season_start: float

    @field_validator("water")
    @classmethod
    def _is_polygon(cls, water: str | None) -> str | None:
        if water and not isinstance(
            shapely.from_wkt(water, on_invalid="ignore"), shapely.Polygon | shapely.MultiPolygon
        ):
            raise HauloutError("it is not a polygon")
        return water

    @property
    def colony(self) -> tuple[float, float]:
        return self.lon, self.lat

    @property
    def land_source(self) -> LandSource:
        return self.land or self.land_data

    def moved_to(self, colony: tuple[float, float]) -> "Place":
        return self.changed(lon=colony[0], lat=colony[1])

    def of_colony(self, colony: tuple[float, float], ranges_km: Iterable[float]) -> "Place":
        """The place of one among several colonies, whose trips have these ranges."""
        return self.moved_to(colony).changed(range_km=rounded_km(max(ranges_km)))

    def with_land(self, land: "LandSource | None") -> "Place":
        """The same place with other land: "global", "none", a file, polygons or a raster. None changes nothing."""
        if land is None:
            return self
        if not isinstance(land, str | Path):
            return self.changed(land=None, land_data=land, water=None)
        name = str(land).lower() if str(land).lower() in BUILT_IN_LANDS else str(Path(land).absolute())
        return self if name == self.land else self.changed(land=name, land_data=None, water=None)

    def gridded_land(self, grid: Grid) -> tuple[Grid, np.ndarray]:
        """A finer grid, and which of its cells are land."""
        return gridded_land(self.land_source, grid, self.water)

    def grid(
        self,
        cell_km: float | None = None,
        extent_km: float | None = None,
        colonies: list[tuple[float, float]] | None = None,
    ) -> Grid:
        """The map round its colony, or round several."""
        extent_km = extent_km or EXTENT_IN_RANGES * self.range_km
        cell_km = cell_km or min(extent_km, WIDEST_KM) / EXTENT_IN_RANGES / CELLS_IN_RANGE
        return Grid.around(colonies or [self.colony], extent_km, cell_km)

    def ocean(self, grid: Grid | None = None, barred: shapely.Geometry | None = None) -> Ocean:
        return Ocean.build(
            grid or self.grid(),
            self.colony,
            home_radius_km=self.home_radius_km,
            coast_reach_km=self.coast_reach_km,
            land=self.land_source,
            water=self.water,
            barred=barred,
        )

    def environment(self, ocean: Ocean | None, layers: list[Layer], days: tuple[float, float] | None) -> Environment:
        """What terms can sense over a span of days. Without an ocean, there is no coast and no detour."""
        if ocean:
            grid = ocean.grid
            coast_km = ocean.coast_km
        else:
            grid = self.grid(cell_km=None if layers else self.range_km / UNUSED_CELLS_IN_RANGE)
            coast_km = np.full(grid.shape, np.nan)
        return Environment(
            sin_colony_lat=math.sin(math.radians(self.lat)),
            cos_colony_lat=math.cos(math.radians(self.lat)),
            fields=load_fields([on_grid(grid, lambda _: coast_km), *layers], grid, days),
            route=ocean.route if ocean else np.zeros((0, 0), np.uint8),
            detours=ocean.detours if ocean else np.zeros((0, 0), bool),
            first_route_row=0,
            first_route_column=0,
            refinement=ocean.refinement if ocean else 1,
            west=float(grid.west),
            south=float(grid.south),
            cells_per_lon=1 / grid.dlon,
            cells_per_lat=1 / grid.dlat,
        )

    def day_of_season(self, time: Days) -> Days:
        """Days since the start of the season, for days counted from 1970."""
        return (time - self.season_start) % YEAR_DAYS


@dataclass(frozen=True, eq=False)
class Surroundings:
    """An ocean with its layers loaded. `layers` names the first of the `fields`, from the coast on."""

    ocean: Ocean
    fields: Fields
    layers: list[str]

    def sample(self, layer: str, lon: np.ndarray, lat: np.ndarray, days: np.ndarray) -> np.ndarray:
        return self.fields.sample(self.layers.index(layer), lon, lat, days)

    def changes_with_time(self, layers: Iterable[str]) -> bool:
        return any(self.fields.table[self.layers.index(layer)]["time"]["size"] > 1 for layer in layers)


def rounded_km(km: float) -> float:
    """To two figures, so that a small change in the tracks leaves the grid as it was."""
    return float(f"{km:.2g}")


def season_start(departures: pd.Series) -> float:
    """The middle of the largest gap in the annual cycle of departures."""
    days = np.sort(days_since_1970(departures) % YEAR_DAYS)
    gaps = np.diff(days, append=days[0] + YEAR_DAYS)
    return round(float(days[gaps.argmax()] + gaps.max() / 2) % YEAR_DAYS, 3)
