"""From a decoded trip to its grounds."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from haulout.inference.model.fitted import Model
from haulout.inference.model.grounds.itinerary import Ground, Itinerary
from haulout.inference.model.spec import Spec
from haulout.landscapes.colonies import positions_of
from haulout.landscapes.sphere import as_places

MOST_GROUNDS = 12  # on one trip, home included
NEAR_ENOUGH_STEPS = 0.25  # No ground is added once the itinerary stays within this many fast steps of the track.
PRIOR_STEPS = 0.5  # added to a leg's steps in and out of foraging, so that its odds are never 0 or infinite
MOST_LINGERING = 10  # or least, as its inverse
DECIMALS = 4  # of km and degrees, in the model file
LEAST_KM = 10.0**-DECIMALS  # for a ground that is not home


class Path(NamedTuple):
    """A trip's points, from the colony on day 0. Each state and logit is that of the step which the point begins."""

    places: np.ndarray
    days: np.ndarray
    states: np.ndarray
    forage_logits: np.ndarray


def cut_trips(decoded: pd.DataFrame, model: Model) -> list[Itinerary]:
    """Each trip's grounds, as far as it was tracked.

    `decoded` is a table of steps with two more columns: the `state` by name, and `forage_logit`, the log odds of
    foraging at which the model's switches would settle at that fix.
    """
    places = places_of(decoded, model)
    everything = Path(places, *(decoded[name].to_numpy() for name in ("days", "state", "forage_logit")))
    returned = decoded["returned"].to_numpy()
    lands = decoded["lands_elsewhere"].to_numpy()
    itineraries = []
    for first, stop in pairwise([*np.flatnonzero(decoded["first"]), len(decoded)]):
        rows = first + np.flatnonzero(np.isfinite(places[first:stop]))
        path = _path(Path(*(values[rows] for values in everything)), returned[first], model)
        knots = _knots(path, model.spec, NEAR_ENOUGH_STEPS * model.site.travel_step_km)
        grounds = [_ground(path, start, end, model.spec) for start, end in pairwise(knots)]
        if returned[first]:
            grounds[-1] = grounds[-1].changed(km=0, bearing=0)
        itineraries.append(Itinerary(grounds=grounds, lands=bool(lands[first])))
    return itineraries


def places_of(steps: pd.DataFrame, model: Model) -> np.ndarray:
    """Each row's place, from the colony of its trip."""
    numbers = pd.Index([colony.name for colony in model.tagged]).get_indexer(pd.Index(steps["colony"]))
    lon, lat = positions_of(model.tagged)
    return as_places((lon[numbers], lat[numbers]), steps["lon"].to_numpy(), steps["lat"].to_numpy())


def _path(fixes: Path, returned: bool, model: Model) -> Path:
    """The colony stands in for a first fix on day 0, and for the last fix of a trip that returned."""
    count = len(fixes.days)
    at_sea = list(range(int(fixes.days[0] == 0), count - returned))
    rows = [0, *(at_sea or [int(np.abs(fixes.places).argmax())]), *[count - 1] * int(returned)]
    path = Path(*(values[rows] for values in fixes))
    if not at_sea:  # It has only those two fixes, so the farther serves as its ground too.
        path.days[:] = np.linspace(0, max(fixes.days[-1], model.step), len(rows))
    path.places[0] = path.days[0] = 0
    path.states[0] = model.spec.start
    if returned:
        path.places[-1] = 0
        path.states[-2:] = model.spec.end
    return path


def _knots(path: Path, spec: Spec, near_enough_km: float) -> list[int]:
    """The points at which legs end.

    These are the ends of the outward and homeward journeys and the farthest point, and then, one at a time, the point
    that is farthest from where the itinerary so far would have the animal at that time.
    """
    last = len(path.days) - 1
    arrived = np.argmax(path.states != spec.start)
    turned_home = np.argmax(path.states == spec.end)
    knots = {0, last, int(arrived), int(turned_home), 1 + int(np.abs(path.places[1:]).argmax())}
    while len(knots) <= MOST_GROUNDS:
        chosen = sorted(knots)
        errors_km = np.abs(path.places - np.interp(path.days, path.days[chosen], path.places[chosen]))
        if errors_km.max() <= near_enough_km:
            break
        knots.add(int(errors_km.argmax()))
    return sorted(knots)


def _ground(path: Path, start: int, end: int, spec: Spec) -> Ground:
    """The ground that ends the leg between two points."""
    travels = path.states[start] in (spec.start, spec.end)
    return Ground(
        km=max(round(abs(path.places[end]), DECIMALS), LEAST_KM),
        bearing=round(np.degrees(np.angle(path.places[end])) % 360, DECIMALS),
        days=float(f"{path.days[end] - path.days[start]:.7g}"),
        state=path.states[start],
        lingering=1 if travels else _lingering(path.states[start:end] == spec.forage, path.forage_logits[start:end]),
    )


def _lingering(foraging: np.ndarray, forage_logits: np.ndarray) -> float:
    """The factor on the odds of starting and of stopping that makes the model forage as much as the animal did."""
    observed_logit = np.log((foraging.sum() + PRIOR_STEPS) / ((~foraging).sum() + PRIOR_STEPS))
    most = np.log(MOST_LINGERING)
    return round(float(np.exp(np.clip((observed_logit - forage_logits.mean()) / 2, -most, most))), DECIMALS)
