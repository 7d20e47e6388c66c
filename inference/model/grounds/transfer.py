"""What carries over to a colony with no tags: distances by sea, and habitat. Bearings do not.

A tagged trip is laid on the rings of sea round that colony. Laid evenly all along them, the trips give the plain
foraging-radius map. Habitat makes some positions along the rings likelier than others.
"""

from dataclasses import dataclass

import numpy as np
from pydantic import Field, NonNegativeFloat, PositiveFloat

from haulout.inference.model.grounds.itinerary import Itinerary
from haulout.inference.model.place import Surroundings
from haulout.landscapes.colonies import Colony
from haulout.landscapes.grid import Grid
from haulout.landscapes.ocean.rings import Rings
from haulout.landscapes.sphere import as_positions, distance_km
from haulout.support.settings import Settings

RING_RANGES = 1.7  # The rings reach this many times the longest tagged range, which leaves room on a default map.
POINTS = 3  # at which a trip's habitat is read
CROWDING_CELLS = 4  # Crowding varies slowly, so it is mapped on blocks this many cells wide.
NEAREST_SHARE = 0.1  # of the usual distance. Nearer to a colony than this, crowding hardly grows.


class Response(Settings):
    """How the logarithm of a place's weight depends on a layer.

    The layer is held between `low` and `high`, as it was round the tagged colonies, and is then measured in `spread`s
    from its `mean`. The two `slopes` multiply that and its square.
    """

    low: float
    high: float
    mean: float
    spread: PositiveFloat
    slopes: tuple[float, float] = (0, 0)

    def features(self, values: np.ndarray) -> np.ndarray:
        """What the slopes multiply, by (trip, position, slope), from values by (trip, position, point).

        A position at which the layer has no value is neither better nor worse than the trip's others.
        """
        standard = (np.clip(values, self.low, self.high) - self.mean) / self.spread
        features = _known_mean(np.stack([standard, standard**2], axis=2), axis=3)
        return np.nan_to_num(features - _known_mean(features, axis=1)[:, None])


class Transfer(Settings):
    """What the tagged colonies show of one that was not tagged.

    Attributes
    ----------
    trust
        The chance that its animals follow the `responses`, by layer. Otherwise they spread evenly.
    concentrations
        For each tagged colony, how closely its trips kept to one direction, beyond what habitat explains.
    segregation
        How strongly the tagged animals avoided their neighbours' waters. None if the colonies had no sizes.
    """

    responses: dict[str, Response] = {}
    trust: float = Field(default=0, ge=0, le=1)
    concentrations: list[NonNegativeFloat] = []
    segregation: NonNegativeFloat | None = None

    @property
    def slopes(self) -> np.ndarray:
        return np.array([slope for response in self.responses.values() for slope in response.slopes])

    def with_slopes(self, slopes: list[float]) -> "Transfer":
        pairs = zip(self.responses.items(), slopes[::2], slopes[1::2], strict=True)
        return self.changed(responses={name: old.changed(slopes=tuple(new)) for (name, old), *new in pairs})

    def features(self, readings: dict[str, np.ndarray]) -> np.ndarray:
        """Those of every response, from each layer's values. There must be at least one."""
        return np.dstack([response.features(readings[layer]) for layer, response in self.responses.items()])


@dataclass(frozen=True, eq=False)
class Waters:
    """A colony's rings with their layers."""

    rings: Rings
    surroundings: Surroundings

    def positions(self, ranges_km: np.ndarray, along: np.ndarray, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Longitudes and latitudes by (trip, position `along` the rings, one of its `points` by sea)."""
        places = self.rings.places(ranges_km[:, None, None], along[..., None], points[:, None])
        return as_positions(self.rings.ocean.colony, places)

    def read(self, layer: str, lon: np.ndarray, lat: np.ndarray, days: np.ndarray) -> np.ndarray:
        """A layer at such positions, on days by (trip, point)."""
        return self.surroundings.sample(layer, lon, lat, days[:, None])


@dataclass(frozen=True, eq=False)
class Crowding:
    """The logarithm of the density of all colonies' animals, if each colony spread evenly round itself."""

    grid: Grid
    values: np.ndarray

    @classmethod
    def of(cls, grid: Grid, colonies: list[Colony], usual_km: float) -> "Crowding":
        coarse = grid.coarsened(CROWDING_CELLS)
        values = np.full(coarse.shape, -np.inf)
        for colony in colonies:
            if colony.size:
                out = distance_km(*colony.position, coarse.lon, coarse.lat[:, None]) / usual_km
                values = np.logaddexp(values, np.log(colony.size / (out + NEAREST_SHARE)) - out)
        return cls(coarse, values)

    def read(self, lon: np.ndarray, lat: np.ndarray) -> np.ndarray:
        """By (trip, position), its mean over the points."""
        return self.grid.look_up(self.values, lon, lat, outside=self.values.min()).mean(axis=2)


def habitat_points(itineraries: list[Itinerary], km_per_day: float) -> tuple[np.ndarray, np.ndarray]:
    """By (trip, point): days since departure that are spread over the time at grounds, and the places then by sea."""
    days = np.array([trip.days_at_grounds(km_per_day, POINTS) for trip in itineraries])
    return days, np.array([np.interp(its, trip.days, trip.by_sea) for trip, its in zip(itineraries, days, strict=True)])


def _known_mean(values: np.ndarray, axis: int) -> np.ndarray:
    """NaN where no value is known. Unlike `nanmean`, it does not warn of that."""
    with np.errstate(invalid="ignore"):
        return np.nansum(values, axis=axis) / np.isfinite(values).sum(axis=axis)
