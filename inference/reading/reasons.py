"""Why a row is left out. No row is dropped: it gets one of these in its `reason` column, and the audit shows it."""

import pandas as pd

USABLE = ""

# Given in reading.
NOT_A_FIX = "not a fix"
NOT_VISIBLE = "marked not visible"
FLAGGED = "flagged as an outlier"
OTHER_SENSOR = "not from a tracking sensor"
NULL_POSITION = "position 0,0, which a tag writes when it has no fix"
NO_TIME = "no time"
NO_POSITION = "no position"
NO_ANIMAL = "no animal"
LIGHT_LEVEL = "light-level geolocation, which is too coarse"
INVALID_CLASS = "invalid Argos class"
NOT_SELECTED = "not selected"
DUPLICATE = "duplicate"

# Given in cleaning.
TOO_FEW_FIXES = "animal has too few fixes"
SAME_TIME = "same time as a better fix"
TOO_FAST = "too fast"
CLOCK_JUMP = "clock jumped back by 1,024 weeks"
CLOCK_RESET = "clock was reset"

# Given in finding the deployments.
OTHER_COLONY = "animal lives elsewhere"
BEFORE_RELEASE = "before release"
AFTER_RECOVERY = "after recovery"
TAG_STOPPED = "tag stopped moving"

# Given in cutting trips.
NO_TRIP = "animal has no trip"
ASHORE = "ashore or between trips"
BRIEF_EXCURSION = "excursion too brief for a trip"


def usable(fixes: pd.DataFrame) -> pd.Series:
    """Which rows have not been left out."""
    return fixes["reason"] == USABLE


def leave_out(fixes: pd.DataFrame, rows: pd.Series, reason: str) -> None:
    """Give a reason to those of the marked rows that have none yet."""
    marked = rows.reindex(fixes.index, fill_value=False)
    if marked.any():
        fixes.loc[marked & usable(fixes), "reason"] = reason


def audit(fixes: pd.DataFrame) -> pd.DataFrame:
    """Every input row in the order of its file, with what became of it."""
    table = fixes[["file", "row", "animal_id", "time", "lon", "lat"]]
    table = table.assign(used=usable(fixes), reason=fixes["reason"])
    # Results get passed on, and the rows that were not selected may be somebody else's.
    table.loc[table["reason"] == NOT_SELECTED, ["lon", "lat"]] = float("nan")
    return table.sort_values(["file", "row"], ignore_index=True)


def counts(audit: pd.DataFrame) -> dict[str, int]:
    """How many of the selected rows were left out for each reason, the commonest first."""
    return audit.loc[~audit["reason"].isin([USABLE, NOT_SELECTED]), "reason"].value_counts().to_dict()
