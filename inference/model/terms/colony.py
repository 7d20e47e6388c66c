"""Terms that refer to the colony: the distance from it, the ways out and home, and a trip's own bearing and reach."""

import math

from haulout.inference.model.built_in import Covariate, Direction, Vector
from haulout.inference.model.pose import Environment, Pose, colony_vector, map_position
from haulout.landscapes.ocean.routes import route_bearing
from haulout.landscapes.sphere import RADIUS_KM, towards
from haulout.support.compiling import inlined

AT_COLONY = 1e-20  # A squared angle under a millimetre, within which no direction leads to the colony.


@inlined
def distance(pose: Pose, environment: Environment) -> float:
    cosine = colony_vector(pose, environment)[2]
    if abs(cosine) > 1:  # by rounding
        cosine = math.copysign(1.0, cosine)
    return RADIUS_KM * math.acos(cosine)


@inlined
def away(pose: Pose, environment: Environment) -> Vector:
    """Straight away from the colony. At the colony itself, that is the way it is facing."""
    east, north, _ = colony_vector(pose, environment)
    squared = east * east + north * north
    if squared < AT_COLONY:
        return pose["east"], pose["north"]
    scale = -1.0 / math.sqrt(squared)
    return east * scale, north * scale


@inlined
def home(pose: Pose, environment: Environment) -> Vector:
    """To the colony, by sea where land is in the way."""
    x, y = map_position(pose, environment)
    x -= environment.first_route_column
    y -= environment.first_route_row
    rows, columns = environment.detours.shape
    if 0 <= y < rows and 0 <= x < columns and environment.detours[int(y), int(x)]:
        finer = len(environment.route) // rows
        detour = environment.route[int(y * finer), int(x * finer)]
        if detour:
            return math.sin(route_bearing(detour)), math.cos(route_bearing(detour))
    east, north, _ = colony_vector(pose, environment)
    squared = east * east + north * north
    if squared < AT_COLONY:
        return 0.0, 0.0
    scale = 1.0 / math.sqrt(squared)
    return east * scale, north * scale


@inlined
def bearing(pose: Pose, environment: Environment) -> Vector:
    """Sideways to the trip's bearing, by the sine of the angle at the colony between that bearing and the animal."""
    east, north, _ = colony_vector(pose, environment)
    squared = east * east + north * north
    if squared < AT_COLONY:
        return 0.0, 0.0
    seen_east, seen_north, _ = towards(
        environment.sin_colony_lat,
        environment.cos_colony_lat,
        pose["sin_gap"],
        pose["cos_gap"],
        pose["sin_lat"],
        pose["cos_lat"],
    )
    scale = (pose["sin_bearing"] * seen_north - pose["cos_bearing"] * seen_east) / squared
    return -north * scale, east * scale


@inlined
def reach(pose: Pose, environment: Environment) -> Vector:
    """Outwards while short of the trip's reach, and inwards when beyond it. The distance here is the chord."""
    east, north, up = colony_vector(pose, environment)
    squared = east * east + north * north
    if squared < AT_COLONY:
        return 0.0, 0.0
    scale = -1.0 / math.sqrt(squared)
    scale *= max(1 - RADIUS_KM * math.sqrt(abs(2 - 2 * up)) / pose["reach_km"], -1.0)
    return east * scale, north * scale


TERMS = [
    Covariate("distance", "Distance from the colony (km)", distance, grows_by="km"),
    Direction("away", away),
    Direction("home", home),
    # Repelled from its own bearing or reach, a simulated seal would go home at once or ever further astray.
    Direction("bearing", bearing, only_attracts=True),
    Direction("reach", reach, only_attracts=True),
]
