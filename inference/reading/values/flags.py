"""Fixes that their owner, or the tag's maker, has already marked as wrong."""

import pandas as pd

from haulout.inference.reading import reasons
from haulout.inference.reading.columns import Roles, plain
from haulout.inference.reading.reasons import leave_out
from haulout.inference.reading.values.cells import labels, numbers
from haulout.inference.reading.vendors import EXPORTS

TRUE = ["true", "t", "1", "yes"]
FALSE = ["false", "f", "0", "no"]

MOVEBANK_OUTLIER = ("manuallymarkedoutlier", "algorithmmarkedoutlier", "importmarkedoutlier")
MOVEBANK_VALID = "manuallymarkedvalid"  # It overrules the flags above.
SMRU_MASK = "vmask"  # 0 on the fixes that passed SMRU's speed filter
FASTLOC_SIGNATURE = plain(EXPORTS["Wildlife Computers FastGPS"].signature)
LARGEST_FASTLOC_RESIDUAL = 35  # the usual cut for Fastloc fixes, which can otherwise be kilometres out


def leave_out_flagged(fixes: pd.DataFrame, table: pd.DataFrame, roles: Roles) -> None:
    """Give a reason to the rows of `fixes` that are marked in `table`, from which they were read."""
    if "visible" in roles:
        leave_out(fixes, _says(roles["visible"], FALSE), reasons.NOT_VISIBLE)
    columns = {plain(heading): table[heading] for heading in table.columns}
    for flagged in _flags(columns):
        leave_out(fixes, flagged, reasons.FLAGGED)


def _flags(columns: dict[str, pd.Series]) -> list[pd.Series]:
    flags = [_says(columns[name], TRUE) for name in MOVEBANK_OUTLIER if name in columns]
    if MOVEBANK_VALID in columns:
        valid = _says(columns[MOVEBANK_VALID], TRUE)
        flags = [flagged & ~valid for flagged in flags]
    if SMRU_MASK in columns:
        flags.append(numbers(columns[SMRU_MASK]).fillna(0) != 0)
    if FASTLOC_SIGNATURE in columns and "residual" in columns:
        flags.append(numbers(columns["residual"]) > LARGEST_FASTLOC_RESIDUAL)
    return flags


def _says(column: pd.Series, words: list[str]) -> pd.Series:
    return labels(column).str.lower().isin(words)
