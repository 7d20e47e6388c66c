"""How precise each fix is: its Argos class, or G for GPS, and its error ellipse."""

import numpy as np
import pandas as pd

from haulout.inference.reading import reasons
from haulout.inference.reading.columns import ELLIPSE, Roles
from haulout.inference.reading.reasons import leave_out, usable
from haulout.inference.reading.values.cells import labels, numbers, refuse

GPS = "G"
INVALID = "Z"
UNSTATED_ARGOS = "B"  # An Argos fix with no class is given the worst valid one.
ARGOS_CLASSES = {name: name for name in "3210ABZ"} | {"-1": "A", "-2": "B", "-3": "Z", "-9": "Z"}
GPS_CLASSES = r"G|GPS|FASTGPS|F|[4-9]|1\d"  # Fastloc tags give the number of satellites.
LIGHT_LEVEL_CLASS = "GL"

# What the sensor column says of each kind of fix. The numbers are Movebank's codes.
GPS_SENSORS = "gps|user|^653$"
ARGOS_SENSORS = "argos|ptt|^82798$"
LIGHT_LEVEL_SENSORS = "gls|geoloc|gpe|^3886361$"
# Sightings of a marked animal, and readings that at most repeat the last position.
OTHER_SENSORS = "bird.ring|natural.mark|acceler|accessory|barometer|magnetometer|^(?:397|2365682|2365683|7842954)$"

KM_PER_METRE = 1e-3
RADIANS_PER_DEGREE = np.pi / 180
_AROUND_CLASS = r"^L[CQ]?\s*|\.0$"  # as in LC3 or 3.0
_THOUSANDS = "^([1-9][0-9]{0,2})[,.'’ \u00a0\u202f]([0-9]{3})$"


def add_quality(fixes: pd.DataFrame, roles: Roles, source: str) -> None:
    """Give each row its `quality`, and any error ellipse in km and radians. Leave out those too poor to use."""
    blank = pd.Series(pd.NA, fixes.index, "string")
    written = labels(roles.get("quality", blank)).str.upper().str.replace(_AROUND_CLASS, "", regex=True)
    sensor = labels(roles.get("sensor", blank)).str.lower().fillna("")
    fixes["semi_major"] = _metres(roles.get("semi_major", blank)) * KM_PER_METRE
    fixes["semi_minor"] = _metres(roles.get("semi_minor", blank)) * KM_PER_METRE
    fixes["orientation"] = numbers(roles.get("orientation", blank)) * RADIANS_PER_DEGREE

    light_level = sensor.str.contains(LIGHT_LEVEL_SENSORS) | (written == LIGHT_LEVEL_CLASS).fillna(False)
    leave_out(fixes, light_level, reasons.LIGHT_LEVEL)
    tracks_animal = sensor.str.contains(f"{GPS_SENSORS}|{ARGOS_SENSORS}")
    leave_out(fixes, sensor.str.contains(OTHER_SENSORS) & ~tracks_animal, reasons.OTHER_SENSOR)

    # A tag that is said to have both kinds of sensor leaves each row to be graded by its own class.
    names_gps = sensor.str.contains(GPS_SENSORS)
    names_argos = sensor.str.contains(ARGOS_SENSORS)
    is_gps = (names_gps & ~names_argos) | written.str.fullmatch(GPS_CLASSES).fillna(False)
    quality = written.map(ARGOS_CLASSES).mask(is_gps, GPS)
    unknown = written[quality.isna() & usable(fixes)].dropna()
    refuse(unknown, source, "is not an Argos class (3, 2, 1, 0, A, B, Z) or G. Correct it, or rename the column")

    # A row with no class is GPS, unless its ellipse or its sensor says that it is Argos.
    has_ellipse = (fixes["semi_major"] > 0) & (fixes["semi_minor"] >= 0) & fixes["orientation"].notna()
    seems_argos = has_ellipse | (names_argos & ~names_gps)
    fixes["quality"] = quality.fillna(seems_argos.map({True: UNSTATED_ARGOS, False: GPS}))
    fixes.loc[~has_ellipse | is_gps, ELLIPSE] = np.nan
    leave_out(fixes, fixes["quality"] == INVALID, reasons.INVALID_CLASS)


def all_gps(fixes: pd.DataFrame) -> bool:
    return bool((fixes["quality"] == GPS).all())


def _metres(column: pd.Series) -> pd.Series:
    """Metres run to thousands, so here 1,164 has a thousands separator and not a decimal comma."""
    if column.dtype.kind not in "fi":
        column = column.astype("string").str.replace(_THOUSANDS, r"\1\2", regex=True)
    return numbers(column)
