"""What each term of a model is worth at a place and time. Real fixes and simulated seals both use these functions."""

import math
from typing import Any, NamedTuple

import numpy as np

from haulout.errors import HauloutError, unknown
from haulout.inference.model.spec import split_term
from haulout.landscapes.ocean.routes import route_bearing
from haulout.landscapes.rasters.fields import Fields, uphill, value_at
from haulout.landscapes.sphere import RADIUS_KM, towards
from haulout.support.compiling import exp, inlined
from haulout.support.times import YEAR_DAYS

DISTANCE, DAYS, SEASON_DAY, DEPARTURE_DAY, YEAR_COS, YEAR_SIN, HOUR_COS, HOUR_SIN, LAYER, COLUMN = range(10)
PERSISTENCE, TURN, AWAY, BEARING, REACH, HOME, UP, TOWARD = range(10, 18)
PLAIN, LOG, NEAR = range(3)

COVARIATES = {
    "distance": DISTANCE,
    "days": DAYS,
    "season_day": SEASON_DAY,
    "departure_day": DEPARTURE_DAY,
    "day_of_year.cos": YEAR_COS,
    "day_of_year.sin": YEAR_SIN,
    "hour.cos": HOUR_COS,
    "hour.sin": HOUR_SIN,
}
CYCLES = ("day_of_year", "hour")
DIRECTIONS = {"persistence": PERSISTENCE, "turn": TURN, "away": AWAY, "bearing": BEARING, "reach": REACH, "home": HOME}

TERM = np.dtype([("kind", "i8"), ("field", "i8"), ("function", "i8"), ("scale", "f8"), ("low", "f8"), ("high", "f8")])

# An animal's situation. `gap` is its longitude east of the colony; `east` and `north` are its last heading;
# `bearing` and `reach_km` are its trip's; `left_day` is the day of the season on which it left.
_ANGLES = [f"{function}_{angle}" for angle in ("lat", "gap", "bearing") for function in ("sin", "cos")]
POSE_FIELDS = [
    (name, "f8") for name in ("lon", "lat", *_ANGLES, "east", "north", "reach_km", "day", "days", "left_day")
]


class Surroundings(NamedTuple):
    """The colony, the layers, and the ocean's routes home. The map grid has `per_lon` cells to a degree."""

    sin_colony: float
    cos_colony: float
    fields: Fields
    route: np.ndarray
    detours: np.ndarray
    refinement: int
    west: float
    south: float
    per_lon: float
    per_lat: float


def covariate_term(name: str, layers: list[str], step_km: float, step_days: float) -> tuple[Any, ...]:
    """The TERM record of a covariate. One step is the offset of a logarithm; two are the reach of `near`."""
    function, subject = split_term(name)
    kind = COVARIATES.get(subject, LAYER if subject in layers else COLUMN)
    if function in ("up", "toward") or (subject in DIRECTIONS and kind == COLUMN):
        raise HauloutError(f"'{name}' is a direction. It belongs in a state's heading.")
    scale = 2 * step_km if function == "near" else {DISTANCE: step_km, DAYS: step_days}.get(kind, 0.0)
    field = layers.index(subject) if kind == LAYER else -1
    return kind, field, {"": PLAIN, "log": LOG, "near": NEAR}[function], scale, -np.inf, np.inf


def direction_term(name: str, layers: list[str]) -> tuple[int, int]:
    """A direction's kind, and its layer if it has one."""
    function, subject = split_term(name)
    if function in ("up", "toward"):
        if subject not in layers:
            raise unknown("layer", subject, layers)
        return UP if function == "up" else TOWARD, layers.index(subject)
    if name not in DIRECTIONS:
        raise unknown("direction", name, [*DIRECTIONS, "up(LAYER)", "toward(LAYER)"])
    return DIRECTIONS[name], -1


def set_pose(pose: np.ndarray, colony_lon: float, lon: Any, lat: Any, heading: Any, bearing: Any) -> None:
    """Fill in positions (degrees), headings and trip bearings (radians)."""
    pose["lon"], pose["lat"] = lon, lat
    angles = {"lat": np.radians(lat), "gap": np.radians(lon - colony_lon), "bearing": bearing}
    for name, angle in angles.items():
        pose[f"sin_{name}"], pose[f"cos_{name}"] = np.sin(angle), np.cos(angle)
    pose["east"], pose["north"] = np.sin(heading), np.cos(heading)


