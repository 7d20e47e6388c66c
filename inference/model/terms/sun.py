"""The sun's elevation, which tells day from night at any longitude, latitude and season, as the UTC hour cannot."""

import math

from haulout.inference.model.built_in import Covariate
from haulout.inference.model.pose import Environment, Pose
from haulout.support.compiling import inlined

J2000 = 10_957.5  # noon on 1 January 2000, in days since 1970


@inlined
def sun_elevation(pose: Pose, environment: Environment) -> float:
    """Degrees of the sun's centre above the horizon, without refraction.

    These are the usual low-precision formulas for the sun, good to about 0.01° for decades either side of 2000.
    """
    days = pose["time"] - J2000
    anomaly = math.radians(357.528 + 0.9856003 * days)
    mean_longitude = 280.460 + 0.9856474 * days
    longitude = math.radians(mean_longitude + 1.915 * math.sin(anomaly) + 0.020 * math.sin(2 * anomaly))
    obliquity = math.radians(23.439 - 4e-7 * days)
    sidereal_time = math.radians(280.46061837 + 360.98564736629 * days + pose["lon"])

    # The sun's direction, along the Earth's axis and towards where the animal's meridian meets the equator.
    polar = math.sin(obliquity) * math.sin(longitude)
    equatorial = math.cos(sidereal_time) * math.cos(longitude)
    equatorial += math.sin(sidereal_time) * math.cos(obliquity) * math.sin(longitude)
    sine = pose["sin_lat"] * polar + pose["cos_lat"] * equatorial
    if abs(sine) > 1:  # by rounding
        sine = math.copysign(1.0, sine)
    return math.degrees(math.asin(sine))


TERMS = [Covariate("sun_elevation", "The sun's elevation (degrees)", sun_elevation)]
