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
QUALITIES = pd.CategoricalDtype([GPS, *"3210ABZ"])
GPS_CLASSES = r"G|GPS|FASTGPS|F|[4-9]|1\d"  # Fastloc tags give the number of satellites.
LIGHT_LEVEL_CLASS = "GL"

# What the sensor column says of each kind of fix. The numbers are Movebank's codes.
GPS_SENSORS = "gps|user|^653$"
ARGOS_SENSORS = "argos|ptt|^82798$"
LIGHT_LEVEL_SENSORS = "gls|geoloc|gpe|^3886361$"
# Sightings of a marked animal, and readings that at most repeat the last position.
OTHER_SENSORS = "bird.ring|natural.mark|acceleration|accessory.measurements|barometer|magnetometer|397|2365682|2365683"

KM_PER_METRE = 1e-3
RADIANS_PER_DEGREE = np.pi / 180
_AROUND_CLASS = r"^L[CQ]?\s*|\.0$"  # as in LC3 or 3.0
_THOUSANDS = "^([1-9][0-9]{0,2})[,.'’ \u00a0\u202f]([0-9]{3})$"


def add_quality(fixes: pd.DataFrame, roles: Roles, source: str) -> None:
    """Give each row its `quality`, and any error ellipse in km and radians. Leave out those too poor to use."""
    blank = pd.Series(np.nan, fixes.index)
    fixes["semi_major"] = _metres(roles.get("semi_major", blank)) * KM_PER_METRE
    fixes["semi_minor"] = _metres(roles.get("semi_minor", blank)) * KM_PER_METRE
    fixes["orientation"] = numbers(roles.get("orientation", blank)) * RADIANS_PER_DEGREE
    has_ellipse = (fixes["semi_major"] > 0) & (fixes["semi_minor"] >= 0) & fixes["orientation"].notna()

    # Rows are of a few kinds, so each kind is graded only once.
    cells = pd.DataFrame({role: roles.get(role, blank) for role in ("quality", "sensor")}).assign(ellipse=has_ellipse)
    kind = cells.groupby(list(cells), sort=False, dropna=False, observed=True).ngroup()
    grades = _grade(cells[~kind.duplicated()]).iloc[kind].set_axis(fixes.index)

    for reason in (reasons.LIGHT_LEVEL, reasons.OTHER_SENSOR, reasons.INVALID_CLASS):
        leave_out(fixes, grades[reason], reason)
    unknown = cells["quality"][grades["unknown"] & usable(fixes)]
    refuse(unknown, source, "is not an Argos class (3, 2, 1, 0, A, B, Z) or G. Correct it, or rename the column")
    fixes["quality"] = grades["quality"]
    fixes.loc[~has_ellipse | (grades["quality"] == GPS), ELLIPSE] = np.nan


def _grade(cells: pd.DataFrame) -> pd.DataFrame:
    """Each row's `quality`, whether its class is `unknown`, and whether each reason for leaving it out holds."""
    written = labels(cells["quality"]).str.upper().str.replace(_AROUND_CLASS, "", regex=True)
    sensor = labels(cells["sensor"]).str.lower().fillna("")

    # A tag that is said to have several kinds of sensor leaves each row to be graded by its own class.
    names_gps = sensor.str.contains(GPS_SENSORS)
    names_argos = sensor.str.contains(ARGOS_SENSORS)
    names_light = sensor.str.contains(LIGHT_LEVEL_SENSORS) & ~names_gps & ~names_argos
    is_gps = (names_gps & ~names_argos) | written.str.fullmatch(GPS_CLASSES).fillna(False)
    stated = written.map(ARGOS_CLASSES).mask(is_gps, GPS)

    # A row with no class is GPS, unless its ellipse or its sensor says that it is Argos.
    seems_argos = cells["ellipse"] | (names_argos & ~names_gps)
    quality = stated.fillna(seems_argos.map({True: UNSTATED_ARGOS, False: GPS}))
    conditions = {
        "unknown": stated.isna() & written.notna(),
        reasons.LIGHT_LEVEL: names_light | (written == LIGHT_LEVEL_CLASS).fillna(False),
        reasons.OTHER_SENSOR: sensor.str.fullmatch(OTHER_SENSORS),
        reasons.INVALID_CLASS: quality == INVALID,
    }
    return pd.DataFrame(conditions, dtype=bool).assign(quality=quality.astype(QUALITIES))


def all_gps(fixes: pd.DataFrame) -> bool:
    return bool((fixes["quality"] == GPS).all())


def _metres(column: pd.Series) -> pd.Series:
    """Metres run to thousands, so here 1,164 has a thousands separator and not a decimal comma."""
    if column.dtype.kind not in "fi":
        column = column.astype("string").str.replace(_THOUSANDS, r"\1\2", regex=True)
    return numbers(column)