@inlined
def measure(term: Any, pose: Any, around: Surroundings) -> float:
    """A covariate before its function is applied. NaN for a track column, and where a layer has no value."""
    kind = term["kind"]
    if kind == DAYS:
        return pose["days"]
    if kind == DISTANCE:
        return RADIUS_KM * math.acos(min(max(_colony(pose, around)[2], -1.0), 1.0))
    if kind == LAYER:
        return value_at(around.fields, term["field"], pose["lon"], pose["lat"], pose["day"])
    if kind == SEASON_DAY:
        return pose["left_day"] + pose["days"]
    if kind == DEPARTURE_DAY:
        return pose["left_day"]
    if kind == COLUMN:
        return np.nan
    cycles = pose["day"] / YEAR_DAYS if kind <= YEAR_SIN else pose["day"]
    return math.sin(2 * math.pi * (cycles - np.floor(cycles) + (0.25 if kind in (YEAR_COS, HOUR_COS) else 0.0)))


@inlined
def transform(term: Any, value: float) -> float:
    if term["function"] == LOG:
        return math.log(max(value + term["scale"], 0.0))
    if term["function"] == NEAR:
        return max(exp(-max(value, 0.0) / term["scale"]) - math.exp(-5), 0.0)
    return value


@inlined
def direction(kind: int, field: int, pose: Any, around: Surroundings) -> tuple[float, float]:
    """A direction's pull as (east, north), at most 1 long. NaN where a layer has no value."""
    if kind == PERSISTENCE:
        return pose["east"], pose["north"]
    if kind == TURN:
        return -pose["north"], pose["east"]
    if kind >= UP:
        east, north = uphill(around.fields, field, pose["lon"], pose["lat"], pose["day"])
        size = 1 / (math.sqrt(east * east + north * north) + 1e-30)
        if kind == TOWARD and value_at(around.fields, field, pose["lon"], pose["lat"], pose["day"]) > 0:
            size = -size
        return east * size, north * size
    if kind == HOME:
        x, y = map_position(pose, around)
        if 0 <= y < len(around.detours) and 0 <= x < around.detours.shape[1] and around.detours[int(y), int(x)]:
            detour = around.route[int(y * around.refinement), int(x * around.refinement)]
            if detour:
                return math.sin(route_bearing(detour)), math.cos(route_bearing(detour))
    east, north, up = _colony(pose, around)
    squared = east * east + north * north
    if squared < 1e-20:  # At the colony itself, the way out is the way it is facing.
        return (pose["east"], pose["north"]) if kind == AWAY else (0.0, 0.0)
    if kind == BEARING:  # Sideways, by the sine of the angle at the colony between the trip's bearing and the animal.
        x, y, _ = towards(
            around.sin_colony, around.cos_colony, pose["sin_gap"], pose["cos_gap"], pose["sin_lat"], pose["cos_lat"]
        )
        pull = (pose["sin_bearing"] * y - pose["cos_bearing"] * x) / squared
        return -north * pull, east * pull
    size = (1.0 if kind == HOME else -1.0) / math.sqrt(squared)
    if kind == REACH:  # Out while short of the trip's reach, and in when beyond it. Distance here is the chord.
        size *= max(1 - RADIUS_KM * math.sqrt(abs(2 - 2 * up)) / pose["reach_km"], -1.0)
    return east * size, north * size


@inlined
def map_position(pose: Any, around: Surroundings) -> tuple[float, float]:
    """In map cells from the grid's south-west corner."""
    return (pose["lon"] - around.west) * around.per_lon, (pose["lat"] - around.south) * around.per_lat


@inlined
def _colony(pose: Any, around: Surroundings) -> tuple[float, float, float]:
    return towards(
        pose["sin_lat"], pose["cos_lat"], -pose["sin_gap"], pose["cos_gap"], around.sin_colony, around.cos_colony
    )
