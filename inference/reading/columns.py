"""Which column of a tag file holds what."""

import re
from collections.abc import Iterable, Mapping

import pandas as pd

from haulout.errors import HauloutError, unknown

# For each role, spellings in tiers from the most to the least specific. The first tier present wins.
NAMES = {
    "animal": [
        "individuallocalidentifier animalid birdid sealid individualid deployid animal individual animalname",
        "id ref trackid deploymentid seal bird indiv ind",
        "taglocalidentifier tagid ptt tag deviceid platformid",
    ],
    "trip": ["tripid"],
    "lon": ["lon long lng longitude locationlong decimallongitude gpslongitude", "x xm easting eastingm"],
    "lat": ["lat latitude locationlat decimallatitude gpslatitude", "y ym northing northingm"],
    "datetime": ["timestamp datetime ddate locdate gmt utc acquisitiontime fixtime"],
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
        "lc lq argoslc argosquality locationquality locationclass locclass locquality argosclass argoslocclass",
        "quality class",
    ],
    "sensor": ["sensortype loctype locationtype", "type device devicetype"],
    "semi_major": ["smaj smajm semimajor semimajorm semimajoraxis errorsemimajoraxis argossemimajor"],
    "semi_minor": ["smin sminm semiminor semiminorm semiminoraxis errorsemiminoraxis argossemiminor"],
    "orientation": ["eor ellipseorientation errorellipseorientation argosorientation"],
    "visible": ["visible"],
}
# Only qualifiers that change nothing are dropped: "Latitude (°S)" and "Time (GMT+5)" must not be recognised.
_QUALIFIER = re.compile(
    r"[(\[]\s*(utc|gmt|dd|wgs ?84|(decimal )?(°|deg|degrees)? ?(n|e|north|east)?|[dmyhs]+([-/:. ]+[dmyhs]+)+)\s*[)\]]"
)
_SUFFIX = re.compile(r"(?<=...)(gmt|utc|dd|deg|degrees|wgs84|decimaldegrees)$")


def plain(name: object) -> str:
    """A column name without case, punctuation or a harmless qualifier."""
    return _SUFFIX.sub("", re.sub(r"[^a-z0-9]", "", _QUALIFIER.sub("", str(name).lower())))


def candidates(role: str, columns: Iterable[object], projected: bool = False) -> list[object]:
    """The columns that could fill a role. With a stated projection, x and y come before longitude and latitude."""
    plains, order = {column: plain(column) for column in columns}, -1 if projected and role in ("lon", "lat") else 1
    tiers = ([column for column, name in plains.items() if name in tier.split()] for tier in NAMES[role][::order])
    return next(filter(None, tiers), [])


def match_columns(
    table: pd.DataFrame, stated: Mapping[str, str], source: str, projected: bool = False
) -> dict[str, pd.Series]:
    """The column for each role that has one. Two that could fill a role must agree."""
    for role, column in stated.items():
        if role not in NAMES:
            raise unknown("column role", role, NAMES)
        if not isinstance(column, str) or column not in table.columns:
            raise HauloutError(f"{source}: {unknown('column', column, table.columns)}")
    free = [column for column in table.columns if column not in stated.values() and table[column].notna().any()]
    found = {role: table[column] for role, column in stated.items()}
    for role in [role for role in NAMES if role not in stated]:
        if role == "datetime" and {"date", "time"} & stated.keys():
            continue
        options = [table[column] for column in candidates(role, free, projected)]
        if role == "quality":  # These plain words may just as well head an age class or a grade.
            options = [
                c
                for c in options
                if plain(c.name) not in ("class", "quality") or c.dropna().astype(str).str.len().median() <= 3
            ]
        for other in options[1:]:
            same_animals = role == "animal" and (options[0].factorize()[0] == other.factorize()[0]).all()
            if not (same_animals or options[0].equals(other)):
                raise HauloutError(
                    f"{source}: both '{options[0].name}' and '{other.name}' could be the {role} column. "
                    f"Choose with --column {role}=NAME."
                )
        if options:
            found[role] = options[0]
    return found
