"""A table of colonies: their names and positions, and perhaps their sizes and groups."""

from pathlib import Path

import numpy as np
import pandas as pd

from haulout.errors import HauloutError, within
from haulout.inference.reading.columns import match_columns, plain
from haulout.inference.reading.files.tables import read_table
from haulout.inference.reading.values.cells import labels, numbers, refuse
from haulout.inference.reading.values.positions import WGS84, degrees, has_points, points_to_columns
from haulout.landscapes.colonies import Colony, check_colonies, check_colony_count, parse_colonies, parse_position
from haulout.options.groups import ColonyOptions

# `plain` headings, the likeliest first. Pairs and nests are not among the sizes, since they do not count animals.
HEADINGS = {
    "name": "name colony colonyname site sitename colonyid siteid id",
    "size": "size colonysize animals individuals count population abundance",
    "group": "group",
}
SUMS = ("total", "totals", "sum")
_THOUSANDS = r"[1-9]\d{0,2}([,'’\s]\d{3})+|[1-9]\d{0,2}(\.\d{3}){2,}"
_THOUSANDS_OR_DECIMALS = r"[1-9]\d{0,2}\.\d{3}"


def stated_colonies(options: ColonyOptions) -> list[Colony]:
    """Those of the option `colony`, and then those of the file."""
    colonies = parse_colonies(options.colony)
    if options.colonies is not None:
        colonies += [colony for colony, _ in read_colonies(options.colonies)]
    check_colonies(colonies)
    return colonies


def read_colonies(source: object) -> list[tuple[Colony, str]]:
    """Each colony with its group, which is empty if the table has none."""
    label = str(source) if isinstance(source, str | Path) else "The table of colonies"
    table = read_table(source)
    check_colony_count(len(table))
    if has_points(table):
        table, _ = points_to_columns(table.to_crs(WGS84) if table.crs else table, None, label)
    columns = _columns(table, label)
    names = labels(columns["name"]).str.replace("\N{NO-BREAK SPACE}", " ")
    refuse(names[names.str.lower().isin(SUMS)], label, "is no colony. Delete that row")
    refuse(columns["lon"][names.isna()], label, "is on a row with no name")
    refuse(names[names.duplicated()], label, "names an earlier colony too. Give each a name of its own")
    lon = degrees("lon", columns)
    lat = degrees("lat", columns)
    refuse(names[lon.isna() | lat.isna()], label, "has no longitude and latitude that can be read")
    sizes = _sizes(columns["size"], names, label) if "size" in columns else {}
    groups = labels(columns["group"]).fillna("") if "group" in columns else {}

    colonies = []
    for row, name in names.items():
        with within(f"{label}, row {row}"):
            colonies.append(
                (Colony.at(name, parse_position((lon[row], lat[row])), sizes.get(row)), groups.get(row, ""))
            )
    return colonies


def _columns(table: pd.DataFrame, label: str) -> dict[str, pd.Series]:
    columns = match_columns(table, {}, label)
    for role, names in HEADINGS.items():
        headings = [heading for name in names.split() for heading in table if plain(heading) == name]
        if headings and table[headings[0]].notna().any():
            columns[role] = table[headings[0]]
    if missing := [role for role in ("name", "lon", "lat") if role not in columns]:
        raise HauloutError(
            f"{label}: it has no column for {' or '.join(missing)}. A table of colonies needs name, lon and lat, and "
            f"may have size. Its columns are: {', '.join(map(str, table.columns))}."
        )
    return columns


def _sizes(column: pd.Series, names: pd.Series, label: str) -> pd.Series:
    """Counts, which may have their thousands set apart."""
    if column.dtype.kind not in "fiu":
        column = labels(column)
        in_doubt = column.str.fullmatch(_THOUSANDS_OR_DECIMALS).fillna(False)
        refuse(column[in_doubt], label, "could be thousands or a decimal. Write the size as plain digits")
        has_thousands = column.str.fullmatch(_THOUSANDS).fillna(False)
        column = column.mask(has_thousands, column.str.replace(r"\D", "", regex=True))
    sizes = numbers(column)
    refuse(
        names[~sizes.between(0, np.inf, inclusive="left")],
        label,
        "has no size that is a number of animals. Give every colony one, or none",
    )
    return sizes
