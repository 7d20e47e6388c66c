"""Which column names the animals. Its heading suggests it, but the fixes have the last word."""

import numpy as np
import pandas as pd

from haulout.inference.reading.columns import (
    BANDS,
    DEPLOYMENTS,
    LAST_RESORTS,
    PLAIN_IDS,
    Roles,
    agreed_column,
    candidates,
    free_headings,
    group_rows_alike,
    plain,
    rivals,
)
from haulout.inference.reading.values.cells import labels
from haulout.landscapes.sphere import distance_km

FEWEST_ROWS_PER_NAME = 1.5  # A column with fewer rows to each of its values numbers the rows,
FEWEST_ROW_NUMBERS = 10  # if it has more values than this.
MOST_BLANK_SHARE = 0.5  # A band that is on fewer rows was noted only now and then.

# Two animals under one name give a path that zigzags between them. Two tags on one animal give no longer a path
# together than apart, and tags that are worn one after another add only one jump each.
ZIGZAG_FACTOR = 3  # times the length of the paths taken apart
FEWEST_ZIGZAGS = 2  # for each of those paths


def choose_animal_column(table: pd.DataFrame, roles: Roles, fixes: pd.DataFrame, source: str) -> pd.Series | None:
    """The names in the likeliest column that the located `fixes` do not contradict, or None if there is no column."""
    tiers = [
        [labels(table[heading]).rename(heading) for heading in tier]
        for tier in candidates("animal", free_headings(table, roles))
    ]
    tiers = [[column for column in tier if _may_name_animals(column[fixes.index])] for tier in tiers]
    columns = [column for tier in tiers for column in tier]
    if not columns:
        return None
    for tier in tiers:
        believed = [column for column in tier if _is_believed(column, columns, fixes)]
        if believed:
            chosen = agreed_column("animal", believed, source)
            return _names_of_banded(chosen, columns) if _is_among(chosen, BANDS) else chosen
    raise rivals("animal", columns[0], columns[1], source)


def in_two_places(names: pd.Series, others: pd.Series, fixes: pd.DataFrame) -> list[str]:
    """The names that cover several animals at once, as is shown by telling their fixes apart by `others`."""
    rows = fixes[["time", "lon", "lat"]].assign(name=names, other=others)
    parts = rows.groupby("name")["other"].nunique()
    rows = rows[rows["name"].isin(parts.index[parts > 1])].dropna()
    if rows.empty:
        return []
    together = _moves(rows, ["name"])
    apart = _moves(rows, ["name", "other"])
    longer = together["km"] > ZIGZAG_FACTOR * apart["km"]
    alternates = together["changes"] > FEWEST_ZIGZAGS * parts[together.index]
    return list(together.index[longer & alternates])


def _is_among(column: pd.Series, *tiers: str) -> bool:
    return plain(column.name) in " ".join(tiers).split()


def _may_name_animals(column: pd.Series) -> bool:
    names = column.nunique()
    numbers_rows = names > FEWEST_ROW_NUMBERS and column.count() < FEWEST_ROWS_PER_NAME * names
    is_title = names == 1 and _is_among(column, LAST_RESORTS)
    is_occasional = _is_among(column, BANDS, LAST_RESORTS) and column.isna().mean() > MOST_BLANK_SHARE
    return not (numbers_rows or is_title or is_occasional)


def _is_believed(column: pd.Series, columns: list[pd.Series], fixes: pd.DataFrame) -> bool:
    """Whether none of the other columns that may name animals contradicts this one."""
    others = [other for other in columns if other is not column]
    # One band or deployment number for several tags is something else, such as the kind of band.
    if _is_among(column, BANDS, DEPLOYMENTS) and column.nunique() == 1 and any(other.nunique() > 1 for other in others):
        return False
    return not any(in_two_places(column, other, fixes) for other in others)


def _names_of_banded(bands: pd.Series, columns: list[pd.Series]) -> pd.Series:
    """An animal with no band goes by its name in the next likeliest column. So do all, if an id says the same."""
    later = columns[[column.name for column in columns].index(bands.name) + 1 :]
    for column in later:
        bands = bands.fillna(column)
    ids = [column for column in later if _is_among(column, PLAIN_IDS) and group_rows_alike(bands, column)]
    return ids[0] if ids else bands


def _moves(rows: pd.DataFrame, track: list[str]) -> pd.DataFrame:
    """For each name, the length of its tracks in km, and how often `other` changes along them."""
    rows = rows.sort_values([*track, "time"])
    before = rows.shift()
    continues = rows.duplicated(track)
    km = distance_km(rows["lon"], rows["lat"], before["lon"], before["lat"])
    changes = np.diff(rows["other"].factorize()[0], prepend=0) != 0
    moves = pd.DataFrame({"km": km.where(continues, 0), "changes": continues & changes})
    return moves.groupby(rows["name"]).sum()
