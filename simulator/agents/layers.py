"""The layers of a Mesa model, which rules can read and change."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from haulout.errors import HauloutError, unknown
from haulout.landscapes.rasters.fields import NOWHERE, Fields
from haulout.landscapes.rasters.layers import Layer
from haulout.landscapes.rasters.loading import load_fields
from haulout.landscapes.rasters.packing import OpenLayer, pack
from haulout.landscapes.rasters.raster import on_grid
from haulout.landscapes.sphere import wrap
from haulout.simulator.agents.herd import Herd
from haulout.support.times import from_days


@dataclass(eq=False)
class LiveLayer:
    """One layer, as it is on the model's date."""

    name: str
    _fields: Fields
    _number: int
    _herd: Herd

    @property
    def values(self) -> np.ndarray:
        """By (`y`, `x`). Changing them changes the layer, until it next changes with the date."""
        values = self._fields.slice_on(self._number, self._herd.day)
        if values is None:
            raise HauloutError(f"The layer '{self.name}' has no values for {from_days([self._herd.day])[0]:%Y-%m-%d}.")
        return values

    @values.setter
    def values(self, values: ArrayLike) -> None:
        self.values[:] = values

    @property
    def x(self) -> np.ndarray:
        """The longitudes of its columns, which rise and so may pass 180°, unless it is on a projection."""
        return self._fields.nodes(self._number, "x").copy()

    @property
    def y(self) -> np.ndarray:
        """The latitudes of its rows, unless it is on a projection."""
        return self._fields.nodes(self._number, "y").copy()

    def at(self, lon: ArrayLike, lat: ArrayLike) -> np.ndarray:
        """Its values at some positions. NaN where it has none."""
        return self._fields.sample(self._number, lon, lat, self._herd.day)

    def take(self, lon: ArrayLike, lat: ArrayLike, amounts: ArrayLike) -> np.ndarray:
        """Take amounts from the cells at some positions, and return what each got.

        No cell goes below 0. Those who want more than it holds share it in proportion to what they want.
        """
        lon, lat, wanted = np.broadcast_arrays(lon, lat, np.asarray(amounts, float))
        if not (np.isfinite(wanted) & (wanted >= 0)).all():
            raise HauloutError(f"An amount to take from '{self.name}' must be a number, and 0 or more.")
        values = self.values.reshape(-1)
        cells, which = np.unique(self._fields.cells(self._number, lon, lat), return_inverse=True)
        demand = np.bincount(which, wanted.ravel(), len(cells))
        stocked = (cells != NOWHERE) & (values[cells] > 0)
        stocks = values[cells[stocked]].astype(float)
        values[cells[stocked]] = np.maximum(stocks - demand[stocked], 0)
        taken = np.zeros(len(cells))
        # What is taken is what the layer lost at its own precision, so that nothing is made from rounding.
        taken[stocked] = stocks - values[cells[stocked]]
        shares = np.divide(taken, demand, out=np.zeros(len(cells)), where=demand > 0)
        return wanted * shares[which].reshape(wanted.shape)


class Layers(Mapping[str, LiveLayer]):
    """By name: those of the fitted model, and any that are added."""

    def __init__(self, herd: Herd) -> None:
        self._herd = herd
        self._fitted = list(herd.simulator.model.layers)
        self._opened: dict[str, LiveLayer] = {}

    def add(self, name: str, source: float | Callable[[np.ndarray, np.ndarray], ArrayLike] | object) -> LiveLayer:
        """Add a layer, which has one value all over each of its cells.

        Parameters
        ----------
        source
            A number, or a function of arrays of longitudes and latitudes, for a layer on the map's own cells. Or a
            raster, as `layers` takes one.
        """
        if name in self:
            raise HauloutError(f"There is already a layer '{name}'. Change its `values`, or choose another name.")
        simulator = self._herd.simulator
        grid = simulator.ocean.grid
        if isinstance(source, Real) or callable(source):
            values = source(*np.meshgrid(wrap(grid.lon), grid.lat)) if callable(source) else source
            raster = on_grid(grid, lambda _: np.broadcast_to(np.asarray(values, float), grid.shape))
            fields = pack([OpenLayer(raster, Layer(smooth=False))], grid)
        else:
            days = simulator.area.first_day, simulator.area.first_day + len(simulator.area.months)
            fields = load_fields([Layer.of(source, smooth=False)], grid, days)
        exact = fields._replace(values=fields.values.astype(float))  # A meal may be a tiny share of a cell's stock.
        self._opened[name] = LiveLayer(name, exact, 0, self._herd)
        return self._opened[name]

    def __getitem__(self, name: str) -> LiveLayer:
        if name not in self._opened:
            if name not in self._fitted:
                raise unknown("layer", name, self)
            self._open_fitted()
        return self._opened[name]

    def __contains__(self, name: object) -> bool:
        return name in self._fitted or name in self._opened

    def __iter__(self) -> Iterator[str]:
        return iter(dict.fromkeys([*self._fitted, *self._opened]))

    def __len__(self) -> int:
        return len({*self._fitted, *self._opened})

    def _open_fitted(self) -> None:
        """From now on the seals steer by a copy, which may change. They still choose their grounds by the original."""
        simulator = self._herd.simulator
        environment = simulator.area.environment
        fields = environment.fields._replace(values=environment.fields.values.copy())
        area = simulator.area._replace(environment=environment._replace(fields=fields))
        self._herd.simulator = replace(simulator, area=area)
        for number, name in enumerate(self._fitted, 1):  # The coast comes first.
            self._opened[name] = LiveLayer(name, fields, number, self._herd)
