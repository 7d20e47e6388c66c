"""Fixes from a tag whose clock has gone back by years."""

import numpy as np
import pandas as pd

from haulout.errors import HauloutError
from haulout.inference.reading import reasons
from haulout.inference.reading.reasons import leave_out, usable
from haulout.support.times import YEAR_DAYS, days_since_1970, from_days

# GPS counts weeks up to 1,024 and starts again, which puts an old receiver's dates back by that much.
ROLLOVER_DAYS = 1024 * 7
ROLLOVER_MARGIN_DAYS = 60  # Moved on by that, the misdated fixes come within this of the others.
FIRST_DATES = ["1970-01-01", "1980-01-06", "2000-01-01"]  # from which a clock starts again when it loses power


def leave_out_misdated(fixes: pd.DataFrame) -> None:
    """Look for a jump in each animal's record, and then for whole records that lie a rollover before the rest."""
    rows = fixes.loc[usable(fixes), ["animal_id", "time"]]
    days = pd.Series(days_since_1970(rows["time"]), rows.index)
    after_long_gap = (days.diff() > YEAR_DAYS) & rows["animal_id"].duplicated()
    for animal in rows["animal_id"][after_long_gap].unique():
        own = days[rows["animal_id"] == animal]
        before_gap = ~(own.diff() > YEAR_DAYS).cummax()
        if np.floor(own.iloc[0]) in days_since_1970(pd.to_datetime(FIRST_DATES)):
            leave_out(fixes, before_gap, reasons.CLOCK_RESET)
        elif _meets_after_rollover(own[before_gap], own[~before_gap]):
            _refuse_if_most_are_early(days, own[before_gap], f"{fixes['file'].iloc[0]}: the clock of '{animal}'")
            leave_out(fixes, before_gap, reasons.CLOCK_JUMP)

    early = days < days.max() - ROLLOVER_DAYS / 2
    if 0 < early.mean() < 0.5 and _falls_within_after_rollover(days[early], days[~early]):
        leave_out(fixes, early, reasons.CLOCK_JUMP)


def _meets_after_rollover(early: pd.Series, late: pd.Series) -> bool:
    moved = early + ROLLOVER_DAYS
    return bool(moved.min() <= late.max() + ROLLOVER_MARGIN_DAYS and moved.max() >= late.min() - ROLLOVER_MARGIN_DAYS)


def _falls_within_after_rollover(early: pd.Series, late: pd.Series) -> bool:
    """A study of two seasons twenty years apart would be four months out, so it fails this."""
    moved = early + ROLLOVER_DAYS
    return bool(moved.between(late.min() - ROLLOVER_MARGIN_DAYS, late.max() + ROLLOVER_MARGIN_DAYS).all())


def _refuse_if_most_are_early(days: pd.Series, early: pd.Series, whose: str) -> None:
    """Then the clock may as well have jumped forwards."""
    if (days < early.max() + ROLLOVER_DAYS / 2).mean() > 0.5:
        raise HauloutError(
            f"{whose} jumps by 1,024 weeks after {from_days(early.to_numpy())[-1]:%Y-%m-%d}. Correct the wrong dates, "
            "or keep the right ones with --where time=A..B."
        )
