"""Finding other grounds for trips whose own lie in an area that they avoid.

Those grounds move together to open water, at a distance that is on the scale of the area itself, so that animals do not
gather along its edge. Unless land is in the way they come no nearer to the colony, since the animal had passed over
the nearer water.
"""

import numpy as np

from haulout.inference.model.fitted import Model
from haulout.inference.model.grounds.candidates import FARTHEST_RANGES
from haulout.landscapes.ocean.ocean import Ocean
from haulout.landscapes.sphere import as_places, as_positions, distance_km, nearest, unit_vectors
from haulout.simulator.engine.arrays import HOMEWARD
from haulout.simulator.engine.draws import uniform
from haulout.simulator.population.barriers import Barrier
from haulout.simulator.population.grounds.legs import Plans
from haulout.simulator.population.season.departures import Draw

# The most by which each try turns the grounds about the colony, in radians, and stretches them, as a logarithm.
TRIES = np.append(np.geomspace(0.02, np.pi, 28), np.full(8, np.pi))
SAME_PLACE_KM = 1e-3


def displaced(plans: Plans, keys: np.ndarray, model: Model, barrier: Barrier) -> tuple[Plans, np.ndarray]:
    """Plans that keep out of a barrier, and for each trip how far its grounds moved.

    That distance is NaN if no open water was found, so that they were put on the area's edge.
    """
    origins = _open_landings(barrier.barred, *plans.origins.T).T
    if model.grounds is None:
        return plans._replace(origins=origins), np.zeros(len(keys))

    legs = plans.legs.copy()
    grid = barrier.open.grid
    trip = np.repeat(np.arange(len(keys)), plans.leg_counts)
    old = np.array(grid.positions(legs["x"].astype(float), legs["y"].astype(float)))
    places = as_places(barrier.open.colony, *old)
    is_home = legs["ending"] == HOMEWARD
    is_inside = ~is_home & _is_blocked(barrier.barred, *old) & ~_is_blocked(barrier.open, *old)
    lost = is_inside & _is_ground(plans, places, trip, model)

    new = old.copy()
    new[:, lost], is_found = _elsewhere(places[lost], trip[lost], keys, model, barrier)
    new[:, is_inside] = barrier.barred.at_sea(*new[:, is_inside])  # A point on the way only moves to the edge.
    new[:, is_home] = _open_landings(barrier.barred, *old[:, is_home])
    further_km = _leg_km(new, origins, plans.first_legs) - _leg_km(old, plans.origins, plans.first_legs)
    legs["steps"] = np.maximum(legs["steps"] + further_km / legs["pace_km"], 0)
    legs["x"], legs["y"] = grid.in_cells(*new)

    moved_km = np.zeros(len(keys))
    np.maximum.at(moved_km, trip[lost], distance_km(*old[:, lost], *new[:, lost]))
    return plans._replace(legs=legs, origins=origins), np.where(is_found, moved_km, np.nan)


def _is_ground(plans: Plans, places: np.ndarray, trip: np.ndarray, model: Model) -> np.ndarray:
    """By leg, whether its end is more than a point on the journey out or home."""
    stays = ~np.isin(plans.legs["state"], model.journey_states)
    is_farthest = np.abs(places) == np.maximum.reduceat(np.abs(places), plans.first_legs)[trip]
    return stays | np.append(stays[1:] & (trip[1:] == trip[:-1]), False) | is_farthest


def _elsewhere(
    places: np.ndarray, trip: np.ndarray, keys: np.ndarray, model: Model, barrier: Barrier
) -> tuple[np.ndarray, np.ndarray]:
    """The positions of some grounds under each trip's first try that clears most of them; and by trip, whether all."""
    counters = Draw.OTHER_GROUNDS + np.arange(2 * len(TRIES))
    outwards, sideways = np.split(uniform(keys[trip, None], counters), 2, axis=1)
    most_stretch = np.log(np.maximum(FARTHEST_RANGES * model.site.range_km / np.abs(places), 1))[:, None]
    factors = np.exp(outwards * np.minimum(TRIES, most_stretch) + 1j * TRIES * (2 * sideways - 1))
    lon, lat = barrier.open.at_sea(*as_positions(barrier.open.colony, places[:, None] * factors))

    blocked = np.zeros((len(keys), len(TRIES)), int)
    np.add.at(blocked, trip, _is_blocked(barrier.barred, lon, lat) | (barrier.open.grid.cells(lon, lat) < 0))
    chosen = np.arange(len(trip)), blocked.argmin(axis=1)[trip]
    return np.array([lon[chosen], lat[chosen]]), blocked.min(axis=1) == 0


def _is_blocked(ocean: Ocean, lon: np.ndarray, lat: np.ndarray) -> np.ndarray:
    """Whether positions are on land, in a barred area, or cut off by either."""
    return distance_km(lon, lat, *ocean.at_sea(lon, lat)) > SAME_PLACE_KM


def _open_landings(barred: Ocean, lon: np.ndarray, lat: np.ndarray) -> np.ndarray:
    """Places at which trips leave or land, with those that are barred moved to the nearest that is not."""
    landings = np.array([lon, lat])
    if (is_barred := barred.on_land(lon, lat)).any():
        _, others = nearest(unit_vectors(*barred.starts.T), unit_vectors(*landings[:, is_barred]))
        landings[:, is_barred] = barred.starts[others].T
    return landings


def _leg_km(ends: np.ndarray, origins: np.ndarray, first_legs: np.ndarray) -> np.ndarray:
    """The straight length of each leg, from the longitudes and the latitudes at which they end."""
    starts = np.roll(ends, 1, axis=1)
    starts[:, first_legs] = origins.T
    return distance_km(*starts, *ends)
