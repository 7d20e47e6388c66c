"""Which column of a tag file holds what. What a column holds is its *role*."""

import re
from collections.abc import Iterable, Mapping
from functools import cache

import pandas as pd

from haulout.errors import HauloutError, unknown

Roles = dict[str, pd.Series]  # the column that fills each role

# For each role, `plain` headings in tiers from the most to the least specific. The first tier present wins.
NAMES = {
    "animal": [
        "animalid birdid sealid individualid animal individual animalname",
        "id ref trackid deploymentid seal bird indiv ind",
        "taglocalidentifier tagid ptt tag deviceid platformid",
    ],
    "trip": ["tripid"],
    "lon": ["lon long lng longitude decimallongitude gpslongitude", "x xm easting eastingm"],
    "lat": ["lat latitude decimallatitude gpslatitude", "y ym northing northingm"],
    "datetime": ["timestamp datetime locdate gmt utc acquisitiontime fixtime"],
    "date": ["date"],
    "time": ["time"],
    "year": ["year"],
    "month": ["month"],
    "day": ["day"],
    "hour": ["hour"],
    "minute": ["minute"],
    "second": ["second"],
    "timezone": ["timezone tz"],
    "east_west": ["ew"],
    "north_south": ["ns"],
    "quality": [
        "lc argosquality locationquality locationclass locclass locquality argosclass argoslocclass",
        "quality class",
    ],
    "sensor": ["loctype locationtype", "type device devicetype"],
    "semi_major": ["smajm semimajor semimajorm semimajoraxis"],
    "semi_minor": ["sminm semiminor semiminorm semiminoraxis"],
    "orientation": ["ellipseorientation"],
    "visible": ["visible"],
}

# Each vendor's own headings, as it writes them. They join the first tier of their role.
VENDOR_NAMES = {
    "aniMotum": {"semi_major": "smaj", "semi_minor": "smin", "orientation": "eor"},
    "Movebank": {
        "animal": "individual-local-identifier",
        "lon": "location-long",
        "lat": "location-lat",
        "quality": "argos:lc",
        "sensor": "sensor-type",
        "semi_major": "argos:semi-major",
        "semi_minor": "argos:semi-minor",
        "orientation": "argos:orientation",
    },
    "SMRU": {"datetime": "D_DATE", "quality": "LQ"},
    "Wildlife Computers": {
        "animal": "DeployID",
        "semi_major": "Error Semi-major axis",
        "semi_minor": "Error Semi-minor axis",
        "orientation": "Error Ellipse orientation",
    },
}

# The columns of haulout's own table of fixes.
ELLIPSE = ["semi_major", "semi_minor", "orientation"]
STANDARD = ["file", "row", "animal_id", "trip_id", "time", "lon", "lat", "quality", "reason", *ELLIPSE]

LONGEST_CLASS = 3  # characters, as in "GPS". Longer values under "class" or "quality" are an age class or a grade.

# Only qualifiers that change nothing are dropped: "Latitude (°S)" and "Time (GMT+5)" must not be recognised.
_QUALIFIER = re.compile(
    r"[(\[]\s*(utc|gmt|dd|wgs ?84|(decimal )?(°|deg|degrees)? ?(n|e|north|east)?|[dmyhs]+([-/:. ]+[dmyhs]+)+)\s*[)\]]"
)
_SUFFIX = re.compile(r"(?<=...)(gmt|utc|dd|deg|degrees|wgs84|decimaldegrees)$")


def plain(heading: object) -> str:
    """A heading without case, punctuation or a harmless qualifier."""
    unqualified = _QUALIFIER.sub("", str(heading).lower())
    return _SUFFIX.sub("", re.sub(r"[^a-z0-9]", "", unqualified))


def extra_columns(fixes: pd.DataFrame) -> list[str]:
    """The user's own columns, which are carried along."""
    return [column for column in fixes.columns if column not in STANDARD]


def candidates(role: str, headings: Iterable[object], projected: bool = False) -> list[object]:
    """The headings that could fill a role. With a stated projection, x and y come before longitude and latitude."""
    tiers = _tiers(role)
    if projected and role in ("lon", "lat"):
        tiers = tiers[::-1]
    plain_headings = {heading: plain(heading) for heading in headings}
    for tier in tiers:
        matches = [heading for heading, name in plain_headings.items() if name in tier]
        if matches:
            return matches
    return []


def match_columns(table: pd.DataFrame, stated: Mapping[str, str], source: str, projected: bool = False) -> Roles:
    """The column for each role that has one: as the user stated it, or else as its heading says."""
    _check_stated(table, stated, source)
    roles = {role: table[heading] for role, heading in stated.items()}
    free = [heading for heading in table.columns if heading not in stated.values() and table[heading].notna().any()]
    open_roles = [role for role in NAMES if role not in stated]
    if "date" in stated or "time" in stated:  # A recognised timestamp must not override the user's choice.
        open_roles = [role for role in open_roles if role != "datetime"]
    for role in open_roles:
        columns = [table[heading] for heading in candidates(role, free, projected)]
        if role == "quality":
            columns = [column for column in columns if _could_be_argos_classes(column)]
        if columns:
            roles[role] = _choose(role, columns, source)
    return roles


@cache
def _tiers(role: str) -> list[set[str]]:
    tiers = [set(tier.split()) for tier in NAMES[role]]
    tiers[0] |= {plain(headings[role]) for headings in VENDOR_NAMES.values() if role in headings}
    return tiers


def _check_stated(table: pd.DataFrame, stated: Mapping[str, str], source: str) -> None:
    for role, heading in stated.items():
        if role not in NAMES:
            raise unknown("column role", role, NAMES)
        if not isinstance(heading, str) or heading not in table.columns:
            raise HauloutError(f"{source}: {unknown('column', heading, table.columns)}")


def _could_be_argos_classes(column: pd.Series) -> bool:
    if plain(column.name) not in ("class", "quality"):
        return True
    return column.dropna().astype(str).str.len().median() <= LONGEST_CLASS


def _choose(role: str, columns: list[pd.Series], source: str) -> pd.Series:
    """The first of the columns that could fill a role, provided that the others agree with it."""
    first, *others = columns
    for other in others:
        same_animals = role == "animal" and _group_rows_alike(first, other)
        if not (same_animals or first.equals(other)):
            raise HauloutError(
                f"{source}: both '{first.name}' and '{other.name}' could be the {role} column. "
                f"Choose with --column {role}=NAME."
            )
    return first


def _group_rows_alike(first: pd.Series, second: pd.Series) -> bool:
    return (first.factorize()[0] == second.factorize()[0]).all()
