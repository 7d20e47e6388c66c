"""Choosing rows by their values, for --where."""

from collections.abc import Mapping

import pandas as pd

from haulout.errors import unknown
from haulout.inference.reading import reasons
from haulout.inference.reading.cells import labels
from haulout.inference.reading.columns import extra_columns
from haulout.support.settings import listed

# These roles are renamed in the table of fixes, but users select by the heading in their own file.
RENAMED_ROLES = {"animal": "animal_id", "trip": "trip_id", "quality": "quality"}


def select(fixes: pd.DataFrame, where: Mapping[str, object], headings: Mapping[str, str]) -> None:
    """Leave out the rows that lack a wanted value. `headings` gives the file's heading for each role."""
    for name, wanted in where.items():
        column = _find_column(fixes, name, headings)
        reasons.leave_out(fixes, ~_matches(column, wanted, name), reasons.NOT_SELECTED)


def _find_column(fixes: pd.DataFrame, name: str, headings: Mapping[str, str]) -> pd.Series:
    columns = {column.casefold(): column for column in ["animal_id", *extra_columns(fixes)]}
    columns |= {headings[role].casefold(): column for role, column in RENAMED_ROLES.items() if role in headings}
    if name.casefold() not in columns:
        raise unknown("column", name, columns.values())
    return fixes[columns[name.casefold()]]


def _matches(column: pd.Series, wanted: object, name: str) -> pd.Series:
    """Which cells hold a wanted value, in any case. A value that none holds is taken for a slip."""
    text = labels(column).str.casefold()
    values = [str(value).strip().casefold() for value in listed(wanted)]
    for value in values:
        if not (text == value).any():
            raise unknown(f"value of {name}", value, text.dropna().unique())
    return text.isin(values)
